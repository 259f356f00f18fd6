"""Parquet files, read in batches."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from clinsift.core import InputError
from clinsift.files.tables import Columns, Record, cell_text
from clinsift.files.text import KEEP_BAD_BYTES, UNDECODABLE, has_surrogates, reading

_BATCH_ROWS = 256


def read_parquet(path: Path, columns: Columns, encoding: str) -> Iterator[Record]:
    """`encoding` serves columns that are stored as bytes."""
    import pyarrow
    import pyarrow.parquet

    def text_of(value: object) -> str | None:
        return value.decode(encoding, KEEP_BAD_BYTES) if isinstance(value, bytes) else cell_text(value)

    with reading(path), path.open("rb") as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            header = table.schema_arrow.names
            names = {role: header[position] for role, position in columns.locate(header, str(path)).items()}
            batches = table.iter_batches(_BATCH_ROWS, columns=sorted(set(names.values())), use_threads=False)
            for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                values = {role: text_of(row[name]) for role, name in names.items()}
                is_undecodable = any(value and has_surrogates(value) for value in values.values())
                yield Record(f"{path}, row {number}", values, UNDECODABLE if is_undecodable else None)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            raise InputError(f"{path}: is damaged or not a Parquet file. Export it again.") from None
