"""Continuing a trained tagger or classifier on a few examples, without the data that it was trained on.

Three things guard what it knew: a penalty on each change of weight, rehearsal of its own answers on other text, and
leaving alone the weights that the new examples say nothing about.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from clinsift.learn.chain import Floats, Indices, marginals
from clinsift.learn.classifier import Classifier
from clinsift.learn.emissions import Sequences
from clinsift.learn.encoder import feature_matrix, token_matrix
from clinsift.learn.tagger import OUTSIDE, Tagger

Scores = NDArray[np.float64]

_STEPS = 30
_NEW_LABEL_HANDICAP = 5.0  # a new label starts as a faint copy of an old one, so it wins nowhere until taught
_PLAUSIBLE, _LEARNED = 0.02, 0.75
_NEGLIGIBLE = 0.002


class Restraint(NamedTuple):
    """`penalty` weighs a squared change of weight, and `narrow_penalty` one that touches little else.

    A tagger's narrow features name one word, and a classifier's are in no rehearsed example.
    A rehearsed example counts as `rehearsal` new ones. One that is still wrong after a round of fitting counts
    `insistence` times as much in the next.
    """

    penalty: float
    narrow_penalty: float
    rehearsal: float
    insistence: float = 3.0
    rounds: int = 3


def with_tags(base: Tagger, tags: Collection[str]) -> tuple[Tagger, list[int]]:
    """Return a tagger that also has these tags, and the old tag that each of its tags started from."""
    new = sorted(set(tags).difference(base.tags))
    sources = [*range(len(base.tags)), *[base.tags.index(OUTSIDE) if OUTSIDE in base.tags else 0] * len(new)]
    features, weights = _with_features(base.features, base.weights[:, :, sources], ["bias"])
    weights[features.index("bias"), weights.shape[1] // 2, len(base.tags) :] -= _NEW_LABEL_HANDICAP
    return Tagger(base.groups, base.tags + new, features, weights, base.transitions[np.ix_(sources, sources)]), sources


def continue_tagger(
    base: Tagger,
    texts: Sequence[Sequences],
    tags: Sequence[Sequence[str | None]],
    rehearsed: Sequence[Sequences],
    new_features: Collection[str],
    restraint: Restraint,
    partner: Callable[[Sequence[Sequences]], Floats] | None = None,
) -> Tagger:
    """`base` must have all the tags, and None keeps its belief about a token.

    `partner` gives the scores of a model that the tagger is averaged with.
    """
    every = [*texts, *rehearsed]
    features, weights = _with_features(base.features, base.weights, new_features)
    matrix = token_matrix(base.groups, every, features)
    scores, share = matrix @ weights.reshape(-1, len(base.tags)), 0.5 if partner else 1.0
    if partner:
        scores = share * (scores + partner(every))
    lengths = np.array([stop - first for text in every for first, stop in pairwise(text.bounds)], np.intp)
    answers = np.array([base.tags.index(tag) if tag else -1 for own in tags for tag in own], np.intp)
    is_word = np.repeat([name.startswith(("w=", "stem=")) for name in features], weights.shape[1])
    penalties = np.where(is_word, restraint.narrow_penalty, restraint.penalty)
    chains = _Chains(lengths, share * base.transitions)
    weights += _changes(matrix, scores, answers, chains, penalties, restraint).reshape(weights.shape) / share
    used = np.flatnonzero(weights.any(axis=(1, 2)))
    return Tagger(base.groups, base.tags, [features[row] for row in used], weights[used], base.transitions)


def continue_classifier(
    base: Classifier,
    examples: Sequence[Sequence[str]],
    answers: Sequence[str],
    rehearsed: Sequence[Sequence[str]],
    new_features: Collection[str],
    restraint: Restraint,
) -> Classifier:
    if not examples:
        return base
    labels = base.labels + sorted(set(answers).difference(base.labels))
    sources = [*range(len(base.labels)), *[int(base.biases.argmax())] * (len(labels) - len(base.labels))]
    biases = base.biases[sources]
    biases[len(base.labels) :] -= _NEW_LABEL_HANDICAP
    features, weights = _with_features(base.features, base.weights[:, sources], new_features)
    matrix = feature_matrix([*examples, *rehearsed], {name: row for row, name in enumerate(features)})
    singles = _Chains(np.ones(matrix.shape[0], np.intp), np.zeros((len(labels), len(labels)), np.float32))
    numbers = np.array(list(map(labels.index, answers)))
    penalties = np.where(matrix[len(examples) :].getnnz(axis=0), restraint.penalty, restraint.narrow_penalty)
    weights += _changes(matrix, matrix @ weights + biases, numbers, singles, penalties, restraint)
    used = np.flatnonzero(weights.any(axis=1))
    return Classifier(labels, [features[row] for row in used], weights[used], biases)


def _with_features(features: list[str], weights: Floats, wanted: Collection[str]) -> tuple[list[str], Floats]:
    new = sorted(set(wanted).difference(features))
    return features + new, np.concatenate([weights, np.zeros((len(new), *weights.shape[1:]), np.float32)])


class _Chains:
    """Sequences end to end, under fixed transitions. A classifier's examples are sequences of one."""

    def __init__(self, lengths: Indices, transitions: Floats) -> None:
        self.lengths, self.starts, self._transitions = lengths, np.cumsum(lengths) - lengths, transitions

    def probabilities(self, scores: Scores) -> Floats:
        opening = np.zeros(scores.shape[1], np.float32)
        return marginals(scores.astype(np.float32), self._transitions, opening, self.starts, self.lengths)

    def log_totals(self, scores: Scores) -> Scores:
        """For each sequence, the logarithm of the sum over all its labellings."""
        peaks = scores.max(axis=1)
        shares, moves = np.exp(scores - peaks[:, None]), np.exp(self._transitions.astype(np.float64))
        order = np.argsort(-self.lengths, kind="stable")
        starts, lengths, forward = self.starts[order], self.lengths[order], np.ones((1, 1))
        for position in range(lengths[0]):
            rows = starts[: np.count_nonzero(lengths > position)] + position
            forward = shares[rows] * (forward[: len(rows)] @ moves if position else 1)
            sums = forward.sum(axis=1)
            forward /= sums[:, None]
            peaks[rows] += np.log(sums)
        return np.add.reduceat(peaks, self.starts)


