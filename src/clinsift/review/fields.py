"""Inputs made from a record's declared fields, so that a new field can be corrected without further code."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from clinsift.core import InputError
from clinsift.review.findings import CHOICE, Choice, Input, Values

R = TypeVar("R")


class Codec(NamedTuple):
    """How a value is shown in an input, and read from it."""

    show: Callable[[Any], str]
    read: Callable[[str], Any]
    kind: str = "text"
    choices: tuple[Choice, ...] = ()
    hint: str = ""


def choices_of(values: Iterable[str]) -> tuple[Choice, ...]:
    return tuple(Choice(value, value.replace("_", " ")) for value in values)


def one_of(values: Iterable[str]) -> Codec:
    return Codec(str, str, CHOICE, choices_of(values))


def optional(codec: Codec) -> Codec:
    """Nothing stands for None."""
    return codec._replace(
        show=lambda value: "" if value is None else codec.show(value),
        read=lambda text: codec.read(text) if text else None,
        choices=(Choice("", "not stated"), *codec.choices) if codec.kind == CHOICE else codec.choices,
    )


def _words(text: str) -> str:
    if not text:
        raise InputError("it is empty")
    return text


def _number(text: str) -> float:
    try:
        # 1,200 may be either, so a comma is a decimal mark only before one or two digits.
        number = float(text.replace(",", ".") if len(text.rpartition(",")[2]) < 3 else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError("write one number, such as 37.5 or 1200")
    return number


_CODECS: dict[Any, Codec] = {
    str: Codec(str, _words),
    float: Codec("{:.10g}".format, _number),
    bool: Codec(lambda value: "yes" if value else "no", "yes".__eq__, CHOICE, choices_of(("no", "yes"))),
    tuple[str, ...]: Codec(
        "; ".join, lambda text: tuple(filter(None, map(str.strip, text.split(";")))), hint=", parted by ;"
    ),
}


@dataclass(frozen=True)
class Editor:
    """Edits every field of a record but those `apart`, which follow from others or have inputs of their own.

    `codecs` add to those of plain types, by a field's name or type. Fields that are not `usual` start folded away.
    """

    record: type
    apart: Collection[str]
    usual: Collection[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    codecs: Mapping[Any, Codec] = field(default_factory=dict)

    def inputs(self, record: Any) -> list[Input]:
        """Those of a record or, given None, empty ones."""
        inputs = []
        for name, codec in self._fields.items():
            value = codec.show(getattr(record, name)) if record else ""
            label = self._label(name) + codec.hint
            inputs.append(Input(name, label, codec.kind, value, codec.choices, name not in self.usual))
        return sorted(inputs, key=lambda own: own.folded)

    def read(self, values: Values) -> dict[str, Any]:
        """Those of the values that are its fields, each in its type."""
        typed = {}
        for name in values.keys() & self._fields.keys():
            try:
                typed[name] = self._fields[name].read(values[name].strip())
            except InputError as error:
                raise InputError(f"{self._label(name)}: {error}.") from None
        return typed

    def edited(self, record: R, values: Values) -> R:
        return replace(record, **self.read(values))  # type: ignore[type-var]

    def summary(self, record: Any, names: Sequence[str] | None = None) -> list[str]:
        """The fields that hold something, to show in a row."""
        stated = (name for name in names or self._fields if getattr(record, name))
        return [f"{self._label(name).lower()}: {self._fields[name].show(getattr(record, name))}" for name in stated]

    def _label(self, name: str) -> str:
        return self.labels.get(name) or name.replace("_", " ").capitalize()

    @cached_property
    def _fields(self) -> dict[str, Codec]:
        hints = get_type_hints(self.record)
        names = (own.name for own in fields(self.record) if own.name not in self.apart)
        return {name: codec for name in names if (codec := self.codecs.get(name) or self._codec(hints[name]))}

    def _codec(self, kind: Any) -> Codec | None:
        parts = get_args(kind)
        if get_origin(kind) is Literal:
            return one_of(parts)
        if get_origin(kind) in (Union, UnionType) and parts[1:] == (NoneType,):
            codec = self._codec(parts[0])
            return codec and optional(codec)
        return self.codecs.get(kind) or _CODECS.get(kind)
