"""Training a model on gold annotations, and scoring one against them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from clinsift.api.jobs import Gold, Job, get_job
from clinsift.api.model import Model, Terms, Trained, connected, load, term_lists
from clinsift.core import Annotated, InputError, ModelError, Progress, TrainingOptions, __version__
from clinsift.lang import Language, get_language
from clinsift.learn import selection
from clinsift.scoring import Comparison, Report, report


def train(
    job: str,
    gold: Iterable[Annotated[Any]],
    *,
    lang: str | Language | None = None,
    method: str = "default",
    labels: Mapping[str, str] | None = None,
    ablate: bool = False,
    terms: Terms = None,
    seed: int = 0,
    progress: Progress | None = None,
    **settings: Any,
) -> Model:
    """Train a model. The language is that of most documents unless given.

    `labels` renames gold labels; `ablate` first chooses the feature groups by ablation.
    """
    steps, lists = get_job(job), term_lists(terms)
    standard = steps.standardise(_documents(gold), labels or {}, None)
    language = get_language(lang or _commonest_language(steps, standard))
    options = TrainingOptions(_method(steps, method), seed, ablate, progress, _given(settings))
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
    return Model(job, lists, Trained(manifest, connected(extractor, lists), language))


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
    steps, documents = get_job(model.job), _documents(gold)
    if method and folds is None:
        raise ModelError("A method can be chosen only for cross-validation: give the number of folds too.")
    comparisons: list[Comparison] = []
    parts = [model.trained(annotated.document) for annotated in documents]
    for part in {id(part): part for part in parts}.values():
        own = [annotated for annotated, reader in zip(documents, parts, strict=True) if reader is part]
        whole = steps.standardise(own, {**part.manifest.get("renamed_labels", {}), **(labels or {})}, part.extractor)
        if folds is None:
            comparisons += steps.compare(part.extractor, whole, whole)
            continue
        kept = {"form": settings.get("form") or getattr(part.extractor, "form", None)}  # a ward's model keeps its form
        options = TrainingOptions(
            _method(steps, method or part.manifest["method"]), seed, settings=_given(settings | kept)
        )
        for done, (training, held_out) in enumerate(selection.folds(whole, folds, seed)):
            if progress:
                progress(done, folds)
            extractor, _ = steps.train(training, part.language, model.terms, options)
            comparisons += steps.compare(extractor, held_out, whole)
    return report(comparisons, list_errors_of=steps.error_tables, seed=seed)


def _documents(gold: Iterable[Annotated[Any]]) -> Gold:
    documents = list(gold)
    if not documents or not all(isinstance(document, Annotated) for document in documents):
        raise InputError("Gold must be one or more annotated documents, as clinsift.read returns them.")
    return documents


def _commonest_language(job: Job, gold: Gold) -> str:
    return Counter(job.language_of(annotated.document) for annotated in gold).most_common(1)[0][0]


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _method(job: Job, method: str) -> str:
    if method not in job.methods:
        raise ModelError(f"There is no method {method!r}. Choose from: {', '.join(job.methods)}.")
    return method