def _changes(
    matrix: Any, scores: Scores, answers: Indices, chains: _Chains, penalties: Scores, restraint: Restraint
) -> Floats:
    """Return the change of each weight. The first rows have `answers`, or -1, and the rest are rehearsed."""
    taught, targets = np.flatnonzero(answers >= 0), chains.probabilities(scores).astype(np.float64)
    believed = targets[: len(answers)].copy()
    targets[taught] = np.eye(scores.shape[1])[answers[taught]]
    # A weight may move if its feature met its label in the new examples, as the answer or as the model's belief.
    is_free = matrix[: len(answers)].T @ (targets[: len(answers)] + believed) > _PLAUSIBLE
    columns = np.flatnonzero(is_free.any(axis=1))
    changes = np.zeros(is_free.shape, np.float32)
    matrix, is_free = matrix[:, columns], is_free[columns]
    transposed, penalties = matrix.T.tocsr(), np.broadcast_to(penalties[columns, None], is_free.shape)[is_free]
    if not len(taught):
        return changes
    is_taught = chains.starts < len(answers)
    counts, moved = np.where(is_taught, 1.0, restraint.rehearsal), np.zeros(is_free.shape)

    def loss(scaled: Scores, scales: Scores, row_counts: Scores) -> tuple[float, Scores]:
        moved[is_free] = change = scaled * scales
        now = scores + matrix @ moved
        value = counts @ chains.log_totals(now) - np.vdot(row_counts * targets, now) + penalties @ change**2 / 2
        slope = (transposed @ (row_counts * (chains.probabilities(now) - targets)))[is_free] + penalties * change
        return value, slope * scales

    for _ in range(restraint.rounds):
        row_counts = np.repeat(counts, chains.lengths)[:, None]
        # Steps in units of each weight's curvature let rare and common features settle together.
        doubt = np.abs(chains.probabilities(scores + matrix @ moved) - 0.5)
        scales = (penalties + (transposed @ (row_counts * (0.251 - doubt**2)))[is_free]) ** -0.5
        options = {"maxiter": _STEPS, "maxcor": 5}
        found = optimize.minimize(
            loss, moved[is_free] / scales, (scales, row_counts), "L-BFGS-B", True, options=options
        )
        moved[is_free] = found.x * scales
        chances = np.ones(len(answers))
        chances[taught] = chains.probabilities(scores + matrix @ moved)[taught, answers[taught]]
        is_wrong = np.minimum.reduceat(chances, chains.starts[is_taught]) < _LEARNED
        if not is_wrong.any():
            break
        counts[np.flatnonzero(is_wrong)] *= restraint.insistence
    changes[columns] = np.where(np.abs(moved) > _NEGLIGIBLE, moved, 0)
    return changes
