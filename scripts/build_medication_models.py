"""Rebuild the built-in medication models.

    python scripts/build_medication_models.py DATA_FOLDER [LANG [NETWORK.npz]]

A model keeps its network unless it is given one from train_network.py.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from corpora import Gold
from generate_notes import Generator, without_status
from stories import Stories

import clinsift
from clinsift.core import Annotated, Link, Mention, Span
from clinsift.core.store import Parts, unpack_model
from clinsift.jobs.medications.default import DEFAULT
from clinsift.jobs.medications.extractor import Knowledge
from clinsift.jobs.medications.gold import canonical, token_spans
from clinsift.jobs.medications.linking import LayoutLinker
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.passages import passage_groups, passages
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.reader import NoteReader
from clinsift.jobs.medications.records import DRUG, LABELS
from clinsift.jobs.medications.status.features import status_features
from clinsift.jobs.medications.tagging import to_sequences
from clinsift.jobs.medications.training import link_cases, linked_scene, prepare, train_reader
from clinsift.lang import get_language
from clinsift.learn.classifier import spelt_out
from clinsift.learn.features.pairs import TokenSpan
from clinsift.learn.freshness import stamp, training_digest
from clinsift.terms.lexicon import Lexicon
from clinsift.text.word_classes import WordClasses

MODELS = Path(__file__).parents[1] / "src/clinsift/jobs/medications/data"
GENERATED_NOTES = 1200
PHEE_SENTENCES = 500
TAGGED_STORIES, READ_STORIES = 500, 2200
SAMPLED_NOTES = 20
REAL_WEIGHT = 2
SURE = {"en": 0.92, "ru": 0.95}  # from curves of coverage against error on notes that were held out
_DOSAGE_REACH = 12  # tokens
_HIT_LABELS = {"count": "dose", **{label: label for label in ("dose", "frequency", "duration", "route", "form")}}


def in_our_conventions(gold: Gold, reader: NoteReader) -> Gold:
    """Recut a case report's labels as our guide would, using the word lists and the dosage grammar.

    Those corpora put the frequency inside the dose, label the durations of symptoms, and leave some drugs unlabelled.
    """
    note = reader.read(gold.document)
    placed = token_spans(note, gold.mentions)
    drugs = _drugs(note, placed)
    pairs = set()
    for drug, position in drugs.items():
        for tail in (placed[link.tail] for link in gold.links if link.head == position and link.tail in placed):
            if tail.label == "reason":
                pairs.add((drug, tail))
                continue
            pairs |= {
                (drug, hit._replace(label=_HIT_LABELS[hit.label]))
                for hit in note.hits_within(tail.first, tail.stop)
                if hit.label in _HIT_LABELS
            }
        sentence = note.sentence_of(drug.first)
        treats = getattr(note.values.get(drug.first), "treats", frozenset())
        for hit in note.hits_within(*note.bounds[sentence : sentence + 2]):
            if hit.label == "condition" and treats & note.values[hit.first]:
                pairs.add((drug, hit._replace(label="reason")))
    spans = sorted(
        {span[:3] for span in (*(drug._replace(label="drug") for drug in drugs), *(tail for _, tail in pairs))}
    )
    links = {Link(tail.label, spans.index((*drug[:2], "drug")), spans.index(tail[:3])) for drug, tail in pairs}
    return Annotated(
        gold.document,
        tuple(_mention(note, *span) for span in spans),
        tuple(sorted(links, key=lambda link: (link.head, link.tail))),
    )


def _drugs(note: Note, placed: dict[int, TokenSpan]) -> dict[TokenSpan, int | None]:
    """Each drug, with the position of the report's own mention if it has one."""
    drugs: dict[TokenSpan, int | None] = {}
    for position, span in placed.items():
        if span.label == "drug":
            hits = [hit for hit in note.hits_within(span.first, span.stop) if hit.label.startswith(("drug", "class"))]
            words = note.tokens.words[span.first : span.stop]
            generic = note.kinds[span.stop - 1] == Kind.MEDICINE or len(words) > 2 or words[-1].lower() in _NOT_DRUGS
            drugs |= dict.fromkeys(hits or ([] if generic else [span]), position)
    taken = {token for drug in drugs for token in range(drug.first, drug.stop)}
    for hit in note.hits:
        following = set(note.tokens.norms[hit.stop : hit.stop + 2])
        if (
            hit.label in ("drug", "class")
            and hit.first not in taken
            and not following & note.language.words["not_medicine"]
        ):
            drugs[hit] = None
    return drugs


_NOT_DRUGS = frozenset(
    [
        "anesthesia",
        "anaesthesia",
        "sedation",
        "sedated",
        "plasma",
        "oxygen",
        "therapy",
        "treatment",
        "support",
        "resuscitation",
        "mixture",
        "rbc",
        "cells",
    ]
)


def _mention(note: Note, first: int, stop: int, label: str) -> Mention:
    return Mention(
        label, (Span(note.tokens.starts[first], note.tokens.ends[stop - 1]),), note.tokens.text_of(first, stop)
    )


def english_gold(data: Path, notes: Sequence[Gold]) -> Iterable[Gold]:
    """Our labelled `notes`, the two case-report corpora, and generated variety."""
    language = get_language("en")
    reader, generator = NoteReader(language, Lexicon(language)), Generator(language)
    reports = [*corpora.maccrobat(data, "train"), *list(corpora.phee(data, "train"))[:PHEE_SENTENCES]]
    yield from notes
    yield from (in_our_conventions(report, reader) for report in reports)
    yield from (generator.renamed(gold, unknown=0.3) for gold in notes[::2] if gold.mentions)
    yield from generator.notes(GENERATED_NOTES)


