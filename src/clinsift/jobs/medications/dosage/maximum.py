"""Amounts for a whole day that stand beside a schedule: "max 4 g per day", "takes 4 tablets a day"."""

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.amounts import read_amount
from clinsift.jobs.medications.dosage.order import NEAR
from clinsift.jobs.medications.dosage.phrase import Phrase
from clinsift.jobs.medications.dosage.steps import Draft
from clinsift.jobs.medications.dosage.timing import read_timing
from clinsift.jobs.medications.dosage.types import Quantity
from clinsift.jobs.medications.dosage.units import DOSES
from clinsift.jobs.medications.dosage.vocabulary import Words
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

_COUNTS = (Kind.TIMES, Kind.COUNT_TIMES, Kind.FREQUENCY)

IN_PERIOD = grammar.pattern(
    '(form: [FORM BASIS])? PLAIN? (period: ["a" "per" "/" "at" "every"]* PLAIN? range? "to"? [PERIOD DAILY])'
)


def day_amount(draft: Draft, piece: TokenSpan, lead: Words) -> Quantity | None:
    """Read a piece that is said to be for a day, with the words that say so. A count's unit is like "{tablet}"."""
    order = draft.order
    note, phrase = order.note, order.phrase(piece)
    found = IN_PERIOD.match(note.kinds, piece.stop, note.sentence_bounds(piece.first)[1])
    if found and not _is_day(Phrase.of(note, *found.span("period"))):
        return None
    is_said = found is not None or lead.say("per_day", NEAR)
    if piece.label == "frequency":
        timing = read_timing(phrase)
        frequency = timing.frequency
        if frequency and (frequency.period, frequency.unit) in ((1, "d"), (24, "h")) and phrase.has(*_COUNTS):
            return Quantity(frequency.times, DOSES, frequency.times_max)
        quantity = Quantity(timing.times, DOSES) if timing.times else None
    elif phrase.has(Kind.UNIT, Kind.PERIOD):
        amount = read_amount(order, piece)
        quantity, is_said = None if amount.doubt else amount.quantity, is_said or amount.per_period == "d"
        if quantity and not quantity.unit and not quantity.components:  # "max 8/day"
            quantity = Quantity(quantity.value, "{unit}", quantity.max)
    else:
        low, high = phrase.as_count()
        is_form = order.kind(piece.stop) in (Kind.FORM, Kind.BASIS)
        quantity = Quantity(low, f"{{{note.values[piece.stop].split()[-1] if is_form else 'unit'}}}", high)
    if quantity and is_said:
        draft.read_to = found.end() if found else piece.stop
    return quantity if is_said else None


def _is_day(period: Phrase) -> bool:
    return (period.numbers() or [1], period.values_of(Kind.PERIOD, Kind.DAILY)) in (([1], ["d"]), ([24], ["h"]))
