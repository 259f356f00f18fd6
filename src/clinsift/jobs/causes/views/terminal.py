"""Coded certificates for people to read."""

from collections.abc import Iterator
from typing import TextIO

from rich import box
from rich.table import Table
from rich.text import Text

from clinsift.io.results import Results
from clinsift.io.writing.doubts import doubts_of
from clinsift.io.writing.terminal import print_results
from clinsift.io.writing.text import printable
from clinsift.jobs.causes.records import Coded, CodedCertificate
from clinsift.jobs.causes.views.report import other_codes

_WIDEST = 120


def write_table(results: Results, stream: TextIO) -> None:
    print_results(results, stream, _WIDEST, _show)


def _show(result: Coded, width: int) -> Iterator[Table | Text]:
    record = result.records[0]
    if any(line.causes for line in record.lines):
        yield _table(record, width)
    underlying = record.underlying
    yield Text(f"Underlying cause: {underlying.code or 'none'} {underlying.title or ''}".rstrip(), "bold")
    for step in underlying.trace:
        yield Text(f"  {step.rule:<4}{step.code or '':<6}{printable(step.note)}", "dim")
    if record.drugs:
        yield Text(f"Drugs: {printable(', '.join(record.drugs))}")
    for reason in doubts_of(record):
        yield Text(f"! {printable(reason)}", "yellow")


def _table(record: CodedCertificate, width: int) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim", width=width, expand=True)
    for heading, share in {"Line": None, "Cause": 4, "Code": None, "Title": 5, "Score": None}.items():
        table.add_column(heading, ratio=share, width=None if share else 5, overflow="fold")
    for line in record.lines:
        for at, cause in enumerate(line.causes):
            title = Text(cause.title or "")
            if others := other_codes(cause):
                title.append(f"\nor {others}" if cause.title else f"perhaps {others}", "dim")
            code = Text(cause.code or "?", "yellow" if cause.needs_review else "green")
            table.add_row("" if at else line.line, Text(printable(cause.text)), code, title, f"{cause.score:.2f}")
    return table
