"""From linked spans to medication events."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple, cast

from clinsift.core import Annotated, Link, Mention, Span
from clinsift.jobs.medications.dosage.arithmetic import daily_total
from clinsift.jobs.medications.dosage.asides import is_date
from clinsift.jobs.medications.dosage.regimen import Regimen, read_regimen
from clinsift.jobs.medications.doubts import harm_doubt, link_doubts, name_doubts
from clinsift.jobs.medications.history.details import with_details
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.names import Name
from clinsift.jobs.medications.reading.sections import Section
from clinsift.jobs.medications.reconcile import reconcile
from clinsift.jobs.medications.records import HISTORY, TAKING, Cue, MedicationEvent, Phase, Status, When
from clinsift.jobs.medications.status.cues import Verdict
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.tokens import Tokens

_NAME_TYPES = {"generic": "substance", "brand": "trade", "class": "class"}

_Group = tuple[int, ...]  # the drug mentions of one event


def share_links(scene: Scene, linked: Linked) -> None:
    """Two names for one drug have the same attributes."""
    for first, second in pairwise(scene.drugs):
        if scene.restates(first, second):
            linked[first] = linked[second] = dict(sorted({**linked[second], **linked[first]}.items()))


class Draft(NamedTuple):
    scene: Scene
    linked: Linked
    verdicts: dict[int, Verdict]


def build_results(drafts: Sequence[Draft], standalone: Sequence[str]) -> list[Annotated[MedicationEvent]]:
    """An attribute that describes no drug is dropped, unless its label is one of the `standalone` ones.

    Each step takes all the notes in turn, while the processor has it cached.
    """
    drafts = list(map(_without_harms, drafts))
    regimens = list(map(_regimens, drafts))
    results = [_result(draft, own, standalone) for draft, own in zip(drafts, regimens, strict=True)]
    return list(map(_reconciled, results, drafts, regimens))


def _without_harms(draft: Draft) -> Draft:
    """The rash of an allergy, or what follows "due to" after a stop, is not what the drug was given for."""
    scene, linked, verdicts = draft
    kept = {
        drug: {at: score for at, score in own.items() if not _is_harm(scene, scene.spans[at], verdicts[drug])}
        for drug, own in linked.items()
    }
    return Draft(scene, kept, verdicts)


def _regimens(draft: Draft) -> dict[_Group, Regimen]:
    scene, linked, verdicts = draft

    def ordering(positions: Iterable[int]) -> list[TokenSpan]:
        return [span for at in positions if (span := scene.spans[at]).label not in HISTORY or is_date(scene.note, span)]

    claimed = {token for span in ordering(chain(linked, *linked.values())) for token in range(span.first, span.stop)}
    regimens = {}
    for group in _groups(scene):
        drug, order = group[0], ordering((*linked[group[0]], *group))
        name, status = _fullest_name(scene, group), verdicts[drug].status
        regimens[group] = read_regimen(scene.note, scene.spans[drug], name, status, order, claimed)
    return regimens


def _result(draft: Draft, regimens: dict[_Group, Regimen], standalone: Sequence[str]) -> Annotated[MedicationEvent]:
    scene, linked, _ = draft
    link_scores = {at: score for attributes in linked.values() for at, score in attributes.items()}
    kept = sorted({*link_scores, *scene.drugs, *_standing_alone(scene, standalone)}, key=scene.spans.__getitem__)
    numbers = {position: number for number, position in enumerate(kept)}
    mentions = tuple(_mention(scene.note.tokens, scene.spans[at], link_scores.get(at, 1.0)) for at in kept)
    links = tuple(
        Link(scene.spans[attribute].label, numbers[drug], numbers[attribute], round(score, 3))
        for drug, attributes in linked.items()
        for attribute, score in attributes.items()
    )
    events = tuple(_event(draft, group, regimen, numbers) for group, regimen in regimens.items())
    return Annotated(scene.note.document, mentions, links, events)


def _reconciled(
    result: Annotated[MedicationEvent], draft: Draft, groups: Iterable[_Group]
) -> Annotated[MedicationEvent]:
    note = draft.scene.note
    sections = [note.sections[draft.scene.sentences[group[0]]] for group in groups]
    return replace(result, reconciled=reconcile(result.records, sections, note))


def _fullest_name(scene: Scene, group: _Group) -> Name:
    for at in group:
        if (name := scene.names[scene.spans[at]]).term.ingredients:
            return name
    return scene.names[scene.spans[group[0]]]


def _standing_alone(scene: Scene, labels: Sequence[str]) -> list[int]:
    return [
        at for at, span in enumerate(scene.spans) if span.label in labels and span.source not in ("pattern", "network")
    ]


def _groups(scene: Scene) -> list[_Group]:
    groups: list[_Group] = []
    for drug in scene.drugs:
        if groups and scene.restates(groups[-1][-1], drug):
            groups[-1] += (drug,)
        else:
            groups.append((drug,))
    return groups


def _is_harm(scene: Scene, span: TokenSpan, verdict: Verdict) -> bool:
    if span.label != "reason" or verdict.status not in ("stopped", "held", "allergy"):
        return False
    lead = scene.note.tokens.norms[max(span.first - 3, 0) : span.first]
    return verdict.status == "allergy" or not scene.note.language.words["causes"].isdisjoint(lead)


def _mention(tokens: Tokens, span: TokenSpan, link_score: float) -> Mention:
    start, end = tokens.starts[span.first], tokens.ends[span.stop - 1]
    score = link_score if span.source == "pattern" else span.score
    return Mention(span.label, (Span(start, end),), tokens.text[start:end], round(score, 3), span.source)


def _event(draft: Draft, group: _Group, regimen: Regimen, numbers: dict[int, int]) -> MedicationEvent:
    scene, attributes, verdict = draft.scene, draft.linked[group[0]], draft.verdicts[group[0]]
    note, tokens, drug = scene.note, scene.note.tokens, scene.spans[group[0]]
    name, written = _fullest_name(scene, group), scene.names[drug]
    doubts = [
        *name_doubts(scene, group),
        verdict.doubt,
        harm_doubt(scene, attributes, verdict),
        *regimen.doubts,
        *link_doubts(scene, attributes, regimen.chained),
    ]
    if verdict.missed_doses and any(step.frequency and step.frequency.unit in ("wk", "mo") for step in regimen.steps):
        doubts.append("the frequency may be that of the missed doses")
    if verdict.status == "uncertain":
        doubts.append("the note is unsure whether it is taken")
    review = tuple(dict.fromkeys(filter(None, doubts)))
    section = note.sections[scene.sentences[group[0]]]
    texts = _texts(tokens, [scene.spans[at] for at in attributes])
    event = MedicationEvent(
        drug=tokens.text_of(drug.first, drug.stop),
        ingredients=name.term.ingredients,
        codes=name.term.codes,
        drug_class=name.term.drug_class,
        name_type=None if written.match == "unknown" else _NAME_TYPES[written.term.kind],
        match=written.match,
        status=cast(Status, verdict.status),
        taking=TAKING[verdict.status],
        status_cues=tuple(
            Cue(tokens.text_of(cue.first, cue.stop), tokens.starts[cue.first], tokens.ends[cue.stop - 1])
            for cue in verdict.cues
        ),
        missed_doses=verdict.missed_doses,
        context="list" if section.kind == "medication" else "narrative",
        reasons=texts["reason"],
        dosage=regimen.steps,
        previous_dosage=regimen.previous,
        daily_dose=daily_total(regimen.steps),
        score=round(drug.score, 3),
        needs_review=bool(review),
        review=review,
        mentions=tuple(map(numbers.__getitem__, (*group, *attributes))),
        section=tokens.text_of(*section.heading) if section.heading[1] else _outer_heading(scene, section),
        phase=cast("Phase | None", verdict.phase),
        start=When(texts["start"][0]) if texts["start"] else None,
        stop=When(texts["stop"][0]) if texts["stop"] else None,
        stop_reasons=texts["stop_reason"],
        reactions=(*texts["reaction"], *(own for own in texts["stop_reason"] if _is_adverse(scene, own))),
        classes=name.classes,
    )
    return with_details(event, note, drug)


def _texts(tokens: Tokens, spans: Sequence[TokenSpan]) -> dict[str, tuple[str, ...]]:
    """The distinct wordings of each kind of attribute that an event quotes."""
    texts: dict[str, tuple[str, ...]] = dict.fromkeys(("reason", *HISTORY), ())
    for span in spans:
        if span.label in texts and (text := tokens.text_of(span.first, span.stop)) not in texts[span.label]:
            texts[span.label] += (text,)
    return texts


def _is_adverse(scene: Scene, stop_reason: str) -> bool:
    language = scene.note.language
    return not language.words["adverse_effects"].isdisjoint(language.key(stop_reason))


def _outer_heading(scene: Scene, section: Section) -> str | None:
    return None if section.kind == "none" else scene.note.document.section
