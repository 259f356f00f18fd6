"""The constructions that give a stop its reason, or ascribe an effect to a drug."""

import re
from collections.abc import Iterator

from clinsift.jobs.medications.history.remarks import CLOSING, Claim, Remark, Role, pattern, roles_of
from clinsift.jobs.medications.status.cues import ENDING
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.patterns import Pattern

_ENDED = (*ENDING, "changed", "past", "negated", "allergy")
_STOP = pattern("(ends: ENDS) | [SWITCHES CHANGES] | NOT small* [GIVES BEGINS]")
_CAUSE = pattern("(strong: BECAUSE_OF DASH?) | (clause: BECAUSE) | (weak: [FOR UPON GIVES DASH OPEN COMMA])")
_ADJOINING = pattern("([DETAIL DATE DRUG AND COMMA OPEN CLOSE DASH UPON] | TO DETERMINER? word? | small)*")
_ANOTHER_TOPIC = pattern("[BEGINS GIVES EVENT DEVELOPS FULL_STOP BECAUSE_OF BECAUSE]")
_SETTLED = pattern("[FULL_STOP BECAUSE_OF]")
_THING = pattern("thing")
_FIRST = pattern("DETERMINER* (thing: thing)")
_REASON = pattern("DETERMINER* (thing: (NOT AUXILIARY* | thing OF)? RELIEF | NOT? thing)")  # "lack of relief"
_CAUSED = pattern("DETERMINER* (thing: thing (TO DETERMINER? [WORD HARM AILMENT CHANGES])?)")  # "her throat to swell"
_NEXT = pattern("(COMMA AND? | (last: AND)) DETERMINER* (thing: thing)")
_CLAUSE = pattern(
    "([SUBJECT DETERMINER DEVELOPS CAUSES OF] | AUXILIARY not_before(NOT) | dosed)*"
    "(thing: (AUXILIARY? NOT AUXILIARY* | ENDS) ([GIVES RELIEF] | word)*"
    "| thing ([AUXILIARY NOT]+ ([RELIEF CHANGES] | word+))?)"
)
_EFFECT = pattern(
    "dosed [COMMA AND BUT FULL_STOP DASH OPEN]* small* (causes: CAUSES) SUBJECT? | DRUG DASH? (induced: INDUCED)"
    "| dosed PREPOSITION? (aside: [OPEN DASH]) DEVELOPS?"
    "| dosed [COMMA AND BUT DASH FULL_STOP]* (small | DATE)* (develops: DEVELOPS+ | after(AUXILIARY))"
)
_UPON = pattern("UPON GIVES? dosed (upon: COMMA?)")
_ASCRIBED = pattern(
    "[COMMA OPEN DASH DATE]? small* ((strong: [BECAUSE_OF CAUSED_BY]) | UPON | TO)"
    "([DETERMINER AUXILIARY GIVES OF DETAIL BEGINS] | WORD before([DRUG AUXILIARY]))* (drug: DRUG)"
)
_ITEM_GAP = pattern("(COMMA AND? | AND) DETERMINER*")
_NEW_CLAUSE = pattern("[DRUG AUXILIARY UPON BECAUSE_OF CAUSED_BY RELIEF TO DEVELOPS GIVES BEGINS ENDS CHANGES DETAIL]")
_DENIED = pattern("(NOT (small | GIVES)* | RELIEF small* [OF IN FOR PREPOSITION]* DETERMINER* | FOR DETERMINER*) word*")
_LONGEST = 8  # tokens
_PREPOSITION = 5  # letters, at most

# A score below 0.5 drops a phrase, and one below 0.8 flags it.
_SCORES = {"sure": (0.75, 1.0), "likely": (0.5, 0.95), "possible": (0.3, 0.9), "faint": (0.15, 0.79)}


def harm_claims(remark: Remark) -> Iterator[Claim]:
    reader = _Reader(remark)
    yield from reader.causes_of_stops()
    yield from reader.effects_after_drugs()
    yield from reader.effects_before_drugs()


