"""A drug name with what it stands for, and a user's list of them."""

from dataclasses import dataclass
from typing import NamedTuple

from clinsift.core import Code

Key = tuple[str, ...]  # the normalised tokens of a name


class Term(NamedTuple):
    """`kind` is generic, brand or class. An `ambiguous` name often means something else ("potassium", "ASA")."""

    name: str
    kind: str
    ingredients: tuple[str, ...]
    codes: tuple[Code, ...] = ()
    drug_class: str | None = None
    treats: frozenset[str] = frozenset()
    ambiguous: bool = False


@dataclass(frozen=True, slots=True)
class TermList:
    """Names that a site adds or removes. `source` is the format that they were imported from."""

    source: str
    release: str | None
    terms: tuple[Term, ...]
    removed: tuple[str, ...] = ()
    lang: str = "en"
