"""Values that are only part of a clause: a medicine, its dose, the day of a procedure, or a field of the ward's own."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.entries import CORRECTED, MISPLACED, PLACE_FROM, REVIEW_BELOW, Entry, holding
from clinsift.jobs.handover.filling.clauses import Clause, Vote, has_content
from clinsift.jobs.handover.filling.context import is_about_relative, qualifier_before
from clinsift.jobs.handover.filling.values import clean_text
from clinsift.jobs.handover.words.numbers import cuts_number
from clinsift.jobs.handover.words.transcript import COMMA, STOP, Transcript

_TIMES = ("day", "time", "span", "ward", "city")
_MEDICINES = ("drug", "lab", "")


def part_entries(said: Transcript, votes: Sequence[Vote], clause: Clause) -> Iterator[Entry]:
    for role, first, stop in _runs(said, votes, clause):
        score = sum(score for _, score in votes[first:stop]) / (stop - first)
        if not has_content(said, first, stop) or (role in tags.TIMES and not _is_time(said, clause, first, stop)):
            continue
        if role == tags.MEDICINE and (not _names_medicine(said, first, stop) or is_about_relative(said, stop - 1)):
            continue
        qualifier = qualifier_before(said, first) if role != tags.DOSAGE else None
        first = max(qualifier.first, clause.first) if qualifier else first
        while first > clause.first and cuts_number(said, first):
            first -= 1
        while stop < clause.stop and cuts_number(said, stop):
            stop += 1
        review = holding({MISPLACED: score < REVIEW_BELOW, CORRECTED: said.cues_in(first, stop + 2, "correction")})
        yield Entry(role, first, stop, clean_text(said, first, stop), score, review)


def _runs(said: Transcript, votes: Sequence[Vote], clause: Clause) -> Iterator[tuple[str, int, int]]:
    """Yield runs of words with one tag. A comma parts two medicines, or an old dose from a new one."""
    for role, group in groupby(range(clause.first, clause.stop), lambda at: votes[at][0]):
        if role not in tags.WHOLE_CLAUSES and role not in tags.READ_BY_RULES and role != tags.NA:
            first, *rest = group
            for at in (at for at in rest if said.marks[at] == COMMA and role == tags.MEDICINE):
                yield role, first, at
                first = at
            yield role, first, (rest or [first])[-1] + 1


def _is_time(said: Transcript, clause: Clause, first: int, stop: int) -> bool:
    """The tagger's "to be arranged" is no day, and "today" says nothing without a procedure."""
    words = range(first, stop)
    is_named = any(said.concepts[at] in _TIMES or said.is_number(at) or said.words[at].istitle() for at in words)
    return is_named and clause.role == tags.PROCEDURE and clause.score >= PLACE_FROM


def _names_medicine(said: Transcript, first: int, stop: int) -> bool:
    """The tagger may take a lone "IV" or "for pain" for one."""
    words = (at for at in range(first, stop) if not said.is_number(at) and not said.says(at, "empty"))
    return any(said.concepts[at] in _MEDICINES for at in words)


def absorbed(said: Transcript, clause: Clause, parts: list[Entry], rest: set[int]) -> bool:
    """If the `rest` of "warfarin is on hold" is all in the medicines' records, widen them to take it in."""
    medicines = [entry for entry in parts if entry.medication]
    known = {at for entry in medicines for at in entry.accounts_for}
    if not medicines or not all(at in known or said.says(at, "with_medicine") for at in rest):
        return False
    edges = [clause.first, *(entry.first for entry in medicines[1:]), clause.stop]
    for entry, (first, stop) in zip(medicines, pairwise(edges), strict=True):
        entry.extent = first, max(stop, entry.stop)
    return True


def name_parents(said: Transcript, votes: Sequence[Vote], clause: Clause, entries: list[Entry]) -> None:
    """Say which medicine a dose, or which procedure a time, is about, where the clause has only one."""
    medicines = [one.medication.drug if one.medication else one.value for one in entries if one.role == tags.MEDICINE]
    words = [at for at in range(clause.first, clause.stop) if votes[at][0] == tags.PROCEDURE]
    is_one_run = bool(words) and words[-1] - words[0] == len(words) - 1
    names = {
        tags.MEDICINE: {*medicines},
        tags.PROCEDURE: {clean_text(said, words[0], words[-1] + 1)} if is_one_run else set(),
    }
    for entry in entries:
        near = names.get(tags.PARENTS.get(entry.role, ""), set())
        if not entry.about and len(near) == 1:
            (entry.about,) = near


def check_doses(said: Transcript, entries: list[Entry]) -> None:
    """A dose is in doubt when it has no medicine, was replaced, or holds a slip such as "five no three"."""
    for entry in (entry for entry in entries if entry.role == tags.DOSAGE):
        has_no = any(said.says_any(entry.first - 1, entry.stop + 1, kind) for kind in ("no", "not"))
        doubts = {
            "its medicine is unclear": not entry.about,
            "may be an earlier dose": said.follows_phrase(entry.first, "earlier_dose"),
            CORRECTED: has_no and said.mark(entry.stop) != STOP,
        }
        entry.review += [doubt for doubt in holding(doubts) if doubt not in entry.review]
