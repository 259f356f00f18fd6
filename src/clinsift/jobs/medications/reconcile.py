"""One row per drug for a note, with conflicts between its mentions flagged."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from clinsift.jobs.medications.combining import combined
from clinsift.jobs.medications.dosage.arithmetic import comparable
from clinsift.jobs.medications.dosage.regimen import MEASURED
from clinsift.jobs.medications.dosage.sequel import CHANGED_LATER
from clinsift.jobs.medications.history.changes import with_history
from clinsift.jobs.medications.history.declared import aliases
from clinsift.jobs.medications.history.fate import OMITTED
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.sections import Section
from clinsift.jobs.medications.reading.titles import heading_change
from clinsift.jobs.medications.records import DECISIONS, Dosage, MedicationEvent, ReconciledDrug
from clinsift.text.characters import one_line

# Taking two drugs of one of these classes is seldom intended.
_ONE_AT_A_TIME = frozenset(
    {"nsaid", "ssri", "snri", "statin", "ace inhibitor", "arb", "beta blocker", "ppi", "anticoagulant",
     "benzodiazepine", "sulfonylurea", "loop diuretic"}
)  # fmt: skip
# An allergy to one of these bears on every product with such an ingredient. One to "an antibiotic" does not.
_CROSS_REACTING = _ONE_AT_A_TIME | {"penicillin", "cephalosporin", "sulfonamide", "macrolide", "opioid"}
_ASIDES = ("past", "planned", "uncertain")
_NARRATIVE, _PLAN, _FINAL_LIST = range(3)


class _Said(NamedTuple):
    """A mention, with how much its section counts towards the note's conclusion."""

    rank: int
    position: int
    event: MedicationEvent


class _Drug:
    """One drug's mentions in the order of their weight, the `last` word on it, and the mentions whose dose holds."""

    def __init__(self, said: list[_Said]) -> None:
        self.said, self.positions = sorted(said, key=lambda own: own.rank), [own.position for own in said]
        self.events = [own.event for own in said]
        self.last = _deciding(self.said)
        self.dosed = _in_force(self.said, self.last)


class _Alerts:
    """What the note's other drugs, its allergies and its discharge list mean for one that is taken."""

    def __init__(self, drugs: Sequence[_Drug], events: Sequence[MedicationEvent]) -> None:
        taken = [drug.last for drug in drugs if drug.last.taking and drug.last.ingredients]
        self._ingredients = Counter(name for event in taken for name in event.ingredients)
        self._classes = Counter(name for event in taken for name in _exclusive_classes(event))
        allergies = [event for event in events if event.status == "allergy"]
        self._allergens = {name for event in allergies for name in (*event.ingredients, event.drug_class) if name}

    def of(self, drug: _Drug) -> Iterator[str]:
        last = drug.last
        for name in last.ingredients:
            if self._ingredients[name] > 1:
                yield f"duplicate: {name} is also in another drug"
        for name in _exclusive_classes(last):
            if self._classes[name] > 1:
                yield f"duplicate: another {name} is also taken"
        if not self._allergens.isdisjoint(
            (*last.ingredients, last.drug_class, *_CROSS_REACTING.intersection(last.classes))
        ):
            yield "taken despite an allergy to it or its class"
        steps = drug.dosed[-1].dosage if drug.dosed else ()
        if last.status == "changed" and not any(step.dose or step.count for step in steps):
            yield "the new dose is not stated"


