"""A text that is all one dose instruction, such as a pharmacy's sig or what a reviewer types. No model is needed."""

from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from clinsift.jobs.medications.dosage import leftovers
from clinsift.jobs.medications.dosage.asides import BEFORE_TAKING
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.pieces import MENTIONS, split
from clinsift.jobs.medications.dosage.regimen import Regimen, regimen_of
from clinsift.jobs.medications.dosage.vocabulary import vocabulary_of
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.sentences import MAX_SENTENCE_TOKENS

_NO_DRUG = TokenSpan(0, 0, "drug")
_PIECES = MENTIONS | {"count", "number"}
_LABELS = {"number": "dose"}
_LONGEST_REASON = 6  # words


class Instruction(NamedTuple):
    """`unread` holds the tokens of the words that nothing explains."""

    regimen: Regimen
    pieces: list[TokenSpan]
    unread: list[int]


def read_instruction(note: Note, ingredients: tuple[str, ...] = (), *, is_sig: bool = False) -> Instruction:
    """In a sig a small bare number counts tablets. Elsewhere it is an amount that lacks its unit."""
    if len(note.tokens) > MAX_SENTENCE_TOKENS:
        return Instruction(Regimen((), (), ["the text is too long for one instruction"]), [], [])
    note = replace(note, bounds=[0, len(note.tokens)])
    order = Order(note, _NO_DRUG, ingredients, "current", vocabulary_of(note.language), is_sig=is_sig)
    reasons = _reasons(order)
    hits = [hit for hit in note.hits if hit.label in _PIECES and not _is_in_reason(note, hit, reasons)]
    pieces = [piece for hit in hits for piece in split(order, hit._replace(label=_LABELS.get(hit.label, hit.label)))]
    regimen = regimen_of(order, pieces, 0) if pieces else Regimen((), (), order.doubts)
    unread = [at for at in _uncovered(order, regimen) if at not in reasons and not _is_known(order, at)]
    return Instruction(regimen, pieces, unread)


def _uncovered(order: Order, regimen: Regimen) -> list[int]:
    """Return the tokens that are in no hit, and report the doubts that they raise."""
    note = order.note
    lost = ("lab",) if order.is_sig else ("lab", "condition")
    covered = {at for hit in note.hits if hit.label not in lost for at in range(hit.first, hit.stop)}
    others = [at for at in range(len(note.tokens)) if at not in covered]
    order.doubts.extend(filter(None, (leftovers.doubt_of(order, at) for at in others)))
    if any(order.says("episode_leads", at) for at in others) and not any(step.as_needed for step in regimen.steps):
        order.doubts.append("the dose depends on a condition")
    return others


def _reasons(order: Order) -> set[int]:
    """The few words after "for" or "if", as far as the next stop."""
    note, tokens = order.note, set[int]()
    for at, kind in enumerate(note.kinds):
        is_for = kind == Kind.FOR and not note.has_hit("duration", at, at + NEAR)
        if is_for or order.says("reason_leads", at) or order.says("episode_leads", at):
            ahead = range(at, min(at + 1 + _LONGEST_REASON, len(note.kinds)))
            tokens.update(takewhile(lambda token: not _ends_reason(order, token), ahead))
    return tokens


def _ends_reason(order: Order, at: int) -> bool:
    return order.note.tokens.norms[at] in ",.;" or order.says("next_step", at)


def _is_in_reason(note: Note, hit: TokenSpan, reasons: set[int]) -> bool:
    """The numbers of "for pain (1-3)" and "if INR above 3" are no doses."""
    is_led = note.kinds[hit.first - 1 : hit.first] in (Kind.PLAIN, Kind.OPEN)
    return hit.label == "number" and hit.first in reasons and is_led and not BEFORE_TAKING.match(note.kinds, hit.stop)


def _is_known(order: Order, at: int) -> bool:
    """A negation is known only where it leads to a maximum, or is listed with its verb."""
    norms, kind = order.note.tokens.norms, order.kind(at)
    if kind != Kind.PLAIN or not norms[at][0].isalnum():
        return kind not in (Kind.DIGITS, Kind.CONDITION)
    pair = "_".join(norms[at : at + 2])
    is_listed = order.says("sig_words", at) or "sig_words" in order.vocabulary.lists_of.get(pair, ())
    return is_listed or order.joins(at) or order.words(at - 1, at + NEAR).say("limit")
