"""The places where the speaker may turn to another patient."""

from collections.abc import Iterator
from typing import NamedTuple

from clinsift.jobs.handover.identity import NAME, Detail
from clinsift.jobs.handover.tags import CLINICIAN
from clinsift.jobs.handover.words.transcript import JOINED, STOP, Transcript

RECALL = "recall"

_MAX_GAP = 5  # words between two details of one introduction
_CUE_REACH = 6
_NEWS = frozenset({"drug", "amount", "obs", "condition", "chronic", "sign", "device", "risk"})


class Turn(NamedTuple):
    """`cue` is the label of the phrase that announces the details, if any, or RECALL for a name said in passing."""

    first: int
    details: list[Detail]
    cue: str


def find_turns(said: Transcript, details: list[Detail], placed: set[int]) -> list[Turn]:
    openers = {cue.stop: cue for cue in said.cues if cue.label in ("new_patient", "onward", "another")}
    turns, used = [], set()
    for group in _introductions(said, details):
        first = group[0].first
        cue = next((openers[at] for at in range(first, first - _CUE_REACH, -1) if at in openers), None)
        if cue and cue not in used and (cue.label == "new_patient" or first - cue.stop <= 1):
            used.add(cue)
            turns.append(Turn(cue.first, group, cue.label))
        else:
            turns.append(Turn(first, group, ""))
    unused = [cue.first for cue in openers.values() if cue.label == "new_patient" and cue not in used]
    turns += [Turn(at, [], "new_patient") for at in (*unused, *_strangers(said, placed))]
    turns += [Turn(at, [], RECALL) for at in _recalls(said, details, placed)]
    return sorted(turns, key=lambda turn: turn.first)


def _introductions(said: Transcript, details: list[Detail]) -> list[list[Detail]]:
    """Group details that are said together. A second bed or name starts another group."""
    groups: list[list[Detail]] = []
    for detail in details:
        last = groups[-1][-1] if groups else None
        if last and detail.first - last.stop <= _MAX_GAP and CLINICIAN not in (last.kind, detail.kind):
            is_news = not {"", "subject", "copula", "speaker", "filler"} >= {*said.concepts[last.stop : detail.first]}
            is_apart = is_news and (last.kind != NAME or STOP in said.marks[last.stop : detail.first + 1])
            if not is_apart and not any(detail.kind == other.kind for other in groups[-1]):
                groups[-1].append(detail)
                continue
        groups.append([detail])
    return groups


def _strangers(said: Transcript, placed: set[int]) -> Iterator[int]:
    """Yield where an unnamed patient comes up: "the lady in the side room", "the new admission is a chap"."""
    for at in said.places_of("nouns"):
        cues = (said.cue(first, "another") for first in range(at - 5, at - 1))
        cue = next((cue for cue in cues if cue and cue.stop == at - 1), None)
        is_placed = said.mark(at - 1) == STOP and said.opens_phrase(at + 1, "elsewhere_on_ward")
        if (cue or is_placed) and placed.isdisjoint(range(at, at + 2 * _CUE_REACH)):
            yield cue.first if cue else at - 1


def _recalls(said: Transcript, details: list[Detail], placed: set[int]) -> Iterator[int]:
    """Yield where a patient's name is said with no introduction, as in "oh, and Ann needs her insulin"."""
    names = {norm for one in details if one.kind == NAME for norm in said.norms[one.body : one.stop] if len(norm) > 1}
    for at in [at for at, norm in enumerate(said.norms) if norm in names and at not in placed]:
        if said.says_before(at, 1, "kin") or said.says_before(at, 1, "staff"):
            names.discard(said.norms[at])  # from here on it may mean "his wife Ann"
        before = said.norm(at - 1) if said.marks[at] != STOP else ""
        is_capitalised = said.cased and said.words[at].istitle()
        is_subject = said.goes_on_with(at + 1, "patient_verbs") and (is_capitalised or not said.cased)
        if said.norms[at] in names and before not in names and (is_subject or (is_capitalised and before)):
            yield at


def opening_word(said: Transcript, first: int) -> int:
    """Take in the "and then in" before "bed five", or the whole of a sentence that the introduction is part of."""
    start = said.sentence_start(first, _CUE_REACH)
    is_news = not _NEWS.isdisjoint(said.concepts[start:first]) or said.says_any(start, first, "allergy_news")
    is_led_to = said.runs_on(first) and (said.says(first - 1, "towards") or said.says(first - 1, "for"))
    if said.marks[start] == STOP and (not is_news or is_led_to):
        return start
    while first > start and said.marks[first] != JOINED and said.says(first - 1, "lead_ins"):
        first -= 1
    return first
