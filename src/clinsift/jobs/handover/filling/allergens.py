"""Lists of what a patient is allergic to."""

from typing import NamedTuple

from clinsift.jobs.handover.words.transcript import COMMA, STOP, Transcript

_MAYBE_MEDICINE = "may be a medicine, not an allergy"
_MAX_LIST_WORDS = 30


class Item(NamedTuple):
    first: int
    stop: int
    doubt: str


def named_before(said: Transcript, stop: int) -> list[Item]:
    """Read "a penicillin and latex allergy"."""
    found, at = list[Item](), stop - 1
    while said.runs_on(at + 1) and _is_allergen(said, at) and len(found) < _MAX_LIST_WORDS:
        found.append(Item(at, at + 1, _MAYBE_MEDICINE if found else ""))
        if not (said.says(at - 1, "and") or said.says(at - 1, "or")):
            break
        at -= 2
    return found[::-1]


def listed_from(said: Transcript, at: int, limit: int, *, sure: bool = False) -> list[Item]:
    """Where the cue is `sure`, an item need not be a known allergen."""
    limit, found, is_joined = min(limit, at + _MAX_LIST_WORDS), list[Item](), True
    while at < limit and (said.marks[at] != STOP or is_list_item(said, at)):
        is_joined |= said.marks[at] == STOP
        if said.says(at, "in_lists") or said.says(at, "fillers"):
            at, is_joined = at + 1, is_joined or said.says(at, "list_joiners")
        elif found and (said.says(at, "reactions") or said.says(at, "reaction_leads")):
            at, is_joined = at + 1, False
        else:
            is_joined |= said.marks[at] == COMMA
            if not (_is_allergen(said, at) or (sure and is_joined and _may_open_item(said, at, is_first=not found))):
                break
            if (item := _item_at(said, at, limit, is_first=not found, is_joined=is_joined)) is None:
                break
            found.append(item)
            at, is_joined = item.stop, False
    return found


def reaction_after(said: Transcript, at: int, limit: int) -> tuple[int, int] | None:
    """Read the "rash and hives" of "penicillin, which gives her a rash and hives"."""
    reactions = list[int]()
    while at < limit and said.marks[at] != STOP and said.says(at, "in_reactions"):
        if reactions and said.marks[at] == COMMA:
            break
        reactions += [at] * said.says(at, "reactions")
        at += 1
    return (reactions[0], reactions[-1] + 1) if reactions else None


def is_list_item(said: Transcript, at: int) -> bool:
    """Whether an allergen with at most its reaction follows a semicolon or a bullet."""
    is_bare = not said.runs_on(at + 1) or said.says(at + 1, "reactions")
    return said.between(at).strip().endswith((";", "-", "•", "*")) and is_bare and _is_allergen(said, at)


def _may_open_item(said: Transcript, at: int, *, is_first: bool) -> bool:
    is_plain = not said.concepts[at] and not said.says(at, "never_names") and said.norms[at].isalpha()
    return is_plain or (is_first and said.runs_on(at + 1) and _is_allergen(said, at + 1))


def _item_at(said: Transcript, at: int, limit: int, *, is_first: bool, is_joined: bool) -> Item | None:
    """Return None where the list has ended, and this opens a clause: "allergic to latex, warfarin is on hold"."""
    stop = at + 1
    while stop < limit and said.runs_on(stop) and _continues(said, at, stop):
        stop += 1
    has_dose = said.norm(stop).isdigit() and said.runs_on(stop)
    opens_clause = not is_first and (has_dose or said.next_concept(stop) in ("given>", "frequency", "route", "copula"))
    if opens_clause and not (_is_allergen(said, at) and said.says(at - 1, "and")):
        return None
    if not any(_is_allergen(said, word) for word in range(at, stop)):
        return Item(at, stop, "not a known allergen: check the word")
    return Item(at, stop, _MAYBE_MEDICINE if opens_clause or not (is_first or is_joined) else "")


def _continues(said: Transcript, first: int, at: int) -> bool:
    """Whether this word is part of the same item, as in "sulfa drugs", "contrast dye" or "tranexamic acid"."""
    is_one_name = said.says(at, "allergen_tails") or tuple(said.norms[first : at + 1]) in said.vocabulary.lexicon.terms
    return is_one_name or (not _is_allergen(said, at - 1) and _is_allergen(said, at))


def names_drug(said: Transcript, at: int) -> bool:
    return said.concepts[at : at + 1] == ["drug"] or (said.norm(at),) in said.vocabulary.lexicon.terms


def _is_allergen(said: Transcript, at: int) -> bool:
    return names_drug(said, at) or said.says(at, "allergens")
