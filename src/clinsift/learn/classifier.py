"""One predictor for every linear classifier: weights and biases over named binary features."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from clinsift.learn.chain import Floats
from clinsift.store import Parts, checked_array, checked_strings


class Classifier:
    def __init__(self, labels: list[str], features: list[str], weights: Floats, biases: Floats) -> None:
        self.labels, self.features, self.weights, self.biases = labels, features, weights, biases
        self._rows = dict(zip(features, range(len(features)), strict=True))
        # The extra row serves every unknown feature.
        self._padded = np.vstack([weights, np.zeros((1, len(labels)), np.float32)])

    def probabilities(self, examples: Sequence[Sequence[str]]) -> Floats:
        """Return the softmax of each example's scores, a column per label. An SVM's are not calibrated."""
        sizes = np.fromiter(map(len, examples), np.intp, len(examples))
        known = map(self._rows.get, chain.from_iterable(examples), repeat(len(self.features)))
        rows = np.fromiter(chain(known, [len(self.features)]), np.intp)
        sums = np.add.reduceat(self._padded.take(rows, axis=0), np.cumsum(sizes) - sizes)
        scores = sums * (sizes > 0)[:, None] + self.biases
        scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: Floats = scores / scores.sum(axis=1, keepdims=True)
        return probabilities

    def to_parts(self, folder: str) -> dict[str, Any]:
        return {
            f"{folder}/labels.json": self.labels,
            f"{folder}/features.json": self.features,
            f"{folder}/weights.npy": self.weights,
            f"{folder}/biases.npy": self.biases,
        }

    @classmethod
    def from_parts(cls, parts: Parts, folder: str) -> "Classifier":
        labels = checked_strings(parts, f"{folder}/labels.json")
        features = checked_strings(parts, f"{folder}/features.json")
        if not labels:
            raise ValueError(f"{folder}/labels.json is empty")
        weights = checked_array(parts, f"{folder}/weights.npy", np.float32, (len(features), len(labels)))
        return cls(labels, features, weights, checked_array(parts, f"{folder}/biases.npy", np.float32, (len(labels),)))
