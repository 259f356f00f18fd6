"""Training a model on gold annotations, and scoring one against them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from clinsift.api.model import Model, Terms, load, term_lists
from clinsift.api.trial import tried
from clinsift.core import Annotated, InputError, ModelError, Progress, TrainingOptions, __version__
from clinsift.core.scoring import Comparison, Report, report
from clinsift.jobs import get_job, job_names
from clinsift.jobs.job import ADAPTING, Extractor
from clinsift.jobs.trained import Trained, learning_of
from clinsift.lang import get_language
from clinsift.learn import selection
from clinsift.learn.gold import Gold, is_review
from clinsift.terms.term import TermList
from clinsift.text.language import Language

NO_BASE = "none"


def train(
    job: str,
    gold: Iterable[Annotated[Any]],
    *,
    base: Model | str | Path | None = None,
    lang: str | Language | None = None,
    method: str = "default",
    labels: Mapping[str, str] | None = None,
    ablate: bool = False,
    terms: Terms = None,
    seed: int = 0,
    progress: Progress | None = None,
    **settings: Any,
) -> Model:
    """Train a model, or add the gold to what `base` knows. The language is that of most documents unless given.

    Reviews adapt the built-in model unless `base` is "none". `labels` renames gold labels; `ablate` first chooses the
    feature groups by ablation. With a base and a setting, such as a ward's form, the gold may be empty.
    """
    steps, given = learning_of(job), list(gold)
    is_refit = not given and base not in (None, NO_BASE) and bool(_given(settings))
    settings["ablate"] = ablate or None
    documents = [] if is_refit else _documents(given)
    if base is None and method == "default" and all(map(is_review, documents)):
        base = job
    if base is not None and base != NO_BASE:
        if method != "default":
            raise ModelError("A base model keeps its own method. Leave out either the base or the method.")
        options = _options(job, ADAPTING, seed, progress, settings)
        return _adapted(job, base, documents, lang, labels or {}, terms, options)
    options = _options(job, _method(job, method), seed, progress, settings)
    language, lists = get_language(lang or _commonest_language(job, documents)), term_lists(terms)
    own = _in_language(job, documents, language, only_reviews=True)
    standard = steps.standardise(own, labels or {}, None)
    extractor, facts = steps.train(standard, language, lists, options)
    facts |= {"method": method, "documents": len(standard), "renamed_labels": dict(labels or {})}
    return _model(job, extractor, language, lists, seed, facts)


def evaluate(
    model: Model | str,
    gold: Iterable[Annotated[Any]],
    *,
    folds: int | None = None,
    method: str | None = None,
    labels: Mapping[str, str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **settings: Any,
) -> Report:
    """Score a model. With `folds`, cross-validate its method, or `method`, on the gold instead of using its weights."""
    model = model if isinstance(model, Model) else load(model)
    job, steps, documents = model.job, learning_of(model.job), _documents(gold)
    if method and folds is None:
        raise ModelError("A method can be chosen only for cross-validation: give the number of folds too.")
    if folds is None and (given := _given(settings)):
        raise ModelError(f"The setting {min(given)} is only for cross-validation: give the number of folds too.")
    shares = model.shared_out(annotated.document for annotated in documents)
    comparisons: list[Comparison] = []
    for part, positions in shares:
        own = [documents[at] for at in positions]
        if len(shares) == 1:
            own = list(_in_language(job, own, part.language, only_reviews=True))
        whole = steps.standardise(own, {**part.manifest.get("renamed_labels", {}), **(labels or {})}, part.extractor)
        if folds is None:
            comparisons += steps.compare(part.extractor, whole, whole)
            continue
        chosen = {**steps.kept_settings(part.extractor), **_given(settings)}
        options = _options(job, _method(job, method or part.manifest["method"]), seed, None, chosen)
        for done, (training, held_out) in enumerate(selection.folds(whole, folds, seed)):
            if progress:
                progress(done, folds)
            extractor, _ = steps.train(training, part.language, model.terms, options)
            comparisons += steps.compare(extractor, held_out, whole)
    return report(comparisons, list_errors_of=steps.error_tables, seed=seed)


def _adapted(
    job: str,
    base: Model | str | Path,
    documents: Gold,
    lang: str | Language | None,
    labels: Mapping[str, str],
    terms: Terms,
    options: TrainingOptions,
) -> Model:
    steps, model = learning_of(job), base if isinstance(base, Model) else load(base, terms=terms)
    if model.job != job:
        raise ModelError(f"The base is a {model.job} model, not a {job} one.")
    if isinstance(base, Model) and terms:
        raise ModelError("A loaded base has its own term lists. Give `terms` to `load` instead.")
    part = _base_part(job, model, documents, lang or (None if documents else model.trained().language))
    labels = {**part.manifest.get("renamed_labels", {}), **labels}
    own = documents and _in_language(job, documents, part.language, only_reviews=False)
    # With a new form, the gold has fields that the base lacks.
    gold = steps.standardise(own, labels, None if options.settings else part.extractor)
    advance = options.progress or (lambda done, most: None)

    def adapt(taught: Gold) -> tuple[Extractor, dict[str, Any]]:
        return steps.adapt(part.extractor, taught, part.language, model.terms, options)

    advance(0, 2)
    extractor, facts = adapt(gold)
    if not documents:
        kept = {"method": "default", "documents": 0, "renamed_labels": labels}
        return _model(job, extractor, part.language, model.terms, options.seed, facts | kept)
    advance(1, 2)
    before = adapt([])[0] if options.settings else part.extractor
    account = tried(steps, before, extractor, lambda taught: adapt(taught)[0], gold, options.seed)
    if isinstance(base, Model):
        account["base"] = "a loaded model"
    else:
        account["base"] = "the built-in model" if base in job_names() else Path(base).name
    facts |= {"method": "default", "documents": len(gold), "renamed_labels": labels, "adaptation": account}
    return _model(job, extractor, part.language, model.terms, options.seed, facts)


def _base_part(job: str, base: Model, documents: Gold, lang: str | Language | None) -> Trained:
    """A built-in base has a part for each language: take the one that is asked for, or that reads most documents."""
    code = get_language(lang).code if lang else _commonest_language(job, documents)
    speaking = (annotated.document for annotated in documents if get_job(job).language_of(annotated.document) == code)
    part = base.own_part or base.trained(next(speaking, None))
    if lang and part.language.code != code:
        raise ModelError(f"The base model and the gold are not both in language {code}.")
    if part.manifest["method"] != "default":
        raise ModelError(f"Only a model of the default method can be a base, not one of {part.manifest['method']}.")
    return part


def _in_language(job: str, gold: Gold, language: Language, *, only_reviews: bool) -> Gold:
    """Leave out, with a warning, the documents that the job would give to another language's model."""
    if language.code not in get_job(job).languages:
        return gold
    codes = [
        language.code if only_reviews and not is_review(annotated) else get_job(job).language_of(annotated.document)
        for annotated in gold
    ]
    others = Counter(code for code in codes if code != language.code)
    counted = ", ".join(f"{count} in {code}" for code, count in others.most_common())
    if others.total() == len(gold):
        raise ModelError(f"The model is for language {language.code}, and no gold document is ({counted}).")
    if others:
        warnings.warn(
            f"A model has one language, here {language.code}, so other documents were left out ({counted}). "
            f"Run again with --lang {min(others)} for those.",
            stacklevel=4,
        )
    return [annotated for annotated, code in zip(gold, codes, strict=True) if code == language.code]


