"""Whether a patient is to be resuscitated. A statement is sure only if every word around it is accounted for."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from clinsift.jobs.handover.clinical.hints import find_hints
from clinsift.jobs.handover.entries import CORRECTED, SOMEONE_ELSE, UNTICKED, holding
from clinsift.jobs.handover.records import Resuscitation
from clinsift.jobs.handover.words.transcript import COLON, COMMA, STOP, Transcript

_REACH = 12
_STATUSES: dict[str, Resuscitation] = {"full": "full", "dnr": "dnr", "limited": "limited", "ceiling": "limited"}
HINT = "hint"
_UNFAMILIAR = "these words may be about resuscitation"
_CONFLICT = "more than one resuscitation status was said"


@dataclass
class Statement:
    """`kind` is a status of resuscitation.tsv or HINT, and `status` is None where the words do not establish it."""

    first: int
    stop: int
    kind: str
    status: Resuscitation | None
    review: list[str]


def read_resuscitation(
    said: Transcript, stretches: Sequence[tuple[int, int]], identity: Set[int], others: Set[int]
) -> tuple[Resuscitation | None, list[Statement]]:
    """`identity` are the words that introduce the patient, and `others` those that may be about someone else."""
    statements, hints = list[Statement](), list[Statement]()
    for first, stop in stretches:
        phrases = list(said.vocabulary.resuscitation.find(said.norms, first, stop))
        read = {at for start, end, _ in phrases for at in range(start, end)}.union(identity)
        hints += [Statement(*place, HINT, None, [_UNFAMILIAR]) for place in find_hints(said, first, stop, read)]
        found = [item for item in phrases if item[2] != "other"]
        known = {at for start, end, _ in found for at in range(start, end)}
        statements += [_Context(said, range(first, stop), identity, known).judge(*item, others) for item in found]
    stated = [statement for statement in statements if statement.status]
    status = _overall(stated)
    for statement in statements:
        if statement.kind == "topic" and not stated:
            statement.review.insert(0, "resuscitation is mentioned, but not settled")
    quoted = {at for statement in statements for at in range(statement.first, statement.stop)}
    hints = [hint for hint in hints if hint.stop - 1 not in quoted]
    return status, sorted(_joined(said, statements) + hints, key=lambda statement: statement.first)


def _overall(stated: list[Statement]) -> Resuscitation | None:
    """DNR takes in any lesser limit. Where statements clash, the last one stands, and all are flagged."""
    kinds = {statement.kind for statement in stated}
    doubt = ""
    if {"full", "dnr"} <= kinds:
        status, doubt = next(one.status for one in reversed(stated) if one.kind in ("full", "dnr")), _CONFLICT
    elif "dnr" in kinds:
        status = "dnr"
    elif kinds == {"ceiling"}:
        status, doubt = None, "treatment is limited, but nothing is said of CPR"
    elif kinds - {"full"}:
        status, doubt = "limited", "for CPR, but with limits: check which" if "full" in kinds else ""
    else:
        status = "full" if kinds else None
    for statement in stated if doubt else ():
        statement.review.append(doubt)
    return status


def _joined(said: Transcript, statements: list[Statement]) -> list[Statement]:
    """ "Code status: full code" is one statement."""
    joined: list[Statement] = []
    for new in statements:
        old = joined[-1] if joined else None
        if old and ((new.first <= old.stop and said.mark(new.first) != STOP) or new.first < old.stop):
            old.stop, old.status = max(old.stop, new.stop), old.status or new.status
            old.review = list(dict.fromkeys(old.review + new.review))
        else:
            joined.append(new)
    return joined


@dataclass
class _Context:
    """`known` are the words of every resuscitation phrase in the `stretch`."""

    said: Transcript
    stretch: range
    identity: Set[int]
    known: Set[int]

    def judge(self, first: int, stop: int, kind: str, others: Set[int]) -> Statement:
        said, (start, is_plain_before), (end, is_plain_after) = self.said, self._edge(first, -1), self._edge(stop, 1)
        opening = max(said.sentence_start(first, _REACH), self.stretch.start)
        closing = min(said.sentence_stop(stop, _REACH), self.stretch.stop)
        is_denied = self._is_denied(start, first, stop, end)
        has_kin = self._says(start, first, "kin")
        is_others = first in others or (has_kin and not self._says(start, first, "deciding"))
        # "She is DNR. That needs confirming."
        after = min(said.sentence_stop(closing + 1, _REACH), self.stretch.stop)
        looks_back = said.says_any(closing, closing + 2, "looking_back")
        doubts = {
            SOMEONE_ELSE: is_others or has_kin,
            "said not to be in force": is_denied,
            UNTICKED: said.has_empty_box(start, end),
            CORRECTED: said.cue(closing, "correction"),
            "may not be settled or current": self._says(opening, after if looks_back else closing, "unsettled")
            or "?" in said.between(start)[-1:] + said.between(end)[:1] + said.between(closing)[:1],
        }
        review = holding(doubts)
        if not review and not (is_plain_before and is_plain_after and self._stands_clear(start, end, opening)):
            review.append("check the words around it")
        is_plan = self._says(start, first, "not_yet_decided") and kind != "full"
        return Statement(start, end, kind, None if is_denied or is_others or is_plan else _STATUSES.get(kind), review)

    def _is_denied(self, start: int, first: int, stop: int, end: int) -> bool:
        """ "Not DNR", "DNR was revoked", "DNR: no"."""
        is_answered = self._says(end, end + 1, "none") and not self.said.runs_on(end + 1)
        return is_answered or self._says(start, first, "negations") or self._says(stop, end, "not_in_force")

    def _stands_clear(self, start: int, at: int, opening: int) -> bool:
        """Not so "DNACPR: N", "Full code - TBC", or what unpunctuated speech says just after a "no"."""
        said = self.said
        if not said.cased and self._says(max(start - 2, opening), start, "negations"):
            return False
        is_lone_word = said.mark(at) == COMMA and not said.runs_on(at + 1) and "," not in said.between(at)
        is_answer = is_lone_word or said.mark(at) == COLON
        return not is_answer or at in self.known or said.says(at, "yes") or said.says(at, "around_status")

    def _says(self, first: int, stop: int, kind: str) -> bool:
        return any(at not in self.known and self.said.opens_phrase(at, kind) for at in range(first, stop))

    def _edge(self, edge: int, step: int) -> tuple[int, bool]:
        """Walk to the edge of the clause, and say whether all its words were plain."""
        said, is_plain = self.said, True
        for _ in range(_REACH):
            at = edge if step > 0 else edge - 1
            if at not in self.stretch or at in self.identity or not said.runs_on(edge):
                break
            is_known = at in self.known or said.says(at, "around_status")
            is_subject = said.concepts[at] == "subject"
            if said.says(at, "joints") or (step > 0 and is_subject):
                break
            if not said.cased and not is_known and not self._says(at, at + 1, "any_unsettling"):
                break  # with no punctuation, the first other word is taken to end the clause
            edge, is_plain = edge + step, is_plain and (is_known or is_subject)
        return edge, is_plain
