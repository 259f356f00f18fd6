"""A trained model: loading, saving and extracting."""

import gc
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from clinsift.api.batches import Batch, Result, in_batches
from clinsift.api.screening import screened, with_text_doubts
from clinsift.core import (
    DATE_ORDER,
    MAX_DOCUMENT_CHARACTERS,
    REVIEWED,
    Annotated,
    ClinsiftError,
    Document,
    Failure,
    InputError,
    ModelError,
)
from clinsift.core.store import MAX_MODEL_BYTES
from clinsift.io.exports.dates import check_date_order
from clinsift.io.files.frames import is_frame
from clinsift.io.files.saving import new_file
from clinsift.jobs import get_job, job_names
from clinsift.jobs.trained import Trained, built_in, restored
from clinsift.lang import LANGUAGE_CODES, get_language
from clinsift.terms.saved import installed_terms, load_terms
from clinsift.terms.term import TermList
from clinsift.text.language import Language

Terms = Sequence[str | Path | TermList] | str | Path | TermList | None


@dataclass(frozen=True)
class Packed:
    """What another process needs to open the same model, term lists included. A built-in one has no `data`."""

    job: str
    terms: tuple[TermList, ...]
    lang: str | Language | None
    data: bytes | None = field(repr=False)
    date_order: str | None = None

    def open(self) -> "Model":
        if self.data:
            return Model(self.job, self.terms, restored(self.data, self.job, self.lang, self.terms), self.date_order)
        trained = built_in(self.job, self.terms, self.lang) if self.lang else None
        return Model(self.job, self.terms, trained, self.date_order)

    def runner(self) -> Callable[[Batch], list[Result]]:
        """Loads the model now, so that a worker's death while loading is not blamed on a document."""
        model = self.open()
        model.trained()
        return model.run

    def digest(self) -> str:
        """Within one release, models with equal digests give equal results."""
        lang = (self.lang.code, self.lang.fingerprint()) if isinstance(self.lang, Language) else self.lang
        described = json.dumps([self.job, lang, self.terms, self.date_order], default=_in_fixed_order)
        return hashlib.sha256(described.encode() + (self.data or b"")).hexdigest()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch makes many small objects and no cycles. Of several threads, the one that paused it starts it again."""
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Model:
    """Made by `load` or `train`. A built-in model with no language set picks one for each document.

    `own_part` is None for such a model. One model can serve several threads.
    """

    def __init__(
        self, job: str, terms: tuple[TermList, ...], trained: Trained | None = None, date_order: str | None = None
    ) -> None:
        self.job, self.terms, self.own_part, self.date_order = job, terms, trained, date_order
        self._built_in = cache(partial(built_in, job, terms))

    def __repr__(self) -> str:
        return f"Model(job={self.job!r}, lang={self.own_part and self.own_part.language.code!r})"

    def trained(self, document: Document | None = None) -> Trained:
        """The part that reads this document or, given none, the job's first language."""
        job = get_job(self.job)
        own = self.own_part
        if own is None:
            return self._built_in(job.language_of(document) if document else job.languages[0])
        # An adapted model stands in for the built-in one, but would find nothing in the other script.
        if document and "adaptation" in own.manifest and own.language.code in job.languages:
            code = job.language_of(document)
            if (code == "ru") != (own.language.code == "ru"):
                return self._built_in(code)
        return own

    @property
    def manifest(self) -> dict[str, Any]:
        return self.trained().manifest

    @cached_property
    def packed(self) -> Packed:
        if not self.own_part:
            return Packed(self.job, self.terms, None, None)
        return Packed(self.job, self.terms, _portable(self.own_part.language), self.own_part.to_bytes())

    def extract(self, document: str | Document) -> Annotated[Any]:
        checked = self._readable(_as_document(document, 1))
        if isinstance(checked, Failure):
            raise InputError(checked.error)
        return self.extract_batch([checked])[0]

    @_collector_paused()
    def extract_batch(self, documents: Sequence[Document]) -> list[Annotated[Any]]:
        if self.date_order:
            documents = [replace(own, meta={DATE_ORDER: self.date_order, **own.meta}) for own in documents]
        results: dict[int, Annotated[Any]] = {}
        for part, positions in self.shared_out(documents):
            extracted = part.extractor.extract([documents[at] for at in positions])
            results |= {at: with_text_doubts(result, part) for at, result in zip(positions, extracted, strict=True)}
        return [results[at] for at in range(len(documents))]

    def shared_out(self, documents: Iterable[Document]) -> list[tuple[Trained, list[int]]]:
        """Each part that reads some of the documents, with the positions of those."""
        shares: dict[int, tuple[Trained, list[int]]] = {}
        for at, part in enumerate(map(self.trained, documents)):
            shares.setdefault(id(part), (part, []))[1].append(at)
        return list(shares.values())

    def extract_many(
        self,
        documents: Iterable[str | Document | Failure] | Any,
        *,
        workers: int = 1,
        text_column: str | None = None,
        id_column: str | None = None,
        patient_column: str | None = None,
        date_column: str | None = None,
    ) -> Iterator[Result]:
        """Yield a result for each document, lazily and in order. One that cannot be processed yields a `Failure`.

        With several `workers`, so does one that crashes its process. A pandas or Polars frame is read as a CSV file is.
        """
        chosen = {"text": text_column, "id": id_column, "patient": patient_column, "date": date_column}
        if isinstance(documents, str):
            raise InputError("extract_many takes several documents; use extract for one text.")
        if is_frame(documents):
            documents = get_job(self.job).inputs.read([documents], chosen=chosen)
        elif any(chosen.values()):
            raise InputError("Columns can be chosen only in a pandas or Polars frame.")
        batches = in_batches(_as_document(document, number) for number, document in enumerate(documents, 1))
        if workers > 1:
            from clinsift.api.workers import in_workers

            return (result for _, results in in_workers(batches, self.packed.runner, workers) for result in results)
        return (result for batch in batches for result in self.run(batch))

    def save(self, path: str | Path) -> None:
        if not self.own_part and len(get_job(self.job).languages) > 1:
            raise ModelError("A model file holds one language. Load the built-in model with `lang` to save it.")
        with new_file(Path(path), "model") as scratch:
            scratch.write_bytes(self.trained().to_bytes())

    def run(self, batch: Batch) -> list[Result]:
        """Like `extract_batch`, but passes failures on, and gives one for a document that cannot be processed."""
        batch = list(map(self._readable, batch))
        try:
            results = iter(self.extract_batch([document for document in batch if isinstance(document, Document)]))
        except ModelError:
            raise
        except Exception as error:
            if len(batch) > 1:
                return [result for document in batch for result in self.run([document])]
            # A fault of ours costs only the document that shows it. Its message might quote the note.
            known = isinstance(error, ClinsiftError)
            return [Failure(batch[0].id, str(error) if known else f"internal error ({type(error).__name__})")]
        return [document if isinstance(document, Failure) else next(results) for document in batch]

    def _readable(self, item: Document | Failure) -> Document | Failure:
        if isinstance(item, Failure):
            return item
        reader = self.trained(item)
        return screened(item, reader, [reader.language.code] if self.own_part else get_job(self.job).languages)


