"""Sorting everything said of one patient into entries, findings and what is left over."""

from collections import Counter
from collections.abc import Iterator, Sequence

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import OXYGEN
from clinsift.jobs.handover.clinical.observations import current_readings
from clinsift.jobs.handover.clinical.resuscitation import HINT, read_resuscitation
from clinsift.jobs.handover.clinical.tasks import is_order, is_outstanding, time_of
from clinsift.jobs.handover.entries import CLAUSE_REVIEW_BELOW, PLACE_FROM, REVIEW_BELOW, Entry
from clinsift.jobs.handover.filling.allergies import read_allergies
from clinsift.jobs.handover.filling.clauses import Clause, Vote, find_clauses, has_content
from clinsift.jobs.handover.filling.context import is_about_relative, words_about_others
from clinsift.jobs.handover.filling.medicines import with_medicines
from clinsift.jobs.handover.filling.parts import absorbed, check_doses, name_parents, part_entries
from clinsift.jobs.handover.filling.values import clause_entry, identity_entry, trimmed
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.identity import NAME
from clinsift.jobs.handover.identity.patients import Patient
from clinsift.jobs.handover.identity.reading import field_spans
from clinsift.jobs.handover.records import LISTED, UNKNOWN
from clinsift.jobs.handover.words.transcript import STOP, Transcript

# Fields that may hold a reading or an order as the tagger has it.
_FOR_READINGS = frozenset({tags.STATUS, tags.OBSERVATION, tags.ALERT, tags.CONTRAPTION, tags.OUTPUT, tags.RISK})
_FOR_ORDERS = frozenset({tags.ALERT, tags.PROCEDURE, tags.DISCHARGE, tags.MEDICINE})
_TOPICS = {
    **dict.fromkeys(("sign", "mind", "condition", "measure", "sugar", "lab", "obs"), tags.OBSERVATION),
    **dict.fromkeys(("mobility", "selfcare"), tags.DAILY_LIVING),
    **dict.fromkeys(("device", "oxygen"), tags.CONTRAPTION),
    "steady": tags.STATUS,
    "diet": tags.DIET,
    "output": tags.OUTPUT,
    "skin": tags.SKIN,
    "risk": tags.RISK,
}
_AFTER_INTRODUCTION = frozenset({"", "condition", "chronic", "body", "procedure", "sign", "await>"})
_STANDING_NEEDS = frozenset({tags.DAILY_LIVING, tags.DIAGNOSIS, tags.HISTORY, tags.CHRONIC, tags.STATUS})


def words_of(entries: Sequence[Entry]) -> set[int]:
    return {at for entry in entries for at in range(entry.first, entry.stop)}


