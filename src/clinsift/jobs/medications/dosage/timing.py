"""Reading when a drug is taken: each part of a frequency by itself, and then what the parts come to together."""

import re
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.phrase import Phrase, Range, UnreadableError, period_of
from clinsift.jobs.medications.dosage.times import with_time
from clinsift.jobs.medications.dosage.types import Frequency
from clinsift.jobs.medications.dosage.units import HOURS, per_day
from clinsift.jobs.medications.reading.kinds import Kind

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAILY = Frequency(1, 1, "d")

BOTH_WAYS = "it is taken both regularly and as needed"
_TWO_READINGS = "the frequency has more than one reading"
_TWO_FREQUENCIES = "two frequencies are given"
_USUAL_HOURS = (2, 3, 4, 6, 8, 12, 24)
SCHEME_TIMES, _LARGEST_SCHEME_COUNT = ("morning", "noon", "evening", "night"), 6
_PERIODS = (Kind.PERIOD, Kind.DAILY, Kind.PERIODIC, Kind.WHEN)
_HYPHENATED = grammar.pattern('"to" PERIODIC')
_HOW_OFTEN = grammar.pattern("once_or_twice | so_many_times | times_so_many | range [PERIOD WHEN]")


class Joint(Enum):
    """What stands between two parts of a frequency."""

    NONE = auto()
    COMMA = auto()
    AND = auto()
    OR = auto()  # also the "to" of a range


class Timing(NamedTuple):
    frequency: Frequency | None = None
    loose: bool = False  # the frequency is a bare "daily", which says nothing of how often in the day
    when: tuple[str, ...] = ()
    recurs: bool = False  # "every evening" and "nightly", unlike "at 2 am"
    weekdays: tuple[str, ...] = ()
    other_days: bool = False
    scheme: tuple[tuple[str, float], ...] = ()  # times of day with their counts
    as_needed: bool = False
    single: bool = False
    times: float | None = None  # with no period: "once", "x 2", "3 doses"
    divided: float | None = None  # 0 when the number of doses is not given
    doubt: str | None = None


NO_TIMING = Timing()


@lru_cache(maxsize=4096)
def read_timing(phrase: Phrase, earlier: Timing = NO_TIMING, joint: Joint = Joint.NONE) -> Timing:
    """Add what a frequency hit says to what is known already."""
    timing, position = earlier, 0
    # Within a frequency "8:30" is a time of day, as it is after "and".
    for found in grammar.FREQUENCY_PART.finditer(Kind.AND + phrase.kinds, 1):
        first, stop = found.start() - 1, found.end() - 1
        part, between = phrase.part(first, stop), phrase.part(position, first)
        if part.has(Kind.UNCLEAR_FREQUENCY, Kind.VAGUE) or (part.has(Kind.OTHER) and part.has(Kind.WEEKDAY)):
            said = Timing(doubt=_TWO_READINGS)
        else:
            said = _READERS[str(found.lastgroup)](part)
        if position:
            joint = _joint(between, is_in_list=len(timing.when) > 1)
        timing, position = _joined(timing, said, joint), stop
    return timing


def _joint(between: Phrase, *, is_in_list: bool) -> Joint:
    if between.has(Kind.RANGE, Kind.OR):
        return Joint.OR
    if between.has(Kind.AND, Kind.SLASH):
        return Joint.COMMA if between.values == (",",) and not is_in_list else Joint.AND
    return Joint.NONE


def _joined(earlier: Timing, later: Timing, joint: Joint) -> Timing:
    timing = _with_frequency(earlier, later.frequency, later.loose, joint) if later.frequency else earlier
    when = earlier.when
    for time in later.when:
        when = when if when and joint is Joint.OR else with_time(when, time, is_listed=joint is Joint.AND)
    return timing._replace(
        when=when,
        recurs=earlier.recurs or later.recurs,
        weekdays=earlier.weekdays + later.weekdays,
        other_days=earlier.other_days or later.other_days,
        scheme=later.scheme or earlier.scheme,
        as_needed=earlier.as_needed or later.as_needed,
        single=earlier.single or later.single,
        times=later.times or earlier.times,
        divided=earlier.divided if later.divided is None else later.divided,
        doubt=later.doubt or timing.doubt or _clash(earlier, later, joint),
    )


