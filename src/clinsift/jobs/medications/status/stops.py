"""Stops and denials that name no drug: "- hold", "She never took it", "stopped all his medications"."""

from collections.abc import Container, Iterator
from functools import cache
from typing import NamedTuple

from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.side_words import side_words
from clinsift.jobs.medications.status.cues import ENDING, Hint, Sentence
from clinsift.text.language import Language
from clinsift.text.sentences import line_breaks

ALL, LAST, SEVERAL = "all", "last", "several"

_REACH = 8  # tokens
_HEDGES = frozenset({"if", "maybe", "ahead", "later", "resumed"})
_OF_LENGTH = (Kind.DIGITS, Kind.NUMBER, Kind.PERIOD)  # "for the last 2 months not taking"


class Stop(NamedTuple):
    """The cue's role is the status that it gives. `reach` is ALL, a class, the LAST drug named, or SEVERAL before it.

    One that `is_plain` has no condition or limit. One that `refers_back` can hardly be about anything else.
    """

    cue: Hint
    reach: str
    is_plain: bool
    refers_back: bool = False


def unnamed_stops(note: Note, near_drugs: Container[int]) -> Iterator[Stop]:
    """Those of the sentences `near_drugs`, and of any that speaks of medicines."""
    norms, (ending, deniable, negations) = note.tokens.norms, _keywords(note.language)
    places = note.tokens.places(ending | deniable)
    places = (at for at in places if norms[at] in ending or not negations.isdisjoint(norms[max(at - 4, 0) : at]))
    for number in dict.fromkeys(map(note.sentence_of, places)):
        if number in near_drugs or Kind.MEDICINE in note.kinds[slice(*note.bounds[number : number + 2])]:
            sentence = Sentence(note, number, {})
            yield from filter(None, (_stop(sentence, cue) for cue in _cues(sentence)))


@cache
def _keywords(language: Language) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """The last words of the cues: of those that need no negation, of those that do, and of the negations."""
    ending, deniable = set(language.words["refusing"]), set(language.words["uptake_verbs"])
    rows = [(role, side, phrases.split("|")) for role, side, phrases in language.resources.rows("cues.tsv")]
    negations = {language.key(phrase)[-1] for role, _, phrases in rows if role == "not" for phrase in phrases}
    for side, key in ((side, language.key(one)) for role, side, own in rows if role in ENDING for one in own):
        if len(key) == 1 or side != "before":  # the longer cues before a drug have one of the others, or an object
            (ending if negations.isdisjoint(key) else deniable).add(key[-1])
    return frozenset(ending), frozenset(deniable), frozenset(negations)


def _cues(sentence: Sentence) -> Iterator[Hint]:
    cues = [cue for cue in (*sentence.after, *sentence.before) if cue.role in ENDING or _is_refusal(sentence, cue)]
    cues += filter(None, (_denial(sentence, cue) for cue in sentence.before if cue.role == "not"))
    done = sentence.first
    for cue in sorted(cues, key=lambda cue: (cue.first, -cue.stop)):
        if cue.first >= done and sentence.word(cue.first).isalpha() and sentence.note.kinds[cue.first] != Kind.FORM:
            done = cue.stop
            if not sentence.shortly_before(cue, ["not"], 1):
                yield cue


def _is_refusal(sentence: Sentence, cue: Hint) -> bool:
    return cue.role == "negated" and sentence.word(cue.stop - 1) in sentence.words["refusing"]


def _denial(sentence: Sentence, negation: Hint) -> Hint | None:
    """Find "has not yet taken" and "never picked"."""
    verb = negation.stop
    while sentence.word(verb).isalpha() and sentence.word(verb) in sentence.words["auxiliaries"]:
        verb += 1
    return Hint(negation.first, verb + 1, "negated") if sentence.word(verb) in sentence.words["uptake_verbs"] else None


