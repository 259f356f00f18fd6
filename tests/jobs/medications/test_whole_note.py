"""What only the rest of the sentence or of the note can tell: status, phase, history, and the note's conclusion."""

import pytest

from clinsift.jobs.medications.records import HISTORY

STATUSES = {
    "She refuses to stop warfarin": "warfarin current",
    "We decided against stopping metformin": "metformin current",
    "Avoid stopping prednisone abruptly": "prednisone current",
    "He declined to discontinue his sertraline.": "sertraline current",
    "12. Warfarin - DO NOT TAKE, replaced by apixaban": "Warfarin stopped, apixaban started",
    "He was given prescriptions for Norco and Robaxin.": "Norco started, Robaxin started",
    "Current meds: metformin, no insulin, ramipril, simvastatin": (
        "metformin current, insulin negated, ramipril current, simvastatin current"
    ),
    "Takes aspirin, no warfarin, heparin or apixaban.": (
        "aspirin current, warfarin negated, heparin negated, apixaban negated"
    ),
    "She takes lenalidomide (LEN) 10 mg daily. LEN was stopped yesterday.": "lenalidomide stopped, LEN stopped",
    "HOSPITAL COURSE: He was started on vancomycin.\nDISCHARGE MEDICATIONS:\n1. Aspirin 81 mg daily.": (
        "vancomycin past, Aspirin current"
    ),
    "Known Adverse and Allergic Reactions (enter NKA if none):\nmorphine": "morphine allergy",
    "Allergies\npenicillin\n__________\nmetformin\nlisinopril": (
        "penicillin allergy, metformin current, lisinopril current"
    ),
    "Allergies\n---------\npenicillin\ncodeine": "penicillin allergy, codeine allergy",
    "The fascia was closed with Prolene and trimmed with Westcott scissors. He was placed on BiPAP.": "",
    "ALLERGIES\n\nPercocet.\n\nVicodin.\n\nReglan.": "Percocet allergy, Vicodin allergy, Reglan allergy",
    "Stop\n• warfarin 5 mg\n• digoxin\n\nStart\n• apixaban": "warfarin stopped, digoxin stopped, apixaban started",
    "He advised that she should not take aspirin or clopidogrel until review.": "aspirin negated, clopidogrel negated",
    "The seizures stopped on Keppra, Dilantin.": "Keppra current, Dilantin current",
    "Naproxen 500 mg BID - no longer taking": "Naproxen stopped",
    "Sertraline 50 mg daily - patient reports not taking": "Sertraline negated",
    "He is reluctant to discontinue clonazepam": "clonazepam current",
    "Отменить таб. Конкор.": "Конкор stopped",
    "Премедикация: дексаметазон 8 мг.": "дексаметазон past",
    "Аллергоанамнез: сыпь на ампициллин.\nДома принимала азитромицин 3 дня.": "ампициллин allergy, азитромицин past",
    "Эналапри́л не принимает.": "Эналапри́л negated",
    "При диарее - обильное питье.": "",
    "ED Medications:\nketorolac 15 mg IV\nondansetron 4 mg IV": "ketorolac past, ondansetron past",
    "СМП: аспирин 250 мг, клопидогрел 300 мг.": "аспирин past, клопидогрел past",
    "Resume warfarin on 3/15.": "warfarin planned",
    "Recommence allopurinol 100 mg daily once the flare settles": "allopurinol planned",
    "Start ramipril 5 mg once daily after breakfast.": "ramipril started",
    "Refill Relafen, not to be taken with alcohol.": "Relafen current",
    "Patient and his Mom agreed to a trial of omeprazole 20 mg.": "omeprazole started",
    "Would avoid tramadol.": "tramadol negated",
    "Due for Shingrix.": "Shingrix planned",
    "Declines Depo, plans Mirena at 6 wk visit.": "Depo negated, Mirena planned",
    "Started anastrozole September 2022, switched to exemestane.": "anastrozole stopped, exemestane started",
    "Maternal meds: labetalol\nFEN: start vitamin D 400 IU daily": "labetalol other_person, vitamin D started",
    "Allergies: Sulfa - rash\nInstructions: Last dose of Eliquis 8/19/2024.": "Sulfa allergy, Eliquis past",
    "Meds:\n[Held by provider] metformin, 500 mg, BID WC\nsenna, 17 mg, Daily": "metformin held, senna current",
    "Amp and gent discontinued after 48 h negative cultures.": "Amp stopped, gent stopped",
    "D/C calcium.": "calcium stopped",
    "500 mL NS bolus given.": "NS past",
    "Наком 250/25": "Наком current",
    "Эналаприл отм. из-за кашля.": "Эналаприл stopped",
}
SUMMARY = """MEDICATIONS ON ADMISSION:
1. Lisinopril 10 mg daily.
2. Metformin 500 mg twice daily.
ALLERGIES: Penicillin (rash).
HOSPITAL COURSE: She received ceftriaxone 1 g IV. Lisinopril was stopped on 03/02/2024 because of angioedema.
DISCHARGE MEDICATIONS:
1. Metformin 500 mg twice daily.
"""


