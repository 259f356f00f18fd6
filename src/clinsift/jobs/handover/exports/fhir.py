"""A Composition for each patient of a handover, after the resources that it points to."""

import warnings
from collections.abc import Iterable, Iterator

from clinsift.core import Annotated, __version__
from clinsift.io.exports.fhir.elements import ABSENT, LOINC, Element, Source, concept, subject_of
from clinsift.io.writing.doubts import doubts_of
from clinsift.io.writing.text import markup_text
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.exports.fhir_findings import Findings
from clinsift.jobs.handover.exports.medicines import handover_drugs
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import HandoverForm
from clinsift.jobs.handover.views import wording
from clinsift.jobs.handover.views.urgent import urgent
from clinsift.jobs.medications.exports.drug_list import ALLERGY, OTHER_PERSON
from clinsift.jobs.medications.exports.fhir import allergy, statement

_NURSE_NOTE = "34746-8"
_RESUSCITATION, _OBSERVATIONS, _TASKS = "Resuscitation status", "Vital signs and scores", "To do"


def handover_resources(annotated: Annotated[HandoverForm], source: Source) -> Iterator[Element]:
    """A form's own patient id comes first. The input's is used only where the handover is about one patient."""
    result = wording.filled(annotated)
    known = source.subject if len(result.records) == 1 else ABSENT
    if source.subject != known and not all(record.patient for record in result.records):
        warnings.warn("A handover of several patients is exported with their names, but no patient id.", stacklevel=2)
    for record in result.records:
        subject = subject_of(record.patient) if record.patient else known
        source.subject = subject | {"display": wording.patient_title(result.form, record)}
        entries = _entries(result.form, record, source, result.document.is_signed_off)
        yield from (entry for own in entries.values() for entry in own)
        yield _composition(result.form, record, source, entries, result.document.is_signed_off)


def _entries(form: Form, record: HandoverForm, source: Source, is_signed_off: bool) -> dict[str, list[Element]]:
    """A doubt about the whole form, such as whose it is, is a doubt about each entry."""
    drugs = handover_drugs(wording.values_of(form, record, tags.MEDICINE), record.review)
    allergies = [
        allergy(source, value.value.lower(), {"text": value.value}, value.needs_review or bool(review), review)
        for value in wording.allergens(form, record)
        for review in [(*value.review, *record.review)]
    ]
    statements = [statement(source, drug) for drug in drugs if drug.status not in (ALLERGY, OTHER_PERSON)]
    findings = Findings(record, source, is_signed_off)
    return {
        tags.ALLERGY: allergies,
        tags.MEDICINE: statements,
        _RESUSCITATION: list(findings.resuscitation()),
        _OBSERVATIONS: list(findings.observations()),
        _TASKS: list(findings.tasks()),
    }


def _composition(
    form: Form, record: HandoverForm, source: Source, entries: dict[str, list[Element]], is_signed_off: bool
) -> Element:
    parts = [
        {
            "title": name,
            "text": _narrative(f"<dl>{''.join(map(_row, rows))}</dl>"),
            "entry": [_reference(entry) for row in rows for entry in entries.get(row.field.role, ())],
        }
        for name, rows in wording.sections(form, record)
        if rows
    ]
    remarks = {
        "Needs review": record.review,
        "Ask about": wording.questions(form, record),
        "Also said": [passage.text for passage in record.unplaced],
    }
    return {
        **source.resource("Composition", None, needs_review=record.needs_review),
        "status": "final" if is_signed_off else "preliminary",
        "type": concept(LOINC, _NURSE_NOTE, form.title, "Nurse Note"),
        "subject": source.subject,
        **({"date": source.date} if source.date else {"_date": ABSENT}),
        "author": [{"display": f"clinsift {__version__}"}],
        "title": form.title.strip() or "Handover",
        "relatesTo": [{"code": "transforms", "targetIdentifier": {"value": source.id}}] if source.reference else None,
        "section": [*_urgent_sections(form, record, entries), *parts]
        + [{"title": name, "text": _list(items)} for name, items in remarks.items() if items],
    }


def _urgent_sections(form: Form, record: HandoverForm, entries: dict[str, list[Element]]) -> Iterator[Element]:
    resuscitation, _, observations, tasks = urgent(form, record)
    for title, lines in ((_RESUSCITATION, [resuscitation]), (_OBSERVATIONS, observations), (_TASKS, tasks)):
        if lines:
            texts = (line.text + f" (needs review: {'; '.join(line.doubts)})" * bool(line.doubts) for line in lines)
            yield {"title": title, "text": _list(texts), "entry": list(map(_reference, entries[title]))}


def _reference(entry: Element) -> Element:
    return {"reference": f"{entry['resourceType']}/{entry['id']}"}


def _row(row: wording.Row) -> str:
    values = ""
    for value in row.values:
        doubts = f" <b>(needs review: {markup_text('; '.join(doubts_of(value)))})</b>" if value.needs_review else ""
        values += f"<dd>{markup_text(wording.value_text(value))}{doubts}</dd>"
    return f"<dt>{markup_text(row.field.heading)}</dt>{values or '<dd>not found</dd>'}"


def _list(items: Iterable[str]) -> Element:
    return _narrative(f"<ul>{''.join(f'<li>{markup_text(item)}</li>' for item in items)}</ul>")


def _narrative(markup: str) -> Element:
    return {"status": "additional", "div": f'<div xmlns="http://www.w3.org/1999/xhtml">{markup}</div>'}
