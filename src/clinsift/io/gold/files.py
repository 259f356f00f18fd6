"""Gold annotations in any of the supported formats."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from clinsift.core import Annotated, InputError
from clinsift.io.files.text import DEFAULT_ENCODING, check_encoding, is_folder, reading, suffix_of, unpacked, walk
from clinsift.io.gold import brat, conll, jsonl
from clinsift.io.gold.annotations import Losses, beside


class GoldFormats(Protocol):
    """A job's annotation formats."""

    @property
    def GOLD_FORMATS(self) -> Sequence[str]: ...

    def read_gold(
        self, sources: Sequence[str | Path], *, format: str | None = ..., encoding: str = ...
    ) -> list[Annotated[Any]]: ...

    def write_gold(self, annotated: Iterable[Annotated[Any]], target: Path, format: str) -> None: ...


class GoldFormat(NamedTuple):
    """`holds` tells a file of the format by its content, given its encoding."""

    read: Callable[[Path, str, str], Iterable[Annotated[Any]]]
    write: Callable[[Iterable[Annotated[Any]], Path, Losses], None]
    suffixes: Sequence[str]
    holds: Callable[[Path, str], bool] | None = None


_BRAT = GoldFormat(brat.read_brat, brat.write_brat, (".ann",))
_CONLL = GoldFormat(
    conll.read_conll, conll.write_conll, (".conll", ".bio", ".iob", ".iob2", ".bioes"), conll.holds_tags
)
_JSONL = GoldFormat(jsonl.read_jsonl, jsonl.write_jsonl, (".jsonl", ".ndjson"))


class GoldFiles:
    """The formats for spans and links, with a job's `own`. `prepare` sees each document before it is written."""

    def __init__(
        self,
        own: Mapping[str, GoldFormat] | None = None,
        prepare: Callable[[Annotated[Any]], Annotated[Any]] = lambda annotated: annotated,
    ) -> None:
        self._formats, self._prepare = {"brat": _BRAT, **(own or {}), "conll": _CONLL, "jsonl": _JSONL}, prepare
        self.GOLD_FORMATS = tuple(self._formats)
        self._choices = ", ".join(self._formats)

    def read_gold(
        self, sources: Sequence[str | Path], *, format: str | None = None, encoding: str = DEFAULT_ENCODING
    ) -> list[Annotated[Any]]:
        """Read annotated documents from files and folders, with their labels as written. Any fault is an InputError."""
        if format is not None:
            self._check_format(format)
        check_encoding(encoding)
        gold = []
        for source in map(Path, sources):
            with reading(source):
                files = (self._folder_files if is_folder(source) else self._named_file)(source, format, encoding)
                found = [item for path, name, kind in files for item in self._formats[kind].read(path, name, encoding)]
            if not found:
                raise InputError(f"{source}: holds no annotated documents ({format or self._choices}).")
            gold += found
        return gold

    def write_gold(self, annotated: Iterable[Annotated[Any]], target: Path, format: str) -> None:
        """Write a folder or a file, and warn of whatever the format cannot hold."""
        self._check_format(format)
        losses: Losses = Counter()
        self._formats[format].write(map(self._prepare, annotated), target, losses)
        if lost := ", ".join(f"{count} {what}" for what, count in losses.items() if count):
            warnings.warn(f"{target}: {format} could not hold {lost}. The jsonl format keeps them.", stacklevel=2)

    def _check_format(self, format: str) -> None:
        if format not in self._formats:
            raise InputError(f"{format!r} is not an annotation format. Choose from: {self._choices}.")

    def _named_file(self, path: Path, format: str | None, encoding: str) -> Iterator[tuple[Path, str, str]]:
        path.stat()
        format = format or self._format_of(path, encoding)
        if path.suffix.lower() == ".txt" and format is None and beside(path, ".ann").exists():
            format = "brat"
        if suffix_of(path) == ".json":  # in a folder, such a file is more often something else
            format = format or "jsonl"
        if format is None:
            raise InputError(
                f"{path}: cannot tell its annotation format. Name one of {self._choices}, or check --encoding."
            )
        yield path, unpacked(path).stem, format

    def _folder_files(self, folder: Path, format: str | None, encoding: str) -> Iterator[tuple[Path, str, str]]:
        kinds = {path: self._format_of(path, encoding) for path in walk(folder)}
        present = sorted({kind for kind in kinds.values() if kind})
        if format is None and len(present) > 1:
            several = ", ".join(present)
            raise InputError(f"{folder}: holds annotations in several formats ({several}). Name the one to use.")
        files = {path: kind for path, kind in kinds.items() if kind and format in (None, kind)}
        annotated = {name for path in files for name in (path.stem, path.name.partition(".")[0])}
        bare = [
            path for path in kinds if path.suffix.lower() == ".txt" and not kinds[path] and path.stem not in annotated
        ]
        if files and bare:
            warnings.warn(f"{folder}: skipped {len(bare)} notes without annotation files, as {bare[0]}.", stacklevel=2)
        for path, kind in files.items():
            yield path, unpacked(path).relative_to(folder).with_suffix("").as_posix(), kind

    def _format_of(self, path: Path, encoding: str) -> str | None:
        if is_folder(path):
            raise InputError(f"{path}: the folder cannot be listed. Check its permissions.")
        formats = self._formats.items()
        if named := [name for name, format in formats if suffix_of(path) in format.suffixes]:
            return named[0]
        if not path.is_file() or beside(path, ".ann").exists() or beside(path, ".entries").exists():
            return None
        return next((name for name, format in formats if format.holds and format.holds(path, encoding)), None)
