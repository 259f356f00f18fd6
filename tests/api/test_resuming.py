"""Runs that are stopped and repeated."""

import contextlib
import io
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas
import pytest

import clinsift
from clinsift.api import batches, journal, runs
from clinsift.api.journal import journal_path
from clinsift.api.model import Model
from clinsift.api.sizes import expected_documents
from clinsift.api.workers import CRASHED
from clinsift.jobs import get_job

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCES = {"medications": "notes", "handover": "handover/ward.txt", "causes": "causes/certificates.jsonl"}
FORMATS = [
    (job, format)
    for job in SOURCES
    for format in dict.fromkeys((*get_job(job).outputs.formats, *get_job(job).gold.GOLD_FORMATS))
]
COMMAND = [sys.executable, "-c", "from clinsift.cli.main import main; main()", "extract", "medications"]
NOTES = [clinsift.Document(f"n{number}", f"zorbatrex or aspirin {number + 1} mg daily") for number in range(12)]

load = cache(clinsift.load)
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")


class Watcher:
    """Presses Ctrl-C after some batches."""

    def __init__(self, stop_after=None):
        self.stop_after, self.pieces, self.tally, self.kept = stop_after, 0, Counter(), 0

    def advanced(self, piece):
        self.pieces += 1
        self.tally += piece.tally
        if self.pieces == self.stop_after:
            raise KeyboardInterrupt

    def resumed(self, documents):
        self.kept = documents


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_DOCUMENTS", 2)


def finish(model, documents, target, **options):
    runs.run(model, documents, target, watcher := Watcher(), **{"workers": 1, **options})
    return watcher


def stop(model, documents, target, after=3, **options):
    with pytest.raises(KeyboardInterrupt):
        runs.run(model, documents, target, Watcher(after), **{"workers": 1, **options})
    assert [path.name for path in target.parent.iterdir()] == [journal_path(target).name]


def content(path):
    return {file.name: file.read_bytes() for file in path.iterdir()} if path.is_dir() else path.read_bytes()


def json_lines(model, documents):
    clinsift.write(model.extract_many(documents), stream := io.StringIO())
    return stream.getvalue().encode()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("job", "format"), FORMATS)
def test_every_format_resumes_to_the_same_bytes(job, format, tmp_path, small_batches):
    model, read = load(job), list(clinsift.read_documents(EXAMPLES / SOURCES[job], job=job))
    meta = {"patient": "7", "date": "2024-03-01"}
    documents = [replace(item, id=f"d{at}", meta={**item.meta, **meta}) for at, item in enumerate((read * 7)[:7])]
    documents.insert(1, clinsift.Failure("bad", "cannot be read"))
    resumed, whole, plain = (tmp_path / name / "out" for name in ("resumed", "whole", "plain"))
    for target in (resumed, whole, plain):
        target.parent.mkdir()
    stop(model, documents, resumed, format=format)
    watcher = finish(model, documents, resumed, format=format)
    assert (watcher.kept, watcher.tally) == (6, finish(model, documents, whole, format=format).tally)
    assert list(resumed.parent.iterdir()) == [resumed]
    assert content(resumed) == content(whole)
    clinsift.write(model.extract_many(documents), plain, format=format, job=job)
    if format == "parquet":
        assert pandas.read_parquet(resumed).equals(pandas.read_parquet(plain))
    else:
        assert content(resumed) == content(plain)


def test_parquet_does_not_depend_on_batching(model, tmp_path, monkeypatch):
    monkeypatch.setattr("clinsift.api.pieces.ROW_GROUP", 5)
    finish(model, NOTES, tmp_path / "one.parquet")
    monkeypatch.setattr(batches, "BATCH_DOCUMENTS", 3)
    finish(model, NOTES, tmp_path / "many.parquet")
    assert content(tmp_path / "one.parquet") == content(tmp_path / "many.parquet")


@pytest.mark.parametrize(
    "changed",
    [
        [*NOTES[:3], replace(NOTES[3], text="zorbatrex or aspirin 9 mg daily"), *NOTES[4:]],
        [*NOTES[:3], replace(NOTES[3], meta={"patient": "2"}), *NOTES[4:]],
        [*NOTES[:3], replace(NOTES[3], section="Allergies"), *NOTES[4:]],
        NOTES[1:],
        NOTES[:3],
        NOTES[:4],
        NOTES[::-1],
    ],
)
def test_a_changed_input_is_not_spliced(changed, model, tmp_path, small_batches):
    stop(model, NOTES, target := tmp_path / "out.jsonl")
    with pytest.warns(UserWarning, match="input has changed"):
        finish(model, changed, target)
    assert content(target) == json_lines(model, changed)


