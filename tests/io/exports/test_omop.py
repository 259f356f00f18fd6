import json
import sys

import pytest

import clinsift
from clinsift import ClinsiftError, Failure

pytestmark = pytest.mark.filterwarnings("ignore:.* left out", "ignore:Codes with concept id 0")


# Invented ids, in Athena's layout.
CONCEPTS = """concept_id|concept_name|vocabulary_id|standard_concept|concept_code|invalid_reason
1|furosemide 5" tube|RxNorm|S|4603|
2|"old name|RxNorm||8640|U
3|prednisone|RxNorm|S|999|
4|Lookalike of RxNorm|SNOMED|S|4603|
5|Oral|SNOMED|S|26643006|
6|NLP|Type Concept|S|OMOP4976931|
7|Death Certificate|Type Concept|S|OMOP4976888|
8|Pneumonia|ICD10||J18.9|
9|Pneumonia|ICD10CM||J18.9|
10|sulfamethoxazole|RxNorm|S|10180|
11|trimethoprim|RxNorm|S|10829|
"""


RELATIONSHIPS = """concept_id_1|concept_id_2|relationship_id|invalid_reason
1|1|Maps to|
2|3|Maps to|
2|99|Maps to|D
8|80|Maps to|
8|81|Maps to value|
9|90|Maps to|
"""


@pytest.fixture(params=["\t", ","])
def athena(tmp_path, request):
    for name, text in (("CONCEPT.csv", CONCEPTS), ("concept_relationship.csv", RELATIONSHIPS)):
        text = text if request.param == "\t" else "\ufeff" + text.replace('"', "").replace("\n", "\r\n")
        (tmp_path / name).write_bytes(text.replace("|", request.param).encode())
    return tmp_path


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_concepts_come_from_athena(omop, result_of, athena):
    text = (
        "Lasix 20 mg PO daily. Start prednisone 40 mg daily for 3 days, then 20 mg daily for 1 week. Start Bactrim bid."
    )
    rows = omop(result_of(text), athena=athena)["DRUG_EXPOSURE"]
    assert cells(rows, "drug_concept_id", "drug_source_concept_id") == [
        ("1", "1"),
        ("3", "2"),
        ("10", "10"),
        ("11", "11"),
    ]
    assert cells(rows, "route_concept_id", "drug_type_concept_id")[0] == ("5", "6")
    assert cells(rows, "days_supply", "drug_exposure_end_date")[1] == ("10", "2024-03-24")
    with pytest.warns(UserWarning, match="do not map them: 1 of RxNorm"):
        assert cells(omop(result_of("aspirin"), athena=athena)["DRUG_EXPOSURE"], "drug_concept_id") == [("0",)]
    [death] = omop(result_of("Pneumonia", "causes"), athena=str(athena))["DEATH"]
    assert list(death.values()) == ["7", "2024-03-15", "", "7", "80", "J18.9", "8"]


def test_doubt_is_not_shown_as_certain(omop, result_of, athena):
    tables = omop(result_of("Amlodipnie 5 mg daily"))
    assert not tables["DRUG_EXPOSURE"] and "needs review" in tables["left_out"][0]["reason"]
    assert cells(tables["NOTE_NLP"], "term_exists") == [("",)] and "misspelt" in tables["NOTE_NLP"][0]["term_modifiers"]
    deaths = omop(result_of("Ia) Pneumonia\nIb) qxzvk", "causes"), athena=athena)["DEATH"]
    assert cells(deaths, "cause_concept_id", "cause_source_value") == [("0", "needs review: J18.9")]


@pytest.mark.parametrize(
    ("given", "table", "reason"),
    [
        ({"id": "ward/07"}, "NOTE_NLP", "note id is not a whole number"),
        ({"patient": None}, "DRUG_EXPOSURE", "gives no patient id"),
        ({"patient": "9434765919"}, "DRUG_EXPOSURE", "patient id is not a whole number up to"),
        ({"patient": "007"}, "DRUG_EXPOSURE", "leading zeros"),
        ({"date": None}, "DRUG_EXPOSURE", "gives no date"),
        ({"date": "01/02/2024"}, "DRUG_EXPOSURE", "--date-order"),
        ({"date": "2024-03"}, "DRUG_EXPOSURE", "has no day"),
    ],
)
def test_what_cannot_be_written_is_kept_with_its_reason(omop, result_of, given, table, reason):
    with pytest.warns(UserWarning, match=f"{table} rows left out: 1, .*{reason}"):
        tables = omop(result_of("aspirin 81 mg"), result_of("Lasix 20 mg", **given), result_of("senna nightly"))
    [row] = tables["left_out"]
    assert len(tables[table]) == 2 and reason in row["reason"] and "Lasix" in json.loads(row["row"]).values()


def test_a_person_dies_once(omop, result_of):
    tables = omop(result_of("Pneumonia", "causes"), result_of("Stroke", "causes", id="2"), Failure("3", "unreadable"))
    assert len(tables["DEATH"]) == 1
    assert cells(tables["left_out"], "id", "reason") == [
        ("2", "the person has an earlier certificate"),
        ("3", "unreadable"),
    ]


def test_long_text_is_cut_to_its_column(omop, result_of):
    [term] = omop(result_of("=" + "zorb" * 700, "causes"))["NOTE_NLP"]
    assert len(term["lexical_variant"]) == len(term["snippet"]) == 250


def test_mistakes_are_named_and_leave_nothing(result_of, athena):
    result, target = result_of("aspirin"), athena / "cdm"
    (athena / "CONCEPT.csv").write_text("id\tname\n")
    for arguments, message in (
        ({"target": target, "format": "omop", "athena": athena}, "has no column concept_id"),
        ({"target": target, "format": "omop", "athena": athena / "absent"}, "not a folder with CONCEPT.csv"),
        ({"target": target, "format": "omop", "date_order": "ymd"}, "not a date order"),
        ({"target": target, "format": "csv", "athena": athena}, "omop only"),
        ({"target": sys.stdout, "format": "omop"}, "Name a new folder"),
    ):
        with pytest.raises(ClinsiftError, match=message):
            clinsift.write(result, **arguments)
    assert len(list(athena.iterdir())) == 2
