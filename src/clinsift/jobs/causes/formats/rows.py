"""The rows of a table that are no certificate, or only part of one."""

import re
from collections.abc import Iterator, Mapping

from clinsift.core import InputError
from clinsift.io.files.tables import OTHER, Record, label_text
from clinsift.jobs.causes.formats.columns import INTERVAL, PART_II_ROLES, PERSON_ROLES
from clinsift.jobs.causes.labels import PART_I

LINE_ROLES = (*PART_I, *PART_II_ROLES)

_TOTAL = re.compile(r"\W*(?:(?:grand |sub-?|sous-)?tota(?:l|ls|ux)(?: général)?|итого|всего)[\W\d]*", re.IGNORECASE)
_LINE_COLUMN = re.compile(rf"{OTHER}(?:cause[ _]?)?(?:line|ligne|part|partie|position|строка|часть)", re.IGNORECASE)
_LABEL = re.compile(r"\s*(?:[I1]?[ .(]*[a-eабвг]|II|[I1-6])[.)]?\s*", re.IGNORECASE)
_SPLIT = "this row and one beside it may be one certificate: give each certificate one row"


def with_doubts(records: Iterator[Record]) -> Iterator[tuple[Record, str | None]]:
    """Yield each row but the totals, and why it may be only part of a certificate. That takes the next row to tell."""
    held: list[tuple[Record, str | None]] = []
    try:
        for row in (row for row in records if not _is_total(row.values)):
            split = _SPLIT if held and _goes_on(held[0][0].values, row.values) else None
            yield from ((above, doubt or split) for above, doubt in held)
            held = [(row, _as_mere_line(row.values) or split)]
    except InputError:  # the file breaks off, after a row that is sound
        yield from held
        raise
    yield from held


def _is_total(values: Mapping[str, str | None]) -> bool:
    """A row that says "Total" and otherwise holds only numbers sums the table up."""
    worded = [cell for cell in values.values() if isinstance(cell, str) and any(map(str.isalpha, cell))]
    return bool(worded) and all(map(_TOTAL.fullmatch, worded))


def _goes_on(above: Mapping[str, str | None], row: Mapping[str, str | None]) -> bool:
    """Whether a row has other causes under the same id, or has causes and leaves out the person of the row above."""
    lines, lines_above = ([label_text(own.get(role)) for role in LINE_ROLES if role in own] for own in (row, above))
    if not any(lines):
        return False
    if id := label_text(row.get("id")):
        return id == label_text(above.get("id")) and lines != lines_above
    if label_text(above.get("id")):
        return not any(label_text(row.get(role)) for role in PERSON_ROLES)
    boxes = (cell for role, cell in row.items() if role not in LINE_ROLES and not role.startswith(INTERVAL))
    return all(label_text(above.get(role)) for role in ("age", "sex")) and not any(map(label_text, boxes))


def _as_mere_line(values: Mapping[str, str | None]) -> str | None:
    """A table may give each line a row, with its label beside it, or with the person only on the first row."""
    person = [values[role] for role in ("id", "age", "sex") if role in values]
    is_labelled = any(_LINE_COLUMN.fullmatch(role) and _LABEL.fullmatch(cell or "") for role, cell in values.items())
    if is_labelled and sum(role in values for role in LINE_ROLES) == 1:
        return "the row may be just one line: give each certificate one row, with the columns Ia to Id and II"
    if "id" in values and len(person) > 1 and not any(map(label_text, person)):
        return "the row names no person, so it may belong to the certificate above"
    return None
