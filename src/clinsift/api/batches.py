"""Grouping documents into batches, and running the batches in worker processes."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from clinsift.core import Annotated, ClinsiftError, Document, Failure

Result = Annotated[Any] | Failure
Batch = Sequence[Document | Failure]
Runner = Callable[[Batch], list[Result]]

# Decoding is fastest on many sentences at once; the bounds keep memory flat.
_BATCH_CHARACTERS = 150_000
_BATCH_DOCUMENTS = 512

_worker_runner: Runner


def in_batches(documents: Iterable[Document | Failure]) -> Iterator[Batch]:
    batch: list[Document | Failure] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text) if isinstance(document, Document) else 0
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def in_workers(batches: Iterable[Batch], make_runner: Callable[[], Runner], workers: int) -> Iterator[Result]:
    """Yield results in input order, with at most two batches per worker under way."""
    from concurrent.futures import Future
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pending: deque[Future[list[Result]]] = deque()
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(make_runner,))
    try:
        for batch in batches:
            pending.append(pool.submit(_run_in_worker, batch))
            if len(pending) >= 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenProcessPool as error:
        raise ClinsiftError("A worker process died, perhaps for lack of memory. Try fewer workers.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(make_runner: Callable[[], Runner]) -> None:
    global _worker_runner
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    _worker_runner = make_runner()


def _run_in_worker(batch: Batch) -> list[Result]:
    return _worker_runner(batch)
