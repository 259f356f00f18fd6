"""The review database: one SQLite file that keeps every revision of every document's result."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from clinsift.core import REVIEWED, Annotated, ClinsiftError, Document
from clinsift.io.decoding import plain_form
from clinsift.io.jsonl import DETAILS, result_to_json
from clinsift.review.job import Jobs
from clinsift.review.queue import Queue, Selection
from clinsift.review.storage import Storage, StorageError, checksum, searchable

REMOVED, REPLACED = "removed", "replaced"

_GONE = "This document is not in the database. Someone may have erased it."
_DEEDS = {"sign_off": "signed off", "reopen": "reopened"}


class NotFound(ClinsiftError):
    """The database has no such document."""


class Conflict(ClinsiftError):
    """The change was made to a revision that is no longer the latest."""


class Review(NamedTuple):
    """One revision of a document. Undoing it restores revision `undo_to`. `aside` is REMOVED, REPLACED or None."""

    number: int
    revision: int
    signed_off: bool
    undo_to: int | None
    result: Annotated[Any]
    aside: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """What the audit trail says of a revision. `before` and `after` have a line for each finding concerned."""

    reviewer: str
    action: str
    before: str = ""
    after: str = ""
    request: str | None = None


@dataclass(frozen=True, slots=True)
class Origin:
    """The documents that share an `upload` can be taken back together. `source` is their file's name."""

    reviewer: str
    upload: str = field(default_factory=lambda: secrets.token_hex(8))
    source: str | None = None


class Arrival(NamedTuple):
    result: Annotated[Any]
    doubts: int
    replaces: int | None = None


def described(document: Document, details: Mapping[str, Any]) -> Document:
    """Give a document the id, patient and date of `details`."""
    meta = {key: value for key, value in document.meta.items() if key not in DETAILS}
    return replace(document, id=details["id"], meta=meta | {key: details[key] for key in DETAILS if details.get(key)})


def _digest(job: str, stored_document: str) -> str:
    return hashlib.sha256(f"{job} {stored_document}".encode()).hexdigest()


def _stored(document: Document) -> str:
    return json.dumps(asdict(document), sort_keys=True)


