"""The way from files, folders and standard input to text, rows and objects, which is the same for every job."""

import io
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Document, Failure, InputError
from clinsift.io.files import markup
from clinsift.io.files import text as text_files
from clinsift.io.files.delimited import read_delimited
from clinsift.io.files.frames import FRAME, Frame, is_frame
from clinsift.io.files.json_lines import JSON_SUFFIXES, JsonObject, read_objects
from clinsift.io.files.pages.page import Page, Unreadable
from clinsift.io.files.parquet import read_parquet
from clinsift.io.files.scratch import Seen, scratch_database
from clinsift.io.files.tables import HEADER_ROWS, Columns, Record
from clinsift.io.files.text import encodable
from clinsift.io.files.workbook import WORKBOOK_SUFFIXES, read_workbook
from clinsift.io.reading.document_references import NoNotes, with_notes
from clinsift.io.reading.own_outputs import is_own_table, is_own_text
from clinsift.io.reading.repeats import Repeats
from clinsift.io.reading.sniffing import lists_patients, text_format

T = TypeVar("T")

STDIN = "stdin"
_PIPE = Path(STDIN)  # told from a file of that name by its identity
_SUFFIXES = {
    "text": ("", ".txt", ".text", ".md", ".note", ".rpt"),
    "jsonl": JSON_SUFFIXES,
    "csv": (".csv", ".psv"),
    "tsv": (".tsv", ".tab"),
    "xlsx": WORKBOOK_SUFFIXES,
    "parquet": (".parquet", ".pq"),
    "docx": (".docx", ".docm"),
    "rtf": (".rtf",),
    "html": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "cda": (".xml", ".cda", ".ccda", ".ccd"),
    "hl7": (".hl7", ".er7"),
}
INPUT_FORMATS = tuple(_SUFFIXES)
FORMAT_OF_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes}
PAGE_FORMATS = ("docx", "rtf", "html", "pdf", "cda")  # each file is one document
_LINE_FORMATS, _BINARY_TABLES = ("jsonl", "csv", "tsv"), ("xlsx", "parquet")
# What these files hold is told from their keys or their header.
_ALIASES = {"json": "jsonl", "ndjson": "jsonl", "fhir": "jsonl", "cepidc": "csv", "ccda": "cda", "c-cda": "cda"}
_ANNOTATION_SUFFIXES = frozenset(".ann .conf .a1 .a2 .entries .m .i2b2 .conll .crfpp".split())
# Some of these would decode, but what came out would not be the note. An .xls may be HTML, with many notes.
_NOT_PLAIN_TEXT = frozenset(".doc .odt .xls .ods .mht .zip .gz .tgz .tar .bz2 .xz .zst .7z".split())


class Source(NamedTuple):
    """`path` stands in messages, and `name` in ids. A file `is_found` in a folder, or `is_one_of_many` named."""

    path: Path
    name: str
    format: str | None
    is_found: bool = False
    is_one_of_many: bool = False
    frame: Frame | None = None

    @property
    def stem(self) -> str:
        return self.name.removesuffix(Path(self.name).suffix)

    @property
    def id(self) -> str:
        return self.stem if self.format in ("text", *PAGE_FORMATS) else self.name


