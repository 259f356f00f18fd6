"""Sorting the pieces of a dosage into steps, from left to right."""

from collections.abc import Sequence

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.doses import add_dose
from clinsift.jobs.medications.dosage.lengths import add_course, add_length
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.phrase import Phrase, UnreadableError
from clinsift.jobs.medications.dosage.schedule import ONCE_OR_DAILY
from clinsift.jobs.medications.dosage.sifting import set_aside
from clinsift.jobs.medications.dosage.steps import Draft, Step
from clinsift.jobs.medications.dosage.timing import NO_TIMING, Joint, Timing, read_timing
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import DOSES
from clinsift.jobs.medications.dosage.vocabulary import Words
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

_MULTIPLIER = grammar.pattern('"times" DIGITS before([FREQUENCY DAILY PERIODIC COUNT_TIMES "every" WHEN "at"])')
_REPEATED = grammar.pattern('"times" DIGITS')
_SO_MANY = grammar.pattern('range "times"')
_DOSES_PER_INTERVAL = grammar.pattern('range (doses: "times") "every"')
_BEFORE_PERIOD = grammar.pattern('after(["times" COUNT_TIMES]) ["at" "/" "per"] | after(DIGITS) PLAIN PERIOD')


def build_steps(order: Order, pieces: Sequence[TokenSpan], position: int, timing: Timing = NO_TIMING) -> list[Step]:
    """`position` is the first token that may bear on the first piece, and `timing` what is known of the first step."""
    draft = Draft(order, pieces)
    draft.step.timing = timing
    for piece in pieces:
        try:
            if piece.stop > draft.read_to:
                _add(draft, piece, order.lead(position, piece.first))
        except UnreadableError:
            draft.doubt(f"a {'dose' if piece.label == 'count' else piece.label} could not be read")
        position = piece.stop
    return [step for step in draft.steps if not step.is_empty()]


def _add(draft: Draft, piece: TokenSpan, lead: Words) -> None:
    if piece.label in ("form", "route"):
        _add_manner(draft, piece, lead)
    elif piece.first < draft.read_to:
        draft.doubt("a frequency could not be read in full")
    elif set_aside(draft, piece := _as_uk_length(draft, piece, lead), lead):
        draft.order.settled.update(range(piece.first, max(piece.stop, draft.read_to)))
    else:
        if lead.say("alternating") and not (draft.step.is_empty() and lead.say("exceptions")):
            draft.doubt("the dose varies from day to day")
        {"duration": add_length, "frequency": _add_frequency}.get(piece.label, add_dose)(draft, piece, lead)


def _add_manner(draft: Draft, piece: TokenSpan, lead: Words) -> None:
    step, value = draft.step, draft.order.note.values[piece.first]
    if lead.say("next_step", NEAR) and step.routes and piece.label == "route":
        step = draft.open(lead, follows=True)
    if piece.label == "form":
        forms = value.split()
        step.form = forms[-1] if piece.first == step.count_end else step.form or forms[0]  # "inhaler, 2 puffs"
        step.is_per_unit |= piece.first != step.count_end and step.form != "drop"
    elif not (lead.say("not_route", 2) or draft.order.says("not_route_after", piece.stop)):
        step.routes.append(value)


def _as_uk_length(draft: Draft, piece: TokenSpan, lead: Words) -> TokenSpan:
    """After a schedule "5/7" is five days, unless it is led like a date."""
    may_be = piece.label == "dose" and draft.step.is_scheduled() and not lead.say("date_words", 1)
    return piece._replace(label="duration") if may_be and draft.order.phrase(piece).is_uk_length() else piece


def _add_frequency(draft: Draft, piece: TokenSpan, lead: Words) -> None:
    order = draft.order
    piece = _without_multiplier(draft, piece)
    phrase = order.phrase(piece)
    if _SO_MANY.fullmatch(phrase.kinds) and "doses" in phrase.values:  # "for 3-6 doses"
        least, most = phrase.as_range()
        if lead.say("shared_out", 1) and not most:
            _share_out(draft, least)
        else:
            add_course(draft, Quantity(least, DOSES, most), lead)
        return
    if _is_given_again(phrase, lead):
        add_course(draft, Quantity(phrase.numbers()[0], DOSES), lead)
        return
    _check_counted(draft, piece, phrase)
    said = read_timing(phrase)
    if said == NO_TIMING:
        return
    if said.weekdays and lead.say("stop_orders") and order.status == "current":  # "omit on Sundays"
        draft.doubt("some days are excepted")
        return
    is_singled_out = piece.stop == order.drug.first or order.says("dose_nouns", piece.stop)
    if is_singled_out and said.when and not said.frequency and not draft.dose_starts:
        return  # "her evening metformin" is one of the doses, not the schedule
    earlier = draft.step
    has_schedule = bool(said.frequency or said.when) or (said.as_needed and lead.say("next_step", 2))
    step = _step_of_timing(draft, piece, lead, has_schedule=has_schedule)
    step.timing = read_timing(phrase, step.timing, _joint(order, piece, lead) if step is earlier else Joint.NONE)
    _apply_wording(order, step, piece, lead, said)


