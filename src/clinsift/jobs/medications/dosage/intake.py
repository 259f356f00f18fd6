"""What the amounts of one step come to: strength times count, or concentration times volume."""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from clinsift.jobs.medications.dosage.amounts import Amount
from clinsift.jobs.medications.dosage.phrase import Range
from clinsift.jobs.medications.dosage.steps import Step
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import MILLILITRES, comparable, dimension, is_rate, scaled

MOST_UNITS_PER_INTAKE, _MOST_DROPS = 12, 100


class Intake(NamedTuple):
    """`total` is an amount per period, which stands in place of the dose."""

    strength: Quantity | None = None
    volume: Quantity | None = None
    dose: Quantity | None = None
    total: Amount | None = None


def rivals(one: Amount, other: Amount) -> bool:
    """Whether two amounts cannot both describe one intake, as a concentration and a volume can."""
    return dimension(one.quantity) == dimension(other.quantity)


def intake_of(step: Step, doubts: list[str]) -> Intake:
    totals, others = _sorted_amounts(step, doubts)
    concentration, volume, relative = (others.get(name, [None])[0] for name in ("concentration", "volume", "relative"))
    if step.only_total:
        return Intake(concentration)
    _check_restated(others, doubts, is_counted=step.count is not None)
    if totals and ("mass" in others or volume):
        step.whole_day = totals[0].quantity
    if relative and is_rate(relative) and "mass" in others:
        doubts.append("the amount may be what the infusion holds")
        return Intake(others["mass"][0], volume, relative)
    if masses := others.get("mass"):
        if step.count:
            return _counted(step, step.count, masses, doubts)
        return Intake(concentration or (None if masses[0].max else masses[0]), volume, masses[0])
    if totals and not volume:
        return _total(step, concentration, totals[0], doubts)
    if volume and step.count and step.count[0] % 1 and not step.form:  # "6 mL of 0.25 Marcaine"
        doubts.append("the dose has no unit")
        return Intake(concentration, dose=volume)
    return _multiplied(_measured(concentration, volume, relative), step.count, doubts)


def _sorted_amounts(step: Step, doubts: list[str]) -> tuple[list[Amount], dict[str, list[Quantity]]]:
    """The totals per period, and the other amounts by their dimension. Reports the doubts of each, and of the count."""
    if step.count and not 0 < step.count[0] <= (_MOST_DROPS if step.form == "drop" else MOST_UNITS_PER_INTAKE):
        doubts.append("the count is unlikely for one intake")
    totals, others = [], dict[str, list[Quantity]]()
    is_divided = step.timing.divided is not None and not any(amount.per_period for amount in step.amounts)
    for amount in step.amounts:
        if amount.doubt:
            doubts.append(amount.doubt)
        if amount.quantity.unit is None:
            doubts.append("the dose has no unit")
        if amount.per_period or (is_divided and dimension(amount.quantity) != "concentration"):
            totals.append(amount)
        else:
            others.setdefault(dimension(amount.quantity), []).append(amount.quantity)
    return totals, others


def _check_restated(amounts: dict[str, list[Quantity]], doubts: list[str], *, is_counted: bool) -> None:
    """What is said twice must agree: "5 mL (1 tsp)", and "250 mg/5 mL, 10 mL (500 mg)"."""
    repeated = (said for name, said in amounts.items() if len(said) > 1 and not (is_counted and name == "mass"))
    if any(len(set(map(comparable, said))) > 1 for said in repeated):
        doubts.append("several doses are given")
    if {"concentration", "volume", "mass"} <= amounts.keys() and amounts["concentration"][0].per:
        dose = _measured(amounts["concentration"][0], amounts["volume"][0], None).dose
        if dose and comparable(dose) != comparable(amounts["mass"][0]):
            doubts.append("the strength, the volume and the dose do not agree")


def _multiplied(intake: Intake, count: Range | None, doubts: list[str]) -> Intake:
    """Two patches give twice the rate, and two vials twice the volume."""
    if not (intake.dose and count) or count == (1, None):
        return intake
    if str(intake.dose.unit).endswith(("/kg", "/m2")) or intake.volume:
        doubts.append("the amount may be per unit or for the whole intake")
        return intake
    return Intake(intake.strength or intake.dose, dose=scaled(intake.dose, *count))


def _total(step: Step, concentration: Quantity | None, total: Amount, doubts: list[str]) -> Intake:
    if step.count and not total.per_period:  # "10 mg, 2 tablets a day in divided doses"
        masses = [own.quantity for own in step.amounts if rivals(own, total)]
        strength, _, whole, _ = _counted(step, step.count, masses, doubts)
        return Intake(strength, total=Amount(whole or total.quantity))
    if step.count not in (None, (1, None)) or (step.count and step.form != "patch"):
        doubts.append("it is unclear whether the daily amount is per unit")
    return Intake(concentration, total=total)


def _measured(concentration: Quantity | None, volume: Quantity | None, relative: Quantity | None) -> Intake:
    if not concentration:
        return Intake(volume=volume if relative else None, dose=relative or volume)
    per, content = concentration.per, replace(concentration, per=None)
    if volume and per and per.unit in MILLILITRES:
        size = MILLILITRES[str(volume.unit)] / MILLILITRES[per.unit] / (per.value or 1)
        return Intake(concentration, volume, scaled(content, volume.value * size, volume.max and volume.max * size))
    is_prefilled = per and per.value < 1  # "40 mg/0.4 mL"
    return Intake(concentration, volume, volume or relative or (content if is_prefilled else None))


def _counted(step: Step, count: Range, masses: list[Quantity], doubts: list[str]) -> Intake:
    for strength, other in permutations(masses, 2):
        if comparable(dose := scaled(strength, *count)) == comparable(other):
            return Intake(strength, dose=dose)
    if len(masses) > 1:
        doubts.append("the strength, the count and the dose do not agree")
    if step.is_whole:
        return Intake(dose=masses[-1])
    if step.restated and count != (1, None):
        doubts.append("the amount may be per unit or for the whole intake")
        return Intake(dose=masses[-1])
    return Intake(masses[0], dose=scaled(scaled(masses[0], *count), 1 + step.both_sides))
