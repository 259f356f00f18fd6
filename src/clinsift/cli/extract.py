"""The `extract` command."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from clinsift.api.files import read_documents
from clinsift.api.journal import journal_path
from clinsift.api.model import load
from clinsift.api.pieces import Piece
from clinsift.api.runs import run
from clinsift.api.sizes import expected_documents
from clinsift.cli import options
from clinsift.cli.console import FAILURES_SHOWN, progress_bar, say, say_counts, say_failure
from clinsift.cli.overwriting import refuse_feeding, refuse_overwriting_notes
from clinsift.core import ClinsiftError
from clinsift.jobs import get_job


@click.command()
@click.argument("model")
@options.inputs
@options.output_format(
    "table, jsonl, csv, xlsx, parquet, html, fhir, omop (a folder), or another of the job's formats. "
    + options.FORMAT_BY_DEFAULT
)
@options.output("Write here instead of to stdout. A stopped run resumes when repeated.")
@options.lang
@options.reconciled
@options.athena
@options.date_order
@options.workers
@options.terms
@options.reading
@click.option("--speech-model", help="For recorded handovers: a Whisper folder or hub name.")
@click.option("--download", is_flag=True, help="Fetch the speech model if it is missing.")
def extract(
    model: str,
    inputs: Sequence[str],
    output_format: str | None,
    output: Path | None,
    lang: str | None,
    reconciled: bool,
    athena: Path | None,
    date_order: str | None,
    workers: int | None,
    terms: Sequence[Path],
    **reading: Any,
) -> None:
    """Turn notes into records.

    MODEL is medications, handover, causes, sigs or a model file. An INPUT is a folder, - for stdin, or a file of text,
    DOCX, RTF, HTML, PDF, C-CDA, HL7, FHIR, JSON, CSV, XLSX or Parquet. Text formats may be in gzip.
    """
    loaded = load(model, lang=lang, terms=terms, date_order=date_order)
    outputs = get_job(loaded.job).outputs
    refuse_overwriting_notes(output, loaded.job, inputs, model, athena, reading["speech_model"], *terms)
    documents = read_documents(inputs, job=loaded.job, **reading)
    if output and (output_format or outputs.format_for(output)) not in (None, *outputs.formats):
        refuse_feeding(output, inputs)
    on_screen = output is None and sys.stdout.isatty()
    chosen = output_format or ("table" if on_screen and "table" in outputs.formats else None)
    with progress_bar("Documents", wanted=not on_screen, expected=partial(expected_documents, inputs)) as advance:
        report = _Report(advance, shows_failures=not on_screen)
        try:
            run(
                loaded,
                documents,
                output or sys.stdout,
                report,
                format=chosen,
                workers=workers,
                reconciled=reconciled,
                athena=athena,
                date_order=date_order if chosen in ("fhir", "omop") else None,
            )
        except (KeyboardInterrupt, ClinsiftError, OSError) as error:
            has_begun = report.tally["documents"] or isinstance(error, KeyboardInterrupt)
            if output and has_begun and journal_path(output).exists():
                say(f"The work so far is kept in {journal_path(output)}. Run the same command to resume.")
            raise
    report.conclude(is_unseen=bool(output), hides_doubts=chosen not in (None, "jsonl", "table"))


class _Report:
    def __init__(self, advance: Callable[[int, int | None], None], *, shows_failures: bool) -> None:
        self.tally: Counter[str] = Counter()
        self._advance, self._failures_shown = advance, FAILURES_SHOWN * shows_failures

    def advanced(self, piece: Piece) -> None:
        for failure in piece.failures[: max(self._failures_shown - self.tally["failed"], 0)]:
            say_failure(failure)
        self.tally += piece.tally
        self._advance(self.tally["documents"] + self.tally["failed"], None)

    def resumed(self, documents: int) -> None:
        say(f"Resuming after {documents:,} documents.")

    def conclude(self, *, is_unseen: bool, hides_doubts: bool) -> None:
        """Sum up, unless the output has said it all, and exit with 1 or 2 if documents failed."""
        tally = self.tally
        if is_unseen or tally["failed"] or (tally["to review"] and hides_doubts):
            say_counts(tally, "documents", "records", "to review", "failed")
        if not tally["documents"] + tally["failed"]:
            raise ClinsiftError("The input holds no document.")
        if tally["failed"]:
            sys.exit(1 if tally["documents"] else 2)
