"""Training the medication cascade under each named method."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from clinsift.core import Annotated, Progress
from clinsift.features.pairs import TokenSpan
from clinsift.jobs.medications.extractor import Extractor, Knowledge, Settings
from clinsift.jobs.medications.gold import token_spans
from clinsift.jobs.medications.linking import LAYOUT, RELATED, UNRELATED, Scene, link, with_pattern_hits
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.records import ATTRIBUTES, DRUG, TAKING
from clinsift.jobs.medications.status.classifier import status_features
from clinsift.jobs.medications.tagging import to_sequences
from clinsift.learn import fit
from clinsift.learn.classifier import Classifier
from clinsift.learn.selection import ablate, folds
from clinsift.learn.tagger import Tagger, bio_tags

L1, L2, ITERATIONS = 0.05, 0.2, 100
_FEWEST_STATUS_EXAMPLES = 300  # with fewer, the rules alone do better
_STANDALONE_SHARE = 0.2
_ABLATION_FOLDS = 3


class Example(NamedTuple):
    """A gold note on tokens: its spans, their links as (drug, attribute), and the drugs' statuses."""

    note: Note
    spans: list[TokenSpan]
    links: set[tuple[TokenSpan, TokenSpan]]
    statuses: dict[TokenSpan, str]


def train(
    gold: Sequence[Annotated[Any]], knowledge: Knowledge, settings: Settings, *, seed: int, progress: Progress | None
) -> Extractor:
    examples = prepare(gold, knowledge)
    counts = Counter(span.label for example in examples for span in example.spans)
    linked = Counter(span.label for example in examples for span in {tail for _, tail in example.links})
    standalone = [
        label for label in counts if label != DRUG and linked[label] < (1 - _STANDALONE_SHARE) * counts[label]
    ]
    return Extractor(
        knowledge,
        replace(settings, standalone=sorted(standalone)),
        train_tagger(examples, knowledge, settings.token_groups, progress),
        train_linker(examples, knowledge, settings.pair_groups, seed),
        train_status(examples, knowledge, seed) if settings.method == "default" else None,
    )


def prepare(gold: Sequence[Annotated[Any]], knowledge: Knowledge) -> list[Example]:
    """Gold without any link, such as CoNLL, gets each attribute linked to the nearest drug of its sentence."""
    has_links = any(annotated.links for annotated in gold)
    examples = []
    for annotated in gold:
        note = knowledge.reader.read(annotated.document)
        placed = token_spans(note, annotated.mentions)
        spans = sorted(placed.values())
        links = {
            (placed[link.head], placed[link.tail])
            for link in annotated.links
            if {link.head, link.tail} <= placed.keys()
        }
        statuses = {
            span: status
            for at, span in placed.items()
            if (status := annotated.mentions[at].attributes.get("status")) in TAKING
        }
        examples.append(
            Example(note, spans, links if has_links else _nearest_links(knowledge.scene(note, spans)), statuses)
        )
    return examples


def train_tagger(
    examples: Sequence[Example], knowledge: Knowledge, groups: Sequence[str], progress: Progress | None = None
) -> Tagger:
    texts = [to_sequences(example.note) for example in examples]
    tags = [bio_tags(example.spans, len(example.note.tokens)) for example in examples]
    return fit.fit_tagger(
        knowledge.token_groups(groups), texts, tags, l1=L1, l2=L2, iterations=ITERATIONS, progress=progress
    )


def train_linker(examples: Sequence[Example], knowledge: Knowledge, groups: Sequence[str], seed: int) -> Classifier:
    ours = LAYOUT in groups
    labels = {span.label for example in examples for span in example.spans}
    documents, answers = [], []
    for note, spans, links, _ in examples:
        scene = knowledge.scene(note, with_pattern_hits(note, spans, labels) if ours else spans)
        candidates = list(scene.candidates(problem_titles=ours))
        documents.append([scene.features(candidate, groups) for candidate in candidates])
        answers += [
            RELATED if (scene.spans[drug], scene.spans[at]) in links else UNRELATED for drug, at, _ in candidates
        ]
    pairs = [pair for document in documents for pair in document]
    vocabulary = fit.shared_features(documents)
    return fit.fit_classifier(
        pairs, answers or [RELATED], vocabulary, svm=not ours, strength=0.3 if ours else 0.1, seed=seed
    )