def russian_gold(data: Path, notes: Sequence[Gold]) -> Iterable[Gold]:
    """Our labelled `notes`, and copies with other names, many invented, from which it learns to read context."""
    generator = Generator(get_language("ru"))
    yield from notes
    for unknown in (0.3, 0.3, 0.7):
        yield from (generator.renamed(gold, unknown) for gold in notes if gold.mentions)


GOLD = {"en": english_gold, "ru": russian_gold}


def labelled(data: Path, lang: str) -> tuple[list[Gold], list[Gold]]:
    """The real training notes, and the invented ones."""
    lexicon = Lexicon(get_language(lang))
    visits = corpora.visit_notes(data, "train") if lang == "en" else []
    written = [corpora.by_whole_note(gold, lexicon) for gold in corpora.written_notes(lang)]
    return [*corpora.labelled_notes(data, "train", lang), *visits], written


def tagger_gold(data: Path, lang: str) -> Iterator[Gold]:
    """Most of these notes have no history labels, so only the network learns those. Statuses are learned apart."""
    real, written = labelled(data, lang)
    for gold in (*GOLD[lang](data, real + written), *Stories(get_language(lang)).notes(TAGGED_STORIES)):
        yield without_status(canonical(gold, {label: label for label in LABELS}))


def reader_gold(data: Path, lang: str) -> tuple[list[Gold], list[Gold]]:
    """What the linear readers learn from: the real notes, and the invented ones."""
    (real, written), stories = labelled(data, lang), Stories(get_language(lang)).notes(READ_STORIES)
    context, narratives = corpora.context_notes(data, lang), corpora.written_notes(lang, "narratives")
    return [*real, *with_dosage(context, lang)], [*written, *with_dosage(narratives, lang), *stories]


def with_dosage(notes: Iterable[Gold], lang: str) -> Iterator[Gold]:
    """Where no dosage was labelled, give each that the grammar finds to the drug shortly before it."""
    language = get_language(lang)
    reader = NoteReader(language, Lexicon(language))
    for gold in notes:
        note, mentions, links = reader.read(gold.document), list(gold.mentions), list(gold.links)
        placed = token_spans(note, gold.mentions)
        drugs = {span.first: at for at, span in placed.items() if span.label == DRUG}
        taken = {token for span in placed.values() for token in range(span.first, span.stop)}
        for hit in note.hits:
            opening = max(note.sentence_bounds(hit.first)[0], hit.first - _DOSAGE_REACH)
            before = [drugs[token] for token in range(opening, hit.first) if token in drugs]
            if before and hit.label in _HIT_LABELS and taken.isdisjoint(range(hit.first, hit.stop)):
                links.append(Link(_HIT_LABELS[hit.label], before[-1], len(mentions)))
                mentions.append(_mention(note, hit.first, hit.stop, _HIT_LABELS[hit.label]))
        yield replace(gold, mentions=tuple(mentions), links=tuple(links))


def network_parts(file: Path) -> Parts:
    arrays = dict(np.load(file))
    names = {f"network/{name}.json": own for name, own in json.loads(str(arrays.pop("names"))).items()}
    return names | {f"network/{name}.npy": array for name, array in arrays.items()}


def digest(lang: str) -> str:
    """Changes with the labels, and with what any learned stage sees in a sample of the invented notes."""
    language, written = get_language(lang), list(corpora.written_notes(lang))
    knowledge = Knowledge(language, WordClasses.of_language(language))
    groups = [*knowledge.token_groups(DEFAULT.token_groups), *passage_groups(language, knowledge.word_classes)]

    def features() -> Iterator[Any]:
        for example in prepare(written[:: len(written) // SAMPLED_NOTES], knowledge):
            scene, linked = linked_scene(example, knowledge)
            seen = passages(scene)[0]
            for text in (to_sequences(example.note), seen.text):
                yield text.bounds
                yield [list(map(group.describe, text.columns.get(group.column, ()))) for group in groups]
            yield seen.facts, seen.shared
            yield [
                sorted(own) for own, _ in link_cases(example, knowledge, LayoutLinker(DEFAULT.pair_groups), {*LABELS})
            ]
            verdicts = knowledge.rules.verdicts(scene, linked)
            yield [sorted(spelt_out(own)) for own in status_features(scene, linked, verdicts)]

    folder = corpora.CORPUS / lang
    invented = [file for file in folder.rglob("*.txt") if file.parent.name != "held-out"]
    return training_digest(features(), [*folder.glob("labels/*train.jsonl"), *invented])


def build(data: Path, lang: str, network: Path | None = None) -> None:
    target = MODELS / f"{lang}.model"
    parts = network_parts(network) if network else unpack_model(target.read_bytes())[1]
    trained = clinsift.train("medications", tagger_gold(data, lang), lang=lang).trained()
    knowledge = trained.extractor.knowledge
    real, invented = reader_gold(data, lang)
    reader = train_reader(prepare(real * REAL_WEIGHT + invented, knowledge), knowledge, 0)
    extractor = trained.extractor._replace(reader=reader._replace(sure=SURE[lang]), network=knowledge.network(parts))
    target.write_bytes(replace(trained, extractor=extractor).to_bytes())
    stamp(target, digest(lang))
    print(f"Wrote {target.name}")


if __name__ == "__main__":
    for code in sys.argv[2:3] or GOLD:
        build(Path(sys.argv[1]), code, *map(Path, sys.argv[3:]))
