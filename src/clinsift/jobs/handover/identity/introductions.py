"""Names, ages and beds that only their place in an introduction gives away."""

from clinsift.jobs.handover.identity.ages import may_be_age
from clinsift.jobs.handover.identity.corrections import keep
from clinsift.jobs.handover.identity.places import bare_number
from clinsift.jobs.handover.identity.search import NAME, Detail, Search
from clinsift.jobs.handover.tags import AGE, BED, CLINICIAN, ROOM

_INTRODUCTION_WORDS = 16


def find_introductions(search: Search) -> None:
    """Names and bare ages stand next to other details, after an opening phrase or at the start of a sentence."""
    transcript = search.transcript
    anchors = [span for span, found in zip(search.reach, search.details, strict=True) if found.kind != CLINICIAN]
    for cue in transcript.cues:
        is_called = cue.label == "nickname" and search.is_glue(transcript.norm(cue.first - 1))
        if is_called or cue.label in ("naming", "new_patient", "onward"):
            _grow(search, search.past_glue(cue.stop), anchored=cue.label == "new_patient")
    for first, stop in sorted(anchors):
        _grow(search, search.past_glue(stop), anchored=True)
        _grow_back(search, first)
    _grow(search, search.past_glue(int(transcript.norm(0).isdecimal())), anchored=False)
    for at in [at for at, norm in enumerate(transcript.norms) if norm == "b" and transcript.opens_line(at)]:
        if transcript.norm(at + 1).isdecimal():  # "B7 Tom Baker"
            _grow(search, at + 2, anchored=False)
    for at in search.names.full_name_starts():
        if at not in search.taken and not search.is_others(at, 3):
            _grow(search, at, anchored=False)


def find_numbered_lines(search: Search) -> None:
    """A ward list may give the bed only as the "4." or "B4" that opens an introduction."""
    transcript, details = search.transcript, list(search.details)
    for number, detail in enumerate(details):
        at = search.past_glue(detail.first - 1, -1)
        first = at - (transcript.norm(at - 1) == "b")
        digits = transcript.norm(at)
        if not digits.isdecimal() or len(digits) > 2 or at in search.taken or detail.kind not in (NAME, ROOM):
            continue
        nearby = [other for other in details[number : number + 5] if other.first < at + _INTRODUCTION_WORDS]
        if transcript.opens_line(first) and not any(other.kind == BED for other in nearby):
            keep(search, Detail(BED, first, at + 1, str(int(digits)), doubt="taken from the number before the name"))


def _grow(search: Search, at: int, *, anchored: bool) -> None:
    """Take a name, a bare age, or both, from here on."""
    for _ in range(2):
        if at >= len(search.transcript) or at in search.taken:
            return
        age = bare_number(search, AGE, at) if anchored and may_be_age(search, at) else None
        found = age or search.person(
            NAME, at, anchored=anchored and search.transcript.norm(at - 1) not in ("with", "of", "on")
        )
        if found is None or (found.kind == NAME and search.is_others(at, 3)):
            return
        keep(search, found)
        at, anchored = search.past_glue(search.details[-1].stop), True


def _grow_back(search: Search, first: int) -> None:
    transcript = search.transcript
    for _ in range(2):
        last = search.past_glue(first - 1, -1)
        if last < 0 or last in search.taken:
            return
        unit = search.cue_at.get(last)
        age = search.number_before(
            last if unit and unit.label == "years" else last + 1 - (transcript.norms[last] in ("m", "f"))
        )
        if age:
            # A number before "bed 5" may be the last patient's pulse, unless a name stands before it.
            name_last = search.past_glue(age[0] - 1, -1)
            is_named = name_last >= 0 and search.names.run_to(name_last + 1) <= name_last
            is_named = is_named or transcript.norms[first] == "under"
            is_list_number = transcript.opens_line(age[0]) and search.names.is_name(first)
            if is_list_number or not ((is_named or age[0] <= 1) and may_be_age(search, age[0])):
                return
            first, found = age[0], bare_number(search, AGE, age[0])
        else:
            first = search.names.run_to(last + 1)
            lead = next(
                (at for at in (first - 1, first - 2) if (cue := search.cue_at.get(at)) and cue.label == "nickname"),
                None,
            )
            if lead is not None and not search.is_glue(transcript.norm(lead - 1)):  # "known as Bob, bed 4"
                return
            if first > last or search.is_others(first, 3):
                return
            found = Detail(NAME, first, last + 1, search.names.value(first, last + 1), first)
        keep(search, found)
