"""What a length of time in an order is: a course, an infusion time, a wait, or part of a product's name."""

from clinsift.jobs.medications.dosage import asides, grammar
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.steps import Draft
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import DOSES, HOURS
from clinsift.jobs.medications.dosage.vocabulary import Words
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

# A course that is longer than this would have been written in a larger unit.
_LONGEST = {"min": 720, "h": 240, "d": 400, "wk": 110, "mo": 120, "a": 50, "{dose}": 400, "{cycle}": 60}
_SHORTEST_SUPPLY = 28 * 24  # hours
_RELEASE_TIMES = [Quantity(hours, "h") for hours in (8, 12, 24, 72, 84, 168)]
_UNREAD = "a length of time was not read"
_PRODUCT = grammar.pattern('")"? ([DRUG FORM RELEASE] | amount | ROUTE FORM)')


def add_length(draft: Draft, piece: TokenSpan, lead: Words) -> None:
    order = draft.order
    length = order.phrase(piece).as_duration()
    is_short = length is not None and length.unit in ("min", "h")
    if asides.is_wait(order, piece, lead):
        if draft.is_changed:
            draft.doubt("the change may come after a wait")
    elif _is_aside(order, piece, lead, length):
        return
    elif is_short and (lead.say("over", 2) or order.note.values.get(piece.stop) == "infusion"):
        draft.step.given_over = length
    elif _may_be_no_course(order, piece, length) or _is_gradual(draft, lead):
        draft.doubt(_UNREAD)
    elif is_short and not (lead.say("course", 4) or order.kind(piece.stop) == Kind.OF):
        if not _names_release(order, piece, length):
            draft.doubt(_UNREAD)
    elif not (draft.dose_starts and _is_pause(order, piece)):
        add_course(draft, length, lead)
    elif order.status != "held" or (draft.step.has_dose() and max(draft.dose_starts) > piece.first):
        draft.doubt("the dose is interrupted by a break")


def add_course(draft: Draft, length: Quantity | None, lead: Words) -> None:
    step = draft.open(lead, follows=True) if draft.step.duration and lead.say("next_step") else draft.step
    if not length:
        return
    if not 0 < (length.max or length.value) <= _LONGEST[str(length.unit)]:
        draft.doubt("the length of the course is unlikely")
    if length == Quantity(1, DOSES):
        step.timing = step.timing._replace(single=True)
    elif step.duration in (None, length) or (step.duration and step.duration.unit == DOSES != length.unit):
        step.duration = length
    elif length.unit != DOSES:
        draft.doubt("two lengths of time are given")


def _is_aside(order: Order, piece: TokenSpan, lead: Words, length: Quantity | None) -> bool:
    """A threshold, the "/24h" of a patch, the minutes before a meal, a supply, or a time that has passed."""
    if length and length.unit in ("min", "h") and order.says("around_meals", piece.stop):
        return True
    is_bound = order.spells("longer", piece.first - 1) or asides.is_per_hours(order.note, piece.first - 1)
    return is_bound or _is_refill(order, piece, lead, length) or _has_passed(order, piece, lead, length)


def _names_release(order: Order, piece: TokenSpan, length: Quantity | None) -> bool:
    """The "24 HR" of a product's name."""
    is_in_name = order.drug.stop >= piece.first - 1 or bool(_PRODUCT.match(order.note.kinds, piece.stop))
    return is_in_name and length in _RELEASE_TIMES


def _may_be_no_course(order: Order, piece: TokenSpan, length: Quantity | None) -> bool:
    """ "До 20 нед", "в 24 года" and "на 3 день" may be points in time, and the "д" of "1 д х 2 раза" a dose."""
    lead = piece.first - 1
    is_ordinal = order.spells("ordinal_day", piece.stop - 1) and length and (length.max or length.value) % 10 != 1
    is_led = order.kind(lead) != Kind.CONTINUED and (order.says("up_to", lead) or order.says("at_time", lead))
    return bool(is_ordinal) or is_led or order.kind(piece.stop) == Kind.TIMES


def _is_gradual(draft: Draft, lead: Words) -> bool:
    """ "60 mg tapering over two weeks" is not 60 mg throughout."""
    return draft.step.has_dose() and lead.say("change", NEAR) and not lead.say("up_to", 1)


def _is_pause(order: Order, piece: TokenSpan) -> bool:
    """Whether the length is in a clause such as "hold warfarin for 2 days"."""
    for at in range(piece.first - 1, max(order.note.sentence_bounds(piece.first)[0], piece.first - 2 * NEAR) - 1, -1):
        if order.says("pauses", at):
            return not order.words(at, piece.first).say("waits")
        is_other_drug = order.kind(at) == Kind.DRUG and at < order.drug.first
        if is_other_drug or order.says("clause_joints", at) or order.says("next_step", at):
            break
    return False


def _is_refill(order: Order, piece: TokenSpan, lead: Words, length: Quantity | None) -> bool:
    """A month or more is a supply in "refill it for a year" and "90 days, 3 refills", unless a step follows."""
    if not length or length.value * HOURS.get(str(length.unit), 0) < _SHORTEST_SUPPLY:
        return False
    opening, closing = order.note.sentence_bounds(piece.first)
    if order.words(opening, closing).say("next_step"):
        return False
    is_followed = order.words(piece.stop, min(piece.stop + 2 * NEAR, closing)).say("refills")
    is_led = order.words(max(opening, min(order.drug.first, piece.first) - NEAR), piece.first).say("refills")
    return is_led or (is_followed and not lead.say("course", 2))


def _has_passed(order: Order, piece: TokenSpan, lead: Words, length: Quantity | None) -> bool:
    before = order.words(order.note.sentence_bounds(piece.first)[0], piece.first)
    if order.says("ago", piece.stop):
        return True
    if order.status != "current":
        return order.status == "past" and before.say("so_far")
    is_long = length is not None and (length.unit == "a" or (length.unit == "mo" and lead.say("over", 2)))
    return before.say("elapsed") or (is_long and before.say("ongoing"))
