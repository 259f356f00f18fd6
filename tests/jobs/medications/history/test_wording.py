"""Dates, stop reasons and reactions from raw text, in a note of Wednesday 13 March 2024."""

import pytest

import clinsift
from clinsift import Document
from clinsift.jobs.medications.history.date_phrases import date_phrases


def note(text, date="2024-03-13"):
    return Document(date, text, meta={"patient": "1", "date": date, "date_order": "mdy" if text.isascii() else "dmy"})


@pytest.mark.parametrize(
    "marked",
    [
        "Taken [from December 20, 2006], [to February 01, 2007] daily",
        "Held [this past Friday], and begun [on the 4th of January]",
        "Given [three days prior to admission] and [on postoperative day #2]",
        "On it [since her stroke in 2006], or [in the 1990s]",
        "Take 1/2 tab of 5/325 mg, 2000 units, BP 120/80",
        "Принимал [с 1] [по 7 марта], отменить [за 2 дня до операции], по 1/2 таб",
    ],
)
def test_a_date_is_found_whole(marked):
    text = marked.replace("[", "").replace("]", "")
    model = clinsift.load("medications", lang="en" if text.isascii() else "ru")
    read = model.trained().extractor.knowledge.reader.read(Document("1", text))
    found = [read.tokens.text_of(own.first, own.stop) for own in date_phrases(read, 0, len(read.tokens))]
    assert found == [part.partition("]")[0] for part in marked.split("[")[1:]]


DATES = {
    "Eliquis 5 mg BID, start 3/20.": ("2024-03-20", None),
    "Start warfarin 3/20.": ("2024-03-20", None),
    "Start Lotrel 5/20 daily.": (None, None),
    "Will start Jardiance 10 mg next Monday.": ("2024-03-18", None),
    "Started digoxin on Monday.": ("2024-03-11", None),
    "Amiodarone was stopped on the 5th.": (None, "2024-03-05"),
    "Doxycycline to be stopped on Friday.": (None, "2024-03-15"),
    "Warfarin was held on 3/1/2024, resumed in 2 weeks.": (None, "2024-03-01"),
    "Ramipril stopped 3/52 ago.": (None, "2024-02-21"),
    "Vancomycin 3/1-3/5.": ("2024-03-01", "2024-03-05"),
    "Sertraline 50 mg  Start date: 01/15/2024  Stop date: 02/20/2024": ("2024-01-15", "2024-02-20"),
    "Continue Xarelto until her cardiology appointment on 4/20.": (None, "2024-04-20"),
    "Stop Eliquis 2 days before surgery on 3/28.": (None, "2024-03-26"),
    "Warfarin was held from 3/1 to 3/5.": (None, "2024-03-01"),
    "She was started on lisinopril years ago.": (None, None),
    "Метронидазол с 1 по 7 марта.": ("2024-03-01", "2024-03-07"),
    "Аторвастатин бросила полгода назад.": (None, "2023-09"),
    "Visit date: 03/13/2024 Stopped atorvastatin.": (None, None),
    "Stop lisinopril, follow up on 4/15.": (None, None),
    "Осмотр 13.03.2024 метформин отменен.": (None, None),
    "Took Tylenol for headache that started 3 days ago.": (None, None),
    "Ramipril 5 mg tablets - take one daily\t01/12/2023": (None, None),
    "Two courses of prednisone since last visit.": (None, None),
    "Glipizide 5 mg BID (stopped by PCP in January 2024)": (None, "2024-01"),
    "В мае 2022 эналаприл отменен из-за кашля.": (None, "2022-05"),
    "На амоксициллин в 2022 г была сыпь.": (None, None),
}


@pytest.mark.parametrize("text", DATES)
def test_a_drug_has_its_own_start_and_stop(model, text):
    (event,) = model.extract(note(text)).records
    assert tuple(when and when.date for when in (event.start, event.stop)) == DATES[text]


@pytest.mark.parametrize(
    "text",
    [
        "Metoprolol 25 mg PO morning, noon and night for 1 week; then 50 mg PO twice a day, started 3/12/24.",
        "Takes baclofen 10 mg at 8 am and 20 mg at bedtime since 2019.",
        "12.03.2024 назначен бисопролол 5 мг утром.",
        "С 2012 г. получает метформин.",
    ],
)
def test_a_plain_start_is_not_doubted(model, text):
    (event,) = model.extract(note(text)).records
    assert event.start.date
    assert "the start date may be wrong" not in event.review


