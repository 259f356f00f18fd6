"""Words near a value that change what it means: negation, doubt, and whom it is about."""

from clinsift.jobs.handover.transcript import STOP, Transcript, Vocabulary

_QUALIFIER_REACH = 5
_RELATIVE_REACH = 9


def qualifier_before(transcript: Transcript, vocabulary: Vocabulary, first: int) -> int | None:
    """Return the position of the "no" or "possible" that governs the words from `first` on."""
    words, at = vocabulary.words, first
    while at > first - _QUALIFIER_REACH and transcript.runs_on(at):
        at -= 1
        norm = transcript.norms[at]
        if norm in words["negations"] or norm in words["doubts"]:
            return at - (norm == "t" and at > 0)  # the "t" of "hasn't"
        if norm not in words["reach_across"]:
            break
    return None


def is_about_relative(transcript: Transcript, vocabulary: Vocabulary, at: int, reach: int = _RELATIVE_REACH) -> bool:
    """Whether this word is in a clause such as "her husband has dementia" or "family history of stroke"."""
    for back in reversed(range(transcript.sentence_start(at, reach), at)):
        norm = transcript.norms[back]
        if norm in vocabulary.relatives:
            after = transcript.norms[back + 1 : min(back + 4, at + 1)]
            is_named = after[0] in vocabulary.names or after[0].isdigit()
            verbs = after if is_named else after[:1]
            is_source = not vocabulary.words["telling"].isdisjoint(transcript.norms[back:at])
            return (
                not is_source
                and transcript.marks[back + 1] != STOP
                and not vocabulary.words["owning"].isdisjoint(verbs)
            )
        if transcript.concepts[back] in ("subject", "admitted>") or norm == "but":
            break
    return False
