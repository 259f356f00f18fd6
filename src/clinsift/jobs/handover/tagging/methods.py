"""The ways of training a tagger, by name."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from clinsift.core import ModelError, Progress
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.identity.reading import labels_at, read
from clinsift.jobs.handover.tagging import ecnu
from clinsift.jobs.handover.tagging.default import DefaultLabeller, tag_name
from clinsift.jobs.handover.tagging.training import Labelled, train_default
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.fit import fit_tagger
from clinsift.learn.gold import Gold
from clinsift.learn.tagger import OUTSIDE, Tagger

# A labeller, and what the model's manifest should say of its training.
Trained = tuple[DefaultLabeller | ecnu.VotingLabeller, dict[str, Any]]

_ECNU_L2, _ECNU_ITERATIONS = 0.5, 150  # CRF++'s default of C = 1, run until it settles
_VALIDATION_SHARE = 3  # the last third of the training documents


def _default(gold: Gold, vocabulary: Vocabulary, form: Form, progress: Progress | None) -> Trained:
    return train_default(gold, vocabulary, form, progress), {}


def _ecnu(gold: Gold, vocabulary: Vocabulary, form: Form, progress: Progress | None, *, selects: bool) -> Trained:
    """Method A, or method B if it `selects` features for each tag."""
    describer, texts = ecnu.Describer(vocabulary), []
    for annotated in gold:
        tokens, sequences = describer.sequences(read(annotated.document.text, vocabulary))
        texts.append((sequences, list(map(tag_name, labels_at(annotated.mentions, tokens.starts)))))
    chosen = _select_features(texts, progress) if selects else {OUTSIDE: ecnu.FEATURES}
    votes = Counter({ecnu.FEATURES: 0})
    votes.update(chosen.values())
    voters = [(features, count, _fit(texts, features)) for features, count in votes.items()]
    dropped = {tag[2:] or tags.NA: sorted(set(ecnu.FEATURES) - set(kept)) for tag, kept in chosen.items()}
    facts = {"dropped_features": {tag: names for tag, names in dropped.items() if names}}
    return ecnu.VotingLabeller(vocabulary, voters), facts


METHODS: dict[str, Callable[[Gold, Vocabulary, Form, Progress | None], Trained]] = {
    "default": _default,
    "ecnu-a": partial(_ecnu, selects=False),
    "ecnu-b": partial(_ecnu, selects=True),
}


def _select_features(labelled: Labelled, progress: Progress | None) -> dict[str, tuple[str, ...]]:
    """Choose each tag's features on a validation part of the training documents."""
    if len(labelled) < _VALIDATION_SHARE:
        raise ModelError(f"Method ecnu-b needs at least {_VALIDATION_SHARE} documents, to validate its features.")
    cut = len(labelled) - len(labelled) // _VALIDATION_SHARE
    wanted = [tag for _, answers in labelled[cut:] for tag in answers]

    def precisions(features: Sequence[str]) -> dict[str, float]:
        given = _fit(labelled[:cut], features).unconstrained_tags([text for text, _ in labelled[cut:]])
        right = Counter(tag for tag, answer in zip(given, wanted, strict=True) if tag == answer)
        return {tag: right[tag] / count for tag, count in Counter(given).items()}

    full, without = precisions(ecnu.FEATURES), {}
    for done, name in enumerate(ecnu.FEATURES):
        if progress:
            progress(done, len(ecnu.FEATURES))
        without[name] = precisions([other for other in ecnu.FEATURES if other != name])
    return {
        tag: ecnu.kept_features(full.get(tag, 0), {name: scores.get(tag, 0) for name, scores in without.items()})
        for tag in sorted({tag for _, answers in labelled for tag in answers})
    }


def _fit(labelled: Labelled, features: Sequence[str]) -> Tagger:
    texts, answers = zip(*labelled, strict=True)
    return fit_tagger(ecnu.token_groups(features), texts, answers, l1=0, l2=_ECNU_L2, iterations=_ECNU_ITERATIONS)
