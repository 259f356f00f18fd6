"""A certificate's boxes, in any built-in language: sex, manner of death, pregnancy, age and intervals."""

import re
import unicodedata
from functools import cache, lru_cache
from math import inf
from typing import NamedTuple

from clinsift.jobs.causes.language import LANGUAGES
from clinsift.lang import get_language
from clinsift.text.characters import folded, visible

_FIELDS = ("sex", "manner", "pregnancy", "unknown", "idle", "unit", "number", "about", "above", "below")
_WORD = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+|[<>]")
_LONGEST = 120  # characters
_OLDEST = 130
_SEVERAL = 30  # "days" may be this many
_FIRST_HOUR = 1e-4


class Interval(NamedTuple):
    """From onset to death, in years."""

    shortest: float
    longest: float


@lru_cache(maxsize=1 << 12)
def answer(field: str, written: str) -> str | None:
    """The English value of a box, or None if it is not one that the field can have."""
    return _vocabulary()[field].get(" ".join(_telling(written.removesuffix(".0"))))


def is_answered(written: str) -> bool:
    return any(map(str.isalnum, written)) and answer("unknown", written) is None


@lru_cache(maxsize=1 << 12)
def age(written: str) -> float | None:
    """In years. A bare number is years, and "2 months 12 days" adds up."""
    words, units = _telling(written), _vocabulary()["unit"]
    if len(words) == 1 or words[1:] == ["a"]:  # the French "80 a"
        words = [words[0], "years"]
    parts = list(zip(words[::2], words[1::2], strict=False))
    if not parts or len(words) % 2 or "-" in written.lstrip()[:1]:
        return None
    if not all(number[0].isdecimal() and unit in units for number, unit in parts):
        return None
    years = sum(_number(number) / float(units[unit]) for number, unit in parts)
    # "0 days" is a newborn, whereas 0 alone is anywhere in the first year.
    return None if years > _OLDEST else years or (_FIRST_HOUR if float(units[parts[-1][1]]) > 12 else 0.0)


@lru_cache(maxsize=1 << 12)
def interval(written: str) -> Interval | None:
    """Read "3 days", "years", "2-3 mois", "<1 h" or "1 year 2 months". A number may have been rounded down."""
    known, words = _vocabulary(), _telling(written)
    numbers: list[float] = []
    spans = []
    for at, word in enumerate(words):
        # The "an" of "an hour" is a number, and that of "1 an" a unit.
        if word in known["unit"] and (numbers or word not in known["number"] or at == len(words) - 1):
            unit = 1 / float(known["unit"][word])
            spans.append(Interval(min(numbers or [1]) * unit, (max(numbers or [_SEVERAL]) + 1) * unit))
            numbers = []
        elif word[0].isdecimal() or word in known["number"]:
            numbers.append(_number(known["number"].get(word, word)))
        elif not any(word in known[field] for field in ("about", "above", "below")):
            return None
    if numbers or not spans or spans[0].shortest > _OLDEST:  # "2015 года" is a date
        return None
    return _bounded(Interval(sum(span.shortest for span in spans), sum(span.longest for span in spans)), words)


def closing_interval(text: str) -> Interval | None:
    """The interval that ends a line, as in "Pneumonia (3 days)"."""
    if not _is_unit(text.rstrip().rpartition(" ")[2][-20:]):
        return None
    words = _words(text[-30:])
    return next(filter(None, (interval(" ".join(words[-size:])) for size in (4, 3, 2))), None)


@lru_cache(maxsize=1 << 12)
def _is_unit(word: str) -> bool:
    return "".join(_words(word)[-1:]) in _vocabulary()["unit"]


def _bounded(span: Interval, words: list[str]) -> Interval:
    known = _vocabulary()
    if any(word in known["below"] for word in words):
        return Interval(0, span.longest)
    return Interval(span.shortest, inf) if any(word in known["above"] for word in words) else span


def _number(word: str) -> float:
    return float(word.replace(",", "."))


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))


def _words(text: str) -> list[str]:
    return _WORD.findall(without_accents(folded(visible(text)).casefold()))


def _telling(text: str) -> list[str]:
    return [word for word in _words(text) if word not in _vocabulary()["idle"]] if len(text) <= _LONGEST else ["?"]


@cache
def _vocabulary() -> dict[str, dict[str, str]]:
    known: dict[str, dict[str, str]] = {field: {} for field in _FIELDS}
    for code in LANGUAGES:
        for field, value, phrases in get_language(code).resources.rows("causes/fields.tsv", _FIELDS):
            known[field] |= {" ".join(_words(phrase)): value for phrase in phrases.split("|")}
    known["above"][">"] = known["below"]["<"] = ""
    return known
