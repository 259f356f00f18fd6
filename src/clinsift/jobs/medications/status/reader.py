"""The learned readers of status and phase, and the verdict that they reach together."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from math import sqrt
from typing import Any, NamedTuple, TypeVar

from clinsift.core.store import Parts
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.opinions import NO_PHASE, Chances, Opinions
from clinsift.jobs.medications.records import DECISIONS, PHASES, TAKING
from clinsift.jobs.medications.status.cues import ENDING, UNCUED, Verdict
from clinsift.jobs.medications.status.features import chances_of, is_timeless, status_features
from clinsift.jobs.medications.status.instructed import with_titles_heeded
from clinsift.jobs.medications.status.neighbours import with_neighbours_heeded
from clinsift.jobs.medications.status.phases import with_phases
from clinsift.jobs.medications.status.unnamed import with_unnamed_stops
from clinsift.learn.classifier import Classifier
from clinsift.text.sentences import after_marker

T = TypeVar("T")
OwnChances = tuple[list[list[Chances]], list[list[Chances]]]  # of status and of phase, for each drug
_Weighed = tuple[Verdict, float]  # with how sure its `taking` is

_SURE = 0.9
_SETTLING = 0.8
_BRIEF = 45  # tokens
_LIKELY, _CREDIBLE, _PLAUSIBLE, _UNSEEN = 0.6, 0.4, 0.1, 0.001
_NOT_OWN_USE = frozenset({"other_person", "allergy"})  # few real notes teach these, so the cue stands
_GIVEN_UP = frozenset({"stopped", "held", "negated"})
_COURSE = _GIVEN_UP | {"current", "started", "changed"}
_UNCLEAR = "it is unclear whether it is taken"


class ContextReader(NamedTuple):
    """Either classifier may be missing, if the training notes had too few of its labels.

    A record is flagged unless the readers' mean chance for its `taking` is at least `sure`.
    """

    status: Classifier | None = None
    phase: Classifier | None = None
    sure: float = _SURE

    def chances(self, drafts: Sequence[tuple[Scene, Linked, Mapping[int, Verdict]]]) -> list[OwnChances]:
        """What the classifiers say of each note's drugs. They are quicker on many notes at once."""
        classifiers = tuple(filter(None, (self.status, self.phase)))
        examples = [own for draft in drafts if classifiers and draft[0].drugs for own in status_features(*draft)]
        found = chances_of(classifiers, examples)
        statuses, phases = (([own] for own in next(found)) if one else None for one in (self.status, self.phase))
        return [(_next(statuses, len(scene.drugs)), _next(phases, len(scene.drugs))) for scene, _, _ in drafts]

    def revised(
        self,
        scene: Scene,
        linked: Linked,
        verdicts: Mapping[int, Verdict],
        opinions: Opinions,
        own: OwnChances | None = None,
    ) -> dict[int, Verdict]:
        """Revise the rules' verdicts by the classifiers and the network's `opinions`, and then by the whole note."""
        if not verdicts:
            return {}
        read = verdicts
        if self.status or self.phase or opinions:
            read = self._read(scene, linked, verdicts, opinions, own or self.chances([(scene, linked, verdicts)])[0])
        return with_unnamed_stops(scene, with_titles_heeded(scene, verdicts, read))

    def _read(
        self, scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict], opinions: Opinions, own: OwnChances
    ) -> dict[int, Verdict]:
        statuses, phases = own
        for drug, status, phase in zip(scene.drugs, statuses, phases, strict=True) if opinions else ():
            status.append(opinions[scene.spans[drug].first].status)
            phase.append(opinions[scene.spans[drug].first].phase)
        read = verdicts
        if statuses[0]:
            read = self._decided(scene, linked, verdicts, dict(zip(scene.drugs, statuses, strict=True)))
        if not phases[0]:
            return dict(read)
        return with_phases(scene, verdicts, read, dict(zip(scene.drugs, map(_mean, phases), strict=True)))

    def _decided(
        self, scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict], readings: Mapping[int, Sequence[Chances]]
    ) -> dict[int, Verdict]:
        verdicts = with_neighbours_heeded(scene, verdicts)
        mentions: dict[object, list[int]] = {}
        for drug in scene.drugs:
            mentions.setdefault(scene.outline.identity(drug), []).append(drug)
        # In a few lines about a visit, there is no wider story that the rules could have missed.
        is_brief = len(scene.note.tokens) <= _BRIEF and scene.outline.kind == "visit"
        decided: dict[int, Verdict] = {}
        for drugs in mentions.values():
            found = [_weighed(verdicts[drug], readings[drug]) for drug in drugs]
            if is_brief and len(drugs) == 1:
                found = [_plainly(verdicts[drugs[0]], readings[drugs[0]], is_timeless(scene, linked, drugs[0]))]
            decided |= zip(drugs, self._with_doubts(scene, linked, drugs, verdicts, found), strict=True)
        return decided

    def _with_doubts(
        self, scene: Scene, linked: Linked, drugs: Sequence[int], ruled: Mapping[int, Verdict], found: list[_Weighed]
    ) -> Iterator[Verdict]:
        """A doubt about one mention of a drug bears on its others, and so does a sure stop."""
        mean, (last, last_certainty) = sum(certainty for _, certainty in found) / len(found), found[-1]
        is_ended = last.status in ENDING and last_certainty >= _SETTLING and ruled[drugs[-1]].status == last.status
        if last.status in ENDING and last.cues:
            is_final = is_ended and _is_last_word(scene, linked, drugs[-1])
            found = list(_ended_alike(found, last_certainty * is_final))
        statuses = {verdict.status for verdict, _ in found}
        is_torn = not statuses.isdisjoint(_GIVEN_UP) and any(map(TAKING.get, statuses))
        for drug, (verdict, certainty) in zip(drugs, found, strict=True):
            is_told = _is_order(scene, drug, ruled[drug], verdict) or (is_ended and verdict.status in ENDING)
            is_sure = (is_told and certainty >= _SETTLING) or min(certainty, mean) >= self.sure
            is_sure = is_sure and not (is_torn and verdict.status in _COURSE)
            yield verdict if is_sure else verdict._replace(doubt=verdict.doubt or _UNCLEAR)

    def to_parts(self) -> dict[str, Any]:
        status, phase = (
            own.to_parts(name) if own else {} for name, own in (("status", self.status), ("phase", self.phase))
        )
        return {**status, **phase, "sure.json": self.sure}

    @classmethod
    def from_parts(cls, parts: Parts) -> "ContextReader":
        status, phase = _restored(parts, "status", TAKING), _restored(parts, "phase", (*PHASES, NO_PHASE))
        return cls(status, phase, float(parts.get("sure.json", _SURE)))


