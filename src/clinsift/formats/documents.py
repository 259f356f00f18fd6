"""Notes from text files, folders, standard input and tables."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TextIO

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Document, Failure, InputError
from clinsift.files import text as text_files
from clinsift.files.delimited import read_delimited
from clinsift.files.json_lines import read_json_lines
from clinsift.files.parquet import read_parquet
from clinsift.files.tables import Columns, Record
from clinsift.files.text import DEFAULT_ENCODING
from clinsift.files.workbook import read_workbook

INPUT_FORMATS = ("text", "jsonl", "csv", "tsv", "xlsx", "parquet")
STDIN = "stdin"

FORMAT_OF_SUFFIX = {
    **dict.fromkeys(("", ".txt", ".text", ".md", ".note"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".csv": "csv",
}
_COMPANIONS = frozenset({".ann", ".conf", ".a1", ".a2", ".entries", ".m", ".i2b2"})
# Some of these would decode, but what came out would not be the note.
_NOT_PLAIN_TEXT = frozenset(
    {".pdf", ".doc", ".docx", ".odt", ".rtf", ".xls", ".ods", ".html", ".htm", ".xml", ".zip", ".gz"}
)
_HEADINGS = {
    "text": ("text", "note_text", "note", "notes", "report_text", "report", "clinical_note", "document_text",
             "section_text", "free_text", "narrative", "body", "content", "transcription"),
    "id": ("id", "note_id", "document_id", "doc_id", "report_id", "record_id", "row_id"),
    "patient": ("patient", "patient_id", "subject_id", "person_id", "pat_id", "mrn"),
    "date": ("date", "note_date", "chart_date", "document_date", "report_date", "note_datetime", "chart_time"),
    "section": ("section", "section_header", "section_name", "heading"),
}  # fmt: skip
_JSON_KEY = re.compile(r'"([^"]{1,200})"\s*:')

Item = Document | Failure


def read_documents(
    sources: Sequence[str | Path],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    input_format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[Item]:
    """Yield the notes of each source lazily and in order, with a Failure for each that cannot be read.

    Wrong options and empty folders raise InputError at once, before anything is read.
    """
    if input_format is not None and input_format.lower() not in INPUT_FORMATS:
        raise InputError(f"{input_format!r} is not an input format. Choose from: {', '.join(INPUT_FORMATS)}.")
    text_files.check_encoding(encoding)
    for source in sources:
        if source == "":
            raise InputError("An input path is empty. Name a file or a folder, or - for standard input.")
        if str(source) != "-" and text_files.is_folder(Path(source)) and not any(_notes_in(Path(source))):
            raise InputError(f"{source}: the folder holds no notes. Hidden and annotation files do not count.")
    reader = _Reader(_columns(text_column, id_column), input_format and input_format.lower(), encoding)
    return chain.from_iterable(map(reader.source, sources))


@contextmanager
def open_stdin(format: str | None, encoding: str) -> Iterator[TextIO]:
    if format in ("xlsx", "parquet"):
        raise InputError(f"{STDIN}: {format} cannot be read from a pipe. Name the file instead.")
    stream = io.TextIOWrapper(sys.stdin.buffer, encoding, text_files.KEEP_BAD_BYTES, newline="")
    try:
        yield stream
    finally:
        if not stream.closed:
            stream.detach()  # or closing the wrapper would close standard input


@dataclass(frozen=True)
class _Reader:
    columns: Columns
    format: str | None
    encoding: str

    def source(self, source: str | Path) -> Iterator[Item]:
        path = Path(source)
        if str(source) == "-":
            yield from _guarded(self._stdin(), STDIN)
        elif text_files.is_folder(path):
            for file in _notes_in(path):
                name = file.relative_to(path).as_posix() if file != path else path.name
                yield from self._guarded_file(file, name, in_folder=True)
        else:
            yield from self._guarded_file(path, path.name, in_folder=False)

    def _guarded_file(self, path: Path, name: str, *, in_folder: bool) -> Iterator[Item]:
        name = _encodable(name)
        suffix = path.suffix.lower()
        format = self.format or FORMAT_OF_SUFFIX.get(suffix)
        if format is None and not in_folder and suffix not in _NOT_PLAIN_TEXT:
            format = "text"
        if format == "text":
            name = name.removesuffix(_encodable(path.suffix))
        return _guarded(self._file(path, name, format, in_folder), name)

    def _file(self, path: Path, name: str, format: str | None, in_folder: bool) -> Iterator[Item]:
        with text_files.reading(path):
            path.stat()
            if in_folder and not path.is_file():  # opening a pipe would wait for ever
                raise InputError(f"{path}: is not a regular file or a folder that may be read.")
        if format is None:
            raise InputError(
                f"{path}: {path.suffix} files are not read. Save it as plain text, JSONL, CSV, XLSX or Parquet; "
                "if it is one of these, pass --input-format."
            )
        if format == "xlsx":
            yield from _documents(read_workbook(path, self.columns), name)
        elif format == "parquet":
            yield from _documents(read_parquet(path, self.columns, self.encoding), name)
        elif format == "text":
            yield Document(name, text_files.read_text(path, self.encoding))
        else:
            with text_files.open_text(path, self.encoding) as stream:
                yield from self._lines(text_files.bounded_lines(stream, path), str(path), name, format)

    def _stdin(self) -> Iterator[Item]:
        with open_stdin(self.format, self.encoding) as stream, text_files.reading(STDIN):
            opening = _opening_lines(stream)
            format = self.format or ("jsonl" if self._is_json_note(opening[-1]) else "text")
            if format == "text":
                text = "".join(opening) + stream.read(MAX_DOCUMENT_CHARACTERS + 1)
                yield Document(STDIN, text_files.checked_text(text, STDIN))
            else:
                lines = chain(filter(None, opening), text_files.bounded_lines(stream, STDIN))
                yield from self._lines(lines, STDIN, STDIN, format)

    def _is_json_note(self, line: str) -> bool:
        """Looks only at the keys, so that a damaged first line does not turn all the lines into one note."""
        return line.lstrip().startswith("{") and "text" in self.columns.matches(_JSON_KEY.findall(line))

    def _lines(self, lines: Iterator[str], place: str, name: str, format: str) -> Iterator[Item]:
        if format == "jsonl":
            return _documents(read_json_lines(lines, place, self.columns), name)
        return _documents(read_delimited(lines, place, self.columns, "\t" if format == "tsv" else ","), name)


def _columns(text_column: str | None, id_column: str | None) -> Columns:
    chosen = {role: (heading,) for role, heading in (("text", text_column), ("id", id_column)) if heading}
    options = "--text-column and --id-column" if id_column else "--text-column"
    required = ("text", "id") if id_column else ("text",)
    return Columns({**_HEADINGS, **chosen}, required, f"Check the header, or choose with {options}.")


def _notes_in(folder: Path) -> Iterator[Path]:
    return (path for path in text_files.walk(folder) if path.suffix.lower() not in _COMPANIONS)


def _opening_lines(stream: TextIO) -> list[str]:
    """Read up to and including the first line that is not blank."""
    lines = [stream.readline(text_files.MAX_LINE_CHARACTERS)]
    while lines[-1].isspace() and len(lines) < 100:
        lines.append(stream.readline(text_files.MAX_LINE_CHARACTERS))
    return lines


def _documents(records: Iterable[Record], name: str) -> Iterator[Item]:
    for number, (place, values, fault) in enumerate(records, 1):
        labels = {role: value.strip() for role, value in values.items() if role != "text" and value}
        id = _encodable(labels.get("id") or f"{name}:{number}")
        text = values.get("text")
        if fault or text is None:
            fault = fault or "has no text: the cell is null, an error or a formula without a value. Fill it in."
            yield Failure(id, _encodable(f"{place}: {fault}"))
        elif len(text) > MAX_DOCUMENT_CHARACTERS:
            yield Failure(id, _encodable(f"{place}: {text_files.TOO_LONG}"))
        else:
            meta = {role: labels[role] for role in ("patient", "date") if labels.get(role)}
            yield Document(id, text, labels.get("section") or None, meta)


def _guarded(items: Iterator[Item], id: str) -> Iterator[Item]:
    try:
        yield from items
    except InputError as error:
        yield Failure(id, _encodable(str(error)))


def _encodable(text: str) -> str:
    """File names may hold undecodable bytes, which no writer could write."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
