"""Adding an amount or a count to the steps."""

from dataclasses import replace

from clinsift.jobs.medications.dosage import asides
from clinsift.jobs.medications.dosage.amounts import Amount, read_amount
from clinsift.jobs.medications.dosage.intake import MOST_UNITS_PER_INTAKE, rivals
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.phrase import Range, UnreadableError
from clinsift.jobs.medications.dosage.steps import Draft, Step
from clinsift.jobs.medications.dosage.tablets import least_strength, strengths_of
from clinsift.jobs.medications.dosage.timing import NO_TIMING
from clinsift.jobs.medications.dosage.vocabulary import Words
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

_MOST_BARE_UNITS = 4


def add_dose(draft: Draft, piece: TokenSpan, lead: Words) -> None:
    order, step = draft.order, draft.step
    count = _count(draft, piece, lead)
    if count == (1, None) and order.kind(piece.stop) == Kind.BASIS and lead.say("course", 1):  # "for 1 dose"
        step.timing = step.timing._replace(single=True, times=1)
        return
    amount = None if count else _amount(draft, piece)
    if amount and _adds_ingredient(draft, amount, lead):
        return
    enclosed = order.note.kinds[step.first_dose : piece.first] if step.has_dose() else ""
    is_total = _is_total(draft, piece, lead)
    restates = is_total or enclosed.count(Kind.OPEN) > enclosed.count(Kind.CLOSE)
    step = _step_for(draft, lead, amount, restates)
    if _is_exception(step, enclosed, lead):
        draft.doubt("a later dose depends on a condition")
    if not step.has_dose():
        step.first_dose = piece.first
        amount = _as_total(draft, amount, lead) if amount and is_total else amount
    if amount:
        is_each = _is_followed_by(order, piece, "each")
        step.is_whole |= is_total and step.count is not None
        step.is_per_unit |= is_each or (step.count is not None and lead.say("unit_leads", 1))
        _add_amount(step, amount, restates and not is_each)
    else:
        step.count, step.count_end = count, piece.stop
        step.restated |= restates and bool(step.amounts) and order.kind(piece.stop) != Kind.TIMES


