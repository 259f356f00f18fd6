"""Filled forms for people to read in a terminal."""

from collections.abc import Iterator
from typing import TextIO

from rich import box
from rich.table import Table
from rich.text import Text

from clinsift.core import Annotated
from clinsift.io.results import Results
from clinsift.io.writing.doubts import doubts_of
from clinsift.io.writing.terminal import print_results
from clinsift.io.writing.text import printable
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import HandoverForm
from clinsift.jobs.handover.views.urgent import Line, urgent
from clinsift.jobs.handover.views.wording import filled, patient_title, questions, sections, value_text, without_repeats

_WIDEST = 110


def write_table(results: Results, stream: TextIO) -> None:
    print_results(results, stream, _WIDEST, _show)


def _show(result: Annotated[HandoverForm], width: int) -> Iterator[Table | Text]:
    form = filled(result).form
    if not result.records:
        yield Text("Nothing was said.", "dim")
    for record in result.records:
        yield Text(printable(patient_title(form, record)), "bold")
        yield _table(form, record, width)


def _table(form: Form, record: HandoverForm, width: int) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim", width=width, show_header=False, expand=True)
    table.add_column(width=20, style="cyan", overflow="fold")
    table.add_column(ratio=1, overflow="fold")
    resuscitation, allergies, observations, tasks = urgent(form, record)
    table.add_row("Resuscitation", _line(resuscitation))
    if allergies:
        table.add_row("Allergies", _line(allergies.without_heading()))
    for heading, lines, separator in (("Vital signs, scores", observations, " · "), ("To do", tasks, "\n")):
        if lines:
            table.add_row(heading, Text(separator).join(map(_line, lines)))
    table.add_section()
    for _, rows in sections(form, record):
        for field, values in without_repeats(rows, record):
            shown = (_line(Line(value_text(value), doubts_of(value))) for value in values)
            table.add_row(printable(field.heading), Text("\n").join(shown))
        table.add_section()
    unplaced = [passage.text for passage in record.unplaced]
    notes = (
        ("Also said", unplaced, ""),
        ("Check", record.review, "yellow"),
        ("Ask about", [", ".join(questions(form, record))], "yellow"),
    )
    for heading, texts, style in notes:
        if any(texts):
            table.add_row(heading, Text("\n".join(map(printable, texts)), style))
    return table


def _line(line: Line) -> Text:
    doubts = ((f"  ! {why}", "yellow") for why in line.doubts)
    return Text.assemble((printable(line.text), "bold red" * line.is_alarming), *doubts)
