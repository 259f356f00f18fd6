"""The evidence for a drug's change: titled lists, tagged entries, words for the home drugs, and flagged guesses."""

import pytest

from clinsift.jobs.medications.views.history import side_by_side

PRINTOUT = """START taking these medications
apixaban 5 mg tablet
Commonly known as: ELIQUIS
Take 1 tablet by mouth twice daily.

CHANGE how you take these medications
furosemide 40 mg tablet
Take 1 tablet by mouth twice daily.

CONTINUE these medications which have CHANGED:
warfarin 2.5 mg daily

CONTINUE these medications which have NOT CHANGED:
atorvastatin 40 mg nightly

ASK your doctor about these medications
zolpidem 5 mg tablet

STOP taking these medications
amlodipine 10 mg daily"""
HOME = "HOME MEDICATIONS: losartan 50 mg daily.\n"
COURSE = "HOSPITAL COURSE: Pneumonia, improved.\n"


def fates(result):
    """A guess is marked with "?"."""
    rows = (row for row in result.reconciled if row.change and row.ingredients)
    return {row.ingredients[0]: row.change + "?" * any("guess" in why for why in row.review) for row in rows}


def test_the_titles_of_a_printout_give_each_change_and_its_side(model):
    result = model.extract(PRINTOUT)
    assert fates(result) == {
        "apixaban": "new", "furosemide": "changed", "warfarin": "changed", "atorvastatin": "unchanged",
        "amlodipine": "stopped",
    }  # fmt: skip
    sides = {r.ingredients[0]: side_by_side(r, [result.records[at] for at in r.records]) for r in result.reconciled}
    assert sides["warfarin"] == ("dose not stated", "2.5 mg once daily")
    assert sides["amlodipine"] == ("10 mg once daily", "")
    assert sides["apixaban"][0] == ""
    assert "the title of its list is not understood" in result.reconciled[4].review
    assert "duplicate: taken under two names" not in result.reconciled[0].review


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Medications on discharge\nRamipril | 5 mg | once daily | Amended\nWarfarin 3 mg OD - no change\n"
            "Spironolactone 25mg OD - started this admission\nSertraline 50mg OD - unchanged",
            {"ramipril": "changed", "warfarin": "unchanged", "spironolactone": "new", "sertraline": "unchanged"},
        ),
        (
            "Changes to medication:\nStarted: edoxaban 60mg OD, digoxin 125 mcg OD\nContinued: levothyroxine",
            {"edoxaban": "new", "digoxin": "new", "levothyroxine": "unchanged"},
        ),
        (
            "Новые препараты:\nдапаглифлозин 10 мг\nДоза изменена:\nфуросемид 80 мг\nБез изменений:\nварфарин 5 мг",
            {"дапаглифлозин": "new", "фуросемид": "changed", "варфарин": "unchanged"},
        ),
        (
            "TAKE these NEW medications\namiodarone 200 mg daily\nDO NOT take these medications\ndiltiazem 120 mg",
            {"amiodarone": "new", "diltiazem": "stopped"},
        ),
        (
            "Medications changed in hospital:\nAtorvastatin 80mg on - NEW\nOmeprazole 20mg od - continue",
            {"atorvastatin": "new", "omeprazole": "unchanged"},
        ),
        ("Discharge meds: Zoloft 50 mg daily (home med)", {"sertraline": "unchanged"}),
        ("DISCHARGE MEDICATIONS:\nFentanyl patch 25 mcg/h, change every 72 hours", {}),
        (HOME + COURSE + "NEW MEDICATIONS AT DISCHARGE: docusate 100 mg BID.", {"docusate": "new"}),
    ],
)
def test_a_declared_change_needs_no_home_list(model, text, expected):
    assert fates(model.extract(text)) == expected


@pytest.mark.parametrize(
    ("ending", "change"),
    [
        ("PLAN: He will continue with his medications.", "unchanged"),
        ("PLAN: His medications are refilled.", "unchanged"),
        ("PLAN: No changes to regular medications.", "unchanged"),
        ("PLAN: Continue current seizure medications.", None),
        ("PLAN: Do not resume home medications.", None),
        ("HISTORY: He continues his usual medications.", None),
        ("PLAN: If it stays high, losartan could be increased.", None),
    ],
)
def test_what_keeps_the_home_drugs(model, ending, change):
    assert fates(model.extract(HOME + ending)).get("losartan") == change


def test_a_drug_that_is_resumed_with_the_others_is_not_left_out(model):
    row, _ = model.extract(HOME + "DISCHARGE MEDICATIONS: Resume home medications. Keflex 500 mg qid.").reconciled
    assert row.change == "unchanged"
    assert set(row.review) <= {"it is unclear whether it is taken"}  # a doubt of the readers, not of the list


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COURSE + "DISCHARGE MEDICATIONS:\nCefdinir 300 mg bid for 5 days.\nDigoxin 125 mcg.", {"cefdinir": "new?"}),
        ("DISCHARGE MEDICATIONS:\nCefdinir 300 mg bid for 5 days.", {}),
        (COURSE + "DISCHARGE MEDICATIONS:\nOxycodone 5 mg q6h prn.\nDigoxin 125 mcg.", {"oxycodone": "new?"}),
        ("Амбулаторно принимал аторвастатин 20 мг.\nРекомендовано: аторвастатин 80 мг.", {"аторвастатин": "changed"}),
        (COURSE + "DISCHARGE MEDICATIONS: Preoperative meds plus Colace.", {"docusate": "new?"}),
        (
            "HOSPITAL COURSE: Her home carvedilol was continued.\nDISCHARGE MEDICATIONS:\nCarvedilol 25 mg bid.",
            {"carvedilol": "unchanged"},
        ),
        ("HOSPITAL COURSE: He was started on cefepime.\nDISCHARGE MEDICATIONS:\nDigoxin 125 mcg daily.", {}),
        ("HPI: At the facility his insulin was stopped.\nPLAN: Start duloxetine 30 mg daily.", {"duloxetine": "new"}),
    ],
)
def test_without_a_home_list_a_change_is_told_guessed_or_null(model, text, expected):
    result = model.extract(text)
    assert fates(result) == expected
    assert all(row.needs_review for row in result.reconciled if "?" in fates(result).get(row.ingredients[0], ""))


@pytest.mark.parametrize(
    ("entry", "change"),
    [("Losartan 100 mg daily - unchanged", "changed"), ("Losartan 50 mg daily (new)", "unchanged")],
)
def test_a_declared_change_that_the_home_list_contradicts_is_flagged(model, entry, change):
    (row,) = model.extract(HOME + "DISCHARGE MEDICATIONS:\n" + entry).reconciled
    assert (row.change, row.needs_review) == (change, True)
