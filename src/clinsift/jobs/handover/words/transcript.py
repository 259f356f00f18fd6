"""A handover as a row of words. Punctuation is only a note on the next word, since speech has none."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.characters import EMPTY_BOX, one_line, visible

if TYPE_CHECKING:
    from clinsift.jobs.handover.words.vocabulary import Vocabulary

# What stands before a word.
SPACE, JOINED, COMMA, COLON, STOP = "", "-", ",", ":", "."

_LONGEST_PHRASE = 3
_LONGEST_RUN = 12


@dataclass(frozen=True, slots=True)
class Transcript:
    """Parallel lists, one item a word. `concepts` are from concepts.tsv, and `cues`, by first word, from cues.tsv.

    A `kind` is the name of a list in words.tsv. Any position may be asked about, even one outside the text.
    """

    vocabulary: "Vocabulary"
    text: str
    words: list[str]
    norms: list[str]
    marks: list[str]
    starts: list[int]
    ends: list[int]
    concepts: list[str]
    number_places: set[int]
    cues: list[TokenSpan]
    cue_starts: dict[int, TokenSpan]
    cased: bool
    line_starts: set[int]
    hesitations: dict[int, str]  # for each word that follows a hesitation, the gap to write in its place
    unwrapped: str  # the text at the same offsets, without hesitation or the line breaks that only wrap it

    def __len__(self) -> int:
        return len(self.words)

    def text_of(self, first: int, stop: int) -> str:
        """These words on one line, as a reader sees them."""
        if self.hesitations.keys().isdisjoint(range(first + 1, stop)):
            return one_line(self.text[self.starts[first] : self.ends[stop - 1]])
        return one_line("".join(self.between(at) * (at > first) + self.words[at] for at in range(first, stop)))

    def quoted(self, first: int, stop: int) -> tuple[str, int, int]:
        """These words exactly as they stand, with the sign of "94%", and their offsets."""
        start, end = self.starts[first], self.ends[stop - 1]
        end += self.text[end : end + 1] in ("%", "°", "+")
        return self.text[start:end], start, end

    def between(self, at: int) -> str:
        """The signs and spaces before this word, or at the end of the text."""
        start, end = self.ends[at - 1] if at else 0, self.starts[at] if at < len(self.starts) else len(self.text)
        return self.hesitations.get(at) or visible(self.text[start:end])

    def has_empty_box(self, first: int, stop: int) -> bool:
        return any(EMPTY_BOX.search(self.between(at)) for at in range(first, stop + 1))

    def norm(self, at: int) -> str:
        return self.norms[at] if 0 <= at < len(self.norms) else ""

    def mark(self, at: int) -> str | None:
        return self.marks[at] if 0 <= at < len(self.marks) else None

    def next_concept(self, at: int) -> str:
        """The concept of this word, unless there is a pause before it."""
        return self.concepts[at] if self.runs_on(at) else ""

    def cue(self, at: int, *labels: str) -> TokenSpan | None:
        cue = self.cue_starts.get(at)
        return cue if cue and cue.label in labels else None

    def cues_in(self, first: int, stop: int, *labels: str) -> list[TokenSpan]:
        """The cues with these labels that start among the words."""
        return [cue for cue in map(self.cue_starts.get, range(first, stop)) if cue and cue.label in labels]

    def says(self, at: int, kind: str) -> bool:
        return 0 <= at < len(self.norms) and self.norms[at] in self.vocabulary.words[kind]

    def is_number(self, at: int) -> bool:
        return at in self.number_places

    def has_number(self, first: int, stop: int) -> bool:
        return not self.number_places.isdisjoint(range(first, stop))

    def goes_on_with(self, at: int, kind: str) -> bool:
        return self.runs_on(at) and self.norms[at] in self.vocabulary.words[kind]

    def says_any(self, first: int, stop: int, kind: str) -> bool:
        return not self.vocabulary.words[kind].isdisjoint(self.norms[max(first, 0) : max(stop, 0)])

    def places_of(self, kind: str, first: int = 0, stop: int | None = None) -> list[int]:
        words = self.vocabulary.words[kind]
        return [at for at, norm in enumerate(self.norms[first:stop], first) if norm in words]

    def says_before(self, at: int, reach: int, kind: str) -> bool:
        """Whether one of the last `reach` words of this sentence is of the kind."""
        return self.says_any(self.sentence_start(at, reach), at, kind)

    def is_phrase(self, first: int, stop: int, kind: str) -> bool:
        return first >= 0 and "_".join(self.norms[first:stop]) in self.vocabulary.words[kind]

    def opens_phrase(self, at: int, kind: str) -> bool:
        may_open = 0 <= at < len(self.norms) and self.norms[at] in self.vocabulary.first_words[kind]
        return may_open and any(self.is_phrase(at, at + size, kind) for size in range(1, _LONGEST_PHRASE + 1))

    def follows_phrase(self, at: int, kind: str) -> bool:
        return any(self.is_phrase(first, at, kind) for first in range(self.sentence_start(at, _LONGEST_PHRASE), at))

    def past(self, at: int, kind: str) -> int:
        words, limit = self.vocabulary.words[kind], at + _LONGEST_RUN
        while 0 <= at < limit and at < len(self.norms) and self.norms[at] in words:
            at += 1
        return at

    def runs_on(self, at: int) -> bool:
        """Whether there is a word here, with no pause before it."""
        return 0 < at < len(self.marks) and self.marks[at] in (SPACE, JOINED)

    def opens_line(self, at: int) -> bool:
        return at == 0 or at in self.line_starts

    def sentence_start(self, at: int, reach: int) -> int:
        """Return the first word of the sentence, looking back `reach` words at most."""
        limit = max(at - reach, 0)
        while at > limit and self.marks[at] != STOP:
            at -= 1
        return at

    def sentence_stop(self, at: int, reach: int) -> int:
        """Return where the next sentence starts, from this word on, looking ahead `reach` words at most."""
        limit = min(at + reach, len(self.marks))
        while at < limit and self.marks[at] != STOP:
            at += 1
        return at
