"""From a drug's linked mentions to its regimen."""

from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.arithmetic import to_dosage
from clinsift.jobs.medications.dosage.asides import is_measured
from clinsift.jobs.medications.dosage.builder import build_steps
from clinsift.jobs.medications.dosage.extent import Extent
from clinsift.jobs.medications.dosage.intake import rivals
from clinsift.jobs.medications.dosage.lead_ins import LONGEST_LIST, Reach, episode_at, reach_of
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.pieces import MENTIONS, pieces_of
from clinsift.jobs.medications.dosage.schedule import settle_schedule, settle_weekdays
from clinsift.jobs.medications.dosage.sequel import check_sequel
from clinsift.jobs.medications.dosage.steps import Step, by_scheme, fill_gaps, settle_counts, settle_day_order
from clinsift.jobs.medications.dosage.timing import BOTH_WAYS, DAILY, Timing
from clinsift.jobs.medications.dosage.types import Dosage
from clinsift.jobs.medications.dosage.units import is_rate
from clinsift.jobs.medications.dosage.vocabulary import vocabulary_of
from clinsift.jobs.medications.names import Name
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.records import TAKING
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.sentences import line_breaks

MEASURED = "the drug is named with its level"


class Regimen(NamedTuple):
    steps: tuple[Dosage, ...]
    previous: tuple[Dosage, ...]
    doubts: list[str]
    chained: Set[int] = frozenset()  # tokens that the grammar accounts for, however unsure the linker is


def read_regimen(
    note: Note, drug: TokenSpan, name: Name, status: str, mentions: Sequence[TokenSpan], claimed: Set[int] | None = None
) -> Regimen:
    """`mentions` are those linked to the drug, and its other names.

    `claimed` holds the tokens of all the note's drugs and linked mentions. Without it, only the mentions are read.
    """
    order = Order(note, drug, name.term.ingredients, status, vocabulary_of(note.language))
    if is_measured(note, drug):
        order.doubts.append(MEASURED)
    is_described = any(mention.label in MENTIONS or mention.label == "reason" for mention in mentions)
    if not (is_described or grammar.ESSENTIAL.search(note.kinds, *note.sentence_bounds(drug.first))):
        if claimed and TAKING.get(status):
            check_sequel(order, (), claimed)
        return Regimen((), (), order.doubts)
    reach = reach_of(order)
    pieces = reach.cut(list(pieces_of(order, mentions)))
    extent = Extent(order, (drug, *mentions), claimed or frozenset(), reach)
    pieces = pieces if claimed is None else extent.completed(pieces)
    if claimed and (pieces or TAKING.get(status)):
        check_sequel(order, pieces, claimed)
    if not pieces:
        is_episodic = reach.timing.as_needed or (drug.stop < reach.stop and episode_at(order, drug.stop))
        return Regimen((Dosage(as_needed=True),) if is_episodic and TAKING.get(status) else (), (), order.doubts)
    return regimen_of(order, pieces, extent.opening(pieces[0]), reach)._replace(chained=order.settled)


def regimen_of(order: Order, pieces: list[TokenSpan], opening: int, reach: Reach | None = None) -> Regimen:
    """`opening` is the first token that may bear on the first piece."""
    reach = reach or Reach(0, len(order.note.kinds))
    steps = build_steps(order, pieces, opening)
    if reach.timing.when and len(steps) > 1 and not steps[-1].is_scheduled():  # "утром A 10 мг, вечером 5 мг"
        steps = build_steps(order, pieces, opening, reach.timing)
    steps = [part for step in steps for part in by_scheme(step)]
    settle_weekdays(order, steps, pieces)
    settle_counts(order, steps)
    for step in steps:
        _apply_lead_in(order, step, reach.timing)
        settle_schedule(order, step)
    if any(_is_stray(earlier, step) for earlier, step in pairwise(steps)):
        order.doubts.append("several doses are given")
    if len(pieces) == 1 and order.says("also_years", pieces[0].stop - 1):
        order.doubts.append("the amount may be a number of years")
    _check_alternated(order)
    _apply_heading(order, steps)
    if len(steps) > 1:
        settle_day_order(steps)
        fill_gaps(steps)
    _qualify(order, steps, pieces, reach)
    current, previous = [step for step in steps if not step.superseded], [step for step in steps if step.superseded]
    if previous and order.status != "changed":
        order.doubts.append("it is unclear whether the dose has changed")
    return Regimen(to_dosage(current, order.doubts), to_dosage(previous, []) if previous else (), order.doubts)


def _apply_lead_in(order: Order, step: Step, said: Timing) -> None:
    """A step's own schedule outweighs the time of day that leads its list."""
    own = step.timing
    is_untimed = own.frequency in (None, DAILY) and not (own.when or own.single or own.times or own.as_needed)
    if said.when and is_untimed and own.divided is None and TAKING.get(order.status):
        step.timing = own._replace(when=said.when)
    elif said.as_needed:
        _take_as_needed(order, step, said)


def _apply_heading(order: Order, steps: list[Step]) -> None:
    """Each drug listed under "PRN medications:" is taken as needed. "Scheduled and PRN" does not tell."""
    note = order.note
    first, stop = note.sections[note.sentence_of(order.drug.first)].heading
    heading = note.kinds[first:stop]
    if Kind.AS_NEEDED not in heading or Kind.AND in heading or Kind.SLASH in heading:
        return
    is_in_list = 0 <= order.drug.first - stop < LONGEST_LIST
    if is_in_list and all(line_breaks(gap) < 2 for gap in note.tokens.gaps[stop + 2 : order.drug.first + 1]):
        for step in steps:
            step.timing = step.timing._replace(as_needed=True)