def _clash(earlier: Timing, later: Timing, joint: Joint) -> str | None:
    """Name what two parts say that one schedule cannot hold."""
    if joint is Joint.OR and ((earlier.when and later.when) or (earlier.frequency and later.when)):
        return "the times of day are alternatives"
    if joint in (Joint.AND, Joint.OR) and later.as_needed and (earlier.frequency or earlier.when):
        return BOTH_WAYS
    if joint is Joint.AND and earlier.frequency and not earlier.when and later.when not in ((), ("night",)):
        return "a time of day may be extra to the frequency"
    if (earlier.scheme and later.scheme) or (earlier.times and later.times and earlier.times != later.times):
        return _TWO_FREQUENCIES
    return None


def _with_frequency(timing: Timing, later: Frequency, is_loose: bool, joint: Joint) -> Timing:
    """ "Daily" adds nothing to "every 6 hours". Before it, it may say that the amount is the day's."""
    earlier = timing.frequency
    if earlier is None or (earlier == later and joint is not Joint.OR):
        return timing._replace(frequency=later, loose=is_loose and (earlier is None or timing.loose))
    is_same_period = (earlier.period, earlier.unit) == (later.period, later.unit)
    if joint is Joint.OR and is_same_period and earlier.times < later.times:
        return timing._replace(frequency=replace(earlier, times_max=later.times), loose=False)
    if is_loose and joint in (Joint.NONE, Joint.COMMA) and per_day(earlier):
        return timing
    is_on_some_days = later.unit == "wk" and later.times > 1
    if timing.loose and joint is Joint.NONE and (timing.divided is not None or is_on_some_days):
        return timing._replace(frequency=later, loose=False)  # "daily divided bid", "daily five days a week"
    is_narrowed = earlier == DAILY and joint is not Joint.OR and per_day(later)  # "OD bid": the right eye, twice daily
    return timing._replace(frequency=later if is_narrowed else earlier, loose=False, doubt=_TWO_FREQUENCIES)


def _scheme(part: Phrase) -> Timing:
    """Read "1-0-1": the units to take in the morning, at noon, in the evening and, if there is a fourth, at night."""
    edges = [-1, *(at for at, kind in enumerate(part.kinds) if kind == Kind.RANGE), None]
    counts = [part.part((left or 0) + 1, right).as_count()[0] for left, right in pairwise(edges)]
    if not 0 < max(counts) <= _LARGEST_SCHEME_COUNT:
        raise UnreadableError
    return Timing(scheme=tuple((when, count) for when, count in zip(SCHEME_TIMES, counts, strict=False) if count))


def _counted(part: Phrase) -> Timing:
    """Read "twice a day" or "five days a week". A language's word for "times" may imply a period: "2 р" is daily."""
    found = _HOW_OFTEN.match(part.kinds)
    split = found.end() if found else 0
    times = _times(part.part(0, split))
    if part.part(0, split).values_of(Kind.PERIOD) not in ([], ["d"]):  # "10 minutes a day"
        return Timing(_in_period((1.0, None), part.part(split)), doubt=_TWO_READINGS)
    if part.part(split).has(*_PERIODS):
        period = part.part(split)  # "twice a night" names the time of day too
        return Timing(_in_period(times, period), when=tuple(period.values_of(Kind.WHEN)))
    if implied := next(filter(HOURS.__contains__, part.values_of(Kind.TIMES)), None):
        return Timing(Frequency(times[0], 1.0, implied, times[1]))
    return Timing(times=times[0], doubt=_TWO_READINGS if times[1] or not times[0] else None)


def _times(part: Phrase) -> Range:
    counts = [*map(float, part.values_of(Kind.COUNT_TIMES)), *part.numbers()]
    return min(counts), max(counts) if len(counts) > 1 else None


def _in_period(times: Range, period: Phrase) -> Frequency:
    length, length_max = period.as_range() if period.numbers() else (1.0, None)
    length = next(map(float, period.values_of(Kind.OTHER)), length)
    size, unit = period_of("d" if period.has(Kind.WHEN) else period.values_of(*_PERIODS)[-1])
    if not (times[0] and length) or len(set(period.values_of(Kind.PERIOD))) > 1:
        raise UnreadableError
    return Frequency(times[0], length * size, unit, times[1], length_max and length_max * size)


