"""The default method: a CRF that sees what each word's clause is about, and a second opinion from word vectors."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from clinsift.core import ModelError
from clinsift.core.store import Parts, checked_array, checked_strings
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.identity.reading import Reading
from clinsift.jobs.handover.tagging import meaning
from clinsift.jobs.handover.words.transcript import COMMA, STOP, Transcript
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.chain import Floats, marginals
from clinsift.learn.emissions import Sequences
from clinsift.learn.features.pairs import TokenSpan
from clinsift.learn.features.tokens import WORDS, TokenGroup, word_class_group
from clinsift.learn.tagger import OUTSIDE, Tagger

_MAX_SEQUENCE = 400
_CLAUSE_REACH = 7
_APPOINTMENTS = ("test", "procedure", "day", "time")

# Concepts that say nothing of a clause's topic.
_NO_TOPIC = meaning.OPENERS | {"", "possessive", "copula", "negation", "filler", "body", "number"}


def tag_name(label: str) -> str:
    """The task has no begin and inside marks, so every word of a field has the same tag."""
    return OUTSIDE if label == tags.NA else "B-" + label


def token_groups(vocabulary: Vocabulary) -> list[TokenGroup]:
    def form(word: str) -> list[str]:
        features = ["bias", "near=" + vocabulary.near_concept[word]] if word in vocabulary.near_concept else ["bias"]
        return [*features, "p=" + word[:5], "s=" + word[-3:]] if len(word) > 4 and word.isalpha() else features

    def named(column: str, reach: int) -> TokenGroup:
        return TokenGroup(f"{column}@1", column, reach, lambda symbol: [f"{column}={symbol}"] if symbol else [])

    def paired(column: str) -> TokenGroup:
        return TokenGroup(
            f"{column}@1", column, 0, lambda pair: [f"{column}={pair[0]}", f"{column}={pair[0]}|{pair[1]}"]
        )

    return [
        WORDS,
        TokenGroup("form@1", "word", 0, form),
        word_class_group(vocabulary.language, vocabulary.word_classes),
        named("concept", 2),
        named("mark", 1),
        TokenGroup("clause@1", "clause", 0, lambda topics: ["about=" + topic for topic in topics]),
        *map(paired, ("lead", "before", "after", "place", "style")),
    ]


def to_sequences(reading: Reading) -> Sequences:
    """Each stretch about one patient is a sequence."""
    (words, concepts), marks = _masked(reading), reading.transcript.marks
    bounds = [0]
    for first, stop in sorted(stretch for patient in reading.patients for stretch in patient.stretches):
        bounds += [*range(first + _MAX_SEQUENCE, stop, _MAX_SEQUENCE), stop]
    columns: dict[str, list[Hashable]] = {name: [] for name in ("clause", "lead", "before", "after", "place")}
    for first, stop in pairwise(bounds):
        _add_context(columns, concepts[first:stop], marks[first:stop])
    columns["style"] = [(is_dictated(reading.transcript), concept) for concept in concepts]
    return Sequences({"word": words, "concept": concepts, "mark": marks, **columns}, bounds)


def is_dictated(said: Transcript) -> bool:
    """Running speech is laid out and labelled otherwise than a nurse's notes."""
    return len(said.hesitations) > 2


def _masked(reading: Reading) -> tuple[list[str], list[str]]:
    """Return the words and their concepts, with a placeholder for each number, town and name."""
    said, vocabulary = reading.transcript, reading.transcript.vocabulary
    words, concepts, numbers = list(said.norms), list(said.concepts), vocabulary.numbers.values
    for at, word in enumerate(words):
        if word in numbers or word[-1].isdigit():
            words[at], concepts[at] = "0" * min(len(word), 4) if word[-1].isdigit() else "0", concepts[at] or "number"
        elif at and concepts[at - 1] in _APPOINTMENTS and said.says(at, "in") and _is_place_name(said, at + 1):
            concepts[at + 1] = "city"
        elif concepts[at] == "city":
            words[at] = "city"
        elif word in vocabulary.words["only_names"] and not concepts[at]:
            words[at] = "<name>"
    for span in reading.found:
        size = span.stop - span.first
        words[span.first : span.stop] = ["<clinician>" if span.label in tags.CLINICIANS else "<identity>"] * size
        concepts[span.first : span.stop] = ["medic" if span.label in tags.CLINICIANS else "identity"] * size
    return words, concepts


def _is_place_name(transcript: Transcript, at: int) -> bool:
    """No list holds every town, so a capital after "a scan in" has to do."""
    return transcript.runs_on(at) and transcript.words[at].istitle() and not transcript.concepts[at]


