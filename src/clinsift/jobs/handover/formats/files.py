"""Reading handovers, and reading and writing gold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from clinsift.core import Annotated, Document, Failure, InputError
from clinsift.io.files.tables import Chosen
from clinsift.io.files.text import DEFAULT_ENCODING, check_encoding, is_folder, reading, suffix_of, walk
from clinsift.io.gold.files import GoldFiles
from clinsift.io.reading import notes
from clinsift.jobs.handover.formats import tokens
from clinsift.jobs.handover.formats.speech import AUDIO_SUFFIXES, Transcriber
from clinsift.jobs.handover.records import SOURCE, SPEECH

GOLD_FORMATS = ("crfpp", "jsonl", "brat", "conll")

_CRFPP_SUFFIXES = frozenset({".crfpp", ".crf", ".data", ".tsv"})
_JSON_SUFFIXES = frozenset({".jsonl", ".ndjson"})


def read_documents(
    sources: Sequence[str | Path],
    *,
    chosen: Chosen | None = None,
    input_format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    speech_model: str | None = None,
    download: bool = False,
) -> Iterator[Document | Failure]:
    """Yield handovers lazily and in order. A recording is transcribed by `speech_model`, fetched only on `download`."""
    transcriber = Transcriber(speech_model, download=download)

    def transcribed(path: Path, id: str) -> Document:
        return Document(id, transcriber.transcribe(path), meta={SOURCE: SPEECH})

    recordings = dict.fromkeys(AUDIO_SUFFIXES, transcribed)
    return notes.read_documents(
        sources, chosen=chosen, input_format=input_format, encoding=encoding, by_suffix=recordings
    )


def read_gold(
    sources: Sequence[str | Path], *, format: str | None = None, encoding: str = DEFAULT_ENCODING
) -> list[Annotated[Any]]:
    """Read annotated handovers from files and folders. Any fault is an InputError."""
    if format is not None:
        _check_gold_format(format)
    check_encoding(encoding)
    found: list[Annotated[Any]] = []
    for source in map(Path, sources):
        with reading(source):
            own = _read_tagged_tokens(source, format, encoding)
        own = own or GoldFiles().read_gold([source], format=format, encoding=encoding)
        found += [replace(item, job="handover") for item in own]
    return found


def _read_tagged_tokens(source: Path, format: str | None, encoding: str) -> list[Annotated[Any]]:
    """Nothing, where the source is in a format that all jobs share."""
    files = list(walk(source)) if is_folder(source) else [source]
    json_files = [file for file in files if format in (None, "jsonl") and suffix_of(file) in _JSON_SUFFIXES]
    token_files = [file for file in json_files if tokens.holds_tokens(file, encoding)]
    own = [item for file in token_files for item in tokens.read_token_lines(file, encoding)]
    if not own and format in (None, "crfpp"):
        is_named = format == "crfpp" and files == [source]
        column_files = [file for file in files if is_named or suffix_of(file) in _CRFPP_SUFFIXES]
        own = [item for file in column_files for item in tokens.read_crfpp(file, encoding)]
    if not own and format == "crfpp":
        raise InputError(f"{source}: holds no CRF++ columns.")
    return own


def write_gold(annotated: Iterable[Annotated[Any]], target: Path, format: str) -> None:
    _check_gold_format(format)
    if format == "crfpp":
        tokens.write_crfpp(annotated, target)
    else:
        GoldFiles().write_gold(map(_without_forms, annotated), target, format)


def _without_forms(item: Annotated[Any]) -> Annotated[Any]:
    return Annotated(item.document, item.mentions, job="handover")


def _check_gold_format(format: str) -> None:
    if format not in GOLD_FORMATS:
        raise InputError(f"{format!r} is not a handover annotation format. Choose from: {', '.join(GOLD_FORMATS)}.")
