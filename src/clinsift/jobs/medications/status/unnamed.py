"""Which drugs a stop that names none of them reaches, and what it makes of them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping

from clinsift.jobs.medications.linking import Scene
from clinsift.jobs.medications.outline import NEAR
from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status.cues import ENDING, Hint, Verdict
from clinsift.jobs.medications.status.stops import ALL, SEVERAL, Stop

_DOUBT = "the note may stop it without naming it"
_PART = "part: "  # leads the reach of a stop that names one ingredient
_LONGEST_LIST = 8  # drugs


def with_clear_stops(scene: Scene, ruled: Mapping[int, Verdict]) -> dict[int, Verdict]:
    """Take "This was stopped in May", straight after a drug, for a cue of its own, which the readers then weigh."""
    heeded = dict(ruled)
    for stop, drugs, is_settled in _near(scene, ruled):
        is_next = scene.note.sentence_of(stop.cue.first) - scene.sentences[drugs[-1]] <= 1
        for drug in drugs if is_settled and is_next and stop.refers_back else ():
            if _is_open(ruled[drug], stop):
                heeded[drug] = Verdict(stop.cue.role, (stop.cue,), "next sentence", roles=ruled[drug].roles)
    return heeded


def with_unnamed_stops(scene: Scene, verdicts: Mapping[int, Verdict]) -> dict[int, Verdict]:
    """Doubt each drug that still reads as taken within a stop's reach. A plain stop ends it too."""
    heeded = dict(verdicts)
    for stop, drugs, is_settled in (*_near(scene, verdicts), *_wide(scene, verdicts)):
        for drug in drugs:
            if is_settled and _is_open(heeded[drug], stop) and heeded[drug].status != "past":
                heeded[drug] = heeded[drug]._replace(status=stop.cue.role, cues=(stop.cue,), doubt=_DOUBT)
            elif TAKING[heeded[drug].status]:
                heeded[drug] = heeded[drug]._replace(doubt=_DOUBT)
    return heeded


def _is_open(verdict: Verdict, stop: Stop) -> bool:
    """What is only planned can be turned down, but not stopped."""
    is_offered = verdict.status == "planned" and stop.cue.role == "negated"
    return bool(TAKING[verdict.status]) or verdict.status == "past" or is_offered


def _near(scene: Scene, verdicts: Mapping[int, Verdict]) -> Iterator[tuple[Stop, list[int], bool]]:
    """Each stop with the drugs just before it, and whether it settles their status. It cannot if it fits only one."""
    stops = [stop for stop in scene.outline.stops if stop.reach != ALL]
    spent = {at for own in verdicts.values() if stops and not TAKING[own.status] for at in _tokens(own)}
    for stop in stops:
        drugs = [] if stop.cue.stop - 1 in spent else _last_named(scene, stop.cue.first)
        if drugs and _is_open(verdicts[drugs[-1]], stop):
            is_one = len({scene.outline.identity(drug) for drug in drugs}) == 1
            yield stop, drugs, stop.is_plain and (is_one or stop.reach == SEVERAL)


def _tokens(verdict: Verdict) -> Iterator[int]:
    return (at for cue in verdict.cues for at in range(cue.first, cue.stop))


def _last_named(scene: Scene, token: int) -> list[int]:
    """The drugs of the last sentence that has any, or only the last one's names if the token is in that sentence."""
    count = bisect_left(scene.drugs, token, key=lambda drug: scene.spans[drug].first)
    if not (drugs := scene.drugs[max(count - _LONGEST_LIST, 0) : count]):
        return []
    own, other = scene.sentences[drugs[-1]], scene.note.sentence_of(token)
    before, after = scene.note.sections[own], scene.note.sections[other]
    if other - own > NEAR or not (before == after or (after.kind == "plan" and before.kind != "plan")):
        return []
    drugs = [drug for drug in drugs if scene.sentences[drug] == own]
    return [drug for drug in drugs if own != other or scene.outline.identity(drug) == scene.outline.identity(drugs[-1])]


def _wide(scene: Scene, verdicts: Mapping[int, Verdict]) -> Iterator[tuple[Stop, list[int], bool]]:
    """The last stop of all drugs, and of each class, with each drug that the note does not take up again."""
    stops = {stop.reach: stop for stop in (*scene.outline.stops, *_of_classes(scene, verdicts))}
    taken = {drug: own for drug, own in verdicts.items() if TAKING[own.status]} if stops else {}
    goes_on = _last_known(scene, taken)
    for drug in taken:
        name = scene.names[scene.spans[drug]]
        parts = [_PART + own for own in name.term.ingredients if len(name.term.ingredients) > 1]
        for stop in filter(None, map(stops.get, (ALL, *name.classes, *parts))):
            is_earlier = scene.spans[drug].first < stop.cue.first
            is_total = stop.is_plain and stop.reach == ALL
            is_reached = is_earlier or (is_total and scene.sentences[drug] != scene.note.sentence_of(stop.cue.first))
            if is_reached and goes_on[scene.outline.identity(drug)] < stop.cue.first:
                yield stop, [drug], is_earlier and stop.is_plain


def _last_known(scene: Scene, taken: Mapping[int, Verdict]) -> dict[object, int]:
    """The token up to which each drug is known to go on. A home list may be written after the story of its end."""
    goes_on: dict[object, int] = {}
    for drug, verdict in taken.items():
        last = {"home": 0, "discharge": len(scene.note.tokens)}.get(verdict.phase or "", scene.spans[drug].first)
        goes_on[scene.outline.identity(drug)] = max(last, goes_on.get(scene.outline.identity(drug), 0))
    return goes_on


def _of_classes(scene: Scene, verdicts: Mapping[int, Verdict]) -> Iterator[Stop]:
    """Find "hold antihypertensives", and stops that may reach further than their drug.

    "Stop HCTZ" may end a combination that holds it, and "change to cefalexin" any other antibiotic.
    """
    switches = Counter(own.cues[0] for own in verdicts.values() if own.rule == "switch" and own.cues)
    for drug, verdict in verdicts.items():
        span = scene.spans[drug]
        name = scene.names[span]
        cue, is_order = Hint(span.first, span.stop, verdict.status), verdict.phase != "home"
        is_ended = verdict.status in ENDING
        if name.match == "class" and name.term.drug_class and (is_ended or (verdict.status == "negated" and is_order)):
            yield Stop(cue, name.term.drug_class, is_ended and is_order and not verdict.doubt)
        elif is_ended and name.term.kind == "generic" and len(name.term.ingredients) == 1:
            yield Stop(cue, _PART + name.term.ingredients[0], False)
        elif verdict.status == "started" and _replaces_unnamed(scene, drug, verdict, switches):
            yield from (Stop(cue, own, False) for own in name.classes)


def _replaces_unnamed(scene: Scene, drug: int, verdict: Verdict, switches: Counter[Hint]) -> bool:
    """Find "change to A" and "try A instead", unlike "A instead of B"."""
    note, stop = scene.note, scene.spans[drug].stop
    following = note.tokens.norms[stop : stop + 2]
    is_instead = not note.language.words["replacing"].isdisjoint(following[:1]) and not "".join(following[1:]).isalpha()
    return is_instead or (bool(verdict.cues) and switches[verdict.cues[0]] == 1)
