"""Doubts about the boxes and columns of a certificate that were not read."""

from collections.abc import Iterator, Sequence

from clinsift.core import Document
from clinsift.jobs.causes.certificate import OTHER_BOX, OTHER_CAUSES, UNREAD_COLUMNS, TextLine, unreadable_boxes
from clinsift.jobs.causes.relations import Relations

_UNREAD_CAUSE = "a cause may stand in a column that was not read ({}): head it Ia to Id, II or injury"


def unread_boxes(document: Document, lines: Sequence[TextLine]) -> Iterator[str]:
    for box in unreadable_boxes(document, lines):
        yield f"the {box} cannot be read, so the codes were not checked against it"
    if columns := document.meta.get(UNREAD_COLUMNS):
        yield _UNREAD_CAUSE.format(columns)


def unread_columns(document: Document, known: Sequence[str], code: str | None, relations: Relations) -> Iterator[str]:
    """`known` are the codes on the lines, and `code` is the underlying cause."""
    for key, value in document.meta.items():
        if key.startswith(OTHER_BOX):
            heading = key.removeprefix(OTHER_BOX)
            yield f"the {value} may stand in a column that was not read ({heading}): head it {value}"
        is_of_causes = key.startswith(OTHER_CAUSES)
        if is_of_causes and not (code and all(_sums_up(own, code, known, relations) for own in value.split())):
            yield _UNREAD_CAUSE.format(key.removeprefix(OTHER_CAUSES))


def _sums_up(code: str, underlying: str, known: Sequence[str], relations: Relations) -> bool:
    """Whether it adds nothing to the lines, as an office's own class "Cancer" or "Gunshot injury" does not."""
    sets = relations.sets
    if code in sets["ill_defined"] or any(code[:3] == own[:3] for own in (underlying, *known)):
        return True
    if code in sets["violent"]:
        names_mechanism = (relations.result("implies", code) or code) not in sets["no_mechanism"]
        return underlying in sets["external"] and not (names_mechanism and underlying in sets["no_mechanism"])
    if code in sets["drugs"] and underlying in sets["drugs"]:
        return True
    linked = (link for name in ("specific", "with") for link in relations.combined(name, code, [underlying]))
    return (underlying, underlying) in linked
