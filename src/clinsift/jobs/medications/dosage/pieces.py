"""The pieces of a drug's dosage, in text order: the grammar's hits that its linked mentions touch."""

from collections.abc import Iterator, Sequence

from clinsift.jobs.medications.dosage import grammar
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan

MENTIONS = frozenset({"dose", "frequency", "duration", "route", "form"})
_HITS = MENTIONS | {"count", "number"}
_NEXT_DOSE = grammar.pattern("PLAIN? DIGITS UNIT")
_LEADING_COUNT = grammar.pattern(
    'range (doses: "times") before([FREQUENCY COUNT_TIMES] | range "times") | number before(PERIODIC)'
)
_FREQUENCY_ENDS = (Kind.FREQUENCY, Kind.DAILY, Kind.PERIODIC, Kind.PERIOD, Kind.CONTINUED)


def pieces_of(order: Order, attributes: Sequence[TokenSpan]) -> Iterator[TokenSpan]:
    """Whole hits are yielded, so a mention that cuts "400-600 mg" short still gets it all."""
    done = 0
    for mention in attributes:
        if mention.label not in MENTIONS or done >= mention.stop > done - NEAR:
            continue
        hits = [hit for hit in order.note.hits_within(mention.first, mention.stop) if hit.label in _HITS]
        if not hits and mention.label in ("dose", "frequency"):
            order.doubts.append(f"a {mention.label} could not be read")
        for hit in hits:
            if hit.first < done:
                continue
            done = hit.stop
            if hit.label != "number":
                yield from split(order, hit)
            elif mention.label in ("dose", "duration"):
                is_length = mention.label == "duration" and order.phrase(hit).is_uk_length()
                yield from split(order, hit._replace(label="duration" if is_length else "dose"))
            else:
                order.doubts.append(f"a {mention.label} could not be read in full")


def split(order: Order, hit: TokenSpan) -> tuple[TokenSpan, ...]:
    if hit.label == "frequency" and (end := _end_of_count(order, hit)):
        return hit._replace(stop=end, label="count"), hit._replace(first=end)
    joint = _joint_of_times(order, hit) or _joint_of_change(order, hit) or _joint_of_ampoule(order, hit)
    return (hit._replace(stop=joint), hit._replace(first=joint + 1)) if joint else (hit,)


def _end_of_count(order: Order, hit: TokenSpan) -> int | None:
    """ "2 doses twice daily" and "one weekly" open with a count, while "for 2 doses" is a course."""
    found, values = _LEADING_COUNT.match(order.note.kinds, hit.first, hit.stop), order.note.values
    if not found or order.kind(hit.first - 1) in (Kind.FOR, Kind.TIMES):
        return None
    if found["doses"]:
        return found.end() if values.get(found.start("doses")) == "doses" else None
    is_one = values.get(hit.first, order.note.tokens.norms[hit.first]) == "1"
    return found.end() if is_one and values.get(found.end()) != "h" else None


def _joint_of_times(order: Order, hit: TokenSpan) -> int | None:
    """In "10 mg in the morning, at night 5 mg" and "daily, weekly dispensing" the last part goes with what follows."""
    kinds = order.note.kinds
    comma = kinds.rfind(Kind.AND, hit.first, hit.stop)
    if hit.label != "frequency" or comma <= 0:
        return None
    is_other = order.says("supplied", hit.stop) or order.says("other_activities", hit.stop)
    is_period = kinds[comma + 1] in (Kind.DAILY, Kind.PERIODIC)
    return comma if (is_other and is_period) or _NEXT_DOSE.match(kinds, hit.stop) else None


def _joint_of_ampoule(order: Order, hit: TokenSpan) -> int | None:
    """ "25% - 10 mL" is a concentration and a volume."""
    joint = order.note.kinds.find(Kind.UNIT + Kind.RANGE, hit.first, hit.stop) + 1
    return joint if joint and order.phrase(hit).values_of(Kind.UNIT) == ["%", "mL"] else None


def _joint_of_change(order: Order, hit: TokenSpan) -> int | None:
    """A change "from 10 to 20 mg" is two doses, where "10 to 20 mg" alone is a range."""
    joint = next((i for i in range(hit.first + 1, hit.stop) if order.says("new_dose", i)), None)
    is_two_frequencies = joint and hit.label == "frequency" and order.kind(joint - 1) in _FREQUENCY_ENDS
    if not joint or not (hit.label in ("dose", "count") or is_two_frequencies):
        return None
    norms, lead = order.note.tokens.norms, hit.first - 1
    is_range_changed_to = norms[lead : hit.first] == [norms[joint]] or order.says("step_size", lead)
    before = order.words(min(order.drug.first, hit.first) - NEAR, joint)
    is_changing = order.status == "changed" and before.say("change")
    return joint if order.says("old_dose", lead) or (is_changing and not is_range_changed_to) else None
