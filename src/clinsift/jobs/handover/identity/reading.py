"""What the rules find in a handover before any tagger runs."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clinsift.core import Mention
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.identity import NAME, Detail, find_details
from clinsift.jobs.handover.identity.names import is_last_name_first, last_name_start
from clinsift.jobs.handover.identity.patients import Patient, split_patients
from clinsift.jobs.handover.words.transcript import SPACE, Transcript
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.features.pairs import TokenSpan

RULE = "rule"

_NAME_TAGS = {
    NAME: (tags.GIVEN_NAMES, tags.LAST_NAME),
    tags.DOCTOR: (tags.DOCTOR_GIVEN_NAMES, tags.DOCTOR),
    tags.CLINICIAN: (tags.CLINICIAN_GIVEN_NAMES, tags.CLINICIAN),
}
# Hyphens, and marks that are not inside a word or a number.
_PUNCTUATION = re.compile(r"[-–—\r\n]|(?<!\w)[^\w\s]|[^\w\s](?!\w)|(?<=[^\W\d])[.,;:]|[.,;:](?=[^\W\d])")


@dataclass(frozen=True, slots=True)
class Reading:
    """`found` maps the span of each identity field to the detail that it is part of."""

    transcript: Transcript
    patients: list[Patient]
    found: dict[TokenSpan, Detail]


def read(text: str, vocabulary: Vocabulary) -> Reading:
    said = vocabulary.read(text)
    patients = split_patients(said, find_details(said))
    found = {span: detail for patient in patients for detail in patient.details for span in field_spans(said, detail)}
    return Reading(said, patients, found)


def as_spoken(text: str) -> str:
    """Return the text as a speech recogniser would give it, without capitals or punctuation, at the same offsets."""
    return _PUNCTUATION.sub(" ", text.replace("İ", "I").lower())


def labels_at(mentions: Sequence[Mention], positions: Sequence[int]) -> list[str]:
    """Return the label of the mention that holds each character position, or NA."""
    spans = sorted((span, mention.label) for mention in mentions for span in mention.spans)
    starts = [span.start for span, _ in spans]
    places = (bisect_right(starts, position) - 1 for position in positions)
    return [
        spans[place][1] if place >= 0 and position < spans[place][0].end else tags.NA
        for place, position in zip(places, positions, strict=True)
    ]


def field_spans(said: Transcript, detail: Detail) -> Iterator[TokenSpan]:
    if detail.kind not in _NAME_TAGS:
        yield TokenSpan(detail.first, detail.stop, detail.kind, 1.0, RULE)
        return
    given_tag, last_tag = _NAME_TAGS[detail.kind]
    last = last_name_start(said, detail.body, detail.stop)
    first = detail.body if detail.kind == NAME else detail.first  # "Dr" is part of a doctor's name, "Mrs" of none
    if detail.kind == NAME and detail.first == last == detail.stop - 2 and said.says(last, "given_particles"):
        last += said.marks[last + 1] == SPACE  # "Al West", but "Al-Rashid" and "Mr Di Marco"
    if is_last_name_first(said, detail.body, detail.stop):
        yield TokenSpan(first, detail.body + 1, last_tag, 1.0, RULE)
        yield TokenSpan(detail.body + 1, detail.stop, given_tag, 1.0, RULE)
    elif last > detail.body:
        yield TokenSpan(first, last, given_tag, 1.0, RULE)
        yield TokenSpan(last, detail.stop, last_tag, 1.0, RULE)
    else:
        is_given = detail.kind == NAME and detail.body == detail.first and not said.says(last, "last")
        yield TokenSpan(first, detail.stop, given_tag if is_given else last_tag, 1.0, RULE)
