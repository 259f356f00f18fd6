"""Results as JSONL, CSV, Parquet, a terminal table or a DataFrame."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

from clinsift.core import Annotated, ClinsiftError, Failure
from clinsift.formats.jsonl import json_line, result_to_json
from clinsift.formats.output import new_file, text_output, write_csv
from clinsift.formats.rows import COLUMNS, FlatRow, flat_rows

if TYPE_CHECKING:
    import pandas

RESULT_FORMATS = ("jsonl", "csv", "parquet", "table")

_FORMAT_OF_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}
_ROW_GROUP = 10_000

Results = Iterable[Annotated[Any] | Failure]


def format_for(path: Path) -> str | None:
    return _FORMAT_OF_SUFFIX.get(path.suffix.lower())


def write_results(results: Results, target: Path | TextIO, format: str, *, reconciled: bool = False) -> None:
    """Write results as they come. JSONL holds both the events and the reconciled list; the others, one of them."""
    if format not in RESULT_FORMATS:
        raise ClinsiftError(f"{format!r} is not an output format. Choose from: {', '.join(RESULT_FORMATS)}.")
    if format == "parquet":
        _write_parquet(flat_rows(results, reconciled=reconciled), target)
        return
    with text_output(target) as stream:
        if format == "jsonl":
            for result in results:
                stream.write(json_line(result_to_json(result)))
        elif format == "csv":
            write_csv(COLUMNS, (row.values() for row in flat_rows(results, reconciled=reconciled)), stream)
        else:
            from clinsift.formats.terminal import write_table

            write_table(results, stream, reconciled=reconciled)


def to_dataframe(results: Results, *, reconciled: bool = False) -> "pandas.DataFrame":
    """Return the flat rows, in column types that can hold a missing value."""
    import pandas

    types = {str: "string", int: "Int64", float: "Float64", bool: "boolean"}
    frame = pandas.DataFrame(flat_rows(results, reconciled=reconciled), columns=list(COLUMNS), dtype=object)
    return frame.astype({name: types[kind] for name, kind in COLUMNS.items()})


def _write_parquet(rows: Iterator[FlatRow], target: Path | TextIO) -> None:
    if isinstance(target, Path):
        with new_file(target) as scratch, scratch.open("wb") as file:
            _write_row_groups(rows, file)
    elif hasattr(target, "buffer") and not target.isatty():
        _write_row_groups(rows, target.buffer)
    else:
        raise ClinsiftError("Parquet is binary. Name a file for it, as in --output events.parquet.")


def _write_row_groups(rows: Iterator[FlatRow], file: BinaryIO) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(name, types[kind]) for name, kind in COLUMNS.items()])
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
