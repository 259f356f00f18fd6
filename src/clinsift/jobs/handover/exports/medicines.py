"""Where each of a patient's medicines stands."""

from collections.abc import Sequence
from dataclasses import replace

from clinsift.core import Annotated
from clinsift.io.writing.doubts import doubted
from clinsift.jobs.handover.records import FieldValue, Handover, HandoverForm
from clinsift.jobs.medications.exports.drug_list import merged
from clinsift.jobs.medications.records import ReconciledDrug
from clinsift.jobs.medications.views.doubts import ACKNOWLEDGED, alerted, alerts_of


def handover_drugs(values: Sequence[FieldValue], doubts: Sequence[str]) -> list[ReconciledDrug]:
    """One patient's medicines, with the `doubts` about the whole form. Their `records` are positions in `values`."""
    places, events = [], []
    for at, value in enumerate(values):
        if value.medication:
            places.append(at)
            events.append(replace(value.medication, needs_review=value.needs_review, review=value.review))
    drugs = merged(events, range(len(events)))
    drugs = [replace(drug, records=tuple(places[at] for at in drug.records)) for drug in drugs]
    return [doubted(_acknowledged(drug, values), *doubts) for drug in drugs]


def _acknowledged(drug: ReconciledDrug, values: Sequence[FieldValue]) -> ReconciledDrug:
    """An alert that a reviewer has acknowledged on any mention is not raised again."""
    seen = {why for at in drug.records for why in values[at].review}
    review = tuple(dict.fromkeys(ACKNOWLEDGED + why if ACKNOWLEDGED + why in seen else why for why in drug.review))
    is_open = not review or not all(why.startswith(ACKNOWLEDGED) for why in review)
    return replace(drug, review=review, needs_review=drug.needs_review and is_open)


def with_doubts(result: Annotated[HandoverForm]) -> Annotated[HandoverForm]:
    """Where a medicine's mentions conflict, each of them says so. A reviewer's edit may start a conflict."""
    return replace(result, records=tuple(map(with_alerts, result.records))) if isinstance(result, Handover) else result


def with_alerts(record: HandoverForm) -> HandoverForm:
    fields = {tag: list(values) for tag, values in record.fields.items() if any(one.medication for one in values)}
    for values in fields.values():
        for drug in handover_drugs(values, ()):
            alerts = alerts_of(drug, [values[at] for at in drug.records])
            for at in drug.records if alerts else ():
                values[at] = alerted(values[at], alerts)
    record = replace(record, fields=record.fields | {tag: tuple(values) for tag, values in fields.items()})
    return replace(record, needs_review=record.needs_review or any(one.needs_review for one in record.findings))
