"""Details that the speaker corrects, takes back or leaves in doubt."""

from dataclasses import replace

from clinsift.jobs.handover.identity.places import bare_number, place_at
from clinsift.jobs.handover.identity.search import NAME, PLACES, Detail, Search
from clinsift.jobs.handover.numbers import number_at
from clinsift.jobs.handover.tags import CLINICIAN, DOCTOR

_DENIAL_REACH = 40


def keep(search: Search, detail: Detail | None, cue_start: int | None = None) -> None:
    if detail is None:
        return
    first = detail.first if cue_start is None else cue_start
    while corrected := _correction(search, detail):
        detail = corrected
    search.taken.update(range(first, detail.stop))
    search.details.append(detail)
    search.reach.append((first, detail.stop))


def _correction(search: Search, detail: Detail) -> Detail | None:
    """Read "bed four, sorry, bed five" as bed five."""
    transcript, at, is_sure, is_hinted = search.transcript, detail.stop, False, False
    while at < detail.stop + 8:
        if (cue := search.cue_at.get(at)) and cue.label == "correction":
            at, is_sure = cue.stop, True
        elif transcript.norm(at) in search.words["in_corrections"] or transcript.norm(at) in search.words["fillers"]:
            is_hinted |= transcript.norms[at] in ("no", "or") or transcript.norms[at] in search.words["fillers"]
            at += 1
        else:
            break
    if not (is_sure or is_hinted) or at >= len(transcript) or detail.kind == CLINICIAN:
        return None
    between = transcript.norms[detail.stop : at]
    doubt = "" if is_sure or "no" in between else "two values were given"
    cue, new = search.cue_at.get(at), None
    if detail.kind in (NAME, DOCTOR):
        start = cue.stop if cue and cue.label == "under" and detail.kind == DOCTOR else at
        is_doctor = transcript.norm(start) in search.words["doctor_titles"]
        if (not doubt or is_doctor) and (detail.kind == DOCTOR or not is_doctor):
            new = search.person(detail.kind, start, anchored=False)
            if new and detail.kind == NAME and new.stop - new.body < detail.stop - detail.body:
                doubt = "part of the name was corrected"
    elif cue and PLACES.get(cue.label) == detail.kind:
        new = place_at(search, cue)
    elif not doubt or "or" in between:
        new = bare_number(search, detail.kind, at)
    return new and replace(new, doubt=doubt if new.value != detail.value else new.doubt)


def is_taken_back(search: Search, detail: Detail, following: Detail | None) -> bool:
    if following is None or following.kind != detail.kind:
        return False
    at = detail.stop + (search.transcript.norm(detail.stop) == "no")
    if (cue := search.cue_at.get(at)) and cue.label == "correction":
        return following.first - cue.stop <= 1
    return detail.stop < at == following.first


def doubt_about(search: Search, detail: Detail) -> str:
    if _is_denied(search, detail):
        return "the speaker corrected this"
    if detail.kind == NAME and search.names.may_be_inverted(detail.body, detail.stop):
        return "the last name may have been said first"
    return detail.doubt


def _is_denied(search: Search, detail: Detail) -> bool:
    """Whether "she's 42, not 41" or "Hill, not Hall" follows."""
    transcript = search.transcript
    for at in range(detail.stop, min(detail.stop + _DENIAL_REACH, len(transcript) - 1)):
        if transcript.norms[at] == "not":
            cue = search.cue_at.get(at + 1)
            start = cue.stop if cue and PLACES.get(cue.label) == detail.kind else at + 1
            start += transcript.norm(start) in search.vocabulary.titles
            number = number_at(transcript, start, search.vocabulary.numbers)
            said = str(number.value) if number else transcript.norm(start)
            if said in detail.value.lower().split() and not (number and start in search.taken):
                return True
    return False
