"""A ward's form: its sections and fields, read from a small TOML file."""

import tomllib
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any

from clinsift.core import InputError
from clinsift.io.files.text import DEFAULT_ENCODING, read_text
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import Ranges, measures
from clinsift.text.language import Language

FORM_VERSION = 1
ISBAR = ("identify", "situation", "background", "assessment", "recommendation")

_SIDES = ("low", "high")
_FIELD_KEYS = {"heading": str, "like": str, "isbar": str, "required": bool}


@dataclass(frozen=True, slots=True)
class Field:
    """`role` is the standard tag whose rules and examples fill the field, or `tag` for a field of the ward's own."""

    tag: str
    role: str
    section: str
    heading: str
    isbar: str
    required: bool


@dataclass(frozen=True)
class Form:
    """`ranges` are those in which the ward's form departs from data/measures.tsv."""

    title: str
    fields: tuple[Field, ...]
    ranges: Ranges = field(default_factory=dict, hash=False)

    @cached_property
    def by_role(self) -> dict[str, Field]:
        return {field.role: field for field in self.fields}

    @cached_property
    def roles(self) -> dict[str, str]:
        return {field.tag: field.role for field in self.fields}

    def missing(self, filled: Container[str], allergy_status: str) -> tuple[str, ...]:
        """The required tags that are still to ask about."""
        unsettled = tags.ALLERGY if allergy_status == "unknown" else None
        required = (own for own in self.fields if own.required)
        return tuple(own.tag for own in required if own.tag not in filled or own.role == unsettled)

    def to_plain(self) -> dict[str, Any]:
        fields = [[getattr(own, name) for name in Field.__slots__] for own in self.fields]
        ranges = {
            name: {side: bound for side, bound in zip(_SIDES, bounds, strict=True) if abs(bound) != inf}
            for name, bounds in self.ranges.items()
        }
        return {"title": self.title, "fields": fields} | ({"ranges": ranges} if ranges else {})

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Form":
        for row in plain["fields"]:
            if list(map(type, row)) != [str] * 5 + [bool] or row[4] not in ISBAR:
                raise ValueError("its form is malformed")
        return cls(str(plain["title"]), tuple(Field(*row) for row in plain["fields"]), _ranges(plain.get("ranges", {})))


def standard_form(language: Language) -> Form:
    return _parse((language.folder / "handover" / "form.toml").read_text(encoding="utf-8"), {}, None)


def read_form(path: Path, language: Language, base: Form | None = None) -> Form:
    """A file that gives only ranges keeps the fields of `base`, or else the standard ones."""
    standard = standard_form(language)
    try:
        return _parse(read_text(path, DEFAULT_ENCODING), standard.by_role, base or standard)
    except ValueError as error:
        raise InputError(f"{path}: is not a valid form: {error}.") from error
    except RecursionError:
        raise InputError(f"{path}: is not a valid form: it is nested too deeply.") from None


def _parse(text: str, standard: dict[str, Field], base: Form | None) -> Form:
    content = tomllib.loads(text)
    if content.get("version") != FORM_VERSION:
        raise ValueError(f"it must start with version = {FORM_VERSION}")
    if unknown := content.keys() - {"version", "title", "sections", "ranges"}:
        raise ValueError(f"{min(unknown)!r} is not one of version, title, sections and ranges")
    ranges = _ranges(content.get("ranges", {}))
    if base and ranges and "sections" not in content:
        return Form(str(content.get("title", base.title)), base.fields, ranges)
    fields = _fields(content.get("sections"), standard)
    return Form(str(content.get("title", "Nursing handover")), tuple(fields), ranges)


def _ranges(table: object) -> Ranges:
    if not isinstance(table, dict):
        raise ValueError("ranges must be a table, such as [ranges]")
    ranges = {}
    for name, sides in table.items():
        if name not in measures():
            raise ValueError(f"{name!r} has no range. Choose from: {', '.join(measures())}")
        is_numeric = isinstance(sides, dict) and all(type(bound) in (int, float) for bound in sides.values())
        if not is_numeric or sides.keys() - _SIDES or not sides.get("low", -inf) <= sides.get("high", inf):
            raise ValueError(f"the range of {name} must look like {{ low = 88, high = 92 }}")
        ranges[name] = sides.get("low", -inf), sides.get("high", inf)
    return ranges


def _fields(sections: object, standard: dict[str, Field]) -> list[Field]:
    if not isinstance(sections, dict) or not all(isinstance(fields, dict) for fields in sections.values()):
        raise ValueError('it needs tables of fields, such as [sections."My shift"]')
    fields = [_field(tag, entry, name, standard) for name, table in sections.items() for tag, entry in table.items()]
    if not fields:
        raise ValueError("it has no fields")
    for attribute in ("tag", "role", "heading"):
        counts = Counter(getattr(field, attribute) for field in fields)
        if repeated := [value for value, count in counts.items() if count > 1]:
            raise ValueError(f"two fields share {repeated[0]!r}")
    return fields


def _field(tag: str, entry: object, section: str, standard: dict[str, Field]) -> Field:
    if not isinstance(entry, dict) or any(type(value) is not _FIELD_KEYS.get(key) for key, value in entry.items()):
        raise ValueError(f"field {tag!r} takes only heading, like and isbar (text) and required (true or false)")
    if tag in (tags.NA, "O") or tag.split() != [tag]:
        raise ValueError(f"{tag!r} cannot be a field's name: use one word other than NA and O")
    role = entry.get("like", tag)
    model = standard.get(role)
    if "like" in entry and model is None:
        raise ValueError(f"field {tag!r} is like {role!r}, which is not a field of the standard form")
    isbar = entry.get("isbar", model.isbar if model else "assessment").lower()
    if isbar not in ISBAR:
        raise ValueError(f"the isbar of field {tag!r} must be one of {', '.join(ISBAR)}")
    heading = entry.get("heading", model.heading if model and tag == role else tag.replace("_", " "))
    return Field(tag, role, section, heading, isbar, entry.get("required", bool(model and model.required)))
