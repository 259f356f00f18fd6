"""A linear-chain CRF tagger that runs on NumPy alone."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from clinsift.features.pairs import TokenSpan
from clinsift.features.tokens import MAX_REACH, Columns, TokenGroup
from clinsift.learn.chain import Floats, Indices, marginals, viterbi
from clinsift.store import Parts, checked_array, checked_strings

OUTSIDE = "O"
EDGE = "edge"  # the feature of the places beyond either end of a sentence
WINDOW = 2 * MAX_REACH + 1

_FORBIDDEN = -1e4
_MAX_CACHED_SYMBOLS = 60_000
_MAX_TOKENS_AT_ONCE = 40_000


class Sequences(NamedTuple):
    """One text: its columns, and the first token of each sentence followed by the number of tokens."""

    columns: Columns
    bounds: Sequence[int]


class Tagger:
    """`weights[feature, place, tag]` scores a tag when the token at that place in its window has the feature."""

    def __init__(
        self, groups: Sequence[TokenGroup], tags: list[str], features: list[str], weights: Floats, transitions: Floats
    ) -> None:
        self.groups, self.tags, self.features = groups, tags, features
        self.weights, self.transitions = weights, transitions
        rows = dict(zip(features, range(len(features)), strict=True))
        self._caches = {
            column: _EmissionCache([group for group in groups if group.column == column], rows, weights)
            for column in dict.fromkeys(group.column for group in groups)
        }
        # An inside tag may only continue a span of its own label.
        self._opening = np.array([_FORBIDDEN * tag.startswith("I-") for tag in tags], np.float32)
        continues = np.array([[old[2:] == new[2:] for new in tags] for old in tags])
        self._constrained = (transitions + np.where(continues, 0, self._opening)).astype(np.float32)
        self._lock = threading.Lock()

    @property
    def labels(self) -> set[str]:
        return {tag[2:] for tag in self.tags if tag != OUTSIDE}

    def tag(self, texts: Sequence[Sequences]) -> list[list[TokenSpan]]:
        """Return the spans of each text. A span's score is the lowest probability among its tokens' tags."""
        offsets = np.cumsum([0, *(text.bounds[-1] for text in texts)])
        best, certainty = self._decode(texts, constrained=True)
        tagged = np.flatnonzero(best)
        owners = np.searchsorted(offsets, tagged, side="right") - 1
        spans: list[list[TokenSpan]] = [[] for _ in texts]
        for owner, token, tag_number, score in zip(
            owners.tolist(), (tagged - offsets[owners]).tolist(), best[tagged].tolist(), certainty[tagged].tolist(),
            strict=True,
        ):  # fmt: skip
            tag, found = self.tags[tag_number], spans[owner]
            if tag[0] == "B":
                found.append(TokenSpan(token, token + 1, tag[2:], score))
            else:
                found[-1] = TokenSpan(found[-1].first, token + 1, tag[2:], min(score, found[-1].score))
        return spans

    def unconstrained_tags(self, texts: Sequence[Sequences]) -> list[str]:
        """Return every token's tag as CRFsuite would choose it."""
        return [self.tags[number] for number in self._decode(texts, constrained=False)[0].tolist()]

    def _decode(self, texts: Sequence[Sequences], *, constrained: bool) -> tuple[Indices, Floats]:
        lengths = np.concatenate([np.diff(np.asarray(text.bounds, np.intp)) for text in texts])
        edges = np.concatenate([[0], np.cumsum(lengths)])
        best, certainty = np.zeros(edges[-1], np.intp), np.ones(edges[-1], np.float32)
        symbols = {name: list(chain.from_iterable(text.columns[name] for text in texts)) for name in self._caches}
        chain_model = (self._constrained, self._opening) if constrained else (self.transitions, 0 * self._opening)
        cuts = np.unique([*np.searchsorted(edges, range(0, edges[-1], _MAX_TOKENS_AT_ONCE)), len(lengths)]).tolist()
        for first, stop in zip(cuts, cuts[1:], strict=False):
            tokens = slice(edges[first], edges[stop])
            sizes, starts = lengths[first:stop], edges[first:stop] - edges[first]
            emissions = self._emissions({name: column[tokens] for name, column in symbols.items()}, sizes)
            labels = best[tokens] = viterbi(emissions, *chain_model, starts, sizes)
            with_spans = np.add.reduceat(labels, starts) > 0
            if with_spans.any():
                probabilities = marginals(emissions, *chain_model, starts[with_spans], sizes[with_spans])
                certainty[tokens] = probabilities[np.arange(len(labels)), labels]
        return best, certainty

    def _emissions(self, columns: Columns, lengths: Indices) -> Floats:
        count = int(lengths.sum())
        # Lay the sentences out with edge symbols between them, so a window is a plain shift.
        places = np.arange(count) + MAX_REACH * np.repeat(np.arange(1, len(lengths) + 1), lengths)
        emissions = np.zeros((count, len(self.tags)), np.float32)
        padded = np.zeros(places[-1] + MAX_REACH + 1, np.intp)
        with self._lock:
            for name, cache in self._caches.items():
                padded[places] = cache.numbers(columns[name])
                for offset in range(-cache.reach, cache.reach + 1):
                    emissions += cache.table[offset + MAX_REACH].take(padded.take(places + offset), axis=0)
        return emissions

    def to_parts(self, folder: str) -> dict[str, Any]:
        return {
            f"{folder}/labels.json": self.tags,
            f"{folder}/features.json": self.features,
            f"{folder}/weights.npy": self.weights,
            f"{folder}/transitions.npy": self.transitions,
        }

    @classmethod
    def from_parts(cls, parts: Parts, folder: str, groups: Sequence[TokenGroup]) -> "Tagger":
        tags = checked_strings(parts, f"{folder}/labels.json")
        if tags[:1] != [OUTSIDE] or not all(tag[:2] in ("B-", "I-") and tag[2:] for tag in tags[1:]):
            raise ValueError(f"{folder}/labels.json does not hold BIO tags")
        features = checked_strings(parts, f"{folder}/features.json")
        weights = checked_array(parts, f"{folder}/weights.npy", np.float32, (len(features), WINDOW, len(tags)))
        transitions = checked_array(parts, f"{folder}/transitions.npy", np.float32, (len(tags), len(tags)))
        return cls(groups, tags, features, weights, transitions)


