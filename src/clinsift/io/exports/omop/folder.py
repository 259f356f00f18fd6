"""A batch as a folder with a CSV file for each table, and one for what the tables cannot take."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from clinsift.core import DATE_ORDER, Annotated, ClinsiftError, Failure, __version__
from clinsift.io.exports.dates import NoteDate, read_date
from clinsift.io.exports.omop.athena import Concepts
from clinsift.io.exports.omop.cdm import COLUMNS, DEATH, LARGEST_INTEGER, LENGTHS, MEASUREMENT, NOTE_NLP, Row
from clinsift.io.files.saving import new_folder
from clinsift.io.files.scratch import Seen, scratch_database
from clinsift.io.writing.stamps import Results, Stamp, stamp_of, with_statement
from clinsift.io.writing.tables import csv_writer
from clinsift.io.writing.text import shortened, spreadsheet_text

LEFT_OUT, SIGN_OFFS = "left_out", "sign_offs"
_LEFT_OUT_COLUMNS = ("id", "patient", "date", "table", "reason", "row")

WriteRow = Callable[[Iterable[object]], None]


class Omop(NamedTuple):
    """A job's rows, and the (vocabulary, code) pairs outside the drug and ICD-10 vocabularies that they look up."""

    rows: Callable[[Annotated[Any], Concepts], Iterable[Row]]
    other_codes: Collection[tuple[str, str]] = ()


def write_omop(
    results: Results, target: Path | TextIO, omop: Omop, athena: Path | None, date_order: str | None
) -> None:
    if not isinstance(target, Path):
        raise ClinsiftError("The omop format is a folder of tables. Name a new folder for it, as in --output cdm.")
    with new_folder(target) as folder, ExitStack() as stack:
        concepts, writers = Concepts(athena, omop.other_codes), {}
        statement, results = with_statement(results)
        signing = {SIGN_OFFS: ("id", *Stamp._fields)} if statement else {}
        for name, columns in {**COLUMNS, LEFT_OUT: _LEFT_OUT_COLUMNS, **signing}.items():
            file = stack.enter_context((folder / f"{name}.csv").open("w", encoding="utf-8", newline=""))
            writers[name] = csv_writer(columns, file)
        batch = _Batch(writers, Seen(stack.enter_context(scratch_database())), date_order)
        for result in results:
            if isinstance(result, Failure):
                batch.add_failure(result)
            else:
                batch.add(result, omop.rows(result, concepts))
    if athena and concepts.unmapped:
        lacking = sorted(Counter(vocabulary for vocabulary, _ in concepts.unmapped).items())
        counts = ", ".join(f"{count:,} of {vocabulary}" for vocabulary, count in lacking)
        warnings.warn(f"Codes with concept id 0, because the Athena files do not map them: {counts}.", stacklevel=2)
    for (what, why), count in batch.left_out.items():
        warnings.warn(f"{what} left out: {count:,}, because {why}. See {LEFT_OUT}.csv in the folder.", stacklevel=2)


class _Batch:
    def __init__(self, writers: Mapping[str, WriteRow], seen: Seen, date_order: str | None) -> None:
        self.writers, self.seen, self.date_order = writers, seen, date_order
        self.left_out, self.written = Counter[tuple[str, str]](), Counter[str]()
        self.run = {"nlp_system": f"clinsift {__version__}", "nlp_date": date.today()}

    def add_failure(self, failure: Failure) -> None:
        self.left_out["Documents", "they failed"] += 1
        self.writers[LEFT_OUT]((failure.id, None, None, None, failure.error, None))

    def add(self, result: Annotated[Any], rows: Iterable[Row]) -> None:
        document, meta = result.document, result.document.meta
        if (stamp := stamp_of(document)) and SIGN_OFFS in self.writers:
            self.writers[SIGN_OFFS]((document.id, *stamp))
        note, note_fault = self._integer(document.id, "note id")
        dated = read_date(meta.get("date"), self.date_order or meta.get(DATE_ORDER))
        person_of = cache(partial(self._integer, name="patient id"))
        for table, cells, fault, own_patient in rows:
            patient = own_patient or meta.get("patient")
            person, person_fault = person_of(patient)
            date_fault = None if table == DEATH and dated.last_day else dated.fault
            faults = [note_fault] if table == NOTE_NLP else [person_fault, date_fault]
            reason = "; ".join(filter(None, (fault, *faults)))
            if table == DEATH and not reason and self.seen.count(DEATH, person) > 1:
                reason = "the person has an earlier certificate"
            cells = (self.run if table == NOTE_NLP else _dates(table, cells, dated)) | cells
            if reason:
                self.left_out[f"{table} rows", reason] += 1
                known = {name: cells[name] for name in COLUMNS[table] if cells.get(name) not in (None, "")}
                row = json.dumps(known, ensure_ascii=False, default=str)
                self.writers[LEFT_OUT]((document.id, patient, meta.get("date"), table, reason, row))
            else:
                self.written[table] += 1
                cells |= {f"{table.lower()}_id": self.written[table], "note_id": note, "person_id": person}
                self.writers[table](_fitted(name, cells.get(name)) for name in COLUMNS[table])

    def _integer(self, written: str | None, name: str) -> tuple[int | None, str | None]:
        """Return the id as the CDM's integer, or why it is none."""
        text = str(written or "").strip()
        if not text:
            return None, f"the input gives no {name}"
        found = re.fullmatch(r"([0-9]{1,40})(\.0)?", text)
        if not found or int(found[1]) > LARGEST_INTEGER:
            return None, f"the {name} is not a whole number up to {LARGEST_INTEGER}"
        number, digits = int(found[1]), found[1]
        if self.seen.compare((name, number), digits) == "other":  # 007 and 7 may be two people
            return None, f"the {name} differs from an earlier one only by leading zeros"
        return number, None


def _dates(table: str, cells: Mapping[str, Any], dated: NoteDate) -> dict[str, Any]:
    if table == DEATH:
        return {"death_date": dated.last_day}  # the CDM's convention for a partial date
    if table == MEASUREMENT:
        return {"measurement_date": dated.day}
    end = dated.day and dated.day + timedelta((cells["days_supply"] or 1) - 1)
    return {"drug_exposure_start_date": dated.day, "drug_exposure_end_date": end}


def _fitted(column: str, value: object) -> object:
    if isinstance(value, str) and column in LENGTHS:
        return shortened(spreadsheet_text(value), LENGTHS[column])
    return value
