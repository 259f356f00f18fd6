"""Reading gold annotations, in the formats of each job."""

from typing import Any

from clinsift.api.files import Sources, listed
from clinsift.api.jobs import get_formats
from clinsift.core import Annotated
from clinsift.files.text import DEFAULT_ENCODING
from clinsift.lang import get_language


def read(
    sources: Sources,
    *,
    format: str | None = None,
    job: str = "medications",
    lang: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> list[Annotated[Any]]:
    """Read gold annotations. The format is told from the files unless given."""
    get_language(lang or "en")
    return get_formats(job).read_gold(listed(sources), format=format, encoding=encoding)
