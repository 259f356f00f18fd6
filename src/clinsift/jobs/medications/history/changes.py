"""What became of each drug between home and discharge."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from clinsift.jobs.medications.dosage.arithmetic import comparable
from clinsift.jobs.medications.history.encounter import Encounter
from clinsift.jobs.medications.history.fate import OMITTED, Fate
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.titles import NOT_UNDERSTOOD, heading_change
from clinsift.jobs.medications.records import Dosage, MedicationEvent, ReconciledDrug, When

_NEIGHBOURS = 3
_STARTED_AGAIN = "the change is a guess: it is started, yet was taken before"
_CALLED_UNCHANGED = "it is called unchanged, yet differs from the home list"
_DISAGREES = "its list and its status disagree on whether it is taken"
_NOT_A_USE = ("allergy", "other_person")


class Sides(NamedTuple):
    """The mentions of one drug as it was taken before the encounter, and as it is to be taken after it."""

    home: list[MedicationEvent]
    discharge: list[MedicationEvent]

    @classmethod
    def of(cls, own: Sequence[MedicationEvent]) -> "Sides":
        """A drug that the story says was given up long ago was not a home drug."""
        own = list(map(_placed, own))
        goes_on = any(event.phase in ("inpatient", "discharge") for event in own)
        home = [
            event
            for event in own
            if (event.phase == "home" or (goes_on and not event.phase and event.status == "current"))
            and event.status not in (*_NOT_A_USE, "negated")
            and (event.taking or event.context == "list" or (goes_on and (event.status != "past" or _was_usual(event))))
        ]
        return cls(home, [event for event in own if event.phase == "discharge" and event.taking])

    @property
    def home_dosage(self) -> tuple[Dosage, ...]:
        """Where no home list gives it, "raised from 20 mg" does."""
        earlier = (event.previous_dosage for event in self.discharge if event.previous_dosage)
        return _fullest(event.dosage for event in self.home) or next(earlier, ())

    def is_at_home(self, dosage: tuple[Dosage, ...]) -> bool:
        return any(event.taking and event.dosage == dosage for event in self.home)

    @property
    def discharge_dosage(self) -> tuple[Dosage, ...]:
        return _fullest(event.dosage for event in self.discharge)


def _was_usual(event: MedicationEvent) -> bool:
    """A summary tells of the home drugs in the past tense: a standing regimen that nothing ends."""
    return not (event.stop or event.stop_reasons) and any(step.dose and not step.duration for step in event.dosage)


def with_history(
    rows: Iterable[ReconciledDrug], events: Sequence[MedicationEvent], note: Note
) -> tuple[ReconciledDrug, ...]:
    """Give each row its change, and the classes, dates, reasons and reactions of its mentions."""
    if not events:
        return tuple(rows)
    encounter = Encounter(events, note)
    return tuple(_compared(gathered(row, events), [events[at] for at in row.records], encounter) for row in rows)


def gathered(row: ReconciledDrug, events: Sequence[MedicationEvent]) -> ReconciledDrug:
    """Dates come only from the course that the row shows: a drug taken again has not stopped."""
    own = [events[at] for at in row.records]
    course = [event for event in own if bool(event.taking) == bool(row.taking)] if row.taking else own
    course = [event for event in course if event.status != "changed"]  # its dates are those of the change
    starts = list(filter(None, (event.start for event in course))) or _days_of_switch(row, events, "started")
    stops = list(filter(None, (event.stop for event in course))) or _days_of_switch(row, events, "stopped")
    return replace(
        row,
        classes=tuple(dict.fromkeys(name for event in own for name in event.classes)),
        start=min(starts, key=lambda when: when.date or "~", default=None),
        stop=max(stops, key=lambda when: when.date or "", default=None),
        stop_reasons=once(reason for event in own for reason in event.stop_reasons),
        reactions=once(reaction for event in own for reaction in event.reactions),
    )


def _days_of_switch(row: ReconciledDrug, events: Sequence[MedicationEvent], status: str) -> list[When]:
    """In "A was switched to B on 8/29", one word stops A and starts B, and the day may stand with either."""
    days = (
        other.start if other.status == "started" else other.stop
        for at in row.records
        if events[at].status == row.status == status
        for other in events[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
        if {status, other.status} == {"started", "stopped"} and set(other.status_cues) & set(events[at].status_cues)
    )
    return list(filter(None, days))


def differ(first: Sequence[Dosage], second: Sequence[Dosage]) -> bool:
    """Whether two regimens contradict each other. What only one of them states is no difference."""
    if not (first and second):
        return False
    rates = [_rate(steps) for steps in (first, second)]
    if all(rates) and (rates[0] != rates[1] or first[0].as_needed != second[0].as_needed):
        return True
    is_bare = any(step.dose and not step.dose.unit for step in (*first, *second))
    before, after = (_amounts(steps, is_bare) for steps in (first, second))
    shared = next((kind for kind in before if before[kind] and after[kind]), None)
    return bool(shared and before[shared] != after[shared])


def _amounts(steps: Sequence[Dosage], is_bare: bool) -> dict[str, set[object]]:
    """The measures by which regimens can be compared, the best first. With `is_bare`, "40" is "40 mg"."""
    return {
        "dose": {step.dose.value if is_bare else comparable(step.dose) for step in steps if step.dose},
        "daily": {comparable(step.daily_dose) for step in steps if step.daily_dose and not is_bare},
        "count": {step.count for step in steps if step.count},
    }


def _rate(steps: Sequence[Dosage]) -> float | None:
    """Intakes a day in the first stage, so that "every 12 hours" is "twice daily"."""
    days = {"min": 1 / 1440, "h": 1 / 24, "d": 1, "wk": 7, "mo": 30, "a": 365}
    stage = [step.frequency for step in steps if step.sequence == steps[0].sequence]
    rates = (own.times / (own.period * days[own.unit]) for own in stage if own and own.period and own.unit in days)
    return round(sum(rates), 3) or None


def _placed(event: MedicationEvent) -> MedicationEvent:
    """Whatever its phase, an entry under "New:" has the regimen from now on, and under "STOP taking" the old one."""
    change = heading_change(event.section or "") if event.context == "list" else None
    if change in ("new", "changed") and event.taking:
        return replace(event, phase="discharge")
    return replace(event, phase="home") if change == "stopped" else event


def _compared(row: ReconciledDrug, own: list[MedicationEvent], encounter: Encounter) -> ReconciledDrug:
    sides = Sides.of(own)
    if _is_one_list(sides):
        return row
    fate = Fate(row, own, sides.home, encounter)
    if "unclear" in fate.declared:
        return _doubted(row, (*row.review, NOT_UNDERSTOOD))
    row = _without_false_alerts(row, sides, is_accounted_for=bool(fate.declared) or encounter.keeps_home)
    before, after = (fate.before(), fate.after()) if encounter.gives_discharge else (None, None)
    if not (before and after and (before.taken or after.taken)):
        return row
    doubts = [before.doubt, after.doubt, _DISAGREES if fate.declared and after.taken != row.taking else None]
    row = _doubted(row, (*row.review, *filter(None, doubts)))
    if not (before.taken and after.taken):
        return replace(row, change="new" if after.taken else "stopped")
    if not _is_another_regimen(sides, fate):
        is_repeated = all(any(step.dose for step in own) for own in (sides.home_dosage, sides.discharge_dosage))
        is_odd = "new" in fate.declared or (fate.is_started() and not (encounter.has_stay or is_repeated))
        return _doubted(replace(row, change="unchanged"), (*row.review, *[_STARTED_AGAIN] * is_odd))
    row = _with_new_dosage(replace(row, change="changed"), sides, _is_intended(own, sides, encounter))
    return _doubted(row, (*row.review, *[_CALLED_UNCHANGED] * (fate.declared == {"unchanged"})))


def _is_intended(own: Sequence[MedicationEvent], sides: Sides, encounter: Encounter) -> bool:
    """Whether a word says so, or the discharge side gives every dose afresh."""
    return any(event.status != "current" for event in own) or any(
        event.context == "list" or (encounter.has_stay and not encounter.goes_on(event)) for event in sides.discharge
    )


def _with_new_dosage(row: ReconciledDrug, sides: Sides, is_intended: bool) -> ReconciledDrug:
    """Each side may have its own dose. Two within one side are a conflict, as is another one that is "continued"."""
    before, after = sides.home_dosage, sides.discharge_dosage
    if not after:
        return row
    is_torn = any(differ(event.dosage, after) for event in sides.discharge) or any(
        differ(event.dosage, before) for event in sides.home if event.status != "changed"
    )
    review = [doubt for doubt in row.review if is_torn or not is_intended or not doubt.startswith("conflicting doses")]
    shown = next(event for event in sides.discharge if event.dosage == after)
    return _doubted(replace(row, dosage=shown.dosage, daily_dose=shown.daily_dose), (*review, *shown.review))


def _is_one_list(sides: Sides) -> bool:
    """Whether only a guess at their phases parts two entries under one heading. Their conflict then stands."""
    home, discharge = ({own.section for own in side if own.status == "current" and not own.stop} for side in sides)
    is_plain = all(event.status == "current" for event in sides.discharge)
    return is_plain and differ(sides.home_dosage, sides.discharge_dosage) and bool(home & discharge - {None})


def _without_false_alerts(row: ReconciledDrug, sides: Sides, is_accounted_for: bool) -> ReconciledDrug:
    false = {OMITTED} if is_accounted_for or (sides.discharge and not sides.home) else set()
    # A discharge list that gives one name has replaced the other. An order beside the home list may double it.
    names = {event.drug.lower() for event in sides.discharge}
    if sides.home and len(names) == 1 and any(event.context == "list" for event in sides.discharge):
        false.add("duplicate: taken under two names")
    return _doubted(row, (doubt for doubt in row.review if doubt not in false))


def _doubted(row: ReconciledDrug, doubts: Iterable[str]) -> ReconciledDrug:
    review = tuple(dict.fromkeys(doubts))
    return row if review == row.review else replace(row, review=review, needs_review=bool(review))


def _is_another_regimen(sides: Sides, fate: Fate) -> bool:
    """A dose that was changed in the stay and is the same at both ends has not changed."""
    for detail in ("salt", "release"):
        home, discharge = ({getattr(event, detail) for event in side} - {None} for side in sides)
        if home and discharge and {own[:3] for own in home}.isdisjoint(own[:3] for own in discharge):
            return True
    before, after = sides.home_dosage, sides.discharge_dosage
    altered = {event.phase for event in fate.later if event.status == "changed"}
    is_stated = all(any(step.dose for step in own) for own in (before, after))
    is_declared = "changed" in fate.declared or ("stopped" in fate.declared and len(fate.declared) > 1)
    return is_declared or differ(before, after) or "discharge" in altered or bool(altered and not is_stated)


def _fullest(regimens: Iterable[tuple[Dosage, ...]]) -> tuple[Dosage, ...]:
    """The last of those that say most."""
    stated = [steps for steps in regimens if steps][::-1]
    return max(stated, key=lambda steps: (bool(steps[0].dose), bool(steps[0].frequency)), default=())


def once(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple({" ".join(text.lower().split()): text for text in texts}.values())
