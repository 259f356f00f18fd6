"""A patient's current observations: of all the readings, those that are no target, no slip and not an earlier one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from clinsift.jobs.handover.clinical.amounts import OVER, TO
from clinsift.jobs.handover.clinical.measures import OXYGEN, Ranges, abnormality, measures
from clinsift.jobs.handover.clinical.readings import Reading, find_readings
from clinsift.jobs.handover.entries import CORRECTED
from clinsift.jobs.handover.words.numbers import number_at
from clinsift.jobs.handover.words.transcript import COMMA, JOINED, STOP, Transcript

_REACH = 20
_TOTALS = frozenset({"urine_output", "drain_output", "emesis"})  # "400 ml overnight" is still the latest total
_SEVERAL = "more than one reading was said"

# When a reading was taken, as far as the words say.
EARLIER, PAST_TENSE, UNDATED, NOW = range(4)


class _Dated(NamedTuple):
    reading: Reading
    when: int


def current_readings(
    said: Transcript, stretches: Sequence[tuple[int, int]], taken: set[int], ranges: Ranges
) -> list[Reading]:
    """Return one reading for each measure, in text order. A blood pressure gives two."""
    latest: dict[str, _Dated] = {}
    for first, stop in stretches:
        for reading, when in _dated(said, _corrected(said, find_readings(said, first, stop, taken)), first, stop):
            if when != EARLIER and not _is_target(said, reading, first) and not _is_weaned(said, reading, when, stop):
                for own in _values(said, reading, ranges):
                    latest[own.measure.name] = _later(latest.get(own.measure.name), _Dated(own, when))
    systolic, diastolic = (latest[name].reading if name in latest else None for name in ("systolic", "diastolic"))
    if systolic and diastolic and diastolic.amount.tie and systolic.first > diastolic.first:
        del latest["diastolic"]  # it is half of an older pressure
    return sorted((dated.reading for dated in latest.values()), key=lambda reading: reading.amount.first)


def _dated(said: Transcript, readings: list[Reading], first: int, stop: int) -> Iterator[_Dated]:
    floors, limits = [first, *(one.stop for one in readings)], [*(one.first for one in readings[1:]), stop]
    is_old_list = False
    for reading, floor, limit in zip(readings, floors, limits, strict=False):
        is_listed = floor > first and reading.first - floor < 2 and STOP not in said.marks[floor : reading.first + 1]
        is_old_list = is_old_list if is_listed else _follows_earlier(said, reading.first, floor)
        when = _when(said, reading, floor, limit)
        if when != NOW and said.says_any(reading.stop, min(limit, said.sentence_stop(reading.stop, 8)), "passed"):
            reading.review.append("may be an earlier reading")
        is_old = is_old_list and when != NOW and not said.says_any(floor, reading.stop, "present")
        yield _Dated(reading, EARLIER if is_old else when)


def _is_slip(said: Transcript, stop: int, at: int) -> bool:
    is_plain = bool(said.cues_in(stop, at + 1, "correction"))
    return is_plain or (at > stop and said.is_number(at) and said.says(at - 1, "no"))


def _corrected(said: Transcript, readings: list[Reading]) -> list[Reading]:
    """Leave out the 88 of "88, sorry, 98" and of "98, not 88", and the pulse of "pulse 18, sorry, resps 18"."""
    readings = [reading for reading in readings if not said.says(reading.amount.first - 1, "not")]
    kept = []
    for reading, following in zip_longest(readings, readings[1:]):
        at = said.past(reading.stop, "before_slip")
        is_slip = _is_slip(said, reading.stop, at)
        if is_slip and following and following.first - at <= 6:
            is_partial = reading.amount.tie == OVER and following.amount.tie != OVER
            if following.measure.name == reading.measure.name and is_partial:
                following.amount, following.first, following.review = reading.amount, reading.first, [CORRECTED]
            if following.measure.name == reading.measure.name or following.amount.value == reading.amount.value:
                following.first = min(following.first, reading.first)
                continue
        if is_slip and said.has_number(at, min(at + 5, following.first if following else at + 5)):
            reading.review.append(CORRECTED)
        kept.append(reading)
    return kept


def _is_target(said: Transcript, reading: Reading, floor: int) -> bool:
    """ "Keep sats above 92", "call if the pulse is 130", "88 to 92 is the target"."""
    at, first = reading.amount.first, reading.first
    if _is_limit(said, reading) and not _is_bound(said, reading):
        return True
    for back in reversed(range(max(said.sentence_start(at, _REACH), floor), at)):
        if said.says(back, "targets") or (said.says(back, "conditions") and not _is_circumstance(said, back, first)):
            return True
        is_order = said.says(back, "ordering") and not said.says(back - 1, "reporting")
        if is_order and not said.says_any(back, at, "results"):
            return not said.opens_phrase(back, "watching")
        opens_statement = said.says(back, "now") or said.says(back, "but") or said.says(back, "being_on")
        if opens_statement or (back <= first and _opens_clause(said, back)):
            return False
    return False


def _is_limit(said: Transcript, reading: Reading) -> bool:
    """ "Above 92", "up 2 kg", "38 or more", or a range that is named as a target."""
    at, stop = reading.amount.first, reading.stop
    return (
        said.follows_phrase(at, "limits")
        or said.between(at).strip()[-1:] in ("<", ">", "≤", "≥")
        or said.follows_phrase(at, "changes")
        or said.opens_phrase(reading.amount.stop, "open_ends")
        or (said.goes_on_with(stop, "copulas") and said.says_any(stop, stop + 4, "targets"))
        or (reading.amount.tie == TO and said.says_before(at, _REACH, "targets"))
    )


def _is_bound(said: Transcript, reading: Reading) -> bool:
    """ "Sats haven't been above 90" and "have stayed under 90" report, where "should not go above" orders."""
    at = reading.amount.first
    return said.follows_phrase(at, "limits") and said.says_any(reading.first, at, "perfect")


def _is_weaned(said: Transcript, reading: Reading, when: int, limit: int) -> bool:
    """ "Was on 4 litres, and is now on room air"."""
    if reading.measure.name not in OXYGEN or when == NOW:
        return False
    places = (at for at in range(reading.stop, min(limit, reading.stop + _REACH)) if said.opens_phrase(at, "no_oxygen"))
    return any(when == PAST_TENSE or said.says_any(at - 5, at + 4, "now") for at in places)


def _is_circumstance(said: Transcript, at: int, first: int) -> bool:
    """ "Sats, when I checked, were 88" sets no condition."""
    return said.says(at, "when") and (at > first or said.says_any(at, first, "results"))


def _opens_clause(said: Transcript, at: int) -> bool:
    """After "call if the pulse is 130, systolic 90" or "aim for", a comma or a subject opens nothing new."""
    if said.says(at - 1, "conditions") or said.says(at - 1, "ordering") or said.says(at - 1, "targets"):
        return False
    is_listed = said.says_before(at, _REACH, "if") and not said.says_before(at, 1, "now")
    return not is_listed and (said.marks[at] == COMMA or said.concepts[at] == "subject")


def _when(said: Transcript, reading: Reading, floor: int, limit: int) -> int:
    """Look at the words from the last reading, or the clause's start, to the next pause."""
    at, start, stop = reading.amount.first, reading.amount.first, reading.stop
    while start > max(floor, at - _REACH) and said.marks[start] != STOP and not _parts(said, start, reading.first):
        start -= 1
    while stop < min(limit, reading.stop + 5) and said.runs_on(stop) and not said.says(stop, "ends_reading"):
        stop += 1
    stop += stop < limit and said.goes_on_with(stop, "now") and not said.runs_on(stop + 1)
    if said.follows_phrase(at, "former_leads") and reading.amount.tie != TO:
        return EARLIER
    if said.says_any(start, stop, "now"):
        return NOW
    is_new = said.follows_phrase(at, "new_leads")
    if _is_earlier(said, start, stop):
        return PAST_TENSE if reading.measure.name in _TOTALS and not is_new else EARLIER
    if is_new:
        return NOW
    return PAST_TENSE if said.says_any(start, at, "past_verbs") else UNDATED


