"""The words of `names.tsv`, which tell where a name ends and what only looks like one."""

from collections.abc import Mapping
from functools import cache

from clinsift.text.language import Language

_LISTS = ("product_words", "contents", "short_counts", "subjects_of_care", "specialties", "referrals")


@cache
def name_words(language: Language) -> Mapping[str, frozenset[str]]:
    return language.optional_lists("names.tsv", _LISTS)
