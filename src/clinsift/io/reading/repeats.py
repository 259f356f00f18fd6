"""Counting a document once, however often the input holds it."""

import warnings
from collections import Counter

from clinsift.core import Document
from clinsift.io.files.scratch import Seen

_IDS_SHOWN = 3
_REPEATS = "repeated in the input with the same id and text, and counted once"
_CLASHES = "read although an earlier one has the same id, since the text, patient, date or file differs"


class Repeats:
    def __init__(self, seen: Seen) -> None:
        self._seen = seen
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, dict[str, None]] = {_REPEATS: {}, _CLASHES: {}}

    def is_new(self, document: Document, origin: str = "") -> bool:
        """A document with an `origin` has no id of its own, and so repeats only one from the same place."""
        name, content = (document.id, document.section or ""), (document.text, origin, sorted(document.meta.items()))
        if (earlier := self._seen.compare(name, content)) == "new":
            return True
        is_new = earlier == "other" and self._seen.count(name, content) == 1
        kind = _CLASHES if is_new else _REPEATS
        self._counts[kind] += 1
        if len(self._examples[kind]) < _IDS_SHOWN and len(document.id.split()) < 3:  # more may be a note's words
            self._examples[kind][document.id[:80]] = None
        return is_new

    def report(self) -> None:
        for kind, count in self._counts.items():
            ids = ", ".join(self._examples[kind]) + ", ..." * (count > _IDS_SHOWN)
            warnings.warn(f"{count:,} document{' was' if count == 1 else 's were'} {kind} ({ids}).", stacklevel=2)