def _restored(parts: Parts, folder: str, labels: Collection[str]) -> Classifier | None:
    classifier = Classifier.from_parts(parts, folder) if f"{folder}/labels.json" in parts else None
    if classifier and not set(classifier.labels) <= set(labels):
        raise ValueError(f"{folder}/labels.json holds an unknown {folder}")
    return classifier


def _next(readings: Iterator[list[Chances]] | None, count: int) -> list[list[Chances]]:
    return list(islice(readings, count)) if readings else [[] for _ in range(count)]


def _weighed(verdict: Verdict, readings: Sequence[Chances]) -> _Weighed:
    """Return the likeliest status, and how sure its `taking` is. That is not at all if the readers differ on it."""
    mean, ruled, is_cued = _mean(readings), TAKING[verdict.status], verdict.rule not in UNCUED
    if verdict.status not in mean:  # the training notes never had it
        return verdict, 1.0
    shares, is_ruled = _shares(mean), is_cued or verdict.rule == "listed"
    if verdict.rule == "heading" and verdict.status in ENDING:  # "STOP taking these medications:"
        return verdict, float(_shares(readings[0])[ruled] >= _CREDIBLE)
    taking, opinions = _likeliest(shares), {_likeliest(_shares(own)) for own in readings}
    if (is_ruled and verdict.doubt) or (ruled != taking and _outlasts(verdict, opinions)):
        return verdict, 0.0
    # The rules are the second reader where there is no other, and a word against taking is never overruled in silence.
    has_vote = is_cued and (len(readings) == 1 or verdict.status in (*_GIVEN_UP, "allergy"))
    certainty = shares[taking] * (opinions | {ruled if has_vote else taking} == {taking})
    if taking == ruled and is_ruled and mean[verdict.status] >= _PLAUSIBLE:
        return verdict, certainty
    status = _likeliest({status: chance for status, chance in mean.items() if TAKING[status] == taking})
    return verdict._replace(status=status, cues=verdict.cues if taking == ruled else ()), certainty


