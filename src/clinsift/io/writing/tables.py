"""A job's flat table as CSV, XLSX, Parquet or a DataFrame."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from clinsift.core import Annotated
from clinsift.io.files.saving import binary_output, text_output
from clinsift.io.writing.stamps import Results, Stamp, stamp_of
from clinsift.io.writing.text import spreadsheet_text

if TYPE_CHECKING:
    import pandas

# Ends a value that a person should check. A workbook shades the cell.
CHECK_MARK = " [check]"

ROW_GROUP = 10_000  # of Parquet


class Table(NamedTuple):
    """`columns` pairs each heading with str, int, float or bool. Any cell may be None."""

    title: str
    columns: Sequence[tuple[str, type]]
    rows: Iterator[Sequence[Any]]

    @property
    def headings(self) -> list[str]:
        return [heading for heading, _ in self.columns]


def stamped_table(table_of: Callable[[Results], Table], results: Results) -> Table:
    """Add the columns of each review's stamp. A table gives all of a result's rows before it takes the next result."""
    current: list[object] = []

    def watched() -> Results:
        for result in results:
            current[:] = (isinstance(result, Annotated) and stamp_of(result.document)) or [None] * len(Stamp._fields)
            yield result

    table = table_of(watched())
    columns = [*table.columns, *zip(Stamp._fields, (bool, str, str, int), strict=True)]
    return Table(table.title, columns, ((*row, *current) for row in table.rows))


def write_csv(header: Iterable[object], rows: Iterable[Iterable[object]], stream: TextIO, separator: str = ",") -> None:
    write_row = csv_writer(header, stream, separator)
    for row in rows:
        write_row(row)


def csv_writer(header: Iterable[object], stream: TextIO, separator: str = ",") -> Callable[[Iterable[object]], None]:
    """Write the header, and return what writes a row."""
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    return lambda row: writer.writerow(map(_csv_cell, row))


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return f"{value:.15g}" if isinstance(value, float) else value


def to_dataframe(table: Table) -> "pandas.DataFrame":
    """Use column types that can hold a missing value."""
    import pandas

    types = {str: "string", int: "Int64", float: "Float64", bool: "boolean"}
    frame = pandas.DataFrame(table.rows, columns=table.headings, dtype=object)
    return frame.astype({heading: types[kind] for heading, kind in table.columns})


def _write_csv(table: Table, target: Path | TextIO) -> None:
    with text_output(target) as stream:
        write_csv(table.headings, table.rows, stream)


def _write_parquet(table: Table, target: Path | TextIO) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema([(heading, types[kind]) for heading, kind in table.columns])
    with binary_output(target, "parquet") as file, pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(table.rows, ROW_GROUP)):
            writer.write_table(pyarrow.table(list(zip(*group, strict=True)), schema=schema))


def _write_xlsx(table: Table, target: Path | TextIO) -> None:
    from clinsift.io.writing.workbook import write_workbook

    with binary_output(target, "xlsx") as file:
        write_workbook(table, file, target.resolve().parent if isinstance(target, Path) else None)


WRITERS = {"csv": _write_csv, "xlsx": _write_xlsx, "parquet": _write_parquet}
