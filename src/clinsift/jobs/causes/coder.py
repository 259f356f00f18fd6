"""The default coder: split a line, look its causes up, and rank codes for the rest."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from clinsift.core import Span
from clinsift.jobs.causes.dictionary import Dictionary, Entry
from clinsift.jobs.causes.ranker import Ranker, Ranking
from clinsift.jobs.causes.records import Alternative
from clinsift.jobs.causes.relations import built_in_relations
from clinsift.jobs.causes.spelling import Speller
from clinsift.jobs.causes.splitting import Piece, Splitter
from clinsift.jobs.causes.wording import WORD, Terms, Unit, Wording, terms_of
from clinsift.lang import Language
from clinsift.terms.term import TermList

MECHANISM = "mechanism"  # the source of an external cause that an injury's wording implies
SURE_OF_CATEGORY = 0.97
SURE_OF_CODE = 0.6
_LEAST_CHANCE = 0.1
_LEAST_CHANCE_OF_NEW_WORD = 0.25
_LONG_WORD = 7
_ALTERNATIVES = 3
_DICTIONARY_SCORE = 0.99
_REPAIRED_SCORE = 0.96
_GUESSED_CUT_SCORE = 0.8
# How many coders' decisions our dictionary's entry is worth.
_ENTRY_VOTES = 4
_AGREEMENT = 0.9
_MOST_PIECES_AS_ONE = 3
_MOST_REMEMBERED = 50_000


class Finding(NamedTuple):
    """A cause within a line. It is due to the findings of a greater `level`."""

    spans: tuple[Span, ...]
    level: int
    source: str
    code: str | None
    score: float
    alternatives: tuple[Alternative, ...] = ()
    review: tuple[str, ...] = ()


class Reading(NamedTuple):
    """A line's pieces. `whole` holds its terms if it might be one cause after all."""

    pieces: list[Piece]
    repaired: list[int]  # where repaired words start
    whole: Terms | None