def bio_tags(spans: Iterable[TokenSpan], count: int) -> list[str]:
    tags = [OUTSIDE] * count
    for span in spans:
        tags[span.first : span.stop] = [f"B-{span.label}"] + [f"I-{span.label}"] * (span.stop - span.first - 1)
    return tags


class _EmissionCache:
    """The summed weights of each symbol of one column, as `table[place, symbol number, tag]`. Symbol 0 is the edge."""

    def __init__(self, groups: list[TokenGroup], rows: dict[str, int], weights: Floats) -> None:
        self.reach = max(group.reach for group in groups)
        self._describers = [group.describe for group in groups]
        self._rows, self._weights = rows, weights
        self._numbers: dict[Hashable, int] = {}
        self.table = np.zeros((WINDOW, 1024, weights.shape[2]), np.float32)
        if groups[0].column == "word" and EDGE in rows:
            self.table[:, 0] = weights[rows[EDGE]]

    def numbers(self, symbols: Sequence[Hashable]) -> Indices:
        if len(self._numbers) > _MAX_CACHED_SYMBOLS:
            self._numbers.clear()
        if unseen := set(symbols).difference(self._numbers):
            self._add(list(unseen))
        return np.fromiter(map(self._numbers.__getitem__, symbols), np.intp, len(symbols))

    def _add(self, symbols: list[Hashable]) -> None:
        first = len(self._numbers) + 1
        stop = first + len(symbols)
        if stop > self.table.shape[1]:
            self.table = np.pad(self.table, ((0, 0), (0, stop - self.table.shape[1] + 4096), (0, 0)))
        rows = self._rows
        found = [
            [rows[name] for describe in self._describers for name in describe(symbol) if name in rows]
            for symbol in symbols
        ]
        counts = np.fromiter(map(len, found), np.intp, len(found))
        flat, starts = np.fromiter(chain.from_iterable(found), np.intp), np.cumsum(counts) - counts
        sums = np.zeros((len(symbols), *self._weights.shape[1:]), np.float32)
        for nth in range(counts.max()):
            having = np.flatnonzero(counts > nth)
            sums[having] += self._weights.take(flat[starts[having] + nth], axis=0)
        self.table[:, first:stop] = sums.transpose(1, 0, 2)
        self._numbers.update(zip(symbols, range(first, stop), strict=True))
