"""Safe output: files and folders that appear whole or not at all, and text that stays text."""

import csv
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TextIO

from clinsift.core import ClinsiftError, Document
from clinsift.store import replacing

# Control characters, and those that reorder what a screen shows.
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_NAME_BYTES = 200


def printable(text: str) -> str:
    """Return text on one line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else _CONTROLS.sub("\ufffd", " ".join(text.split()))


def markup_text(text: str) -> str:
    """Return text on one line, to stand in HTML or XHTML."""
    return escape(printable(text))


def markup_lines(text: str) -> str:
    """Return text with its spacing and line breaks, to stand in HTML."""
    return escape(_CONTROLS.sub(lambda found: found[0] if found[0].isspace() else "\ufffd", text))


def spreadsheet_text(text: str) -> str:
    """Return text on one line, that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def details(document: Document) -> list[str]:
    """What the input says of a document, to show beside its id."""
    meta = document.meta
    patient, age, sex = (meta.get(key) and f"{key} {meta[key]}" for key in ("patient", "age", "sex"))
    return [printable(str(text)) for text in (patient, meta.get("date"), age, sex, document.section) if text]


def write_csv(header: Iterable[object], rows: Iterable[Iterable[object]], stream: TextIO, separator: str = ",") -> None:
    write_row = csv_writer(header, stream, separator)
    for row in rows:
        write_row(row)


def csv_writer(header: Iterable[object], stream: TextIO, separator: str = ",") -> Callable[[Iterable[object]], None]:
    """Write the header, and return what writes a row."""
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    return lambda row: writer.writerow(map(_csv_cell, row))


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"{value:.15g}" if isinstance(value, float) else value


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    with _writing(path), replacing(path) as scratch:
        yield scratch


@contextmanager
def text_output(target: Path | TextIO) -> Iterator[TextIO]:
    if isinstance(target, Path):
        with new_file(target) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        yield target
        target.flush()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` only if the block succeeds."""
    with _writing(path):
        target = path.resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise ClinsiftError(f"{path}: exists and is not an empty folder. Name a new folder.")
        scratch = Path(tempfile.mkdtemp(dir=target.parent, prefix=f".{target.name}.", suffix=".part"))
        try:
            yield scratch
            if target.exists():
                target.rmdir()
            scratch.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


class FileNames:
    """Gives each document id a file name that stays in its folder and is unique, even where case is ignored."""

    def __init__(self) -> None:
        self._last_number: dict[str, int] = {}

    def stem_for(self, id: str) -> str:
        stem = re.sub(r"[^\w .,()+=@#-]|^[. ]|[. ]$", "_", id).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
        if not stem or _DEVICE_NAME.match(stem):
            stem = f"_{stem}"
        unique, key = stem, stem.casefold()
        while unique.casefold() in self._last_number:
            self._last_number[key] += 1
            unique = f"{stem}-{self._last_number[key]}"
        self._last_number[unique.casefold()] = 1
        return unique


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClinsiftError(f"{path}: cannot be written: {error.strerror or error}.") from error
