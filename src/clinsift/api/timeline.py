"""Each patient's exposures across notes."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinsift.api.batches import Result
from clinsift.api.files import read_documents
from clinsift.api.model import Model, load
from clinsift.core import Annotated, ClinsiftError, Document, Failure
from clinsift.io.files.frames import is_frame
from clinsift.jobs import get_job
from clinsift.lang import get_language
from clinsift.terms.lexicon import Lexicon

if TYPE_CHECKING:
    from clinsift.jobs.medications.history.timeline.archive import Timelines

JOB = "medications"


def timeline(
    notes: str | Path | Iterable[Document | Result],
    *,
    classes: str | Sequence[str] = (),
    ingredients: str | Sequence[str] = (),
    model: Model | None = None,
    date_order: str | None = None,
    workers: int = 1,
) -> "Timelines":
    """Read a file, a data frame, documents or their results, each with a patient and a date, in any order.

    With `classes` or `ingredients`, only drugs that have one of them are kept. A brand stands for its ingredient.
    """
    from clinsift.jobs.medications.history.timeline.archive import Timelines

    model = model or load(JOB, date_order=date_order)
    if model.job != JOB:
        raise ClinsiftError(f"A timeline needs a model for {JOB}, not for {model.job}.")
    if date_order and date_order != model.date_order:
        raise ClinsiftError("Give the date order to `load`, so that the model follows it too.")
    languages = [model.own_part.language] if model.own_part else []
    languages += [get_language(code) for code in get_job(JOB).languages]
    lexicons = [Lexicon(language, model.terms) for language in languages] if classes or ingredients else []
    return Timelines(
        _results(notes, model, workers),
        model.date_order,
        [_known_class(name, lexicons) for name in _listed(classes)],
        [_known_ingredient(name, lexicons) for name in _listed(ingredients)],
    )


def _results(notes: Any, model: Model, workers: int) -> Iterator[Result]:
    items = iter(read_documents(notes) if isinstance(notes, str | Path) or is_frame(notes) else notes)
    for item in items:
        if isinstance(item, Failure):
            yield item
        elif not isinstance(item, Annotated):
            yield from model.extract_many(chain([item], items), workers=workers)
        elif item.job == JOB:
            yield item
        else:
            raise ClinsiftError(f"A timeline needs results of {JOB}, not of {item.job}.")


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _known_class(name: str, lexicons: Sequence[Lexicon]) -> str:
    """A misspelt class would give an empty cohort. "Statins" and "статины" are the class statin."""
    known = {own for lexicon in lexicons for term in lexicon.terms.values() for own in lexicon.classes(term)}
    wanted = " ".join(name.lower().split())
    terms = filter(None, (lexicon.exact(lexicon.key(wanted)) for lexicon in lexicons))
    spellings = (wanted, wanted.removesuffix("s"), wanted.replace("-", " "))
    for own in (*spellings, *(term.drug_class for term in terms if term.kind == "class")):
        if own and own in known:
            return own
    nearest = get_close_matches(wanted, known, 3)
    raise ClinsiftError(f"{name!r} is not a class." + f" Did you mean {' or '.join(nearest)}?" * bool(nearest))


def _known_ingredient(name: str, lexicons: Sequence[Lexicon]) -> str:
    for term in filter(None, (lexicon.exact(lexicon.key(name)) for lexicon in lexicons)):
        if len(term.ingredients) > 1:
            raise ClinsiftError(f"{name} is a combination. Name one of its ingredients: {', '.join(term.ingredients)}.")
        if term.ingredients:
            return term.ingredients[0]
    raise ClinsiftError(f"No term list has the ingredient {name!r}. Check it with `clinsift terms lookup`.")
