"""The medication cascade: mentions, then links, then status, dosage and records."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, cast

from clinsift.core import Annotated, Document
from clinsift.core.store import Parts
from clinsift.jobs.medications.default import DEFAULT
from clinsift.jobs.medications.deletions import GuardedTagger
from clinsift.jobs.medications.events import Draft, build_results, share_links
from clinsift.jobs.medications.history.claims import add_history
from clinsift.jobs.medications.history.details import with_stops_heeded
from clinsift.jobs.medications.linking import LAYOUT, Candidate, Linked, Linker, Scene
from clinsift.jobs.medications.method import Method
from clinsift.jobs.medications.names import NameResolver
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.opinions import (
    ANSWERS,
    Opinions,
    look_alikes,
    opinions_of,
    with_proposals,
    with_reasons_weighed,
)
from clinsift.jobs.medications.papers import almazov, cascade
from clinsift.jobs.medications.passages import passage_groups
from clinsift.jobs.medications.phrases import TAGS
from clinsift.jobs.medications.reading.reader import NoteReader
from clinsift.jobs.medications.records import DRUG, MedicationEvent
from clinsift.jobs.medications.site import SITE_MARK, Site
from clinsift.jobs.medications.status.reader import ContextReader, OwnChances
from clinsift.jobs.medications.status.rules import StatusRules
from clinsift.jobs.medications.tagging import token_groups
from clinsift.learn.classifier import Classifier
from clinsift.learn.features.pairs import PAIR_GROUPS, TokenSpan
from clinsift.learn.features.tokens import TokenGroup
from clinsift.learn.network import Network
from clinsift.learn.tagger import SpanTagger, Tagger
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.term import TermList
from clinsift.text.language import Language
from clinsift.text.word_classes import WordClasses

# Stored among the feature groups, so that a release whose network lacks this layer says why it refuses the model.
_STORY_MARK = "story@1"
_MARKS = (SITE_MARK, _STORY_MARK)


@dataclass(frozen=True, slots=True)
class Settings:
    """`standalone` labels are reported even where they describe no drug, because the training notes had them so."""

    method: str
    token_groups: Sequence[str]
    pair_groups: Sequence[str]
    standalone: Sequence[str] = ()

    @classmethod
    def of(cls, method: str) -> "Settings":
        return cls(method, METHODS[method].token_groups, METHODS[method].pair_groups)


METHODS: dict[str, Method] = {"default": DEFAULT, **cascade.METHODS, **almazov.METHODS}


class Knowledge:
    """The stages that need no training: word lists and the status rules."""

    def __init__(self, language: Language, word_classes: WordClasses, terms: Sequence[TermList] = ()) -> None:
        self.language, self.word_classes = language, word_classes
        self.lexicon = Lexicon(language, terms)
        self.reader = NoteReader(language, self.lexicon)
        self.names = NameResolver(language, self.lexicon, word_classes)
        self.rules = StatusRules(language)

    def token_groups(self, names: Sequence[str]) -> list[TokenGroup]:
        groups = [
            group for group in token_groups(self.language, self.lexicon, self.word_classes) if group.name in names
        ]
        if unknown := set(names) - {group.name for group in groups}:
            raise ValueError(f"it uses features that this release lacks ({', '.join(sorted(unknown))})")
        return groups

    def network(self, parts: Parts) -> Network:
        network = Network.from_parts(parts, "network", passage_groups(self.language, self.word_classes))
        if (network.names["answers"], network.names["tags"]) != (ANSWERS, TAGS):
            raise ValueError("its network gives answers that this release lacks")
        return network

    def scene(self, note: Note, spans: Sequence[TokenSpan]) -> Scene:
        """Resolve the drug names, and leave out those that the site has removed."""
        names = {span: name for span in spans if span.label == DRUG and (name := self.names.resolve(note, span))}
        return Scene(note, [span for span in spans if span.label != DRUG or span in names], names)


class Extractor(NamedTuple):
    knowledge: Knowledge
    settings: Settings
    tagger: SpanTagger
    linker: Linker
    reader: ContextReader
    network: Network | None = None
    site: Site | None = None

    def extract(self, documents: Sequence[Document]) -> list[Annotated[MedicationEvent]]:
        notes = self.knowledge.reader.read_all(documents)
        tagged = METHODS[self.settings.method].mentions(self.tagger, notes)
        return self.results(list(map(self.knowledge.scene, notes, tagged)))

    def from_spans(self, note: Note, spans: Sequence[TokenSpan]) -> Annotated[MedicationEvent]:
        return self.results([self.knowledge.scene(note, spans)])[0]

    def results(self, scenes: Sequence[Scene]) -> list[Annotated[MedicationEvent]]:
        """Run the stages after the tagger. Each takes all the notes in turn, while the processor has it cached."""
        opinions = list(self.opinions(scenes))
        scenes = list(map(self._checked, scenes, opinions))
        scores = self.linker.all_scores(scenes, list(map(self._hopeful, scenes, opinions)))
        linked = list(map(self._linked, scenes, scores, opinions))
        drafts = list(map(self._ruled, scenes, linked, opinions))
        drafts = list(map(self._revised, drafts, opinions, self.reader.chances(drafts)))
        return build_results(drafts, self.settings.standalone)

    def opinions(self, scenes: Sequence[Scene]) -> Iterable[Opinions]:
        return opinions_of(self.network, scenes) if self.network else [{} for _ in scenes]

    def _checked(self, scene: Scene, opinions: Opinions) -> Scene:
        if not opinions:
            return scene
        return self._without(with_proposals(scene, opinions), look_alikes(scene, opinions))

    def _without(self, scene: Scene, drugs: set[int]) -> Scene:
        """Take back the drugs that start at these tokens, unless the site has taught their names."""
        kept = [
            span for span in scene.spans if span.first not in drugs or (self.site and self.site.knows(scene.note, span))
        ]
        return scene if len(kept) == len(scene.spans) else Scene(scene.note, kept, scene.names)

    def _hopeful(self, scene: Scene, opinions: Opinions) -> list[Candidate]:
        """A pattern hit that the network rules out, whatever the linker says, is not worth scoring."""
        at_best = with_reasons_weighed(scene, dict.fromkeys(self.linker.candidates(scene), 1.0), opinions)
        return [own for own, score in at_best.items() if score >= 0.5 or scene.spans[own.attribute].source != "pattern"]

    def _linked(self, scene: Scene, scores: dict[Candidate, float], opinions: Opinions) -> Linked:
        linked = self.linker.link(scene, with_reasons_weighed(scene, scores, opinions))
        METHODS[self.settings.method].mend_links(scene, linked)
        share_links(scene, linked)
        return linked

    def _ruled(self, scene: Scene, linked: Linked, opinions: Opinions) -> Draft:
        """Apply the status rules. If that leaves a name unsupported, link the note again without it."""
        verdicts = self.knowledge.rules.verdicts(scene, linked)
        unsupported = METHODS[self.settings.method].unsupported(scene, linked, verdicts)
        supported = self._without(scene, {span.first for span in unsupported})
        if supported is scene:
            return Draft(scene, linked, verdicts)
        return self._ruled(supported, self._linked(supported, self.linker.scores(supported), opinions), opinions)

    def _revised(self, draft: Draft, opinions: Opinions, own: OwnChances) -> Draft:
        scene, linked, verdicts = draft
        verdicts = self.reader.revised(scene, linked, verdicts, opinions, own)
        if self.site:
            verdicts = self.site.corrected(scene, linked, verdicts)
        if opinions:
            add_history(scene, linked, verdicts, opinions)
            verdicts = with_stops_heeded(scene, linked, verdicts)
        return Draft(scene, linked, verdicts)

    def to_parts(self) -> dict[str, Any]:
        marks = [SITE_MARK] * bool(self.site) + [_STORY_MARK] * bool(self.network and self.network.story)
        return {
            "settings.json": asdict(replace(self.settings, pair_groups=[*self.settings.pair_groups, *marks])),
            **self.tagger.to_parts("tagger"),
            **self.linker.classifier.to_parts("linker"),
            **self.reader.to_parts(),
            **(self.network.to_parts("network") if self.network else {}),
            **(self.site.to_parts() if self.site else {}),
            **self.knowledge.word_classes.to_parts(),
        }

    @classmethod
    def from_parts(cls, parts: Parts, language: Language, terms: Sequence[TermList]) -> "Extractor":
        stored = Settings(**parts["settings.json"])
        settings = replace(stored, pair_groups=[group for group in stored.pair_groups if group not in _MARKS])
        knowledge = Knowledge(language, WordClasses.from_parts(parts), terms)
        if unknown := {settings.method, *settings.pair_groups} - {*METHODS, *PAIR_GROUPS, LAYOUT}:
            raise ValueError(f"it uses features that this release lacks ({', '.join(sorted(unknown))})")
        method = METHODS[settings.method]
        extractor = cls(
            knowledge,
            settings,
            method.tagger_type.from_parts(parts, "tagger", knowledge.token_groups(settings.token_groups)),
            method.linker_type(settings.pair_groups, Classifier.from_parts(parts, "linker")),
            ContextReader.from_parts(parts),
            knowledge.network(parts) if "network/tags.json" in parts else None,
        )
        if SITE_MARK not in stored.pair_groups:
            return extractor
        return extractor._replace(
            tagger=GuardedTagger.from_parts(parts, cast(Tagger, extractor.tagger)), site=Site.from_parts(parts)
        )
