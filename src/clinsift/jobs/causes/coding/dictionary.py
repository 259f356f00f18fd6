"""Looking a phrase up in our dictionary and in an office's."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from clinsift.jobs.causes import icd
from clinsift.jobs.causes.coding.injuries import Injuries
from clinsift.jobs.causes.coding.wording import Terms, Unit, Wording, stems_of, terms_of
from clinsift.jobs.causes.relations import built_in_relations
from clinsift.terms.term import TermList
from clinsift.text.language import Language

DICTIONARY_SOURCE = "icd10"


class Entry(NamedTuple):
    """`votes` counts the codes that a site's coders gave the wording, if they differ.

    `overruled` is the code that the wording had before a correction which too few others have confirmed.
    """

    code: str
    is_office: bool = False
    votes: tuple[tuple[str, int], ...] = ()
    overruled: str | None = None
    doubt: str | None = None


def dictionary_phrases(language: Language, terms: Sequence[TermList]) -> Iterator[tuple[str, Entry]]:
    for code, phrases in language.resources.rows("causes/dictionary.tsv", icd.titles()):
        yield from ((phrase, Entry(code)) for phrase in phrases.split("|"))
    for term in (term for listed in terms if listed.source == DICTIONARY_SOURCE for term in listed.terms):
        if term.codes and (known := icd.who_code(term.codes[0].value)):
            yield term.name, Entry(icd.completed(known), True)


class Dictionary:
    """An office's entry replaces ours, and a taught one both. Terms in another order count if they mean one code."""

    def __init__(
        self, wording: Wording, language: Language, terms: Sequence[TermList], taught: Iterable[tuple[str, Entry]] = ()
    ) -> None:
        self._neutral = wording.term_set("neutral", "hedges", "past")
        self._weak, self._spread = wording.term_set("weak"), wording.term_set("spread")
        self._of_infection = wording.term_set("of_infection")
        self._histologies = [frozenset(wording.terms(phrase)) for phrase in wording.lists["histology"]]
        self._of_cancer = self._spread.union(*self._histologies)
        self.injuries, self._sets = Injuries(wording, language), built_in_relations().sets
        self._as_written: dict[Terms, Entry] = {}
        self._in_any_order: dict[frozenset[str], Entry | None] = {}
        for phrase, entry in chain(dictionary_phrases(language, terms), taught):
            units = wording.units(phrase)
            if not (meaning := frozenset(terms_of(units))):
                continue
            if entry.is_office or stems_of(units) not in self._as_written:
                self._as_written[stems_of(units)] = entry
            rival = self._in_any_order.setdefault(meaning, entry)
            if rival != entry and not (rival and rival.is_office and rival.code == entry.code):
                self._in_any_order[meaning] = entry if entry.is_office and not (rival and rival.is_office) else None
        self.terms = frozenset().union(*self._in_any_order)
        self._usable = self.terms | self._neutral | self._of_infection | self._of_cancer

    def as_written(self, units: Sequence[Unit]) -> Entry | None:
        return self._as_written.get(stems_of(units))

    def find(self, units: Sequence[Unit]) -> Entry | None:
        """A listed phrase, or else an injury or an external cause that its parts make up."""
        if entry := self.as_written(units):
            return entry
        terms = terms_of(units)
        if entry := self._listed(frozenset(terms)):
            return entry
        composed = self.injuries.composed(terms)
        return composed and Entry(composed.code, doubt=composed.doubt)

    def _listed(self, terms: frozenset[str]) -> Entry | None:
        """Try the words in any order, then without those that do not bear on the code."""
        if entry := self._in_any_order.get(terms):
            return entry
        if terms in self._in_any_order or any(not term[0].isdigit() for term in terms - self._usable):
            return None
        if idle := terms & self._neutral:
            # "Severe left heart failure" must lose one word and keep the other.
            for dropped in (*({term} for term in sorted(idle) if 1 < len(idle) < 5), idle):
                if entry := self._in_any_order.get(terms - dropped):
                    return entry
        core = frozenset(term for term in terms - idle if not term[0].isdigit())
        if entry := self._in_any_order.get(core):
            return entry
        entry = self._in_any_order.get(core - self._of_infection)  # "hepatitis C virus infection"
        if entry and entry.code in self._sets["infection"]:
            return entry
        return None if core.isdisjoint(self._of_cancer) else self._by_site(core)

    def _by_site(self, core: frozenset[str]) -> Entry | None:
        # A cancer goes by its site, whatever its cells or spread, unless that is where others usually spread to.
        core -= self._spread
        cells = [histology for histology in self._histologies if histology <= core]
        entry = self._in_any_order.get(core) or self._in_any_order.get(core.difference(*cells))
        is_primary = entry and entry.code in self._sets["primary_cancer"]
        return entry if entry and is_primary and entry.code not in self._sets["usual_metastasis_site"] else None

    def suggest(self, terms: Terms) -> Entry | None:
        """The entry that remains without words such as "acute", which seldom change the category."""
        return self._in_any_order.get(frozenset(terms) - self._neutral - self._weak)
