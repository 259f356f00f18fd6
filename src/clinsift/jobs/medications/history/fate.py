"""The two questions behind a drug's change: was it taken before the encounter, and is it taken after it?

Each is answered by the first evidence that the note has, the plainest first. An answer of None is no answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

from clinsift.jobs.medications.history.encounter import Encounter
from clinsift.jobs.medications.records import MedicationEvent, ReconciledDrug
from clinsift.jobs.medications.status.cues import ENDING

OMITTED = "not on the discharge list"

_BRIEF = frozenset({"opioid analgesic", "nsaid", "antiemetic"})  # when they are taken as needed
_INJECTED = ("intravenous", "intramuscular")


class Answer(NamedTuple):
    """A guess has a `doubt`."""

    taken: bool
    doubt: str | None = None


YES, NO = Answer(True), Answer(False)
_LIKELY_USUAL = Answer(True, "the change is a guess: it may not have been taken before")
_LIKELY_NEW = Answer(False, "the change is a guess: it may have been taken before")
_LIKELY_ENDED = Answer(False, "the change is a guess: it may have been stopped earlier")
_LIKELY_KEPT = Answer(True, "the change is a guess: it may not be taken afterwards")


class Fate:
    """`home` has the mentions of the drug as it was taken before, and `later` those that settle its use since."""

    def __init__(
        self, row: ReconciledDrug, own: Sequence[MedicationEvent], home: Sequence[MedicationEvent], encounter: Encounter
    ) -> None:
        self._row, self._own, self._home, self._encounter = row, own, home, encounter
        self.declared = encounter.declared.get(frozenset(row.ingredients), set())
        self.later = [
            event
            for event in own
            if event.phase in ("inpatient", "discharge")
            and event.status not in ("past", "planned", "uncertain")
            and not (event.status == "current" and encounter.is_cued("hedge", event))
        ]

    def before(self) -> Answer | None:
        if self.declared:
            is_listed = any(event.context == "list" for event in self._home)
            return NO if self.declared == {"new"} and not is_listed else YES
        if self._home:
            is_past = all(event.status == "past" and event.context != "list" for event in self._home)
            return _LIKELY_NEW if self._is_taken_anew() else _LIKELY_USUAL if is_past else YES
        if frozenset(self._row.ingredients) in self._encounter.usual:
            return YES
        if not self._row.taking:  # only what was taken can be stopped, but it may have been given only in the stay
            return None if any(event.phase == "inpatient" for event in self._own) else YES
        return (self._by_first_word() or self._by_its_order()) if self.later else None

    def after(self) -> Answer | None:
        row, encounter = self._row, self._encounter
        if self.declared:
            return NO if self.declared == {"stopped"} else YES
        if not row.taking:
            return (NO if self.later or encounter.has_stay else _LIKELY_ENDED) if self._ends_now() else None
        if any(event.phase == "discharge" for event in self.later) or (self._home and encounter.keeps_home):
            return YES
        if self._home and OMITTED in row.review:
            return NO
        is_class_kept = self._home and not encounter.kept_classes.isdisjoint(row.classes)
        return _LIKELY_KEPT if is_class_kept or self._outlasts_stay() else None

    def is_started(self) -> bool:
        return any(map(self._starts, self.later))

    def _is_taken_anew(self) -> bool:
        """Whether it had been given up, and is started again."""
        last = next((event for event in reversed(self._own) if event.phase == "home"), self._home[-1])
        is_restarted = any(event.status == "started" for event in self.later)
        return is_restarted and last.status in ("stopped", "negated") and all(own.taking for own in self.later[:1])

    def _outlasts_stay(self) -> bool:
        """Where a summary has no discharge list, a drug of the stay that nothing ends goes on, unless injected."""
        is_told = self._encounter.is_summary and any(event.context != "list" for event in self.later)
        is_injected = any(step.route in _INJECTED for step in self._row.dosage)
        return is_told and not (self._encounter.lists_discharge or is_injected)

    def _ends_now(self) -> bool:
        """Whether it ends at this encounter, and did not end before it."""
        row = self._row
        if row.status not in (*ENDING, "negated"):
            return False
        if self.later:
            return bool(self._home) or any(event.status in ENDING for event in self.later)
        is_told_here = self._home or any(map(self._encounter.is_in_course, self._own))
        return bool(is_told_here) and row.status in ENDING and not (row.stop and self._home)

    def _by_first_word(self) -> Answer | None:
        """For a drug that is not named as a home drug: is it first started, or first continued or changed?"""
        encounter, first = self._encounter, self.later[0]
        if first.phase == "inpatient" and first.context == "list" and first.section in encounter.home_headings:
            return _LIKELY_USUAL
        if encounter.lists_home and encounter.has_stay:
            if first.phase != "discharge":
                return NO
            return YES if first.previous_dosage else _LIKELY_USUAL if first.status == "changed" else NO
        decided = next((event for event in self.later if event.status != "current"), first)
        if decided.status == "changed" or decided.previous_dosage:
            return YES if first.phase == "discharge" or first.previous_dosage else _LIKELY_USUAL
        if self.is_started():
            return NO
        if encounter.goes_on(first):
            if not encounter.has_stay:
                return YES
            return _LIKELY_NEW if self._is_course() else _LIKELY_USUAL
        return self._by_its_place(first) if encounter.lists_home else None

    def _by_its_place(self, first: MedicationEvent) -> Answer | None:
        """It is not among the home drugs, unless only a guess at its phase parts it from them."""
        if first.section in self._encounter.home_headings:
            return None
        return NO if first.status == "started" or first.context == "list" else _LIKELY_NEW

    def _starts(self, event: MedicationEvent) -> bool:
        """A discharge list may call any of its drugs prescribed."""
        encounter = self._encounter
        is_listed = encounter.has_stay and (event.context == "list" or encounter.is_cued("sent_home", event))
        is_said = encounter.is_cued("new", event) or (event.status_cues and not (is_listed or encounter.goes_on(event)))
        return event.status == "started" and bool(is_said)

    def _by_its_order(self) -> Answer | None:
        """A course of days, and a drug named beside "home medications", are seldom usual."""
        encounter, first = self._encounter, self.later[0]
        if any(event.phase == "home" and event.status == "negated" for event in self._own):
            return NO
        if encounter.marks_new and first.context == "list":
            return YES
        is_ordered = first.context != "list" and not encounter.lists_discharge and not encounter.has_stay
        is_begun = first.status == "started" and first.context != "list" and not encounter.is_cued("sent_home", first)
        is_likely = self._is_course() or encounter.adds_to_home or is_begun or (is_ordered and first.dosage)
        if is_likely or (first.status == "started" and not encounter.has_stay):
            return _LIKELY_NEW if encounter.has_story or encounter.adds_to_home else None
        return _LIKELY_USUAL if encounter.keeps_home else None

    def _is_course(self) -> bool:
        is_brief = not _BRIEF.isdisjoint(self._row.classes)
        steps = (step for event in self.later if event.phase == "discharge" for step in event.dosage)
        return any(step.duration or (is_brief and step.as_needed) for step in steps)
