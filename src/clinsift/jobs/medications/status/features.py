"""What the linear reader knows of a drug: the rules' verdict, its sentence, its place, and its other mentions.

Stored models depend on these names.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress, count
from typing import NamedTuple

import numpy as np

from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.status.cues import UNCUED, Verdict
from clinsift.learn.classifier import Classifier, Families
from clinsift.text.context import context_of

_REACH, _WINDOW = 30, 8  # tokens
_YEAR = re.compile(r"(?:19|20)(?<!\S..)\S\S(?!\S)")


class _Clause(NamedTuple):
    """The words on each side of a drug, the tense of the nearest verb there, and the times that they name."""

    before: list[str]
    after: list[str]
    opening_tense: str | None
    left: str | None
    right: str | None
    times: list[str]

    def is_timeless(self, repeats: bool) -> bool:
        return not (self.left or self.times or (self.right and not repeats))


def status_features(scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict]) -> list[Families]:
    """Describe each drug of the scene. Most facts count apart for each status that the rules can give."""
    earlier, later = _nearest_cued(scene, verdicts, scene.drugs), _nearest_cued(scene, verdicts, scene.drugs[::-1])
    examples: list[Families] = []
    for drug in scene.drugs:
        verdict, clause = verdicts[drug], _clause(scene, drug)
        dosing = {scene.spans[at].label for at in linked[drug]} - {"reason", "form"}
        has, place = "has=" + ",".join(sorted(dosing)), scene.outline.facts[drug]
        others = _other_mentions(scene, verdicts, drug, earlier[drug], later[drug])
        wording = _wording(scene, drug, clause)
        by_verdict = [f"rule={verdict.rule}", has, *verdict.roles, *wording, *others, *place]
        general = ["rule=" + verdict.status, *verdict.roles, *_cue(scene, drug, verdict, clause, has), *others, *place]
        general += [f"{time} {clause.left}" for time in clause.times]
        general += [f"{scene.outline.setting(drug)} tense<{clause.left}"]
        general += [f"part={scene.outline.part(drug)} tenses={clause.opening_tense}>{clause.right}"]
        if clause.is_timeless("frequency" in dosing):
            general.append("timeless")
        examples.append(
            [
                (("nothing" if verdict.rule in UNCUED else verdict.status) + " ", by_verdict),
                ("", general),
                ("<", [*set(clause.before[-_WINDOW:])]),
                (">", [*set(clause.after[:_WINDOW])]),
            ]
        )
    return examples


def chances_of(classifiers: tuple[Classifier, ...], examples: Sequence[Families]) -> Iterator[list[dict[str, float]]]:
    """What each classifier says of each example. They share most features, which are looked up only once."""
    chances = _joined(classifiers).family_probabilities(examples).astype(np.float64)
    for classifier in classifiers:
        own, chances = np.hsplit(chances, [len(classifier.labels)])
        yield [dict(zip(classifier.labels, row, strict=True)) for row in (own / own.sum(1, keepdims=True)).tolist()]


@lru_cache(maxsize=2)
def _joined(classifiers: tuple[Classifier, ...]) -> Classifier:
    rows = dict(zip(dict.fromkeys(chain(*(own.features for own in classifiers))), count()))
    blocks = [np.zeros((len(rows), len(own.labels)), np.float32) for own in classifiers]
    for block, own in zip(blocks, classifiers, strict=True):
        block[list(map(rows.__getitem__, own.features))] = own.weights
    labels = [label for own in classifiers for label in own.labels]
    return Classifier(labels, list(rows), np.hstack(blocks), np.concatenate([own.biases for own in classifiers]))


def is_timeless(scene: Scene, linked: Linked, drug: int) -> bool:
    """Whether no word of tense or time bears on the drug."""
    return _clause(scene, drug).is_timeless(any(scene.spans[at].label == "frequency" for at in linked[drug]))


def _clause(scene: Scene, drug: int) -> _Clause:
    note, span, context = scene.note, scene.spans[drug], context_of(scene.note.language)
    first, stop = note.bounds[scene.sentences[drug] : scene.sentences[drug] + 2]
    before = note.tokens.norms[max(first, span.first - _REACH) : span.first]
    after = note.tokens.norms[span.stop : min(stop, span.stop + _REACH)]
    plain = compress(after, map(Kind.PLAIN.__eq__, note.kinds[span.stop : span.stop + _REACH]))
    tense = context.tense
    return _Clause(before, after, tense(before), tense(reversed(before)), tense(plain), context.times(before + after))


def _wording(scene: Scene, drug: int, clause: _Clause) -> list[str]:
    words, term = {*clause.before, *clause.after}, scene.names[scene.spans[drug]].term
    return [
        f"section={scene.note.sections[scene.sentences[drug]].kind}",
        f"kind={term.kind}",
        f"tense<{clause.left}",
        f"tense>{clause.right}",
        f"tenses={clause.opening_tense},{clause.left}",
        f"tenses={clause.left}>{clause.right}",
        f"year={_YEAR.search(' '.join(words)) is not None}",
        "<" + " ".join(clause.before[-2:]),
        ">" + " ".join(clause.after[:2]),
        *clause.times,
        *words,
    ]


def _cue(scene: Scene, drug: int, verdict: Verdict, clause: _Clause, has: str) -> list[str]:
    if not verdict.cues:
        return []
    cue, norms = verdict.cues[-1], scene.note.tokens.norms
    phrase = " ".join(norms[cue.first : cue.stop])
    lead = norms[cue.first - 1] if cue.first > scene.note.bounds[scene.sentences[drug]] else "^"
    return [
        f"cue={phrase}",
        f"cue={phrase} {has}",
        f"cue={lead} {phrase}",
        *(f"cue={phrase} {time}" for time in clause.times),
    ]


def _other_mentions(
    scene: Scene, verdicts: Mapping[int, Verdict], drug: int, earlier: list[int], later: list[int]
) -> list[str]:
    """`earlier` and `later` hold the nearest and the farthest mention with a cue on each side, if there is any."""
    facts, part = [], scene.outline.part
    for side, others in (("earlier", earlier), ("later", later)):
        facts.append(f"{side}={verdicts[others[0]].status if others else None}")
        if others:
            end = verdicts[others[-1]]
            facts += [
                f"{side} end={end.status} {end.rule}",
                f"{side} end={end.status} {part(others[-1])} from {part(drug)}",
            ]
    return facts


def _nearest_cued(scene: Scene, verdicts: Mapping[int, Verdict], drugs: Iterable[int]) -> dict[int, list[int]]:
    """For each drug, the last and the first of its mentions before it in this order that had a cue."""
    cued: dict[object, list[int]] = {}
    found = {}
    for drug in drugs:
        identity = scene.names[scene.spans[drug]].identity
        found[drug] = cued.get(identity, [])
        if verdicts[drug].rule not in UNCUED:
            cued[identity] = [drug, found[drug][-1] if found[drug] else drug]
    return found
