"""The fields of an event that follow from its dates and its name, and what a stop date means for its status."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date

from clinsift.core import DATE_ORDER
from clinsift.io.exports.dates import read_date
from clinsift.jobs.medications.history.dates import (
    DAY,
    FUTURE,
    PAST,
    UNKNOWN,
    Setting,
    is_fragment,
    is_on_calendar,
    resolve,
    says_until,
    side_of,
)
from clinsift.jobs.medications.history.product import ingredient_doses, release_of, salt_of
from clinsift.jobs.medications.history.remarks import REACH, roles_of, tense_at
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.records import TAKING, MedicationEvent, When
from clinsift.jobs.medications.status.cues import ENDING, UNCUED, Verdict
from clinsift.learn.features.pairs import TokenSpan

ENDS_LATER = {"stopped": "it is to be stopped at a later date", "held": "it is to be held at a later date"}

_DECIDED = 0.7  # the least score of a date that a verb or a range ties to its drug
_NEAR = 500  # characters
_RUN_ON = 4  # tokens


def with_stops_heeded(scene: Scene, linked: Linked, verdicts: Mapping[int, Verdict]) -> dict[int, Verdict]:
    """A drug whose stop lies ahead is still taken, and one whose stop has passed is not."""
    revised, pending = dict(verdicts), {}
    for drug, at in _stops(scene, linked):
        verdict, side = verdicts[drug], _side(scene.note, scene.spans[at], verdicts[drug].status)
        if verdict.status in ENDING and side == FUTURE:
            revised[drug] = verdict._replace(status="current", doubt=ENDS_LATER[verdict.status])
            pending[scene.names[scene.spans[drug]].identity] = ENDS_LATER[verdict.status]
            for restart in _later_starts(scene, linked[drug], at):  # it would read as the start of the use
                del linked[drug][restart]
        elif verdict.status in ("current", "started") and side == PAST and _is_final(scene, linked[drug], at):
            revised[drug] = verdict._replace(status="past", doubt="its stop date has passed")
        elif TAKING[verdict.status] and _may_have_ended(scene.note, scene.spans[at], verdict.status, side):
            revised[drug] = verdict._replace(doubt=verdict.doubt or "it reads as taken, yet has a stop date")
    for drug in scene.drugs if pending else ():  # its other mentions were ended by that stop alone
        doubt = pending.get(scene.names[scene.spans[drug]].identity)
        if doubt and revised[drug].status in ENDING and not _has_ending_cue(revised[drug]):
            revised[drug] = revised[drug]._replace(status="current", doubt=doubt)
    return revised


def _may_have_ended(note: Note, stop: TokenSpan, status: str, side: int) -> bool:
    """ "Until" a day is the end of a course, unlike "until 2021". A changed drug's other stops are of its old dose."""
    text = note.tokens.text_of(stop.first, stop.stop)
    day = resolve(text, note.language, Setting(None, "dmy", UNKNOWN)) or ""  # only if it has a year
    is_ahead = side == FUTURE and (not day or bool(note.document.meta.get("date")))
    return not is_ahead and (0 < len(day) < DAY if says_until(text, note.language) else status != "changed")


def _stops(scene: Scene, linked: Linked) -> list[tuple[int, int]]:
    stops = {at for at, span in enumerate(scene.spans) if span.label == "stop"}
    return [(drug, at) for drug in scene.drugs for at in sorted(stops & linked[drug].keys())] if stops else []


def _has_ending_cue(verdict: Verdict) -> bool:
    return verdict.rule not in UNCUED and any(cue.role in ENDING for cue in verdict.cues)


def _is_final(scene: Scene, attributes: Mapping[int, float], stop: int) -> bool:
    """Whether the stop is plain, and no start or order to resume follows it."""
    note, end = scene.note, scene.spans[stop].stop
    later = roles_of(note.language).find(note.tokens.norms, end, min(end + REACH, note.sentence_bounds(end - 1)[1]))
    is_resumed = _later_starts(scene, attributes, stop) or any(role in ("begin", "began") for *_, role in later)
    return attributes[stop] >= _DECIDED and not is_resumed


def _later_starts(scene: Scene, attributes: Iterable[int], stop: int) -> list[int]:
    return [at for at in attributes if scene.spans[at].label == "start" and scene.spans[at] > scene.spans[stop]]


def _side(note: Note, stop: TokenSpan, status: str) -> int:
    """The "until Friday" of a pause is when it ends."""
    text, verb = note.tokens.text_of(stop.first, stop.stop), tense_at(note, stop.first)
    if status in ENDING and (verb == PAST or says_until(text, note.language)):
        return UNKNOWN
    return side_of(text, note.language, _setting(note, text, verb, PAST if verb else UNKNOWN))


