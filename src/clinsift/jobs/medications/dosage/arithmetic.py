"""The arithmetic of a regimen: how often each step is taken, and how much that makes in a day."""

from collections.abc import Sequence
from dataclasses import replace

from clinsift.jobs.medications.dosage.amounts import Amount
from clinsift.jobs.medications.dosage.intake import intake_of
from clinsift.jobs.medications.dosage.steps import Step
from clinsift.jobs.medications.dosage.times import MEALS, intakes
from clinsift.jobs.medications.dosage.timing import DAILY, WEEK, Timing
from clinsift.jobs.medications.dosage.types import Dosage, Frequency, Quantity
from clinsift.jobs.medications.dosage.units import DOSES, is_rate, per_day, scaled
from clinsift.jobs.medications.dosage.units import comparable as comparable

_MOST_INTAKES = 12


def to_dosage(steps: Sequence[Step], doubts: list[str]) -> tuple[Dosage, ...]:
    named_days = {day for step in steps for day in step.timing.weekdays}
    dosages: list[Dosage] = []
    for step in steps:
        days = set(WEEK) - named_days if step.timing.other_days else step.timing.weekdays
        sequence = dosages[-1].sequence + (not step.concurrent) if dosages else 1
        dosage = _dosage(step, tuple(filter(days.__contains__, WEEK)), sequence, doubts)
        if step.concurrent and dosages:
            dosages[-1] = _beside(dosages[-1], dosage, step.added, doubts)
        dosages.append(_with_maximum(dosage, step.most_per_day, doubts) if step.most_per_day else dosage)
        if step.whole_day:
            _check_whole_day(step.whole_day, dosages, doubts)
    return tuple(dosage for dosage in dosages if dosage.dose or dosage != Dosage(sequence=dosage.sequence))


def daily_total(dosage: Sequence[Dosage]) -> Quantity | None:
    """The day's amount under the first step of a regimen, summed over the steps that run beside it."""
    amounts = [step.daily_dose for step in dosage if step.sequence == 1]
    if len(amounts) < 2:
        return amounts[0] if amounts else None
    known = [amount for amount in amounts if amount and not (amount.max or amount.components)]
    timed = all(step.when for step in dosage[1:] if step.sequence == 1)
    if not timed or len(known) < len(amounts) or len({amount.unit for amount in known}) > 1:
        return None
    return Quantity(round(sum(amount.value for amount in known), 9), known[0].unit)


def _dosage(step: Step, weekdays: tuple[str, ...], sequence: int, doubts: list[str]) -> Dosage:
    timing, when, routes = step.timing, step.timing.when, tuple(dict.fromkeys(step.routes))
    frequency = _frequency(timing, weekdays, doubts)
    strength, volume, dose, total = intake_of(step, doubts)
    count, count_max = step.count if step.count and not total else (None, None)
    if total:
        dose, frequency, daily = _shared_out(total, frequency, timing.divided, doubts)
        if dose and str(dose.unit).startswith("{"):
            count, count_max, dose, daily = dose.value, dose.max, None, None
    else:
        daily = None if weekdays or not dose else _daily(step, dose, frequency)
        if timing.loose and len(when) > 1 and dose and (count is None or step.is_a_day or step.is_day_total):
            doubts.append("the amount may be for the day or for each time")
    return Dosage(
        strength=strength,
        count=count,
        count_max=count_max,
        volume=volume,
        dose=dose,
        form=step.form,
        route=routes[0] if routes else None,
        other_routes=routes[1:],
        frequency=frequency,
        when=when,
        weekdays=weekdays,
        single_dose=timing.single and not frequency,
        duration=step.duration,
        as_needed=timing.as_needed,
        daily_dose=None if timing.as_needed else daily,
        sequence=sequence,
        given_over=step.given_over,
    )


def _daily(step: Step, dose: Quantity, frequency: Frequency | None) -> Quantity | None:
    times = None if step.timing.doubt or step.open_daily or is_rate(dose) else per_day(frequency)
    return scaled(dose, *times) if times else None


def _shared_out(
    total: Amount, frequency: Frequency | None, divided: float | None, doubts: list[str]
) -> tuple[Quantity | None, Frequency | None, Quantity | None]:
    """Return the dose, the frequency and the daily dose that follow from a total per period."""
    if total.per_period not in (None, "d"):
        doubts.append("the amount is per week or month, and may be split")
        return total.quantity, frequency or Frequency(1, 1, str(total.per_period)), None
    least, most = per_day(frequency) or (0, None)
    times = divided or (0 if most else least)
    if divided and not (frequency and frequency.times > 1):
        frequency = Frequency(divided, 1, "d")
    if divided == 0 and times == 1:
        return None, None, total.quantity
    if times > 1 and divided is None:
        doubts.append("a daily amount was divided among the intakes")
    return scaled(total.quantity, 1 / times) if times else None, frequency, total.quantity


