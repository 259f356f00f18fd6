"""Cues that precede a drug: "advised not to take aspirin", "switch from A to B"."""

from collections.abc import Callable

from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status.after import looks_back
from clinsift.jobs.medications.status.cues import ENDING, LIST_GAP, VERBS, Hint, Sentence, Verdict, within
from clinsift.learn.features.pairs import TokenSpan

_CHAIN_GAP = 4  # tokens between cues that act together: "does not need to start"
_GIVING = frozenset({"current", "started", "resumed", "takes", "advice"})
_ACTING = VERBS | {"not", "maybe"}
_OVERRIDING = frozenset({*ENDING, "negated", "uncertain", "planned", "past"})


def leading_verdict(sentence: Sentence, position: int, carried: Verdict | None) -> Verdict | None:
    """The verdict of the cues since the previous drug, or else the one `carried` along their list."""
    drug, previous = sentence.drugs[position], sentence.drugs[position - 1] if position else None
    hints = within(sentence.before, previous.stop if previous else sentence.first, drug.first)
    if cut := _after_last(hints, lambda hint: hint.role == "break"):
        if not any(hint.role in _ACTING for hint in hints[cut:]) and (excepted := _excepted(sentence, hints[:cut])):
            return excepted
        hints, carried = hints[cut:], None
    if previous:
        hints = [hint for hint in hints if not looks_back(sentence, hint, previous, drug)]
    if cut := _after_last(hints, lambda hint: _ends_another(sentence, hint, drug)):
        hints, carried = hints[cut:], None
    direction = hints[-1] if hints and drug.first - hints[-1].stop <= 3 else None
    if carried and direction and (switched := _other_side_of_switch(sentence, carried, direction)):
        return switched
    if own := _own_verdict(sentence, drug, hints, direction):
        return own[0]
    return _carried_over(sentence, previous, drug, carried) if carried and previous else None


def _after_last(hints: list[Hint], holds: Callable[[Hint], bool]) -> int:
    for number in range(len(hints), 0, -1):
        if holds(hints[number - 1]):
            return number
    return 0


def _other_side_of_switch(sentence: Sentence, carried: Verdict, direction: Hint) -> Verdict | None:
    """Judge the B of "switch from A to B"."""
    towards = direction.role == "towards"
    if carried.rule == "switch" and (carried.status, direction.role) in (("stopped", "towards"), ("started", "from")):
        return carried._replace(status="started" if towards else "stopped")
    if towards and _is_substitute_for(sentence, carried.cues, direction):
        return carried._replace(status="stopped")
    if towards and carried.rule == "conditional" and carried.cues[-1].role == "switch":
        return Verdict("planned", carried.cues, "before")
    return None


def _own_verdict(
    sentence: Sentence, drug: TokenSpan, hints: list[Hint], direction: Hint | None
) -> list[Verdict | None]:
    """Empty if no cue reaches the drug. A cue that does may still leave it without a verdict."""
    hints = [hint for hint in hints if hint.role in _ACTING]
    while hints and hints[-1].role == "not":
        between = sentence.loose(hints[-1].stop, drug.first)
        in_reach = len(between) <= LIST_GAP + 1 or sentence.any_of("alternatives", between)
        rules_out = len(between) == 1 and sentence.any_of("ruled_out", between)
        if rules_out or (in_reach and not sentence.any_of("negation_stops", between)):
            return [_bare_negation(sentence, drug, hints[-1], between)]
        hints.pop()
    towards = direction is not None and direction.role == "towards"
    return [_from_chain(sentence, drug, _chain(sentence, hints), towards)] if hints else []


def _excepted(sentence: Sentence, hints: list[Hint]) -> Verdict | None:
    """Find "continue all except A", given the cues up to the word that excepts."""
    *cues, exception = hints
    roles = {hint.role for hint in cues} - {"patient"}
    if not sentence.any_of("exceptions", sentence.norms[exception.first : exception.stop]):
        return None
    if not roles <= _GIVING:
        return Verdict("current", (exception,), "before") if roles <= ENDING else None
    doubt = "it is excepted from what is taken"
    if roles and sentence.any_of("all_drugs", sentence.norms[sentence.first : exception.first]):
        return Verdict("stopped", (exception,), "before", doubt)
    return None if roles.isdisjoint(("current", "resumed")) else Verdict("current", (exception,), "before", doubt)


