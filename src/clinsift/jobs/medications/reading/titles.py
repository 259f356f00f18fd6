"""The titles that sort a list of drugs by what becomes of them: "STOP taking these medications", "New:"."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from clinsift.jobs.medications.note import Line, Note, Title
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.side_words import Words, side_words
from clinsift.jobs.medications.records import Change
from clinsift.lang import get_language
from clinsift.text.language import Language, is_cyrillic
from clinsift.text.sentences import after_marker, line_starts

NOT_UNDERSTOOD = "the title of its list is not understood"
LONGEST_TITLE = 10  # tokens
_TITLES: dict[str, Change] = {"altered": "changed", "new": "new", "ended": "stopped", "kept": "unchanged"}


def titled_lines(note: Note) -> Iterator[Line]:
    """Those with drugs. A title holds until the next heading, or for its own line alone if that has drugs."""
    title: Title | None = None
    openers = _openers(note.language)
    for first, stop in _lines(note):
        start = min(after_marker(note.tokens, first), stop - 1)
        if not title and note.tokens.norms[start] not in openers and note.tokens.norms[start].isalpha():
            continue
        words = note.tokens.norms[start : min(stop, start + LONGEST_TITLE + 1)]
        end = start + (words.index(":") if ":" in words else len(words))
        own, has_drugs = _title(note, start, end), Kind.DRUG in note.kinds[start:stop]
        if own and (has_drugs or end + 1 >= stop):
            title = None if has_drugs else own
        elif title and start == first and Kind.DRUG not in note.kinds[start:end]:
            title = _title_after(title, note, start, end)
        if has_drugs and (in_force := own or title):
            yield Line(end + 1 if own else start, stop, in_force)


@lru_cache(maxsize=1024)
def heading_change(heading: str) -> Change | None:
    language = get_language("ru" if is_cyrillic(heading) else "en")
    return _title_change(language.key(heading), language)


def named_change(words: Sequence[str], lists: Words) -> Change | None:
    change = next((change for name, change in _TITLES.items() if not lists[name].isdisjoint(words)), None)
    if lists["none"].isdisjoint(words):
        return change
    if change == "changed" or not lists["revision"].isdisjoint(words):
        return "unchanged"
    return "stopped" if change == "unchanged" or not (change or lists["take"].isdisjoint(words)) else None


def _title(note: Note, first: int, stop: int) -> Title | None:
    words, lists = note.tokens.norms[first:stop], side_words(note.language)
    is_addressed, change = not lists["addressed"].isdisjoint(words), _title_change(words, note.language)
    is_of_drugs = is_addressed and Kind.MEDICINE in note.kinds[first:stop] and Kind.DRUG not in note.kinds[first:stop]
    if is_of_drugs and words[0] in lists["asking"]:
        return Title(first, stop, "unclear", True)
    instructs = is_addressed and words[0] in lists["commands"]
    is_plain = instructs and is_of_drugs and _is_title(words, note.language)
    return Title(first, stop, change, instructs) if change or is_plain else None


def _title_after(title: Title, note: Note, first: int, stop: int) -> Title | None:
    """A heading ends a list. So does a line about "these medications" that opens no section."""
    if note.sections[note.sentence_of(first)].heading[0] >= first:
        return None
    is_title = stop - first <= LONGEST_TITLE and note.kinds[stop - 1] == Kind.MEDICINE
    return Title(first, stop, "unclear", title.instructs) if is_title else title


def _lines(note: Note) -> Iterator[tuple[int, int]]:
    """A command opens a line even if the line before it is so long that it was taken to wrap."""
    tokens, words = note.tokens, side_words(note.language)
    commands = filter(None, tokens.places(words["commands"] | words["asking"]))
    unwrapped = (at for at in commands if tokens.norms[at - 1] == "." and "\n" in tokens.text_of(at - 1, at + 1))
    return pairwise(sorted({0, *line_starts(tokens), *unwrapped, len(tokens)}))


def _title_change(words: Sequence[str], language: Language) -> Change | None:
    return named_change(words, side_words(language)) if _is_title(words, language) else None


def _is_title(words: Sequence[str], language: Language) -> bool:
    return "." not in words[-1:] and _title_words(language).issuperset(word for word in words if word.isalpha())


@cache
def _title_words(language: Language) -> frozenset[str]:
    lists, medicines = side_words(language), language.word_lists("headings.tsv")["medication"]
    return medicines.union(*(lists[name] for name in ("title", "newly", "revision", "take", *_TITLES)))


@cache
def _openers(language: Language) -> frozenset[str]:
    return _title_words(language) | side_words(language)["asking"]
