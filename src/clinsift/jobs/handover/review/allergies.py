"""What a reviewer's words about allergies say. Any word that is left over names an allergen."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinsift.jobs.handover.filling.allergens import names_drug
from clinsift.jobs.handover.filling.allergies import ALLERGY_CUES, NO_ALLERGIES, NO_DRUG_ALLERGIES, UNNAMED
from clinsift.jobs.handover.records import LISTED, NONE_KNOWN, UNKNOWN, AllergyStatus, overall_status
from clinsift.jobs.handover.words.transcript import Transcript
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.features.pairs import TokenSpan

_OPENING = "allergies "  # so that a bare "nil" or "unknown" is read as the answer
_CLAUSE_END = re.compile(r"(?:[,;+&]|\.(?!\w))(?![^(]*\))")
_SHORTEST_NAME = 3


class Said(NamedTuple):
    value: str
    status: AllergyStatus
    is_known: bool = True
    is_drug: bool = False


def read_typed(text: str, vocabulary: Vocabulary) -> list[Said]:
    """A plain list stays one value, since a comma may lead to a reaction. Words that deny are put in the form's own."""
    clauses = filter(None, map(str.strip, _CLAUSE_END.split(text)))
    parts = [part for clause in clauses for part in _parts(clause, vocabulary)]
    named = [part for part in parts if part.status == LISTED]
    others = list(dict.fromkeys(part for part in parts if part.status != LISTED))
    if not named:
        return others or [Said(UNNAMED, UNKNOWN)]
    value = ", ".join(part.value for part in named)
    return [*others, Said(value, LISTED, any(own.is_known for own in named), any(own.is_drug for own in named))]


def status_of(text: str, vocabulary: Vocabulary) -> AllergyStatus:
    return overall_status({part.status for part in read_typed(text, vocabulary)})


def _parts(clause: str, vocabulary: Vocabulary) -> Iterator[Said]:
    text = clause if any(cue.label in ALLERGY_CUES for cue in vocabulary.read(clause).cues) else _OPENING + clause
    said = vocabulary.read(text)
    cues = [cue for cue in said.cues if cue.label in ALLERGY_CUES]
    denial = next((cue for cue in cues if cue.label in ("no_allergy", "unknown_allergy")), None)
    in_cues = {at for cue in cues for at in range(cue.first, cue.stop)}
    rest = [at for at in range(len(said.norms)) if at not in in_cues and not _is_idle(said, at)]
    if denial and said.says(denial.stop, "to"):  # "no allergy to penicillin" says nothing of others
        yield Said(f"not allergic {text[said.starts[denial.stop] :]}", UNKNOWN)
    elif not denial and said.says(int(text != clause), "negations"):
        yield Said(clause if clause.lower().startswith(("no ", "not ")) else UNNAMED, UNKNOWN)
    else:
        yield from _denied_and_named(said, denial, rest, text, clause if not denial and text != clause else None)


def _denied_and_named(
    said: Transcript, denial: TokenSpan | None, rest: list[int], text: str, whole: str | None
) -> Iterator[Said]:
    """`rest` are the words outside the cues. A clause without a cue is kept `whole`."""
    names = any(len(said.norms[at]) >= _SHORTEST_NAME for at in rest)
    if denial and denial.label == "no_allergy":
        is_of_drugs = said.says_any(denial.first, denial.stop, "drugs_only")
        yield Said(NO_DRUG_ALLERGIES if is_of_drugs else NO_ALLERGIES, NONE_KNOWN)
    elif denial or not names:
        yield Said(UNNAMED, UNKNOWN)
    if names:
        is_drug = any(names_drug(said, at) for at in rest)
        value = whole or text[said.starts[rest[0]] : said.ends[rest[-1]]]
        value += ")" * (value.count("(") > value.count(")"))
        yield Said(value, LISTED, is_drug or any(said.says(at, "allergens") for at in rest), is_drug)


def _is_idle(said: Transcript, at: int) -> bool:
    return any(said.says(at, kind) for kind in ("exceptions", "but", "in_lists", "fillers", "to"))
