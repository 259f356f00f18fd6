"""Our own method: the cascade, with word classes, the grammar's proposals, and a learned status."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from clinsift.core import TrainingOptions
from clinsift.jobs.medications.candidates import (
    tidied,
    unsupported_names,
    with_abbreviations,
    with_dosed_initials,
    with_ordered_levels,
    with_pattern_hits,
)
from clinsift.jobs.medications.chaining import follow_orders
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.method import CRF, Example, Method, tagged_texts
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.papers import cascade
from clinsift.jobs.medications.records import DRUG
from clinsift.jobs.medications.status.cues import Verdict
from clinsift.jobs.medications.supported import with_supported_names
from clinsift.jobs.medications.tagging import to_sequences
from clinsift.learn.features.pairs import TokenSpan
from clinsift.learn.features.tokens import TokenGroup
from clinsift.learn.tagger import Sequences, SpanTagger, Tagger, bio_tags, labels_of
from clinsift.text.language import Language

_NAME_PRIORS = {"drug": 2.0, "class": 1.0}  # chosen by cross-validation on MACCROBAT's training part
_HIDDEN_EVERY = 2  # every second note is also shown with its names hidden


class Default(Method):
    learns_status = True

    def mentions(self, tagger: SpanTagger, notes: Sequence[Note]) -> list[list[TokenSpan]]:
        labels, tagged = labels_of(tagger), zip(notes, super().mentions(tagger, notes), strict=True)
        return [with_pattern_hits(note, _checked(note, spans), labels) for note, spans in tagged]

    def mend_links(self, scene: Scene, linked: Linked) -> None:
        follow_orders(scene, linked)

    def unsupported(self, scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict]) -> set[TokenSpan]:
        return unsupported_names(scene, linked, verdicts)

    def train_tagger(
        self, examples: Sequence[Example], groups: Sequence[TokenGroup], language: Language, options: TrainingOptions
    ) -> SpanTagger:
        from clinsift.learn.encoder import vocabulary
        from clinsift.learn.fit import fit_tagger

        texts, tags = tagged_texts(examples)
        features = vocabulary(groups, texts, tags)
        for example in examples[::_HIDDEN_EVERY]:
            for text, text_tags in _with_names_hidden(example):
                texts.append(text)
                tags.append(text_tags)
        return _trusting_names(fit_tagger(groups, texts, tags, **CRF, features=features, progress=options.progress))


DEFAULT = Default((*cascade.TOKEN_GROUPS, "stems@1", "vectors@1", "context@1"))


def _checked(note: Note, spans: list[TokenSpan]) -> list[TokenSpan]:
    spans = list(tidied(note, spans))
    for with_more in (with_abbreviations, with_dosed_initials, with_ordered_levels, with_supported_names):
        spans = with_more(note, spans)
    return spans


def _with_names_hidden(example: Example) -> Iterator[tuple[Sequences, list[str]]]:
    """The sentences with listed names, as if no list had them, so that the tagger learns to find names by context."""
    note = example.note
    labelled = {span.first for span in example.spans}
    hidden = {hit for hit in note.hits if hit.label == "drug" and hit.first in labelled}
    if hidden:
        columns = to_sequences(replace(note, hits=[hit for hit in note.hits if hit not in hidden])).columns
        tags = bio_tags(example.spans, len(note.tokens))
        for number in sorted({note.sentence_of(hit.first) for hit in hidden}):
            first, stop = note.bounds[number : number + 2]
            yield (
                Sequences({name: column[first:stop] for name, column in columns.items()}, [0, stop - first]),
                tags[first:stop],
            )


def _trusting_names(tagger: Tagger) -> Tagger:
    """Add a prior for listed names. Annotators skip some mentions, from which a CRF learns to doubt the list."""
    weights = tagger.weights.copy()
    for part, (hit, prior) in product("BI", _NAME_PRIORS.items()):
        if (feature := f"hit={part}-{hit}") in tagger.features and (tag := f"{part}-{DRUG}") in tagger.tags:
            weights[tagger.features.index(feature), weights.shape[1] // 2, tagger.tags.index(tag)] += prior
    return Tagger(tagger.groups, tagger.tags, tagger.features, weights, tagger.transitions)
