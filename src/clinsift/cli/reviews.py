"""The `serve`, `export` and `audit` commands."""

import os
import secrets
import sys
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from clinsift.api import files
from clinsift.cli import options
from clinsift.cli.console import say
from clinsift.cli.overwriting import refuse_overwriting
from clinsift.core import DEFAULT_JOB, ClinsiftError
from clinsift.io.files.saving import text_output
from clinsift.io.writing.tables import write_csv
from clinsift.jobs import get_job
from clinsift.review.database import Database
from clinsift.review.exporting import Export

_TOKEN_VARIABLE, _SHORTEST_TOKEN = "CLINSIFT_TOKEN", 16
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_AUDIT_COLUMNS = ("time", "reviewer", "action", "number", "id", "revision", "before", "after")


@click.command()
@click.option("--database", type=Path, default="reviews.db", show_default=True, help="The file to keep reviews in.")
@click.option("--port", type=click.IntRange(0, 65535), default=8421, show_default=True, help="0 takes any free port.")
@click.option("--model", "models", type=Path, multiple=True, help="A model file to use. May be repeated.")
@options.terms
@options.athena
@options.date_order
@click.option("--host", default=_LOOPBACK[0], show_default=True, help="The address to listen on.")
@click.option("--allow-host", multiple=True, help="A name, besides localhost, by which clients call. May be repeated.")
def serve(
    database: Path,
    port: int,
    models: Sequence[Path],
    terms: Sequence[Path],
    athena: Path | None,
    date_order: str | None,
    host: str,
    allow_host: Sequence[str],
) -> None:
    """Serve the review page and the HTTP API."""
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise ClinsiftError("This needs the server extra. In the clinsift folder, run: pip install '.[server]'")
    from clinsift.server import app, listening, service

    given = os.environ.get(_TOKEN_VARIABLE)
    if given is not None and (len(given) < _SHORTEST_TOKEN or not all("!" <= letter <= "~" for letter in given)):
        raise ClinsiftError(f"{_TOKEN_VARIABLE} must be {_SHORTEST_TOKEN} or more ASCII characters, without spaces.")
    if host not in _LOOPBACK and not allow_host:
        raise ClinsiftError("To listen beyond this machine, give the name that clients use with --allow-host.")
    token = given or secrets.token_urlsafe(24)
    with listening.listen(host, port) as listener, closing(Database(database, get_job, create=True)) as reviews:
        served = service.Service(reviews, models, terms, athena, date_order)
        served.model(DEFAULT_JOB).trained()
        name = allow_host[0] if allow_host and host not in _LOOPBACK else f"[{host}]" if ":" in host else host
        # A browser never sends the part after # to a server.
        say(f"Open http://{name}:{listener.getsockname()[1]}/{'' if given else f'#token={token}'}")
        say(f"Reviews are kept in {database.resolve()}. Stop with Ctrl-C.")
        if host not in _LOOPBACK:
            say("warning: this port is not encrypted. Let only a proxy that speaks HTTPS reach it.")
        listening.serve(app.create_app(served, token, allow_host), listener)


@click.command()
@click.argument("job")
@click.argument("database", type=Path)
@options.output_format("As for extract.")
@options.output()
@click.option("--include-open", is_flag=True, help="Also those not signed off.")
@options.reconciled
@options.athena
@options.date_order
def export(
    job: str, database: Path, output_format: str | None, output: Path | None, include_open: bool, **writing: Any
) -> None:
    """Write a job's signed-off reviews, as corrected."""
    refuse_overwriting(output, database, writing["athena"])
    get_job(job)
    with closing(Database(database, get_job)) as reviews:
        results = Export(reviews, job, include_open=include_open)
        chosen = output_format or ("table" if output is None and sys.stdout.isatty() else None)
        files.write(results, output or sys.stdout, format=chosen, job=job, **writing)
    say(results.statement)


@click.command()
@click.argument("database", type=Path)
@options.output()
def audit(database: Path, output: Path | None) -> None:
    """Write who changed what in a review database, as CSV."""
    refuse_overwriting(output, database)
    with closing(Database(database, get_job)) as reviews, text_output(output or sys.stdout) as stream:
        rows = ([str(entry[name] or "").replace("\n", "; ") for name in _AUDIT_COLUMNS] for entry in reviews.audit())
        write_csv(_AUDIT_COLUMNS, rows, stream)
