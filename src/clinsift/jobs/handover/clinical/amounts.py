"""The numbers of a handover, each with its unit and any second half, and the names of measures among them."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from clinsift.jobs.handover.words.numbers import number_at, spoken_at
from clinsift.jobs.handover.words.transcript import JOINED, Transcript

# How a second number is tied to the first: "120 over 80", "6 out of 10", "88 to 92".
OVER, OUT_OF, TO = "over", "out_of", "to"

_DIGITS = re.compile(r"\d{1,2}(?:,\d{3})|\d{0,5}(?:[.,]\d{1,3})?")
_SIGN_UNITS = {"%": "%", "°": "degrees", "º": "degrees", "℃": "Cel", "℉": "[degF]"}


class Term(NamedTuple):
    """A phrase of measures.tsv."""

    first: int
    stop: int
    role: str
    meanings: list[str]


class Amount(NamedTuple):
    """`implies` is the measure that the unit alone names."""

    first: int
    stop: int
    value: float
    unit: str = ""
    implies: str = ""
    tie: str = ""
    second: float = 0


def find_terms(said: Transcript, first: int, stop: int) -> dict[int, Term]:
    """Return the terms by their first word. The 2 of "NEWS 2" is its value, and that of "NEWS2" is not."""
    terms = {}
    for start, end, (role, meanings) in said.vocabulary.measures.find(said.norms, first, stop):
        if said.between(start) in ("'", "’") and said.mark(start) == JOINED:
            continue  # the end of "haven't" is no temperature
        while end > start + 1 and not said.runs_on(end - 1):
            end -= 1
        is_value = said.norms[end - 1].isdigit() and said.marks[end - 1] != JOINED and role == "short"
        if is_value and not _number(said, said.past(end, "linking"), stop):
            end -= 1
        terms[start] = Term(start, end, role, meanings)
    return terms


def find_amounts(said: Transcript, first: int, stop: int, terms: dict[int, Term], taken: Set[int]) -> Iterator[Amount]:
    in_terms, free = {at for term in terms.values() for at in range(term.first, term.stop)}, first
    for at in sorted({*filter(said.is_number, range(first, stop)), *said.places_of("in_amounts", first, stop)}):
        if at < free or at in taken or at in in_terms or not (found := _number(said, at, stop)):
            continue
        amount = _with_unit(said, Amount(at, found[1], found[0]), terms)
        tie, start = _tie(said, amount.stop)
        near = (name for back in range(at - 4, at) if back in terms for name in terms[back].meanings)
        if said.goes_on_with(amount.stop, "on") and "systolic" in near and (number_at(said, start + 1) or [0])[0] >= 20:
            tie, start = OVER, start + 1
        if tie and start not in taken and (second := _number(said, start, stop)):
            amount = _with_unit(said, amount._replace(stop=second[1], tie=tie, second=second[0]), terms)
        yield amount
        free = amount.stop


def _number(said: Transcript, at: int, limit: int) -> tuple[float, int] | None:
    if at >= limit:
        return None
    if rough := _decade(said, at, limit):
        return rough
    if said.says(at, "half_litre"):
        return 0.5, said.past(at + 1, "articles")
    digits, stop = spoken_at(said, at, limit, most_hundreds=4)
    if not digits:
        if not _DIGITS.fullmatch(word := said.norms[at]):
            return None
        digits, stop = word.replace(",", "" if word[-4:-3] == "," else "."), at + 1
        if word.isdecimal() and said.goes_on_with(stop, "point") and said.norm(stop + 1).isdecimal():  # "37 point 5"
            digits, stop = f"{digits}.{said.norms[stop + 1][:3]}", stop + 2
    value = float(digits)
    return int(value) if value.is_integer() else value, min(stop, limit)


def _decade(said: Transcript, at: int, limit: int) -> tuple[int, int] | None:
    """The start of "the eighties" or of "the one-teens", but not of "her eighties"."""
    values = said.vocabulary.numbers.values
    hundreds = int(values.get(said.norms[at]) == 1 and at + 1 < limit and said.goes_on_with(at + 1, "decades"))
    if not said.says(at + hundreds, "decades") or said.says_before(at, 2, "pronouns"):
        return None
    word = said.norms[at + hundreds]
    tens = max((int(value) for name, value in values.items() if value >= 20 and word.startswith(name[:-1])), default=10)
    return 100 * hundreds + tens, at + hundreds + 1


def _with_unit(said: Transcript, amount: Amount, terms: dict[int, Term]) -> Amount:
    term = terms.get(amount.stop)
    if term and term.role == "unit" and (said.runs_on(term.first) or term.first in said.hesitations):
        unit, *implied = term.meanings
        if not said.between(term.first).lstrip().startswith("%"):
            return amount._replace(stop=term.stop, unit=unit, implies="".join(implied))
    sign = said.between(amount.stop).lstrip(" ")[:1]
    return amount._replace(unit=_SIGN_UNITS[sign]) if sign in _SIGN_UNITS else amount


def _tie(said: Transcript, at: int) -> tuple[str, int]:
    """Return how a number is tied to the next, and where that would start."""
    gap = said.between(at).strip("% ")
    if gap == "/":
        return OVER, at
    if gap in ("-", "–") and said.mark(at) == JOINED:
        return TO, at
    for tie, size in ((OVER, 1), (OUT_OF, 2), (TO, 1)):
        if said.is_phrase(at, at + size, tie) and (said.runs_on(at) or at in said.hesitations):
            return tie, at + size + said.says(at + size, "articles")
    return "", at