@pytest.mark.parametrize(("text", "expected"), STATUSES.items())
def test_status(model, text, expected):
    assert ", ".join(f"{event.drug} {event.status}" for event in model.extract(text).records) == expected


def test_a_summary_has_phases_and_history(model):
    events = model.extract(SUMMARY).records
    assert [event.phase for event in events] == ["home", "home", None, "inpatient", "inpatient", "discharge"]
    assert [event.taking for event in events] == [False, True, False, False, False, True]
    assert (events[2].section, events[2].reactions) == ("ALLERGIES", ("rash",))
    assert (events[4].stop.text, events[4].stop_reasons) == ("on 03/02/2024", ("angioedema",))
    assert (events[4].reactions, events[4].reasons) == (("angioedema",), ())


@pytest.mark.parametrize(
    "text", ["Atorvastatin 40 mg qhs, noncompliant with diet", "Takes ramipril but misses her appointments."]
)
def test_what_is_missed_may_be_no_dose(model, text):
    (event,) = model.extract(text).records
    assert (event.taking, event.missed_doses) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "Discharge medications:\n3. Apixaban 5 mg PO BID\n\nHospital course: we started apixaban for AF.",
        "3. Apixaban 5 mg PO BID\n\nWe started apixaban for AF.",
        "Discharge medications:\nApixaban 5 mg BID\n\nHospital course: he was started on apixaban 10 mg BID.",
    ],
)
def test_the_row_has_the_dose_that_the_note_concludes_with(model, text):
    (row,) = model.extract(text).reconciled
    assert (row.taking, str(row.daily_dose)) == (True, "10 mg")


def test_a_stop_that_was_not_followed_leaves_the_drug_taken(model):
    assert model.extract("She was told to stop ibuprofen but continues to take it.").records[0].taking


def test_a_home_list_has_one_phase(model):
    result = model.extract("Home medications:\n1. Motrin 400 mg tid\n2. Ibuprofen 600 mg tid")
    assert [event.phase for event in result.records] == ["home", "home"]
    assert "duplicate: taken under two names" in result.reconciled[0].review


@pytest.mark.parametrize(
    ("text", "phase"),
    {
        "Лист назначений\n1. Амброксол 30 мг 3 р/д\n2. Азитромицин 500 мг 1 р/д, отм. 15.02": "inpatient",
        "MEDICATIONS INPATIENT:\n1. Gabapentin 300 mg q.8h.\n2. Seroquel 100 mg p.o. q.h.s.": "inpatient",
        "MICU PROGRESS NOTE Day 3\nID: Zosyn 4.5 g q8h\nPlan: start famotidine 20 mg BID": "inpatient",
        "Repeat medication:\nRamipril 5mg - take one daily\nMirtazapine 15mg - One To Be Taken At Night": "home",
    }.items(),
)
def test_a_title_gives_the_phase(model, text, phase):
    assert [event.phase for event in model.extract(text).records] == [phase, phase]


