"""Certificates, with whatever codes stand beside them, from JSONL, tables and text."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, cast

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Document, Failure
from clinsift.io.files.json_lines import LONE_SURROGATE, JsonObject
from clinsift.io.files.markup import plain_text
from clinsift.io.files.tables import HEADER_ROWS, OTHER, Record, label_text
from clinsift.io.files.text import DEFAULT_ENCODING, TOO_LONG, encodable, has_surrogates
from clinsift.io.reading import DOUBT
from clinsift.io.reading.sources import Source, SourceReader
from clinsift.jobs.causes.certificate import UNREAD_COLUMNS, lines_of
from clinsift.jobs.causes.formats import cepidc
from clinsift.jobs.causes.formats.columns import (
    BOX_ROLES,
    CERTIFICATE_COLUMNS,
    FIRST_LINE,
    INTERVAL,
    PART_II_ROLES,
    PERSON_ROLES,
    UNREAD,
    other_columns,
)
from clinsift.jobs.causes.formats.entry import Entry, EntryLine
from clinsift.jobs.causes.formats.other_columns import from_other_columns, is_class
from clinsift.jobs.causes.formats.rows import LINE_ROLES, with_doubts
from clinsift.jobs.causes.labels import PART_I, PART_II
from clinsift.jobs.causes.records import Coded

_WORD, _CODED = re.compile(r"[^\W\d]{2}"), re.compile(r"[A-Za-z]\d\d")
_CODE_SEPARATOR = re.compile(r"[\s,;|]+")

_MOST_NAMED = 200
_META_ROLES = (*PERSON_ROLES, *BOX_ROLES, "lang")

Certificate = Document | Coded
Timed = tuple[str, str]  # a line and its interval


@dataclass(frozen=True)
class Reader(SourceReader[Certificate]):
    """With `gold`, each certificate comes with its codes, as an `Annotated`."""

    texts_recur = True

    def is_companion(self, path: Path) -> bool:
        return super().is_companion(path) or cepidc.is_companion(path)

    def from_text(self, document: Document) -> Document:
        # The date of a document is not the date of death.
        meta = {key: value for key, value in document.meta.items() if key != "date"}
        return replace(document, text=_without_title(document.text), meta=meta)

    def from_table(self, records: Iterator[Record], source: Source) -> Iterator[Certificate | Failure]:
        opening = list(islice(records, 1))
        records = chain(opening, records)
        if opening and "line_id" in opening[0].values:
            items = cepidc.read(records, source.path, self.encoding, self.gold)
            yield from (item.finished(self.gold) if isinstance(item, Entry) else item for item in items)
            return
        for number, ((place, values, fault), doubt) in enumerate(with_doubts(records), 1):
            if source.format == "xlsx" and any(values.get(role, "") is None for role in LINE_ROLES):
                fault = fault or "one of its lines is an error or a formula without a value. Fill it in."
            if "id" in values and not any(label_text(values.get(role)) for role in ("id", *LINE_ROLES)):
                fault = fault or "has neither an id nor a cause. Remove the row, or fill it in."
            yield self._certificate(place, values, fault, f"{source.name}:{number}", doubt)

    def from_object(self, item: JsonObject, default_id: str) -> Certificate | Failure:
        given, fault = list(item.content.values()), item.fault
        values = {role: given[at] for role, at in self._roles(tuple(item.content)).items()}
        if not any(role in values for role in (FIRST_LINE, PART_II_ROLES[0])):
            fault = fault or 'has no "part1" or "text". Give the lines as "part1": ["line a", "line b"].'
        return self._certificate(item.place, values, fault, default_id)

    @cached_property
    def _roles(self) -> Callable[[tuple[str, ...]], dict[str, int]]:
        return lru_cache(maxsize=64)(self._positions)

    def _positions(self, keys: tuple[str, ...]) -> dict[str, int]:
        read = {role: at[0] for role, at in self.columns.matches(keys).items()}
        return read | other_columns(keys, read.values())

    @cached_property
    def _named_columns(self) -> set[str]:
        return set()

    def _name_other_columns(self, values: Mapping[str, Any]) -> None:
        """Each is named once. Gold has many columns that are no part of a certificate."""
        named = self._named_columns
        new = [role for role in values if role.startswith(OTHER) and role not in named and not is_class(role)]
        if any(values[role] for role in new) and not self.gold and len(named) < _MOST_NAMED:
            named.update(new)
            headings = ", ".join(role.removeprefix(OTHER) for role in new[:_MOST_NAMED])
            advice = "Rename any that holds a cause, the age, the sex, the manner or how the injury occurred."
            warnings.warn(encodable(f"These columns were not read: {headings}. {advice}"), stacklevel=2)

    def _certificate(
        self, place: str, values: Mapping[str, Any], fault: str | None, default_id: str, doubt: str | None = None
    ) -> Certificate | Failure:
        id = label_text(values.get("id")) or default_id
        if fault:
            return Failure(id, f"{place}: {fault}")
        self._name_other_columns(values)
        try:
            entry = entry_of(id, place, values)
            entry.meta |= {DOUBT: doubt} if doubt else {}
            return entry.finished(self.gold)
        except ValueError as error:
            return Failure(id, f"{place}: {error}")


def certificates_from_lines(lines: Iterable[str], name: str) -> Iterator[Document | Failure]:
    reader = Reader(CERTIFICATE_COLUMNS, None, DEFAULT_ENCODING)
    return cast(Iterator[Document | Failure], reader.read_json_lines(lines, name))


def _without_title(text: str) -> str:
    """Blank out what stands above the label of line Ia, which keeps the offsets."""
    lines = text.split("\n", HEADER_ROWS)
    for at, line in enumerate(lines[:HEADER_ROWS]):
        if labels := [own.label for own in lines_of(Document("", line)) if own.start]:
            blanks = [" " * len(above) for above in lines[:at]]
            return "\n".join(blanks + lines[at:]) if labels == [FIRST_LINE] else text
    return text


def entry_of(id: str, place: str, values: Mapping[str, Any]) -> Entry:
    """In JSON a part is a list of lines, and `codes` has a list for each. A table has one cell of codes."""
    lines, has_codes = _entry_lines(values)
    if len(lines) == 1 and not has_codes and "\n" in lines[0].text:  # a whole form may be pasted into one cell
        pasted = lines_of(Document(id, lines[0].text))
        lines = [EntryLine(line.label, line.text, []) for line in pasted] if len(pasted) > 1 else lines
    meta = {role: cell for role in _META_ROLES if role in values and (cell := label_text(values[role]))}
    if (unit := label_text(values.get("age_unit"))) and meta.get("age", "?")[-1].isdigit():
        meta["age"] += f" {unit}"
    meta |= from_other_columns(values, meta)
    if unread := _unread(values, lines):
        meta[UNREAD_COLUMNS] = ", ".join(unread)
    underlying = label_text(values.get("underlying"))
    _check_texts(lines, id, underlying or "", *meta.values())
    return Entry(id, place, lines, meta, underlying, has_codes or bool(_CODED.match(underlying or "")))


def _entry_lines(values: Mapping[str, Any]) -> tuple[list[EntryLine], bool]:
    """Return the lines, and whether they are coded."""
    first = values.get(FIRST_LINE)
    part1 = _listed(first, values.get("intervals")) if isinstance(first, list) else _lines(values, PART_I)
    part2 = _lines(values, [role for role in PART_II_ROLES if role in values])
    if any(text.strip() for text, _ in part1[len(PART_I) :]):
        raise ValueError(f"has more than {len(PART_I)} lines in part I.")
    codes = values.get("code")
    if not isinstance(codes, dict):
        codes = {"part1": [codes]} if codes and not any(text.strip() for text, _ in part1[1:] + part2) else {}
    lines = [*_part("part1", PART_I, part1, codes), *_part("part2", [PART_II] * len(part2), part2, codes)]
    return lines, bool(codes)


def _part(part: str, labels: Sequence[str], texts: list[Timed], codes: Mapping[str, Any]) -> Iterator[EntryLine]:
    own = codes.get(part) or [()] * len(texts)
    if not isinstance(own, list) or len(own) > len(texts) or any(text.strip() for text, _ in texts[len(own) :]):
        raise ValueError(f'needs a list of codes for each line of "{part}".')
    for label, (text, interval), written in zip(labels, texts, own, strict=False):
        if text.strip() or written:
            listed = _CODE_SEPARATOR.split(" ".join(_strings(written))) if written else ()
            yield EntryLine(label, text, [("", code) for code in listed if code], interval)


def _check_texts(lines: Sequence[EntryLine], *labels: str) -> None:
    texts, codes = [line.text + line.interval for line in lines], [code for line in lines for _, code in line.codes]
    if any(map(has_surrogates, (*labels, *texts, *codes))):
        raise ValueError(LONE_SURROGATE)
    if sum(map(len, texts)) > MAX_DOCUMENT_CHARACTERS:
        raise ValueError(TOO_LONG)


def _lines(values: Mapping[str, Any], roles: Sequence[str]) -> list[Timed]:
    return [
        (text, label_text(values.get(INTERVAL + role)) or "") for role in roles for text in _texts(values.get(role))
    ]


def _listed(texts: list[Any], intervals: Any) -> list[Timed]:
    if intervals is not None and (not isinstance(intervals, list) or len(intervals) > len(texts)):
        raise ValueError('needs "intervals" as a list, with at most one for each line of "part1".')
    return list(zip_longest(_texts(texts), [label_text(own) or "" for own in intervals or ()], fillvalue=""))


def _unread(values: Mapping[str, Any], lines: Sequence[EntryLine]) -> list[str]:
    """The headings of the cells that may hold a cause which is on no line."""
    cells = {role: label_text(cell) for role, cell in values.items() if role == "underlying" or role.startswith(UNREAD)}
    worded = {role.removeprefix(UNREAD): cell for role, cell in cells.items() if cell and _WORD.search(cell)}
    written = "\n".join(line.text for line in lines).casefold() if worded else ""
    return [heading for heading, cell in worded.items() if cell.casefold() not in written and not _CODED.match(cell)]


def _texts(value: Any) -> list[str]:
    return [plain_text(text) if text else "" for text in _strings(value)]


def _strings(value: Any) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(text is None or isinstance(text, str) for text in texts):
        raise ValueError("a line or a code is not a string. Give a string for each.")
    return [text or "" for text in texts]
