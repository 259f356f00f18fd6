"""Finds each drug's dates, stop reasons and reactions: the wording proposes phrases, and the network weighs them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, groupby, product
from typing import NamedTuple

from clinsift.jobs.medications.dosage.asides import is_limit
from clinsift.jobs.medications.dosage.vocabulary import vocabulary_of
from clinsift.jobs.medications.history.date_phrases import DatePhrase, date_phrases
from clinsift.jobs.medications.history.dating import date_claims
from clinsift.jobs.medications.history.harms import harm_claims, is_denied
from clinsift.jobs.medications.history.remarks import DECIDING, REACH, Claim, Remark, roles_of
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.opinions import Opinions
from clinsift.jobs.medications.phrases import SOURCE, chance_of
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.records import HISTORY
from clinsift.jobs.medications.status.cues import ENDING, Verdict
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.language import Language

_DATES, _HARMS = HISTORY[:2], HISTORY[2:]
_GIVEN_UP = ENDING | {"allergy", "changed"}
_LIKELY = 0.5
_UNSUPPORTED = {True: (0.0, 0.79), False: (0.0, 0.65)}  # by the network alone: a known adverse effect, or other words
_LONGEST = 400  # tokens
_MOST_DRUGS = 30  # that are read together

_Marked = Sequence[tuple[int, TokenSpan]]  # the network's phrases, each with its drug


def add_history(scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict], opinions: Opinions) -> None:
    claims: list[Claim] = []
    for _, own in groupby(scene.drugs, scene.sentences.__getitem__):
        drugs = list(own)
        for at in range(0, len(drugs), _MOST_DRUGS):
            marked = [
                (drug, span)
                for drug in drugs[at : at + _MOST_DRUGS]
                for span in opinions[scene.spans[drug].first].spans
                if span.label in HISTORY
            ]
            claims += _claims(scene, linked, verdicts, marked, _extent(scene, drugs[at : at + _MOST_DRUGS], marked))
    if likely := [(span, claim) for claim in claims if (span := _weighed(scene, claim, opinions)).score >= _LIKELY]:
        _link(scene, linked, sorted(likely, key=lambda own: -own[0].score))
        _order_harms(scene, linked)


class _Extent(NamedTuple):
    first: int
    stop: int
    drugs: Sequence[int]


class _Signs(NamedTuple):
    """The words for which the sentence after a drug's is read too, and those for which dates or harms are sought."""

    sequel: frozenset[str]
    date: frozenset[str]
    cause: frozenset[str]
    effect: frozenset[str]


@cache
def _signs(language: Language) -> _Signs:
    roles = roles_of(language)
    return _Signs(
        roles.signs_of(("end", "ended", "completed", "causes")),
        roles.signs_of(DECIDING) | language.words["until"],
        roles.signs_of(("because_of", "because", "causes", "for", "open", "dash")) | language.words["adverse_effects"],
        roles.signs_of(("because_of", "causes", "caused_by", "develops")),
    )


def _claims(
    scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict], marked: _Marked, extent: _Extent
) -> list[Claim]:
    note, words = scene.note, scene.note.tokens.norms[extent.first : extent.stop]
    dates = _dates(note, words, marked, extent)
    harms = [(drug, span) for drug, span in marked if span.label in _HARMS and scene.spans[drug].stop <= extent.stop]
    may_harm = harms or _may_harm(note, words, [verdicts[drug].status for drug in extent.drugs])
    if not (dates or may_harm):
        return []
    drugs = {drug: verdicts[drug].status for drug in extent.drugs if scene.spans[drug].stop <= extent.stop}
    remark = Remark(scene, linked, drugs, range(*extent[:2]), [range(*date[:2]) for date in dates])
    return [*date_claims(remark, dates), *(_harmed(remark, verdicts, harms) if may_harm else ())]


def _dates(note: Note, words: Sequence[str], marked: _Marked, extent: _Extent) -> list[DatePhrase]:
    timed = {span[:2] for _, span in marked if span.label in _DATES and extent.first <= span.first < extent.stop}
    if not timed and _signs(note.language).date.isdisjoint(words) and not ("/" in words and "-" in words):
        return []
    dates = date_phrases(note, extent.first, extent.stop, timed)
    return [own for own in dates if own.form not in ("offset", "story") or not _is_dosage(note, *own[:2])]


def _is_dosage(note: Note, first: int, stop: int) -> bool:
    """ "Через день" is a frequency, and "in 24 hours" may belong to a maximum."""
    lead = note.tokens.norms[max(note.sentence_bounds(first)[0], first - REACH) : first]
    return note.has_hit("frequency", first, stop) or is_limit(vocabulary_of(note.language).words(lead))


def _may_harm(note: Note, words: Sequence[str], statuses: Iterable[str]) -> bool:
    """Whether the wording could be plain enough without the network."""
    signs = _signs(note.language)
    if not _GIVEN_UP.isdisjoint(statuses):
        return not signs.cause.isdisjoint(words)
    return not (note.language.words["adverse_effects"].isdisjoint(words) or signs.effect.isdisjoint(words))


