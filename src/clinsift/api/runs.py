"""A run from documents to an output: on all cores if it is large, and resumed if it was stopped."""

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Protocol, TextIO

from clinsift.api import files
from clinsift.api.batches import BATCH_CHARACTERS, Batch, in_batches
from clinsift.api.journal import Journal, journal_of
from clinsift.api.model import Model
from clinsift.api.pieces import Piece, Style
from clinsift.api.workers import in_workers, tuned_for_batches, usable_cores
from clinsift.core import ClinsiftError, Document, Failure
from clinsift.jobs import get_job

# Up to this many batches are done sooner than workers could start.
_SMALL_RUN = 4
MOST_WORKERS = 60  # Windows can wait for no more
# The libraries whose own releases can change a result.
_LIBRARIES = ("numpy", "scipy", "eldc", "pymorphy3", "pymorphy3-dicts-ru", "rapidfuzz", "simple-icd-10")

Rendered = tuple[Batch, bytes]


class Watcher(Protocol):
    def advanced(self, piece: Piece) -> None: ...

    def resumed(self, documents: int) -> None: ...


def with_workers(
    documents: Iterable[Document | Failure], asked: int | None, *, is_large: bool = False
) -> tuple[Iterable[Document | Failure], int]:
    """Return the documents again, and how many workers to start. Asking for one means the process itself."""
    if asked:
        return documents, asked if asked > 1 else 0
    batches = in_batches(documents)
    opening = [] if is_large else list(islice(batches, _SMALL_RUN + 1))
    characters = sum(len(item.text) for batch in opening for item in batch if isinstance(item, Document))
    is_large = is_large or len(opening) > _SMALL_RUN or characters > _SMALL_RUN * BATCH_CHARACTERS
    # A large run has a worker even on one core, so that a crash costs only its document.
    return chain(*opening, chain.from_iterable(batches)), min(usable_cores(), MOST_WORKERS) if is_large else 0


def run(
    model: Model,
    documents: Iterable[Document | Failure],
    target: Path | TextIO,
    watcher: Watcher,
    *,
    format: str | None = None,
    workers: int | None = None,
    reconciled: bool = False,
    athena: Path | None = None,
    date_order: str | None = None,
) -> None:
    """Write what `files.write` would for `model.extract_many(documents)`.

    Finished batches go into a journal beside a `target` that is a path. A later run reads the input again, takes from
    the journal what still fits it, and writes the whole output anew.
    """
    job, is_path = model.job, isinstance(target, Path)
    chosen = format or (get_job(job).outputs.format_for(target) if isinstance(target, Path) else "jsonl")
    is_on_screen = not isinstance(target, Path) and target.isatty()
    is_joined = chosen in get_job(job).outputs.joinable and not (is_on_screen or athena or date_order)
    style = Style(job, chosen if chosen and is_joined else "jsonl", reconciled, is_path)

    def watched(rendered: Iterable[Rendered]) -> Iterator[tuple[Batch, Piece]]:
        tally: Counter[str] = Counter()
        for batch, data in rendered:
            piece = Piece.from_bytes(data)
            tally += piece.tally
            watcher.advanced(piece)
            yield batch, piece
        if is_path and not tally["documents"]:
            raise ClinsiftError(f"No document could be read, so {target} was not written.")

    with ExitStack() as stack:
        stack.enter_context(tuned_for_batches())
        work = _Work(model, style, workers)
        if isinstance(target, Path):
            journal = stack.enter_context(journal_of(target, _settings(model, style)))
            rendered = work.resumed(iter(documents), journal, watcher)
        else:
            rendered = work.fresh(documents)
        outputs = watched(stack.enter_context(closing(rendered)))
        if is_joined:
            style.join((piece.output for _, piece in outputs), target)
        else:
            results = (result for batch, piece in outputs for result in style.decoded(batch, piece))
            files.write(
                results, target, format=format, job=job, reconciled=reconciled, athena=athena, date_order=date_order
            )


@dataclass(frozen=True)
class _Work:
    model: Model
    style: Style
    workers: int | None

    def fresh(
        self, documents: Iterable[Document | Failure], *, is_large: bool = False
    ) -> Generator[Rendered, None, None]:
        documents, count = with_workers(documents, self.workers, is_large=is_large)
        if count:
            yield from in_workers(in_batches(documents), partial(self.style.runner, self.model.packed), count)
        else:
            yield from ((batch, self.style.rendered(self.model.run(batch))) for batch in in_batches(documents))

    def resumed(
        self, documents: Iterator[Document | Failure], journal: Journal, watcher: Watcher
    ) -> Generator[Rendered, None, None]:
        # Until a document has been read the journal is left alone, so that a mistyped path does not undo a day's work.
        for batch in in_batches(documents):
            if any(isinstance(item, Document) for item in batch):
                documents = chain(batch, documents)
                break
            yield batch, self.style.rendered(self.model.run(batch))
        else:
            return
        kept = 0
        for batch, data in journal.replay(documents):
            kept += len(batch)
            yield batch, data
        if journal.mismatch:
            anew = f"Everything after document {kept:,} is done again" if kept else "It starts again"
            warnings.warn(f"{journal.mismatch} since the run was stopped. {anew}.", stacklevel=2)
        elif kept:
            watcher.resumed(kept)
        with closing(self.fresh(chain(journal.unmatched, documents), is_large=kept > 0)) as rendered:
            for batch, data in rendered:
                journal.append(batch, data)
                yield batch, data


def _settings(model: Model, style: Style) -> str:
    """A digest of all that shapes a piece, apart from its documents. Builds from git can share a version number."""
    from importlib.metadata import distributions

    releases = [found.version for name in _LIBRARIES for found in distributions(name=name)]
    digest = hashlib.sha256(json.dumps([model.packed.digest(), style.format, style.reconciled, releases]).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.*")):
        if path.is_file() and path.suffix != ".pyc" and path.parent.name != "__pycache__":
            digest.update(path.read_bytes())
    return digest.hexdigest()
