"""Reading how an injury occurred. This is prose, so words that we do not know are passed over."""

from functools import lru_cache

from clinsift.jobs.causes.coding.falls import Falls
from clinsift.jobs.causes.coding.injuries import Injuries
from clinsift.jobs.causes.coding.pieces import affirmed, chunks
from clinsift.jobs.causes.coding.poisons import Poisons
from clinsift.jobs.causes.coding.wording import Wording, terms_of
from clinsift.jobs.causes.relations import built_in_relations
from clinsift.jobs.causes.violence import Account
from clinsift.text.language import Language

_LONGEST = 2000  # characters


class AccountReader:
    def __init__(self, wording: Wording, language: Language) -> None:
        self._wording, self._intents = wording, wording.coded_terms("intents")
        self._injuries, self._poisons = Injuries(wording, language), Poisons(wording, language)
        self._falls = Falls(wording)
        self.read = lru_cache(maxsize=1 << 10)(self._read)

    def leaves_intent_open(self, text: str) -> bool:
        """Whether it tells of what may have been meant, and does not say if it was."""
        terms = self._wording.terms(text[:_LONGEST])
        return self._intents.keys().isdisjoint(terms) and self._injuries.may_be_willed(terms)

    def _read(self, text: str, *, is_poisoning: bool) -> Account:
        """`is_poisoning` if the lines name one, so that a drug here needs no word such as "overdose"."""
        pieces = affirmed(chunks(self._wording.units(text[:_LONGEST])), frozenset())
        units = [unit for piece in pieces for unit in piece.units]
        cause, presumed = self._injuries.told(terms_of(units))
        stated = next(filter(None, map(self._intents.get, terms_of(units))), None)
        substances = self._poisons.told(units, is_poisoning) if is_poisoning or not cause else ()
        if cause and cause.code in built_in_relations().sets["fall"]:
            cause = self._falls.in_account(text[:_LONGEST], cause)
        doubt = "is too long to be read in full" if len(text) > _LONGEST else cause and cause.doubt
        details = self._injuries.details(terms_of(units))
        return Account(cause and cause.code, stated, presumed, doubt, substances, details)
