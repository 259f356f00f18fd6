"""Training and adapting a handover model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from clinsift.core import Annotated, ModelError, TrainingOptions
from clinsift.jobs.handover.extractor import Extractor, checked
from clinsift.jobs.handover.filling.medicines import medication_job
from clinsift.jobs.handover.form import Form, read_form, standard_form
from clinsift.jobs.handover.tagging.default import DefaultLabeller
from clinsift.jobs.handover.tags import NA
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.gold import Gold, is_review, label_counts
from clinsift.terms.term import TermList
from clinsift.text.language import Language
from clinsift.text.word_classes import WordClasses

methods = ("default", "ecnu-a", "ecnu-b")


def standardise(gold: Gold, labels: Mapping[str, str], extractor: Extractor | None) -> list[Annotated[Any]]:
    """Rename the labels. One that is renamed to NA is left out."""
    renamed = [_relabelled(annotated, labels) for annotated in gold]
    if extractor:
        _check_labels(renamed, extractor.form)
    return renamed


def train(
    gold: Gold, language: Language, terms: Sequence[TermList], options: TrainingOptions
) -> tuple[Extractor, dict[str, Any]]:
    """Return the extractor, and what its manifest should say of the training. The `form` setting is a file."""
    from clinsift.jobs.handover.tagging.methods import METHODS

    facts: dict[str, Any] = {"mentions": label_counts(gold)}
    form = _form(gold, options, standard_form(checked(language)), language)
    vocabulary = Vocabulary(language, WordClasses.of_language(language), terms)
    by_role = [_relabelled(annotated, form.roles) for annotated in gold]
    labeller, findings = METHODS[options.method](by_role, vocabulary, form, options.progress)
    return Extractor(vocabulary, form, labeller, medication_job(terms)), facts | findings


def adapt(
    base: Extractor, gold: Gold, language: Language, terms: Sequence[TermList], options: TrainingOptions
) -> tuple[Extractor, dict[str, Any]]:
    """The base keeps its form, unless the `form` setting gives another."""
    from clinsift.jobs.handover.adapting import adapt_labeller, corrected_words

    form = _form(gold, options, base.form, language)
    refitted = replace(base, form=form)
    if not gold:
        return refitted, {}
    facts = {"mentions": label_counts(gold, or_reviews=True)}
    by_role = [_relabelled(corrected_words(refitted, own) if is_review(own) else own, form.roles) for own in gold]
    return replace(refitted, labeller=adapt_labeller(cast(DefaultLabeller, base.labeller), by_role, form)), facts


def _form(gold: Gold, options: TrainingOptions, default: Form, language: Language) -> Form:
    given = options.settings.get("form") or default
    form = given if isinstance(given, Form) else read_form(Path(given), language, default)
    _check_labels(gold, form)
    return form


def _relabelled(annotated: Annotated[Any], names: Mapping[str, str]) -> Annotated[Any]:
    mentions = (replace(mention, label=names.get(mention.label, mention.label)) for mention in annotated.mentions)
    return Annotated(annotated.document, tuple(mention for mention in mentions if mention.label != NA), job="handover")


def _check_labels(gold: Gold, form: Form) -> None:
    if unknown := sorted({mention.label for annotated in gold for mention in annotated.mentions} - form.roles.keys()):
        raise ModelError(
            f"The form has no field {unknown[0]!r} ({len(unknown)} unknown labels in all). Describe the ward's form "
            "with --form, rename a label with --label OLD=NEW, or leave one out with --label OLD=NA."
        )
