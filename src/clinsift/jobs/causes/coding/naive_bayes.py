"""The published method: stop words, stems, dictionary pruning, a filter on terms, and Naive Bayes, one code a line."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from clinsift.core import ModelError, Span
from clinsift.core.store import Parts, checked_array, checked_strings
from clinsift.jobs.causes.coding.findings import Finding, ranked
from clinsift.jobs.causes.coding.wording import Terms, Wording
from clinsift.jobs.causes.ranking.ranker import checked_codes
from clinsift.learn.chain import Floats, softmax


def stems(wording: Wording, text: str) -> Terms:
    return tuple(stem for unit in wording.units(text) if unit.terms for stem in unit.stems)


def chi_squared(present: Any, sizes: NDArray[Any]) -> NDArray[Any]:
    """`present` counts, as [term, code], the lines that have the term; `sizes` counts each code's lines."""
    total, lines = sizes.sum(), present.sum(axis=1)
    spread = present.power(2) @ (total / sizes) / lines - lines
    scores: NDArray[Any] = spread * total / np.maximum(total - lines, 1)
    return scores


def information_gain(present: Any, sizes: NDArray[Any]) -> NDArray[Any]:
    total, lines, cells = sizes.sum(), present.sum(axis=1), present.tocoo()
    size, absent = sizes[cells.col], sizes[cells.col] - cells.data
    within = np.bincount(cells.row, xlogy(cells.data, cells.data) + xlogy(absent, absent) - xlogy(size, size))
    scores: NDArray[Any] = (
        within - xlogy(lines, lines) - xlogy(total - lines, total - lines) + xlogy(total, total)
    ) / total
    return scores


FILTERS = {"chi-squared": chi_squared, "information-gain": information_gain}


@dataclass(frozen=True)
class NaiveBayes:
    """`counts` is sparse, as [term, code]; `sizes` counts each code's lines."""

    wording: Wording
    terms: dict[str, int]
    codes: list[str]
    counts: Any
    sizes: Floats
    smoothing: float

    @classmethod
    def train(
        cls,
        wording: Wording,
        lines: Sequence[tuple[str, str]],
        dictionary: Set[str],
        selection: str = "chi-squared",
        keep: float = 0.8,
        smoothing: float = 1.0,
    ) -> "NaiveBayes":
        """Learn from (text, code) pairs. Of the stems that `dictionary` has, the best share `keep` is kept."""
        if selection not in FILTERS or not 0 < keep <= 1 or smoothing <= 0:
            raise ModelError(f"Choose selection from {', '.join(FILTERS)}, keep from 0 to 1, and smoothing above 0.")
        texts = [stems(wording, text) for text, _ in lines]
        terms = sorted(dictionary & {stem for text in texts for stem in text})
        codes, answers = np.unique([code for _, code in lines], return_inverse=True)
        occurrences = _count_matrix(texts, {term: number for number, term in enumerate(terms)})
        of_code = sparse.csr_array((np.ones(len(lines)), (np.arange(len(lines)), answers)))
        sizes = np.bincount(answers).astype(np.float32)
        scores = FILTERS[selection]((occurrences.sign().T @ of_code).tocsr(), sizes.astype(np.float64))
        best = np.sort(np.argsort(-scores, kind="stable")[: max(round(keep * len(terms)), 1)])
        counts = (occurrences.T @ of_code).tocsr()[best].astype(np.float32)
        return cls(wording, {terms[at]: row for row, at in enumerate(best)}, codes.tolist(), counts, sizes, smoothing)

    def knows(self, stem: str) -> bool:
        return stem in self.terms

    def code_lines(self, lines: Sequence[str]) -> list[list[Finding]]:
        gains = self.counts.copy()
        gains.data = np.log1p(gains.data / self.smoothing)
        unseen = np.log(self.smoothing / (self.counts.sum(axis=0) + self.smoothing * len(self.terms)))
        findings = []
        for first in range(0, len(lines), 256):
            batch = lines[first : first + 256]
            matrix = _count_matrix([stems(self.wording, line) for line in batch], self.terms)
            lengths = matrix.sum(axis=1)
            chances = softmax((matrix @ gains).toarray() + lengths[:, None] * unseen + np.log(self.sizes))
            for line, row, length in zip(batch, chances, lengths, strict=True):
                findings.append([self._finding(line, row)] if length else [])
        return findings

    def _finding(self, line: str, chances: Floats) -> Finding:
        best = np.argpartition(-chances, min(4, len(chances) - 1))[:4]
        ranking = sorted(((self.codes[code], float(chances[code])) for code in best), key=lambda pair: -pair[1])
        spans = (Span(len(line) - len(line.lstrip()), len(line.rstrip())),)
        return ranked(spans, 0, ranking, least=0.0)

    def to_parts(self) -> dict[str, Any]:
        cells = self.counts.tocoo()
        return {
            "bayes/terms.json": list(self.terms),
            "bayes/codes.json": self.codes,
            "bayes/counts.npy": np.array([cells.row, cells.col, cells.data], np.int32),
            "bayes/sizes.npy": self.sizes,
            "bayes/smoothing.npy": np.array([self.smoothing], np.float64),
        }

    @staticmethod
    def is_in(parts: Parts) -> bool:
        return "bayes/codes.json" in parts

    @classmethod
    def from_parts(cls, parts: Parts, wording: Wording) -> "NaiveBayes":
        terms, codes = checked_strings(parts, "bayes/terms.json"), checked_codes(parts, "bayes/codes.json")
        shape = 3, parts["bayes/counts.npy"].size // 3
        rows, columns, values = checked_array(parts, "bayes/counts.npy", np.int32, shape)
        counts = sparse.csr_array((values.astype(np.float32), (rows, columns)), (len(terms), len(codes)))
        sizes = checked_array(parts, "bayes/sizes.npy", np.float32, (len(codes),))
        smoothing = float(checked_array(parts, "bayes/smoothing.npy", np.float64, (1,))[0])
        return cls(wording, {term: row for row, term in enumerate(terms)}, codes, counts, sizes, smoothing)


def _count_matrix(texts: Sequence[Terms], numbers: dict[str, int]) -> Any:
    cells = [(row, numbers[stem]) for row, text in enumerate(texts) for stem in text if stem in numbers]
    rows, columns = np.array(cells, np.int32).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(cells), np.float32), (rows, columns)), (len(texts), len(numbers)))
