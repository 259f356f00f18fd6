"""How certifiers write: turning text into terms, whatever its case, accents, endings and abbreviations."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, pairwise
from operator import ne

from clinsift.jobs.causes.fields import without_accents
from clinsift.text.characters import visible, with_line_breaks
from clinsift.text.language import Language
from clinsift.text.phrases import PhraseTable
from clinsift.text.resources import ResourceError
from clinsift.text.tokens import Tokens, tokenize
from clinsift.text.wrapping import NARROWEST

Terms = tuple[str, ...]
Lists = Mapping[str, Sequence[str]]

# The lists that decide what the terms of a phrase are. A model keeps those that it was trained with.
MODEL_LISTS = ("spelling", "endings", "stop", "synonyms")

WORD, STOP, MARK, TIME = "word", "stop", "mark", "time"
_ROLES = (STOP, "aside", TIME, "and", "with", "due_to", "causing", "negation", "denial")
_LISTS = (
    *("spelling", "endings", *_ROLES, "or", "short_time", "test_result", "provisional", "years", "history", "past"),
    *("neutral", "hedges", "weak", "filler", "sites", "qualifiers", "of_infection", "epidemics", "natural"),
    *("metastasis", "spread", "towards", "histology", "intents", "poisoning", "any_drug", "of_drugs", "use", "acute"),
    *("siteless", "cancer", "off", "down_from", "beside", "onto", "measures"),
)
_SIGNS = {**dict.fromkeys(",;.:/\\|()[]\n•", MARK), "+": "and", "&": "and", ">": "causing", "→": "causing"}
_INNER_SIGNS = frozenset("./")
_TUMOUR_STAGE = re.compile(r"\b[cpyср]{0,2}[TТ][0-4xXхХ][a-d]? ?[cp]?N[0-3xXхХ][a-c]?(?: ?[cp]?[MМ][01xXхХ][a-c]?)?\b")
_SHORTEST_STEM = 3
_LABEL_WIDTH = 5
# Every negation reads as this one term, so that "without bleeding" differs from "with bleeding".
_WITHOUT = ("¬",)


@dataclass(slots=True)
class Unit:
    """A word, a set phrase or a sign. `stems` are what was written, and `terms` what it means."""

    role: str
    stems: Terms
    terms: Terms
    start: int
    end: int
    sign: str = ""


def word_lists(language: Language) -> dict[str, list[str]]:
    """Read a language's lists. Each synonym is kept as `variant>word`."""
    lists = language.resources.lists("causes/words.tsv", _LISTS, "|")
    if empty := [name for name in ("poisoning", "metastasis", "cancer") if not lists[name]]:
        raise ResourceError(f"{language.folder}/causes/words.tsv: needs a word in the list {empty[0]}.")
    rows = language.resources.rows("causes/synonyms.tsv")
    return lists | {"synonyms": [f"{variant}>{word}" for word, variants in rows for variant in variants.split("|")]}


