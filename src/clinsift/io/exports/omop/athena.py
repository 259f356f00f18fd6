"""Concept ids from a vocabulary download of OHDSI's Athena."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from clinsift.core import InputError
from clinsift.io.files.text import DEFAULT_ENCODING, child_named, open_text, reading

_WHOLE_VOCABULARIES = ("RxNorm", "ATC", "ICD10")
_ADVICE = "Name the folder of an unzipped Athena download, with its files unchanged."


class Concept(NamedTuple):
    source: int
    standard: int


UNMAPPED = Concept(0, 0)


class Concepts:
    """Of the gigabytes in the files, only the drug and ICD-10 vocabularies and the `other_codes` are kept."""

    def __init__(self, folder: Path | None, other_codes: Collection[tuple[str, str]]) -> None:
        self._ids: dict[str, dict[str, int]] = {}
        self._standard: dict[int, tuple[int, ...]] = {}
        self.unmapped: set[tuple[str, str]] = set()
        if folder is not None:
            concepts, relationships = vocabulary_files(folder)
            self._read_concepts(concepts, other_codes)
            self._read_mappings(relationships)

    def find(self, vocabulary: str, code: str) -> list[Concept]:
        """Return the code's concept with each standard concept that it maps to."""
        source = self._ids.get(vocabulary, {}).get(code, 0)
        if code and not self._standard.get(source):
            self.unmapped.add((vocabulary, code))
        return [Concept(source, standard) for standard in self._standard.get(source) or (0,)]

    def _read_concepts(self, path: Path, other_codes: Collection[tuple[str, str]]) -> None:
        columns = ("concept_id", "vocabulary_id", "concept_code", "standard_concept")
        wanted = {*_WHOLE_VOCABULARIES, *(vocabulary for vocabulary, _ in other_codes)}
        for id, vocabulary, code, standard in _rows(path, columns, "|".join(wanted)):
            if vocabulary in _WHOLE_VOCABULARIES or (vocabulary, code) in other_codes:
                number = self._ids.setdefault(vocabulary, {})[code] = _number(id, path)
                self._standard[number] = (number,) if standard == "S" else ()

    def _read_mappings(self, path: Path) -> None:
        columns = ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason")
        for first, second, relationship, invalid in _rows(path, columns, "Maps to"):
            if relationship == "Maps to" and invalid not in ("D", "U"):
                source, target = _number(first, path), _number(second, path)
                if source in self._standard and target not in self._standard[source]:
                    self._standard[source] += (target,)


def vocabulary_files(folder: Path) -> tuple[Path, Path]:
    return _file(folder, "CONCEPT.csv"), _file(folder, "CONCEPT_RELATIONSHIP.csv")


def _file(folder: Path, name: str) -> Path:
    with reading(folder):
        if folder.is_dir() and (found := child_named(folder, name)):
            return found
    raise InputError(f"{folder}: is not a folder with {name}. {_ADVICE}")


def _rows(path: Path, columns: Sequence[str], needle: str) -> Iterator[tuple[str, ...]]:
    """Yield the `columns` of the lines that hold the `needle`. Athena separates by tabs and never quotes."""
    with open_text(path, DEFAULT_ENCODING) as file:
        header = file.readline(1000).lower()
        separator = max("\t,;|", key=header.count)
        headings = [heading.strip('" \r\n') for heading in header.split(separator)]
        if missing := [column for column in columns if column not in headings]:
            raise InputError(f"{path}: has no column {missing[0]}. {_ADVICE}")
        pick = itemgetter(*map(headings.index, columns))
        is_quoted = separator != "\t" or '"' in header
        lines = filter(re.compile(needle).search, file)
        rows = csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE)
        try:
            for row in rows:
                yield pick(row + [""] * (len(row) == len(headings) - 1))  # editors trim the last, empty cell
        except (csv.Error, IndexError):
            raise InputError(f"{path}: has a broken row. {_ADVICE}") from None


def _number(text: str, path: Path) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"{path}: has a concept id that is not a whole number. {_ADVICE}") from None
