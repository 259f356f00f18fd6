"""How a filled form reads, in every layout."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinsift.core import Annotated, ClinsiftError
from clinsift.io.writing.tables import CHECK_MARK
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.entries import MISPLACED, NOT_IN_YEARS
from clinsift.jobs.handover.form import ISBAR, Field, Form
from clinsift.jobs.handover.records import LISTED, FieldValue, Handover, HandoverForm
from clinsift.jobs.medications.views.wording import regimen_text

# What the allergy field says when it names no allergy.
_NO_ALLERGEN = re.compile(r"(no|not|none|nil|nkd?a|unknown)\b", re.IGNORECASE)
_TITLED = (tags.IDENTITY | {tags.GENDER, tags.ALLERGY}) - {tags.DOCTOR_GIVEN_NAMES}


class Row(NamedTuple):
    field: Field
    values: tuple[FieldValue, ...]


def filled(result: Annotated[HandoverForm]) -> Handover:
    if not isinstance(result, Handover):
        raise ClinsiftError("Only extracted handovers have a form to show. Write annotations in an annotation format.")
    return result


def values_of(form: Form, record: HandoverForm, role: str) -> tuple[FieldValue, ...]:
    return record.fields.get(form.by_role[role].tag, ()) if role in form.by_role else ()


def allergens(form: Form, record: HandoverForm) -> list[FieldValue]:
    """Unless the form lists allergies, only a value that may be one counts."""
    named = (value for value in values_of(form, record, tags.ALLERGY) if not _NO_ALLERGEN.match(value.value))
    return [value for value in named if record.allergy_status == LISTED or value.needs_review]


def value_text(value: FieldValue) -> str:
    """A medicine comes with its regimen, and a dose or a time with what it is about."""
    if value.medication:
        event = value.medication
        news = f"({event.status})" * (event.status in ("started", "changed"))
        reasons = f"for {', '.join(event.reasons)}" * bool(event.reasons)
        return " ".join(filter(None, (value.value, news, regimen_text(event.dosage), reasons)))
    if value.reaction:
        return f"{value.value} ({value.reaction})"
    return f"{value.about}: {value.value}" if value.about else value.value


def cell_text(values: tuple[FieldValue, ...]) -> str:
    return "; ".join(value_text(value) + CHECK_MARK * value.needs_review for value in values)


def patient_title(form: Form, record: HandoverForm, *, short: bool = False) -> str:
    """Return a line such as "Bed 4 · Ada Lovell · 71 · female". A value to check has a question mark."""

    def first(role: str, prefix: str = "") -> str:
        values = values_of(form, record, role)
        if values and NOT_IN_YEARS in values[0].review:
            return " ".join(values[0].text.split()) + "?"
        return prefix + values[0].value + "?" * values[0].needs_review if values else ""

    name = f"{first(tags.GIVEN_NAMES)} {first(tags.LAST_NAME)}".strip()
    parts = [first(tags.ROOM, "Room "), first(tags.BED, "Bed "), name, first(tags.AGE)]
    if not short:
        parts += [first(tags.GENDER), first(tags.DOCTOR, "Dr ")]
    return " · ".join(filter(None, parts)) or "Patient not identified"


def questions(form: Form, record: HandoverForm) -> list[str]:
    return [field.heading for field in form.fields if field.tag in record.missing]


def sections(form: Form, record: HandoverForm, *, isbar: bool = False) -> Iterator[tuple[str, list[Row]]]:
    """Yield each section's name and rows. An empty field has a row only if it is required."""
    rows = [Row(field, record.fields.get(field.tag, ())) for field in form.fields]
    for name in ISBAR if isbar else dict.fromkeys(field.section for field in form.fields):
        own = [row for row in rows if name == (row.field.isbar if isbar else row.field.section)]
        yield name.title() if isbar else name, [row for row in own if row.values or row.field.required]


def without_repeats(rows: list[Row], record: HandoverForm) -> list[Row]:
    """Leave out what a sheet already shows in its title, among the urgent things, or inside another value."""
    medicines = (value.medication for own in record.fields.values() for value in own)
    dosed = {medicine.drug for medicine in medicines if medicine and medicine.dosage}
    tasks = {task.value for task in record.tasks}
    wholes = [value.value for field, values in rows if field.role == tags.PROCEDURE for value in values]

    def is_repeat(role: str, value: FieldValue, values: tuple[FieldValue, ...]) -> bool:
        if value.value in tasks and value.review == (MISPLACED,):
            return True
        is_in_title = role in _TITLED and len(values) == 1
        is_in_medicine = role == tags.DOSAGE and value.about in dosed
        is_in_procedure = role in tags.TIMES and any(value.value in whole for whole in wholes)
        is_shown = is_in_title or is_in_medicine or is_in_procedure or value.value in tasks
        return is_shown and not (value.needs_review or value.review)

    kept = (Row(own, tuple(one for one in values if not is_repeat(own.role, one, values))) for own, values in rows)
    return [row for row in kept if row.values]