def is_denied(remark: Remark, first: int, stop: int) -> bool:
    """Whether the sentence denies the phrase at these places, or says that it got better."""
    is_led = any(found.end() >= first > found.start() for found in _DENIED.finditer(remark.roles[:first]))
    following = remark.roles[stop:].lstrip(Role.AUXILIARY + Role.COMMA + Role.AND + Role.HARM)
    return is_led or following.startswith(Role.RELIEF)


def _is_named(roles: str) -> bool:
    return Role.HARM in roles or Role.AILMENT in roles


class _Reader:
    def __init__(self, remark: Remark) -> None:
        self._remark, self._roles, self._statuses = remark, remark.roles, remark.statuses
        self._stops = list(_STOP.finditer(remark.roles))

    def causes_of_stops(self) -> Iterator[Claim]:
        """Read "X was stopped due to a rash", "X held for bradycardia" and "due to a rash, X was stopped"."""
        ended = [at for at, status in self._statuses.items() if status in _ENDED]
        for lead in _CAUSE.finditer(self._roles) if self._stops else ():
            at, is_near = self._stopped_by(lead, ended or list(self._statuses))
            if at is None or (lead["weak"] and not (is_near and ended)):  # "5 mg daily, hold for dizziness"
                continue
            for first, stop in self._listed(lead.end(), _CLAUSE if lead["clause"] else _REASON):
                how = self._strength(lead, at, first, stop) if is_near and ended else "possible"
                yield self._claim(first, stop, at, how, is_cause=True)

    def _stopped_by(self, lead: re.Match[str], drugs: list[int]) -> tuple[int | None, bool]:
        """The drug whose stop the cause may explain, and whether nothing else stands between them."""
        at = max((own for own in drugs if own < lead.start()), default=None)
        stop = max((own.end() for own in self._stops if own.end() <= lead.start()), default=None)
        if at is not None and stop is not None:
            if _ANOTHER_TOPIC.search(self._roles, stop, lead.start()):
                return None if _SETTLED.search(self._roles, stop, lead.start()) else at, False
            return at, bool(_ADJOINING.fullmatch(self._roles, stop, lead.start()) or lead["strong"])
        at = next((own for own in drugs if own > lead.start()), None)
        is_fronted = self._remark.before(lead.start())[-1:] in Role.COMMA + Role.BUT + Role.AND + Role.DATE
        if lead["strong"] and is_fronted and at is None:
            at = max(drugs)
        return (at, True) if lead["strong"] and is_fronted and self._stops[-1].start() > lead.start() else (None, False)

    def _strength(self, lead: re.Match[str], at: int, first: int, stop: int) -> str:
        cause, is_ended = self._roles[first:stop], self._statuses[at] in ENDING
        if lead["strong"]:
            return "sure" if is_ended else "likely"
        if lead["clause"]:  # "as" and "since" are as often prepositions
            is_clause = len(self._remark.scene.note.tokens.norms[self._remark.first + lead.start()]) > _PREPOSITION
            return "likely" if is_clause or Role.HARM in cause or (is_ended and Role.AUXILIARY in cause) else "possible"
        follows_verb = any(own["ends"] and at < own.start() < lead.start() for own in self._stops)
        is_aside = is_ended and lead[0][0] != Role.FOR and not self._treats(at, first, stop)
        is_whole = lead[0][0] not in Role.COMMA + Role.UPON + Role.GIVES and self._roles[stop : stop + 1] in CLOSING
        is_cause = _is_named(cause) or Role.EVENT in cause or (is_whole and follows_verb)
        return "likely" if (follows_verb or is_aside) and is_cause else "possible"

    def effects_after_drugs(self) -> Iterator[Claim]:
        """Read "X causes hives", "X (rash)", "X-induced cough" and "took X and developed a cough"."""
        roles = self._roles
        for at in self._statuses:
            found = _EFFECT.match(roles, at) or _UPON.match(roles, roles.rfind(Role.UPON, 0, at))
            if not found or found.end() <= at:
                continue
            for first, stop in self._listed(found.end(), _CAUSED if found.lastgroup == "causes" else _FIRST):
                if roles[stop:].lstrip(Role.AUXILIARY).startswith((Role.RELIEF, Role.DRUG, Role.NOT)):
                    break
                is_cause = (self._statuses[at], found.lastgroup) == ("past", "aside")  # "tried X (sedation)"
                yield self._claim(first, stop, at, self._strength_of_effect(found, at, first, stop), is_cause=is_cause)

    def _strength_of_effect(self, lead: re.Match[str], at: int, first: int, stop: int) -> str:
        words, status, kind = self._roles[first:stop], self._statuses[at], lead.lastgroup
        if kind in ("causes", "induced") or (status, kind) == ("allergy", "aside"):
            return "sure" if Role.HARM in words else "likely" if status == "allergy" else "possible"
        return self._by_name(at, first, stop)

    def _by_name(self, at: int, first: int, stop: int) -> str:
        """Where the wording only suggests it, a known adverse effect counts unless the drug is given for it."""
        words = self._roles[first:stop]
        if Role.HARM in words and not self._treats(at, first, stop):
            return "likely"
        return "possible" if _is_named(words) else "faint"

    def _treats(self, at: int, first: int, stop: int) -> bool:
        scene, offset = self._remark.scene, self._remark.first
        return bool(scene.treats(scene.spans[self._remark.drugs[at]], TokenSpan(offset + first, offset + stop, "")))

    def effects_before_drugs(self) -> Iterator[Claim]:
        """Read "cough due to X" and "nausea and a rash on X"."""
        roles, items = self._roles, list[re.Match[str]]()
        for thing in _THING.finditer(roles, 0, max(self._statuses, default=0)):
            is_listed = items and _ITEM_GAP.fullmatch(roles, items[-1].end(), thing.start())
            items = [*items, thing] if is_listed else [thing]
            found = _ASCRIBED.match(roles, thing.end())
            if not found or is_denied(self._remark, items[0].start(), found.end()):
                continue
            at = found.start("drug")
            for item in items:
                how = self._by_name(at, *item.span())
                if _is_named(item[0]) and (found["strong"] or (how, self._statuses[at]) == ("likely", "allergy")):
                    how = "sure" if Role.HARM in item[0] else "likely"
                elif how == "likely":
                    how = "possible"
                yield self._claim(*item.span(), at, how)

    def _listed(self, at: int, opening: Pattern) -> Iterator[tuple[int, int]]:
        """The phrase that begins here, and those after it that name an ailment or close the list."""
        roles, found = self._roles, opening.match(self._roles, at)
        while found and found.end() - found.start("thing") <= _LONGEST:
            yield found.span("thing")
            found = _NEXT.match(roles, found.end())
            if found and (_NEW_CLAUSE.match(roles, found.end()) or not (found["last"] or _is_named(found["thing"]))):
                return

    def _claim(self, first: int, stop: int, at: int, how: str, *, is_cause: bool = False) -> Claim:
        """An effect of a drug that was stopped is why it was stopped."""
        remark, note = self._remark, self._remark.scene.note
        is_cause |= roles_of(note.language).at(note.tokens.norms, remark.first + first)[0] == "ailment"  # "cost"
        following = self._roles[stop : remark.drug_after(stop)] if at < first else ""
        is_ended = self._statuses[at] in ENDING or Role.SWITCHES in following
        is_ended |= self._statuses[at] == "past" and any(own["ends"] for own in self._stops)
        label = "stop_reason" if (is_cause or is_ended) and self._statuses[at] != "allergy" else "reaction"
        return Claim(remark.first + first, remark.first + stop, label, remark.owners(at, first), _SCORES[how])
