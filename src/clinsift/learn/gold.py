"""What every job asks of its gold documents."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from clinsift.core import Annotated, ModelError

Gold = Sequence[Annotated[Any]]


def is_review(annotated: Annotated[Any]) -> bool:
    """A person signed it off, so whatever it leaves unmarked is not there."""
    return annotated.document.is_signed_off


def owner(annotated: Annotated[Any]) -> str:
    """Equal for a patient's documents or, where no patient is given, for copies of one text."""
    return annotated.document.meta.get("patient") or annotated.document.text


def has_links(gold: Gold) -> bool:
    """Whether the gold says what is linked. In a review, having no link says so too."""
    return any(annotated.links or is_review(annotated) for annotated in gold)


def label_counts(gold: Gold, *, or_reviews: bool = False) -> Counter[str]:
    """Count the mentions by label, and refuse gold that has none. A review may have had its last one deleted."""
    counts = Counter(mention.label for annotated in gold for mention in annotated.mentions)
    if not counts and not (or_reviews and any(map(is_review, gold))):
        raise ModelError("The gold documents hold no labelled mention.")
    return counts
