"""Poisonings and drug use: "mixed drug (heroin, diazepam) toxicity" is a cause for each substance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from clinsift.jobs.causes.coding.dictionary import Dictionary, Entry
from clinsift.jobs.causes.coding.findings import BARE_SUBSTANCE
from clinsift.jobs.causes.coding.pieces import LEVELS, Piece
from clinsift.jobs.causes.coding.substances import AS_WRITTEN, Substance, Substances
from clinsift.jobs.causes.coding.wording import WORD, Terms, Unit, Wording, stems_of, terms_of
from clinsift.jobs.causes.external import UNNAMED_DRUG, mechanism_of
from clinsift.jobs.causes.relations import built_in_relations
from clinsift.text.language import Language

_LONGEST_NAME = 5  # units
_LONGEST_BARE = 6
_UNNAMED = Substance(AS_WRITTEN, UNNAMED_DRUG)


@dataclass
class _Scan:
    """What a piece's words are. `use` holds fourth characters of F10 to F19."""

    piece: Piece
    named: list[tuple[list[Unit], Substance]] = field(default_factory=list)
    cues: list[Unit] = field(default_factory=list)
    use: list[tuple[str, Unit]] = field(default_factory=list)
    intents: list[Unit] = field(default_factory=list)
    others: list[Unit] = field(default_factory=list)
    is_of_drugs: bool = False


