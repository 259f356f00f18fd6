"""From the network's chances for each token to whole phrases: a drug's reasons, dates, stop reasons and reactions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse

from clinsift.jobs.medications.history.remarks import loose_words
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.records import HISTORY
from clinsift.learn.features.pairs import TokenSpan

SOURCE = "network"
_LABELS = ("reason", *HISTORY)
TAGS = ["O", *(f"{part}-{label}" for label in _LABELS for part in "BI")]

# Labels that are told apart only once the phrase is found, so that a doubt between them cannot split it.
_KINDS = (("reason",), ("start", "stop"), ("stop_reason", "reaction"))
_LIKELY = {"reason": 0.4, "start": 0.5, "stop_reason": 0.4}
_INSIDE = 0.4  # of the phrase's highest chance

Tags = Mapping[int, Sequence[float]]  # for each token that may be in a phrase, its chance of each of the TAGS


def chance_of(label: str, tags: Sequence[float]) -> float:
    begins = 2 * _LABELS.index(label) + 1
    return tags[begins] + tags[begins + 1]


def phrases(note: Note, tags: Tags) -> list[TokenSpan]:
    """Where phrases overlap, the likelier one stands."""
    found = (span for kind in _KINDS for span in _of_kind(note, tags, kind))
    return sorted(without_overlaps(sorted(found, key=lambda span: -span.score)))


def without_overlaps(spans: Iterable[TokenSpan], standing: Iterable[TokenSpan] = ()) -> Iterator[TokenSpan]:
    """Yield each span that shares no token with a `standing` one, or with one that was yielded before it."""
    taken = {token for span in standing for token in range(span.first, span.stop)}
    for span in spans:
        if taken.isdisjoint(range(span.first, span.stop)):
            taken.update(range(span.first, span.stop))
            yield span


def _of_kind(note: Note, tags: Tags, kind: Sequence[str]) -> Iterator[TokenSpan]:
    """Grow a phrase from each likely token. Its edges are judged as if the phrase were certain."""
    column = TAGS.index(f"B-{kind[0]}")
    end = column + 2 * len(kind)
    if all(sum(own[column:end]) < _LIKELY[kind[0]] for own in tags.values()):
        return
    begins, goes_on = ({at: sum(own[column + part : end : 2]) for at, own in tags.items()} for part in (0, 1))
    left = {token: begins[token] + goes_on[token] for token in tags}
    for peak in sorted((token for token in left if left[token] >= _LIKELY[kind[0]]), key=lambda token: -left[token]):
        if peak not in left or not note.tokens.norms[peak][-1].isalnum():
            continue
        least, (low, high) = _INSIDE * left[peak], note.sentence_bounds(peak)

        def joins(token: int, least: float = least) -> bool:
            """Whether the token and the one before it are in one phrase."""
            return min(left.get(token - 1, 0), left.get(token, 0)) >= least and goes_on[token] > begins[token]

        first = next(filterfalse(joins, range(peak, low, -1)), low)
        stop = next(filterfalse(joins, range(peak + 1, high)), high)
        inside = [token for token in range(first, stop) if left.pop(token, None)]
        shares = {label: sum(chance_of(label, tags[token]) for token in inside) for label in kind}
        label = max(shares, key=shares.__getitem__)
        # A start taken for a stop is a fault, while a stop reason is often a reaction too.
        score = chance_of(label, tags[peak]) if "start" in kind else begins[peak] + goes_on[peak]
        if edges := _trimmed(note, first, stop, "start" in kind):
            yield TokenSpan(*edges, label, score, SOURCE)


def _trimmed(note: Note, first: int, stop: int, is_date: bool) -> tuple[int, int] | None:
    """A date keeps its preposition. A capital is none: "hepatitis A"."""
    words, loose = note.tokens.words, () if is_date else loose_words(note.language)
    kept = [at for at in range(first, stop) if (words[at][-1].isalnum() or words[at] == "*") and words[at] not in loose]
    return (kept[0], kept[-1] + 1) if kept else None
