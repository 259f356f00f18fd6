"""No command changes an input, a review database, a model or a term list."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import clinsift
from clinsift.cli.main import app

ROOT = Path(__file__).parents[2]
STORES = ["reviews.db", "ward.model", "ward.terms", "renamed-model.csv", "renamed-terms.jsonl"]
# Each command, with the files that it reads.
COMMANDS = {
    "extract medications notes": [
        "notes/visits.csv",
        "notes/deep/discharge.txt",
        "link.csv",
        "notes/../notes/visits.csv",
    ],
    "extract medications notes/visits.csv --terms formulary.csv": ["notes/visits.csv", "hard.csv", "formulary.csv"],
    "extract medications ann": ["ann/note1.ann", "ann/note2.txt"],
    "extract handover notes": ["notes/deep/discharge.txt"],
    "extract causes deaths": ["deaths/certificates.csv"],
    "timeline notes": ["notes/visits.csv", "link.csv"],
    "export medications reviews.db": ["reviews.db"],
    "audit reviews.db": ["reviews.db"],
    "convert ann": ["ann/note1.ann", "ann/note1.txt", "ann/annotation.conf"],
    "convert ann/note1.ann": ["ann/note1.ann", "ann/note1.txt"],
    "convert ann/note1.txt": ["ann/note1.ann"],
    "train medications ann --terms formulary.csv": ["ann/note3.ann", "formulary.csv", "reviews.db", "ward.terms"],
    "terms import formulary.csv": ["formulary.csv", "ward.model", "reviews.db"],
}
FORMATS = {"extract": ["csv", "xlsx", "jsonl", "html", "conll"], "convert": ["jsonl", "conll"]}
FORMATS |= {"export": ["csv", "parquet"], "timeline": ["csv", "html"]}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    copies = {
        "examples/visits.csv": ["notes/visits.csv"],
        "examples/notes/discharge.txt": ["notes/deep/discharge.txt"],
        "examples/causes/certificates.csv": ["deaths/certificates.csv"],
        "examples/formulary.csv": ["formulary.csv"],
        "tests/data/reviews-1.db": ["reviews.db"],
        "tests/data/medications-1-default.model": ["ward.model", "renamed-model.csv"],
        "tests/data/format-1.terms": ["ward.terms", "renamed-terms.jsonl"],
    }
    for source, names in copies.items():
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / source, folder / name)
    shutil.copytree(ROOT / "examples/annotated", folder / "ann")
    (folder / "link.csv").symlink_to(folder / "notes/visits.csv")
    (folder / "hard.csv").hardlink_to(folder / "notes/visits.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@settings(max_examples=80)
@given(st.data())
def test_no_command_changes_an_input_or_a_store(site, data):
    command = data.draw(st.sampled_from(list(COMMANDS)))
    name, before = command.split()[0], contents(site)
    output = data.draw(st.sampled_from(COMMANDS[command] + STORES * (name not in ("train", "terms"))))
    format = ["--format", data.draw(st.sampled_from(FORMATS[name]))] if name in FORMATS else []
    done = CliRunner().invoke(app, [*command.split(), "--output", output, *format])
    assert isinstance(done.exception, clinsift.ClinsiftError), (command, output)
    assert contents(site) == before


@pytest.mark.parametrize("name", ["coded.csv", "coded.xlsx", "coded.jsonl", "coded.parquet", "coded.html"])
@pytest.mark.filterwarnings("ignore")
def test_a_result_in_the_input_folder_is_replaced_and_not_read(name, tmp_path):
    shutil.copy(ROOT / "examples/causes/certificates.csv", tmp_path)
    for _ in range(3):
        done = CliRunner().invoke(app, ["extract", "causes", str(tmp_path), "-o", str(tmp_path / name)])
        assert "documents: 4," in done.output


@pytest.mark.parametrize("command", ["convert ann -o ann/all.jsonl", "extract medications notes -f brat -o notes/new"])
def test_annotations_are_not_written_into_an_input_folder(site, command):
    assert "would be read with it" in str(CliRunner().invoke(app, command.split()).exception)


@pytest.mark.parametrize(("arguments", "stream"), [("- -o notes/visits.csv", "stdin"), ("notes -f csv", "stdout")])
def test_a_redirected_stream_counts_as_its_file(site, arguments, stream):
    before = contents(site)
    command = [sys.executable, "-c", "from clinsift.cli.main import main; main()", "extract", "medications"]
    with (site / "notes/visits.csv").open("a+" if stream == "stdout" else "r") as file:
        done = subprocess.run([*command, *arguments.split()], stderr=subprocess.PIPE, text=True, **{stream: file})
    assert "also an input" in done.stderr
    assert contents(site) == before


def test_a_model_gives_way_only_to_a_model(model, tiny_model_file, tmp_path):
    shutil.copy(tiny_model_file, target := tmp_path / "ward.model")
    with pytest.raises(clinsift.ClinsiftError, match="is a model"):
        clinsift.write(model.extract("aspirin"), target, format="csv")
    clinsift.load("medications", lang="ru").save(target)
    assert clinsift.load(target).manifest["lang"] == "ru"