class Database:
    """A change is on the disk when its method returns."""

    def __init__(self, path: Path, jobs: Jobs, *, create: bool = False) -> None:
        self.path, self.jobs, self._storage = path, jobs, Storage(path, create)
        self.queue = Queue(self._storage)

    def close(self) -> None:
        self._storage.close()

    def add(self, arrivals: Sequence[Arrival], origin: Origin) -> list[tuple[int, bool]]:
        """Return each one's number, and whether it is new. One that was removed comes back, with its corrections."""
        with self._storage.transaction(writing=True) as sql:
            for job in {arrival.result.job for arrival in arrivals}:
                row = origin.upload, job, _now(), origin.reviewer
                sql.execute("INSERT OR IGNORE INTO uploads VALUES (?, ?, ?, ?)", row)
            return [_add(sql, arrival, origin) for arrival in arrivals]

    def get(self, number: int, revision: int | None = None) -> Review:
        with self._storage.transaction() as sql:
            entry = sql.execute("SELECT * FROM queue WHERE number = ?", (number,)).fetchone()
            if entry is None:
                raise NotFound(_GONE)
            try:
                row = sql.execute(
                    "SELECT * FROM documents JOIN revisions USING (number) WHERE number = ? AND revision = ?",
                    (number, revision or entry["revision"]),
                ).fetchone()
                result = self._decoded(row)
            except (ValueError, KeyError, TypeError, sqlite3.DatabaseError):  # their messages could quote the note
                raise StorageError(
                    f"{self.path}: document {number} ({entry['id']}) is damaged. Restore the database from a backup."
                ) from None
        return Review(number, row["revision"], bool(row["signed_off"]), row["undo_to"], result, entry["aside"])

    def save(self, review: Review, doubts: int, change: Change) -> None:
        """Store the revision that follows the latest one, or raise Conflict."""
        with self._storage.transaction(writing=True) as sql:
            _expect(sql, review.number, review.revision - 1)
            _write(sql, review, doubts, change)

    def expect(self, number: int, revision: int) -> None:
        with self._storage.transaction() as sql:
            _expect(sql, number, revision)

    def state(self, number: int) -> dict[str, Any]:
        """The latest revision, with who made it and how."""
        with self._storage.transaction() as sql:
            return dict(_state(sql, number))

    def set_aside(self, numbers: Sequence[int], reviewer: str) -> int:
        """Take documents out of the queue and the exports, and bring back those that they replaced. Count them."""
        with self._storage.transaction(writing=True) as sql:
            return sum(_move(sql, number, None, REMOVED, reviewer) for number in numbers)

    def put_back(self, numbers: Sequence[int], reviewer: str) -> int:
        with self._storage.transaction(writing=True) as sql:
            return sum(_move(sql, number, REMOVED, None, reviewer) for number in numbers)

    def erase(self, revisions: Mapping[int, int], reviewer: str) -> None:
        """Erase documents, given with the revisions that were seen. The trail keeps who did what, but no words."""
        with self._storage.transaction(writing=True) as sql:
            for number, revision in revisions.items():
                _expect(sql, number, revision)
                _bring_back_replaced(sql, number, reviewer)
                sql.execute("DELETE FROM documents WHERE number = ?", (number,))
                sql.execute("DELETE FROM words WHERE rowid = ?", (number,))
                sql.execute("UPDATE audit SET before = '', after = '' WHERE number = ?", (number,))
                _log(sql, number, revision + 1, Change(reviewer, "remove"))
            sql.execute("INSERT INTO words (words) VALUES ('optimize')")  # until then the index keeps deleted words

    def note(self, change: Change) -> None:
        """Record a change that concerns no one document."""
        with self._storage.transaction(writing=True) as sql:
            _log(sql, None, None, change)

    def reviews(self, selection: Selection) -> Iterator[Review]:
        """Yield the latest revisions, in the order of their adding."""
        for entry in self.queue.entries(replace(selection, sort="added")):
            try:
                review = self.get(entry["number"])
            except NotFound:  # erased meanwhile
                continue
            if selection.signed_off in (None, review.signed_off):
                yield review

    def results(self, job: str, selection: Selection | None = None) -> Iterator[Annotated[Any]]:
        """Yield the job's results, by default those signed off."""
        for review in self.reviews(selection or Selection(job, signed_off=True)):
            document = review.result.document
            meta = {**document.meta, REVIEWED: "true"} if review.signed_off else document.meta
            yield replace(review.result, document=replace(document, meta=meta))

    def audit(self, number: int | None = None) -> list[dict[str, Any]]:
        """The trail of one document or of all, oldest first."""
        query = (
            "SELECT time, reviewer, action, number, id, audit.revision, before, after, request FROM audit "
            f"LEFT JOIN queue USING (number) {'WHERE number = :number' if number else ''} ORDER BY entry"
        )
        return list(map(dict, self._storage.rows(query, {"number": number})))

    def signature(self, review: Review) -> dict[str, Any] | None:
        """The trail's entry of the signing off that stands."""
        signings = (entry for entry in self.audit(review.number)[::-1] if entry["action"] == "sign_off")
        return next(signings, None) if review.signed_off else None

    def _decoded(self, row: sqlite3.Row) -> Annotated[Any]:
        covered = ("number", "revision", "signed_off", "undo_to", "result", "edited", "form")
        is_sound = checksum(*(row[name] for name in covered)) == row["checksum"]
        if not is_sound or _digest(row["job"], row["document"]) != row["digest"]:
            raise ValueError
        plain, document = json.loads(row["result"]), Document(**json.loads(row["edited"] or row["document"]))
        form = row["form"] and json.loads(row["form"])
        return self.jobs(row["job"]).results.from_json(plain, described(document, plain), form)


