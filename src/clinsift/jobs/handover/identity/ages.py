"""The patient's age, and not a relative's or an earlier one."""

from collections.abc import Iterator
from dataclasses import replace

from clinsift.jobs.handover.entries import NOT_IN_YEARS
from clinsift.jobs.handover.identity.search import MAX_AGE, Detail, Search
from clinsift.jobs.handover.tags import AGE
from clinsift.jobs.handover.words.numbers import number_at
from clinsift.jobs.handover.words.transcript import COMMA, JOINED, STOP, Transcript
from clinsift.jobs.handover.words.word_lists import MEASURED
from clinsift.learn.features.pairs import TokenSpan

_NEARBY = 100  # words


def stated_age(search: Search, cue: TokenSpan) -> Detail | None:
    said = search.said
    age = bare_age(search, cue.stop) if cue.label == "aged" else _age_before(search, cue)
    if age is None:
        return None
    first = min(age.first, cue.first)
    was_then = said.says_before(first, 2, "past_age") or said.says_before(first, 4, "when")
    was_then = was_then or said.says_before(first, 1, "was")
    is_relatives = said.goes_on_with(age.stop, "kin") and not said.says(age.stop, "parents")
    if (was_then and not search.is_opening(first)) or is_relatives or search.is_others(first, 7):
        search.taken.update(range(age.first, age.stop))
        return None
    return age


def _age_before(search: Search, cue: TokenSpan) -> Detail | None:
    if (found := search.number_before(cue.first)) is None:
        return None
    said, (first, value) = search.said, found
    if cue.label != "infant_age":
        return Detail(AGE, first, cue.stop, str(value)) if value <= MAX_AGE else None
    if said.concepts[cue.stop : cue.stop + 1] in (["skin"], ["device"]) or not search.is_opening(first):
        return None  # "a three day old dressing"
    years = value // 12 if said.says(cue.first, "months") else 0
    return Detail(AGE, first, cue.stop, str(years), doubt=NOT_IN_YEARS)


def bare_age(search: Search, at: int) -> Detail | None:
    said, number = search.said, number_at(search.said, at)
    if number is None or at in search.taken or number.value > MAX_AGE:
        return None
    stop = number.stop
    if said.between(stop)[:1] in ("%", "°"):
        return None
    if said.runs_on(stop):
        if (years := said.cue(stop, "years", "years_old")) and not said.says(years.stop, "after_years"):
            stop = years.stop
        elif said.says(stop, "units") or said.says(stop, "number_goes_on"):
            return None
        elif said.says(stop, "gender_letters"):
            stop += 1
        elif said.marks[stop] == JOINED:
            return None
    return Detail(AGE, at, stop, str(number.value))


def lone_ages(search: Search) -> Iterator[Detail]:
    """ "She is 70." gives an age, unless one is given nearby or the sentence before spoke of a measure."""
    said = search.said
    aged = {detail.first // _NEARBY + side for detail in search.details if detail.kind == AGE for side in (-1, 0, 1)}
    for at in said.places_of("pronouns"):
        if said.marks[at] == STOP and said.says(at + 1, "being") and may_be_age(said, at + 2):
            age, before = bare_age(search, at + 2), said.concepts[said.sentence_start(max(at - 1, 0), _NEARBY) : at]
            if age and not said.runs_on(age.stop) and at // _NEARBY not in aged and MEASURED.isdisjoint(before):
                yield replace(age, doubt="may be a saturation, not an age") if "oxygen" in before else age


def may_be_age(said: Transcript, at: int) -> bool:
    number = number_at(said, at)
    if number is None or said.says(at - 1, "before_quantity"):
        return False
    is_quantity = said.next_concept(number.stop) in ("drug", "amount", "time", "help", "frequency")
    # "Al Fox, 6,"
    is_set_off = said.mark(at) == said.mark(number.stop) == COMMA and said.says(at - 1, "names")
    return not is_quantity and (number.value > 12 or is_set_off or bool(said.cue(number.stop, "years", "years_old")))
