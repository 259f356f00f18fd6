"""The ward table: a row for each patient and a column for each field."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from clinsift.core import Failure
from clinsift.formats.handover.wording import cell_text, questions
from clinsift.formats.output import new_file, printable
from clinsift.jobs.handover.form import standard_form
from clinsift.jobs.handover.records import Handover
from clinsift.lang import get_language

if TYPE_CHECKING:
    import pandas

Results = Iterable[Handover | Failure]
Cells = Sequence[str | None]

_LAST_COLUMNS = ("allergy_status", "ask_about", "needs_review", "review", "unplaced", "error")
_MAX_CELL = 32_767  # Excel's limit
_WIDTHS = (9, 36)


def ward_table(results: Results) -> tuple[Cells, Iterator[Cells]]:
    """Return the headings, which come from the first filled form, and the rows."""
    remaining, opening = iter(results), []
    for result in remaining:
        opening.append(result)
        if not isinstance(result, Failure):
            form = result.form
            break
    else:
        form = standard_form(get_language("en"))

    def rows() -> Iterator[Cells]:
        for result in chain(opening, remaining):
            blank: Cells = [None] * (len(form.fields) + len(_LAST_COLUMNS) - 1)
            if isinstance(result, Failure):
                yield [result.id, *blank, result.error]
                continue
            if not result.records:
                yield [result.document.id, *blank, None]
            for record in result.records:
                flagged = [
                    f"{field.heading}: {why}"
                    for field in form.fields
                    for value in record.fields.get(field.tag, ())
                    for why in value.review
                ]
                cells = (
                    *(cell_text(record.fields.get(field.tag, ())) for field in form.fields),
                    record.allergy_status,
                    "; ".join(questions(form, record)),
                    str(record.needs_review).lower(),
                    "; ".join(dict.fromkeys((*record.review, *flagged))),
                    " | ".join(passage.text for passage in record.unplaced),
                )
                yield [result.document.id, *(cell or None for cell in cells), None]

    return ["id", *(field.heading for field in form.fields), *_LAST_COLUMNS], rows()


def write_xlsx(results: Results, target: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill

    headings, rows = ward_table(results)
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Handover", "B2"
    wrapped, amber, widths = (
        Alignment(wrap_text=True, vertical="top"),
        PatternFill("solid", fgColor="FFF0C2"),
        [0] * len(headings),
    )
    for number, row in enumerate(chain([headings], rows), 1):
        for column, text in enumerate(row):
            if text:
                cell = sheet.cell(number, column + 1, _storable(text))
                cell.data_type, cell.alignment = "s", wrapped  # never a formula
                widths[column] = max(widths[column], len(text) + 2)
                if " [check]" in text:
                    cell.fill = amber
    for heading, width in zip(sheet[1], widths, strict=True):
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.coordinate[:-1]].width = min(max(width, _WIDTHS[0]), _WIDTHS[1])
    with new_file(target) as scratch:
        book.save(scratch)


def to_dataframe(results: Results) -> "pandas.DataFrame":
    import pandas

    headings, rows = ward_table(results)
    frame = pandas.DataFrame(rows, columns=list(headings), dtype="string")
    frame["needs_review"] = frame["needs_review"] == "true"
    return frame


def _storable(text: str) -> str:
    text = printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return text if len(text) <= _MAX_CELL else text[: _MAX_CELL - 1] + "…"