def reconcile(events: Sequence[MedicationEvent], sections: Sequence[Section], note: Note) -> tuple[ReconciledDrug, ...]:
    """`sections` gives the section of each event. Other people's drugs are left out."""
    groups: dict[Hashable, list[int]] = {}
    for position, event in enumerate(events):
        if event.status != "other_person":
            key = frozenset(event.ingredients) or (event.match == "class" and event.drug_class) or _name(event)
            groups.setdefault(key, []).append(position)
    events = list(events)
    for group in (group for group in groups.values() if len(group) > 1):
        for at, event in zip(
            group, combined([events[at] for at in group], [sections[at] for at in group], note), strict=True
        ):
            events[at] = event
    drugs = [_Drug([_Said(_rank(note, sections[at]), at, events[at]) for at in group]) for group in groups.values()]
    alerts, rows = _Alerts(drugs, events), []
    has_final_list = any(_is_on_whole_list(drug.said[-1]) for drug in drugs)
    for drug in drugs:
        review = [*drug.last.review, *(drug.dosed[-1].review if drug.dosed else ()), *_disagreements(drug)]
        if drug.last.taking:
            review += [*_dose_conflicts(drug), *_doubling(drug, note), *alerts.of(drug)]
        if has_final_list and _is_left_out(drug):
            review.append(OMITTED)
        rows.append(_row(drug, tuple(dict.fromkeys(review))))
    return with_history(rows, events, note)


def _row(drug: _Drug, review: tuple[str, ...]) -> ReconciledDrug:
    own, last, dosed = drug.events, drug.last, drug.dosed[-1] if drug.dosed else None
    return ReconciledDrug(
        drug=(dosed or last).drug,
        names=tuple({_name(event): event.drug for event in own}.values()),
        ingredients=last.ingredients,
        codes=last.codes,
        status=last.status,
        taking=last.taking,
        missed_doses=any(event.missed_doses for event in own),
        reasons=tuple({one_line(reason).lower(): reason for event in own for reason in event.reasons}.values()),
        dosage=dosed.dosage if dosed else (),
        daily_dose=dosed.daily_dose if dosed else None,
        needs_review=bool(review),
        review=review,
        records=tuple(drug.positions),
    )


def _exclusive_classes(event: MedicationEvent) -> list[str]:
    """A combination counts under the classes of all its ingredients."""
    classes = event.classes if len(event.ingredients) > 1 else [event.drug_class or ""] * len(event.ingredients)
    return sorted(_ONE_AT_A_TIME.intersection(classes))


def _name(event: MedicationEvent) -> str:
    return one_line(event.drug).lower()


def _rank(note: Note, section: Section) -> int:
    if note.language.words["final_lists"].isdisjoint(note.tokens.norms[slice(*section.heading)]):
        return _PLAN if section.kind == "plan" else _NARRATIVE
    return _FINAL_LIST if section.kind == "medication" else _PLAN


def _is_on_whole_list(said: _Said) -> bool:
    """A list of the new drugs at discharge leaves out the others without stopping them."""
    return said.rank == _FINAL_LIST and not heading_change(said.event.section or "")


def _is_left_out(drug: _Drug) -> bool:
    """Whether a drug of the home list is neither on the discharge list, nor ended, nor taken up by the plan."""
    is_listed = any(event.context == "list" for event in drug.events)
    return is_listed and drug.said[-1].rank == _NARRATIVE and drug.last.taking is not False


def _deciding(said: list[_Said]) -> MedicationEvent:
    """The last mention says where the drug stands, but an aside does not undo a decision.

    Nor does the discharge list undo a stop that follows it outside the story of the stay.
    """
    last = said[0]
    for own in said[1:]:
        event, status = own.event, last.event.status
        is_aside = event.status in _ASIDES or not (event.status_cues or own.rank > last.rank)
        repeats = event.status == "current" and status in ("started", "changed") and own.rank != _PLAN
        is_overruled = last.rank == _PLAN and last.position > own.position and status in ("stopped", "held")
        is_overruled |= event.status == "stopped" and _replaces(last.event, event)
        if not (repeats or is_overruled) and (not is_aside or status in _ASIDES):
            last = own
    return last.event


def _replaces(new: MedicationEvent, old: MedicationEvent) -> bool:
    """Whether a discharge list starts one product and stops another of the same drug."""
    is_listed = all(event.phase == "discharge" and event.context == "list" for event in (new, old))
    products = {(event.salt, event.release, *(step.dose for step in event.dosage[:1])) for event in (new, old)}
    return is_listed and new.status in ("started", "changed") and new.section != old.section and len(products) > 1


