"""The CépiDC layouts of the CLEF eHealth tasks.

Aligned: one file with a row for each code. Raw: CausesBrutes holds the lines, and beside it Ident holds the people and
CausesCalculees the codes.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import TextIO

from clinsift.core import Failure, InputError
from clinsift.io.files.markup import plain_text
from clinsift.io.files.table_file import read_sound_table
from clinsift.io.files.tables import Columns, Record
from clinsift.io.reading.grouping import grouped, with_owners
from clinsift.io.writing.tables import write_csv
from clinsift.jobs.causes.certificate import age_of, lines_of, sex_of
from clinsift.jobs.causes.formats.columns import CERTIFICATE_COLUMNS, FIRST_LINE, PERSON_ROLES
from clinsift.jobs.causes.formats.entry import Entry, EntryLine, Item
from clinsift.jobs.causes.labels import PART_I, PART_II
from clinsift.jobs.causes.records import Coded

ALIGNED = (
    *("DocID", "YearCoded", "Gender", "Age", "LocationOfDeath", "LineID", "RawText", "IntType", "IntValue"),
    *("CauseRank", "StandardText", "ICD10"),
)
RAW_ANSWER = ("DocID", "YearCoded", "LineID", "Rank", "StandardText", "ICD10")

_LINES_FILE = re.compile("CausesBrutes", re.IGNORECASE)
_PEOPLE_FILE, _CODES_FILE = "Ident", "CausesCalculees"
_PART_I_LINES, _MOST_ROWS = 4, 1000
_NULL = "NULL"
_NUMBERED = ("id", "line_id", "YearCoded", "IntType", "IntValue")
_YEAR = re.compile(r"\d{4}")
_INTERVAL_UNITS = {"1": "minutes", "2": "hours", "3": "days", "4": "months", "5": "years"}

Values = Mapping[str, str | None]


def companions(path: Path) -> list[Path]:
    names = (_LINES_FILE.sub(kind, path.name) for kind in (_PEOPLE_FILE, _CODES_FILE))
    return [path.with_name(name) for name in names if name != path.name]


def is_companion(path: Path) -> bool:
    """Whether the file is read along with a CausesBrutes file beside it."""
    names = (path.name.replace(kind, "CausesBrutes") for kind in (_PEOPLE_FILE, _CODES_FILE) if kind in path.name)
    return any(path.with_name(name).exists() for name in names)


def read(records: Iterator[Record], path: Path, encoding: str, with_codes: bool) -> Iterator[Item]:
    """A certificate's rows may stand anywhere in the file."""
    people = _Companion(path, _PEOPLE_FILE, encoding)
    codes = _Companion(path, _CODES_FILE, encoding) if with_codes else None
    for rows in _certificates(records):
        key, place = _key(rows[0].values), rows[0].place
        faults = (f"{row.place}: {fault}" for row in rows if (fault := row.fault or _line_fault(row.values)))
        if fault := next(faults, None):
            yield Failure(key[0] or f"{path.name}:?", fault)
            continue
        answers = codes.take(key) if codes and codes.exists else None
        try:
            yield _entry(key[0], rows, people.take(key), answers, "aligned" if "sex" in rows[0].values else "raw")
        except ValueError as error:
            yield Failure(key[0], f"{place}: {error}")


def _certificates(records: Iterator[Record]) -> Iterator[list[Record]]:
    """A DocID may come again in another year."""
    for group in grouped((_cell(row.values, "id"), row) for row in with_owners(records)):
        rows = list(islice(group, _MOST_ROWS + 1))
        years = dict.fromkeys(_cell(row.values, "YearCoded") for row in rows)
        if len(rows) > _MOST_ROWS:
            yield [rows[0]._replace(fault=f"begins a certificate of more than {_MOST_ROWS} rows. Check its DocID.")]
        elif len(years) == 1 or all(map(_YEAR.fullmatch, years)):
            yield from ([row for row in rows if _cell(row.values, "YearCoded") == year] for year in years)
        else:
            yield [*rows, rows[0]._replace(fault="its YearCoded differs between its rows. Write years as 2020.")]


def _key(values: Values) -> tuple[str, str]:
    return _cell(values, "id"), _cell(values, "YearCoded")


def _cell(values: Values, role: str) -> str:
    text = (values.get(role) or "").strip()
    return "" if text == _NULL else text.removesuffix(".0") if role in _NUMBERED else text


