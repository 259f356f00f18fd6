"""A dosage is sure only if its whole phrase was read."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import clinsift
from clinsift.jobs.medications.review.dosage import as_typed, read_typed
from clinsift.jobs.medications.views.wording import regimen_text

generator = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "generate_orders.py")))

# Each order, its dosage, and its daily dose.
SURE = [
    # Words for one intake narrow one another.
    ("Rivaroxaban 20 mg every evening with meals.", "20 mg once daily in the evening", "20 mg"),
    ("Pravastatin 40 mg every evening at bedtime", "40 mg once daily at night", "40 mg"),
    ("Ramipril 5 mg every morning at 7:30 am", "5 mg once daily at 07:30", "5 mg"),
    ("Simvastatin 40 mg once nightly", "40 mg once daily at night", "40 mg"),
    ("NovoLog 10 units at 12 noon daily", "10 units once daily at 12:00", "10 [iU]"),
    ("Аторвастатин 20 мг вечером перед сном", "20 mg once daily at night", "20 mg"),
    # Separate intakes add up.
    (
        "Metformin 500 mg morning and evening with meals",
        "500 mg twice daily in the morning and in the evening",
        "1000 mg",
    ),
    ("Sucralfate 1 g with meals and at bedtime", "1 g 4 times daily around meals and at night", "4 g"),
    ("Baclofen 10 mg at 0800 and 2000", "10 mg twice daily at 08:00 and at 20:00", "20 mg"),
    (
        "Gabapentin 300 mg capsule 2 capsules every morning then 3 capsules every evening",
        "600 mg (2 x 300 mg) capsule once daily in the morning"
        " and 900 mg (3 x 300 mg) capsule once daily in the evening",
        "1500 mg",
    ),
    # Lengths of time.
    ("Vancomycin 1 g IV over 60 minutes q12h", "1 g intravenous over 60 minutes every 12 hours", "2 g"),
    ("Prednisolone 5 mg daily for 2 more weeks", "5 mg once daily for 2 weeks", "5 mg"),
    ("Prednisolone 5 mg daily for 3 doses", "5 mg once daily for 3 doses", "5 mg"),
    ("Эутирокс 50 мкг утром, за 30 мин до еды", "50 mcg once daily in the morning", "50 ug"),
    # Pharmacy products.
    ("24 HR metformin 500 MG Extended Release Oral Tablet", "500 mg tablet oral", None),
    ("amoxicillin 250 MG / clavulanate 125 MG", "250/125 mg", None),
    ("3 ML insulin glargine 100 UNT/ML, 18 units nightly", "18 units (100 units/1 mL) once daily at night", "18 [iU]"),
    (
        "Depakote 500 mg tablet,delayed release 2 tablets twice a day",
        "1000 mg (2 x 500 mg) tablet twice daily",
        "2000 mg",
    ),
    (
        "Cyclosporine capsule (also known as Neoral) 25 mg 4 capsules twice a day",
        "100 mg (4 x 25 mg) capsule twice daily",
        "200 mg",
    ),
    # Counts and rates.
    (
        "Budesonide 200 mcg inhaler: inhale 2 doses twice daily.",
        "400 mcg (2 x 200 mcg) inhaler inhaled twice daily",
        "800 ug",
    ),
    ("Fentanyl 50 mcg/h patch, apply 2 patches every 72 hours", "100 mcg/h (2 x 50 mcg/h) patch every 72 hours", None),
    ("Nitro-Dur patch 0.3 mg per hour daily", "0.3 mg/h patch once daily", None),
    # Numbers that are no part of an intake.
    ("Oxycodone 10 mg q4h prn, takes 4 tablets a day.", "10 mg every 4 hours as needed", None),
    ("Baclofen 10 mg tid (30 mg daily)", "10 mg 3 times daily", "30 mg"),
    ("Methadone 1 mg/mL, 40 mL daily, weekly dispensing.", "40 mg (40 mL of 1 mg/1 mL) once daily", "40 mg"),
    ("Rx 4471 lorazepam 1 mg tablet at bedtime", "1 mg tablet once daily at night", "1 mg"),
    ("Metronidazole 400 mg 1 tab tid for 21 tabs", "400 mg tablet 3 times daily", "1200 mg"),
    ("Торасемид 10 мг утром 06.03", "10 mg once daily in the morning", "10 mg"),
    (
        "Ibuprofen 400 mg q6h prn. Do not exceed 1200 mg daily.",
        "400 mg every 6 hours as needed, max 1200 mg a day",
        None,
    ),
    (
        "Tramadol 50 mg 1-2 tabs q6h prn, max 6 tablets in 24 hours",
        "50-100 mg (1-2 x 50 mg) tablet every 6 hours as needed, max 300 mg a day",
        None,
    ),
    ("P.R.N. MEDICATIONS:\n1. Tylenol 650 mg every 4 hours.", "650 mg every 4 hours as needed", None),
    # One dose, and a day's total.
    ("She had 5 mg of morphine at 2 am", "5 mg once at 02:00", None),
    ("Найз 200 мг в сутки", "200 mg a day in total", "200 mg"),
    ("Keppra 20 mg/kg per day", "20 mg/kg a day in total", "20 mg/kg"),
    ("Lispro 40 units a day by pump", "pump, 40 units a day in total", "40 [iU]"),
    ("Metformin 2000 mg daily in two doses", "1000 mg twice daily", "2000 mg"),
    ("Senna 4 tablets daily in 2 divided doses", "2 tablets twice daily", None),
    ("Омепразол 20 мг после приема пищи 2 раза в день", "20 mg twice daily", "40 mg"),
    ("Амоксициллин 1500 мг в 3 приема", "500 mg 3 times daily", "1500 mg"),
    ("Keppra 1000 mg daily divided bid", "500 mg twice daily", "1000 mg"),
    ("Fluconazole 150 mg for 1 dose", "150 mg once", None),
    # What the words imply.
    ("Paracetamol 500 mg to 1 g qds", "500-1000 mg 4 times daily", "2000-4000 mg"),
    ("Lispro 5 units tid with meals and at bedtime", "5 units 4 times daily around meals and at night", "20 [iU]"),
    ("Levothyroxine 50 mcg daily five days a week", "50 mcg 5 times weekly", None),
    ("200 ACTUAT albuterol 90 mcg inhaler", "90 mcg inhaler", None),
    ("Metformin 2 tablets (500 mg each) bid", "1000 mg (2 x 500 mg) tablet twice daily", "2000 mg"),
    ("Amoxicillin 250 mg/5 mL, 10 mL (500 mg) tid", "500 mg (10 mL of 250 mg/5 mL) 3 times daily", "1500 mg"),
    ("Гепарин 5.000 ЕД п/к 2 раза в день", "5000 units subcutaneous twice daily", "10000 [iU]"),
    (
        "Metoprolol 25 mg 2-0-1",
        "50 mg (2 x 25 mg) once daily in the morning and 25 mg once daily in the evening",
        "75 mg",
    ),
    ("Co-codamol 30/500 two tablets qds prn", "60/1000 mg (2 x 30/500 mg) tablet 4 times daily as needed", None),
    ("Advair 250/50 bid", "250/50 mcg twice daily", "500/100 ug"),
    ("Epinephrine 1:1000, 0.3 mL IM", "0.3 mg (0.3 mL of 1 mg/1 mL) intramuscular", None),
    ("Amoxicillin 500 mg ter in die", "500 mg 3 times daily", "1500 mg"),
    ("Senna 7.5 mg i-ii nocte", "7.5-15 mg (1-2 x 7.5 mg) once daily at night", "7.5-15 mg"),
    ("Деносумаб 60 мг раз в 6 месяцев", "60 mg every 6 months", None),
    ("Каптоприл 25 мг до 2-3-х раз в неделю", "25 mg 2-3 times weekly as needed", None),
    ("She had been taking naproxen 500 mg bid for two weeks.", "500 mg twice daily", "1000 mg"),
    ("Oxycodone 5 mg q4h prn, NTE 6 tabs/24h", "5 mg every 4 hours as needed, max 30 mg a day", None),
    ("Преднизолон 5 мг по 6 таб утром", "30 mg (6 x 5 mg) tablet once daily in the morning", "30 mg"),
    ("Метипред 4 таб по 4 мг утром", "16 mg (4 x 4 mg) tablet once daily in the morning", "16 mg"),
    ("Keppra 100 mg/mL, 600 mg daily divided bid", "300 mg (100 mg/1 mL) twice daily", "600 mg"),
    ("Amoxicillin 400 mg/5 mL, 90 mg/kg/day divided BID", "45 mg/kg (400 mg/5 mL) twice daily", "90 mg/kg"),
    ("Парацетамол 500 мг 3 р/д при t выше 38,5", "500 mg 3 times daily as needed", None),
    ("Fostair 100mcg/dose / 6mcg/dose two puffs bd", "200/12 mcg (2 x 100/6 mcg) puff twice daily", "400/24 ug"),
    ("Омепразол, капсулы кишечнорастворимые 20 мг, 2 раза в день", "20 mg twice daily", "40 mg"),
    (
        "metformin 500 mg tablet\nCommonly known as: GLUCOPHAGE\nTake 2 tablets 2 times a day.",
        "1000 mg (2 x 500 mg) tablet twice daily",
        "2000 mg",
    ),
    # Words that are no part of the regimen.
    ("Бисопролол 5 мг №30 по 1/2 т утром", "2.5 mg (0.5 x 5 mg) tablet once daily in the morning", "2.5 mg"),
    ("Принимает конкор 5 мг в течение 5 лет.", "5 mg", None),
    ("При лихорадке более 3 дней - амоксициллин 500 мг", "500 mg as needed", None),
    ("В п/о периоде получала кеторол 30 мг.", "30 mg", None),
    ("He was given Lasix 40 mg IV and in the evening, he felt better.", "40 mg intravenous", None),
    ("We injected lidocaine with epinephrine 1:100,000, 4 mL.", "4 mL", None),
    ("Lasix 40 mg daily. She takes 2 naps a day.", "40 mg once daily", "40 mg"),
    ("Her last tetanus booster 0.5 mL was in 07/03.", "0.5 mL", None),
    # Numbers in words.
    ("Бисопролол два с половиной миллиграмма утром", "2.5 mg once daily in the morning", "2.5 mg"),
    ("Азитромицин двести пятьдесят мг утром", "250 mg once daily in the morning", "250 mg"),
    ("Бензилпенициллин 2,4млн. ЕД в/м однократно", "2400000 units intramuscular once", None),
]

DOUBTFUL = {
    "Start doxycycline 100 mg daily for 1400 days": "the length of the course is unlikely",
    "Carvedilol / spironolactone doses (mg): 12.5 / 25": "a number near the drug was not read as its dose",
    "Metoprolol 25 mg twice daily in the morning": "the times of day and the frequency do not agree",
    "Sertraline 50 mg in the morning or at night": "the times of day are alternatives",
    "Albuterol 2.5 mg qid and prn": "it is taken both regularly and as needed",
    "Gabapentin 900 mg daily tid": "two frequencies are given",
    "Baclofen 10 mg tid (40 mg daily)": "the day's amount and the schedule do not agree",
    "Ibuprofen 800 mg qid, max 2400 mg a day": "the dose is above the stated maximum",
    "Amoxicillin 250 mg/5 mL, 10 mL (250 mg) tid": "the strength, the volume and the dose do not agree",
    "Capecitabine 1000 mg bid for 2 weeks for 6 months": "two lengths of time are given",
    "Lenalidomide 25 mg daily on days 1-21": "a word about timing was not read",
    "Lasix 20 mg daily: 10 mg in the morning and 10 mg at night": "several doses are given",
    "Levothyroxine 1.000 mg daily": "the number has more than one reading",
    "Ramipril 2,5 mg daily": "a comma was read as a decimal point",
    "Metformin 1000 mg daily, morning and evening": "the amount may be for the day or for each time",
    "Metformin 1500 mg/day tid": "a daily amount was divided among the intakes",
    "Warfarin 5 mg every morning and 2.5 mg on Sunday evening": "the dose varies from day to day",
    "Methotrexate 10 mg three times a week on Monday and Friday": "the weekdays and the frequency do not agree",
    "Methotrexate 15 mg every other Monday": "the frequency has more than one reading",
    "Cefazolin 1 g 3 doses every 8 hours": "the doses may be one intake or the whole course",
    "Amoxicillin 500 mg tid for 2 tablets": "the count may be for one intake or for the course",
    "Ibuprofen 400 mg q6h prn, max 1200 mg a day, max 2400 mg a day": "two maximums are given",
    "Prednisone 20 mg daily, decrease in 5 mg increments": "the dose changes by a step; the new dose is not stated",
    "Metoprolol 25 mg 1-0-9": "a frequency could not be read",
    "Lasix 20 mg at 25:70": "a frequency could not be read",
    "Lasix 20 mg 2 tabs (60 mg) daily": "the strength, the count and the dose do not agree",
    "Lasix (metoprolol) 20 mg daily": "the name in brackets is another drug",
    "Nicotine 21 mg/16 hours patch": "the amount is spread over some hours",
    "Gentamicin 5 mg/kg 2 vials daily": "the amount may be per unit or for the whole intake",
    "Iron sucrose 600 mg in 3 doses": "the doses may be one intake or the whole course",
    "Maxzide 37/25 daily": "the dose has no unit",
    "Carvedilol 6.25 mg x2 daily": "the multiplier may count tablets, doses or days",
    "Prednisone 50 mg the evening before the scan": "it may be taken once, or each day",
    "Warfarin 5 mg daily apart from Wednesdays when she takes half": "a later dose depends on a condition",
    "Lasix 40 mg daily, doubling the dose for 3 days if swelling": "a word that changes the dosage was not read",
    "Heparin 25,000 units at 1000 units/h": "the amount may be what the infusion holds",
    "Принимал Мерказолил 2 г., затем отмена": "the amount may be a number of years",
    "Метипред по 1/4 таб вечером, по 5 дней раз в 3 мес": "the course may repeat",
    **dict.fromkeys(
        (
            "Преднизолон 30 мг (6 таб) в день",
            "Метипред 4 таб (16 мг) в сутки",
            "Вигантол 2000 МЕ 4 капли утром",
            "Methotrexate 15 mg 6 tablets weekly",
        ),
        "the amount may be per unit or for the whole intake",
    ),
    **dict.fromkeys(
        (
            "Lasix 40 mg BID. Actually taking once daily.",
            "Gabapentin 300 mg TID. Patient takes only at bedtime.",
            "Gabapentin 300 mg TID. Patient taking differently: once a day",
            "Конкор 10 мг утром. Со слов пациента, пьет по 5 мг.",
        ),
        "a later sentence may change the dose",
    ),
    "Прегабалин 75 мг 2 р/д при нейропатической боли": "it may be taken regularly, or as needed",
    "Метипред снижать по 1/4 таб в 2 недели.": "the dose changes by a step; the new dose is not stated",
    "We used 1:100,000 units of epinephrine.": "the number has more than one reading",
    "Cefazolin 2 g was then mixed in a 20 mL syringe.": "several doses are given",
    "We injected 5 mL of 0.5 bupivacaine.": "the dose has no unit",
    "Heparin 100 units/cartridge daily": "the unit could not be read in full",
    "Lasix 20 mg twice": "a frequency could not be read",
    "Lasix 20 mg, two (3) tablets daily": "a dose could not be read",
}

# Orders that are still read wrongly with no flag, and their right dosage.
KNOWN_MISSES = {
    "Keppra 250 mg, there tablets daily": "750 mg (3 x 250 mg) tablet once daily",
    "Warfarin 5 mg daily. She has since gone back to her old dose.": "",
    "Торасемид 10 мг поле завтрака": "10 mg once daily in the morning",
}


@pytest.mark.parametrize(("text", "dosage", "daily_dose"), SURE)
def test_an_order_is_read_whole(model, text, dosage, daily_dose):
    (event,) = model.extract(text).records
    assert (regimen_text(event.dosage), event.daily_dose and str(event.daily_dose)) == (dosage, daily_dose)
    assert set(event.review) <= {"it is unclear whether it is taken", "the start date may be wrong"}  # not of dosage


@pytest.mark.parametrize(("text", "doubt"), DOUBTFUL.items())
def test_what_is_left_over_or_read_twice_is_a_doubt(model, text, doubt):
    events = model.extract(text).records
    assert events and all(doubt in event.review for event in events)


@pytest.mark.parametrize(
    ("text", "position"),
    [("D5W with 3 ounces of bicarbonate at 150 mL an hour", 1), ("Индапамид 1,5 мг утром, вечером валсартан 80 мг", 0)],
)
def test_what_may_be_a_neighbours_is_a_doubt(model, text, position):
    assert "a dose or frequency may belong to something else" in model.extract(text).records[position].review


@pytest.mark.parametrize(("text", "drugs"), [("PMH: CAD s/p stent, ASA 81.", ["ASA"]), ("PMH: CAD, ASA 3.", [])])
def test_a_strength_shows_initials_to_be_a_drug(model, text, drugs):
    assert [event.drug for event in model.extract(text).records] == drugs


@pytest.mark.parametrize("lead", ["Baclofen pump refilled;", "Humalog by pump,", "The proton pump inhibitor"])
def test_another_pump_makes_no_total(model, lead):
    assert regimen_text(model.extract(f"{lead} omeprazole 20 mg daily").records[-1].dosage) == "20 mg once daily"


@pytest.mark.parametrize("text", ["Lasix 20 mg dialy", "Lasix 20 mg evry other day", "Лазикс 40 мг утром и вечерром"])
def test_a_slip_in_an_order_is_a_doubt(model, text):
    assert model.extract(text).records[0].needs_review


@pytest.mark.xfail(reason="a slip that makes another word, or a change told in prose, is not seen")
@pytest.mark.parametrize(("text", "dosage"), KNOWN_MISSES.items())
def test_known_misses(model, text, dosage):
    event = model.extract(text).records[0]
    assert event.needs_review or regimen_text(event.dosage) == dosage


def test_a_dose_that_the_next_sentence_changes_is_not_sure(model):
    (event,) = model.extract("Lantus 30 units daily. She reduced that to 24 units.").records
    assert event.needs_review or str(event.daily_dose) == "24 [iU]"


def test_doses_that_are_given_in_turn_are_not_sure(model):
    assert all(
        event.needs_review for event in model.extract("Ramipril and amlodipine 5 and 10 mg respectively.").records
    )


def test_a_product_has_all_its_ingredients_but_a_list_is_no_product(model):
    (product,) = model.extract("amoxicillin 250 MG / clavulanate 125 MG").records
    assert len(product.ingredients) == 2
    assert len(model.extract("warfarin 5 mg / lisinopril 10 mg").records) == 2


def test_a_stress_mark_is_passed_over(model):
    (event,) = model.extract("Эналапри\u0301л не принимает.").records
    assert (event.drug, event.ingredients, event.status) == ("Эналапри\u0301л", ("эналаприл",), "negated")


@pytest.mark.parametrize("job", ["medications", "sigs"])
@pytest.mark.parametrize("dialect", generator.DIALECTS)
def test_a_generated_order_is_read_as_its_regimen_or_flagged(job, dialect):
    orders = list(generator.orders(dialect, 200, as_sig=job == "sigs", has_slips=False))
    results = clinsift.load(job, lang="ru" if dialect == "ru" else "en").extract_many([order.text for order in orders])
    sure = [(order, result.records[0]) for order, result in zip(orders, results, strict=True)]
    sure = [(order, record) for order, record in sure if not record.needs_review]
    assert [order.text for order, record in sure if not generator.is_equal(order, record.dosage)] == []
    assert len(sure) > len(orders) / 2


def typed(model, text, ingredients=()):
    return read_typed(text, ingredients, lambda job, document, _: model.trained(document).extractor)


@pytest.mark.parametrize(
    "text",
    [
        *(text for text, _, _ in SURE),
        "Flonase 50 mcg, 2 sprays in each nostril daily",
        "Мидокалм 1,0 в/м №5",
        "Advair 250/50 one puff bid",
        "Oxycodone 5 mg q4h while awake",
        "Warfarin 5 mg on Mondays and Fridays, 2.5 mg all other days",
        "Метформин 500 мг, 4 таб/сут",
        "Tylenol #3 one to two q6h",
    ],
)
def test_a_dosage_shown_for_editing_reads_back_as_itself(model, text):
    (event,) = model.extract(text).records
    assert event.dosage
    assert typed(model, as_typed(event.dosage), event.ingredients).steps == event.dosage


def test_a_course_can_be_added_to_a_dosage_that_is_shown(model):
    (event,) = model.extract("Flonase 50 mcg, 2 sprays in each nostril daily").records
    (step,), doubts = typed(model, as_typed(event.dosage) + " for 14 days")
    assert (str(step.dose), str(step.duration), doubts) == ("200 ug", "14 d", ())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("as per INR", "as per INR"),
        ("per sliding scale", "per sliding scale"),
        ("по схеме", "по схеме"),
        ("5 mg daily, adjust per INR 2-3", "5 mg once daily, adjust per INR 2-3"),
    ],
)
def test_a_reviewers_own_words_are_kept(model, text, shown):
    steps, doubts = typed(model, text)
    assert (regimen_text(steps), doubts) == (shown, ())
    assert typed(model, as_typed(steps)).steps == steps


def test_a_count_that_is_really_taken_is_a_doubt(model):
    (event,) = model.extract("Конкор 10 мг утром. Со слов пациента, пьет по 1/2 таблетки.").records
    assert {"a later sentence may change the dose", "a number near the drug was not read as its dose"} & {*event.review}
