"""Reading documents and writing results, in the formats of each job."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from clinsift.api.batches import Result
from clinsift.core import DEFAULT_JOB, Annotated, ClinsiftError, Document, Failure
from clinsift.io.files.frames import is_frame
from clinsift.io.files.text import DEFAULT_ENCODING as DEFAULT_ENCODING
from clinsift.io.jsonl import result_to_json
from clinsift.io.results import without_failures
from clinsift.jobs import get_job

if TYPE_CHECKING:
    import pandas

Sources = str | Path | Sequence[str | Path]


def read_documents(
    sources: Sources,
    *,
    job: str = DEFAULT_JOB,
    text_column: str | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    speech_model: str | None = None,
    download: bool = False,
) -> Iterator[Document | Failure]:
    """Read a job's input lazily from files, folders or "-". A document that cannot be read yields a `Failure`.

    Recorded handovers are transcribed by `speech_model`, which is fetched only if `download` is set.
    """
    inputs = get_job(job).inputs
    own = {name: value for name, value in {"speech_model": speech_model, "download": download}.items() if value}
    if foreign := own.keys() - inputs.options:
        raise ClinsiftError(f"The option {min(foreign)} is not for the {job} job.")
    chosen = {"text": text_column, "id": id_column, "patient": patient_column, "date": date_column}
    return inputs.read(listed(sources), chosen=chosen, input_format=format, encoding=encoding, **own)


def write(
    items: Result | Iterable[Result],
    target: str | Path | TextIO,
    *,
    format: str | None = None,
    job: str | None = None,
    reconciled: bool = False,
    athena: str | Path | None = None,
    date_order: str | None = None,
) -> None:
    """Write results in one of their job's output or gold formats, which follows the file's suffix unless given.

    With `reconciled`, a medication table has a row per drug, not per event. `athena` is the folder of vocabulary files
    for omop. `date_order`, "dmy" or "mdy", tells fhir and omop how to read 01/02/2024.
    """
    job, results = _job_of(items, job)
    formats, target = get_job(job).gold, Path(target) if isinstance(target, str) else target
    outputs = get_job(job).outputs
    format = format or (outputs.format_for(target) if isinstance(target, Path) else "jsonl")
    choices = dict.fromkeys((*outputs.formats, *formats.GOLD_FORMATS))
    if format not in choices:
        cause = f"{format!r} is not a format" if format else f"{target}: its suffix is not that of a format"
        raise ClinsiftError(f"{cause} for {job}. Choose --format from: {', '.join(choices)}.")
    if format in outputs.formats:
        vocabulary = Path(athena) if athena else None
        outputs.write(results, target, format, athena=vocabulary, date_order=date_order, reconciled=reconciled)
    elif isinstance(target, Path):
        formats.write_gold(without_failures(outputs.counting_doubts(results, format)), target, format)
    else:
        raise ClinsiftError(f"The {format} format needs --output.")


def to_dataframe(items: Result | Iterable[Result], *, reconciled: bool = False) -> "pandas.DataFrame":
    """Return a row per record: a medication event (or with `reconciled` a drug), a patient or a certificate."""
    job, results = _job_of(items, None)
    return get_job(job).outputs.to_dataframe(results, reconciled=reconciled)


def to_json(item: Result) -> dict[str, Any]:
    """Return what the command line prints for this result as a JSON line."""
    return result_to_json(item)


def _job_of(items: Result | Iterable[Result], job: str | None) -> tuple[str, Iterable[Result]]:
    """Return `job` or else that of the first result, with all the results."""
    results = iter([items] if isinstance(items, Annotated | Failure) else items)
    opening: list[Result] = []
    while not job and (item := next(results, None)):
        opening.append(item)
        job = item.job if isinstance(item, Annotated) else None
    return job or DEFAULT_JOB, chain(opening, results)


def listed(sources: Sources) -> Sequence[str | Path]:
    return [sources] if isinstance(sources, str | Path) or is_frame(sources) else sources  # type: ignore[list-item]
