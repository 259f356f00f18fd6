"""Reading documents and gold, and writing results."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from clinsift.api.batches import Result
from clinsift.api.jobs import get_job
from clinsift.core import Annotated, ClinsiftError, Document, Failure
from clinsift.formats import documents, gold, jsonl, results
from clinsift.lang import get_language

if TYPE_CHECKING:
    import pandas

Sources = str | Path | Sequence[str | Path]

DEFAULT_ENCODING = "utf-8-sig"


def read(
    sources: Sources,
    *,
    format: str | None = None,
    job: str = "medications",
    lang: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> list[Annotated[Any]]:
    """Read gold annotations. The format is told from the files unless given."""
    get_job(job)
    get_language(lang or "en")
    return gold.read_gold(_listed(sources), format=format, encoding=encoding)


def read_documents(
    sources: Sources,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[Document | Failure]:
    """Read notes lazily from files, folders or "-". One that cannot be read yields a `Failure`."""
    return documents.read_documents(
        _listed(sources), text_column=text_column, id_column=id_column, input_format=format, encoding=encoding
    )


def write(
    items: Result | Iterable[Result],
    target: str | Path | TextIO,
    *,
    format: str | None = None,
    reconciled: bool = False,
) -> None:
    """Write results as jsonl, csv, parquet or table, or as the gold formats brat, i2b2 and conll.

    The format follows the file's suffix unless given. With `reconciled`, a table has a row per drug, not per event.
    """
    target = Path(target) if isinstance(target, str) else target
    format = format or (results.format_for(target) if isinstance(target, Path) else "jsonl")
    if format is None:
        raise ClinsiftError(f"{target}: no output format has this suffix. Use another, or give --format.")
    if format == "jsonl" or format not in gold.GOLD_FORMATS:
        results.write_results(_many(items), target, format, reconciled=reconciled)
    elif isinstance(target, Path):
        gold.write_gold(_without_failures(_many(items)), target, format)
    else:
        raise ClinsiftError(f"The {format} format needs --output.")


def to_dataframe(items: Result | Iterable[Result], *, reconciled: bool = False) -> "pandas.DataFrame":
    """Return a row per medication event, or with `reconciled` a row per drug and note."""
    return results.to_dataframe(_many(items), reconciled=reconciled)


def to_json(item: Result) -> dict[str, Any]:
    """Return what the command line prints for this result as a JSON line."""
    return jsonl.result_to_json(item)


def _without_failures(items: Iterable[Result]) -> Iterator[Annotated[Any]]:
    for item in items:
        if isinstance(item, Failure):
            warnings.warn(f"{item.id} is left out: {item.error}", stacklevel=2)
        else:
            yield item


def _listed(sources: Sources) -> Sequence[str | Path]:
    return [sources] if isinstance(sources, str | Path) else sources


def _many(items: Result | Iterable[Result]) -> Iterable[Result]:
    return [items] if isinstance(items, Annotated | Failure) else items
