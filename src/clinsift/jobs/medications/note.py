"""A note made ready for the learned stages: tokens, sentences, sections, and hits of word lists and patterns."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from clinsift.core import Document
from clinsift.jobs.medications.reading.sections import Section
from clinsift.jobs.medications.records import Change
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.term import Term
from clinsift.text.language import Language
from clinsift.text.tokens import Tokens

DRUG_HITS = frozenset({"drug", "drug?", "class", "class?"})  # "?" marks an ambiguous name
Declared = Change | Literal["unclear"]
_FIRST, _STOP = attrgetter("first"), attrgetter("stop")


class Title(NamedTuple):
    """One that `instructs` speaks to the patient who goes home. "TAKE these medications" names no `change`."""

    first: int
    stop: int
    change: Declared | None
    instructs: bool


class Line(NamedTuple):
    """`first` is the token after any bullet, and after the title if that is on this line."""

    first: int
    stop: int
    title: Title


@dataclass(frozen=True, slots=True)
class Note:
    """`kinds` has the `Kind` of each token, and `values` the meaning of the phrase that starts there.

    `bounds` holds the first token of each sentence and then the number of tokens; `sections` has one per sentence.
    `hits` do not overlap and are in text order. `products` has the names that together make one product.
    `titled` has the lines with drugs under a title such as "STOP taking these".
    """

    document: Document
    language: Language
    tokens: Tokens
    kinds: str
    values: dict[int, Any]
    bounds: list[int]
    sections: list[Section]
    hits: list[TokenSpan]
    products: dict[int, Term]
    titled: tuple[Line, ...] = ()

    def sentence_of(self, token: int) -> int:
        return bisect_right(self.bounds, token) - 1

    def sentence_bounds(self, token: int) -> tuple[int, int]:
        following = bisect_right(self.bounds, token)
        return self.bounds[following - 1], self.bounds[following]

    def has_hit(self, label: str, first: int, stop: int) -> bool:
        return any(hit.label == label for hit in self.hits_within(first, stop))

    def hits_from(self, sentence: int) -> list[TokenSpan]:
        """The hits that start in a sentence."""
        low = bisect_left(self.hits, self.bounds[sentence], key=_FIRST)
        return self.hits[low : bisect_left(self.hits, self.bounds[sentence + 1], low, key=_FIRST)]

    def hits_within(self, first: int, stop: int) -> list[TokenSpan]:
        """The hits that overlap a token range."""
        low = bisect_right(self.hits, first, key=_STOP)
        return self.hits[low : bisect_left(self.hits, (stop,), low)]
