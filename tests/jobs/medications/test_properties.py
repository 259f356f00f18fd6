"""Whatever the text, extraction succeeds, offsets are true, and the JSON is valid."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinsift

PIECES = [
    *"aspirin Lasix folic acid Percocet 0 1 2 1/2 0.5 1,000 1:0 10 half one twenty hundred point mg mL g %".split(),
    *"tabs kg / - to x q h day daily weekly bid times every other Mon am prn divided then from for of a no".split(),
    *"stop if mother Allergies Sig : ( ) , . Конкор эналаприл мг таб р в день № утром не отменён".split(),
    *("\n", "\r\n", "😀", "İ", "\xad"),
]
TEXTS = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", ""])).map("".join), max_size=25).map(
    "".join
)


@given(TEXTS | st.text(max_size=40))
def test_any_text(model, text):
    (result,) = model.extract_batch([clinsift.Document("", "aspirin " + text)])  # even what seems foreign
    source = result.document.text
    json.dumps(clinsift.to_json(result), allow_nan=False)
    for found in (*result.mentions, *(cue for event in result.records for cue in event.status_cues)):
        assert source[found.start : found.end] == found.text
    assert all(result.mentions[event.mentions[0]].text == event.drug for event in result.records)


def test_a_batch_gives_what_single_notes_give(model):
    texts = ["Start Lasix 20 mg daily.", "", "Принимает конкор 5 мг.", None, "no warfarin"]
    results = list(model.extract_many(texts))
    assert isinstance(results.pop(3), clinsift.Failure)
    assert [result.records for result in results] == [model.extract(text).records for text in texts if text is not None]


SCHEDULES = {
    1: ["daily", "once a day", "od", "every day"],
    2: ["twice daily", "b.i.d.", "bd", "2 times a day", "two times per day"],
    3: ["tds", "TID", "three times a day", "3x/day"],
    4: ["qid", "four times daily", "q6h", "every 6 hours", "6 hourly"],
}
RUSSIAN_SCHEDULES = {1: ["1 раз в день", "1 р/сут"], 2: ["2 раза в сутки", "2 р/д", "каждые 12 часов"]}
WORDINGS = {
    "en": {
        "order": "Take metoprolol {strength}{unit}, {count} {route} {schedule} for {days} days.",
        "units": {"mg": ["mg", " mg", " milligrams"], "ug": [" mcg", " micrograms", " µg"]},
        "counts": {0.5: ["half a tablet", "1/2 tab", "½ tablet"], 1: ["1 tablet", "one tab"], 2: ["two tablets"]},
        "routes": ["by mouth", "PO", "orally"],
        "schedules": SCHEDULES,
    },
    "ru": {
        "order": "Принимать метопролол {strength}{unit} по {count} {route} {schedule} {days} дней.",
        "units": {"mg": ["мг", " мг"], "ug": [" мкг"]},
        "counts": {0.5: ["1/2 таб.", "½ таблетки"], 1: ["1 таб.", "одной таблетке"], 2: ["2 таблетки"]},
        "routes": ["внутрь"],
        "schedules": RUSSIAN_SCHEDULES,
    },
}


@given(st.sampled_from(list(WORDINGS)), st.data())
def test_a_worded_regimen_reads_back(model, lang, data):
    def one_of(choices):
        return data.draw(st.sampled_from(list(choices)))

    wording, strength, days = WORDINGS[lang], one_of([0.25, 2.5, 5, 37.5, 40, 500]), one_of([5, 7, 14, 30])
    unit, count, schedule = (one_of(wording[part]) for part in ("units", "counts", "schedules"))
    text = wording["order"].format(
        strength=str(strength).replace(".", "," if lang == "ru" else "."),
        unit=one_of(wording["units"][unit]),
        count=one_of(wording["counts"][count]),
        route=one_of(wording["routes"]),
        schedule=one_of(wording["schedules"][schedule]),
        days=days,
    )
    (event,) = model.extract(one_of([str, str.upper, str.lower])(text)).records
    (step,) = event.dosage
    assert (step.dose.value, step.dose.unit, step.route) == (strength * count, unit, "oral")
    assert (step.daily_dose.value, step.duration.value) == (strength * count * schedule, days)


@pytest.mark.parametrize("joint", ["plus", "+", "and", "with"])
def test_a_drug_with_its_own_dosage_takes_none_from_the_next(model, joint):
    events = model.extract(f"Morphine MR 30 mg bd {joint} Oramorph 10 mg prn").records
    assert [[(str(step.dose), step.as_needed) for step in event.dosage] for event in events] == [
        [("30 mg", False)],
        [("10 mg", True)],
    ]
