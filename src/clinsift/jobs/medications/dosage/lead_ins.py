"""The times of day and the episodes that stand before their drugs: "AM: metformin", "при болях - кеторол"."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.order import Order
from clinsift.jobs.medications.dosage.phrase import UnreadableError
from clinsift.jobs.medications.dosage.timing import NO_TIMING, Timing, read_timing
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.sentences import after_marker, line_breaks

LONGEST_LIST = 500  # tokens
_LONGEST_EPISODE = 10
_AS_NEEDED = Timing(as_needed=True)
_PERHAPS_AS_NEEDED = Timing(as_needed=True, doubt="it may be taken regularly, or as needed")
_ORDER = grammar.pattern("DRUG | DIGITS UNIT")
_TIME = '"at"? (clock_time | [WHEN CLOCK])'
_BEFORE_DRUG = 'MEDICINE? before([":" "to" FORM DRUG] | PLAIN DIGITS)'
_LABEL = grammar.pattern(f"(time: {_TIME} | AS_NEEDED) {_BEFORE_DRUG}")
_LISTED_TIME = grammar.pattern(f'{_TIME} "and"')
_DRUG = grammar.pattern("(FORM PLAIN?)? DRUG | (unlisted: PLAIN) amount")
_ANY_LABEL = grammar.pattern(f"[WHEN CLOCK AS_NEEDED] {_BEFORE_DRUG}")  # quicker to rule out


class LeadIn(NamedTuple):
    """`drug` is where the first of its drugs begins. `is_label` says that a colon gives it those that follow too."""

    first: int
    drug: int
    timing: Timing
    is_label: bool


class Reach(NamedTuple):
    """The tokens that the lead-ins leave to a drug, and what its own lead-in says."""

    first: int
    stop: int
    timing: Timing = NO_TIMING

    def cut(self, pieces: list[TokenSpan]) -> list[TokenSpan]:
        if not pieces or self.first <= pieces[0].first <= pieces[-1].stop <= self.stop:
            return pieces
        inside = (piece for piece in pieces if piece.stop > self.first and piece.first < self.stop)
        return [piece._replace(first=max(piece.first, self.first), stop=min(piece.stop, self.stop)) for piece in inside]


def reach_of(order: Order) -> Reach:
    note, drug = order.note, order.drug
    opening, closing = note.sentence_bounds(drug.first)
    if not (found := sorted([*_timed(order, closing), *_episodic(order, opening, closing)])):
        return Reach(0, len(note.kinds))
    own = next((lead for lead in reversed(found) if lead.drug <= drug.first), None)
    later = next((lead for lead in found if lead.first >= drug.stop), None)
    stop = later.first - (order.kind(later.first - 1) == Kind.AND) if later else len(note.kinds)
    return Reach(own.drug, stop, own.timing) if own and _leads(order, own) else Reach(0, stop)


def has_timed_list(note: Note) -> bool:
    """Whether several times of day stand before their drugs."""
    return sum(note.kinds[first] != Kind.AS_NEEDED for first, _, _ in labels_in(note.kinds)) > 1


def episode_at(order: Order, lead: int) -> Timing | None:
    """Read "when breathless" or "при сильной боли". Another word between the two may make it a lasting condition."""
    if not order.says("episode_leads", lead):
        return None
    at = lead + 1
    while order.says("episode_links", at):
        at += 1
    if order.says("episodes", at):
        return _AS_NEEDED
    is_next = order.kind(at) in (Kind.PLAIN, Kind.CONDITION) and order.says("episodes", at + 1)
    return _PERHAPS_AS_NEEDED if is_next and not order.spells("longer", at + 1) else None


def _leads(order: Order, lead: LeadIn) -> bool:
    """One on a line of its own leads the list under it, and any other no more than its line and sentence."""
    note, drug = order.note, order.drug.first
    if not (lead.is_label or lead.timing.when):
        return Kind.AND not in note.kinds[lead.drug : drug] and note.sentence_of(lead.drug) == note.sentence_of(drug)
    gaps, sentence = note.tokens.gaps, note.sentence_of(drug)
    if not any(map(line_breaks, gaps[lead.first + 1 : lead.drug + 1])):
        return note.sentence_of(lead.drug) == sentence and not any(map(line_breaks, gaps[lead.drug + 1 : drug + 1]))
    is_parted = any(line_breaks(gap) > 1 for gap in gaps[lead.drug + 1 : drug + 1])
    lines = pairwise(note.bounds[note.sentence_of(lead.drug) + 1 : sentence + 1])
    is_parted = is_parted or not all(_ORDER.search(note.kinds, *line) for line in lines)
    is_parted = is_parted or Kind.COLON in note.kinds[max(note.bounds[sentence], lead.drug) : drug]
    return not is_parted and note.sections[sentence].heading[0] < lead.drug


@lru_cache(maxsize=8)
def labels_in(kinds: str) -> list[tuple[int, int, int]]:
    """Where each begins, where its time ends, and where it ends."""
    return [(*found.span("time"), found.end()) for found in _LABEL.finditer(kinds)] if _ANY_LABEL.search(kinds) else []


def _timed(order: Order, closing: int) -> list[LeadIn]:
    found, labels = list[LeadIn](), labels_in(order.note.kinds)
    low, high = bisect_left(labels, (order.drug.first - LONGEST_LIST,)), bisect_left(labels, (closing + 1,))
    for start, time_stop, stop in labels[low:high]:
        first = start if _is_after_comma(order, start) else _with_listed_times(order, start)
        drug = _drug_after(order, stop, is_alone=_stands_alone(order, first, stop))
        if drug is not None and _is_lead(order, first, stop, found[-1] if found else None):
            with suppress(UnreadableError):
                timing = read_timing(order.phrase(TokenSpan(first, time_stop, "frequency")))
                found.append(LeadIn(first, drug, timing, order.kind(stop) == Kind.COLON))
    return found


def _is_lead(order: Order, first: int, stop: int, earlier: LeadIn | None) -> bool:
    """Unless it opens a list, or a sign marks it, a time may as well end the order before it."""
    note = order.note
    if order.kind(first) == Kind.AS_NEEDED:
        return _is_after_comma(order, first) or (order.kind(stop) == Kind.COLON and _opens(order, first))
    if _stands_alone(order, first, stop):
        is_first = not _ORDER.search(note.kinds, max(first - _LONGEST_EPISODE, 0), first)
        return is_first or bool(earlier and line_breaks(note.tokens.gaps[earlier.drug]))
    is_in_series = bool(earlier and earlier.timing.when and note.sentence_of(earlier.drug) == note.sentence_of(first))
    if _is_after_comma(order, first):
        return is_in_series or order.kind(stop) in (Kind.COLON, Kind.RANGE)
    return _opens(order, first) or (is_in_series and order.kind(stop) == Kind.COLON)


def _stands_alone(order: Order, first: int, stop: int) -> bool:
    gaps = order.note.tokens.gaps
    return bool(line_breaks(gaps[stop]) and (not first or line_breaks(gaps[first])))


def _with_listed_times(order: Order, first: int) -> int:
    """Where "morning and evening:" begins."""
    starts = range(max(first - 4, 0), first)
    return next((at for at in starts if _LISTED_TIME.fullmatch(order.note.kinds, at, first)), first)


def _episodic(order: Order, opening: int, closing: int) -> Iterator[LeadIn]:
    """An episode that opens a clause is that of the drug in the clause, if it has one."""
    note, leads = order.note, order.vocabulary.episode_leads
    norms, heading = note.tokens.norms, note.sections[note.sentence_of(opening)].heading[0]
    if norms[heading] not in leads and leads.isdisjoint(norms[opening:closing]):
        return
    for first in {heading, *range(opening, closing)}:
        is_inside = _is_after_comma(order, first)
        timing = episode_at(order, first) if is_inside or _opens(order, first) else None
        for at in range(first + 2, min(first + _LONGEST_EPISODE, len(norms))) if timing else ():
            if (drug := _drug_after(order, at)) is not None:
                yield LeadIn(first, drug, timing or NO_TIMING, order.kind(at) == Kind.COLON)
            if drug is not None or norms[at] in (";", ".", "," * is_inside) or line_breaks(note.tokens.gaps[at]):
                break


def _drug_after(order: Order, at: int, *, is_alone: bool = False) -> int | None:
    """Where a drug begins, here or after a sign. Only a heading leads on to the next line, or to an unlisted name."""
    tokens, is_label = order.note.tokens, order.kind(at) == Kind.COLON
    first = at + (is_label or tokens.norms[at] == "-")
    if first >= len(tokens) or (not (is_label or is_alone) and any(map(line_breaks, tokens.gaps[at : first + 1]))):
        return None
    first = after_marker(tokens, first)
    found = _DRUG.match(order.note.kinds, first)
    if found and found["unlisted"]:
        is_name = tokens.norms[first].isalpha() and tokens.norms[first] not in order.vocabulary.lists_of
        return first if is_name and is_label else None
    return first if found else None


def _is_after_comma(order: Order, at: int) -> bool:
    return at > 0 and order.note.tokens.norms[at - 1] in ",;"


def _opens(order: Order, at: int) -> bool:
    """Whether nothing but a bullet or a heading stands before this token in its line or sentence."""
    note = order.note
    opening = note.sentence_bounds(at)[0]
    if at in (opening, after_marker(note.tokens, opening)) or line_breaks(note.tokens.gaps[at]):
        return True
    return order.kind(at - 1) == Kind.COLON and Kind.DRUG not in note.kinds[opening:at]