@pytest.mark.parametrize("change", ["terms", "model", "lang", "reconciled", "format", "release", "journal format"])
def test_changed_settings_start_again(change, model, tiny_model_file, tmp_path, small_batches, monkeypatch):
    (tmp_path / "out").mkdir()
    (tmp_path / "ward.txt").write_text("zorbatrex,Z-1\n")
    (tmp_path / "code" / "api").mkdir(parents=True)
    (tmp_path / "code" / "core.py").write_text("old")
    monkeypatch.setattr(runs, "__file__", str(tmp_path / "code" / "api" / "runs.py"))
    stop(model, NOTES, target := tmp_path / "out" / "out.csv")
    loading = {"terms": {"terms": tmp_path / "ward.txt"}, "lang": {"lang": "en"}}.get(change, {})
    other = clinsift.load(tiny_model_file if change == "model" else "medications", **loading)
    options = {"reconciled": {"reconciled": True}, "format": {"format": "jsonl"}}.get(change, {})
    if change == "release":
        (tmp_path / "code" / "core.py").write_text("new")
    if change == "journal format":
        monkeypatch.setattr(journal, "JOURNAL_FORMAT", 2)
    with pytest.warns(UserWarning, match="It starts again"):
        assert finish(other, NOTES, target, **options).kept == 0
    clinsift.write(other.extract_many(NOTES), tmp_path / "fresh.csv", **options)
    assert content(target) == content(tmp_path / "fresh.csv")


@pytest.mark.filterwarnings("ignore")
def test_a_journal_cut_or_damaged_anywhere_gives_the_right_output(model, tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr(runs, "_settings", lambda *_: "fixed")
    stop(model, NOTES[:6], target := tmp_path / "out.jsonl")
    whole, expected = journal_path(target).read_bytes(), json_lines(model, NOTES[:6])
    for at in [*range(0, 90, 5), *range(90, len(whole), 211)]:
        for damaged in (whole[:at], whole[:at] + bytes(999), whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            journal_path(target).write_bytes(damaged)
            finish(model, NOTES[:6], target)
            assert content(target) == expected


def test_a_full_folder_is_refused_before_any_work(model, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "kept.csv").write_text("precious")
    with pytest.raises(clinsift.ClinsiftError, match="not an empty folder"):
        finish(model, NOTES, tmp_path / "out", format="omop")
    assert {path.name for path in tmp_path.rglob("*")} == {"out", "kept.csv"}


def test_a_mistake_in_the_command_keeps_the_work(model, tmp_path, small_batches):
    stop(model, NOTES, target := tmp_path / "out.jsonl")
    with pytest.raises(clinsift.ClinsiftError, match="No document could be read"):
        finish(model, clinsift.read_documents(tmp_path / "missing.csv"), target)
    with pytest.raises(clinsift.ClinsiftError, match="not a format"):
        finish(model, NOTES, target, format="jsnol")
    assert finish(model, NOTES, target).kept == 6


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="the workers must inherit the fault")
def test_a_crash_is_an_error_line_and_is_not_repeated(model, tmp_path, small_batches, monkeypatch):
    expected = json_lines(model, [*NOTES[:2], clinsift.Failure("n2", CRASHED), *NOTES[3:]])
    extract = Model.extract_batch
    monkeypatch.setattr(
        Model, "extract_batch", lambda self, some: os._exit(3) if NOTES[2] in some else extract(self, some)
    )
    stop(model, NOTES, target := tmp_path / "out.jsonl", after=2, workers=None)
    assert finish(model, NOTES, target).kept == 3
    assert content(target) == expected


@posix
def test_a_link_is_not_taken_for_a_journal(model, tmp_path):
    (tmp_path / "other").write_text("precious")
    for link in (Path.symlink_to, Path.hardlink_to):
        link(journal_path(tmp_path / "out.jsonl"), tmp_path / "other")
        with pytest.raises(clinsift.ClinsiftError, match=r"\.out\.jsonl\.journal"):
            finish(model, NOTES, tmp_path / "out.jsonl")
        journal_path(tmp_path / "out.jsonl").unlink()
    assert (tmp_path / "other").read_text() == "precious"


@pytest.fixture(scope="module")
def archive(model, tmp_path_factory):
    """Enough notes for workers to start, and their output."""
    path = tmp_path_factory.mktemp("archive") / "notes.jsonl"
    texts = (f"aspirin {number} mg daily" if number % 9 == 1 else "well" for number in range(6000))
    path.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in enumerate(texts)))
    return path, json_lines(model, clinsift.read_documents(path))


