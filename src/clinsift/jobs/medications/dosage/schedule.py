"""What a step's timing means once the whole order has been read: once or daily, one intake or the day's total."""

from collections.abc import Sequence

from clinsift.jobs.medications.dosage.amounts import Amount
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.steps import Step
from clinsift.jobs.medications.dosage.types import Frequency, Quantity
from clinsift.jobs.medications.dosage.units import DOSES, HOURS
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

_EITHER = "the weekday may be a date, or a weekly schedule"
_ONE_OFF = frozenset({"started", "changed", "stopped", "held", "past", "planned"})
ONCE_OR_DAILY = "it may be taken once, or each day"
_SPREAD_COUNT = 3  # so many tablets "a day" are seldom taken at once


def settle_schedule(order: Order, step: Step) -> None:
    if step.timing.times:
        _settle_times(order, step)
    elif len(step.timing.when) == 1:
        _settle_lone_time(order, step)
    timing = step.timing
    if timing.divided is not None and step.count and not step.amounts:  # "3 tablets daily in divided doses"
        low, high = step.count
        step.amounts, step.count = [Amount(Quantity(low, f"{{{step.form or 'unit'}}}", high))], None
    is_only_daily = timing.loose and not (timing.when or timing.single or timing.times) and timing.divided is None
    if is_only_daily and len(step.amounts) == 1:
        _settle_day_total(order, step)
    length, frequency = step.duration, step.timing.frequency
    if length and frequency and _is_within_interval(length, frequency):
        if length.unit in ("min", "h"):  # "for 12 hours daily" is no course
            step.duration, step.given_over = None, length
        else:  # "for 5 days every 3 months"
            order.doubts.append("the course may repeat")


def _is_within_interval(length: Quantity, frequency: Frequency) -> bool:
    hours = length.value * HOURS[length.unit] if length.unit in HOURS else None
    return hours is not None and hours * frequency.times < frequency.period * HOURS[frequency.unit]


def _settle_times(order: Order, step: Step) -> None:
    """ "Once nightly" is daily, "once" is a single dose, and "twice" has lost its period or counts past doses."""
    timing, times = step.timing, step.timing.times or 1
    if timing.frequency:
        if times > 1 or timing.single:
            order.doubts.append("two frequencies are given")
    elif timing.weekdays or (timing.when and (timing.recurs or len(timing.when) > 1) and not timing.single):
        if times > 1:
            step.timing = timing._replace(frequency=Frequency(times, 1, "d"))
    elif times == 1:
        step.timing = timing._replace(single=True)
        if timing.when and not timing.single and order.status != "past":
            order.doubts.append(ONCE_OR_DAILY)
    elif order.status == "past" and not step.duration:
        step.duration = Quantity(times, DOSES)
    else:
        order.doubts.append("a frequency could not be read")


def _settle_lone_time(order: Order, step: Step) -> None:
    """ "She had 5 mg at 2 am" is no daily order, and "was given 5 mg in the evening" may be none."""
    timing, opening = step.timing, order.note.sentence_bounds(order.drug.first)[0]
    if timing.frequency or timing.recurs or timing.weekdays or timing.as_needed or timing.single or step.duration:
        return
    words = order.words(opening, max(step.first_dose, order.drug.stop + NEAR))
    is_given = words.say("one_off") and not words.say("so_far")
    if is_given and timing.when[0][0].isdecimal():
        step.timing = timing._replace(single=True)
    elif order.status == "past" and (is_given or timing.when[0][0].isdecimal()):
        order.doubts.append(ONCE_OR_DAILY)


def _settle_day_total(order: Order, step: Step) -> None:
    """ "20 mg/kg per day" and "200 мг в сутки" do not say how often it is taken."""
    timing, (amount,) = step.timing, step.amounts
    count = max(filter(None, step.count or ()), default=0)
    if amount.quantity.per or amount.quantity.unit == "%" or amount.per_period:
        return
    if not count and (step.is_day_total or (step.is_a_day and str(amount.quantity.unit).endswith(("/kg", "/m2")))):
        step.amounts, step.timing = [amount._replace(per_period="d")], timing._replace(frequency=None, loose=False)
    elif count > 1 and step.is_day_total:
        step.timing = timing._replace(divided=0)
    elif count >= _SPREAD_COUNT and step.is_a_day:
        order.doubts.append("the amount may be for the day or for each time")


def settle_weekdays(order: Order, steps: list[Step], pieces: Sequence[TokenSpan]) -> None:
    """Take a weekday that dates the order ("twice daily from Monday") out of the steps' schedules."""
    named = [step for step in steps if step.timing.weekdays]
    has_other_days = any(step.timing.other_days for step in steps)
    if has_other_days and not named:
        order.doubts.append("it is unclear which the other days are")
    if has_other_days or not named:
        return
    days = [at for piece in pieces for at in range(piece.first, piece.stop) if order.kind(at) == Kind.WEEKDAY]
    timing = named[0].timing
    is_weekly = timing.frequency is not None and timing.frequency.unit in ("wk", "mo")
    if is_weekly or any(order.words(at - 1, at + 1).say("recurring") for at in days):
        return
    is_one_day = len(named) == len(timing.weekdays) == 1
    if doubt := _date_doubt(order, named[0], is_one_day, is_led=order.says("day_leads", days[0] - 1)):
        order.doubts.append(doubt)


def _date_doubt(order: Order, step: Step, is_one_day: bool, *, is_led: bool) -> str | None:
    if not is_one_day:
        return _EITHER if is_led else None
    if not is_led and order.status not in _ONE_OFF:
        return _EITHER if step.timing.frequency else None
    step.timing = step.timing._replace(weekdays=())
    if order.status in ("started", "changed", "current"):
        return "it starts or ends on a named day" if is_led else _EITHER
    return None
