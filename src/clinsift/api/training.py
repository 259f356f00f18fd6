"""Training a model on gold annotations, and scoring one against them."""

from collections.abc import Iterable, Mapping
from typing import Any

from clinsift.api.jobs import Gold, Job, get_job
from clinsift.api.model import Model, Terms, load, term_lists
from clinsift.core import Annotated, InputError, ModelError, Progress, TrainingOptions, __version__
from clinsift.lang import Language, get_language
from clinsift.learn import selection
from clinsift.scoring import Comparison, Report, report


def train(
    job: str,
    gold: Iterable[Annotated[Any]],
    *,
    lang: str | Language = "en",
    method: str = "default",
    labels: Mapping[str, str] | None = None,
    ablate: bool = False,
    terms: Terms = None,
    seed: int = 0,
    progress: Progress | None = None,
    **settings: Any,
) -> Model:
    """Train a model. `labels` renames gold labels; `ablate` first chooses the feature groups by ablation."""
    steps, language, lists = get_job(job), get_language(lang), term_lists(terms)
    standard = steps.standardise(_documents(gold), labels or {}, None)
    options = TrainingOptions(_method(steps, method), seed, ablate, progress, settings)
    extractor, facts = steps.train(standard, language, lists, options)
    manifest = {
        "job": job,
        "lang": language.code,
        "method": method,
        "seed": seed,
        "release": __version__,
        "documents": len(standard),
        "renamed_labels": dict(labels or {}),
        "word_lists": language.fingerprint(),
        "term_lists": [f"{term_list.source} {term_list.release or ''}".strip() for term_list in lists],
        **facts,
    }
    return Model(manifest, extractor, language, lists)


def evaluate(
    model: Model | str,
    gold: Iterable[Annotated[Any]],
    *,
    folds: int | None = None,
    method: str | None = None,
    labels: Mapping[str, str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Report:
    """Score a model. With `folds`, cross-validate its method, or `method`, on the gold instead of using its weights."""
    model = model if isinstance(model, Model) else load(model)
    steps = get_job(model.job)
    whole = steps.standardise(_documents(gold), {**model.manifest["renamed_labels"], **(labels or {})}, model.extractor)
    comparisons: list[Comparison] = []
    if folds is None:
        if method:
            raise ModelError("A method can be chosen only for cross-validation: give the number of folds too.")
        comparisons += steps.compare(model.extractor, whole, whole)
    else:
        options = TrainingOptions(_method(steps, method or model.manifest["method"]), seed)
        for done, (training, held_out) in enumerate(selection.folds(whole, folds, seed)):
            if progress:
                progress(done, folds)
            extractor, _ = steps.train(training, model.language, model.terms, options)
            comparisons += steps.compare(extractor, held_out, whole)
    return report(comparisons, list_errors_of=steps.error_tables, seed=seed)


def _documents(gold: Iterable[Annotated[Any]]) -> Gold:
    documents = list(gold)
    if not documents or not all(isinstance(document, Annotated) for document in documents):
        raise InputError("Gold must be one or more annotated documents, as clinsift.read returns them.")
    return documents


def _method(job: Job, method: str) -> str:
    if method not in job.methods:
        raise ModelError(f"There is no method {method!r}. Choose from: {', '.join(job.methods)}.")
    return method
