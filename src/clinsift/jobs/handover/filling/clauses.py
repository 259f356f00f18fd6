"""Cutting a patient's words into clauses that make sense alone, and giving each the field that its words vote for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.tasks import is_imperative, is_order
from clinsift.jobs.handover.words.numbers import cuts_number
from clinsift.jobs.handover.words.transcript import COLON, COMMA, JOINED, STOP, Transcript

Vote = tuple[str, float]  # a word's tag, and how sure the tagger was

_LONGEST = 60  # words, past which a clause ends at the next chance
_LONGEST_SENTENCE = 500
_SHORT = 3
_SURE = 0.5
_UNTAGGED_WEIGHT = 0.35
_AILMENTS = ("condition", "chronic", "sign", "drug", "mind")
_LEADS = ("admitted>", "history>")

# How plainly a new clause starts at a word.
_NONE, _LOOSE, _FIRM = range(3)


class Clause(NamedTuple):
    first: int
    stop: int
    role: str
    score: float


def has_content(said: Transcript, first: int, stop: int) -> bool:
    return not said.vocabulary.words["empty"].issuperset(said.norms[first:stop])


def find_clauses(said: Transcript, votes: Sequence[Vote], first: int, stop: int, taken: Set[int]) -> Iterator[Clause]:
    """Every word that is not `taken` is in one clause. No clause crosses a sentence's end or a taken word."""
    edges = [at for at in range(first + 1, stop) if said.marks[at] == STOP or (at in taken) != (at - 1 in taken)]
    for start, end in pairwise([first, *edges, stop]):
        for piece in range(start, end, _LONGEST_SENTENCE) if start not in taken else ():
            yield from _Sentence(said, votes, piece, min(piece + _LONGEST_SENTENCE, end)).clauses()


