"""Training with CRFsuite and scikit-learn. Only the weights leave this module, and only training imports it."""

import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pycrfsuite
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from clinsift.core import Progress
from clinsift.features.tokens import MAX_REACH, TokenGroup
from clinsift.learn.classifier import Classifier
from clinsift.learn.tagger import EDGE, OUTSIDE, WINDOW, Sequences, Tagger


class WindowEncoder:
    """Numbers each (feature, place in the window). CRFsuite sees only the numbers, so no note text reaches disk."""

    def __init__(self, groups: Sequence[TokenGroup], features: Sequence[str]) -> None:
        self._rows = {name: row for row, name in enumerate(features)}
        self._groups = groups
        self._cache: dict[tuple[str, Hashable], list[list[str]]] = {}

    def sentences(self, text: Sequences) -> Iterator[list[list[str]]]:
        """Yield CRFsuite's attribute lists for each sentence."""
        columns = dict.fromkeys(group.column for group in self._groups)
        encoded = [[self._symbol(name, symbol) for symbol in text.columns[name]] for name in columns]
        edge = self._rows[EDGE] * WINDOW
        for first, stop in zip(text.bounds, text.bounds[1:], strict=False):
            sentence = []
            for token in range(first, stop):
                attributes: list[str] = []
                for place, neighbour in enumerate(range(token - MAX_REACH, token + MAX_REACH + 1)):
                    if first <= neighbour < stop:
                        for column in encoded:
                            attributes += column[neighbour][place]
                    else:
                        attributes.append(str(edge + place))
                sentence.append(attributes)
            yield sentence

    def _symbol(self, column: str, symbol: Hashable) -> list[list[str]]:
        if (column, symbol) not in self._cache:
            places: list[list[str]] = [[] for _ in range(WINDOW)]
            for group in self._groups:
                for name in group.describe(symbol) if group.column == column else ():
                    for place in range(MAX_REACH - group.reach, MAX_REACH + group.reach + 1):
                        if name in self._rows:
                            places[place].append(str(self._rows[name] * WINDOW + place))
            self._cache[column, symbol] = places
        return self._cache[column, symbol]


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    on_step: Callable[[int], None]

    def message(self, message: str) -> None:
        if self.logparser.feed(message) == "iteration":
            self.on_step(self.logparser.last_iteration["num"])


def fit_tagger(
    groups: Sequence[TokenGroup],
    texts: Sequence[Sequences],
    tags: Sequence[Sequence[str]],
    *,
    l1: float,
    l2: float,
    iterations: int,
    progress: Progress | None = None,
    keep_native: Path | None = None,
) -> Tagger:
    """Train a CRF. `keep_native` also saves CRFsuite's own file, for comparing the two decoders."""
    features = tagger_vocabulary(groups, texts, tags)
    tag_names = [OUTSIDE, *sorted({tag for text_tags in tags for tag in text_tags} - {OUTSIDE})]
    numbers = {tag: str(number) for number, tag in enumerate(tag_names)}
    trainer = _Trainer(
        params={"c1": l1, "c2": l2, "max_iterations": iterations, "feature.possible_transitions": True}, verbose=False
    )
    trainer.on_step = lambda done: progress(done, iterations) if progress else None
    encoder = WindowEncoder(groups, features)
    for text, text_tags in zip(texts, tags, strict=True):
        for first, sentence in zip(text.bounds, encoder.sentences(text), strict=False):
            trainer.append(sentence, [numbers[tag] for tag in text_tags[first : first + len(sentence)]])
    with tempfile.TemporaryDirectory() as folder:
        native = str(keep_native or Path(folder) / "crf")
        trainer.train(native)
        with pycrfsuite.Tagger().open(native) as trained:
            dump = trained.info()
    weights = np.zeros((len(features), WINDOW, len(tag_names)), np.float32)
    for (attribute, tag), weight in dump.state_features.items():
        weights[(*divmod(int(attribute), WINDOW), int(tag))] = weight
    transitions = np.zeros((len(tag_names), len(tag_names)), np.float32)
    for (old, new), weight in dump.transitions.items():
        transitions[int(old), int(new)] = weight
    used = np.flatnonzero(weights.any(axis=(1, 2)))
    return Tagger(groups, tag_names, [features[row] for row in used], weights[used], transitions)


def tagger_vocabulary(
    groups: Sequence[TokenGroup], texts: Sequence[Sequences], tags: Sequence[Sequence[str]]
) -> list[str]:
    """Features of labelled tokens, and those seen in two documents. A word of one note may be a patient's name."""
    documents: Counter[str] = Counter()
    kept = {EDGE, "bias"}
    for group in groups:
        described: dict[Hashable, Sequence[str]] = {}
        for text, text_tags in zip(texts, tags, strict=True):
            column = text.columns[group.column]
            symbols = set(column)
            described.update((symbol, group.describe(symbol)) for symbol in symbols.difference(described))
            documents.update({name for symbol in symbols for name in described[symbol]})
            if group.column != "context":
                labelled = (symbol for symbol, tag in zip(column, text_tags, strict=True) if tag != OUTSIDE)
                kept.update(name for symbol in labelled for name in described[symbol])
    return sorted(kept.union(name for name, count in documents.items() if count >= 2))


def shared_features(documents: Sequence[Sequence[Sequence[str]]]) -> Set[str]:
    """The features that occur in the examples of two documents or more."""
    counts = Counter(name for examples in documents for name in {name for example in examples for name in example})
    return {name for name, count in counts.items() if count >= 2}


def fit_classifier(
    examples: Sequence[Sequence[str]],
    answers: Sequence[str],
    vocabulary: Set[str],
    *,
    svm: bool = False,
    strength: float = 1.0,
    seed: int = 0,
) -> Classifier:
    """Train logistic regression, or a linear SVM. A lower `strength` regularises more."""
    labels, features = sorted(set(answers)), sorted(vocabulary)
    if len(labels) < 2 or not features:
        priors = np.log([answers.count(label) for label in labels], dtype=np.float32)
        return Classifier(labels, [], np.zeros((0, len(labels)), np.float32), priors)
    matrix = CountVectorizer(analyzer=list, vocabulary=features).transform(examples)
    learner: Any = (
        LinearSVC(C=strength, random_state=seed, max_iter=20_000)
        if svm
        else LogisticRegression(C=strength, random_state=seed, max_iter=1000)
    )
    learner.fit(matrix, answers)
    weights, biases = learner.coef_.T, learner.intercept_
    if len(labels) == 2:  # scikit-learn gives the second label's score alone
        weights, biases = np.hstack([0 * weights, weights]), np.array([0, biases[0]])
    return Classifier(labels, features, weights.astype(np.float32), biases.astype(np.float32))
