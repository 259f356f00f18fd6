"""Finds the whole phrases that say when: "since June 2019", "two days before surgery", "с 14.02"."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from clinsift.jobs.medications.history.dates import MEANINGS, words_of
from clinsift.jobs.medications.history.remarks import roles_of
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.text.language import Language
from clinsift.text.patterns import CONTINUED, Grammar, Rule

# Most are the meanings of `dates.tsv`. DIGITS is a date that can be nothing else, while SHORT may be a dose: "5/20".
# fmt: off
_CLASSES = {
    "WORD": "w", "SMALL": "x", "OTHER": "z", "NUMBER": "n", "YEAR": "Y", "DIGITS": "D", "SHORT": "S", "COMMA": "c",
    "DOT": "p", "DASH": "H", "SIGN": "G", "ON": "o", "FROM": "f", "SINCE": "s", "UNTIL": "u", "IN": "i", "TO": "t",
    "AT": "a", "THE": "e", "OF": "O", "ORDINAL": "r", "PART": "P", "SEASON": "N", "ABOUT": "b", "AGO": "g",
    "HENCE": "h", "WHICH": "l", "FEW": "F", "UNIT": "U", "TIME": "T", "NAMED": "d", "MONTH": "M", "WEEKDAY": "W",
    "BEFORE": "B", "AFTER": "A", "EARLIER": "E", "NUMBERED": "R", "OCCASION": "V", "BY": "y", "BETWEEN": "v",
    "AND": "j",
}
_ALIKE = {
    "last": "WHICH", "next": "WHICH", "this": "WHICH", "one": "FEW", "many": "FEW", "day": "UNIT", "week": "UNIT",
    "month": "UNIT", "year": "UNIT", "hour": "UNIT", "masked": "DIGITS", "that_day": "NAMED", "filler": "OTHER",
    "now": "OTHER", "2 week": "UNIT", "6 month": "UNIT", "days": "UNIT", "weeks": "UNIT", "months": "UNIT",
    "years": "UNIT",
}
# fmt: on
_NUMBERED = {"day": "NAMED", "month": "MONTH", "weekday": "WEEKDAY"}
_CLASS_OF = {
    meaning: _CLASSES[_ALIKE.get(meaning) or _NUMBERED.get(meaning.rstrip("+-0123456789")) or meaning.upper()]
    for meaning in MEANINGS
}
_MARKS = {",": "c", ".": "p", "-": "H", "–": "H", "#": "G"}
_SMALL_ROLES = ("subject", "auxiliary", "determiner", "not", "gives", "relief")

_RULES = (
    Rule("count", "ABOUT* (NUMBER ([TO DASH] NUMBER | NUMBER)? (DASH? ORDINAL)? | FEW)", "about 2 or 3"),
    Rule("length", "(count DASH? | ABOUT*) UNIT | ABOUT* SHORT", "two weeks"),
    Rule("year", "YEAR [UNIT ORDINAL]?", "2019 года"),
    Rule("of_year", "[COMMA OF DASH DOT]? (year | DIGITS | WHICH UNIT)", "of last year"),
    Rule("day", "NUMBER (DASH? ORDINAL)?", "14th"),
    Rule("calendar", "day [OF DASH]? MONTH of_year? | MONTH DOT? THE? day not_before(UNIT) of_year?", "May 3, 2019"),
    Rule("month", "(PART DASH?)? [MONTH SEASON] of_year", "mid June 2019"),
    Rule("dated", "(WEEKDAY COMMA?)? THE? PART? (calendar | month | DIGITS UNIT?)", "Monday, 3 May"),
    Rule("led", "THE? (PART DASH?)? (year | SHORT | MONTH | SEASON | WEEKDAY (TIME | OF WHICH UNIT)?)", "mid May"),
    Rule("nth", "THE NUMBER ORDINAL (UNIT (OF OCCASION)? | OCCASION)?", "the 5th"),
    Rule("its_day", "[ON IN]? dated | [ON IN] (led | nth) | SHORT", "on 5/20"),
    Rule("occasion", "THE? WHICH? WORD? WORD? OCCASION", "her last visit"),
    Rule("event", "occasion its_day? | dated | SHORT | THE? WORD WORD? its_day?", "her stroke in May"),
    Rule("counted", "length [AGO EARLIER] | BY? (length | THE [TIME UNIT WEEKDAY]) [BEFORE AFTER] event", "a day ago"),
    Rule("ahead", "BY length UNTIL event | HENCE length | length HENCE", "за неделю до операции"),
    Rule("near", "PART? NAMED TIME? | PART? WHICH [UNIT WEEKDAY MONTH SEASON]", "last week"),
    Rule("numbered", "THE? (NUMBERED SIGN? NUMBER UNIT? | UNIT SIGN? NUMBER not_before(UNIT)) (OF OCCASION)?", "day 2"),
    Rule("point", "counted | dated | near | led | numbered | nth", "Friday"),
    Rule("joints", "([THE OF PART WHICH FEW ABOUT DASH BEFORE AFTER] | IN before([MONTH YEAR]))*", "of the"),
    Rule(
        "words",
        "joints [WORD NUMBER ORDINAL UNIT TIME OCCASION NUMBERED YEAR DIGITS SHORT MONTH WEEKDAY SEASON AGO]",
        "the drain",
    ),
    Rule("when", "[ON AT IN SINCE UNTIL BEFORE AFTER ABOUT]", "around"),
    Rule("lead", "[ON FROM SINCE UNTIL IN] ABOUT?", "since about"),
)
_FORMS = (
    Rule(
        "range",
        "(since: [ON FROM SINCE]? point | FROM day) COMMA? (until: [TO UNTIL] point | DASH (SHORT | dated | year))",
        "from May to June",
    ),
    Rule("between", "(both: BETWEEN point) (second: AND point)", "between 2016 and 2018"),
    Rule("offset", "[SINCE UNTIL FROM ON]? (counted | ahead)", "two days ago"),
    Rule("exact", "(lead | ABOUT)? dated | lead (led | nth) | [SINCE UNTIL FROM ON IN]? near", "in May"),
    Rule("anchored", "[SINCE UNTIL] (occasion | THE WORD WORD?) its_day", "since her stroke in 2006"),
    Rule("story", "[ON AT SINCE UNTIL FROM BY] numbered | NUMBERED SIGN? NUMBER | IN count UNIT", "on day 3"),
    Rule("then", "(when? THE? PART THE? | when THE? WHICH? | WHICH) OCCASION", "after surgery"),
    Rule("bare", "SHORT | year | WEEKDAY TIME? not_before(WORD)", "3/20"),
)
_GRAMMAR = Grammar(_CLASSES, _RULES)
_PHRASE = _GRAMMAR.first_of(_FORMS)
_STRETCH = re.compile("[^zx]+")
_ANCHOR = re.compile("[YDSNdMWRVU]|[ef]n")  # each phrase has one of these classes
_OPENING = re.compile("[^wcpHjOr_]")
_CLAUSE = _GRAMMAR.pattern("[SINCE UNTIL BEFORE AFTER] (SMALL* words)+ | [ON AT IN FROM] words+")
_COUNT = _GRAMMAR.pattern("FROM NUMBER")  # "с 16" alone is no date
_DIGITS = re.compile(
    r"(?=\d)(?<![\w/.,])(?:(?P<D>(?:19|20)\d\d-\d\d-\d\d|[0-3]?\d(?P<mark>[./-])[0-3]?\d(?P=mark)(?:19|20)?\d\d"
    r"|[01]?\d[./](?:19|20)\d\d)|(?P<Y>(?:19[3-9]|20[0-4])\d)"
    r"|(?P<S>(?:1[0-2]|0?[1-9])/\d\d?|[0-3]?\d(?:/(?:1[0-2]|0?[1-9])|\.(?:0[1-9]|1[0-2]))))(?![\d/%]|[.,]\d)"
)
_MAY_BE_DIGITS = re.compile(r"[0-9](?:/[0-9]|[.0-9][0-9][0-9]|\.[0-9]\.)")
_FRACTIONS = ("1/2", "1/4", "3/4", "2/2")  # the last is "secondary to"
_ANCHORS = frozenset(name for name, own in _CLASS_OF.items() if own in "ghldMWB")  # where the network marks nothing
_AMOUNTS = (Kind.UNIT, Kind.FORM, Kind.LAB_UNIT, Kind.TIMES)
_NUMBERS = (Kind.DIGITS, Kind.NUMBER, Kind.TENS)
_LONGEST = 12  # tokens


class DatePhrase(NamedTuple):
    """`form` names its rule, and is `end` for the second part of a range. Its own words may give it a `label`."""

    first: int
    stop: int
    form: str
    label: str | None = None


def date_phrases(note: Note, first: int, stop: int, marked: Collection[tuple[int, int]] = ()) -> list[DatePhrase]:
    """Where the network has `marked` a range, a preposition and any words are a date: "until the drain is out"."""
    tokens = note.tokens
    text = (tokens.text, tokens.starts[first], tokens.ends[stop - 1])
    digits = list(_DIGITS.finditer(*text)) if _MAY_BE_DIGITS.search(*text) else []
    if not (digits or marked) and _anchors(note.language).isdisjoint(tokens.norms[first:stop]):
        return []
    classes = _classes(note, first, stop, digits)
    phrases = [phrase for found in _matches(classes) for phrase in _parts(found)]
    for low, high in sorted(marked):
        phrases = _with_clause(phrases, classes, low - first, high - first)
    return [own._replace(first=first + own.first, stop=first + own.stop) for own in sorted(phrases)]


def _parts(found: re.Match[str]) -> list[DatePhrase]:
    classes, (low, high) = found.string, found.span()
    if found.lastgroup not in ("range", "between"):
        return [DatePhrase(low, high, str(found.lastgroup), "stop" if classes[low] == _CLASSES["UNTIL"] else None)]
    opening, closing = ("since", "until") if found["range"] else ("both", "second")
    middle = found.start(closing) + (found[closing][0] == _CLASSES["DASH"])
    return [DatePhrase(low, found.end(opening), "range", "start"), DatePhrase(middle, high, "end", "stop")]


def _with_clause(phrases: list[DatePhrase], classes: str, low: int, high: int) -> list[DatePhrase]:
    """A clause takes the place of the phrases within it."""
    if not (clause := _CLAUSE.match(classes, low, low + _LONGEST)) or _COUNT.fullmatch(clause[0]):
        return phrases
    high = max(clause.end(), high if classes[high - 1 : high] in (_CLASSES["WORD"], _CLASSES["NUMBER"]) else 0)
    if any(own.first <= low < own.stop or own.first < high < own.stop for own in phrases):
        return phrases
    label = "stop" if classes[low] == _CLASSES["UNTIL"] else None
    return [*(own for own in phrases if not low <= own.first < high), DatePhrase(low, high, "clause", label)]


def _matches(classes: str) -> Iterator[re.Match[str]]:
    """As `_PHRASE.finditer`, which would be slow to fail at every token."""
    for stretch in _STRETCH.finditer(classes):
        at, stop = stretch.span()
        while (anchor := _ANCHOR.search(classes, at, stop)) and (opening := _OPENING.search(classes, at, anchor.end())):
            if found := _PHRASE.match(classes, opening.start()):
                yield found
            at = found.end() if found else opening.end()


@cache
def _anchors(language: Language) -> frozenset[str]:
    return words_of(language)[0].signs_of(_ANCHORS)


@cache
def _function_words(language: Language) -> dict[str, str]:
    """Some may stand within a clause, and the others end it."""
    return {
        word: "w" if role == "event" else "x" if role in _SMALL_ROLES else "z"
        for word, role in roles_of(language).single_words().items()
    } | _MARKS


def _classes(note: Note, first: int, stop: int, digits: list[re.Match[str]]) -> str:
    norms, known, vocabulary = note.tokens.norms, _function_words(note.language), words_of(note.language)[0]
    classes = [
        known.get(norm)
        or ("n" if kind in _NUMBERS or norm.isdecimal() else "w" if kind in ".c_r" and norm.isalpha() else "z")
        for norm, kind in zip(norms[first:stop], note.kinds[first:stop], strict=True)
    ]
    for low, high, meaning in vocabulary.find(norms, first, stop):
        if meaning != "filler":
            classes[low - first : high - first] = _CLASS_OF[meaning] + CONTINUED * (high - low - 1)
    for found in digits:
        low, high = note.tokens.covering(*found.span())
        is_amount = note.kinds[high : high + 1] in _AMOUNTS and norms[high] not in vocabulary.first_words  # "2019 г"
        is_fraction = found[0] in _FRACTIONS and classes[low - first - 1] not in "os"
        if found["D"] or not (is_amount or is_fraction):
            classes[low - first : high - first] = str(found.lastgroup) + CONTINUED * (high - low - 1)
    return "".join(classes)
