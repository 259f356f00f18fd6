"""What the drug, its neighbours and the words around a number say about its dosage."""

import pytest

from clinsift.jobs.medications.dosage.schedule import ONCE_OR_DAILY
from clinsift.jobs.medications.dosage.sequel import CHANGED_LATER
from clinsift.jobs.medications.dosage.timing import BOTH_WAYS
from clinsift.jobs.medications.views.wording import regimen_text

PER_UNIT_OR_WHOLE = "the amount may be per unit or for the whole intake"
NO_COURSE = "a length of time was not read"
ANOTHERS = "a dose or frequency may belong to something else"

# The dosage of each text's first drug.
SURE = {
    "ferrous sulfate 325 mg (65 mg iron) every other day, prenatal vitamin daily": "325 mg every 2 days",
    # The strengths in which a drug is made.
    "Эналаприл 10 мг 2 таб утром": "20 mg (2 x 10 mg) tablet once daily in the morning",
    "Lialda 1.2 g 4 tabs daily": "4.8 g (4 x 1.2 g) tablet once daily",
    "Entresto 24-26 mg BID": "24/26 mg twice daily",
    "Tylenol 2 q6h": "2 doses every 6 hours",
    "Vicodin 1-2 p.o. q.4h. p.r.n.": "1-2 doses oral every 4 hours as needed",
    # An amount that is said twice.
    "lisinopril 10 MG tablet Take 1 tablet (10 mg total) by mouth daily.": "10 mg tablet oral once daily",
    "Metformin 500 mg (1000 mg/day) bid": "500 mg twice daily",
    "Tylenol 2 tablets (650 mg total) q6h for 3 days, then 1 tablet q6h": (
        "650 mg (2 tablets) every 6 hours for 3 days, then 1 tablet every 6 hours"
    ),
    "Please reduce gabapentin to 100 mg qhs (currently 300 mg TID).": "100 mg once daily at night",
    # One occasion is no schedule.
    "Got Ativan 2 mg IV on the second night.": "2 mg intravenous",
    "She was given Haldol 2 mg during the night.": "2 mg",
    "Ingested amitriptyline 25 mg at 2100.": "25 mg once at 21:00",
    "Принимает эликвис 5 мг, последний прием сегодня утром.": "5 mg",
    "Ambien 10 mg every second night": "10 mg every 2 days at night",
    # Schedules and courses.
    "Ativan 1 mg as needed in the morning and at night": "1 mg twice daily in the morning and at night as needed",
    "Prednisone 10 mg daily Mon-Fri": "10 mg 5 times weekly on Mon/Tue/Wed/Thu/Fri",
    "Neurontin 300 mg at bedtime for three nights": "300 mg once daily at night for 3 days",
    "Эзомепразол 80 мг в/в болюсно, далее 8 мг/ч.": "80 mg intravenous, then 8 mg/h intravenous",
    "Мильгамма 2 мл в/м ч/день №10": "2 mL intramuscular every 2 days for 10 doses",
    "Креон 25000 ЕД с каждым приемом пищи": "25000 units 3 times daily around meals",
    "Принимает мелаксен 3 мг за 30 мин до сна.": "3 mg once daily at night",
    "Принимает Вигантол 4 кап/сут": "drop, 4 drops a day in total",
    # A stop that ends no sentence.
    "Phenergan 25 mg q.6. p.r.n.": "25 mg every 6 hours as needed",
    "Назначено: Сумамед сусп. 200мг/5мл по 4,5 мл 1 р/д": "180 mg (4.5 mL of 200 mg/5 mL) suspension once daily",
    # Solutions and neighbours.
    "Введено: морфин 1% - 1 мл в/в": "1 mL (1 mL of 1%) intravenous",
    "We injected 0.5 mL dexamethasone (4 mg/mL).": "2 mg (0.5 mL of 4 mg/1 mL)",
    "Vancomycin 1 g in 250 mL normal saline IV q12h": "1 g intravenous every 12 hours",
    "Назначения: дексаметазон 8 мг + 200 мл физ.р-ра в/в кап №3": "8 mg intravenous for 3 doses",
    "Midazolam 2 mg, 2% lidocaine spray to the pharynx.": "2 mg",
    # Numbers that are something else's, and words that make them so only elsewhere.
    "lactulose 20 g TID titrate to 3 BMs/day": "20 g 3 times daily",
    "hydralazine 10 mg IV prn BP >160/110": "10 mg intravenous as needed",
    "Continue Lasix 40 mg IV BID, goal net negative 1-2 L daily.": "40 mg intravenous twice daily",
    "В апреле 2023 эфавиренз заменен на долутегравир.": "",
    "Принимает фосамакс 70 мг 1 раз в неделю с 2021 года.": "70 mg once weekly",
    "Stable on Norco 10/325 TID.": "10/325 mg 3 times daily",
    "Кроме того: альфакальцидол 1 мкг.": "1 mcg",
}
FLAGGED = {
    "Coumadin 2.5 mg the other days.": "it is unclear which the other days are",
    "Lasix 40 mg in the morning and at noon if needed": BOTH_WAYS,
    "Кеторол 10 мг утром и вечером при болях": BOTH_WAYS,
    "Преднизолон 10 мг 2 таб утром": PER_UNIT_OR_WHOLE,
    "Эналаприл 40 мг 2 таб утром": PER_UNIT_OR_WHOLE,
    "Tylenol 1000 mg 2 tabs q6h": PER_UNIT_OR_WHOLE,
    "Metoprolol 12.5 mg 1/2 tab bid": PER_UNIT_OR_WHOLE,
    "He took 800 mg of Motrin before bed.": ONCE_OR_DAILY,
    "Duragesic patch 100 mcg q.3.d.": "a frequency could not be read",
    "Selenium sulfide lotion 10 minutes a day": "the frequency has more than one reading",
    "Утрожестан 200 мг 2 р/д до 20 нед.": NO_COURSE,
    "Полидекса в нос 2 д х 3 раза в день": NO_COURSE,
    "Рекомендован дюфастон 10 мг с 16 по 25 день.": NO_COURSE,
    "Refill lisinopril 20 daily": "the dose has no unit",
    "Insulin 70/30 40/45 units daily": "several amounts for one ingredient",
    "Виферон 5000 тыс свечи 5 дней": "the count is unlikely for one intake",
    "Warfarin 5 mg daily. She has since cut that in half.": CHANGED_LATER,
    "Принимает лозап 50 мг, делит пополам": CHANGED_LATER,
    "Prednisone 60 mg tapering over two weeks": NO_COURSE,
    "BACLOFEN 10 MG P.O. EVREY DAY": "a word of the dosage may be misspelt",
    "Omeprazole 20 mg daily. She rarely takes it.": CHANGED_LATER,
}


