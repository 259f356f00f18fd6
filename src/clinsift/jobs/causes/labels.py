"""The labels of lines that were pasted from the form: "Ia)", "I (b)", "c)", "II:" or "Part 2"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from clinsift.jobs.causes import fields

PART_II = "II"
PART_I = tuple(f"I{letter}" for letter in "abcdefgh")

_PART = r"(?:part(?:ie)?|часть)\s*"
_END = r"(?:\s*[.):]+(?:\s*[–-](?!\S))?|\s*[–-](?!\S)|(?!\S))\s?"
_FIRST_PART = re.compile(
    rf"\s*(?:{_PART}[I1]{_END})?(?:[I1][ .]?\(?|\(?(?=.\s*[):]|.\.(?!\S)))([a-eабвг]){_END}", re.IGNORECASE
)
_SECOND_PART = re.compile(
    rf"\s*(?:(?:{_PART})?II|{_PART}2|2(?=[.):](?!\d)))(?:[ .]?\(?[a-e](?=[.):])|[a-e])?{_END}", re.IGNORECASE
)
_BARE_TWO = re.compile(r"\s*2(?:\s|$)")
_DOTTED = re.compile(r"\s*[a-eабвг]\.", re.IGNORECASE)
_TITLE = re.compile(rf"\s*(?:{_PART}[I1]|I)\s*[.):]?\s*", re.IGNORECASE)
LINE_OF_LETTER = dict(zip("abcdeабвг", PART_I[:5] + PART_I[:4], strict=True))


class Label(NamedTuple):
    line: str
    end: int  # where its row's text begins


def is_title(row: str) -> bool:
    """Whether it only heads part I."""
    return bool(_TITLE.fullmatch(row))


def labels_of(rows: Sequence[str]) -> Iterator[Label | None]:
    """The "C." of "C. diff colitis" is a label only in a run such as "b.", "c."; and a bare 2 only after "1a"."""
    labels = list(map(_label, rows))
    dotted = [label.line for row, label in zip(rows, labels, strict=True) if label and _DOTTED.match(row)]
    is_run = all(pair in pairwise(PART_I) for pair in pairwise(dotted))
    has_dots = is_run and (len(dotted) > 1 or (dotted == [PART_I[0]] and sum(map(bool, labels)) > 1))
    is_numbered = "".join(rows).lstrip().startswith("1") and any(labels)
    for row, label in zip(rows, labels, strict=True):
        if label:
            yield label if has_dots or not _DOTTED.match(row) else None
        else:
            two = is_numbered and not fields.interval(" ".join(row.split()[:2])) and _BARE_TWO.match(row)
            yield Label(PART_II, two.end()) if two else None


def _label(row: str) -> Label | None:
    if found := _SECOND_PART.match(row):
        return Label(PART_II, found.end())
    found = _FIRST_PART.match(row)
    return Label(LINE_OF_LETTER[found[1].lower()], found.end()) if found else None
