"""Fitting the default tagger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clinsift.core import Annotated, Progress
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.form import Form, standard_form
from clinsift.jobs.handover.identity.reading import as_spoken, labels_at, read
from clinsift.jobs.handover.tagging import default, meaning
from clinsift.jobs.handover.tagging.examples import built_in_examples
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.emissions import Sequences
from clinsift.learn.encoder import vocabulary as shared_features
from clinsift.learn.fit import fit_tagger
from clinsift.learn.gold import Gold
from clinsift.learn.tagger import OUTSIDE

Labelled = Sequence[tuple[Sequences, list[str]]]

_L1, _L2, _ITERATIONS = 0.1, 2.0, 45
_RARITY_POWER = 0.25


def train_default(gold: Gold, vocabulary: Vocabulary, form: Form, progress: Progress | None) -> default.DefaultLabeller:
    """Learn from the gold both as written and as spoken, and from each built-in example in one of the two ways."""
    once = [tagged_words(annotated, vocabulary, False) for annotated in gold]
    once += tagged_examples(gold, vocabulary, form)
    typed = (annotated for annotated in gold if not default.is_dictated(vocabulary.read(annotated.document.text)))
    texts, answers = zip(*once, *(tagged_words(annotated, vocabulary, True) for annotated in typed), strict=True)
    groups = default.token_groups(vocabulary)
    # Counting each gold text once keeps a word that only one handover has, perhaps a name, out of the model.
    features = shared_features(groups, texts[: len(once)], answers[: len(once)])
    tagger = fit_tagger(
        groups, texts, answers, features=features, l1=_L1, l2=_L2, iterations=_ITERATIONS, progress=progress
    )
    counts = Counter(tag for text in answers for tag in text)
    commonest = max((count for tag, count in counts.items() if tag != OUTSIDE), default=1)
    boosts = [1, *((commonest / counts[tag]) ** _RARITY_POWER for tag in tagger.tags[1:])]
    concepts = sorted({"", *(str(concept) for text in texts for concept in text.columns["concept"])})
    encoder = meaning.Encoder(vocabulary.language, concepts)
    numbers = np.array([tagger.tags.index(tag) for text in answers for tag in text])
    weights = meaning.fit_weights(encoder.encode_texts(texts), numbers, len(tagger.tags))
    return default.DefaultLabeller(vocabulary, tagger, encoder, weights, np.array(boosts, np.float32))


def tagged_words(
    annotated: Annotated[Any], vocabulary: Vocabulary, spoken: bool, *, mark_pronouns: bool = False
) -> tuple[Sequences, list[str]]:
    """A handover's words, as written or as spoken, and their tags."""
    reading = read(as_spoken(annotated.document.text) if spoken else annotated.document.text, vocabulary)
    labels = labels_at(annotated.mentions, reading.transcript.starts)
    sequences = default.to_sequences(reading)
    words = list(sequences.columns["word"])
    for at, label in enumerate(labels):
        if label in tags.IDENTITY or label in tags.CLINICIANS:  # even a name that the rules missed stays unlearned
            labels[at], words[at] = tags.NA, "<clinician>" if label in tags.CLINICIANS else "<identity>"
        elif label == tags.NA and words[at] in vocabulary.words["pronouns"] and mark_pronouns:
            labels[at] = tags.GENDER
    return Sequences({**sequences.columns, "word": words}, sequences.bounds), list(map(default.tag_name, labels))


def tagged_examples(gold: Gold, vocabulary: Vocabulary, form: Form) -> Labelled:
    return [
        tagged_words(example, vocabulary, number % 2 == 1, mark_pronouns=True)
        for number, example in enumerate(_examples(gold, vocabulary, form))
    ]


def _examples(gold: Gold, vocabulary: Vocabulary, form: Form) -> Iterator[Annotated[Any]]:
    """Yield the built-in examples in the form's fields, except those that speak of what a ward's own field holds."""
    standard = standard_form(vocabulary.language).by_role
    own, seen = Counter[str](), Counter[str]()
    for annotated in gold if form.by_role.keys() - standard.keys() else ():
        said = vocabulary.read(annotated.document.text)
        seen.update(said.norms)
        labelled = zip(said.norms, labels_at(annotated.mentions, said.starts), strict=True)
        own.update(word for word, label in labelled if label != tags.NA and label not in standard)
    claimed = {word for word, count in own.items() if 2 * count > seen[word]} - vocabulary.words["never_names"]
    for example in built_in_examples(vocabulary.language):
        if not claimed or claimed.isdisjoint(vocabulary.read(example.document.text).norms):
            yield replace(example, mentions=tuple(m for m in example.mentions if m.label in form.by_role))
