"""The `terms` commands."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from clinsift.api.files import DEFAULT_ENCODING
from clinsift.api.model import term_lists
from clinsift.cli.console import printable, say
from clinsift.cli.options import Encoding, TermFiles, refuse_overwriting
from clinsift.core import ClinsiftError, to_plain
from clinsift.lang import get_language
from clinsift.lang.tokens import phrase_key
from clinsift.terms.importers import import_terms
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.saved import installed_folder, installed_terms, save_terms
from clinsift.terms.term import TermList

app = typer.Typer(help="Add, remove and look up drug names.", no_args_is_help=True)


@app.command("import")
def import_(
    source: Annotated[
        Path, typer.Argument(help="RXNCONSO.RRF or its folder, the DrugBank vocabulary, or a name list.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .terms file instead of installing.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Install under this name, replacing a list of that name.")] = None,
    format: Annotated[str | None, typer.Option(help="rxnorm, drugbank or list; by default told from the file.")] = None,
    release: Annotated[str | None, typer.Option(help="The release to record with each code.")] = None,
    encoding: Encoding = DEFAULT_ENCODING,
) -> None:
    """Build a term list, and install it for all later runs."""
    refuse_overwriting(output, [source])
    imported = import_terms(source, format=format, release=release, encoding=encoding)
    target = output or _installed_path(name or (source.stem if imported.source == "list" else imported.source))
    if not output:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not name and imported.source == "list":
            raise ClinsiftError(f"A list named {target.stem} is installed. Replace it with --name {target.stem}.")
    save_terms(imported, target)
    print(printable(f"{'Wrote' if output else 'Installed'} {target}: {_summary(imported)}"))


@app.command("list")
def list_() -> None:
    """Show the term lists in use."""
    built_in = Lexicon(get_language("en")).terms.values()
    ingredients = {name for term in built_in for name in term.ingredients}
    print(f"built-in: {len(built_in):,} names of {len(ingredients):,} ingredients")
    for name, term_list in installed_terms().items():
        print(printable(f"{name}: {_summary(term_list)}"))


@app.command()
def lookup(name: Annotated[list[str], typer.Argument(help="A drug name.")], terms: TermFiles = None) -> None:
    """Show what a name resolves to, as JSON."""
    lexicon, key = Lexicon(get_language("en"), term_lists(terms)), phrase_key(" ".join(name))
    term = lexicon.exact(key) or lexicon.fuzzy(key)
    if term is None:
        say("No term list has this name.")
        raise typer.Exit(1)
    found = {"name": term.name, "match": "exact" if lexicon.exact(key) else "fuzzy", "kind": term.kind}
    meaning = {"ingredients": term.ingredients, "codes": to_plain(term.codes), "drug_class": term.drug_class}
    print(json.dumps({**found, **meaning, "treats": sorted(term.treats)}))


@app.command()
def uninstall(name: Annotated[str, typer.Argument(help="As `terms list` shows it.")]) -> None:
    """Remove an installed term list."""
    if not _installed_path(name).is_file():
        raise ClinsiftError(f"No list named {name} is installed.")
    _installed_path(name).unlink()
    say(f"Removed {name}.")


def _installed_path(name: str) -> Path:
    return installed_folder() / (re.sub(r"[^\w-]", "_", name) + ".terms")


def _summary(term_list: TermList) -> str:
    release = f", release {term_list.release}" if term_list.release else ""
    removed = f", {len(term_list.removed):,} removed" if term_list.removed else ""
    return f"{len(term_list.terms):,} names{removed} ({term_list.source}{release})"
