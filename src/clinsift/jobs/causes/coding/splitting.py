"""Cutting a line into its causes, without cutting the terms that hold a comma or an "and"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from clinsift.jobs.causes.coding.dictionary import Dictionary, Entry
from clinsift.jobs.causes.coding.pieces import LEVELS, Piece, affirmed, chunks, run_units
from clinsift.jobs.causes.coding.poisons import Poisons
from clinsift.jobs.causes.coding.wording import MARK, WORD, Terms, Unit, Wording, terms_of
from clinsift.jobs.causes.relations import built_in_relations

_GUESSED_CUT = "causes without a separator were cut apart"
_MOST_JOINED = 5
_MOST_UNITS_CUT = 12


class Splitter:
    def __init__(
        self, wording: Wording, dictionary: Dictionary, poisons: Poisons, is_known: Callable[[Terms], bool]
    ) -> None:
        self._dictionary, self._poisons, self._is_known = dictionary, poisons, is_known
        self._sites = wording.term_set("sites") | dictionary.injuries.site_terms
        self._provisional = wording.term_set("provisional")
        self._test_results = {wording.stems(word) for word in wording.lists["test_result"]}
        self._or = {wording.stems(word) for word in wording.lists["or"]}
        self._idle = wording.idle
        self._modifiers = self._sites | self._idle | wording.term_set("qualifiers")
        self._empty = wording.term_set("filler") | self._idle
        self._spread, self._towards = wording.term_set("spread"), {wording.stems(w) for w in wording.lists["towards"]}
        self._metastasis = replace(wording.units(wording.lists["metastasis"][0])[0], end=0)  # stands nowhere
        self._cancer = replace(wording.units(wording.lists["cancer"][0])[0], end=0)
        self._intents = {term: Entry(code) for term, code in wording.coded_terms("intents").items()}
        self._sets = built_in_relations().sets

    def split(self, units: list[Unit]) -> list[Piece]:
        pieces = chunks(units)
        for piece in pieces:
            piece.entry = self._dictionary.find(piece.units) or self._intent(piece.terms)
        pieces = self._poisons.named(pieces, self._dictionary)
        if len(pieces) > 1:
            pieces = list(self._joined(self._with_shared_heads(self._with_origins(pieces))))
        pieces = [piece if piece.entry else self._before_test_result(piece) for piece in pieces]
        pieces = [part for piece in affirmed(pieces, self._or) for part in self._cut(piece)]
        if len(pieces) > 1 and not all(piece.entry for piece in pieces):
            pieces = self._without_fragments(self._with_shared_heads(pieces))
        level = 0
        for piece in pieces:
            if not self._provisional.isdisjoint(piece.terms):
                piece.doubt = "the cause is provisional"
            level = piece.level = level + LEVELS.get(piece.link, 0)
        return [piece for piece in pieces if piece.entry or piece.doubt or not self._is_empty(piece)]

    def is_fragment(self, piece: Piece) -> bool:
        """Whether it only names a site or a quality."""
        return not piece.entry and not piece.is_settled and self._is_only(piece.terms, self._modifiers)

    def is_spreading(self, pieces: Sequence[Piece]) -> bool:
        """ "Lung cancer with metastases" has the words of "metastatic cancer of the lung", but is two causes."""
        first = pieces[0].entry
        is_primary = first is not None and first.code in self._sets["primary_cancer"]
        return is_primary and any(self._metastasis.terms[0] in piece.terms for piece in pieces[1:])

    def _intent(self, terms: Terms) -> Entry | None:
        return self._intents.get(terms[0]) if len(terms) == 1 else None

    def _has_site(self, piece: Piece) -> bool:
        return not self._sites.isdisjoint(piece.terms)

    def _is_only(self, terms: Terms, allowed: frozenset[str]) -> bool:
        """A letter beside a number is a stage or a level, whereas letters alone may be an abbreviation."""
        has_number = any(term[0].isdigit() for term in terms)
        return all(term in allowed or term[0].isdigit() or (has_number and len(term) == 1) for term in terms)

    def _is_empty(self, piece: Piece) -> bool:
        return all(term in self._empty or term[0].isdigit() for term in piece.terms)

    def _with_origins(self, pieces: list[Piece]) -> list[Piece]:
        """The bare site in "metastases to the lung from the breast" is that of the primary cancer."""
        for at, piece in enumerate(pieces[1:], 1):
            if piece.link == "due_to" and self.is_fragment(piece) and self._has_site(piece):
                before = {term for other in pieces[max(at - _MOST_JOINED, 0) : at] for term in other.terms}
                if before & {*self._spread, *self._metastasis.terms}:
                    entry = self._dictionary.find([*piece.units, self._cancer])
                    pieces[at] = replace(piece, shared=[self._cancer], entry=entry, is_settled=True)
        return pieces

    def _with_shared_heads(self, pieces: list[Piece]) -> list[Piece]:
        """The head may come last ("hypertensive and ischaemic heart disease") or, as in French, first."""
        for at in range(len(pieces) - 2, -1, -1):
            piece, after = pieces[at : at + 2]
            if after.drug is not None or not (after.link == "and" or (after.link == MARK and after.shared)):
                continue
            if not piece.entry:
                pieces[at] = self._lent(piece, after, after.shared, is_after=True)
            elif not after.entry and not piece.is_settled and not self._has_site(after):
                pieces[at + 1] = self._lent(after, piece, (), is_after=False)
        return pieces

    def _lent(self, piece: Piece, lender: Piece, shared: Sequence[Unit], *, is_after: bool) -> Piece:
        """Try the longest head first, unless the dictionary has the two pieces together."""
        units, pair = lender.units, [piece, lender] if is_after else [lender, piece]
        if piece.is_settled or len(units) > _MOST_UNITS_CUT or self._dictionary.as_written(run_units(pair)):
            return piece
        heads = (units[cut:] if is_after else units[:-cut] for cut in range(1, len(units)))
        for head in [shared] if shared else heads:
            if terms_of(head) and (entry := self._dictionary.find([*piece.units, *head])):
                return replace(piece, shared=head, entry=entry, is_settled=True)
        return piece

    def _joined(self, pieces: list[Piece]) -> Iterator[Piece]:
        first = 0
        while first < len(pieces):
            ahead = pieces[first : first + _MOST_JOINED]
            size = next((at or 1 for at, piece in enumerate(ahead) if piece.is_settled), len(ahead))
            while size > 1 and not (whole := self._as_one(pieces[first : first + size])):
                size -= 1
            yield whole if size > 1 and whole else pieces[first]
            first += size

    def _as_one(self, run: Sequence[Piece]) -> Piece | None:
        """Conditions that can each stand alone stay apart, unless the dictionary has them together word for word."""
        if run[0].link == "negation" and any(piece.link == MARK for piece in run[1:]):
            return None
        units = run_units(run)
        if entry := self._dictionary.as_written(units):
            return replace(run[0], units=units, entry=entry)
        stand_alone = all(piece.entry for piece in run) and any(piece.link != "with" for piece in run[1:])
        if stand_alone or self.is_spreading(run) or any(unit.role == "denial" for unit in units):
            return None
        entry = self._dictionary.find(units)
        is_one = not self._swallows(entry, run) if entry else self._is_known(terms_of(units))
        return replace(run[0], units=units, entry=entry) if is_one else None

    def _swallows(self, entry: Entry, run: Sequence[Piece]) -> bool:
        """Dropping idle words must not lose a condition of its own, nor a list its other sites."""
        listed = [piece for piece in run[1:] if piece.link == "and" or any(unit.sign == "," for unit in piece.lead)]
        if entry.code in self._sets["injury"]:
            return self._has_site(run[0]) and any(map(self._has_site, listed))
        return any(piece.entry and piece.entry != entry and self._is_only(piece.terms, self._idle) for piece in run)

    def _before_test_result(self, piece: Piece) -> Piece:
        """ "COVID-19 negative" denies the disease, but "breast cancer HER2 negative" only a marker."""
        if piece.units[-1].stems not in self._test_results or len(piece.units) > _MOST_UNITS_CUT:
            return piece
        for stop in range(len(piece.units) - 1, 0, -1):
            if entry := self._dictionary.find(piece.units[:stop]):
                if self._empty.issuperset(terms_of(piece.units[stop:-1])) and entry.code not in self._sets["cancer"]:
                    break
                return replace(piece, units=piece.units[:stop], entry=entry, doubt="may be denied")
        return piece

    def _cut(self, piece: Piece) -> list[Piece]:
        """Part causes that have no separator between them."""
        if piece.is_settled or len(piece.units) > _MOST_UNITS_CUT or len(piece.units) < 2:
            return [piece]
        if parts := self._cut_intent(piece):
            return parts
        if piece.entry or self._is_known(piece.terms):
            return [piece]
        return self._cut_spread(piece) or self._cut_modifiers(piece) or self._cut_run(piece) or [piece]

    def _cut_intent(self, piece: Piece) -> list[Piece]:
        """ "Accidental heroin overdose" is a poisoning and its external cause."""
        for at, unit in enumerate(piece.units):
            if intent := self._intent(unit.terms):
                rest = piece.units[:at] + piece.units[at + 1 :]
                entry = self._dictionary.find(rest)
                is_harm = entry and not piece.entry and "S" <= entry.code < "Y"
                if is_harm or (entry and entry.code in self._sets["poisoning"]):
                    return [replace(piece, units=rest, entry=entry), Piece([unit], entry=intent)]
        return []

    def _cut_spread(self, piece: Piece) -> list[Piece]:
        """ "Breast cancer metastatic to bone" is a primary tumour and a secondary one."""
        units = piece.units
        for at in range(len(units) - 1, 1, -1):
            before, after = units[:at], units[at:]
            if not self._is_only(terms_of(after), self._sites):
                break
            is_marked = before[-1].stems in self._towards or not self._spread.isdisjoint(before[-1].terms)
            if is_marked and not self._spread.isdisjoint(terms_of(before)) and (entry := self._dictionary.find(before)):
                sites = [self._metastasis, *after]
                return [replace(piece, units=before, entry=entry), Piece(sites, entry=self._dictionary.find(sites))]
        return []

    def _cut_modifiers(self, piece: Piece) -> list[Piece]:
        """ "Hypertensive atherosclerotic heart disease" is two conditions with one head."""
        first, second, *head = piece.units
        if not head or not first.terms or not second.terms or not self._idle.isdisjoint(first.terms + second.terms):
            return []
        if self._dictionary.find([first]) or not self._sites.isdisjoint(first.terms + second.terms):
            return []
        own, other = self._dictionary.find([first, *head]), self._dictionary.find([second, *head])
        if not own or not other or own.code[:3] == other.code[:3]:
            return []
        sharing = replace(piece, units=[first], shared=head, entry=own, is_settled=True)
        return [sharing, Piece([second, *head], "and", entry=other)]

    def _cut_run(self, piece: Piece) -> list[Piece]:
        units = piece.units
        for at in range(len(units) - 1, 0, -1):
            if units[at - 1].role == units[at].role == WORD and (entry := self._dictionary.as_written(units[:at])):
                rest = Piece(units[at:], entry=self._dictionary.as_written(units[at:]), doubt=_GUESSED_CUT)
                if others := [rest] if rest.entry else self._cut_run(rest):
                    return [replace(piece, units=units[:at], entry=entry, doubt=_GUESSED_CUT), *others]
        return []

    def _without_fragments(self, pieces: list[Piece]) -> list[Piece]:
        """Lend a head to each bare site ("liver and lung metastases"), and attach any other fragment."""
        is_bare = [self.is_fragment(piece) for piece in pieces]
        kept: list[Piece] = []
        for at, piece in enumerate(pieces):
            if not is_bare[at]:
                kept.append(piece)
                continue
            ahead = range(at + 1, min(at + 2 * _MOST_JOINED, len(pieces)))
            following = next((pieces[other] for other in ahead if not is_bare[other]), None)
            is_listed = any(other.link == "and" for other in pieces[at : at + _MOST_JOINED] if other is not following)
            if head := self._head_for(piece, kept[-1] if kept else None, following, is_listed):
                kept.append(replace(piece, shared=head, entry=self._dictionary.find([*head, *piece.units])))
            elif kept and not kept[-1].is_settled and len(kept[-1].units) < 4 * _MOST_UNITS_CUT:
                kept[-1] = self._merged(kept[-1], piece)
            elif following is not None and following is pieces[at + 1] and not following.is_settled:
                pieces[at + 1] = self._merged(piece, following)
            else:
                kept.append(piece)
        return kept

    def _merged(self, first: Piece, second: Piece) -> Piece:
        units = run_units([first, second])
        return replace(first, units=units, entry=self._dictionary.find([*first.shared, *units]))

    def _head_for(self, piece: Piece, before: Piece | None, after: Piece | None, is_listed: bool) -> Sequence[Unit]:
        if not self._has_site(piece):
            return ()
        is_in_list = piece.link in (MARK, "and")
        lends_back = after and after.link in (MARK, "and") and after.terms[0] in self._sites
        if after and lends_back and (not (before and is_in_list) or (piece.link, after.link) == (MARK, "and")):
            return self._head(after)
        return self._head(before) if before and is_in_list and self._lends_on(before, is_listed) else ()

    def _lends_on(self, piece: Piece, is_listed: bool) -> bool:
        """After a mere comma a site usually narrows the condition, but it adds to an injury or a metastasis."""
        is_injury = bool(piece.entry and piece.entry.code in self._sets["injury"])
        has_many = is_listed or is_injury or bool(piece.shared) or self._metastasis.terms[0] in piece.terms
        return has_many and self._has_site(piece)

    def _head(self, piece: Piece) -> Sequence[Unit]:
        return piece.shared or [unit for unit in piece.units if unit.terms and not self._sites.issuperset(unit.terms)]