def _interval(part: Phrase) -> Timing:
    return Timing(_in_period((1.0, None), part), when=tuple(part.values_of(Kind.WHEN)))


def _named(part: Phrase) -> Timing:
    """Read "b.i.d.", "weekly" or "a day"."""
    if part.has(Kind.FREQUENCY):
        times, period, unit = re.split("[/ ]", part.values[0])
        return Timing(Frequency(float(times), float(period), unit))
    frequency = _in_period((1.0, None), part)
    return Timing(frequency, loose=frequency == DAILY, when=tuple(part.values_of(Kind.WHEN)))


def _hourly(part: Phrase) -> Timing:
    """ "2 weekly" is every two weeks in Britain, and two tablets a week elsewhere."""
    frequency = _in_period((1.0, None), part)
    is_several = (frequency.period_max or frequency.period) != 1
    is_unclear = is_several and frequency.unit != "h" and not _HYPHENATED.search(part.kinds)
    return Timing(frequency, doubt=_TWO_READINGS if is_unclear else None)


def _uk_interval(part: Phrase) -> Timing:
    length = part.part(part.kinds.index(Kind.DIGITS)).as_duration()
    if not (length and length.value):
        raise UnreadableError
    return Timing(Frequency(1.0, length.value, str(length.unit)))


def _bare_interval(part: Phrase) -> Timing:
    hours, hours_max = part.as_range()
    doubt = None if (hours_max or hours) in _USUAL_HOURS else _TWO_READINGS
    return Timing(Frequency(1.0, hours or 1.0, "h", None, hours_max), doubt=doubt)


def _days(part: Phrase) -> Timing:
    days = " ".join(part.values_of(Kind.WEEKDAY)).split()
    if part.has(Kind.RANGE) and len(days) == 2:
        low, high = map(WEEK.index, days)
        days = [WEEK[day % 7] for day in range(low, high + 1 + 7 * (high < low))]
    if part.has(Kind.EXCEPT):
        days = [day for day in WEEK if day not in days]
    return Timing(weekdays=tuple(days), other_days=part.has(Kind.OTHER_DAYS))


def _time_of_day(part: Phrase) -> Timing:
    """A part of the day, or a clock time as HH:MM."""
    named = "".join(part.values_of(Kind.WHEN, Kind.MEALS, Kind.CLOCK))
    if not part.has(Kind.DIGITS):
        return Timing(when=(named,), recurs=part.has(Kind.EVERY, Kind.MEALS))
    hour, minute, *_ = *map(int, part.numbers()), 0
    if named and hour <= 12:
        is_late = named != "morning" and (named != "night" or 6 <= hour < 12) and (named != "noon" or not 9 < hour < 12)
        hour = hour % 12 + 12 * is_late
    if hour > 24 or minute > 59:
        raise UnreadableError
    return Timing(when=(f"{hour % 24:02}:{minute:02}",), recurs=part.has(Kind.EVERY))


def _doses(part: Phrase) -> Timing:
    if part.numbers() == [1]:
        return Timing(single=True, times=1)
    return Timing(doubt="the multiplier may count tablets, doses or days")


def _divided(part: Phrase) -> Timing:
    """A word that only means "intakes" divides nothing without a number: "в 3 приема", but "после приема пищи"."""
    if numbers := part.numbers():
        return Timing(divided=numbers[0], doubt=_TWO_READINGS if numbers[1:] else None)
    return NO_TIMING if "intakes" in part.values else Timing(divided=0)


# The reading of each rule in `grammar.FREQUENCY_PARTS`.
_READERS: dict[str, Callable[[Phrase], Timing]] = {
    "scheme": _scheme,
    "counted": _counted,
    "days_per_period": _counted,
    "interval": _interval,
    "uk_interval": _uk_interval,
    "hourly": _hourly,
    "bare_interval": _bare_interval,
    "named": _named,
    "per_period": _named,
    "days": _days,
    "time_of_day": _time_of_day,
    "as_needed": lambda part: Timing(as_needed=True),
    "single": lambda part: Timing(single=True),
    "doses": _doses,
    "divided": _divided,
}
