"""Turning tagged words into clean values."""

from collections.abc import Iterator, Sequence

from clinsift.features.pairs import TokenSpan
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.context import is_about_relative, qualifier_before
from clinsift.jobs.handover.entries import Entry
from clinsift.jobs.handover.names import written
from clinsift.jobs.handover.numbers import with_digits
from clinsift.jobs.handover.reading import Reading
from clinsift.jobs.handover.transcript import COMMA, STOP, Transcript, Vocabulary

REVIEW_BELOW = 0.5

_READ_BY_RULES = tags.IDENTITY | tags.CLINICIANS | {tags.GENDER, tags.ALLERGY}
_AILMENTS = ("condition", "chronic", "sign", "drug")
_PARENT_REACH = 8


def identity_entry(reading: Reading, span: TokenSpan) -> Entry:
    detail, transcript = reading.found[span], reading.transcript
    is_name = span.label not in (tags.AGE, tags.BED, tags.ROOM)
    value = written(transcript, max(span.first, detail.body), span.stop) if is_name else detail.value
    return Entry(span.label, span.first, span.stop, value, review=[detail.doubt] if detail.doubt else [])


def text_entries(
    transcript: Transcript, vocabulary: Vocabulary, spans: Sequence[TokenSpan], corrections: dict[int, int]
) -> Iterator[Entry]:
    """Yield the free-text values of one stretch. `corrections` maps the start of each "sorry" to its stop."""
    words, floor = vocabulary.words, spans[0].first - _PARENT_REACH if spans else 0
    previous: Entry | None = None
    for span in spans:
        if span.label in _READ_BY_RULES:
            floor = span.stop if span.label != tags.GENDER else floor
            continue
        if span.label in tags.PATIENTS_OWN and is_about_relative(transcript, vocabulary, span.stop - 1):
            continue
        if all(transcript.concepts[at] in ("copula", "subject", "filler") or transcript.norms[at] in words["function"] for at in range(span.first, span.stop)):
            continue
        qualifier = qualifier_before(transcript, vocabulary, span.first)
        first = qualifier if qualifier is not None and qualifier >= floor else span.first
        value = with_digits(transcript, first, span.stop, vocabulary.numbers, words["fillers"])
        if transcript.text[transcript.starts[first] - 1 : transcript.starts[first]] in ("?", "<", ">"):
            value = transcript.text[transcript.starts[first] - 1] + value
        if transcript.text[transcript.ends[span.stop - 1] : transcript.ends[span.stop - 1] + 1] in ("%", "+"):
            value += transcript.text[transcript.ends[span.stop - 1]]
        if value.count("(") > value.count(")"):
            value += ")"
        entry = Entry(span.label, first, span.stop, value, span.score)
        if span.score < REVIEW_BELOW:
            entry.review.append("may belong in another field")
        if qualifier is not None and qualifier < floor or previous and _shares_negation(transcript, vocabulary, previous, entry):
            entry.review.append("may be negated")
        if _is_denied_after(transcript, vocabulary, span.stop):
            entry.review.append("may be negated")
        if any(at in corrections for at in range(span.first, span.stop + 2)):
            entry.review.append("the speaker corrected this")
        if _cuts_number(transcript, vocabulary, first) or _cuts_number(transcript, vocabulary, span.stop):
            entry.review.append("a number may be cut short")
        yield (previous := entry)


def _shares_negation(transcript: Transcript, vocabulary: Vocabulary, previous: Entry, entry: Entry) -> bool:
    """The vomiting of "no pain, nausea or vomiting"."""
    is_negated = transcript.norms[previous.first] in vocabulary.words["negations"] or "may be negated" in previous.review
    between = transcript.norms[previous.stop : entry.first]
    is_listed = between in (["and"], ["nor"]) or (not between and transcript.marks[entry.first] == COMMA)
    return is_negated and is_listed and previous.stop <= entry.first and transcript.concepts[entry.first] in _AILMENTS


def _is_denied_after(transcript: Transcript, vocabulary: Vocabulary, stop: int) -> bool:
    """The "ruled out" of "a stroke was ruled out"."""
    if stop >= len(transcript) or transcript.marks[stop] in (STOP, COMMA):
        return False
    at = stop
    while at < stop + 2 and transcript.concepts[at : at + 1] == ["copula"]:
        at += 1
    return transcript.norm(at) in vocabulary.words["denials_after"]


def _cuts_number(transcript: Transcript, vocabulary: Vocabulary, at: int) -> bool:
    return transcript.runs_on(at) and all(
        norm in vocabulary.numbers or norm == "point" or norm[-1].isdigit() for norm in transcript.norms[at - 1 : at + 1]
    )


def name_parents(transcript: Transcript, entries: list[Entry]) -> None:
    """Say which medicine a dose, or which procedure a time, is about, where only one is near it in its sentence."""
    at_word = {at: entry for entry in entries if entry.role in (tags.MEDICINE, tags.PROCEDURE) for at in (entry.first, entry.stop - 1)}
    for entry in entries if at_word else ():
        if parent_role := tags.PARENTS.get(entry.role):
            first, stop = transcript.sentence_start(entry.first, _PARENT_REACH), entry.stop
            while stop < min(entry.stop + _PARENT_REACH, len(transcript)) and transcript.marks[stop] != STOP:
                stop += 1
            near = {at_word[at].value for at in range(first, stop) if at in at_word and at_word[at].role == parent_role}
            entry.about = near.pop() if len(near) == 1 else None
