"""From a drug's linked mentions to its regimen, step by step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from clinsift.features.pairs import TokenSpan
from clinsift.jobs.medications.dosage.values import (
    Amount,
    Timing,
    UnreadableError,
    read_amount,
    read_count,
    read_duration,
    read_timing,
)
from clinsift.jobs.medications.dosage.arithmetic import MOST_UNITS_PER_INTAKE, Step, to_dosage
from clinsift.jobs.medications.names import Name
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.records import Dosage, Quantity
from clinsift.lang import Language

_LEAD_WORDS = 4
_LONGEST_JOIN = 6  # words between two steps of one regimen


class Regimen(NamedTuple):
    steps: tuple[Dosage, ...]
    previous: tuple[Dosage, ...]
    doubts: list[str]


@dataclass(slots=True)
class _Reading:
    """The state of reading one drug's dosage from left to right."""

    note: Note
    drug: TokenSpan
    name: Name
    status: str
    steps: list[Step] = field(default_factory=lambda: [Step()])
    doubts: list[str] = field(default_factory=list)


class RegimenReader:
    def __init__(self, language: Language) -> None:
        self._words = language.words

    def read(self, note: Note, drug: TokenSpan, name: Name, status: str, attributes: Sequence[TokenSpan]) -> Regimen:
        reading = _Reading(note, drug, name, status)
        position = None
        for piece in self._pieces(reading, attributes):
            sentence_start = note.bounds[note.sentence_of(piece.first)]
            lead = note.tokens.norms[sentence_start if position is None else position : piece.first]
            try:
                self._add(reading, piece, lead)
            except UnreadableError:
                reading.doubts.append(f"a {'dose' if piece.label == 'count' else piece.label} could not be read")
            position = piece.stop
        steps = [part for step in reading.steps if not step.is_empty() for part in _by_scheme(step)]
        _fill_gaps(steps)
        current, previous = ([step for step in steps if step.superseded == old] for old in (False, True))
        if previous and status != "changed":
            reading.doubts.append("it is unclear whether the dose has changed")
        return Regimen(to_dosage(current, reading.doubts), to_dosage(previous, []), reading.doubts)

    def _pieces(self, reading: _Reading, attributes: Sequence[TokenSpan]) -> Iterator[TokenSpan]:
        """Yield the grammar's hits that the mentions touch: a mention that cuts "400-600 mg" short still gets it all."""
        note, done = reading.note, 0
        for mention in attributes:
            if mention.label not in ("dose", "frequency", "duration", "route", "form"):
                continue
            hits = [hit for hit in note.hits_within(mention.first, mention.stop) if hit.label in _PIECES]
            if not hits and mention.label in ("dose", "frequency"):
                reading.doubts.append(f"a {mention.label} could not be read")
            for hit in hits:
                if hit.first < done:
                    continue
                done = hit.stop
                if hit.label != "number":
                    yield from self._split_at_change(reading, hit)
                elif mention.label in ("dose", "duration"):
                    yield from self._split_at_change(reading, hit._replace(label=mention.label))
                else:
                    reading.doubts.append(f"a {mention.label} could not be read in full")

    def _split_at_change(self, reading: _Reading, hit: TokenSpan) -> Iterator[TokenSpan]:
        """A change "from 10 to 20 mg" is two doses, where "10 to 20 mg" alone is a range."""
        norms = reading.note.tokens.norms
        joint = next((i for i in range(hit.first + 1, hit.stop) if norms[i] in self._words["new_dose"]), None)
        letters = reading.note.letters
        if joint and (hit.label in ("dose", "count") or (hit.label == "frequency" and letters[joint - 1] in "FPHp_")):
            lead = norms[reading.note.bounds[reading.note.sentence_of(hit.first)] : hit.first]
            stepwise = (
                reading.status == "changed" and lead[-1:] != [norms[joint]] and not self._says("step_size", lead[-1:])
            )
            if stepwise or self._says("old_dose", lead[-1:]):
                yield from (hit._replace(stop=joint), hit._replace(first=joint + 1))
                return
        yield hit

    def _add(self, reading: _Reading, piece: TokenSpan, lead: list[str]) -> None:
        note, step = reading.note, reading.steps[-1]
        near = lead[-_LEAD_WORDS:]
        if piece.label in ("route", "form"):
            if piece.label == "form":
                step.form = step.form or note.values[piece.first]
            elif not self._says("not_route", lead[-2:]):
                if step.routes and self._says("next_step", lead):
                    step = self._open(reading, lead, follows=True)
                step.routes.append(note.values[piece.first])
        elif self._says("limit", near) or (self._says("supply", lead[-2:]) and note.letters[piece.stop - 1] != "u"):
            step.limit_end = piece.stop
        elif piece.first - step.limit_end <= 1 and piece.label in ("frequency", "duration") and step.limit_end:
            step.limit_end = piece.stop  # "max 3 g per day"
        elif piece.label == "duration":
            before = note.tokens.norms[note.bounds[note.sentence_of(piece.first)] : piece.first]
            elapsed = self._says("elapsed", before) and reading.status == "current"
            if not elapsed and not self._says("ago", note.tokens.norms[piece.stop : piece.stop + 1]):
                if step.duration and self._says("next_step", lead):
                    step = self._open(reading, lead, follows=True)
                step.duration = step.duration or read_duration(note, piece.first, piece.stop)
        elif piece.label == "frequency":
            self._add_frequency(reading, piece, lead)
        else:
            self._add_dose(reading, piece, lead)

    def _add_frequency(self, reading: _Reading, piece: TokenSpan, lead: list[str]) -> None:
        step, timing = reading.steps[-1], Timing()
        if (
            step.amounts
            and not step.count
            and reading.note.letters[piece.first : piece.stop][:2] == "tn"
            and reading.note.letters[piece.first + 2 : piece.stop][:1] in tuple("FPHTewi")
        ):
            step.count = read_count(reading.note, piece.first + 1, piece.first + 2)  # "650 mg x 2 bid"
            piece = piece._replace(first=piece.first + 2)
        read_timing(reading.note, piece.first, piece.stop, timing)
        repeats = (timing.frequency or timing.when) and (
            step.timing.frequency or step.timing.single or step.timing.when
        )
        if self._says("next_step", lead) and not step.is_empty() and (repeats or step.duration):
            step = self._open(reading, lead, follows=True)
        elif self._says("old_dose", lead[-2:]) or (repeats and self._says("new_dose", lead[-2:])):
            if repeats:
                step = self._open(reading, lead, follows=True)
            elif reading.status == "changed" and not step.superseded:
                step.superseded = True
        read_timing(reading.note, piece.first, piece.stop, step.timing)
        step.timing.as_needed |= self._says_up_to(lead)
        if self._says("alternating", lead):
            reading.doubts.append("the dose varies from day to day")

    def _add_dose(self, reading: _Reading, piece: TokenSpan, lead: list[str]) -> None:
        note, step = reading.note, reading.steps[-1]
        norms, near = note.tokens.norms, lead[-_LEAD_WORDS:]
        after = norms[piece.stop : piece.stop + 3]
        by_step = self._says("step_size", lead[-1:]) and not self._says("next_step", lead)
        if by_step or self._says("step_size_after", after[:1]):
            reading.doubts.append("the dose changes by a step; the new dose is not stated")
            step.superseded |= reading.status == "changed"
            step.limit_end = piece.stop
            return
        if self._says_up_to(lead) and step.amounts and reading.status != "changed":
            step.limit_end = piece.stop
            return
        bare = "u" not in note.letters[piece.first : piece.stop]
        amount = None
        if piece.label != "count":
            amount = read_amount(note, piece.first, piece.stop, ingredients=len(reading.name.term.ingredients))
        quantity = amount.quantity if amount else None
        is_count = quantity is None or (bare and self._counts_units(reading, piece, quantity, lead))
        enclosed = norms[step.first_dose : piece.first] if step.amounts or step.count else []
        bracketed = enclosed.count("(") > enclosed.count(")") or self._says("total", near + after[:2])
        if not step.is_empty() and self._starts_step(step, lead, amount if not is_count else None, bracketed):
            follows = (
                self._says("next_step", lead) or bool(step.duration or step.timing.single) or self._says("change", lead)
            )
            step = self._open(reading, lead, follows=follows)
        elif self._says("old_dose", lead[-1:]) and reading.status == "changed":
            step.superseded = True
        if self._says("alternating", lead):
            reading.doubts.append("the dose varies from day to day")
        if not (step.amounts or step.count):
            step.first_dose = piece.first
        if is_count or amount is None:
            step.count = read_count(note, piece.first, piece.stop)
            step.restated |= bracketed and bool(step.amounts) and note.letters[piece.stop : piece.stop + 1] != "t"
            return
        if self._says("total", near + after[:2]) and not (step.amounts or step.count):
            reading.doubts.append("the amount is a total, not one intake")
            step.only_total = True
        step.restated |= bracketed and step.count is not None and not self._says("each", after)
        step.amounts.append(amount)

    def _counts_units(self, reading: _Reading, piece: TokenSpan, quantity: Quantity, lead: list[str]) -> bool:
        """Whether a bare number counts tablets: "2 Tylenol", "5 mg tablets, six daily", but not "lisinopril 10"."""
        step, size = reading.steps[-1], quantity.max or quantity.value
        if quantity.per or quantity.components or size > MOST_UNITS_PER_INTAKE:
            return False
        if any(earlier.count for earlier in reading.steps):
            return True
        if self._says("new_dose", lead[-1:]) or self._says("next_step", lead) or step.duration:
            return False
        spelt = reading.note.letters[piece.first] in "Nha"
        return bool(step.amounts) or (size <= 4 and (spelt or piece.stop <= reading.drug.first))

    def _starts_step(self, step: Step, lead: list[str], amount: Amount | None, bracketed: bool) -> bool:
        if self._says("next_step", lead):
            return True
        if not (step.amounts or step.count):
            return False
        if self._says("old_dose", lead[-3:]) or self._says("change", lead) or self._says("new_dose", lead[-1:]):
            return bool(step.amounts) or amount is None
        if amount is None:
            return step.count is not None
        if bracketed:
            return False
        timing = step.timing
        scheduled = bool(timing.scheme or timing.frequency or timing.when or timing.weekdays or timing.single or step.duration)
        if step.count and not step.amounts:
            return False
        return (scheduled and not amount.quantity.per) or any(step.rivals(amount, other) for other in step.amounts)

    def _open(self, reading: _Reading, lead: list[str], *, follows: bool) -> Step:
        """Start the next step, and settle whether it follows, replaces or runs beside the one before."""
        earlier, step = reading.steps[-1], Step()
        stepwise = self._says("next_step", lead) or earlier.duration is not None
        if self._says("conditional", lead):
            reading.doubts.append("a later dose depends on a condition")
        elif self._says("old_dose", lead[-3:]) and not self._says("new_dose", lead[-1:]):
            step.superseded = True
        elif not stepwise and (self._says("new_dose", lead[-3:]) or self._says("change", lead)):
            if reading.status in ("changed", "current") or earlier.superseded:
                for old in reading.steps:
                    old.superseded = True
            else:
                reading.doubts.append("it is unclear when the dose changes")
        if len(lead) > _LONGEST_JOIN:
            reading.doubts.append("several doses are given")
        step.concurrent = not (follows or step.superseded or earlier.superseded)
        reading.steps.append(step)
        return step

    def _says_up_to(self, lead: list[str]) -> bool:
        return self._says("up_to", ["_".join(lead[-2:]), *lead[-1:]])

    def _says(self, meaning: str, words: list[str]) -> bool:
        return not self._words[meaning].isdisjoint(words)


