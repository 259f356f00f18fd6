"""Knowing clinsift's results by their content, so that a run never feeds on an earlier one."""

import re
from pathlib import Path

from clinsift.core import InputError
from clinsift.io.files.parquet import read_parquet
from clinsift.io.files.tables import Columns
from clinsift.io.files.text import open_bytes
from clinsift.io.files.workbook import read_workbook

_FLAGS = Columns({role: (role,) for role in ("needs_review", "review")}, ("needs_review", "review"), "")
_SIGNATURES = (
    r"[^\n]*\bneeds_review\W{1,3}review\b",  # the tables of every job
    r"kind\W+code\W+title\W+sex\W+age\W+deaths\b",
    r"(?![^\n]*note_text)\w+_id,[\w,]*_concept_id\b|id\W+patient\W+date\W+table\W",  # OMOP, but not its NOTE table
    r"DocID;YearCoded;LineID;Rank;|DocID;YearCoded;Gender;[^\n]*;ICD10\b[^\n]*\n[^;\n]*;NULL;[^;]*;[^;]*;NULL;",
    r'\{"id": "[^\n]*?", (?:"mentions": \[|"error": ")',  # a result, unless it has the text, as gold does
    r'\{"patient": "[^\n]*?", "notes": \[\{"id": "[^"\n]*", "date": (?:null|"[\d-]+")\}(?#a timeline)',
    r"(?s:<!doctype html>.{0,300}?default-src 'none'; style-src 'unsafe-inline'\">\n<title>)",  # io/report/page.html
    r"(?s:.*?╭─+┬)",  # a terminal's table
)
_OWN = re.compile("|".join(_SIGNATURES))
_OWN_RESOURCE = re.compile(r'\{"resourceType": "(?!DocumentReference|Bundle)\w+", "id": "\w{8}-\w{4}-5\w{3}-')
_HAS_TEXT = re.compile(r'\{[^\n]*?"(?:text|part1)": ')


def is_own_output(path: Path) -> bool:
    """Whether a file is a result that clinsift wrote, in any format. Gold annotations are not results."""
    try:
        with open_bytes(path) as file:
            opening = file.peek()
    except InputError:
        return False
    if opening.startswith((b"PK", b"PAR1")):
        return is_own_table(path, "xlsx" if opening.startswith(b"PK") else "parquet")
    return is_own_text(text := opening.decode(errors="replace")) or _OWN_RESOURCE.match(text) is not None


def is_own_text(opening: str) -> bool:
    opening = opening.lstrip('\ufeff"').replace("\r\n", "\n")
    found = _OWN.match(opening)
    return found is not None and not _HAS_TEXT.match(found[0])


def is_own_table(path: Path, format: str) -> bool:
    try:
        next(read_workbook(path, _FLAGS) if format == "xlsx" else read_parquet(path, _FLAGS, "utf-8"), None)
    except InputError:
        return False
    return True
