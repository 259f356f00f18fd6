"""What the routes share: the models in force, the review desk, and results as files."""

import json
import shutil
import tempfile
import threading
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from clinsift.api import files
from clinsift.api.batches import Result
from clinsift.api.model import Model, load
from clinsift.api.terms import add_name
from clinsift.core import ClinsiftError, Document
from clinsift.jobs import get_job, job_names
from clinsift.review.claims import Claims
from clinsift.review.database import Database
from clinsift.review.desk import Desk
from clinsift.review.findings import Sheet
from clinsift.review.job import presentation_of
from clinsift.review.presentation import Download, Presentation
from clinsift.server.notices import collected
from clinsift.server.progress import Progress

_MOST_WARNINGS = 10
DOWNLOADS = {
    "csv": Download("Table (CSV)", "csv"),
    "xlsx": Download("Table (Excel)", "xlsx"),
    "html": Download("Report (HTML)", "html"),
    "fhir": Download("FHIR R4 (NDJSON)", "ndjson"),
    "omop": Download("OMOP CDM 5.4 (ZIP of CSV)", "zip"),
    "jsonl": Download("JSON lines", "jsonl"),
    "parquet": Download("Table (Parquet)", "parquet"),
}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
    "ndjson": "application/fhir+ndjson",
    "zip": "application/zip",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
}


class Service:
    """Each of `model_files` serves its job in place of the built-in model."""

    def __init__(
        self,
        database: Database,
        model_files: Sequence[Path] = (),
        terms: Sequence[Path] = (),
        athena: Path | None = None,
        date_order: str | None = None,
    ) -> None:
        self.database, self.desk, self.terms = database, Desk(database, self.extractor), terms
        self._athena, self.date_order = athena, date_order
        self._load = cache(lambda source, lang: load(source, lang=lang, terms=terms, date_order=date_order))
        self.claims, self.progress = Claims(), Progress()
        self._dictionary_lock = threading.Lock()
        self._files: dict[str, Path] = {}
        for file in model_files:
            if (job := self._load(file, None).job) in self._files:
                raise ClinsiftError(f"Give one model for {job}, not two.")
            self._files[job] = file

    def model(self, job: str, lang: str | None = None) -> Model:
        return self._load(self._files.get(job, job), lang)

    def extractor(self, job: str, document: Document, built_in: bool) -> Any:
        return (self._load(job, None) if built_in else self.model(job)).trained(document).extractor

    def sheet(self, number: int) -> Sheet:
        return self.desk.sheet(self.database.get(number).result)

    def add_name(self, name: str, ingredients: Sequence[str]) -> None:
        """Add a name to the site's own list, which the models read from now on."""
        with self._dictionary_lock:
            add_name(name, "+".join(ingredients), terms=self.terms)
            self._load.cache_clear()

    @staticmethod
    def presentations() -> dict[str, Presentation]:
        """Of the jobs that have a review sheet, in the page's order."""
        found = {name: presentation_of(get_job(name)) for name in job_names() if get_job(name).sheet}
        return dict(sorted(found.items(), key=lambda item: item[1].place))

    @staticmethod
    def downloads(job: str) -> dict[str, Download]:
        """The formats that can be downloaded, the shared ones first."""
        known = {**DOWNLOADS, **presentation_of(get_job(job)).downloads}
        return {format: own for format, own in known.items() if format in get_job(job).outputs.formats}

    def download(
        self,
        results: Iterable[Result],
        job: str,
        format: str,
        reconciled: bool = False,
        date_order: str | None = None,
        opening: bytes = b"",
    ) -> Response:
        """Write the results as the command line would, in a private folder. A folder of files is sent as a ZIP."""
        if format not in self.downloads(job):
            raise ClinsiftError(f"Choose a format for {job} from: {', '.join(self.downloads(job))}.")
        suffix = self.downloads(job)[format].suffix
        media_type = _MEDIA_TYPES.get(suffix, "application/octet-stream")
        with tempfile.TemporaryDirectory() as folder, collected(folder) as notices:
            target = Path(folder) / job
            athena = self._athena if format == "omop" else None
            date_order = (date_order or self.date_order) if format in ("omop", "fhir") else None
            files.write(
                results, target, format=format, job=job, reconciled=reconciled, athena=athena, date_order=date_order
            )
            if target.is_dir():
                target = Path(shutil.make_archive(str(target), "zip", target))
            content = opening + target.read_bytes()
        name = f"{job}-{format}".removesuffix(f"-{suffix}")
        headers = {"Content-Disposition": f'attachment; filename="{name}.{suffix}"'}
        return Response(content, 200, headers | {"Clinsift-Warnings": json.dumps(notices[:_MOST_WARNINGS])}, media_type)


async def _service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service_of)]