def test_a_plain_stop_in_the_plan_settles_the_home_list(model):
    text = "Home meds: Zocor 20 mg daily, sildenafil 50 mg prn\nDiscontinued Medications:\nZocor, sildenafil"
    assert [(event.status, event.review) for event in model.extract(text).records] == [("stopped", ())] * 4


def test_a_drug_named_only_for_its_harm_is_flagged(model):
    assert model.extract("На фоне приема розувастатина были миалгии.").records[0].needs_review


@pytest.mark.parametrize(
    "text",
    [
        "Takes Hyzaar daily. Plan: stop HCTZ.",
        "Takes ibuprofen daily. Plan: avoid NSAIDs.",
        "Buys Piriton for hayfever, advised loratadine instead.",
        "Uses Benadryl for sleep now and then; advised to discontinue.",
        "Принимает лориста Н. Рекомендовано: отменить гидрохлортиазид.",
        "Принимает коронал 5 мг. Лечение: эзомепразол 80 мг. Бета-блокатор пока не давать.",
    ],
)
def test_a_stop_under_another_name_flags_the_drug(model, text):
    assert "the note may stop it without naming it" in model.extract(text).records[0].review


def test_a_resumption_waits_past_its_dose(model):
    assert model.extract("Resume Plavix at prior dose in 2 days.").records[0].status == "planned"


def test_a_refusal_ends_at_the_next_verb(model):
    event = model.extract("Declines Depo, wants Nexplanon.").records[1]
    assert event.status == "planned" or (event.needs_review and event.status != "negated")


def test_having_to_be_off_a_drug_is_no_stop(model):
    (event,) = model.extract("She must be able to stop in an emergency and be off narcotic pain medicine.").records
    assert event.taking or event.needs_review


def test_a_bare_order_has_no_phase(model):
    events = model.extract("Warfarin 5 mg daily. Atorvastatin 40 mg nightly.").records
    assert [event.phase for event in events] == [None, None]


@pytest.mark.parametrize(
    ("text", "has_alert"),
    [
        ("Allergies: penicillin\nPlan: start Augmentin.", True),
        ("Allergies: trimethoprim\nPlan: start clarithromycin 500 mg bd.", False),
        ("Home meds:\nMetoprolol succinate 50 mg daily\nDischarge medications:\nToprol XL 50 mg daily", False),
    ],
)
def test_alerts(model, text, has_alert):
    review = " ".join(model.extract(text).reconciled[-1].review)
    assert ("allergy" in review or "duplicate" in review) == has_alert


def test_an_inflected_name_is_no_duplicate(model):
    (row,) = model.extract("Аторвастатин 20 мг вечером. Продолжить приём аторвастатина.").reconciled
    assert row.review == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Medicines stopped:\nSimvastatin - withhold until clarithromycin complete", [False, True]),
        ("Discontinued medications:\nCitalopram, interacts badly alongside linezolid", [False, True]),
        ("Medicines stopped:\nramipril 5 mg daily and aspirin\nnaproxen plus omeprazole", [False] * 4),
    ],
)
def test_a_list_of_stopped_drugs_does_not_stop_one_in_a_remark(model, text, expected):
    events = model.extract(text).records
    assert [event.taking for event in events] == expected
    assert all(event.needs_review for event in events if event.taking)


def test_a_stop_that_may_be_the_subjects_is_flagged(model):
    text = "Warfarin was reversed with vitamin K and discontinued on 3/8 due to bleeding."
    assert model.extract(text).records[1].needs_review


def test_a_drug_with_a_stop_reason_is_not_surely_taken(model):
    event = model.extract("На фоне амлодипина 10 мг отеки голеней, заменен на индапамид 1,5 мг утром.").records[0]
    assert event.needs_review or not event.taking


@pytest.mark.parametrize("text", ["Warfarin was switched to Eliquis on 2/14.", SUMMARY])
def test_history_is_flagged_just_where_it_is_unsure(model, text):
    result = model.extract(text)
    for event in result.records:
        own = (result.mentions[at] for at in event.mentions)
        is_unsure = any(one.label in HISTORY and one.score < 0.8 for one in own)
        assert is_unsure == any(doubt.endswith("may be wrong") for doubt in event.review)
