"""Sums with quantities."""

from clinsift.jobs.medications.dosage.types import Frequency, Quantity

DOSES = "{dose}"
MILLILITRES = {"mL": 1, "L": 1000, "[tsp_us]": 5, "[tbs_us]": 15, "[foz_us]": 30}
HOURS = {"min": 1 / 60, "h": 1, "d": 24, "wk": 168, "mo": 730, "a": 8766}
_MILLIGRAMS = {"ng": 1e-6, "ug": 1e-3, "mg": 1, "g": 1000}


def scaled(quantity: Quantity, low: float, high: float | None = None) -> Quantity:
    top = round((quantity.max or quantity.value) * (high or low), 9) if quantity.max or high else None
    parts = tuple(scaled(part, low, high) for part in quantity.components)
    return Quantity(round(quantity.value * low, 9), quantity.unit, top, quantity.per, parts)


def comparable(quantity: Quantity) -> tuple[float, float | None, str | None]:
    """Equal for equal amounts, whether written as 1 g or as 1000 mg."""
    factor = _MILLIGRAMS.get(quantity.unit or "") or MILLILITRES.get(quantity.unit or "", 1)
    unit = "mg" if quantity.unit in _MILLIGRAMS else "mL" if quantity.unit in MILLILITRES else quantity.unit
    return round(quantity.value * factor, 9), quantity.max and round(quantity.max * factor, 9), unit


def dimension(quantity: Quantity) -> str:
    unit = quantity.unit or ""
    if quantity.per or unit == "%":
        return "concentration"
    if unit.startswith("{"):
        return "count"
    return "volume" if unit in MILLILITRES else "relative" if "/" in unit else "mass"


def is_mass(quantity: Quantity) -> bool:
    """Whether this is an amount of the drug itself, which may be a tablet's strength."""
    return dimension(quantity) == "mass"


def is_rate(quantity: Quantity) -> bool:
    return str(quantity.unit).endswith(("/h", "/min"))


def per_day(frequency: Frequency | None) -> tuple[float, float | None] | None:
    """Intakes a day, least and most. A drug taken less often than daily has no daily dose."""
    if frequency is None:
        return None
    hours = HOURS[frequency.unit]
    shortest, longest = hours * frequency.period, hours * (frequency.period_max or frequency.period)
    least, most = frequency.times * 24 / longest, (frequency.times_max or frequency.times) * 24 / shortest
    return (least, most if most != least else None) if longest <= 24 else None
