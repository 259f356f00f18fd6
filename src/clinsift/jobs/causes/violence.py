"""What the manner of death and the account of an injury do to the causes on the lines."""

from collections.abc import Sequence
from typing import NamedTuple

from clinsift.jobs.causes import external
from clinsift.jobs.causes.coding.findings import BARE_SUBSTANCE, WRITTEN, Finding
from clinsift.jobs.causes.coding.substances import Substance
from clinsift.jobs.causes.external import ACCIDENT, INTENTS, external_cause, intent_of, mechanism_of, with_intent
from clinsift.jobs.causes.records import Alternative
from clinsift.jobs.causes.relations import Relations

Lines = list[list[Finding]]
NO_INTENT = "no intent is stated, so an accident is assumed"
_ASPHYXIA, _DROWNING = "R09.0", "T75.1"
_TELLING = (_DROWNING, "T58")  # injuries that leave no doubt of their mechanism


class Account(NamedTuple):
    """How the injury occurred. `presumed` is the intent that "himself" or "by another" suggests.

    `details` are the codes that its places and objects point to, as "in the pool" does if the lines tell of a drowning.
    """

    mechanism: str | None = None
    stated: str | None = None  # the code of an intent that it names
    presumed: str | None = None
    doubt: str | None = None
    substances: Sequence[Substance] = ()
    details: Sequence[str] = ()

    def cause(self, codes: Sequence[str], manner: str | None, relations: Relations) -> str | None:
        """The external cause that it tells of, with its own intent or else the certificate's."""
        if not (mechanism := self._mechanism(codes, relations)):
            return self.stated
        own = self.stated and intent_of(self.stated, relations)
        intent = own or external.stated_intent(codes, manner, relations) or self.presumed
        return with_intent(mechanism, intent or ACCIDENT, relations)

    def further_poisons(self, codes: Sequence[str], relations: Relations) -> list[str]:
        """Beside lines that name their poisons, another may be an antidote, or what the drug was sold as."""
        vague, poisons = relations.sets["alcohol_or_unnamed"], relations.sets["poisoning"]
        further = [own for own in self.substances if own.code not in codes and own.code not in vague]
        if not further or all(code in vague or code not in poisons for code in codes):
            return []
        return [f"how the injury occurred names {own.name or own.code}, but the lines do not" for own in further]

    def _mechanism(self, codes: Sequence[str], relations: Relations) -> str | None:
        """Who falls and drowns has fallen into the water."""
        if self.mechanism in relations.sets["fall"] and (_DROWNING in codes or relations.sets["drowning"] & {*codes}):
            water = self._made_exact([_DROWNING], relations)
            return external.after_fall(water, relations) if water else self.mechanism
        poison = relations.result("implies", self.substances[0].code) if self.substances else None
        return self.mechanism or self._made_exact([poison] if poison else codes, relations) or poison

    def _made_exact(self, codes: Sequence[str], relations: Relations) -> str | None:
        implied = (relations.result("implies", code) if code in _TELLING else code for code in codes)
        named = (code for code in implied if code and code not in relations.sets["no_mechanism"])
        mechanisms = (mechanism_of(code, relations) for code in named)
        exact = (own for code in mechanisms for _, own in relations.combined("specific", code, self.details))
        return next(exact, None)


def with_violence(lines: Lines, manner: str | None, told: str | None, relations: Relations) -> Lines:
    """`told` is the external cause in the account of the injury."""
    is_violent, violent = manner in INTENTS[:3] or told is not None, relations.sets["violent"]
    if not is_violent and not any(own.code in violent for line in lines for own in line if own.code):
        return lines
    return _with_intents(_with_injuries(lines, is_violent, told, relations), manner, told, relations)


def _with_injuries(lines: Lines, is_violent: bool, told: str | None, relations: Relations) -> Lines:
    sure = [own.code for line in lines for own in line if own.code and BARE_SUBSTANCE not in own.review]
    lines = [[_substance(own, sure, is_violent, relations) for own in line] for line in lines]
    if is_violent and not any(code in relations.sets["injury"] for code in sure):
        return [[_traumatic(own, told, relations) for own in line] for line in lines]
    return lines


def _with_intents(lines: Lines, manner: str | None, told: str | None, relations: Relations) -> Lines:
    found = [(own.code, own.is_explicit) for line in lines for own in line if own.code]
    codes = [code for code, _ in found] + ([told] if told else [])
    is_accident = any(is_explicit and intent_of(code, relations) for code, is_explicit in found)
    intent = external.stated_intent(codes, manner, relations) or (ACCIDENT if is_accident else None)
    return [[_as_told(_external(own, codes, intent, relations), told, relations) for own in line] for line in lines]


def _as_told(finding: Finding, told: str | None, relations: Relations) -> Finding:
    """One event has one code: "drowning" is W65 if it was in the bath."""
    is_vaguer = told and finding.code and finding.source != WRITTEN and relations.holds("specific", finding.code, told)
    return finding._replace(code=told) if is_vaguer and finding.code in relations.sets["external"] else finding


def _substance(finding: Finding, sure: Sequence[str], is_violent: bool, relations: Relations) -> Finding:
    """A bare name belongs to a poisoning on another line, or else tells of a habit or a treatment."""
    if BARE_SUBSTANCE not in finding.review or not finding.code:
        return finding
    habit = relations.result("disorder", finding.code)
    if external.UNNAMED_DRUG in sure or (habit and any(code in relations.sets["drug"] for code in sure)):
        return finding.cleared(BARE_SUBSTANCE)
    if is_violent and not any(code in relations.sets["violent"] for code in sure):
        return finding
    poisoning = (Alternative(finding.code, finding.score / 2),)
    score = finding.score / 2 if habit else 0.0
    return finding._replace(code=habit and f"{habit}.9", score=score, alternatives=poisoning, drug=None)


def _traumatic(finding: Finding, told: str | None, relations: Relations) -> Finding:
    injury = finding.code and not finding.is_explicit and relations.result("if_violent", finding.code)
    if injury and told:
        fitting = relations.combined("if_violent", finding.code or "", [mechanism_of(told, relations)])
        injury = next((code for _, code in fitting), None)
    if not injury:
        return finding
    doubts = () if told or finding.code == _ASPHYXIA else (f"{finding.code} is taken for an injury, given the manner",)
    return finding._replace(code=injury, alternatives=()).doubted(*doubts)


def _external(finding: Finding, codes: Sequence[str], intent: str | None, relations: Relations) -> Finding:
    """A mechanism takes the certificate's intent, and an intent its mechanism."""
    code = finding.code
    if not code or finding.source == WRITTEN or not intent_of(code, relations):
        return finding
    if intent_of(code, relations) == ACCIDENT and not finding.is_explicit:
        if not intent and code in relations.sets["often_intended"]:
            return finding.doubted(NO_INTENT)
        code = with_intent(code, intent or ACCIDENT, relations)
    if code in relations.sets["no_mechanism"] or mechanism_of(code, relations) in relations.sets["poison_exposure"]:
        code = external_cause(code, codes, intent, relations)
    return finding._replace(code=code)
