"""The words that show a number to be no part of a regimen."""

from collections.abc import Sequence
from itertools import pairwise

from clinsift.lang import Language

# A word list each, with how many words its cue may stand before the number.
LIMIT, SUPPLY, NUMBERED, MEASURED = "limit", "supply", "numbered", "not_medicine"
_REACH = {LIMIT: 4, SUPPLY: 2, NUMBERED: 1, MEASURED: 2}


def asides(language: Language, lead: Sequence[str]) -> set[str]:
    """Return what these words make of the number after them: "max 3 g", "dispense 30", "day 3", "level 12"."""
    kinds = {kind for kind, reach in _REACH.items() if not language.words[kind].isdisjoint(lead[-reach:])}
    # A limit may be a pair of words: alone, Russian "more" has the stem of "pain".
    pairs = map("_".join, pairwise(lead[-_REACH[LIMIT] - 1 :]))
    return kinds if language.words[LIMIT].isdisjoint(pairs) else kinds | {LIMIT}
