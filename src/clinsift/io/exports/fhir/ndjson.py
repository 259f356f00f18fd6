"""A batch as NDJSON, with a resource on each line."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from clinsift.core import DATE_ORDER, Annotated, Failure
from clinsift.io.exports.dates import read_date
from clinsift.io.exports.fhir.elements import TAGS, Element, Source, digest, pruned
from clinsift.io.files.scratch import Seen, scratch_database
from clinsift.io.jsonl import json_line
from clinsift.io.writing.stamps import Results, stamp_of

Resources = Callable[[Annotated[Any], Source], Iterable[Element]]


def write_fhir(results: Results, stream: TextIO, resources_of: Resources, date_order: str | None) -> None:
    """A failed document, or a date that cannot be used, gives an OperationOutcome."""
    undated, anonymous = Counter[str](), 0
    with scratch_database() as database:
        seen = Seen(database)
        for result in results:
            if isinstance(result, Failure):
                source = Source(result.id, (result.error, result.id, seen.count(result.id, result.error)))
                resources = [source.outcome("error", "processing", result.error)]
            else:
                resources = _document(result, resources_of, seen, date_order, undated)
                anonymous += bool(resources) and not _has_patient(result)
            stream.writelines(json_line(pruned(resource)) for resource in resources)
    if anonymous:
        warnings.warn(
            f"Documents exported without a patient: {anonymous:,}. If a table has one, name it with --patient-column.",
            stacklevel=2,
        )
    for fault, count in undated.items():
        warnings.warn(f"Documents exported without their date: {count:,}, because {fault}.", stacklevel=2)


def _has_patient(result: Annotated[Any]) -> bool:
    """A document about several patients may name one on each record."""
    are_named = all(getattr(record, "patient", None) for record in result.records)
    return bool(result.document.meta.get("patient") or (result.records and are_named))


def _document(
    result: Annotated[Any], resources_of: Resources, seen: Seen, date_order: str | None, undated: Counter[str]
) -> list[Element]:
    document = result.document
    patient, written = (str(document.meta.get(key) or "").strip() for key in ("patient", "date"))
    date = read_date(written, date_order or result.document.meta.get(DATE_ORDER))
    # Ids repeat from one export of an archive to the next, so they alone do not tell documents apart.
    key = digest(result.job, document.id, patient, written, document.section, document.text)
    source = Source(document.id, (key, seen.count(key)), patient, date.iso)
    resources = list(resources_of(result, source))
    if stamp := stamp_of(document):
        code = "signed-off" if stamp.signed_off else "not-reviewed"
        left_out = f"; open documents left out of this export: {stamp.open_documents_left_out}"
        tag = {"system": TAGS, "code": code, "display": f"{stamp}{left_out * bool(stamp.open_documents_left_out)}"}
        resources = [own | {"meta": own["meta"] | {"tag": [*own["meta"]["tag"], tag]}} for own in resources]
    if resources and written and not date.iso:
        undated[str(date.fault)] += 1
        resources.append(source.outcome("warning", "value", f"{date.fault}."))
    return resources
