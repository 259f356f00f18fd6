"""The steps of a regimen as the note gives them, and what each takes from its neighbours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from clinsift.jobs.medications.dosage.amounts import SEVERAL_AMOUNTS, Amount
from clinsift.jobs.medications.dosage.order import Order
from clinsift.jobs.medications.dosage.tablets import may_be_whole
from clinsift.jobs.medications.dosage.times import is_later
from clinsift.jobs.medications.dosage.timing import DAILY, NO_TIMING, SCHEME_TIMES, Timing
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.vocabulary import Words
from clinsift.learn.features.pairs import TokenSpan

_LONGEST_JOIN = 6  # words between two steps of one regimen


@dataclass(slots=True)
class Step:
    """What the note says about one step, before any arithmetic."""

    amounts: list[Amount] = field(default_factory=list)
    count: tuple[float, float | None] | None = None
    form: str | None = None
    routes: list[str] = field(default_factory=list)
    timing: Timing = NO_TIMING
    duration: Quantity | None = None
    given_over: Quantity | None = None
    most_per_day: Quantity | None = None  # a stated maximum
    whole_day: Quantity | None = None  # the day's amount, where it is stated beside the schedule
    superseded: bool = False
    added: bool = False  # the text says that it is taken as well as the step before it
    is_announced: bool = False  # a word such as "then" leads to it
    is_for_later_days: bool = False  # "thereafter"
    concurrent: bool = False  # runs beside the step before it
    restated: bool = False  # the count and the amount say the same thing: "40 mg (2 tablets)"
    is_per_unit: bool = False  # the amount is a strength: "5 mg tablets, 6 daily", "6 tablets of 5 mg"
    is_whole: bool = False  # the amount is that of all the units together: "2 tablets (650 mg total)"
    is_a_day: bool = False  # "a day" may mean in all, and not at once
    is_day_total: bool = False  # in this language it does
    only_total: bool = False
    open_daily: bool = False  # a maximum, or "while awake", stops the frequency from giving the day's total
    both_sides: bool = False  # "in each nostril"
    count_end: int = -1  # the token after the count
    first_dose: int = 0  # the token of the first amount or count

    def has_dose(self) -> bool:
        return bool(self.amounts or self.count)

    def is_scheduled(self) -> bool:
        timing = self.timing
        days = timing.weekdays or timing.other_days
        return bool(timing.frequency or timing.scheme or timing.when or days or self.duration or self.is_once())

    def is_once(self) -> bool:
        return self.timing.single or (self.timing.times == 1 and not self.timing.when)

    def is_empty(self) -> bool:
        has_length = self.duration or self.given_over or self.most_per_day
        return not (self.has_dose() or self.form or self.routes or has_length) and self.timing == NO_TIMING


def by_scheme(step: Step) -> list[Step]:
    """Turn "1-0-1" into a count with its times of day, and "2-0-1" into two steps side by side."""
    if not (scheme := dict(step.timing.scheme)):
        return _by_amounts(step)
    return [
        replace(part, count=(count * step.count[0], None) if step.count and count != 1 else step.count or (count, None))
        for count, part in _through_the_day(step, scheme)
    ]


def _through_the_day(step: Step, sizes: Mapping[str, float]) -> Iterator[tuple[float, Step]]:
    """Each distinct size, with a step for the times of day that have it. The steps run side by side."""
    for position, size in enumerate(dict.fromkeys(sizes.values())):
        timing = step.timing._replace(when=tuple(when for when in sizes if sizes[when] == size), recurs=True)
        is_further = position > 0
        yield (
            size,
            replace(step, timing=timing, concurrent=step.concurrent or is_further, added=step.added or is_further),
        )


def _by_amounts(step: Step) -> list[Step]:
    """ "6-8-6 units" and "5-0-10 mg" go through the day. "10-20-30 mg" and "2-4-6 units" may be a rising scale."""
    if len(step.amounts) != 1 or step.amounts[0].doubt != SEVERAL_AMOUNTS or step.count:
        return [step]
    (amount,), timing = step.amounts, step.timing
    sizes = [part.value for part in amount.quantity.components]
    if len(sizes) != 3 or amount.per_period or amount.quantity.per or timing.as_needed or not any(sizes):
        return [step]
    is_scheme = 0 in sizes[1:] or (amount.quantity.unit == "[iU]" and not sizes[0] < sizes[1] < sizes[2])
    if not is_scheme or timing.when not in ((), ("meals",)) or timing.frequency not in (None, DAILY):
        return [step]
    scheme = {when: size for when, size in zip(SCHEME_TIMES, sizes, strict=False) if size}
    unit = amount.quantity.unit
    return [replace(part, amounts=[Amount(Quantity(size, unit))]) for size, part in _through_the_day(step, scheme)]


def settle_counts(order: Order, steps: list[Step]) -> None:
    """In "15 mg 6 tablets" the amount may be that of all six, unless a later count takes it for its strength."""
    if any(step.count and not step.amounts for step in steps):
        return
    for step in steps:
        if step.count and not step.count[1] and not step.is_per_unit and len(step.amounts) == 1:
            step.restated |= may_be_whole(order, step.amounts[0].quantity, step.count[0], step.form)


def fill_gaps(steps: list[Step]) -> None:
    """Let each step take from its neighbours what it leaves unsaid: "40 mg daily for 3 days, then 20 for 3 days"."""
    for step, source in [*zip(steps[1:], steps, strict=False), *reversed(list(pairwise(steps)))]:
        step.routes, step.form = step.routes or source.routes, step.form or source.form
        if step.has_dose() or step.added or not source.added:  # a dose that is added is not that of the step before
            _fill_dose(step, source)
        changed = step.superseded != source.superseded
        if step.timing == NO_TIMING and (changed or (step.duration and source.duration)):
            step.timing = source.timing


def _fill_dose(step: Step, source: Step) -> None:
    unit = next(filter(None, (own.quantity.unit for own in source.amounts if not own.quantity.components)), None)
    for position, amount in enumerate(step.amounts):
        if amount.quantity.unit is None and not amount.quantity.components:
            step.amounts[position] = amount._replace(quantity=replace(amount.quantity, unit=unit))
    if step.amounts:
        return
    is_strength = len(source.amounts) > 1 or not (source.is_whole or source.restated)
    if not step.count:
        step.amounts, step.count = source.amounts, source.count
        step.is_whole, step.restated = source.is_whole, source.restated
    elif source.count:
        step.amounts = source.amounts[:1] if is_strength else []
    elif not (source.timing.frequency or source.timing.when):
        step.amounts = source.amounts


def settle_day_order(steps: list[Step]) -> None:
    """In "2 in the morning then 3 in the evening" the steps follow one another within each day."""
    for earlier, later in pairwise(steps):
        times, later_times = earlier.timing.when, later.timing.when
        is_same_course = not earlier.duration or (later.added and later.duration == earlier.duration)
        is_replaced = earlier.superseded or later.superseded
        is_open = is_same_course and not (is_replaced or earlier.timing.single or later.is_for_later_days)
        if times and later_times and is_open and not later.concurrent and is_later(later_times[0], times[-1]):
            later.concurrent = later.added = True
    for later, earlier in pairwise(reversed(steps)):
        if later.concurrent and later.timing.when and earlier.timing.when:
            earlier.duration = earlier.duration or later.duration


class Draft:
    """The steps while the pieces are being sorted into them. A `lead` is the words between a piece and the last."""

    def __init__(self, order: Order, pieces: Sequence[TokenSpan]) -> None:
        self.order, self.doubt, self.is_changed = order, order.doubts.append, order.status == "changed"
        self.step = Step()
        self.steps = [self.step]
        self.dose_starts = {piece.first for piece in pieces if piece.label in ("dose", "count")}
        self.forms = {order.note.values[piece.first] for piece in pieces if piece.label == "form"}
        self.read_to = 0  # the pieces before this token have been read with an earlier one
        self.aside_end = -2  # where the last maximum or step size ended

    def open(self, lead: Words, *, follows: bool) -> Step:
        """Start the next step, and settle whether it follows, replaces or runs beside the one before."""
        earlier = self.step
        step = Step(added=lead.say("adding"), is_announced=lead.say("next_step") or lead.say("change"))
        step.is_for_later_days = lead.say("later_days")
        is_stepwise = lead.say("next_step") or earlier.duration is not None
        is_outdone = lead.say("present_dose", 2) and self.order.says("new_dose", earlier.first_dose - 1)
        if lead.say("conditional"):
            self.doubt("a later dose depends on a condition")
        elif is_outdone or (lead.say("old_dose", 3) and not lead.say("new_dose", 1)):
            step.superseded = True
        elif not is_stepwise and (lead.say("new_dose", 3) or lead.say("change")):
            if self.order.status in ("changed", "current") or earlier.superseded:
                for old in self.steps:
                    old.superseded = True
            else:
                self.doubt("it is unclear when the dose changes")
        if len(lead) > _LONGEST_JOIN:
            self.doubt("several doses are given")
        step.concurrent = not (follows or step.superseded or earlier.superseded)
        self.steps.append(step)
        self.step = step
        return step
