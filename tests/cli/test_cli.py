"""The command line, end to end."""

import csv
import json
import re
from pathlib import Path

import pytest

import clinsift

ROOT = Path(__file__).parents[2]
NOTES, GOLD = ROOT / "examples" / "notes", ROOT / "examples" / "annotated"


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_pipe_gets_the_apis_json(run, model):
    expected = [clinsift.to_json(result) for result in model.extract_many(clinsift.read_documents(NOTES))]
    assert lines(run("extract", "medications", NOTES)) == expected


def test_the_table(run):
    table = run("extract", "medications", NOTES / "discharge.txt", "--format", "table", COLUMNS="160").stdout
    assert re.search(r"Lasix.*furosemide.*current.*40 mg \(2 x 20 mg\).*twice daily.*edema", table)


def test_the_outputs_suffix_picks_the_format(run, tmp_path):
    run("extract", "medications", NOTES / "discharge.txt", "--reconciled", "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        assert [row["status"] for row in csv.DictReader(file) if row["drug"] == "ibuprofen"] == ["stopped"]


def test_a_bad_document_does_not_stop_the_batch(run, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Mr Secret \xff\xfe takes aspirin")
    (tmp_path / "b.txt").write_text("aspirin 81 mg")
    done = run("extract", "medications", tmp_path, expect=1)
    bad, good = lines(done)
    assert "--encoding" in bad["error"]
    assert good["records"][0]["drug"] == "aspirin"
    assert "Secret" not in done.stderr + done.stdout


def test_nothing_readable_keeps_the_old_output(run, tmp_path):
    (tmp_path / "out.jsonl").write_text("old")
    run("extract", "medications", tmp_path / "missing.txt", "--output", tmp_path / "out.jsonl", expect=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.jsonl", "old")]


def test_an_input_is_not_overwritten(run, tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\n1,aspirin\n")
    run("extract", "medications", tmp_path / "notes.csv", "--output", tmp_path / "notes.csv", expect=2)
    assert (tmp_path / "notes.csv").read_text() == "id,text\n1,aspirin\n"


def test_workers_give_the_same_lines_in_order(run, tmp_path):
    notes = (json.dumps({"id": number, "text": f"aspirin {number + 1} mg daily"}) for number in range(1500))
    (tmp_path / "notes.jsonl").write_text("\n".join(notes))
    alone, shared = (run("extract", "medications", tmp_path / "notes.jsonl", "--workers", n).stdout for n in (1, 2))
    assert alone == shared


def test_omop_takes_athena_and_the_date_order(run, tmp_path):
    concepts = "concept_id\tvocabulary_id\tconcept_code\tstandard_concept\n42\tRxNorm\t4603\tS\n"
    (tmp_path / "CONCEPT.csv").write_text(concepts)
    (tmp_path / "CONCEPT_RELATIONSHIP.csv").write_text("concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason\n")
    note = json.dumps({"id": 1, "patient": 2, "date": "01/02/2024", "text": "Takes furosemide 40 mg daily."})
    options = ("--format", "omop", "--athena", tmp_path, "--date-order", "dmy", "--output", tmp_path / "cdm")
    run("extract", "medications", "-", *options, stdin=note)
    with (tmp_path / "cdm" / "DRUG_EXPOSURE.csv").open(encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["drug_concept_id"], row["drug_exposure_start_date"]) == ("42", "2024-02-01")


def test_train_inspect_evaluate_convert(run, tmp_path):
    run("convert", GOLD, "--output", tmp_path / "gold.jsonl")
    run("train", "medications", tmp_path / "gold.jsonl", "--output", tmp_path / "m.model", "--method", "cascade")
    assert json.loads(run("inspect", tmp_path / "m.model", "--format", "json").stdout)["method"] == "cascade"
    report = json.loads(run("evaluate", tmp_path / "m.model", GOLD, "--format", "json").stdout)
    assert report["tables"]["mentions"]["exact"]["labels"]["drug"]["f1"] == 1
    assert "errors" not in report  # they quote the notes


def test_installed_terms_hold_until_uninstalled(run, tmp_path):
    home = {"CLINSIFT_HOME": str(tmp_path)}
    (tmp_path / "ward.txt").write_text("zorbatrex,Z-1\n")
    run("terms", "import", tmp_path / "ward.txt", **home)
    assert "Z-1" in run("extract", "medications", "-", stdin="zorbatrex 5 mg", **home).stdout
    run("terms", "uninstall", "ward", **home)
    run("terms", "lookup", "zorbatrex", expect=2, **home)


@pytest.mark.parametrize(
    "arguments",
    [
        ("extract", "nothing", "-"),
        ("extract", "medications", "-", "--lang", "xx"),
        ("train", "medications", NOTES, "-o", "m"),
    ],
)
def test_a_mistake_gets_one_plain_line(run, arguments):
    assert re.fullmatch(r"error: [^\n]+\n", run(*arguments, expect=2).stderr)


def test_a_usage_mistake_exits_with_2(run):
    assert "--workers" in run("extract", "medications", "-", "--workers", 0, expect=2).stderr


def test_an_accepted_name_may_have_a_substance_of_the_given_terms(run, tmp_path):
    (tmp_path / "ward.txt").write_text("quilmab\n")
    options = ("--terms", tmp_path / "ward.txt", "--accept", "Zorbatrex=quilmab")
    done = run("terms", "suggest", "-", *options, stdin="Start Zorbatrex 5 mg daily.", CLINSIFT_HOME=str(tmp_path))
    assert done.stdout == "Added Zorbatrex: quilmab\n"


def test_a_dash_is_no_output_file(run):
    assert "stdout" in run("extract", "medications", NOTES, "--output", "-", expect=2).stderr


def test_a_wrong_athena_folder_is_refused_before_the_run(run, tmp_path):
    done = run("extract", "medications", NOTES, "-f", "omop", "-o", tmp_path / "cdm", "--athena", tmp_path, expect=2)
    assert "CONCEPT.csv" in done.stderr
    assert not list(tmp_path.iterdir())
