"""A handover's forms taken apart into rows that can change by themselves, and put together again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from clinsift.core import Mention, Span
from clinsift.io.writing.doubts import doubted
from clinsift.jobs.handover.records import FieldValue, Handover, HandoverForm, Observation, Statement, Task
from clinsift.review.findings import numbered

Item = FieldValue | Observation | Statement | Task
T = TypeVar("T", FieldValue, Observation, Statement, Task)


class Row(NamedTuple):
    """One thing on a patient's form. A `task` whose words are also a field's value shares that value's row."""

    patient: int
    item: Item
    tag: str = ""
    mentions: tuple[Mention, ...] = ()
    task: Task | None = None

    @property
    def span(self) -> Span:
        """It is empty for what was typed in."""
        return Span(self.item.start, self.item.end)

    @property
    def value(self) -> FieldValue | None:
        return self.item if isinstance(self.item, FieldValue) else None

    @property
    def doubts(self) -> tuple[str, ...]:
        items = (own for own in (self.item, self.task) if own and own.needs_review)
        return tuple(dict.fromkeys(why for own in items for why in own.review or ["it needs review"]))

    def but(self, **values: object) -> "Row":
        return self._replace(item=replace(self.item, **values))  # type: ignore[arg-type]

    def doubted(self, *doubts: str) -> "Row":
        return self._replace(item=doubted(self.item, *doubts))


def rows_of(result: Handover) -> Iterator[Row]:
    for patient, record in enumerate(result.records):
        tasks = list(record.tasks)
        for tag, values in record.fields.items():
            for value in values:
                words = value.start, value.end, value.value
                same = (task for task in tasks if (task.start, task.end, task.value) == words)
                if task := None if value.medication else next(same, None):
                    tasks.remove(task)
                yield Row(patient, value, tag, tuple(result.mentions[at] for at in value.mentions), task)
        others: list[Item] = [*(record.resuscitation_words or ()), *record.observations, *tasks]
        yield from (Row(patient, item) for item in others)


def assembled(result: Handover, records: Sequence[HandoverForm], rows: Sequence[Row]) -> Handover:
    """Put each row on its patient's form. What follows from the rows, such as the allergy status, is left as it is."""
    mentions, position = numbered(mention for row in rows for mention in row.mentions)
    forms = []
    for patient, record in enumerate(records):
        own = [row for row in rows if row.patient == patient]
        own.sort(key=lambda row: (not row.item.end, row.item.start))
        fields: dict[str, list[FieldValue]] = {field.tag: [] for field in result.form.fields}
        for row in own:
            if row.value:
                fields[row.tag].append(replace(row.value, mentions=tuple(dict.fromkeys(map(position, row.mentions)))))
        statements = _of_kind(own, Statement)
        form = replace(
            record,
            fields={tag: tuple(values) for tag, values in fields.items() if values},
            observations=_of_kind(own, Observation),
            resuscitation_words=statements or (None if record.resuscitation_words is None else ()),
            tasks=_of_kind(own, Task),
        )
        forms.append(form)
    return replace(result, mentions=mentions, records=tuple(forms))


def shown_only(result: Handover) -> Handover:
    """Return the result without the mentions that are on no form, which a reviewer would sign off unseen."""
    return assembled(result, result.records, list(rows_of(result)))


def _of_kind(rows: Sequence[Row], kind: type[T]) -> tuple[T, ...]:
    return tuple(item for row in rows for item in (row.item, row.task) if isinstance(item, kind))
