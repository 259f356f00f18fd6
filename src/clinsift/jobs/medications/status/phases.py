"""Whether a mention speaks of use at home, during the encounter, or after it."""

from collections.abc import Mapping, Sequence
from math import log

from clinsift.jobs.medications.linking import Scene
from clinsift.jobs.medications.opinions import NO_PHASE, Chances
from clinsift.jobs.medications.status.cues import Verdict
from clinsift.text.sentences import after_marker, line_breaks

_LISTS = ("medication", "discharge list")
_LEAST = 1e-9


def with_phases(
    scene: Scene, ruled: Mapping[int, Verdict], verdicts: Mapping[int, Verdict], chances: Mapping[int, Chances]
) -> dict[int, Verdict]:
    """The entries of a list share their phase, and so do the drugs of a sentence that have one cue."""
    is_bare = not scene.outline.signs and all(_is_bare_order(scene, drug, ruled[drug]) for drug in scene.drugs)
    groups: dict[object, list[int]] = {}
    for drug in () if is_bare else scene.drugs:
        if verdicts[drug].status not in ("allergy", "other_person"):
            groups.setdefault(_group(scene, drug, ruled[drug]), []).append(drug)
    phased = dict(verdicts)
    for drugs in groups.values():
        phase = _phase(scene, drugs[0], ruled[drugs[0]], [chances[drug] for drug in drugs])
        phased |= {drug: verdicts[drug]._replace(phase=phase) for drug in drugs}
    return phased


def _is_bare_order(scene: Scene, drug: int, ruled: Verdict) -> bool:
    """A text of nothing but orders could be of any phase."""
    first = scene.note.bounds[scene.sentences[drug]]
    return ruled.rule == "listed" and ":" not in scene.note.tokens.norms[first : scene.spans[drug].first]


def _is_entry(scene: Scene, drug: int, ruled: Verdict) -> bool:
    """One that opens a line of a list, or has no word of its own about its status beyond "take"."""
    tokens, opening = scene.note.tokens, scene.note.bounds[scene.sentences[drug]]
    opens_line = line_breaks(tokens.gaps[opening]) > 0 and after_marker(tokens, opening) == scene.spans[drug].first
    if scene.outline.part(drug) in _LISTS:
        return opens_line or ruled.rule in ("heading", "weak", "listed")
    return opens_line and ruled.rule == "listed" and scene.outline.part(drug) == "other"


def _group(scene: Scene, drug: int, ruled: Verdict) -> object:
    sentence = scene.sentences[drug]
    return scene.note.sections[sentence] if _is_entry(scene, drug, ruled) else (sentence, ruled.status, ruled.cues)


def _phase(scene: Scene, drug: int, ruled: Verdict, readings: Sequence[Chances]) -> str | None:
    is_listed = scene.outline.part(drug) in _LISTS and _is_entry(scene, drug, ruled)
    if is_listed and (headed := scene.outline.headed_phase(drug)):
        return headed
    scores = {phase: sum(log(own[phase] + _LEAST) for own in readings) for phase in readings[0]}
    if scene.outline.is_on_ward(drug):
        scores.pop("discharge", None)
    phase = max(scores, key=scores.__getitem__, default=NO_PHASE)
    return None if phase == NO_PHASE else phase
