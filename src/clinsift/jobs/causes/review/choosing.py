"""Finding and checking a code that a reviewer chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clinsift.core import Document, InputError
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.context import conflicts
from clinsift.jobs.causes.external import main_injury
from clinsift.jobs.causes.extractor import Extractor
from clinsift.jobs.causes.records import Step, Underlying
from clinsift.jobs.causes.relations import Relations
from clinsift.review.findings import MOST_MATCHES, REVIEWER, Choice

CONFIRMED, CHOSEN = "confirmed", "chosen"

_UNFIT = {
    "injury": "is an injury: the underlying cause is its external cause, V01 to Y89",
    "asterisk": "is a manifestation: the underlying cause is the disease behind it",
    "never": "is never used as an underlying cause",
}


def search_codes(query: str, extractor: Extractor) -> list[Choice]:
    """Match the start of a code; or else what the coder makes of the words, and then the titles that hold them."""
    titles, words = icd.titles(), query.lower().split()
    if not words:
        return []
    start = query.strip().upper().replace(".", "")
    if known := icd.who_code(query):
        found = [*icd.between(known, known), *icd.between(known[:3], known[:3])]
    elif not (found := [code for code in icd.codes() if code.replace(".", "").startswith(start)]):
        titled = [code for code in icd.codes() if all(word in titles[code].lower() for word in words)]
        found = [*codes_for(query, extractor), *sorted(titled, key=lambda code: len(titles[code]))]
    return [Choice(code, titles[code]) for code in list(dict.fromkeys(found))[:MOST_MATCHES]]


def codes_for(text: str, extractor: Extractor) -> list[str]:
    (found,) = extractor.code_lines([text])
    return [own.code for own in found if own.code] + [other.code for own in found for other in own.alternatives]


def assignable(written: str) -> str | None:
    if not written.strip():
        return None
    code = icd.who_code(written)
    if code is None or icd.completed(code) != code:
        cause = f"{code} needs its fourth character" if code else "WHO ICD-10 has no such code"
        raise InputError(f"{cause}. Choose one from the list.")
    return code


def objections(code: str | None, document: Document, relations: Relations) -> Iterator[str]:
    """Why a code may not be the underlying cause."""
    if code is None:
        yield "without an underlying cause, this death is counted under none"
    else:
        yield from (f"{code} {why}" for name, why in _UNFIT.items() if code in relations.sets[name])
        yield from conflicts(code, document, relations)


def chosen(code: str | None, selected: Underlying, mentioned: Sequence[str], relations: Relations) -> Underlying:
    """A person's choice, after the steps by which the rules came to theirs."""
    injury = main_injury(mentioned, relations, code) if code and code in relations.sets["external"] else None
    return decided(replace(selected, code=code, title=icd.titles()[code] if code else None, injury=injury), CHOSEN)


def decided(underlying: Underlying, how: str) -> Underlying:
    trace = (*(step for step in underlying.trace if step.rule != REVIEWER), Step(REVIEWER, underlying.code, how))
    return replace(underlying, rules=tuple(dict.fromkeys(step.rule for step in trace)), trace=trace)


def decision_on(underlying: Underlying) -> str | None:
    """CONFIRMED, CHOSEN, or None if no person has settled it."""
    return next((step.note for step in underlying.trace if step.rule == REVIEWER), None)