class Poisons:
    def __init__(
        self, wording: Wording, language: Language, known_codes: Callable[[Terms], list[str]] = lambda terms: []
    ) -> None:
        self._substances, self._known_codes = Substances(wording, language), known_codes
        self._relations = built_in_relations()
        self._cues, self._any_drug, self._acute = map(wording.term_set, ("poisoning", "any_drug", "acute"))
        self._poisoning = wording.terms(wording.lists["poisoning"][0])
        self._use, self._intents = wording.coded_terms("use"), wording.coded_terms("intents")
        self._idle = wording.term_set("neutral", "hedges", "past", "filler", "of_drugs", "acute")
        self.terms = self._cues.union(self._use) | self._any_drug | wording.term_set("of_drugs")

    def has_word(self, stem: str) -> bool:
        return bool(self._substances.named([stem]) or self._substances.of_family(stem))

    def named(self, pieces: list[Piece], dictionary: Dictionary) -> list[Piece]:
        """Put a piece for each substance in the place of every list of them."""
        has_cue = any(not self._cues.isdisjoint(piece.terms) for piece in pieces)
        if not has_cue and not any(not piece.entry and self._is_bare(piece) for piece in pieces):
            return pieces
        result: list[Piece] = []
        run: list[_Scan] = []
        for piece in pieces:
            scan = self._scan(piece, dictionary.terms, is_expected=has_cue)
            is_part = self._is_part(scan, dictionary.terms)
            if not is_part or piece.link == "negation":
                result += self._poisoned(run, dictionary)
                run = []
            if scan.use and scan.named and not scan.others and not (piece.entry and piece.entry.is_office):
                sharing = _sharing_use(run, piece)
                result += [*self._poisoned(run[: len(run) - len(sharing)], dictionary), *self._used([*sharing, scan])]
                run = []
            elif is_part:
                run.append(scan)
            else:
                result.append(piece)
        return result + self._poisoned(run, dictionary)

    def told(self, units: list[Unit], is_expected: bool) -> list[Substance]:
        """The substances in an account of an injury, if it or the certificate tells of a poisoning."""
        scan = self._scan(Piece(units), frozenset(), is_expected=False)
        named = [substance for _, substance in scan.named]
        if not scan.cues and not is_expected:
            return []
        return named or [_UNNAMED] * (scan.is_of_drugs or self._poisoning[0] in terms_of(scan.cues))

    def _is_bare(self, piece: Piece) -> bool:
        """Whether it only names a common poison, or its use. Many a brand is also an everyday word."""
        if len(piece.units) > _LONGEST_BARE or not self._substances.may_be_in(stems_of(piece.units)):
            return False
        scan = self._scan(piece, frozenset(), is_expected=False)
        return not scan.others and any(self._substances.is_common(substance) for _, substance in scan.named)

    def _name_at(self, units: Sequence[Unit], first: int) -> tuple[int, tuple[Substance, ...]] | None:
        for stop in range(min(len(units), first + _LONGEST_NAME), first, -1):
            if units[stop - 1].terms and (found := self._substances.named(stems_of(units[first:stop]))):
                return stop, found
        return None

    def _scan(self, piece: Piece, conditions: frozenset[str], *, is_expected: bool) -> _Scan:
        scan, units, at = _Scan(piece), piece.units, 0
        while at < len(units):
            unit = units[at]
            stop, found = (unit.terms and self._name_at(units, at)) or (at + 1, ())
            if stop == at + 1 and self._any_drug.issuperset(unit.terms):  # "pills" are not the pill
                found = ()
            if not found and not self._sort(unit, scan):
                is_strange = is_expected and unit.role == WORD and conditions.isdisjoint(unit.terms)
                found = self._guessed(unit) if is_strange else ()
                scan.others += [] if found else [unit]
            scan.named += [(units[at:stop], substance) for substance in found]
            at = stop
        # "Chronic alcohol intoxication" is a habit, unless it is also acute.
        if scan.cues and not self._acute.isdisjoint(piece.terms):
            scan.use = []
        return scan

    def _sort(self, unit: Unit, scan: _Scan) -> bool:
        """File a word that is not a substance. Return whether it has a place in a poisoning."""
        term = unit.terms[0] if len(unit.terms) == 1 else ""
        if term in self._cues:
            scan.cues.append(unit)
        elif term in self._use:
            scan.use.append((self._use[term], unit))
        elif term in self._intents:
            scan.intents.append(unit)
        elif term in self._any_drug:
            scan.is_of_drugs = True
        else:
            return not unit.terms or term in self._idle or term[:1].isdigit()
        return True

    def _guessed(self, unit: Unit) -> tuple[Substance, ...]:
        indexed = set(self._known_codes((*self._poisoning, *unit.terms)))
        if len(indexed) == 1 and (code := indexed.pop()) in self._relations.sets["poisoning"]:
            return self._substances.of_family(unit.stems[0]) or (Substance(AS_WRITTEN, code),)
        return self._substances.resembled(unit.stems[0])

    def _is_part(self, scan: _Scan, conditions: frozenset[str]) -> bool:
        """Whether the piece can belong to a list of substances. One that no dictionary has does not end the list."""
        entry, toxic = scan.piece.entry, self._relations.sets["toxic"]
        if entry and (entry.is_office or mechanism_of(entry.code, self._relations) not in toxic):
            return bool(scan.use and scan.named and not entry.is_office)
        if scan.use:
            return bool(scan.named) and not scan.others
        return bool(scan.cues) or not scan.named or conditions.isdisjoint(terms_of(scan.others))

    def _poisoned(self, run: list[_Scan], dictionary: Dictionary) -> list[Piece]:
        if not any(scan.named for scan in run):
            return [_of_unnamed_drugs(scan) for scan in run]
        cues = [unit for scan in run for unit in scan.cues]
        pieces = [piece for scan in run for piece in self._of_substances(scan, cues[:1], dictionary)]
        pieces[0] = replace(pieces[0], link=run[0].piece.link, lead=run[0].piece.lead)
        intents = [unit for scan in run for unit in scan.intents]
        end = max(at for at, piece in enumerate(pieces, 1) if piece.drug is not None)
        pieces[end:end] = [_settled([unit], Entry(self._intents[unit.terms[0]])) for unit in intents]
        return pieces

    def _of_substances(self, scan: _Scan, cue: list[Unit], dictionary: Dictionary) -> Iterator[Piece]:
        link = scan.piece.link if scan.cues and scan.piece.link in LEVELS else "and"
        for number, (units, substance) in enumerate(scan.named):
            shared = [] if substance.name == AS_WRITTEN else cue
            if len(scan.named) == 1 and scan.cues and shared and not scan.others and not scan.intents:
                units, shared = scan.piece.units, []
            entry = dictionary.find([*units, *shared])
            if not entry or not entry.is_office:
                doubt = None if substance.is_exact else "no code of its own is known for this drug"
                entry = Entry(substance.code, doubt=doubt)
            piece = replace(_settled(units, entry, shared), link="and" if number else link)
            yield replace(piece, drug=substance.name, doubt=None if cue else BARE_SUBSTANCE)
        if scan.others and not scan.named and not scan.cues:
            yield scan.piece
        elif scan.others:
            doubt = "is not known as a substance"
            yield replace(_settled(scan.others, dictionary.find(scan.others)), doubt=doubt)

    def _used(self, run: list[_Scan]) -> Iterator[Piece]:
        """The last piece says how: use, abuse or dependence."""
        last = run[-1]
        digit, head = max(last.use, key=lambda use: "912".index(use[0]))
        for scan in run:
            if scan.piece.entry and len(scan.named) == 1 and scan is last:
                yield replace(scan.piece, is_settled=True)
                continue
            for number, (units, substance) in enumerate(scan.named):
                category = self._relations.result("disorder", substance.code)
                entry = Entry(f"{category}.{digit}") if category else None
                is_alone = scan.use and len(scan.named) == 1
                own = _settled(scan.piece.units, entry) if is_alone else _settled(units, entry, [head])
                piece = replace(own, doubt=None if entry else "a medicine's use is no cause")
                yield piece if number else replace(piece, link=scan.piece.link, lead=scan.piece.lead)


def _of_unnamed_drugs(scan: _Scan) -> Piece:
    """As in "polysubstance overdose"."""
    is_whole = scan.cues and scan.is_of_drugs and not (scan.piece.entry or scan.others or scan.intents)
    return replace(scan.piece, entry=Entry(_UNNAMED.code), is_settled=True) if is_whole else scan.piece


def _sharing_use(run: list[_Scan], piece: Piece) -> list[_Scan]:
    """The bare names before "and alcohol abuse", unless they are the list of a poisoning that names none itself."""
    bare = len(run)
    while bare and run[bare - 1].named and not run[bare - 1].cues and not run[bare - 1].others:
        bare -= 1
    is_owed = bare > 0 and not run[bare - 1].named and bool(run[bare - 1].cues)
    return [] if is_owed or (bare and piece.link != "and") else run[bare:]


def _settled(units: list[Unit], entry: Entry | None, shared: Sequence[Unit] = ()) -> Piece:
    return Piece(units, "and", shared=shared, entry=entry, is_settled=True)
