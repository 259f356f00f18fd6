"""Private databases that spill to a nameless temporary file, so that memory stays flat and nothing is left."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from typing import Literal

from clinsift.core import ClinsiftError


def new_database() -> sqlite3.Connection:
    return sqlite3.connect("", check_same_thread=False)


@contextmanager
def on_disk() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise ClinsiftError(f"The temporary folder cannot be written: {error}. Set TMPDIR to another.") from error


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    with on_disk(), closing(new_database()) as database:
        yield database


class Seen:
    """What a batch has held so far, as digests."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database.cursor()
        self._database.execute("create table seen (key blob primary key, first blob, times) without rowid")

    def count(self, *key: object) -> int:
        """Return how often the key has come, this time included."""
        return self._add(key, b"")[1]

    def compare(self, key: object, value: object) -> Literal["new", "same", "other"]:
        """Say whether the key has come before and, if so, whether it first came with this value."""
        first, times = self._add(key, own := _digest(value))
        return "new" if times == 1 else "same" if first == own else "other"

    def _add(self, key: object, value: bytes) -> tuple[bytes, int]:
        hashed = _digest(key)
        if self._database.execute("insert or ignore into seen values (?, ?, 1)", (hashed, value)).rowcount:
            return value, 1
        self._database.execute("update seen set times = times + 1 where key = ?", (hashed,))
        first, times = self._database.execute("select first, times from seen where key = ?", (hashed,)).fetchone()
        return first, times


def _digest(value: object) -> bytes:
    return blake2b(repr(value).encode(), digest_size=12).digest()