def _stop(sentence: Sentence, cue: Hint) -> Stop | None:
    lists = side_words(sentence.note.language)
    noun = _past(sentence, cue.stop, lists["of_drugs"])
    if _means_drugs(sentence, noun):
        return _of_medicines(sentence, cue, cue.stop, noun)
    opening = _opening(sentence, cue.first)
    end = _past(sentence, cue.stop, sentence.words["bare_objects"] | sentence.words["pronouns"])
    if _is_instruction(sentence, cue, end) or _is_title(sentence, cue, end):
        return None
    is_bare, has_pronoun = _ends_clause(sentence, end), sentence.word(cue.stop) in sentence.words["pronouns"]
    if is_bare and _means_drugs(sentence, opening - 1):
        lead = opening - 1
        while lead > sentence.first and sentence.word(lead - 1) in lists["of_drugs"]:
            lead -= 1
        return _of_medicines(sentence, cue, lead, opening - 1)
    has_object = sentence.any_of("object_pronouns", sentence.norms[cue.stop : end]) or (has_pronoun and is_bare)
    is_passive = opening + 1 < cue.first and sentence.word(opening) in lists["things"]
    if _opens_clause(sentence, opening) and (is_bare or (cue.role in ENDING and (has_object or is_passive))):
        return _of_pronoun(sentence, cue, opening, end)
    may_refer = has_object or (is_bare and _has_implied_object(sentence, cue))
    return Stop(cue, LAST, False) if may_refer and not _is_hedged(sentence, cue.first) else None


def _of_medicines(sentence: Sentence, cue: Hint, lead: int, noun: int) -> Stop | None:
    """ "Medications for pain" and "other medications" are only some, unlike "medications for three weeks"."""
    note, lists, words = sentence.note, side_words(sentence.note.language), sentence.norms[lead : noun + 1]
    is_narrowed = sentence.word(noun + 1) in lists["narrowing"] and not note.has_hit("duration", noun + 1, noun + 5)
    is_partial = is_narrowed or not lists["others"].isdisjoint(words)
    if cue.role == "negated" and is_partial:
        return None
    is_plain = not (is_partial or _is_hedged(sentence, sentence.stop))
    if sentence.any_of("all_drugs", words) and note.kinds[noun] == Kind.MEDICINE:
        return Stop(cue._replace(role="held" if cue.role == "held" else "stopped"), ALL, is_plain)
    if sentence.any_of("plural_subjects", words):  # "Both drugs were stopped"
        return Stop(cue, SEVERAL, is_plain, refers_back=True)
    if sentence.word(noun) in lists["several"]:
        return Stop(cue, ALL, False)
    is_ordered = _opens_clause(sentence, _opening(sentence, min(lead, cue.first)))
    return Stop(cue, LAST, is_plain and is_ordered and note.kinds[noun] == Kind.MEDICINE, refers_back=True)


def _of_pronoun(sentence: Sentence, cue: Hint, opening: int, end: int) -> Stop:
    """The pronoun may be left out. "It stopped" and "They stopped by" are seldom about a drug."""
    lead, words = sentence.norms[opening : cue.first], sentence.norms[opening:end]
    is_once = cue.role == "negated" and sentence.word(end) in sentence.words["at_times"]
    is_limited = is_once or sentence.word(end) in side_words(sentence.note.language)["limiting"]
    is_active = len(lead) == 1 and sentence.any_of("pronouns", lead) and end == cue.stop
    refers_back = sentence.any_of("pronouns", words) or sentence.any_of("plural_subjects", lead)
    return Stop(
        cue,
        SEVERAL if sentence.any_of("plural_subjects", words) else LAST,
        not (is_limited or _is_hedged(sentence, cue.first)),
        (refers_back and not is_active) or cue.first == sentence.first,
    )


def _past(sentence: Sentence, at: int, words: Container[str]) -> int:
    """The first token from here on that is none of these words."""
    while at < sentence.stop and sentence.norms[at] in words:
        at += 1
    return at