def _is_given_again(phrase: Phrase, lead: Words) -> bool:
    """ "Given x2" counts doses, where "500 mg x2" may count tablets."""
    return bool(_REPEATED.fullmatch(phrase.kinds)) and lead.say("one_off", 1) and phrase.numbers()[0] > 1


def _apply_wording(order: Order, step: Step, piece: TokenSpan, lead: Words, said: Timing) -> None:
    """Add what the words in and around a frequency tell beyond what it `said`."""
    words = order.words(piece.first, piece.stop)
    if words.say("recurring"):
        step.timing = step.timing._replace(recurs=True)
    if lead.say("up_to", 1) and (said.frequency or said.times):
        step.timing = step.timing._replace(as_needed=True)
    step.is_a_day |= said.loose and order.phrase(piece).has(Kind.PERIOD)
    step.is_day_total |= said.loose and (words.say("day_totals") or _is_pumped(order, piece))
    names_occasion = said.when and order.words(piece.stop - 1, piece.stop + 2).say("one_occasion")
    if names_occasion and not (step.timing.recurs or step.timing.frequency):  # "the night before the scan"
        order.doubts.append(ONCE_OR_DAILY)


def _share_out(draft: Draft, doses: float) -> None:
    """Read the "in two doses" of "2 g daily in two doses"."""
    step = draft.step
    step.timing = step.timing._replace(divided=doses)
    if not (step.timing.frequency or any(amount.per_period for amount in step.amounts)):
        draft.doubt("the doses may be one intake or the whole course")


def _is_pumped(order: Order, piece: TokenSpan) -> bool:
    """What runs all day has no single intake: "by pump, 40 units a day"."""
    first = max(order.note.sentence_bounds(piece.first)[0], piece.first - 3 * NEAR)
    joints = (at for at in range(first, order.drug.first) if order.says("clause_joints", at))
    clause = range(max(joints, default=first), piece.stop + 2)
    return any(order.says("continuous", at) and order.kind(at) != Kind.CONTINUED for at in clause)  # not "proton pump"


def _check_counted(draft: Draft, piece: TokenSpan, phrase: Phrase) -> None:
    note = draft.order.note
    is_cut_short = _BEFORE_PERIOD.match(note.kinds, piece.stop) and "doses" not in phrase.values
    if is_cut_short and not note.hits_within(piece.stop, piece.stop + 2):
        raise UnreadableError  # a period follows, and we do not know it
    if (found := _DOSES_PER_INTERVAL.match(phrase.kinds)) and phrase.values[found.start("doses")] == "doses":
        draft.doubt("the doses may be one intake or the whole course")


def _without_multiplier(draft: Draft, piece: TokenSpan) -> TokenSpan:
    """Take the count out of "650 mg x 2 bid"."""
    step, found = draft.step, _MULTIPLIER.match(draft.order.note.kinds, piece.first, piece.stop)
    if not found or not step.amounts or step.count or step.is_scheduled():
        return piece
    if draft.order.kind(found.end()) in (Kind.DAILY, Kind.PERIODIC):  # "x 2 daily" may be twice daily
        draft.doubt("the multiplier may count tablets, doses or days")
    step.count = Phrase.of(draft.order.note, *found.span()).as_count()
    return piece._replace(first=found.end())


def _joint(order: Order, piece: TokenSpan, lead: Words) -> Joint:
    if lead and order.kind(piece.first - 1) == Kind.OR:
        return Joint.OR
    return Joint.AND if lead.say("adding") else Joint.COMMA if lead.say("clause_joints") else Joint.NONE


def _step_of_timing(draft: Draft, piece: TokenSpan, lead: Words, *, has_schedule: bool) -> Step:
    step = draft.step
    repeats = has_schedule and (step.timing.frequency or step.is_once() or step.timing.when)
    if lead.say("next_step") and not step.is_empty() and (repeats or step.duration):
        return draft.open(lead, follows=True)
    if step.has_dose() and step.timing != NO_TIMING and _times_the_next_dose(draft, piece, lead):
        return draft.open(lead, follows=False)
    if repeats and (lead.say("old_dose", 2) or lead.say("new_dose", 2)):
        return draft.open(lead, follows=True)
    step.superseded |= draft.is_changed and lead.say("old_dose", 2)
    return step


def _times_the_next_dose(draft: Draft, piece: TokenSpan, lead: Words) -> bool:
    dose_follows = not draft.dose_starts.isdisjoint((piece.stop, piece.stop + 1))
    return dose_follows and lead.say("clause_joints") and draft.order.kind(piece.stop) != Kind.AND
