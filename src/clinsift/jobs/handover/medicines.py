"""Medicines with their dose and status, as the medication job reads them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from clinsift.core import Annotated, Document
from clinsift.jobs.handover.entries import Entry
from clinsift.jobs.handover.patients import Patient
from clinsift.jobs.handover.reading import Reading
from clinsift.jobs.handover.tags import ALLERGY, MEDICINE

ExtractMedications = Callable[[Sequence[Document]], Sequence[Annotated[Any]]]

_NOT_THE_PATIENTS = "other_person"


def find_medicines(readings: Sequence[Reading], extract: ExtractMedications) -> list[list[list[Entry]]]:
    """Return the entries of each patient of each reading. No stretch is read with another, so no dose crosses over."""
    stretches = [
        Document("", reading.transcript.text_of(first, stop))
        for reading in readings
        for patient in reading.patients
        for first, stop in patient.stretches
    ]
    results = iter(extract(stretches) if stretches else ())

    def entries(reading: Reading, patient: Patient) -> list[Entry]:
        return [entry for first, _ in patient.stretches for entry in _entries(reading, first, next(results))]

    return [[entries(reading, patient) for patient in reading.patients] for reading in readings]


def with_medicines(entries: list[Entry], medicines: list[Entry]) -> list[Entry]:
    """Put the medication job's entries in place of the tagger's for the same words."""
    roles = {at: entry.role for entry in entries for at in range(entry.first, entry.stop)}
    drug_words = {at for entry in medicines for at in range(entry.first, entry.stop)}
    kept = [e for e in entries if e.role != MEDICINE or drug_words.isdisjoint(range(e.first, e.stop))]
    for entry in medicines:
        role, status = roles.get(entry.first), entry.medication.status
        if role == ALLERGY or status == _NOT_THE_PATIENTS:
            continue
        if status == "allergy":
            kept.append(Entry(ALLERGY, entry.first, entry.stop, entry.medication.drug, review=["may be an allergy"]))
        elif role == MEDICINE or entry.medication.match in ("exact", "class"):
            kept.append(entry)
    return kept


def _entries(reading: Reading, first: int, result: Annotated[Any]) -> list[Entry]:
    transcript, entries = reading.transcript, []
    offset = transcript.starts[first]
    for event in result.records:
        drug = result.mentions[event.mentions[0]]
        words = bisect_right(transcript.ends, offset + drug.start), bisect_left(transcript.starts, offset + drug.end)
        value = event.drug if event.taking else f"{event.drug} ({event.status})"
        cues = tuple(replace(cue, start=cue.start + offset, end=cue.end + offset) for cue in event.status_cues)
        record = replace(event, status_cues=cues, mentions=())
        if words[0] < words[1]:
            entries.append(Entry(MEDICINE, *words, value, drug.score, list(event.review), medication=record))
    return entries
