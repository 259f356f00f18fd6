"""Time the default handover method beside CRFsuite with feature dictionaries, in one process, by CPU time.

    python benchmarks/handover_speed.py DATA

Both go from raw text to a tag for each word. The peer is the usual recipe: a dictionary of features for each token.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pycrfsuite
from handover_accuracy import read_set

import clinsift
from clinsift.jobs.handover.reading import labels_at, read
from clinsift.lang.tokens import tokenize

ROUNDS, COPIES = 5, 5


def feature_dictionaries(words: list[str]) -> list[dict[str, object]]:
    rows = []
    for at, word in enumerate(words):
        row: dict[str, object] = {"bias": 1.0, "prefix": word[:3], "suffix2": word[-2:], "suffix3": word[-3:]}
        row["location"] = str(10 * at // len(words))
        for offset in range(-2, 3):
            if 0 <= at + offset < len(words):
                near = words[at + offset]
                row[f"{offset}:word"] = near.lower()
                row[f"{offset}:title"] = near.istitle()
                row[f"{offset}:upper"] = near.isupper()
                row[f"{offset}:digit"] = near.isdigit()
        rows.append(row)
    return rows


def main(data: Path) -> None:
    gold = read_set(data)
    documents = [annotated.document for annotated in gold] * COPIES
    trainer = pycrfsuite.Trainer(params={"c2": 0.5, "max_iterations": 30}, verbose=False)
    for annotated in gold:
        tokens = tokenize(annotated.document.text)
        trainer.append(feature_dictionaries(tokens.words), labels_at(annotated.mentions, tokens.starts))
    extractor = clinsift.load("handover").trained().extractor
    with_medicines = extractor.with_medications(clinsift.load("medications", lang="en").extract_batch)
    plain, vocabulary = extractor.with_medications(None), extractor.filler.vocabulary
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/peer")
        with pycrfsuite.Tagger().open(f"{folder}/peer") as peer:
            readings = [read(document.text, vocabulary) for document in documents]
            runs: dict[str, Callable[[], object]] = {
                "CRFsuite": lambda: [peer.tag(feature_dictionaries(tokenize(d.text).words)) for d in documents],
                "tagger alone": lambda: extractor.labeller.label(readings),
                "text to tags": lambda: extractor.labeller.label([read(d.text, vocabulary) for d in documents]),
                "text to forms": lambda: plain.extract(documents),
                "text to forms with doses": lambda: with_medicines.extract(documents),
            }
            seconds: dict[str, list[float]] = {name: [] for name in runs}
            for _ in range(ROUNDS):
                for name, run in runs.items():
                    started = time.process_time()
                    run()
                    seconds[name].append(time.process_time() - started)
    for name, spent in seconds.items():
        print(f"{name}: {statistics.median(seconds['CRFsuite']) / statistics.median(spent):.1f} times CRFsuite's speed")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
