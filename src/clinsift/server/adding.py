"""The routes that bring documents in for review, and take an upload back."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from fastapi import APIRouter, Response

from clinsift.api import files
from clinsift.core import Failure, InputError
from clinsift.jobs import get_job
from clinsift.review.database import REMOVED, Origin
from clinsift.review.job import presentation_of
from clinsift.review.queue import Selection
from clinsift.server import schemas
from clinsift.server.intake import Item, documents_of, reviewable, uploaded
from clinsift.server.schemas import JobName, as_json
from clinsift.server.service import Served, Service

router = APIRouter(tags=["review"])

_ADDED_AT_ONCE = 100  # reviewers' edits get their turn between these
_LISTED_UPLOADS = 30


@router.post("/reviews", response_model=schemas.Added)
def add_documents(pasted: schemas.Pasted, service: Served) -> Response:
    """Extract from documents and queue them for review."""
    notes = [{"id": _title(note), **note} for note in pasted.documents]
    return _add(documents_of(notes, pasted.job), [], pasted, None, service)


@router.post("/reviews/upload", response_model=schemas.Added)
def add_file(upload: schemas.Upload, service: Served) -> Response:
    """Queue the documents of a file in any format that `clinsift extract` reads."""
    return _add(*uploaded(upload), upload, upload.name, service)


@router.post("/reviews/spread")
def spread(paste: schemas.Paste) -> Mapping[str, str]:
    """Share out pasted lines among the boxes of a job that has several."""
    return presentation_of(get_job(paste.job)).spread(paste.text, paste.box)


@router.get("/reviews/uploads", response_model=list[schemas.UploadEntry])
def uploads(job: JobName, service: Served) -> list[dict[str, Any]]:
    """List the latest uploads, with what has become of their documents."""
    return service.database.queue.uploads(job, _LISTED_UPLOADS)


@router.post("/reviews/uploads")
def move_upload(move: schemas.UploadMove, service: Served) -> schemas.Moved:
    """Take an upload back whole, put it back, or erase what was taken back."""
    database = service.database
    entries = database.queue.entries(Selection(move.job, aside=move.action != "take_back", upload=move.upload))
    if move.action == "erase":
        removed = {entry["number"]: entry["revision"] for entry in entries if entry["aside"] == REMOVED}
        database.erase(removed, move.reviewer)
        return schemas.Moved(documents=len(removed))
    act = database.set_aside if move.action == "take_back" else database.put_back
    return schemas.Moved(documents=act([entry["number"] for entry in entries], move.reviewer))


def _title(note: dict[str, Any]) -> str:
    """The same text gets the same id, so that pasting it twice adds it once."""
    return "pasted-" + hashlib.sha256(ascii(note).encode()).hexdigest()[:6]


def _add(
    items: Sequence[Item], warnings: list[str], asked: schemas.Intake, source: str | None, service: Service
) -> Response:
    if asked.job not in service.presentations():
        raise InputError(f"The results of the {asked.job} job cannot be reviewed.")
    if not items:
        raise InputError("The file holds no document.")
    origin = Origin(asked.reviewer, asked.upload, source)
    # A request whose answer was lost adds nothing twice, and nor does a file that is tried in another encoding.
    read = service.database.queue.read_from(asked.upload, source)
    earlier, repeated = read if asked.again else {}, set(read.values())
    answer: dict[str, list[Any]] = {"added": [], "known": [], "replaced": [], "failed": [], "warnings": warnings}
    answer["known"] += [earlier[item.id] for item in items if item.id in earlier]
    fresh = [reviewable(item) for item in items if item.id not in earlier]
    waiting = service.progress.counting(asked.upload, fresh, len(fresh))
    while batch := list(islice(waiting, _ADDED_AT_ONCE)):
        results = list(service.model(asked.job).extract_many(batch))
        answer["failed"] += [files.to_json(result) for result in results if isinstance(result, Failure)]
        for added in service.desk.add([own for own in results if not isinstance(own, Failure)], origin, asked.same_id):
            answer["added" if added.is_new or added.number in repeated else "known"].append(added.number)
            answer["replaced"] += [added.replaces] if added.replaces else []
    if doubled := service.database.queue.count_namesakes(answer["added"]):
        warnings.append(f"Documents with the id of another, which both count: {doubled:,}.")
    return as_json({"upload": asked.upload, **answer})
