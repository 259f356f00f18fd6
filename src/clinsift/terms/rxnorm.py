"""RxNorm's release files (RRF)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinsift.core import Code, InputError
from clinsift.io.files.text import child_named, read_lines
from clinsift.terms.term import Term

# Field positions, from the RxNorm technical documentation.
_RXCUI, _SAB, _TTY, _STR, _SUPPRESS = 0, 11, 12, 14, 16
_RXCUI1, _RXCUI2, _RELA = 0, 4, 7
_RSAB, _SVER = 3, 6

# Ingredient, precise ingredient (a salt), multiple ingredients, brand name. The first of two equal names stays.
_TERM_TYPES = ("IN", "PIN", "MIN", "BN")
_MOST_WORDS = 50
_TO_INGREDIENT = frozenset({"tradename_of", "has_tradename", "form_of", "has_form"})


class _Concept(NamedTuple):
    id: str
    type: str
    name: str


def find_concepts_file(folder: Path) -> Path:
    """Look in the folder, and in the `rrf` folder of an unpacked release."""
    for place in (folder, child_named(folder, "rrf")):
        if place and (found := child_named(place, "RXNCONSO.RRF")):
            return found
    raise InputError(f"{folder}: holds no RXNCONSO.RRF. Name an unpacked RxNorm release, or a file of names.")


def rxnorm_release(path: Path, encoding: str) -> str | None:
    if sources := child_named(path.parent, "RXNSAB.RRF"):
        for row in _rows(sources, _SVER, encoding):
            if row[_RSAB] == "RXNORM" and row[_SVER]:
                return row[_SVER]
    for folder in path.resolve().parents[:3]:
        if found := re.fullmatch(r"rxnorm\D*(\d\d)(\d\d)(20\d\d)", folder.name, re.IGNORECASE):
            return f"{found[3]}-{found[1]}-{found[2]}"
    return None


def read_rxnorm(path: Path, release: str | None, encoding: str) -> Iterator[Term]:
    """Yield each name with its ingredients and their codes, or with its own code if they are not known."""
    concepts = list(_concepts(path, encoding))
    ingredient_names = {concept.id: concept.name.lower() for concept in concepts if concept.type == "IN"}
    ids = {name: id for id, name in ingredient_names.items()}
    related = _related_ingredients(path, ingredient_names, encoding)
    # The ingredients that a name stands for, which the parts of a combination are looked up in.
    meanings: dict[str, list[str]] = {}
    for id, type, name in sorted(concepts, key=lambda concept: _TERM_TYPES.index(concept.type)):
        if name.lower() in meanings:
            continue
        if type == "IN":
            ingredients = [name.lower()]
        elif type == "MIN":
            ingredients = [each for part in name.lower().split(" / ") for each in meanings.get(part, [part])]
        else:
            ingredients = sorted(related[id]) or ([_without_salt(name.lower(), ids)] if type == "PIN" else [])
        meanings[name.lower()] = ingredients
        values = [ids[each] for each in ingredients] if ingredients and ids.keys() >= set(ingredients) else [id]
        codes = tuple(Code("rxnorm", value, release) for value in values)
        yield Term(name, "brand" if type == "BN" else "generic", tuple(ingredients), codes)


def _concepts(path: Path, encoding: str) -> Iterator[_Concept]:
    for row in _rows(path, _STR, encoding):
        is_current = row[_SUPPRESS : _SUPPRESS + 1] in ([], [""], ["N"])
        if is_current and row[_SAB] == "RXNORM" and row[_TTY] in _TERM_TYPES:
            yield _Concept(row[_RXCUI], row[_TTY], row[_STR])


def _related_ingredients(path: Path, ingredient_names: dict[str, str], encoding: str) -> defaultdict[str, set[str]]:
    related = defaultdict(set)
    if relations := child_named(path.parent, "RXNREL.RRF"):
        for row in _rows(relations, _RELA, encoding):
            if row[_RELA] in _TO_INGREDIENT:
                for concept, other in ((row[_RXCUI1], row[_RXCUI2]), (row[_RXCUI2], row[_RXCUI1])):
                    if other in ingredient_names:
                        related[concept].add(ingredient_names[other])
    return related


def _without_salt(name: str, ingredients: dict[str, str]) -> str:
    words = name.split()[:_MOST_WORDS]
    prefixes = (" ".join(words[:count]) for count in range(len(words), 0, -1))
    return next((prefix for prefix in prefixes if prefix in ingredients), name)


def _rows(path: Path, last_needed: int, encoding: str) -> Iterator[list[str]]:
    for place, line in read_lines(path, encoding):
        row = line.split("|")
        if len(row) > last_needed:
            yield [field.strip() for field in row] if " |" in line or "| " in line else row
        elif line:
            raise InputError(f"{place}: has {len(row)} fields, too few for this RRF file. Is it cut short?")
