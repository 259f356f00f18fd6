"""Observations, resuscitation and tasks as FHIR resources. Vital signs follow the profiles of FHIR R4."""

from collections.abc import Iterator, Sequence

from clinsift.io.exports.fhir.elements import ABSENT, LOINC, SNOMED, TERMINOLOGY, Element, Source, concept, review_notes
from clinsift.io.writing.doubts import Reviewable
from clinsift.jobs.handover.clinical.measures import SCORE
from clinsift.jobs.handover.records import HandoverForm, Observation
from clinsift.jobs.handover.views.urgent import heading_of, pressure_pair, resuscitation_name

_UCUM = "http://unitsofmeasure.org"
_PRESSURE_PANEL, _SATURATION = "85354-9", "2708-6"
_PRESSURES = {"systolic": "8480-6", "diastolic": "8462-4"}
_VITAL_SIGNS = frozenset({"spo2", "pulse", "respiratory_rate", "temperature", "weight", "height", "map", *_PRESSURES})
_RESUSCITATION_STATUS, _STATUS_CODES = "304251008", {"full": "304252001", "dnr": "304253006"}


class Findings:
    """A doubt about the whole form, such as whose it is, is a doubt about each resource."""

    def __init__(self, record: HandoverForm, source: Source, is_signed_off: bool) -> None:
        self.record, self.source, self.is_signed_off = record, source, is_signed_off

    def observations(self) -> Iterator[Element]:
        pair = pressure_pair(self.record)
        for one in self.record.observations:
            if one.name not in _PRESSURES:
                yield self._observation(one.name, _category(one), [one]) | _measured(one)
            elif one not in pair[1:]:
                yield self._pressure(pair or [one])

    def resuscitation(self) -> Iterator[Element]:
        record, statements = self.record, self.record.resuscitation_words or ()
        if statements or record.resuscitation:
            words = "; ".join(statement.text for statement in statements if statement.text)
            text = resuscitation_name(record) + f": {words}" * bool(words)
            yield self._observation("resuscitation", "survey", statements) | {
                "code": concept(SNOMED, _RESUSCITATION_STATUS, "Resuscitation status"),
                "valueCodeableConcept": concept(SNOMED, _STATUS_CODES.get(record.resuscitation or ""), text),
            }

    def tasks(self) -> Iterator[Element]:
        for task in self.record.tasks:
            resource = self._begin("Task", task.value.lower(), [task])
            yield resource | {
                "status": "requested" if self._is_checked(resource) else "draft",
                "intent": "plan",
                "description": task.value,
                "for": self.source.subject,
                "authoredOn": self.source.date,
            }

    def _pressure(self, parts: list[Observation]) -> Element:
        """The profile wants both halves, so one that was not said is marked as absent."""
        said = {part.name: _measured(part) for part in parts}
        absent = concept(TERMINOLOGY + "data-absent-reason", "unknown")
        components = [
            said.get(name) or {"code": concept(LOINC, code), "dataAbsentReason": absent}
            for name, code in _PRESSURES.items()
        ]
        panel = {"code": concept(LOINC, _PRESSURE_PANEL, "Blood pressure"), "component": components}
        return self._observation("blood pressure", "vital-signs", parts) | panel

    def _observation(self, about: str, category: str, parts: Sequence[Reviewable]) -> Element:
        source, resource = self.source, self._begin("Observation", about, parts)
        return resource | {
            "status": "final" if self._is_checked(resource) else "preliminary",
            "category": [concept(TERMINOLOGY + "observation-category", category)],
            "subject": source.subject,
            **({"effectiveDateTime": source.date} if source.date else {"_effectiveDateTime": ABSENT}),
            "derivedFrom": [source.reference],
        }

    def _begin(self, kind: str, about: str, parts: Sequence[Reviewable]) -> Element:
        review = dict.fromkeys((*(why for part in parts for why in part.review), *self.record.review))
        needs_review = bool(self.record.review) or any(part.needs_review for part in parts)
        resource = self.source.resource(kind, about, needs_review=needs_review)
        return resource | {"note": review_notes(needs_review, review)}

    def _is_checked(self, resource: Element) -> bool:
        return self.is_signed_off and not resource["meta"]["tag"]


def _category(observation: Observation) -> str:
    if observation.name in _VITAL_SIGNS:
        return "vital-signs"
    return "survey" if observation.unit == SCORE else "laboratory" if observation.name == "glucose" else "exam"


def _measured(observation: Observation) -> Element:
    code = concept(LOINC, observation.loinc, heading_of(observation))
    unit, side = observation.unit, observation.abnormal
    if observation.name == "spo2":
        code["coding"] = [{"system": LOINC, "code": _SATURATION}, *(code["coding"] or ())]
    return {
        "code": code,
        "valueQuantity": {"value": observation.value, "unit": unit, "system": unit and _UCUM, "code": unit},
        "interpretation": [side and concept(TERMINOLOGY + "v3-ObservationInterpretation", side[0].upper())],
    }
