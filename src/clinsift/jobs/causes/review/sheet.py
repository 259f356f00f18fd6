"""Reviewing a coded certificate. Its findings are its causes, its underlying cause, and the certificate itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from clinsift.core import Document, InputError, Mention, Span
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.certificate import lines_of, manner_of
from clinsift.jobs.causes.context import conflicts
from clinsift.jobs.causes.extractor import Extractor
from clinsift.jobs.causes.records import Cause, Coded, Line, Underlying
from clinsift.jobs.causes.review import choosing
from clinsift.jobs.causes.review.boxes import BOXES, PERSON, line_inputs, spread, with_lines
from clinsift.jobs.causes.review.choosing import CHOSEN, CONFIRMED, decided, decision_on
from clinsift.review.desk import with_details
from clinsift.review.fields import Editor
from clinsift.review.findings import (
    REVIEWER,
    Choice,
    Extractors,
    Finding,
    Group,
    Input,
    Layout,
    Values,
    confirmed,
    marked,
    overlap,
)
from clinsift.review.presentation import PATIENT, Download, Presentation

CAUSE = Editor(Cause, ("text", "code", "score", "alternatives", "title", "mention", "needs_review", "review"))

_LABEL = "cause"
_RULES_GIVE = "with the changed causes, the rules give"


class _Placed(NamedTuple):
    line: int
    cause: Cause
    mention: Mention


class CauseSheet:
    presentation = Presentation(
        "Causes of death",
        "certificates",
        place=3,
        details=(*PERSON, PATIENT, Input("date", "Date of death", "date", "")),
        one_per_id=True,
        downloads={
            "cepidc": Download("CépiDC", "csv"),
            "summary-html": Download("Summary (HTML)", "html"),
            "summary-csv": Download("Summary (CSV)", "csv"),
        },
        boxes=BOXES,
        spread=spread,
    )

    def __init__(self, result: Coded, extractors: Extractors) -> None:
        self._result, self._extractors, self._record = result, extractors, result.records[0]
        self._document, self._lines = result.document, lines_of(result.document)
        self._causes = [
            _Placed(number, cause, result.mentions[cause.mention or 0])
            for number, line in enumerate(self._record.lines)
            for cause in line.causes
        ]

    def findings(self) -> list[Finding]:
        underlying, (of_underlying, of_boxes) = self._record.underlying, self._doubts
        selected = Finding(
            heading="Underlying cause",
            badge=underlying.code or "no code",
            tone="yes" if underlying.code else "no",
            value=underlying.title or "",
            detail=f"main injury {underlying.injury}" if underlying.injury else "",
            group=1,
            removable=False,
            doubts=of_underlying,
            checked=bool(decision_on(underlying)) and not of_underlying,
            inputs=(
                Input("code", "ICD-10 code", "search", underlying.code or ""),
                Input("injury", "Main injury", "search", underlying.injury or "", folded=True),
            ),
        )
        meta, drugs = self._document.meta, ", ".join(self._record.drugs)
        boxes = [replace(own, value=meta.get(own.name, "")) for own in PERSON]
        whole = Finding(
            heading="Lines and boxes",
            value=" · ".join(f"{own.name} {own.value}" for own in boxes if own.value) or "No age or sex is given",
            detail=f"drugs: {drugs}" if drugs else "",
            group=2,
            removable=False,
            doubts=of_boxes,
            inputs=(*self.details(), *boxes),
        )
        return [*map(self._of_cause, self._causes), selected, whole]

    def layout(self) -> Layout:
        trace = tuple((step.rule, f"{step.code or 'none'}: {step.note}") for step in self._record.underlying.trace)
        margin = tuple((line.start, line.label) for line in self._lines)
        choices = {"label": (Choice(_LABEL, _LABEL, 1),), "owner": ()}
        groups = Group(""), Group("Selection", trace), Group("The certificate")
        return Layout(("Condition", "Code", "Title"), groups, choices, margin)

    def accept(self, finding: int) -> Coded:
        underlying, (of_underlying, of_boxes) = self._record.underlying, self._doubts
        if finding < len(self._causes):
            causes = self._replacing(finding, self._causes[finding].cause)
            return self._with(causes, underlying, of_underlying + of_boxes)
        if finding == len(self._causes):
            return self._with(self._causes, decided(underlying, decision_on(underlying) or CONFIRMED), of_boxes)
        return self._with(self._causes, underlying, of_underlying)

    def edit(self, finding: int, changed: Values) -> Coded:
        if finding > len(self._causes):
            boxes = {own.name: changed[own.name].strip() for own in PERSON if own.name in changed}
            return self.described(with_details(self._document, boxes), changed)
        if finding == len(self._causes):
            return self._chosen(changed)
        cause, doubts = self._causes[finding].cause, tuple[str, ...]()
        if "code" in changed:
            code = choosing.assignable(changed["code"])
            cause = replace(cause, code=code, title=icd.titles()[code] if code else None, alternatives=(), drug=None)
            doubts = conflicts(code, self._document, self._extractor.relations)
        return self._selected_again(self._replacing(finding, CAUSE.edited(cause, changed), doubts), self)

    def delete(self, finding: int) -> Coded:
        if finding >= len(self._causes):
            raise InputError("This cannot be deleted. Edit it instead.")
        return self._selected_again(self._causes[:finding] + self._causes[finding + 1 :], self)

    def mark(self, span: Span, label: str, owner: str | None) -> Coded:
        """The words become one cause, in place of those that they overlap."""
        bounds = [Span(line.start, line.start + len(line.text)) for line in self._lines]
        lines = (at for at, own in enumerate(bounds) if own.start <= span.start and span.end <= own.end)
        if (line := next(lines, None)) is None:
            raise InputError("Mark words of one line of the certificate.")
        mention = marked(self._document, span, _LABEL)
        code = next(iter(choosing.codes_for(mention.text, self._extractor)), None)
        doubt = "check the code found for the marked words" if code else "no condition recognised"
        replaced = (own for _, own, words in self._causes if overlap(words, span))
        doubts = (doubt, *(f"this replaces “{own.text}” ({own.code or 'no code'})" for own in replaced))
        cause = Cause(mention.text, code, 0.0, (), icd.titles()[code] if code else None, None, True, doubts)
        kept = [placed for placed in self._causes if not overlap(placed.mention, span)]
        causes = sorted([*kept, _Placed(line, cause, mention)], key=lambda placed: placed.mention.start)
        return self._selected_again(causes, self)

    def unmark(self, finding: int, mention: int) -> Coded:
        return self.delete(finding)

    def search(self, query: str) -> Sequence[Choice]:
        return choosing.search_codes(query, self._extractor)

    def details(self) -> list[Input]:
        return line_inputs(self._document)

    def described(self, document: Document, changed: Values) -> Coded:
        """The certificate is coded anew, but a reviewer's work on a line stands while its words do."""
        if changed.keys() <= {"id", "patient", "date"}:
            return replace(self._result, document=document)
        was, now = map(self._coded, (self._document, with_lines(document, changed)))
        causes = [own for line in range(len(now._lines)) for own in self._carried(line, was, now)]
        return now._selected_again(causes, self)

    @cached_property
    def _extractor(self) -> Extractor:
        extractor: Extractor = self._extractors("causes", self._document, False)
        return extractor

    @cached_property
    def _box_doubts(self) -> set[str]:
        """The doubts that the boxes give whatever the causes, such as an age that cannot be read."""
        select = self._extractor.select
        return set(select(self._document, self._lines, [])[1]) - set(select(Document("", ""), [], [])[1])

    @cached_property
    def _doubts(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Those about the underlying cause, and those about the boxes."""
        of_causes = set(self._doubts_of(self._causes))
        others = [doubt for doubt in self._record.review if doubt not in of_causes]
        of_boxes = tuple(doubt for doubt in others if doubt in self._box_doubts)
        return tuple(doubt for doubt in others if doubt not in of_boxes), of_boxes

    def _of_cause(self, placed: _Placed) -> Finding:
        line, cause, mention = placed
        others = "or " * bool(cause.alternatives) + ", ".join(other.code for other in cause.alternatives)
        return Finding(
            heading=cause.text,
            subheading=f"line {self._lines[line].label}",
            badge=cause.code or "no code",
            tone="" if cause.code else "no",
            value=cause.title or "",
            detail=" · ".join(filter(None, (others, cause.drug))),
            mentions=(cause.mention or 0,),
            doubts=cause.review,
            checked=mention.source == REVIEWER and not cause.needs_review,
            inputs=(Input("code", "ICD-10 code", "search", cause.code or ""), *CAUSE.inputs(cause)),
        )

    def _coded(self, document: Document) -> "CauseSheet":
        return CauseSheet(self._extractors("causes", document, False).extract([document])[0], self._extractors)

    def _on(self, line: int) -> list[_Placed]:
        return [own for own in self._causes if own.line == line]

    def _codes_on(self, line: int) -> list[str]:
        return [own.cause.code or "no code" for own in self._on(line)]

    def _carried(self, line: int, was: "CauseSheet", now: "CauseSheet") -> Iterator[_Placed]:
        """The causes of a line of `now`. `was` is how the model codes this certificate as it stands."""
        new = now._lines[line]
        same = [at for at, own in enumerate(self._lines) if own.text == new.text]
        old = next((at for at in same if self._lines[at].label == new.label), same[0] if same else None)
        is_recoded = old is None or was._codes_on(old) != now._codes_on(line)
        is_reviewed = old is not None and any(own.mention.source == REVIEWER for own in self._on(old))
        if old is None or (self._codes_on(old) == was._codes_on(old) and (is_recoded or not is_reviewed)):
            yield from now._on(line)
            return
        shift, relations = new.start - self._lines[old].start, self._extractor.relations
        recoded = [f"with the new details, the line is read as {', '.join(now._codes_on(line))}"] * is_recoded
        for _, cause, mention in self._on(old):
            before, after = (conflicts(cause.code, own._document, relations) for own in (self, now))
            standing = (why for why in cause.review if why not in before or why in after)
            doubts = (*standing, *(set(after) - set(before)), *recoded)
            spans = tuple(Span(start + shift, end + shift) for start, end in mention.spans)
            yield _Placed(line, replace(cause, needs_review=bool(doubts), review=doubts), replace(mention, spans=spans))

    def _replacing(self, finding: int, cause: Cause, doubts: tuple[str, ...] = ()) -> list[_Placed]:
        causes, (line, _, mention) = list(self._causes), self._causes[finding]
        cause = replace(cause, score=1.0, needs_review=bool(doubts), review=doubts)
        causes[finding] = _Placed(line, cause, confirmed(mention))
        return causes

    def _select(self, causes: Sequence[_Placed]) -> tuple[Underlying, list[str]]:
        read, rows = self._extractor.code_lines([line.text for line in self._lines]), []
        for number, cause, mention in causes:
            offset = mention.start - self._lines[number].start
            # A "due to" within a line starts a new level, which the words keep whatever their code.
            before = [own for own in read[number] if own.spans[0].start <= offset]
            same = [own for own in before if own.spans[0].start == offset]
            like = [own for own in same if own.code == cause.code] or same or before[-1:]
            rows += [(number, like[0].level if like else 0, cause.code)] if cause.code else []
        return self._extractor.select(self._document, self._lines, rows)

    def _chosen(self, changed: Values) -> Coded:
        relations, underlying = self._extractor.relations, self._record.underlying
        if "code" in changed:
            code, mentioned = choosing.assignable(changed["code"]), _codes(self._causes)
            underlying = choosing.chosen(code, self._select(self._causes)[0], mentioned, relations)
        if "injury" in changed:
            injury = choosing.assignable(changed["injury"])
            if injury and injury not in relations.sets["injury"]:
                raise InputError("The main injury is a code from S00 to T98.")
            underlying = decided(replace(underlying, injury=injury), CHOSEN)
        objections = choosing.objections(underlying.code, self._document, relations)
        return self._with(self._causes, underlying, (*objections, *self._doubts[1]))

    def _selected_again(self, causes: list[_Placed], earlier: "CauseSheet") -> Coded:
        """Run the rules on the new codes. They never silently overrule a person, nor repeat a doubt that is settled."""
        (selected, doubts), settled = self._select(causes), earlier._record.underlying
        decision, (by_rules, raised) = decision_on(settled), earlier._select(earlier._causes)
        accepted = {doubt for doubt in raised if doubt not in earlier._record.review}
        open_doubts = [doubt for doubt in doubts if doubt not in accepted]
        of_boxes = [doubt for doubt in open_doubts if doubt in self._box_doubts]
        if decision == CHOSEN:
            is_other = selected.code not in (settled.code, by_rules.code)
            moved = [_rules_give(selected)] * is_other
            return self._still_chosen(causes, selected, earlier, (*moved, *of_boxes))
        if decision and selected.code == settled.code:
            return self._with(causes, decided(selected, CONFIRMED), open_doubts)
        of_selection = [doubt for doubt in doubts if doubt not in self._box_doubts]
        moved = [f"it was {settled.code or 'none'} when it was accepted"] * bool(decision)
        return self._with(causes, selected, (*of_selection, *moved, *of_boxes))

    def _still_chosen(
        self, causes: list[_Placed], selected: Underlying, earlier: "CauseSheet", doubts: Sequence[str]
    ) -> Coded:
        """A chosen code stands, while its reason, its injury and the objections to it follow the certificate."""
        settled, relations = earlier._record.underlying, self._extractor.relations
        kept = choosing.chosen(settled.code, selected, _codes(causes), relations)
        kept = replace(kept, injury=settled.injury) if settled.injury in _codes(causes) else kept
        before, after = (list(choosing.objections(settled.code, own._document, relations)) for own in (earlier, self))
        standing = [why for why in earlier._doubts[0] if why in after or why not in before]
        standing = [why for why in standing if why == _rules_give(selected) or not why.startswith(_RULES_GIVE)]
        return self._with(causes, kept, (*standing, *(why for why in after if why not in before), *doubts))

    def _doubts_of(self, causes: Sequence[_Placed]) -> list[str]:
        return [f"{self._lines[line].label}: {doubt}" for line, cause, _ in causes for doubt in cause.review]

    def _with(self, causes: Sequence[_Placed], underlying: Underlying, doubts: Sequence[str]) -> Coded:
        lines = tuple(
            Line(
                line.label, tuple(replace(own.cause, mention=at) for at, own in enumerate(causes) if own.line == number)
            )
            for number, line in enumerate(self._lines)
        )
        review = tuple(dict.fromkeys((*self._doubts_of(causes), *doubts)))
        record = replace(self._record, lines=lines, underlying=underlying, needs_review=bool(review), review=review)
        record = replace(record, manner=manner_of(self._document), drugs=self._extractor.drugs(self._document, lines))
        return replace(self._result, mentions=tuple(placed.mention for placed in causes), records=(record,))


def _codes(causes: Sequence[_Placed]) -> list[str]:
    return [own.cause.code for own in causes if own.cause.code]


def _rules_give(selected: Underlying) -> str:
    return f"{_RULES_GIVE} {selected.code or 'none'}"
