"""Whose start or stop a date is, by the words between it and the drugs on either side."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsift.jobs.medications.history.date_phrases import DatePhrase
from clinsift.jobs.medications.history.dates import PAST, words_of
from clinsift.jobs.medications.history.remarks import CLOSING, Claim, Remark, Role, pattern, tense_at
from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status.cues import ENDING
from clinsift.text.patterns import CONTINUED

_VERB = pattern("(denied: NOT small*)? (verb: [BEGINS ENDS COMPLETES SWITCHES CHANGES GIVES]) (small* GIVES)?")
_OWN_VERB = pattern("([DETAIL UPON TO OF OPEN CLOSE DASH IN FOR] | small)*")  # between a drug and its verb
_CLOSING_VERB = pattern("small* ([ENDS COMPLETES] | NOT GIVES)")  # "took X, in May stopped"
_HAS_OBJECT = pattern("([GIVES DASH UPON WORD] | small)* [DRUG DATE]")
_PURPOSE = pattern("purpose | BECAUSE_OF DETERMINER* word+ | TO DETERMINER? word")  # "by her doctor"
_EVENTS_DATE = pattern("EVENT [DASH AUXILIARY OPEN PREPOSITION FOR]* DATE")
_ONSET = pattern("([AND COMMA BUT] small* word+ | [AILMENT HARM] SUBJECT) BEGINS DATE")  # "a cough that began"
_SUBJECTS = Role.EVENT + Role.HARM + Role.AILMENT + Role.DEVELOPS + Role.RELIEF
_JOINTS = Role.AND + Role.COMMA + Role.BUT + Role.FULL_STOP + Role.BECAUSE
_NO_JOINTS = str.maketrans("", "", _JOINTS)
_NEW_DRUG = pattern("SWITCHES [DATE WORD]* [TO UPON] [DETAIL DETERMINER WORD]* DRUG")
_FAR = 4

# A score below 0.5 drops a date, and one below 0.8 flags it.
_SCORES = {
    "plain": (0.8, 1.0),  # "stopped on 3/20/24"
    "decided": (0.7, 1.0),  # "stopped in May"
    "beside": (0.35, 0.95),  # "took X in May"
    "near": (0.15, 0.79),
}


class _Tie(NamedTuple):
    """`distance` counts what parts a date from the drug that stands `at` this place."""

    distance: int
    at: int
    verb: re.Match[str] | None

    @property
    def role(self) -> str | None:
        return self.verb["verb"][0] if self.verb else None

    @property
    def is_deciding(self) -> bool:
        return bool(self.verb and self.role != Role.GIVES and not self.verb["denied"])

    @property
    def label(self) -> str | None:
        """Without a word that begins or ends the drug, the network decides."""
        if not self.verb:
            return None
        if self.role == Role.SWITCHES and self.distance:
            return None
        if self.role in (Role.ENDS, Role.COMPLETES) or (self.verb["denied"] and self.role == Role.GIVES):
            return "stop"
        return None if self.role == Role.GIVES and self.distance else "start"


def date_claims(remark: Remark, dates: Sequence[DatePhrase]) -> Iterator[Claim]:
    claim = None
    for date, following in zip(dates, [*dates[1:], None], strict=False):
        if date.form != "end":
            claim = _claim(remark, date, following.stop if following and following.form == "end" else date.stop)
        if not claim:
            continue
        if date.form not in ("range", "end") or not _is_pause(remark, claim):
            yield claim._replace(first=date.first, stop=date.stop, label=date.label or claim.label)
        elif date.form == "range":
            yield claim


def _is_pause(remark: Remark, claim: Claim) -> bool:
    """In "held from Monday to Friday", the drug stops on the first day."""
    return claim.label == "stop" and Role.COMPLETES not in remark.roles


def _claim(remark: Remark, date: DatePhrase, end: int) -> Claim | None:
    if _is_anothers(remark, date):
        return None
    first, stop = date.first - remark.first, end - remark.first
    ties = [tie for tie in (_backwards(remark, first, stop), _forwards(remark, first, stop)) if tie]
    if not ties:
        return None
    tie = min(ties, key=lambda own: (own.distance, own.verb is None))
    if _dates_nothing(remark, date, tie) or not (how := _strength(remark, date, tie)):
        return None
    label, replaces = _label(remark, date, tie), _mistaken_for(remark, date, tie) if how == "decided" else ()
    has_digits = any(word[0].isdigit() for word in remark.scene.note.tokens.norms[date.first : date.stop])
    is_labelled = date.label or (label and tie.role != Role.CHANGES)
    if how == "decided" and date.form == "exact" and has_digits and is_labelled:
        how = "plain"
    return Claim(date.first, date.stop, label, remark.owners(tie.at, first), _SCORES[how], replaces)


def _label(remark: Remark, date: DatePhrase, tie: _Tie) -> str | None:
    """A switch stops the drug that it replaces."""
    status = remark.statuses[tie.at]
    if tie.role == Role.SWITCHES and status in ENDING and not _NEW_DRUG.search(remark.roles, 0, tie.at + 1):
        return "stop"
    return "start" if not tie.verb and TAKING[status] and _lead(remark, date) in ("since", "from") else tie.label


def _lead(remark: Remark, date: DatePhrase) -> str | None:
    return words_of(remark.scene.note.language)[0].at(remark.scene.note.tokens.norms, date.first)[0]


def _is_anothers(remark: Remark, date: DatePhrase) -> bool:
    """Whether it dates a visit, a test or a symptom."""
    lead = remark.before(date.first - remark.first) + Role.DATE
    rules = (_ONSET,) if date.label and date.form != "range" else (_EVENTS_DATE, _ONSET)
    is_led = any(found.end() == len(lead) for rule in rules for found in rule.finditer(lead))
    return is_led or (date.form != "offset" and remark.roles.startswith(Role.EVENT, date.stop - remark.first))


def _dates_nothing(remark: Remark, date: DatePhrase, tie: _Tie) -> bool:
    """Neither "for the past year" nor "two courses of X since May" tells of a start or a stop."""
    status, lead = remark.statuses[tie.at], remark.before(date.first - remark.first).rstrip(Role.DETERMINER)
    if tie.distance >= _FAR or status == "allergy" or (lead.endswith(Role.FOR) and tie.label != "stop"):
        return True
    if tie.verb:
        return bool(tie.verb["denied"]) and tie.role == Role.ENDS
    return _lead(remark, date) == "since" and status in ("past", "negated")


def _strength(remark: Remark, date: DatePhrase, tie: _Tie) -> str | None:
    first, stop = date.first - remark.first, date.stop - remark.first
    lead, following = remark.before(first), remark.roles[stop : stop + 1]
    is_unled = date.form in ("exact", "bare") and not remark.scene.note.tokens.norms[date.first].isalpha()
    if is_unled and _stands_apart(remark, date, tie):
        return None
    if date.form == "clause" or (is_unled and _heads_entry(tie, first, stop, following)):
        return "near"
    if not tie.distance:
        return "decided" if _is_decided(remark, date, tie) else None if date.form == "bare" else "beside"
    if tie.distance == 1 and tie.is_deciding and tie.verb and tie.verb.end() == first:
        return "beside"
    if date.form == "bare":
        return None
    return "beside" if tie.distance == 1 and lead.endswith(Role.COMMA) and following in CLOSING else "near"


def _stands_apart(remark: Remark, date: DatePhrase, tie: _Tie) -> bool:
    """Whether a date with no preposition only heads an entry, or fills the column after an order."""
    first = date.first - remark.first
    if not remark.before(first).rstrip(Role.DETERMINER + Role.CLOSE).endswith(Role.DETAIL):
        return first < tie.at and not tie.verb
    return not tie.verb or "\t" in remark.scene.note.tokens.text_of(date.first - 1, date.first + 1)


def _heads_entry(tie: _Tie, first: int, stop: int, following: str) -> bool:
    """In "3/20: stopped X", unlike "3/20 stopped X", the date may be only that of the note."""
    is_read_on = tie.verb and (tie.verb.start() < first or (tie.verb.start() == stop and tie.is_deciding))
    return first < tie.at and not is_read_on and following != Role.COMMA


def _is_decided(remark: Remark, date: DatePhrase, tie: _Tie) -> bool:
    """Whether the wording leaves no doubt that the drug began or ended then."""
    first = date.first - remark.first
    if date.form == "bare" and not (tie.verb and _OWN_VERB.fullmatch(remark.roles, tie.verb.end(), first)):
        return tie.is_deciding and remark.before(first).endswith(Role.DRUG) and not _is_mixture(remark, tie)
    is_bound = _lead(remark, date) in ("since", "from", "until") and date.form in ("exact", "anchored", "offset")
    return tie.is_deciding or date.form == "range" or is_bound


def _is_mixture(remark: Remark, tie: _Tie) -> bool:
    """Whether "5/20" may be its strength."""
    scene = remark.scene
    return len(scene.names[scene.spans[remark.drugs[tie.at]]].term.ingredients) != 1


def _mistaken_for(remark: Remark, date: DatePhrase, tie: _Tie) -> tuple[str, ...]:
    """The day of "stop X on Friday" is no frequency, and the numbers of "start X 3/20" are no dose."""
    note = remark.scene.note
    if "/" in note.tokens.norms[date.first : date.stop]:
        return ("dose", "frequency")
    lead = _lead(remark, date)
    is_once = tie.label == "stop" or lead in ("next", "last", "from", "since") or tense_at(note, date.first) == PAST
    return ("frequency",) if is_once and date.form in ("exact", "bare", "then") and not date.label else ()


def _backwards(remark: Remark, first: int, stop: int) -> _Tie | None:
    """Read "X was stopped in May", "took X, but stopped in May" and "stopped X in May"."""
    roles = remark.roles
    if (at := remark.drug_before(first)) is None:
        return None
    verb = _last_verb(roles, at, first)
    closing = not (verb and verb.end() == first) and _CLOSING_VERB.match(roles, stop)
    if closing and not _HAS_OBJECT.match(roles, closing.end()):
        return _Tie((_distance(roles[at:first].translate(_NO_JOINTS)) + 1) // 2, at, _VERB.search(roles, stop))
    near = _without_purposes(roles[verb.end() if verb else at : first])
    if any(role in near for role in _SUBJECTS + Role.FULL_STOP):
        return None
    far = _without_purposes(roles[at : verb.start()]).translate(_NO_JOINTS) if verb else ""
    distance = _distance(_past_order(near)) + (_distance(_past_order(far).replace(Role.DATE, "")) + 1) // 2
    return _Tie(distance, at, verb or _verb_before(roles, remark.listed_with(at)[0]) or _verb_after(roles, stop))


def _forwards(remark: Remark, first: int, stop: int) -> _Tie | None:
    """Read "in May she began X", "in May X was begun" and "was started in May on X"."""
    roles = remark.roles
    if (at := remark.drug_after(stop)) is None or Role.FULL_STOP in (between := roles[stop:at]):
        return None
    opens = remark.before(first)[-1:] in _JOINTS + Role.OPEN + Role.DASH + Role.AUXILIARY + Role.SUBJECT
    between = between.removeprefix(Role.COMMA) if opens else between
    verb = _last_verb(roles, stop, at)
    if not verb and (verb := _verb_before(roles, first)):
        opens = True
    distance = _distance(between) + (not opens) + 2 * sum(map(between.count, _SUBJECTS))
    return _Tie(distance, at, verb or _verb_after(roles, remark.listed_with(at)[-1] + 1))


def _past_order(roles: str) -> str:
    """The words among the details of one order part nothing from its drug."""
    order, _, rest = roles.rpartition(Role.DETAIL)
    return roles if any(role in order for role in _SUBJECTS + Role.DATE + Role.BECAUSE) else rest


def _without_purposes(roles: str) -> str:
    for found in reversed(list(_PURPOSE.finditer(roles))):
        roles = roles[: found.start()] + roles[found.end() :]
    return roles


def _last_verb(roles: str, first: int, stop: int) -> re.Match[str] | None:
    return [None, *_VERB.finditer(roles, first, stop)][-1]


def _verb_before(roles: str, at: int) -> re.Match[str] | None:
    verb = _last_verb(roles, 0, at)
    return verb if verb and _OWN_VERB.fullmatch(roles, verb.end(), at) else None


def _verb_after(roles: str, at: int) -> re.Match[str] | None:
    verb = _VERB.search(roles, at)
    return verb if verb and _OWN_VERB.fullmatch(roles[at : verb.start()].lstrip(CONTINUED)) else None


def _distance(roles: str) -> int:
    return sum(map(roles.count, Role.WORD + Role.PREPOSITION + Role.DATE + _SUBJECTS + _JOINTS))