def _model(
    job: str, extractor: Extractor, language: Language, lists: tuple[TermList, ...], seed: int, facts: dict[str, Any]
) -> Model:
    manifest = {
        "job": job,
        "lang": language.code,
        "seed": seed,
        "release": __version__,
        "word_lists": language.fingerprint(),
        "term_lists": [f"{term_list.source} {term_list.release or ''}".strip() for term_list in lists],
        **facts,
    }
    return Model(job, lists, Trained(manifest, extractor, language))


def _options(
    job: str, method: str, seed: int, progress: Progress | None, settings: Mapping[str, Any]
) -> TrainingOptions:
    given, taken = _given(settings), learning_of(job).settings[method]
    if foreign := ", ".join(sorted(given.keys() - taken)):
        if method == ADAPTING:
            raise ModelError(f"Adapting a {job} model does not take {foreign}. To train anew, give --base {NO_BASE}.")
        raise ModelError(f"The {method} method for {job} does not take {foreign}.")
    return TrainingOptions(method, seed, given.pop("ablate", False), progress, given)


def _documents(gold: Iterable[Annotated[Any]]) -> Gold:
    documents = list(gold)
    if not documents or not all(isinstance(document, Annotated) for document in documents):
        raise InputError("Gold must be one or more annotated documents, as clinsift.read returns them.")
    return documents


def _commonest_language(job: str, gold: Gold) -> str:
    return Counter(get_job(job).language_of(annotated.document) for annotated in gold).most_common(1)[0][0]


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _method(job: str, method: str) -> str:
    if method not in (methods := learning_of(job).methods):
        raise ModelError(f"There is no method {method!r}. Choose from: {', '.join(methods)}.")
    return method
