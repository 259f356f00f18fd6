"""Orders that have not been carried out: put off to a later day, or refused at times."""

import re

from clinsift.jobs.medications.dosage.asides import is_by_meal, is_offset
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.records import DECISIONS
from clinsift.jobs.medications.status.cues import ENDING, Hint, Sentence, Verdict
from clinsift.learn.features.pairs import TokenSpan

_AT_TIMES = "only some doses may be refused"
_DATE = re.compile(r"\b[0-3]?\d(?:/[0-3]?\d\b|([.-])[0-3]?\d\1\d\d)")
_DATE_REACH = 5  # tokens


def only_at_times(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict | None:
    """A drug that is refused "sometimes", or of which one dose is, is still prescribed."""
    if verdict.status != "negated" or not verdict.cues:
        return None
    cues = [sentence.word(cue.first) for cue in verdict.cues]
    near = sentence.norms[max(sentence.first, verdict.cues[0].first - 2) : min(sentence.stop, drug.stop + 3)]
    if sentence.any_of("refusing", cues) and sentence.any_of("at_times", near):
        return Verdict("current", verdict.cues, "missed", _AT_TIMES, missed_doses=True)
    return None


def put_off(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict | None:
    if verdict.status not in DECISIONS or not verdict.cues:
        return None
    if wait := _wait(sentence, drug, verdict):
        status = "planned" if verdict.status == "started" else verdict.status
        return Verdict(status, (*verdict.cues, wait), "before", f"it is to be {verdict.status} at a later date")
    if verdict.status in ENDING and _is_dated_order(sentence, drug, verdict.cues[-1]):
        return Verdict("current", verdict.cues, "conditional", f"it is to be {verdict.status} on certain days")
    first = min(drug.first, verdict.cues[0].first)
    if verdict.status == "started" and (event := _awaited(sentence, drug, verdict)):
        return verdict.hedged(event)._replace(doubt="it is to be started at a later date")
    is_conditional = (
        sentence.word(sentence.first) in sentence.words["condition_leads"]
        and sentence.any_of("orders", (sentence.word(cue.first) for cue in verdict.cues))
        and not sentence.any_of("occasions", sentence.norms[sentence.first : first])
    )
    return verdict.hedged(Hint(sentence.first, sentence.first + 1, "if")) if is_conditional else None


def _awaited(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Hint | None:
    """Find what an order waits for: "after the delivery, resume A", "resume A once it settles" or "on Monday"."""
    words, kinds, cue = sentence.words, sentence.note.kinds, verdict.cues[-1]
    if not sentence.any_of("start_orders", (sentence.word(own.first) for own in verdict.cues)):
        return None
    if sentence.word(sentence.first) in words["awaiting"]:
        is_now = sentence.any_of("occasions", sentence.norms[sentence.first : min(drug.first, cue.first)])
        return None if is_now else Hint(sentence.first, sentence.first + 1, "later")
    for at in range(max(drug.stop, cue.stop), sentence.stop - 1):
        word, is_next_loose = sentence.norms[at], bool(sentence.loose(at + 1, at + 2))
        is_event = word in words["awaiting"] and is_next_loose and kinds[at + 1] in (Kind.PLAIN, Kind.CONDITION)
        if is_event or (word in words["from_day"] and _names_day(sentence, at + 1)):
            return Hint(at, at + 1, "later")
        if sentence.loose(at, at + 1) and word not in words["order_words"]:
            break
    return None


def _names_day(sentence: Sentence, at: int) -> bool:
    """A weekday may also be that of a weekly dose."""
    note = sentence.note
    if note.kinds[at] == Kind.WEEKDAY:
        return bool(sentence.loose(at, at + 1)) and Kind.PERIODIC not in note.kinds[sentence.first : sentence.stop]
    return bool(_DATE.match(note.tokens.text_of(at, min(at + _DATE_REACH, sentence.stop))))


def _wait(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Hint | None:
    """Find "resume A in 5 days", "in 2 weeks, start A" and "48 hours after", but not "start A, recheck in 2 weeks"."""
    note, words, cue = sentence.note, sentence.words, verdict.cues[-1]
    first, stop = min(drug.first, verdict.cues[0].first), max(drug.stop, cue.stop)
    is_order = cue.role == "started" and sentence.word(cue.stop - 1)[-2:] not in words["past_endings"]
    for hit in note.hits_within(sentence.first, sentence.stop):
        if hit.label != "duration":
            continue
        lead = sentence.word(hit.first - 1)
        is_interval = lead in words["intervals"] and note.values.get(hit.stop - 1) in ("h", "min")
        is_led = lead in words["delays"] and not is_interval
        if not (is_led or (is_order and is_offset(note, hit) and not is_by_meal(note, hit))):
            continue
        start = hit.first - is_led
        if hit.stop <= first:
            between = sentence.loose(hit.stop, first)
            is_attached = not between or (between == [","] and start == sentence.first)
        else:
            between = sentence.loose(stop, start)
            is_dose = sentence.any_of("dose_nouns", between[-1:]) and not sentence.any_of("clause_joints", between)
            is_attached = is_dose or sentence.all_of("order_words", between)
        if is_attached:
            return Hint(start, hit.stop, "later")
    return None


def _is_dated_order(sentence: Sentence, drug: TokenSpan, cue: Hint) -> bool:
    """Find "A 90 mg bd, stop date 14/06" and "A 5 mg daily, omit at weekends"."""
    if cue.first < drug.first or sentence.word(cue.first) not in sentence.words["stop_orders"]:
        return False
    note, stop = sentence.note, min(cue.stop + _DATE_REACH, sentence.stop)
    words, kinds = sentence.norms[cue.stop : stop], note.kinds[cue.stop : stop]
    if not words or sentence.any_of("until", sentence.norms[cue.first : stop]) or Kind.FOR in kinds:
        return False  # "hold for 3 days" and "hold until Monday" start now
    has_day = Kind.WEEKDAY in kinds or _DATE.search(note.tokens.text_of(cue.stop, stop))
    return bool(has_day) or (sentence.any_of("dates", words) and Kind.DIGITS not in kinds)
