"""Listing, finding and counting the documents of a review database."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from clinsift.review.storage import Storage, searchable

Order = Literal["doubts", "added", "changed", "id", "patient", "date"]

_ORDERS: dict[Order, str] = {
    "doubts": "doubts DESC, lowest_score",
    "added": "number",
    "changed": "changed DESC",
    "id": "length(id), id",  # 9 before 10
    "patient": "patient IS NULL, length(patient), patient, date",
    "date": "date DESC",
}
_WORD = re.compile(r"[^\W_]")


@dataclass(frozen=True)
class Selection:
    """Which of a job's documents to list. `aside` lists those that were removed or replaced, in place of the others."""

    job: str
    signed_off: bool | None = None
    aside: bool = False
    doubtful: bool | None = None
    upload: str | None = None
    patient: str | None = None
    query: str = ""
    sort: Order | None = None

    def sql(self) -> tuple[str, dict[str, Any]]:
        """The condition on the queue's rows, and its values. Each word of the query must begin one of a document."""
        words = [word.replace('"', '""') for word in searchable(self.query).replace("\0", " ").split()]
        match = " ".join(f'"{word}"*' for word in words if _WORD.search(word)) or '""'
        # A unary + keeps SQLite from walking a whole job where another index names few rows.
        is_narrow = bool(words or self.upload or self.patient)
        conditions = {
            f"{'+' * is_narrow}job = :job AND aside IS {'NOT ' * self.aside}NULL": True,
            "signed_off = :signed_off": self.signed_off is not None,
            "(doubts > 0) = :doubtful": self.doubtful is not None,
            "upload = :upload": self.upload,
            "patient = :patient": self.patient,
            "number IN (SELECT rowid FROM words WHERE words MATCH :match)": words,
        }
        values = {**vars(self), "query": self.query.strip(), "match": match}
        return " AND ".join(condition for condition, applies in conditions.items() if applies), values


class Queue:
    def __init__(self, storage: Storage) -> None:
        self._rows = storage.rows

    def entries(self, selection: Selection, offset: int = 0, limit: int = -1) -> list[dict[str, Any]]:
        """Open documents come most doubtful first, and those whose id or patient is the query before all."""
        condition, values = selection.sql()
        order = _ORDERS[selection.sort or ("added" if selection.signed_off else "doubts")]
        exact = "(id = :query OR patient IS :query) DESC, " * bool(values["query"])
        rows = self._rows(
            f"SELECT number, id, patient, date, doubts, signed_off, aside, revision FROM queue WHERE {condition} "
            f"ORDER BY {exact}{order}, number LIMIT :limit OFFSET :offset",
            values | {"limit": limit, "offset": offset},
        )
        return list(map(dict, rows))

    def total(self, selection: Selection) -> int:
        condition, values = selection.sql()
        return int(self._rows(f"SELECT count(*) FROM queue WHERE {condition}", values)[0][0])

    def counts(self) -> dict[str, dict[str, int]]:
        rows = self._rows("SELECT job, sum(NOT signed_off), sum(signed_off) FROM queue WHERE aside IS NULL GROUP BY 1")
        return {job: {"open": waiting, "signed_off": done} for job, waiting, done in rows}

    def count_namesakes(self, numbers: Sequence[int]) -> int:
        """Count those of the documents whose id another of their job has too."""
        query = (
            "SELECT count(*) FROM json_each(?) JOIN queue own ON number = value WHERE EXISTS (SELECT 1 FROM queue "
            "WHERE id = own.id AND +job = own.job AND number != own.number AND aside IS NULL)"
        )
        return int(self._rows(query, [json.dumps(numbers)])[0][0])

    def with_id(self, job: str, id: str, upload: str) -> list[int]:
        """The documents of other uploads that have this id, the latest first."""
        query = "SELECT number FROM queue WHERE id = ? AND +job = ? AND aside IS NULL AND upload IS NOT ?"
        return sorted((number for (number,) in self._rows(query, (id, job, upload))), reverse=True)

    def read_from(self, upload: str, source: str | None) -> dict[str, int]:
        """The documents that an upload holds of one file, or of pasted text, by id."""
        rows = self._rows("SELECT id, number FROM queue WHERE upload = ? AND source IS ?", (upload, source))
        return dict(map(tuple, rows))

    def uploads(self, job: str, limit: int) -> list[dict[str, Any]]:
        """The latest first, each with its files and what has become of its documents."""
        query = (
            "SELECT upload, time, reviewer, group_concat(DISTINCT source) AS sources, count(*) AS documents, "
            "sum(revision > 1) AS changed, sum(signed_off) AS signed_off, sum(aside IS 'removed') AS removed "
            "FROM (SELECT rowid AS place, * FROM uploads WHERE job = ? ORDER BY rowid DESC LIMIT ?) "
            "JOIN queue USING (upload) GROUP BY place ORDER BY place DESC"
        )
        return list(map(dict, self._rows(query, (job, limit))))

    def signers(self, job: str) -> list[str]:
        query = (
            "SELECT DISTINCT (SELECT reviewer FROM audit WHERE number = queue.number AND action = 'sign_off' "
            "ORDER BY entry DESC) FROM queue WHERE job = ? AND aside IS NULL AND signed_off ORDER BY 1"
        )
        return [reviewer for (reviewer,) in self._rows(query, [job]) if reviewer]
