"""Coded certificates for people to read."""

from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from clinsift.core import Failure
from clinsift.formats.output import printable
from clinsift.formats.results import Results
from clinsift.jobs.causes.records import CodedCertificate

_WIDEST = 120


def write_table(results: Results, stream: TextIO) -> None:
    console = Console(file=stream, markup=False, emoji=False, highlight=False)
    for number, result in enumerate(results):
        if number:
            console.print()
        if isinstance(result, Failure):
            console.print(Text.assemble((printable(result.id), "bold"), (f"\nError: {printable(result.error)}", "red")))
            continue
        document, record = result.document, result.records[0]
        person = "".join(
            f"  {key} {printable(str(document.meta[key]))}" for key in ("age", "sex") if key in document.meta
        )
        console.print(Text.assemble((printable(document.id), "bold"), (person, "dim")))
        if any(line.causes for line in record.lines):
            console.print(_table(record, min(console.width, _WIDEST)))
        underlying = record.underlying
        console.print(Text(f"Underlying cause: {underlying.code or 'none'} {underlying.title or ''}".rstrip(), "bold"))
        for step in underlying.trace:
            console.print(Text(f"  {step.rule:<4}{step.code or '':<6}{step.note}", "dim"))
        for reason in record.review:
            console.print(Text(f"! {reason}", "yellow"))


def _table(record: CodedCertificate, width: int) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim", width=width, expand=True)
    for heading, share in {"Line": None, "Cause": 4, "Code": None, "Title": 5, "Score": None}.items():
        table.add_column(heading, ratio=share, width=None if share else 5, overflow="fold")
    for line in record.lines:
        for at, cause in enumerate(line.causes):
            title = Text(cause.title or "")
            if cause.needs_review and cause.alternatives:
                others = ", ".join(f"{other.code} ({other.score:.2f})" for other in cause.alternatives)
                title.append(f"\nor {others}" if cause.title else f"perhaps {others}", "dim")
            code = Text(cause.code or "?", "yellow" if cause.needs_review else "green")
            table.add_row("" if at else line.line, Text(printable(cause.text)), code, title, f"{cause.score:.2f}")
    return table
