"""A language: its word lists, and the form under which they are searched."""

import hashlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from importlib.resources.abc import Traversable

from clinsift.text.characters import visible
from clinsift.text.memo import WordMemo
from clinsift.text.resources import Resources
from clinsift.text.tokens import Tokens, phrase_key, tokenize
from clinsift.text.word_lists import WORD_LISTS

_CYRILLIC_WORD, _LATIN_WORD = re.compile("(?<![a-zA-Z])[а-яёА-ЯЁ]+(?![a-zA-Z])"), re.compile("[a-zA-Z]{2,}")
_SCRIPT_SAMPLE = 4000


@dataclass(frozen=True)
class Language:
    """A folder of word lists. `normalise` maps a lower-case word to the form under which every list is searched."""

    code: str
    folder: Traversable
    normalise: Callable[[str], str] | None = None
    part_of_speech: Callable[[str], str] | None = None
    decimal_comma: bool = False

    def __hash__(self) -> int:
        return hash(self.code)

    def tokenize(self, text: str) -> Tokens:
        return tokenize(text, self._norms.__getitem__)

    @cached_property
    def _norms(self) -> WordMemo[str]:
        """Tokens that share their norm's string also share its hash, which speeds up every later look-up."""
        return WordMemo(self._casefolded_norm)

    def _casefolded_norm(self, word: str) -> str:
        return self.normalise(word.casefold()) if self.normalise else word.casefold()

    def key(self, phrase: str) -> tuple[str, ...]:
        return tuple(map(self.normalise, phrase_key(phrase))) if self.normalise else phrase_key(phrase)

    def norm(self, word: str) -> str:
        return self.normalise(word.lower()) if self.normalise else word.lower()

    @property
    def resources(self) -> Resources:
        return Resources(self.folder)

    def word_lists(self, name: str, known: Collection[str] | None = None) -> dict[str, frozenset[str]]:
        """Read named lists of single words, in their normal form. An underscore joins a pair of words."""
        return {
            list_name: frozenset("_".join(map(self.norm, word.split("_"))) for word in words)
            for list_name, words in self.resources.lists(name, known).items()
        }

    def optional_lists(self, name: str, known: Collection[str]) -> dict[str, frozenset[str]]:
        """Like `word_lists`, but all are empty where the folder lacks the table."""
        return self.word_lists(name, known) if (self.folder / name).is_file() else dict.fromkeys(known, frozenset())

    @cached_property
    def words(self) -> dict[str, frozenset[str]]:
        return self.word_lists("words.tsv", WORD_LISTS)

    def fingerprint(self) -> str:
        """A short hash of all the word lists, which tells the release that a model was trained with."""
        return hashlib.sha256(b"".join(file.read_bytes() for file in self.resources.files("."))).hexdigest()[:16]


def is_cyrillic(text: str) -> bool:
    """Whether a fifth of the words are Cyrillic, which is enough since Russian prescriptions are largely Latin."""
    if text.isascii():
        return False
    sample = text if len(text) <= 2 * _SCRIPT_SAMPLE else text[:_SCRIPT_SAMPLE] + " " + text[-_SCRIPT_SAMPLE:]
    sample = visible(sample)
    return 4 * len(_CYRILLIC_WORD.findall(sample)) > len(_LATIN_WORD.findall(sample))
