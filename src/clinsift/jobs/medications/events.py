"""From linked spans to medication events."""

from bisect import bisect_right
from collections.abc import Sequence

from clinsift.core import Annotated, Link, Mention, Span
from clinsift.features.pairs import TokenSpan
from clinsift.jobs.medications.dosage.regimen import RegimenReader
from clinsift.jobs.medications.dosage.arithmetic import daily_total
from clinsift.jobs.medications.linking import Candidate, Scene
from clinsift.jobs.medications.reconcile import reconcile
from clinsift.jobs.medications.records import DRUG, TAKING, Cue, MedicationEvent
from clinsift.jobs.medications.status.cues import Verdict
from clinsift.lang.tokens import Tokens

_SURE = 0.7  # a drug or link that scores less goes to review
_NAME_DOUBTS = {
    "fuzzy": "the name is misspelt",
    "partial": "only part of the name is known",
    "unknown": "the name is not in the term list",
}
_NAME_TYPES = {"generic": "substance", "brand": "trade", "class": "class"}

Links = Sequence[tuple[Candidate, float]]


def attributes_by_drug(scene: Scene, links: Links) -> dict[int, dict[int, float]]:
    """For each drug's position, the positions and link scores of its attributes."""
    linked: dict[int, dict[int, float]] = {drug: {} for drug in scene.drugs}
    for candidate, score in links:
        linked[candidate.drug][candidate.attribute] = score
    for first, second in zip(scene.drugs, scene.drugs[1:], strict=False):
        if _restates(scene, first, second):
            linked[first] = linked[second] = dict(sorted({**linked[second], **linked[first]}.items()))
    return linked


def build_result(
    scene: Scene,
    linked: dict[int, dict[int, float]],
    verdicts: dict[int, Verdict],
    regimens: RegimenReader,
    standalone: Sequence[str],
) -> Annotated[MedicationEvent]:
    """An attribute that describes no drug is dropped, unless its label is one of the `standalone` ones."""
    spans, tokens = scene.spans, scene.note.tokens
    for drug, verdict in verdicts.items():
        if verdict.status == "allergy":  # the rash is not what the drug was given for
            linked[drug] = {at: score for at, score in linked[drug].items() if spans[at].label != "reason"}
    used = {position for attributes in linked.values() for position in attributes}
    kept = [
        position
        for position, span in enumerate(spans)
        if position in used or span.label == DRUG or (span.label in standalone and span.source != "pattern")
    ]
    numbers = {position: number for number, position in enumerate(kept)}
    link_scores = {at: score for attributes in linked.values() for at, score in attributes.items()}
    mentions = tuple(_mention(tokens, spans[at], link_scores.get(at, 1.0)) for at in kept)
    links = tuple(
        Link(spans[attribute].label, numbers[drug], numbers[attribute], round(score, 3))
        for drug, attributes in linked.items()
        for attribute, score in attributes.items()
    )
    groups: list[list[int]] = []
    for drug in scene.drugs:
        if groups and _restates(scene, groups[-1][-1], drug):
            groups[-1].append(drug)
        else:
            groups.append([drug])
    claimed = {token for at in (*used, *scene.drugs) for token in range(spans[at].first, spans[at].stop)}
    events = tuple(
        _event(scene, group, linked[group[0]], verdicts[group[0]], regimens, numbers, claimed) for group in groups
    )
    sections = [scene.note.sections[scene.sentences[group[0]]] for group in groups]
    return Annotated(scene.note.document, mentions, links, events, reconcile(events, sections))


def _mention(tokens: Tokens, span: TokenSpan, link_score: float) -> Mention:
    fragments = [Span(tokens.starts[span.first], tokens.ends[span.stop - 1])]
    score = link_score if span.source == "pattern" else span.score
    return Mention(span.label, tuple(fragments), tokens.text_of(span.first, span.stop), round(score, 3), span.source)


