"""Words near a value that change what it means: negation, doubt, and whom it is about."""

from clinsift.jobs.handover.identity import NAME
from clinsift.jobs.handover.patients import Patient
from clinsift.jobs.handover.transcript import STOP, Transcript, Vocabulary

_QUALIFIER_REACH = 5
_RELATIVE_REACH = 9
_OTHER_REACH = 20


def qualifier_before(transcript: Transcript, vocabulary: Vocabulary, first: int) -> int | None:
    """Return the position of the "no" or "possible" that governs the words from `first` on."""
    words, at = vocabulary.words, first
    while at > first - _QUALIFIER_REACH and transcript.runs_on(at):
        at -= 1
        norm = transcript.norms[at]
        if norm in words["negations"] or norm in words["doubts"]:
            return at - (norm == "t" and at > 0)  # the "t" of "hasn't"
        if norm not in words["reach_across"]:
            break
    return None


def is_about_relative(transcript: Transcript, vocabulary: Vocabulary, at: int, reach: int = _RELATIVE_REACH) -> bool:
    """Whether this word is in a clause such as "her husband has dementia" or "family history of stroke"."""
    for back in reversed(range(transcript.sentence_start(at, reach), at)):
        norm = transcript.norms[back]
        if norm in vocabulary.relatives:
            after = transcript.norms[back + 1 : min(back + 4, at + 1)]
            is_named = after[0] in vocabulary.names or after[0].isdigit()
            verbs = after if is_named else after[:1]
            is_source = not vocabulary.words["telling"].isdisjoint(transcript.norms[back:at])
            return (
                not is_source
                and transcript.marks[back + 1] != STOP
                and not vocabulary.words["owning"].isdisjoint(verbs)
            )
        if transcript.concepts[back] in ("subject", "admitted>") or norm == "but":
            break
    return False


def words_about_others(transcript: Transcript, vocabulary: Vocabulary, patient: Patient) -> set[int]:
    """Return the words whose subject may be someone else: "her son rang. He is on warfarin", "Mr Black, who is"."""
    own = {at for detail in patient.details for at in range(detail.first, detail.stop)}
    names = set(patient.known.get(NAME, "").lower().split())
    words, found = vocabulary.words, set()
    for first, stop in patient.stretches:
        other, pronouns, is_subject = -_OTHER_REACH, frozenset[str](), False
        said: set[str] = set()
        for at in range(first, stop):
            norm = transcript.norms[at]
            is_near = at - other < _OTHER_REACH
            if at in own or (norm in names and at - other > 2):
                other, is_subject = -_OTHER_REACH, False
            elif norm in vocabulary.people and (gender := _other_person(transcript, vocabulary, at)):
                other, is_subject = at, _is_described(transcript, vocabulary, at)
                pronouns = words.get(f"{gender}_pronouns", frozenset())
                if not pronouns.isdisjoint(said):  # after "her daughter visited", "she" is still the patient
                    pronouns = frozenset()
            elif norm in vocabulary.pronouns and transcript.concepts[at] == "subject":
                is_subject = is_near and norm in pronouns
            elif transcript.marks[at] == STOP or norm in words["telling"] or not is_near:
                is_subject = False
            said.add(norm)
            if is_subject:
                found.add(at)
    return found


def _other_person(transcript: Transcript, vocabulary: Vocabulary, at: int) -> str:
    """Return the gender, or "either", of a relative, a titled person or a neighbour who is brought up here."""
    norm, words = transcript.norms[at], vocabulary.words
    is_beside = not words["next_door"].isdisjoint(transcript.norms[at + 1 : at + 5]) and transcript.runs_on(at + 1)
    for gender in ("male", "female"):
        is_titled = norm in words[f"{gender}_titles"] and transcript.norm(at + 1) in vocabulary.names
        if norm in words[f"{gender}_relatives"] or is_titled or (is_beside and norm in words[f"{gender}_nouns"]):
            return gender
    return "either" if norm in words["relatives"] or (is_beside and norm in ("patient", "pt")) else ""


def _is_described(transcript: Transcript, vocabulary: Vocabulary, at: int) -> bool:
    """Whether the person is the subject of a verb that follows their name, age or place."""
    is_object = transcript.runs_on(at) and not {"with", "by", "to"}.isdisjoint(transcript.norms[max(at - 2, 0) : at])
    for verb in range(at + 1, min(at + _RELATIVE_REACH, len(transcript))):
        norm = transcript.norms[verb]
        if transcript.marks[verb] == STOP or transcript.concepts[verb] == "subject":
            break
        if norm in vocabulary.words["owning"]:
            return norm == "who" or not is_object
    return False