def train_status(examples: Sequence[Example], knowledge: Knowledge, seed: int) -> Classifier | None:
    documents, answers = [], []
    for note, spans, links, statuses in examples:
        if statuses:
            scene = knowledge.scene(note, spans)
            positions = {span: position for position, span in enumerate(scene.spans)}
            linked: dict[int, dict[int, float]] = {drug: {} for drug in scene.drugs}
            for head, tail in sorted(links):
                linked.get(positions.get(head, -1), {})[positions[tail]] = 1.0
            described = zip(scene.drugs, status_features(scene, linked, knowledge.verdicts(scene, linked)), strict=True)
            known = [
                (features, statuses[scene.spans[drug]]) for drug, features in described if scene.spans[drug] in statuses
            ]
            documents.append([features for features, _ in known])
            answers += [status for _, status in known]
    if len(answers) < _FEWEST_STATUS_EXAMPLES:
        return None
    drugs = [features for document in documents for features in document]
    return fit.fit_classifier(drugs, answers, fit.shared_features(documents), strength=0.5, seed=seed)


def select_groups(
    gold: Sequence[Annotated[Any]], knowledge: Knowledge, settings: Settings, *, seed: int
) -> tuple[Settings, dict[str, dict[str, float]]]:
    """Choose each stage's feature groups by ablation, on folds of the training notes alone."""
    splits = [
        (prepare(train, knowledge), prepare(held, knowledge)) for train, held in folds(gold, _ABLATION_FOLDS, seed)
    ]

    def cross_validated(
        stage: Callable[[list[Example], list[Example], Sequence[str]], tuple[set[Any], set[Any]]],
    ) -> Callable[[Sequence[str]], float]:
        def f1(groups: Sequence[str]) -> float:
            results = [stage(train, held, groups) for train, held in splits]
            return 2 * sum(len(a & b) for a, b in results) / max(sum(len(a) + len(b) for a, b in results), 1)

        return f1

    def tagging(train: list[Example], held: list[Example], groups: Sequence[str]) -> tuple[set[Any], set[Any]]:
        tagged = train_tagger(train, knowledge, groups).tag([to_sequences(e.note) for e in held])
        wanted = {(number, *span[:3]) for number, example in enumerate(held) for span in example.spans}
        return wanted, {(number, *span[:3]) for number, spans in enumerate(tagged) for span in spans}

    def linking(train: list[Example], held: list[Example], groups: Sequence[str]) -> tuple[set[Any], set[Any]]:
        linker = train_linker(train, knowledge, groups, seed)
        scenes = [knowledge.scene(example.note, example.spans) for example in held]
        wanted = {(number, *pair) for number, example in enumerate(held) for pair in example.links}
        return wanted, {
            (number, scene.spans[candidate.drug], scene.spans[candidate.attribute])
            for number, scene in enumerate(scenes)
            for candidate, _ in link(scene, linker, groups)
        }

    token_groups, tagger_scores = ablate(settings.token_groups, cross_validated(tagging))
    pair_groups, linker_scores = ablate(settings.pair_groups, cross_validated(linking))
    chosen = replace(settings, token_groups=token_groups, pair_groups=pair_groups)
    return chosen, {"tagger": tagger_scores, "linker": linker_scores}


def _nearest_links(scene: Scene) -> set[tuple[TokenSpan, TokenSpan]]:
    """Prefer the drug before an attribute, unless the attribute stands right before another."""
    nearest: dict[TokenSpan, tuple[int, TokenSpan]] = {}
    for candidate in scene.candidates(problem_titles=False):
        drug, attribute = scene.spans[candidate.drug], scene.spans[candidate.attribute]
        if attribute.label in ATTRIBUTES and not candidate.sentences_apart:
            between = scene.note.tokens.norms[attribute.stop : drug.first]
            leads = len(between) == 1 and between[0] in scene.note.language.words["dose_of"]
            distance = attribute.first - drug.stop if drug < attribute else 0 if leads else 1000 + len(between)
            nearest[attribute] = min(nearest.get(attribute, (distance, drug)), (distance, drug))
    return {(drug, attribute) for attribute, (_, drug) in nearest.items()}