def _beside(earlier: Dosage, later: Dosage, is_added: bool, doubts: list[str]) -> Dosage:
    """Check a step against the one that runs beside it, and return the earlier as it then stands."""
    if later.as_needed and earlier.frequency and not earlier.as_needed:
        return earlier
    is_placed = earlier.when or earlier.weekdays or (is_added and earlier.frequency)
    are_apart = is_placed and (later.when or later.weekdays)
    same_days = earlier.weekdays == later.weekdays or not set(earlier.weekdays).isdisjoint(later.weekdays)
    if not are_apart or (same_days and not (later.when and set(earlier.when).isdisjoint(later.when))):
        doubts.append("several doses are given")
    elif bool(earlier.weekdays) != bool(later.weekdays):
        doubts.append("the dose varies from day to day")
    if later.when and earlier.when and earlier.frequency and earlier.frequency.times > intakes(earlier.when):
        doubts.append("the times of day may restate the frequency")
        return replace(earlier, daily_dose=None)
    return earlier


def _frequency(timing: Timing, weekdays: tuple[str, ...], doubts: list[str]) -> Frequency | None:
    frequency, when = timing.frequency, timing.when
    if doubt := timing.doubt or (frequency and _frequency_doubt(timing, frequency, weekdays)):
        doubts.append(doubt)
    if when == (MEALS, "night") and frequency == Frequency(3, 1, "d"):
        frequency = Frequency(4, 1, "d")
    elif when and not timing.single and (frequency is None or (frequency == DAILY and MEALS not in when)):
        frequency = Frequency(intakes(when), 1, "d")
    if weekdays and (frequency is None or (frequency.period, frequency.unit) == (1, "d")):
        return Frequency(len(weekdays) * (frequency.times if frequency else 1), 1, "wk")
    if weekdays and frequency == Frequency(1, 1, "wk"):
        return Frequency(len(weekdays), 1, "wk")
    return frequency


def _frequency_doubt(timing: Timing, frequency: Frequency, weekdays: tuple[str, ...]) -> str | None:
    """Check a frequency against the days and the times of day that are named."""
    least, most = per_day(frequency) or (None, None)
    is_weekly = frequency.unit in ("wk", "mo") and frequency.times in (1, len(weekdays))
    if weekdays and not is_weekly and (frequency.period, frequency.unit) != (1, "d"):
        return "the weekdays and the frequency do not agree"
    if least and frequency.unit == "d" and (most or least) > _MOST_INTAKES:
        return "the frequency is unlikely"
    return _times_doubt(timing, least, most) if timing.when else None


def _times_doubt(timing: Timing, least: float | None, most: float | None) -> str | None:
    named = intakes(timing.when)
    if timing.when == (MEALS,) or (timing.when == (MEALS, "night") and least in (3, 4)):
        return None
    if timing.when == ("night",) and least and least > 1 and not (timing.as_needed or timing.times):
        return "a bedtime dose may be extra to the frequency"
    fits = named == 1 if least is None else least <= named <= (most or least) or (timing.as_needed and named < least)
    return None if fits or timing.loose else "the times of day and the frequency do not agree"


def _in_dose_unit(amount: Quantity, dosage: Dosage) -> Quantity:
    """Turn so many tablets, or doses, into the amount that they hold."""
    each = dosage.dose if amount.unit == DOSES else dosage.strength
    is_known = each and not each.per and each.unit != "%" and (amount.unit == DOSES or not each.max)
    if not str(amount.unit).startswith("{"):
        return amount
    if each and is_known:
        return scaled(_highest(each), amount.value, amount.max)
    return replace(amount, unit=f"{{{dosage.form}}}") if amount.unit == "{unit}" and dosage.form else amount


def _highest(quantity: Quantity) -> Quantity:
    parts = tuple(map(_highest, quantity.components))
    return replace(quantity, value=quantity.max or quantity.value, max=None, components=parts)


def _check_whole_day(stated: Quantity, dosages: Sequence[Dosage], doubts: list[str]) -> None:
    last = dosages[-1]
    daily = daily_total([replace(dosage, sequence=1) for dosage in dosages if dosage.sequence == last.sequence])
    stated = _in_dose_unit(stated, last)
    if last.count and not last.dose and (times := per_day(last.frequency)):
        daily = Quantity(last.count * times[0], stated.unit)
    is_relative = "/" in str(stated.unit) and (daily is None or daily.unit != stated.unit)
    if not (last.as_needed or is_relative) and (daily is None or comparable(daily) != comparable(stated)):
        doubts.append("the day's amount and the schedule do not agree")


def _with_maximum(dosage: Dosage, stated: Quantity, doubts: list[str]) -> Dosage:
    most, least = _in_dose_unit(_highest(stated), dosage), dosage.daily_dose or dosage.dose
    if least and (limit := comparable(most))[2] == (taken := comparable(least))[2] and taken[0] > limit[0]:
        doubts.append("the dose is above the stated maximum")
    return replace(dosage, max_daily_dose=most)
