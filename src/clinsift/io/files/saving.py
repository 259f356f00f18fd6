"""Files and folders that appear whole or not at all, and that only their owner can read."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from clinsift.core import ClinsiftError
from clinsift.io.files.stores import Store, refuse_replacing_store

_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_OPEN_FILES = Path("/proc/self/fd")
_LONGEST_NAME_BYTES = 200


@contextmanager
def new_file(path: Path, store: Store | None = None) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` only if the block succeeds. Only its owner can read it.

    `store` says that it is a model or a term list, which may then replace one.
    """
    target = path.resolve()
    if path.exists() and not path.is_file():
        raise ClinsiftError(f"{path}: cannot be written, because it is not a regular file.")
    named = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    with writing(path):
        refuse_replacing_store(path, store)
        unnamed = _unnamed_file(target.parent)
        handle = unnamed or os.open(named, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(handle):
                yield _OPEN_FILES / str(handle) if unnamed else named
                os.fsync(handle)
                if unnamed:  # any src_dir_fd makes Python call linkat, which follows the link
                    os.link(_OPEN_FILES / str(handle), named, src_dir_fd=handle)
            named.replace(target)
        finally:
            named.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> int | None:
    """Where the system has such files, a kill leaves no records behind."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600)
    return None


@contextmanager
def text_output(target: Path | TextIO) -> Iterator[TextIO]:
    if isinstance(target, Path):
        with new_file(target) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        yield target
        target.flush()


@contextmanager
def binary_output(target: Path | TextIO, format: str) -> Iterator[BinaryIO]:
    if isinstance(target, Path):
        with new_file(target) as scratch, scratch.open("wb") as file:
            yield file
    elif hasattr(target, "buffer") and not target.isatty():
        yield target.buffer
    else:
        raise ClinsiftError(f"The {format} format is binary. Name a file for it, as in --output records.{format}.")


def refuse_used_folder(path: Path) -> None:
    target = path.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ClinsiftError(f"{path}: exists and is not an empty folder. Name a new folder.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` only if the block succeeds."""
    with writing(path):
        refuse_used_folder(path)
        target = path.resolve()
        scratch = Path(tempfile.mkdtemp(dir=target.parent, prefix=f".{target.name}.", suffix=".part"))
        try:
            yield scratch
            if target.exists():
                target.rmdir()
            scratch.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


class FileNames:
    """Gives each document id a file name that stays in its folder and is unique, even where case is ignored."""

    def __init__(self) -> None:
        self._last_number: dict[str, int] = {}

    def stem_for(self, id: str) -> str:
        stem = re.sub(r"[^\w .,()+=@#-]|^[. ]|[. ]$", "_", id).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
        if not stem or _DEVICE_NAME.match(stem):
            stem = f"_{stem}"
        unique, key = stem, stem.casefold()
        while unique.casefold() in self._last_number:
            self._last_number[key] += 1
            unique = f"{stem}-{self._last_number[key]}"
        self._last_number[unique.casefold()] = 1
        return unique


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClinsiftError(f"{path}: cannot be written: {error.strerror or error}.") from error
