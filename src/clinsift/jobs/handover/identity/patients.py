"""Dividing a ward's handover among its patients."""

from dataclasses import dataclass, field
from itertools import pairwise

from clinsift.jobs.handover.identity import NAME, Detail
from clinsift.jobs.handover.identity.search import PLACES
from clinsift.jobs.handover.identity.turns import RECALL, Turn, find_turns, opening_word
from clinsift.jobs.handover.tags import AGE, BED, CLINICIAN, DOCTOR
from clinsift.jobs.handover.words.numbers import number_at
from clinsift.jobs.handover.words.transcript import STOP, Transcript

_REMEMBERED = 100  # patients that a speaker may come back to
_CAME_BACK = "the speaker came back to this patient: check where that part ends"
_ANOTHER = "another person is named: check that everything is about this patient"
_REASSIGNED = "the speaker corrected which bed something is for: check both patients' forms"
_ELSEWHERE = "something is said to be for another bed: check that everything is about this patient"
_UNCLEAR = "it is unclear where one patient ends and the next starts"


@dataclass(eq=False)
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

    def differences(self, told: dict[str, str]) -> set[str]:
        return {kind for kind in told.keys() & self.known.keys() if not _same(kind, told[kind], self.known[kind])}


def split_patients(said: Transcript, details: list[Detail]) -> list[Patient]:
    """Every word goes to exactly one patient. What is said before the first introduction may go to nobody."""
    placed = {at for detail in details for at in range(detail.first, detail.stop)}
    patients = [current := Patient()]
    start = floor = 0
    for turn in find_turns(said, details, placed):
        first, group = turn.first, turn.details
        owner = (_recalled if turn.cue == RECALL else _owner)(said, patients, current, turn)
        if owner is not current:
            if group and group[0].kind == BED and said.says(group[0].first - 1, "contrasts"):  # "for bed 2, not bed 1"
                _flag(_REASSIGNED, current, owner)
            first = max(opening_word(said, first), floor)
            current.stretches.append((start, first))
            start, current = first, owner
        current.add(group)
        floor = max(floor, group[-1].stop if group else first + 1)
    current.stretches.append((start, len(said)))
    for patient in patients:
        patient.stretches = [(first, stop) for first, stop in patient.stretches if first < stop]
        if _hides_list_item(said, patient, placed):
            _flag(_UNCLEAR, patient)
        if _gives_to_another_bed(said, patient, placed):
            _flag(_ELSEWHERE, patient)
    return _with_swaps_flagged(said, [patient for patient in patients if patient.stretches])


def _with_swaps_flagged(said: Transcript, patients: list[Patient]) -> list[Patient]:
    """ "I've got those the wrong way round" puts the last two patients in doubt."""
    swaps = {cue.first for cue in said.cues if cue.label == "swapped"}
    for previous, patient in pairwise(patients if swaps else ()):
        if any(not swaps.isdisjoint(range(*stretch)) for stretch in patient.stretches):
            _flag(_REASSIGNED, previous, patient)
    return patients


def _flag(reason: str, *patients: Patient) -> None:
    for patient in patients:
        patient.review.append(reason)


def _hides_list_item(said: Transcript, patient: Patient, placed: set[int]) -> bool:
    """Whether a number and a full name, as in "on oxygen 2 tom ray", may open the next item of a list."""
    return any(
        at not in placed and said.says(at + 1, "names") and said.is_number(at - 1)
        for first, stop in patient.stretches
        for at in said.places_of("given", first, stop)
    )


def _gives_to_another_bed(said: Transcript, patient: Patient, placed: set[int]) -> bool:
    """ "The heparin is for bed 4" starts no new patient, but is not about this one."""
    return any(
        said.cue(at + 1, *PLACES) and at + 1 not in placed and str(number.value) != patient.known.get(BED)
        for first, stop in patient.stretches
        for at in said.places_of("for", first, stop)
        if (number := number_at(said, at + 2)) and not said.goes_on_with(number.stop, "after_count")
    )


def _recalled(said: Transcript, patients: list[Patient], current: Patient, turn: Turn) -> Patient:
    """Return the patient whose name this is, if the speaker turns to them, or else the current one."""
    at = turn.first
    named = [one for one in patients[-_REMEMBERED:] if said.norms[at] in one.known.get(NAME, "").lower().split()]
    if not named or current in named:
        return current
    opens_clause = not said.runs_on(at) or said.says(at - 1, "turning")
    if opens_clause and len(named) == 1 and said.goes_on_with(at + 1, "patient_verbs"):
        _flag(_UNCLEAR, current)
        _flag(_CAME_BACK, *named)
        return named[0]
    _flag(_ANOTHER, current)
    _flag("this name is said in another patient's handover", *named)
    return current


