"""Output in pieces: workers render a batch each, and the parent has only to join them."""

import io
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

from clinsift.api.batches import Batch, Result
from clinsift.api.model import Packed
from clinsift.core import Failure
from clinsift.io.decoding import plain_form
from clinsift.io.files.saving import binary_output, text_output
from clinsift.io.writing.tables import ROW_GROUP
from clinsift.jobs import get_job


class Piece(NamedTuple):
    """A batch's output, with its counts of documents, records, records to review and failures."""

    tally: Counter[str]
    failures: list[Failure]
    output: bytes
    form: Any

    @classmethod
    def from_bytes(cls, data: bytes) -> "Piece":
        head, _, output = zlib.decompress(data).partition(b"\n")
        tally, failures, form = json.loads(head)
        return cls(Counter(tally), [Failure(*failure) for failure in failures], output, form)


class Style(NamedTuple):
    """How the pieces of a run are rendered."""

    job: str
    format: str
    reconciled: bool
    compressed: bool

    def rendered(self, results: Sequence[Result]) -> bytes:
        """A Piece as bytes. Its output is a whole file of the format."""
        buffer, tally = io.BytesIO(), Counter[str]()
        stream = io.TextIOWrapper(buffer, "utf-8", newline="")
        get_job(self.job).outputs.write(results, stream, self.format, tally=tally, reconciled=self.reconciled)
        failures = [(result.id, result.error) for result in results if isinstance(result, Failure)]
        form = next((plain_form(result) for result in results if not isinstance(result, Failure)), None)
        head = json.dumps([tally, failures, form]).encode()
        return zlib.compress(head + b"\n" + buffer.getvalue(), level=int(self.compressed))

    def runner(self, packed: Packed) -> Callable[[Batch], bytes]:
        extract = packed.runner()
        return lambda batch: self.rendered(extract(batch))

    def join(self, outputs: Iterable[bytes], target: Path | TextIO) -> None:
        empty = Piece.from_bytes(self.rendered([])).output  # a header, or a schema
        if self.format == "parquet":
            with binary_output(target, "parquet") as file:
                _join_parquet(outputs, empty, file)
            return
        with text_output(target) as stream:
            stream.write(empty.decode())
            for output in outputs:
                stream.write(output.removeprefix(empty).decode())
                stream.flush()

    def decoded(self, batch: Batch, piece: Piece) -> Iterator[Result]:
        """The results of a piece in JSON lines."""
        for item, plain in zip(batch, map(json.loads, piece.output.splitlines()), strict=True):
            if isinstance(item, Failure) or "error" in plain:
                yield Failure(plain["id"], plain["error"])
            else:
                yield get_job(self.job).results.from_json(plain, item, piece.form)


def _join_parquet(outputs: Iterable[bytes], empty: bytes, file: BinaryIO) -> None:
    """Row groups are of one size, so the bytes do not depend on where the batches were cut."""
    import pyarrow
    import pyarrow.parquet

    def table(data: bytes) -> Any:
        return pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).read(use_threads=False)

    rows = table(empty)
    with pyarrow.parquet.ParquetWriter(file, rows.schema) as writer:
        for output in outputs:
            rows = pyarrow.concat_tables([rows, table(output)])
            while len(rows) >= ROW_GROUP:
                writer.write_table(rows.slice(0, ROW_GROUP).combine_chunks())
                rows = rows.slice(ROW_GROUP)
        if len(rows):
            writer.write_table(rows.combine_chunks())