def _restates(scene: Scene, first: int, second: int) -> bool:
    """Whether two mentions are one drug under two names: "Lasix (furosemide)"."""
    one, other = scene.spans[first], scene.spans[second]
    if other.first - one.stop > 6 or scene.names[one].identity != scene.names[other].identity:
        return False
    norms = scene.note.tokens.norms
    adjoining = norms[one.stop : other.first] in (["/"], []) or norms[other.first - 1] in "(["
    return adjoining and scene.sentences[first] == scene.sentences[second]


def _has_stray_number(scene: Scene, drug: int, attributes: dict[int, float], claimed: set[int]) -> bool:
    """Whether an amount in the drug's clause, or any number beside its dosage, was taken by no drug."""
    note, span = scene.note, scene.spans[drug]
    own = [span, *(scene.spans[at] for at in attributes if scene.spans[at].label != "reason")]
    edges = {edge for part in own for edge in (part.first, part.stop, part.stop + 1)}
    first, stop = note.bounds[scene.sentences[drug] : scene.sentences[drug] + 2]
    following = bisect_right(scene.drugs, drug)
    if following < len(scene.drugs):
        stop = min(stop, scene.spans[scene.drugs[following]].first)
    for hit in note.hits_within(max(first, span.first - 3), stop):
        if hit.label in ("dose", "count", "number") and claimed.isdisjoint(range(hit.first, hit.stop)):
            lead = note.tokens.norms[max(hit.first - 4, first) : hit.first]
            explained = not (
                note.language.words["limit"].isdisjoint(lead) and note.language.words["supply"].isdisjoint(lead[-2:])
            )
            if not explained and (hit.label != "number" or hit.first in edges or hit.stop in edges):
                return True
    return False


def _event(
    scene: Scene,
    group: list[int],
    attributes: dict[int, float],
    verdict: Verdict,
    regimens: RegimenReader,
    numbers: dict[int, int],
    claimed: set[int],
) -> MedicationEvent:
    note, drug = scene.note, scene.spans[group[0]]
    tokens, name = note.tokens, scene.names[drug]
    spans = [scene.spans[position] for position in attributes]
    regimen = regimens.read(note, drug, name, verdict.status, spans)
    doubts = [_NAME_DOUBTS.get(name.match), verdict.doubt, *regimen.doubts]
    if drug.score < _SURE:
        doubts.append("this may not be a medication")
    if any(score < _SURE and scene.spans[at].label in ("dose", "frequency") for at, score in attributes.items()):
        doubts.append("a dose or frequency may belong to something else")
    if _has_stray_number(scene, group[-1], attributes, claimed):
        doubts.append("a number near the drug was not read as its dose")
    if verdict.status == "uncertain":
        doubts.append("the note is unsure whether it is taken")
    review = tuple(dict.fromkeys(filter(None, doubts)))
    return MedicationEvent(
        drug=tokens.text_of(drug.first, drug.stop),
        ingredients=name.term.ingredients,
        codes=name.term.codes,
        drug_class=name.term.drug_class,
        name_type=None if name.match == "unknown" else _NAME_TYPES[name.term.kind],
        match=name.match,
        status=verdict.status,
        taking=TAKING[verdict.status],
        status_cues=tuple(
            Cue(tokens.text_of(cue.first, cue.stop), tokens.starts[cue.first], tokens.ends[cue.stop - 1])
            for cue in verdict.cues
        ),
        missed_doses=verdict.missed_doses,
        context="list" if note.sections[scene.sentences[group[0]]].kind == "medication" else "narrative",
        reasons=tuple(dict.fromkeys(tokens.text_of(span.first, span.stop) for span in spans if span.label == "reason")),
        dosage=regimen.steps,
        previous_dosage=regimen.previous,
        daily_dose=daily_total(regimen.steps),
        score=round(drug.score, 3),
        needs_review=bool(review),
        review=review,
        mentions=tuple(numbers[position] for position in (*group, *attributes)),
    )
