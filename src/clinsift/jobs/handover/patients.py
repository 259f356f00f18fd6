"""Dividing a ward's handover among its patients."""

from dataclasses import dataclass, field

from clinsift.jobs.handover.identity import NAME, Detail
from clinsift.jobs.handover.tags import AGE, BED, CLINICIAN, DOCTOR
from clinsift.jobs.handover.transcript import JOINED, STOP, Transcript, Vocabulary

_MAX_GAP = 5  # words between two details of one introduction
_CUE_REACH = 6
_REMEMBERED = 100  # patients that a speaker may come back to


@dataclass
class Patient:
    """`stretches` are ranges of words. `review` says why they may not all be about this patient."""

    details: list[Detail] = field(default_factory=list)
    stretches: list[tuple[int, int]] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    known: dict[str, str] = field(default_factory=dict)

    def add(self, details: list[Detail]) -> None:
        self.details += details
        for detail in details:
            if detail.kind == BED or len(detail.value.split()) > len(self.known.get(detail.kind, "").split()):
                self.known[detail.kind] = detail.value


def split_patients(transcript: Transcript, details: list[Detail], vocabulary: Vocabulary) -> list[Patient]:
    """Every word goes to exactly one patient. What is said before the first introduction may go to nobody."""
    if not len(transcript):
        return []
    openers = {cue.stop: cue for cue in transcript.cues if cue.label in ("new_patient", "onward")}
    events: list[tuple[int, list[Detail], str]] = []
    used = set()
    for group in _introductions(transcript, details):
        first = group[0].first
        cue = next((openers[at] for at in range(first, first - _CUE_REACH, -1) if at in openers), None)
        if cue and (cue in used or (cue.label == "onward" and first - cue.stop > 1)):
            cue = None
        used.add(cue)
        events.append((cue.first if cue else first, group, cue.label if cue else ""))
    events += [(cue.first, [], cue.label) for cue in openers.values() if cue.label == "new_patient" and cue not in used]
    patients = [current := Patient()]
    start = floor = 0
    for first, group, cue_label in sorted(events, key=lambda event: event[0]):
        speaker = _owner(transcript, vocabulary, patients, current, group, cue_label)
        if speaker is not current:
            first = max(_opening_word(transcript, vocabulary, first), floor)
            current.stretches.append((start, first))
            start, current = first, speaker
        current.add(group)
        floor = group[-1].stop if group else first + 1
    current.stretches.append((start, len(transcript)))
    for patient in patients:
        patient.stretches = [(first, stop) for first, stop in patient.stretches if first < stop]
    return [patient for patient in patients if patient.stretches]


def _introductions(transcript: Transcript, details: list[Detail]) -> list[list[Detail]]:
    """Group details that are said together. A second bed or name starts another group."""
    groups: list[list[Detail]] = []
    for detail in details:
        last = groups[-1][-1] if groups else None
        if last and detail.first - last.stop <= _MAX_GAP and CLINICIAN not in (last.kind, detail.kind):
            between = range(last.stop, detail.first)
            is_news = any(
                transcript.concepts[at] not in ("", "subject", "copula", "speaker", "filler") for at in between
            )
            is_apart = is_news and (last.kind != NAME or STOP in transcript.marks[last.stop : detail.first + 1])
            if not is_apart and not any(detail.kind == other.kind for other in groups[-1]):
                groups[-1].append(detail)
                continue
        groups.append([detail])
    return groups


