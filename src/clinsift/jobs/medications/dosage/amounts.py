"""Reading an amount: "400-600 mg", "5/325 mg", "250 mg/5 mL", "15 mg/kg/day" or a bare number."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.order import Order
from clinsift.jobs.medications.dosage.phrase import Phrase, UnreadableError
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import MILLILITRES
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.strengths import implied_unit
from clinsift.text.characters import SOFT_HYPHEN, visible

SEVERAL_AMOUNTS = "several amounts for one ingredient"
_TWO_READINGS = "the number has more than one reading"
_RANGE_OR_PAIR = "this may be a range or two strengths"
_NO_UNIT = "?"
_VOLUMES = ("mL", "L", "[tsp_us]")
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")

_RATIO = grammar.pattern('DIGITS ":" DIGITS')
_BASIS = grammar.pattern('["/" "per"] ((size: DIGITS)? (unit: UNIT) | (other: [BASIS PERIOD]))')
_SPLIT_DECIMAL = grammar.pattern("DIGITS POINT DIGITS")
_DICTATED = grammar.pattern("dictated")
_LAB_UNIT = grammar.pattern('UNIT "/"')
_PER_UNKNOWN = grammar.pattern('"/" PLAIN')
_GROUP = Kind.DIGITS + Kind.CONTINUED


class Amount(NamedTuple):
    """`per_period` is set for "10 mg/day", which is a total and not an intake."""

    quantity: Quantity
    per_period: str | None = None
    doubt: str | None = None


def read_amount(order: Order, piece: TokenSpan) -> Amount:
    note, phrase = order.note, order.phrase(piece)
    # The "20/10 units" of a mixed insulin are two doses.
    amount = _amount(phrase, is_combination=len(order.ingredients) > 1 and set(phrase.values_of(Kind.UNIT)) != {"[iU]"})
    if amount.quantity.components:
        amount = _as_made(amount, order.english_ingredients())
    if (solvent := amount.quantity.per) and "+" in phrase.values:  # "A 8 mg + 200 mL B"
        return Amount(solvent if piece.first < order.drug.first else replace(amount.quantity, per=None))
    if _is_cut_short(note, phrase, piece.stop):
        return amount._replace(doubt="the unit could not be read in full")
    is_broken = SOFT_HYPHEN in visible(note.tokens.text_of(piece.first, piece.stop))
    if is_broken or _ends_ratio(note, piece.first) or _is_loosely_grouped(note, piece.first, piece.stop):
        return amount._replace(doubt=_TWO_READINGS)
    return amount


def is_ratio(phrase: Phrase) -> bool:
    return bool(_RATIO.fullmatch(phrase.kinds))


def _is_cut_short(note: Note, phrase: Phrase, stop: int) -> bool:
    """The "mc IU/mL" of a laboratory, or a slash and a word that we lack."""
    if _PER_UNKNOWN.match(note.kinds, stop) and phrase.has(Kind.UNIT):
        return not note.tokens.gaps[stop + 1] and note.tokens.norms[stop + 1].isalpha()
    return phrase.kinds[-1] == Kind.UNIT and bool(_LAB_UNIT.match(note.kinds, stop))


def _ends_ratio(note: Note, first: int) -> bool:
    """The "200,000 units" of "1:200,000 units"."""
    return first > 1 and is_ratio(Phrase.of(note, first - 2, first + 1)) and not note.tokens.gaps[first]


def _as_made(amount: Amount, ingredients: list[str]) -> Amount:
    """The strengths in which a combination is made give "30/500" its unit, and show "24-26 mg" to be no range."""
    quantity = amount.quantity
    unit = implied_unit(ingredients, [part.value for part in quantity.components])
    if not unit or quantity.unit not in (None, unit) or any(part.unit != quantity.unit for part in quantity.components):
        return amount
    made = replace(quantity, unit=unit, components=tuple(replace(part, unit=unit) for part in quantity.components))
    return amount._replace(quantity=made, doubt=None if amount.doubt == _RANGE_OR_PAIR else amount.doubt)


def _is_loosely_grouped(note: Note, first: int, stop: int) -> bool:
    """The "2 500 mg" that may be two tablets."""
    tokens, kinds = note.tokens, note.kinds
    at = kinds.find(_GROUP, first, stop) + 1
    is_pair = at > 0 and not kinds.startswith(Kind.CONTINUED, at + 1) and tokens.norms[at][0] != "0"
    return is_pair and (Kind.FORM in kinds[stop : stop + 2] or not tokens.is_digit_group(at))


@lru_cache(maxsize=4096)
def _amount(phrase: Phrase, *, is_combination: bool) -> Amount:
    if is_ratio(phrase):  # adrenaline 1:1000 is a gram in a litre
        grams, millilitres = phrase.numbers()
        if not millilitres:
            raise UnreadableError
        return Amount(Quantity(round(1000 * grams / millilitres, 9), "mg", per=Quantity(1.0, "mL")))
    bases = [found for found in _BASIS.finditer(phrase.kinds) if _is_basis(phrase, found)]
    head = phrase.without([found.span() for found in bases])  # each ingredient may have its own "/dose"
    quantity, per_period, doubt = _combined(_strengths(head), head.has(Kind.SLASH), is_combination)
    for found in bases:
        value = phrase.values[found.start(found.lastgroup or 0)]
        if found["unit"]:
            size = phrase.part(*found.span("size")).number() if found["size"] else 1.0
            doubt = doubt if quantity.per in (None, Quantity(size, value)) else _TWO_READINGS
            quantity = replace(quantity, per=Quantity(size, value))
        elif found["other"][0] == Kind.PERIOD and value not in ("h", "min"):
            per_period = value
        elif value != "dose" and not str(quantity.unit).endswith(f"/{value}"):
            quantity = replace(quantity, unit=f"{quantity.unit}/{value}")
    return Amount(quantity, per_period, _spelling_doubt(head) or doubt)


def _is_basis(phrase: Phrase, found: re.Match[str]) -> bool:
    """ "/kg", "/day" and "/5 mL" are what the amount is per, while "/325 mg" is another ingredient."""
    follows_unit = phrase.kinds[: found.start()].rstrip(Kind.CONTINUED).endswith((Kind.UNIT, Kind.BASIS))
    return not found["size"] or (follows_unit and phrase.values[found.start("unit")] in _VOLUMES)


def _strengths(phrase: Phrase) -> list[Quantity]:
    """Each number has the first unit that follows it. In "4 drops/day" the form stands for one."""
    strengths = []
    for found in grammar.NUMBER.finditer(phrase.kinds):
        units = phrase.part(found.end()).values_of(Kind.UNIT) or [f"{{{form}}}" for form in phrase.values_of(Kind.FORM)]
        unit = units[0] if units and units[0] != _NO_UNIT else None
        strengths.append(Quantity(phrase.part(*found.span()).number(), unit))
    if not strengths:
        raise UnreadableError
    return strengths


def _spelling_doubt(phrase: Phrase) -> str | None:
    digits = phrase.values_of(Kind.DIGITS)
    if _DICTATED.search(phrase.kinds) or any(map(_DOTTED_THOUSANDS.fullmatch, digits)):
        return _TWO_READINGS
    if _SPLIT_DECIMAL.search(phrase.kinds) or (not phrase.decimal_comma and any(map(_DECIMAL_COMMA.fullmatch, digits))):
        return "a comma was read as a decimal point"
    return None


def _combined(parts: list[Quantity], is_slashed: bool, is_combination: bool) -> Amount:
    """Several numbers are a fraction, a range or the strengths of a combination."""
    low, high = parts[0], parts[-1]
    if len(parts) == 1:
        return Amount(low)
    if len(parts) == 2 and is_slashed:
        if not is_combination and low.value == 1 < high.value <= 4:
            return Amount(Quantity(1 / high.value, high.unit), doubt="the slash was read as a fraction")
    elif len(parts) == 2 and (span := _as_range(low, high)):
        if not is_combination or low.unit in MILLILITRES:
            return Amount(span)
        if low.unit == high.unit and high.value <= 2 * low.value:
            return Amount(replace(low, components=tuple(parts)), doubt=_RANGE_OR_PAIR)
    doubt = None if is_combination else SEVERAL_AMOUNTS
    return Amount(replace(low, components=tuple(parts)), doubt=doubt)


def _as_range(low: Quantity, high: Quantity) -> Quantity | None:
    if (low.unit, high.unit) == ("mg", "g"):
        return replace(low, max=high.value * 1000)
    return replace(low, max=high.value) if low.unit == high.unit and low.value < high.value else None
