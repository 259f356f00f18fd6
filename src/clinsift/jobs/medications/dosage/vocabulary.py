"""The listed words around the pieces of an order. The English `orders.tsv` names and explains the lists."""

import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from clinsift.text.language import Language
from clinsift.text.resources import Resources

_LISTS = tuple(Resources(files("clinsift.lang") / "en").lists("orders.tsv", None))
_LISTS_IN_WORDS_TSV = (
    "change", "clause_joints", "clause_openers", "conditional", "date_leads", "delays", "dose_nouns", "exceptions",
    "next_step", "night_after_dose", "not_medicine", "order_words", "other_activities", "part_links", "salts",
    "stop_orders", "suffixes",
)  # fmt: skip
_LINKING = ("next_step", "change", "limit")
_SHORTEST_MISSPELT = 4
_ANYWHERE = 1_000_000


class Words:
    """Some words, the last of which stands next to a piece. A list may name a pair of words."""

    def __init__(self, words: tuple[str, ...], lists_of: dict[str, list[str]]) -> None:
        self.words, self._distances = words, dict[str, int]()
        before, distance = "", len(words)
        for word in words:
            for name in (*lists_of.get(word, ()), *lists_of.get(f"{before}_{word}", ())):
                self._distances[name] = distance
            before, distance = word, distance - 1

    def __len__(self) -> int:
        return len(self.words)

    def say(self, meaning: str, within: int = _ANYWHERE) -> bool:
        """Whether one of the last words is on this list."""
        return self._distances.get(meaning, _ANYWHERE + 1) <= within


class Vocabulary:
    def __init__(self, language: Language) -> None:
        self._language = language
        lists = language.word_lists("orders.tsv", _LISTS) | {name: language.words[name] for name in _LISTS_IN_WORDS_TSV}
        self.lists_of: dict[str, list[str]] = {}
        for name, words in lists.items():
            for word in words:
                self.lists_of.setdefault(word, []).append(name)
        self.episode_leads = lists["episode_leads"]
        self.levels, self.alternating = lists["levels"], lists["alternating"]
        self.changing = lists["change"] | lists["dose_nouns"] | lists["next_step"]
        # Without its ending, "более" is "боль".
        self.as_written = language.resources.lists("orders.tsv", _LISTS)
        self.is_misspelt = lru_cache(maxsize=4096)(self._is_misspelt)
        self._words = lru_cache(maxsize=4096)(lambda words: Words(words, self.lists_of))

    def words(self, norms: Sequence[str]) -> Words:
        return self._words(tuple(norms))

    def _is_misspelt(self, word: str) -> bool:
        """Whether a word that no list has is one slip away from a word of dosage: "dialy", "evry"."""
        norm, known = self._language.norm(word), self._dosage_words
        if len(word) < _SHORTEST_MISSPELT or norm in self.lists_of or norm in known:
            return False
        near = (process.extract(form, known, scorer=OSA.distance, score_cutoff=1) for form in {word.lower(), norm})
        return any(other[0] == norm[0] and len(other) > _SHORTEST_MISSPELT for other, _, _ in chain(*near))

    @cached_property
    def _dosage_words(self) -> frozenset[str]:
        """They are kept as written too, since a slip may hide a word's ending."""
        resources = self._language.resources
        rows = [*resources.rows("dosage.tsv"), *resources.rows("numbers.tsv")]
        rows += (row for table in ("words.tsv", "orders.tsv") for row in resources.rows(table) if row[0] in _LINKING)
        written = {word for row in rows for word in re.split("[ |_]", row[-1]) if word}
        return frozenset({*written, *map(self._language.norm, written)})


vocabulary_of = cache(Vocabulary)
