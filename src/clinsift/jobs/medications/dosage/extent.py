"""Accounting for the whole of an order, whatever the tagger and the linker made of it.

An order runs on from its drug through the words that only join its parts. A hit that is reached in this way is one of
its pieces. A number, unit or timing word that stands a little further off, or that no hit covers, is a doubt.
"""

from collections.abc import Sequence, Set
from itertools import filterfalse

from clinsift.jobs.medications.dosage import asides, grammar, leftovers
from clinsift.jobs.medications.dosage.asides import BEFORE_TAKING
from clinsift.jobs.medications.dosage.lead_ins import Reach
from clinsift.jobs.medications.dosage.leftovers import DOSING, NUMBER_LEFT
from clinsift.jobs.medications.dosage.order import NEAR, Order
from clinsift.jobs.medications.dosage.pieces import MENTIONS, split
from clinsift.jobs.medications.note import DRUG_HITS
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.sentences import line_breaks

# How many other words may stand between an order and something that it may still be about.
_REACH = {"dose": 12, "count": 12, "frequency": 2, "duration": 1, "number": 0}
_WORD_REACH, _LIMIT_REACH, _FAR = 2, 5, 1000
_NOT_OWN = "a dose or frequency may belong to something else"
_TIME_OF_NEXT = grammar.pattern('"and" time_of_day DRUG')
_ADDED_TO = grammar.pattern('DRUG "at" (amount basis? "of"?)?')
_CONTENT_THEN_TIMING = grammar.pattern('"(" amount DRUG ")" frequency_part')  # "(65 mg iron) daily"


