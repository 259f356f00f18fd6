"""A second opinion on each word: logistic regression over its word vector and the fading vectors of its clause."""

import hashlib
from collections.abc import Hashable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from clinsift.core.store import checked_array, checked_strings, unpack_model
from clinsift.jobs.handover.words.transcript import COMMA, STOP
from clinsift.learn.chain import Floats, Indices, softmax
from clinsift.learn.emissions import Sequences
from clinsift.learn.features.tokens import Columns
from clinsift.text.language import Language
from clinsift.text.resources import ResourceError

VECTOR_FILE = "vectors.zip"
DIMENSIONS = 80
VECTOR_SCALE = 127  # vectors are stored as bytes

# A word's inputs count five ways: for itself, for each neighbour, and for the words after and before it.
VIEWS = 5

# Concepts that open a clause.
OPENERS = frozenset({"subject", "speaker", "turn", "identity"})

_PLACES = 10
_PAUSES: dict[Hashable, int] = {COMMA: 1, STOP: 2}
_NEIGHBOUR = 0.6
_FADE, _FADE_AT_CLAUSE = 0.7, 0.2
_DOUBLINGS = 3  # a word is felt eight words away
_STEPS, _STEP_SIZE, _L2 = 30, 0.1, 1.0


class Inputs(NamedTuple):
    """Sequences end to end. `links[i]` is the share of context that passes between words i - 1 and i."""

    values: Floats
    links: Floats


class Encoder:
    """`fingerprint` changes with the word vectors, on which stored weights depend."""

    def __init__(self, language: Language, concepts: Sequence[str]) -> None:
        file = language.folder / "handover" / VECTOR_FILE
        if not file.is_file():
            raise ResourceError(f"{file}: is missing. Copy it from the English folder.")
        parts = unpack_model(file.read_bytes())[1]
        words = checked_strings(parts, "words.json")
        vectors = checked_array(parts, "vectors.npy", np.int8, (len(words), DIMENSIONS))
        self._vectors = np.pad(vectors, ((0, 1), (0, 0))) * np.float32(2 / VECTOR_SCALE)
        self._rows: dict[Hashable, int] = {word: row for row, word in enumerate(words)}
        self._numbers: dict[Hashable, int] = {concept: number for number, concept in enumerate(concepts)}
        self._opens = np.array([concept in OPENERS for concept in concepts])
        self.concepts, self.size = list(concepts), DIMENSIONS + len(concepts) + _PLACES + len(_PAUSES) + 1
        self.fingerprint = hashlib.sha256(vectors.tobytes()).hexdigest()[:16]

    def encode_texts(self, texts: Sequence[Sequences]) -> Inputs:
        return self.encode(joined(texts), np.concatenate([np.diff(text.bounds) for text in texts]).astype(np.intp))

    def encode(self, columns: Columns, lengths: Indices) -> Inputs:
        """A word's inputs are its vector, its concept, the pause before it and how far the handover has come."""

        def numbered(column: str, numbers: dict[Hashable, int], unknown: int) -> Indices:
            return np.fromiter(map(numbers.get, columns[column], repeat(unknown)), np.intp)

        concepts, pauses = numbered("concept", self._numbers, 0), numbered("mark", _PAUSES, 0)
        starts, every = np.cumsum(lengths) - lengths, np.arange(len(concepts))
        progress = np.cumsum(concepts != self._numbers.get("identity"))
        places = np.log2(1 + progress - np.repeat(progress[starts], lengths)).astype(np.intp).clip(0, _PLACES - 1)
        values = np.zeros((len(every), self.size), np.float32)
        values[:, :DIMENSIONS] = self._vectors[numbered("word", self._rows, -1)]
        values[every, DIMENSIONS + concepts] = 1
        values[every, DIMENSIONS + len(self.concepts) + places] = 0.5
        values[every, -1 - pauses] = 1
        links = np.where(self._opens[concepts] | (pauses == _PAUSES[STOP]), _FADE_AT_CLAUSE, _FADE).astype(np.float32)
        links[starts] = 0
        return Inputs(values, links[:, None])


def joined(texts: Sequence[Sequences]) -> Columns:
    return {
        name: list(chain.from_iterable(text.columns[name] for text in texts)) for name in ("word", "concept", "mark")
    }


def scores(inputs: Inputs, weights: Floats) -> Floats:
    """Return each word's score for each tag, from `weights[view, input, tag]`."""
    total: Floats = inputs.values @ weights[0]
    for view in range(1, VIEWS):
        total += _spread(inputs.values @ weights[view], inputs.links, view)
    return total


def fit_weights(inputs: Inputs, answers: Indices, tag_count: int) -> Floats:
    """Fit with Adam. Unlike a library's solver, this never holds the five views of every word in memory."""
    weights = np.zeros((VIEWS, inputs.values.shape[1], tag_count), np.float32)
    mean, variance = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, _STEPS + 1):
        errors = softmax(scores(inputs, weights))
        errors[np.arange(len(answers)), answers] -= 1
        # An error flows back the opposite way: view 1 mirrors view 2, and view 3 mirrors view 4.
        gradient = np.stack([inputs.values.T @ _spread(errors, inputs.links, view) for view in (0, 2, 1, 4, 3)])
        gradient += _L2 * weights
        mean += 0.2 * (gradient - mean)
        variance += 0.05 * (gradient**2 - variance)
        weights -= _STEP_SIZE * (mean / (1 - 0.8**step)) / (np.sqrt(variance / (1 - 0.95**step)) + 1e-3)
    return weights


def _spread(values: Floats, links: Floats, view: int) -> Floats:
    """Pass each word's values on to the words that see it in this view: odd views forwards, even ones backwards."""
    if view == 0:
        return values

    def shift(distance: int) -> tuple[slice, slice]:
        later, earlier = slice(distance, None), slice(-distance)
        return (later, earlier) if view % 2 else (earlier, later)

    shares = links.copy() if view % 2 else np.roll(links, -1, axis=0)
    passed, (to, source) = np.zeros_like(values), shift(1)
    np.multiply(values[source], shares[to] if view > 2 else np.float32(_NEIGHBOUR) * (shares[to] > 0), out=passed[to])
    for doubling in range(_DOUBLINGS if view > 2 else 0):
        to, source = shift(1 << doubling)
        passed[to] += shares[to] * passed[source]
        shares[to] *= shares[source].copy()
    return passed
