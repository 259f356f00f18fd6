"""Details that the speaker corrects, takes back or leaves in doubt."""

from dataclasses import replace

from clinsift.jobs.handover.entries import CORRECTED
from clinsift.jobs.handover.identity.ages import bare_age
from clinsift.jobs.handover.identity.places import bare_place, place_at
from clinsift.jobs.handover.identity.search import NAME, PLACES, Detail, Search
from clinsift.jobs.handover.tags import AGE, CLINICIAN, DOCTOR
from clinsift.jobs.handover.words.numbers import number_at
from clinsift.jobs.handover.words.transcript import Transcript
from clinsift.learn.features.pairs import TokenSpan

_SLIP_REACH = 8
_DENIAL_REACH = 40


def keep(search: Search, detail: Detail | None, cue_start: int | None = None) -> None:
    if detail is None:
        return
    first = detail.first if cue_start is None else cue_start
    while detail.kind != CLINICIAN and (corrected := _correction(search, detail)):
        detail = corrected
    search.taken.update(range(first, detail.stop))
    search.details.append(detail)
    search.reach.append((first, detail.stop))


def _correction(search: Search, detail: Detail) -> Detail | None:
    """Read "bed four, sorry, bed five" as bed five."""
    said, new = search.said, None
    at, is_sure = _past_slip(said, detail.stop)
    if at >= len(said) or not (is_sure or said.says_any(detail.stop, at, "slip_hints") or at in said.hesitations):
        return None
    doubt = "" if is_sure or said.says_any(detail.stop, at, "no") else "two values were given"
    if detail.kind in (NAME, DOCTOR):
        new = _corrected_name(search, detail, at, is_sure=not doubt)
        if new and detail.kind == NAME and new.stop - new.body < detail.stop - detail.body:
            doubt = "part of the name was corrected"
    elif cue := _place_cue(said, at, detail):
        new = place_at(search, cue)
    elif not doubt or said.says_any(detail.stop, at, "or"):
        new = bare_age(search, at) if detail.kind == AGE else bare_place(search, detail.kind, at)
    return new and replace(new, doubt=doubt if new.value != detail.value else new.doubt)


def _past_slip(said: Transcript, first: int) -> tuple[int, bool]:
    """Pass over "um, no, sorry, it's", and say whether a plain correction was among those words."""
    at, is_sure = first, False
    while at < first + _SLIP_REACH:
        if cue := said.cue(at, "correction"):
            at, is_sure = cue.stop, True
        elif said.says(at, "in_corrections") or said.says(at, "fillers"):
            at += 1
        else:
            break
    return at, is_sure


def _corrected_name(search: Search, detail: Detail, at: int, *, is_sure: bool) -> Detail | None:
    if detail.kind == DOCTOR and (cue := search.said.cue(at, "under")):
        at = cue.stop
    fits = detail.kind == DOCTOR if search.said.says(at, "doctor_titles") else is_sure
    return search.person(detail.kind, at, anchored=False) if fits else None


def _place_cue(said: Transcript, at: int, detail: Detail) -> TokenSpan | None:
    cue = said.cue(at, *PLACES)
    return cue if cue and PLACES[cue.label] == detail.kind else None


def is_taken_back(said: Transcript, detail: Detail, following: Detail | None) -> bool:
    if following is None or following.kind != detail.kind:
        return False
    at = detail.stop + said.says(detail.stop, "no")
    if cue := said.cue(at, "correction"):
        return following.first - cue.stop <= 1
    return detail.stop < at == following.first


def doubt_about(search: Search, detail: Detail) -> str:
    if _is_denied(search, detail):
        return CORRECTED
    if detail.kind == NAME and search.names.may_be_inverted(detail.body, detail.stop):
        return "the last name may have been said first"
    return detail.doubt


def _is_denied(search: Search, detail: Detail) -> bool:
    """Whether "she's 42, not 41" or "Hill, not Hall" follows."""
    said = search.said
    for at in said.places_of("not", detail.stop, detail.stop + _DENIAL_REACH):
        start = cue.stop if (cue := _place_cue(said, at + 1, detail)) else at + 1
        start += said.says(start, "titles")
        number = number_at(said, start)
        denied = str(number.value) if number else said.norm(start)
        if denied in detail.value.lower().split() and not (number and start in search.taken):
            return True
    return False
