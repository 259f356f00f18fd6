"""The default coder: split a line, look its causes up, and rank codes for the rest."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

from clinsift.core import Span
from clinsift.jobs.causes.coding.dictionary import Dictionary, Entry
from clinsift.jobs.causes.coding.findings import (
    ALTERNATIVES,
    DISPUTED,
    MECHANISM,
    NO_SITE,
    SURE_OF_CODE,
    TAUGHT,
    UNCONFIRMED,
    Finding,
    Ranking,
    category_chance,
    ranked,
)
from clinsift.jobs.causes.coding.pieces import Piece
from clinsift.jobs.causes.coding.poisons import Poisons
from clinsift.jobs.causes.coding.spelling import Speller
from clinsift.jobs.causes.coding.splitting import Splitter
from clinsift.jobs.causes.coding.taught import Taught, TaughtCause, line_key
from clinsift.jobs.causes.coding.wording import Terms, Unit, Wording, terms_of
from clinsift.jobs.causes.ranking.ranker import Ranker
from clinsift.jobs.causes.records import Alternative
from clinsift.jobs.causes.relations import built_in_relations
from clinsift.terms.term import TermList
from clinsift.text.language import Language

_LEAST_CHANCE_OF_NEW_WORD = 0.25
_LEAST_CHANCE_OF_SHORT_WORD = 0.6
_LONG_WORD = 7
_DICTIONARY_SCORE = 0.99
_REPAIRED_SCORE = 0.96
_DOUBTED_SCORE = 0.8
_OVERRULED_SCORE = 0.39
# How many coders' decisions our dictionary's entry is worth.
_ENTRY_VOTES = 4
_AGREEMENT = 0.9
_MOST_PIECES_AS_ONE = 6
_LEAST_CHANCE_AS_ONE = 0.2
_MOST_REMEMBERED = 50_000


class Reading(NamedTuple):
    """A line's pieces. `whole` holds its terms if it might be one cause after all."""

    pieces: list[Piece]
    repaired: list[int]  # where repaired words start
    whole: Terms | None