def with_details(event: MedicationEvent, note: Note, drug: TokenSpan) -> MedicationEvent:
    details = {
        "salt": salt_of(note, drug, event.ingredients),
        "release": release_of(note, drug),
        "ingredient_doses": ingredient_doses(event, note.language),
        **(_dates(event, note, drug) if event.start or event.stop else {}),
    }
    changed = {name: value for name, value in details.items() if value != getattr(event, name)}
    return replace(event, **changed) if changed else event  # type: ignore[arg-type]


def _dates(event: MedicationEvent, note: Note, drug: TokenSpan) -> dict[str, When | None]:
    """Each end of a range completes the other: "с 1 по 7 марта", "from 12/28 to 1/3"."""
    start = event.start and _dated(event.start, note, drug, _start_tense(event))
    is_until = bool(event.stop and says_until(event.stop.text, note.language))
    stop = event.stop and _dated(event.stop, note, drug, _stop_tense(event, is_until))
    if start and stop and not (start.date and stop.date):
        stop = stop if stop.date else _near(stop, note, _day(start))
        if not start.date and (last := _day(stop)) and (day := start.text.split()[-1]).isdecimal():
            start = When(start.text, str(last.replace(day=int(day)))) if 0 < int(day) < last.day else start
    return {"start": start, "stop": stop}


def _day(when: When) -> date | None:
    return date.fromisoformat(when.date) if when.date and len(when.date) == DAY else None


def _near(when: When, note: Note, day: date | None) -> When:
    setting = _setting(note, when.text, UNKNOWN, UNKNOWN)
    setting = setting._replace(today=day, tense=FUTURE) if day else setting
    return (
        When(when.text, resolve(when.text, note.language, setting))
        if is_on_calendar(when.text, note.language)
        else when
    )


def _setting(note: Note, text: str, verb: int, tense: int) -> Setting:
    """The `verb` beside a date knows its side of the note better than the drug's status, which gives the `tense`."""
    meta = note.document.meta
    order = meta.get(DATE_ORDER)
    if verb == FUTURE:  # a list may say "start 11/20" of a day long past
        tense = UNKNOWN if tense == PAST and is_on_calendar(text, note.language) else FUTURE
    if (verb, tense) == (PAST, FUTURE) and not (says_until(text, note.language) or is_on_calendar(text, note.language)):
        tense = PAST  # "was resumed in 2 weeks" counts from another day
    return Setting(read_date(meta.get("date"), order).day, order, tense or verb)


def _dated(when: When, note: Note, drug: TokenSpan, tense: int) -> When | None:
    place = _place(when.text, note, drug)
    setting = _setting(note, when.text, tense_at(note, place[0]) if place else UNKNOWN, tense)
    texts = _run_on(when.text, note, *place) if place else [when.text]
    readings = (When(text, resolve(text, note.language, setting)) for text in texts)
    is_whole = when.text in texts and not is_fragment(when.text, note.language)
    return next((own for own in readings if own.date), When(when.text) if is_whole else None)


def _place(text: str, note: Note, drug: TokenSpan) -> tuple[int, int] | None:
    tokens, here = note.tokens, note.tokens.starts[drug.first]
    places = tokens.text.find(text, here, here + _NEAR), tokens.text.rfind(text, max(here - _NEAR, 0), here)
    start = min((at for at in places if at >= 0), key=lambda at: abs(at - here), default=None)
    return None if start is None else tokens.covering(start, start + len(text))


def _run_on(text: str, note: Note, first: int, stop: int) -> list[str]:
    """The words with those that may complete them, longest first: "in June" alone would lose the 2019 behind it."""
    last = min(stop + _RUN_ON, note.sentence_bounds(stop - 1)[1])
    ends = [end for end in range(last, stop, -1) if _may_end(note, end)]
    is_amount = text.isdecimal() and note.kinds[stop : stop + 1] in (Kind.PERIOD, Kind.UNIT)  # "2000 days"
    return [note.tokens.text_of(first, end) for end in ends] + ([] if is_amount else [text])


def _may_end(note: Note, end: int) -> bool:
    """A date runs on only to a year, and not to the 2000 of "2000 units"."""
    word, following = note.tokens.norms[end - 1], note.kinds[end : end + 1]
    is_year = word.isdecimal() and (len(word) == 4 or note.tokens.norms[end - 2] == "/")
    return (is_year and following != Kind.UNIT) or note.kinds[end - 1] == Kind.PERIOD


def _start_tense(event: MedicationEvent) -> int:
    if event.status == "planned":
        return FUTURE
    if event.status in ("current", "past") or event.phase in ("home", "inpatient"):
        return PAST if event.status != "held" else UNKNOWN
    return UNKNOWN


def _stop_tense(event: MedicationEvent, is_until: bool) -> int:
    if event.status == "changed" and not is_until:  # the day on which the old dose ended
        return _start_tense(event)
    if event.taking or event.status == "planned" or (is_until and event.status == "held"):
        return FUTURE
    return PAST if event.status == "past" or event.phase in ("home", "inpatient") else UNKNOWN
