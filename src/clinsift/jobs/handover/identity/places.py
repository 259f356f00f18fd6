"""Beds and rooms."""

from dataclasses import replace

from clinsift.jobs.handover.identity.search import PLACES, Detail, Search
from clinsift.jobs.handover.tags import ROOM
from clinsift.jobs.handover.words.numbers import number_at
from clinsift.jobs.handover.words.transcript import COLON, JOINED, SPACE, STOP, Transcript
from clinsift.learn.features.pairs import TokenSpan


def place_at(search: Search, cue: TokenSpan) -> Detail | None:
    said, at = search.said, search.said.past(cue.stop, "fillers")
    if at >= len(said) or (said.marks[at] == STOP and not said.says(at - 1, "number_signs")):
        return None
    is_paused = not said.runs_on(at) and said.marks[at] != COLON and at not in said.hesitations
    if is_paused and at == cue.stop == cue.first + 1:
        return None
    if (place := _label_at(search, PLACES[cue.label], at)) is None:
        return None
    names_follow = search.names.is_name(place.stop) and said.marks[place.stop] not in (STOP, SPACE) and said.cased
    if _is_elsewhere(said, cue.first) and not names_follow:
        search.taken.update(range(cue.first, place.stop))
        return None
    return replace(place, first=cue.first)


def _label_at(search: Search, kind: str, at: int) -> Detail | None:
    """Read "12", "C" or "C12"."""
    said, letter = search.said, search.said.norms[at].upper()
    if len(letter) != 1 or not letter.isalpha():
        return bare_place(search, kind, at)
    if said.mark(at + 1) == JOINED:
        place = bare_place(search, kind, at + 1)
        return place and replace(place, value=letter + place.value)
    return Detail(kind, at, at + 1, letter) if said.marks[at] != JOINED and _is_letter(said, at) else None


def bare_place(search: Search, kind: str, at: int) -> Detail | None:
    said, number = search.said, number_at(search.said, at)
    if number is None or at in search.taken:
        return None
    value, stop = number
    if not said.runs_on(stop):
        return Detail(kind, at, stop, str(value))
    if said.cue(stop, "years", "years_old") or said.says(stop, "units"):  # "bed twenty four years old"
        return None
    if _is_letter(said, stop):
        return Detail(kind, at, stop + 1, f"{value}{said.norms[stop].upper()}")
    if said.says(stop, "nought") and (last := number_at(said, stop + 1)) and last.value < 10:
        return Detail(kind, at, last.stop, f"{value}0{last.value}")
    rest = number_at(said, stop)
    if rest and not said.cue(rest.stop, "years", "years_old") and (rest.value < 16 or kind == ROOM):
        return Detail(kind, at, rest.stop, f"{value}{rest.value}", doubt="two numbers were run together")
    return Detail(kind, at, stop, str(value))


def _is_elsewhere(said: Transcript, at: int) -> bool:
    """ "Will move to bed 6" and "from bed 2" do not say where the patient is, but "was moved to bed 6" does."""
    is_neighbours = said.says(at - 4, "neighbouring") and said.says(at - 3, "the") and said.says(at - 1, "in")
    if said.follows_phrase(at, "was_in") or (is_neighbours and said.sentence_start(at, 4) == at - 4):
        return True
    if not said.says(at - 1, "elsewhere") or not said.runs_on(at):
        return False
    if any((cue := said.cue(at - size, "onward")) and cue.stop == at for size in (2, 3, 4)):
        # "She is going back to bed 2", but the speaker's "going back to bed 2".
        has_subject = said.runs_on(at - 3) and said.says(at - 4, "being")
        is_walk = said.says(at - 3, "before_back") or (said.says(at - 3, "going") and has_subject)
        return said.says(at - 2, "back") and is_walk
    if said.says(at - 1, "towards") and said.says_before(at, 8, "moved"):
        return said.says_before(at, 8, "not_yet")
    is_heading = said.marks[at - 1] == STOP or at == 1 or said.says(at - 2, "handover")
    return not (said.says(at - 1, "for") and is_heading)


def _is_letter(said: Transcript, at: int) -> bool:
    """Whether this is the "B" of "bed 4 B" and not an article or an initial."""
    if not said.says(at, "place_letters"):
        return False
    if said.marks[at] == JOINED or not said.runs_on(at + 1):
        return True
    if said.says(at, "articles"):
        return said.says(at + 1, "after_place") or said.says(at + 1, "titles")
    return said.marks[at + 1] == SPACE