def _ends_another(sentence: Sentence, hint: Hint, drug: TokenSpan) -> bool:
    """Whether a cue has a pronoun for its object, as in "held it and gave B", but not in "stop them: A and B"."""
    pronoun, following = sentence.word(hint.stop), sentence.word(hint.stop + 1)
    if hint.role not in ENDING or pronoun not in sentence.words["object_pronouns"]:
        return False
    owns_drug = pronoun in sentence.words["possessives"] and hint.stop + 1 == drug.first
    return not owns_drug and (following not in "(:" or sentence.word(hint.first) in sentence.words["replacing"])


def _bare_negation(sentence: Sentence, drug: TokenSpan, negation: Hint, between: list[str]) -> Verdict | None:
    """ "No fever, aspirin" may or may not deny the aspirin; with a dose it does not."""
    if len(between) > 1 and between[-1] in sentence.words["clause_joints"]:
        return (
            None
            if drug in sentence.dosed
            else Verdict("negated", (negation,), "before", "the negation may not cover it")
        )
    return Verdict("negated", (negation,), "before")


def _chain(sentence: Sentence, hints: list[Hint]) -> list[Hint]:
    """The run of cues that ends nearest the drug."""
    chain = [hints[-1]]
    for hint in reversed(hints[:-1]):
        gap = sentence.norms[hint.stop : chain[0].first]
        if len(gap) > _CHAIN_GAP or sentence.any_of("chain_stops", gap):
            break
        # "No bleeding on warfarin", "quit smoking on Chantix" and "s/p transplant on MMF" leave the drug taken.
        circumstance = sentence.word(chain[0].first) in sentence.words["circumstances"] or sentence.any_of(
            "circumstances", gap
        )
        if hint.role in ("not", "past", *ENDING) and circumstance and not sentence.all_of("auxiliaries", gap):
            break
        chain.insert(0, hint)
    return chain


def _from_chain(sentence: Sentence, drug: TokenSpan, chain: list[Hint], towards: bool) -> Verdict:
    head = _head(chain)
    if not head:
        return Verdict("planned", tuple(chain), "before")
    if head.role in ENDING and sentence.any_of("after_symptom", sentence.loose(head.stop, drug.first)[:1]):
        return Verdict("current", (head,), "circumstance")  # "the seizures stopped on Keppra"
    between = sentence.loose(chain[-1].stop, drug.first)
    verdict = _switched(sentence, drug, head, towards) if head.role == "switch" else _by_verb(sentence, head, between)
    if negation := _negation_of(head, chain):
        if sentence.any_of("circumstances", between[1:]):
            return Verdict("current", (), "none")  # "has not had any dizziness from it"
        return verdict.negated(negation)
    if head.role in (*ENDING, "negated") and _has_own_object(sentence, head, drug):
        doubt = "the cue may be about something else"
        return Verdict("current", (), "none", doubt) if drug in sentence.dosed else verdict._replace(doubt=doubt)
    hedge = next((hint for hint in chain if hint.role in ("maybe", "planned") and hint is not head), None)
    return verdict.hedged(hedge) if hedge else verdict


def _head(chain: list[Hint]) -> Hint | None:
    """The cue of a chain that gives the status."""
    verbs = [hint for hint in reversed(chain) if hint.role in VERBS]
    head = max(verbs, key=lambda hint: (hint.role not in ("takes", "advice"), hint.role == "advice"), default=None)
    if head and head.role in ("current", "started", "resumed"):  # "no longer prescribed", "declined to start"
        return next((hint for hint in chain if hint.role in _OVERRIDING), head)
    return head


def _by_verb(sentence: Sentence, head: Hint, between: list[str]) -> Verdict:
    is_near = sum(word not in sentence.words["joiners"] for word in between) <= 3
    return Verdict.of(head, "weak" if head.role == "takes" else "before" if is_near else "distant")


def _negation_of(head: Hint, chain: list[Hint]) -> Hint | None:
    """A refusal denies a stop or a change as "not" does: "refuses to stop", "decided against stopping"."""
    roles = ("not", "negated") if head.role in (*ENDING, "changed") else () if head.role == "uncertain" else ("not",)
    reach = chain if head.role == "advice" else chain[: chain.index(head)]  # "advised that she should not take"
    return next((hint for hint in reach if hint.role in roles), None)


