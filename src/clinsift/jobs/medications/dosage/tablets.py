"""Whether an amount beside a count is the strength of one tablet, or what they all hold together."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from clinsift.jobs.medications.dosage.order import Order
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import comparable
from clinsift.text.resources import Resources

SWALLOWED = ("tablet", "capsule", "pill")
_MANY_UNITS = 3


class Strengths(NamedTuple):
    """In milligrams. There are none for a combination, or for a drug that the table lacks."""

    usual: frozenset[float] = frozenset()
    made: frozenset[float] = frozenset()


def strengths_of(order: Order) -> Strengths:
    return _strengths().get("+".join(order.english_ingredients()), Strengths())


def least_strength(order: Order) -> float:
    """The smallest tablet of any of the ingredients, or 0 if the table lacks one of them."""
    return min(min(_strengths().get(name, Strengths()).made, default=0) for name in order.english_ingredients())


def may_be_whole(order: Order, amount: Quantity, count: float, form: str | None) -> bool:
    """A usual strength of the drug is taken for one, unless three or more smaller tablets make it up."""
    if form == "drop":  # seldom given with the strength of one
        return count > 1
    if form not in (*SWALLOWED, None) or count in (0, 1):
        return False
    milligrams, _, unit = comparable(amount)
    (usual, made), share = strengths_of(order), round(milligrams / count, 6)
    if unit == "mg" and (milligrams in made or share in made):
        return share in made and (milligrams not in usual or count >= _MANY_UNITS)
    is_round = len(f"{share:.6f}".replace(".", "").strip("0")) <= 2  # no tablet holds a sixth of 5 mg
    return is_round and count >= _MANY_UNITS and form is not None


@cache
def _strengths() -> dict[str, Strengths]:
    rows = Resources(files(__package__)).rows("tablets.tsv")
    return {name: Strengths(_numbers(usual), _numbers(f"{usual} {other}")) for name, usual, other in rows}


def _numbers(cell: str) -> frozenset[float]:
    return frozenset(map(float, cell.split()))