class Extent:
    """`own` are the mentions of this drug and of its attributes. `claimed` holds their tokens and other drugs'."""

    def __init__(self, order: Order, own: Sequence[TokenSpan], claimed: Set[int], reach: Reach) -> None:
        self._order, self._note, self._claimed, self._reach = order, order.note, claimed, reach
        self._own = {token: span.label for span in own for token in range(span.first, span.stop)}
        self._parts: dict[int, TokenSpan] = {}
        self._edge = 0  # the token after the order's last part so far
        self._gap = 0  # the words since then that have nothing to do with it
        self._is_shared = False  # the dosages of "A and B" may all follow B

    def completed(self, pieces: list[TokenSpan]) -> list[TokenSpan]:
        """Return the pieces with those that the order runs on into, and report what is left over."""
        note, drug = self._note, self._order.drug
        opening = max(note.sentence_bounds(drug.first)[0], self._reach.first)
        first = min([drug.first, *(piece.first for piece in pieces if piece.first >= opening)])
        last = max(drug.stop, pieces[-1].stop if pieces else 0)
        closing = note.sentence_bounds(last - 1)[1]
        self._parts = {piece.first: piece for piece in pieces}
        self._look_back(first, opening)
        stop = note.sentence_bounds(closing)[1] if self._runs_past(closing) else closing
        self._walk(first, last, min(stop, self._reach.stop))
        found = list[TokenSpan]()
        for piece in self._reach.cut(sorted(self._parts.values())):
            found += (piece,) if piece in pieces else split(self._order, piece)
        self._check_owner(found)
        if self._is_shared and self._order.words(last, closing).say("in_turn"):
            self._order.doubts.append(NUMBER_LEFT)
        return found

    def opening(self, piece: TokenSpan) -> int:
        """The first token that may bear on the first piece: the words about another drug do not."""
        first = max(self._note.sentence_bounds(piece.first)[0], self._reach.first)
        claimed = filter(self._claimed.__contains__, range(piece.first - 1, first - 1, -1))
        after_other = next(filterfalse(self._own.__contains__, claimed), first - 1) + 1
        joint = self._note.kinds.find(Kind.AND, after_other, piece.first) if after_other > first else -1
        return max(after_other, joint + 1)

    def _is_anothers(self, token: int) -> bool:
        return token in self._claimed and token not in self._own

    def _after_dot(self, part: TokenSpan) -> int:
        """The token after a stop that ends the part but no sentence: "q.6. p.r.n.", "сусп. 200 мг". Otherwise 0."""
        tokens = self._note.tokens
        at = part.stop + (tokens.norms[part.stop - 1] != ".")
        if at >= len(tokens) or tokens.norms[at - 1] != "." or tokens.gaps[at] != " ":
            return 0
        word = tokens.text_of(at, at + 1)
        is_dotted = word.islower() and "." in tokens.norms[part.first : at - 1]
        return at if is_dotted or (part.label in ("form", "route") and not word.istitle()) else 0

    def _runs_past(self, closing: int) -> bool:
        """Whether the next sentence goes on with the order, or gives its maximum or the frequency that it lacks."""
        note, parts = self._note, self._parts
        if not parts or closing == len(note.kinds) or line_breaks(note.tokens.gaps[closing]) > 1:
            return False
        if self._after_dot(parts[max(parts)]) == closing:
            return True
        stop = note.sentence_bounds(closing)[1]
        if Kind.DRUG in note.kinds[closing:stop].partition(Kind.AND)[0]:
            return False
        is_untimed = all(part.label != "frequency" for part in parts.values())
        is_timing = is_untimed and [hit.label for hit in note.hits_within(closing, closing + 1)] == ["frequency"]
        return is_timing or asides.is_limit(self._order.words(closing, min(closing + NEAR, stop)))

    def _walk(self, at: int, last: int, stop: int) -> None:
        parts, hits = self._parts, {hit.first: hit for hit in self._note.hits_within(at, stop)}
        self._edge, is_unbroken = at, at == self._order.drug.first
        last_dosing = max((hit.stop for hit in hits.values() if hit.label in DOSING), default=0)
        while at < stop and (at < last or self._gap <= (_FAR - 1 if at < last_dosing else _WORD_REACH)):
            hit = hits.get(at)
            if hit and at not in parts and self._is_piece(hit):
                parts[at] = hit._replace(label="dose") if hit.label == "number" else hit
            if at in parts or self._is_passed_over(at, hit):
                self._gap, self._edge = 0, max(self._after_dot(parts[at]), parts[at].stop) if at in parts else at + 1
                self._order.settled.update(range(at, self._edge) if is_unbroken else ())
                at = self._edge
            else:
                self._gap += self._distance(at, hit, is_inside=at < last and self._edge > self._order.drug.stop)
                at, is_unbroken = hit.stop if hit else at + 1, is_unbroken and not (self._gap or self._is_shared)

    def _is_passed_over(self, at: int, hit: TokenSpan | None) -> bool:
        """Whether this token is in one of the drug's names, reasons or dates. A reason may hide some dosage."""
        label = self._own.get(at)
        if label == "reason" and hit and hit.label == "number":  # "for a temperature over 38"
            return self._own.get(at - 1) == label and not BEFORE_TAKING.match(self._note.kinds, hit.stop)
        if label == "reason":
            is_misspelt = self._order.vocabulary.is_misspelt
            return hit.label not in DOSING if hit else not is_misspelt(self._note.tokens.words[at])
        return label is not None and label not in MENTIONS

    def _is_piece(self, hit: TokenSpan) -> bool:
        order, kinds = self._order, self._note.kinds
        if hit.label not in DOSING or self._is_shared or any(map(self._is_anothers, range(hit.first, hit.stop))):
            return False
        lead = order.words(self._edge, hit.first)
        if asides.is_limit(lead):
            return self._gap <= _LIMIT_REACH and (
                hit.label != "number" or bool(asides.IN_PERIOD.match(kinds, hit.stop))
            )
        if self._gap:
            return False
        if hit.label == "number":
            following = hit.stop + (order.kind(hit.stop) == Kind.PLAIN and order.joins(hit.stop))
            return bool(BEFORE_TAKING.match(kinds, following) or (self._parts and order.phrase(hit).is_uk_length()))
        if hit.label == "duration":
            is_placed = order.kind(hit.first - 1) in (Kind.LEAD, Kind.OTHER) and not lead.say("delays", 1)
            return bool(self._parts) and not is_placed  # "on the other six days"
        return bool(self._parts) or not lead or (hit.label == "dose" and not lead.say("adding"))

    def _distance(self, at: int, hit: TokenSpan | None, *, is_inside: bool) -> int:
        """How much further from the order this token, or the hit that it starts, takes us."""
        order = self._order
        if hit and hit.label in DRUG_HITS:
            return self._pass_drug(at)
        if self._is_anothers(at):
            if self._parts and self._gap <= _WORD_REACH and self._is_cut_short(at):
                order.doubts.append("the order runs on into a word that was not read")
            return _FAR
        if hit:
            return self._pass_hit(hit, is_inside)
        if order.kind(at) != Kind.CONTINUED and (order.says("other_activities", at) or order.says("not_medicine", at)):
            return _FAR
        if self._parts and self._gap <= _WORD_REACH and (doubt := leftovers.doubt_of(order, at)):
            order.doubts.append(doubt)
        return not leftovers.is_joining(order, at)

    def _is_cut_short(self, at: int) -> bool:
        """Whether what was given to another drug may be the rest of this order: the tagger takes a slip for a name."""
        order, kinds, words = self._order, self._note.kinds, self._note.tokens.words
        is_parted = self._gap or Kind.AND in kinds[self._edge : at] or order.words(self._edge, at).say("clause_joints")
        stop = min(self._note.sentence_bounds(at)[1], at + 2 * NEAR)
        ahead = range(at, at + len(kinds[at:stop].partition(Kind.DRUG)[0]))
        names = [words[i] for i in ahead if kinds[i] == Kind.PLAIN and i in self._claimed and words[i] not in ",;:.()"]
        return bool(names) and (not is_parted or any(map(order.vocabulary.is_misspelt, names)))

    def _pass_drug(self, at: int) -> int:
        if not self._is_anothers(at) and self._order.is_same_drug(at):
            return 0
        self._is_shared = not (self._gap or self._parts)
        return 0 if self._is_shared else _FAR

    def _pass_hit(self, hit: TokenSpan, is_inside: bool) -> int:
        order, gap = self._order, self._gap
        if hit.label not in DOSING:
            return _FAR if hit.label == "lab" else 0
        if asides.is_about_something_else(order, hit, order.words(self._edge, hit.first)):
            return _FAR if asides.counts_other_things(order, hit) else 0
        if order.phrase(hit).values == ("intakes",):  # "прием" alone says nothing
            return 1
        if gap and (self._is_shared or asides.is_per_litre(order, hit)):
            return _FAR
        is_timing = hit.label in ("frequency", "duration")
        if gap <= max(_REACH[hit.label], _WORD_REACH * is_inside) and (self._parts or not is_timing):
            order.doubts.append(leftovers.TIMING_LEFT if is_timing else NUMBER_LEFT)
        return 1

    def _look_back(self, first: int, opening: int) -> None:
        """Check what stands just before the order: the "two" of "two of the 500 mg tablets"."""
        order, kinds, at = self._order, self._note.kinds, first - 1
        is_led = first < order.drug.first
        links = (Kind.CONTINUED, Kind.FORM, Kind.ROUTE, *[Kind.AND] * is_led)
        while at >= opening and (kinds[at] in links or order.says("part_links", at)):
            at -= 1
        if at < opening or at in self._claimed:
            return
        for hit in (hits := self._note.hits_within(at, at + 1)):
            is_amount = hit.label in ("dose", "count", "number")
            if is_amount and not asides.is_about_something_else(order, hit, order.words(opening, hit.first)):
                order.doubts.append(NUMBER_LEFT)
        if is_led and not hits and (doubt := leftovers.doubt_of(order, at)):
            order.doubts.append(doubt)

    def _check_owner(self, pieces: list[TokenSpan]) -> None:
        """In "aspirin and clopidogrel 75 mg" the amount cannot be read for both."""
        drug, kinds = self._order.drug, self._note.kinds
        is_untimed = pieces and pieces[-1].label != "frequency"
        if any(map(self._times_next_drug, pieces)) or (
            is_untimed and _CONTENT_THEN_TIMING.match(kinds, pieces[-1].stop)
        ):
            self._order.doubts.append(_NOT_OWN)
        for piece in (piece for piece in pieces if piece.label in ("dose", "count")):
            first, stop = min(piece.stop, drug.stop), max(piece.first, drug.first)
            between = range(first, stop) if Kind.DRUG in kinds[first:stop] else ()
            others = (at for at in between if kinds[at] == Kind.DRUG and self._is_anothers(at))
            is_in_other_clause = piece.stop < drug.first - NEAR and Kind.AND in kinds[first:stop]
            if is_in_other_clause or not all(map(self._order.is_same_drug, others)) or self._is_fluids(piece):
                self._order.doubts.append(_NOT_OWN)

    def _times_next_drug(self, piece: TokenSpan) -> bool:
        """The evening of "A in the morning, in the evening B"."""
        found = _TIME_OF_NEXT.search(self._note.kinds, max(piece.first - 1, 0), piece.stop + 1)
        if not found or (piece.stop <= self._order.drug.first and found.start() < piece.first):
            return False
        return self._note.tokens.norms[found.start()] == "," and self._note.tokens.gaps[piece.stop] == " "

    def _is_fluids(self, piece: TokenSpan) -> bool:
        """In "saline with 20 mEq of potassium at 100 mL/h" the rate is that of the saline."""
        first = self._order.drug.first
        kinds, reach = self._note.kinds, max(first - 3 * NEAR, 0)
        is_rate = Kind.DRUG in kinds[reach:first] and {"mL", "h"}.issubset(self._order.phrase(piece).values)
        return is_rate and any(found.end() == first for found in _ADDED_TO.finditer(kinds, reach, first))
