"""Working with term lists: importing them, analogues, and names worth adding."""

from collections.abc import Iterable
from pathlib import Path

from clinsift.api.jobs import get_job
from clinsift.api.model import Model, Terms, load, term_lists
from clinsift.core import Document, Failure, InputError, ModelError
from clinsift.files.text import DEFAULT_ENCODING
from clinsift.jobs.medications.suggestions import Suggestion, merged, unlisted_names
from clinsift.lang import Language, get_language
from clinsift.terms import importers
from clinsift.terms.analogues import Analogues, find_analogues
from clinsift.terms.lexicon import Key
from clinsift.terms.term import TermList


def drug_languages(name: str = "") -> list[Language]:
    """The medication job's languages, that of `name` first."""
    job = get_job("medications")
    own = job.language_of(Document("", name))
    return [get_language(code) for code in sorted(job.languages, key=lambda code: code != own)]


def import_terms(
    path: str | Path,
    *,
    format: str | None = None,
    lang: str | None = None,
    release: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> TermList:
    """Read drug names or, with format icd10 or causal, a coding office's dictionary or decision tables."""
    if format not in ("icd10", "causal"):
        return importers.import_terms(path, format=format, release=release, encoding=encoding)
    from clinsift.formats.causes.importers import import_dictionary, import_tables

    if format == "causal":
        return import_tables(path, release=release, encoding=encoding)
    if lang is None:
        raise InputError("Give the dictionary's language with --lang.")
    return import_dictionary(path, lang=get_language(lang).code, release=release, encoding=encoding)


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
