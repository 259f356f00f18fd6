"""Words near a value that change what it means: negation, doubt, and whom it is about."""

from clinsift.jobs.handover.identity import NAME
from clinsift.jobs.handover.identity.patients import Patient
from clinsift.jobs.handover.words.transcript import STOP, Transcript
from clinsift.jobs.handover.words.vocabulary import GENDERS
from clinsift.text.context import Hint

_QUALIFIER_REACH = 9
_RELATIVE_REACH = 9
_OTHER_REACH = 20


def qualifier_before(said: Transcript, at: int) -> Hint | None:
    """Return the "no" or "possible" that governs the words from here on."""
    first, context = at, said.vocabulary.context
    while first > at - _QUALIFIER_REACH and said.runs_on(first):
        first -= 1
    return context.negation(said.norms, first, at) or context.doubt(said.norms, first, at)


def is_about_relative(said: Transcript, at: int, reach: int = _RELATIVE_REACH) -> bool:
    """Whether this word is in a clause such as "her husband has dementia" or "family history of stroke".

    It takes a verb, since speech has no full stop to end "next of kin is her son".
    """
    first, context = said.sentence_start(at, reach), said.vocabulary.context
    if not said.says_any(first, at + 1, "owning"):
        return False
    # The shared cues for reporting are left out: for a drug "her father died" ends the clause, but not for an illness.
    hints = [hint for hint in context.cues(said.norms, "before", first, at) if hint.role in ("relative", "patient")]
    hints += [Hint(word, word + 1, role) for word in range(first, at) if (role := _own_role(said, word))]
    hints.sort(key=lambda hint: hint.first)
    last = next((hint for hint in reversed(hints) if hint.role == "relative"), None)
    if last is None or not _has_verb(said, last.stop, at):
        return False
    # Only a pause makes a companion of the subject: "lives with her son, has gout", but "as her son has gout".
    is_paused = not said.runs_on(last.stop)
    return context.relative(said.norms, first if is_paused else last.first, at, hints) is not None


def _own_role(said: Transcript, at: int) -> str | None:
    if said.says(at, "kin"):
        return "relative"
    is_new_subject = said.concepts[at] in ("subject", "admitted>") or said.says(at, "but")
    return "patient" if is_new_subject else "informs" if said.says(at, "telling") else None


def _has_verb(said: Transcript, first: int, limit: int) -> bool:
    is_named = said.says(first, "names") or said.norms[first].isdigit()
    return said.says_any(first, min(first + 3, limit + 1) if is_named else first + 1, "owning")


def words_about_others(said: Transcript, patient: Patient) -> set[int]:
    """Return the words whose subject may be someone else: "her son rang. He is on warfarin", "Mr Black, who is"."""
    own = {at for detail in patient.details for at in range(detail.first, detail.stop)}
    names = set(patient.known.get(NAME, "").lower().split())
    words, found = said.vocabulary.words, set()
    for first, stop in patient.stretches:
        other, pronouns, is_subject = -_OTHER_REACH, frozenset[str](), False
        heard: set[str] = set()
        for at, norm in enumerate(said.norms[first:stop], first):
            is_near = at - other < _OTHER_REACH
            if at in own or (norm in names and at - other > 2):
                other, is_subject = -_OTHER_REACH, False
            elif norm in words["people"] and (gender := _other_person(said, at)):
                other, is_subject = at, _is_described(said, at)
                pronouns = words.get(f"{gender}_pronouns", frozenset())
                if not pronouns.isdisjoint(heard):  # after "her daughter visited", "she" is still the patient
                    pronouns = frozenset()
            elif norm in words["pronouns"] and said.concepts[at] == "subject":
                is_subject = is_near and norm in pronouns
            elif said.marks[at] == STOP or norm in words["telling"] or not is_near:
                is_subject = False
            heard.add(norm)
            if is_subject:
                found.add(at)
    return found


def _other_person(said: Transcript, at: int) -> str:
    """Return the gender, or "either", of a relative, a titled person or a neighbour who is brought up here."""
    is_beside = said.says_any(at + 1, at + 5, "next_door") and said.runs_on(at + 1)
    for gender in GENDERS:
        is_titled = said.says(at, f"{gender}_titles") and said.says(at + 1, "names")
        if said.says(at, f"{gender}_relatives") or is_titled or (is_beside and said.says(at, f"{gender}_nouns")):
            return gender
    return "either" if said.says(at, "relatives") or (is_beside and said.says(at, "patient")) else ""


def _is_described(said: Transcript, at: int) -> bool:
    """Whether the person is the subject of a verb that follows their name, age or place."""
    is_object = said.runs_on(at) and said.says_any(at - 2, at, "object_leads")
    for verb in range(at + 1, said.sentence_stop(at + 1, _RELATIVE_REACH - 1)):
        if said.concepts[verb] == "subject":
            break
        if said.says(verb, "owning"):
            return said.says(verb, "who") or not is_object
    return False
