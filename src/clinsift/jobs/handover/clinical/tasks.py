"""Which clauses ask the next nurse to do something, and by when or on what condition."""

from string import ascii_letters

from clinsift.jobs.handover.words.numbers import with_digits
from clinsift.jobs.handover.words.transcript import COLON, COMMA, JOINED, Transcript
from clinsift.jobs.handover.words.word_lists import MEASURED
from clinsift.text.patterns import Grammar, Rule

_NAMES = "MOMENT OFTEN NUMBER SPAN EVENT AT IN EVERY THE AND UNIT OTHER".split()
_CLASSES = dict(zip(_NAMES, ascii_letters, strict=False))
_RULES = (
    Rule("clock", "AT NUMBER+ not_before([UNIT SPAN]) MOMENT* | IN? NUMBER+ MOMENT+", "at ten thirty"),
    Rule("named", "([AT IN EVERY] THE?)? MOMENT+", "in the morning"),
    Rule("interval", "[IN EVERY] THE? NUMBER* SPAN | EVERY? NUMBER* OFTEN+ (THE SPAN)?", "every two hours"),
    Rule("event", "[AT IN] THE? EVENT+", "before breakfast"),
    Rule("time", "clock | named | interval | event", "at six"),
)
_WHEN = Grammar(_CLASSES, _RULES).pattern("time (AND? time | AND NUMBER+ not_before([UNIT SPAN OTHER]))*")
_CONCEPT_CLASSES = {"time": "MOMENT", "day": "MOMENT", "span": "SPAN", "frequency": "OFTEN", "amount": "UNIT"}
_LIST_CLASSES = {
    "every": "EVERY", "clock_leads": "AT", "time_leads": "IN", "determiners": "THE", "events": "EVENT", "and": "AND",
    "moments": "MOMENT", "spans": "SPAN",
}  # fmt: skip


def is_imperative(said: Transcript, at: int) -> bool:
    """ "Call the registrar" and "please", but not "call bell in reach" or "monitor shows AF"."""
    if said.opens_phrase(at, "asking_for") or (said.says(at, "plan") and said.mark(at + 1) == COLON):
        return True
    if said.goes_on_with(at + 1, "object_pronouns") and not (said.says(at, "empty") or said.says(at, "unfinished")):
        endings = tuple(said.vocabulary.words["verb_endings"])
        return not said.vocabulary.context.tense([said.norms[at]]) and not said.norms[at].endswith(endings)
    is_noun = said.next_concept(at + 1) in ("copula", "done>", "given>") or said.opens_phrase(at, "not_imperative")
    return said.opens_phrase(at, "imperatives") and not is_noun and said.mark(at + 1) != JOINED


def is_order(said: Transcript, first: int, stop: int) -> bool:
    """Whether the clause is addressed to the listener, from its start or after its condition."""
    head = said.past(first, "openers")
    starts = range(head, stop) if said.says(head, "conditions") else [head]
    return any(is_imperative(said, at) for at in starts) or said.says_any(first, stop, "please")


def is_outstanding(said: Transcript, first: int, stop: int) -> bool:
    """ "Needs an ECG" and "is due at six", but not "needs help to wash", "due to pain" or "no need for bloods"."""
    for at in range(first, stop):
        if said.opens_phrase(at, "owed") and not said.opens_phrase(at, "not_owed"):
            is_cancelled = said.says_any(first, at + 1, "negations") or said.says_any(first, at + 1, "explaining")
            return not is_cancelled and "help" not in said.concepts[at : min(at + 5, stop)]
    return False


def time_of(said: Transcript, first: int, stop: int) -> str | None:
    classes = "".join(_CLASSES[_class_of(said, at)] for at in range(first, stop))
    times = [with_digits(said, first + found.start(), first + found.end()) for found in _WHEN.finditer(classes)]
    return ", ".join(times) or None


def condition_of(said: Transcript, first: int, stop: int) -> tuple[int, int] | None:
    """A condition runs to the end of the clause or, if it comes first, to the order."""
    openings = (at for at in range(first, stop) if said.says(at, "conditions") or _is_threshold(said, at, stop))
    start = next(openings, None)
    if start is None or said.says(start - 1, "asking_whether") or said.next_concept(start + 1) == "frequency":
        return None
    if start > said.past(first, "openers"):
        return start, stop
    orders = (at for at in range(start + 2, stop) if is_imperative(said, at))
    pauses = (at for at in range(start + 2, stop) if said.marks[at] == COMMA)
    return start, next(pauses, None) or next(orders, stop)


def _is_threshold(said: Transcript, at: int, stop: int) -> bool:
    """The "for" of "call for a systolic over 180"."""
    topic = said.says(at, "for") and said.next_concept(said.past(at + 1, "articles"))
    return topic in MEASURED and said.has_number(at, stop)


def _class_of(said: Transcript, at: int) -> str:
    if said.is_number(at):
        return "NUMBER"
    listed = (name for kind, name in _LIST_CLASSES.items() if said.says(at, kind))
    return "MOMENT" if said.concepts[at] == "time" else next(listed, _CONCEPT_CLASSES.get(said.concepts[at], "OTHER"))
