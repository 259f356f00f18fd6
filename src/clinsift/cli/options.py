"""Arguments and options that several commands take."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from click import Choice, IntRange, argument, option

from clinsift.api.files import DEFAULT_ENCODING
from clinsift.api.runs import MOST_WORKERS
from clinsift.core import ClinsiftError
from clinsift.io.exports.omop.athena import vocabulary_files

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FORMAT_BY_DEFAULT = "By default the output's suffix decides; a terminal gets a table and a pipe gets jsonl."


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _renames(context: object, parameter: object, pairs: Sequence[str]) -> dict[str, str]:
    renames = [pair.partition("=") for pair in pairs]
    if not all(old and new for old, _, new in renames):
        raise ClinsiftError("--label takes OLD=NEW, such as --label Medicament=drug.")
    return {old: new for old, _, new in renames}


def _output_path(context: object, parameter: object, path: Path | None) -> Path | None:
    if path == Path("-"):
        raise ClinsiftError("--output takes a file or a folder. Results go to stdout when it is left out.")
    return path


def _athena_folder(context: object, parameter: object, folder: Path | None) -> Path | None:
    """Its files are read only after the run, which may be long."""
    if folder:
        vocabulary_files(folder)
    return folder


def output(help: str = "Write here instead of to stdout.", *, required: bool = False) -> Decorator:
    return option("--output", "-o", type=Path, required=required, callback=_output_path, help=help)


def output_format(help: str) -> Decorator:
    return option("--format", "-f", "output_format", type=str.lower, metavar="FORMAT", help=help)


inputs = argument("inputs", nargs=-1, required=True, metavar="INPUT...")
gold = argument("gold", nargs=-1, required=True, type=Path)
table_or_json = option("--format", "-f", type=Choice(["table", "json"], case_sensitive=False), default="table")
lang = option("--lang", help="The language of the text.")
encoding = option("--encoding", default=DEFAULT_ENCODING, help="That of the input files; by default UTF-8.")
terms = option("--terms", type=Path, multiple=True, help="A name list to add. May be repeated.")
reconciled = option("--reconciled", is_flag=True, help="For medications: a row per drug, not per mention.")
athena = option(
    "--athena", type=Path, callback=_athena_folder, metavar="FOLDER", help="For omop: Athena's vocabulary files."
)
date_order = option("--date-order", help="Whether 01/02/2024, in a note or as its date, is dmy or mdy.")
workers = option("--workers", type=IntRange(1, MOST_WORKERS), help="Processes; by default all cores on large input.")
text_column = option("--text-column", help="The column or key that holds the note.")
gold_format = option("--gold-format", help="One of the job's gold formats; by default told from the files.")
labels = option(
    "--label", "labels", multiple=True, callback=_renames, metavar="OLD=NEW", help="Rename or keep a gold label."
)

# These go on to `read_documents` under their own names.
reading = _together(
    text_column,
    option("--id-column", help="The column or key that holds its id."),
    option("--patient-column", help="The one that holds the patient's id."),
    option("--date-column", help="The one that holds the date of the note or death."),
    option(
        "--input-format",
        "format",
        help="text, docx, rtf, html, pdf, cda, hl7, fhir, jsonl, csv, tsv, xlsx or parquet, if not by suffix.",
    ),
    encoding,
)
# And these to `train` and `evaluate`.
learning = _together(
    option("--prune/--no-prune", default=None, help="For crf2, svm and crf2-svm: prune features, as by default."),
    option("--form", type=Path, help="For handover: a file that describes the ward's own form."),
    labels,
    option("--seed", type=IntRange(0, 2**32 - 1), default=0, help="Seeds folds, training and intervals."),
)
