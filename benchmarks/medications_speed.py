"""Speed and start-up of the medication job beside medspaCy and CRFsuite, on one core (Linux).

python benchmarks/medications_speed.py DATA_FOLDER [PART...] [--peer-python PATH]

The parts are: notes reports start tagger russian
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

import corpora
import pycrfsuite

import clinsift
from clinsift.jobs.medications import training
from clinsift.jobs.medications.method import CRF
from clinsift.jobs.medications.tagging import to_sequences
from clinsift.learn import fit
from clinsift.learn.emissions import EDGE
from clinsift.learn.encoder import vocabulary
from clinsift.learn.features.tokens import TokenGroup
from clinsift.learn.tagger import Sequences, Tagger, bio_tags
from clinsift.text.russian import normalise

PEER = Path(__file__).with_name("medspacy_peer.py")
CLINSIFT = Path(sys.executable).with_name("clinsift")
REPEATS = 3
MAX_REACH, WINDOW = 2, 5


def fastest(run: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    times = []
    for _ in range(REPEATS):
        start = clock()
        run()
        times.append(clock() - start)
    return min(times)


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def whole_job(notes: list[Path], peer: list[object]) -> None:
    """From text to JSON lines. A first pass meets every word for the first time; a later one has them cached."""
    texts = [note.read_text(encoding="utf-8") for note in notes]
    characters = sum(map(len, texts))
    first, later, theirs = [], [], []
    for _ in range(REPEATS):
        model = clinsift.load("medications", lang="en")
        for times in (first, later):
            start = time.process_time()
            for result in model.extract_many(texts):
                json.dumps(clinsift.to_json(result))
            times.append(time.process_time() - start)
        theirs.append(float(output_of(*peer, *notes).split()[0]))
    print(f"medspaCy: {characters / min(theirs):,.0f} characters/s")
    for name, times in (("first pass", first), ("later pass", later)):
        print(f"clinsift, {name}: {characters / min(times):,.0f} characters/s, {min(theirs) / min(times):.1f} x")


def hospital_reports(data: Path, scratch: Path) -> list[Path]:
    """The labelled MTSamples training reports, as files."""
    texts = {scratch / own.document.id: own.document.text for own in corpora.labelled_notes(data, "train")}
    for file, text in texts.items():
        file.write_text(text, encoding="utf-8")
    return list(texts)


def start_up(note: Path, peer: list[object]) -> None:
    ours = fastest(lambda: output_of(CLINSIFT, "extract", "medications", note), time.perf_counter)
    theirs = fastest(lambda: output_of(*peer, note), time.perf_counter)
    print(f"first result: clinsift {ours:.2f} s, medspaCy {theirs:.2f} s, ratio {ours / theirs:.2f}")


def feature_dictionaries(
    text: Sequences, groups: list[TokenGroup], rows: dict[str, int]
) -> list[list[dict[str, float]]]:
    """What a CRFsuite program does: a dictionary per token, made afresh. Each token is described only once."""
    described = [
        [
            (group.reach, rows[name] * WINDOW)
            for group in groups
            for name in group.describe(text.columns[group.column][i])
            if name in rows
        ]
        for i in range(text.bounds[-1])
    ]
    sentences = []
    for first, stop in zip(text.bounds, text.bounds[1:], strict=False):
        sentence = []
        for token in range(first, stop):
            features: dict[str, float] = {}
            for offset in range(-MAX_REACH, MAX_REACH + 1):
                for reach, base in (
                    described[token + offset] if first <= token + offset < stop else [(MAX_REACH, rows[EDGE] * WINDOW)]
                ):
                    if abs(offset) <= reach:
                        features[str(base + offset + MAX_REACH)] = 1.0
            sentence.append(features)
        sentences.append(sentence)
    return sentences


def tagger(notes: list[Path], scratch: Path) -> None:
    """One CRF, decoded by both. Both start from the same tokenised columns; ours also computes marginals."""
    extractor = clinsift.load("medications").trained().extractor
    knowledge, groups = extractor.knowledge, list(extractor.tagger.groups)
    examples = training.prepare(list(corpora.written_notes()), knowledge)
    texts = [to_sequences(example.note) for example in examples]
    tags = [bio_tags(example.spans, len(example.note.tokens)) for example in examples]
    trained = fit.fit_tagger(groups, texts, tags, **CRF | {"iterations": 50}, keep_native=scratch / "crf")
    rows = {name: row for row, name in enumerate(vocabulary(groups, texts, tags))}
    native = pycrfsuite.Tagger()
    native.open(str(scratch / "crf"))
    inputs = [to_sequences(knowledge.reader.read(document)) for document in clinsift.read_documents(notes)]

    def theirs() -> list[str]:
        sentences = (sentence for text in inputs for sentence in feature_dictionaries(text, groups, rows))
        return [trained.tags[int(tag)] for sentence in sentences for tag in native.tag(sentence)]

    def ours() -> list[str]:
        return Tagger(groups, trained.tags, trained.features, trained.weights, trained.transitions).unconstrained_tags(
            inputs
        )

    wanted = theirs()
    differing = sum(one != other for one, other in zip(ours(), wanted, strict=True))
    slow, quick = fastest(theirs), fastest(ours)
    print(
        f"tagger, empty cache: {len(wanted) / quick:,.0f} tokens/s, CRFsuite {len(wanted) / slow:,.0f}, "
        f"{slow / quick:.1f} x; {differing} of {len(wanted):,} labels differ"
    )


def russian(data: Path, notes: list[Path], peer_python: str) -> None:
    """Our two languages and natasha's NER, each on its first pass."""
    table = data / "russian/rumedprime/notes.csv"
    rates = {}
    for lang, source in (("en", notes), ("ru", table)):
        texts = [document.text for document in clinsift.read_documents(source)]
        times = []
        for _ in range(REPEATS):
            model = clinsift.load("medications", lang=lang)
            normalise.cache_clear()
            start = time.process_time()
            for result in model.extract_many(texts):
                json.dumps(clinsift.to_json(result))
            times.append(time.process_time() - start)
        rates[lang] = sum(map(len, texts)) / min(times)
    theirs = float(output_of(peer_python, PEER.with_name("natasha_peer.py"), table))
    print(f"Russian: {rates['ru']:,.0f} characters/s, {rates['ru'] / rates['en']:.2f} x English; ", end="")
    print(f"natasha NER {theirs:,.0f}, {rates['ru'] / theirs:.1f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has medspaCy and natasha")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    notes = sorted((arguments.data / "medications/aci-notes").glob("*.txt"))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        terms = clinsift.load("medications").trained().extractor.knowledge.lexicon.terms.values()
        (scratch / "names").write_text("\n".join(term.name for term in terms), encoding="utf-8")
        peer = [arguments.peer_python, PEER, scratch / "names"]
        parts = {
            "notes": lambda: whole_job(notes, peer),
            "reports": lambda: whole_job(hospital_reports(arguments.data, scratch), peer),
            "start": lambda: start_up(notes[0], peer),
            "tagger": lambda: tagger(notes, scratch),
            "russian": lambda: russian(arguments.data, notes, arguments.peer_python),
        }
        for name in arguments.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
