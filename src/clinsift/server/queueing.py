"""The routes that list, find, share out and export the documents under review."""

import codecs
import json
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Response

from clinsift.review.exporting import Export
from clinsift.review.queue import Selection
from clinsift.server import schemas
from clinsift.server.service import Served, Service

router = APIRouter(tags=["review"])


@router.get("/jobs", response_model=list[schemas.JobJson])
def reviewed_jobs(service: Served) -> list[dict[str, Any]]:
    """List the jobs whose results can be reviewed, with their wording."""
    jobs = service.presentations().items()
    return [{**vars(own), "name": name, "downloads": service.downloads(name)} for name, own in jobs]


@router.get("/reviews", response_model=schemas.Queue)
def queue(listing: Annotated[schemas.Listing, fastapi.Query()], service: Served) -> dict[str, Any]:
    """List a job's documents, by default the open ones and the most doubtful first."""
    return _listed(listing, service)


@router.post("/reviews/find", response_model=schemas.Queue)
def find(search: schemas.Search, service: Served) -> dict[str, Any]:
    """List the documents, open or signed off, whose id, patient or text has words that begin with the query's."""
    return _listed(search, service)


@router.post("/reviews/claim")
def claim(wish: schemas.Wish, service: Served) -> schemas.Claim:
    """Take the first of these documents that no colleague has open, and let go of any other. Repeat it to keep it."""
    return schemas.Claim(number=service.claims.take(wish.reviewer, wish.numbers))


@router.get("/reviews/progress")
async def progress(task: schemas.Key, service: Served) -> schemas.Done:
    """Count the documents done of an `upload`, or of the `task` of an export."""
    done, total = service.progress.of(task)
    return schemas.Done(done=done, total=total)


@router.get("/reviews/export", response_class=Response)
def export(asked: Annotated[schemas.Exporting, fastapi.Query()], service: Served) -> Response:
    """Download the signed-off results, as corrected. The file says who signed them off, and what it leaves out."""
    chosen = Export(service.database, asked.job, include_open=asked.include_open)
    results = service.progress.counting(asked.task, chosen, chosen.total)
    opening = codecs.BOM_UTF8 if asked.spreadsheet and asked.format.endswith("csv") else b""
    response = service.download(results, asked.job, asked.format, asked.reconciled, asked.date_order, opening)
    response.headers["Clinsift-Statement"] = json.dumps(chosen.statement)
    return response


def _listed(listing: schemas.Listing, service: Service) -> dict[str, Any]:
    queue, holders = service.database.queue, service.claims.holders()
    selection = Selection(**listing.model_dump(exclude={"offset", "limit"}))
    entries = queue.entries(selection, listing.offset, listing.limit)
    return {
        "documents": [{**entry, "holder": holders.get(entry["number"])} for entry in entries],
        "total": queue.total(selection),
        "counts": queue.counts(),
        "formats": [*service.downloads(listing.job)],
    }