_PIECES = frozenset({"dose", "count", "number", "frequency", "duration", "route", "form"})


def _by_scheme(step: Step) -> list[Step]:
    """Turn "1-0-1" into a count with its times of day, and "2-0-1" into two steps side by side."""
    scheme = step.timing.scheme
    return [
        replace(
            step,
            count=(count * step.count[0], None) if step.count and count != 1 else step.count or (count, None),
            timing=replace(step.timing, when=[when for when in scheme if scheme[when] == count]),
            concurrent=step.concurrent or position > 0,
        )
        for position, count in enumerate(dict.fromkeys(scheme.values()))
    ] or [step]


def _fill_gaps(steps: list[Step]) -> None:
    """Let each step take from its neighbours what it leaves unsaid: "40 mg daily for 3 days, then 20 for 3 days"."""
    for step, source in [*zip(steps[1:], steps, strict=False), *reversed(list(zip(steps, steps[1:], strict=False)))]:
        step.routes, step.form = step.routes or source.routes, step.form or source.form
        unit = next((amount.quantity.unit for amount in source.amounts if amount.quantity.unit), None)
        for amount in step.amounts:
            if amount.quantity.unit is None and not amount.quantity.components:
                amount.quantity = replace(amount.quantity, unit=unit)
        if not step.amounts and (step.count is None or source.count is not None):
            step.amounts, step.count = source.amounts[:1] if step.count else source.amounts, step.count or source.count
        elif not step.amounts and not source.timing.frequency and not source.timing.when:
            step.amounts = source.amounts
        changed = step.superseded != source.superseded
        if step.timing == Timing() and (changed or (step.duration and source.duration)):
            step.timing = source.timing
