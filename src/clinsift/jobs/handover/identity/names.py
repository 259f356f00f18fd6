"""Where a person's name starts and stops, with or without capitals."""

from collections.abc import Iterator, Set

from clinsift.jobs.handover.words.transcript import COMMA, JOINED, STOP, Transcript

_MOST_WORDS = 5
_NAMED_THINGS = ("oxygen", "device", "measure", "test", "risk", "skin")

# How a word looks: no name, an ordinary word that may be one, or a name.
_NO, _MAYBE, _YES = range(3)


class NameReader:
    """`taken` holds the words that already have another meaning."""

    def __init__(self, said: Transcript, taken: Set[int]) -> None:
        self.said, self.taken, self.words = said, taken, said.vocabulary.words

    def is_name(self, at: int) -> bool:
        return self._look(at) == _YES

    def run_from(self, first: int, *, anchored: bool, titled: bool = False, most: int = _MOST_WORDS) -> int:
        """Return where the name that starts here stops. Only an `anchored` name may start with an ordinary word."""
        if not titled and self._is_inverted(first):
            return first + 2
        stop = first
        while stop < first + most and self._continues(first, stop, titled):
            stop += 1
        looks = [self._look(at) for at in range(first, stop)]
        is_plain = _YES in looks and (anchored or looks[0] == _YES or len(looks) > 1)
        return stop if is_plain or titled else first

    def _continues(self, first: int, at: int, titled: bool) -> bool:
        said, look = self.said, self._look(at)
        if (at > first and not said.runs_on(at)) or (look == _NO and not self._is_link(at)):
            return False
        if look != _MAYBE or at == first or said.marks[at] == JOINED or self._is_link(at) or self._is_link(at - 1):
            return True
        # An ordinary word continues a name only where the name then plainly ends.
        if titled and not said.says(first, "given"):
            return False
        return (at == first + 1 and not said.cased) or self._closes(at + 1, firmly=at > first + 1)

    def run_to(self, stop: int) -> int:
        """Return where the name that stops here starts, or `stop` if there is none."""
        said, first = self.said, stop
        if stop > 1 and self._is_inverted(stop - 2):
            return stop - 2
        while first > max(stop - _MOST_WORDS, 0) and (first == stop or said.runs_on(first)):
            if self._look(first - 1) == _NO and not (first < stop and self._is_link(first - 1)):
                break
            first -= 1
        while first < stop and not self.is_name(first) and not (stop - first > 1 and self._opens_name(first)):
            first += 1
        is_lone = stop - first == 1 and first > 0 and said.marks[first] != STOP
        return stop if is_lone and not said.says(first, "names") else first

    def doctor_stop(self, first: int, stop: int) -> int:
        """Without punctuation, "under Dr Lee Mary Ward" runs on into the patient's name."""
        said = self.said
        if said.cased and (not said.runs_on(stop) or (stop - first < 4 and said.words[stop - 1].istitle())):
            return stop
        end = first + (len(said.norms[first]) == 1 or said.says(first, "given"))
        if end > first and stop - first == 3 and said.says(end, "given"):
            end = first
        end += end + 2 < stop and self._is_link(end + 1)
        while end + 1 < stop and (self._is_link(end) or said.marks[end + 1] == JOINED):
            end += 1
        return stop if stop == end + 2 and self.is_name(end + 1) else min(end + 1, stop)

    def full_name_starts(self) -> Iterator[int]:
        """Yield where a name opens a sentence, or two names are followed by an age or an admission."""
        said, names = self.said, self.words["names"]
        for at in [at for at, norm in enumerate(said.norms) if norm in names or not said.runs_on(at)]:
            if said.norms[at] not in names:
                if self._is_listed_with_age(at):
                    yield at
            elif (self.is_name(at) and not self.is_name(at - 1)) or said.marks[at] == STOP:
                stop = self.run_from(at, anchored=False)
                is_introduced = "admitted>" in said.concepts[stop : stop + 3] or self._closes(stop, firmly=True)
                is_placed = stop > at and said.says(at, "given") and said.opens_phrase(stop, "lying")
                is_subject = (said.marks[at] == STOP or said.says(at - 1, "in_turn")) and self._has_predicate(stop)
                if is_placed or (stop > at + 1 and (is_subject or is_introduced)):
                    yield at

    def _has_predicate(self, at: int) -> bool:
        """ "Hester Davis done" is a scale."""
        return self.said.next_concept(at) not in ("done>", "workup") or self.said.says(at, "patient_verbs")

    def is_thing(self, first: int, stop: int, *, anchored: bool) -> bool:
        """Devices and scales bear people's names: "a Venturi mask", "on Hudson", "Jackson Pratt drain"."""
        said, is_listed = self.said, self.said.says_any(first, stop, "names")
        if said.runs_on(first) and (said.says(first - 1, "articles") or said.says(first - 1, "the")):
            return not anchored or stop - first == 1 or not is_listed
        if said.next_concept(stop) in _NAMED_THINGS or said.goes_on_with(stop, "named_things"):
            return not anchored or (said.cased and stop - first == 1)
        if said.cased and not is_listed and not anchored and said.words[first].islower():
            return True
        return stop - first == 1 and not anchored and not said.says(first, "given") and self._is_unannounced(first)

    def _is_unannounced(self, at: int) -> bool:
        """Whether nothing around a lone word says that it is a name."""
        said, stop = self.said, at + 1
        is_announced = self._closes(stop, firmly=True) or said.says_before(at, 4, "name_words")
        is_placed = said.opens_phrase(stop, "lying") or "admitted>" in said.concepts[stop : stop + 3]
        return not is_announced and (said.says(at - 1, "before_thing") or not (said.says(at, "names") or is_placed))

    def is_lone_initial(self, at: int) -> bool:
        """The J of "Mrs J"."""
        said = self.said
        return len(said.norm(at)) == 1 and said.cased and said.words[at].isupper() and said.runs_on(at)

    def may_be_inverted(self, first: int, stop: int) -> bool:
        """Whether this is "smith john", with no comma or capitals to show the order."""
        said = self.said
        if stop - first != 2 or is_last_name_first(said, first, stop):
            return False
        is_short_form = len(said.norms[first]) < 4 and not said.says(first, "last")  # "Jo Lee"
        return not is_short_form and not said.says(first, "given") and said.says(first + 1, "given")

    def _is_inverted(self, at: int) -> bool:
        """Whether a name such as "Smith, John" starts here."""
        said = self.said
        if said.mark(at + 1) != COMMA or not said.cased or not self.is_name(at + 1):
            return False
        in_capitals, opens = said.words[at].isupper(), said.opens_line(at) or said.norm(at - 1).isdecimal()
        is_name = self.is_name(at) or (in_capitals and self._look(at) == _MAYBE and opens)
        is_alone = not said.runs_on(at + 2) or self._closes(at + 2, firmly=True)
        return is_name and is_alone and (in_capitals or not said.says(at, "given")) and said.says(at + 1, "given")

    def _is_listed_with_age(self, at: int) -> bool:
        """Two unfamiliar words with capitals are a name before a bare number: "Xiomara Quispe, 44"."""
        said = self.said
        if not (said.norm(at + 2).isdecimal() and said.runs_on(at + 1) and self.is_name(at + 1)):
            return False
        is_quantity = said.goes_on_with(at + 3, "units") and not said.cue(at + 3, "years", "years_old")
        has_capitals = said.words[at].istitle() and said.words[at + 1].istitle()
        is_name = self._look(at) != _NO and (said.says(at + 1, "names") or self._is_unfamiliar(at + 1))
        return has_capitals and is_name and not is_quantity and said.marks[at + 2] != STOP

    def _opens_name(self, at: int) -> bool:
        """An ordinary word may do so at the start of an introduction, or of a sentence that goes on with a name."""
        said = self.said
        opens_item = at == 0 or (said.norms[at - 1].isdecimal() and said.opens_line(at - 1))
        return opens_item or (said.marks[at] == STOP and self.is_name(at + 1))

    def _closes(self, at: int, *, firmly: bool = False) -> bool:
        """Whether a name would end here: before another detail or, unless it must do so `firmly`, at any pause."""
        said = self.said
        if at in self.taken or said.is_number(at):
            return True
        return not firmly and (not said.runs_on(at) or said.says(at, "after_name"))

    def _is_link(self, at: int) -> bool:
        """An initial, or the "van" or "O" of a last name."""
        said, norm = self.said, self.said.norm(at)
        is_initial = len(norm) == 1 and norm.isalpha() and said.marks[at] != JOINED
        is_initial = is_initial and (not said.says(at, "articles") or said.words[at].isupper())
        is_link = is_initial or said.says(at, "name_particles")
        return is_link and at not in self.taken and said.runs_on(at + 1) and self._look(at + 1) != _NO

    def _is_unfamiliar(self, at: int) -> bool:
        return self.said.vocabulary.word_classes.of(self.said.norms[at]) is None

    def _look(self, at: int) -> int:
        said, norm = self.said, self.said.norm(at)
        if at in self.taken or len(norm) < 2 or not norm[0].isalpha():
            return _NO
        is_listed = norm in self.words["given"] or norm in self.words["last"]
        is_capitalised = said.cased and said.words[at][0].isupper() and not said.words[at].isupper()
        has_capital = is_capitalised and said.marks[at] != STOP
        if norm in self.words["never_names"] and not is_listed:
            return _YES if has_capital and said.says(at, "also_names") else _NO
        if said.concepts[at]:
            return self._ward_word_look(at, is_listed=is_listed, is_capitalised=is_capitalised)
        is_name = norm in self.words["names"] or has_capital or (len(norm) > 3 and self._is_unfamiliar(at))
        return _YES if is_name else _MAYBE

    def _ward_word_look(self, at: int, *, is_listed: bool, is_capitalised: bool) -> int:
        """ "Ward" and "Will" are names as well as ward words."""
        said, is_lead = self.said, self.said.concepts[at].endswith(">")
        has_capital = is_capitalised and said.marks[at] != STOP
        is_first_of_two = said.runs_on(at + 1) and said.words[at + 1].istitle() and said.is_number(at + 2)
        if has_capital and at - 1 in self.taken and is_first_of_two and not is_lead:  # "Bed 2, Ida Moss, 68"
            return _YES
        if not is_listed:
            follows_name = said.runs_on(at) and said.says(at - 1, "names")
            return _MAYBE if follows_name and not is_lead and (has_capital or at + 1 in self.taken) else _NO
        opens_name = at - 1 in self.taken and said.says(at + 1, "names")
        return _YES if has_capital else _MAYBE if not is_lead or is_capitalised or opens_name else _NO


def is_last_name_first(said: Transcript, first: int, stop: int) -> bool:
    """ "Smith, John" and "NGUYEN Thi Lan"."""
    if stop - first < 2 or said.marks[first + 1] == JOINED:
        return False
    is_marked = len(said.words[first]) > 2 and said.words[first].isupper() and said.words[stop - 1].istitle()
    return is_marked or said.marks[first + 1] == COMMA


def last_name_start(said: Transcript, first: int, stop: int) -> int:
    """The last name is the final word, with the particles and hyphened parts before it."""
    at = stop - 1
    while at > first and (said.marks[at] == JOINED or said.says(at - 1, "name_particles")):
        at -= 1
    return at


def written(said: Transcript, first: int, stop: int, particles: Set[str] = frozenset()) -> str:
    """Return a name with capitals. One in mixed case, such as McBride, stays as it is."""
    words = [word.strip('"“”,') or word for word in said.text_of(first, stop).split()]
    kept = words[:-1] if words[-1].istitle() and words[0] in particles else ()
    return " ".join(word.title() if word not in kept and (word.islower() or word.isupper()) else word for word in words)