def _owner(
    transcript: Transcript,
    vocabulary: Vocabulary,
    patients: list[Patient],
    current: Patient,
    group: list[Detail],
    cue: str,
) -> Patient:
    """Return whom these details are about: the current patient, an earlier one, or a new one added to `patients`."""
    said = {detail.kind: detail.value for detail in group if detail.kind != CLINICIAN}
    is_remark = len(said) == 1 and not cue
    if _goes_on(transcript, vocabulary, current, group, cue):
        return current
    for earlier in reversed(patients[-_REMEMBERED:]):
        shared = said.keys() & earlier.known.keys() - {DOCTOR}
        if shared & {NAME, BED} and all(_same(kind, said[kind], earlier.known[kind]) for kind in shared):
            if earlier is not current:
                earlier.review.append("the speaker came back to this patient: check where that part ends")
            return earlier
    if is_remark and NAME in said and NAME in current.known and not _is_introduced(transcript, vocabulary, group[0]):
        current.review.append("another person is named: check that everything is about this patient")
        group.clear()
        return current
    patients.append(Patient())
    if is_remark and current.known and transcript.marks[group[0].first] != STOP and NAME not in said:
        for patient in (current, patients[-1]):
            patient.review.append("it is unclear where one patient ends and the next starts")
    return patients[-1]


def _goes_on(transcript: Transcript, vocabulary: Vocabulary, patient: Patient, group: list[Detail], cue: str) -> bool:
    """Whether these details add to what is known of the patient."""
    said, known = {detail.kind: detail.value for detail in group if detail.kind != CLINICIAN}, patient.known
    follows_news = bool(group) and _has_news(transcript, group[0].first)
    if not known:
        # A greeting belongs with the first patient, but news of somebody who was never introduced does not.
        return not (follows_news and (cue or len(said) > 1))
    if cue == "new_patient":
        return False
    differing = {kind for kind in said.keys() & known.keys() if not _same(kind, said[kind], known[kind])}
    if differing - {DOCTOR} and said.keys() != {AGE}:
        has_same_name = " " in said.get(NAME, "") and said[NAME].lower() == known.get(NAME, "").lower()
        is_place_alone = len(said) == 1 and NAME not in said and not cue
        return has_same_name or (is_place_alone and _is_move(transcript, vocabulary, group[0].first))
    keys = said.keys() & {NAME, BED}
    if not keys or keys & known.keys():
        return True
    if cue or (differing and len(said) > 2):
        return False
    if follows_news and len(said) > 1:
        patient.review.append("the patient is introduced in two places: check that this is one patient")
    return True


def _same(kind: str, one: str, other: str) -> bool:
    if kind != NAME:
        return one == other
    shorter, longer = sorted((set(one.lower().split()), set(other.lower().split())), key=len)
    return shorter <= longer


def _has_news(transcript: Transcript, stop: int) -> bool:
    """Whether somebody's admission or condition was reported before this word."""
    concepts = set(transcript.concepts[max(stop - 200, 0) : stop])
    return stop > 8 and len(concepts & {"admitted>", "obs", "drug", "condition", "mobility"}) > 1


def _is_move(transcript: Transcript, vocabulary: Vocabulary, at: int) -> bool:
    """ "She is now in bed 6" and "was moved to bed 6" are about the same patient."""
    before = transcript.norms[transcript.sentence_start(at, 8) : at]
    is_moved = not vocabulary.words["moved"].isdisjoint(before) and before[-1] in ("to", "into", "in")
    return is_moved or (before[-1:] == ["in"] and not vocabulary.pronouns.isdisjoint(before[-4:-2]))


def _is_introduced(transcript: Transcript, vocabulary: Vocabulary, name: Detail) -> bool:
    is_named = any(transcript.norm(at) in ("next", "lastly", "finally") for at in range(name.first - 3, name.first))
    is_titled_subject = name.body > name.first and transcript.marks[name.first] == STOP
    return (
        transcript.opens_line(name.first)
        or is_named
        or is_titled_subject
        or "admitted>" in transcript.concepts[name.stop : name.stop + 3]
    )


def _opening_word(transcript: Transcript, vocabulary: Vocabulary, first: int) -> int:
    """Take in the "and then in" before "bed five", or the whole of a sentence that the introduction is part of."""
    start = transcript.sentence_start(first, _CUE_REACH)
    if transcript.marks[start] == STOP:
        return start
    while (
        first > start
        and transcript.marks[first] != JOINED
        and transcript.norms[first - 1] in vocabulary.words["lead_ins"]
    ):
        first -= 1
    return first
