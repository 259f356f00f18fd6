"""The reasons for which an event needs review, apart from those of its status and its regimen."""

from collections.abc import Iterator, Mapping, Sequence, Set

from clinsift.jobs.medications.linking import Scene
from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status.cues import Verdict
from clinsift.learn.features.pairs import TokenSpan

_SURE_DRUG, _SURE_LINK, _SURE_HISTORY = 0.7, 0.55, 0.8
_HISTORY_NAMES = {"start": "start date", "stop": "stop date", "stop_reason": "stop reason", "reaction": "reaction"}
_NAME_DOUBTS = {
    "fuzzy": "the name is misspelt",
    "partial": "only part of the name is known",
    "unknown": "the name is not in the term list",
}


def name_doubts(scene: Scene, group: Sequence[int]) -> Iterator[str]:
    """`group` holds the mentions of one event."""
    drug = scene.spans[group[0]]
    name, norms = scene.names[drug], scene.note.tokens.norms
    if name.match in _NAME_DOUBTS:
        yield _NAME_DOUBTS[name.match]
    elif name.match == "exact" and not name.term.ingredients:
        yield "the ingredients of this brand vary or are not listed"
    if drug.score < _SURE_DRUG and not _is_plain_order(scene, drug):
        yield "this may not be a medication"
    for neighbour in (
        scene.spans[at] for at in scene.drugs_near(group[0]) if abs(at - group[0]) == 1 and at not in group
    ):
        outer, inner = sorted((drug, neighbour))
        bracketed = norms[outer.stop : inner.first] == ["("] and norms[inner.stop : inner.stop + 1] == [")"]
        theirs = scene.names[neighbour].term.ingredients
        if bracketed and name.term.ingredients and theirs and set(theirs).isdisjoint(name.term.ingredients):
            yield "the name in brackets is another drug"


def _is_plain_order(scene: Scene, drug: TokenSpan) -> bool:
    """Whether a name that means nothing else has a dose straight after it."""
    name = scene.names[drug]
    return name.match == "exact" and not name.term.ambiguous and scene.note.has_hit("dose", drug.stop, drug.stop + 1)


def harm_doubt(scene: Scene, attributes: Mapping[int, float], verdict: Verdict) -> str | None:
    """A drug that is named only for its ill effect, as in "myalgia on simvastatin", has often been given up."""
    labels = {scene.spans[at].label for at in attributes}
    if verdict.status == "current" and "stop_reason" in labels:
        return "it reads as taken, yet a reason for stopping is given"
    is_passing = verdict.rule in ("weak", "none") and TAKING[verdict.status] and not verdict.doubt
    return "it reads as taken, yet is named only for an ill effect" if is_passing and "reaction" in labels else None


def link_doubts(scene: Scene, attributes: Mapping[int, float], chained: Set[int]) -> Iterator[str]:
    weak = [
        scene.spans[at]
        for at, score in attributes.items()
        if score < _SURE_LINK and scene.spans[at].first not in chained
    ]
    if any(part.label in ("dose", "frequency") for part in weak):
        yield "a dose or frequency may belong to something else"
    unsure = (scene.spans[at].label for at, score in attributes.items() if score < _SURE_HISTORY)
    yield from (f"the {_HISTORY_NAMES[label]} may be wrong" for label in unsure if label in _HISTORY_NAMES)