def _add_context(columns: dict[str, list[Hashable]], concepts: list[str], marks: list[str]) -> None:
    """Give each word its clause's topics, the last lead, the topics either side and how far the handover has come."""
    cuts = [at for at, concept in enumerate(concepts) if concept in meaning.OPENERS or marks[at] == STOP or not at]
    progress = 0
    for first, stop in pairwise([*cuts, len(concepts)]):
        clause = concepts[first:stop]
        leads, befores, afters, places = [], [], [], []
        lead = topic = ""
        for concept in clause:
            leads.append(lead)
            befores.append(topic)
            places.append(progress.bit_length())
            progress += concept != "identity"
            if concept.endswith(">"):
                lead = concept
            elif concept not in _NO_TOPIC:
                topic = concept
        topic = ""
        for concept in reversed(clause):
            afters.append(topic)
            if concept not in _NO_TOPIC:
                topic = concept
        columns["lead"] += zip(leads, clause, strict=True)
        columns["before"] += zip(befores, clause, strict=True)
        columns["after"] += zip(reversed(afters), clause, strict=True)
        columns["place"] += zip(places, clause, strict=True)
        pieces = -(-len(clause) // _CLAUSE_REACH)
        for piece in range(pieces):
            part = clause[piece * len(clause) // pieces : (piece + 1) * len(clause) // pieces]
            columns["clause"] += [frozenset(part) - _NO_TOPIC] * len(part)


class DefaultLabeller:
    """Averages the CRF's scores with those from word vectors.

    `boosts` weigh each tag's probability, so that a rare field is not always outvoted by a common one.
    """

    def __init__(
        self, vocabulary: Vocabulary, tagger: Tagger, encoder: meaning.Encoder, weights: Floats, boosts: Floats
    ) -> None:
        self.vocabulary, self.tagger, self.encoder = vocabulary, tagger, encoder
        self.weights, self.boosts = weights, boosts
        self._transitions = (tagger.transitions / 2).astype(np.float32)

    def label(self, readings: Sequence[Reading]) -> list[list[TokenSpan]]:
        """Each word gets its own likeliest tag, since the task scores words and not whole spans."""
        texts = [to_sequences(reading) for reading in readings]
        columns, blocks = meaning.joined(texts), [np.zeros((0, len(self.boosts)), np.float32)]
        for words, emissions, starts, lengths in self.tagger.emissions.blocks(texts):
            inputs = self.encoder.encode({name: column[words] for name, column in columns.items()}, lengths)
            emissions += meaning.scores(inputs, self.weights)
            emissions /= 2
            blocks.append(marginals(emissions, self._transitions, 0 * self.boosts, starts, lengths))
        probabilities = np.concatenate(blocks)
        best = (probabilities * self.boosts).argmax(axis=1)
        numbers, scores = best.tolist(), probabilities[np.arange(len(best)), best].tolist()
        names = [tag[2:] or tags.NA for tag in self.tagger.tags]
        spans, offset = [], 0
        for reading in readings:
            words = slice(offset, offset := offset + len(reading.transcript))
            spans.append(runs(reading, [names[number] for number in numbers[words]], scores[words]))
        return spans

    def to_parts(self) -> dict[str, Any]:
        return {
            **self.tagger.to_parts("tagger"),
            "tagger/boosts.npy": self.boosts,
            "meaning/concepts.json": self.encoder.concepts,
            "meaning/vectors.json": self.encoder.fingerprint,
            "meaning/weights.npy": self.weights,
        }

    @classmethod
    def from_parts(cls, parts: Parts, vocabulary: Vocabulary) -> "DefaultLabeller":
        tagger = Tagger.from_parts(parts, "tagger", token_groups(vocabulary))
        encoder = meaning.Encoder(vocabulary.language, checked_strings(parts, "meaning/concepts.json"))
        if parts["meaning/vectors.json"] != encoder.fingerprint:
            raise ModelError("it was trained with other word vectors than this release has. Train it again.")
        shape = meaning.VIEWS, encoder.size, len(tagger.tags)
        weights = checked_array(parts, "meaning/weights.npy", np.float32, shape)
        boosts = checked_array(parts, "tagger/boosts.npy", np.float32, (len(tagger.tags),))
        return cls(vocabulary, tagger, encoder, weights, boosts)


def runs(reading: Reading, labels: list[str], scores: Sequence[float]) -> list[TokenSpan]:
    """Join equally labelled words into spans, around those of the rules. None crosses a sentence or a patient."""
    marks = reading.transcript.marks
    for span, detail in reading.found.items():
        labels[detail.first : span.stop] = [tags.NA] * (span.stop - detail.first)
    edges = {first for patient in reading.patients for first, _ in patient.stretches}
    edges.update(at for at in range(1, len(labels)) if labels[at] != labels[at - 1] or marks[at] == STOP)
    edges.update(at for at, mark in enumerate(marks) if mark == COMMA and labels[at] in tags.PATIENTS_OWN)
    spans = [
        TokenSpan(first, stop, labels[first], sum(scores[first:stop]) / (stop - first))
        for first, stop in pairwise([*sorted(edges), len(labels)])
        if labels[first] != tags.NA
    ]
    return sorted([*spans, *reading.found])
