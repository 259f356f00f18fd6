"""A date, a stop reason or a reaction stays with the drugs that it describes."""

import pytest

from clinsift import Document

OWN = {
    "Medications: lisinopril 10 mg daily, metformin 500 mg BID (since 2018), omeprazole 20 mg daily.": ["", "2018", ""],
    "Medications: amlodipine 5 mg daily, Synthroid 50 mcg daily since 2011, aspirin 81 mg daily.": ["", "2011", ""],
    "Meds: aspirin 81 mg daily, Plavix completed 5/2023\nPlan: stop aspirin.": ["", "2023-05", ""],
    "Started metformin and glipizide in 2019.": ["2019", "2019"],
    "ALLERGIES: Lisinopril (cough), Bactrim - hives": ["cough", "hives"],
    "Allergies: codeine causes nausea, Keflex causes rash.": ["nausea", "rash"],
    "Allergic to penicillin and sulfa, both cause hives.": ["hives", "hives"],
    "Аллергия: пенициллин - крапивница, анальгин (отёк Квинке).": ["крапивница", "отёк Квинке"],
    "Stopped ramipril because of cough and started losartan.": ["cough", ""],
    "Simvastatin was changed to Crestor due to myalgia.": ["myalgia", ""],
    "Эналаприл заменён на лозартан из-за кашля.": ["кашля", ""],
    "Lisinopril was stopped due to cough and amlodipine was stopped due to edema.": ["cough", "edema"],
    "Aspirin and Plavix were stopped because of bleeding.": ["bleeding", "bleeding"],
    "She was admitted on 14/05/2024 with CAP and was treated with IV co-amoxiclav and clarithromycin.": ["", ""],
}


def history(event):
    dates = (when.date or when.text for when in (event.start, event.stop) if when)
    return " ".join(dict.fromkeys((*dates, *event.stop_reasons, *event.reactions)))


@pytest.mark.parametrize("text", OWN)
def test_each_drug_has_its_own_history(model, text):
    records = model.extract(Document("1", text, meta={"date": "2024-05-20"})).records
    assert list(map(history, records)) == OWN[text]


def test_drugs_that_share_the_start_of_a_range_share_its_end(model):
    text = "HOSPITAL COURSE: She received heparin and ceftriaxone from 8/27 to 8/30. Warfarin was switched to Eliquis."
    records = model.extract(Document("1", text, meta={"date": "2023-09-01"})).records
    assert list(map(history, records[:2])) == ["2023-08-27 2023-08-30"] * 2
