"""Imported term lists on disk, and those installed for every run."""

import codecs
import os
from itertools import starmap
from pathlib import Path
from typing import Annotated, Literal, cast

import msgspec

from clinsift.core import ClinsiftError, Code, InputError
from clinsift.io.files.saving import new_file, writing
from clinsift.io.files.text import reading
from clinsift.terms.importers import TERM_FORMATS, import_terms
from clinsift.terms.term import Term, TermList

TERMS_FORMAT = 1
SUFFIX = ".terms"
MAX_TERMS_BYTES = 200_000_000
_SOURCES = (*TERM_FORMATS, "icd10", "causal")  # drug names, then an office's dictionary and decision tables

# The fields of a Term, with each code as its system, value and version.
_Name = Annotated[str, msgspec.Meta(pattern=r"\S")]
_Kind = Literal["generic", "brand", "class"]
_Row = tuple[_Name, _Kind, tuple[str, ...], list[tuple[str, str, str | None]], str | None, list[str], bool]


class _Header(msgspec.Struct):
    format: int


class _Saved(_Header):
    source: str
    release: str | None
    lang: str
    removed: tuple[str, ...]
    terms: list[_Row]


def save_terms(term_list: TermList, path: str | Path) -> None:
    """Write JSON with one row per term. The folder of installed lists is made if need be."""
    path = Path(path)
    if path.suffix.lower() != SUFFIX:
        raise ClinsiftError(f"{path}: the name of a saved term list must end in {SUFFIX}.")
    rows = list(map(_row, term_list.terms))
    saved = _Saved(TERMS_FORMAT, term_list.source, term_list.release, term_list.lang, term_list.removed, rows)
    try:
        content = msgspec.json.encode(saved) + b"\n"
    except UnicodeError:
        raise ClinsiftError("A name or the release holds bytes that are not text. Use a UTF-8 terminal.") from None
    if path.parent == installed_folder():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
    with new_file(path, "term list") as scratch:
        scratch.write_bytes(content)


def load_terms(path: str | Path) -> TermList:
    """Open a saved `.terms` file, or import any other."""
    path = Path(path)
    if path.suffix.lower() != SUFFIX:
        return import_terms(path)
    with reading(path):
        if path.stat().st_size > MAX_TERMS_BYTES:
            raise InputError(f"{path}: is larger than {MAX_TERMS_BYTES // 10**6} MB. Split the list.")
        data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        if (number := msgspec.json.decode(data, type=_Header).format) != TERMS_FORMAT:
            raise InputError(
                f"{path}: has term format {number}, and this release reads format {TERMS_FORMAT}. Upgrade clinsift."
            )
        saved = msgspec.json.decode(data, type=_Saved)
        if saved.source not in _SOURCES:
            raise ValueError
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise InputError(f"{path}: is damaged or not a saved term list. Import its source again.") from None
    return TermList(saved.source, saved.release, tuple(map(_term, saved.terms)), saved.removed, saved.lang)


def installed_folder() -> Path:
    if home := os.environ.get("CLINSIFT_HOME"):
        return Path(home).expanduser() / "terms"
    import platformdirs

    return platformdirs.user_data_path("clinsift", appauthor=False) / "terms"


def installed_terms() -> dict[str, TermList]:
    """Return the installed lists by name, in the order to apply them: a site's own lists have the last word."""
    files = sorted(installed_folder().glob(f"[!.]*{SUFFIX}"))
    lists = [(file.stem, load_terms(file)) for file in files]
    return dict(sorted(lists, key=lambda item: _SOURCES.index(item[1].source)))


def _row(term: Term) -> _Row:
    codes = [(code.system, code.value, code.version) for code in term.codes]
    kind = cast(_Kind, term.kind)
    return term.name, kind, term.ingredients, codes, term.drug_class, sorted(term.treats), term.ambiguous


def _term(row: _Row) -> Term:
    name, kind, ingredients, codes, drug_class, treats, ambiguous = row
    return Term(name, kind, ingredients, tuple(starmap(Code, codes)), drug_class, frozenset(treats), ambiguous)
