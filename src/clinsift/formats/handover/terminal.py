"""Filled forms for people to read in a terminal."""

from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from clinsift.core import Failure
from clinsift.formats.handover.table import Results
from clinsift.formats.handover.wording import patient_title, questions, sections, value_text
from clinsift.formats.output import printable
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import FieldValue, HandoverForm

_WIDEST = 110


def write_table(results: Results, stream: TextIO) -> None:
    console = Console(file=stream, markup=False, emoji=False, highlight=False)
    for result in results:
        if isinstance(result, Failure):
            console.print(
                Text.assemble((printable(result.id), "bold"), (f"\nError: {printable(result.error)}\n", "red"))
            )
            continue
        name = Text(printable(result.document.id), "dim")
        if not result.records:
            console.print(name, Text("Nothing was said.\n"))
        for record in result.records:
            console.print(Text(printable(patient_title(result.form, record)), "bold"), name)
            console.print(_table(result.form, record, min(console.width, _WIDEST)), "")


def _table(form: Form, record: HandoverForm, width: int) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim", width=width, show_header=False, expand=True)
    table.add_column(width=20, style="cyan", overflow="fold")
    table.add_column(ratio=1, overflow="fold")
    for _, rows in sections(form, record):
        for field, values in rows:
            table.add_row(printable(field.heading), Text("\n").join(map(_value, values)) or Text("not found", "dim"))
        table.add_section()
    unplaced = [passage.text for passage in record.unplaced]
    notes = (
        ("Also said", unplaced, ""),
        ("Check", record.review, "yellow"),
        ("Ask about", [", ".join(questions(form, record))], "yellow"),
    )
    for heading, lines, style in notes:
        if any(lines):
            table.add_row(heading, Text("\n".join(map(printable, lines)), style))
    return table


def _value(value: FieldValue) -> Text:
    return Text.assemble(printable(value_text(value)), *((f"  ! {why}", "yellow") for why in value.review))
