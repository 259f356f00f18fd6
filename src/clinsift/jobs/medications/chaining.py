"""What the words between a drug and its dosage say about their link, whatever the classifier thinks."""

from collections.abc import Iterator
from itertools import pairwise

from clinsift.jobs.medications.dosage.lead_ins import labels_in, reach_of
from clinsift.jobs.medications.dosage.order import Order
from clinsift.jobs.medications.dosage.vocabulary import vocabulary_of
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.records import DRUG

_CERTAIN, _DOUBTFUL = 0.95, 0.5
_DOSING = frozenset({"dose", "frequency"})
_SHARED = frozenset({"route", "frequency", "duration"})


def follow_orders(scene: Scene, linked: Linked) -> None:
    """Walk from each drug along its order, in which only words such as "then" or "for" join the parts.

    A dose or frequency in that chain is the drug's. One after "check" or "walk" is not, and one in another clause
    that says nothing of taking is in doubt.
    """
    for drug in scene.drugs:
        _follow_order(scene, linked, drug)
        if labels_in(scene.note.kinds):
            _leave_lead_ins(scene, drug, linked[drug])
        _add_leading_count(scene, drug, linked[drug])
        linked[drug] = dict(sorted(linked[drug].items()))
    for drug, following in reversed(list(pairwise(scene.drugs))):
        if scene.sentences[drug] == scene.sentences[following]:
            _leave_leading_amounts(scene, linked, drug, following)
            _share_schedule(scene, linked, drug, following)


def _gap_before(scene: Scene, position: int) -> list[str]:
    return scene.note.tokens.norms[scene.spans[position - 1].stop : scene.spans[position].first]


def _leading_amounts(scene: Scene, drug: int) -> range:
    """The "5 mL of 1%" that stands straight before a name."""
    first, links = drug, scene.note.language.words["part_links"]
    while first and scene.spans[first - 1].label in ("dose", "route") and links.issuperset(_gap_before(scene, first)):
        first -= 1
    return range(first, drug)


def _leave_leading_amounts(scene: Scene, linked: Linked, drug: int, following: int) -> None:
    """In "A 2 mg, 5 mg of B" the second amount is not A's, and in "A plus 5 mg B" it is B's."""
    leading, words = _leading_amounts(scene, following), scene.note.language.words
    doses, gap = [at for at in linked[following] if scene.spans[at].label == "dose"], _gap_before(scene, leading.start)
    if not all(at in leading for at in doses):
        return
    if not words["further_drug"].isdisjoint(gap[-1:]):
        doses = [at for at in leading if scene.spans[at].label == "dose" and at in (*linked[drug], *doses)]
        linked[following] = dict(sorted((dict.fromkeys(doses, _CERTAIN) | linked[following]).items()))
    elif words["clause_joints"].isdisjoint(gap):
        return
    for at in doses:
        linked[drug].pop(at, None)


def _share_schedule(scene: Scene, linked: Linked, drug: int, added: int) -> None:
    """In "A 8 mg in 200 mL of saline IV daily" the schedule is A's too. After "A + B", it may be."""
    spans, own = scene.spans, linked[drug]
    is_solvent = scene.names[spans[added]].term.drug_class == "infusion fluid"
    first = _leading_amounts(scene, added).start if is_solvent else added
    gap = _gap_before(scene, first)
    is_mixed = is_solvent and vocabulary_of(scene.note.language).words(gap).say("diluted", 1)
    labels = {spans[at].label for at in own if at < first}
    if "frequency" in labels or first - 1 not in (drug, *own) or len(gap) > 2 or not (is_mixed or gap[-1:] == ["+"]):
        return
    schedule = {at: score for at, score in linked[added].items() if at > added and spans[at].label in _SHARED - labels}
    if is_solvent or any(spans[at].label == "frequency" for at in schedule):
        shared = {at: score if is_solvent else min(score, _DOUBTFUL) for at, score in schedule.items()}
        linked[drug] = dict(sorted({**own, **shared}.items()))


