"""The routes that show and correct one document."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Response

from clinsift.api import files
from clinsift.core import InputError, Span, to_plain
from clinsift.io.exports.dates import read_date
from clinsift.review.database import REMOVED, REPLACED, Change, Review
from clinsift.review.desk import Correction
from clinsift.review.findings import Choice, Guessing, Naming, Overview, Surveying
from clinsift.review.presentation import Reading
from clinsift.review.queue import Selection
from clinsift.server import schemas
from clinsift.server.schemas import as_json
from clinsift.server.service import Served, Service

router = APIRouter(tags=["review"])

Number = Annotated[int, fastapi.Path(ge=1, lt=2**53)]

_ASIDE = {
    REMOVED: "it was removed, and is in no export",
    REPLACED: "a later upload replaced it, and it is in no export",
}


@router.get("/reviews/{number}", response_model=schemas.ReviewJson)
def review(number: Number, service: Served) -> Response:
    return _shown(service.database.get(number), service)


@router.get("/reviews/{number}/state")
def state(number: Number, service: Served) -> schemas.State:
    """Say how the document stands now, without reading it."""
    return schemas.State(**service.database.state(number), holder=service.claims.holders().get(number))


@router.post("/reviews/{number}/changes", response_model=schemas.ReviewJson)
def correct(number: Number, correction: schemas.CorrectionBody, service: Served) -> Response:
    """Make one correction. It is on the disk before the answer is sent."""
    return _shown(service.desk.correct(number, Correction(**correction.model_dump())), service)


@router.post("/reviews/{number}/set-aside", status_code=204)
def set_aside(number: Number, seen: schemas.Seen, service: Served) -> None:
    """Take a document out of the queue and the exports, until it is put back."""
    service.database.expect(number, seen.revision)
    service.database.set_aside([number], seen.reviewer)


@router.post("/reviews/{number}/put-back", status_code=204)
def put_back(number: Number, signed: schemas.Signed, service: Served) -> None:
    service.database.put_back([number], signed.reviewer)


@router.post("/reviews/{number}/remove", status_code=204)
def erase(number: Number, seen: schemas.Seen, service: Served) -> None:
    """Erase a document and its revisions for good."""
    service.database.erase({number: seen.revision}, seen.reviewer)


@router.get("/reviews/{number}/history", response_model=list[schemas.AuditEntry])
def history(number: Number, service: Served) -> list[dict[str, Any]]:
    return service.database.audit(number)


@router.get("/reviews/{number}/overviews")
def overviews(number: Number, service: Served) -> Sequence[Overview]:
    """Show the document's conclusions side by side, and beside those of the patient's other documents."""
    database = service.database
    own = database.get(number).result
    sheet, patient = service.desk.sheet(own), own.document.meta.get("patient")
    results = database.results(own.job, Selection(own.job, patient=patient)) if patient else ()
    return sheet.overviews(list(results)) if isinstance(sheet, Surveying) else ()


@router.post("/reviews/{number}/search")
def search(number: Number, asked: schemas.Query, service: Served) -> Sequence[Choice]:
    """Look for another substance or code, in the document's language."""
    return service.sheet(number).search(asked.query)


@router.post("/reviews/{number}/guess")
def guess(number: Number, words: schemas.Stretch, service: Served) -> schemas.Guess:
    """Say what these words are likely to be marked as."""
    sheet = service.sheet(number)
    label, owner = sheet.guess(Span(words.start, words.end)) if isinstance(sheet, Guessing) else (None, None)
    return schemas.Guess(label=label, owner=owner)


@router.post("/dosage")
def read_dosage(asked: schemas.Query, service: Served) -> Reading:
    """Show how a typed dosage would be read."""
    readers = {kind: read for own in service.presentations().values() for kind, read in own.readers.items()}
    return readers["dosage"](asked.query, service.extractor)


@router.post("/reviews/{number}/names", status_code=204)
def add_name(number: Number, new: schemas.NewName, service: Served) -> None:
    """Add a name of this document to the site's dictionary, as `clinsift terms add` does."""
    sheet = service.sheet(number)
    if not isinstance(sheet, Naming):
        raise InputError("This job has no dictionary of names.")
    ingredients = sheet.ingredients_of(new.substance)
    service.add_name(new.name, ingredients)
    service.database.note(Change(new.reviewer, "add name", after=" = ".join([new.name, *ingredients])))


def _warnings(review: Review, service: Service) -> Iterator[str]:
    if review.aside:
        yield _ASIDE[review.aside]
    elif service.database.queue.count_namesakes([review.number]):
        yield "another document has this id"
    if (date := review.result.document.meta.get("date")) and not read_date(date, service.date_order).iso:
        yield "the date is unclear: write it as 2024-01-31"


def _shown(review: Review, service: Service) -> Response:
    result, desk = review.result, service.desk
    sheet, signature = desk.sheet(result), desk.database.signature(review)
    return as_json(
        {
            "number": review.number,
            "revision": review.revision,
            "job": result.job,
            "signed_off": review.signed_off,
            "signed_off_by": signature and signature["reviewer"],
            "aside": review.aside,
            "text": result.document.text,
            "meta": dict(result.document.meta),
            "details": to_plain(tuple(desk.details(result))),
            "warnings": list(_warnings(review, service)),
            "result": files.to_json(result),
            "findings": to_plain(tuple(sheet.findings())),
            "layout": to_plain(sheet.layout()),
            "new_names": to_plain(tuple(sheet.new_names() if isinstance(sheet, Naming) else ())),
            "has_overviews": isinstance(sheet, Surveying),
        }
    )
