"""What the rest of the certificate does to a cause's code: age, sex and the other causes."""

from collections.abc import Sequence

from clinsift.core import Document
from clinsift.jobs.causes.certificate import age_of, manner_of, sex_of
from clinsift.jobs.causes.coding.findings import DISPUTED, NO_SITE, WRITTEN, Finding
from clinsift.jobs.causes.coding.substances import AS_WRITTEN
from clinsift.jobs.causes.records import Alternative
from clinsift.jobs.causes.relations import Relations
from clinsift.jobs.causes.violence import with_violence

_NEWBORN_YEARS = 28 / 365
_CLEAR_MAJORITY = 0.8


def in_context(
    lines: Sequence[Sequence[Finding]], document: Document, told: str | None, relations: Relations
) -> list[list[Finding]]:
    """`told` is the external cause in the account of how the injury occurred."""
    lines = [
        [_sited(own, lines[at : at + 2], relations) if NO_SITE in own.review else own for own in line]
        for at, line in enumerate(lines)
    ]
    codes = list(dict.fromkeys(finding.code for line in lines for finding in line if finding.code))
    adjusted = [[_adjusted(finding, codes, document, relations) for finding in line] for line in lines]
    adjusted = with_violence(adjusted, manner_of(document), told, relations)
    if sum(map(bool, lines)) > 1:
        adjusted = [[_undisputed(finding, relations) for finding in line] for line in adjusted]
    return [_most_exact(_once(line), relations) if len(line) > 1 else line for line in adjusted]


def _sited(finding: Finding, near: Sequence[Sequence[Finding]], relations: Relations) -> Finding:
    """A bare "obstruction" is of the organ that its own line, or the next, points to.

    A word without such rules keeps its usual code, and its doubt.
    """
    if not finding.code or "sited" not in relations.rules(finding.code):
        return finding
    others = [own.code for line in near for own in line if own.code and NO_SITE not in own.review]
    codes = {code for _, code in relations.combined("sited", finding.code, others)}
    if len(codes) != 1:
        return finding._replace(code=None, score=0.0)
    return finding._replace(code=codes.pop()).cleared(NO_SITE)


def _undisputed(finding: Finding, relations: Relations) -> Finding:
    """Coders who give "hypertension" I11 have linked it with another line, which is left to step M1 here.

    A few votes for another chapter are for the patient's other diseases.
    """
    if finding.review != (DISPUTED,) or not finding.code or not finding.alternatives:
        return finding
    rival = finding.alternatives[0]
    is_stray = rival.code[0] != finding.code[0] and finding.score >= _CLEAR_MAJORITY
    return finding._replace(review=()) if is_stray or relations.holds("with", finding.code, rival.code) else finding


def _once(line: Sequence[Finding]) -> list[Finding]:
    """ "Coronavirus infection (COVID-19)" is one cause. Two drugs of one code are two."""
    causes: dict[object, Finding] = {}
    for at, own in enumerate(line):
        key = (own.code, own.drug) if own.code and own.drug != AS_WRITTEN else at
        if first := causes.get(key):
            new = [span for span in own.spans if all(span.end <= a or b <= span.start for a, b in first.spans)]
            own = first._replace(
                spans=tuple(sorted([*first.spans, *new])),
                level=max(first.level, own.level),
                review=tuple(dict.fromkeys(first.review + own.review)),
            )
        causes[key] = own
    return list(causes.values())


def _most_exact(line: Sequence[Finding], relations: Relations) -> list[Finding]:
    """ "Suicide, hanging" and "ИБС: стенокардия" each name one thing twice."""
    codes = list(dict.fromkeys(finding.code for finding in line if finding.code))
    vague = {
        code
        for code in codes
        if "specific" in relations.rules(code)
        and any(other == result != code for other, result in relations.combined("specific", code, codes))
    }
    if len(vague) in (0, len(codes)):
        return list(line)
    return [own for own in line if own.code not in vague or own.source == WRITTEN or own.drug is not None]


def _adjusted(finding: Finding, others: Sequence[str], document: Document, relations: Relations) -> Finding:
    code = finding.code
    if code is None:
        return finding
    rules = relations.rules(code)
    change = "recode" in rules and not finding.is_explicit and next(relations.combined("recode", code, others), None)
    if change:
        return finding._replace(code=change[1])
    age = age_of(document) if "newborn" in rules else None
    if age is not None and age < _NEWBORN_YEARS and finding.source != WRITTEN:
        perinatal = rules["newborn"][0].result
        if age:
            return finding._replace(code=perinatal)
        return finding.doubted(f"under 28 days of age, {code} would be {perinatal}")
    return _fitted(finding, code, document, relations) if "sex" in rules or "age" in rules else finding


def _fitted(finding: Finding, code: str, document: Document, relations: Relations) -> Finding:
    """The model's guess gives way to one that fits the person; what the certifier plainly wrote stays."""
    doubts = conflicts(code, document, relations)
    fitting = [other for other in finding.alternatives if not conflicts(other.code, document, relations)]
    if doubts and fitting and finding.source == "model":
        alternatives = (*fitting[1:], Alternative(code, finding.score))
        finding = finding._replace(code=fitting[0].code, score=fitting[0].score, alternatives=alternatives)
    return finding.doubted(*doubts)


def conflicts(code: str | None, document: Document, relations: Relations) -> tuple[str, ...]:
    """Why the code does not fit the deceased's sex or age, if it does not."""
    age, sex = age_of(document), sex_of(document)
    if code and sex and relations.result("sex", code) not in (None, sex):
        return (f"{code} does not fit the sex",)
    if code and age is not None and (ages := relations.result("age", code)):
        youngest, oldest = map(int, ages.split("-"))
        if not youngest <= age < oldest + 1:
            return (f"{code} is unlikely at this age",)
    return ()
