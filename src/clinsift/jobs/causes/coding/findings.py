"""A cause found in a line, and how sure its code is."""

from typing import NamedTuple

from clinsift.core import Span
from clinsift.jobs.causes.records import Alternative

Ranking = list[tuple[str, float]]

MECHANISM = "mechanism"  # the source of an external cause that an injury's wording implies
WRITTEN = "code"  # the source of a code that stands in the line itself
BARE_SUBSTANCE = "a substance is named, but not as a poisoning"
NO_SITE = "its site is not given"
TAUGHT = "taught"  # the source of a line that a site coded as a whole, and of an unconfirmed correction
DISPUTED = "coders differ on this wording"
UNCONFIRMED = "follows a correction that too few others confirm"
SURE_OF_CATEGORY = 0.97
SURE_OF_CODE = 0.6
_LEAST_CHANCE = 0.1
ALTERNATIVES = 3
MOST_CAUSES = 100  # more make a report, not a certificate


class Finding(NamedTuple):
    """A cause within a line. It is due to the findings of a greater `level`.

    `is_explicit` if its words or its written code settle whether it was natural, or with what intent it was not.
    """

    spans: tuple[Span, ...]
    level: int
    source: str
    code: str | None
    score: float
    alternatives: tuple[Alternative, ...] = ()
    review: tuple[str, ...] = ()
    drug: str | None = None
    is_explicit: bool = False

    def doubted(self, *doubts: str) -> "Finding":
        return self._replace(review=(*self.review, *doubts))

    def cleared(self, doubt: str) -> "Finding":
        return self._replace(review=tuple(other for other in self.review if other != doubt))


def ranked(spans: tuple[Span, ...], level: int, ranking: Ranking, least: float = _LEAST_CHANCE) -> Finding:
    offered = [Alternative(code, round(min(chance, 0.99), 3)) for code, chance in ranking[: ALTERNATIVES + 1]]
    chance = category_chance(ranking)
    if chance < least:
        return Finding(spans, level, "model", None, 0.0, tuple(offered[:ALTERNATIVES]), ("no condition recognised",))
    best, *others = offered
    finding = Finding(spans, level, "model", best.code, best.score, tuple(own for own in others if own.score >= 0.01))
    if chance < SURE_OF_CATEGORY:
        return finding.doubted("uncertain code")
    return finding.doubted("uncertain fourth character") if best.score < SURE_OF_CODE else finding


def category_chance(ranking: Ranking) -> float:
    category = ranking[0][0][:3] if ranking else ""
    return sum([chance for code, chance in ranking if code.startswith(category)])
