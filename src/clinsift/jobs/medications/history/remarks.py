"""A sentence about drugs, with the part that each token plays in their history."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from clinsift.jobs.medications.history.dates import FUTURE, PAST, UNKNOWN
from clinsift.jobs.medications.history.vocabulary import Vocabulary
from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.records import TAKING
from clinsift.text.context import context_of
from clinsift.text.language import Language
from clinsift.text.patterns import CONTINUED, Grammar, Rule
from clinsift.text.tokens import Tokens


class Role:
    """`history.tsv` lists the phrases of each, under its name in lower case. The first row comes from the note."""

    WORD, DRUG, DETAIL, DATE, HARM, AILMENT, FULL_STOP = "w", "D", "d", "T", "h", "a", "Z"
    BEGINS, ENDS, COMPLETES, SWITCHES, CHANGES, GIVES, NOT, EVENT = "B", "E", "F", "S", "C", "G", "N", "V"
    SUBJECT, AUXILIARY, DETERMINER, OF, IN, FOR, TO, PREPOSITION = "s", "x", "t", "o", "i", "f", "g", "p"
    AND, COMMA, BUT, OPEN, CLOSE, DASH = "j", "m", "b", "O", "Q", "H"
    BECAUSE_OF, BECAUSE, CAUSES, INDUCED, DEVELOPS, CAUSED_BY, UPON, RELIEF = "Y", "y", "K", "I", "v", "k", "u", "R"


CLOSING = Role.FULL_STOP + Role.CLOSE
REACH = 40  # tokens
_MARKED = ("condition", "dose", "frequency", "route", "form")

_CLASSES = {name: role for name, role in vars(Role).items() if name.isupper()}
_ORDERS = {"begin": Role.BEGINS, "end": Role.ENDS, "pause": Role.ENDS, "complete": Role.COMPLETES}
_DONE = {"began": Role.BEGINS, "ended": Role.ENDS, "completed": Role.COMPLETES}
_ROLES = {name.lower(): role for name, role in _CLASSES.items()} | _ORDERS | _DONE | {"vague": Role.PREPOSITION}
DECIDING = frozenset({*_ORDERS, *_DONE, "begins", "ends", "completes", "switches", "changes"})
_LOOSE = ("determiner", "and", "but", "of", "in", "for", "to", "preposition", "upon", "induced")
_RULES = (
    Rule("small", "[SUBJECT AUXILIARY DETERMINER]", "it was"),
    Rule("word", "[WORD HARM AILMENT EVENT]", "cough"),
    Rule("thing", "(CHANGES IN? | SUBJECT DASH INDUCED)? word+ ([OF IN] DETERMINER? word+)?", "pain in the legs"),
    Rule("purpose", "FOR DETERMINER? [WORD HARM AILMENT]+", "for her knee pain"),
    Rule("dosed", "DRUG ([DETAIL DATE] | TO DETAIL | purpose | OPEN [DRUG DETAIL]+ CLOSE)*", "Lasix 20 mg for edema"),
)
pattern = Grammar(_CLASSES, _RULES).pattern
_LIST_GAP = pattern("([DETAIL AND COMMA OPEN CLOSE DETERMINER AUXILIARY TO] | FOR DETERMINER? [HARM AILMENT]*)*")
_MARK = re.compile(f"[{Role.DASH}{Role.PREPOSITION}]|(?<={Role.HARM}){Role.WORD}")
_INNER = pattern("after([WORD HARM AILMENT EVENT]) [DASH PREPOSITION] word")


class Claim(NamedTuple):
    """Words that may be some drugs' history. The network's chance puts their score between the two `scores`.

    It also tells a start from a stop where there is no `label`. `replaces` names what else the tagger may take it for.
    """

    first: int
    stop: int
    label: str | None
    drugs: Sequence[int]
    scores: tuple[float, float]
    replaces: tuple[str, ...] = ()


@cache
def roles_of(language: Language) -> Vocabulary:
    return Vocabulary(language, "history.tsv", _ROLES)


@cache
def loose_words(language: Language) -> frozenset[str]:
    """The words, as they are written, that neither open nor close the name of an ailment."""
    return frozenset(word for word, name in roles_of(language).single_words().items() if name in _LOOSE)


def tense_at(note: Note, token: int) -> int:
    """Whether the nearest verb that starts or stops a drug is an order, or tells of what was done."""
    norms, words, (first, stop) = note.tokens.norms, note.language.words, note.sentence_bounds(token)
    near = roles_of(note.language).find(norms, max(first, token - REACH), min(stop, token + REACH))
    verbs = [found for found in near if found[2] in DECIDING]
    if not verbs:
        return UNKNOWN
    earlier, later = [own for own in verbs if own[0] <= token], [own for own in verbs if own[0] > token]
    is_fronted = later and (not earlier or norms[token - 1] in words["clause_joints"])
    at, _, role = later[0] if is_fronted else earlier[-1]
    lead = norms[max(first, at - 5) : at]
    if not words["past_tense"].isdisjoint(lead):
        return PAST
    if role in _ORDERS or not words["future_tense"].isdisjoint(lead):
        return FUTURE
    return PAST if role in _DONE else UNKNOWN


class Remark:
    """`roles` has a character for each token from `first` on. The places that methods take and give count in it."""

    def __init__(
        self, scene: Scene, linked: Linked, statuses: Mapping[int, str], extent: range, dates: Sequence[range]
    ) -> None:
        note, first, stop = scene.note, extent.start, extent.stop
        self.scene, self.first = scene, first
        self.drugs = {scene.spans[drug].first - first: drug for drug in statuses}
        self.statuses = {at: statuses[drug] for at, drug in self.drugs.items()}
        harms, norms = note.language.words["adverse_effects"], note.tokens.norms
        roles = [Role.WORD if norm[-1].isalnum() else Role.PREPOSITION for norm in norms[first:stop]]

        def mark(low: int, high: int, role: str) -> None:
            if first <= low and high <= stop:
                roles[low - first : high - first] = role + CONTINUED * (high - low - 1)

        for low, high, name in roles_of(note.language).find(norms, first, stop):
            mark(low, high, _ROLES[name])
        own = [scene.spans[at] for at in sorted({at for drug in statuses for at in linked[drug]})]
        for span in (*(hit for hit in note.hits_within(first, stop) if hit.label in _MARKED), *own):
            mark(span.first, span.stop, Role.AILMENT if span.label in ("condition", "reason") else Role.DETAIL)
        for at in (at for at, norm in enumerate(norms[first:stop]) if norm in harms):
            roles[at] = Role.HARM if roles[at] in Role.WORD + Role.AILMENT + CONTINUED else roles[at]
        for date in dates:
            mark(date.start, date.stop, Role.DATE)
        for drug in statuses:
            mark(scene.spans[drug].first, scene.spans[drug].stop, Role.DRUG)
        self.roles = _MARK.sub(self._mended, "".join(roles))

    def _mended(self, mark: re.Match[str]) -> str:
        """A hyphen joins two words. A participle, a number or a capital ends an ailment's name: "a rash occurred"."""
        note, at = self.scene.note, self.first + mark.start()
        tokens = note.tokens
        if mark[0] == Role.WORD:
            is_apart = tokens.words[at][0].isdigit() or (tokens.words[at].istitle() and tokens.words[at - 1].islower())
            return Role.PREPOSITION if is_apart or context_of(note.language).tense([tokens.norms[at]]) else Role.WORD
        if tokens.norms[at] == "." and (note.sentence_bounds(at)[1] == at + 1 or _opens_unspaced(tokens, at + 1)):
            return Role.FULL_STOP
        if tokens.norms[at] == "." and mark.string[: mark.start()].rstrip(CONTINUED)[-1:] in Role.DETAIL + Role.DATE:
            return Role.DETERMINER  # the dot of "2019 г." says nothing
        is_inner = _INNER.match(mark.string, mark.start()) and not any(tokens.gaps[at : at + 2])
        return CONTINUED if is_inner and tokens.norms[at] in "-.'" else mark[0]

    def before(self, at: int) -> str:
        """The roles of the phrases before this place."""
        return self.roles[:at].replace(CONTINUED, "")

    def drug_before(self, at: int) -> int | None:
        return found if (found := self.roles.rfind(Role.DRUG, 0, at)) >= 0 else None

    def drug_after(self, at: int) -> int | None:
        return found if (found := self.roles.find(Role.DRUG, at)) >= 0 else None

    def listed_with(self, at: int) -> list[int]:
        """The places of the drugs in one list with the drug that stands here."""
        return sorted({at, *self._along(at, -1), *self._along(at, 1)})

    def owners(self, at: int, first: int) -> list[int]:
        """The drugs that share the words at `first` with this one. An aside or a bare list's entry shares none."""
        between, status = self.roles[at + 1 : max(at, first)].replace(CONTINUED, ""), self.statuses[at]
        if between == Role.DASH or between.rfind(Role.OPEN) > between.rfind(Role.CLOSE):
            return [self.drugs[at]]
        alike = [own for own in self.listed_with(at) if TAKING[self.statuses[own]] == TAKING[status]]
        if at < first and self.before(at).endswith(Role.COMMA):
            is_bare = status in ("current", "allergy")
            alike = [at] if is_bare else [own for own in alike if self.statuses[own] == status]
        return [self.drugs[own] for own in alike]

    def _along(self, at: int, step: int) -> Iterator[int]:
        while (other := self.drug_after(at + 1) if step > 0 else self.drug_before(at)) is not None:
            low, high = sorted((at, other))
            if not _LIST_GAP.fullmatch(self.roles[low + 1 : high].lstrip(CONTINUED)):
                return
            yield (at := other)


def _opens_unspaced(tokens: Tokens, at: int) -> bool:
    return not tokens.gaps[at] and tokens.words[at].istitle() and len(tokens.words[at - 2]) > 3
