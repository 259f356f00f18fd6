"""Dividing a ward's handover among its patients."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from clinsift.jobs.handover.identity import NAME, Detail
from clinsift.jobs.handover.tags import AGE, BED, CLINICIAN, DOCTOR
from clinsift.jobs.handover.transcript import JOINED, STOP, Transcript, Vocabulary

_MAX_GAP = 5  # words between two details of one introduction
_CUE_REACH = 6
_REMEMBERED = 100  # patients that a speaker may come back to
_NEWS = frozenset({"drug", "amount", "obs", "condition", "chronic", "sign", "device", "risk"})
_RECALL = "recall"
_CAME_BACK = "the speaker came back to this patient: check where that part ends"
_ANOTHER = "another person is named: check that everything is about this patient"
_REASSIGNED = "the speaker corrected which bed something is for: check both patients' forms"
_UNCLEAR = "it is unclear where one patient ends and the next starts"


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
    placed = {at for detail in details for at in range(detail.first, detail.stop)}
    events += [(at, [], _RECALL) for at in _recalls(transcript, vocabulary, details, placed)]
    patients = [current := Patient()]
    start = floor = 0
    for first, group, cue_label in sorted(events, key=lambda event: event[0]):
        if cue_label == _RECALL:
            speaker = _recalled(transcript, vocabulary, patients, current, first)
        else:
            speaker = _owner(transcript, vocabulary, patients, current, group, cue_label)
        if speaker is not current:
            if _is_ruled_out(transcript, vocabulary, group):
                for patient in (current, speaker):
                    patient.review.append(_REASSIGNED)
            first = max(_opening_word(transcript, vocabulary, first), floor)
            current.stretches.append((start, first))
            start, current = first, speaker
        current.add(group)
        floor = max(floor, group[-1].stop if group else first + 1)
    current.stretches.append((start, len(transcript)))
    for patient in patients:
        patient.stretches = [(first, stop) for first, stop in patient.stretches if first < stop]
        if _hides_list_item(transcript, vocabulary, patient, placed):
            patient.review.append(_UNCLEAR)
    return [patient for patient in patients if patient.stretches]


def _is_ruled_out(transcript: Transcript, vocabulary: Vocabulary, group: list[Detail]) -> bool:
    """Whether these details open with the bed of "that is for bed 2, not bed 1"."""
    return bool(group) and group[0].kind == BED and transcript.norm(group[0].first - 1) in vocabulary.words["contrasts"]


def _hides_list_item(transcript: Transcript, vocabulary: Vocabulary, patient: Patient, placed: set[int]) -> bool:
    """Whether a number and a full name, as in "on oxygen 2 tom ray", may open the next item of a list."""
    given = vocabulary.words["given"]
    places = (at for first, stop in patient.stretches for at in range(first, stop) if transcript.norms[at] in given)
    return any(
        at not in placed
        and transcript.norm(at + 1) in vocabulary.names
        and (transcript.norm(at - 1).isdecimal() or transcript.norm(at - 1) in vocabulary.numbers)
        for at in places
    )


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


def _recalls(transcript: Transcript, vocabulary: Vocabulary, details: list[Detail], placed: set[int]) -> Iterator[int]:
    """Yield where a patient's name is said with no introduction, as in "oh, and Ann needs her insulin"."""
    names = {norm for one in details if one.kind == NAME for norm in transcript.norms[one.body : one.stop]}
    places = [at for at, norm in enumerate(transcript.norms) if norm in names and at not in placed]
    for at in places:
        norm, before = transcript.norms[at], transcript.norm(at - 1) if transcript.marks[at] != STOP else ""
        if before in vocabulary.relatives or before in vocabulary.words["staff"]:
            names.discard(norm)  # from here on it may mean "his wife Ann"
        is_capitalised = transcript.cased and transcript.words[at].istitle()
        is_subject = _has_verb(transcript, vocabulary, at) and (is_capitalised or not transcript.cased)
        if norm in names and len(norm) > 1 and before not in names and (is_subject or (is_capitalised and before)):
            yield at


def _has_verb(transcript: Transcript, vocabulary: Vocabulary, at: int) -> bool:
    return transcript.runs_on(at + 1) and transcript.norms[at + 1] in vocabulary.words["patient_verbs"]


def _recalled(
    transcript: Transcript, vocabulary: Vocabulary, patients: list[Patient], current: Patient, at: int
) -> Patient:
    """Return the patient whose name this is, if the speaker turns to them, or else the current one."""
    named = [one for one in patients[-_REMEMBERED:] if transcript.norms[at] in one.known.get(NAME, "").lower().split()]
    if not named or any(one is current for one in named):
        return current
    opens_clause = not transcript.runs_on(at) or transcript.norms[at - 1] in vocabulary.words["turning"]
    speaker = named[0] if opens_clause and len(named) == 1 and _has_verb(transcript, vocabulary, at) else current
    current.review.append(_ANOTHER if speaker is current else _UNCLEAR)
    for patient in named:
        patient.review.append(_CAME_BACK if patient is speaker else "this name is said in another patient's handover")
    return speaker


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
    if is_remark and group[0].first == group[0].body and said.get(NAME) == current.known.get(DOCTOR, ""):
        group.clear()  # "Lee wants bloods" is about Dr Lee
    if _goes_on(transcript, vocabulary, current, group, cue):
        return current
    for earlier in reversed(patients[-_REMEMBERED:]):
        shared = said.keys() & earlier.known.keys() - {DOCTOR}
        if shared & {NAME, BED} and all(_same(kind, said[kind], earlier.known[kind]) for kind in shared):
            if earlier is not current:
                earlier.review.append(_CAME_BACK)
            return earlier
    if is_remark and NAME in said and NAME in current.known and not _is_introduced(transcript, vocabulary, group[0]):
        current.review.append(_ANOTHER)
        group.clear()
        return current
    patients.append(Patient())
    is_inside = bool(group and current.known) and transcript.marks[group[0].first] != STOP
    if is_inside and (
        (is_remark and NAME not in said) or transcript.norm(group[0].first - 1) in vocabulary.words["whereabouts"]
    ):
        for patient in (current, patients[-1]):
            patient.review.append(_UNCLEAR)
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
    if differing - {DOCTOR} and (said.keys() != {AGE} or _is_stranger(transcript, vocabulary, group[0])):
        has_same_name = " " in said.get(NAME, "") and said[NAME].lower() == known.get(NAME, "").lower()
        has_same_name = has_same_name and not {AGE, BED} <= differing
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


def _is_stranger(transcript: Transcript, vocabulary: Vocabulary, age: Detail) -> bool:
    """ "The new admission is a 45 year old" brings in somebody else, but "she is a 45 year old" does not."""
    before = transcript.norms[transcript.sentence_start(age.first, 3) : age.first]
    return before[-1:] in (["a"], ["an"]) and vocabulary.pronouns.isdisjoint(before)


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
    lead = transcript.norms[start:first]
    is_news = not _NEWS.isdisjoint(transcript.concepts[start:first]) or any(
        norm in vocabulary.words["allergens"] or norm.startswith(("allerg", "nk")) for norm in lead
    )
    if transcript.marks[start] == STOP and (not is_news or (transcript.runs_on(first) and lead[-1] in ("to", "for"))):
        return start
    while (
        first > start
        and transcript.marks[first] != JOINED
        and transcript.norms[first - 1] in vocabulary.words["lead_ins"]
    ):
        first -= 1
    return first
