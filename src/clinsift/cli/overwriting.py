"""A command's output never replaces its input, and never becomes one."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from clinsift.core import ClinsiftError
from clinsift.io.files.stores import Store, refuse_replacing_store
from clinsift.io.files.text import is_folder, walk
from clinsift.io.reading.own_outputs import is_own_output
from clinsift.jobs import get_job

Paths = Iterable[str | Path | None]

_GOLD_PAIRS = ("", ".txt", ".ann", ".entries")  # an annotation file and its note share a stem


def refuse_overwriting(
    output: Path | None, *inputs: str | Path | None, documents: Iterable[Path] = (), store: Store | None = None
) -> None:
    """Raise if the output, or else the file behind standard output, is one of the inputs, by whatever name.

    Among several `documents`, an earlier result may be replaced, since the readers pass over it. A store of
    another kind is refused here too, before the work is done.
    """
    if not (written := _file_behind(output or sys.stdout)):
        return
    if output:
        refuse_replacing_store(output, store)
    files = list(documents)
    same = [path for path in files if _file_behind(path) == written]
    is_document = bool(same) and not (len(same) < len(files) and is_own_output(same[0]))
    if is_document or written in map(_file_behind, _files_of(inputs)):
        raise ClinsiftError(f"{output or 'The file behind stdout'} is also an input. Choose another --output.")


def refuse_overwriting_notes(output: Path | None, job: str, notes: Sequence[str], *others: str | Path | None) -> None:
    piped = "-" if "-" in notes else None
    refuse_overwriting(output, piped, *others, documents=get_job(job).inputs.files(notes))


def refuse_feeding(output: Path | None, inputs: Paths) -> None:
    """Annotations cannot be told from input, so a later run would read those that stand in an input folder."""
    for folder in (Path(source) for source in inputs if source and is_folder(Path(source))):
        if output and output.resolve().is_relative_to(folder.resolve()):
            raise ClinsiftError(f"{output} is inside the input {folder}, and would be read with it. Write elsewhere.")


def with_pairs(gold: Iterable[Path]) -> Iterator[Path]:
    for path in gold:
        yield path
        if path.is_file():
            yield from filter(Path.is_file, (path.with_name(path.stem + suffix) for suffix in _GOLD_PAIRS))


def _files_of(inputs: Paths) -> Iterator[Path | IO[Any]]:
    for source in filter(None, inputs):
        yield from [sys.stdin] if source == "-" else walk(Path(source)) if is_folder(Path(source)) else [Path(source)]


def _file_behind(place: Path | IO[Any]) -> tuple[int, int] | None:
    """What tells a regular file that holds something from all others."""
    with suppress(OSError, ValueError, AttributeError):
        status = place.stat() if isinstance(place, Path) else os.fstat(place.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size:
            return status.st_dev, status.st_ino
    return None
