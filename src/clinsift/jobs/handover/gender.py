"""One gender for a patient, from titles, nouns and pronouns."""

from collections import defaultdict

from clinsift.jobs.handover.entries import Entry
from clinsift.jobs.handover.identity import NAME
from clinsift.jobs.handover.patients import Patient
from clinsift.jobs.handover.tags import AGE, CLINICIAN, GENDER
from clinsift.jobs.handover.transcript import Transcript, Vocabulary

_SHADOW = 14  # words after another person is named, in which a pronoun may be theirs
_NOUN_REACH = 3
_STATED, _CLEAR, _SHADOWED = range(3)


def gender_words(vocabulary: Vocabulary) -> dict[str, tuple[str, str]]:
    """Map each word that bears on gender to its kind and its gender, which is empty for "carer" or "nurse"."""
    words = vocabulary.words
    table = dict.fromkeys(words["relatives"] | words["staff"], ("relatives", ""))
    for gender in ("male", "female"):
        for kind in ("titles", "nouns", "pronouns", "relatives"):
            table |= dict.fromkeys(words[f"{gender}_{kind}"], (kind, gender))
    return table


def read_gender(transcript: Transcript, table: dict[str, tuple[str, str]], patient: Patient) -> list[Entry]:
    """Return an entry for each word that shows the patient's gender. All have the same value."""
    evidence = _evidence(transcript, table, patient)
    if not evidence:
        return []
    strongest = min(strength for strength, _ in evidence)
    sides = {gender: places for (strength, gender), places in evidence.items() if strength == strongest}
    gender = max(sides, key=lambda side: (len(sides[side]), -sides[side][0]))
    other = "male" if gender == "female" else "female"
    review = []
    if (_STATED, other) in evidence or (_CLEAR, other) in evidence:
        review.append("both he and she are used: check that this is one patient")
    elif strongest == _SHADOWED:
        review.append("the pronoun may mean someone else")
    places = sorted(at for (_, side), found in evidence.items() if side == gender for at in found)
    return [Entry(GENDER, at, at + 1, gender, review=list(review)) for at in places]


def _evidence(
    transcript: Transcript, table: dict[str, tuple[str, str]], patient: Patient
) -> dict[tuple[int, str], list[int]]:
    evidence = defaultdict(list)
    own = [detail for detail in patient.details if detail.kind != CLINICIAN]
    inside = {at for detail in own for at in range(detail.first, detail.stop)}
    near = {at for detail in own for at in range(detail.first - _NOUN_REACH, detail.stop + _NOUN_REACH)}
    for detail in own:
        if detail.kind == AGE and (letter := transcript.norms[detail.stop - 1]) in ("m", "f"):
            evidence[_STATED, "male" if letter == "m" else "female"].append(detail.stop - 1)
    # Only the first title counts: a later "Mrs Baker" may be Mr Baker's wife.
    name_starts = [detail.first for detail in own if detail.kind == NAME][:1]
    for first, stop in patient.stretches:
        shadowed_until = {"male": -1, "female": -1}
        for at in [at for at in range(first, stop) if transcript.norms[at] in table]:
            kind, gender = table[transcript.norms[at]]
            if kind == "pronouns":
                evidence[_SHADOWED if at <= shadowed_until[gender] else _CLEAR, gender].append(at)
            elif at in name_starts or (kind == "nouns" and at not in inside and (at in near or at < first + 6)):
                evidence[_STATED, gender].append(at)
            elif at not in inside:
                shadowed_until |= dict.fromkeys([gender] if gender else shadowed_until, at + _SHADOW)
    return evidence