class Wording:
    def __init__(self, lists: Lists) -> None:
        self.lists = lists
        self._spellings = [rule.partition(">")[::2] for rule in lists["spelling"]]
        self._endings = sorted({self._folded(ending) for ending in lists["endings"]}, key=len, reverse=True)
        self.stem = lru_cache(maxsize=1 << 16)(self._stem)
        self._kept = lru_cache(maxsize=1 << 16)(self._kept_stem)
        self._phrases: PhraseTable[tuple[str, Terms]] = PhraseTable()
        self.known_stems: set[str] = set()
        self._negations = set(map(self.stems, lists["negation"]))
        self._short_times = set(map(self.stems, lists["short_time"]))  # units only after a number, as in "48 h"
        self._units_of_measure = self._short_times.union(map(self.stems, (*lists["measures"], *lists[TIME])))
        for role in _ROLES:
            for phrase in lists[role]:
                stems = self.stems(phrase)
                terms = {"negation": _WITHOUT, "denial": stems}.get(role, ())
                self._add(stems, STOP if role == "aside" else role, terms)
        for variant, _, word in (synonym.partition(">") for synonym in lists["synonyms"]):
            meaning = (self.stem(part) for part in word.split() if part not in lists[STOP] or len(part) == 1)
            self._add(self.stems(variant) or (variant,), WORD, tuple(meaning))

    @cached_property
    def idle(self) -> frozenset[str]:
        """The terms that seldom bear on a category."""
        return self.term_set("neutral", "hedges", "past", "weak")

    def stems(self, text: str) -> Terms:
        return tuple([self.stem(norm) for norm in tokenize(text).norms if norm[0].isalnum()])

    def terms(self, text: str) -> Terms:
        return terms_of(self.units(text))

    def term_set(self, *names: str) -> frozenset[str]:
        """The terms of the named lists' entries that have just one."""
        meanings = (self.terms(entry) for name in names for entry in self.lists[name])
        return frozenset(terms[0] for terms in meanings if len(terms) == 1)

    def pattern(self, name: str) -> re.Pattern[str]:
        """Finds the named list's entries as they are written, with the small words that terms leave out."""
        words = "|".join(map(re.escape, self.lists[name])) or "(?!)"
        return re.compile(rf"\b(?:{words})\b(?!'s\b)", re.IGNORECASE)

    def opens_with_unit(self, text: str) -> bool:
        return self.stems(text)[:1] in self._units_of_measure

    def coded_terms(self, name: str) -> dict[str, str]:
        """Read a list whose entries are `word>code`."""
        return {self.terms(word)[-1]: code for word, code in (entry.split(">") for entry in self.lists[name])}

    def units(self, text: str) -> list[Unit]:
        return self._units(*self._words(text))

    def repaired_units(self, text: str, repair: Callable[[str], str]) -> tuple[list[Unit], list[int]]:
        """Also return where each repaired word starts."""
        written, starts, ends = self._words(text)
        stems = list(map(repair, written))
        repaired = [] if stems == written else list(compress(starts, map(ne, stems, written)))
        return self._units(stems, starts, ends), repaired

    def _words(self, text: str) -> tuple[list[str], Sequence[int], Sequence[int]]:
        """The stems of the words and the signs that matter, with their starts and ends."""
        tokens = tokenize(_without_stage(on_one_line(text)))
        stems = list(map(self._kept, tokens.norms))
        if "" not in stems:
            return stems, tokens.starts, tokens.ends
        before = ""
        for at, norm in enumerate(tokens.norms):
            if norm in _INNER_SIGNS and not _is_inside_term(tokens, at, before):
                stems[at] = norm
            elif norm == "-" and tokens.gaps[at] and any(tokens.gaps[at + 1 : at + 2]):
                stems[at] = ","
            before = stems[at] or before
        return list(filter(None, stems)), list(compress(tokens.starts, stems)), list(compress(tokens.ends, stems))

    def _kept_stem(self, norm: str) -> str:
        """Empty for a sign that does not matter, or that only does in some places."""
        return self.stem(norm) if norm[0].isalnum() or norm == "#" or norm in _SIGNS.keys() - _INNER_SIGNS else ""

    def _units(self, stems: list[str], starts: Sequence[int], ends: Sequence[int]) -> list[Unit]:
        known = {first: (stop, meaning) for first, stop, meaning in self._phrases.find(stems, 0, len(stems))}
        units, stop = [], 0
        for first, stem in enumerate(stems):
            if first < stop:
                continue
            if first in known:
                stop, (role, terms) = known[first]
                # A denial that is also listed as a negation ("unlikely") is one when a word follows it.
                if role == "denial" and terms in self._negations and stop < len(stems):
                    following = known[stop][1][0] if stop in known else _SIGNS.get(stems[stop], WORD)
                    role, terms = ("negation", _WITHOUT) if following == WORD else (role, terms)
                units.append(Unit(role, tuple(stems[first:stop]), terms, starts[first], ends[stop - 1]))
            elif stem in _SIGNS:
                units.append(Unit(_SIGNS[stem], (), (), starts[first], ends[first], stem))
            else:
                units.append(Unit(WORD, own := (stem,), own, starts[first], ends[first]))
        return _without_intervals(units, self._short_times)

    def _add(self, stems: Terms, role: str, terms: Terms) -> None:
        self._phrases.add(stems, (role, terms))
        self.known_stems.update(stems)

    def _folded(self, word: str) -> str:
        word = without_accents(word)
        for old, new in self._spellings:
            word = word.replace(old, new)
        return word

    def _stem(self, word: str) -> str:
        if len(word) < _SHORTEST_STEM and word.isascii():
            return word
        word = self._folded(word) or word
        for ending in self._endings:
            if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM:
                return word[: -len(ending)]
        return word


def on_one_line(text: str) -> str:
    """Return the text at the same offsets, with a semicolon for each line break, or a space if it only wraps."""
    text = with_line_breaks(text)
    if "\n" not in text:
        return text
    lines, pieces = text.split("\n"), []
    for line, following in pairwise(lines):
        above, word = visible(line).rstrip(), "".join(visible(following).split()[:1])
        is_full = len(above) + len(word) >= NARROWEST - _LABEL_WIDTH
        opens_item = not word or word[0] in "-*•" or (word.istitle() and len(above.rpartition(" ")[2]) > 3)
        pieces += [line, " " if is_full and not opens_item else ";"]
    return "".join(pieces) + lines[-1]


def _without_stage(text: str) -> str:
    return _TUMOUR_STAGE.sub(lambda stage: " " * len(stage[0]), text) if "N" in text else text


def terms_of(units: Sequence[Unit]) -> Terms:
    terms: list[str] = []
    for unit in units:  # twice as fast as a comprehension
        terms += unit.terms
    return tuple(terms)


def stems_of(units: Sequence[Unit]) -> Terms:
    stems: list[str] = []
    for unit in units:
        stems += unit.stems
    return tuple(stems)


def _is_inside_term(tokens: Tokens, at: int, before: str) -> bool:
    """The dot of "E. coli" and the slash of "s/p" or "AC/FA" do not part two causes."""
    if not before.isalnum():
        return False
    if tokens.norms[at] == ".":
        following = "".join(tokens.words[at + 1 : at + 2])
        return len(before) == 1 and before.isalpha() and following[:1].islower()
    return len(before) == 1 or before == "ac"


def _without_intervals(units: list[Unit], short_times: Set[Terms]) -> list[Unit]:
    """Blank dates, and the number that goes with a unit of time."""
    for at, unit in enumerate(units):
        if unit.role == WORD and unit.stems[0][0].isdigit() and len(unit.stems) == 1:
            is_date = len(unit.stems[0]) >= 4 and not (len(unit.stems[0]) == 5 and unit.stems[0].isdigit())
            if stems_of(units[at + 1 : at + 2]) in short_times and not terms_of(units[at + 2 : at + 3]):
                units[at + 1].role, units[at + 1].terms = TIME, ()
            if is_date or (at + 1 < len(units) and units[at + 1].role == TIME):
                unit.role = TIME
    return [unit for unit in units if unit.role != TIME]