@pytest.mark.parametrize(("text", "dosage"), SURE.items())
def test_the_dosage_is_read_without_doubt(model, text, dosage):
    event = model.extract(text).records[0]
    assert regimen_text(event.dosage) == dosage
    assert set(event.review) <= {"it is unclear whether it is taken", "the start date may be wrong"}  # not of dosage


@pytest.mark.parametrize(("text", "doubt"), FLAGGED.items())
def test_the_doubt_is_named(model, text, doubt):
    assert doubt in model.extract(text).records[0].review


def test_a_time_between_two_drugs_is_a_doubt_for_both(model):
    events = model.extract("Принимает нолипрел 5/1,25 утром, вечером валсартан 80 мг").records
    assert [ANOTHERS in event.review for event in events] == [True, True]


def test_a_number_before_an_unknown_word_multiplies_nothing(model):
    (event,) = model.extract("Клацид 500 мг 1 раз в день 7 дгней").records
    assert (regimen_text(event.dosage), event.needs_review) == ("500 mg once daily", True)


@pytest.mark.parametrize(
    ("text", "dose"),
    [
        ("Continue lisinopril plus 25 mg HCTZ daily.", "25 mg"),
        ("Gave morphine then 4 mg ondansetron IV.", "4 mg"),
        ("Lasix plus 20 mg of lisinopril.", "20 mg"),
        ("Takes metformin as well as 10 mg glipizide daily.", "10 mg"),
        ("Принимает конкор, а также 5 мг амлодипина.", "5 mg"),
        ("Принимает лозап + 12,5 мг гипотиазида утром.", "12.5 mg"),
    ],
)
def test_an_amount_that_leads_a_further_drug_is_its_alone(model, text, dose):
    doses = [[str(step.dose) for step in event.dosage if step.dose] for event in model.extract(text).records]
    assert doses == [[], [dose]]
