"""Words that settle or unsettle a drug without naming it: the title of its list, a remark, a stop of them all."""

import pytest

UNNAMED = "the note may stop it without naming it"
LIST = "Medications: lisinopril 20 mg daily, metformin 500 mg bid.\n"
LEAFLET = """START taking these medications:
metoprolol succinate 50 mg daily
apixaban 5 mg tablet
Commonly known as: ELIQUIS
Take 2 tablets (10 mg) by mouth 2 times a day for 7 days, and then 1 tablet (5 mg) 2 times a day.
CHANGE how you take these medications:
furosemide 40 mg twice daily
CONTINUE taking these medications:
atorvastatin 40 mg nightly
warfarin 5 mg - hold until Monday
PAUSE taking these medications:
lisinopril 10 mg
DO NOT take these medications:
ibuprofen 400 mg
STOP taking these medications:
metoprolol tartrate 25 mg
ASK your doctor about these medications:
meloxicam 15 mg daily"""


@pytest.mark.parametrize(
    ("text", "wanted"),
    {
        LIST + "He stopped all of his medications two months ago.": "lisinopril stopped, metformin stopped",
        LIST + "She has not taken any of her medications for three weeks.": "lisinopril stopped, metformin stopped",
        LIST + "Plan: All home medications are held. Start cefepime 2 g q8h.": "lisinopril held, metformin held",
        LIST + "Plan: Hold antihypertensives.": "lisinopril held",
        LIST + "Plan: Hold all medications if he vomits.": "lisinopril current, metformin current",
        LIST + "Plan: Stop all other medications. Continue metformin.": "lisinopril current",
        LIST + "She takes no other medications. She is not taking any medications for pain.": "",
        LIST + "Plan: Do not stop any medications.": "",
        LIST + "All medications were held.\nDischarge medications: lisinopril 20 mg daily, metformin 500 mg bid": "",
        "Принимает бисопролол 5 мг утром. Давление низкое. Все препараты отменила сама.": "бисопролол stopped",
        "Принимает эналаприл 10 мг утром. Кардиолог отменил препарат.": "эналаприл current",
    }.items(),
)
def test_a_stop_that_names_no_drug_is_a_doubt_on_those_that_it_reaches(model, text, wanted):
    reached = [f"{own.drug} {own.status}" for own in model.extract(text).records if UNNAMED in own.review]
    assert ", ".join(reached) == wanted


@pytest.mark.parametrize("text", [LEAFLET, LEAFLET.replace("\n", "\n\n"), LEAFLET.replace(":\n", "\n")])
def test_a_leaflets_titles_give_status_and_phase(model, text):
    result = model.extract(text)
    statuses = {own.drug: own.status for own in result.records}
    assert statuses.pop("meloxicam") and result.records[-1].needs_review
    assert statuses.pop("ELIQUIS", "started") == "started"
    assert statuses == {
        "metoprolol succinate": "started",
        "apixaban": "started",
        "furosemide": "changed",
        "atorvastatin": "current",
        "warfarin": "held",
        "lisinopril": "held",
        "ibuprofen": "stopped",
        "metoprolol tartrate": "stopped",
    }
    assert {own.phase for own in result.records} == {"discharge"}
    swapped = result.reconciled[0]
    assert (swapped.drug, swapped.taking, swapped.change) == ("metoprolol succinate", True, "changed")


AGAINST = {
    "Medications:\nsertraline 50 MG tablet\nTake 1 tablet by mouth daily.\nPatient not taking: Reported": "negated",
    "# HTN: home lisinopril 20 mg daily\n- hold": "held",
    "Home meds:\nlisinopril 10 mg daily - holding\naspirin 81 mg daily": "held",
    "Taking lisinopril 10 mg daily. Has dry cough. Will stop and switch to losartan 50 mg daily.": "stopped",
    "On amlodipine 10mg od. Ankle swelling.\nPlan: stop, review 2/52": "stopped",
    "Принимает эналаприл 10 мг утром. Стало лучше, прием прекратил.": "stopped",
    "Discontinued this visit\namlodipine 5 mg daily": "stopped",
    "# AF: on Eliquis 5 mg BID at home.\n- Hold for procedure": "current",
    "Medication | Dose | Taking?\nClopidogrel 75 mg | 1 tab daily | No": "current",
    "She takes amlodipine 10 mg daily. She has ankle swelling. I have asked her to stop this.": "current",
    "Medications:\nwarfarin 5 mg daily\nPlan:\nINR 5.2. Hold x 2 days.": "current",
    "Метформин 1000 мг принимает нерегулярно, последние 2 месяца не принимал.": "negated",
    "She sometimes refuses her metformin.": "current",
    "После родов возобновить прием эналаприла.": "planned",
}