def _means_drugs(sentence: Sentence, at: int) -> bool:
    """Whether the token is "medication" or the like, and no part of a name or of a list's title."""
    note = sentence.note
    if not sentence.first <= at < sentence.stop or sentence.word(at + 1) == ":":
        return False
    is_noun = note.kinds[at] == Kind.MEDICINE or sentence.norms[at] in side_words(note.language)["intake"]
    return is_noun and Kind.DRUG not in note.kinds[at : min(sentence.stop, at + 3)] and not note.hits_within(at, at + 1)


def _opening(sentence: Sentence, at: int) -> int:
    """Where the words before this token begin that name no subject but the patient, the writer or a pronoun."""
    note, subjects = sentence.note, side_words(sentence.note.language)["subjects"]
    while not (_opens_clause(sentence, at) or _means_drugs(sentence, at - 1)):
        word = sentence.norms[at - 1]
        if not (word in subjects or word in sentence.words["auxiliaries"] or note.kinds[at - 1] in _OF_LENGTH):
            break
        at -= 1
    return at


def _opens_clause(sentence: Sentence, at: int) -> bool:
    gap, openings = sentence.note.tokens.gaps[at], side_words(sentence.note.language)["openings"]
    return (
        at <= sentence.first or sentence.word(at - 1) in openings or line_breaks(gap) > 0 or "\t" in gap or "  " in gap
    )


def _has_implied_object(sentence: Sentence, cue: Hint) -> bool:
    """Find "advised to stop" and "since the summer not taking"."""
    lead = sentence.norms[max(cue.first - 3, sentence.first) : cue.first]
    if not side_words(sentence.note.language)["advising"].isdisjoint(lead):
        return True
    opening = next(at for at in range(cue.first, sentence.first - 1, -1) if _opens_clause(sentence, at))
    return cue.role == "negated" and sentence.word(opening) in sentence.words["date_leads"]


def _ends_clause(sentence: Sentence, at: int) -> bool:
    """Whether no object stands here, but a sign, a word such as "because", or the next entry of a list."""
    note, word, lists = sentence.note, sentence.word(at), side_words(sentence.note.language)
    if not word.isalnum() or word in lists["follows"] or word in lists["limiting"]:
        return word != "-" or bool(note.tokens.gaps[at])
    return note.kinds[at] == Kind.DRUG and line_breaks(note.tokens.gaps[at]) > 0


def _is_title(sentence: Sentence, cue: Hint, end: int) -> bool:
    """Find "Stopped:", and a line such as "Stopped" with a drug under it."""
    note = sentence.note
    if sentence.word(end) == ":":
        return end + 1 == sentence.stop or Kind.DRUG in note.kinds[end : end + 3]
    is_above_drug = Kind.DRUG in note.kinds[cue.stop : cue.stop + 2]
    return is_above_drug and all(line_breaks(note.tokens.gaps[at]) for at in (cue.first, cue.stop))


def _is_instruction(sentence: Sentence, cue: Hint, end: int) -> bool:
    """Find "hold for SBP < 100", "stop after 5 days", "then stop" and "do not take with food"."""
    note, word, lists = sentence.note, sentence.word(end), side_words(sentence.note.language)
    rest = sentence.norms[end : min(sentence.stop, end + _REACH)]
    is_wait = word in sentence.words["delays"] or word in sentence.words["awaiting"]
    is_later = sentence.word(cue.first - 1) in sentence.words["next_step"]
    is_later = is_later or (is_wait and note.has_hit("duration", end, end + 3))
    if is_later and sentence.word(cue.first) in sentence.words["stop_orders"]:
        return True
    is_manner = word in lists["manner"] and sentence.word(cue.stop - 1) in sentence.words["uptake_verbs"]
    return is_manner or sentence.any_of("thresholds", rest) or not lists["conditions"].isdisjoint(rest)


def _is_hedged(sentence: Sentence, stop: int) -> bool:
    return any(cue.role in _HEDGES and cue.first < stop for cue in sentence.before)
