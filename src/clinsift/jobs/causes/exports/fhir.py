"""A certificate as Observations, coded as in HL7's Vital Records Death Reporting (VRDR) guide."""

from collections import Counter
from collections.abc import Iterator, Sequence

from clinsift.io.exports.fhir.elements import LOINC, TERMINOLOGY, Element, Source, concept, review_notes
from clinsift.jobs.causes.certificate import lines_of
from clinsift.jobs.causes.labels import PART_I, PART_II
from clinsift.jobs.causes.records import Coded

_ICD10 = "http://hl7.org/fhir/sid/icd-10"
_COMPONENTS = "http://hl7.org/fhir/us/vrdr/CodeSystem/vrdr-component-cs"
_PART_I_LINE = concept(LOINC, "69453-9", "Cause of death, part I")
_PART_II_LINE = concept(LOINC, "69441-4", "Other significant conditions, part II")
_CODED_CAUSE = concept(LOINC, "80356-9", "Cause of death, entity axis code")
_UNDERLYING = concept(LOINC, "80358-5", "Underlying cause of death, automated")
_REVIEWED_UNDERLYING = concept(LOINC, "80359-3", "Underlying cause of death, manual")
_PART_II_NUMBER = 6  # on the entity axis, where lines below e share its number


def cause_resources(result: Coded, source: Source) -> Iterator[Element]:
    record, positions = result.records[0], Counter[int]()
    for written, line in zip(lines_of(result.document), record.lines, strict=True):
        number = None if line.line == PART_II else PART_I.index(line.line) + 1
        if written.text.strip():
            found = _observation(source, _PART_I_LINE if number else _PART_II_LINE, line.line, {"text": written.text})
            yield found | {"component": _components(lineNumber=number) if number else None}
        number = min(number, _PART_II_NUMBER - 1) if number else _PART_II_NUMBER
        for cause in line.causes:
            positions[number] += 1
            value = concept(_ICD10, cause.code, cause.text, cause.title)
            is_doubtful = cause.needs_review or not cause.code
            found = _observation(source, _CODED_CAUSE, (line.line, cause.text), value, is_doubtful, cause.review)
            yield found | {"component": _components(lineNumber=number, position=positions[number])}
    underlying = record.underlying
    value = concept(_ICD10, underlying.code, underlying.title, underlying.title)
    code = _REVIEWED_UNDERLYING if "reviewer" in underlying.rules else _UNDERLYING
    found = _observation(source, code, "underlying", value, record.needs_review, record.review)
    found["note"] += [{"text": f"Main injury: {underlying.injury}."}] if underlying.injury else []
    yield found | {
        "dataAbsentReason": None if underlying.code else concept(f"{TERMINOLOGY}data-absent-reason", "unknown"),
        "method": {"text": f"Selection rules: {', '.join(underlying.rules)}"} if underlying.rules else None,
    }


def _observation(
    source: Source, code: Element, about: object, value: Element, needs_review: bool = False, review: Sequence[str] = ()
) -> Element:
    return {
        **source.resource("Observation", about, needs_review=needs_review),
        "status": "preliminary" if needs_review else "final",
        "code": code,
        "subject": source.subject,
        "effectiveDateTime": source.date,
        "valueCodeableConcept": value,
        "note": review_notes(needs_review, review),
        "derivedFrom": [source.reference],
    }


def _components(**numbers: int) -> list[Element]:
    return [{"code": concept(_COMPONENTS, name), "valueInteger": number} for name, number in numbers.items()]
