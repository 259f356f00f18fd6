"""Whether a drug is taken, from the cues around it. The rules name roles; `cues.tsv` holds the words."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from clinsift.features.pairs import TokenSpan
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.records import TAKING
from clinsift.lang import Language
from clinsift.lang.tokens import phrase_key
from clinsift.terms.phrases import PhraseTable

_VERBS = frozenset({*TAKING, "takes", "advice", "switch"})
_VERB_STATUS = {"takes": "current", "advice": "started"}
_ENDING = frozenset({"stopped", "held"})
_CHAIN_GAP = 4  # tokens between cues that act together: "does not need to start"
_LIST_GAP = 5  # loose words between two drugs that still share a cue


class Hint(NamedTuple):
    """A cue found in the text."""

    first: int
    stop: int
    role: str


class Verdict(NamedTuple):
    """`rule` names what decided; a `doubt` sends the record to review."""

    status: str
    cues: tuple[Hint, ...]
    rule: str
    doubt: str | None = None
    missed_doses: bool = False
    roles: tuple[str, ...] = ()  # of all the cues in the sentence, by side


class _Sentence(NamedTuple):
    note: Note
    first: int
    stop: int
    drugs: Sequence[TokenSpan]
    described: set[int]  # tokens of drugs and their attributes
    dosed: set[TokenSpan]
    before: list[Hint]
    after: list[Hint]


class StatusRules:
    def __init__(self, language: Language) -> None:
        self._words = language.words
        roles: dict[tuple[str, ...], dict[str, str]] = {}
        for role, side, phrases in language.rows("cues.tsv"):
            for key in map(phrase_key, phrases.split("|")):
                roles.setdefault(key, {}).update(
                    dict.fromkeys(("before", "after") if side == "both" else (side,), role)
                )
        self._cues: dict[str, PhraseTable[str]] = {"before": PhraseTable(), "after": PhraseTable()}
        for key, sides in roles.items():
            for side, role in sides.items():
                self._cues[side].add(key, role)

    def judge(self, note: Note, number: int, drugs: dict[TokenSpan, list[TokenSpan]], last: bool) -> list[Verdict]:
        """Judge the drugs of one sentence, given with their attributes. `last`: the next sentence names no drug."""
        first, stop = note.bounds[number : number + 2]
        spans = [*drugs, *(span for attributes in drugs.values() for span in attributes)]
        described = {token for span in spans for token in range(span.first, span.stop)}
        dosed = {drug for drug, spans in drugs.items() if any(span.label in ("dose", "frequency") for span in spans)}
        heading = note.sections[number].heading
        before, after = (
            [hint for hint in self._hints(note, side, first, stop) if hint.first not in described]
            for side in ("before", "after")
        )
        before = [hint for hint in before if not heading[0] <= hint.first < heading[1]]
        sentence = _Sentence(note, first, stop, list(drugs), described, dosed, before, after)
        trailing = self._trailing_verdicts(sentence)
        verdicts: list[Verdict] = []
        leading: Verdict | None = None
        for position, drug in enumerate(sentence.drugs):
            leading = self._leading(sentence, position, leading)
            verdict = _stronger(leading, trailing[position]) or self._by_heading(note, number)
            if trailing[position]:
                leading = leading if leading and leading.status == verdict.status else None
            verdict = self._qualified(sentence, drug, verdict)
            if note.sections[number].kind == "allergy" and verdict.status not in ("negated", "allergy"):
                verdict = (
                    verdict
                    if verdict.rule == "before"
                    and verdict.status == "current"
                    or drug in dosed
                    and verdict.rule == "before"
                    else self._by_heading(note, number)
                )
            roles = {"<" + hint.role for hint in before if hint.first < drug.first}
            roles |= {">" + hint.role for hint in (*before, *after) if hint.first > drug.first}
            verdicts.append(verdict._replace(roles=tuple(roles)))
        if last and stop < len(note.tokens) and (ending := self._ended_in_next_sentence(note, number + 1)):
            doubt = "the next sentence may concern another drug" if len(verdicts) > 1 else None
            if TAKING[verdicts[-1].status] or verdicts[-1].status == "past":
                verdicts[-1] = Verdict(ending.role, (ending,), "next sentence", doubt)
        return verdicts

    def _hints(self, note: Note, side: str, first: int, stop: int) -> list[Hint]:
        return [Hint(*found) for found in self._cues[side].find(note.tokens.norms, first, stop) if found[2] != "ignore"]

    def _loose(self, sentence: _Sentence, first: int, stop: int) -> list[str]:
        norms = sentence.note.tokens.norms
        return [norms[i] for i in range(first, stop) if i not in sentence.described]

    def _leading(self, sentence: _Sentence, position: int, carried: Verdict | None) -> Verdict | None:
        """The verdict of the cues since the previous drug, or else the one that its list carries."""
        drug = sentence.drugs[position]
        previous = sentence.drugs[position - 1] if position else None
        floor = previous.stop if previous else sentence.first
        hints = sentence.before[bisect_left(sentence.before, (floor,)) : bisect_left(sentence.before, (drug.first,))]
        if cut := [index for index, hint in enumerate(hints) if hint.role == "break"]:
            hints, carried = hints[cut[-1] + 1 :], None
        if previous:
            hints = [hint for hint in hints if not self._looks_back(sentence, hint, previous, drug)]
        towards = bool(hints) and hints[-1].role == "towards" and drug.first - hints[-1].stop <= 3
        if carried and carried.rule == "switch" and carried.status == "stopped" and towards:
            return carried._replace(status="started")
        hints = [hint for hint in hints if hint.role in _VERBS or hint.role in ("not", "maybe")]
        if hints and (verdict := self._from_chain(sentence, drug, hints, towards)):
            return verdict
        if not (carried and previous):
            return None
        loose = self._loose(sentence, previous.stop, drug.first)
        if sum(word not in self._words["joiners"] for word in loose) > _LIST_GAP:
            return carried._replace(rule="distant") if TAKING[carried.status] else None
        # "No warfarin, aspirin 81 mg daily" is two statements.
        if (
            TAKING[carried.status] is False
            and loose == [","]
            and drug in sentence.dosed
            and previous not in sentence.dosed
        ):
            return Verdict("current", (), "none", "the cue before the previous drug may cover this one too")
        return carried

    def _looks_back(self, sentence: _Sentence, hint: Hint, previous: TokenSpan, drug: TokenSpan) -> bool:
        """Whether a cue between two drugs is the first one's: "aspirin stopped, warfarin 5 mg"."""
        if hint.role == "switch" or not any(
            h.first <= hint.first < h.stop and h.role in TAKING for h in sentence.after
        ):
            return False
        return self._attaches(sentence, previous, hint) and not self._has_object(sentence, hint, drug)

    def _has_object(self, sentence: _Sentence, hint: Hint, following: TokenSpan | None) -> bool:
        if following is None:
            return False
        loose = self._loose(sentence, hint.stop, following.first)
        return len(loose) <= _LIST_GAP and not {",", ";", "and", ")", "but", "it", "due", "because", "as"} & set(loose)

    def _attaches(self, sentence: _Sentence, drug: TokenSpan, hint: Hint) -> bool:
        """Whether a cue after a drug is about it: "was stopped", or later on "but she stopped it"."""
        norms = sentence.note.tokens.norms
        loose = set(self._loose(sentence, drug.stop, hint.first)) - self._words["auxiliaries"]
        if not loose:
            return hint.role != "allergy" or hint.first - drug.stop <= 4
        following = norms[hint.stop] if hint.stop < sentence.stop else "."
        if following in ("taking", "using") and hint.stop + 1 < sentence.stop:
            following = norms[hint.stop + 1]
        backward = following in self._words["backward"] or following[0].isdigit()
        if hint.role in _ENDING or hint.role in ("negated", "changed"):
            subject = [word for word in self._loose(sentence, drug.stop, hint.first) if word in loose][-1]
            return backward and (subject in self._words["resumptive"] or norms[hint.first - 1] in ",-(")
        return backward and loose <= self._words["resumptive"] and hint.role in ("past", "started")

    def _from_chain(self, sentence: _Sentence, drug: TokenSpan, hints: list[Hint], towards: bool) -> Verdict | None:
        """Read the run of cues that ends nearest the drug: "advised not to take"."""
        norms = sentence.note.tokens.norms
        while hints and hints[-1].role == "not":
            loose = self._loose(sentence, hints[-1].stop, drug.first)
            if self._words["negation_stops"].isdisjoint(loose) and (len(loose) <= 6 or {"or", "nor"} & set(loose)):
                unsure = len(loose) > 1 and loose[-1] in (",", "and")
                if unsure and drug in sentence.dosed:
                    return None
                return Verdict("negated", (hints[-1],), "before", "the negation may not cover it" if unsure else None)
            hints = hints[:-1]
        if not hints:
            return None
        chain = [hints[-1]]
        for hint in reversed(hints[:-1]):
            gap = norms[hint.stop : chain[0].first]
            if len(gap) > _CHAIN_GAP or {",", "and", ":", "-", "after", "yet"} & set(gap):
                break
            # "No bleeding on warfarin" and "stop smoking on Chantix" leave the drug taken.
            if (
                gap
                and hint.role in ("not", *_ENDING)
                and norms[chain[0].first] == "on"
                and not self._words["auxiliaries"].issuperset(gap)
            ):
                break
            if hint.role == "not" and {"with", "from", "when", "by"} & set(gap):
                break
            chain.insert(0, hint)
        roles = [hint.role for hint in chain]
        verbs = [hint for hint in chain if hint.role in _VERBS]
        if not verbs:
            return Verdict("planned", tuple(chain), "before")
        head = max(reversed(verbs), key=lambda hint: (hint.role not in ("takes", "advice"), hint.role == "advice"))
        if head.role in ("current", "started", "takes") and (
            outer := next((r for r in roles if r in _OVERRIDING), None)
        ):
            head = chain[roles.index(outer)]  # "no longer prescribed", "declined to start"
        rule = "before" if len(self._loose(sentence, chain[-1].stop, drug.first)) <= _LIST_GAP else "distant"
        if head.role == "switch":
            verdict = self._switched(sentence, drug, head, towards)
        else:
            verdict = Verdict(_VERB_STATUS.get(head.role, head.role), (head,), "weak" if head.role == "takes" else rule)
        if "not" in roles[: chain.index(head) + 1] and head.role != "uncertain":
            return _negated(verdict, chain[roles.index("not")], head)
        if "maybe" in roles:
            return _hedged(verdict, chain[roles.index("maybe")])
        return verdict

    def _switched(self, sentence: _Sentence, drug: TokenSpan, cue: Hint, towards: bool) -> Verdict:
        if towards or sentence.note.tokens.norms[cue.stop - 1] in "→>":
            return Verdict("started", (cue,), "switch")
        replaced = any(
            hint.role == "towards" and hint.first >= drug.stop and 0 <= other.first - hint.stop <= 3
            for other in sentence.drugs
            for hint in sentence.before
        )
        return Verdict("stopped", (cue,), "switch") if replaced else Verdict("changed", (cue,), "before")

    def _trailing_verdicts(self, sentence: _Sentence) -> list[Verdict | None]:
        """The verdict of the cues after each drug; a list shares the cue that ends it ("A and B were stopped")."""
        drugs, norms = sentence.drugs, sentence.note.tokens.norms
        verdicts: list[Verdict | None] = [None] * len(drugs)
        for position in reversed(range(len(drugs))):
            drug, following = drugs[position], drugs[position + 1] if position + 1 < len(drugs) else None
            stop = following.first if following else sentence.stop
            for hint in sentence.after[
                bisect_left(sentence.after, (drug.stop,)) : bisect_left(sentence.after, (stop,))
            ]:
                if hint.role in _VERBS and (verdict := self._after(sentence, drug, hint, following)):
                    verdicts[position] = _stronger(verdicts[position], verdict)
            shared = verdicts[position + 1] if following else None
            if shared and following and not verdicts[position] and shared.rule in ("after", "switch"):
                loose = self._loose(sentence, drug.stop, following.first)
                plural = {"were", "are", "both", "all", "have"} & set(norms[following.stop : shared.cues[0].stop + 1])
                joined = self._words["joiners"].issuperset(loose) and (plural or "," not in loose)
                opened = position > 0 and "," in loose and "and" in loose
                cued = any(hint.role in TAKING and hint.stop <= drug.first for hint in sentence.before)
                in_list = loose == [","] and position + 2 < len(drugs) and verdicts[position + 2] is shared
                if (joined or opened or in_list) and (plural or not cued or "(" in loose):
                    verdicts[position] = shared
        return verdicts

    def _after(self, sentence: _Sentence, drug: TokenSpan, hint: Hint, following: TokenSpan | None) -> Verdict | None:
        norms = sentence.note.tokens.norms
        if not self._attaches(sentence, drug, hint):
            return None
        between = self._loose(sentence, drug.stop, hint.first)
        if hint.role in _ENDING and _is_parameter(sentence, hint):
            return None
        if hint.role == "switch":
            replaced = following is not None and len(self._loose(sentence, hint.stop, following.first)) <= 4
            verdict = Verdict("stopped", (hint,), "switch") if replaced else Verdict("changed", (hint,), "after")
        elif self._has_object(sentence, hint, following) and {",", "and", ";", "but"} & set(between):
            return None
        elif norms[hint.first] in ":-?" and hint.stop < sentence.stop and norms[hint.stop].isalpha():
            return None  # "Warfarin: no bleeding"
        else:
            direct = self._words["auxiliaries"].issuperset(between)
            verdict = Verdict(_VERB_STATUS.get(hint.role, hint.role), (hint,), "after" if direct else "later")
        for modifier in sentence.before:
            if drug.stop <= modifier.first and 0 <= hint.first - modifier.stop <= 3:
                if modifier.role == "not":
                    return _negated(verdict, modifier, hint)
                if modifier.role == "maybe":
                    return _hedged(verdict, modifier)
        return verdict

    def _by_heading(self, note: Note, number: int) -> Verdict:
        section = note.sections[number]
        status = {"allergy": "allergy", "family": "other_person", "vaccination": "past"}.get(section.kind)
        cues = (Hint(*section.heading, status or "current"),) if section.heading[1] else ()
        if status:
            return Verdict(status, cues, "heading")
        hints = self._hints(note, "before", *section.heading) if section.kind in ("medication", "other") else []
        for hint in hints:
            if (
                hint.role in TAKING
                and note.tokens.norms[hint.first] not in ("history", "h", "hx", "rx")
                and (hint.role != "past" or section.kind == "medication")
            ):
                negation = next((other for other in hints if other.role == "not"), None)
                verdict = Verdict(hint.role, cues, "heading")
                return _negated(verdict, negation, hint) if negation else verdict
        if section.kind == "medication":
            return Verdict("current", cues, "heading")
        return Verdict("current", (), "none")

    def _qualified(self, sentence: _Sentence, drug: TokenSpan, verdict: Verdict) -> Verdict:
        """Apply what colours a whole clause: another person as subject, a condition, missed doses."""
        norms = sentence.note.tokens.norms
        earlier = [hint for hint in sentence.before if hint.first < drug.first]
        if other := self._other_person(sentence, drug, earlier, verdict):
            return other
        next_drug = next((other.first for other in sentence.drugs if other.first > drug.first), sentence.stop)
        for hint in sentence.before:
            between = self._loose(sentence, *sorted((hint.stop, drug.first)))
            if ";" in between or (hint.first > next_drug and not self._shares_clause(sentence, drug, hint)):
                continue
            if hint.role == "missed" and not any(
                h.role == "not" and 0 <= hint.first - h.stop <= 3 for h in sentence.before
            ):
                passed = any(hint.first < other.first < drug.first for other in sentence.drugs)
                if not passed or self._shares_clause(sentence, drug, hint):
                    keep = verdict.status in (*_ENDING, "changed", "started") and verdict.rule != "distant"
                    verdict = (verdict if keep else Verdict("current", (hint,), "missed"))._replace(missed_doses=True)
            elif hint.role == "if" and verdict.rule == "none" and not any(h.role in _VERBS for h in sentence.before):
                verdict = Verdict("planned", (hint,), "distant")
            elif hint.role == "if" and verdict.status in (*_ENDING, "started", "changed") and verdict.cues:
                # "Start A, hold if dizzy" and "Start A and call if worse" put no condition on starting.
                own_verb = (
                    hint.first > drug.first
                    and hint.first > verdict.cues[-1].stop
                    and (
                        {",", "and", "(", "-"} & set(between)
                        or any(h.role in _ENDING and 0 <= hint.first - h.stop <= 2 for h in sentence.before)
                    )
                )
                if not own_verb or (norms[hint.first - 1] == "," and len(between) == 2):
                    verdict = _hedged(verdict, hint)
        return verdict

    def _shares_clause(self, sentence: _Sentence, drug: TokenSpan, hint: Hint) -> bool:
        low, high = sorted((hint.stop, drug.first))
        drugs_between = [other for other in sentence.drugs if low <= other.first <= high]
        if not drugs_between:
            return True
        return self._words["joiners"].issuperset(self._loose(sentence, drugs_between[0].first, drugs_between[-1].first))

    def _other_person(
        self, sentence: _Sentence, drug: TokenSpan, earlier: list[Hint], verdict: Verdict
    ) -> Verdict | None:
        norms = sentence.note.tokens.norms
        for index in reversed(range(len(earlier))):
            relative = earlier[index]
            if relative.role != "relative":
                continue
            since = earlier[index + 1 :]
            if norms[relative.stop] == "'" and drug.first - relative.stop <= 4:
                if any(hint.role in _VERBS for hint in earlier[:index]) and TAKING[verdict.status] is not None:
                    return verdict._replace(doubt="it is another person's supply")
                return Verdict("other_person", (relative,), "relative")
            lead = [
                word
                for word in norms[max(relative.first - 3, sentence.first) : relative.first]
                if word not in ("her", "his", "the", "their", "patient", "'", "s")
            ]
            relative_clause = norms[relative.stop : relative.stop + 2].count("who")
            if lead and lead[-1] in self._words["companions"] and not relative_clause:
                return None
            if any(hint.role in ("patient", "informs") or norms[hint.first] in (";", "gave") for hint in since):
                return None
            if any(hint.role == "not" for hint in since) and not any(hint.role in _VERBS for hint in since):
                return None
            return Verdict("other_person", (relative,), "relative")
        return None

    def _ended_in_next_sentence(self, note: Note, number: int) -> Hint | None:
        """Find "This was stopped in May" or "She stopped it"."""
        first, stop = note.bounds[number : number + 2]
        norms = note.tokens.norms
        for hint in self._hints(note, "after", first, min(stop, first + 8)):
            lead = set(norms[first : hint.first])
            pronoun = {"it", "this", "these", "them", "they"} & {*lead, *norms[hint.stop : min(hint.stop + 2, stop)]}
            plain = (
                lead - {"not", "never", "no", "may", "can", "could"}
                == lead
                <= self._words["auxiliaries"] | self._words["resumptive"]
            )
            conditional = any(other.role == "if" for other in self._hints(note, "before", first, stop))
            bare = not lead and (hint.stop == stop or norms[hint.stop] in ("due", "because", "."))
            if hint.role in _ENDING and plain and (pronoun or bare) and not conditional and norms[hint.first] != "off":
                return hint
        return None


