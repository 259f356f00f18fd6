"""The names of drugs and poisons, each with its T code: the medication lexicon, and what it lacks."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from clinsift.jobs.causes import icd
from clinsift.jobs.causes.coding.spelling import Speller
from clinsift.jobs.causes.coding.wording import Wording
from clinsift.jobs.causes.external import UNNAMED_DRUG
from clinsift.jobs.causes.relations import DATA
from clinsift.lang import get_language
from clinsift.terms.built_in import built_in_terms, english_names
from clinsift.text.language import Language

AS_WRITTEN = ""  # the name of a substance that we know only by its family
_NO_POISONS = ("infusion fluid", "medical gas", "nutrition", "vaccine")


class Substance(NamedTuple):
    """`is_exact` unless neither it nor its class has a code of its own."""

    name: str
    code: str
    is_exact: bool = True


class Substances:
    """Names go by their stems run together, so "acetyl fentanyl" is "acetylfentanyl"."""

    def __init__(self, wording: Wording, language: Language) -> None:
        self._wording, self._language = wording, language
        rows = list(language.resources.rows("causes/substances.tsv", _codes()[0]))
        self._own = [(name, ingredient) for ingredient, names in rows for name in names.split("|")]
        self._parts = {stem for name in (*_codes()[0], *dict(self._own)) for stem in wording.stems(name)}
        self._endings = {self._key(name[1:]): own for name, own in self._own if name[0] == "-"}

    def named(self, stems: Sequence[str]) -> tuple[Substance, ...]:
        return self._names.get("".join(stems), ())

    def may_be_in(self, stems: Sequence[str]) -> bool:
        return not self._parts.isdisjoint(stems) or not self._names.keys().isdisjoint(stems)

    def is_common(self, substance: Substance) -> bool:
        return substance.name in _codes()[0] or "T40" <= substance.code < "T44"

    def resembled(self, stem: str) -> tuple[Substance, ...]:
        """A mistyped name, or a new member of a family such as the fentanyls."""
        return self._names.get(self._speller.repaired(stem)) or self.of_family(stem)

    def of_family(self, stem: str) -> tuple[Substance, ...]:
        family = next((own for ending, own in self._endings.items() if stem.endswith(ending)), None)
        return (Substance(AS_WRITTEN, _codes()[0][family]),) if family else ()

    def _key(self, name: str) -> str:
        return self._wording.stem(name.lower()) if name.isalpha() else "".join(self._wording.stems(name))

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._names, frozenset())

    @cached_property
    def _names(self) -> dict[str, tuple[Substance, ...]]:
        names = {self._key(name): substances for name, substances in _lexicon(get_language("en"))}
        names |= {self._key(name): (_substance(name),) for name in _codes()[0]}
        if self._language.code != "en" and self._language.folder.joinpath("drugs").is_dir():
            names |= {self._key(name): substances for name, substances in _lexicon(self._language)}
        return names | {self._key(name): (_substance(own),) for name, own in self._own if name[0] != "-"}


def _lexicon(language: Language) -> Iterator[tuple[str, tuple[Substance, ...]]]:
    english, terms = english_names(language), list(built_in_terms(language))
    classes = {term.ingredients[0]: term.drug_class for term in terms if len(term.ingredients) == 1}
    for term in terms:
        if term.drug_class in _NO_POISONS or len(term.name) < 3:
            continue
        if term.ingredients:
            yield term.name, tuple(_substance(english.get(own, own), classes.get(own)) for own in term.ingredients)
        elif term.drug_class:
            yield term.name, (_substance(term.drug_class, term.drug_class),)


@cache
def _substance(name: str, drug_class: str | None = None) -> Substance:
    by_name, by_class = _codes()
    name = "heroin" if name == "diamorphine" else name
    code = by_name.get(name) or by_class.get(drug_class or "")
    return Substance(name, code or UNNAMED_DRUG, code is not None)


@cache
def _codes() -> tuple[dict[str, str], dict[str, str]]:
    """The codes of substances, and of classes."""
    rows = list(DATA.rows("substances.tsv", icd.titles()))
    by_name, by_class = ({name: row[0] for row in rows for name in row[at].split("|") if name} for at in (1, 2))
    return by_name, by_class
