"""The status of a sentence's drugs: from their cues, their heading, and what colours a whole clause."""

from collections.abc import Mapping, Sequence

from clinsift.jobs.medications.linking import Linked, Scene
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.sections import Section
from clinsift.jobs.medications.records import DECISIONS, TAKING
from clinsift.jobs.medications.status.after import trailing_verdicts
from clinsift.jobs.medications.status.before import leading_verdict
from clinsift.jobs.medications.status.cues import ENDING, VERBS, Hint, Sentence, Verdict, stronger, within
from clinsift.jobs.medications.status.forms import on_form
from clinsift.jobs.medications.status.undone import only_at_times, put_off
from clinsift.jobs.medications.status.unnamed import with_clear_stops
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.context import context_of
from clinsift.text.language import Language

_HEADING_STATUS = {"allergy": "allergy", "family": "other_person", "vaccination": "past"}
_DENIED_ALLERGY = "it is the allergy that is denied"
_FAR_SUBJECT, _OPENING = 10, 8  # tokens


class StatusRules:
    def __init__(self, language: Language) -> None:
        self._context = context_of(language)

    def verdicts(self, scene: Scene, linked: Linked) -> dict[int, Verdict]:
        by_sentence: dict[int, list[int]] = {}
        for drug in scene.drugs:
            by_sentence.setdefault(scene.sentences[drug], []).append(drug)
        verdicts: dict[int, Verdict] = {}
        for number, drugs in by_sentence.items():
            described = {scene.spans[drug]: [scene.spans[at] for at in linked[drug]] for drug in drugs}
            verdicts.update(zip(drugs, self._judge(scene.note, number, described), strict=True))
            if number + 1 not in by_sentence:
                verdicts[drugs[-1]] = self._if_dose_changes(scene.note, number + 1, verdicts[drugs[-1]])
        return with_clear_stops(scene, verdicts) if verdicts else {}

    def _judge(self, note: Note, number: int, drugs: Mapping[TokenSpan, Sequence[TokenSpan]]) -> list[Verdict]:
        sentence = Sentence(note, number, drugs)
        verdicts: list[Verdict] = []
        leading: Verdict | None = None
        for position, (drug, trailing) in enumerate(zip(drugs, trailing_verdicts(sentence), strict=True)):
            leading = leading_verdict(sentence, position, leading)
            verdict = _denied_allergy(sentence, leading, trailing) or stronger(sentence, leading, trailing)
            if not verdict or (_is_sig_word(sentence, verdict) and not self._is_headed_taken(sentence, number)):
                verdict = self._uncued(note, number, sentence, drug)
            if leading and leading.status != verdict.status:
                leading = None
            verdict = self._amended(sentence, number, position, verdict)
            verdicts.append(verdict._replace(roles=_roles(sentence, drug)))
        return verdicts

    def _amended(self, sentence: Sentence, number: int, position: int, verdict: Verdict) -> Verdict:
        """Apply what the rest of the sentence, or its heading, makes of a drug's own cue."""
        note, drug = sentence.note, sentence.drugs[position]
        verdict = _other_person(sentence, drug, verdict) or _qualified(sentence, drug, verdict)
        if note.sections[number].kind == "allergy" and not _outweighs_allergy_heading(sentence, drug, verdict):
            verdict = self._uncued(note, number, sentence, drug)
        verdict = _allergy_answered_no(sentence, drug, verdict) or _tolerated(sentence, drug, verdict) or verdict
        verdict = put_off(sentence, drug, verdict) or verdict
        verdict = only_at_times(sentence, drug, verdict) or verdict
        return on_form(sentence, drug, verdict) or verdict

    def _if_dose_changes(self, note: Note, number: int, verdict: Verdict) -> Verdict:
        """Find "We will double the dose" in a sentence that names no drug."""
        first, stop = note.bounds[number], note.bounds[min(number + 1, len(note.sections))]
        opening = note.tokens.norms[first : min(stop, first + _OPENING)]
        if verdict.status != "current" or note.language.words["dose_nouns"].isdisjoint(opening):
            return verdict
        hints = self._context.cues(note.tokens.norms, "before", first, stop)
        changes = [hint for hint in hints if hint.role == "changed" and hint.stop <= first + _OPENING]
        if not changes or any(hint.role in ("if", "not", "maybe") for hint in hints):
            return verdict
        return verdict._replace(doubt="the next sentence changes a dose", cues=(*verdict.cues, changes[0]))

    def _by_heading(self, section: Section, sentence: Sentence) -> Verdict | None:
        cues = (Hint(*section.heading, "heading"),) if section.heading[1] else ()
        if section.kind in _HEADING_STATUS:
            return Verdict(_HEADING_STATUS[section.kind], cues, "heading")
        if section.kind == "medication" and sentence.any_of("given_headings", sentence.norms[slice(*section.heading)]):
            return Verdict("past", cues, "heading")
        hints = self._context.cues(sentence.norms, "before", *section.heading)
        history = section.kind != "medication" and sentence.any_of("history", sentence.norms[slice(*section.heading)])
        for hint in hints:
            neutral = sentence.norms[hint.first] in sentence.words["neutral_headings"]
            if hint.role in (*TAKING, "advice") and not neutral and (hint.role != "past" or not history):
                negation = next((other for other in hints if other.role == "not" and other < hint), None)
                verdict = Verdict.of(hint, "heading")._replace(cues=cues)
                return verdict.negated(negation)._replace(cues=cues) if negation else verdict
        return Verdict("current", cues, "heading") if section.kind == "medication" else None

    def _is_headed_taken(self, sentence: Sentence, number: int) -> bool:
        section = sentence.note.sections[number]
        headed = section.kind == "medication" and self._by_heading(section, sentence)
        return not headed or bool(TAKING[headed.status])

    def _uncued(self, note: Note, number: int, sentence: Sentence, drug: TokenSpan) -> Verdict:
        """The heading decides. Failing that, an order or a list item with no other words is current."""
        section = note.sections[number]
        if verdict := self._by_heading(section, sentence):
            return verdict
        stop = next((other.first for other in sentence.drugs if other.first > drug.first), sentence.stop)
        if drug not in sentence.dosed or sentence.word(stop - 1) not in ",;":
            stop = sentence.stop  # only a complete order stands apart from what is said of the next drug
        words = filter(str.isalpha, sentence.loose(max(sentence.first, section.heading[1]), stop))
        bare = sum(word not in sentence.words["order_words"] for word in words) <= (drug in sentence.dosed)
        return Verdict("current", (), "listed" if bare and not within(sentence.after, sentence.first, stop) else "none")