@contextlib.contextmanager
def under_way(notes, target):
    """A run that has finished some batches, and waits for the rest of its input."""
    command = [*COMMAND, "-", "--output", target, "--workers", "1"]
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job passes on that it ignores it
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        signal.signal(signal.SIGINT, usual)
        process.stdin.write("".join(notes.read_text().splitlines(keepends=True)[:1100]))
        process.stdin.flush()
        deadline = time.monotonic() + 120
        while not (journal_path(target).exists() and journal_path(target).stat().st_size > 1000):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        yield process


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_the_command_resumes_after_a_signal(name, archive, run, tmp_path):
    (notes, expected), target = archive, tmp_path / "out.jsonl"
    target.write_text("old")
    with under_way(notes, target) as process:
        assert {path.stat().st_mode & 0o777 for path in tmp_path.glob(".*")} == {0o600}
        process.send_signal(getattr(signal, name))
        assert process.wait() == (130 if name == "SIGINT" else -signal.SIGKILL)
        assert ("same command" in process.stderr.read()) == (name == "SIGINT")
    assert target.read_text() == "old"
    assert "Resuming after" in run("extract", "medications", "-", "-o", target, stdin=notes.read_text()).stderr
    assert (content(tmp_path), target.stat().st_mode & 0o777) == ({"out.jsonl": expected}, 0o600)


@pytest.mark.skipif(sys.platform != "linux", reason="needs unnamed files")
@pytest.mark.parametrize("name", ["out.xlsx", "out.csv", "out.parquet"])
def test_a_kill_leaves_only_the_journal(name, archive, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with under_way(archive[0], tmp_path / name) as process:
        process.kill()
    assert {path.name for path in tmp_path.rglob("*")} == {"temporary", f".{name}.journal"}


def test_a_second_run_on_one_output_is_refused(archive, run, tmp_path):
    (notes, expected), target = archive, tmp_path / "out.jsonl"
    with under_way(notes, target) as process:
        assert "Another run" in run("extract", "medications", EXAMPLES / "notes", "-o", target, expect=2).stderr
        process.communicate("".join(notes.read_text().splitlines(keepends=True)[1100:]))
    assert content(tmp_path) == {"out.jsonl": expected}


@posix
def test_the_command_resumes_after_a_full_disk(archive, run, tmp_path):
    import resource

    (notes, expected), target = archive, tmp_path / "out.jsonl"
    full = subprocess.run(
        [*COMMAND, notes, "-o", target],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected) // 2,) * 2),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 2
    assert "same command" in full.stderr and "cannot be written" in full.stderr
    assert list(tmp_path.iterdir()) == [journal_path(target)]
    assert "Resuming after" in run("extract", "medications", notes, "-o", target).stderr
    assert content(tmp_path) == {"out.jsonl": expected}


def test_workers_leave_a_redirected_input_alone(archive):
    with archive[0].open() as notes:
        assert subprocess.run([*COMMAND, "-"], stdin=notes, capture_output=True).stdout == archive[1]


@pytest.mark.parametrize(
    ("documents", "started"), [(NOTES[:8], []), (NOTES[:9], [5]), ([clinsift.Document("long", "well " * 130_000)], [5])]
)
def test_only_large_input_starts_workers(documents, started, model, small_batches, monkeypatch):
    counts = []
    monkeypatch.setattr(runs, "usable_cores", lambda: 5)
    monkeypatch.setattr(runs, "in_workers", lambda batches, make_runner, workers: counts.append(workers) or ())
    finish(model, documents, io.StringIO(), workers=None)
    assert counts == started


def test_the_progress_bars_total(tmp_path):
    (tmp_path / "a.txt").write_text("one\nnote\n")
    (tmp_path / "b.jsonl").write_text('{"text": ""}\n' * 5)
    (tmp_path / "c.csv").write_text('id;text\n1;"two\nlines"\n\n2;x\n')
    pandas.DataFrame({"text": ["a", "b", "c"]}).to_parquet(tmp_path / "d.parquet")
    assert expected_documents([str(tmp_path)]) == 11
    assert expected_documents([str(tmp_path), "-"]) is None
