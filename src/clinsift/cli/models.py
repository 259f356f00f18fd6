"""The `train`, `evaluate`, `inspect` and `convert` commands."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from clinsift.api import training, trial
from clinsift.api.gold import read
from clinsift.api.model import load
from clinsift.cli import options
from clinsift.cli.console import progress_bar, say
from clinsift.cli.overwriting import refuse_feeding, refuse_overwriting, with_pairs
from clinsift.core import DEFAULT_JOB, ClinsiftError
from clinsift.io.writing.text import printable
from clinsift.jobs import get_job
from clinsift.jobs.trained import learning_of


@click.command()
@click.argument("job")
@click.argument("gold", nargs=-1, type=Path)
@options.output("The model file to write.", required=True)
@click.option("--base", metavar="MODEL", help="The model to add the gold to, or none. Reviews adapt the built-in one.")
@click.option("--method", default="default", help="default, or a published method: see the job's guide.")
@click.option("--ablate", is_flag=True, help="Choose feature groups by ablation first (slow).")
@options.lang
@options.terms
@options.gold_format
@options.encoding
@options.learning
def train(
    job: str,
    gold: Sequence[Path],
    output: Path,
    base: str | None,
    lang: str | None,
    terms: Sequence[Path],
    gold_format: str | None,
    encoding: str,
    **learning: Any,
) -> None:
    """Train a model on annotated notes, or add corrections to one.

    JOB is medications, handover or causes. GOLD are annotated files or folders, which giving a base another form does
    not need.
    """
    if not gold and not (base and learning["form"]):
        raise ClinsiftError("Name the annotated files or folders to learn from.")
    refuse_overwriting(output, *with_pairs(gold), base, learning["form"], *terms, store="model")
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise ClinsiftError(f"{output}: give a file name in a folder that exists.")
    annotated = read(gold, format=gold_format, job=job, lang=lang, encoding=encoding)
    with progress_bar("Training") as advance:
        model = training.train(job, annotated, base=base, lang=lang, terms=terms, progress=advance, **learning)
    model.save(output)
    if "adaptation" in model.manifest:
        print("\n".join(map(printable, trial.describe(model.manifest))))
    else:
        _show({name: model.manifest[name] for name in ("documents", "mentions", "ablation") if name in model.manifest})
    say(f"Wrote {output}. It holds words from the notes: guard it as you guard them.")


@click.command()
@click.argument("model")
@options.gold
@click.option("--folds", type=click.IntRange(2), help="Cross-validate the model's method on the gold.")
@click.option("--method", help="With --folds: the method to train.")
@click.option("--errors", is_flag=True, help="List every error, quoting the notes.")
@options.table_or_json
@options.lang
@options.terms
@options.gold_format
@options.encoding
@options.learning
def evaluate(
    model: str,
    gold: Sequence[Path],
    folds: int | None,
    errors: bool,
    format: str,
    lang: str | None,
    terms: Sequence[Path],
    gold_format: str | None,
    encoding: str,
    **learning: Any,
) -> None:
    """Score a model against annotated notes.

    MODEL is medications, handover, causes or a model file. GOLD are annotated files or folders.
    """
    loaded = load(model, lang=lang, terms=terms)
    annotated = read(gold, format=gold_format, job=loaded.job, lang=lang, encoding=encoding)
    with progress_bar("Folds", wanted=bool(folds)) as advance:
        report = training.evaluate(loaded, annotated, folds=folds, progress=advance, **learning)
    if format == "json":
        print(json.dumps({name: value for name, value in asdict(report).items() if errors or name != "errors"}))
        return
    print(report)
    print(f"\nErrors: {len(report.errors)}" + ("" if errors or not report.errors else " (list them with --errors)"))
    for error in report.errors if errors else ():
        values = f" (gold {error.gold!r}, predicted {error.predicted!r})" if error.kind == "wrong" else ""
        what = f"{error.label} link" if error.table == "links" else error.label
        print(printable(f"{error.id}:{error.start}-{error.end} {error.kind} {what}: {error.text}{values}"))


@click.command()
@click.argument("model")
@options.lang
@options.table_or_json
def inspect(model: str, lang: str | None, format: str) -> None:
    """Check a model file, and show how it was trained."""
    manifest = load(model, lang=lang).manifest
    if format == "json":
        print(json.dumps(manifest))
    else:
        _show(manifest)


@click.command()
@options.gold
@options.output("A folder for brat and i2b2, else a file.", required=True)
@click.option("--to", "--format", help="Such as brat, i2b2, conll or jsonl.")
@click.option("--from", "source", help="By default told from the files.")
@click.option("--job", default=DEFAULT_JOB, help="The job that the annotations are for.")
@options.labels
@options.encoding
def convert(
    gold: Sequence[Path],
    output: Path,
    to: str | None,
    source: str | None,
    job: str,
    labels: dict[str, str],
    encoding: str,
) -> None:
    """Convert annotations from one format to another."""
    refuse_overwriting(output, *with_pairs(gold))
    refuse_feeding(output, gold)
    target = (to or output.suffix.removeprefix(".")).lower()
    if not target:
        raise ClinsiftError(f"Choose a format with --to: {', '.join(get_job(job).gold.GOLD_FORMATS)}.")
    annotated = read(gold, job=job, format=source, encoding=encoding)
    if target == "i2b2" or labels:  # i2b2 has fields for our labels only
        annotated = list(learning_of(job).standardise(annotated, labels, None))
    get_job(job).gold.write_gold(annotated, output, target)
    say(f"Wrote {len(annotated):,} documents to {output}.")


def _show(facts: dict[str, Any], indent: str = "") -> None:
    for name, value in facts.items():
        if isinstance(value, dict) and value:
            print(f"{indent}{printable(name)}:")
            _show(value, indent + "  ")
        elif value or value == 0:
            text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
            print(indent + printable(f"{name}: {text:.4f}" if isinstance(text, float) else f"{name}: {text}"))
