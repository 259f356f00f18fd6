"""A reviewer's actions on the documents of a database, each checked, applied and written to the audit trail."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from clinsift.core import Annotated, Document, InputError, Span
from clinsift.io.exports.dates import read_date
from clinsift.review.database import Arrival, Change, Conflict, Database, Origin, Review
from clinsift.review.findings import (
    CHOICE,
    Adding,
    Choice,
    Describing,
    Extractors,
    Input,
    Layout,
    Naming,
    Sheet,
    Values,
)
from clinsift.review.job import presentation_of

Action = Literal["accept", "edit", "delete", "mark", "unmark", "add", "name", "describe", "undo", "sign_off", "reopen"]
SameId = Literal["replace", "keep"]

_LONGEST_MARK = 1000


@dataclass(frozen=True, slots=True)
class Correction:
    """`revision` is the one that the reviewer saw. `finding` and `mention` are positions in it.

    A correction that is sent again with the same `request` is made only once.
    """

    reviewer: str
    revision: int
    action: Action
    finding: int | None = None
    values: Values = field(default_factory=dict)
    start: int | None = None
    end: int | None = None
    label: str | None = None
    owner: str | None = None
    mention: int | None = None
    request: str | None = None


class Added(NamedTuple):
    number: int
    is_new: bool
    replaces: int | None


class Desk:
    def __init__(self, database: Database, extractors: Extractors) -> None:
        self.database, self.extractors = database, extractors

    def sheet(self, result: Annotated[Any]) -> Sheet:
        if sheet := self.database.jobs(result.job).sheet:
            return sheet(result, self.extractors)
        raise InputError(f"The results of the {result.job} job cannot be reviewed.")

    def details(self, result: Annotated[Any]) -> list[Input]:
        """What can be corrected of the document itself."""
        document, sheet = result.document, self.sheet(result)
        declared = presentation_of(self.database.jobs(result.job)).details
        return [
            *(sheet.details() if isinstance(sheet, Describing) else ()),
            Input("id", "Document id", "text", document.id),
            *(replace(own, value=document.meta.get(own.name, "")) for own in declared),
        ]

    def add(self, results: Sequence[Annotated[Any]], origin: Origin, same_id: SameId | None = None) -> list[Added]:
        """One that is there already keeps its corrections."""
        shown = [self.database.jobs(result.job).for_review(result) for result in results]
        arrivals = [Arrival(own, self._doubts(own), self._earlier(own, origin, same_id)) for own in shown]
        numbers = zip(self.database.add(arrivals, origin), arrivals, strict=True)
        return [Added(number, is_new, own.replaces if is_new else None) for (number, is_new), own in numbers]

    def correct(self, number: int, correction: Correction) -> Review:
        """Apply the correction, unless someone has changed the document since the reviewer saw it."""
        try:
            self.database.expect(number, correction.revision)
            old = self.database.get(number, correction.revision)
            new = self._following(old, correction)._replace(revision=old.revision + 1)
            self.database.save(new, self._doubts(new.result), self._change(old.result, new.result, correction))
        except Conflict:
            made = {entry["request"] for entry in self.database.audit(number)}
            if not correction.request or correction.request not in made:
                raise
            return self.database.get(number)
        return new

    def _earlier(self, result: Annotated[Any], origin: Origin, same_id: SameId | None) -> int | None:
        """The document that this one replaces."""
        presentation = presentation_of(self.database.jobs(result.job))
        if same_id == "keep" or not (same_id or presentation.one_per_id):
            return None
        details = [own.name for own in presentation.details]
        for number in self.database.queue.with_id(result.job, result.document.id, origin.upload):
            if same_id or _is_version_of(result.document, self.database.get(number).result.document, details):
                return number
        return None

    def _doubts(self, result: Annotated[Any]) -> int:
        return sum(bool(finding.doubts) for finding in self.sheet(result).findings())

    def _following(self, old: Review, correction: Correction) -> Review:
        action, new = correction.action, old._replace(undo_to=old.revision)
        if old.aside:
            raise InputError(f"This document was {old.aside}, so it cannot be changed.")
        if action == "undo":
            return self._undone(old, correction.reviewer)
        if old.signed_off != (action == "reopen"):
            raise InputError("It is signed off. Reopen it to change it." if old.signed_off else "It is open already.")
        if action == "sign_off" and (doubts := self._doubts(old.result)):
            raise InputError(f"Still to check: {doubts}. Accept, edit or delete what is doubtful first.")
        if action in ("sign_off", "reopen"):
            return new._replace(signed_off=action == "sign_off")
        correct = {"describe": self._described, "mark": self._marked, "add": self._added, "name": self._named}
        return new._replace(result=correct.get(action, self._corrected)(old.result, correction))

    def _undone(self, review: Review, reviewer: str) -> Review:
        if review.undo_to is None:
            raise InputError("There is nothing to undo.")
        authors = {entry["revision"]: entry["reviewer"] for entry in self.database.audit(review.number)}
        if (author := authors[review.undo_to + 1]) != reviewer:
            raise InputError(f"That change was made by {author}. You can undo only your own; edit the record instead.")
        return self.database.get(review.number, review.undo_to)

    def _described(self, result: Annotated[Any], correction: Correction) -> Annotated[Any]:
        sheet = self.sheet(result)
        given = {name: value.strip() for name, value in correction.values.items()}
        changed = _changed(given, self.details(result), sheet.layout())
        declared = {"id", *(own.name for own in presentation_of(self.database.jobs(result.job)).details)}
        document = with_details(result.document, {name: changed[name] for name in changed if name in declared})
        if changed and isinstance(sheet, Describing):
            return sheet.described(document, changed)
        return replace(result, document=document)

    def _marked(self, result: Annotated[Any], correction: Correction) -> Annotated[Any]:
        sheet = self.sheet(result)
        choices = sheet.layout().choices
        label = _chosen(correction.label, choices.get("label", ()), "label")
        owner = None if correction.owner is None else _chosen(correction.owner, choices.get("owner", ()), "owner")
        return sheet.mark(_trimmed(result.document.text, correction.start, correction.end), label, owner)

    def _added(self, result: Annotated[Any], correction: Correction) -> Annotated[Any]:
        sheet = self.sheet(result)
        layout = sheet.layout()
        additions = {own.name: own for own in layout.additions}
        kind = _chosen(correction.label, [Choice(name, name) for name in additions], "label")
        assert isinstance(sheet, Adding)
        inputs = additions[kind].inputs
        return sheet.add(kind, {own.name: own.value for own in inputs} | _changed(correction.values, inputs, layout))

    def _named(self, result: Annotated[Any], correction: Correction) -> Annotated[Any]:
        if not isinstance(sheet := self.sheet(result), Naming):
            raise InputError("This job has no dictionary of names.")
        return sheet.with_name(correction.values.get("name", ""))

    def _corrected(self, result: Annotated[Any], correction: Correction) -> Annotated[Any]:
        sheet, at = self.sheet(result), correction.finding
        findings = sheet.findings()
        if at is None or not 0 <= at < len(findings):
            raise InputError(f"Give the position of one of the {len(findings)} findings, counted from 0.")
        if correction.action == "delete":
            return sheet.delete(at)
        if correction.action == "unmark":
            if correction.mention is None or correction.mention not in findings[at].mentions:
                raise InputError("Give the position of one of the finding's mentions.")
            return sheet.unmark(at, correction.mention)
        values = correction.values if correction.action == "edit" else {}
        changed = _changed(values, findings[at].inputs, sheet.layout())
        return sheet.edit(at, changed) if changed else sheet.accept(at)

    def _change(self, old: Annotated[Any], new: Annotated[Any], correction: Correction) -> Change:
        """Name the findings, the marked words and the details that went, and those that came."""
        before, after = Counter(self._lines(old)), Counter(self._lines(new))
        gone, come = list(before - after), list(after - before)
        if not (gone or come) and correction.finding is not None and correction.action in ("accept", "edit"):
            come = [self._lines(old)[correction.finding]]
        return Change(correction.reviewer, correction.action, "\n".join(gone), "\n".join(come), correction.request)

    def _lines(self, result: Annotated[Any]) -> list[str]:
        sheet = self.sheet(result)
        layout, shown = sheet.layout(), sheet.findings()
        several = bool(layout.group_noun) and len(layout.groups) > 1
        findings = [f"{layout.group_noun} {own.group + 1}: " * several + str(own) for own in shown]
        folded = [
            f"{finding.heading}: {own.label.lower()} {own.value}"
            for finding in shown
            for own in finding.inputs
            if own.folded and own.value and own.value not in str(finding)
        ]
        labels = {choice.value: choice.label.lower() for choice in layout.choices.get("label", ())}
        marks = [f"“{own.text}” at {own.start} marked as {labels.get(own.label, own.label)}" for own in result.mentions]
        return findings + folded + marks + [f"{own.name} {own.value}" for own in self.details(result) if own.value]


def with_details(document: Document, values: Values) -> Document:
    """Give a document another id, or other values in its `meta`. An empty value takes one out."""
    if values.get("id") == "":
        raise InputError("A document needs an id.")
    if values.get("date") and not read_date(values["date"]).iso:
        raise InputError("Write the date as 2024-01-31.")
    meta = {key: value for key, value in {**document.meta, **values}.items() if value and key != "id"}
    return replace(document, id=values.get("id", document.id), meta=meta)


def _is_version_of(new: Document, old: Document, details: Collection[str]) -> bool:
    """Two files may both count their ids from 1, so without a patient most of the lines and `details` must agree."""
    if new.meta.get("patient") and old.meta.get("patient"):
        return new.meta["patient"] == old.meta["patient"]
    new_parts, old_parts = (
        {*own.text.splitlines(), *(item for item in own.meta.items() if item[0] in details)} for own in (new, old)
    )
    return len(new_parts & old_parts) > max(len(new_parts - old_parts), len(old_parts - new_parts))


def _changed(values: Values, inputs: Sequence[Input], layout: Layout) -> dict[str, str]:
    """Check the values against their inputs, and keep those that differ."""
    by_name = {own.name: own for own in inputs}
    if values.keys() - by_name.keys():
        raise InputError(f"Only these values can be edited here: {', '.join(by_name) or 'none'}.")
    changed = {name: value for name, value in values.items() if value != by_name[name].value}
    for name, value in changed.items():
        own = by_name[name]
        if own.kind == CHOICE or own.kind in layout.choices:
            _chosen(value, own.choices or layout.choices[own.kind], name)
    return changed


def _chosen(value: str | None, choices: Sequence[Choice], name: str) -> str:
    if value is None or all(value != choice.value for choice in choices):
        raise InputError(f"Choose the {name} from: {', '.join(choice.value for choice in choices) or 'none'}.")
    return value


def _trimmed(text: str, start: int | None, end: int | None) -> Span:
    if start is None or end is None or not 0 <= start < end <= len(text) or not (words := text[start:end].strip()):
        raise InputError("Mark at least one word, by its start and end in code points.")
    if len(words) > _LONGEST_MARK:
        raise InputError(f"Mark at most {_LONGEST_MARK:,} characters at a time.")
    start = text.index(words, start)
    return Span(start, start + len(words))