def _roles(sentence: Sentence, drug: TokenSpan) -> tuple[str, ...]:
    roles = {"<>"[hint.first > drug.first] + hint.role for hint in sentence.before}
    return tuple(roles.union(">" + hint.role for hint in sentence.after if hint.first > drug.first))


def _is_sig_word(sentence: Sentence, verdict: Verdict) -> bool:
    """ "One to be taken daily" is printed under "Past medication" too."""
    words = (word for cue in verdict.cues for word in sentence.norms[cue.first : cue.stop])
    return verdict.status == "current" and sentence.all_of("order_words", words)


def _outweighs_allergy_heading(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> bool:
    is_prescribed = verdict.rule == "before" and (verdict.status == "current" or drug in sentence.dosed)
    return is_prescribed or verdict.status in ("negated", "allergy")


def _denied_allergy(sentence: Sentence, leading: Verdict | None, trailing: Verdict | None) -> Verdict | None:
    """ "Denies penicillin allergy" is no allergy, whereas "no penicillin, allergic" is one."""
    if not (leading and trailing and (leading.status, trailing.status) == ("negated", "allergy")):
        return None
    cue = trailing.cues[-1]
    is_one_phrase = {",", ";"}.isdisjoint(sentence.norms[leading.cues[0].first : cue.first])
    is_denied = is_one_phrase and any(drug.stop == cue.first for drug in sentence.drugs)
    return leading._replace(doubt=_DENIED_ALLERGY) if is_denied else None


def _allergy_answered_no(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict | None:
    """Find "penicillin allergy: no" and "allergy to penicillin is denied", but not "allergy: no anaphylaxis"."""
    if verdict.status != "allergy" or verdict.rule == "heading":
        return None
    end = max(drug.stop, verdict.cues[-1].stop)
    answers = [hint for hint in sentence.after if hint.role == "negated" and sentence.word(hint.first) in ":-?"]
    for hint in (*answers, *(hint for hint in sentence.before if hint.role == "not")):
        between = sentence.norms[end : hint.first]
        follows = hint.first >= end and "," not in between and sentence.all_of("auxiliaries", between)
        if follows and sentence.word(hint.stop) in ".,;)":
            return Verdict("negated", (*verdict.cues, hint), "after", _DENIED_ALLERGY)
    return None


def _tolerated(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict | None:
    """Find the B of "allergic to A, B tolerated well"."""
    for at in (drug.first - 1, drug.stop, drug.stop + 1) if verdict.status == "allergy" else ():
        word = Hint(at, at + 1, "past")
        is_own = at <= drug.stop or sentence.word(drug.stop).isalpha()
        is_denied = sentence.shortly_before(word, ["not"], 1) or any(cue.first < at < cue.stop for cue in verdict.cues)
        if sentence.word(at) in sentence.words["tolerating"] and is_own and not is_denied:
            return Verdict("past", (word,), "after", "it may be tolerated, and no allergen")
    return None


def _other_person(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict | None:
    """A relative takes the drug, unless they only accompany, report on or treat the patient."""
    earlier = within(sentence.before, sentence.first, drug.first)
    relatives = [at for at, hint in enumerate(earlier) if hint.role == "relative"]
    if not relatives or _is_with_patient(sentence, earlier[relatives[-1]]):
        return None
    at = relatives[-1]
    relative = earlier[at]
    other = Verdict("other_person", (relative,), "relative")
    if sentence.word(relative.stop) == "'" and drug.first - relative.stop <= 4:  # "her husband's oxycodone"
        borrowed = any(hint.role in VERBS for hint in earlier[:at]) and TAKING[verdict.status] is not None
        return verdict._replace(doubt="it is another person's supply") if borrowed else other
    roles = {hint.role for hint in earlier[at:]}
    is_only_denied = "not" in roles and roles.isdisjoint(VERBS)
    if is_only_denied or not sentence.context.relative(sentence.norms, sentence.first, drug.first, earlier):
        return None
    is_far = drug.first - relative.stop > _FAR_SUBJECT
    return other._replace(doubt="it may be the patient who takes it") if is_far else other


def _is_with_patient(sentence: Sentence, relative: Hint) -> bool:
    """Find "the patient and his mother agreed"."""
    patient = sentence.shortly_before(relative, ["patient"], 2)
    return bool(patient and sentence.word(patient.stop).isalpha() and sentence.note.kinds[patient.stop] == Kind.AND)


def _qualified(sentence: Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict:
    """Apply a mention of missed doses, a condition or a later date anywhere in the drug's clause."""
    for hint in sentence.before:
        if hint.role == "ahead" and verdict.status in ENDING and hint.first > drug.first:
            verdict = verdict._replace(doubt="it is to be stopped at a later date")
        if hint.role not in ("missed", "if") and (hint.role, verdict.status) != ("later", "started"):
            continue
        low, high = sorted((hint.stop, drug.first))
        between = sentence.loose(low, high)
        if ";" in between or not (
            _one_list(sentence, low, high) or (hint.role != "missed" and hint.first < drug.first)
        ):
            continue
        if hint.role == "missed":
            verdict = _with_missed_doses(sentence, hint, verdict)
        else:
            verdict = _on_condition(sentence, drug, hint, between, verdict)
    return verdict


def _with_missed_doses(sentence: Sentence, hint: Hint, verdict: Verdict) -> Verdict:
    """What is missed may be named, and be no drug: "noncompliant with diet"."""
    named = (word for word in sentence.norms[hint.stop : min(hint.stop + 4, sentence.stop)] if word.isalpha())
    thing = next((word for word in named if word not in sentence.words["missed_leads"]), None)
    if thing in sentence.words["not_doses"] or sentence.shortly_before(hint, ["not"], 3):
        return verdict
    is_decided = verdict.status in DECISIONS and verdict.rule != "distant"
    return (verdict if is_decided else Verdict("current", (hint,), "missed"))._replace(missed_doses=True)


def _on_condition(sentence: Sentence, drug: TokenSpan, hint: Hint, between: list[str], verdict: Verdict) -> Verdict:
    if verdict.rule in ("none", "listed") and not any(other.role in VERBS for other in sentence.before):
        return Verdict("planned", (hint,), "distant")
    # "Start A, hold if dizzy" and "Start A and call if worse" put no condition on starting.
    new_clause = sentence.any_of("clause_joints", between[:-1]) or "(" in between[:-1]
    applies = hint.first < drug.first or not new_clause
    return verdict.hedged(hint) if applies and verdict.status in DECISIONS and verdict.cues else verdict


def _one_list(sentence: Sentence, low: int, high: int) -> bool:
    """Whether the drugs that start in this range, its end included, are joined in one list."""
    drugs = [drug for drug in sentence.drugs if low <= drug.first <= high]
    return len(drugs) < 2 or sentence.all_of("joiners", sentence.loose(drugs[0].first, drugs[-1].first))
