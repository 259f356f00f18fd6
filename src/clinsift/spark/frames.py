"""Adding result columns to a DataFrame, one Arrow batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import pyarrow
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from clinsift.api.batches import in_batches
from clinsift.api.files import to_json
from clinsift.api.model import Model, Packed, Terms, load
from clinsift.api.workers import tuned_for_batches
from clinsift.core import ClinsiftError, __version__
from clinsift.spark.rows import documents_in, located
from clinsift.spark.schema import result_type


def extract(
    frame: DataFrame,
    model: str | Path | Model = "medications",
    *,
    text_column: str | None = None,
    lang: str | None = None,
    terms: Terms = None,
    prefix: str = "",
) -> DataFrame:
    """Return `frame` with the columns mentions, links, records, for medications reconciled, and error.

    `model`, `lang` and `terms` are as for `clinsift.load`, and are read on the driver. `prefix` begins the new names.
    """
    if isinstance(model, Model) and (lang or terms):
        raise ClinsiftError("This model is already loaded. Give lang and terms to clinsift.load instead.")
    packed = (model if isinstance(model, Model) else load(model, lang=lang, terms=terms)).packed
    positions = located(frame.schema, packed.job, text_column)
    added = from_arrow_schema(pyarrow.schema(result_type(packed.job)))
    names = [prefix + name for name in added.names]
    if taken := {name.lower() for name in names} & {name.lower() for name in frame.columns}:
        raise ClinsiftError(f"The DataFrame already has a column {min(taken)!r}. Pass a prefix for the new columns.")
    # Spark cannot tell the line "Id" from the column "id", so the columns go by position meanwhile.
    numbered = frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
    task = _Task(_Shipment(packed.digest(), __version__, packed), positions)
    return numbered.mapInArrow(task.run, StructType([*numbered.schema, *added])).toDF(*frame.columns, *names)


@dataclass(frozen=True)
class _Shipment:
    digest: str
    release: str
    packed: Packed = field(compare=False, repr=False)


@dataclass(frozen=True)
class _Task:
    shipment: _Shipment
    positions: dict[str, int]

    def run(self, partition: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        with tuned_for_batches():
            model = _opened(self.shipment)
            kind = result_type(model.job)
            for rows in partition:
                start = 0
                for batch in in_batches(documents_in(rows, model.job, self.positions)):
                    results = pyarrow.array([to_json(result) for result in model.run(batch)], kind)
                    columns = [*rows.slice(start, len(batch)).columns, *results.flatten()]
                    yield pyarrow.RecordBatch.from_arrays(columns, [*rows.schema.names, *kind.names])
                    start += len(batch)


@lru_cache(maxsize=4)
def _opened(shipment: _Shipment) -> Model:
    """Spark keeps its Python workers from task to task, so each opens a model once."""
    if shipment.release != __version__:
        raise ClinsiftError(f"The driver has clinsift {shipment.release}, but an executor has {__version__}.")
    return shipment.packed.open()
