"""Rules for allergies, where a missed or misread word matters most."""

from collections.abc import Iterator, Sequence

from clinsift.jobs.handover.entries import CORRECTED, UNSURE, Entry
from clinsift.jobs.handover.filling import allergens
from clinsift.jobs.handover.filling.allergens import Item
from clinsift.jobs.handover.filling.context import is_about_relative, qualifier_before
from clinsift.jobs.handover.records import LISTED, NONE_KNOWN, UNKNOWN, AllergyStatus, overall_status
from clinsift.jobs.handover.tags import ALLERGY
from clinsift.jobs.handover.words.transcript import COLON, STOP, Transcript
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.context import Hint

ALLERGY_CUES = frozenset({"no_allergy", "unknown_allergy", "allergic_to", "allergy"})

Found = Iterator[tuple[Entry, str]]  # each with the allergy status that it shows

NO_ALLERGIES, NO_DRUG_ALLERGIES = "no known allergies", "no known drug allergies"
_RELATIVE_REACH = 5
UNNAMED = "not established"


def read_allergies(said: Transcript, stretches: Sequence[tuple[int, int]]) -> tuple[list[Entry], AllergyStatus]:
    """Return one patient's entries and allergy status."""
    cues = ((cue, stop) for first, stop in stretches for cue in said.cues_in(first, stop, *ALLERGY_CUES))
    own = [(cue, limit) for cue, limit in cues if not is_about_relative(said, cue.first, _RELATIVE_REACH)]
    found = [item for cue, limit in own for item in _Statement(said, cue, limit).read()]
    overall = overall_status({status for _, status in found})
    for entry, status in found:
        if is_about_relative(said, entry.first):
            entry.review.append("may be about a relative")
        if overall == LISTED and status == NONE_KNOWN:
            entry.review.append("an allergy is also named")
    # Beside a named allergy, "her allergy band is on" adds nothing.
    return [entry for entry, _ in found if overall != LISTED or entry.value != UNNAMED], overall


def _entry(first: int, stop: int, value: str, doubt: str = "") -> Entry:
    return Entry(ALLERGY, first, stop, value, review=[doubt] if doubt else [])


