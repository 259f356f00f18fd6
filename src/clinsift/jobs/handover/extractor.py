"""The handover job's stages: rules and patients, then the tagger, then medicines and the form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from clinsift.core import Document, ModelError
from clinsift.core.store import Parts
from clinsift.jobs.handover.filling.filler import fill_forms
from clinsift.jobs.handover.filling.medicines import ExtractMedications, find_medicines, medication_job
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.identity.reading import read
from clinsift.jobs.handover.records import Handover
from clinsift.jobs.handover.tagging.default import DefaultLabeller
from clinsift.jobs.handover.tagging.ecnu import VotingLabeller
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.terms.term import TermList
from clinsift.text.language import Language
from clinsift.text.word_classes import WordClasses

# Rises when a stored tagger's features change their meaning.
FEATURES_VERSION = 1


@dataclass(frozen=True)
class Extractor:
    vocabulary: Vocabulary
    form: Form
    labeller: DefaultLabeller | VotingLabeller
    medications: ExtractMedications

    def extract(self, documents: Sequence[Document]) -> list[Handover]:
        if not documents:
            return []
        readings = [read(document.text, self.vocabulary) for document in documents]
        spans = self.labeller.label(readings)
        medicines = find_medicines(readings, spans, self.medications)
        return list(map(partial(fill_forms, self.form), documents, readings, spans, medicines))

    def to_parts(self) -> dict[str, Any]:
        return {
            "settings.json": {"features": FEATURES_VERSION},
            "form.json": self.form.to_plain(),
            **self.labeller.to_parts(),
            **self.vocabulary.word_classes.to_parts(),
        }

    @classmethod
    def from_parts(cls, parts: Parts, language: Language, terms: Sequence[TermList]) -> "Extractor":
        if parts["settings.json"]["features"] != FEATURES_VERSION:
            raise ValueError("it uses features that this release lacks")
        vocabulary = Vocabulary(checked(language), WordClasses.from_parts(parts), terms)
        labeller = (VotingLabeller if "voters.json" in parts else DefaultLabeller).from_parts(parts, vocabulary)
        return cls(vocabulary, Form.from_plain(parts["form.json"]), labeller, medication_job(terms))


def checked(language: Language) -> Language:
    if not (language.folder / "handover").is_dir():
        raise ModelError(f"The handover job has no word lists for language {language.code}.")
    return language