def test_a_switch_stops_the_old_drug(model):
    old, _ = model.extract(note("В апреле 2023 эфавиренз заменен на долутегравир.")).records
    assert (old.start, old.stop.date) == (None, "2023-04")


HARMS = {
    "Stop Flexeril, too sedating.": (("sedating",), ("sedating",)),
    "Hold tizanidine (interaction).": (("interaction",), ()),
    "Past med trials: Seroquel (weight gain).": (("weight gain",), ("weight gain",)),
    "Учитывая брадикардию, бисопролол отменен.": (("брадикардию",),) * 2,
    "Бусерелин отменила из-за приливов Думает.": (("приливов",),) * 2,
    "Stopped Trulicity due to cost and insurance denial.": (("cost", "insurance denial"), ()),
    "She stopped Ozempic because she could not afford it.": (("could not afford",), ()),
    "Due to rising creatinine, vancomycin was discontinued.": (("rising creatinine",), ()),
    "Amlodipine STOPPED (ankle oedema).": (("ankle oedema",), ("ankle oedema",)),
    "Allergies: codeine: nausea/vomiting.": ((), ("nausea", "vomiting")),
    "Allergies: aspirin (unknown).": ((), ()),
    "Метформин отменен в связи с диареей и вздутием живота.": (("диареей", "вздутием живота"),) * 2,
    "На фоне приема амлодипина появились отеки голеней.": ((), ("отеки голеней",)),
    "На фоне терапии фуросемидом отеки уменьшились.": ((), ()),
    "Denies myalgias on atorvastatin.": ((), ()),
    "Counseled that topiramate may cause tingling.": ((), ()),
    "Past meds: Zofran (nausea).": ((), ()),
}


@pytest.mark.parametrize("text", HARMS)
def test_a_cause_or_an_effect_is_read_whole(model, text):
    (event,) = model.extract(note(text)).records
    assert (event.stop_reasons, event.reactions) == HARMS[text]


@pytest.mark.parametrize(
    ("text", "taking"),
    [
        ("Stop apixaban 2 days before surgery.", True),
        ("MEDICATIONS: Plavix 75 mg daily.\nPLAN: Stop Plavix on 6/30/2024.", True),
        ("Отменить ксарелто за 2 дня до операции.", True),
        ("Warfarin was stopped 5 days before surgery.", False),
        ("Hold lisinopril until Friday.", False),
        ("Stop ibuprofen today.", False),
        ("Ceftriaxone 2 g IV daily (3/1 - 3/7).", False),
    ],
)
def test_a_drug_is_taken_until_its_stop(model, text, taking):
    records = model.extract(note(text)).records
    assert {event.taking for event in records} == {taking}
    assert not taking or all(event.needs_review for event in records)


EXPOSURES = {
    "Назначен амоксициллин 500 мг 3 раза в день 7 дней.": ("course", "2024-03-13", "2024-03-19"),
    "Кардиологом назначен бисопролол 5 мг, принимает регулярно.": ("ongoing", None, None),
    "Medications: amoxicillin 500 mg TID x 7 days.": ("course", None, None),
    "She was started on Keflex 500 mg QID for 10 days by urgent care.": ("course", None, None),
    "She has been taking ibuprofen for 3 days.": ("ongoing", None, None),
    "Plan: Stop Eliquis 2 days before surgery.": ("ongoing", None, None),
    "Plan: Hold warfarin from 3/20, restart 3/26.": ("ongoing", None, None),
    "Warfarin was held until 3/10.": ("held", None, None),
}


@pytest.mark.parametrize("text", EXPOSURES)
def test_an_exposure_has_only_the_days_that_its_note_gives(model, text):
    (timeline,) = clinsift.timeline([model.extract(note(text))])
    (exposure,) = timeline.exposures
    assert (exposure.status, exposure.start, exposure.planned_end, exposure.end) == (*EXPOSURES[text], None)


def test_a_drug_that_outlasts_its_course_is_ongoing(model):
    notes = [note("Medications: doxycycline 100 mg BID x 7 days."), note("Takes doxycycline 100 mg BID.", "2024-05-01")]
    (timeline,) = clinsift.timeline(map(model.extract, notes))
    assert [exposure.status for exposure in timeline.exposures] == ["ongoing"]