@pytest.mark.parametrize(("text", "status"), AGAINST.items())
def test_a_word_against_taking_is_never_passed_over(model, text, status):
    event = model.extract(text).records[0]
    assert (event.status, event.needs_review) == (status, True)


@pytest.mark.parametrize(
    "remark",
    ["Hold for SBP < 100.", "Stop if dizzy.", "The bleeding stopped.", "Do not stop.", "Stopped smoking in May."],
)
def test_a_remark_on_something_else_is_no_doubt(model, remark):
    (event,) = model.extract(f"Medications:\nMetoprolol 25 mg twice daily. {remark}").records
    assert (event.status, event.review) == ("current", ())


@pytest.mark.parametrize(
    ("text", "taking"),
    {
        "Medications:\nApixaban 5 mg BID (switched from warfarin)": [True, False],
        "Medications:\nRosuvastatin 10 mg daily - changed from simvastatin": [True, False],
        "Discharge meds: atorvastatin 80 mg nightly (was pravastatin 20 mg).": [True, False],
        "Medications:\nPantoprazole 40 mg daily (formulary sub for omeprazole)": [True, False],
        "Oral meds stopped: lansoprazole 30mg od.\nRegular: paracetamol 1g qds.": [False, True],
        "Past medication\nNaproxen 500mg tablets One To Be Taken Twice A Day": [False],
        "Medications Discontinued During This Encounter\namlodipine 5 mg daily": [False],
        "Прием метформина прекратить.": [False],
    }.items(),
)
def test_taking_as_charts_word_it(model, text, taking):
    assert [event.taking for event in model.extract(text).records] == taking


def test_a_tolerated_drug_is_no_allergen(model):
    events = model.extract("Аллергия на пенициллин, цефтриаксон переносит хорошо.").records
    assert [event.status for event in events] == ["allergy", "past"]


@pytest.mark.parametrize(
    "text",
    [
        "On Xarelto 20 mg daily, last dose 3/10/2024.",
        "On warfarin until 2021.",
        "Принимает кальцемин по 1 таб в день, с конца зимы не принимает.",
        "Анастрозол 1 мг с 2018 г., терапия завершена в 2023 г.",
        "Aspirin 300mg OD for 14 days then clopidogrel 75mg OD lifelong.",
    ],
)
def test_a_drug_that_may_have_ended_or_not_begun_is_not_surely_taken(model, text):
    event = model.extract(text).records[-1]
    assert event.needs_review or not event.taking


@pytest.mark.parametrize("limit", ["hold for SBP < 100", "hold for HR below 55", "hold for SBP < 90 or HR < 55"])
def test_a_limit_in_an_order_is_no_stop_reason(model, limit):
    (event,) = model.extract(f"Medications:\ncarvedilol 12.5 mg bid, {limit}").records
    assert (event.taking, event.stop_reasons, event.review) == (True, (), ())


def test_a_hold_for_a_symptom_is_a_doubt(model):
    assert model.extract("Senna 8.6 mg bid, hold for loose stools").records[0].needs_review


@pytest.mark.parametrize(
    ("text", "status"),
    {
        "She asked if she can take Sudafed for her cold; advised against.": "negated",
        "aspirin 81 mg daily\nstop": "stopped",
        "We offered a statin. She declined.": "negated",
        "She was given Effexor. She stopped taking it soon after.": "stopped",
        "Takes ramipril 5 mg daily. It was d/c'd in May.": "stopped",
        "Medications:\nPrednisone 20 mg daily for 5 days, then off.": "current",
        "Medications:\nCosopt eye drops, 1 drop in each eye twice a day.": "current",
        "Medications:\nNaproxen 500 mg bid. Do not take with alcohol.": "current",
    }.items(),
)
def test_a_stop_or_refusal_is_told_from_the_words_of_an_order(model, text, status):
    (event,) = model.extract(text).records
    assert (event.status, UNNAMED in event.review) == (status, text.endswith("declined."))


def test_a_switch_that_names_only_the_new_drug_is_a_doubt_on_its_class(model):
    text = "Medications: ceftriaxone 2 g IV daily, ramipril 5 mg daily.\nPlan: Change to PO cefalexin 1 g tds."
    assert [UNNAMED in own.review for own in model.extract(text).records] == [True, False, False]


@pytest.mark.parametrize(
    ("title", "status"),
    {
        "No Longer Take the Following Medications": "stopped",
        "These Medications Were Removed": "stopped",
        "Medications to Continue with No Changes": "current",
    }.items(),
)
def test_a_title_with_no_colon_ends_the_list_above(model, title, status):
    events = model.extract(f"New Medications\napixaban 5 mg BID\n{title}\nestradiol 1 mg daily\nmeloxicam 15 mg daily")
    assert [own.status for own in events.records] == ["started", status, status]
