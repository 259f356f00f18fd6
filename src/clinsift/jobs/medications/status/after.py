"""Cues that follow a drug: "aspirin was stopped", "Insulin: none"."""

from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.records import TAKING
from clinsift.jobs.medications.status.cues import ENDING, LIST_GAP, VERBS, Hint, Sentence, Verdict, stronger, within
from clinsift.learn.features.pairs import TokenSpan

_REPEATING = frozenset({Kind.FREQUENCY, Kind.DAILY, Kind.PERIODIC, Kind.EVERY, Kind.PERIOD})


def trailing_verdicts(sentence: Sentence) -> list[Verdict | None]:
    """The verdict of the cues after each drug. A list shares the cue that ends it: "A and B were stopped"."""
    drugs = sentence.drugs
    verdicts: list[Verdict | None] = [None] * len(drugs)
    for position in reversed(range(len(drugs))) if sentence.after else ():
        drug, following = drugs[position], drugs[position + 1] if position + 1 < len(drugs) else None
        for hint in within(sentence.after, drug.stop, following.first if following else sentence.stop):
            if hint.role in VERBS:
                verdicts[position] = stronger(sentence, verdicts[position], _verdict(sentence, drug, hint, following))
        if following and not verdicts[position] and _shares_cue(sentence, position, verdicts):
            verdicts[position] = verdicts[position + 1]
    return verdicts


def looks_back(sentence: Sentence, hint: Hint, previous: TokenSpan, following: TokenSpan) -> bool:
    """Whether a cue between two drugs is the first one's: "aspirin stopped, warfarin 5 mg"."""
    ends_at_dash = sentence.word(hint.stop) in "-–—" and hint.role in ENDING and sentence.word(hint.first - 1).isalpha()
    return (
        hint.role != "switch"
        and any(
            other.first <= hint.first < other.stop and other.role in (*TAKING, "resumed") for other in sentence.after
        )
        and _attaches(sentence, previous, hint)
        and (ends_at_dash or not _has_object(sentence, hint, following))
    )


def _verdict(sentence: Sentence, drug: TokenSpan, hint: Hint, following: TokenSpan | None) -> Verdict | None:
    between = sentence.loose(drug.stop, hint.first)
    if not _attaches(sentence, drug, hint) or _is_of_the_order(sentence, hint, between):
        return None
    if hint.role == "past" and _says_how(sentence, drug, hint):
        return Verdict("current", (hint,), "listed")
    if hint.role == "switch":
        gap = sentence.norms[hint.stop : following.first] if following else [";"]
        replaced = len(gap) < LIST_GAP and ";" not in gap and "," not in gap
        if any(own.role == "from" for own in within(sentence.before, hint.stop, hint.stop + 1)) and replaced:
            return None  # "A (switched from B)"
        verdict = Verdict("stopped", (hint,), "switch") if replaced else Verdict("changed", (hint,), "after")
    elif following and _has_object(sentence, hint, following) and sentence.any_of("clause_joints", between):
        return None
    elif sentence.word(hint.first) in ":-?" and sentence.word(hint.stop).isalpha():
        return None  # "Warfarin: no bleeding"
    else:
        verdict = Verdict.of(hint, "after" if sentence.all_of("auxiliaries", between) else "later")
    if _may_be_parameter(sentence, drug, hint):
        verdict = verdict._replace(doubt="it may be held only when that occurs")
    return _modified(sentence, drug, hint, verdict)


def _is_of_the_order(sentence: Sentence, hint: Hint, between: list[str]) -> bool:
    """Find "until stopped", "hold if dizzy" and "20 mg, previously 10 mg"."""
    if hint.role in ENDING:
        return _is_parameter(sentence, hint) or sentence.any_of("until", between)
    is_earlier = hint.role == "past" and sentence.word(hint.first) not in sentence.words["completions"]
    return is_earlier and between[-1:] in ([","], ["("]) and sentence.word(hint.stop)[0].isdigit()


def _modified(sentence: Sentence, drug: TokenSpan, hint: Hint, verdict: Verdict) -> Verdict:
    if sentence.word(hint.stop + 1) in sentence.words["past_tense"] and sentence.word(hint.stop + 2) in ".,;)":
        for late in within(sentence.before, hint.stop, hint.stop + 1):  # "отменен не был"
            if late.role == "not":
                return verdict.negated(late)
    for role, modify in (("not", verdict.negated), ("maybe", verdict.hedged)):
        if (modifier := sentence.shortly_before(hint, [role], 3)) and modifier.first >= drug.stop:
            return modify(modifier)
    return verdict


