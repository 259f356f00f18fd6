"""The elements that resources share. They may hold None and empty values, which `pruned` removes."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any
from uuid import UUID

from clinsift.io.writing.text import printable, shortened

Element = dict[str, Any]

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
TERMINOLOGY = "http://terminology.hl7.org/CodeSystem/"
ABSENT = {"extension": [{"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}]}

TAGS = "urn:clinsift:tag"

_NEEDS_REVIEW = {"system": TAGS, "code": "needs-review", "display": "Needs review"}
_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
_LONGEST_STRING = 250_000  # FHIR allows a megabyte


def digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=16).digest()


class Source:
    """What the resources of one document have in common. `key` tells the document from all others."""

    def __init__(self, id: str, key: object, patient: str | None = None, date: str | None = None) -> None:
        self.id, self.date = id, date
        self.reference = {"type": "DocumentReference", "identifier": {"value": id}} if id.strip() else None
        self.subject = subject_of(patient)
        self._key, self._times = key, Counter[object]()

    def resource(self, type: str, about: object, *, needs_review: bool = False) -> Element:
        """Begin a resource. Its id follows what it is `about`, so that correcting one record renames no other."""
        self._times[type, about] += 1
        id = UUID(bytes=digest(self._key, type, about, self._times[type, about]), version=5)
        return {"resourceType": type, "id": str(id), "meta": {"tag": [_NEEDS_REVIEW] * needs_review}}

    def outcome(self, severity: str, code: str, text: str, *, needs_review: bool = False) -> Element:
        issue = {"severity": severity, "code": code, "diagnostics": f"Document {self.id}: {text}"}
        return self.resource("OperationOutcome", None, needs_review=needs_review) | {"issue": [issue]}


def subject_of(patient: str | None) -> Element:
    if not patient:
        return ABSENT
    is_id = _ID.fullmatch(patient) and patient.strip(".")
    return {"reference": f"Patient/{patient}"} if is_id else {"type": "Patient", "identifier": {"value": patient}}


def concept(system: str, code: str | None, text: str | None = None, display: str | None = None) -> Element:
    return {"coding": [{"system": system, "code": code, "display": display}] if code else None, "text": text}


def review_notes(needs_review: bool, review: Iterable[str]) -> list[Element]:
    """Without a doubt, `review` holds the alerts that a reviewer acknowledged."""
    reasons = "; ".join(review)
    return [
        {"text": f"Needs review: {reasons or 'no reason is recorded'}." if needs_review else f"Alert {reasons}."}
    ] * bool(needs_review or reasons)


def pruned(value: Any) -> Any:
    """FHIR allows no null, no empty string, list or object, and no control character."""
    if isinstance(value, dict):
        kept = {key: item if key == "div" else pruned(item) for key, item in value.items() if item is not None}
        return {key: item for key, item in kept.items() if item is not None} or None
    if isinstance(value, list):
        return [item for item in map(pruned, value) if item is not None] or None
    if isinstance(value, str):
        return shortened(printable(value).strip(), _LONGEST_STRING) or None
    return int(value) if isinstance(value, float) and value.is_integer() and value < 2**31 else value
