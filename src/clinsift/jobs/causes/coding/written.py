"""ICD-10 codes that stand in a line, alone or among words, and numbers that may be ICD-9 codes."""

import re
from collections.abc import Sequence
from itertools import islice

from clinsift.core import Span
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.coding.findings import MOST_CAUSES, WRITTEN, Finding
from clinsift.jobs.causes.coding.pieces import LEVELS
from clinsift.jobs.causes.coding.wording import STOP, WORD, Unit, Wording
from clinsift.jobs.causes.records import Alternative

# A code with a space in it, or with a one for its I, may also be a measurement.
_CODE = re.compile(
    r"(?<![^\W_])(?:(?P<loose>(?-i:[A-SU-ZАВСЕНКМОРХ] |1)\d\d[.,]\d(?= *(?:[,;)\]]|\.?$)))"
    r"|[A-ZАВСЕНКМОРТХ]\d\d(?:[.,]\d[\dA-Z]{0,3}|\d|X)?)(?![^\W_]|(?<=E[89]\d\d)\.\d)",
    re.IGNORECASE,
)
# "428.0", "4280" and "E888.9", but no year, and no part of a date, a range or a ratio.
_ICD9 = re.compile(
    r"(?<![\w/#<>=$-])(?<!\d[.,:])(?:(?:\d{3}|E[89]\d\d)\.\d\d?|E[89]\d{2,3}|(?!(?:19|20)\d\d\b)\d{3,5})"
    r"(?![\w/-]|[.:]\d|,\d{3}\b(?!\.\d)| ?[%°])"
)
# Among words these are vertebrae, trisomies, viruses, vitamins or genes.
_OTHER_THINGS = re.compile(r"[TТ](?:1[0-38]|21)|[BВ](?:12|19|27)|C19|P53|Q10|S100")
_DIGITS = re.compile(r"\d\d(?:(?<=\w\d\d)|[.,]\d)")  # much quicker to look for
_BESIDE = re.compile(r"[\s(\[)\]:=–-]*")
_WORD = re.compile(r"[^\W\d_]")
_MISTYPED = "may be a mistyped code"
_UNIT_REACH = 20  # characters


def written_codes(line: str) -> tuple[list[Finding], str]:
    """Return the codes, and the line without them, at the same offsets."""
    found = list(_CODE.finditer(line)) if _DIGITS.search(line) else []
    found = [match for match in found if not match["loose"] or _tidied(match) in icd.titles()]
    if found and _WORD.search(_CODE.sub("", line)):
        found = [match for match in found if _is_code_among_words(_tidied(match))]
    if not found:
        return [], line
    starts = {match.start() for match in found}
    rest = _CODE.sub(lambda match: ";".ljust(len(match[0])) if match.start() in starts else match[0], line)
    return [_finding(match) for match in found], rest


def with_words(line: str, codes: Sequence[Finding], words: Sequence[Finding], wording: Wording) -> list[Finding]:
    """All the causes of a line that has both, in order and with their levels."""
    if len(codes) + len(words) > MOST_CAUSES:
        return _in_order([*codes, *words])
    units, causes = wording.units(line), list(words)
    for code in codes:
        causes = _with_code(line, causes, code, is_negated=_is_negated(code.spans[0], units))
    return _in_order(_with_levels(causes, units))


def with_icd9_numbers(line: str, causes: list[Finding], wording: Wording) -> list[Finding]:
    """Add a cause without a code for each number that may be one, since the coder passes over numbers."""
    numbers = [
        Finding((Span(*found.span()),), 0, WRITTEN, None, 0.0, (), ("may be an ICD-9 code, which is not read",))
        for found in islice(_ICD9.finditer(line), MOST_CAUSES)
        if not wording.opens_with_unit(line[found.end() : found.end() + _UNIT_REACH])
    ]
    return _in_order([*causes, *_with_levels(numbers, wording.units(line))]) if numbers else causes


def _with_levels(causes: Sequence[Finding], units: Sequence[Unit]) -> list[Finding]:
    links = [(unit.start, LEVELS[unit.role]) for unit in units if unit.role in LEVELS]
    return [own._replace(level=sum(step for at, step in links if at < own.spans[0].start)) for own in causes]


def _in_order(causes: Sequence[Finding]) -> list[Finding]:
    return sorted(causes, key=lambda own: own.spans[:1])


def _is_negated(span: Span, units: Sequence[Unit]) -> bool:
    """The code of "not COVID (U07.1)" or "J18.9 ruled out" goes with words that are left out."""
    signs = [unit for unit in units if unit.sign not in ("(", ")", "[", "]", ":") and unit.role not in (WORD, STOP)]
    before = [unit.role for unit in signs if unit.end <= span.start]
    after = [unit.role for unit in signs if unit.start >= span.end]
    return before[-1:] in (["negation"], ["denial"]) or after[:1] == ["denial"]


def _with_code(line: str, causes: list[Finding], code: Finding, *, is_negated: bool) -> list[Finding]:
    """A code beside words of its own category is one cause with them, as in "Pneumonia (J18.9)"."""
    (span,) = code.spans
    beside = [own for own in causes if own.source != WRITTEN and _is_beside(line, own, span)]
    mended = code.alternatives[0].code if code.alternatives else None
    meant = code._replace(code=mended, score=1.0, alternatives=(), review=()) if mended else code
    if same := next((own for own in beside if own.code and own.code[:3] == (meant.code or "")[:3]), None):
        whole = Span(min(*same.spans, span).start, max(*same.spans, span).end)
        return [meant._replace(spans=(whole,), drug=same.drug) if own is same else own for own in causes]
    if code.code and (beside or is_negated):
        doubt = "the code may be denied" if is_negated else "the code and the words beside it differ"
        code = code.doubted(doubt)
    return [*causes, code]


def _is_code_among_words(written: str) -> bool:
    is_known = written[0].isupper() and icd.who_code(written) is not None
    return "." in written or (is_known and not _OTHER_THINGS.fullmatch(written))


def _tidied(match: re.Match[str]) -> str:
    written = match[0].replace(",", ".")
    return icd.in_latin(re.sub("^1", "I", written).replace(" ", "")) if match["loose"] else written


def _finding(match: re.Match[str]) -> Finding:
    spans, written = (Span(*match.span()),), _tidied(match)
    if match["loose"]:
        return Finding(spans, 0, WRITTEN, None, 0.0, (Alternative(written, 0.5),), (_MISTYPED,), is_explicit=True)
    known = icd.who_code(written)
    if not known:
        return Finding(spans, 0, WRITTEN, None, 0.0, (), ("is not a WHO ICD-10 code",))
    code = icd.completed(known)
    # Under an external cause the fourth character may be the place, which we do not keep.
    is_cut = code != known and written[3:].lstrip(".")[:1].isdigit() and not "V" < code < "Z"
    doubts = (f"WHO ICD-10 has no such subcategory of {known}",) * is_cut
    return Finding(spans, 0, WRITTEN, code, 1.0, (), doubts, is_explicit=True)


def _is_beside(line: str, finding: Finding, span: Span) -> bool:
    end, start = finding.spans[-1].end, finding.spans[0].start
    gap = (end, span.start) if end <= span.start else (span.end, start)
    return bool(_BESIDE.fullmatch(line, *gap))