def _follow_order(scene: Scene, linked: Linked, drug: int) -> None:
    words, own = scene.note.language.words, linked[drug]
    chained, elsewhere = True, False
    for position, label, gap in _following(scene, drug):
        foreign = any(word.isalpha() and word not in words["order_words"] for word in gap)
        if chained and _is_gradual(scene, label, gap):
            _claim(scene, linked, drug, position)
        chained = chained and not foreign
        if not words["other_activities"].isdisjoint(gap):
            elsewhere = True
        elif not (words["taking_verbs"].isdisjoint(gap) and words["next_step"].isdisjoint(gap)):
            elsewhere = False
        is_another_day = label == "duration" and not words["not_duration"].isdisjoint(gap[-1:])  # "the other six days"
        if is_another_day or (elsewhere and label == "frequency"):
            own.pop(position, None)
        elif label in _DOSING and chained:
            _claim(scene, linked, drug, position)
        elif label in _DOSING and position in own and foreign and _opens_clause(scene, gap):
            own[position] = min(own[position], _DOUBTFUL)


def _is_gradual(scene: Scene, label: str, gap: list[str]) -> bool:
    """Find the length in "tapering over two weeks"."""
    return label == "duration" and not scene.note.language.words["change"].isdisjoint(gap[-2:])


def _leave_lead_ins(scene: Scene, drug: int, own: dict[int, float]) -> None:
    """In "AM: A 5 mg, PM: B 10 mg" the evening is not A's."""
    span = scene.spans[drug]
    if later := [at for at in own if at > drug and scene.spans[at].label == "frequency"]:
        stop = reach_of(Order(scene.note, span, (), "current", vocabulary_of(scene.note.language))).stop
        for at in (at for at in later if scene.spans[at].first >= stop):
            del own[at]


def _following(scene: Scene, drug: int) -> Iterator[tuple[int, str, list[str]]]:
    """The attributes up to the next drug or sentence, each with its label and the words before it."""
    for position in range(drug + 1, len(scene.spans)):
        span = scene.spans[position]
        if span.label == DRUG or scene.sentences[position] != scene.sentences[drug]:
            return
        yield position, span.label, _gap_before(scene, position)


def _opens_clause(scene: Scene, gap: list[str]) -> bool:
    words = scene.note.language.words
    return not words["clause_joints"].isdisjoint(gap) and words["taking_verbs"].isdisjoint(gap)


def _claim(scene: Scene, linked: Linked, drug: int, position: int) -> None:
    own = linked[drug]
    if position in own or not any(position in linked[other] for other in scene.drugs_near(position)):
        own[position] = max(own.get(position, 0.0), _CERTAIN)
        _take_from_earlier_drugs(scene, linked, drug, position)


def _take_from_earlier_drugs(scene: Scene, linked: Linked, drug: int, position: int) -> None:
    """In "A 30 mg bd plus B 10 mg prn", A has a dose and a frequency of its own, and so shares neither of B's.

    Nor does it share in "A was replaced by B 10 mg daily" or "instead of A B 10 mg", where the two are no list.
    """
    label, words = scene.spans[position].label, scene.note.language.words
    gap = _gap_before(scene, drug) if drug else []
    is_apart = any(word.isalpha() and word not in words["joiners"] for word in gap) and "(" not in gap
    if drug and not gap and scene.spans[drug - 1].label == DRUG:
        first = scene.spans[drug - 1].first
        is_apart = not words["replacing"].isdisjoint(scene.note.tokens.norms[max(first - 2, 0) : first])
    for earlier in scene.drugs_near(drug):
        if earlier >= drug:
            break
        if is_apart or any(earlier < at < drug and scene.spans[at].label == label for at in linked[earlier]):
            linked[earlier].pop(position, None)


def _add_leading_count(scene: Scene, drug: int, own: dict[int, float]) -> None:
    """Link the "two" of "take two of the 500 mg tablets"."""
    note, words = scene.note, scene.note.language.words
    near = [at for at in own if scene.sentences[at] == scene.sentences[drug]]
    doses = [at for at in near if scene.spans[at].label == "dose" and not _is_count(scene, at)]
    start = min((drug, *doses))
    if not doses or start == 0 or scene.sentences[start - 1] != scene.sentences[drug]:
        return
    count, norms = scene.spans[start - 1], note.tokens.norms
    gap = _gap_before(scene, start)
    taken = not words["taking_verbs"].isdisjoint(norms[count.first - 1 : count.first])
    if taken and gap and words["part_links"].issuperset(gap) and _is_count(scene, start - 1):
        own[start - 1] = own[min(doses)] = _CERTAIN


def _is_count(scene: Scene, position: int) -> bool:
    span = scene.spans[position]
    return span.label == "dose" and {hit.label for hit in scene.note.hits_within(span.first, span.stop)} == {"count"}
