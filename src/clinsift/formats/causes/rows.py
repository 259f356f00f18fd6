"""Results as flat rows: one for each certificate, with a pair of columns for each line."""

from collections.abc import Iterator
from typing import Any

from clinsift.core import Failure
from clinsift.formats.results import Results
from clinsift.jobs.causes.certificate import PART_I, PART_II, lines_of

# Lines below e are rare, and share its columns.
_LINES = (*PART_I[:5], PART_II)
COLUMNS = (
    *(
        "id",
        "age",
        "sex",
        "underlying",
        "underlying_title",
        "injury",
        "rules",
        "needs_review",
        "review",
        "lowest_score",
    ),
    *(column for label in _LINES for column in (label, f"{label}_codes")),
    "error",
)


def flat_rows(results: Results) -> Iterator[dict[str, Any]]:
    """Every row has all the COLUMNS, in order. A cause that got no code shows as `?`."""
    for result in results:
        row: dict[str, Any] = dict.fromkeys(COLUMNS)
        if isinstance(result, Failure):
            yield row | {"id": result.id, "error": result.error}
            continue
        document, record = result.document, result.records[0]
        for text, line in zip(lines_of(document), record.lines, strict=True):
            label = line.line if line.line in _LINES else _LINES[-2]
            codes = " ".join(cause.code or "?" for cause in line.causes)
            for column, cell in ((label, text.text), (f"{label}_codes", codes)):
                row[column] = "; ".join(filter(None, (row[column], cell))) or None
        yield row | {
            "id": document.id,
            "age": document.meta.get("age"),
            "sex": document.meta.get("sex"),
            "underlying": record.underlying.code,
            "underlying_title": record.underlying.title,
            "injury": record.underlying.injury,
            "rules": " ".join(record.underlying.rules) or None,
            "needs_review": record.needs_review,
            "review": "; ".join(record.review) or None,
            "lowest_score": min((cause.score for line in record.lines for cause in line.causes), default=None),
        }
