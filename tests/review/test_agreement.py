"""Whatever a reviewer does, the page and the exports agree, and undoing it all restores the start."""

import html
import random
import re
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import pytest

import clinsift
from clinsift import InputError
from clinsift.jobs.causes.review.sheet import CAUSE
from clinsift.jobs.handover.review.typist import editors
from clinsift.jobs.medications.review.editing import EVENT, ROW

pytestmark = pytest.mark.filterwarnings("ignore:Documents exported without")

EXAMPLES = Path(__file__).parents[2] / "examples"
TYPED = {
    "dosage": ["", "5 mg daily", "2 x 20 mg bid for 3 days", "as per INR"],
    "search": ["J18.9", "S72.0", "W19", "aspirin", "naproxen", ""],
    "text": ["", "97", "latex", "NKDA", "Sepsis", "pain; <b>", "2020-05"],
}
FHIR_STATUSES = {
    "current": "active", "started": "active", "changed": "active", "stopped": "stopped", "held": "on-hold",
    "past": "completed", "negated": "not-taken", "planned": "intended", "uncertain": "unknown",
}  # fmt: skip


def values_for(inputs, layout, chance, most):
    def typed(own):
        choices = own.choices if own.kind == "choice" else layout.choices.get(own.kind)
        return chance.choice(choices).value if choices else chance.choice(TYPED.get(own.kind, TYPED["text"]))

    picked = chance.choices(inputs, [1 if own.folded else 4 for own in inputs], k=most) if inputs else ()
    return {own.name: typed(own) for own in picked}


def correct_at_random(session, chance):
    result, findings = session.result, session.findings
    layout, at = session.desk.sheet(result).layout(), chance.randrange(len(findings) or 1)
    action = chance.choice(["accept", "edit", "edit", "edit", "delete", "mark", "mark", "unmark", "add", "describe"])
    details = {"finding": at}
    if action == "mark":
        words = list(re.finditer(r"\w+", result.document.text))
        first = chance.randrange(len(words))
        details["start"], details["end"] = words[first].start(), words[first : first + chance.randint(1, 3)][-1].end()
        details["label"] = chance.choice(layout.choices["label"]).value
        details["owner"] = chance.choice([own.value for own in layout.choices["owner"]] or [None])
    elif action == "add" and layout.additions:
        addition = chance.choice(layout.additions)
        details |= {"label": addition.name, "values": values_for(addition.inputs, layout, chance, 8)}
    elif action == "describe":
        details["values"] = values_for(session.desk.details(result), layout, chance, 1)
    elif findings:
        details["values"] = values_for(findings[at].inputs, layout, chance, chance.randint(1, 2))
        details["mention"] = chance.choice(findings[at].mentions or [None])
    with suppress(InputError):
        assert session.do(action, **details).result == session.result


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def medications_agree(session):
    shown = [own for own in session.findings if own.under is None]
    final = [(own.heading, own.badge.replace(" ", "_"), own.value) for own in shown if own.badge != "other person"]
    rows = [row for row in session.table(reconciled=True) if row["status"] != "other_person"]
    assert sorted((row["drug"], row["status"], row["regimen"]) for row in rows) == sorted(
        (" ".join(name.split()), *rest) for name, *rest in final
    )
    assert all(row["needs_review"] == "false" for row in rows + session.table())
    taken = sorted(
        (FHIR_STATUSES[status], regimen) for _, status, regimen in final if status not in ("allergy", "negated")
    )
    statements = [own for own in session.resources("MedicationStatement") if own["status"] != "not-taken"]
    assert sorted(own["status"] for own in statements) == [status for status, _ in taken]
    texts = [step["text"] for own in statements for step in own.get("dosage", ())]
    assert all(any(text in regimen for _, regimen in taken) for text in texts)
    assert len(session.resources("AllergyIntolerance")) >= sum(status == "allergy" for _, status, _ in final)
    page = words_of(session.written("html").split('class="records"')[1])
    assert all(f"{status.replace('_', ' ')} {regimen}".strip() in page for _, status, regimen in final)


def handover_agrees(session):
    rows, page = session.table(), words_of(session.written("html"))
    headings = {field.heading for field in session.result.form.fields}
    medicines = [own for own in session.findings if own.heading == "Medicines" and re.match(r"\d", own.detail)]
    for own in session.findings:
        if own.heading in headings:
            assert " ".join(own.value.split()) in rows[own.group][own.heading]
            # The sheet gives a dose once, as its medicine's regimen.
            is_repeat = own.heading == "Dosage" and any(f"about {one.value}" == own.detail for one in medicines)
            assert is_repeat or " ".join(own.value.split()) in page
    assert all(own.detail.split(" · ")[0] in page for own in medicines)
    records = session.result.records
    assert [row["allergy_status"] for row in rows[: len(records)]] == [record.allergy_status for record in records]
    assert all(row["needs_review"] != "true" for row in rows)
    exported = str(session.resources("AllergyIntolerance"))
    assert all(own.value in exported for own in session.findings if own.badge == "allergen")
    assert len(session.resources("Composition")) == len(records)


def causes_agree(session):
    *causes, underlying, _ = session.findings
    (row,), page, resources = session.table(), session.written("html"), session.written("fhir")
    assert (row["underlying"] or "no code", row["needs_review"]) == (underlying.badge, "false")
    in_table = " ".join(cell for heading, cell in row.items() if heading.endswith("_codes")).split()
    assert sorted(in_table) == sorted(own.badge.replace("no code", "?") for own in causes)
    assert all(own.badge in page and own.badge in resources for own in (*causes, underlying) if own.badge != "no code")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("job", "source", "agree"),
    [
        ("medications", "notes/discharge.txt", medications_agree),
        ("medications", "notes/vypiska.txt", medications_agree),
        ("handover", "handover/ward.txt", handover_agrees),
        ("causes", "causes/certificates.jsonl", causes_agree),
    ],
)
def test_any_run_of_corrections(review, job, source, agree, seed):
    session, chance = review(next(clinsift.read_documents(EXAMPLES / source, job=job)), job), random.Random(seed)
    first = session.result
    for _ in range(3):
        for _ in range(12):
            correct_at_random(session, chance)
            result, findings = session.result, session.findings
            text = result.document.text
            assert all(own.text == " ".join(text[slice(*span)] for span in own.spans) for own in result.mentions)
            assert {at for finding in findings for at in finding.mentions} == set(range(len(result.mentions)))
            assert any(own.doubts for own in findings) >= any(
                own.needs_review for own in result.records + result.reconciled
            )
        session.sign_off()
        agree(session)
        session.do("reopen")
    assert session.review.revision > 15
    while session.review.undo_to:
        session.do("undo")
    assert session.result == first


def test_every_field_of_every_record_has_an_input_or_a_reason_not_to():
    for editor in (EVENT, ROW, CAUSE, *editors().values()):
        editable = {own.name for own in editor.inputs(None)}
        assert {own.name for own in fields(editor.record)} <= {*editor.apart, *editable}
