"""The arithmetic of a regimen: strength times count, concentrations, and daily doses."""

from collections.abc import Sequence
from dataclasses import replace

from clinsift.jobs.medications.dosage.steps import Step
from clinsift.jobs.medications.dosage.values import WEEK, Amount, Timing
from clinsift.jobs.medications.records import Dosage, Frequency, Quantity

_MILLILITRES = {"mL": 1, "L": 1000, "[tsp_us]": 5, "[tbs_us]": 15, "[foz_us]": 30}
_MILLIGRAMS = {"ng": 1e-6, "ug": 1e-3, "mg": 1, "g": 1000}
_HOURS = {"min": 1 / 60, "h": 1, "d": 24}
MOST_UNITS_PER_INTAKE = 12


def rivals(one: Amount, other: Amount) -> bool:
    """Whether two amounts cannot both describe one intake, as a concentration and a volume can."""
    return _kind(one.quantity) == _kind(other.quantity)


def _kind(quantity: Quantity) -> str:
    unit = quantity.unit or ""
    if quantity.per or unit == "%":
        return "concentration"
    if unit.startswith("{"):
        return "count"
    return "volume" if unit in _MILLILITRES else "relative" if "/" in unit else "mass"


def scaled(quantity: Quantity, low: float, high: float | None = None) -> Quantity:
    top = round((quantity.max or quantity.value) * (high or low), 9) if quantity.max or high else None
    parts = tuple(scaled(part, low, high) for part in quantity.components)
    return Quantity(round(quantity.value * low, 9), quantity.unit, top, quantity.per, parts)


def comparable(quantity: Quantity) -> tuple[object, ...]:
    """Equal for equal amounts, whether written as 1 g or as 1000 mg."""
    factor = _MILLIGRAMS.get(quantity.unit or "", 1)
    unit = "mg" if quantity.unit in _MILLIGRAMS else quantity.unit
    return round(quantity.value * factor, 9), quantity.max and round(quantity.max * factor, 9), unit


def to_dosage(steps: Sequence[Step], doubts: list[str]) -> tuple[Dosage, ...]:
    named_days = {day for step in steps for day in step.timing.weekdays}
    dosages: list[Dosage] = []
    for position, step in enumerate(steps):
        timing = step.timing
        days = set(WEEK) - named_days if timing.other_days else set(timing.weekdays)
        weekdays, when = tuple(day for day in WEEK if day in days), tuple(dict.fromkeys(timing.when))
        frequency = _frequency(timing, weekdays, when, doubts)
        strength, volume, dose, total = _intake(step, doubts)
        if total and total.per_period in (None, "d"):
            intakes = timing.divided or (per_day[0] if (per_day := _per_day(frequency)) and not per_day[1] else None)
            if timing.divided:
                frequency = frequency if frequency and frequency.times > 1 else Frequency(timing.divided, 1, "d")
            dose = scaled(total.quantity, 1 / intakes) if intakes else None
            if intakes and intakes > 1 and timing.divided is None:
                doubts.append("a daily amount was divided among the intakes")
            if timing.divided == 0 and intakes == 1:
                dose = frequency = None
            daily: Quantity | None = total.quantity
        elif total:
            dose, frequency, daily = total.quantity, frequency or Frequency(1, 1, str(total.per_period)), None
            doubts.append("the amount is per week or month, and may be split")
        else:
            per_day = None if weekdays or timing.doubt or step.open_daily else _per_day(frequency)
            daily = scaled(dose, *per_day) if dose and per_day else None
        if timing.loose and len(when) > 1 and dose and not total and step.count is None:
            doubts.append("the amount may be for the day or for each time")
        if step.concurrent and position and not (when or weekdays or timing.as_needed):
            doubts.append("several doses are given")
        if (
            step.concurrent
            and position
            and when
            and (earlier := dosages[-1]).when
            and earlier.frequency
            and earlier.frequency.times > len(earlier.when) + 2 * ("meals" in earlier.when)
        ):
            doubts.append("the times of day may restate the frequency")
            dosages[-1] = replace(earlier, daily_dose=None)
        routes = tuple(dict.fromkeys(step.routes))
        dosages.append(
            Dosage(
                strength=strength,
                count=step.count[0] if step.count and not total else None,
                count_max=step.count[1] if step.count and not total else None,
                volume=volume,
                dose=dose,
                form=step.form,
                route=routes[0] if routes else None,
                other_routes=routes[1:],
                frequency=frequency,
                when=when,
                weekdays=weekdays,
                single_dose=timing.single and not frequency,
                duration=step.duration,
                as_needed=timing.as_needed,
                daily_dose=None if timing.as_needed else daily,
                sequence=dosages[-1].sequence + (not step.concurrent) if dosages else 1,
            )
        )
    return tuple(dosages)