def _attaches(sentence: Sentence, drug: TokenSpan, hint: Hint) -> bool:
    """Whether a cue after a drug is about it: "was stopped", or later on "but she stopped it"."""
    between = [word for word in sentence.loose(drug.stop, hint.first) if word not in sentence.words["auxiliaries"]]
    if not between:
        return hint.role != "allergy" or hint.first - drug.stop <= 4
    if hint.role == "switch":  # "started A in May, switched to B"
        is_towards = any(own.role == "towards" for own in within(sentence.before, hint.stop, hint.stop + 1))
        opens_clause = sentence.any_of("clause_joints", between[-1:]) or sentence.word(hint.first - 1) == ","
        return is_towards and opens_clause and len(between) <= LIST_GAP
    following = sentence.word(hint.stop + (sentence.word(hint.stop) in sentence.words["light_verbs"]))
    if not (following in sentence.words["backward"] or following[0].isdigit()):
        return False
    if hint.role == "resumed":
        return True
    if hint.role in (*ENDING, "negated", "changed") or sentence.word(hint.first) in sentence.words["completions"]:
        return between[-1] in sentence.words["resumptive"] or sentence.word(hint.first - 1) in ",-(|"
    return hint.role in ("past", "started", "current") and sentence.all_of("resumptive", between[-2:])


def _says_how(sentence: Sentence, drug: TokenSpan, hint: Hint) -> bool:
    """Whether a participle only gives the manner of a standing order: "125 mcg daily, given by mouth"."""
    attributes, kinds = sentence.attributes[drug], sentence.note.kinds
    repeats = any(
        not _REPEATING.isdisjoint(kinds[span.first : span.stop])
        or sentence.any_of("habitual", sentence.norms[span.first : span.stop])
        for span in attributes
        if span.label == "frequency"
    )
    return (
        repeats
        and sentence.word(hint.first) in sentence.words["manner_verbs"]
        and any(span.first - hint.stop in (0, 1) and span.label in ("route", "frequency") for span in attributes)
        and not any(span.label == "duration" for span in attributes)  # a course may be over
        and sentence.all_of("order_words", filter(str.isalpha, sentence.loose(sentence.first, hint.first)))
        and sentence.all_of("order_words", filter(str.isalpha, sentence.loose(hint.stop, sentence.stop)))
    )


def _has_object(sentence: Sentence, hint: Hint, following: TokenSpan) -> bool:
    between = sentence.loose(hint.stop, following.first)
    return len(between) <= LIST_GAP and not sentence.any_of("no_object", between)


def _is_parameter(sentence: Sentence, hint: Hint) -> bool:
    """Whether the cue is part of an order: "hold for HR < 55", or the "then stop" that ends a course."""
    if sentence.word(hint.first) not in sentence.words["stop_orders"]:
        return False
    conditional = any(other.role == "if" and other.first == hint.stop for other in sentence.before)
    following = map(sentence.word, range(hint.stop, hint.stop + 6))
    threshold = not {"<", ">", *sentence.words["thresholds"]}.isdisjoint(following)
    return conditional or threshold or sentence.word(hint.first - 1) in sentence.words["next_step"]


def _may_be_parameter(sentence: Sentence, drug: TokenSpan, hint: Hint) -> bool:
    """ "8.6 mg bid, hold for loose stools" may be a standing order, unlike "hold for 3 days"."""
    if hint.role != "held" or sentence.note.kinds[hint.stop : hint.stop + 1] != Kind.FOR:
        return False
    is_order = drug in sentence.dosed and sentence.word(hint.first) in sentence.words["stop_orders"]
    return is_order and not sentence.note.has_hit("duration", hint.stop, hint.stop + 3)


def _shares_cue(sentence: Sentence, position: int, verdicts: list[Verdict | None]) -> bool:
    drug, following = sentence.drugs[position : position + 2]
    shared = verdicts[position + 1]
    between = sentence.loose(drug.stop, following.first)
    if not shared or not sentence.all_of("joiners", between):
        return False
    if not between or between[-1] == "(":  # two names for one thing
        return True
    plural = sentence.any_of("plurals", sentence.norms[following.stop : shared.cues[-1].stop + 1])
    has_own_cue = any(hint.role in TAKING and hint.stop <= drug.first for hint in sentence.before)
    list_goes_on = position + 2 < len(verdicts) and verdicts[position + 2] is shared
    listed = plural or "," not in between or list_goes_on or (position > 0 and len(between) > 1)
    return shared.rule in ("after", "switch") and listed and (plural or not has_own_cue)
