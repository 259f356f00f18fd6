"""The vital signs and scores that are read, with their units, codes and ranges."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from math import inf
from typing import Literal, NamedTuple

from clinsift.text.resources import Resources

SCORE = "{score}"
OXYGEN = ("oxygen_flow", "fio2")

Ranges = Mapping[str, tuple[float, float]]  # a ward's lowest and highest unmarked values, by measure


class Measure(NamedTuple):
    """A measure in one unit. data/measures.tsv explains the columns."""

    name: str
    heading: str
    unit: str
    loinc: str | None
    least: float
    most: float
    low: float
    high: float
    scale: float
    offset: float

    def is_plausible(self, value: float) -> bool:
        return self.least <= value <= self.most


@cache
def measures() -> dict[str, list[Measure]]:
    table: dict[str, list[Measure]] = {}
    for name, heading, unit, loinc, *cells in Resources(files("clinsift.jobs.handover") / "data").rows("measures.tsv"):
        least, most, low, high, scale, offset = cells
        numbers = map(float, (least, most, low or -inf, high or inf, scale, offset))
        table.setdefault(name, []).append(Measure(name, heading, unit, loinc or None, *numbers))
    return table


def abnormality(name: str, value: float, unit: str | None, ranges: Ranges) -> Literal["low", "high"] | None:
    """Say on which side of its range a value lies. One in an unknown unit cannot be judged."""
    usual = measures()[name][0]
    own = next((measure for measure in measures()[name] if measure.unit == unit), None)
    if own is None:
        return None
    (low, high), converted = ranges.get(name, (usual.low, usual.high)), value * own.scale + own.offset
    converted = value if own is usual else round(converted, 1)
    return "low" if converted < low else "high" if converted > high else None
