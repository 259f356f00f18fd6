"""A note made ready for the learned stages: tokens, sentences, sections, and hits of word lists and patterns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clinsift.core import Document
from clinsift.features.pairs import TokenSpan
from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.sections import Section, SectionFinder
from clinsift.lang import Language
from clinsift.lang.sentences import MAX_SENTENCE_TOKENS, after_marker, line_breaks, split_sentences
from clinsift.lang.tokens import Tokens
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.phrases import PhraseTable
from clinsift.terms.term import Term

DRUG_HITS = frozenset({"drug", "drug?", "class", "class?"})
_HIT_LABELS: dict[str | None, str] = {**{name: name for name in grammar.HIT.groupindex}, "lasting": "duration"}


@dataclass(frozen=True, slots=True)
class Note:
    """`letters` has a letter of the dosage grammar per token, and `values` the meaning of the phrase that starts there.

    `bounds` holds the first token of each sentence and then the number of tokens; `sections` has one per sentence.
    `hits` do not overlap and are in text order.
    """

    document: Document
    language: Language
    tokens: Tokens
    letters: str
    values: dict[int, Any]
    bounds: list[int]
    sections: list[Section]
    hits: list[TokenSpan]

    def sentence_of(self, token: int) -> int:
        return bisect_right(self.bounds, token) - 1

    def hits_within(self, first: int, stop: int) -> list[TokenSpan]:
        """The hits that overlap a token range."""
        low = bisect_right(self.hits, first, key=lambda hit: hit.stop)
        return self.hits[low : bisect_left(self.hits, (stop,), low)]


def _mend_decimals(tokens: Tokens, letters: list[str]) -> None:
    """Mark the comma of "1, 5 мг" as a decimal point, where the number follows a name or a lead word."""
    for found in re.finditer("(?<=[D_i])njn(?=[uf])", "".join(letters)):
        if tokens.norms[found.start() + 1] == "," and len(tokens.norms[found.end() - 1]) <= 2:
            letters[found.start() + 1] = grammar.LETTERS["point"]


class NoteReader:
    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        self.language, self.lexicon = language, lexicon
        self.sections = SectionFinder(language)
        self._trimmings = language.words["salts"] | language.words["suffixes"]
        self._phrases: PhraseTable[tuple[str, Any]] = PhraseTable()
        # Where a phrase is on two lists the later one wins: "OD" is a frequency before it is an overdose.
        for topics, names in language.rows("conditions.tsv"):
            meaning = ("c", frozenset(topics.split("|")))
            for key in map(language.key, names.split("|")):
                self._phrases.add(key, meaning)
        for key, term in lexicon.terms.items():
            self._phrases.add(key, ("D", term))
        for kind, value, phrases in language.rows("dosage.tsv"):
            for phrase in phrases.split("|"):
                self._phrases.add(language.key(phrase), (grammar.LETTERS[kind], value))

    def read(self, document: Document) -> Note:
        tokens = self.language.tokenize(document.text)
        letters = ["n" if norm[-1].isdecimal() else grammar.PLAIN for norm in tokens.norms]
        values: dict[int, Any] = {}
        joined: set[int] = set()
        listed: list[tuple[int, int]] = []
        for first, stop, (letter, value) in self._phrases_within_lines(tokens, 0, len(tokens)):
            letters[first], values[first] = letter, value
            if stop > first + 1:
                letters[first + 1 : stop] = grammar.CONTINUED * (stop - first - 1)
                joined.update(range(first + 1, stop))
            if letter in "Dcrf":
                listed.append((first, stop))
            elif letter in "iwAT":
                self._settle_short_timing(tokens, first, letters, values)
        if self.language.decimal_comma:
            _mend_decimals(tokens, letters)
        drug_starts = {first for first, _ in listed if letters[first] == "D"}
        bounds = split_sentences(tokens, self.language, joined=joined, openers=drug_starts)
        spelling = "".join(letters)
        bounds = self._with_sigs_joined(tokens, spelling, bounds)
        hits = self._hits(tokens, spelling, values, listed, bounds)
        sections = self.sections.find(tokens, bounds, spelling, document.section)
        return Note(document, self.language, tokens, spelling, values, bounds, sections, hits)

    def _phrases_within_lines(
        self, tokens: Tokens, first: int, stop: int
    ) -> Iterator[tuple[int, int, tuple[str, Any]]]:
        """A phrase may wrap ("folic / acid"), but must not join two items of a list ("vitamin D / 3. senna")."""
        for found in self._phrases.find(tokens.norms, first, stop):
            start, end, _ = found
            if end > start + 1 and (cut := next((i for i in range(start + 1, end) if self._opens_item(tokens, i)), 0)):
                yield from self._phrases_within_lines(tokens, start, cut)
                yield from self._phrases_within_lines(tokens, cut, end)
            else:
                yield found

    def _opens_item(self, tokens: Tokens, i: int) -> bool:
        breaks = line_breaks(tokens.gaps[i])
        return breaks > 0 and (breaks > 1 or after_marker(tokens, i) != i or (tokens.norms[i],) in self.lexicon.terms)

    def _with_sigs_joined(self, tokens: Tokens, letters: str, bounds: list[int]) -> list[int]:
        """Join "Sig: two tablets daily" to the line that names the drug."""
        openers, kept = self.language.words["sig_openers"], bounds[:1]
        for first, stop in zip(bounds[1:], bounds[2:], strict=False):
            continues = (
                tokens.norms[first] in openers and "D" not in letters[first:stop] and "D" in letters[kept[-1] : first]
            )
            if not continues or line_breaks(tokens.gaps[first]) > 1 or stop - kept[-1] > MAX_SENTENCE_TOKENS:
                kept.append(first)
        return kept + bounds[1:][-1:]

    def _settle_short_timing(self, tokens: Tokens, i: int, letters: list[str], values: dict[int, Any]) -> None:
        """Tell the abbreviations from the words: "20 mg ON" is at night, and "I am" is no morning."""
        norm = tokens.norms[i]
        if norm in self.language.words["night_after_dose"] and i and letters[i - 1] in "ufrnD":
            ends = i + 1 == len(tokens) or tokens.gaps[i + 1] not in ("", " ") or tokens.norms[i + 1] in ".,;()"
            if ends or (tokens.words[i].isupper() and not tokens.text_of(i - 1, i + 2).isupper()):
                letters[i], values[i] = "w", "night"
        elif letters[i] == "T":
            following = tokens.norms[i + 1 : i + 2]
            if not self.language.words["clause_openers"].isdisjoint(following):  # "once she can swallow"
                letters[i] = grammar.PLAIN
        elif i and f"{tokens.norms[i - 1]}_{norm}" in self.language.words["not_timing"]:
            letters[i] = grammar.PLAIN

    def _hits(
        self, tokens: Tokens, letters: str, values: dict[int, Any], listed: list[tuple[int, int]], bounds: list[int]
    ) -> list[TokenSpan]:
        hits = [
            TokenSpan(*found.span(found.lastgroup or 0), _HIT_LABELS[found.lastgroup], source="pattern")
            for first, stop in zip(bounds, bounds[1:], strict=False)
            for found in grammar.HIT.finditer(letters, after_marker(tokens, first), stop)
        ]
        named: list[TokenSpan] = []
        for first, stop in listed:
            if named and first < named[-1].stop:
                continue
            if letters[first] == "D":
                self._add_drug(named, tokens, letters, values, first, stop)
            elif letters[first] == "c":
                named.append(self._condition(tokens, letters, values, first, stop, named[-1].stop if named else 0))
            else:
                named.append(TokenSpan(first, stop, "route" if letters[first] == "r" else "form", source="pattern"))
        return sorted(hits + named)

    def _add_drug(
        self, named: list[TokenSpan], tokens: Tokens, letters: str, values: dict[int, Any], first: int, stop: int
    ) -> None:
        """Add a name with its salt and suffix, joined to the name before it if the two make a known combination."""
        term: Term = values[first]
        norms = tokens.norms
        while stop < len(norms) and not line_breaks(tokens.gaps[stop]):
            after = stop + (norms[stop] == "-" and not tokens.gaps[stop] and stop + 1 < len(norms))
            if term.kind == "class":
                fits = letters[after] == "M"
            else:
                fits = norms[after] in self._trimmings and letters[after + 1 : after + 2] != grammar.CONTINUED
            if not fits:
                break
            stop = after + 1
        if named and named[-1].label in DRUG_HITS and norms[named[-1].stop : first] in (["-"], ["/"]):
            earlier = values[named[-1].first]
            if isinstance(earlier, Term) and (combined := self.lexicon.combination(earlier, term)):
                first, term = named.pop().first, combined
                values[first] = term
        prefix = max(first - 2, named[-1].stop if named else 0)
        if "_".join(norms[prefix:first]) in self.language.words["name_prefixes"]:
            first, values[prefix] = prefix, term
        label = ("class" if term.kind == "class" else "drug") + "?" * term.ambiguous
        named.append(TokenSpan(first, stop, label, source="pattern"))

    def _condition(
        self, tokens: Tokens, letters: str, values: dict[int, Any], first: int, stop: int, floor: int
    ) -> TokenSpan:
        """Return a condition with its side, site and severity, or the drug it names ("pain medication")."""
        if letters[stop : stop + 1] == "M" and not line_breaks(tokens.gaps[stop]):
            values[first] = Term(tokens.text_of(first, stop + 1), "class", (), treats=values[first])
            return TokenSpan(first, stop + 1, "class", source="pattern")
        topics, modifiers = values[first], self.language.words["modifiers"]
        while first > floor and tokens.norms[first - 1] in modifiers and tokens.gaps[first] == " ":
            first -= 1
        values[first] = topics
        return TokenSpan(first, stop, "condition", source="pattern")
