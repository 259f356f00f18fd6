"""One gender for a patient, from titles, nouns and pronouns."""

from collections import defaultdict
from collections.abc import Iterator, Set

from clinsift.jobs.handover.entries import Entry
from clinsift.jobs.handover.identity import NAME
from clinsift.jobs.handover.identity.patients import Patient
from clinsift.jobs.handover.tags import AGE, CLINICIAN, GENDER
from clinsift.jobs.handover.words.transcript import Transcript
from clinsift.jobs.handover.words.vocabulary import GENDERS

_SHADOW = 14  # words after another person is named, in which a pronoun may be theirs
_NOUN_REACH = 3
_STATED, _CLEAR, _SHADOWED = range(3)


def read_gender(said: Transcript, patient: Patient, others: Set[int]) -> list[Entry]:
    """Return an entry for each word, outside `others`, that shows the patient's gender. All have the same value."""
    evidence = defaultdict(list)
    for strength, gender, at in (*_letters(said, patient), *_words(said, patient, others)):
        evidence[strength, gender].append(at)
    if not evidence:
        return []
    strongest = min(strength for strength, _ in evidence)
    sides = {gender: places for (strength, gender), places in evidence.items() if strength == strongest}
    gender = max(sides, key=lambda side: (len(sides[side]), -sides[side][0]))
    review = []
    if any(side != gender and strength != _SHADOWED for strength, side in evidence):
        review.append("both he and she are used: check that this is one patient")
    elif strongest == _SHADOWED:
        review.append("the pronoun may mean someone else")
    places = sorted(at for (_, side), found in evidence.items() if side == gender for at in found)
    return [Entry(GENDER, at, at + 1, gender, review=list(review)) for at in places]


def _letters(said: Transcript, patient: Patient) -> Iterator[tuple[int, str, int]]:
    """The F of "34F" and of "Sex: F"."""
    places = [detail.stop - 1 for detail in patient.details if detail.kind == AGE]
    places += [at + 1 for first, stop in patient.stretches for at in said.places_of("sex", first, stop - 1)]
    return ((_STATED, gender, at) for at in places for gender in GENDERS if said.says(at, f"{gender}_letters"))


def _words(said: Transcript, patient: Patient, others: Set[int]) -> Iterator[tuple[int, str, int]]:
    table = said.vocabulary.gendered
    inside, near = _introduction(patient, 0), _introduction(patient, _NOUN_REACH)
    # Only the first title counts: a later "Mrs Baker" may be Mr Baker's wife.
    name_starts = [detail.first for detail in patient.details if detail.kind == NAME][:1]
    for first, stop in patient.stretches:
        shadowed_until = dict.fromkeys(GENDERS, -1)
        for at in (at for at in range(first, stop) if said.norms[at] in table):
            kind, gender = table[said.norms[at]]
            is_opening = at not in inside and at not in others and (at in near or at < first + 6)
            if kind == "pronouns":
                if at > shadowed_until[gender]:
                    yield _CLEAR, gender, at
                elif at not in others:
                    yield _SHADOWED, gender, at
            elif (gender and at in name_starts) or (kind == "nouns" and is_opening):
                yield _STATED, gender, at
            elif at not in inside:
                shadowed_until |= dict.fromkeys([gender] if gender else GENDERS, at + _SHADOW)


def _introduction(patient: Patient, margin: int) -> set[int]:
    own = (detail for detail in patient.details if detail.kind != CLINICIAN)
    return {at for detail in own for at in range(detail.first - margin, detail.stop + margin)}
