"""One predictor for every linear classifier: weights and biases over named binary features."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from clinsift.learn.chain import Floats, softmax
from clinsift.store import Parts, checked_array, checked_strings


class Classifier:
    def __init__(self, labels: list[str], features: list[str], weights: Floats, biases: Floats) -> None:
        self.labels, self.features, self.weights, self.biases = labels, features, weights, biases
        self._rows = dict(zip(features, range(len(features)), strict=True))
        # Extra rows serve unknown features and the biases. In double precision, the features' order does not show.
        self._padded = np.vstack([weights, np.zeros_like(biases), biases]).astype(np.float64)

    def probabilities(self, examples: Sequence[Sequence[str]]) -> Floats:
        """Return the softmax of each example's scores, a column per label. An SVM's are not calibrated."""
        rows, starts, unknown = list[int](), list[int](), repeat(len(self.features))
        for example in examples:
            starts.append(len(rows))
            rows.append(-1)
            rows += map(self._rows.get, example, unknown)
        sums = np.add.reduceat(
            self._padded.take(np.fromiter(rows, np.intp, len(rows)), axis=0), np.array(starts, np.intp)
        )
        return softmax(sums.astype(np.float32))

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
