"""A value on its way to the form, and the doubts that it may carry."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from clinsift.jobs.medications.records import MedicationEvent

PLACE_FROM = 0.2  # a clause whose field is less sure than this is left unplaced
REVIEW_BELOW = 0.5
CLAUSE_REVIEW_BELOW = 0.6

CORRECTED = "the speaker corrected this"
MISPLACED = "may belong in another field"
NOT_IN_YEARS = "not given in years"
SOMEONE_ELSE = "may be about someone else"
UNSURE = "the speaker was unsure"
UNTICKED = "it stands beside an empty tick box"


@dataclass(slots=True)
class Entry:
    """`first` and `stop` count words. `role` is a standard tag, or the tag of a ward's own field."""

    role: str
    first: int
    stop: int
    value: str
    score: float = 1.0
    review: list[str] = field(default_factory=list)
    about: str | None = None
    medication: MedicationEvent | None = None
    reaction: str | None = None
    accounts_for: set[int] = field(default_factory=set)  # the words of a medicine's status and reasons
    extent: tuple[int, int] | None = None  # its words with those, where they are in no other value


def holding(doubts: Mapping[str, object]) -> list[str]:
    """The doubts whose condition holds."""
    return [doubt for doubt, holds in doubts.items() if holds]
