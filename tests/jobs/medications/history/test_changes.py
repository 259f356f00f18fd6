"""A drug's change from home to discharge, and its history in every output."""

import csv
import io

import pytest

import clinsift

SUMMARY = """ALLERGIES: Penicillin (rash).
HOME MEDICATIONS:
1. Metformin 500 mg twice daily.
2. Atorvastatin 20 mg at bedtime.
3. Lisinopril 20 mg daily.
4. Metoprolol tartrate 25 mg twice daily.
5. Carvedilol 6.25 mg every 12 hours.
HOSPITAL COURSE:
Lisinopril was stopped on 03/12/2024 because of angioedema. She was given heparin.
DISCHARGE MEDICATIONS:
1. Metformin 1000 mg twice daily.
2. Lipitor 20 mg at bedtime.
3. Eliquis 5 mg twice daily.
4. Metoprolol succinate 25 mg twice daily."""


def changes(result):
    return {drug.ingredients[0]: drug.change for drug in result.reconciled if drug.change}


@pytest.fixture(scope="module")
def summary():
    note = clinsift.Document("1", SUMMARY, meta={"patient": "7", "date": "2024-03-15"})
    return clinsift.load("medications", date_order="mdy").extract(note)


def test_each_drug_of_either_list_has_its_change(summary):
    assert changes(summary) == {
        "metformin": "changed", "atorvastatin": "unchanged", "lisinopril": "stopped", "metoprolol": "changed",
        "carvedilol": "stopped", "apixaban": "new",
    }  # fmt: skip
    drugs = {drug.ingredients[0]: drug for drug in summary.reconciled}
    assert (str(drugs["metformin"].daily_dose), drugs["metformin"].review) == ("2000 mg", ())
    assert drugs["atorvastatin"].review == ()
    assert "not on the discharge list" in drugs["carvedilol"].review


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DISCHARGE MEDICATIONS:\nAspirin 81 mg daily.", {}),
        ("HOME MEDICATIONS:\nAspirin 81 mg daily.", {}),
        (
            "DISCHARGE MEDICATIONS:\n1. Digoxin 125 mcg daily.\n2. Warfarin 5 mg daily (new).",
            {"digoxin": "unchanged", "warfarin": "new"},
        ),
        ("HOME MEDICATIONS: None.\nDISCHARGE MEDICATIONS:\nAspirin 81 mg daily.", {"aspirin": "new"}),
        (
            "HOME MEDICATIONS:\nApixaban 5 mg every 12 hours.\nDISCHARGE MEDICATIONS:\nEliquis 5 mg bid.",
            {"apixaban": "unchanged"},
        ),
        (
            "HOME MEDICATIONS:\nAspirin 81 mg daily.\n"
            "DISCHARGE MEDICATIONS:\nResume home medications.\nKeflex 500 mg qid.",
            {"aspirin": "unchanged", "cephalexin": "new"},
        ),
        (
            "MEDICATIONS:\nLisinopril 10 mg daily.\nPLAN:\nIncrease lisinopril to 20 mg daily. Start metformin.",
            {"lisinopril": "changed", "metformin": "new"},
        ),
        (
            "Получает: аллопуринол 100 мг.\nРекомендовано: фуросемид 40 мг. Остальная терапия без изменений.",
            {"аллопуринол": "unchanged", "фуросемид": "new"},
        ),
        (
            "Постоянно принимает: эналаприл 5 мг 2 раза в день, бисопролол 5 мг утром.\n"
            "Рекомендации при выписке: эналаприл 10 мг 2 раза в день, бисопролол 5 мг утром, "
            "аторвастатин 20 мг вечером.",
            {"эналаприл": "changed", "бисопролол": "unchanged", "аторвастатин": "new"},
        ),
    ],
)
def test_a_change_needs_both_sides(model, text, expected):
    assert changes(model.extract(text)) == expected


def test_two_doses_at_discharge_are_still_a_conflict(model):
    text = (
        "HOME MEDICATIONS:\nWarfarin 2 mg daily.\nDISCHARGE MEDICATIONS:\nWarfarin 5 mg daily.\nWarfarin 10 mg daily."
    )
    assert "conflicting doses" in model.extract(text).reconciled[0].review


def test_what_the_ward_gave_does_not_double_a_discharge_order(model):
    text = "Выписной эпикриз.\nПроведено лечение: аспирин.\nРекомендован прием: Тромбо АСС 100 мг вечером."
    assert "duplicate: taken under two names" not in model.extract(text).reconciled[0].review


def test_tables_and_the_report_show_both_sides(summary, written):
    rows = {row["ingredients"]: row for row in csv.DictReader(io.StringIO(written(summary, "csv", reconciled=True)))}
    sides = [rows["metformin"][name] for name in ("change", "home_regimen", "discharge_regimen")]
    assert sides == ["changed", "500 mg twice daily", "1000 mg twice daily"]
    assert (rows["lisinopril"]["stop_date"], rows["lisinopril"]["stop_reasons"]) == ("2024-03-12", "angioedema")
    assert "<td>500 mg twice daily</td><td>1000 mg twice daily</td>" in written(summary, "html")
    (line,) = (line for line in written(summary, "table", reconciled=True).splitlines() if "Metformin" in line)
    assert line.index("500 mg") < line.index("1000 mg")


def test_reasons_and_reactions_reach_fhir_and_omop(summary, fhir, omop):
    resources = fhir(summary)
    (stopped,) = (own for own in resources if own.get("status") == "stopped")
    assert (stopped["statusReason"], stopped["effectivePeriod"]) == ([{"text": "angioedema"}], {"end": "2024-03-12"})
    (allergy,) = (own for own in resources if own["resourceType"] == "AllergyIntolerance")
    assert allergy["reaction"] == [{"manifestation": [{"text": "rash"}]}]
    with pytest.warns(UserWarning, match="left out"):
        (row,) = (row for row in omop(summary)["DRUG_EXPOSURE"] if row["stop_reason"])
    assert (row["stop_reason"], row["drug_exposure_end_date"]) == ("angioedema", "2024-03-12")


def test_a_daily_maximum_reaches_fhir(result_of, fhir):
    (statement,) = fhir(result_of("Paracetamol 1 g every 4 hours as needed, max 4 g/day."))
    limit = statement["dosage"][0]["maxDosePerPeriod"]
    assert [(own["value"], own["code"]) for own in limit.values()] == [(4, "g"), (1, "d")]


def test_the_date_order_reaches_workers(run, tmp_path):
    (tmp_path / "notes.csv").write_text("id,date,text\n1,2024-06-01,Warfarin was stopped on 03/02/2024.\n")
    for order, day in ((), None), (("--date-order", "dmy"), "2024-02-03"), (("--date-order", "mdy"), "2024-03-02"):
        output = run("extract", "medications", tmp_path / "notes.csv", "--workers", 2, "-f", "csv", *order).stdout
        assert (next(csv.DictReader(io.StringIO(output)))["stop_date"] or None) == day


def test_a_drug_that_the_note_starts_is_not_unchanged(model):
    (drug,) = model.extract("3. Apixaban 5 mg PO BID\n\nwe started apixaban for AF").reconciled
    assert drug.change in ("new", None)


def test_a_drug_that_a_visits_plan_starts_is_new(model):
    text = "HISTORY: Two days of earache.\nPLAN: I will start cefdinir 300 mg twice daily."
    assert [row.change for row in model.extract(text).reconciled] == ["new"]
