"""Time the default handover method beside CRFsuite with feature dictionaries, in one process, by CPU time.

    python benchmarks/handover_speed.py DATA

There are two peers, both from raw text to tags with a dictionary of features for each token. The plain one has the
usual word, shape and affix features. The other has the default's own CRF features, rules included.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pycrfsuite
from handover_data import nicta

import clinsift
from clinsift.jobs.handover.identity.reading import labels_at, read
from clinsift.jobs.handover.tagging.default import to_sequences
from clinsift.learn.emissions import Sequences
from clinsift.learn.features.tokens import TokenGroup
from clinsift.text.tokens import tokenize

ROUNDS, COPIES = 5, 5

Describe = Callable[[str], list[dict[str, object]]]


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


def same_features(text: Sequences, groups: Sequence[TokenGroup]) -> list[dict[str, object]]:
    count = text.bounds[-1]
    return [
        {
            f"{near - at}:{name}": 1.0
            for group in groups
            for near in range(max(at - group.reach, 0), min(at + group.reach + 1, count))
            for name in group.describe(text.columns[group.column][near])
        }
        for at in range(count)
    ]


def trained_peer(describe: Describe, answers: list[tuple[str, list[str]]], path: str) -> Callable[[str], object]:
    trainer = pycrfsuite.Trainer(params={"c2": 0.5, "max_iterations": 30}, verbose=False)
    for text, labels in answers:
        trainer.append(describe(text), labels)
    trainer.train(path)
    tagger = pycrfsuite.Tagger()
    tagger.open(path)
    return lambda text: tagger.tag(describe(text))


def main(data: Path) -> None:
    gold = nicta(data)
    documents = [annotated.document for annotated in gold] * COPIES
    with_doses = clinsift.load("handover").trained().extractor
    extractor = replace(with_doses, medications=lambda stretches: list(map(clinsift.Annotated, stretches)))
    vocabulary, labeller = extractor.vocabulary, extractor.labeller
    recipes: dict[str, tuple[Describe, Callable[[str], list[int]]]] = {
        "plain CRFsuite": (lambda text: feature_dictionaries(tokenize(text).words), lambda text: tokenize(text).starts),
        "CRFsuite, same features": (
            lambda text: same_features(to_sequences(read(text, vocabulary)), labeller.tagger.groups),
            lambda text: vocabulary.read(text).starts,
        ),
    }
    runs: dict[str, Callable[[], object]] = {
        "text to tags": lambda: labeller.label([read(document.text, vocabulary) for document in documents]),
        "text to forms": lambda: extractor.extract(documents),
        "text to forms with doses": lambda: with_doses.extract(documents),
    }
    ours, seconds = list(runs), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for name, (describe, starts) in recipes.items():
            answers = [(item.document.text, labels_at(item.mentions, starts(item.document.text))) for item in gold]
            peer = trained_peer(describe, answers, f"{folder}/{name}")
            runs[name] = lambda peer=peer: [peer(document.text) for document in documents]
        for _ in range(ROUNDS):
            for name, run in runs.items():
                started = time.process_time()
                run()
                seconds[name].append(time.process_time() - started)
    median = {name: statistics.median(spent) for name, spent in seconds.items()}
    for name in ours:
        print(f"{name}:", ", ".join(f"{median[peer] / median[name]:.1f} times {peer}" for peer in recipes))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
