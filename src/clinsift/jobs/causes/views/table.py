"""Results as flat rows: one for each certificate, with a pair of columns for each line."""

from collections.abc import Iterator
from typing import Any

from clinsift.core import Failure
from clinsift.io.results import Results
from clinsift.io.writing.tables import Table
from clinsift.jobs.causes.certificate import lines_of
from clinsift.jobs.causes.labels import PART_I, PART_II

# Lines below e are rare, and share its columns.
_LINES = (*PART_I[:5], PART_II)
COLUMNS: dict[str, type] = {
    **dict.fromkeys(("id", "age", "sex", "underlying", "underlying_title", "injury", "rules"), str),
    "needs_review": bool,
    "review": str,
    "lowest_score": float,
    **{column: str for label in _LINES for column in (label, f"{label}_codes")},
    **dict.fromkeys(("error", "patient", "date", "manner", "drugs"), str),
}


def certificate_table(results: Results) -> Table:
    return Table("Certificates", list(COLUMNS.items()), (tuple(row.values()) for row in _rows(results)))


def _rows(results: Results) -> Iterator[dict[str, object]]:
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
            **{key: str(document.meta[key]) for key in ("age", "sex", "patient", "date") if key in document.meta},
            "underlying": record.underlying.code,
            "underlying_title": record.underlying.title,
            "injury": record.underlying.injury,
            "manner": record.manner,
            "drugs": "; ".join(record.drugs) or None,
            "rules": " ".join(record.underlying.rules) or None,
            "needs_review": record.needs_review,
            "review": "; ".join(record.review) or None,
            "lowest_score": min((cause.score for line in record.lines for cause in line.causes), default=None),
        }
