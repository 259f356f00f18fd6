"""What a word of an order means when no hit of the grammar covers it."""

from clinsift.jobs.medications.dosage import asides, grammar
from clinsift.jobs.medications.dosage.order import Order
from clinsift.jobs.medications.reading.kinds import Kind

NUMBER_LEFT = "a number near the drug was not read as its dose"
TIMING_LEFT = "a word about timing was not read"
DOSING = frozenset({"dose", "count", "frequency", "duration", "number"})

_STRAYS = {
    **dict.fromkeys((Kind.TIMES, Kind.COUNT_TIMES, Kind.EVERY, Kind.PERIOD, Kind.CYCLE), TIMING_LEFT),
    Kind.UNIT: "a unit was not read",
}
_JOINING = frozenset({
    Kind.CONTINUED, Kind.RELEASE, Kind.ARTICLE, Kind.PER, Kind.SLASH, Kind.RANGE, Kind.OR, Kind.AND, Kind.LEAD,
    Kind.FOR, Kind.OF, Kind.EXCEPT, Kind.DATE, Kind.MEDICINE, Kind.BASIS, *_STRAYS,
})  # fmt: skip
_BEFORE_PERIOD = grammar.pattern('[DAILY PERIODIC "a" "per" "/"]')
_MULTIPLIES = grammar.pattern('"times" ":"? ["a" DIGITS NUMBER TENS FRACTION VAGUE]')


def is_joining(order: Order, at: int) -> bool:
    """Whether the order runs on through this token."""
    norm = order.note.tokens.norms[at]
    if norm in ";.":
        is_abbreviation = norm == "." and order.note.sentence_bounds(at)[1] > at + 1
        return is_abbreviation or order.says("next_step", at + 1)
    return order.note.kinds[at] in _JOINING or not norm[0].isalnum() or order.joins(at)


def doubt_of(order: Order, at: int) -> str | None:
    kinds, norm = order.note.kinds, order.note.tokens.norms[at]
    if order.says("qualifiers", at):
        return "a word that changes the dosage was not read"
    if kinds[at] not in _STRAYS:
        is_misspelt = kinds[at] == Kind.PLAIN and order.vocabulary.is_misspelt(order.note.tokens.words[at])
        return "a word of the dosage may be misspelt" if is_misspelt else None
    if kinds[at] == Kind.TIMES and order.joins(at) and not _BEFORE_PERIOD.match(kinds, at + 1):
        return None  # "at the time of"
    is_sign = len(norm) == 1 and kinds[at] != Kind.EVERY and order.kind(at + 1) != Kind.DIGITS
    is_date = order.says("ago", at + 1) or order.says("delays", at - 1) or asides.is_numbered_period(order, at)
    is_date |= order.note.values.get(at) == "a"  # "с 2021 года"
    return None if is_sign or is_date or _MULTIPLIES.match(kinds, at) or order.says("each", at) else _STRAYS[kinds[at]]
