"""What the text after an order says about its dosage without naming the drug again."""

from collections.abc import Sequence, Set

from clinsift.jobs.medications.dosage import asides, grammar
from clinsift.jobs.medications.dosage.leftovers import DOSING
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.sentences import line_breaks

CHANGED_LATER = "a later sentence may change the dose"
_REACH = 80  # tokens
_TIME_ALONE = grammar.pattern("time_of_day")
_BEFORE_INTAKE = (Kind.COLON, Kind.RANGE, Kind.FORM, Kind.ROUTE, Kind.CONTINUED)


def check_sequel(order: Order, pieces: Sequence[TokenSpan], claimed: Set[int]) -> None:
    """`claimed` holds the tokens that went to some drug."""
    note = order.note
    closing = note.sentence_bounds(max(order.drug.stop, pieces[-1].stop if pieces else 0) - 1)[1]
    if _is_changed(order, pieces, closing, claimed) or (pieces and _is_taken_otherwise(order, pieces, closing)):
        order.doubts.append(CHANGED_LATER)


def _is_changed(order: Order, pieces: Sequence[TokenSpan], closing: int, claimed: Set[int]) -> bool:
    """Whether "She reduced that to 24 units" follows before the next drug, and its amount went to none."""
    note, stop = order.note, closing + _REACH
    drug = note.kinds.find(Kind.DRUG, closing if pieces else order.drug.stop, stop)
    while drug >= 0 and drug not in claimed and order.is_same_drug(drug):
        drug = note.kinds.find(Kind.DRUG, drug + 1, stop)
    stop = stop if drug < 0 else drug
    if order.vocabulary.changing.isdisjoint(note.tokens.norms[closing:stop]):
        return False
    hits = (hit for hit in note.hits_within(closing, stop) if hit.label in DOSING and hit.first not in claimed)
    return any(_is_new_dosage(order, pieces, hit, closing) for hit in hits)


def _is_new_dosage(order: Order, pieces: Sequence[TokenSpan], hit: TokenSpan, closing: int) -> bool:
    """Other things rise and fall too, so a later change must be of nothing else, or in the order's own unit."""
    opening = order.note.sentence_bounds(hit.first)[0]
    lead = order.words(opening, hit.first)
    is_changed = lead.say("change", 2 * NEAR)
    if hit.label == "dose" and (is_changed or lead.say("dose_nouns", NEAR)):
        own = {unit for piece in pieces for unit in order.phrase(piece).values_of(Kind.UNIT)}
        units = order.phrase(hit).values_of(Kind.UNIT)
        if (pieces and opening == closing) or own.issuperset(units) or lead.say("dose_nouns", NEAR):
            return not asides.is_per_litre(order, hit)
    if hit.label == "count" and order.kind(hit.stop) != Kind.BASIS:  # not "80 kg"
        return is_changed or lead.say("next_step", NEAR)
    return is_changed and hit.label != "duration" and _is_of_nothing_else(order, opening, hit)


def _is_of_nothing_else(order: Order, opening: int, hit: TokenSpan) -> bool:
    """ "Will increase to bid", unlike "pulse decreased to 48" or "increase walks to twice daily"."""
    if not order.says("new_dose", hit.first - 1) or asides.is_per_litre(order, hit):
        return False
    for at in range(hit.first - 1, opening - 1, -1):
        if not (order.joins(at) or any(order.says(own, at) for own in ("change", "new_dose", "change_links"))):
            opens_clause = order.kind(at) in (Kind.AND, Kind.COLON)
            return opens_clause and order.words(at, hit.first).say("change") and hit.label != "number"
    return True


def _is_taken_otherwise(order: Order, pieces: Sequence[TokenSpan], closing: int) -> bool:
    """Whether a remark that names no drug follows, such as "Actually taking once daily"."""
    note, first = order.note, pieces[-1].stop
    is_last = closing == len(note.kinds) or line_breaks(note.tokens.gaps[closing]) > 1
    stop = closing if is_last else note.sentence_bounds(closing)[1]
    if (drug := note.kinds.find(Kind.DRUG, first, stop)) >= 0:
        stop = note.sentence_bounds(drug)[0]
    words = order.words(first, stop)
    if not words.say("intake_verbs") or words.say("not_as_ordered"):
        return words.say("not_as_ordered")
    is_timed = any(piece.label == "frequency" for piece in pieces)
    if is_timed and Kind.AS_NEEDED not in note.kinds[pieces[0].first : first] and _is_occasional(order, first, stop):
        return True
    is_fixed = is_timed and words.say("otherwise")
    hits = (hit for hit in note.hits_within(first, stop) if hit.label in DOSING and hit.label != "duration")
    return any(
        _follows_intake(order, hit, first) and (is_fixed or not _TIME_ALONE.fullmatch(order.phrase(hit).kinds))
        for hit in hits
    )


def _is_occasional(order: Order, first: int, stop: int) -> bool:
    """ "Uses it occasionally", "rarely takes it" and "only takes it when her ankles swell"."""
    is_only = order.words(first, stop).say("otherwise")
    for at in range(first, stop):
        is_rare = order.says("occasional", at)
        if is_rare and order.says("intake_verbs", at + 1) and order.says("intake_links", at + 2):
            return True
        is_limited = is_rare or (is_only and (order.says("episode_leads", at) or order.says("reason_leads", at)))
        if is_limited and _follows_intake(order, TokenSpan(at, at + 1, "frequency"), first):
            return True
    return False


def _follows_intake(order: Order, hit: TokenSpan, floor: int) -> bool:
    for at in range(hit.first - 1, floor - 1, -1):
        if order.says("intake_verbs", at):
            return hit.label != "number" or not asides.is_before_unknown_word(order, hit)  # not "takes 2 naps"
        if not (order.says("intake_links", at) or order.joins(at) or order.kind(at) in _BEFORE_INTAKE):
            break
    return False