def _has_own_object(sentence: Sentence, cue: Hint, drug: TokenSpan) -> bool:
    """Find "stop driving, A 500 mg" and "avoid grapefruit with A"."""
    words = sentence.words
    first, *rest = sentence.loose(cue.stop, drug.first) or [""]
    is_thing = first.isalpha() and not any(first in words[name] for name in ("joiners", "auxiliaries", "backward"))
    return is_thing and (rest[-1:] == [","] or sentence.any_of("circumstances", rest[-2:]))


def _switched(sentence: Sentence, drug: TokenSpan, cue: Hint, towards: bool) -> Verdict:
    if towards or sentence.word(cue.stop - 1) in "→>":
        return Verdict("started", (cue,), "switch")
    for hint in within(sentence.before, drug.stop, sentence.stop):
        if hint.role == "towards" and any(0 <= other.first - hint.stop <= 3 for other in sentence.drugs):
            return Verdict("started" if _is_substitute_for(sentence, (cue,), hint) else "stopped", (cue,), "switch")
    is_left = any(hint.role == "from" for hint in within(sentence.before, cue.stop, drug.first))
    if is_left and sentence.drugs[0].first < cue.first and drug not in sentence.dosed:  # "A (switched from B)"
        return Verdict("stopped", (cue,), "switch")
    return Verdict("changed", (cue,), "before")


def _is_substitute_for(sentence: Sentence, cues: tuple[Hint, ...], towards: Hint) -> bool:
    verbs = (sentence.word(cue.first) for cue in cues if cue.role == "switch")
    return sentence.any_of("substituting", verbs) and sentence.word(towards.first) in sentence.words["ruled_out"]


def _carried_over(sentence: Sentence, previous: TokenSpan, drug: TokenSpan, carried: Verdict) -> Verdict | None:
    between = sentence.loose(previous.stop, drug.first)
    if carried.cues and sentence.word(carried.cues[0].first - 1) == "[":  # "[Held] A" tags one entry
        return None
    if sum(word not in sentence.words["joiners"] for word in between) > LIST_GAP:
        return carried._replace(rule="distant") if TAKING[carried.status] else None
    if carried.status in (*ENDING, "past") and between[:1] == [","] and sentence.any_of("now", between[-1:]):
        return Verdict("current", (Hint(drug.first - 1, drug.first, "current"),), "before")  # "off A, now B"
    if carried.status == "stopped" and _may_replace(sentence, drug, carried, between):
        return Verdict("current", (), "none", "it may replace the previous drug, or be stopped with it")
    if _is_denied_item(sentence, drug, carried) or _opens_statement(sentence, carried, between):
        return None
    # "No warfarin, aspirin 81 mg daily" is two statements.
    newly_dosed = drug in sentence.dosed and previous not in sentence.dosed
    if (
        TAKING[carried.status] is False
        and carried.status != "past"
        and (newly_dosed if between == [","] else not between and drug in sentence.dosed)
    ):
        return Verdict("current", (), "none", "the cue before the previous drug may cover this one too")
    return carried


def _opens_statement(sentence: Sentence, carried: Verdict, between: list[str]) -> bool:
    """In "declines A, wants B" a verb with no cue ends the list."""
    return carried.status == "negated" and between[:1] == [","] and sentence.context.tense(between[1:2]) is not None


def _is_denied_item(sentence: Sentence, drug: TokenSpan, carried: Verdict) -> bool:
    """In "A, no B, C" the denial is one item of a list of drugs that are taken, unless an "or" extends it."""
    if carried.status != "negated":
        return False
    negation = carried.cues[0]
    is_item = (
        negation.role == "not" and sentence.word(negation.first - 1) == "," and sentence.drugs[0].first < negation.first
    )
    rest = sentence.loose(negation.stop, sentence.stop)
    return is_item and sentence.word(drug.first - 1) in ",;" and not sentence.any_of("alternatives", rest)


def _may_replace(sentence: Sentence, drug: TokenSpan, stop: Verdict, between: list[str]) -> bool:
    """Find "instead of A, B" and "stop A, B instead"."""
    if any(map(str.isalpha, between)):
        return False
    cue = stop.cues[-1]
    opens = cue.first < sentence.drugs[0].first and sentence.any_of("replacing", sentence.norms[cue.first : cue.stop])
    return opens or sentence.any_of("replacing", sentence.loose(drug.stop, sentence.stop)[:1])
