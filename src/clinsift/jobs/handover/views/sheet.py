"""The printable sheet. On a screen, the words as said are highlighted in the colours of their sections."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TextIO

from markupsafe import Markup

from clinsift.core import Annotated, Failure
from clinsift.io.report.highlights import Mark, highlighted_stretches
from clinsift.io.report.templates import in_notebook, render, template
from clinsift.io.results import Results
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.entries import MISPLACED
from clinsift.jobs.handover.records import Handover, HandoverForm
from clinsift.jobs.handover.views import wording
from clinsift.jobs.handover.views.overview import COLUMNS, MOST_PATIENTS, overview
from clinsift.jobs.handover.views.urgent import Urgent, urgent
from clinsift.jobs.handover.views.wording import Row, filled

_FOLDER = "jobs/handover/views"
_COLOURS = 6

Result = Annotated[HandoverForm] | Failure


class _Patient(NamedTuple):
    """`sections` have a colour, a name and rows."""

    record: HandoverForm
    title: str
    urgent: Urgent
    asks: list[str]
    sections: list[tuple[str, str, list[Row]]]
    said: list[Markup]


def write_sheet(results: Results, stream: TextIO, *, isbar: bool = False) -> None:
    page = template(f"{_FOLDER}/ward.html")
    parts = {"wards": _wards(results), "overview": _overview, "sheet": partial(_sheet, isbar=isbar)}
    stream.writelines(page.generate(title="Handover", stylesheet=f"{_FOLDER}/sheet.css", **parts))


def notebook_sheet(result: Annotated[HandoverForm]) -> str | None:
    """Annotations have no form to show."""
    is_filled = isinstance(result, Handover)
    return in_notebook("clinsift-sheet", f"{_FOLDER}/sheet.css", _sheet(result, isbar=False)) if is_filled else None


def _wards(results: Results) -> Iterator[list[Result]]:
    """Group the handovers, so that each group's patients fit one overview."""
    ward, count = list[Result](), 0
    for result in results:
        size = 1 if isinstance(result, Failure) else max(len(result.records), 1)
        if ward and count + size > MOST_PATIENTS:
            yield ward
            ward, count = [], 0
        ward.append(result)
        count += size
    yield ward


def _overview(ward: list[Result]) -> Markup:
    patients = [(filled(one).form, record) for one in ward if not isinstance(one, Failure) for record in one.records]
    failures = [one.id for one in ward if isinstance(one, Failure)]
    if len(patients) < 2:
        return Markup()
    return render(f"{_FOLDER}/overview.html", **overview(patients)._asdict(), columns=COLUMNS, failures=failures)


def _sheet(result: Annotated[HandoverForm], isbar: bool) -> Markup:
    patients = [_patient(filled(result), record, isbar) for record in result.records]
    helpers = {"misplaced": MISPLACED, "value_text": wording.value_text}
    return render(f"{_FOLDER}/sheet.html", result=filled(result), patients=patients, **helpers)


def _patient(result: Handover, record: HandoverForm, isbar: bool) -> _Patient:
    form = result.form
    sections = wording.sections(form, record, isbar=isbar)
    parts = [(f"part{at % _COLOURS}", *section) for at, section in enumerate(sections)]
    marks = [mark for colour, _, rows in parts for row in rows for mark in _marks(result, row, colour)]
    said = list(highlighted_stretches(result.document.text, marks, record.spans))
    parts = [(colour, name, wording.without_repeats(rows, record)) for colour, name, rows in parts]
    title, asks = wording.patient_title(form, record), wording.questions(form, record)
    return _Patient(record, title, urgent(form, record), asks, parts, said)


def _marks(result: Handover, row: Row, colour: str) -> Iterator[Mark]:
    for value in row.values:
        style = f"{colour} doubt" if value.needs_review else colour
        again = () if row.field.role == tags.GENDER else value.mentions[1:]  # not every "she"
        repeats = (span for at in again for span in result.mentions[at].spans)
        for start, end in ((value.start, value.end), *repeats):
            yield Mark(start, end, style, row.field.heading)
