"""A trained model: loading, saving and extracting."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from clinsift.api.batches import Result, in_batches, in_workers
from clinsift.api.jobs import JOBS, Extractor, get_job
from clinsift.core import MAX_DOCUMENT_CHARACTERS, Annotated, Document, Failure, InputError, ModelError
from clinsift.lang import Language, get_language
from clinsift.store import MAX_MODEL_BYTES, pack_model, replacing, unpack_model
from clinsift.terms.saved import installed_terms, load_terms
from clinsift.terms.term import TermList

Terms = Sequence[str | Path | TermList] | str | Path | TermList | None


@dataclass(frozen=True)
class Model:
    """Made by `load` or `train`. One model can serve several threads."""

    manifest: dict[str, Any]
    extractor: Extractor = field(repr=False)
    language: Language = field(repr=False)
    terms: tuple[TermList, ...] = field(repr=False)

    @property
    def job(self) -> str:
        return str(self.manifest["job"])

    def __repr__(self) -> str:
        return f"Model(job={self.job!r}, lang={self.language.code!r}, method={self.manifest['method']!r})"

    def extract(self, document: str | Document) -> Annotated[Any]:
        checked = _as_document(document, 1)
        if isinstance(checked, Failure):
            raise InputError(checked.error)
        return self.extractor.extract([checked])[0]

    def extract_many(self, documents: Iterable[str | Document | Failure], *, workers: int = 1) -> Iterator[Result]:
        """Yield a result for each document, lazily and in order. One that cannot be processed yields a `Failure`."""
        if isinstance(documents, str):
            raise InputError("extract_many takes several documents; use extract for one text.")
        batches = in_batches(_as_document(document, number) for number, document in enumerate(documents, 1))
        if workers > 1:
            return in_workers(batches, partial(_restored_runner, self.to_bytes(), self.language, self.terms), workers)
        return (result for batch in batches for result in self._run(batch))

    def save(self, path: str | Path) -> None:
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        return pack_model(self.manifest, self.extractor.to_parts())

    def _run(self, batch: Sequence[Document | Failure]) -> list[Result]:
        documents = [document for document in batch if isinstance(document, Document)]
        try:
            results = iter(self.extractor.extract(documents) if documents else ())
        except Exception as error:
            # A fault of ours costs only the document that shows it. Its message might quote the note.
            if len(batch) == 1:
                return [Failure(batch[0].id, f"internal error ({type(error).__name__}); please report it")]
            return [result for document in batch for result in self._run([document])]
        return [document if isinstance(document, Failure) else next(results) for document in batch]


def load(model: str | Path, *, lang: str | Language | None = None, terms: Terms = None) -> Model:
    """Open a job's built-in model by name, or a model file.

    `terms` are name lists to add, as files or `TermList`s, after the installed ones.
    """
    if isinstance(model, str) and model in JOBS:
        built_in = files("clinsift") / "models" / f"{model}-{get_language(lang or 'en').code}.model"
        if not built_in.is_file():
            raise ModelError(f"There is no built-in {model} model for this language.")
        data = built_in.read_bytes()
    else:
        try:
            if Path(model).stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"{model}: a model file may not exceed {MAX_MODEL_BYTES >> 20} MB.")
            data = Path(model).read_bytes()
        except OSError as error:
            raise ModelError(f"{model}: {error.strerror}. Give a model file, or one of: {', '.join(JOBS)}.") from error
    return _restore(data, str(model), lang, term_lists(terms))


def term_lists(terms: Terms) -> tuple[TermList, ...]:
    given = [terms] if isinstance(terms, str | Path | TermList) else terms or ()
    return (
        *installed_terms().values(),
        *(item if isinstance(item, TermList) else load_terms(Path(item)) for item in given),
    )


def _restore(data: bytes, name: str, lang: str | Language | None, terms: tuple[TermList, ...]) -> Model:
    try:
        manifest, parts = unpack_model(data)
        language = get_language(lang or manifest["lang"])
        if language.code != manifest["lang"]:
            raise ModelError(f"it was trained on language {manifest['lang']}, not {language.code}.")
        job = get_job(manifest["job"])
        if manifest["method"] not in job.methods:
            raise ValueError("its method is unknown")
        own_terms = tuple(term_list for term_list in terms if term_list.lang == language.code)
        return Model(manifest, job.restore(parts, language, own_terms), language, own_terms)
    except ModelError as error:
        raise ModelError(f"{name} cannot be opened: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = error if type(error) is ValueError else "a part is missing or malformed"
        raise ModelError(f"{name} is damaged or is not a clinsift model: {cause}.") from error


def _restored_runner(data: bytes, language: Language, terms: tuple[TermList, ...]) -> Any:
    return _restore(data, "The model", language, terms)._run


def _as_document(item: object, number: int) -> Document | Failure:
    document = item if isinstance(item, Document | Failure) else Document(str(number), item)  # type: ignore[arg-type]
    if isinstance(document, Document):
        if not isinstance(document.text, str):
            return Failure(document.id, f"The text is of type {type(document.text).__name__}, not a string.")
        if len(document.text) > MAX_DOCUMENT_CHARACTERS:
            return Failure(document.id, f"The text is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters.")
    return document
