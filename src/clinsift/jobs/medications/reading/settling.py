"""The tokens whose class depends on their neighbours: "20 mg ON" is at night, and "с 2015 г." is no dose in grams."""

import re
from collections.abc import Callable
from typing import Any

from clinsift.jobs.medications.dosage.vocabulary import vocabulary_of
from clinsift.jobs.medications.reading.kinds import Kind, Scan, pattern
from clinsift.jobs.medications.reading.name_words import name_words
from clinsift.terms.term import Term
from clinsift.text.language import Language
from clinsift.text.patterns import Pattern
from clinsift.text.tokens import Tokens

_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,][05]00")
_DATE = re.compile(rf"[0-3]?\d([./-])[0-3]?\d\1(?:{_YEAR.pattern})")
_SHORT_DATE = re.compile(r"[0-3]?\d/[0-3]?\d/\d\d")
_DAY_AND_MONTH = re.compile(r"(0?[1-9]|[12]\d|3[01])\.(0[1-9]|1[0-2])(\.\d\d)?")
_FOUR_DIGIT_TIME = re.compile(r"([01]\d|2[0-3])([0-5][05])")
_CLOCK = re.compile(r"([01]?\d|2[0-3])\.([03]0)")
_AFTER_ORDER = pattern('"for" | AS_NEEDED | "and" DRUG')
_DATED = pattern('[DATE WEEKDAY] | DIGITS ["/" "to"]')
_NUMBERED_FURTHER = pattern('after([DIGITS NUMBER TENS]) FURTHER [PERIOD CYCLE BASIS "times"]')
_BY_MEAL = pattern('"at"? [WHEN MEALS]')
_ENDS_DOSAGE = pattern('after([UNIT FORM ROUTE FREQUENCY DAILY PERIOD CONTINUED]) "at"')
_NUMBER_ENDS = 'DIGITS NUMBER TENS VAGUE NUMBER_ENDING CONTINUED "to" ")"'
_AFTER_COUNT = pattern('[FORM ROUTE FREQUENCY] | "to" NUMBER')
_HOURS = frozenset(map(str, range(1, 24)))
_MOST_GROUPS = 9


class _Draft:
    """Each rule is given the tokens that its pattern found, and may change their classes and values."""

    def __init__(self, language: Language, tokens: Tokens, scan: Scan) -> None:
        self.language, self.tokens, self.norms = language, tokens, tokens.norms
        self.kinds, self.values = scan
        self._lists_of = vocabulary_of(language).lists_of
        self.changes: dict[int, str] = {}
        self.abbreviations: dict[str, Term] = {}

    def mark(self, token: int, kind: str, value: Any = None) -> None:
        self.changes[token] = kind
        if value:
            self.values[token] = value

    def says(self, meaning: str, token: int) -> bool:
        return 0 <= token < len(self.norms) and meaning in self._lists_of.get(self.norms[token], ())

    def apply_changes(self) -> None:
        if self.changes:
            kinds = list(self.kinds)
            for token, kind in self.changes.items():
                kinds[token] = kind
            self.kinds, self.changes = "".join(kinds), {}


def settle(language: Language, tokens: Tokens, scan: Scan) -> Scan:
    draft = _Draft(language, tokens, scan)
    for stage in (_NUMBER_RULES, _WORD_RULES + _DECIMAL_COMMA_RULES * language.decimal_comma):
        for where, rule in stage:
            for found in where.finditer(draft.kinds):
                rule(draft, *found.span())
        draft.apply_changes()
    for token, word in enumerate(tokens.words) if draft.abbreviations else ():
        if word in draft.abbreviations and draft.kinds[token] == Kind.PLAIN:
            draft.mark(token, Kind.DRUG, draft.abbreviations[word])
    draft.apply_changes()
    return Scan(draft.kinds, draft.values)


def _long_number(draft: _Draft, at: int, stop: int) -> None:
    """A year or a date is no amount, and where the comma is the decimal sign "5.000 ЕД" is five thousand."""
    word = draft.norms[at]
    if len(word) < len("2015"):
        return
    if _is_year(draft, at) or _DATE.fullmatch(word):
        draft.mark(at, Kind.DATE)
    elif draft.language.decimal_comma and _THOUSANDS.fullmatch(word) and draft.kinds.startswith(Kind.UNIT, stop):
        draft.values[at] = word if draft.values[stop] in ("g", "mL") else re.sub("[.,]", "", word)


