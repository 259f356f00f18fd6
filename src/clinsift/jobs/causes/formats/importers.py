"""An office's dictionary and decision tables, as term lists."""

import re
import warnings
from collections import defaultdict
from pathlib import Path

from clinsift.core import Code, InputError
from clinsift.io.files.table_file import read_sound_table
from clinsift.io.files.tables import Columns
from clinsift.io.files.text import DEFAULT_ENCODING
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.coding.dictionary import DICTIONARY_SOURCE
from clinsift.jobs.causes.relations import IMPORTED_RELATIONS, TABLES_SOURCE
from clinsift.terms.term import Term, TermList

EVERY_LANGUAGE = "*"

_TEXT_HEADINGS = "text DiagnosisText phrase phrases term diagnosis libellé texte текст диагноз".split()
_CODE_HEADINGS = "code Icd1 ICD10 icd cim10 код мкб10".split()
_DICTIONARY = Columns(
    {"text": tuple(_TEXT_HEADINGS), "code": tuple(_CODE_HEADINGS)}, ("text", "code"), "Head the columns text and code."
)
_TABLES = Columns(
    {"code": ("code", "effect"), "other": ("other", "cause"), "relation": ("relation",), "result": ("result",)},
    ("code", "other"),
    "Head the columns relation, code, other and result, or just effect and cause.",
)
_RANGE = re.compile(r"([A-Z]\d\d)\.?(\d?)(?:-([A-Z]\d\d)\.?(\d?))?")
_WITH_RESULT = ("with", "causing", "specific", "instead")


def import_dictionary(
    path: str | Path, *, lang: str | None = "en", release: str | None = None, encoding: str = DEFAULT_ENCODING
) -> TermList:
    """Read a table of phrases and codes. National extensions are cut back, and rows with no WHO code are left out."""
    if lang is None:
        raise InputError("Give the dictionary's language with --lang.")
    terms, left_out = [], []
    for place, values, _ in read_sound_table(Path(path), _DICTIONARY, encoding):
        code = icd.who_code(values.get("code") or "")
        phrases = [phrase.strip() for phrase in (values["text"] or "").split("|") if phrase.strip()]
        if code and phrases:
            terms += [Term(phrase, "generic", (), (Code("icd10", code, release),)) for phrase in phrases]
        else:
            left_out.append(place)
    if not terms:
        raise InputError(f"{path}: holds no row with a phrase and a WHO ICD-10 code.")
    if left_out:
        warnings.warn(f"Left out {len(left_out)} rows without a phrase or a WHO code, as {left_out[0]}.", stacklevel=2)
    return TermList(DICTIONARY_SOURCE, release, tuple(terms), lang=lang)


def import_tables(path: str | Path, *, release: str | None = None, encoding: str = DEFAULT_ENCODING) -> TermList:
    """Read decision tables. A term's name is the codes; its ingredients are the relation, others and result."""
    grouped: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for place, values, _ in read_sound_table(Path(path), _TABLES, encoding):
        usual = "" if (values.get("result") or "").strip() else "due_to"  # which has no result
        relation = (values.get("relation") or usual).strip().lower().replace(" ", "_")
        if relation not in IMPORTED_RELATIONS:
            raise InputError(f"{place}: the relation must be one of {', '.join(IMPORTED_RELATIONS)}.")
        others = "" if relation == "instead" else _ranges(values.get("other"), place)
        result = _result(values.get("result"), relation, place) if relation in _WITH_RESULT else ""
        grouped[relation, _ranges(values["code"], place), result].append(others)
    if not grouped:
        raise InputError(f"{path}: holds no relation.")
    terms = (
        Term(codes, "class", (kind, " ".join(others), result)) for (kind, codes, result), others in grouped.items()
    )
    return TermList(TABLES_SOURCE, release, tuple(terms), lang=EVERY_LANGUAGE)


def _ranges(cell: str | None, place: str) -> str:
    ranges = []
    for item in re.split(r"[\s,;]+", re.sub(r" ?[-–] ?", "-", (cell or "").strip().upper())):
        found = _RANGE.fullmatch(item)
        ends = [f"{found[at]}.{found[at + 1]}".rstrip(".") for at in (1, 3) if found[at]] if found else []
        if not ends or ends[0] > f"{ends[-1]}~":
            raise InputError(f"{place}: write codes and ranges as I21.9, I219 or I20-I25, parted by spaces.")
        ranges.append("-".join(ends))
    return " ".join(ranges)


def _result(cell: str | None, relation: str, place: str) -> str:
    written = (cell or "").strip()
    if written in ("", "=") and relation != "instead":
        return "="
    if not (code := icd.who_code(written)):
        raise InputError(f"{place}: the result is not a WHO ICD-10 code.")
    return icd.completed(code)
