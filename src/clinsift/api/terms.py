"""Working with term lists: importing them, analogues, names worth adding, and the site's own list."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from clinsift.api.model import Model, Terms, load, term_lists
from clinsift.core import ClinsiftError, Document, Failure, InputError, ModelError
from clinsift.io.files.text import DEFAULT_ENCODING
from clinsift.jobs import get_job, job_names
from clinsift.jobs.medications.suggestions import Suggestion, merged, unlisted_names
from clinsift.lang import LANGUAGE_CODES, get_language
from clinsift.terms import importers
from clinsift.terms.analogues import Analogues, find_analogues
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.saved import SUFFIX, installed_folder, load_terms, save_terms
from clinsift.terms.term import Key, Term, TermList
from clinsift.text.language import Language, is_cyrillic

_OWN_LIST = "own"


def drug_languages(name: str = "") -> list[Language]:
    """The languages that list drugs, that of `name` first."""
    languages = [language for language in map(get_language, LANGUAGE_CODES) if (language.folder / "drugs").is_dir()]
    return sorted(languages, key=lambda language: (language.code == "ru") != is_cyrillic(name))


def import_terms(
    path: str | Path,
    *,
    format: str | None = None,
    lang: str | None = None,
    release: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> TermList:
    """Read drug names or, with format icd10 or causal, a coding office's dictionary or decision tables."""
    if format not in (None, *importers.TERM_FORMATS):
        for job in map(get_job, job_names()):
            if importer := job.term_importers.get(str(format)):
                return importer(path, lang=lang and get_language(lang).code, release=release, encoding=encoding)
    return importers.import_terms(path, format=format, release=release, encoding=encoding)


def analogues(name: str, *, terms: Terms = None) -> Analogues:
    """Return the other products, Russian and English, that have this drug's active substances."""
    return find_analogues(name, drug_languages(name), term_lists(terms))


def suggest(documents: Iterable[str | Document | Failure], model: Model | None = None) -> list[Suggestion]:
    """Return the drug names that the model finds in these notes and the term lists lack, commonest first."""
    from clinsift.jobs.medications.extractor import Extractor

    model = model or load("medications")
    found: dict[Key, Suggestion] = {}
    for result in model.extract_many(documents):
        if isinstance(result, Failure):
            raise InputError(result.error)
        extractor = model.trained(result.document).extractor
        if not isinstance(extractor, Extractor):
            raise ModelError("Only a medication model can suggest drug names.")
        for key, suggestion in unlisted_names(result, extractor.knowledge.lexicon):
            found[key] = merged(found[key], suggestion) if key in found else suggestion
    return sorted(found.values(), key=lambda suggestion: (-suggestion.count, suggestion.name))


def add_name(name: str, substance: str, *, terms: Terms = None) -> Term:
    """Add a name to the site's own list. `substance` holds listed names joined by +, and is empty for a new one."""
    ingredients = tuple(filter(None, map(str.strip, substance.lower().split("+"))))
    lexicons = [Lexicon(language, term_lists(terms)) for language in drug_languages()]
    for ingredient in ingredients:
        if not any(lexicon.exact(lexicon.key(ingredient)) for lexicon in lexicons):
            raise ClinsiftError(f"No term list has the substance {ingredient}. Check its spelling, or add it first.")
    term = Term(name, "brand" if ingredients else "generic", ingredients or (name.lower(),))
    change_own_list(name, term)
    return term


def change_own_list(name: str, term: Term | None) -> None:
    """Give a name this meaning in all later runs or, for None, stop it being reported."""
    if not any(map(str.isalpha, name)):
        raise ClinsiftError("A name must hold a letter.")
    path = installed_path(_OWN_LIST)
    own = load_terms(path) if path.exists() else TermList("list", None, ())
    terms = [other for other in own.terms if other.name.lower() != name.lower()]
    removed = [other for other in own.removed if other.lower() != name.lower()]
    if term:
        terms.append(term)
    else:
        removed.append(name)
    save_terms(replace(own, terms=tuple(terms), removed=tuple(removed)), path)


def installed_path(name: str) -> Path:
    return installed_folder() / (re.sub(r"[^\w-]", "_", name) + SUFFIX)
