"""Whatever the text, extraction succeeds, offsets are true, and the JSON is valid."""

import json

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
    result = model.extract("aspirin " + text)
    source = result.document.text
    json.dumps(clinsift.to_json(result), allow_nan=False)
    for found in (*result.mentions, *(cue for event in result.records for cue in event.status_cues)):
        assert source[found.start : found.end] == found.text
    assert all(result.mentions[event.mentions[0]].text == event.drug for event in result.records)


@given(
    st.sampled_from([2.5, 5, 12.5, 40, 500]),
    st.sampled_from([1, 2, 3]),
    st.sampled_from([("daily", 1), ("bd", 2), ("q6h", 4)]),
)
def test_dose_is_strength_times_count(model, strength, count, schedule):
    (event,) = model.extract(f"metoprolol {strength} mg, {count} tablets {schedule[0]}").records
    assert (event.dosage[0].dose.value, event.daily_dose.value) == (strength * count, strength * count * schedule[1])


def test_a_batch_gives_what_single_notes_give(model):
    texts = ["Start Lasix 20 mg daily.", "", "Принимает конкор 5 мг.", None, "no warfarin"]
    results = list(model.extract_many(texts))
    assert isinstance(results.pop(3), clinsift.Failure)
    assert [result.records for result in results] == [model.extract(text).records for text in texts if text is not None]