def _owner(said: Transcript, patients: list[Patient], current: Patient, turn: Turn) -> Patient:
    """Return whom these details are about: the current patient, an earlier one, or a new one added to `patients`."""
    group, told = turn.details, _told(turn)
    is_remark = len(told) == 1 and not turn.cue
    if is_remark and group[0].first == group[0].body and told.get(NAME) == current.known.get(DOCTOR, ""):
        group.clear()  # "Lee wants bloods" is about Dr Lee
    if _goes_on(said, current, turn):
        return current
    if earlier := _earlier(patients, told):
        if earlier is not current:
            _flag(_CAME_BACK, earlier)
        return earlier
    if is_remark and NAME in told and NAME in current.known and not _is_introduced(said, group[0]):
        _flag(_ANOTHER, current)
        group.clear()
        return current
    patients.append(Patient())
    is_inside = bool(group and current.known) and said.marks[group[0].first] != STOP
    if is_inside and ((is_remark and NAME not in told) or said.says(group[0].first - 1, "whereabouts")):
        _flag(_UNCLEAR, current, patients[-1])
    return patients[-1]


def _told(turn: Turn) -> dict[str, str]:
    return {detail.kind: detail.value for detail in turn.details if detail.kind != CLINICIAN}


def _earlier(patients: list[Patient], told: dict[str, str]) -> Patient | None:
    for patient in reversed(patients[-_REMEMBERED:]):
        if told.keys() & patient.known.keys() & {NAME, BED} and patient.differences(told) <= {DOCTOR}:
            return patient
    return None


def _goes_on(said: Transcript, patient: Patient, turn: Turn) -> bool:
    """Whether these details add to what is known of the patient."""
    told, differing = _told(turn), patient.differences(_told(turn))
    follows_news = bool(turn.details) and _has_news(said, turn.details[0].first)
    if not patient.known:
        # A greeting belongs with the first patient, but news of somebody who was never introduced does not.
        return not (follows_news and (turn.cue or len(told) > 1))
    if turn.cue == "new_patient":
        return False
    if differing - {DOCTOR} and (told.keys() != {AGE} or _is_stranger(said, turn.details[0])):
        has_same_name = " " in told.get(NAME, "") and told[NAME].lower() == patient.known.get(NAME, "").lower()
        return (has_same_name and not {AGE, BED} <= differing) or _is_move(said, turn)
    keys = told.keys() & {NAME, BED}
    if not keys or keys & patient.known.keys():
        return True
    if turn.cue or (differing and len(told) > 2):
        return False
    if follows_news and len(told) > 1:
        _flag("the patient is introduced in two places: check that this is one patient", patient)
    return True


def _is_stranger(said: Transcript, age: Detail) -> bool:
    """ "The new admission is a 45 year old" brings in somebody else, but "she is a 45 year old" does not."""
    return said.says_before(age.first, 1, "articles") and not said.says_before(age.first, 3, "pronouns")


def _same(kind: str, one: str, other: str) -> bool:
    if kind != NAME:
        return one == other
    shorter, longer = sorted((set(one.lower().split()), set(other.lower().split())), key=len)
    return shorter <= longer


def _has_news(said: Transcript, stop: int) -> bool:
    """Whether somebody's admission or condition was reported before this word."""
    concepts = set(said.concepts[max(stop - 200, 0) : stop])
    return stop > 8 and len(concepts & {"admitted>", "obs", "drug", "condition", "mobility"}) > 1


def _is_move(said: Transcript, turn: Turn) -> bool:
    """ "She is now in bed 6" and "was moved to bed 6" are about the same patient."""
    told, at = _told(turn), turn.details[0].first
    if len(told) > 1 or NAME in told or turn.cue:
        return False
    is_in = said.says_before(at, 1, "in")
    is_moved = said.says_before(at, 8, "moved") and (is_in or said.says(at - 1, "towards"))
    return is_moved or (is_in and said.says_any(said.sentence_start(at, 4), at - 2, "pronouns"))


def _is_introduced(said: Transcript, name: Detail) -> bool:
    is_titled_subject = name.body > name.first and said.marks[name.first] == STOP
    is_announced = said.opens_line(name.first) or said.says_any(name.first - 3, name.first, "in_turn")
    is_announced = is_announced or said.opens_phrase(name.stop, "lying")
    return is_announced or is_titled_subject or "admitted>" in said.concepts[name.stop : name.stop + 3]