def _outlasts(verdict: Verdict, opinions: set[bool | None]) -> bool:
    """Whether a cue stands, in doubt, against the readers' mean. A stop does if one of them agrees with it."""
    return verdict.status in _NOT_OWN_USE or (verdict.status in ENDING and False in opinions)


def _is_order(scene: Scene, drug: int, ruled: Verdict, verdict: Verdict) -> bool:
    """Whether the readers agree with a word that ends the drug, with the discharge list, or with an imperative."""
    if ruled.rule not in ("before", "after", "switch", "heading") or ruled.status != verdict.status or not ruled.cues:
        return False
    note, part = scene.note, scene.outline.part(drug)
    opens = ruled.cues[0].first == after_marker(note.tokens, note.sentence_bounds(ruled.cues[0].first)[0])
    is_imperative = opens and (ruled.status in DECISIONS if ruled.rule == "heading" else part == "plan")
    return verdict.status in ENDING or (verdict.status in _COURSE and (is_imperative or part.startswith("discharge")))


def _plainly(verdict: Verdict, readings: Sequence[Chances], timeless: bool) -> _Weighed:
    """In a brief text the readers can doubt a cue but not overrule it, and a drug with no word of time is taken."""
    weighed, certainty = _weighed(verdict, readings)
    share = _shares(_mean(readings))[TAKING[verdict.status]]
    if verdict.status not in readings[-1] or (verdict.rule == "heading" and verdict.status in ENDING):
        return weighed, certainty
    if verdict.rule == "listed":  # a bare order has no word that could turn it, so one reader is support enough
        share = max(_shares(own)[TAKING[verdict.status]] for own in readings)
    if verdict.rule not in ("none", "distant"):
        return verdict, float(share >= _CREDIBLE)
    if TAKING[weighed.status] == TAKING[verdict.status]:
        return weighed, float(share >= _LIKELY)
    return (verdict, float(share >= _CREDIBLE)) if timeless else (weighed, certainty)


def _ended_alike(found: list[_Weighed], certainty: float) -> Iterator[_Weighed]:
    """A drug that its last mention stops or holds is so in its earlier ones too, where they had it taken."""
    last = found[-1][0]
    for verdict, own in found:
        if TAKING[verdict.status]:
            yield verdict._replace(status=last.status, cues=last.cues), certainty
        else:
            yield verdict, max(own, certainty * (verdict.status in ENDING))


def _is_last_word(scene: Scene, linked: Linked, drug: int) -> bool:
    """Whether the plan or a list gives the bare name. With a dose, route or salt, it may end only one product."""
    span, labels = scene.spans[drug], {scene.spans[at].label for at in linked[drug]}
    is_bare = span.stop == span.first + 1 and labels.isdisjoint(("dose", "route", "form"))
    return is_bare and scene.outline.part(drug) in ("plan", "medication", "discharge", "discharge list")


def _mean(readings: Sequence[Chances]) -> Chances:
    """The geometric mean, in which either reader can rule an answer out."""
    if len(readings) == 1:
        return readings[0]
    linear, network = readings
    roots = {label: sqrt(linear.get(label, _UNSEEN) * chance) for label, chance in network.items()}
    total = sum(roots.values())
    return {label: root / total for label, root in roots.items()}


def _likeliest(chances: Mapping[T, float]) -> T:
    return max(chances, key=chances.__getitem__)


def _shares(chances: Chances) -> dict[bool | None, float]:
    """The chances that the drug is taken, is not, and that the note leaves it open."""
    shares = dict.fromkeys((True, False, None), 0.0)
    for status, chance in chances.items():
        shares[TAKING[status]] += chance
    return shares
