"""The `terms` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from clinsift.api import terms as api_terms
from clinsift.api.files import read_documents
from clinsift.api.model import load, term_lists
from clinsift.api.terms import drug_languages, installed_path
from clinsift.cli import options
from clinsift.cli.console import say
from clinsift.cli.overwriting import refuse_overwriting
from clinsift.core import ClinsiftError, to_plain
from clinsift.io.jsonl import json_line
from clinsift.io.writing.text import printable
from clinsift.terms.analogues import look_up
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.saved import installed_terms, save_terms
from clinsift.terms.term import TermList

_SITE_SOURCES = ("list", "icd10", "causal")  # installed under the file's name, since a site may have several


terms_commands = click.Group("terms", help="Look up, add and import drug names and codes.")
_drug_name = click.argument("name", nargs=-1, required=True, callback=lambda _, __, words: " ".join(words))


@terms_commands.command("import")
@click.argument("source", type=Path)
@options.output("Write a .terms file instead of installing.")
@click.option("--name", help="Install under this name, replacing a list of that name.")
@click.option("--format", help="rxnorm, drugbank, grls or list, by default told from the file; or icd10 or causal.")
@click.option("--lang", help="For icd10: the dictionary's language.")
@click.option("--release", help="The release to record with each code.")
@options.encoding
def import_(source: Path, output: Path | None, name: str | None, **importing: Any) -> None:
    """Build a term list, and install it for all later runs.

    SOURCE is RXNCONSO.RRF or its folder, the DrugBank vocabulary, the ГРЛС register, or a name list.
    """
    refuse_overwriting(output, source, store="term list")
    imported = api_terms.import_terms(source, **importing)
    target = output or installed_path(name or (source.stem if imported.source in _SITE_SOURCES else imported.source))
    if not output and target.exists() and not name and imported.source in _SITE_SOURCES:
        raise ClinsiftError(f"A list named {target.stem} is installed. Replace it with --name {target.stem}.")
    save_terms(imported, target)
    print(printable(f"{'Wrote' if output else 'Installed'} {target}: {_summary(imported)}"))


@terms_commands.command("list")
def list_() -> None:
    """Show the term lists in use."""
    for language in drug_languages():
        built_in = Lexicon(language).terms.values()
        ingredients = {name for term in built_in for name in term.ingredients}
        print(f"built-in {language.code}: {len(built_in):,} names of {len(ingredients):,} ingredients")
    for name, term_list in installed_terms().items():
        print(printable(f"{name}: {_summary(term_list)}"))


@terms_commands.command()
@_drug_name
@options.terms
def lookup(name: str, terms: Sequence[Path]) -> None:
    """Show what a name resolves to, as JSON."""
    lexicons = [Lexicon(language, term_lists(terms)) for language in drug_languages(name)]
    term, match, source = look_up(name, lexicons)
    meaning = {"ingredients": term.ingredients, "codes": to_plain(term.codes), "drug_class": term.drug_class}
    uses = {"classes": lexicons[source].classes(term), "treats": sorted(term.treats)}
    print(json_line({"name": term.name, "match": match, **meaning, **uses}), end="")


@terms_commands.command()
@_drug_name
@options.terms
@options.table_or_json
def analogues(name: str, terms: Sequence[Path], format: str) -> None:
    """List English and Russian products with the same substances."""
    found = api_terms.analogues(name, terms=terms)
    if format == "json":
        print(json_line(to_plain(found)), end="")
        return
    guessed = " (the nearest spelling: check it)" if found.match == "fuzzy" else ""
    print(printable(f"{found.name}{guessed}: {' + '.join(found.ingredients)}"))
    for title, groups in (("Same substances", found.same), ("Combinations with other substances", found.combinations)):
        if groups:
            print(f"\n{title}:")
        for group in groups:
            names = ", ".join(group.names) or "no other trade name"
            print(printable(f"[{group.lang}] {' + '.join(group.ingredients)}: {names}"))


@terms_commands.command()
@options.inputs
@click.option("--accept", multiple=True, metavar="NAME[=SUBSTANCE]", help="Add a suggested name. May be repeated.")
@click.option("--model", default="medications", help="A model file to use instead of the built-in one.")
@options.table_or_json
@options.lang
@options.terms
@options.text_column
@options.encoding
def suggest(
    inputs: Sequence[str],
    accept: Sequence[str],
    model: str,
    format: str,
    lang: str | None,
    terms: Sequence[Path],
    **reading: Any,
) -> None:
    """List the drug names in the notes that the term lists lack."""
    documents = read_documents(inputs, **reading)
    suggestions = api_terms.suggest(documents, load(model, lang=lang, terms=terms))
    if accept:
        guesses = {suggestion.name.lower(): suggestion.ingredients for suggestion in suggestions}
        chosen = [choice.partition("=") for choice in accept]
        if missing := [name for name, _, _ in chosen if name.lower() not in guesses]:
            raise ClinsiftError(f"{missing[0]} is not among the suggestions, so nothing was accepted.")
        for name, _, substance in chosen:
            _add(name, substance or "+".join(guesses[name.lower()]), terms)
    elif format == "json":
        print(json_line({"suggestions": to_plain(tuple(suggestions))}), end="")
    else:
        for suggestion in suggestions:
            guess = f"{' + '.join(suggestion.ingredients)}? (by {suggestion.basis})" if suggestion.basis else "unknown"
            print(f"{suggestion.count:>5}  {printable(suggestion.name)}: {guess}")
            print(f"       {printable(suggestion.example)}")
        say("Accept one with --accept NAME or --accept NAME=SUBSTANCE." if suggestions else "No new names.")


@terms_commands.command()
@_drug_name
@click.option("--substance", default="", help="Its active substances, joined by +.")
def add(name: str, substance: str) -> None:
    """Add a name to your own list, for all later runs."""
    _add(name, substance)


@terms_commands.command()
@_drug_name
def remove(name: str) -> None:
    """Stop a name being reported as a drug, in all later runs."""
    api_terms.change_own_list(name, None)
    print(printable(f"Removed {name}"))


@terms_commands.command()
@click.argument("name")
def uninstall(name: str) -> None:
    """Remove a term list, by the name that `terms list` shows."""
    if not installed_path(name).is_file():
        raise ClinsiftError(f"No list named {name} is installed.")
    installed_path(name).unlink()
    say(f"Removed {name}.")


def _add(name: str, substance: str, terms: Sequence[Path] = ()) -> None:
    term = api_terms.add_name(name, substance, terms=terms)
    print(printable(f"Added {term.name}: {' + '.join(term.ingredients)}"))


def _summary(term_list: TermList) -> str:
    release = f", release {term_list.release}" if term_list.release else ""
    removed = f", {len(term_list.removed):,} removed" if term_list.removed else ""
    return f"{len(term_list.terms):,} names{removed} ({term_list.source}{release})"
