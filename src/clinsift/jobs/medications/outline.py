"""What a note's headings and words say of its kind, and of each drug's place in it."""

from collections.abc import Mapping
from functools import cached_property

from clinsift.jobs.medications.names import Name
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.sections import Section
from clinsift.jobs.medications.status.stops import Stop, unnamed_stops

NEAR = 3  # sentences after a drug in which a stop may mean it

_NOTE_KINDS = {"stay": "stay_headings", "procedure": "procedure_headings"}
_MAIN_PARTS = ("course", "plan", "medication", "discharge list")
_DISCHARGE = frozenset({"discharge", "discharge list"})
_PHASE_HEADINGS = {"home": "home_headings", "inpatient": "ward_headings", "discharge": "final_lists"}
_STORY_REACH, _TITLE = 150, 6  # tokens


class Outline:
    """`drugs` gives the sentence and the name of each drug, under any key.

    The note's `kind` is `stay` for the summary of one, `procedure` for an operation, and otherwise `visit`.
    `signs` are its headings' words, and those of its words that tell a ward from a clinic.
    """

    def __init__(self, note: Note, drugs: Mapping[int, tuple[int, Name]]) -> None:
        self._note, self._drugs, lists = note, drugs, note.language.words
        outer = note.language.tokenize(note.document.section).norms if note.document.section else []
        self._headings = {
            section: note.tokens.norms[slice(*section.heading)] or (outer if section.kind != "none" else [])
            for section in dict.fromkeys(note.sections)
        }
        headed = {word for words in self._headings.values() for word in words if word.isalpha()}
        self._ward_words, clinic = (lists[name] & note.tokens.vocabulary for name in ("ward_words", "clinic_words"))
        telling = self._ward_words | clinic
        self.kind = next((kind for kind, name in _NOTE_KINDS.items() if lists[name] & headed), "visit")
        self.signs = sorted([*("heading=" + word for word in headed), *("has=" + word for word in telling)])
        self._leaning = min(max(len(self._ward_words) - len(clinic), -2), 3)
        parts = {section: self._part(section) for section in self._headings}
        self._main_parts: dict[Section, str | None] = {}
        latest = None
        for section, part in parts.items():
            latest = self._main_parts[section] = part if part in _MAIN_PARTS else latest
        self._parts = {drug: parts[note.sections[sentence]] for drug, (sentence, _) in drugs.items()}
        self._places: dict[object, set[str]] = {}
        for drug, (_, name) in drugs.items():
            self._places.setdefault(name.identity, set()).add(self._parts[drug])
        self._has_discharge = not _DISCHARGE.isdisjoint(self._parts.values())
        self.facts = {drug: self._facts(drug) for drug in drugs}

    @cached_property
    def stops(self) -> list[Stop]:
        near = {sentence + later for sentence, _ in self._drugs.values() for later in range(NEAR + 1)}
        return list(unnamed_stops(self._note, near))

    def identity(self, drug: int) -> object:
        return self._drugs[drug][1].identity

    def part(self, drug: int) -> str:
        """The kind of the drug's section, with the discharge list and the hospital course told apart."""
        return self._parts[drug]

    def headed_phase(self, drug: int) -> str | None:
        """The phase that the heading of the drug's list names, if it names only one."""
        heading, lists = self._headings[self._note.sections[self._drugs[drug][0]]], self._note.language.words
        phases = [phase for phase, name in _PHASE_HEADINGS.items() if not lists[name].isdisjoint(heading)]
        return phases[0] if len(phases) == 1 else None

    def is_on_ward(self, drug: int) -> bool:
        """Whether the note's title tells of a stay that goes on, and the drug's sentence does not look beyond it."""
        note, sentence, lists = self._note, self._drugs[drug][0], self._note.language.words
        title = note.tokens.norms[: min(note.bounds[1], _TITLE)]
        if self.kind == "stay" or lists["ward_titles"].isdisjoint(title) or lists["clinic_words"].intersection(title):
            return False
        return lists["leaving"].isdisjoint(note.tokens.norms[note.bounds[sentence] : note.bounds[sentence + 1]])

    def setting(self, drug: int) -> str:
        """The kind of note, the part, and whether the drug is among those named at discharge, if any are."""
        places = self._places[self._drugs[drug][1].identity]
        listed = not places.isdisjoint(_DISCHARGE) if self._has_discharge else None
        return f"note={self.kind} part={self._parts[drug]} listed={listed}"

    def _facts(self, drug: int) -> list[str]:
        note, (sentence, name), part = self._note, self._drugs[drug], self._parts[drug]
        section, stop = note.sections[sentence], note.bounds[sentence + 1]
        story = note.tokens.norms[max(section.heading[0], stop - _STORY_REACH) : stop] if self._ward_words else ()
        return [
            f"note={self.kind}",
            f"part={part}",
            self.setting(drug),
            f"part={part} ward={self._leaning}",
            f"part={part} arrived={not self._ward_words.isdisjoint(story)}",
            f"part={part} within={self._main_parts[section]}",
            f"name={name.match} {name.term.kind}",
            f"class={name.term.drug_class}",
            f"note={self.kind} third={3 * sentence // len(note.sections)}",
            *[f"part={part} also={other}" for other in sorted(self._places[name.identity]) if other != part],
            *["under=" + word for word in self._headings[section] if word.isalpha()],
        ]

    def _part(self, section: Section) -> str:
        lists, heading = self._note.language.words, self._headings[section]
        if not lists["final_lists"].isdisjoint(heading):
            return "discharge list" if section.kind == "medication" else "discharge"
        return section.kind if lists["stay_headings"].isdisjoint(heading) else "course"
