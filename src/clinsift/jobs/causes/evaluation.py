"""Comparing coded certificates. As in the CLEF eHealth task, a code counts once for each line or certificate."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from clinsift.core import InputError, Span
from clinsift.core.scoring import Check, Comparison, Item
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.certificate import lines_of
from clinsift.jobs.causes.extractor import Extractor
from clinsift.jobs.causes.records import Coded, CodedCertificate, Underlying
from clinsift.learn.gold import Gold

_BATCH = 512


def standardise(gold: Gold, labels: Mapping[str, str], extractor: object) -> list[Coded]:
    """Rename gold codes by `labels` and cut them back to WHO's, with a warning that counts any that WHO lacks."""
    unknown = 0

    def standard(written: str | None) -> str | None:
        nonlocal unknown
        code = written and icd.who_code(labels.get(written, written))
        unknown += bool(written and not code)
        return code or written

    standardised = []
    for annotated in gold:
        if len(annotated.records) != 1 or not isinstance(record := annotated.records[0], CodedCertificate):
            raise InputError(f"{annotated.document.id}: is not a coded certificate. Read the gold with job='causes'.")
        lines = tuple(
            replace(line, causes=tuple(replace(cause, code=standard(cause.code)) for cause in line.causes))
            for line in record.lines
        )
        record = CodedCertificate(lines, Underlying(standard(record.underlying.code)))
        standardised.append(replace(annotated, records=(record,)))
    if unknown:
        warnings.warn(
            f"{unknown} gold codes are not in WHO ICD-10 (2019): they are not learnt, and count as missed. "
            "Rename one with --label OLD=NEW.",
            stacklevel=3,
        )
    return standardised


def compare(extractor: Extractor, gold: Gold, whole: Gold) -> Iterator[Comparison]:
    for first in range(0, len(gold), _BATCH):
        batch = gold[first : first + _BATCH]
        for wanted, given in zip(batch, extractor.extract([item.document for item in batch]), strict=True):
            yield _comparison(wanted, given.records[0])


def _comparison(gold: Coded, given: CodedCertificate) -> Comparison:
    wanted, whole = gold.records[0], Span(0, len(gold.document.text))
    ours, theirs = _codes(given), _codes(wanted)
    tables = {
        "codes by line": (_items(theirs), _items(ours)),
        "codes by certificate": (_items([set().union(*theirs)]), _items([set().union(*ours)])),
    }
    checks = [
        Check("line", Span(line.start, line.start + len(line.text)), " ".join(sorted(right)), " ".join(sorted(found)))
        for line, right, found in zip(lines_of(gold.document), theirs, ours, strict=False)
    ]
    if wanted.underlying.code and not any(theirs):  # gold that gives the underlying cause alone
        tables, checks = {}, []
    if right_code := wanted.underlying.code:
        code = given.underlying.code or ""
        for among in ("",) if given.needs_review else ("", ", unflagged"):
            checks.append(Check(f"underlying{among}", whole, right_code, code))
            checks.append(Check(f"underlying category{among}", whole, right_code[:3], code[:3]))
    return Comparison(gold.document, tables, checks)


def _codes(record: CodedCertificate) -> list[set[str]]:
    return [{cause.code for cause in line.causes if cause.code} for line in record.lines]


def _items(groups: Sequence[set[str]]) -> list[Item]:
    return [Item("code", (), (number, code)) for number, codes in enumerate(groups) for code in codes]