class Coder:
    def __init__(self, wording: Wording, ranker: Ranker, language: Language, terms: Sequence[TermList]) -> None:
        self.wording, self.ranker = wording, ranker
        self._dictionary = Dictionary(wording, language, terms)
        self._splitter = Splitter(wording, self._dictionary, self._is_one_condition)
        self._idle = wording.term_set("neutral", "weak")
        self._filler = wording.term_set("filler")
        self._plain = self._filler | self._idle
        everyday = wording.known_stems | self._dictionary.terms | self._plain
        self._speller = Speller(ranker.candidates.vocabulary.terms, everyday)
        self._sets, self._mechanisms = built_in_relations().sets, wording.coded_terms("mechanisms")
        self._rankings: dict[Terms, Ranking] = {}
        self._observed = lru_cache(maxsize=1 << 14)(ranker.observed)

    def to_parts(self) -> dict[str, Any]:
        return self.ranker.to_parts()

    def code_lines(self, lines: Sequence[str]) -> list[list[Finding]]:
        findings: list[list[Finding]] = []
        readings: dict[int, Reading] = {}  # only those that wait for the ranker are kept
        for number, reading in enumerate(map(self._read, lines)):
            is_settled = all(piece.entry for piece in reading.pieces)
            findings.append(self._findings(reading, {}) if is_settled else [])
            if not is_settled:
                readings[number] = reading
        wanted = [piece.terms for reading in readings.values() for piece in reading.pieces if not piece.entry]
        rankings = self._rankings_of(wanted + [reading.whole for reading in readings.values() if reading.whole])
        for number, reading in readings.items():
            findings[number] = self._findings(reading, rankings)
        return findings

    def _rankings_of(self, phrases: Sequence[Terms]) -> dict[Terms, Ranking]:
        """A full cache is replaced, not emptied, since another thread may be reading it."""
        if len(self._rankings) > _MOST_REMEMBERED:
            self._rankings = {}
        rankings = self._rankings
        new = [phrase for phrase in dict.fromkeys(phrases) if phrase not in rankings]
        rankings.update(zip(new, self.ranker.rank(new), strict=True))
        return rankings

    def _is_one_condition(self, terms: Terms) -> bool:
        return any(code not in self._sets["asterisk"] for code in self.ranker.known_codes(terms))

    def _read(self, line: str) -> Reading:
        units, repaired = self.wording.units(line), []
        unknown = [unit for unit in units if unit.role == WORD and unit.stems[0] not in self._speller.known]
        if unknown and (repaired := [u.start for u in unknown if self._speller.repaired(u.stems[0]) != u.stems[0]]):
            units = self.wording.units(line, self._speller.repaired)
        pieces = self._splitter.split(units)
        is_open = len(pieces) <= _MOST_PIECES_AS_ONE and not all(piece.entry for piece in pieces)
        return Reading(pieces, repaired, self._whole(units, pieces) if is_open else None)

    def _whole(self, units: list[Unit], pieces: list[Piece]) -> Terms | None:
        terms = terms_of(units)
        if terms == pieces[0].terms or any(piece.shared for piece in pieces) or not self._codes_with_all(terms):
            return None
        return terms

    def _codes_with_all(self, terms: Terms) -> frozenset[str]:
        fewest, *others = sorted((self.ranker.codes_with(term) for term in set(terms) - self._idle or terms), key=len)
        return fewest.intersection(*others)

    def _findings(self, reading: Reading, rankings: dict[Terms, Ranking]) -> list[Finding]:
        pieces = reading.pieces
        # One code has seen every word, as with "anaemia due to lack of iron".
        ranking = rankings[reading.whole] if reading.whole else []
        if reading.whole and _category_chance(ranking) > 0.5 and ranking[0][0] in self._codes_with_all(reading.whole):
            spans = [span for piece in pieces for span in piece.spans]
            return [ranked((Span(min(spans).start, max(spans).end),), 0, ranking)]
        findings = [
            self._looked_up(piece, piece.entry, reading.repaired)
            if piece.entry
            else self._ranked(piece, rankings[piece.terms])
            for piece in pieces
        ]
        if not self._mechanisms.keys().isdisjoint(term for piece in pieces for term in piece.terms):
            findings = [
                own for piece, found in zip(pieces, findings, strict=True) for own in self._with_mechanism(piece, found)
            ]
        return findings

    def _with_mechanism(self, piece: Piece, finding: Finding) -> list[Finding]:
        """A gunshot wound is both an injury and its external cause, and COVID-19 pneumonia is due to COVID-19."""
        external = next(filter(None, map(self._mechanisms.get, piece.terms)), None)
        if external and finding.code and finding.code in self._sets["injury"]:
            return [finding, Finding(finding.spans, finding.level, MECHANISM, external, finding.score)]
        if external and external[0] == "U" and not (finding.code or "U").startswith("U"):
            return [finding, finding._replace(level=finding.level + 1, code=external, alternatives=())]
        return [finding]

    def _looked_up(self, piece: Piece, entry: Entry, repaired: Sequence[int]) -> Finding:
        spans = piece.spans
        is_repaired = any(start <= at < end for at in repaired[:100] for start, end in spans)
        source, score = ("spelling", _REPAIRED_SCORE) if is_repaired else ("dictionary", _DICTIONARY_SCORE)
        if piece.is_guessed_cut:
            doubt = ("causes without a separator were cut apart",)
            return Finding(spans, piece.level, source, entry.code, _GUESSED_CUT_SCORE, (), doubt)
        votes = {} if entry.is_office else self._observed(piece.terms)
        if not votes or votes.keys() == {entry.code}:
            return Finding(spans, piece.level, source, entry.code, score)
        return self._voted(piece, entry.code, votes)._replace(source=source)

    def _voted(self, piece: Piece, code: str, votes: dict[str, int]) -> Finding:
        """People coded these words otherwise. The user's own coding wins; others' only lowers the score."""
        follows = self.ranker.follows_gold
        weights: dict[str, float] = {other: n for other, n in votes.items() if follows or other[:3] != code[:3]}
        weights[code] = weights.get(code, 0) + (
            0.5 if follows else _ENTRY_VOTES + sum(votes.values()) - sum(weights.values())
        )
        total = sum(weights.values()) / _DICTIONARY_SCORE
        order = sorted(weights, key=lambda other: (not follows and other != code, -weights[other]))
        ranking = [(other, weights[other] / total) for other in order]
        is_disputed = ranking[0][1] < _AGREEMENT
        return ranked(piece.spans, piece.level, ranking)._replace(
            review=("coders differ on this wording",) * is_disputed
        )

    def _ranked(self, piece: Piece, ranking: Ranking) -> Finding:
        terms = piece.terms
        if ranking and (hint := self._dictionary.suggest(terms)) and hint.code[:3] == ranking[0][0][:3]:
            # The dictionary and the model agree on the category, which halves the doubt twice over.
            chance = _category_chance(ranking)
            raised = (1 - (1 - chance) / 4) / chance
            ranking = [(code, share * (raised if code[:3] == hint.code[:3] else 0.25)) for code, share in ranking]
        finding = ranked(piece.spans, piece.level, ranking)
        if finding.code and self._is_far_fetched(piece, finding.code, _category_chance(ranking)):
            offered = (Alternative(finding.code, finding.score), *finding.alternatives)[:_ALTERNATIVES]
            return finding._replace(code=None, score=0.0, alternatives=offered, review=("no condition recognised",))
        return finding

    def _is_far_fetched(self, piece: Piece, code: str, chance: float) -> bool:
        """Any text has a nearest code. Refuse it for everyday words, or a weak guess that leaves most unexplained."""
        if self._observed(piece.terms):
            return False
        telling = [term for term in piece.terms if term not in self._plain]
        if self._splitter.is_fragment(piece) or not telling:
            return True
        if self._speller.known.isdisjoint(telling):  # only a long word looks medical by its spelling alone
            return chance < _LEAST_CHANCE_OF_NEW_WORD or max(map(len, telling)) < _LONG_WORD
        if len(telling) == 1 and len(telling[0]) < _LONG_WORD and not self.ranker.known_codes(tuple(telling)):
            return chance < SURE_OF_CATEGORY and len(piece.terms) == 1
        if chance >= SURE_OF_CODE and code[0] != "Z":
            return False
        explained = sum(any(other[:3] == code[:3] for other in self.ranker.codes_with(term)) for term in telling)
        is_everyday = not self._filler.isdisjoint(piece.terms)
        if is_everyday or self._dictionary.terms.isdisjoint(telling):
            return explained < len(telling) * (1 if is_everyday else 0.5) or (is_everyday and chance < SURE_OF_CODE)
        return False


def ranked(spans: tuple[Span, ...], level: int, ranking: Ranking, least: float = _LEAST_CHANCE) -> Finding:
    offered = [Alternative(code, round(min(chance, 0.99), 3)) for code, chance in ranking[: _ALTERNATIVES + 1]]
    chance = _category_chance(ranking)
    if chance < least:
        return Finding(spans, level, "model", None, 0.0, tuple(offered[:_ALTERNATIVES]), ("no condition recognised",))
    best, *others = offered
    review = (
        ("uncertain code",)
        if chance < SURE_OF_CATEGORY
        else ("uncertain fourth character",) * (best.score < SURE_OF_CODE)
    )
    return Finding(spans, level, "model", best.code, best.score, tuple(o for o in others if o.score >= 0.01), review)


def _category_chance(ranking: Ranking) -> float:
    return sum(chance for code, chance in ranking if code[:3] == ranking[0][0][:3])