def _parts(said: Transcript, at: int, name: int) -> bool:
    return said.says(at, "but") or (at <= name and (said.marks[at] == COMMA or said.says(at, "and")))


def _is_earlier(said: Transcript, first: int, stop: int) -> bool:
    return any(said.opens_phrase(at, "earlier") and not said.says(at - 1, "since") for at in range(first, stop))


def _follows_earlier(said: Transcript, at: int, floor: int) -> bool:
    """ "On admission, pulse 130, BP 80/40" dates the whole list."""
    start = max(said.sentence_start(at, 4), floor)
    is_fronted = start > floor or said.marks[start] == STOP
    return is_fronted and _is_earlier(said, start, at) and not said.says_any(start, at, "but")


def _values(said: Transcript, reading: Reading, ranges: Ranges) -> Iterator[Reading]:
    """Yield the reading with one value: each half of a pressure, or the end of a range that matters."""
    amount, name = reading.amount, reading.measure.name
    is_plural = said.mark(amount.stop) == JOINED and said.says(amount.stop, "plural_endings")  # "the 80s"
    if amount.tie == TO:
        is_change = said.follows_phrase(amount.first, "former_leads")
        is_first = not is_change and abnormality(name, amount.value, reading.unit, ranges) == "low"
        reading.amount = amount._replace(value=amount.value if is_first else amount.second)
        reading.review += ["a range was said"] * (not is_change)
    elif said.says(amount.stop - 1, "decades") or is_plural:
        reading.review.append("only a rough value was said")
    elif _is_bound(said, reading):
        reading.review.append("only a bound was said")
    elif _runs_into_number(said, reading):
        reading.review.append("another number follows: check the value")
        if name == "temperature" and (tenths := number_at(said, reading.stop)) and tenths.value < 10:
            reading.amount, reading.stop = amount._replace(value=amount.value + tenths.value / 10), tenths.stop
    yield reading
    if amount.tie == OVER and name == "systolic":
        yield replace(reading, measure=measures()["diastolic"][0], amount=amount._replace(value=amount.second))


def _runs_into_number(said: Transcript, reading: Reading) -> bool:
    """ "Thirty eight five", "7 pounds 4"."""
    is_split = reading.measure.name in ("temperature", "weight", "glucose") and isinstance(reading.amount.value, int)
    return is_split and said.runs_on(reading.stop) and said.is_number(reading.stop)


def _later(old: _Dated | None, new: _Dated) -> _Dated:
    """A reading said to be the present one wins. Between two that are dated alike, the last is a guess."""
    if old is None:
        return new
    if len({round(one.reading.amount.value * one.reading.measure.scale, 3) for one in (old, new)}) == 1:
        return old
    if old.when == new.when or (old.when, new.when) == (UNDATED, PAST_TENSE):
        new.reading.review = [*new.reading.review, _SEVERAL]
        return new
    if new.reading.review and old.when > new.when:
        old.reading.review = [*old.reading.review, _SEVERAL]
    return max(old, new, key=lambda dated: dated.when)