def _is_year(draft: _Draft, at: int) -> bool:
    norms = draft.norms
    if not _YEAR.fullmatch(norms[at]):
        return False
    others = (at + 2 * side for side in (-1, 1) if 0 <= at + 2 * side < len(norms) and norms[at + side] == "-")
    is_dated = draft.says("date_leads", at - 1) or any(_YEAR.fullmatch(norms[other]) for other in others)
    return draft.values.get(at + 1) in ("g", "a") or (is_dated and Kind.UNIT not in draft.kinds[at + 1 : at + 4])


def _digit_groups(draft: _Draft, first: int, stop: int) -> None:
    """Join "50 000" into one number. "2 500 mg tablets" counts tablets, unless the space is a typographic one."""
    tokens, norms = draft.tokens, draft.norms
    for at in range(first + 1, stop):
        word, before = norms[at], norms[at - 1]
        is_round = word[0] == "0" or norms[at + 1 : at + 2] == ["000"]
        is_usual = draft.language.decimal_comma and draft.kinds.startswith(Kind.UNIT, at + 1)
        could_group = len(before) <= len(word) == 3 and (before + word).isdecimal() and tokens.gaps[at] == " "
        if could_group and (is_round or is_usual or tokens.is_digit_group(at)):
            draft.mark(at, Kind.CONTINUED)
            draft.values[first] = "".join(norms[first : min(at + 1, first + _MOST_GROUPS)])
        else:
            first = at


def _night_abbreviation(draft: _Draft, at: int, stop: int) -> None:
    if not draft.says("night_after_dose", at):
        return
    tokens = draft.tokens
    ends = stop == len(tokens) or tokens.gaps[stop] not in ("", " ", "  ") or draft.norms[stop] in ".,;()"
    ends = ends or bool(tokens.gaps[stop] and draft.norms[stop] in "-–—*[|" and not _DATED.match(draft.kinds, stop + 1))
    stands_out = not "".join(tokens.words[at - 1 : at + 2]).isupper() or _AFTER_ORDER.match(draft.kinds, stop)
    if ends or (tokens.words[at].isupper() and stands_out):
        draft.mark(at, Kind.WHEN, "night")


def _everyday_time(draft: _Draft, at: int, stop: int) -> None:
    """ "I am" is no morning."""
    if at and f"{draft.norms[at - 1]}_{draft.norms[at]}" in draft.language.words["not_timing"]:
        draft.mark(at, Kind.PLAIN)


def _conjunction(draft: _Draft, at: int, stop: int) -> None:
    """ "Once she can swallow" counts nothing."""
    if draft.says("clause_openers", stop):
        draft.mark(at, Kind.PLAIN)


def _full_date(draft: _Draft, first: int, stop: int) -> None:
    text, may_be_strengths = draft.tokens.text_of(first, stop), draft.kinds[first - 1 : first] == Kind.DRUG
    if _DATE.fullmatch(text) or (_SHORT_DATE.fullmatch(text) and not may_be_strengths):
        draft.changes |= dict.fromkeys(range(first, stop), Kind.DATE)


def _roman_one(draft: _Draft, at: int, stop: int) -> None:
    """The count of "i po bid" and "i-ii tabs"."""
    is_count = _AFTER_COUNT.match(draft.kinds, stop) and (draft.tokens.gaps[stop] or draft.norms[stop] == "-")
    draft.mark(at, Kind.NUMBER if is_count and not draft.kinds.startswith(Kind.DRUG, at - 1) else Kind.PLAIN)


def _bare_times(draft: _Draft, at: int, stop: int) -> None:
    """ "Раз в неделю" is once a week."""
    if draft.says("once_alone", at):
        draft.mark(at, Kind.COUNT_TIMES, "1")


def _further(draft: _Draft, at: int, stop: int) -> None:
    """In "2 more weeks" the last two words are one phrase."""
    if _NUMBERED_FURTHER.match(draft.kinds, at):
        draft.mark(at, draft.kinds[stop], draft.values.get(stop))
        draft.mark(stop, Kind.CONTINUED)
    else:
        draft.mark(at, Kind.PLAIN)


