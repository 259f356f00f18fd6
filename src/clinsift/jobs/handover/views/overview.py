"""A ward on one printed page: a row for each patient, in the largest type that fits."""

from collections.abc import Sequence
from textwrap import wrap
from typing import NamedTuple

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import UNKNOWN, HandoverForm
from clinsift.jobs.handover.views.urgent import Line, resuscitation_name, urgent
from clinsift.jobs.handover.views.wording import patient_title, values_of

MOST_PATIENTS = 40
_UNCUT = 4  # columns

# Each column's heading, and its share of the width.
COLUMNS = {
    "Patient": 20,
    "Resuscitation": 10,
    "Allergies": 11,
    "Abnormal observations": 18,
    "Tasks": 26,
    "Admitted with": 15,
}

# In CSS pixels: an A4 or Letter page on its side, less its margins, title and legend.
_WIDTH, _HEIGHT = 975, 660
_LETTER_WIDTH, _BOLD, _LINE_HEIGHT, _PADDING = 0.56, 1.13, 1.2, 3
# Type sizes, each with the lines that a row may give to tasks.
_LAYOUTS = ((12, 9), (11, 5), (10, 4), (9, 3), (9, 2), (8, 3), (8, 2), (7, 2), (7, 1), (6, 1))

Cells = list[list[Line]]


class Overview(NamedTuple):
    size: int
    rows: list[Cells]


def overview(patients: Sequence[tuple[Form, HandoverForm]]) -> Overview:
    """Resuscitation, allergies and abnormal observations are never cut to fit."""
    whole = [_cells(form, record) for form, record in patients]
    for size, least in _LAYOUTS:
        rows = [_fitted(cells, size, least) for cells in whole]
        if sum(_height(cells, size) * size * _LINE_HEIGHT + _PADDING for cells in rows) <= _HEIGHT:
            break
    return Overview(size, rows)


def _cells(form: Form, record: HandoverForm) -> Cells:
    resuscitation, allergies, _, tasks = first = urgent(form, record)
    admitted = [Line(value.value, value.review) for value in values_of(form, record, tags.DIAGNOSIS)]
    if allergies and record.allergy_status == UNKNOWN:
        allergies = allergies._replace(doubts=[UNKNOWN])
    allergy = [allergies.without_heading()] if allergies else []
    title = Line(patient_title(form, record, short=True), record.review)
    status = resuscitation._replace(text=resuscitation_name(record))
    return [[title], [status], allergy, first.abnormal, tasks, admitted]


def _fitted(cells: Cells, size: int, least: int) -> Cells:
    """The last columns show as much as the row has room for, and count the rest."""
    fitted, room = cells[:_UNCUT], max(least, _height(cells[:_UNCUT], size))
    for column, lines in enumerate(cells[_UNCUT:], _UNCUT):
        for count in range(min(len(lines), 2 * room), -1, -1):
            shown = lines[:count] + [Line(f"+{len(lines) - count} on the sheet")] * (count < len(lines))
            if _lines(shown, column, size) <= room:
                break
        fitted.append(shown)
    return fitted


def _height(cells: Cells, size: int) -> int:
    return max(_lines(lines, column, size) for column, lines in enumerate(cells))


def _lines(lines: list[Line], column: int, size: int) -> int:
    letter = size * _LETTER_WIDTH * (_BOLD if column < _UNCUT else 1)
    text = "; ".join(line.text + " ??" * bool(line.doubts) for line in lines)
    return len(wrap(text, int((_WIDTH * [*COLUMNS.values()][column] / 100 - 8) / letter)))
