"""Which measure each number is a reading of."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from clinsift.jobs.handover.clinical.amounts import OUT_OF, OVER, TO, Amount, Term, find_amounts, find_terms
from clinsift.jobs.handover.clinical.measures import OXYGEN, SCORE, Measure, measures
from clinsift.jobs.handover.words.transcript import JOINED, STOP, Transcript

_REACH = 20  # words between a name and its number
_UNFAMILIAR_WORDS = 3  # of them, where the number has no unit
_LIKELY_SATURATION = 70  # percent, from which one that is not plainly named is taken for a saturation
_FAR = "the number may belong to something else"
_OTHER_TOPICS = frozenset({"drug", "lab", "diet", "route", "test", "sample", "procedure"})
# A unit as it is said, and the units that it may stand for.
_LOOSE_UNITS = {"L": ("L", "L/min"), "degrees": ("Cel", "[degF]")}


@dataclass
class Reading:
    """`first` is the start of its name, if that comes before the amount. `unit` is None where it is in doubt."""

    measure: Measure
    amount: Amount
    first: int
    stop: int
    unit: str | None
    review: list[str] = field(default_factory=list)


def find_readings(said: Transcript, first: int, stop: int, taken: Set[int]) -> list[Reading]:
    """Return the readings in text order, whether they are current, earlier or only aimed at."""
    return _Search(said, first, stop, taken).readings()


def _fitting(names: Sequence[str], amount: Amount) -> list[Measure]:
    units = _LOOSE_UNITS.get(amount.unit, (amount.unit,))
    return [
        measure
        for name in names
        for measure in measures()[name]
        if (not amount.unit or measure.unit in units) and measure.is_plausible(amount.value) and _ties(measure, amount)
    ]


def _ties(measure: Measure, amount: Amount) -> bool:
    if amount.tie in (OVER, OUT_OF) and measure.unit == SCORE:
        return amount.second == measure.most
    if amount.tie == OVER:
        return measure.name == "systolic" and measures()["diastolic"][0].is_plausible(amount.second)
    return not amount.tie or (amount.tie == TO and measure.is_plausible(amount.second))


class _Search:
    def __init__(self, said: Transcript, first: int, stop: int, taken: Set[int]) -> None:
        self.said, self.first = said, first
        self.terms = {at: term for at, term in find_terms(said, first, stop).items() if at not in taken}
        self.amounts = list(find_amounts(said, first, stop, self.terms, taken))
        self.in_terms = {at for term in self.terms.values() for at in range(term.first, term.stop)}
        self.found: list[Reading] = []
        self.read: set[int] = set()  # the words of the readings so far
        self.used: set[int] = set()  # and the terms that named them

    def readings(self) -> list[Reading]:
        for amount in self.amounts:
            if not self._counts_something_else(amount) and (reading := self._reading(amount)):
                self.read.update(range(amount.first, reading.stop))
                self.found.append(reading)
        return self.found

    def _counts_something_else(self, amount: Amount) -> bool:
        """ "3 days", "x2", "stage 2", "14:00", "50% of meals"."""
        said, stop = self.said, amount.stop
        if said.says(amount.first - 1, "before_count") and said.runs_on(amount.first):
            return True
        if any(said.mark(at) == JOINED and said.between(at) == ":" for at in (amount.first, stop)):
            return True
        thing = said.past(stop, "of") if said.runs_on(stop) else stop
        if term := self.terms.get(thing):
            return term.role == "other" and bool(amount.unit) and said.runs_on(thing) and said.cased
        if amount.unit:
            is_dose = amount.unit in ("L", "mL", "g") and said.next_concept(stop) in ("drug", "route")
            return is_dose or (thing > stop and not amount.implies)
        if thing > stop and not said.is_number(thing):
            return True
        is_time = said.next_concept(stop) in ("amount", "span", "frequency") or said.goes_on_with(stop, "after_count")
        return is_time or (len(said.norms[amount.first]) == 4 and said.norms[amount.first].startswith("0"))

    def _reading(self, amount: Amount) -> Reading | None:
        before = self._terms_before(amount)
        candidates = (self._named_after, self._supplied, self._named_before, self._self_evident, self._updated)
        found = next(filter(None, (candidate(amount, before) for candidate in candidates)), None)
        return found or self._implausible(amount, before)

    def _terms_before(self, amount: Amount) -> list[Term]:
        """Nearest first. A sentence such as "It's 88." or "Sorry, 98." goes on from the one before."""
        said, start = self.said, self.said.sentence_start(amount.first, _REACH)
        if start and not self._unfamiliar(start, amount.first) and self.in_terms.isdisjoint(range(start, amount.first)):
            start = said.sentence_start(start - 1, _REACH)
        places = reversed(range(max(start, self.first), amount.first))
        return [term for at in places if (term := self.terms.get(at)) and term.role != "unit" and at not in self.read]

    def _unfamiliar(self, first: int, stop: int) -> int:
        """Count the words that do more than link a name to its number."""
        said = self.said
        return sum(
            not (at in self.read or at in self.in_terms or said.says(at, "any_linking") or said.is_number(at))
            and said.concepts[at] not in ("time", "day", "earlier", "abnormal", "steady", "oxygen", "filler")
            for at in range(first, stop)
        )

    def _named_after(self, amount: Amount, before: list[Term]) -> Reading | None:
        """ "40% FiO2", "150 cc of emesis", "91 on the pulse oximeter", but not the 88 of "sats 88 pulse 90"."""
        said, at = self.said, amount.stop
        while at < amount.stop + 3 and said.goes_on_with(at, "before_name"):
            at += 1
        term = self.terms.get(at)
        if not (term and said.runs_on(at)) or term.role in ("unit", "other"):
            return None
        names = ["fio2" if term.role == "topic" and name == "spo2" else name for name in term.meanings]  # "40% oxygen"
        is_named = self._looks_back(term, amount, before)
        return self._as(names, amount, stop=term.stop) if is_named else None

    def _looks_back(self, term: Term, amount: Amount, before: list[Term]) -> bool:
        said = self.said
        has_own_number = said.is_number(said.past(term.stop, "linking")) and said.runs_on(term.stop)
        is_claimed = bool(before) and before[0].first not in self.used and bool(_fitting(before[0].meanings, amount))
        if has_own_number or (is_claimed and before[0].role != "topic" and not self._is_supplied(amount.first)):
            return False
        if term.role == "topic" and amount.unit == "%" and self.said.says(amount.stop, "on"):
            return False  # "94% on high flow"
        return bool(amount.unit or amount.tie) or term.role == "name" or term.first > amount.stop + 1

    def _is_supplied(self, at: int) -> bool:
        return self.said.follows_phrase(at, "supplying")

    def _supplied(self, amount: Amount, before: list[Term]) -> Reading | None:
        """ "Sats are fine on 2 litres", "on 28%" and "on oxygen at 40%" say what is given."""
        if amount.unit not in ("%", "L"):
            return None
        is_breathing = any({"spo2", *OXYGEN}.intersection(term.meanings) for term in before)
        if is_breathing and before[0].role == "topic" and self._is_supplied(before[0].first):
            # "Sats on oxygen 95%", but not "sats are fine on oxygen at 40%".
            is_named = any("spo2" in one.meanings and one.role != "topic" for one in before)
            is_saturation = is_named and amount.unit == "%" and amount.value >= _LIKELY_SATURATION
            return None if is_saturation else self._as(OXYGEN, amount, before[0])
        if not self._is_supplied(amount.first):
            return None
        return self._as(OXYGEN, amount) if is_breathing else self._bare_litres(amount, before)

    def _bare_litres(self, amount: Amount, before: list[Term]) -> Reading | None:
        """ "She is on 2 litres" is probably oxygen, unless other words say what of."""
        said, stop = self.said, amount.stop
        is_other = said.next_concept(stop) not in ("", "subject", "possessive", "oxygen")
        is_other = is_other or said.goes_on_with(stop, "after_volume")
        if amount.unit != "L" or is_other or (before and before[0].first >= said.sentence_start(amount.first, 6)):
            return None
        reading, after = self._as(OXYGEN, amount), map(self.terms.get, range(stop, stop + 3))
        if reading and not any(term and "oxygen_flow" in term.meanings for term in after):
            reading.review.append("not said to be oxygen")
        return reading

    def _named_before(self, amount: Amount, before: list[Term]) -> Reading | None:
        """A number with a unit passes over names that do not take that unit. A bare one goes to the nearest."""
        if amount.unit == "L" and self._is_supplied(amount.first) and self.said.says_before(amount.first, 2, "on"):
            return None  # what the patient is on is given, not measured
        is_marked = bool(amount.unit) or amount.tie in (OVER, OUT_OF)
        for term in sorted(before, key=lambda term: amount.unit == "%" and term.role == "topic"):
            if term.role == "other" or not _OTHER_TOPICS.isdisjoint(self._concepts_between(term, amount)):
                return None
            if is_marked and (reading := self._as(term.meanings, amount, term)):
                return reading
            if not is_marked and term.role != "topic":
                return self._bare(amount, term)
        return None

    def _bare(self, amount: Amount, term: Term) -> Reading | None:
        said, is_first, fits = self.said, term.first not in self.used, _fitting(term.meanings, amount)
        if fits and fits[0].unit == SCORE and said.says_before(amount.first, 2, "scoring"):
            return self._as(term.meanings, amount, term)
        unfamiliar = self._unfamiliar(term.stop, amount.first)
        allowed = _UNFAMILIAR_WORDS if term.role == "name" and is_first else 0
        if unfamiliar > allowed or (said.says(amount.first - 1, "clock_leads") and self._is_clock(amount, is_first)):
            return None
        is_far = (
            unfamiliar > 1
            or "subject" in said.concepts[term.stop : amount.first]
            or STOP in said.marks[term.stop : amount.first + 1]
        )
        reading = self._as(term.meanings, amount, term)
        if reading and is_far and is_first:
            reading.review.append(_FAR)
        return reading

    def _concepts_between(self, term: Term, amount: Amount) -> Iterator[str]:
        said, words = self.said, range(term.stop, amount.first)
        return (said.concepts[at] for at in words if at not in self.in_terms and not said.says(at, "any_linking"))

    def _is_clock(self, amount: Amount, is_first: bool) -> bool:
        """The 6 of "sugar at 6 was 9" and of "sugar 9 at 6", but not of "sugar is at 6"."""
        said = self.said
        is_hour = isinstance(amount.value, int) and (amount.value <= 24 or amount.value >= 600)
        is_planned = said.says_before(amount.first, 5, "planning")
        has_value = said.goes_on_with(amount.stop, "copulas") and said.is_number(said.past(amount.stop, "linking"))
        return has_value or is_planned or (is_hour and not is_first)

    def _self_evident(self, amount: Amount, before: list[Term]) -> Reading | None:
        """ "88 bpm", "120 over 80" and "94% on room air" need no name."""
        said, after = self.said, self.said.past(amount.stop, "supplying")
        if amount.implies:
            return self._as([amount.implies], amount)
        if amount.tie == OVER and amount.second + 10 <= amount.value and amount.value >= 60 and amount.second >= 25:
            near = said.concepts[said.sentence_start(amount.first, 3) : amount.stop + said.runs_on(amount.stop)]
            return None if "drug" in near else self._as(["systolic"], amount)
        is_named = said.concepts[after : after + 1] == ["oxygen"] or said.says(after, "air")
        has_source = is_named or (after > amount.stop and said.is_number(after))
        if amount.unit == "%" and amount.value >= _LIKELY_SATURATION and has_source:
            return self._as(["spo2"], amount)
        if amount.unit == "degrees" and 35 <= amount.value <= 42 and not said.says_before(amount.first, 6, "angles"):
            return self._as(["temperature"], amount)
        return None

    def _updated(self, amount: Amount, before: list[Term]) -> Reading | None:
        """The 2 of "was on 4 litres, now down to 2"."""
        said, at = self.said, amount.first
        is_update = said.says(at - 1, "updating") or said.goes_on_with(amount.stop, "now")
        is_other = not _OTHER_TOPICS.isdisjoint(said.concepts[said.sentence_start(at, 3) : at])
        if is_other or not (is_update or said.says_before(at, 3, "rechecks")):
            return None
        for last in (one for one in reversed(self.found[-2:]) if at - one.stop <= _REACH):
            is_renamed = any(term.first > self.found[-1].stop for term in before)
            if not is_renamed and (reading := self._as([last.measure.name], amount)):
                is_far = last is not self.found[-1] or STOP in said.marks[last.stop : at]
                reading.review += [_FAR] * (is_far or self._unfamiliar(last.stop, at) > 1)
                return reading
        return None

    def _implausible(self, amount: Amount, before: list[Term]) -> Reading | None:
        """ "Temp 375" was misheard, but is not to be lost."""
        term = before[0] if before else None
        if not term or term.role != "name" or term.first in self.used or amount.tie == OUT_OF:
            return None
        said, measure = self.said, measures()[term.meanings[0]][0]
        if said.past(term.stop, "copulas") != amount.first or amount.unit not in ("", measure.unit):
            return None
        self.used.add(term.first)
        return Reading(measure, amount, term.first, amount.stop, amount.unit or None, ["not a plausible value"])

    def _as(self, names: Sequence[str], amount: Amount, term: Term | None = None, stop: int = 0) -> Reading | None:
        """Read the amount as the first of these measures that it fits. The `term` that names it is then used up."""
        if not (fits := _fitting(names, amount)):
            return None
        first = term.first if term and term.first not in self.used else amount.first
        reading = Reading(fits[0], amount, first, stop or amount.stop, fits[0].unit)
        self.used.update([term.first] if term else [])
        if len(fits) > 1 and fits[0].name != "urine_output":
            reading.unit = None
            reading.review.append("its unit was not said")
        return reading
