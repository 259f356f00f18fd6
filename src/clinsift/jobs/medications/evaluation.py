"""The items on which medication results are scored."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from clinsift.core import Annotated, Mention
from clinsift.core.scoring import Check, Comparison, Item
from clinsift.jobs.medications.entries import assemble_entries, linked_attributes, with_attributes
from clinsift.jobs.medications.extractor import Extractor
from clinsift.jobs.medications.gold import canonical, token_spans
from clinsift.jobs.medications.records import DRUG, TAKING, MedicationEvent

_BATCH = 64


def compare_documents(
    extractor: Extractor, gold: Sequence[Annotated[Any]], labels: set[str], *, has_links: bool
) -> Iterator[Comparison]:
    """Run the extractor on each gold document. Only `labels` are scored."""
    kept = {label: label for label in labels}
    batches = ([own.document for own in gold[first : first + _BATCH]] for first in range(0, len(gold), _BATCH))
    for wanted, result in zip(gold, chain.from_iterable(map(extractor.extract, batches)), strict=True):
        predicted = canonical(with_attributes(result), kept)
        tables = {"mentions": (_mentions(wanted), _mentions(predicted))}
        if has_links:
            note = extractor.knowledge.reader.read(wanted.document)
            relinked = extractor.from_spans(note, sorted(token_spans(note, wanted.mentions).values()))

            def by_distance(annotated: Annotated[Any], note: Any = note) -> list[Item]:
                items = []
                for item in _links(annotated):
                    one, other = (note.sentence_of(note.tokens.covering(*part[0])[0]) for part in item.parts)
                    items.append(
                        item._replace(label=("one sentence", "two sentences", "further")[min(abs(one - other), 2)])
                    )
                return items

            tables["links"] = (_links(wanted), _links(predicted))
            tables["links on gold mentions"] = (by_distance(wanted), by_distance(relinked))
            tables["entries"] = (entry_items(wanted), entry_items(predicted))
            if "reason" in labels:
                tables["entries without reason"] = (entry_items(wanted, "reason"), entry_items(predicted, "reason"))
            tables["entry fields"] = (_entry_fields(wanted), _entry_fields(predicted))
        yield Comparison(wanted.document, tables, list(checks(wanted, result)))


def _mentions(annotated: Annotated[Any]) -> list[Item]:
    return [Item(mention.label, (mention.spans,)) for mention in annotated.mentions]


def _links(annotated: Annotated[Any]) -> list[Item]:
    return [
        Item(tail.label, (drug.spans, tail.spans)) for drug, tails in linked_attributes(annotated) for tail in tails
    ]


def entry_items(annotated: Annotated[Any], without: str = "") -> list[Item]:
    """An entry is right only if its drug and all its fields are."""
    trimmed = replace(annotated, links=tuple(link for link in annotated.links if link.label != without))
    return [
        Item("entry", tuple(mention.spans for mention in entry.values()), tuple(entry))
        for entry in assemble_entries(trimmed)
    ]


def _entry_fields(annotated: Annotated[Any]) -> list[Item]:
    """Each field of each entry counts alone, as in the i2b2 2009 scoring."""
    return [
        Item(label, (entry[DRUG].spans, mention.spans))
        for entry in assemble_entries(annotated)
        for label, mention in entry.items()
    ]


def checks(gold: Annotated[Any], result: Annotated[MedicationEvent]) -> Iterator[Check]:
    """Compare status, phase, context and doses on the gold drugs that were found."""
    has_doses, has_phases = (any(name in own.attributes for own in gold.mentions) for name in ("status", "phase"))
    for mention, record in found_drugs(gold, result):
        span, attributes = mention.spans[0], mention.attributes
        if (status := attributes.get("status", "")) in TAKING:
            yield Check("status", span, status, record.status)
            for name in ("taking",) if record.needs_review else ("taking", "unflagged taking"):
                yield Check(name, span, str(TAKING[status]), str(record.taking))
        if has_phases:
            yield Check("phase", span, attributes.get("phase", "none"), record.phase or "none")
        if "context" in attributes:
            yield Check("context", span, attributes["context"], record.context)
        if has_doses:
            yield from _dose_checks(mention, record)


def found_drugs(gold: Annotated[Any], result: Annotated[MedicationEvent]) -> Iterator[tuple[Mention, MedicationEvent]]:
    """Pair each gold drug with the record whose name overlaps it."""
    records = {
        position: record
        for record in result.records
        for at in record.mentions
        if (mention := result.mentions[at]).label == DRUG
        for position in range(mention.start, mention.end)
    }
    for mention in gold.mentions:
        record = next((records[at] for at in range(mention.start, mention.end) if at in records), None)
        if mention.label == DRUG and record:
            yield mention, record


def _dose_checks(mention: Mention, record: MedicationEvent) -> Iterator[Check]:
    wanted, given = compared_doses(mention.attributes.get("doses", ""), record)
    if wanted:
        yield Check("doses", mention.spans[0], wanted, given)
    if given and not record.needs_review:
        yield Check("unflagged doses", mention.spans[0], wanted, given)


def compared_doses(label: str, record: MedicationEvent) -> tuple[str, str]:
    """A label's doses and a record's, spelt so that they are equal if they agree."""
    labelled = _spelt(label.split(";"))
    doses = _spelt(str(step.dose) for step in record.dosage if step.dose)
    if labelled and labelled == _spelt(str(step.volume) for step in record.dosage if step.volume):
        return labelled, labelled  # "5 mL" of a syrup is as right as the milligrams in it
    if re.fullmatch(r"[\d./;-]+", labelled) and "/" in labelled:
        return labelled, re.sub(" [mu]g", "", doses)  # a label leaves out the unit that "250/50" only implies
    return labelled, doses


def _spelt(doses: Iterable[str]) -> str:
    """Labels write "1.0 iU" for our "1 [iU]", and a dose that two steps share only once."""
    plain = (re.sub(r"\d*\.\d+", lambda found: f"{float(found[0]):.10g}", dose.lower()) for dose in doses)
    return ";".join(dict.fromkeys(dose.replace("[iu]", "iu") for dose in plain))
