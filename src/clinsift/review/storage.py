"""The review file's format: its tables, the upgrade of earlier formats, and safe access to it."""

import hashlib
import json
import os
import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from clinsift.core import ClinsiftError, InputError

_APPLICATION_ID = int.from_bytes(b"CLSF")
_WAIT_SECONDS = 30
_ACCENT = re.compile("[\u0300-\u036f]")

# Each script raises the format by one. A new file goes through them all, so that it equals an upgraded one.
# Stored JSON reaches our functions as bytes, since a damaged row need not be UTF-8.
_UPGRADES = (
    f"""
    CREATE TABLE documents (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        job TEXT NOT NULL,
        digest TEXT NOT NULL UNIQUE,
        document TEXT NOT NULL,
        form TEXT
    );
    CREATE TABLE queue (
        number INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
        revision INTEGER NOT NULL,
        signed_off INTEGER NOT NULL,
        doubts INTEGER NOT NULL,
        lowest_score REAL NOT NULL,
        id TEXT NOT NULL,
        patient TEXT
    );
    CREATE INDEX queue_by_id ON queue (id);
    CREATE TABLE revisions (
        number INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        revision INTEGER NOT NULL,
        signed_off INTEGER NOT NULL,
        undo_to INTEGER,
        result TEXT NOT NULL,
        PRIMARY KEY (number, revision)
    );
    CREATE TABLE audit (
        entry INTEGER PRIMARY KEY AUTOINCREMENT,
        number INTEGER,
        revision INTEGER,
        time TEXT NOT NULL,
        reviewer TEXT NOT NULL,
        action TEXT NOT NULL,
        before TEXT NOT NULL,
        after TEXT NOT NULL
    );
    CREATE INDEX audit_by_document ON audit (number, revision);
    PRAGMA application_id = {_APPLICATION_ID}
    """,
    """
    CREATE TABLE uploads (upload TEXT PRIMARY KEY, job TEXT NOT NULL, time TEXT NOT NULL, reviewer TEXT NOT NULL);
    ALTER TABLE audit ADD request TEXT;
    ALTER TABLE revisions ADD edited TEXT;
    ALTER TABLE revisions ADD checksum TEXT;
    ALTER TABLE queue ADD job TEXT;
    ALTER TABLE queue ADD date TEXT;
    ALTER TABLE queue ADD changed INTEGER;
    ALTER TABLE queue ADD upload TEXT;
    ALTER TABLE queue ADD source TEXT;
    ALTER TABLE queue ADD replaces INTEGER;
    ALTER TABLE queue ADD aside TEXT;
    CREATE VIRTUAL TABLE words USING fts5 (id, patient, text);
    UPDATE revisions SET checksum = checksum(
        number, revision, signed_off, undo_to, CAST(result AS BLOB), edited,
        (SELECT CAST(form AS BLOB) FROM documents WHERE number = revisions.number)
    );
    UPDATE queue SET
        job = (SELECT job FROM documents WHERE number = queue.number),
        date = (
            SELECT field(CAST(result AS BLOB), 'date') FROM revisions
            WHERE number = queue.number AND revision = queue.revision
        ),
        changed = (SELECT max(entry) FROM audit WHERE number = queue.number);
    INSERT INTO words (rowid, id, patient, text)
        SELECT number, searchable(id), searchable(patient), searchable(field(CAST(document AS BLOB), 'text'))
        FROM queue JOIN documents USING (number);
    CREATE INDEX queue_by_doubts ON queue (job, aside, signed_off, doubts DESC, lowest_score);
    CREATE INDEX queue_by_patient ON queue (patient);
    CREATE INDEX queue_by_upload ON queue (upload)
    """,
)
REVIEW_FORMAT = len(_UPGRADES)


class StorageError(ClinsiftError):
    """The database cannot be read or written."""


def checksum(*values: object) -> str:
    parts = (value if isinstance(value, bytes) else str(value).encode() for value in values)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]


def searchable(text: str | None) -> str:
    """Without case or accents, and so with е for ё."""
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text or "").casefold()).encode(errors="replace").decode()


def _field(stored: bytes, key: str) -> str | None:
    with suppress(ValueError, AttributeError):  # a damaged row is reported when it is opened
        return str(json.loads(stored).get(key) or "").encode(errors="replace").decode() or None
    return None


class Storage:
    """Threads may share one, and processes its file. Only `create` upgrades the file: others read an upgraded copy."""

    def __init__(self, path: Path, create: bool) -> None:
        self.path, self._lock = path, threading.Lock()
        if create:
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        elif not path.is_file():
            raise InputError(f"{path}: there is no such review database.")
        with self._faults():
            self._connection = _connect(path)
            try:
                self._prepare(create)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        with self._lock, self._faults(), self._connection as sql:
            sql.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield sql

    def rows(self, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[sqlite3.Row]:
        with self.transaction() as sql:
            return sql.execute(query, values).fetchall()

    def _prepare(self, create: bool) -> None:
        self._connection.execute("PRAGMA synchronous = EXTRA")
        is_old = self._format(create) < REVIEW_FORMAT
        if is_old and not create:
            with closing(self._connection) as original:
                self._connection = _connect(":memory:")
                original.backup(self._connection)
        if is_old:
            with self.transaction(writing=True) as sql:
                for script in _UPGRADES[self._format(create) :]:
                    for statement in script.split(";"):
                        sql.execute(statement)
                sql.execute(f"PRAGMA user_version = {REVIEW_FORMAT}")
            sql.execute(f"PRAGMA query_only = {not create}")
        if create:
            self.path.chmod(0o600)

    def _format(self, create: bool) -> int:
        sql = self._connection
        if create and not sql.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return 0
        if sql.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{self.path}: is another program's database, and not one of clinsift's reviews.")
        found: int = sql.execute("PRAGMA user_version").fetchone()[0]
        if not 1 <= found <= REVIEW_FORMAT:
            raise InputError(
                f"{self.path}: has review format {found}, and this release reads {REVIEW_FORMAT}. Upgrade clinsift."
            )
        return found

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"{self.path}: the review database cannot be used: {error}.") from error


def _connect(path: Path | str) -> sqlite3.Connection:
    sql = sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    sql.row_factory = sqlite3.Row
    sql.text_factory = lambda data: data.decode(errors="replace")  # the default's error would quote a damaged row
    for name, function in (("checksum", checksum), ("searchable", searchable), ("field", _field)):
        sql.create_function(name, -1, function, deterministic=True)
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY"):
        sql.execute(f"PRAGMA {pragma}")
    return sql
