"""Checking the tagger's spans against the pattern hits, before they are linked."""

from collections.abc import Iterator, Sequence

from clinsift.features.pairs import TokenSpan
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.records import DRUG

_HIT_LABELS = {
    **{label: label for label in ("dose", "route", "frequency", "duration", "form")},
    "condition": "reason",
    "count": "dose",
    "number": "dose",
}


def with_pattern_hits(note: Note, spans: Sequence[TokenSpan], labels: set[str]) -> list[TokenSpan]:
    """Add the hits near a drug that no span covers, so the linker gets a say on what the tagger passed over."""
    reach: set[int] = set()
    for span in spans:
        if span.label == DRUG:
            sentence = note.sentence_of(span.first)
            reach.update((sentence - 1, sentence, sentence + 1, note.sections[sentence].problem))
    covered = {token for span in spans for token in range(span.first, span.stop)}
    extra = [
        TokenSpan(hit.first, hit.stop, label, 1.0, "pattern")
        for hit in note.hits
        if (label := _HIT_LABELS.get(hit.label)) in labels
        and note.sentence_of(hit.first) in reach
        and covered.isdisjoint(range(hit.first, hit.stop))
        and (hit.label != "number" or hit.first - 1 in covered or hit.stop in covered)
    ]
    return sorted([*spans, *extra])


def tidied(note: Note, spans: Sequence[TokenSpan]) -> Iterator[TokenSpan]:
    """Drop a "drug" made of dosage words, and cut one that runs on from a listed name into a number or a condition."""
    for span in spans:
        if span.label == DRUG:
            hits = note.hits_within(span.first, span.stop)
            if set(note.letters[span.first : span.stop]).isdisjoint(".DMfc"):
                continue
            if [hit.label for hit in hits] in (["drug", "number"], ["drug", "dose"], ["drug", "condition"]):
                large = hits[1].label != "number" or len(note.tokens.norms[hits[1].first]) > 2  # not "Bicillin-5"
                span = span._replace(stop=min(hits[1].first, hits[0].stop)) if large else span
        yield span
