"""The state that the identity rules share, and the questions that they all ask of it."""

from dataclasses import dataclass

from clinsift.jobs.handover.names import NameReader
from clinsift.jobs.handover.numbers import number_at
from clinsift.jobs.handover.tags import BED, ROOM
from clinsift.jobs.handover.transcript import Transcript, Vocabulary

NAME = "name"
MAX_AGE = 120
PLACES = {"bed": BED, "room": ROOM}

_NUMBER_WORDS = 4  # "a hundred and two"


@dataclass(frozen=True, slots=True)
class Detail:
    """Words that identify a patient. `kind` is a tag, or NAME; a name's own words start at `body`, after its title.

    `doubt` says why the value needs review.
    """

    kind: str
    first: int
    stop: int
    value: str
    body: int = 0
    doubt: str = ""


class Search:
    """`taken` holds the words that already have a meaning."""

    def __init__(self, transcript: Transcript, vocabulary: Vocabulary) -> None:
        self.transcript, self.vocabulary, self.words = transcript, vocabulary, vocabulary.words
        self.cue_at = {cue.first: cue for cue in transcript.cues}
        self.taken: set[int] = set()
        self.names = NameReader(transcript, vocabulary, self.taken)
        self.details: list[Detail] = []
        self.reach: list[tuple[int, int]] = []  # each detail's words, with any that it corrects

    def past_fillers(self, at: int) -> int:
        while self.transcript.norm(at) in self.words["fillers"]:
            at += 1
        return at

    def past_glue(self, at: int, step: int = 1) -> int:
        skipped = 0
        while skipped < 5 and at not in self.taken and self.is_glue(self.transcript.norm(at)):
            at, skipped = at + step, skipped + 1
        return at

    def is_glue(self, norm: str) -> bool:
        return any(norm in self.words[name] for name in ("glue", "fillers", "male_nouns", "female_nouns"))

    def is_opening(self, at: int) -> bool:
        return at <= 4 or not self.taken.isdisjoint(range(at - 4, at))

    def is_others(self, at: int, reach: int) -> bool:
        """Whether a relative or a member of staff was named just before, with no new introduction since."""
        transcript = self.transcript
        for back in reversed(range(transcript.sentence_start(at, reach), at)):
            norm, cue = transcript.norms[back], self.cue_at.get(back)
            if cue and (cue.label in ("new_patient", "onward") or (cue.label in PLACES and back in self.taken)):
                return False
            if norm in self.vocabulary.relatives:
                return True
            if norm in self.words["staff"] and back not in self.taken:
                return at - back <= 3 or "who" in transcript.norms[back:at]
        return False

    def number_before(self, stop: int) -> tuple[int, int] | None:
        """Return the first word and the value of the longest number that ends here."""
        for first in range(max(stop - _NUMBER_WORDS, 0), stop):
            number = None if first in self.taken else number_at(self.transcript, first, self.vocabulary.numbers, stop)
            if number and number.stop == stop:
                return first, number.value
        return None

    def person(self, kind: str, at: int, *, anchored: bool) -> Detail | None:
        body = self.past_fillers(at + (self.transcript.norm(at) in self.vocabulary.titles))
        stop = self.names.run_from(body, anchored=anchored or body > at, titled=body > at)
        if stop == body:
            return None
        if kind != NAME:
            stop = self.names.doctor_stop(body, stop)
        return Detail(kind, at, stop, self.names.value(body, stop), body)
