"""Giving each token its class, from the word lists."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from clinsift.jobs.medications.reading.hidden_names import with_hidden_names, with_product_words
from clinsift.jobs.medications.reading.kinds import KINDS, Kind, Scan
from clinsift.jobs.medications.reading.settling import settle
from clinsift.terms.lexicon import Lexicon
from clinsift.text.language import Language
from clinsift.text.memo import WordMemo
from clinsift.text.numbers import NumberWords
from clinsift.text.phrases import PhraseTable
from clinsift.text.resources import ResourceError
from clinsift.text.sentences import after_marker, line_breaks
from clinsift.text.tokens import Tokens

Meaning = tuple[str, Any]  # a class and a value

_TRAITS = 4
_NUMBER, _PERIOD, _DAY = r"\d+(\.\d+)?", "(min|h|d|wk|mo|a)", "(mon|tue|wed|thu|fri|sat|sun)"
# What the value of a row in `dosage.tsv` must be, for the classes whose values are computed with.
_VALUES = {
    **dict.fromkeys(("number", "roman", "tens", "scale", "fraction", "count_times", "other"), _NUMBER),
    **dict.fromkeys(("period", "daily", "periodic"), rf"(\d+ )?{_PERIOD}"),
    **dict.fromkeys(("weekday", "short_weekday"), f"{_DAY}( {_DAY})*"),
    **dict.fromkeys(("unit", "basis", "form", "route"), ".+"),
    "frequency": rf"\d+/\d+ {_PERIOD}",
    "when": "morning|noon|afternoon|evening|night",
    "clock": "morning|evening",
}
_LISTED_KINDS = {name.lower() for name in KINDS} - {"plain", "continued", "digits", "date", "drug", "condition"}


class Scanner:
    """Most phrases are one word, and those are looked up all at once. The longer ones are then laid over them."""

    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        self._language, self._lexicon = language, lexicon
        self._listed_kinds, self._values = dict[str, str](), dict[str, Any]()
        self._traits = WordMemo(self._traits_of)
        self._phrases: PhraseTable[Meaning] = PhraseTable()
        for key, (kind, value) in dict(_listed(language, lexicon)).items():
            if len(key) == 1:
                self._listed_kinds[key[0]] = kind
                if value:
                    self._values[key[0]] = value
            elif key:
                self._phrases.add(key, (kind, value))
        self._second_words = self._phrases.second_words()
        # The brands that lose their ending and meet a dosage word: "Разо" and "раз".
        self._shadowed = frozenset(
            norm
            for norm, kind in self._listed_kinds.items()
            if kind not in (Kind.DRUG, Kind.CONDITION) and (term := lexicon.terms.get((norm,)))
            if term.kind == "brand" and term.name.lower() != norm
        )

    def scan(self, tokens: Tokens) -> Scan:
        norms, word_values = tokens.norms, self._values
        traits = "".join(map(self._traits.__getitem__, norms))
        _, has_value, opens, follows = np.frombuffer(traits.encode(), np.uint8).reshape(-1, _TRAITS).T
        kinds = bytearray(traits[::_TRAITS], "ascii")
        values = {at: word_values[norms[at]] for at in has_value.nonzero()[0].tolist()}
        openings = (opens[:-1] & follows[1:]).nonzero()[0].tolist()
        self._mark_phrases(tokens, self._phrases.find(norms, 0, len(norms), openings), kinds, values)
        for at in tokens.places(self._shadowed):
            term = self._lexicon.terms[norms[at],]
            is_counted = at > 0 and norms[at - 1].isdecimal() and tokens.words[at].islower()
            if tokens.words[at].lower() == term.name.lower() and not is_counted and kinds[at] != ord(Kind.CONTINUED):
                kinds[at], values[at] = ord(Kind.DRUG), term._replace(ambiguous=False)
        scan = with_hidden_names(tokens, Scan(kinds.decode(), values), self._lexicon, bool(self._language.normalise))
        return settle(self._language, tokens, with_product_words(tokens, scan, self._language))

    def _traits_of(self, norm: str) -> str:
        """The word's class, and whether it has a value, may open a phrase, and may be the second word of one."""
        kind = self._listed_kinds.get(norm) or (Kind.DIGITS if norm[-1].isdecimal() else Kind.PLAIN)
        return kind + chr(norm in self._values) + chr(self._phrases.opens(norm)) + chr(norm in self._second_words)

    def _mark_phrases(
        self, tokens: Tokens, phrases: Iterator[tuple[int, int, Meaning]], kinds: bytearray, values: dict[int, Any]
    ) -> None:
        """A phrase may wrap ("folic / acid"), but must not join two items of a list ("vitamin D / 3. senna")."""
        for start, end, (kind, value) in phrases:
            later = range(start + 1, end)
            wraps = not "".join(tokens.gaps[start + 1 : end]).isprintable()
            if wraps and (cut := next((at for at in later if self._opens_item(tokens, at)), 0)):
                self._mark_phrases(tokens, self._phrases.find(tokens.norms, start, cut), kinds, values)
                self._mark_phrases(tokens, self._phrases.find(tokens.norms, cut, end), kinds, values)
                continue
            kinds[start], values[start] = ord(kind), value
            for at in later:
                kinds[at] = ord(Kind.CONTINUED)
                values.pop(at, None)

    def _opens_item(self, tokens: Tokens, i: int) -> bool:
        breaks = line_breaks(tokens.gaps[i])
        return breaks > 0 and (breaks > 1 or after_marker(tokens, i) != i or (tokens.norms[i],) in self._lexicon.terms)


def _listed(language: Language, lexicon: Lexicon) -> Iterator[tuple[tuple[str, ...], Meaning]]:
    """Where a phrase is on two lists the later one wins: "OD" is a frequency before it is an overdose."""
    for topics, names in language.resources.rows("conditions.tsv"):
        meaning = (Kind.CONDITION, frozenset(topics.split("|")))
        yield from ((language.key(name), meaning) for name in names.split("|"))
    yield from ((key, (Kind.DRUG, term)) for key, term in (lexicon.variants | lexicon.terms).items())
    for word, number in NumberWords(language).values.items():
        yield (word,), (Kind.NUMBER if number < 20 else Kind.TENS if number < 1000 else Kind.SCALE, str(number))
    for kind, value, phrases in language.resources.rows("dosage.tsv", _LISTED_KINDS):
        if not re.fullmatch(_VALUES.get(kind, ".*"), value):
            raise ResourceError(f"{language.folder / 'dosage.tsv'}: {value!r} is no value for the kind {kind}.")
        yield from ((language.key(phrase), (KINDS[kind.upper()], value)) for phrase in phrases.split("|"))
