"""Viterbi decoding and marginals for a batch of sequences under a linear-chain model."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


def softmax(logits: Floats) -> Floats:
    """Works in place, on each row. The floor keeps out denormal numbers, which are slow."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, -40, out=logits), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def _time_steps(starts: Indices, lengths: Indices) -> list[Indices]:
    """For each position, the rows of the sequences that reach it. Longest first, so each is a prefix of the last."""
    order = np.argsort(-lengths, kind="stable")
    starts, lengths = starts[order], lengths[order]
    alive = np.searchsorted(-lengths, -np.arange(lengths[0]), side="left")
    return [starts[:count] + position for position, count in enumerate(alive.tolist())]


def viterbi(emissions: Floats, transitions: Floats, opening: Floats, starts: Indices, lengths: Indices) -> Indices:
    """Return the best label for each row of `emissions`; rows outside every sequence get 0."""
    steps = _time_steps(starts, lengths)
    # Sequences lie along the last axis, where NumPy's loops are fastest.
    stacked = transitions[:, :, None]
    best = [np.ascontiguousarray((emissions[steps[0]] + opening).T)]
    for rows in steps[1:]:
        scores = np.maximum.reduce(best[-1][:, None, : len(rows)] + stacked, axis=0)
        scores += emissions.take(rows, axis=0).T
        best.append(scores)
    labels = np.zeros(len(emissions), np.intp)
    following = np.zeros(0, np.intp)
    for rows, scores in zip(reversed(steps), reversed(best), strict=True):
        scores[:, : len(following)] += transitions.take(following, axis=1)
        following = labels[rows] = scores.argmax(axis=0)
    return labels


def marginals(emissions: Floats, transitions: Floats, opening: Floats, starts: Indices, lengths: Indices) -> Floats:
    """Return each label's probability for each row; rows outside every sequence get 0."""
    steps = _time_steps(starts, lengths)
    moves = np.exp(transitions.astype(np.float64))
    rows = np.concatenate(steps)
    packed = emissions[rows].astype(np.float64)
    packed[: len(starts)] += opening
    packed = np.exp(packed - packed.max(axis=1, keepdims=True))
    edges = np.cumsum([0, *map(len, steps)]).tolist()
    blocks = [slice(edges[step], edges[step + 1]) for step in range(len(steps))]
    forward, backward = packed.copy(), np.ones_like(packed)
    for step in range(1, len(steps)):
        current = forward[blocks[step]]
        current *= forward[blocks[step - 1]][: len(current)] @ moves
        current /= current.sum(axis=1, keepdims=True)
    for step in range(len(steps) - 1, 0, -1):
        carried = (backward[blocks[step]] * packed[blocks[step]]) @ moves.T
        backward[blocks[step - 1]][: len(carried)] = carried / carried.sum(axis=1, keepdims=True)
    joint = forward * backward
    probabilities = np.zeros_like(emissions)
    probabilities[rows] = joint / joint.sum(axis=1, keepdims=True)
    return probabilities