def _in_force(said: list[_Said], last: MedicationEvent) -> list[MedicationEvent]:
    """The mentions whose dosage may still hold, the one to show last.

    A change ends those before it, as does a start at a stated dose. A dose on the discharge list ends all others.
    """
    found: list[_Said] = []
    for own in said:
        event, has_dose = own.event, any(step.dose for step in own.event.dosage)
        if last.taking and found and _supersedes(own, found[-1], has_dose):
            found = []
        if event.dosage and (event.taking or not last.taking):
            found.append(own)
    events = [own.event for own in found]
    return sorted(events, key=lambda event: (bool(event.dosage[0].dose), bool(event.dosage[0].frequency)))


def _supersedes(later: _Said, earlier: _Said, has_dose: bool) -> bool:
    if later.rank == _FINAL_LIST:
        return has_dose and earlier.rank != _FINAL_LIST
    status, is_sent_home = later.event.status, (earlier.event.phase, later.event.phase) == ("inpatient", "discharge")
    return status == "changed" or (has_dose and (is_sent_home or status == "started" != earlier.event.status))


def _disagreements(drug: _Drug) -> Iterator[str]:
    ended = [event for event in drug.events if event.status in ("stopped", "negated")]
    is_open = drug.last.status not in DECISIONS or (drug.last.taking and ended and ended[-1] is drug.events[-1])
    if is_open and any(event.taking for event in drug.events) and (ended or drug.last.status == "allergy"):
        yield "mentions disagree on whether it is taken"


def _dose_conflicts(drug: _Drug) -> Iterator[str]:
    yield from (doubt for doubt in drug.events[-1].review if doubt in (CHANGED_LATER, MEASURED))
    is_restarted = drug.last.status == "started" and drug.said[-1].rank != _FINAL_LIST
    if _disagree([event.dosage for event in drug.dosed]):
        yield "conflicting doses"
    elif is_restarted and _disagree([event.dosage for event in drug.events if event.taking and event.dosage]):
        yield "conflicting doses: started again at another dose"


def _taken_together(drug: _Drug) -> list[MedicationEvent]:
    """A discharge list replaces all else, and any order for discharge replaces what the ward gave."""
    is_final = drug.said[-1].rank == _FINAL_LIST
    taken = [own.event for own in drug.said if own.event.taking and (own.rank == _FINAL_LIST or not is_final)]
    is_sent_home = any(event.phase == "discharge" for event in taken)
    return [event for event in taken if not (is_sent_home and event.phase == "inpatient")]


def _doubling(drug: _Drug, note: Note) -> Iterator[str]:
    """Find a drug that is taken under two names. An inflected name is the same name."""

    def names(events: Iterable[MedicationEvent]) -> set[tuple[str, ...]]:
        return {note.language.key(event.drug)[:1] for event in events}

    taken = _taken_together(drug)
    if len(taken) < 2 or not drug.last.ingredients:
        return
    ended = names(event for event in drug.events if event.status in ("stopped", "held"))
    is_added = any(event.status == "started" for event in taken[1:]) or len(drug.dosed) > 1
    is_listed_twice = len(names(event for event in taken if event.context == "list")) > 1
    is_taken_twice = len(names(event for event in taken if event.status == "current")) > 1
    if len(names(taken) - ended - aliases(note)) > 1 and (is_added or is_listed_twice or is_taken_twice):
        yield "duplicate: taken under two names"


def _disagree(regimens: list[tuple[Dosage, ...]]) -> bool:
    doses = {tuple(comparable(step.dose) for step in steps if step.dose) for steps in regimens} - {()}
    frequencies = {steps[0].frequency for steps in regimens} - {None}
    dailies = {
        comparable(steps[0].daily_dose) if steps[0].daily_dose else None for steps in regimens if steps[0].frequency
    }
    return len(doses) > 1 or (len(frequencies) > 1 and (len(dailies) > 1 or None in dailies))