def load(
    model: str | Path, *, lang: str | Language | None = None, terms: Terms = None, date_order: str | None = None
) -> Model:
    """Open a job's built-in model by name, or a model file.

    `terms` are name lists to add after the installed ones, as files or `TermList`s. `date_order`, "dmy" or "mdy",
    says how to read 01/02/2024 in a note or as its date.
    """
    check_date_order(date_order)
    lists = term_lists(terms)
    if isinstance(model, str) and model in job_names():
        packed = Packed(model, lists, _portable(get_language(lang)) if lang else None, None, date_order)
        loaded = packed.open()
        loaded.packed = packed
        return loaded
    try:
        if Path(model).stat().st_size > MAX_MODEL_BYTES:
            raise ModelError(f"{model}: a model file may not exceed {MAX_MODEL_BYTES >> 20} MB.")
        data = Path(model).read_bytes()
    except OSError as error:
        raise ModelError(
            f"{model}: {error.strerror}. Give a model file, or one of: {', '.join(job_names())}."
        ) from error
    trained = restored(data, str(model), lang, lists)
    loaded = Model(trained.manifest["job"], lists, trained, date_order)
    # Quicker than packing it anew.
    loaded.packed = Packed(loaded.job, lists, _portable(trained.language), data, date_order)
    return loaded


def term_lists(terms: Terms) -> tuple[TermList, ...]:
    given = [terms] if isinstance(terms, str | Path | TermList) else terms or ()
    return (*installed_terms().values(), *(item if isinstance(item, TermList) else load_terms(item) for item in given))


def _portable(language: Language) -> str | Language:
    """Our own languages travel by code, since another machine has their folders elsewhere."""
    is_ours = language.code in LANGUAGE_CODES and language == get_language(language.code)
    return language.code if is_ours else replace(language)


def _in_fixed_order(value: Any) -> list[Any]:
    return sorted(value) if isinstance(value, frozenset) else [getattr(value, item.name) for item in fields(value)]


def _as_document(item: object, number: int) -> Document | Failure:
    document = item if isinstance(item, Document | Failure) else Document(str(number), item)  # type: ignore[arg-type]
    if isinstance(document, Document):
        if not isinstance(document.text, str):
            return Failure(document.id, f"The text is of type {type(document.text).__name__}, not a string.")
        if len(document.text) > MAX_DOCUMENT_CHARACTERS:
            return Failure(document.id, f"The text is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters.")
        if document.is_signed_off:  # the person signed another result
            return replace(document, meta={key: value for key, value in document.meta.items() if key != REVIEWED})
    return document
