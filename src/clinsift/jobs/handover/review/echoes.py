"""One fact may stand in several rows: a dose with its medicine and in a field, a reading alone and in its clause."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from clinsift.core import Span
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import Observation, Task
from clinsift.jobs.handover.review.patients import sentence_of
from clinsift.jobs.handover.review.rows import Row
from clinsift.jobs.handover.views.wording import value_text
from clinsift.review.findings import overlap

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def medicine_of(part: Row, rows: Sequence[Row], form: Form, text: str) -> Row | None:
    """The medicine that a dose is about: the nearest of the name that it gives or, without one, of its sentence."""
    if not part.value or form.roles[part.tag] != tags.DOSAGE:
        return None
    about, sentence = (part.value.about or "").lower(), sentence_of(text, part.span)
    medicines = [
        row
        for row in rows
        if row.patient == part.patient and row.value and row.value.medication
        if (row.value.medication.drug.lower() == about if about else part.item.end and overlap(row.span, sentence))
    ]
    return min(medicines, key=lambda row: abs(row.item.start - part.item.start), default=None)


def echoed(
    rows: Sequence[Row], old: Row, new: Row | None, places: Sequence[Span], heading: str, form: Form
) -> list[Row]:
    """Mend the rows that share the words of a changed one, where only a number differs, or else doubt them."""
    before, after = _wording(old), _wording(new) if new else ""
    old_numbers, new_numbers = set(_NUMBER.findall(before)), set(_NUMBER.findall(after))
    gone, come = list(old_numbers - new_numbers), list(new_numbers - old_numbers)

    def renumbered(words: str) -> str:
        return _NUMBER.sub(lambda number: come[0] if number[0] == gone[0] else number[0], words)

    is_one_number = len(gone) == len(come) == 1 and renumbered(before) == after

    def mended(row: Row) -> Row:
        if before == after or row.patient != old.patient or not any(overlap(row.span, place) for place in places):
            return row
        if form.roles.get(row.tag) == tags.GENDER and form.roles.get(old.tag) != tags.GENDER:
            return row  # it only borrows a pronoun
        found = _NUMBER.findall(_wording(row))
        is_free_text = isinstance(row.item, Task) or (row.value and not row.value.medication)
        if is_free_text and is_one_number and found.count(gone[0]) == 1 and come[0] not in found:
            return _reworded(row, renumbered)
        is_apart = found and set(found).isdisjoint(gone) and not is_free_text
        is_peer = type(row.item) is type(old.item) is Observation  # the two numbers of a blood pressure
        return row if is_apart or is_peer else row.doubted(f"{heading} was changed, and this has the same words")

    return list(map(mended, rows))


def _reworded(row: Row, reword: Callable[[str], str]) -> Row:
    def whole(task: Task) -> Task:
        when, condition = task.when and reword(task.when), task.condition and reword(task.condition)
        return replace(task, value=reword(task.value), when=when, condition=condition)

    if isinstance(row.item, Task):
        return row._replace(item=whole(row.item))
    return row.but(value=reword(str(row.item.value)))._replace(task=row.task and whole(row.task))


def _wording(row: Row) -> str:
    if isinstance(row.item, Observation):
        return f"{row.item.value:g} {row.item.name.translate(str.maketrans('', '', '0123456789'))}"
    return value_text(row.value) if row.value else str(row.item.value)