def _is_total(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    order, step = draft.order, draft.step
    before = order.words(piece.first - NEAR, piece.first) if step.timing.loose and not step.has_dose() else lead
    return before.say("total", NEAR) or _is_followed_by(order, piece, "total")


def _is_exception(step: Step, kinds: str, lead: Words) -> bool:
    """The half of "5 mg daily, except on Sundays take half". `kinds` are those since the step's first dose."""
    return step.has_dose() and step.is_scheduled() and (Kind.EXCEPT in kinds or lead.say("episode_leads"))


def _is_followed_by(order: Order, piece: TokenSpan, meaning: str) -> bool:
    is_one_on = order.says(meaning, piece.stop + 1) and order.kind(piece.stop) != Kind.AND
    return is_one_on or order.says(meaning, piece.stop)


def _count(draft: Draft, piece: TokenSpan, lead: Words) -> Range | None:
    """Read the piece as a count, if it is one. "400/80" before "tablet" is not."""
    order, phrase = draft.order, draft.order.phrase(piece)
    if phrase.has(Kind.UNIT, Kind.PERIOD, Kind.COLON):
        return None
    if piece.label != "count" and str(phrase.values[0]).endswith((".0", ",0")):  # the "2,0" of a Latin prescription
        return None
    try:
        count = phrase.as_count()
    except UnreadableError:
        return None
    if piece.label == "count":
        return count
    if asides.is_before_unknown_word(order, piece):
        draft.doubt("the word after a number was not read")
    elif order.kind(piece.first - 1) in (Kind.LEAD, Kind.FOR) and draft.step.has_dose():
        draft.doubt("a number may be a count or a time of day")
    return count if _counts_units(draft, piece, count[1] or count[0], lead) else None


def _counts_units(draft: Draft, piece: TokenSpan, size: float, lead: Words) -> bool:
    """Whether a bare number counts tablets: "2 Tylenol", "5 mg tablets, six daily", but not "lisinopril 10"."""
    order, step = draft.order, draft.step
    is_typed = not (order.drug.stop or order.is_sig)
    if lead.say("count_leads", 1) and not step.count and (size <= _MOST_BARE_UNITS or is_typed):
        return True
    if size > MOST_UNITS_PER_INTAKE:
        return False
    if any(earlier.count for earlier in draft.steps):
        return True
    is_later = lead.say("new_dose", 1) or lead.say("next_step") or step.duration
    if step.amounts:
        if is_later or (step.is_scheduled() and lead.say("clause_joints")):
            return _is_later_count(draft, size)
        return not any(amount.quantity.unit == "%" for amount in step.amounts)
    return order.is_sig or (size <= _MOST_BARE_UNITS and not is_later and _is_no_strength(order, piece, size))


def _is_no_strength(order: Order, piece: TokenSpan, size: float) -> bool:
    """ "Two", "2 Tylenol", "Tylenol 2", which no tablet of it holds, and the "1-2" of a combination."""
    if order.kind(piece.first) in (Kind.NUMBER, Kind.FRACTION, Kind.ARTICLE) or piece.stop <= order.drug.first:
        return True
    if len(order.ingredients) > 1:
        return order.phrase(piece).values == ("1", "-", "2") or (size in (1, 2) and least_strength(order) > 3 * size)
    return min(strengths_of(order).made, default=0) > 10 * size >= 10 and order.kind(piece.first - 1) != Kind.TIMES


def _is_later_count(draft: Draft, size: float) -> bool:
    """After "10 mg in the morning", a bare "5" may be milligrams or tablets. After "500 mg" a "2" is tablets."""
    is_count = draft.step.amounts[0].quantity.value > 20 * size
    if is_count or size <= _MOST_BARE_UNITS or not draft.step.duration:
        draft.doubt("the dose has no unit")
    return is_count


def _amount(draft: Draft, piece: TokenSpan) -> Amount:
    note = draft.order.note
    amount = read_amount(draft.order, piece)
    if asides.is_per_hours(note, piece.stop):
        if note.tokens.norms[piece.stop + 1] == "24":
            return amount._replace(per_period="d")
        draft.doubt("the amount is spread over some hours")
    return amount


def _adds_ingredient(draft: Draft, amount: Amount, lead: Words) -> bool:
    """Join the strengths of "amoxicillin 250 mg / clavulanate 125 mg"."""
    amounts = draft.step.amounts
    if len(amounts) != 1 or lead.words[:1] != ("/",) or len(lead) < 2:
        return False
    first = amounts[0].quantity
    parts = (*(first.components or (replace(first, per=None),)), replace(amount.quantity, per=None))
    if len(parts) > len(draft.order.ingredients) or first.per not in (None, amount.quantity.per):
        return False
    amounts[0] = amount._replace(quantity=replace(first, per=amount.quantity.per, components=parts))
    return True


def _step_for(draft: Draft, lead: Words, amount: Amount | None, restates: bool) -> Step:
    step = draft.step
    if not step.is_empty() and _starts_step(step, lead, amount, restates):
        is_ordered = lead.say("next_step") or lead.say("change")
        return draft.open(lead, follows=is_ordered or bool(step.duration) or step.is_once())
    step.superseded |= draft.is_changed and lead.say("old_dose", 1)
    return step


def _starts_step(step: Step, lead: Words, amount: Amount | None, restates: bool) -> bool:
    """Whether an amount, or a count if `amount` is None, belongs to a new step."""
    if lead.say("next_step"):
        return True
    if not step.has_dose():
        return lead.say("adding", 1) and bool(step.routes or step.timing.frequency)
    if lead.say("old_dose", 3) or lead.say("present_dose", 2) or lead.say("change") or lead.say("new_dose", 1):
        return bool(step.amounts) or amount is None
    if amount is None:
        return step.count is not None or lead.say("adding", NEAR if step.is_scheduled() else 1)
    if restates or not step.amounts:
        return False
    if lead.say("adding", 1):
        return True
    return (step.is_scheduled() and not amount.quantity.per) or any(rivals(amount, other) for other in step.amounts)


def _as_total(draft: Draft, amount: Amount, lead: Words) -> Amount:
    step = draft.step
    if step.timing.loose or lead.say("per_day", NEAR):  # "total daily dose 2000 mg"
        step.timing = NO_TIMING
        return amount._replace(per_period="d")
    draft.doubt("the amount is a total, not one intake")
    step.only_total = True
    return amount


def _add_amount(step: Step, amount: Amount, restates: bool) -> None:
    quantity = amount.quantity
    if is_count := str(quantity.unit).startswith("{"):
        step.form = str(quantity.unit).strip("{}")
    if is_count and amount.per_period == "d" and step.amounts:  # "500 mg, 4 tablets/day"
        step.count, step.timing = (quantity.value, quantity.max), step.timing._replace(divided=0)
    else:
        step.restated |= restates and step.count is not None
        step.amounts.append(amount)
