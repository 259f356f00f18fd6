"""What a note as a whole tells of the drugs at home and at discharge. Few notes list both."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import dropwhile

from clinsift.jobs.medications.history.declared import (
    declared_changes,
    drugs_within,
    places_of,
)
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.side_words import side_words
from clinsift.jobs.medications.reading.titles import heading_change
from clinsift.jobs.medications.records import MedicationEvent

_NEAR, _CLAUSE = 4, 10  # tokens


class Encounter:
    """`lists_home`: a drug that is not named as a home drug was none. `keeps_home`: "resume home medications".

    `adds_to_home`: the drugs that are named at discharge come on top of those.
    `usual` has the drugs that the note calls the patient's own, as in "her home carvedilol".
    """

    def __init__(self, events: Sequence[MedicationEvent], note: Note) -> None:
        self._note, self._words = note, side_words(note.language)
        ordered = [event for event in events if event.phase == "discharge"]
        sent_home = {frozenset(event.ingredients) for event in ordered if event.taking}
        self.declared = declared_changes(note, sent_home)
        self.marks_new = any("new" in changes for changes in self.declared.values())
        self.lists_discharge = any(event.context == "list" for event in ordered)
        self.lists_home = _is_whole(events, len(sent_home))
        self.usual = {drug for at in places_of("own", note) for drug in drugs_within(note, at + 1, at + 2)}
        self.keeps_home = self.adds_to_home = False
        for found in re.finditer(Kind.MEDICINE, note.kinds):
            self._read_around(found.start())
        is_declared = any(changes != {"stopped"} for changes in self.declared.values())
        self.gives_discharge = bool(ordered) or self.keeps_home or is_declared
        self.is_summary = any(self._tells_stay(note.tokens.norms[slice(*own.heading)]) for own in set(note.sections))
        self.has_stay = self.is_summary or any(event.phase == "inpatient" for event in events)
        self._events = events

    @cached_property
    def has_story(self) -> bool:
        """Whether there is more to the note than orders."""
        is_other = any(section.kind == "other" for section in self._note.sections)
        return is_other or any(event.phase == "home" for event in self._events)

    @cached_property
    def home_headings(self) -> set[str | None]:
        return {event.section for event in self._events if event.phase == "home" and event.context == "list"}

    @cached_property
    def kept_classes(self) -> set[str | None]:
        """The classes of "continue NSAIDs" and the like."""
        return {event.drug_class for event in self._events if event.match == "class" and self.goes_on(event)}

    def goes_on(self, event: MedicationEvent) -> bool:
        """Whether its own words or its heading say that the drug was taken before: "continue", "resume"."""
        is_usual = event.phase == "discharge" and event.context == "list" and self.is_under("usual", event)
        is_continued = self.is_cued("go_on", event) or self.is_cued("went_on", event)
        return event.phase in ("inpatient", "discharge") and bool(event.taking) and (is_continued or is_usual)

    def is_cued(self, name: str, event: MedicationEvent) -> bool:
        return any(self._has(name, self._note.language.key(cue.text)) for cue in event.status_cues)

    def is_under(self, name: str, event: MedicationEvent) -> bool:
        return self._has(name, self._note.language.key(event.section or ""))

    def is_in_course(self, event: MedicationEvent) -> bool:
        return self._tells_stay(self._note.language.key(event.section or ""))

    def _tells_stay(self, heading: Sequence[str]) -> bool:
        return not self._note.language.words["stay_headings"].isdisjoint(heading)

    def _read_around(self, at: int) -> None:
        """Read what the words around "medications" say of the home drugs."""
        norms, (first, stop) = self._note.tokens.norms, self._note.sentence_bounds(at)
        before = norms[max(first, at - _CLAUSE) : at]
        self.lists_home |= self._takes_none(before, norms[at + 1 : at + 2 + _NEAR])
        if self._keeps_home(before, norms[at + 1 : min(stop, at + 1 + _NEAR)], at):
            self.keeps_home = True
            self._read_kept(at, stop)

    def _keeps_home(self, before: Sequence[str], after: Sequence[str], at: int) -> bool:
        """Read "resume home medications", "continue with his medications" and "usual medications plus"."""
        heading = self._note.tokens.norms[slice(*self._note.sections[self._note.sentence_of(at)].heading)]
        if self._has("story", heading):
            return False
        nearest = [next(dropwhile(self._is_filler, own), "") for own in (reversed(before), after)]
        if self._has("none", before):  # "no changes to regular medications"
            return self._has("revision", nearest[:1])
        if self._has("none", after[:1]):  # "остальная терапия без изменений"
            return self._has("revision", after[1:2])
        if self._has("usual", [*before[-1:], *after]):
            is_final = not self._note.language.words["final_lists"].isdisjoint(heading)
            return self._has("go_on", [*before, *after]) or (is_final and self._has("besides", after[:1]))
        return self._has("go_on", nearest)

    def _is_filler(self, word: str) -> bool:
        return word in self._words["filler"] or (word in self._words["usual"] and word not in self._words["go_on"])

    def _read_kept(self, at: int, stop: int) -> None:
        """The words for the home drugs may lead a list of them, or stand as one entry beside the others."""
        note = self._note
        after, section = note.tokens.norms[at + 1 : min(stop, at + 1 + _CLAUSE)], note.sections[note.sentence_of(at)]
        if self._has("besides", after):
            self.adds_to_home = True
        elif self._has("including", after[:1]) and (listed := drugs_within(note, at, stop)):
            self.usual.update(listed)
        else:
            is_beside = section.kind == "medication" or (section.kind == "plan" and not self.lists_discharge)
            self.adds_to_home |= is_beside and ":" not in after

    def _takes_none(self, before: Sequence[str], after: Sequence[str]) -> bool:
        """Read "Home medications: none" and "takes no medications", but not "no new medications"."""
        if ":" in after[:-1]:
            colon = after.index(":")
            is_final = not self._note.language.words["final_lists"].isdisjoint((*before[-_NEAR:], *after[:colon]))
            return not is_final and self._has("none", after[colon + 1 : colon + 2])
        return self._has("none", before[-1:]) and not self._has("changes", after[:2])

    def _has(self, name: str, words: Sequence[str]) -> bool:
        return not self._words[name].isdisjoint(words)


def _is_whole(events: Sequence[MedicationEvent], at_discharge: int) -> bool:
    """A story that names one home drug beside twelve at discharge has not named them all."""
    home = [event for event in events if event.phase == "home" and event.status != "negated"]
    home = [event for event in home if not heading_change(event.section or "")]
    names = {event.ingredients for event in home if event.ingredients and event.taking}
    return any(event.context == "list" for event in home) or len(names) >= min(max(at_discharge / 2, 1), 3)
