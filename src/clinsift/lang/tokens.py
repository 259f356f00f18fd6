"""The shared tokeniser."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate

_LETTER = r"[^\W\d_¼-¾⅓-⅞]"
# Letters and digits always part ("q6h", "50mg"), so a dose or a name never hides inside a token.
# The sign of multiplication parts from a unit too ("50mgx2").
_TOKEN = re.compile(
    rf"((?<=\d){_LETTER}{{1,3}}(?=[xх]\d)|{_LETTER}+(?:[\u0300-\u036f\xad]+{_LETTER}*)*|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+|[^\s\u200b-\u200f\ufeff])"
)
_SAME_LENGTH_FOLDS = {"İ": "I", "’": "'", "‘": "'", "–": "-", "—": "-", "‐": "-", "‑": "-", "−": "-", "µ": "μ"}
_FOLDED = re.compile(f"[{''.join(_SAME_LENGTH_FOLDS)}]")


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of a text as parallel lists. `gaps[i]` is the white space before token `i`."""

    text: str
    words: list[str]
    norms: list[str]
    gaps: list[str]
    starts: list[int]
    ends: list[int]

    def __len__(self) -> int:
        return len(self.words)

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """Return the half-open range of tokens that overlap these characters."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)

    def text_of(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]


def tokenize(text: str) -> Tokens:
    pieces = _TOKEN.split(_fold(text))
    offsets = list(accumulate(map(len, pieces)))
    words = pieces[1::2]
    norms = list(map(str.lower, words))
    if "\xad" in text:  # a soft hyphen is invisible
        norms = [norm.replace("\xad", "") or "-" for norm in norms]
    return Tokens(text, words, norms, pieces[:-1:2], offsets[:-1:2], offsets[1::2])


def phrase_key(phrase: str) -> tuple[str, ...]:
    """Return the normalised tokens by which a phrase is looked up. Inner hyphens count as spaces."""
    if phrase.isalpha() and phrase.isascii():
        return (phrase.lower(),)
    norms = _TOKEN.findall(_fold(phrase).lower().replace("\xad", ""))
    return tuple(norm for position, norm in enumerate(norms) if norm != "-" or position == 0)


def _fold(text: str) -> str:
    return text if text.isascii() else _FOLDED.sub(lambda found: _SAME_LENGTH_FOLDS[found[0]], text)
