"""The jobs by name, and what each must provide."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from clinsift.core import Annotated, Document, ModelError, TrainingOptions
from clinsift.jobs.causes import job as causes
from clinsift.jobs.medications import job as medications
from clinsift.lang import Language
from clinsift.scoring import Comparison
from clinsift.store import Parts
from clinsift.terms.term import TermList

Gold = Sequence[Annotated[Any]]


class Extractor(Protocol):
    def extract(self, documents: Sequence[Document]) -> Sequence[Annotated[Any]]: ...

    def to_parts(self) -> dict[str, Any]: ...


class Job(Protocol):
    """A job's `job` module."""

    @property
    def methods(self) -> Sequence[str]: ...

    @property
    def error_tables(self) -> Sequence[str]: ...

    @property
    def restore(self) -> Callable[[Parts, Language, Sequence[TermList]], Extractor]: ...

    def standardise(self, gold: Gold, labels: Mapping[str, str], extractor: Any) -> Gold: ...

    def train(
        self, gold: Gold, language: Language, terms: Sequence[TermList], options: TrainingOptions
    ) -> tuple[Extractor, dict[str, Any]]: ...

    def compare(self, extractor: Any, gold: Gold, whole: Gold) -> Iterable[Comparison]: ...


JOBS: dict[str, Job] = {"medications": medications, "causes": causes}


def get_job(name: str) -> Job:
    if name not in JOBS:
        raise ModelError(f"There is no job {name!r}. Choose from: {', '.join(JOBS)}.")
    return JOBS[name]
