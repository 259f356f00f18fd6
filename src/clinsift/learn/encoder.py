"""Token features as numbers, for the training libraries."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from clinsift.features.tokens import TokenGroup
from clinsift.learn.emissions import EDGE, Sequences, window_reach
from clinsift.learn.tagger import OUTSIDE


class WindowEncoder:
    """Numbers each feature at each place of the window, as `feature * width + place`."""

    def __init__(self, groups: Sequence[TokenGroup], features: Sequence[str]) -> None:
        self.reach = window_reach(groups)
        self.width = 2 * self.reach + 1
        self._rows = {name: row for row, name in enumerate(features)}
        self._groups = groups
        self._cache: dict[tuple[str, Hashable], list[list[str]]] = {}

    def sentences(self, text: Sequences) -> Iterator[list[list[str]]]:
        """Yield each sentence as its tokens' numbers, in the text form that CRFsuite takes."""
        columns = dict.fromkeys(group.column for group in self._groups)
        encoded = [[self._symbol(name, symbol) for symbol in text.columns[name]] for name in columns]
        edge = self._rows[EDGE] * self.width
        for first, stop in pairwise(text.bounds):
            sentence = []
            for token in range(first, stop):
                attributes: list[str] = []
                for place, neighbour in enumerate(range(token - self.reach, token + self.reach + 1)):
                    if first <= neighbour < stop:
                        for column in encoded:
                            attributes += column[neighbour][place]
                    else:
                        attributes.append(str(edge + place))
                sentence.append(attributes)
            yield sentence

    def _symbol(self, column: str, symbol: Hashable) -> list[list[str]]:
        if (column, symbol) not in self._cache:
            places: list[list[str]] = [[] for _ in range(self.width)]
            for group in self._groups:
                for name in group.describe(symbol) if group.column == column else ():
                    for place in range(self.reach - group.reach, self.reach + group.reach + 1):
                        if name in self._rows:
                            places[place].append(str(self._rows[name] * self.width + place))
            self._cache[column, symbol] = places
        return self._cache[column, symbol]


def vocabulary(groups: Sequence[TokenGroup], texts: Sequence[Sequences], tags: Sequence[Sequence[str]]) -> list[str]:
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
            labelled = (symbol for symbol, tag in zip(column, text_tags, strict=True) if tag[0] != OUTSIDE)
            kept.update(name for symbol in labelled for name in described[symbol])
    return sorted(kept.union(name for name, count in documents.items() if count >= 2))
