"""A certificate as a `Document`: a line of text for each of its lines, with their labels and its boxes in `meta`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from clinsift.core import Document
from clinsift.jobs.causes import fields
from clinsift.jobs.causes.coding.wording import on_one_line
from clinsift.jobs.causes.labels import PART_I, is_title, labels_of
from clinsift.text.characters import folded, visible, visible_places

UNREAD_COLUMNS = "unread"  # in `meta`: the headings of cells that may hold further causes
OTHER_BOX, OTHER_CAUSES = "unread box ", "unread causes "  # in `meta`, before a heading: a box's name, or codes


class TextLine(NamedTuple):
    label: str
    start: int
    text: str


def certificate(id: str, lines: Sequence[tuple[str, str]], meta: Mapping[str, str] | None = None) -> Document:
    """Build a certificate from (label, text) pairs.

    `meta` may hold `age`, `sex`, `lang`, `manner`, `injury` (how it occurred), `pregnancy` and intervals.
    """
    text = "\n".join(on_one_line(text.replace("\r\n", "\n")) for _, text in lines)
    return Document(id, text, meta={**(meta or {}), "lines": " ".join(label for label, _ in lines)})


def lines_of(document: Document) -> list[TextLine]:
    """A plain text is one line, unless it begins with a label. Text without a label goes on the line above."""
    text, labels = document.text, document.meta.get("lines")
    rows = text.split("\n")
    starts = accumulate((len(row) + 1 for row in rows), initial=0)
    if labels is not None:
        return list(map(TextLine, labels.split(), starts, rows))
    opened: list[tuple[str, int, int]] = []  # each label, where it starts, and where its line's text does
    seen = ["" if is_title(plain := folded(visible(row))) else plain for row in rows]
    for start, row, plain, found in zip(starts, rows, seen, labels_of(seen), strict=False):
        if found:
            opened.append((found.line, start, start + [*visible_places(row), len(row)][found.end]))
        elif plain.strip() and not opened:
            return [TextLine(PART_I[0], 0, text)]
    ends = [*(start - 1 for _, start, _ in opened[1:]), len(text)]
    return [
        TextLine(label, start, text[start:end].rstrip("\n"))
        for (label, _, start), end in zip(opened, ends, strict=False)
    ]


def sex_of(document: Document) -> str | None:
    return fields.answer("sex", _box(document, "sex"))


def age_of(document: Document) -> float | None:
    """In years."""
    return fields.age(_box(document, "age"))


def manner_of(document: Document) -> str | None:
    """Natural, accident, suicide, homicide, undetermined or pending."""
    return fields.answer("manner", _box(document, "manner")) if "manner" in document.meta else None


def pregnancy_of(document: Document) -> str | None:
    """No; yes, at death or in the 42 days before; or late, in the year before."""
    return fields.answer("pregnancy", _box(document, "pregnancy")) if "pregnancy" in document.meta else None


def interval_key(position: int) -> str:
    """Where `meta` holds the interval of the line at this position."""
    return f"interval {position}"


def interval_of(document: Document, position: int) -> fields.Interval | None:
    written = _box(document, interval_key(position))
    return fields.interval(written) if written else None


def unreadable_boxes(document: Document, lines: Sequence[TextLine]) -> Iterator[str]:
    """Name each box that holds something which we cannot read."""
    for key, read in (("age", age_of), ("sex", sex_of), ("manner", manner_of), ("pregnancy", pregnancy_of)):
        if key in document.meta and read(document) is None and fields.is_answered(_box(document, key)):
            yield key
    for at, line in enumerate(lines):
        if fields.is_answered(_box(document, interval_key(at))) and not interval_of(document, at):
            yield f"interval of {line.label}"


def _box(document: Document, key: str) -> str:
    return str(document.meta.get(key, ""))
