"""The words that show a number or a length of time to be no part of a regimen."""

import re

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.vocabulary import Words, vocabulary_of
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

BEFORE_TAKING = grammar.pattern('[ROUTE FORM] | "at"? frequency_part | range? "times"')
IN_PERIOD = grammar.pattern(
    '(form: [FORM BASIS])? PLAIN? (period: ["a" "per" "/" "at" "every"]* PLAIN? range? "to"? [PERIOD DAILY])'
)
_YEAR = re.compile(r"19[5-9][0-9]|20(?!00)[0-4][0-9]")
_BEFORE_SUPPLY = (Kind.COLON, Kind.OF, Kind.TIMES, Kind.PLAIN)
_PER_PERIODS = grammar.pattern('after(UNIT) ["/" "per"] DIGITS "to"? (period: PERIOD)')
_NUMBERED_PERIOD = grammar.pattern('[PERIOD CYCLE] PLAIN? [DIGITS NUMBER] not_before(["to" "and"] DIGITS)')
_DATE = grammar.pattern('[PLAIN "at" "and"]* DIGITS [DIGITS DATE PLAIN "/" "to" "and"]*')
_DAY_AND_MONTH = grammar.pattern('slashed ("/" DIGITS)?')


def is_limit(lead: Words) -> bool:
    return lead.say("limit", NEAR + 1)


def is_supply(order: Order, hit: TokenSpan, lead: Words) -> bool:
    """ "Dispense 30", "one refill", "30 day supply" and "weekly collection" are about the pharmacy."""
    is_led = lead.say("supply", 1) or (lead.say("supply", 2) and order.kind(hit.first - 1) in _BEFORE_SUPPLY)
    if is_led and hit.first != order.drug.stop:
        return True
    return order.says("supplied", hit.stop) and order.kind(hit.stop + 1) not in (Kind.COLON, Kind.DIGITS)


def is_label(order: Order, hit: TokenSpan, lead: Words) -> bool:
    """Whether a bare number names or dates something: "day 3", "Rx 4471", "since 3/12", "2018"."""
    kinds = order.note.kinds
    if (
        Kind.UNIT in kinds[hit.first : hit.stop]
        or hit.label in ("frequency", "duration")
        or hit.first == order.drug.stop > 0
    ):
        return False
    if _YEAR.fullmatch(order.note.tokens.norms[hit.first]) and not BEFORE_TAKING.match(kinds, hit.stop):
        return True
    is_date = _DAY_AND_MONTH.fullmatch(kinds, hit.first, hit.stop) and hit.label != "count"
    return lead.say("numbered", 1) or bool(is_date and lead.say("date_words", 1))


def is_date(note: Note, span: TokenSpan) -> bool:
    """Whether a start or a stop is a date that accounts for its numbers: "in 07/03" or "May 5", not "days 1-21"."""
    if span.label not in ("start", "stop") or not _DATE.fullmatch(note.kinds, span.first, span.stop):
        return False
    listed, norms = vocabulary_of(note.language).lists_of, note.tokens.norms[span.first : span.stop]
    names_month = any(norm.isalpha() and len(norm) > 2 and "date_words" not in listed.get(norm, ()) for norm in norms)
    return names_month or any("/" in norm or "." in norm for norm in norms)


def is_about_something_else(order: Order, hit: TokenSpan, lead: Words) -> bool:
    """Whether the words around a hit that is not the drug's explain it."""
    if is_supply(order, hit, lead) or is_label(order, hit, lead) or lead.say("not_medicine", 2):
        return True
    if (
        order.says("other_activities", hit.stop)
        or order.says("not_medicine", hit.stop)
        or counts_other_things(order, hit)
    ):
        return True
    if hit.label == "duration":
        is_dated = is_wait(order, hit, lead) or lead.say("elapsed") or order.says("ago", hit.stop)
        may_be_ours = lead.say("course", 3) or order.note.values.get(hit.stop - 1) == "h"
        may_be_ours |= order.kind(hit.stop) in (Kind.EVERY, Kind.COUNT_TIMES)  # "5 days every month"
        return is_dated or order.says("around_meals", hit.stop) or not may_be_ours
    return hit.label == "number" and order.kind(hit.stop) == Kind.CONDITION


def counts_other_things(order: Order, hit: TokenSpan) -> bool:
    """ "3 stools", "4 курса", "a 6-French sheath", "BP > 160" and "net negative 2 L"."""
    if hit.label in ("frequency", "duration"):
        return False
    kinds, counted = order.note.kinds, hit.stop + (order.kind(hit.stop) == Kind.RANGE)
    is_bare = Kind.UNIT not in kinds[hit.first : hit.stop]
    if not (is_bare or order.note.values.get(hit.stop - 1) == "L"):
        return False
    if order.words(hit.first - 2, hit.first).say("measures") and order.kind(hit.first - 1) != Kind.AND:
        return not is_bare or not (hit.first == order.drug.stop or BEFORE_TAKING.match(kinds, hit.stop))
    return is_bare and (order.says("other_things", counted) or order.says("courses", counted))


def is_before_unknown_word(order: Order, hit: TokenSpan) -> bool:
    is_word = order.kind(hit.stop) == Kind.PLAIN and order.note.tokens.norms[hit.stop].isalpha()
    return is_word and not (order.joins(hit.stop) or order.says("sig_words", hit.stop))


def is_measured(note: Note, drug: TokenSpan) -> bool:
    """ "Lithium level" and "уровень дигоксина" name a test."""
    norms, levels = note.tokens.norms, vocabulary_of(note.language).levels
    is_led = drug.first > 0 and norms[drug.first - 1] in levels and note.tokens.gaps[drug.first] == " "
    return is_led or (drug.stop < len(norms) and norms[drug.stop] in levels and note.tokens.gaps[drug.stop] == " ")


def is_per_litre(order: Order, hit: TokenSpan) -> bool:
    """ "110 г/л" is a laboratory's."""
    return order.kind(hit.stop - 2) == Kind.SLASH and order.note.values.get(hit.stop - 1) == "L"


def is_numbered_period(order: Order, token: int) -> bool:
    """ "Day 3" dates an order, while "days 1-21" is its schedule."""
    return bool(_NUMBERED_PERIOD.match(order.note.kinds, token))


def is_wait(order: Order, length: TokenSpan, lead: Words) -> bool:
    """ "After 5 days" is a wait, but "after 5 days of it" is a course."""
    is_led = lead.say("delays", 1) or lead.say("waits", 1)
    return (is_led or is_offset(order.note, length)) and order.kind(length.stop) != Kind.OF


def is_per_hours(note: Note, slash: int) -> bool:
    """Whether the "/24h" of "21 mg/24h", or the "per 16 hours" of a patch, starts here."""
    found = _PER_PERIODS.match(note.kinds, slash) if slash > 0 else None
    return found is not None and note.values[found.start("period")] == "h"


def is_offset(note: Note, length: TokenSpan) -> bool:
    """Whether a length of time places a dose, as in "48 hours after contrast", unlike in "5 days after meals"."""
    if not vocabulary_of(note.language).words(note.tokens.norms[length.stop : length.stop + 1]).say("offsets"):
        return False
    is_led = note.kinds[max(length.first - 4, 0) : length.first].rstrip(Kind.CONTINUED).endswith((Kind.FOR, Kind.TIMES))
    return not is_led and (note.values.get(length.stop - 1) in ("min", "h") or not is_by_meal(note, length))


def is_by_meal(note: Note, length: TokenSpan) -> bool:
    return not {Kind.MEALS, Kind.WHEN}.isdisjoint(note.kinds[length.stop : length.stop + 2])
