"""The routes that extract and keep nothing."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from clinsift.api import files, terms
from clinsift.core import Failure, InputError, to_plain
from clinsift.server.intake import documents_of
from clinsift.server.schemas import Batch, DrugName, JobName, LanguageCode, Note, ResultJson, Results, as_json
from clinsift.server.service import Served
from clinsift.terms.analogues import Analogues

router = APIRouter(tags=["extraction"])


@router.post("/extract/{job}", response_model=ResultJson)
def extract(
    job: JobName,
    note: Annotated[Note, Body()],
    service: Served,
    lang: LanguageCode | None = None,
    format: str | None = None,
) -> Response:
    """Extract from one document. With `format`, such as fhir, the answer is that file."""
    documents = documents_of([note], job)
    if len(documents) != 1:
        raise InputError(f"This holds {len(documents)} documents, not one. Send a Bundle as a batch.")
    (result,) = service.model(job, lang).extract_many(documents)
    if isinstance(result, Failure):
        raise InputError(result.error)
    return service.download([result], job, format) if format else as_json(files.to_json(result))


@router.post("/extract/{job}/batch", response_model=Results)
def extract_batch(
    job: JobName, batch: Batch, service: Served, lang: LanguageCode | None = None, format: str | None = None
) -> Response:
    """Extract from several documents, in order. One that fails gives an error in its place."""
    results = service.model(job, lang).extract_many(documents_of(batch.documents, job))
    return service.download(results, job, format) if format else as_json({"results": [*map(files.to_json, results)]})


@router.post("/analogues", response_model=Analogues)
def analogues(drug: DrugName, service: Served) -> Response:
    """List other products with the same active substances, in Russian and English."""
    return as_json(to_plain(terms.analogues(drug.name, terms=service.terms)))
