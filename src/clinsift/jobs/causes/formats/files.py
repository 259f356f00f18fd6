"""Reading certificates, and reading and writing gold."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from clinsift.core import Annotated, Document, Failure, InputError
from clinsift.io.files.saving import text_output
from clinsift.io.files.tables import Chosen
from clinsift.io.files.text import DEFAULT_ENCODING
from clinsift.io.jsonl import json_line
from clinsift.jobs.causes.certificate import interval_key, lines_of
from clinsift.jobs.causes.formats import cepidc
from clinsift.jobs.causes.formats.certificates import Reader
from clinsift.jobs.causes.formats.columns import BOX_ROLES, CERTIFICATE_COLUMNS, PERSON_ROLES
from clinsift.jobs.causes.labels import PART_I, PART_II
from clinsift.jobs.causes.records import Coded

GOLD_FORMATS = ("jsonl", "cepidc")


def read_documents(
    sources: Sequence[str | Path],
    *,
    chosen: Chosen | None = None,
    input_format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[Document | Failure]:
    """Yield the certificates of each source lazily and in order, with a Failure for each that cannot be read."""
    reader = Reader(CERTIFICATE_COLUMNS.choosing(chosen or {}), input_format, encoding)
    return cast(Iterator[Document | Failure], reader.read(sources))


def read_gold(
    sources: Sequence[str | Path], *, format: str | None = None, encoding: str = DEFAULT_ENCODING
) -> list[Coded]:
    """Read coded certificates, with their codes as written. Any fault is an InputError."""
    reader, gold = Reader(CERTIFICATE_COLUMNS, format, encoding, gold=True), []
    for item in reader.read(sources):
        if not isinstance(item, Annotated):
            raise InputError(item.error if isinstance(item, Failure) else f"{item.id}: plain text holds no codes.")
        gold.append(item)
    if not gold:
        raise InputError(f"{', '.join(map(str, sources))}: holds no coded certificate.")
    return gold


def write_gold(annotated: Iterable[Coded], target: Path, format: str) -> None:
    """Write coded certificates as JSONL or in the aligned CépiDC layout, which lacks the underlying cause."""
    if format not in GOLD_FORMATS:
        raise InputError(f"{format!r} is not a format for coded certificates. Choose from: {', '.join(GOLD_FORMATS)}.")
    with text_output(target) as stream:
        if format == "jsonl":
            stream.writelines(json_line(_gold_json(item)) for item in annotated)
        else:
            cepidc.write(annotated, cepidc.ALIGNED, stream)


def _gold_json(annotated: Coded) -> dict[str, Any]:
    document, record = annotated.document, annotated.records[0]
    texts: dict[str, list[str]] = {"part1": [], "part2": []}
    codes: dict[str, list[list[str]]] = {"part1": [], "part2": []}
    intervals: list[str] = []
    for at, (text, line) in enumerate(zip(lines_of(document), record.lines, strict=True)):
        part = "part2" if line.line == PART_II else "part1"
        blanks = 0 if part == "part2" else PART_I.index(line.line) - len(texts[part])
        texts[part] += [""] * blanks + [text.text]
        codes[part] += [[]] * blanks + [[cause.code for cause in line.causes if cause.code]]
        if part == "part1":
            intervals += [""] * blanks + [document.meta.get(interval_key(at), "")]
    boxes = {key: document.meta[key] for key in ("lang", *PERSON_ROLES, *BOX_ROLES) if key in document.meta}
    person = boxes | ({"intervals": intervals} if any(intervals) else {})
    return {"id": document.id, **person, **texts, "codes": codes, "underlying": record.underlying.code}