class Coder:
    def __init__(
        self, wording: Wording, ranker: Ranker, language: Language, terms: Sequence[TermList], taught: Taught
    ) -> None:
        self.wording, self.ranker, self.taught = wording, ranker, taught
        self._dictionary = Dictionary(wording, language, terms, self.taught.entries())
        self._poisons = Poisons(wording, language, ranker.known_codes)
        self._splitter = Splitter(wording, self._dictionary, self._poisons, self._is_one_condition)
        self._idle = wording.idle
        self._hedges, self._intents = wording.term_set("hedges", "past"), wording.coded_terms("intents")
        self._degrees = self._idle - self._hedges
        self._siteless = wording.coded_terms("siteless")
        self._natural = wording.term_set("natural")
        self._filler = wording.term_set("filler")
        self._plain = self._filler | self._idle
        listed = self._dictionary.terms | self._dictionary.injuries.terms | self._poisons.terms
        everyday = listed | wording.known_stems | self._plain
        self._speller = Speller(ranker.candidates.vocabulary.terms, everyday)
        self._sets, self._epidemics = built_in_relations().sets, wording.coded_terms("epidemics")
        self._rankings: dict[Terms, Ranking] = {}
        self._repaired = lru_cache(maxsize=1 << 16)(self._repair)
        self._observed = lru_cache(maxsize=1 << 14)(ranker.observed)

    def to_parts(self) -> dict[str, Any]:
        return self.ranker.to_parts() | self.taught.to_parts()

    def knows(self, stem: str) -> bool:
        return stem in self._speller.known

    def code_lines(self, lines: Sequence[str]) -> list[list[Finding]]:
        readings = self._read(lines)
        wanted = [self._asked(piece.terms) for reading in readings for piece in reading.pieces if not piece.entry]
        rankings = self._rankings_of(wanted + [reading.whole for reading in readings if reading.whole])
        findings = [self._findings(reading, rankings) for reading in readings]
        for number, line in enumerate(lines) if self.taught.lines else ():
            key, words = line_key(line, self.wording)
            if key in self.taught.lines:
                findings[number] = [_recalled(cause, words) for cause in self.taught.lines[key]]
        return findings

    def _rankings_of(self, phrases: Sequence[Terms]) -> dict[Terms, Ranking]:
        """A full cache is replaced, not emptied, since another thread may be reading it."""
        if len(self._rankings) > _MOST_REMEMBERED:
            self._rankings = {}
        rankings = self._rankings
        new = [phrase for phrase in dict.fromkeys(phrases) if phrase not in rankings]
        rankings.update(zip(new, self.ranker.rank(new), strict=True))
        return rankings

    def _asked(self, terms: Terms) -> Terms:
        """The ranker would take "complications of" or "history of" for part of the condition."""
        if self._hedges.isdisjoint(terms) or self.ranker.known_codes(terms):
            return terms
        return tuple(term for term in terms if term not in self._hedges) or terms

    def _is_one_condition(self, terms: Terms) -> bool:
        return any(code not in self._sets["asterisk"] for code in self.ranker.known_codes(terms))

    def _read(self, lines: Sequence[str]) -> list[Reading]:
        """Each step is taken for all the lines before the next, which keeps its tables in the processor's cache."""
        worded = [self.wording.repaired_units(line, self._repaired) for line in lines]
        split = [self._splitter.split(units) for units, _ in worded]
        for piece in chain.from_iterable(split):
            if piece.entry and self._is_contradicted(piece, piece.entry):
                piece.entry = None
        return [
            Reading(pieces, repaired, self._whole(units, pieces) if pieces else None)
            for (units, repaired), pieces in zip(worded, split, strict=True)
        ]

    def _repair(self, stem: str) -> str:
        repaired = self._speller.repaired(stem)
        return stem if repaired == stem or self._poisons.has_word(stem) else repaired

    def _is_contradicted(self, piece: Piece, entry: Entry) -> bool:
        """A word dropped as idle can matter after all, as in "severe mental retardation"."""
        if piece.is_settled or self._degrees.isdisjoint(piece.terms) or self._dictionary.as_written(piece.units):
            return False
        known = self.ranker.known_codes(tuple(term for term in piece.terms if term not in self._hedges))
        return bool(known) and all(code[:3] != entry.code[:3] for code in known)

    def _whole(self, units: list[Unit], pieces: list[Piece]) -> Terms | None:
        is_coded = len(pieces) == 1 if pieces[0].entry else self._without_site(pieces[0])
        if is_coded or len(pieces) > _MOST_PIECES_AS_ONE:
            return None
        terms = terms_of(units)
        is_list = any(piece.is_settled or (piece.shared and piece.entry) for piece in pieces)
        if is_list or self._splitter.is_spreading(pieces) or terms == pieces[0].terms:
            return None
        if all(piece.entry for piece in pieces):
            is_one = all(piece.link in ("with", "due_to") for piece in pieces[1:])
            return terms if is_one and not _is_linked(pieces) and self._categories_with_all(terms) else None
        return terms if self._categories_covering(pieces) else None

    def _categories_with_all(self, terms: Terms) -> frozenset[str]:
        fewest, *others = sorted(map(self.ranker.categories_with, set(terms) - self._idle or terms), key=len)
        return fewest.intersection(*others)

    def _categories_covering(self, pieces: Sequence[Piece]) -> set[str]:
        """The categories that have seen at least half of each piece's terms. A listed piece must be seen in full."""
        shared: set[str] | None = None
        for piece in sorted(pieces, key=lambda piece: piece.entry is None):
            terms = (set(piece.terms) - self._plain) & self._speller.known
            if not terms and not piece.entry:
                continue
            if piece.entry:
                own = set(self._categories_with_all(piece.terms))
                shared = own if shared is None else shared & own
            else:
                lists = [self.ranker.categories_with(term) for term in terms]
                seen = Counter(chain.from_iterable(lists if shared is None else (shared & own for own in lists)))
                shared = {category for category, count in seen.items() if 2 * count >= len(terms)}
            if not shared:
                break
        return shared or set()

    def _as_one(self, reading: Reading, whole: Terms, ranking: Ranking) -> Finding | None:
        """The line is one cause if one category accounts for all its pieces, as with "anaemia due to lack of iron"."""
        pieces, chance = reading.pieces, category_chance(ranking)
        if chance < _LEAST_CHANCE_AS_ONE:
            return None
        category = ranking[0][0][:3]
        is_explained = category in self._categories_with_all(whole)
        is_listed = all(piece.entry for piece in pieces)
        if is_listed:
            is_new = all(piece.entry and piece.entry.code[:3] != category for piece in pieces)
            if not (is_new and is_explained and chance > _AGREEMENT) or ranking[0][0] in self._sets["asterisk"]:
                return None
        elif category not in self._categories_covering(pieces):
            return None
        spans = [span for piece in pieces for span in piece.spans]
        finding = ranked((Span(min(spans).start, max(spans).end),), 0, ranking)
        if is_listed or not is_explained:
            return finding.doubted("read as one cause, but may be several")
        return finding

    def _findings(self, reading: Reading, rankings: dict[Terms, Ranking]) -> list[Finding]:
        pieces = reading.pieces
        if reading.whole and (finding := self._as_one(reading, reading.whole, rankings[reading.whole])):
            return self._with_mechanism(reading.whole, finding)
        findings = []
        for piece in pieces:
            if piece.entry:
                finding = self._looked_up(piece, piece.entry, reading.repaired)
            elif code := self._without_site(piece):
                finding = Finding(piece.spans, piece.level, "dictionary", code, _REPAIRED_SCORE, (), (NO_SITE,))
            else:
                finding = self._ranked(piece, rankings[self._asked(piece.terms)])
            if piece.doubt:
                finding = finding._replace(score=min(finding.score, _DOUBTED_SCORE)).doubted(piece.doubt)
            finding = finding._replace(drug=piece.drug)
            findings += self._with_mechanism(piece.terms, finding)
        return findings

    def _without_site(self, piece: Piece) -> str | None:
        """The usual code of a bare "obstruction", unless the user's own coders have coded the word."""
        telling = [term for term in piece.terms if term not in self._idle]
        code = self._siteless.get(telling[0]) if len(telling) == 1 else None
        return None if code and self.ranker.follows_gold and self._observed(piece.terms) else code

    def _with_mechanism(self, terms: Terms, finding: Finding) -> list[Finding]:
        """A gunshot wound is both an injury and its external cause, and COVID-19 pneumonia is due to COVID-19."""
        code = finding.code or ""
        if code in self._sets["external"]:
            return [finding._replace(is_explicit=not self._intents.keys().isdisjoint(terms))]
        if code in self._sets["injury"] and (cause := self._dictionary.injuries.external(terms)):
            doubts = (cause.doubt,) if cause.doubt else ()
            return [finding, Finding(finding.spans, finding.level, MECHANISM, cause.code, finding.score, (), doubts)]
        if not self._natural.isdisjoint(terms):
            return [finding._replace(is_explicit=True)]
        if code[:1] not in "U" and not self._epidemics.keys().isdisjoint(terms):
            named = (self._epidemics.get(term) for before, term in pairwise(("", *terms)) if before != "non")
            if epidemic := next(filter(None, named), None):
                return [finding, finding._replace(level=finding.level + 1, code=epidemic, alternatives=())]
        return [finding]

    def _looked_up(self, piece: Piece, entry: Entry, repaired: Sequence[int]) -> Finding:
        spans = piece.spans
        is_repaired = repaired and any(start <= at < end for at in repaired[:100] for start, end in spans)
        source, score = ("spelling", _REPAIRED_SCORE) if is_repaired else ("dictionary", _DICTIONARY_SCORE)
        if entry.overruled:
            former = (Alternative(entry.overruled, _OVERRULED_SCORE),)
            return Finding(spans, piece.level, TAUGHT, entry.code, SURE_OF_CODE, former, (UNCONFIRMED,))
        if entry.doubt:
            return Finding(spans, piece.level, source, entry.code, _DOUBTED_SCORE, (), (entry.doubt,))
        if entry.votes:
            total = sum(count for _, count in entry.votes) / _DICTIONARY_SCORE
            return _by_votes(piece, [(code, count / total) for code, count in entry.votes])._replace(source=source)
        votes = {} if entry.is_office or piece.is_settled else self._observed(piece.terms)
        if not votes or votes.keys() == {entry.code}:
            return Finding(spans, piece.level, source, entry.code, score)
        return self._voted(piece, entry.code, votes)._replace(source=source)

    def _voted(self, piece: Piece, code: str, votes: dict[str, int]) -> Finding:
        """People coded these words otherwise. The user's own coding wins; others' only lowers the score."""
        follows = self.ranker.follows_gold
        weights: dict[str, float] = {other: n for other, n in votes.items() if follows or other[:3] != code[:3]}
        left_out = sum(votes.values()) - sum(weights.values())
        weights[code] = weights.get(code, 0) + (0.5 if follows else _ENTRY_VOTES + left_out)
        total = sum(weights.values()) / _DICTIONARY_SCORE
        order = sorted(weights, key=lambda other: (not follows and other != code, -weights[other]))
        return _by_votes(piece, [(other, weights[other] / total) for other in order])

    def _ranked(self, piece: Piece, ranking: Ranking) -> Finding:
        terms = piece.terms
        if ranking and (hint := self._dictionary.suggest(terms)) and hint.code[:3] == ranking[0][0][:3]:
            # The dictionary and the model agree on the category, which halves the doubt twice over.
            chance = category_chance(ranking)
            raised = (1 - (1 - chance) / 4) / chance
            ranking = [(code, share * (raised if code[:3] == hint.code[:3] else 0.25)) for code, share in ranking]
        finding = ranked(piece.spans, piece.level, ranking)
        if finding.code and self._is_far_fetched(piece, finding.code, category_chance(ranking)):
            offered = (Alternative(finding.code, finding.score), *finding.alternatives)[:ALTERNATIVES]
            return finding._replace(code=None, score=0.0, alternatives=offered, review=("no condition recognised",))
        if finding.code and not finding.review and self._leaves_words(terms, finding.code):
            return finding.doubted("some of its words are not accounted for")
        return finding

    def _leaves_words(self, terms: Terms, code: str) -> bool:
        """Whether a word that is not filler was never seen with the category, and so may be a cause of its own."""
        telling = (term for term in terms if term not in self._plain and len(term) > 1 and not term[0].isdigit())
        return any(
            code[:3] not in self.ranker.categories_with(term) and term not in self._epidemics for term in telling
        )

    def _is_far_fetched(self, piece: Piece, code: str, chance: float) -> bool:
        """Any text has a nearest code. Refuse it for everyday words, or a weak guess that leaves most unexplained."""
        if self._observed(piece.terms) or (len(piece.terms) > 1 and self.ranker.known_codes(piece.terms)):
            return False
        telling = [term for term in piece.terms if term not in self._plain]
        if self._splitter.is_fragment(piece) or not telling:
            return True
        if self._speller.known.isdisjoint(telling):  # a short word must look very medical by its spelling alone
            if max(map(len, telling)) >= _LONG_WORD:
                return chance < _LEAST_CHANCE_OF_NEW_WORD
            return chance < _LEAST_CHANCE_OF_SHORT_WORD or not self._filler.isdisjoint(piece.terms)
        if len(piece.terms) == 1 and len(telling[0]) < _LONG_WORD and not self.ranker.known_codes(tuple(telling)):
            return chance < _LEAST_CHANCE_OF_SHORT_WORD
        return (chance < SURE_OF_CODE or code[0] == "Z") and self._is_unexplained(piece, telling, code, chance)

    def _is_unexplained(self, piece: Piece, telling: Sequence[str], code: str, chance: float) -> bool:
        explained = sum(code[:3] in self.ranker.categories_with(term) for term in telling)
        is_everyday = sum(term in self._filler for term in piece.terms) >= len(telling)
        if is_everyday:
            return explained < len(telling) or chance < SURE_OF_CODE
        return self._dictionary.terms.isdisjoint(telling) and 2 * explained < len(telling)


def _is_linked(pieces: Sequence[Piece]) -> bool:
    """Where a linkage joins an effect to its cause, one line must give what two would."""
    return any(
        effect.entry and cause.entry and built_in_relations().holds("causing", cause.entry.code, effect.entry.code)
        for effect, cause in pairwise(pieces)
        if cause.link == "due_to"
    )


def _by_votes(piece: Piece, ranking: Ranking) -> Finding:
    return ranked(piece.spans, piece.level, ranking)._replace(review=(DISPUTED,) * (ranking[0][1] < _AGREEMENT))


def _recalled(cause: TaughtCause, words: Sequence[Span]) -> Finding:
    own = words[cause.first : cause.stop] or words
    review = (DISPUTED,) * cause.is_disputed + (UNCONFIRMED,) * cause.is_unconfirmed
    score = SURE_OF_CODE if review else _DICTIONARY_SCORE
    return Finding((Span(own[0].start, own[-1].end),), cause.level, TAUGHT, cause.code, score, (), review)
