"""The words of `sides.tsv`, which tell what was taken at home and what is taken afterwards."""

from collections.abc import Mapping
from functools import cache

from clinsift.text.language import Language

Words = Mapping[str, frozenset[str]]

_LISTS = (
    "go_on", "went_on", "usual", "own", "filler", "besides", "including", "none", "story", "hedge", "sent_home",
    "alias", "new", "altered", "kept", "ended", "revision", "take", "title", "changes", "newly", "stop_now",
    "commands", "asking", "addressed", "intake", "several", "of_drugs", "others", "narrowing",
    "openings", "subjects", "follows", "limiting", "conditions", "manner", "things",
)  # fmt: skip


@cache
def side_words(language: Language) -> Words:
    if (language.folder / "sides.tsv").is_file():
        return language.word_lists("sides.tsv", _LISTS)
    return dict.fromkeys(_LISTS, frozenset())