def _extent(scene: Scene, drugs: Sequence[int], marked: _Marked) -> _Extent:
    """The drugs' sentence, and the next if that names none and may go on about them: "It was stopped in May."."""
    note, spans, sentence = scene.note, scene.spans, scene.sentences[drugs[0]]
    opening, closing, *later = note.bounds[sentence : sentence + 3]
    if later and sentence + 1 not in scene.drug_sentences:
        is_marked = marked and any(span.first >= closing for _, span in marked)
        if is_marked or not _signs(note.language).sequel.isdisjoint(note.tokens.norms[closing : later[0]]):
            closing = later[0]
    first = max(opening, spans[drugs[0]].first - REACH)
    return _Extent(first, min(closing, spans[drugs[-1]].stop + REACH, first + _LONGEST), drugs)


def _harmed(remark: Remark, verdicts: Mapping[int, Verdict], marked: _Marked) -> list[Claim]:
    """A phrase that only the network finds goes to the nearest drug that it was marked for, and to its list."""
    claims, note, spans = list(harm_claims(remark)), remark.scene.note, remark.scene.spans
    for drug, span in sorted(marked, key=lambda own: abs(spans[own[0]].first - own[1].first)):
        first, stop = span.first - remark.first, span.stop - remark.first
        is_known = not note.language.words["adverse_effects"].isdisjoint(note.tokens.norms[span.first : span.stop])
        is_taken = any(span.first < own.stop and own.first < span.stop for own in claims)
        if is_taken or (0 <= first < len(remark.roles) and is_denied(remark, first, stop)):
            continue
        if _fits(note, span, verdicts[drug], is_known):
            drugs = remark.owners(spans[drug].first - remark.first, first)
            claims.append(Claim(span.first, span.stop, span.label, drugs, _UNSUPPORTED[is_known]))
    return claims


def _fits(note: Note, span: TokenSpan, verdict: Verdict, is_known: bool) -> bool:
    """A stop reason needs a stop or a change. A reaction needs an allergy, or a name that adverse effects have."""
    if span.label != "stop_reason":
        return is_known or verdict.status == "allergy"
    roles = {verdict.status, *(role.lstrip("<>") for role in verdict.roles)}
    is_parameter = verdict.status in ("current", "started") and note.kinds[span.first - 1] == Kind.FOR  # "hold for"
    return not (is_parameter or roles.isdisjoint((*ENDING, "changed", "switch")))


def _weighed(scene: Scene, claim: Claim, opinions: Opinions) -> TokenSpan:
    """The network's chance is that of the phrase's likeliest token, for any of the drugs."""
    labels = _HARMS if claim.label in _HARMS else _DATES
    tags = (opinions[scene.spans[drug].first].tags.get(at) for drug in claim.drugs for at in range(*claim[:2]))
    chances = max(([chance_of(label, own) for label in labels] for own in tags if own), key=sum, default=[0.0, 0.0])
    least, most = claim.scores
    score, label = least + (most - least) * sum(chances), claim.label or labels[chances[1] > chances[0]]
    if not claim.label and 3 * min(chances) > max(chances):  # a start taken for a stop is a fault
        score = min(score, _UNSUPPORTED[True][1])
    if label in _DATES and scene.note.kinds[claim.first] == Kind.PERIOD and score <= _UNSUPPORTED[True][1]:
        score = 0.0  # a doubtful "years ago" tells nothing
    return TokenSpan(claim.first, claim.stop, label, round(score, 2), SOURCE)


def _link(scene: Scene, linked: Linked, found: Sequence[tuple[TokenSpan, Claim]]) -> None:
    """History takes the place of a reason or a duration, and of whatever lies within it that its claim names."""
    near = {scene.note.sentence_of(span.first) for span, _ in found}
    standing = (at for at in chain(linked, *linked.values()) if scene.sentences[at] in near)
    holders = {token: at for at in standing for token in range(*scene.spans[at][:2])}
    for span, claim in found:
        rivals = sorted({holders[token] for token in range(span.first, span.stop) if token in holders})
        position = next((at for at in rivals if scene.spans[at].label == span.label), None)
        if position is None and all(_gives_way(scene.spans[at], claim) for at in rivals):
            for other, at in product(scene.drugs if rivals else (), rivals):
                linked[other].pop(at, None)
            position = scene.append(span)
            holders |= dict.fromkeys(range(span.first, span.stop), position)
        if position is not None:
            for drug in claim.drugs:
                linked[drug].setdefault(position, span.score)


def _order_harms(scene: Scene, linked: Linked) -> None:
    """A record lists them as the note does."""
    places = {at: span.first for at, span in enumerate(scene.spans) if span.label in _HARMS}
    for own in linked.values() if len(places) > 1 else ():
        for at in sorted(places.keys() & own.keys(), key=places.__getitem__):
            own[at] = own.pop(at)


def _gives_way(rival: TokenSpan, claim: Claim) -> bool:
    is_within = claim.first <= rival.first and rival.stop <= claim.stop
    is_year = rival.label == "dose" and rival.first > claim.first and claim.label not in _HARMS  # "в мае 2022"
    return rival.label in ("reason", "duration") or (is_within and (is_year or rival.label in claim.replaces))
