"""Medicines with their dose and status, as the medication job reads them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cache

from clinsift.core import Annotated, Document, Mention
from clinsift.jobs.handover.entries import REVIEW_BELOW, SOMEONE_ELSE, Entry
from clinsift.jobs.handover.filling.clauses import Vote
from clinsift.jobs.handover.filling.context import is_about_relative
from clinsift.jobs.handover.identity.patients import Patient
from clinsift.jobs.handover.identity.reading import Reading
from clinsift.jobs.handover.tags import ALLERGY, DOSAGE, MEDICINE, NOT_DOSES
from clinsift.jobs.handover.words.transcript import Transcript
from clinsift.jobs.medications.records import Cue, MedicationEvent
from clinsift.jobs.trained import built_in
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.term import TermList
from clinsift.text.characters import one_line

ExtractMedications = Callable[[Sequence[Document]], Sequence[Annotated[MedicationEvent]]]

_NOT_THE_PATIENTS = "other_person"
_ALLERGY_REACH = range(1, 6)
_RELATIVE_REACH = 4
_DOSING = ("dose", "route", "frequency", "duration", "form")


def medication_job(terms: Sequence[TermList]) -> ExtractMedications:
    """Its model is loaded when first needed."""
    model = cache(lambda: built_in("medications", terms, "en").extractor)
    return lambda documents: model().extract(documents)


def find_medicines(
    readings: Sequence[Reading], spans: Sequence[list[TokenSpan]], extract: ExtractMedications
) -> list[list[list[Entry]]]:
    """Return the entries of each patient of each reading. No stretch is read with another, so no dose crosses over."""
    stretches = [
        Document("", text[reading.transcript.starts[first] : reading.transcript.ends[stop - 1]])
        for reading, text in zip(readings, map(_without_other_numbers, readings, spans), strict=True)
        for patient in reading.patients
        for first, stop in patient.stretches
    ]
    results = iter(extract(stretches) if stretches else ())

    def entries(reading: Reading, patient: Patient) -> list[Entry]:
        return [entry for first, _ in patient.stretches for entry in _entries(reading.transcript, first, next(results))]

    return [[entries(reading, patient) for patient in reading.patients] for reading in readings]


def with_medicines(said: Transcript, votes: Sequence[Vote], allergens: Set[int], found: list[Entry]) -> list[Entry]:
    """Keep the medicines that are the patient's and no allergens, each with its doses."""
    kept, is_kept = [], False
    for entry in found:
        if entry.medication:
            is_kept = entry.first not in allergens and _is_patients(said, votes, allergens, entry, entry.medication)
        if is_kept:
            kept.append(entry)
    return kept


def _is_patients(
    said: Transcript, votes: Sequence[Vote], allergens: Set[int], entry: Entry, event: MedicationEvent
) -> bool:
    if event.status == _NOT_THE_PATIENTS:
        # Without sentences, a relative who was only mentioned in passing would take the patient's medicines.
        if said.cased or is_about_relative(said, entry.first, _RELATIVE_REACH):
            return False
        entry.value = event.drug
        entry.review.append(SOMEONE_ELSE)
    if event.status == "allergy":
        entry.role, entry.value, entry.review, entry.medication = ALLERGY, event.drug, ["may be an allergy"], None
        return True
    follows_allergy = any(entry.first - back in allergens for back in _ALLERGY_REACH)
    if follows_allergy and not event.dosage and not event.status_cues:
        entry.review.append("may be an allergy")
    return votes[entry.first][0] == MEDICINE or event.match in ("exact", "class")


def _without_other_numbers(reading: Reading, spans: list[TokenSpan]) -> str:
    """Blank out ages, oxygen flows and volumes drunk, which unpunctuated speech would offer as the next drug's dose."""
    said, pieces, end = reading.transcript, [], 0
    for first, stop, label, score, _ in spans:
        if label in NOT_DOSES and score >= REVIEW_BELOW and "drug" not in said.concepts[first:stop]:
            start, last = said.starts[first], said.ends[stop - 1]
            pieces += [said.unwrapped[end:start], ";".ljust(last - start)]
            end = last
    return "".join(pieces) + said.unwrapped[end:]


def _entries(said: Transcript, first: int, result: Annotated[MedicationEvent]) -> Iterator[Entry]:
    """Yield each medicine, and then the pieces of its dosage."""
    offset = said.starts[first]
    for event in result.records:
        drug, *others = (result.mentions[at] for at in event.mentions)
        entry = _medicine(said, offset, drug, event)
        if entry.first >= entry.stop:
            continue
        known: list[Mention | Cue] = [*(one for one in others if one.label == "reason"), *event.status_cues]
        entry.accounts_for = {at for one in known for at in range(*_words(said, offset, one))}
        yield entry
        is_dosed = any(one.label in ("dose", "frequency") for one in others)
        for one in others if is_dosed else ():
            start, stop = _words(said, offset, one)
            if one.label in _DOSING and start < stop and start != entry.first:
                yield Entry(DOSAGE, start, stop, "", one.score, about=one_line(event.drug))


def _medicine(said: Transcript, offset: int, drug: Mention, event: MedicationEvent) -> Entry:
    cues = tuple(
        Cue(said.text[cue.start + offset : cue.end + offset], cue.start + offset, cue.end + offset)
        for cue in event.status_cues
    )
    is_given = event.status == "past" and any(said.says_any(*_words(said, 0, cue), "giving") for cue in cues)
    status = "given" if is_given else "not given" if event.status == "negated" else event.status
    name = one_line(event.drug)
    review = [*event.review, *["may still be taken"] * (status == "past")]
    review += ['the "no" may belong to other words'] * (event.status == "negated" and not said.cased)
    record = replace(event, drug=name, status_cues=cues, mentions=())
    value = name if event.taking else f"{name} ({status})"
    return Entry(MEDICINE, *_words(said, offset, drug), value, drug.score, review, medication=record)


def _words(said: Transcript, offset: int, mention: Mention | Cue) -> tuple[int, int]:
    return bisect_right(said.ends, offset + mention.start), bisect_left(said.starts, offset + mention.end)
