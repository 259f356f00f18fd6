"""Certificates, with whatever codes stand beside them, from JSONL, tables and text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from clinsift.core import Annotated, Document, Failure, InputError
from clinsift.files import text as text_files
from clinsift.files.delimited import read_delimited
from clinsift.files.json_lines import LONE_SURROGATE, parse_object
from clinsift.files.parquet import read_parquet
from clinsift.files.tables import Columns, Record, cell_text
from clinsift.files.workbook import read_workbook
from clinsift.formats import documents
from clinsift.formats.causes import cepidc
from clinsift.formats.causes.columns import FIRST_LINE, PART_II_ROLES, PERSON_ROLES
from clinsift.formats.causes.entry import Entry, EntryLine, Item
from clinsift.jobs.causes.certificate import PART_I, PART_II, lines_of

_TOTAL = re.compile(r"\W*(?:(?:grand |sub-?|sous-)?tota(?:l|ls|ux)(?: général)?|итого|всего)[\W\d]*", re.IGNORECASE)
_CODE_SEPARATOR = re.compile(r"[\s,;|]+")


@dataclass(frozen=True)
class Reader:
    """With `gold`, each certificate comes with its codes, as an `Annotated`."""

    columns: Columns
    format: str | None
    encoding: str
    gold: bool = False

    def read(self, sources: Sequence[str | Path]) -> Iterator[Document | Annotated[Any] | Failure]:
        for source in sources:
            for path in _files(source):
                try:
                    for item in self._stdin() if path is None else self._file(path):
                        yield item.finished(self.gold) if isinstance(item, Entry) else item
                except InputError as error:
                    yield Failure(path.name if path else documents.STDIN, str(error))

    def _file(self, path: Path) -> Iterator[Item]:
        format = self.format or documents.FORMAT_OF_SUFFIX.get(path.suffix.lower(), "text")
        with text_files.reading(path):
            path.stat()
        if format == "text":
            yield from documents.read_documents([path], input_format=self.format, encoding=self.encoding)
        elif format == "xlsx":
            yield from self._table(read_workbook(path, self.columns), path)
        elif format == "parquet":
            yield from self._table(read_parquet(path, self.columns, self.encoding), path)
        else:
            with text_files.open_text(path, self.encoding) as stream:
                yield from self._lines(text_files.bounded_lines(stream, path), path, format)

    def _stdin(self) -> Iterator[Item]:
        name = documents.STDIN
        with documents.open_stdin(self.format, self.encoding) as stream:
            lines = text_files.bounded_lines(stream, name)
            first = next((line for line in lines if line.strip()), "")
            format = self.format or self._format_of(first)
            if format == "text":
                yield Document(name, text_files.checked_text(first + stream.read(text_files.MAX_LINE_CHARACTERS), name))
            else:
                yield from self._lines(chain([first], lines), Path(name), format)

    def _format_of(self, first_line: str) -> str:
        if first_line.lstrip().startswith("{"):
            return "jsonl"
        roles = self.columns.matches(re.split(r"[,;\t]", first_line[:2000].replace('"', "")))
        return "csv" if FIRST_LINE in roles and len(roles) > 1 else "text"

    def _lines(self, lines: Iterator[str], path: Path, format: str) -> Iterator[Item]:
        if format == "jsonl":
            return self._json_lines(lines, path)
        return self._table(read_delimited(lines, str(path), self.columns, "\t" if format == "tsv" else ","), path)

    def _table(self, records: Iterator[Record], path: Path) -> Iterator[Item]:
        for number, (place, values, fault) in enumerate(records, 1):
            if "line_id" in values:
                yield from cepidc.read(chain([Record(place, values, fault)], records), path, self.encoding, self.gold)
                return
            if _is_total(values):
                continue
            id = (values.get("id") or "").strip() or f"{path.name}:{number}"
            yield Failure(id, f"{place}: {fault}") if fault else _entry(id, place, values)

    def _json_lines(self, lines: Iterable[str], path: Path) -> Iterator[Item]:
        roles = lru_cache(maxsize=64)(self.columns.matches)
        for number, line in enumerate(lines, 1):
            if line.strip() in ("[", "{", "[{"):
                raise InputError(f"{path}: is JSON spread over many lines. Write one JSON object on each line.")
            if line.isspace():
                continue
            id, place = f"{path.name}:{number}", f"{path}:{number}"
            try:
                item = parse_object(line)
                given = list(item.values())
                values = {role: given[at[0]] for role, at in roles(tuple(item)).items()}
                id = (cell_text(values.get("id")) or "").strip() or id
                if not any(role in values for role in (FIRST_LINE, PART_II_ROLES[0])):
                    raise ValueError('has no "part1" or "text". Give the lines as "part1": ["line a", "line b"].')
                entry = _entry(id, place, values)
                if any(map(text_files.has_surrogates, (id, *entry.meta.values(), *(own.text for own in entry.lines)))):
                    raise ValueError(LONE_SURROGATE)
                yield entry
            except ValueError as error:
                yield Failure(id.encode(errors="replace").decode(), f"{place}: {error}")


def _files(source: str | Path) -> Iterator[Path | None]:
    if str(source) == "-":
        yield None
    elif text_files.is_folder(Path(source)):
        yield from (path for path in text_files.walk(Path(source)) if not cepidc.is_companion(path))
    else:
        yield Path(source)


def _is_total(values: Mapping[str, str | None]) -> bool:
    """A row that says "Total" and otherwise holds only numbers sums the table up."""
    worded = [cell for cell in values.values() if cell and any(map(str.isalpha, cell))]
    return bool(worded) and all(map(_TOTAL.fullmatch, worded))


def _entry(id: str, place: str, values: Mapping[str, Any]) -> Entry:
    """In JSON a part is a list of lines, and `codes` has a list for each. A table has one cell of codes."""
    first = values.get(FIRST_LINE)
    part1 = _texts(first) if isinstance(first, list) else [text for role in PART_I for text in _texts(values.get(role))]
    part2 = [text for role in PART_II_ROLES if role in values for text in _texts(values[role])]
    if any(text.strip() for text in part1[len(PART_I) :]):
        raise ValueError(f"has more than {len(PART_I)} lines in part I.")
    codes = values.get("code")
    if not isinstance(codes, dict):
        codes = {"part1": [codes]} if codes and not any(map(str.strip, part1[1:] + part2)) else {}
    lines = []
    for part, labels, texts in (("part1", PART_I, part1), ("part2", [PART_II] * len(part2), part2)):
        own = codes.get(part) or [()] * len(texts)
        if not isinstance(own, list) or len(own) > len(texts) or any(map(str.strip, texts[len(own) :])):
            raise ValueError(f'needs a list of codes for each line of "{part}".')
        for label, text, written in zip(labels, texts, own, strict=False):
            if text.strip() or written:
                listed = _CODE_SEPARATOR.split(" ".join(_texts(written))) if written else ()
                lines.append(EntryLine(label, text, [("", code) for code in listed if code]))
    if len(lines) == 1 and not codes and "\n" in lines[0].text:  # a whole form may be pasted into one cell
        pasted = lines_of(Document(id, lines[0].text))
        lines = [EntryLine(line.label, line.text, []) for line in pasted] if len(pasted) > 1 else lines
    meta = {role: cell.strip() for role in (*PERSON_ROLES, "lang") if (cell := cell_text(values.get(role)))}
    return Entry(id, place, lines, meta, cell_text(values.get("underlying")), has_codes=bool(codes))


def _texts(value: Any) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(text is None or isinstance(text, str) for text in texts):
        raise ValueError("a line or a code is not a string. Give a string for each.")
    return [text or "" for text in texts]
