"""Teaching a coder a site's wordings. Its ranker stays as it is, so no other phrase changes its code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from clinsift.core import ModelError, Span, TrainingOptions
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.certificate import lines_of
from clinsift.jobs.causes.coding.coder import Coder
from clinsift.jobs.causes.coding.findings import MECHANISM, UNCONFIRMED, Finding
from clinsift.jobs.causes.coding.taught import Taught, TaughtCause, line_key
from clinsift.jobs.causes.coding.wording import Terms, Wording, stems_of
from clinsift.jobs.causes.coding.written import written_codes
from clinsift.jobs.causes.extractor import Extractor
from clinsift.learn.gold import Gold, is_review
from clinsift.learn.overrides import AGREEING, override_counts
from clinsift.terms.term import TermList
from clinsift.text.language import Language


class _Line(NamedTuple):
    """A line's gold causes as (text, code), and the model's: as the coder found them, dated, and in context.

    `is_complete` if a reviewer left no cause uncoded.
    """

    text: str
    patient: str
    wanted: list[tuple[str, str]]
    is_complete: bool
    found: list[Finding]
    dated: list[Finding]
    final: list[Finding]

    @property
    def codes(self) -> frozenset[str]:
        return frozenset(code for _, code in self.wanted)

    @property
    def overrides(self) -> bool:
        """Whether its coding drops a sure code, or rests on a correction that is not yet confirmed."""
        return not _sure_codes(self.final) <= self.codes or any(UNCONFIRMED in own.review for own in self.final)

    @property
    def is_right(self) -> bool:
        has_stray = self.is_complete and not all(finding.code for finding in self.final)
        return not has_stray and _codes(self.final) == self.codes


def adapt(
    base: Extractor, gold: Gold, language: Language, terms: Sequence[TermList], options: TrainingOptions
) -> tuple[Extractor, dict[str, Any]]:
    """New coding of a wording or a line replaces what an earlier adaptation taught of it."""
    coder = cast(Coder, base.coder)
    wording, lines = coder.wording, list(_lines(base, gold))
    if not lines:
        raise ModelError("The gold holds no line with both text and a WHO ICD-10 code.")

    def teaching(taught: Taught) -> Extractor:
        return Extractor(Coder(wording, coder.ranker, language, terms, taught), language, terms)

    recoded = {line_key(line.text, wording)[0] for line in lines}
    kept = {key: causes for key, causes in coder.taught.lines.items() if key not in recoded}
    wordings, supports = _wordings(lines, wording, coder.taught)
    former = _former_codes({text: wordings[text][0][0] for text in supports}, teaching(Taught({}, {}, {})))
    untouched = wordings.keys() - supports
    overruled = {text: code for text, code in coder.taught.overruled.items() if text in untouched}
    overruled |= {text: code for text, code in former.items() if supports[text] < AGREEING}
    whole, line_supports = _whole_lines(list(_lines(teaching(Taught(wordings, kept, overruled)), gold)), wording)
    return teaching(Taught(wordings, kept | whole, overruled)), {
        "taught": {"wordings": len(wordings), "lines": len(kept | whole)},
        "overrides": override_counts([*map(supports.__getitem__, former), *line_supports]),
    }


def _lines(extractor: Extractor, gold: Gold) -> Iterator[_Line]:
    """A line without a code teaches only if a reviewer emptied it, and one with a code that WHO lacks never."""
    certificates = [lines_of(annotated.document) for annotated in gold]
    texts = list(dict.fromkeys(line.text for lines in certificates for line in lines))
    coded = dict(zip(texts, extractor.coder.code_lines(texts), strict=True))
    for number, (annotated, lines) in enumerate(zip(gold, certificates, strict=True)):
        patient = annotated.document.meta.get("patient") or f"certificate {number}"
        dated = [extractor.past.dated(line.text, coded[line.text]) for line in lines]
        final = extractor.in_context(annotated.document, dated)
        for line, given, *stages in zip(lines, annotated.records[0].lines, dated, final, strict=False):
            causes = [cause for cause in given.causes if cause.code]
            is_known = all(icd.who_code(cause.code) for cause in causes)
            is_complete = is_review(annotated) and len(causes) == len(given.causes)
            is_worded = any(map(str.isalnum, line.text)) and not written_codes(line.text)[0]
            if is_worded and is_known and (causes or is_complete):
                wanted = [(cause.text, _assignable(cause.code, stages[1])) for cause in causes]
                yield _Line(line.text, patient, wanted, is_complete, coded[line.text], *stages)


def _assignable(code: str, findings: Sequence[Finding]) -> str:
    """A bare category agrees with any of its subcategories."""
    return next((own for own in sorted(_codes(findings)) if own.startswith(code)), icd.completed(code))


def _wordings(
    lines: Sequence[_Line], wording: Wording, earlier: Taught
) -> tuple[dict[str, list[tuple[str, int]]], dict[str, int]]:
    """The wordings that the model coded otherwise or with doubt. The commonest code wins, and a correction a tie.

    Also return, for each that these lines teach, the number of patients who have the winning code.
    """
    patients: dict[tuple[Terms, str], set[str]] = defaultdict(set)
    votes: dict[Terms, Counter[str]] = defaultdict(Counter)
    texts: dict[Terms, str] = {}
    corrected = set()
    for line in lines:
        for text, code, finding in _phrases(line):
            if wording.terms(text):
                key = stems_of(wording.units(text))
                votes[key][code] += 1
                patients[key, code].add(line.patient)
                if not finding or finding.code != code:
                    corrected.add((key, code))
                if (key, code) in corrected or (finding and finding.review):
                    texts.setdefault(key, " ".join(text.lower().split()))
    kept = {text: own for text, own in earlier.wordings.items() if stems_of(wording.units(text)) not in texts}
    new = {
        text: sorted(votes[key].items(), key=lambda vote: (-vote[1], (key, vote[0]) not in corrected, vote[0]))
        for key, text in texts.items()
    }
    return kept | new, {text: len(patients[key, new[text][0][0]]) for key, text in texts.items()}


def _former_codes(codes: dict[str, str], untaught: Extractor) -> dict[str, str]:
    """For each wording whose new code takes the place of a sure one, that one."""
    found = zip(codes, untaught.coder.code_lines(list(codes)), strict=True)
    return {text: min(lost) for text, findings in found if (lost := _sure_codes(findings) - {codes[text]})}


def _phrases(line: _Line) -> Iterator[tuple[str, str, Finding | None]]:
    """Pair each gold code with its words, and with the finding that the model had for just those words.

    A code that follows from more than its words, such as a newborn's or a sequela's, is not taught as theirs.
    """
    stated = {(own.spans, own.code) for own in line.found if own.source != MECHANISM}
    open_findings, open_causes = [own for own in line.final if own.source != MECHANISM], []
    for text, code in line.wanted:
        agreeing = next((own for own in line.final if own.code == code), None)
        if agreeing in open_findings:
            open_findings.remove(agreeing)
            if (agreeing.spans, code) in stated:
                yield _text(line, agreeing), code, agreeing
        elif not agreeing:
            open_causes.append((text, code))
    bound = [spans for spans, _ in stated - {(finding.spans, finding.code) for finding in line.final}]
    yield from _corrected(line, open_causes, open_findings, bound)


def _corrected(
    line: _Line, open_causes: list[tuple[str, str]], open_findings: list[Finding], bound: list[tuple[Span, ...]]
) -> Iterator[tuple[str, str, Finding | None]]:
    """Find the words of codes that the model missed, by their text or else their order. `bound` words teach nothing."""
    shared = Counter(text for text, _ in line.wanted)
    for at, (text, code) in enumerate(open_causes):
        place = _place(line.text, text) if shared[text] == 1 else None
        finding = open_findings[at] if len(open_findings) == len(open_causes) else None
        if place:
            if not any(span.start < place.end and place.start < span.end for spans in bound for span in spans):
                yield text, code, None
        elif finding and finding.spans not in bound:
            yield _text(line, finding), code, finding


def _whole_lines(lines: Sequence[_Line], wording: Wording) -> tuple[dict[str, list[TaughtCause]], list[int]]:
    """The lines that the wordings alone leave wrong: cut otherwise, or with a cause too many.

    Also return, for each that loses a sure code, the number of patients who have it so.
    """
    alike = defaultdict(list)
    for line in lines:
        alike[line_key(line.text, wording)[0]].append(line)
    taught, supports = {}, []
    for key, own in alike.items():
        best, votes = _commonest_correction(own)
        # Where coders differ, a line that the wordings give at least as often stays with them.
        if best and votes > sum(line.is_right for line in own) and (best.wanted or votes == len(own)):
            support = len({line.patient for line in own if line.codes == best.codes})
            is_override = best.overrides
            is_unconfirmed = is_override and support < AGREEING
            supports += [support] * is_override
            # An emptied line keeps its causes for now, as nothing else could bear the flag.
            causes = best.wanted or [("", found.code) for found in best.final if found.code and is_unconfirmed]
            words, flags = line_key(best.text, wording)[1], (votes < len(own), is_unconfirmed)
            taught[key] = [TaughtCause(*_position(best, text, code, words), code, *flags) for text, code in causes]
    return taught, supports


def _commonest_correction(alike: Sequence[_Line]) -> tuple[_Line | None, int]:
    """Among lines of one wording, leaving out those that the rest of their certificate recodes. Also its count."""
    wrong = [line for line in alike if not line.is_right and _codes(line.dated) == _codes(line.final)]
    codings = Counter(line.codes for line in alike)
    best = max(wrong, key=lambda line: codings[line.codes], default=None)
    return best, codings[best.codes] if best else 0


def _position(line: _Line, text: str, code: str, words: Sequence[Span]) -> tuple[int, int, int]:
    """A cause's range among the line's words, and its level."""
    agreeing = (Span(own.spans[0].start, own.spans[-1].end) for own in line.final if own.code == code and own.spans)
    start, end = _place(line.text, text) or next(agreeing, (0, len(line.text)))
    first, stop = sum(word.end <= start for word in words), sum(word.start < end for word in words)
    level = next((own.level for own in line.found if own.spans and own.spans[-1].end > start), 0)
    return first, stop, level


def _place(line: str, text: str) -> Span | None:
    found = text.strip() and re.search(rf"(?<!\w){re.escape(text.strip())}(?!\w)", line, re.IGNORECASE)
    return Span(*found.span()) if found else None


def _text(line: _Line, finding: Finding) -> str:
    return " ".join(line.text[start:end] for start, end in finding.spans)


def _sure_codes(findings: Sequence[Finding]) -> set[str]:
    """The codes that the dictionary gives, and those that the ranker gives without a doubt."""
    return _codes([own for own in findings if own.source != MECHANISM and not (own.source == "model" and own.review)])


def _codes(findings: Sequence[Finding]) -> set[str]:
    return {finding.code for finding in findings if finding.code}
