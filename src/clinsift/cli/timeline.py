"""The `timeline` command."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import click

from clinsift.api.batches import Result
from clinsift.api.files import read_documents
from clinsift.api.model import load
from clinsift.api.runs import with_workers
from clinsift.api.sizes import expected_documents
from clinsift.api.timeline import JOB
from clinsift.api.timeline import timeline as timelines_of
from clinsift.cli import options
from clinsift.cli.console import FAILURES_SHOWN, progress_bar, say_counts, say_failure
from clinsift.cli.overwriting import refuse_overwriting_notes
from clinsift.core import ClinsiftError, Failure


@click.command()
@options.inputs
@options.output_format(f"table, jsonl, csv, xlsx, parquet, html or omop (a folder). {options.FORMAT_BY_DEFAULT}")
@options.output()
@click.option("--class", "classes", multiple=True, help="Keep the drugs of this class. May be repeated.")
@click.option("--ingredient", "ingredients", multiple=True, help="Keep the drugs that hold this. May be repeated.")
@click.option("--patient", "patients", multiple=True, help="Read only this patient's notes. May be repeated.")
@click.option("--by-dose", is_flag=True, help="For csv, xlsx and parquet: a row per dose, not per exposure.")
@click.option("--model", default=JOB, help="A model file to use instead of the built-in one.")
@options.lang
@options.athena
@options.date_order
@options.workers
@options.terms
@options.reading
def timeline(
    inputs: Sequence[str],
    output_format: str | None,
    output: Path | None,
    classes: Sequence[str],
    ingredients: Sequence[str],
    patients: Sequence[str],
    by_dose: bool,
    model: str,
    lang: str | None,
    athena: Path | None,
    date_order: str | None,
    workers: int | None,
    terms: Sequence[Path],
    **reading: Any,
) -> None:
    """Follow each patient's drugs across dated notes.

    An INPUT is as for extract, and each note has a patient and a date.
    """
    loaded = load(model, lang=lang, terms=terms, date_order=date_order)
    refuse_overwriting_notes(output, JOB, inputs, model, athena, *terms)
    documents = read_documents(inputs, job=JOB, **reading)
    if patients:
        documents = (own for own in documents if isinstance(own, Failure) or own.meta.get("patient") in patients)

    def results() -> Iterator[Result]:
        notes, count = with_workers(documents, workers)
        done = 0
        with progress_bar("Notes", expected=partial(expected_documents, inputs)) as advance:
            for done, result in enumerate(loaded.extract_many(notes, workers=count), 1):
                advance(done, None)
                yield result
        if not done:
            raise ClinsiftError("The input holds no note" + " of that patient" * bool(patients) + ".")

    found = timelines_of(results(), classes=classes, ingredients=ingredients, model=loaded)
    chosen = output_format or ("table" if output is None and sys.stdout.isatty() else None)
    found.write(output or sys.stdout, format=chosen, by_dose=by_dose, athena=athena)
    for failure in islice(found.failures(), FAILURES_SHOWN):
        say_failure(failure)
    if output or found.tally["failed"]:
        say_counts(found.tally, "notes", "patients", "exposures", "to review", "failed")
    if found.tally["failed"]:
        sys.exit(1)
