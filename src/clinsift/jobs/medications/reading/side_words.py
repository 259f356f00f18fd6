"""The words of `sides.tsv`, which tell what was taken at home and what is taken afterwards."""

from collections.abc import Mapping
from functools import cache

from clinsift.text.language import Language

Words = Mapping[str, frozenset[str]]

_LISTS = (
    "addressed", "advising", "alias", "altered", "asking", "besides", "changes", "commands", "conditions", "ended",
    "filler", "follows", "go_on", "hedge", "including", "intake", "kept", "limiting", "manner", "narrowing", "new",
    "newly", "none", "of_drugs", "openings", "others", "own", "revision", "sent_home", "several", "stop_now", "story",
    "subjects", "take", "things", "title", "usual", "went_on",
)  # fmt: skip


@cache
def side_words(language: Language) -> Words:
    return language.optional_lists("sides.tsv", _LISTS)
