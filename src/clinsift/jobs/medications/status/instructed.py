"""The lists that a patient is handed at discharge, whose titles settle status and phase: "START taking these"."""

from bisect import bisect_left
from collections.abc import Mapping

from clinsift.jobs.medications.linking import Scene
from clinsift.jobs.medications.note import Line
from clinsift.jobs.medications.reading.titles import NOT_UNDERSTOOD
from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status.cues import UNCUED, Hint, Verdict
from clinsift.text.context import context_of

_STATUSES = {"new": "started", "changed": "changed", "unchanged": "current", "stopped": "stopped", None: "current"}
_OF_ANY_ORDER = ("takes", "current", "advice", "heading")  # roles: "Take 1 tablet" may stand under any title
_MAY_END = "the title of its list may say that it has ended"


def with_titles_heeded(
    scene: Scene, ruled: Mapping[int, Verdict], verdicts: Mapping[int, Verdict]
) -> dict[int, Verdict]:
    """An entry opens with its drug. Another drug in it is only remarked on, and keeps the readers' verdict."""
    heeded, firsts, entry = dict(verdicts), [scene.spans[drug].first for drug in scene.drugs], None
    for line in (line for line in scene.note.titled if line.title.instructs or line.title.change == "stopped"):
        for drug in scene.drugs[bisect_left(firsts, line.first) : bisect_left(firsts, line.stop)]:
            span = scene.spans[drug]
            identity, is_inline = scene.names[span].identity, line.first == line.title.stop + 1
            if span.first == line.first or (is_inline and scene.note.tokens.norms[span.first - 1] in ",;"):
                entry = line.title, identity
            if entry != (line.title, identity):
                continue
            if not line.title.instructs:
                is_missed = TAKING[verdicts[drug].status] and ruled[drug].rule in UNCUED
                heeded[drug] = heeded[drug]._replace(status="stopped", doubt=_MAY_END) if is_missed else heeded[drug]
            else:
                heeded[drug] = _instructed(scene, line, ruled[drug], verdicts[drug])._replace(phase="discharge")
    return heeded


def _instructed(scene: Scene, line: Line, ruled: Verdict, verdict: Verdict) -> Verdict:
    note, (first, stop, change, _) = scene.note, line.title
    if change == "unclear":
        return verdict._replace(doubt=NOT_UNDERSTOOD)
    if any(line.first <= cue.first < line.stop and cue.role not in _OF_ANY_ORDER for cue in ruled.cues):
        return verdict  # "warfarin 5 mg - hold until Monday"
    is_held = any(
        cue.role == "held" for cue in context_of(note.language).cues(note.tokens.norms, "before", first, stop)
    )
    return Verdict("held" if is_held else _STATUSES[change], (Hint(first, stop, "heading"),), "heading")