def _rate(draft: _Draft, first: int, stop: int) -> None:
    """ "75 mL an hour" is "75 mL/h"."""
    is_placed = draft.says("offsets", stop + 1) or draft.says("ago", stop + 1)
    if draft.values[stop] in ("h", "min") and not is_placed and draft.kinds[stop - 1] != Kind.CONTINUED:
        draft.mark(stop - 1, Kind.SLASH)


def _one_period(draft: _Draft, at: int, stop: int) -> None:
    """ "A week ago" and "an hour before bed" are lengths of time, and "a day before meals" is a frequency."""
    is_offset = draft.says("offsets", stop) and draft.values[at + 1] != "d"
    is_by_meal = draft.values[at + 1] != "h" and _BY_MEAL.match(draft.kinds, stop)
    is_wait = any(draft.says(meaning, at - 1) for meaning in ("delays", "waits", "about"))
    if is_wait or draft.says("ago", stop) or (is_offset and not is_by_meal):
        draft.mark(at, Kind.NUMBER, "1")


def _four_digit_times(draft: _Draft, first: int, stop: int) -> None:
    """ "At 0800 and 2000" are times of day, if a zero or the order before them shows it."""
    times = {
        at: _FOUR_DIGIT_TIME.fullmatch(draft.norms[at]) for at in range(first, stop) if draft.kinds[at] == Kind.DIGITS
    }
    is_shown = draft.norms[first + 1][0] == "0" or _ENDS_DOSAGE.match(draft.kinds, first)
    for at, time in times.items() if is_shown and draft.says("at_time", first) else ():
        if time:
            draft.mark(at, Kind.WHEN, f"{time[1]}:{time[2]}")


def _dilution(draft: _Draft, first: int, stop: int) -> None:
    """ "With 1:1000" is no time of day."""
    if len(draft.norms[stop - 1]) > 2 and draft.kinds[first + 1] != Kind.CONTINUED:
        draft.mark(first, Kind.PLAIN)


def _case_ending(draft: _Draft, first: int, stop: int) -> None:
    """The "х" of "3х дней" is no sign of multiplication."""
    if not (draft.tokens.gaps[stop - 1] or draft.values.get(stop - 1)):
        draft.mark(stop - 1, Kind.NUMBER_ENDING)


def _whole_hour(draft: _Draft, first: int, stop: int) -> None:
    """ "В 19 ч" is a time, where "2 раза в 24 ч" is a period."""
    hour = draft.norms[stop - 2]
    if draft.values.get(stop - 1) == "h" and draft.says("at_time", first) and hour in _HOURS:
        draft.mark(stop - 2, Kind.WHEN, f"{hour:0>2}:00")
        draft.mark(stop - 1, Kind.CONTINUED)


def _short_weekday(draft: _Draft, at: int, stop: int) -> None:
    """A weekday that is also an ordinary abbreviation counts only beside another."""
    draft.mark(at, Kind.WEEKDAY if Kind.WEEKDAY in draft.kinds[max(at - 3, 0) : at + 4] else Kind.PLAIN)


def _defined_abbreviation(draft: _Draft, first: int, stop: int) -> None:
    """Every "VPA" is the drug in a note that says "valproic acid (VPA)"."""
    word, term = draft.tokens.words[stop - 2], draft.values[first]
    if 2 <= len(word) <= 6 and sum(map(str.isupper, word)) >= 2 and word[0].lower() == term.name[0].lower():
        draft.abbreviations[word] = term


def _content(draft: _Draft, first: int, stop: int) -> None:
    """The bracket of "ferrous sulfate 325 mg (65 mg iron)" describes the product, and is no dose or drug."""
    opening, listed = draft.kinds.index(Kind.OPEN, first), name_words(draft.language)["contents"]
    inside, salt = draft.norms[opening:stop], " ".join(draft.values[first].ingredients).split()
    is_element = len(salt) > 1 and (inside[-2] == salt[0] or f"{inside[-2]}_{salt[0]}" in listed)
    if is_element or not listed.isdisjoint(inside):
        draft.changes |= dict.fromkeys(range(opening, stop), Kind.CONTINUED) | {opening: Kind.RELEASE}