@dataclass(frozen=True)
class SourceReader(ABC, Generic[T]):
    """A job says what its documents, rows and objects mean."""

    columns: Columns
    format: str | None
    encoding: str
    gold: bool = False
    # Whether two documents may well have the same text, so that a file's name cannot show one to be a repeat.
    texts_recur: ClassVar[bool] = False

    @abstractmethod
    def from_text(self, document: Document) -> T: ...

    @abstractmethod
    def from_table(self, records: Iterator[Record], source: Source) -> Iterator[T | Failure]: ...

    @abstractmethod
    def from_object(self, item: JsonObject, default_id: str) -> T | Failure: ...

    def is_companion(self, path: Path) -> bool:
        """Whether a file in a folder only goes with another."""
        return path.suffix.lower() in _ANNOTATION_SUFFIXES

    def assembled(self, items: Iterator[T | Failure], repeats: Repeats) -> Iterator[T | Failure]:
        """Put together the documents that came in parts."""
        return items

    def read(self, sources: Sequence[str | Path]) -> Iterator[T | Failure]:
        """Read lazily and in order. Wrong options and empty folders raise InputError before anything is read."""
        format = self.format and _ALIASES.get(self.format.lower(), self.format.lower())
        if format is not None and format not in INPUT_FORMATS:
            raise InputError(f"{self.format!r} is not an input format. Choose from: {', '.join(INPUT_FORMATS)}.")
        text_files.check_encoding(self.encoding)
        found = [self._sources(given, format, len(sources) > 1) for given in sources]
        return self._all(chain.from_iterable(found))

    def read_json_lines(self, lines: Iterable[str], name: str) -> Iterator[T | Failure]:
        """Read lines that are already in memory as those of a JSONL file called `name`, but each by itself."""
        ended = (line.rstrip("\n") + "\n" for line in lines)
        return _guarded(self._lines(ended, Source(Path(name), name, "jsonl")), name)

    def from_file(self, source: Source) -> Iterator[T | Failure]:
        path, format = source.path, source.format
        with text_files.reading(path):
            path.stat()
            if source.is_found and not path.is_file():  # opening a pipe would wait for ever
                raise InputError(f"{path}: is not a regular file or a folder that may be read.")
        if format not in _BINARY_TABLES:
            with text_files.open_bytes(path) as file:
                yield from self._stream(file, source)
        elif text_files.is_gzip(path):
            raise InputError(f"{path}: {format} cannot be read through gzip. Unpack it first.")
        elif source.is_one_of_many and is_own_table(path, format):
            _pass_over(path)
        elif format == "xlsx":
            yield from self.from_table(read_workbook(path, self.columns), source)
        else:
            yield from self.from_table(read_parquet(path, self.columns, self.encoding), source)

    def _files_in(self, folder: Path) -> Iterator[Path]:
        return (path for path in text_files.walk(folder) if not self.is_companion(path))

    def _sources(self, given: Any, format: str | None, is_one_of_many: bool) -> Iterable[Source]:
        if is_frame(given):
            return [Source(Path(FRAME), FRAME, FRAME, frame=Frame(given, self.columns))]
        if str(given) == "-":
            return [Source(_PIPE, STDIN, format or "text")]
        if given == "":
            raise InputError("An input path is empty. Name a file or a folder, or - for standard input.")
        if not text_files.is_folder(path := Path(given)):
            return [_described(Source(path, path.name, format, is_one_of_many=is_one_of_many))]
        if not any(self._files_in(path)):
            raise InputError(f"{given}: the folder holds no notes. Hidden and annotation files do not count.")
        names = (
            (file, file.relative_to(path).as_posix() if file != path else path.name) for file in self._files_in(path)
        )
        return (_described(Source(file, name, format, is_found=True, is_one_of_many=True)) for file, name in names)

    def _all(self, sources: Iterator[Source]) -> Iterator[T | Failure]:
        with scratch_database() as database:
            repeats = Repeats(Seen(database))
            yield from self.assembled(chain.from_iterable(self._once(own, repeats) for own in sources), repeats)
            repeats.report()

    def _once(self, source: Source, repeats: Repeats) -> Iterator[T | Failure]:
        if source.frame:
            items = self.from_table(source.frame.records(), source)
        else:
            items = self._stdin(source) if source.path is _PIPE else self.from_file(source)
        has_ids, made_up, stem = not source.frame or source.frame.has_ids, f"{source.name}:", source.stem
        origin = str(source.path.absolute())
        for item in _guarded(items, source.id):
            if isinstance(item, Document) and has_ids:
                is_unnamed = item.id.startswith(made_up) or (self.texts_recur and item.id == stem)
                if not repeats.is_new(item, origin if is_unnamed else ""):
                    continue
            yield item

    def _stdin(self, source: Source) -> Iterator[T | Failure]:
        if source.format in _BINARY_TABLES:
            raise InputError(f"{STDIN}: {source.format} cannot be read from a pipe. Name the file instead.")
        piped = sys.stdin.buffer  # which a host program may have replaced
        file = piped if isinstance(piped, io.BufferedReader) else io.BufferedReader(io.BytesIO(piped.read()))
        with text_files.reading(STDIN):
            yield from self._stream(cast(io.BufferedReader, file), source)

    def _stream(self, file: io.BufferedReader, source: Source) -> Iterator[T | Failure]:
        """The content outranks the suffix, but not `format`."""
        path, format, opening = source.path, source.format, markup.opening_of(file.peek(), self.encoding)
        if source.is_one_of_many and is_own_text(opening) and not self.gold:
            return _pass_over(path)
        if not self.format and format not in _LINE_FORMATS and text_files.suffix_of(path) != ".xls":
            format = markup.signed_format(opening) or format
        if format is None:
            raise InputError(
                f"{path}: {text_files.suffix_of(path)} files are not read. Unpack it, or save it as plain text, DOCX, "
                "RTF, PDF, JSON, CSV, XLSX or Parquet; if it is one of these, pass --input-format."
            )
        if format in PAGE_FORMATS:
            with markup.placed(path):
                page = markup.read_file(file, self.encoding, format)
                if format != "cda" and lists_patients(page.text, self.columns):
                    raise Unreadable("holds a table of several patients. Export it as CSV or XLSX.")
            yield self._document(source.stem, page, path)
            return
        with text_files.decoded(file, markup.own_encoding(opening, self.encoding)) as stream:
            pieces = text_files.line_pieces(stream, path)
            lines = text_files.opening_lines(pieces, HEADER_ROWS) if format == "text" else []
            if format == "text" and not self.format:
                format = text_format(lines, self.columns)
            if format == "text":
                yield self._text("".join(lines) + stream.read(MAX_DOCUMENT_CHARACTERS + 1), source)
            else:
                yield from self._lines(chain(lines, pieces), source._replace(format=format))

    def _text(self, text: str, source: Source) -> T:
        text_files.checked_text(text, source.path)
        with markup.placed(source.path):
            return self._document(source.stem, Page(text) if self.format else markup.read_markup(text), source.path)

    def _document(self, id: str, page: Page, path: Path | None) -> T:
        return self.from_text(markup.as_document(id, page, path))

    def _lines(self, pieces: Iterator[str], source: Source) -> Iterator[T | Failure]:
        file = str(source.path)
        if source.format == "jsonl":
            return self._objects(pieces, source)
        lines = text_files.whole_lines(pieces, file)
        if source.format == "hl7":
            return self._messages(lines, source)
        usual = "\t" if source.format == "tsv" else ","
        return self.from_table(read_delimited(lines, file, self.columns, usual), source)

    def _objects(self, pieces: Iterator[str], source: Source) -> Iterator[T | Failure]:
        file = str(source.path)
        try:
            for number, item in enumerate(with_notes(read_objects(pieces, file), source.name, file), 1):
                if isinstance(item, JsonObject):
                    yield self.from_object(item, f"{source.name}:{number}")
                else:
                    yield self.from_text(item) if isinstance(item, Document) else item
        except NoNotes:
            if not source.is_one_of_many:
                raise
            _pass_over(source.path, "holds FHIR resources, but no DocumentReference")

    def _messages(self, lines: Iterator[str], source: Source) -> Iterator[T | Failure]:
        from clinsift.io.files.pages.hl7 import messages_in

        with markup.placed(source.path):
            for number, (line, message) in enumerate(messages_in(lines), 1):
                id = encodable(message.id) or f"{source.name}:{number}"
                try:
                    yield self._document(id, message.page(markup.read_markup, markup.read_base64), None)
                except Unreadable as error:
                    yield Failure(id, f"{source.path}:{line}: {error}")


def _described(source: Source) -> Source:
    """A gzip file gives the ids of the file inside it."""
    path, suffix = source.path, text_files.suffix_of(source.path)
    format = source.format or FORMAT_OF_SUFFIX.get(suffix)
    if format is None and not source.is_found and suffix not in _NOT_PLAIN_TEXT:
        format = "text"
    name = source.name.removesuffix(path.suffix) if format and text_files.is_gzip(path) else source.name
    return source._replace(name=encodable(name), format=format)


def _pass_over(path: Path, cause: str = "is one of clinsift's own results") -> None:
    warnings.warn(encodable(f"{path}: {cause}, so it was passed over."), stacklevel=2)


def _guarded(items: Iterator[T | Failure], id: str) -> Iterator[T | Failure]:
    try:
        for item in items:
            if isinstance(item, Document) and (cause := text_files.garbled(item.text)):
                yield Failure(item.id, f"{id}: {cause}")
            else:
                yield Failure(encodable(item.id), encodable(item.error)) if isinstance(item, Failure) else item
    except InputError as error:
        yield Failure(id, encodable(str(error)))
