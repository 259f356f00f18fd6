"""Languages: a folder of data files each, with shared tokenising and sentence splitting."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from importlib.resources.abc import Traversable

from clinsift.core import ClinsiftError

LANGUAGE_CODES = ("en", "fr", "ru")


@dataclass(frozen=True)
class Language:
    """A language's code and the folder that holds its word lists."""

    code: str
    folder: Traversable

    def rows(self, name: str) -> Iterator[list[str]]:
        """Yield the rows of a tab-separated file, or of each file in a folder, without headers and comments."""
        for file in _tables(self.folder / name):
            for line in file.read_text(encoding="utf-8").splitlines()[1:]:
                if line and not line.startswith("#"):
                    yield line.split("\t")

    @cached_property
    def words(self) -> dict[str, frozenset[str]]:
        """The small named word lists of `words.tsv`."""
        lists: dict[str, frozenset[str]] = {}
        for name, words in self.rows("words.tsv"):
            lists[name] = lists.get(name, frozenset()).union(words.split(" "))
        return lists

    def fingerprint(self) -> str:
        """A short hash of all the word lists, which tells the release that a model was trained with."""
        return hashlib.sha256(b"".join(file.read_bytes() for file in _tables(self.folder))).hexdigest()[:16]


def get_language(lang: str | Language) -> Language:
    if isinstance(lang, Language):
        return lang
    if lang.lower() not in LANGUAGE_CODES:
        raise ClinsiftError(f"Language {lang!r} is not available. Choose from: {', '.join(LANGUAGE_CODES)}.")
    return Language(lang.lower(), files(__name__) / lang.lower())


def _tables(path: Traversable) -> Iterator[Traversable]:
    if path.is_dir():
        for child in sorted(path.iterdir(), key=lambda child: child.name):
            yield from _tables(child)
    elif path.name.endswith(".tsv"):
        yield path
