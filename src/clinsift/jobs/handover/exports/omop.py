"""A form's values as NOTE_NLP rows, its medicines as DRUG_EXPOSURE rows, and its observations as MEASUREMENT rows."""

from collections.abc import Iterator

from clinsift.core import Annotated, Span
from clinsift.io.exports.omop.athena import UNMAPPED, Concept, Concepts
from clinsift.io.exports.omop.cdm import MEASUREMENT, NOTE_NLP, Row
from clinsift.io.exports.omop.folder import Omop
from clinsift.io.exports.omop.note_nlp import doubt, terms
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import measures
from clinsift.jobs.handover.exports.medicines import handover_drugs
from clinsift.jobs.handover.records import Handover, HandoverForm, Observation, Statement, Task
from clinsift.jobs.handover.views.wording import filled, values_of
from clinsift.jobs.medications.exports.omop import DRUG_CODES, drug_terms, exposures
from clinsift.jobs.medications.records import ReconciledDrug
from clinsift.jobs.medications.views.wording import regimen_text
from clinsift.review.findings import REVIEWER

_IN_DOUBT = "the observation needs review, which the table cannot show"


def handover_rows(annotated: Annotated[HandoverForm], concepts: Concepts) -> Iterator[Row]:
    """A note belongs to one person, so of several patients only those whose form has an id have rows, and no terms."""
    result = filled(annotated)
    text, fault = result.document.text, "the handover is about several patients" if len(result.records) > 1 else None
    for record in result.records:
        medicines = values_of(result.form, record, tags.MEDICINE)
        drugs = handover_drugs(medicines, record.review)
        standing = {id(medicines[position]): drug for drug in drugs for position in drug.records}
        rows = list(exposures(drugs, [_sig(result, record, drug) for drug in drugs], concepts))
        for tag, values in record.fields.items():
            for value in values:
                place = Span(value.start, value.end)
                if value.medication and id(value) in standing:
                    place = result.mentions[value.mentions[0]].spans[0] if value.mentions else place
                    rows += drug_terms(text, place, value.medication, standing[id(value)], concepts)
                    continue
                doubts = (*value.review, *record.review)
                modifiers = doubt(value.needs_review or bool(doubts), doubts) | {"field": tag, "value": value.value}
                modifiers |= {"about": value.about, "reaction": value.reaction}
                rows += terms(text, place, value.text, [UNMAPPED], modifiers)
        rows += _findings(text, record, concepts)
        for row in rows:
            is_own = record.patient and row.table != NOTE_NLP
            yield row._replace(fault=row.fault if is_own else fault or row.fault, patient=record.patient)


def _sig(result: Handover, record: HandoverForm, drug: ReconciledDrug) -> str:
    """The words as said, unless there are several orders or a reviewer has had a say."""
    doses = [value for value in values_of(result.form, record, tags.DOSAGE) if value.about == drug.drug]
    is_as_said = len(drug.records) == 1 and not any(mention.source == REVIEWER for mention in result.mentions)
    said = " ".join(word for dose in doses for word in dose.text.split())
    return said if doses and is_as_said else regimen_text(drug.dosage)


def _findings(text: str, record: HandoverForm, concepts: Concepts) -> Iterator[Row]:
    def noted(one: Observation | Statement | Task, found: list[Concept], **modifiers: str | None) -> Iterator[Row]:
        doubts, place = (*one.review, *record.review), Span(one.start, one.end) if one.text else None
        words = one.text or str(one.value)
        return terms(text, place, words, found, doubt(one.needs_review or bool(record.review), doubts) | modifiers)

    for one in record.observations:
        found = concepts.find("LOINC", one.loinc or "")
        yield from noted(one, found, field=one.name, value=f"{one.value:g}", unit=one.unit, abnormal=one.abnormal)
        fault = _IN_DOUBT if one.needs_review or record.review else None
        yield _measurement(one, found[0], concepts)._replace(fault=fault)
    for statement in record.resuscitation_words or ():
        yield from noted(statement, [UNMAPPED], field="resuscitation", value=record.resuscitation or "unclear")
    for task in record.tasks:
        yield from noted(task, [UNMAPPED], field="task", value=task.value, when=task.when, condition=task.condition)


def _measurement(observation: Observation, measure: Concept, concepts: Concepts) -> Row:
    unit = concepts.find("UCUM", observation.unit or "")[0]
    number = float(observation.value)  # a stored 88 is read back as 88.0
    cells = {
        "measurement_concept_id": measure.standard,
        "measurement_source_concept_id": measure.source,
        "measurement_source_value": observation.loinc or observation.name,
        "measurement_type_concept_id": concepts.find("Type Concept", "OMOP4976931")[0].standard,
        "value_as_number": int(number) if number.is_integer() else number,
        "value_source_value": " ".join(observation.text.split()),
        "unit_concept_id": unit.standard,
        "unit_source_concept_id": unit.source,
        "unit_source_value": observation.unit,
    }
    return Row(MEASUREMENT, cells)


_MEASURE_CODES = {
    code for own in measures().values() for one in own for code in (("LOINC", one.loinc or ""), ("UCUM", one.unit))
}
OMOP = Omop(handover_rows, {*DRUG_CODES, *_MEASURE_CODES})
