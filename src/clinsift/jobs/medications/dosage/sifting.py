"""The pieces that are no part of a step's intake or schedule: "max 3 g per day", "dispense 30", "by 5 mg weekly"."""

from clinsift.jobs.medications.dosage import asides, grammar
from clinsift.jobs.medications.dosage.amounts import is_ratio, read_amount
from clinsift.jobs.medications.dosage.intake import MOST_UNITS_PER_INTAKE
from clinsift.jobs.medications.dosage.order import NEAR
from clinsift.jobs.medications.dosage.phrase import Phrase
from clinsift.jobs.medications.dosage.steps import Draft
from clinsift.jobs.medications.dosage.tablets import SWALLOWED
from clinsift.jobs.medications.dosage.times import intakes
from clinsift.jobs.medications.dosage.timing import DAILY, read_timing
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import DOSES
from clinsift.jobs.medications.dosage.vocabulary import Words
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

_MOST_USUAL_UNITS = 4
_COUNTS = (Kind.TIMES, Kind.COUNT_TIMES, Kind.FREQUENCY)
_PRODUCT = grammar.pattern('[DRUG PLAIN]+ amount "/"')
_CLOCK_TIME = grammar.pattern('"at"? clock_time')


def set_aside(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """Return whether one of these rules took the piece."""
    rules = _TIMING_RULES if piece.label in ("frequency", "duration") else _DOSE_RULES
    return any(rule(draft, piece, lead) for rule in rules)


def _limit(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    step, is_limit = draft.step, asides.is_limit(lead)
    if not (is_limit or _is_up_to(draft, piece, lead)):
        return False
    follows_order = step.has_dose() or step.is_scheduled()
    if piece.label != "duration" and (is_limit or follows_order) and (most := _day_amount(draft, piece, lead)):
        if step.most_per_day not in (None, most):
            draft.doubt("two maximums are given")
        step.most_per_day = most
        return True
    if piece.label in ("dose", "count") and not step.is_scheduled() and not (is_limit and step.count):
        draft.doubt("the amount is a ceiling")
        return False
    if not is_limit:
        draft.doubt("the amount is a ceiling")
    step.open_daily |= is_limit
    draft.aside_end = piece.stop
    return True


def _day_amount(draft: Draft, piece: TokenSpan, lead: Words) -> Quantity | None:
    """Read a piece that is said to be for a day, with the words that say so. A count's unit is like "{tablet}"."""
    order = draft.order
    note, phrase = order.note, order.phrase(piece)
    found = asides.IN_PERIOD.match(note.kinds, piece.stop, note.sentence_bounds(piece.first)[1])
    if found and not _is_day(Phrase.of(note, *found.span("period"))):
        return None
    is_said = found is not None or lead.say("per_day", NEAR)
    if piece.label == "frequency":
        timing = read_timing(phrase)
        frequency = timing.frequency
        if frequency and (frequency.period, frequency.unit) in ((1, "d"), (24, "h")) and phrase.has(*_COUNTS):
            return Quantity(frequency.times, DOSES, frequency.times_max)
        quantity = Quantity(timing.times, DOSES) if timing.times else None
    elif phrase.has(Kind.UNIT, Kind.PERIOD):
        amount = read_amount(order, piece)
        quantity, is_said = None if amount.doubt else amount.quantity, is_said or amount.per_period == "d"
        if quantity and not quantity.unit and not quantity.components:  # "max 8/day"
            quantity = Quantity(quantity.value, "{unit}", quantity.max)
    else:
        low, high = phrase.as_count()
        is_form = order.kind(piece.stop) in (Kind.FORM, Kind.BASIS)
        quantity = Quantity(low, f"{{{note.values[piece.stop].split()[-1] if is_form else 'unit'}}}", high)
    if quantity and is_said:
        draft.read_to = found.end() if found else piece.stop
    return quantity if is_said else None


def _is_day(period: Phrase) -> bool:
    return (period.numbers() or [1], period.values_of(Kind.PERIOD, Kind.DAILY)) in (([1], ["d"]), ([24], ["h"]))


def _is_up_to(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """ "Up to" may instead lead to a new dose, or to the schedule itself: "up to four times a day"."""
    timing = draft.step.timing
    if not lead.say("up_to", 1) or piece.label == "duration" or (piece.label == "frequency" and not timing.frequency):
        return False
    before = lead.words[: -1 if draft.order.says("up_to", piece.first - 1) else -2]
    return timing.as_needed or not (draft.is_changed or draft.order.vocabulary.words(before).say("change"))


def _rest_of_aside(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """The "weekly" of "by 5 mg weekly"."""
    return piece.first - draft.aside_end <= 1 and not lead.say("clause_joints")


def _pharmacy_period(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """ "Weekly dispensing", "daily weights" and "30 day supply"."""
    order = draft.order
    if piece.label == "duration":  # "№10" counts injections, but is the pack of tablets
        is_pack = order.kind(piece.first) == Kind.NUMBER_SIGN and not draft.forms.isdisjoint(SWALLOWED)
        return (is_pack and set(draft.step.routes) <= {"oral"}) or asides.is_supply(order, piece, lead)
    is_other = asides.is_supply(order, piece, lead) or order.says("other_activities", piece.stop)
    return is_other and draft.step.is_scheduled() and lead.say("clause_joints")


def _time_of_other_clause(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """The afternoon of "25 mcg was given and in the afternoon, she had contractions"."""
    order = draft.order
    subject = piece.stop + (order.kind(piece.stop) == Kind.AND)
    is_between = order.kind(piece.first - 1) == Kind.AND and order.says("clause_openers", subject)
    is_last = all(first < piece.first for first in draft.dose_starts) and order.drug.stop <= piece.first
    return is_between and is_last and not draft.step.is_scheduled() and order.phrase(piece).has(Kind.WHEN, Kind.CLOCK)


def _time_of_event(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """The clock time of "turned off at 06:00" is no schedule."""
    order = draft.order
    if draft.step.is_scheduled() or not _CLOCK_TIME.fullmatch(order.note.kinds, piece.first, piece.stop):
        return False
    at = piece.first - 1 - (order.kind(piece.first - 1) == Kind.LEAD)
    is_foreign = at >= order.drug.stop > 0 and order.kind(at) == Kind.PLAIN and order.note.tokens.norms[at].isalpha()
    if not is_foreign or order.joins(at) or lead.say("one_off") or lead.say("sig_words", 2):
        return False
    draft.doubt("a time may be that of an event")
    return not draft.dose_starts


def _one_occasion(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """ "On the second night" and "вчера вечером" do not come round again."""
    order = draft.order
    is_time = order.note.kinds[piece.first : piece.stop] == Kind.WHEN
    return is_time and order.words(piece.first - 2, piece.first).say("occasions", 1)


def _other_things(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """ "3 stools a day" is no dose."""
    if is_other := asides.counts_other_things(draft.order, piece):
        draft.aside_end = piece.stop + 1
    return is_other


def _unknown_things(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """After a whole order, a number before a word that we lack is no further dose."""
    is_over = draft.step.has_dose() and draft.step.is_scheduled() and not (lead.say("next_step") or lead.say("adding"))
    is_bare = is_over and piece.label == "dose" and not draft.order.phrase(piece).has(Kind.UNIT, Kind.PERIOD)
    if is_unknown := is_bare and asides.is_before_unknown_word(draft.order, piece):
        draft.doubt("the word after a number was not read")
    return is_unknown


def _ratio_of_one(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """In "lidocaine with epinephrine 1:200,000" the ratio is not that of the whole."""
    return len(draft.order.ingredients) > 1 and is_ratio(draft.order.phrase(piece))


def _supply(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """ "Dispense 30", "one daily for 21 tabs", and the size of a pack in "3 ML insulin glargine"."""
    order, step, phrase = draft.order, draft.step, draft.order.phrase(piece)
    if phrase.has(Kind.UNIT):
        is_pack = order.note.tokens.text_of(piece.stop - 1, piece.stop) == "ML"
        is_pack &= bool(_PRODUCT.match(order.note.kinds, piece.stop))
        return is_pack or (asides.is_supply(order, piece, lead) and (step.has_dose() or step.is_scheduled()))
    if asides.is_supply(order, piece, lead) or asides.is_label(order, piece, lead):
        return True
    return piece.label == "count" and not phrase.has(Kind.SLASH) and _counts_supply(draft, piece, lead)


def _counts_supply(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    order, step = draft.order, draft.step
    size, is_of_doses = order.phrase(piece).as_count()[0], order.kind(piece.stop) == Kind.BASIS
    if is_of_doses:  # "200 ACTUAT albuterol"
        return piece.stop + 1 == order.drug.first and size > MOST_UNITS_PER_INTAKE
    if not (step.is_scheduled() and step.has_dose()) or lead.say("next_step"):
        return False
    is_in_all = lead.say("course", 3) or lead.say("total", 2)
    if is_in_all and size <= _MOST_USUAL_UNITS:
        draft.doubt("the count may be for one intake or for the course")
    return is_in_all or size > MOST_UNITS_PER_INTAKE


def _step_size(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    is_by = (draft.is_changed or lead.say("change")) and lead.say("step_size", 1) and not lead.say("next_step", 2)
    is_led_by_size = lead.say("step_size", 1) or lead.say("unit_leads", 1)
    is_by |= is_led_by_size and lead.say("stepwise", 3) and not lead.say("new_dose", 2)
    if not (is_by or draft.order.says("step_size_after", piece.stop)):
        return False
    draft.doubt("the dose changes by a step; the new dose is not stated")
    # "Increase by 2" replaces the dose, while "30 mg, reducing by 5" starts from it.
    draft.step.superseded |= draft.is_changed and not lead.say("change")
    draft.aside_end = piece.stop + (draft.order.kind(piece.stop) == Kind.FORM)
    return True


def _whole_day(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    """In "10 mg q4h, 4 tablets a day" and "10 mg tid (30 mg daily)" the second amount is not that of an intake."""
    step, timing = draft.step, draft.step.timing
    is_several = timing.frequency not in (None, DAILY) or intakes(timing.when) > 1 or timing.scheme or step.concurrent
    is_next_step = any(map(lead.say, ("next_step", "change", "old_dose", "adding"))) or lead.say("new_dose", 1)
    if not (is_several and step.has_dose()) or is_next_step or step.duration:
        return False
    if whole := _day_amount(draft, piece, lead):
        step.whole_day = whole
    return whole is not None


_DOSE_RULES = (_limit, _ratio_of_one, _other_things, _supply, _unknown_things, _step_size, _whole_day)
_TIMING_RULES = (_limit, _rest_of_aside, _pharmacy_period, _one_occasion, _time_of_other_clause, _time_of_event)
