"""Teaching a coder a site's wordings. Its ranker stays as it is, so no other phrase changes its code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from clinsift.core import ModelError, Span
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.certificate import age_of, lines_of, sex_of
from clinsift.jobs.causes.coder import MECHANISM, Coder, Finding
from clinsift.jobs.causes.context import in_context
from clinsift.jobs.causes.extractor import Extractor
from clinsift.jobs.causes.taught import Taught, TaughtCause, line_key
from clinsift.jobs.causes.wording import Terms, Wording, stems_of
from clinsift.lang import Language
from clinsift.learn.gold import Gold, is_review
from clinsift.terms.term import TermList


class _Line(NamedTuple):
    """A line's gold causes as (text, code), and the model's: as the coder found them, dated, and in context.

    `is_complete` if a reviewer left no cause uncoded.
    """

    text: str
    wanted: list[tuple[str, str]]
    is_complete: bool
    found: list[Finding]
    dated: list[Finding]
    final: list[Finding]

    @property
    def is_right(self) -> bool:
        has_stray = self.is_complete and not all(finding.code for finding in self.final)
        return not has_stray and _codes(self.final) == {code for _, code in self.wanted}


def adapt_extractor(
    base: Extractor, gold: Gold, language: Language, terms: Sequence[TermList]
) -> tuple[Extractor, dict[str, Any]]:
    """New coding of a wording or a line replaces what an earlier adaptation taught of it."""
    coder = cast(Coder, base.coder)
    wording, lines = coder.wording, list(_lines(base, gold))
    if not lines:
        raise ModelError("The gold holds no line with both text and a WHO ICD-10 code.")

    def teaching(taught: Taught) -> Extractor:
        return Extractor(Coder(wording, coder.ranker, language, terms, taught), terms)

    recoded = {line_key(line.text, wording)[0] for line in lines}
    kept = {key: causes for key, causes in coder.taught.lines.items() if key not in recoded}
    wordings = _wordings(lines, wording, coder.taught)
    whole = _whole_lines(list(_lines(teaching(Taught(wordings, kept)), gold)), wording)
    return teaching(Taught(wordings, kept | whole)), {"taught": {"wordings": len(wordings), "lines": len(kept | whole)}}


def _lines(extractor: Extractor, gold: Gold) -> Iterator[_Line]:
    """A line without a code teaches only if a reviewer emptied it, and one with a code that WHO lacks never."""
    certificates = [lines_of(annotated.document) for annotated in gold]
    texts = list(dict.fromkeys(line.text for lines in certificates for line in lines))
    coded = dict(zip(texts, extractor.coder.code_lines(texts), strict=True))
    for annotated, lines in zip(gold, certificates, strict=True):
        dated = [extractor.past.dated(line.text, coded[line.text]) for line in lines]
        final = in_context(dated, age_of(annotated.document), sex_of(annotated.document), extractor.relations)
        for line, given, *stages in zip(lines, annotated.records[0].lines, dated, final, strict=False):
            causes = [cause for cause in given.causes if cause.code]
            is_known = all(icd.who_code(cause.code) for cause in causes)
            is_complete = is_review(annotated) and len(causes) == len(given.causes)
            if any(map(str.isalnum, line.text)) and is_known and (causes or is_complete):
                wanted = [(cause.text, _assignable(cause.code, stages[1])) for cause in causes]
                yield _Line(line.text, wanted, is_complete, coded[line.text], *stages)


def _assignable(code: str, findings: Sequence[Finding]) -> str:
    """A bare category agrees with any of its subcategories."""
    return next((own for own in sorted(_codes(findings)) if own.startswith(code)), icd.completed(code))


def _wordings(lines: Sequence[_Line], wording: Wording, earlier: Taught) -> dict[str, list[tuple[str, int]]]:
    """The wordings that the model coded otherwise or with doubt. The commonest code wins, and a correction a tie."""
    votes: dict[Terms, Counter[str]] = defaultdict(Counter)
    texts: dict[Terms, str] = {}
    corrected = set()
    for line in lines:
        for text, code, finding in _phrases(line):
            if wording.terms(text):
                key = stems_of(wording.units(text))
                votes[key][code] += 1
                if not finding or finding.code != code:
                    corrected.add((key, code))
                if (key, code) in corrected or (finding and finding.review):
                    texts.setdefault(key, " ".join(text.lower().split()))
    kept = {text: own for text, own in earlier.wordings.items() if stems_of(wording.units(text)) not in texts}
    return kept | {
        text: sorted(votes[key].items(), key=lambda vote: (-vote[1], (key, vote[0]) not in corrected, vote[0]))
        for key, text in texts.items()
    }


def _phrases(line: _Line) -> Iterator[tuple[str, str, Finding | None]]:
    """Pair each gold code with its words, and with the finding that the model had for just those words.

    A code that follows from more than its words, such as a newborn's or a sequela's, is not taught as theirs.
    """
    settled = {(finding.spans, finding.code) for finding in line.final}
    stated = [own for own in line.found if own.source != MECHANISM]
    bound = [own for own in stated if (own.spans, own.code) not in settled]
    open_findings, open_causes = [own for own in line.final if own.source != MECHANISM], []
    shared = Counter(text for text, _ in line.wanted)
    for text, code in line.wanted:
        agreeing = next((own for own in line.final if own.code == code), None)
        if agreeing in open_findings:
            open_findings.remove(agreeing)
            if (agreeing.spans, code) in {(own.spans, own.code) for own in stated}:
                yield _text(line, agreeing), code, agreeing
        elif not agreeing:
            open_causes.append((text, code))
    for at, (text, code) in enumerate(open_causes):
        place = _place(line.text, text) if shared[text] == 1 else None
        finding = open_findings[at] if len(open_findings) == len(open_causes) else None
        if place:
            if not any(span.start < place.end and place.start < span.end for own in bound for span in own.spans):
                yield text, code, None
        elif finding and all(own.spans != finding.spans for own in bound):
            yield _text(line, finding), code, finding


def _whole_lines(lines: Sequence[_Line], wording: Wording) -> dict[str, list[TaughtCause]]:
    """The lines that the wordings alone leave wrong: cut otherwise, or with a cause too many."""
    alike = defaultdict(list)
    for line in lines:
        alike[line_key(line.text, wording)[0]].append(line)
    taught = {}
    for key, own in alike.items():
        wrong = [line for line in own if not line.is_right and _codes(line.dated) == _codes(line.final)]
        codings = Counter(frozenset(code for _, code in line.wanted) for line in own)
        best = max(wrong, key=lambda line: codings[frozenset(code for _, code in line.wanted)], default=None)
        votes = codings[frozenset(code for _, code in best.wanted)] if best else 0
        # Where coders differ, a line that the wordings give at least as often stays with them.
        if best and votes > sum(line.is_right for line in own) and (best.wanted or votes == len(own)):
            words = line_key(best.text, wording)[1]
            taught[key] = [_cause(best, text, code, words, votes < len(own)) for text, code in best.wanted]
    return taught


def _cause(line: _Line, text: str, code: str, words: Sequence[Span], is_disputed: bool) -> TaughtCause:
    agreeing = (Span(own.spans[0].start, own.spans[-1].end) for own in line.final if own.code == code and own.spans)
    start, end = _place(line.text, text) or next(agreeing, (0, len(line.text)))
    first, stop = sum(word.end <= start for word in words), sum(word.start < end for word in words)
    level = next((own.level for own in line.found if own.spans and own.spans[-1].end > start), 0)
    return TaughtCause(first, stop, level, code, is_disputed)


def _place(line: str, text: str) -> Span | None:
    found = text.strip() and re.search(rf"(?<!\w){re.escape(text.strip())}(?!\w)", line, re.IGNORECASE)
    return Span(*found.span()) if found else None


def _text(line: _Line, finding: Finding) -> str:
    return " ".join(line.text[start:end] for start, end in finding.spans)


def _codes(findings: Sequence[Finding]) -> set[str]:
    return {finding.code for finding in findings if finding.code}
