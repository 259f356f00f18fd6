"""Grouping documents into batches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clinsift.core import Annotated, Document, Failure

Result = Annotated[Any] | Failure
Batch = Sequence[Document | Failure]

# Decoding is fastest on many sentences at once; the bounds keep memory flat.
BATCH_CHARACTERS = 150_000
BATCH_DOCUMENTS = 512


def in_batches(documents: Iterable[Document | Failure]) -> Iterator[Batch]:
    batch: list[Document | Failure] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text) if isinstance(document, Document) else 0
        if size >= BATCH_CHARACTERS or len(batch) >= BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
