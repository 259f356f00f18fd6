"""The `extract` command."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from clinsift.api import files
from clinsift.api.batches import Result
from clinsift.api.model import load
from clinsift.cli.console import progress_bar, say
from clinsift.cli.options import Encoding, Lang, ModelName, TermFiles, refuse_overwriting
from clinsift.core import ClinsiftError, Failure

_FAILURES_SHOWN = 20


def extract(
    model: ModelName,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Text files, folders, JSONL, CSV, XLSX, Parquet, or - for stdin."),
    ],
    lang: Lang = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            help="table, jsonl, csv, or another of the job's formats. By default the output's suffix decides; "
            "a terminal gets a table and a pipe gets jsonl.",
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here instead of to stdout.")] = None,
    reconciled: Annotated[
        bool, typer.Option("--reconciled", help="For medications: a row per drug, not per mention.")
    ] = False,
    workers: Annotated[int, typer.Option(min=1, max=60, help="Processes to run.")] = 1,
    terms: TermFiles = None,
    text_column: Annotated[str | None, typer.Option(help="The column or key that holds the note.")] = None,
    id_column: Annotated[str | None, typer.Option(help="The column or key that holds its id.")] = None,
    input_format: Annotated[
        str | None, typer.Option(help="text, jsonl, csv, xlsx or parquet, if not by suffix.")
    ] = None,
    encoding: Encoding = files.DEFAULT_ENCODING,
    speech_model: Annotated[
        str | None, typer.Option(help="For recorded handovers: a Whisper folder or hub name.")
    ] = None,
    download: Annotated[bool, typer.Option("--download", help="Fetch the speech model if it is missing.")] = False,
) -> None:
    """Turn notes into records."""
    refuse_overwriting(output, [*map(Path, inputs), Path(model), *(terms or ())])
    loaded = load(model, lang=lang, terms=terms)
    documents = files.read_documents(
        inputs,
        job=loaded.job,
        speech_model=speech_model,
        download=download,
        text_column=text_column,
        id_column=id_column,
        format=input_format,
        encoding=encoding,
    )
    on_screen = output is None and sys.stdout.isatty()
    tally: Counter[str] = Counter()

    def counted() -> Iterator[Result]:
        for result in loaded.extract_many(documents, workers=workers):
            if isinstance(result, Failure):
                tally["failed"] += 1
                if tally["failed"] <= _FAILURES_SHOWN and not on_screen:
                    say(
                        f"error: {result.error}" if result.id in result.error else f"error: {result.id}: {result.error}"
                    )
            else:
                tally["documents"] += 1
                tally["records"] += len(result.records)
                tally["to review"] += sum(record.needs_review for record in result.records)
            advance(tally["documents"] + tally["failed"], None)
            yield result
        if output and not tally["documents"]:
            raise ClinsiftError(f"No document could be read, so {output} was not written.")

    with progress_bar("Documents", wanted=not on_screen) as advance:
        chosen = format.lower() if format else "table" if on_screen else None
        files.write(counted(), output or sys.stdout, format=chosen, job=loaded.job, reconciled=reconciled)
    if output or tally["failed"]:
        say(", ".join(f"{name}: {tally[name]:,}" for name in ("documents", "records", "to review", "failed")))
    if not tally["documents"] + tally["failed"]:
        raise ClinsiftError("The input holds no document.")
    if tally["failed"]:
        raise typer.Exit(1 if tally["documents"] else 2)
