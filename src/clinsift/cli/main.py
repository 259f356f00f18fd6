"""The entry point. Exit 0: all done; 1: some documents failed; 2: nothing could be done."""

import gc
import io
import sys
import warnings

import click

from clinsift.cli.console import say
from clinsift.cli.extract import extract
from clinsift.cli.models import convert, evaluate, inspect, train
from clinsift.cli.reviews import audit, export, serve
from clinsift.cli.terms import terms_commands
from clinsift.cli.timeline import timeline
from clinsift.core import ClinsiftError, __version__

_INTERRUPTED = 130


@click.group(
    commands=[extract, timeline, serve, export, audit, train, evaluate, convert, inspect, terms_commands],
    context_settings={"max_content_width": 120},
)
@click.version_option(__version__, message="clinsift %(version)s", help="Show the release.")
def app() -> None:
    """Turn clinical free text into structured records, on this machine."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
    gc.set_threshold(100_000)  # a job's code and model are many objects, and no garbage
    try:
        app(prog_name="clinsift", standalone_mode=False)
    except click.Abort:  # Click's own exit code would say that some documents failed
        sys.exit(_INTERRUPTED)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except ClinsiftError as error:
        say(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"error: {error.filename or 'the output'}: {error.strerror}")
        sys.exit(2)
    finally:
        gc.freeze()  # or Python takes the model apart, object by object, before it exits
