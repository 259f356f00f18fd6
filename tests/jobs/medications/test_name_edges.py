"""Where a name ends, what only looks like one, and the short ways of writing what follows it."""

import pytest

from clinsift.jobs.medications.views.wording import regimen_text

OTHER_PRODUCTS = ["Лозап Трио", "Конкор Дуо", "Сенаде Экспресс", "Ко-Конкор", "Престариум Н", "Конкор плюс"]
OTHER_PRODUCTS += ["Xyzal D", "Xyzal-D", "Nurofen PM", "Aleve Cold", "Lipitor plus", "Co-Micardis"]

ONE_DRUG = {
    "Takes Advil PM.": ("ibuprofen", "diphenhydramine"),
    "Принимает Нурофен Экспресс.": ("ибупрофен",),
    "Lantus PM 10 units": ("insulin glargine",),
    "Takes Humalog AC.": ("insulin lispro",),
    "Lasix D/C'd.": ("furosemide",),
    "Takes Tylenol plus ice.": ("acetaminophen",),
    "Принимает Конкор а вечером гуляет.": ("бисопролол",),
    "Получает инсулин Левемир 12 ЕД.": ("инсулин детемир",),
    "Takes Humalog insulin 4 units tid.": ("insulin lispro",),
    "Принимает Разо 20 мг 2 раза в день.": ("рабепразол",),
}

# Each order, and the daily dose of its one record.
DAILY_DOSES = {
    "Atorvastatin 80mg on - NEW": "80 mg",
    "ferrous sulfate 325 mg (65 mg elemental iron) daily": "325 mg",
    "ferrous sulfate 325 mg (65 mg iron) tablet daily": "325 mg",
    "calcium carbonate 1250 mg (500 mg calcium) bid": "2500 mg",
    "Medications:\nSertraline 50 mg daily -> 100 mg daily": "100 mg",
    "Новорапид 6-8-6 ЕД": "20 [iU]",
    "Конкор 5-0-2,5 мг": "7.5 mg",
    "Омез 20 мг 2к утром": "40 mg",
}


@pytest.mark.parametrize("name", OTHER_PRODUCTS)
def test_an_unlisted_product_of_a_known_brand_is_flagged(model, name):
    (event,) = model.extract(f"Takes {name} 1 tab daily." if name.isascii() else f"Принимает {name} 1 таб.").records
    assert event.match == "partial"
    assert "only part of the name is known" in event.review


@pytest.mark.parametrize(("text", "ingredients"), ONE_DRUG.items())
def test_one_drug_is_named_exactly(model, text, ingredients):
    assert [(event.ingredients, event.match) for event in model.extract(text).records] == [(ingredients, "exact")]


@pytest.mark.parametrize(
    "text",
    [
        "Seen by addiction medicine today.",
        "High anticholinergic burden.",
        "Antibiotic stewardship consulted.",
        "Follow up with sleep medicine.",
    ],
)
def test_a_service_or_a_subject_is_no_drug(model, text):
    assert not model.extract(text).records


@pytest.mark.parametrize(("text", "daily_dose"), DAILY_DOSES.items())
def test_daily_dose_of_a_short_order(model, text, daily_dose):
    assert [str(event.daily_dose) for event in model.extract(text).records] == [daily_dose]


@pytest.mark.parametrize("text", ["Coloxyl with senna 2 BD", "Coloxyl & Senna 2 BD", "Аевит по 2 др. 2 раза в день"])
def test_units_are_counted(model, text):
    (event,) = model.extract(text).records
    assert [(step.count, str(step.frequency)) for step in event.dosage] == [(2, "2/d")]


@pytest.mark.parametrize("text", ["Humalog 2-4-6 units", "Prednisone 30-20-10 mg"])
def test_a_scale_is_no_daily_scheme(model, text):
    (event,) = model.extract(text).records
    assert event.needs_review
    assert event.daily_dose is None


def test_given_twice_is_two_doses(model):
    (event,) = model.extract("Morphine 2 mg IV given x2").records
    assert [(str(step.dose), str(step.duration)) for step in event.dosage] == [("2 mg", "2 {dose}")]


@pytest.mark.parametrize(
    "text", ["Назначен вместо эналаприла лозартан 50 мг.", "Instead of lisinopril losartan 50 mg."]
)
def test_the_replaced_drug_has_no_dose(model, text):
    assert [regimen_text(event.dosage) for event in model.extract(text).records] == ["", "50 mg"]


def test_two_substances_with_two_amounts_are_one_product(model):
    (event,) = model.extract("Takes acetaminophen/phenylephrine 500/5 mg daily.").records
    assert [own.dose.value for own in event.ingredient_doses] == [500, 5]
