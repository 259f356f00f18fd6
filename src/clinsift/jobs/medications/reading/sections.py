"""Which heading each sentence stands under."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from clinsift.jobs.medications.reading.kinds import Kind, pattern
from clinsift.text.language import Language
from clinsift.text.sentences import after_marker, line_breaks
from clinsift.text.tokens import Tokens

# In the order in which they claim a heading.
KINDS = ("detail", "allergy", "family", "medication", "vaccination", "plan", "other")

_OTHER_LISTS = ("filler", "qualifier", "subheading", "no_allergy", "instruction")
_LONGEST_HEADING, _LONGEST_WITH_ASIDE = 9, 24  # tokens
_SIGNS = frozenset(":-(")
_RULED_LINE = re.compile(r"\s+[-_=*~—─]{4}")
_AMOUNT = pattern("DIGITS UNIT")
_SCHEDULE = pattern('[FREQUENCY DAILY PERIODIC COUNT_TIMES "every" AS_NEEDED]')


class Section(NamedTuple):
    """`kind` is a kind of `headings.tsv`. `heading` is a token range, empty if the heading came from outside the text.

    `problem` is the sentence that titles the assessment problem in force, or -1.
    """

    kind: str
    heading: tuple[int, int] = (0, 0)
    problem: int = -1


NO_SECTION = Section("none")


class _Sentence(NamedTuple):
    """`first` is the token after a bullet or number, and `breaks` counts the line breaks before the sentence."""

    tokens: Tokens
    kinds: str
    start: int
    first: int
    stop: int
    breaks: int

    def has(self, kind: str) -> bool:
        return kind in self.kinds[self.first : self.stop]

    @property
    def is_title(self) -> bool:
        return self.breaks > 0 and ("".join(self.tokens.words[self.first : self.stop]).isupper() or self.titles_drugs)

    @property
    def titles_drugs(self) -> bool:
        """Whether it is a line about "medications" with no full stop, and a drug opens the next."""
        if self.stop == len(self.tokens) or not line_breaks(self.tokens.gaps[self.stop]):
            return False
        is_above_drug = self.kinds.startswith(Kind.DRUG, after_marker(self.tokens, self.stop))
        return is_above_drug and self.first == self.start and self.has(Kind.MEDICINE) and self.norms[-1].isalpha()

    @property
    def heads_list(self) -> bool:
        """Whether it is no item itself, and a bullet or a number follows."""
        return (
            self.first == self.start
            and self.stop < len(self.tokens)
            and after_marker(self.tokens, self.stop) > self.stop
        )

    @property
    def norms(self) -> list[str]:
        return self.tokens.norms[self.first : self.stop]


@dataclass(slots=True)
class _Open:
    """The section in force, and what it has held so far."""

    section: Section
    filled: bool = False
    inline: bool = False  # its content began on the heading's line
    closed: bool = False  # it says that there is no allergy
    has_drug: bool = False
    spaced: bool = True  # an empty line has stood before each of its lines
    titles: int = 0  # of problems
    last_title: int = -1


class SectionFinder:
    def __init__(self, language: Language) -> None:
        self._lists = language.word_lists("headings.tsv", (*KINDS, *_OTHER_LISTS))
        self._tokenize = language.tokenize
        self._kind = lru_cache(maxsize=4096)(self._kind_of)
        self._known = frozenset[str]().union(*(self._lists[name] for name in (*KINDS, "filler", "qualifier")))
        self._inside = self._known | {"."}

    def find(self, tokens: Tokens, bounds: list[int], kinds: str, outer_heading: str | None) -> list[Section]:
        outer = outer_heading and Section(self._kind(tuple(self._tokenize(outer_heading).norms)) or "other")
        current, sections = _Open(outer or NO_SECTION), []
        norms, gaps = tokens.norms, tokens.gaps
        for number, (start, stop) in enumerate(pairwise(bounds)):
            first = start if norms[start].isalpha() else min(after_marker(tokens, start), stop - 1)
            breaks = line_breaks(gaps[start]) if start else 2
            stands_out = Kind.COLON in kinds[start:stop] or (breaks and tokens.words[first].isupper())
            stands_out = stands_out or (breaks and Kind.MEDICINE in kinds[start:stop])
            is_worded = norms[first] in self._known and self._may_go_on(tokens, first, stop)
            if stands_out or is_worded or current.section.kind == "allergy":
                current = self._after(current, _Sentence(tokens, kinds, start, first, stop, breaks))
            if breaks and (current.section.kind == "plan" or current.titles or _is_numbered(tokens, start)):
                _follow_problems(current, _Sentence(tokens, kinds, start, first, stop, breaks), number)
            sections.append(current.section)
        return sections

    def _may_go_on(self, tokens: Tokens, first: int, stop: int) -> bool:
        """Whether more than its first word could make this sentence a heading. That spares most prose a closer look."""
        norms = tokens.norms[first:stop]
        return self._inside.issuperset(norms[1:3]) or not _SIGNS.isdisjoint(norms) or not norms[0].isalpha()

    def _after(self, current: _Open, sentence: _Sentence) -> _Open:
        (kind, end), was = self._heading(sentence), current.section
        is_alone = end + 1 >= sentence.stop
        if self._stays_within(current, sentence, kind, is_alone=is_alone):
            kind = None
        if kind and kind != "detail":
            # The only problem of an assessment is also the problem of the plan under it.
            problem = current.last_title if kind == was.kind == "plan" and current.titles == 1 else -1
            section = Section("other" if kind == "unknown" else kind, (sentence.first, end), problem)
            current, sentence = _Open(section, not is_alone, not is_alone), sentence._replace(first=end)
        elif was.kind == "allergy" and self._ends_allergies(current, sentence):
            return _Open(NO_SECTION)
        else:
            current.filled, current.spaced = True, current.spaced and sentence.breaks != 1
        if current.section.kind == "allergy":
            current.has_drug |= sentence.has(Kind.DRUG)
            if not self._lists["no_allergy"].isdisjoint(sentence.norms):
                current.closed = not sentence.has(Kind.DRUG)
        return current

    def _stays_within(self, current: _Open, sentence: _Sentence, kind: str | None, *, is_alone: bool) -> bool:
        """ "Sig: one daily" and "Cardiac: aspirin" end no list, nor does the header of its table."""
        was = current.section
        if kind == "unknown":
            is_brief = was.kind == "allergy" or (was.kind == "family" and current.inline)
            return (was.kind == "medication" and sentence.first > sentence.start) or not (is_alone or is_brief)
        is_next = kind == was.kind == "medication" and sentence.start <= was.heading[1] + 1
        return is_next and not (self._known.issuperset(sentence.norms) or sentence.has(Kind.COLON))

    def _heading(self, sentence: _Sentence) -> tuple[str | None, int]:
        """Return the kind of heading that opens this sentence, and where its words end."""
        tokens, first = sentence.tokens, sentence.first
        words, is_marked = self._opening_words(sentence)
        end = first + len(words)
        if "(" in words and words[-1] == ")":  # a form's instruction: "(enter NKA if none)"
            words = words[: words.index("(")] or words
        if not 0 < len(words) <= _LONGEST_HEADING:
            return None, first
        is_known = self._known.issuperset(words)
        # "Pain medication:" heads a list when it stands alone, and names a drug when an answer follows.
        is_title = is_marked and end + 1 == sentence.stop and words[-1] in self._lists["medication"]
        if Kind.DRUG in sentence.kinds[first:end] and not (is_title or self._known.issuperset(tokens.norms[first:end])):
            return None, first
        if is_marked and not self._lists["subheading"].isdisjoint(words):
            return "detail", end
        if is_marked or is_known:
            return self._kind(tuple(words)) or (
                "unknown" if sentence.breaks and (is_marked or sentence.heads_list) else None
            ), end
        return (self._kind(tuple(words)), end) if end == sentence.stop and sentence.is_title else (None, first)

    def _opening_words(self, sentence: _Sentence) -> tuple[list[str], bool]:
        """The words that may be a heading, and whether a colon marks them as one."""
        head = sentence.tokens.norms[sentence.first : min(sentence.stop, sentence.first + _LONGEST_WITH_ASIDE)]
        if ":" in head[: _LONGEST_HEADING + 1] or (":" in head and head[head.index(":") - 1] == ")"):
            return head[: head.index(":")], True
        if head[0] not in self._known and not (sentence.breaks and sentence.tokens.words[sentence.first][0].isupper()):
            return [], False
        if "-" in head[: _LONGEST_HEADING + 1] and self._known.issuperset(head[: head.index("-")]):
            return head[: head.index("-")], False
        return head[:-1] if head[-1] == "." else head, False

    def _kind_of(self, words: tuple[str, ...]) -> str | None:
        for kind in KINDS:
            # "Seasonal allergies:" titles a problem, whose drugs are treatments.
            keywords, is_strict = self._lists[kind], kind in ("allergy", "detail")
            if not keywords.isdisjoint(words) and not (is_strict and set(words) - keywords - self._lists["filler"]):
                return kind
        return None

    def _ends_allergies(self, current: _Open, sentence: _Sentence) -> bool:
        """An allergy section holds names and reactions. A gap, a ruled line, an instruction or a schedule ends it."""
        tokens, kinds, start, _, stop, breaks = sentence
        if (current.closed and breaks) or not self._lists["instruction"].isdisjoint(tokens.norms[start:stop]):
            return True
        if current.has_drug and _RULED_LINE.match(tokens.text, tokens.ends[start - 1]):
            return True
        is_dosed = _AMOUNT.search(kinds, start, stop) and (current.inline or _SCHEDULE.search(kinds, start, stop))
        is_item = current.spaced and not current.inline and kinds[sentence.first] == Kind.DRUG
        is_item = is_item and stop - start <= _LONGEST_HEADING and not _AMOUNT.search(kinds, start, stop)
        return current.filled and (bool(is_dosed) or (breaks > 1 and not is_item))


def _follow_problems(current: _Open, sentence: _Sentence, number: int) -> None:
    if current.section.kind in ("medication", "allergy", "family"):
        return
    if _titles_problem(sentence, current.section):
        current.section, current.last_title = current.section._replace(problem=number), number
        current.titles += 1
    elif sentence.breaks > 1 and current.titles:
        current.section = current.section._replace(problem=-1)


def _is_numbered(tokens: Tokens, start: int) -> bool:
    return tokens.norms[start] == "#" or tokens.norms[start].isdecimal()


def _titles_problem(sentence: _Sentence, section: Section) -> bool:
    """Whether this sentence is a title such as "2. Hypertension." or "#AF"."""
    tokens, _, start, first, stop, breaks = sentence
    if _is_numbered(tokens, start):
        return section.kind == "plan" or sentence.has(Kind.CONDITION)
    is_short = stop - start <= _LONGEST_HEADING + 3 and first == start
    stands_out = breaks > 1 or start - section.heading[1] <= 1
    return is_short and stands_out and sentence.has(Kind.CONDITION) and section.kind == "plan"