def _is_stray(earlier: Step, step: Step) -> bool:
    """An amount after a course is the next step only if it has a schedule, or is announced and of the same kind."""
    is_change = earlier.superseded or step.superseded
    pairs = [rivals(one, other) for one in earlier.amounts for other in step.amounts]
    is_next = step.is_announced and (any(pairs) or not pairs or is_rate(step.amounts[0].quantity))
    return step.has_dose() and not (is_next or step.is_scheduled() or step.timing.as_needed or is_change)


def _apply_episode(order: Order, steps: list[Step], around: range, end: int) -> None:
    """One of the order before or after is not its own: "кеторол при болях, омез 20 мг". `end` is where this ends."""
    kinds, drug = order.note.kinds, order.drug.first
    opening = order.note.sentence_bounds(around.start)[0]
    for at in around:
        is_earlier = order.words(at, drug).say("clause_joints") and Kind.DRUG in kinds[opening:at]
        is_later = Kind.DRUG in kinds[end:at] and order.words(end, at).say("clause_joints")
        if not (is_earlier or is_later) and (episode := episode_at(order, at)):
            if order.words(end, at).say("next_step"):  # "5 дней, далее при болях"
                steps.append(Step())
                fill_gaps(steps[-2:])
            _take_as_needed(order, steps[-1], episode)
            return


def _is_partly_as_needed(order: Order, step: Step, pieces: list[TokenSpan], stop: int) -> bool:
    """ "In the morning and at noon if needed" and "daily, extra dose as needed" may be no single schedule."""
    timed = [piece.first for piece in pieces if piece.label == "frequency" and piece.first > step.first_dose]
    if not (timed and step.timing.as_needed and (step.timing.frequency or step.timing.when)):
        return False
    if order.words(timed[0], stop).say("extra") and Kind.DRUG not in order.note.kinds[timed[0] : stop]:
        return True
    is_list = len(step.timing.when) > 1 and step.timing.frequency in (None, DAILY)
    return _needs_some_times(order, range(timed[0], min(pieces[-1].stop + 1, stop)), is_list=is_list)


def _needs_some_times(order: Order, schedule: range, *, is_list: bool) -> bool:
    """Whether "as needed" opens the clause of a later time of day, or follows a list of them."""
    times = [at for at in schedule if order.kind(at) in (Kind.WHEN, Kind.CLOCK, Kind.MEALS)]
    needs = (at for at in schedule[1:] if order.kind(at) == Kind.AS_NEEDED or order.says("episode_leads", at))
    if not times or (need := next(needs, None)) is None:
        return False
    return (is_list and need > times[0]) or (need < times[-1] and order.kind(need - 1) == Kind.AND)


def _check_alternated(order: Order) -> None:
    """The second drug of "alternate A and B every 3 hours" is taken half as often."""
    note, drug = order.note, order.drug.first
    first = max(drug - 4 * NEAR, 0)
    if order.vocabulary.alternating.isdisjoint(note.tokens.norms[first:drug]):
        return
    for at in range(max(note.sentence_bounds(drug)[0], first), drug):
        is_verb = order.says("alternating", at) and not (order.says("exceptions", at) or note.hits_within(at, at + 1))
        if is_verb and Kind.DRUG in note.kinds[at : at + NEAR]:
            order.doubts.append("it alternates with another drug")


def _take_as_needed(order: Order, step: Step, episode: Timing) -> None:
    if episode.doubt and step.timing.frequency and not step.timing.as_needed:
        order.doubts.append(episode.doubt)
    step.timing = step.timing._replace(as_needed=True)


def _qualify(order: Order, steps: list[Step], pieces: list[TokenSpan], reach: Reach) -> None:
    """Apply the words in and around the order that change what it amounts to."""
    norms, end = order.note.tokens.norms, pieces[-1].stop
    opening, closing = order.note.sentence_bounds(pieces[0].first)[0], order.note.sentence_bounds(end - 1)[1]
    first, stop = max(min(order.drug.first, pieces[0].first) - NEAR, opening), min(end + NEAR, closing)
    words = order.words(first, stop)
    if steps and words.say("episode_leads"):
        _apply_episode(order, steps, range(first, min(stop, reach.stop)), end)
    if steps and _is_partly_as_needed(order, steps[-1], pieces, stop):
        order.doubts.append(BOTH_WAYS)
    following = next((at for at in range(end, min(end + 2, closing)) if norms[at].isalpha()), -1)
    if order.says("alternating", following) and order.says("exceptions", following):
        order.doubts.append("some days are excepted")
    is_scaled = order.status == "changed" and words.say("scaling")
    if is_rescaled := is_scaled and not any(order.says("new_dose", piece.first - 1) for piece in pieces):
        order.doubts.append("the dose is halved or doubled; the new dose is not stated")
    for step in steps:
        is_by_the_clock = step.timing.frequency is not None and step.timing.frequency.unit in ("h", "min")
        is_limited = step.open_daily or step.most_per_day is not None or words.say("limit")
        step.open_daily = words.say("part_of_day") or (is_by_the_clock and is_limited)
        step.both_sides = words.say("sides")
        step.superseded |= is_rescaled