class Sorted:
    """Rules take identity, allergies and resuscitation. Every other word is in a clause, which is a value, is covered
    by its parts, is `unplaced`, or has no content. `votes` are the tagger's, which the rules may overrule."""

    def __init__(self, said: Transcript, form: Form, patient: Patient, votes: list[Vote], medicines: list[Entry]):
        stretches = patient.stretches
        self.said, self.form, self.patient, self.votes = said, form, patient, votes
        self.tasks, self.unplaced = list[Clause](), list[Clause]()
        self.others = words_about_others(said, patient)
        identity = [identity_entry(said, span, one) for one in patient.details for span in field_spans(said, one)]
        allergies, self.allergy_status = read_allergies(said, stretches)
        self.resuscitation, self.statements = read_resuscitation(said, stretches, words_of(identity), self.others)
        self.readings = current_readings(said, stretches, words_of(identity), form.ranges)
        self.entries = [entry for entry in identity + allergies if entry.role in form.by_role]
        medicines = with_medicines(said, votes, words_of(allergies), medicines)
        if self.allergy_status != LISTED and any(entry.role == tags.ALLERGY for entry in medicines):
            self.allergy_status = UNKNOWN  # only the medication job saw an allergy
        self._overrule(medicines)
        self._measured = {measured.amount.first for measured in self.readings}
        self._linked = {entry.first: entry for entry in medicines}
        self._age_stops = {entry.stop for entry in identity if entry.role in (tags.AGE, tags.DOCTOR)}
        self._place_clauses()

    def _place_clauses(self) -> None:
        taken = words_of([entry for entry in self.entries if entry.role not in tags.CLINICIANS])
        taken.update(at for one in self.patient.details if one.kind == NAME for at in range(one.first, one.body))
        taken.update(at for one in self.statements if one.kind != HINT for at in range(one.first, one.stop))
        for first, stop in self.patient.stretches:
            for clause in find_clauses(self.said, self.votes, first, stop, taken):
                self._place(trimmed(self.said, clause))
        unplaced = (one for one in self._linked.values() if one.role != tags.DOSAGE)
        self.entries += [one for one in unplaced if one.role in self.form.by_role]
        check_doses(self.said, self.entries)

    def _overrule(self, medicines: list[Entry]) -> None:
        for entry in medicines:
            self.votes[entry.first : entry.stop] = [(entry.role, max(entry.score, 0.9))] * (entry.stop - entry.first)
        for reading in self.readings:
            role = tags.CONTRAPTION if reading.measure.name in OXYGEN else tags.OBSERVATION
            for at in range(reading.first, reading.stop):
                if self.votes[at][0] in tags.WHOLE_CLAUSES | {tags.NA, tags.DOSAGE, *tags.TIMES}:
                    self.votes[at] = self.votes[at][0] if self.votes[at][0] in _FOR_READINGS else role, 1.0

    def _place(self, clause: Clause) -> None:
        said, clause = self.said, self._with_task(self._by_topic(clause))
        parts = [entry for entry in self._parts(clause) if entry.role in self.form.by_role]
        name_parents(said, self.votes, clause, parts)
        self.entries += parts
        rest = {at for at in range(clause.first, clause.stop) if not said.says(at, "empty")} - words_of(parts)
        if not rest or absorbed(said, clause, parts, rest):
            return
        is_risky = clause.role in tags.PATIENTS_OWN or clause.score < CLAUSE_REVIEW_BELOW
        is_relatives = is_risky and is_about_relative(said, clause.stop - 1)
        role = tags.MEDICINE_STATUS if clause.role == tags.MEDICINE else clause.role
        if role in tags.WHOLE_CLAUSES and role in self.form.by_role and clause.score >= PLACE_FROM and not is_relatives:
            self.entries.append(clause_entry(said, clause._replace(role=role), is_others=clause.first in self.others))
        else:
            self.unplaced.append(clause)

    def _parts(self, clause: Clause) -> Iterator[Entry]:
        """The medication job's medicines stand in for the tagger's, and say whose each dose is."""
        linked = [entry for at in range(clause.first, clause.stop) if (entry := self._linked.pop(at, None))]
        named = [entry for entry in linked if entry.role != tags.DOSAGE]
        yield from named
        for entry in part_entries(self.said, self.votes, clause):
            if entry.role == tags.DOSAGE:
                owners = {one.about for one in linked if one.about and entry.first <= one.first < entry.stop}
                entry.about = owners.pop() if len(owners) == 1 else None
                has_number = self.said.has_number(entry.first, entry.stop)
                if not entry.about and not (has_number and clause.role == tags.MEDICINE):
                    continue  # the 30 ml of a drain
            if words_of(named).isdisjoint(range(entry.first, entry.stop)):
                yield entry

    def _by_topic(self, clause: Clause) -> Clause:
        """Where the tagger has no opinion, what the words are about gives a field, to be checked."""
        if clause.role != tags.DIAGNOSIS and clause.score < REVIEW_BELOW and self._ends_introduction(clause):
            return clause._replace(role=tags.DIAGNOSIS, score=PLACE_FROM)
        if clause.score >= PLACE_FROM or (clause.role not in tags.WHOLE_CLAUSES and clause.role != tags.NA):
            return clause
        concepts = self.said.concepts[clause.first : clause.stop]
        roles = Counter(_TOPICS[concept] for concept in concepts if concept in _TOPICS)
        if not roles or "relative" in concepts or self.said.cue(clause.first, "speaker"):
            return clause
        return clause._replace(role=roles.most_common(1)[0][0], score=PLACE_FROM)

    def _ends_introduction(self, clause: Clause) -> bool:
        """The few words after "Jo Hart, 64," are why she is here."""
        said, (first, stop, _, _) = self.said, clause
        is_bare = _AFTER_INTRODUCTION.issuperset(said.concepts[first:stop]) and not said.has_number(first, stop)
        follows_age = first in self._age_stops and said.marks[first] != STOP
        return follows_age and is_bare and tags.DIAGNOSIS in self.form.by_role

    def _with_task(self, clause: Clause) -> Clause:
        """Note the clause if it is a task. A plain order goes under tasks, whatever it is about."""
        said, (first, stop, role, score) = self.said, clause
        if is_order(said, first, stop) and stop > first + 1:
            is_own = role not in tags.WHOLE_CLAUSES and role not in (tags.NA, tags.MEDICINE)
            self.tasks.append(clause)
            is_kept = is_own or tags.TASK not in self.form.by_role or (role in _FOR_ORDERS and score >= REVIEW_BELOW)
            return clause if is_kept else Clause(first, stop, tags.TASK, max(score, CLAUSE_REVIEW_BELOW))
        is_done = "done>" in said.concepts[first:stop] or not self._measured.isdisjoint(range(first, stop))
        is_tagged = role == tags.TASK and score >= REVIEW_BELOW and not is_done and has_content(said, first, stop)
        is_owed = is_outstanding(said, first, stop) and (role not in _STANDING_NEEDS or time_of(said, first, stop))
        if is_tagged or is_owed:
            self.tasks.append(clause)
        return clause
