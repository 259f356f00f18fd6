"""Wording that runs on from one line into the next, where it would be read as a cause of its own."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from clinsift.jobs.causes.certificate import TextLine
from clinsift.jobs.causes.coding.findings import Finding
from clinsift.jobs.causes.coding.wording import STOP, Wording, terms_of

_WORD = re.compile(r"[^\W\d_]{2}")  # lines of codes have none, and are not read again
_LINKS = ("and", "with", "causing", "negation")  # a closing "due to" only says what the form says


class RunOns:
    def __init__(self, wording: Wording, code_lines: Callable[[Sequence[str]], list[list[Finding]]]) -> None:
        self._wording, self._code_lines = wording, code_lines
        self._shape = lru_cache(maxsize=1 << 14)(self._shape_of)

    def doubts(self, lines: Sequence[TextLine]) -> Iterator[str]:
        for above, below in pairwise(lines):
            if self._runs_on(above.text, below.text):
                yield f"line {above.label} may go on in the next line, which is read as a cause of its own"

    def _runs_on(self, above: str, below: str) -> bool:
        """ "Pneumonia and" plainly does. "Cancer of the" and "Acute" matter if reading on gives other, sure codes."""
        (last_role, is_bare), (_, is_bare_below) = self._shape(above), self._shape(below)
        if last_role in _LINKS:
            return True
        if last_role != STOP and not is_bare and not is_bare_below:
            return False
        first, second, joined = self._code_lines([above, below, f"{above} {below}"])
        is_recoded = {own.code for own in joined} != {own.code for own in first + second}
        return is_recoded and not any(own.review for own in joined)

    def _shape_of(self, text: str) -> tuple[str, bool]:
        """The role of its last word, and whether it only names a quality."""
        units = self._wording.units(text) if _WORD.search(text) else []
        return (units[-1].role, self._wording.idle.issuperset(terms_of(units))) if terms_of(units) else ("", False)