def _short_count(draft: _Draft, first: int, stop: int) -> None:
    """ "2к утром" counts units, where "4к" alone may count courses."""
    if draft.norms[first] in name_words(draft.language)["short_counts"] and draft.norms[first + 1 : stop] in (
        [],
        ["."],
    ):
        draft.changes |= dict.fromkeys(range(first, stop), Kind.CONTINUED)
        draft.mark(first, Kind.BASIS, "dose")


def _spaced_decimal(draft: _Draft, first: int, stop: int) -> None:
    """ "1, 5 мг" is one number."""
    whole, comma, *decimals = draft.norms[first:stop]
    if comma == "," and len(whole) <= 2 >= len("".join(decimals)):
        draft.mark(first + 1, Kind.POINT)


def _dotted_number(draft: _Draft, at: int, stop: int) -> None:
    """ "В 20.00" is a time, and "06.03" a date."""
    if _DAY_AND_MONTH.fullmatch(draft.norms[at]):
        draft.mark(at, Kind.DATE)
    elif (clock := _CLOCK.fullmatch(draft.norms[at])) and draft.kinds[at - 1 : at] in (Kind.LEAD, Kind.UNIT, Kind.AND):
        draft.mark(at, Kind.WHEN, f"{clock[1]:0>2}:{clock[2]}")


def _measure(draft: _Draft, at: int, stop: int) -> None:
    """The "HR" of "for HR < 55" is no hour."""
    if not {"<", ">", *draft.language.words["thresholds"]}.isdisjoint(draft.norms[stop : stop + 1]):
        draft.mark(at, Kind.PLAIN)


_Rules = tuple[tuple[Pattern, Callable[[_Draft, int, int], None]], ...]

_NUMBER_RULES: _Rules = ((pattern("DIGITS"), _long_number), (pattern("DIGITS DIGITS+"), _digit_groups))
_WORD_RULES: _Rules = (
    (pattern('after([UNIT FORM ROUTE DIGITS DRUG]) "at"'), _night_abbreviation),
    (pattern("[WHEN CLOCK]"), _everyday_time),
    (pattern("COUNT_TIMES"), _conjunction),
    (pattern('DIGITS ("/" DIGITS "/" | "to" DIGITS "to") DIGITS not_before(UNIT)'), _full_date),
    (pattern("SHORT_WEEKDAY"), _short_weekday),
    (pattern('["at" "and"] DIGITS ":" DIGITS'), _dilution),
    (pattern("ROMAN"), _roman_one),
    (pattern('after(["for" "or" "and"]) PERIOD'), _measure),
    (
        pattern(f'not_after([{_NUMBER_ENDS}]) "times" before([DAILY PERIODIC] | "at" [DIGITS NUMBER PERIOD])'),
        _bare_times,
    ),
    (pattern("FURTHER"), _further),
    (pattern('[UNIT BASIS] ["per" "a"] before(PERIOD)'), _rate),
    (pattern('not_after(["times" COUNT_TIMES FRACTION]) "a" PERIOD'), _one_period),
    (
        pattern('"at" DIGITS ("and"+ "at"? DIGITS)* not_before([UNIT FORM PERIOD "/" "per" "to" "a"])'),
        _four_digit_times,
    ),
    (pattern('DRUG "(" PLAIN ")"'), _defined_abbreviation),
    (
        pattern(
            'DRUG [PLAIN RELEASE FORM]? DIGITS UNIT FORM? "(" (PLAIN "to"?)? DIGITS UNIT "of"? PLAIN? [DRUG PLAIN] ")"'
        ),
        _content,
    ),
)
_DECIMAL_COMMA_RULES: _Rules = (
    (pattern('DIGITS "and" DIGITS before([UNIT FORM])'), _spaced_decimal),
    (pattern("DIGITS not_before([UNIT FORM])"), _dotted_number),
    (pattern('not_after(["times" COUNT_TIMES]) "at" DIGITS PERIOD'), _whole_hour),
    (pattern('DIGITS "times" before(PERIOD)'), _case_ending),
    (
        pattern('after(DIGITS) PLAIN PLAIN? before([WHEN DAILY FREQUENCY COUNT_TIMES] | "times"? DIGITS "times")'),
        _short_count,
    ),
    (pattern('[UNIT BASIS] "at" before(PERIOD)'), _rate),
)