class _Statement:
    """What is said around one cue, in a stretch that stops at `limit`."""

    def __init__(self, said: Transcript, cue: TokenSpan, limit: int) -> None:
        self.said, self.cue, self.limit = said, cue, limit
        is_list = cue.stop < limit and cue.label != "no_allergy" and allergens.is_list_item(said, cue.stop)
        self.goes_on = is_list or (cue.stop < limit and said.marks[cue.stop] != STOP)
        self.has_object = self.goes_on and said.says(cue.stop, "to")
        self.is_doubted = said.says_before(cue.first, 6, "doubts") or said.between(cue.first).endswith("?")
        self.is_unsure = self.is_doubted or said.says_before(cue.first, 6, "asking")

    def read(self) -> Found:
        said, cue = self.said, self.cue
        if cue.label == "no_allergy" and (exceptions := self._exceptions()):
            yield from ((_entry(first, stop, said.text_of(first, stop)), LISTED) for first, stop, _ in exceptions)
        elif cue.label == "no_allergy" and not self.has_object:
            value = NO_DRUG_ALLERGIES if said.says_any(cue.first, cue.stop, "drugs_only") else NO_ALLERGIES
            doubt, status = (UNSURE, UNKNOWN) if self.is_doubted else ("", NONE_KNOWN)
            yield _entry(cue.first, cue.stop, value, doubt), status
        elif (items := self._items()) is not None:
            qualifier = qualifier_before(said, min(cue.first, items[0].first) if items else cue.first)
            if self._is_denied(qualifier):
                yield from self._denied(items, qualifier)
            else:
                yield from self._listed(items) if items else [self._unnamed()]

    def _exceptions(self) -> list[Item]:
        """The morphine of "no allergies except morphine"."""
        places = self.said.places_of("exceptions", self.cue.stop, min(self.cue.stop + 2, self.limit))
        return allergens.listed_from(self.said, places[0] + 1, self.limit) if places and self.goes_on else []

    def _items(self) -> list[Item] | None:
        """Return None where no allergy is meant, as in "sensitive to light" or "reacts to voice"."""
        said, cue, is_heading = self.said, self.cue, self.said.mark(self.cue.stop) == COLON
        if cue.label == "allergy" and not is_heading and (items := allergens.named_before(said, cue.first)):
            return items
        if cue.label == "unknown_allergy" or not self.goes_on:
            return []
        is_explicit = said.says_any(cue.first, cue.stop, "allergy_words")
        sure = is_explicit and (cue.label == "allergic_to" or is_heading)
        items = allergens.listed_from(said, cue.stop + self.has_object, self.limit, sure=sure)
        return items if items or is_explicit else None

    def _is_denied(self, qualifier: Hint | None) -> bool:
        said, cue = self.said, self.cue
        is_negated = qualifier is not None and said.says_any(qualifier.first, qualifier.stop, "negations")
        is_denied = is_negated or said.follows_phrase(cue.first, "no_other") or cue.label == "no_allergy"
        return is_denied and not self.is_unsure

    def _denied(self, items: list[Item], qualifier: Hint | None) -> Found:
        cue = self.cue
        if items:  # "not allergic to penicillin" says nothing of other allergies
            first = min(cue.first, items[0].first, (qualifier or cue).first)
            yield self._ruled_out(first, max(cue.stop, items[-1].stop), items[0].first, items[-1].stop)
        elif qualifier is not None and not self.said.says_before(cue.first, 2, "other"):
            yield _entry(qualifier.first, cue.stop, NO_ALLERGIES), NONE_KNOWN

    def _ruled_out(self, first: int, stop: int, *allergen: int) -> tuple[Entry, str]:
        return _entry(first, stop, "not allergic to " + self.said.text_of(*allergen)), UNKNOWN

    def _listed(self, items: list[Item]) -> Found:
        said, cue = self.said, self.cue
        if corrected := self._after_correction(items[-1].stop):
            items = [item._replace(doubt=CORRECTED) for item in items + corrected]
        for item in items:
            first = min(item.first, cue.first) if item is items[0] else item.first
            stop = max(item.stop, cue.stop) if item is items[-1] else item.stop
            entry = _entry(first, stop, said.text_of(item.first, item.stop), self._doubt() or item.doubt)
            if reaction := allergens.reaction_after(said, stop, self.limit):
                entry.reaction, entry.stop = said.text_of(*reaction), reaction[1]
            elif said.says(cue.first, "reactions"):
                entry.reaction = said.norms[cue.first]
            yield entry, LISTED
        at = items[-1].stop + said.says(items[-1].stop, "but")
        if said.says(at, "not") and said.marks[at] != STOP:  # "but not to penicillin"
            for first, stop, _ in allergens.listed_from(said, at + 1, self.limit):
                yield self._ruled_out(at, stop, first, stop)

    def _doubt(self) -> str:
        said, cue = self.said, self.cue
        stop = min(said.sentence_stop(cue.stop, 10), self.limit)
        # "Was allergic to eggs but has outgrown it", "watch for a reaction to the vancomycin".
        if said.says_before(cue.first, 4, "not_now") or said.says_any(cue.stop, stop, "withdrawals"):
            return "may not be a current allergy"
        if said.says(cue.first, "mere_reactions"):
            return "a reaction, not said to be an allergy"
        return UNSURE * self.is_unsure

    def _after_correction(self, first: int) -> list[Item]:
        """Read the morphine of "codeine, no sorry, morphine" and of "codeine, sorry, not codeine, morphine"."""
        said, at = self.said, min(self.said.past(first, "in_retractions"), self.limit)
        is_slip = said.says_any(first, at, "sure_retracting")
        return allergens.listed_from(said, at + said.says(at - 1, "not"), self.limit) if is_slip else []

    def _unnamed(self) -> tuple[Entry, str]:
        said, cue = self.said, self.cue
        is_answered = self.goes_on or (said.between(cue.stop).startswith("?") and cue.stop < self.limit)
        if is_answered and said.says(cue.stop, "none") and not said.runs_on(cue.stop + 1):
            return _entry(cue.first, cue.stop + 1, NO_ALLERGIES), NONE_KNOWN
        return _entry(cue.first, cue.stop, UNNAMED, "allergies are mentioned, but none is named"), UNKNOWN