def _add(sql: sqlite3.Connection, arrival: Arrival, origin: Origin) -> tuple[int, bool]:
    result, doubts, replaces = arrival
    stored, form = _stored(result.document), plain_form(result)
    digest = _digest(result.job, stored)
    if known := sql.execute("SELECT number FROM documents WHERE digest = ?", (digest,)).fetchone():
        number = known[0]
        if not _move(sql, number, REMOVED, None, origin.reviewer):
            return number, False
    else:
        row = result.job, digest, stored, form and json.dumps(form)
        number = sql.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        assert number
        sql.execute(
            "INSERT INTO queue (number, job, id, revision, signed_off, doubts, lowest_score) "
            "VALUES (?, ?, '', 0, 0, 0, 0)",
            (number, result.job),
        )
        _write(sql, Review(number, 1, False, None, result), doubts, Change(origin.reviewer, "add"))
    if replaces and _move(sql, replaces, None, REPLACED, origin.reviewer):
        sql.execute("UPDATE queue SET replaces = ? WHERE number = ?", (replaces, number))
    sql.execute("UPDATE queue SET upload = ?, source = ? WHERE number = ?", (origin.upload, origin.source, number))
    return number, True


def _move(sql: sqlite3.Connection, number: int, old: str | None, new: str | None, reviewer: str) -> bool:
    """Set a document aside or put it back, if it is where it is thought to be."""
    entry = sql.execute("SELECT replaces FROM queue WHERE number = ? AND aside IS ?", (number, old)).fetchone()
    if entry is None:
        return False
    if new == REMOVED:
        _bring_back_replaced(sql, number, reviewer)
    elif old == REMOVED and entry["replaces"]:
        _move(sql, entry["replaces"], None, REPLACED, reviewer)
    sql.execute("UPDATE queue SET aside = ? WHERE number = ?", (new, number))
    _log(sql, number, None, Change(reviewer, {REMOVED: "set_aside", REPLACED: "replace", None: "put_back"}[new]))
    return True


def _bring_back_replaced(sql: sqlite3.Connection, number: int, reviewer: str) -> None:
    entry = sql.execute("SELECT replaces FROM queue WHERE number = ? AND aside IS NULL", (number,)).fetchone()
    if entry and entry["replaces"]:
        _move(sql, entry["replaces"], REPLACED, None, reviewer)


def _state(sql: sqlite3.Connection, number: int) -> sqlite3.Row:
    last: sqlite3.Row | None = sql.execute(
        "SELECT revision, aside, reviewer, action FROM queue JOIN audit USING (number, revision) WHERE number = ?",
        (number,),
    ).fetchone()
    if last is None:
        raise NotFound(_GONE)
    return last


def _expect(sql: sqlite3.Connection, number: int, revision: int) -> None:
    last = _state(sql, number)
    if last["revision"] != revision:
        deed = _DEEDS.get(last["action"], "changed")
        raise Conflict(f"{last['reviewer']} has {deed} this document meanwhile, so your change was not saved.")


def _write(sql: sqlite3.Connection, review: Review, doubts: int, change: Change) -> None:
    number, revision, signed_off, undo_to, result, _ = review
    document, plain = result.document, result_to_json(result)
    added, form = sql.execute("SELECT document, form FROM documents WHERE number = ?", (number,)).fetchone()
    # The result holds the id, patient and date, so the document is stored again only if more has changed.
    edited = None if described(Document(**json.loads(added)), plain) == document else _stored(document)
    row = number, revision, int(signed_off), undo_to, json.dumps(plain, separators=(",", ":")), edited
    sql.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, checksum(*row, form)))
    patient, date = (document.meta.get(key) for key in ("patient", "date"))
    lowest = min((mention.score for mention in result.mentions), default=1.0)
    sql.execute(
        "UPDATE queue SET revision = ?, signed_off = ?, doubts = ?, lowest_score = ?, id = ?, patient = ?, date = ?, "
        "changed = ? WHERE number = ?",
        (revision, signed_off, doubts, lowest, document.id, patient, date, _log(sql, number, revision, change), number),
    )
    words = tuple(map(searchable, (document.id, patient, document.text)))
    if words != tuple(sql.execute("SELECT * FROM words WHERE rowid = ?", (number,)).fetchone() or ()):
        sql.execute("REPLACE INTO words (rowid, id, patient, text) VALUES (?, ?, ?, ?)", (number, *words))


def _log(sql: sqlite3.Connection, number: int | None, revision: int | None, change: Change) -> int | None:
    row = number, revision, _now(), change.reviewer, change.action, change.before, change.after, change.request
    return sql.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
