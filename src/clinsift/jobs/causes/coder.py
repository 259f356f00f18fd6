"""The default coder: split a line, look its causes up, and rank codes for the rest."""

from collections.abc import Sequence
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

SURE_OF_CATEGORY = 0.95
SURE_OF_CODE = 0.6
_LEAST_CHANCE = 0.04
_ALTERNATIVES = 3
_DICTIONARY_SCORE = 0.99
_REPAIRED_SCORE = 0.96
_GUESSED_CUT_SCORE = 0.8
# How many coders' decisions our dictionary's entry is worth.
_ENTRY_VOTES = 4
_MOST_PIECES_AS_ONE = 3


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
        self._plain = wording.term_set("filler") | self._idle
        everyday = wording.known_stems | self._dictionary.terms | self._plain
        self._speller = Speller(ranker.candidates.vocabulary.terms, everyday)
        self._asterisk = built_in_relations().sets["asterisk"]

    def to_parts(self) -> dict[str, Any]:
        return self.ranker.to_parts()

    def code_lines(self, lines: Sequence[str]) -> list[list[Finding]]:
        readings = [self._read(line) for line in lines]
        wanted = [piece.terms for reading in readings for piece in reading.pieces if not piece.entry]
        phrases = list(dict.fromkeys(wanted + [reading.whole for reading in readings if reading.whole]))
        rankings = dict(zip(phrases, self.ranker.rank(phrases), strict=True))
        return [self._findings(reading, rankings) for reading in readings]

    def _is_one_condition(self, terms: Terms) -> bool:
        return any(code not in self._asterisk for code in self.ranker.known_codes(terms))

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
        return None if terms == pieces[0].terms or any(piece.shared for piece in pieces) else terms

    def _findings(self, reading: Reading, rankings: dict[Terms, Ranking]) -> list[Finding]:
        pieces = reading.pieces
        if reading.whole and (ranking := rankings[reading.whole]):
            # One code has seen every word, as with "anaemia due to lack of iron".
            needed = [term for term in reading.whole if term not in self._idle]
            if _category_chance(ranking) > 0.5 and self.ranker.has_seen(ranking[0][0], needed):
                spans = [span for piece in pieces for span in piece.spans]
                return [ranked((Span(min(spans).start, max(spans).end),), 0, ranking)]
        return [
            self._looked_up(piece, piece.entry, reading.repaired)
            if piece.entry
            else self._ranked(piece, rankings[piece.terms])
            for piece in pieces
        ]

    def _looked_up(self, piece: Piece, entry: Entry, repaired: Sequence[int]) -> Finding:
        spans = piece.spans
        is_repaired = any(start <= at < end for at in repaired[:100] for start, end in spans)
        source, score = ("spelling", _REPAIRED_SCORE) if is_repaired else ("dictionary", _DICTIONARY_SCORE)
        if piece.is_guessed_cut:
            doubt = ("causes without a separator were cut apart",)
            return Finding(spans, piece.level, source, entry.code, _GUESSED_CUT_SCORE, (), doubt)
        votes = {} if entry.is_office else self.ranker.observed(piece.terms)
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
        return ranked(piece.spans, piece.level, [(other, weights[other] / total) for other in order], "coders differ")

    def _ranked(self, piece: Piece, ranking: Ranking) -> Finding:
        terms = piece.terms
        if ranking and (hint := self._dictionary.suggest(terms)) and hint.code[:3] == ranking[0][0][:3]:
            # The dictionary and the model agree on the category, which halves the doubt twice over.
            chance = _category_chance(ranking)
            raised = (1 - (1 - chance) / 4) / chance
            ranking = [(code, share * (raised if code[:3] == hint.code[:3] else 0.25)) for code, share in ranking]
        finding = ranked(piece.spans, piece.level, ranking)
        is_vague = self._splitter.is_fragment(piece) or not any(
            term in self._speller.known and term not in self._plain for term in terms
        )
        if finding.code and is_vague and not self.ranker.observed(terms):
            offered = (Alternative(finding.code, finding.score), *finding.alternatives)[:_ALTERNATIVES]
            return finding._replace(code=None, score=0.0, alternatives=offered, review=("no condition recognised",))
        return finding


def ranked(
    spans: tuple[Span, ...], level: int, ranking: Ranking, doubt: str = "uncertain code", least: float = _LEAST_CHANCE
) -> Finding:
    offered = [Alternative(code, round(min(chance, 0.99), 3)) for code, chance in ranking[: _ALTERNATIVES + 1]]
    chance = _category_chance(ranking)
    if chance < least:
        return Finding(spans, level, "model", None, 0.0, tuple(offered[:_ALTERNATIVES]), ("no condition recognised",))
    best, *others = offered
    review = (doubt,) if chance < SURE_OF_CATEGORY else ("uncertain fourth character",) * (best.score < SURE_OF_CODE)
    return Finding(spans, level, "model", best.code, best.score, tuple(o for o in others if o.score >= 0.01), review)


def _category_chance(ranking: Ranking) -> float:
    return sum(chance for code, chance in ranking if code[:3] == ranking[0][0][:3])
