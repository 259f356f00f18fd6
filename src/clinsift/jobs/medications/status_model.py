"""A learned second opinion on status, which weighs the rules' verdict against tense, heading and the rest of the note."""

from collections.abc import Mapping

from clinsift.jobs.medications.linking import Scene
from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status import Verdict
from clinsift.lang import Language
from clinsift.learn.classifier import Classifier

_UNCUED = frozenset({"none", "distant"})
_WINDOW = 8
_SURE = 0.75
_OVERRULE = 0.6


def status_features(
    scene: Scene, linked: Mapping[int, Mapping[int, float]], verdicts: Mapping[int, Verdict]
) -> list[list[str]]:
    """Describe each drug of the scene."""
    note, norms = scene.note, scene.note.tokens.norms
    earlier = _nearest_cued(scene, verdicts, scene.drugs)
    later = _nearest_cued(scene, verdicts, scene.drugs[::-1])
    examples = []
    for drug in scene.drugs:
        span, verdict, sentence = scene.spans[drug], verdicts[drug], scene.sentences[drug]
        first, stop = note.bounds[sentence : sentence + 2]
        before, after = (
            norms[max(first, span.first - _WINDOW) : span.first],
            norms[span.stop : min(stop, span.stop + _WINDOW)],
        )
        said = "nothing" if verdict.rule in _UNCUED else verdict.status
        cue = verdict.cues[-1] if verdict.cues else None
        term = scene.names[span].term
        facts = [
            f"section={note.sections[sentence].kind}",
            f"earlier={earlier[drug]}",
            f"later={later[drug]}",
            f"kind={term.kind}",
            f"class={term.drug_class}",
            "has=" + ",".join(sorted({scene.spans[at].label for at in linked[drug]} - {"reason", "form"})),
            f"short={stop - first <= 5}",
        ]
        features = [
            f"rule={verdict.status}",
            f"rule={verdict.status} {verdict.rule}",
            *(f"{said} {fact}" for fact in facts),
        ]
        tenses = [_tense(word, note.language) for word in norms[first:stop]]
        left, right = (
            next(filter(None, side), None) for side in (tenses[: span.first - first][::-1], tenses[span.stop - first :])
        )
        opening = next(filter(None, tenses), None)
        features += [
            f"{said} tense<{left}",
            f"{said} tense>{right}",
            f"{said} tenses={opening},{left}",
            f"{said} tenses={left}>{right}",
        ]
        for time in ("past_time", "future_time", "present_time"):
            if not note.language.words[time].isdisjoint(norms[first:stop]):
                features += [f"{said} {time}", f"{time} {left}"]
        if any(len(word) == 4 and word[:2] in ("19", "20") for word in norms[first:stop]):
            features.append(f"{said} year")
        features += [f"{said} role={role}" for role in verdict.roles] + [f"role={role}" for role in verdict.roles]
        if cue:
            words = " ".join(norms[cue.first : cue.stop])
            features += [f"cue={words}", f"cue={norms[cue.first - 1] if cue.first > first else '^'} {words}"]
        features += [f"<{word}" for word in set(before)] + [f">{word}" for word in set(after)]
        features += [f"{said} {word}" for word in set(norms[max(first, span.first - 30) : min(stop, span.stop + 30)])]
        features.append(f"{said} <" + " ".join(before[-2:]))
        features.append(f"{said} >" + " ".join(after[:2]))
        examples.append(features)
    return examples


def second_opinion(
    scene: Scene, linked: Mapping[int, Mapping[int, float]], verdicts: Mapping[int, Verdict], classifier: Classifier
) -> dict[int, Verdict]:
    """Return the verdicts, changed where the classifier is confident and flagged where it is not."""
    revised = {}
    probabilities = classifier.probabilities(status_features(scene, linked, verdicts)).tolist()
    for drug, row in zip(scene.drugs, probabilities, strict=True):
        verdict = verdicts[drug]
        shares = dict.fromkeys((True, False, None), 0.0)
        for status, probability in zip(classifier.labels, row, strict=True):
            shares[TAKING[status]] += probability
        taking = max(shares, key=shares.__getitem__)
        if verdict.status not in classifier.labels:
            revised[drug] = verdict
            continue
        # An explicit word that the drug is not taken is never overruled, only questioned.
        open_to_change = verdict.rule in _UNCUED or verdict.status in ("current", "started", "past", "planned")
        if (
            open_to_change
            and taking != TAKING[verdict.status]
            and (verdict.rule in _UNCUED or shares[taking] >= _OVERRULE)
        ):
            status = max(
                (p, status) for status, p in zip(classifier.labels, row, strict=True) if TAKING[status] == taking
            )[1]
            doubt = (
                None if verdict.rule == "none" and shares[taking] >= _SURE else "the status is inferred from context"
            )
            verdict = verdict._replace(status=status, doubt=verdict.doubt or doubt)
        elif shares[TAKING[verdict.status]] < (_SURE if open_to_change else 0.3):
            verdict = verdict._replace(doubt=verdict.doubt or "it is unclear whether it is taken")
        revised[drug] = verdict
    return revised


def _tense(word: str, language: Language) -> str | None:
    for tense in ("past_tense", "present_tense", "future_tense"):
        if word in language.words[tense]:
            return tense
    return "participle" if len(word) > 4 and word[-2:] in language.words["past_endings"] else None


def _nearest_cued(scene: Scene, verdicts: Mapping[int, Verdict], drugs: list[int]) -> dict[int, str | None]:
    """For each drug, the status of its last mention in this order that had a cue."""
    latest: dict[object, str] = {}
    found = {}
    for drug in drugs:
        identity = scene.names[scene.spans[drug]].identity
        found[drug] = latest.get(identity)
        if verdicts[drug].rule not in _UNCUED:
            latest[identity] = verdicts[drug].status
    return found
