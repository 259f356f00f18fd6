"""Where a person's name starts and stops, with or without capitals."""

from collections.abc import Iterator, Set

from clinsift.jobs.handover.transcript import COMMA, JOINED, STOP, Transcript, Vocabulary

_MOST_WORDS = 5

# How a word looks: no name, an ordinary word that may be one, or a name.
_NO, _MAYBE, _YES = range(3)


class NameReader:
    """`taken` holds the words that already have another meaning."""

    def __init__(self, transcript: Transcript, vocabulary: Vocabulary, taken: Set[int]) -> None:
        self.transcript, self.vocabulary, self.taken = transcript, vocabulary, taken
        self.words = vocabulary.words

    def is_name(self, at: int) -> bool:
        return self._look(at) == _YES

    def run_from(self, first: int, *, anchored: bool, titled: bool = False, most: int = _MOST_WORDS) -> int:
        """Return where the name that starts here stops. Only an `anchored` name may start with an ordinary word."""
        transcript, stop = self.transcript, first
        if not titled and self._is_inverted(first):
            return first + 2
        while stop < first + most and (stop == first or transcript.runs_on(stop)):
            look = self._look(stop)
            if look == _NO and not self._is_link(stop):
                break
            is_attached = (
                stop == first or transcript.marks[stop] == JOINED or self._is_link(stop) or self._is_link(stop - 1)
            )
            if look == _MAYBE and not is_attached:
                # An ordinary word continues a name only where the name then plainly ends.
                is_second = stop == first + 1 and not transcript.cased
                if titled and transcript.norms[first] not in self.words["given"]:
                    break
                if not (is_second or self._closes(stop + 1, firmly=stop > first + 1)):
                    break
            stop += 1
        looks = [self._look(at) for at in range(first, stop)]
        has_name = not self.vocabulary.names.isdisjoint(transcript.norms[first:stop])
        if _YES in looks and (anchored or looks[0] == _YES or len(looks) > 1):
            return stop
        return (
            stop if looks and (titled or (anchored and len(looks) == 2 and has_name and self._closes(stop))) else first
        )

    def run_to(self, stop: int) -> int:
        """Return where the name that stops here starts, or `stop` if there is none."""
        transcript, first = self.transcript, stop
        if stop > 1 and self._is_inverted(stop - 2):
            return stop - 2
        while first > max(stop - _MOST_WORDS, 0) and (first == stop or transcript.runs_on(first)):
            if self._look(first - 1) == _NO and not (first < stop and self._is_link(first - 1)):
                break
            first -= 1
        while first < stop and not self.is_name(first) and not (stop - first > 1 and self._opens_introduction(first)):
            if transcript.marks[first] == STOP and stop - first > 1 and self.is_name(first + 1):
                break
            first += 1
        is_lone = stop - first == 1 and first > 0 and transcript.marks[first] != STOP
        return stop if is_lone and transcript.norms[first] not in self.vocabulary.names else first

    def doctor_stop(self, first: int, stop: int) -> int:
        """Without punctuation, "under Dr Lee Mary Ward" runs on into the patient's name."""
        transcript = self.transcript
        if transcript.cased and (
            not transcript.runs_on(stop) or (stop - first < 4 and transcript.words[stop - 1].istitle())
        ):
            return stop
        end = first + (len(transcript.norms[first]) == 1 or transcript.norms[first] in self.words["given"])
        if end > first and stop - first == 3 and transcript.norms[end] in self.words["given"]:
            end = first
        end += end + 2 < stop and self._is_link(end + 1)
        while end + 1 < stop and (self._is_link(end) or transcript.marks[end + 1] == JOINED):
            end += 1
        return stop if stop == end + 2 and self.is_name(end + 1) else min(end + 1, stop)

    def full_name_starts(self) -> Iterator[int]:
        """Yield where a name opens a sentence, or two names are followed by an age or an admission."""
        transcript, names = self.transcript, self.vocabulary.names
        for at in [at for at, norm in enumerate(transcript.norms) if norm in names or not transcript.runs_on(at)]:
            if transcript.norms[at] not in names:
                if self._is_listed_with_age(at):
                    yield at
            elif (self.is_name(at) and not self.is_name(at - 1)) or transcript.marks[at] == STOP:
                stop = self.run_from(at, anchored=False)
                is_introduced = "admitted>" in transcript.concepts[stop : stop + 3] or self._closes(stop, firmly=True)
                if stop > at + 1 and (transcript.marks[at] == STOP or is_introduced):
                    yield at

    def may_be_inverted(self, first: int, stop: int) -> bool:
        """Whether this is "smith john", with no comma or capitals to show the order."""
        if stop - first != 2 or is_last_name_first(self.transcript, first, stop):
            return False
        one, other = self.transcript.norms[first:stop]
        is_short_form = len(one) < 4 and one not in self.words["last"]  # "Jo Lee"
        return not is_short_form and one not in self.words["given"] and other in self.words["given"]

    def _is_inverted(self, at: int) -> bool:
        """Whether a name such as "Smith, John" starts here."""
        transcript = self.transcript
        if transcript.marks[at + 1 : at + 2] != [COMMA] or not transcript.cased or not self.is_name(at + 1):
            return False
        is_last = transcript.words[at].isupper() or transcript.norms[at] not in self.words["given"]
        is_name = self.is_name(at) or (
            transcript.words[at].isupper()
            and self._look(at) == _MAYBE
            and (transcript.opens_line(at) or transcript.norm(at - 1).isdecimal())
        )
        is_alone = not transcript.runs_on(at + 2) or self._closes(at + 2, firmly=True)
        return is_last and is_alone and transcript.norms[at + 1] in self.words["given"] and is_name

    def _is_listed_with_age(self, at: int) -> bool:
        """Two unfamiliar words with capitals are a name before a bare number: "Xiomara Quispe, 44"."""
        transcript = self.transcript
        if not (transcript.norm(at + 2).isdecimal() and transcript.runs_on(at + 1) and self.is_name(at + 1)):
            return False
        is_quantity = transcript.runs_on(at + 3) and transcript.norms[at + 3] in self.words["units"] - {"years", "yrs"}
        has_capitals = transcript.words[at].istitle() and transcript.words[at + 1].istitle()
        last = transcript.norms[at + 1]
        is_last_name = last in self.vocabulary.names or self.vocabulary.word_classes.of(last) is None
        return (
            has_capitals
            and is_last_name
            and not is_quantity
            and self._look(at) != _NO
            and transcript.marks[at + 2] != STOP
        )

    def value(self, first: int, stop: int) -> str:
        return written(self.transcript, first, stop)

    def _opens_introduction(self, at: int) -> bool:
        return at == 0 or (self.transcript.norms[at - 1].isdecimal() and self.transcript.opens_line(at - 1))

    def _closes(self, at: int, *, firmly: bool = False) -> bool:
        """Whether a name would end here: before another detail or, unless it must do so `firmly`, at any pause."""
        norm = self.transcript.norm(at)
        if at in self.taken or norm.isdigit() or norm in self.vocabulary.numbers:
            return True
        return not firmly and (not self.transcript.runs_on(at) or norm in ("who", "under", "in", "is", "came"))

    def _is_link(self, at: int) -> bool:
        """An initial, or the "van" or "O" of a last name."""
        norm = self.transcript.norm(at)
        is_initial = len(norm) == 1 and norm.isalpha() and self.transcript.marks[at] != JOINED
        is_initial = is_initial and (norm != "a" or self.transcript.words[at] == "A")
        is_link = is_initial or norm in self.words["name_particles"]
        return is_link and at not in self.taken and self.transcript.runs_on(at + 1) and self._look(at + 1) != _NO

    def _look(self, at: int) -> int:
        transcript, vocabulary = self.transcript, self.vocabulary
        norm = transcript.norm(at)
        if at in self.taken or len(norm) < 2 or not norm[0].isalpha():
            return _NO
        is_listed = norm in self.words["given"] or norm in self.words["last"]
        is_capitalised = transcript.cased and transcript.words[at][0].isupper() and not transcript.words[at].isupper()
        has_capital = is_capitalised and transcript.marks[at] != STOP
        if norm in vocabulary.never_names and not is_listed:
            return _YES if has_capital and norm in self.words["also_names"] else _NO
        if concept := transcript.concepts[at]:  # "Ward" and "Will" are names as well as ward words
            is_lead = concept.endswith(">")
            if not is_listed:
                follows_name = transcript.runs_on(at) and transcript.norms[at - 1] in vocabulary.names
                return _MAYBE if follows_name and not is_lead and (has_capital or at + 1 in self.taken) else _NO
            opens_name = at - 1 in self.taken and transcript.norm(at + 1) in vocabulary.names
            return _YES if has_capital else _MAYBE if not is_lead or is_capitalised or opens_name else _NO
        if is_listed or norm in vocabulary.names or has_capital:
            return _YES
        return _YES if len(norm) > 3 and vocabulary.word_classes.of(norm) is None else _MAYBE


def is_last_name_first(transcript: Transcript, first: int, stop: int) -> bool:
    """ "Smith, John" and "NGUYEN Thi Lan"."""
    if stop - first < 2 or transcript.marks[first + 1] == JOINED:
        return False
    word = transcript.words[first]
    is_marked = len(word) > 2 and word.isupper() and transcript.words[stop - 1].istitle()
    return is_marked or transcript.marks[first + 1] == COMMA


def last_name_start(transcript: Transcript, vocabulary: Vocabulary, first: int, stop: int) -> int:
    """The last name is the final word, with the particles and hyphened parts before it."""
    at, particles = stop - 1, vocabulary.words["name_particles"]
    while at > first and (transcript.marks[at] == JOINED or transcript.norms[at - 1] in particles):
        at -= 1
    return at


def written(transcript: Transcript, first: int, stop: int, particles: Set[str] = frozenset()) -> str:
    """Return a name with capitals. One in mixed case, such as McBride, stays as it is."""
    words = [word.strip('"“”,') or word for word in transcript.text_of(first, stop).split()]
    kept = words[:-1] if words[-1].istitle() and words[0] in particles else ()
    return " ".join(word.title() if word not in kept and (word.islower() or word.isupper()) else word for word in words)
