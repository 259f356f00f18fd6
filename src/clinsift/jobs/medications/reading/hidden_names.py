"""Listed names that a look-up of the tokens misses, or leaves in doubt."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from clinsift.jobs.medications.reading.kinds import Kind, Scan, pattern
from clinsift.jobs.medications.reading.name_words import name_words
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.term import Term
from clinsift.text.language import Language
from clinsift.text.sentences import line_breaks
from clinsift.text.tokens import Tokens

Found = Iterator[tuple[int, int, Term]]  # the first token, the stop token, and what they name

_LATIN = re.compile(r"[A-Za-z](?<!\w.)[A-Za-z]{4,30}(?i:i|um|ae)\b")
_HYPHENATED = pattern('PLAIN "to" PLAIN')
_FORM_BEFORE = pattern('not_after([DIGITS NUMBER FRACTION UNIT DRUG CONTINUED "a" "/" "per"]) FORM')
_NAME_GOES_ON = pattern('["/" "and"] DRUG | DIGITS UNIT')
_FORM_AFTER = pattern('DRUG ["/" "and"] FORM not_before([DRUG "of"])')
_PAIRED = pattern('DRUG ["/" "and"] before(DRUG)')
_OTHER_PHRASE = pattern('CONTINUED | (DIGITS [UNIT FORM] "of"?)? DRUG')
_ORDER_KINDS = (Kind.DIGITS, Kind.FORM, Kind.FREQUENCY, Kind.DAILY, Kind.WHEN, Kind.AS_NEEDED)
_REMEDIES = ("pain", "cough", "congestion")  # sold as "PM", "AC" and "Cold"


def with_hidden_names(tokens: Tokens, scan: Scan, lexicon: Lexicon, is_inflected: bool) -> Scan:
    for find in (_respelt, _unmistakable) if is_inflected else (_forms, _unmistakable):
        if found := list(find(tokens, scan, lexicon)):
            kinds = list(scan.kinds)
            for first, stop, term in found:
                kinds[first:stop] = Kind.DRUG + Kind.CONTINUED * (stop - first - 1)
                scan.values[first] = term
            scan = Scan("".join(kinds), scan.values)
    return scan


def _respelt(tokens: Tokens, scan: Scan, lexicon: Lexicon) -> Found:
    """A name in prescription Latin, or with a hyphen that the list lacks ("воб-энзим")."""
    for word in _LATIN.finditer(tokens.text):
        at = bisect_left(tokens.starts, word.start())
        if scan.kinds[at : at + 1] == Kind.PLAIN and (term := lexicon.transliterated(tokens.words[at])):
            yield at, at + 1, term
    for found in _HYPHENATED.finditer(scan.kinds):
        first, stop = found.span()
        is_one_word = tokens.norms[first + 1] == "-" and not any(tokens.gaps[first + 1 : stop])
        if is_one_word and (term := lexicon.exact(lexicon.key(tokens.words[first] + tokens.words[stop - 1]))):
            yield first, stop, term


def _forms(tokens: Tokens, scan: Scan, lexicon: Lexicon) -> Found:
    """The "amp" of "amp/gent" and "amp 2 g" is no ampoule."""
    kinds = scan.kinds
    places = [found.start() for found in _FORM_BEFORE.finditer(kinds) if _NAME_GOES_ON.match(kinds, found.end())]
    for at in places + [found.end() - 1 for found in _FORM_AFTER.finditer(kinds)]:
        term = lexicon.terms.get((tokens.norms[at],))
        if term and term.ingredients and not kinds.startswith(Kind.CONTINUED, at + 1):
            yield at, at + 1, term._replace(ambiguous=False)


def _unmistakable(tokens: Tokens, scan: Scan, lexicon: Lexicon) -> Found:
    """An ambiguous name is a drug where a slash or a plus ties it to one for the same illness: "vanc/gent"."""
    for found in _PAIRED.finditer(scan.kinds):
        places = found.start(), found.end()
        one, other = (scan.values[at] for at in places)
        is_tied = tokens.norms[found.end() - 1] in ("/", "+")
        if is_tied and one.ambiguous != other.ambiguous and one.treats & other.treats:
            for at in places:
                if not scan.kinds.startswith(Kind.CONTINUED, at + 1):
                    yield at, at + 1, scan.values[at]._replace(ambiguous=False)


def with_product_words(tokens: Tokens, scan: Scan, language: Language) -> Scan:
    """Join to a name the word that makes it a product which the lists lack: "Xyzal D", "Лозап Трио"."""
    places = list(tokens.places(name_words(language)["product_words"]))
    if not places:
        return scan
    kinds, suffixes = list(scan.kinds), language.words["suffixes"]
    for at in places:
        end = at - (tokens.norms[at - 1 : at] == ["-"] and not tokens.gaps[at - 1] + tokens.gaps[at])
        while end and kinds[end - 1] not in (Kind.DRUG, Kind.CONTINUED) and tokens.norms[end - 1] in suffixes:
            end -= 1
        first = end - 1
        while first >= 0 and kinds[first] == Kind.CONTINUED:
            first -= 1
        if first >= 0 and kinds[first] == Kind.DRUG and _names_product(tokens, scan.kinds, at, scan.values[first]):
            kinds[end : at + 1] = Kind.CONTINUED * (at + 1 - end)
    return Scan("".join(kinds), scan.values)


def _names_product(tokens: Tokens, kinds: str, at: int, term: Term) -> bool:
    """Not the "D" of "D/C" or "D1", the "plus" of "A plus B", or the evening of "Lantus PM"."""
    if not term.ingredients or tokens.gaps[at] not in ("", " ") or kinds[at] in (Kind.DRUG, Kind.CONTINUED):
        return False
    is_remedy = not term.treats.isdisjoint(_REMEDIES) and (term.kind == "brand" or kinds[at] != Kind.CLOCK)
    if kinds[at] in (Kind.CLOCK, Kind.MEALS, Kind.CONDITION) and not is_remedy:
        return False
    return _ends_name(tokens, kinds, at)


def _ends_name(tokens: Tokens, kinds: str, at: int) -> bool:
    """Without a capital that stands out, the order must go on straight after the word, or end."""
    word, after = tokens.words[at], "".join(tokens.words[at + 1 : at + 2])
    if not after or line_breaks(tokens.gaps[at + 1]):
        return kinds[at] != Kind.CONDITION or word[0].isupper()
    if _OTHER_PHRASE.match(kinds, at + 1) or not (tokens.gaps[at + 1] or after in ".,;:)"):
        return False
    stands_out = word[0].isupper() and not tokens.words[at - 1].isupper()
    return stands_out or (kinds[at] != Kind.CONDITION and (after in ".,;)" or kinds[at + 1] in _ORDER_KINDS))
