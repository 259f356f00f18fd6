"""Checking the tagger's spans against the pattern hits and the words around them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from clinsift.jobs.medications.dosage.asides import is_measured
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.vocabulary import vocabulary_of
from clinsift.jobs.medications.linking import Scene
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.phrases import without_overlaps
from clinsift.jobs.medications.reading.kinds import Kind, pattern
from clinsift.jobs.medications.reading.name_words import name_words
from clinsift.jobs.medications.records import DRUG
from clinsift.jobs.medications.status.cues import Verdict
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.built_in import english_names
from clinsift.terms.strengths import known_strengths

_HIGHEST_GRADE, _LONGEST_INITIALS = 10, 3
_DOSE_AND_ROUTE = pattern("DIGITS UNIT ROUTE")
_TWO_AMOUNTS = pattern('DIGITS UNIT? "/" DIGITS UNIT')
_NAME_KINDS = frozenset({Kind.PLAIN, Kind.DRUG, Kind.MEDICINE, Kind.FORM, Kind.CONDITION})
_HIT_LABELS = {
    **{label: label for label in ("dose", "route", "frequency", "duration", "form")},
    "condition": "reason",
    "count": "dose",
    "number": "dose",
}


def with_pattern_hits(note: Note, spans: Sequence[TokenSpan], labels: set[str]) -> list[TokenSpan]:
    """Add the hits near a drug that no span covers, so the linker gets a say on what the tagger passed over."""
    reach: set[int] = set()
    for span in spans:
        if span.label == DRUG:
            sentence = note.sentence_of(span.first)
            reach.update((sentence - 1, sentence, sentence + 1, note.sections[sentence].problem))
    covered = {token for span in spans for token in range(span.first, span.stop)}
    extra = [
        TokenSpan(hit.first, hit.stop, label, 1.0, "pattern")
        for sentence in reach - {-1, len(note.sections)}
        for hit in note.hits_from(sentence)
        if (label := _HIT_LABELS.get(hit.label)) in labels
        and covered.isdisjoint(range(hit.first, hit.stop))
        and (hit.label != "number" or hit.first - 1 in covered or hit.stop in covered)
    ]
    return sorted([*spans, *extra])


def tidied(note: Note, spans: Sequence[TokenSpan]) -> Iterator[TokenSpan]:
    """Drop a "drug" that names none, and cut one that runs on from a listed name into a number or a condition."""
    for span in _with_parts_joined(note, spans):
        if _is_in_description(note, span):
            continue
        if span.label == DRUG:
            hits = note.hits_within(span.first, span.stop)
            if _is_no_name(note, span) or _is_subject_of_care(note, span):
                continue
            if [hit.label for hit in hits] in (["drug", "number"], ["drug", "dose"], ["drug", "condition"]):
                large = hits[1].label != "number" or len(note.tokens.norms[hits[1].first]) > 2  # not "Bicillin-5"
                span = span._replace(stop=min(hits[1].first, hits[0].stop)) if large else span
            elif _are_two_drugs(note, span, hits):
                yield span._replace(stop=hits[0].stop)
                span = span._replace(first=hits[1].first)
        yield span


def _with_parts_joined(note: Note, spans: Sequence[TokenSpan]) -> list[TokenSpan]:
    """ "Insulin Lantus" and "Humalog insulin" are one name each, and so is the "A/B" of "A/B 500/5 mg"."""
    joined: list[TokenSpan] = []
    for span in spans:
        are_drugs = joined and span.label == DRUG == joined[-1].label
        if are_drugs and (_is_kind_and_brand(note, joined[-1], span) or _share_strength(note, joined[-1], span)):
            last = joined.pop()
            span = last._replace(stop=span.stop, score=max(last.score, span.score))
        joined.append(span)
    return joined


def _share_strength(note: Note, one: TokenSpan, other: TokenSpan) -> bool:
    """Two substances with two amounts. Brands are products of their own."""
    if note.tokens.norms[one.stop : other.first] != ["/"] or not _TWO_AMOUNTS.match(note.kinds, other.stop):
        return False
    return all(note.kinds[own.first] == Kind.DRUG and note.values[own.first].kind == "generic" for own in (one, other))


def _is_kind_and_brand(note: Note, one: TokenSpan, other: TokenSpan) -> bool:
    is_adjacent = one.stop == other.first and note.tokens.gaps[other.first] == " "
    if not (is_adjacent and note.kinds[one.first] == Kind.DRUG == note.kinds[other.first]):
        return False
    kind, brand = sorted((note.values[one.first], note.values[other.first]), key=lambda term: term.kind == "brand")
    is_pair = kind.kind == "generic" and brand.kind == "brand" and len(kind.ingredients) == 1
    return is_pair and {name.partition(" ")[0] for name in brand.ingredients if " " in name} == set(kind.ingredients)


def _is_in_description(note: Note, span: TokenSpan) -> bool:
    """Whether the span lies in a bracket that the scan took for a description: "(65 mg iron)"."""
    at = span.first
    while note.kinds[at] == Kind.CONTINUED:
        at -= 1
    return note.kinds[at] == Kind.RELEASE and note.tokens.norms[at] == "("


def _is_no_name(note: Note, span: TokenSpan) -> bool:
    """Dosage words, an order such as "omit", or signs such as "->"."""
    has_letters = any(map(str.isalpha, note.tokens.text_of(span.first, span.stop)))
    is_order = note.language.words["stop_orders"].issuperset(note.tokens.norms[span.first : span.stop])
    return is_order or not has_letters or _NAME_KINDS.isdisjoint(note.kinds[span.first : span.stop])


def _is_subject_of_care(note: Note, span: TokenSpan) -> bool:
    """ "Anticholinergic burden", "addiction medicine" and "referred to sleep medicine"."""
    words, norms, last = name_words(note.language), note.tokens.norms, span.stop - 1
    is_field = norms[last] in _field_nouns(words["specialties"])
    if is_field and (
        "_".join(norms[max(last - 1, 0) : span.stop]) in words["specialties"]
        or "_".join(norms[max(span.first - 2, 0) : span.first]) in words["referrals"]
    ):
        return True
    is_class = is_field or (note.kinds[span.first] == Kind.DRUG and note.values[span.first].kind == "class")
    stop = span.stop + (note.tokens.gaps[span.stop : span.stop + 1] == [" "])
    return is_class and not words["subjects_of_care"].isdisjoint(norms[last:stop])


@cache
def _field_nouns(specialties: frozenset[str]) -> frozenset[str]:
    """The "medicine" of "addiction medicine"."""
    return frozenset(name.rpartition("_")[2] for name in specialties if "_" in name)


def _are_two_drugs(note: Note, span: TokenSpan, hits: Sequence[TokenSpan]) -> bool:
    """ "Amp/gent" is no known product. With a strength after it, the pair may be one that the lists lack."""
    return (
        [hit.label for hit in hits] == ["drug", "drug"]
        and span.first < hits[0].stop
        and note.tokens.norms[hits[0].stop : hits[1].first] == ["/"]
        and not note.kinds.startswith(Kind.DIGITS, span.stop)
        and span.first not in note.products
        and note.values[hits[0].first].ingredients != note.values[hits[1].first].ingredients
    )


def with_abbreviations(note: Note, spans: list[TokenSpan]) -> list[TokenSpan]:
    """Add each "VPA" that the tagger passed over in a note that says "valproic acid (VPA)"."""
    words, names = note.tokens.words, [hit for hit in note.hits if hit.label == "drug"]
    defined = {
        words[short.first]
        for long, short in pairwise(names)
        if words[long.stop : short.first] == ["("] and words[short.first].isupper() and short.stop == short.first + 1
    }
    return with_missed(spans, [hit for hit in names if words[hit.first] in defined])


def with_dosed_initials(note: Note, spans: list[TokenSpan]) -> list[TokenSpan]:
    """Add initials that a strength of the drug follows ("ASA 81", not "ASA 3"), or a dose and a route."""
    words = note.tokens.words

    def is_dosed(hit: TokenSpan) -> bool:
        if _DOSE_AND_ROUTE.match(note.kinds, hit.stop):
            return True
        names = (english_names(note.language).get(name, name) for name in note.values[hit.first].ingredients)
        strengths = (size for name in names for size in known_strengths().get(name, ()))
        return any([f"{size:g}"] == words[hit.stop : hit.stop + 1] for size in strengths if size > _HIGHEST_GRADE)

    capitals = (hit for hit in note.hits if hit.label in ("drug", "drug?") and words[hit.first].isupper())
    initials = (hit for hit in capitals if hit.label == "drug?" or len(words[hit.first]) <= _LONGEST_INITIALS)
    return with_missed(spans, list(filter(is_dosed, initials)))


def with_ordered_levels(note: Note, spans: list[TokenSpan]) -> list[TokenSpan]:
    """Add the drug of a level that an order follows: "lithium level 0.4, increase to 900 mg"."""
    measured = (hit for hit in note.hits if hit.label == "drug" and is_measured(note, hit))
    return with_missed(spans, [hit for hit in measured if _is_ordered(note, hit)])


def _is_ordered(note: Note, drug: TokenSpan) -> bool:
    """Whether this sentence or the next has a dose or a bare "hold", and no other drug."""
    order, stop = Order(note, drug, (), "current", vocabulary_of(note.language)), drug.stop
    for closing in note.bounds[note.sentence_of(drug.first) + 1 :][:2]:
        first, stop = stop, closing
        if (other := note.kinds.find(Kind.DRUG, first, stop)) >= 0:
            stop = max(note.kinds.rfind(Kind.AND, first, other), first)
        for hit in note.hits_within(first, stop):
            lead = order.words(first, hit.first)
            is_led = lead.say("change", NEAR) or order.kind(hit.first - 1) == Kind.LEAD
            is_timed = note.has_hit("frequency", hit.stop, min(hit.stop + 2, stop))
            if hit.label == "dose" and (is_led or is_timed) and not order.phrase(hit).has(Kind.SLASH):
                return True
        if any(_is_bare_order(order, at, stop) for at in range(first, stop)):
            return True
        if other >= 0:
            break
    return False


def _is_bare_order(order: Order, at: int, stop: int) -> bool:
    """ "Will hold" and "reduce the dose", unlike "hold tube feeds"."""
    words = order.words(at + 1, min(at + NEAR, stop))
    if not order.says("pauses", at):
        return order.says("change", at) and words.say("dose_nouns")
    is_last = at + 1 == stop or order.kind(at + 1) != Kind.PLAIN or not words.words[0].isalpha()
    return is_last or words.say("dose_nouns") or order.says("change_links", at + 1)


def with_missed(spans: list[TokenSpan], drugs: Sequence[TokenSpan]) -> list[TokenSpan]:
    if not drugs:
        return spans
    return sorted([*spans, *(hit._replace(label=DRUG, source="crf") for hit in without_overlaps(drugs, spans))])


def unsupported_names(
    scene: Scene, linked: Mapping[int, Mapping[int, float]], verdicts: Mapping[int, Verdict]
) -> set[TokenSpan]:
    """The unknown names that nothing around them shows to be drugs. Most are people, places or signs."""
    unknown = {drug for drug in scene.drugs if scene.names[scene.spans[drug]].match == "unknown"}
    beside_known = {scene.sentences[drug] for drug in scene.drugs if drug not in unknown}
    unsupported = set()
    for drug in unknown:
        span, sentence, verdict = scene.spans[drug], scene.sentences[drug], verdicts[drug]
        is_in_heading = span.stop <= scene.note.sections[sentence].heading[1]
        is_supported = linked[drug] or verdict.cues or verdict.rule == "heading" or sentence in beside_known
        if span.source != "gold" and (is_in_heading or not is_supported):
            unsupported.add(span)
    return unsupported
