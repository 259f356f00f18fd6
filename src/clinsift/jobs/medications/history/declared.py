"""The changes that a note declares: by the title of a list ("STOP taking these medications"), or in an entry."""

from collections.abc import Container, Iterator

from clinsift.jobs.medications.note import Declared, Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.side_words import side_words
from clinsift.jobs.medications.reading.titles import LONGEST_TITLE, named_change
from clinsift.jobs.medications.records import Change
from clinsift.terms.term import Term
from clinsift.text.sentences import line_breaks

Ingredients = frozenset[str]

_ALIAS_REACH, _LONGEST_ENTRY = 4, 200  # tokens


def drugs_within(note: Note, first: int, stop: int) -> list[Ingredients]:
    terms = (note.values.get(at) for at in range(first, min(stop, first + _LONGEST_ENTRY)))
    return [frozenset(term.ingredients) for term in terms if isinstance(term, Term) and term.ingredients]


def places_of(name: str, note: Note) -> Iterator[int]:
    """The tokens that are in this list of words."""
    return note.tokens.places(side_words(note.language)[name])


def aliases(note: Note) -> set[tuple[str, ...]]:
    """The first words of the names that only repeat an entry's drug: "Commonly known as: ELIQUIS"."""
    places = (note.kinds.find(Kind.DRUG, at, at + _ALIAS_REACH) for at in places_of("alias", note))
    return {(note.tokens.norms[at],) for at in places if at >= 0}


def declared_changes(note: Note, sent_home: Container[Ingredients]) -> dict[Ingredients, set[Declared]]:
    """An entry's own words count only for the drugs at discharge: "(new)" may also stand in a home list."""
    found: dict[Ingredients, set[Declared]] = {}
    for drug, change in _titled(note):
        found.setdefault(drug, set()).add(change)
    for drug, change in _tagged(note):
        if drug in sent_home or drug in found:  # "changed" may title every kind of change
            found[drug] = found.get(drug, set()) - {"changed"} | {change}
    return found


def _titled(note: Note) -> Iterator[tuple[Ingredients, Declared]]:
    for first, stop, title in note.titled:
        if title.change:
            further = _after_commas(note, first, stop) if first == title.stop + 1 else ()
            yield from ((drug, title.change) for drug in (*drugs_within(note, first, stop)[:1], *further))


def _after_commas(note: Note, first: int, stop: int) -> Iterator[Ingredients]:
    """The further entries of a line, without a drug that a remark names: "Started: apixaban instead of warfarin"."""
    for at in range(first, stop):
        yield from drugs_within(note, at + 1, min(at + 2, stop)) if note.tokens.norms[at] in ",;" else ()


def _tagged(note: Note) -> Iterator[tuple[Ingredients, Change]]:
    """Read "Zocor 20 mg (new)" and "warfarin - no change" in a list, and "New medications include ..."."""
    norms, words = note.tokens.norms, side_words(note.language)
    for at in places_of("newly", note):
        if words["none"].isdisjoint(norms[max(at - 2, 0) : at]) and words["changes"].isdisjoint(norms[at + 1 : at + 2]):
            if note.kinds[at + 1 : at + 2] == Kind.MEDICINE:
                yield from ((drug, "new") for drug in drugs_within(note, at, note.sentence_bounds(at)[1]))
            elif note.kinds[at + 1 : at + 2] != Kind.CONDITION:
                yield from ((drug, "new") for drug in _entry_before(note, at))
    for at in places_of("own", note):
        if norms[at - 1] == "(" and note.kinds[at + 1 : at + 2] == Kind.MEDICINE:  # "(home med)"
            yield from ((drug, "unchanged") for drug in drugs_within(note, max(at - 8, 0), at)[-1:])
    for at in note.tokens.places(words["altered"] | words["kept"] | words["revision"]):
        is_last = not any(map(str.isalnum, norms[at + 1 : min(note.sentence_bounds(at)[1], at + LONGEST_TITLE)]))
        if change := is_last and named_change(norms[max(at - 2, 0) : at + 1], words):
            yield from ((drug, change) for drug in _entry_before(note, at))


def _entry_before(note: Note, at: int) -> set[Ingredients]:
    """The drug of the list entry that this token is in, if it names only one."""
    if note.sections[note.sentence_of(at)].kind != "medication":
        return set()
    earlier = range(at, max(at - _LONGEST_ENTRY, 0), -1)
    drugs = set(drugs_within(note, next((own for own in earlier if line_breaks(note.tokens.gaps[own])), at), at))
    return drugs if len(drugs) == 1 else set()