_OVERRIDING = frozenset({"stopped", "held", "negated", "uncertain", "planned", "past"})


def _is_parameter(sentence: _Sentence, hint: Hint) -> bool:
    """Whether the cue is part of an order: "hold for HR < 55", or the "then stop" that ends a course."""
    norms = sentence.note.tokens.norms
    following = norms[hint.stop : min(hint.stop + 6, sentence.stop)]
    imperative = not norms[hint.first].endswith("d") or norms[hint.first] in ("hold", "withhold")
    return imperative and (
        norms[hint.first - 1] == "then" or following[:1] == ["if"] or bool({"<", ">"} & set(following))
    )


def _stronger(earlier: Verdict | None, later: Verdict | None) -> Verdict | None:
    """Of two verdicts on one drug the later stands, unless it merely says that the drug was supplied or is taken."""
    if not (earlier and later):
        return earlier or later
    if (
        later.status in ("current", "started", "past")
        and earlier.rule in ("before", "switch")
        and earlier.status != "current"
    ):
        return earlier
    return earlier if later.rule == "conditional" and TAKING[earlier.status] else later


def _negated(verdict: Verdict, negation: Hint, verb: Hint) -> Verdict:
    cues = (negation, verb)
    if verdict.status in (*_ENDING, "changed"):
        return Verdict("current", cues, "double negation")
    return Verdict("negated", cues, verdict.rule if verdict.rule == "after" else "before")


def _hedged(verdict: Verdict, hedge: Hint) -> Verdict:
    """Considering a start leaves the drug planned; considering a stop or a change leaves it current."""
    cues = tuple(sorted((hedge, *verdict.cues)))
    if verdict.status in (*_ENDING, "changed"):
        return Verdict("current", cues, "conditional", f"it may be {verdict.status}, on a condition")
    if verdict.status == "started" or verdict.rule == "weak":
        return Verdict("planned", cues, verdict.rule if verdict.rule in ("after", "switch") else "before")
    return verdict
