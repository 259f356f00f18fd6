"""JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from clinsift.core import InputError
from clinsift.files.tables import Columns, Record, cell_text
from clinsift.files.text import UNDECODABLE, has_surrogates

LONE_SURROGATE = "holds half of a surrogate pair (\\ud800 to \\udfff). Export it again without cutting characters."
_ONE_PER_LINE = "Write one JSON object on each line."


def parse_object(line: str) -> dict[str, Any]:
    """Return the line's object, or raise ValueError with the cause."""
    if has_surrogates(line):
        raise ValueError(UNDECODABLE)
    try:
        value = _DECODER.decode(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise ValueError(f"is not valid JSON ({error.msg}: column {error.pos + 1}). {_ONE_PER_LINE}") from None
    except RecursionError:
        raise ValueError(f"is nested too deeply. {_ONE_PER_LINE}") from None
    if not isinstance(value, dict):
        raise ValueError(f"is not a JSON object. {_ONE_PER_LINE}")
    return value


def read_json_lines(lines: Iterable[str], name: str, columns: Columns) -> Iterator[Record]:
    keys: list[str] | None = None
    positions: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if keys is None and line.strip() in ("[", "{", "[{"):
            raise InputError(f"{name}: is JSON spread over many lines. {_ONE_PER_LINE}")
        place = f"{name}:{number}"
        try:
            item = parse_object(line)
        except ValueError as error:
            yield Record(place, {}, str(error))
            continue
        given = list(item.values())
        if list(item) != keys:
            try:
                positions, keys = columns.locate(list(item), place), list(item)
            except InputError as error:
                found = columns.matches(list(item))
                known = {role: cell_text(given[at[0]]) for role, at in found.items()}
                yield Record(place, known, str(error).removeprefix(f"{place}: "))
                continue
        values = {role: cell_text(given[position]) for role, position in positions.items()}
        fault = None
        if nested := [role for role, position in positions.items() if isinstance(given[position], list | dict)]:
            fault = f"its {nested[0]} is a list or an object. Give a string."
        elif not isinstance(given[positions[columns.required[0]]], str):
            fault = f"its {columns.required[0]} is missing or not a string. Give a string, which may be empty."
        elif any(value and has_surrogates(value) for value in values.values()):
            fault = LONE_SURROGATE
        yield Record(place, values, fault)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    item = dict(pairs)
    if len(item) < len(pairs):
        raise ValueError("has the same key twice. Keep one of them.")
    return item


# Not strict: a raw tab inside a string can only mean itself.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
