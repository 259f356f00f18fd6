"""The records of a patient's observations, resuscitation and tasks."""

from collections.abc import Iterator

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import abnormality
from clinsift.jobs.handover.clinical.tasks import condition_of, time_of
from clinsift.jobs.handover.entries import CORRECTED, SOMEONE_ELSE, UNSURE, holding
from clinsift.jobs.handover.filling.context import is_about_relative
from clinsift.jobs.handover.filling.patient import Sorted
from clinsift.jobs.handover.filling.values import clause_entry, clean_text
from clinsift.jobs.handover.records import Observation, Statement, Task
from clinsift.jobs.handover.words.transcript import Transcript

ADULT_AGE, ADULT_RANGES = 16, "judged by adult ranges"
BY_AGE = frozenset({"pulse", "respiratory_rate", "systolic", "map"})


def observations(patient: Sorted) -> Iterator[Observation]:
    said, ranges = patient.said, patient.form.ranges
    age, first = patient.patient.known.get(tags.AGE), patient.patient.stretches[0][0]
    is_child = int(age) < ADULT_AGE if age else said.says_any(first, said.sentence_stop(first + 1, 12), "child_words")
    for reading in patient.readings:
        name, value = reading.measure.name, reading.amount.value
        doubts = {
            SOMEONE_ELSE: reading.first in patient.others or is_about_relative(said, reading.first),
            UNSURE: _is_unsure(said, reading.first, reading.amount.first, reading.stop),
            ADULT_RANGES: is_child and name in BY_AGE and name not in ranges,
        }
        review = reading.review + holding(doubts)
        loinc = reading.measure.loinc if reading.unit or name != "glucose" else None
        abnormal = abnormality(name, value, reading.unit, ranges)
        place = said.quoted(reading.first, reading.stop)
        yield Observation(name, value, reading.unit, loinc, *place, abnormal, bool(review), tuple(review))


def _is_unsure(said: Transcript, first: int, number: int, stop: int) -> bool:
    is_hedged = said.says_any(said.sentence_start(first, 3), number, "hedges") or said.opens_phrase(stop, "i_think")
    return is_hedged or said.between(stop).lstrip("%").startswith("?")


def statements(patient: Sorted) -> Iterator[Statement]:
    said = patient.said
    for one in patient.statements:
        review = one.review or [SOMEONE_ELSE] * bool(patient.patient.review)  # patients may have been confused
        yield Statement(one.status, *said.quoted(one.first, one.stop), bool(review), tuple(review))


def tasks(patient: Sorted) -> Iterator[Task]:
    said, seen = patient.said, set()
    for clause in patient.tasks:
        first, stop, is_others = clause.first, clause.stop, clause.first in patient.others
        entry = clause_entry(said, clause, is_others=is_others)
        review = holding({CORRECTED: CORRECTED in entry.review, SOMEONE_ELSE: is_others})
        if entry.value.casefold() not in seen or review:
            seen.add(entry.value.casefold())
            when, condition = timing_of(said, first, stop)
            yield Task(entry.value, when, condition, *said.quoted(first, stop), bool(review), tuple(review))


def timing_of(said: Transcript, first: int, stop: int) -> tuple[str | None, str | None]:
    """A task's time and its condition. Times within the condition are not the task's."""
    if not (condition := condition_of(said, first, stop)):
        return time_of(said, first, stop), None
    order = (first, condition[0]) if condition[0] > first else (condition[1], stop)
    return time_of(said, *order), clean_text(said, *condition)
