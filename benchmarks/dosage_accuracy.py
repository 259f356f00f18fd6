"""How often a dose that carries no flag is wrong, on real notes and on generated orders.

python benchmarks/dosage_accuracy.py DATA_FOLDER [PART...] [--split dev]

The parts are: real further generated
"""

import argparse
import csv
import sys
from collections import Counter
from math import isclose
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

import corpora
import generate_orders

import clinsift
from clinsift.jobs.medications.evaluation import compared_doses, found_drugs

ORDERS, SEED = 10_000, 2024
DAYS = {"min": 1 / 1440, "h": 1 / 24, "d": 1, "wk": 7, "mo": 30, "a": 365}


def real(data: Path, split: str) -> None:
    for lang in ("en", "ru"):
        notes = corpora.labelled_notes(data, split, lang)
        results = clinsift.load("medications", lang=lang).extract_many([note.document for note in notes])
        read, sure, flags = 0, Counter[str](), Counter[tuple[str, ...]]()
        for gold, result in zip(notes, results, strict=True):
            for drug, event in found_drugs(gold, result):
                labelled, doses = compared_doses(drug.attributes.get("doses", ""), event)
                read += bool(doses)
                flags[event.review] += bool(doses and event.review)
                if not event.needs_review and doses:
                    sure["same" if doses == labelled else "other dose" if labelled else "no dose labelled"] += 1
                elif not event.needs_review and labelled:
                    sure["not read"] += 1
        given = sure.total() - sure["not read"]
        print(f"{lang} {split}: {read} doses read, {given} ({given / read:.1%}) unflagged: {dict(sure)}")
        print(*(f"    {count} flagged: {'; '.join(review)}" for review, count in (+flags).most_common()), sep="\n")


def further(data: Path) -> None:
    """Doses and intakes a day in reports that the tagger never saw. Prints those that differ and have no flag."""
    with (corpora.CORPUS / "en/doses.tsv").open(encoding="utf-8") as file:
        labels = {(row["id"], int(row["start"])): row for row in csv.DictReader(file, delimiter="\t")}
    documents, counts = corpora.public_documents(data, "en"), Counter[str]()
    for result in clinsift.load("medications").extract_many([documents[own] for own in dict(labels.keys())]):
        for event in (event for event in result.records if not event.needs_review):
            row = labels.get((result.document.id, result.mentions[event.mentions[0]].start))
            labelled, doses = compared_doses(row["doses"].strip("-") if row else "", event)
            if row and doses:
                frequency = event.dosage[0].frequency
                rate = frequency and (frequency.times_max or frequency.times) / frequency.period / DAYS[frequency.unit]
                wanted = row["per_day"].rpartition("-")[2].strip("?")
                same = {"dose": doses == labelled, "rate": isclose(rate or 0, float(wanted or 0), rel_tol=0.03)}
                for (name, is_same), label in zip(same.items(), (row["doses"], row["per_day"]), strict=True):
                    counts[f"{name} {'unclear' if label == '?' else 'same' if is_same else 'differs'}"] += 1
                if not all(same.values()):
                    print("   ", *row.values(), "read as", doses, frequency)
    print("further:", dict(sorted(counts.items())))


def generated() -> None:
    for job in ("medications", "sigs"):
        for dialect in generate_orders.DIALECTS:
            orders = list(generate_orders.orders(dialect, ORDERS, seed=SEED, as_sig=job == "sigs"))
            model = clinsift.load(job, lang="ru" if dialect == "ru" else "en")
            counts = {kind: Counter[str]() for kind in ("plain", "noisy", "with a slip")}
            for order, result in zip(orders, model.extract_many([order.text for order in orders]), strict=True):
                record = next(iter(getattr(result, "records", ())), None)
                outcome = "no record" if not record else "flagged" if record.needs_review else "equal"
                if outcome == "equal" and not generate_orders.is_equal(order, record.dosage):
                    outcome = "different"
                counts["plain" if order.is_plain else "with a slip" if order.has_slip else "noisy"][outcome] += 1
            print(f"{job} {dialect}:", *(f"{kind} {dict(sorted(own.items()))}" for kind, own in counts.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["real", "further", "generated"])
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    if "real" in options.parts:
        real(options.data, options.split)
    if "further" in options.parts:
        further(options.data)
    if "generated" in options.parts:
        generated()