def _line_fault(values: Values) -> str | None:
    return None if re.fullmatch("[1-9][0-9]?", _cell(values, "line_id")) else "its LineID is not a number from 1 up."


def _interval(values: Values) -> str:
    kind, number = _cell(values, "IntType"), _cell(values, "IntValue")
    return f"{number} {_INTERVAL_UNITS.get(kind, kind)}".strip()


def _entry(
    id: str, rows: list[Record], people: Sequence[Values], answers: Sequence[Values] | None, layout: str
) -> Entry:
    own = [row.values for row in rows]
    lines: dict[int, EntryLine] = {}
    meta = {"layout": layout}
    for values in [*own, *(answers or ())]:
        number, text = int(_cell(values, "line_id") or 0), plain_text(_cell(values, FIRST_LINE))
        label = PART_I[number - 1] if 0 < number <= _PART_I_LINES else PART_II
        line = lines.setdefault(number, EntryLine(label, text, [], _interval(values)))
        if text not in line.text:
            line = lines[number] = line._replace(text=f"{line.text}; {text}")
        if code := _cell(values, "code"):
            line.codes.append((_cell(values, "standard"), code))
        meta |= {f"{role} {number}": cell for role in ("IntType", "IntValue") if (cell := _cell(values, role))}
    person = {**(people[0] if people else {}), **own[0]}
    meta |= {role: cell for role in (*PERSON_ROLES, "YearCoded", "LocationOfDeath") if (cell := _cell(person, role))}
    meta["line_ids"] = " ".join(map(str, sorted(lines)))
    has_codes = answers is not None or "code" in own[0]
    return Entry(id, rows[0].place, [lines[key] for key in sorted(lines)], meta, _cell(person, "underlying"), has_codes)


class _Companion:
    """Reads ahead only as far as needed, so that files in the same order take no memory."""

    def __init__(self, lines_file: Path, kind: str, encoding: str) -> None:
        path = lines_file.with_name(_LINES_FILE.sub(kind, lines_file.name))
        self.exists = path != lines_file and path.exists()
        self._groups = groupby(self._rows(path, encoding) if self.exists else (), _key)
        self._is_whole = kind == _CODES_FILE  # gold is held in memory anyway, and its rows may be in any order
        self._passed: dict[tuple[str, str], list[Values]] = {}

    def take(self, key: tuple[str, str]) -> list[Values]:
        while (self._is_whole or key not in self._passed) and (group := next(self._groups, None)):
            self._passed.setdefault(group[0], []).extend(group[1])
        return self._passed.pop(key, [])

    @staticmethod
    def _rows(path: Path, encoding: str) -> Iterator[Values]:
        columns = Columns(CERTIFICATE_COLUMNS.headings, ("id",), "Check the header.")
        for place, values, _ in read_sound_table(path, columns, encoding):
            if "line_id" in values and (fault := _line_fault(values)):
                raise InputError(f"{place}: {fault}")
            yield values


def write(results: Iterable[Coded], header: Sequence[str], stream: TextIO) -> None:
    write_csv(header, (row for result in results for row in _answer_rows(result, header)), stream, ";")


def _answer_rows(annotated: Coded, header: Sequence[str]) -> Iterator[list[str]]:
    """A row for each code, and one for a line without any. Codes lose their dot, as in the task."""
    document, meta = annotated.document, annotated.document.meta
    age, numbers = age_of(document), meta.get("line_ids", "").split()
    person = {
        "DocID": document.id,
        "Gender": {"male": "1", "female": "2"}.get(sex_of(document) or "", meta.get("sex", "")),
        "Age": meta.get("age", "") if age is None else str(int(age)),
    }
    part2 = _PART_I_LINES
    for at, (text, line) in enumerate(zip(lines_of(document), annotated.records[0].lines, strict=True)):
        part2 += line.line == PART_II
        own = part2 if line.line == PART_II else min(PART_I.index(line.line) + 1, _PART_I_LINES)
        number = numbers[at] if numbers else str(own)
        cells = {**meta, **person, "LineID": number, "RawText": text.text}
        cells |= {role: meta.get(f"{role} {number}", "") for role in ("IntType", "IntValue")}
        coded = [(cause.text, cause.code.replace(".", "")) for cause in line.causes if cause.code]
        for rank, (wording, code) in enumerate(coded or [("", "")], 1):
            answer = {"Rank": str(rank), "CauseRank": f"{number}-{rank}", "StandardText": wording, "ICD10": code}
            yield [(cells | answer if code else cells).get(heading) or _NULL for heading in header]