def daily_total(dosage: Sequence[Dosage]) -> Quantity | None:
    """The day's amount under the first step of a regimen, summed over the steps that run beside it."""
    amounts = [step.daily_dose for step in dosage if step.sequence == 1]
    if len(amounts) < 2:
        return amounts[0] if amounts else None
    known = [amount for amount in amounts if amount and not (amount.max or amount.components)]
    timed = all(step.when for step in dosage[1:] if step.sequence == 1)
    if not timed or len(known) < len(amounts) or len({amount.unit for amount in known}) > 1:
        return None
    return Quantity(round(sum(amount.value for amount in known), 9), known[0].unit)


def _frequency(timing: Timing, weekdays: tuple[str, ...], when: tuple[str, ...], doubts: list[str]) -> Frequency | None:
    if timing.doubt:
        doubts.append(timing.doubt)
    frequency = timing.frequency
    daily_times = len(when) + 2 * ("meals" in when)
    if weekdays and (frequency is None or frequency.unit == "d"):
        return Frequency(len(weekdays) * (frequency.times if frequency else daily_times or 1), 1, "wk")
    if (
        when
        and not timing.single
        and (frequency is None or (frequency == Frequency(1, 1, "d") and "meals" not in when))
    ):
        return Frequency(daily_times, 1, "d")
    if frequency and frequency.unit == "d" and frequency.times == 3 and when == ("meals", "night"):
        return replace(frequency, times=4)
    if frequency and frequency.times > 1 and when == ("night",):
        doubts.append("a bedtime dose may be extra to the frequency")
    return frequency


def _per_day(frequency: Frequency | None) -> tuple[float, float | None] | None:
    """Intakes a day, least and most. A drug taken less often than daily has no daily dose."""
    if frequency is None or frequency.unit not in _HOURS:
        return None
    shortest, longest = (
        _HOURS[frequency.unit] * period for period in (frequency.period, frequency.period_max or frequency.period)
    )
    if longest > 24:
        return None
    least, most = frequency.times * 24 / longest, (frequency.times_max or frequency.times) * 24 / shortest
    return least, most if most != least else None


def _intake(step: Step, doubts: list[str]) -> tuple[Quantity | None, Quantity | None, Quantity | None, Amount | None]:
    """Return the strength, the volume, the amount per intake, and a total per period if one stands in its place."""
    doubts += [amount.doubt for amount in step.amounts if amount.doubt]
    if any(amount.quantity.unit is None and not amount.quantity.components for amount in step.amounts):
        doubts.append("the dose has no unit")
    totals = [amount for amount in step.amounts if amount.per_period or step.timing.divided is not None]
    kinds: dict[str, list[Quantity]] = {}
    for amount in step.amounts:
        if amount not in totals:
            kinds.setdefault(_kind(amount.quantity), []).append(amount.quantity)
    concentration, volume, relative = (kinds.get(kind, [None])[0] for kind in ("concentration", "volume", "relative"))
    masses = kinds.get("mass", [])
    if step.only_total:
        return concentration, None, None, None
    if totals and not (masses or volume):
        if step.count and not totals[0].per_period:  # "10 mg, 2 tablets a day in divided doses"
            return totals[0].quantity, None, None, Amount(scaled(totals[0].quantity, *step.count))
        if step.count:
            doubts.append("it is unclear whether the daily amount is per unit")
        return concentration, None, None, totals[0]
    if concentration and not masses:
        if volume and concentration.per and concentration.per.unit in _MILLILITRES:
            size = (
                _MILLILITRES[str(volume.unit)] / _MILLILITRES[concentration.per.unit] / (concentration.per.value or 1)
            )
            amount_in = scaled(replace(concentration, per=None), volume.value * size, volume.max and volume.max * size)
            return concentration, volume, amount_in, None
        prefilled = concentration.per and concentration.per.value < 1 and not (volume or relative)  # "40 mg/0.4 mL"
        return concentration, volume, replace(concentration, per=None) if prefilled else volume or relative, None
    if not masses:
        return None, None, scaled(volume, *step.count) if volume and step.count else relative or volume, None
    if step.count is None:
        if len({comparable(mass) for mass in masses}) > 1:
            doubts.append("several doses are given")
        return concentration or (None if masses[0].max else masses[0]), volume, masses[0], None
    return _counted(step, step.count, masses, doubts)


def _counted(
    step: Step, count: tuple[float, float | None], masses: list[Quantity], doubts: list[str]
) -> tuple[Quantity | None, None, Quantity, None]:
    if count[0] > MOST_UNITS_PER_INTAKE or not count[0]:
        doubts.append("the count is unlikely for one intake")
    for strength in masses:
        dose = scaled(strength, *count)
        if any(other is not strength and comparable(other) == comparable(dose) for other in masses):
            return strength, None, dose, None
    if len(masses) > 1:
        doubts.append("the strength, the count and the dose do not agree")
    if step.restated and count != (1, None):
        doubts.append("the amount may be per unit or for the whole intake")
        return None, None, masses[-1], None
    return masses[0], None, scaled(scaled(masses[0], *count), 1 + step.both_sides), None