class _Sentence:
    def __init__(self, said: Transcript, votes: Sequence[Vote], first: int, stop: int) -> None:
        self.said, self.votes, self.first, self.stop = said, votes, first, stop

    def clauses(self) -> Iterator[Clause]:
        cuts = [(at, strength) for at in self._chances() if (strength := self._strength(at))]
        cuts.append((self.stop, _FIRM))
        clause = self._voted(self.first, cuts[0][0])
        for (at, strength), (end, _) in pairwise(cuts):
            following = self._voted(at, end)
            if at - clause.first > _LONGEST or self._parts(clause, following, strength):
                yield clause
                clause = following
            else:
                clause = self._voted(clause.first, end)
        yield clause

    def _chances(self) -> Iterable[int]:
        """In written text, a clause starts only at a comma or at one of a few words."""
        said, places = self.said, range(self.first + 1, self.stop)
        starts = said.vocabulary.words["clause_starts"]
        return [at for at in places if said.marks[at] == COMMA or said.norms[at] in starts] if said.cased else places

    def _voted(self, first: int, stop: int) -> Clause:
        """A dose votes for its medicine, and a day for its procedure, though a day alone is no procedure."""
        shares: dict[str, float] = defaultdict(float)
        total, empty = 0.0, self.said.vocabulary.words["empty"]
        for norm, (tag, score) in zip(self.said.norms[first:stop], self.votes[first:stop], strict=True):
            if tag in (tags.NA, tags.GENDER):
                total += _UNTAGGED_WEIGHT * (norm not in empty)
            else:
                weight = 0.3 if tag in tags.TIMES or norm in empty else 1
                shares[tags.PARENTS.get(tag, tag)] += weight * score
                total += weight
        role = max(shares, key=shares.__getitem__, default=tags.NA)
        return Clause(first, stop, role, shares[role] / total if total else 0)

    def _strength(self, at: int) -> int:
        said, head = self.said, self.said.past(at, "openers")
        if said.marks[at] == JOINED or head >= self.stop or said.says(at - 1, "joints") or cuts_number(said, at):
            return _NONE
        is_paused = said.marks[at] == COMMA or said.says(at, "joints")
        if said.marks[at] == COLON or (said.says(at - 1, "unfinished") and said.marks[at] != COMMA):
            return _NONE
        return self._strength_of_head(at, head, is_paused)

    def _strength_of_head(self, at: int, head: int, is_paused: bool) -> int:
        said = self.said
        if self._opens_history(head, is_paused):
            return _FIRM
        if said.says(head, "conditions"):
            return _LOOSE if is_paused and is_order(said, head, min(self.stop, head + _LONGEST)) else _NONE
        if said.opens_phrase(head, "dependent"):
            return _NONE
        if said.says(head, "subjects") or said.says(head, "please"):
            is_tag = said.says(head, "please") and not is_imperative(said, head + 1)  # "at six please"
            is_embedded = is_tag or said.says(at - 1, "embedding")
            return _FIRM if not is_embedded and (is_paused or not said.says(head, "objects")) else _NONE
        if is_paused or (not said.cased and said.concepts[at] == "request>" and is_imperative(said, at)):
            return _FIRM if is_imperative(said, head) else _LOOSE
        return _LOOSE if not said.cased and self._changes_topic(at) else _NONE

    def _opens_history(self, at: int, is_paused: bool) -> bool:
        """The "with" of "chest pain with a history of stroke"."""
        said, lead = self.said, self.said.past(at, "before_lead")
        is_lead = lead < self.stop and said.concepts[lead] in _LEADS and said.concepts[lead - 1] != said.concepts[lead]
        return is_lead and said.opens_phrase(lead, "plain_leads") and (is_paused or lead > at or not said.cased)

    def _changes_topic(self, at: int) -> bool:
        """Without punctuation, the tagger's change of mind is all there is to go by."""
        said, (old, _), (new, _) = self.said, self.votes[at - 1], self.votes[at]
        is_one_term = said.concepts[at - 1] == said.concepts[at] != "" or said.concepts[at - 1].endswith(">")
        if is_one_term or said.says(at, "continuing") or said.is_number(at):
            return False
        return tags.PARENTS.get(old, old) != tags.PARENTS.get(new, new) or is_imperative(said, at)

    def _parts(self, left: Clause, right: Clause, strength: int) -> bool:
        said, head = self.said, self.said.past(right.first, "openers")
        if not has_content(said, left.first, left.stop) or self._is_unfinished(left):
            return False
        points_back = said.says_any(max(head + 1, right.stop - 2), right.stop, "back_references")
        if points_back and said.says(right.first, "joints"):
            return False  # "so keep an eye on that"
        if is_imperative(said, head) and self._shares_condition(left, right):
            return False
        if strength == _FIRM:
            return left.role != tags.NA or left.stop - said.past(left.first, "openers") > _SHORT
        if said.says(head, "conditions"):
            return said.says(right.first, "joints") or not is_order(said, left.first, left.stop)
        return self._parts_loosely(left, right, head)

    def _parts_loosely(self, left: Clause, right: Clause, head: int) -> bool:
        said = self.said
        has_verb = said.says_any(head, right.stop, "verbs") or said.says(head, "negations")
        if said.says(said.past(left.first, "trimmed"), "kin") or (not has_verb and self._governs(left, head)):
            return False
        if left.role == right.role:  # "asthma, gout", but not "pain and swelling of the leg"
            is_item = left.role in tags.AILMENTS and said.concepts[left.stop - 1] in _AILMENTS
            is_item = is_item and (head == right.first or not said.says_any(head, right.stop, "continuing"))
            return is_item and not set(_AILMENTS).isdisjoint(said.concepts[head : right.stop])
        is_weak = head > right.first or right.first in said.hesitations
        if is_weak and not has_verb and min(left.score, right.score) < _SURE:
            return False
        return self._stands_alone(left, said.past(left.first, "openers")) and self._stands_alone(right, head)

    def _shares_condition(self, left: Clause, right: Clause) -> bool:
        """Both orders of "if she spikes, take cultures and call me" hang on the one condition."""
        said = self.said
        is_trailing = said.says_any(right.first, right.stop, "if") and said.says(right.first, "and")
        is_trailing = is_trailing and said.runs_on(right.first) and not said.says_any(left.first, left.stop, "if")
        is_fronted = said.says(said.past(left.first, "openers"), "conditions")
        return is_fronted or (is_trailing and is_order(said, left.first, left.stop))

    def _is_unfinished(self, clause: Clause) -> bool:
        """ "If she spikes" and "in terms of pain" wait for their main clause."""
        said, head = self.said, self.said.past(clause.first, "openers")
        is_condition = said.says(head, "conditions")
        is_waiting = not is_order(said, head, clause.stop) if is_condition else said.opens_phrase(head, "fronted")
        return is_waiting and COMMA not in said.marks[head + 1 : clause.stop]

    def _governs(self, clause: Clause, at: int) -> bool:
        """Whether a "no", "if" or "watch for" may reach the next item: "no pain, nausea or vomiting"."""
        said = self.said
        if said.says_any(clause.first, clause.stop, "conditions") or is_order(said, clause.first, clause.stop):
            return said.cased or not said.runs_on(at) or said.says(at - 1, "joints")
        is_qualified = any(said.says_any(clause.first, clause.stop, kind) for kind in ("negations", "doubts", "kin"))
        return is_qualified and said.concepts[at] in (*_AILMENTS, "", "body")

    def _stands_alone(self, clause: Clause, head: int) -> bool:
        if clause.role == tags.NA:
            return clause.stop - head > _SHORT
        has_topic = any(concept not in ("", "body", "abnormal") for concept in self.said.concepts[head : clause.stop])
        return clause.stop - head > _SHORT or (has_topic and (clause.score > 0.4 or clause.stop - head > 1))
