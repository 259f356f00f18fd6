"""Rules for who and where the patient is: name, age, room, bed and doctor."""

from dataclasses import dataclass, replace
from itertools import zip_longest

from clinsift.features.pairs import TokenSpan
from clinsift.jobs.handover.names import NameReader
from clinsift.jobs.handover.numbers import number_at
from clinsift.jobs.handover.tags import AGE, BED, CLINICIAN, DOCTOR, ROOM
from clinsift.jobs.handover.transcript import COLON, JOINED, SPACE, STOP, Transcript, Vocabulary

NAME = "name"
MAX_AGE = 120

_PLACES = {"bed": BED, "room": ROOM}
_INTRODUCTION_WORDS = 16
_APPOINTMENT_CONCEPTS = frozenset({"test", "procedure", "await>", "review"})
_DENIAL_REACH = 40
_NUMBER_WORDS = 4  # "a hundred and two"


@dataclass(frozen=True, slots=True)
class Detail:
    """Words that identify a patient. `kind` is a tag, or NAME; a name's own words start at `body`, after its title.

    `doubt` says why the value needs review.
    """

    kind: str
    first: int
    stop: int
    value: str
    body: int = 0
    doubt: str = ""


def find_details(transcript: Transcript, vocabulary: Vocabulary) -> list[Detail]:
    """Return the details in text order, without those that the speaker took back."""
    return _Search(transcript, vocabulary).run()


class _Search:
    def __init__(self, transcript: Transcript, vocabulary: Vocabulary) -> None:
        self.transcript, self.vocabulary, self.words = transcript, vocabulary, vocabulary.words
        self.cue_at = {cue.first: cue for cue in transcript.cues}
        self.taken: set[int] = set()
        self.names = NameReader(transcript, vocabulary, self.taken)
        self.details: list[Detail] = []
        self.reach: list[tuple[int, int]] = []  # each detail's words, with any that it corrects

    def run(self) -> list[Detail]:
        transcript = self.transcript
        for cue in transcript.cues:
            if cue.label in _PLACES and cue.first not in self.taken:
                self._keep(self._place(cue))
        for cue in transcript.cues:
            if cue.first in self.taken:
                continue
            if cue.label in ("years_old", "infant_age", "aged"):
                self._keep(self._stated_age(cue))
            elif cue.label == "under":
                self._keep(self._doctor(cue), cue.first)
        titles = [at for at, norm in enumerate(transcript.norms) if norm in self.vocabulary.titles]
        for at in titles:
            if at not in self.taken:
                self._keep(self._titled(at))
        for cue in transcript.cues:
            if cue.label in ("speaker", "naming"):
                self._pass_over_nurse(cue)
        self._introductions()
        self.details.sort(key=lambda detail: detail.first)
        self._numbered_lines()
        details = sorted(self.details, key=lambda detail: detail.first)
        kept = [one for one, next_one in zip_longest(details, details[1:]) if not self._is_taken_back(one, next_one)]
        return [replace(one, doubt=self._doubt(one)) for one in kept]

    def _doubt(self, detail: Detail) -> str:
        if self._is_denied(detail):
            return "the speaker corrected this"
        if detail.kind == NAME and self.names.may_be_inverted(detail.body, detail.stop):
            return "the last name may have been said first"
        return detail.doubt

    def _is_denied(self, detail: Detail) -> bool:
        """Whether "she's 42, not 41" or "Hill, not Hall" follows."""
        transcript = self.transcript
        for at in range(detail.stop, min(detail.stop + _DENIAL_REACH, len(transcript) - 1)):
            if transcript.norms[at] == "not":
                cue = self.cue_at.get(at + 1)
                start = cue.stop if cue and _PLACES.get(cue.label) == detail.kind else at + 1
                start += transcript.norm(start) in self.vocabulary.titles
                number = number_at(transcript, start, self.vocabulary.numbers)
                said = str(number.value) if number else transcript.norm(start)
                if said in detail.value.lower().split() and not (number and start in self.taken):
                    return True
        return False

    def _pass_over_nurse(self, cue: TokenSpan) -> None:
        """The names in "I'm Jo Hart", "thanks Jo" and "this is Jo handing over" are not a patient's."""
        transcript = self.transcript
        size = self.names.run_from(cue.stop, anchored=False, most=2) - cue.stop if transcript.runs_on(cue.stop) else 0
        if cue.label == "naming":
            is_nurse = transcript.norm(cue.stop + size) in self.words["speaking"]
        else:
            is_nurse = (
                size == 1
                or transcript.norms[cue.first] in ("i", "my", "it", "this")
                or transcript.norms[cue.stop - 1] == "to"
            )
        if is_nurse:
            self.taken.update(range(cue.stop, cue.stop + size))

    def _is_taken_back(self, detail: Detail, following: Detail | None) -> bool:
        if following is None or following.kind != detail.kind:
            return False
        at = detail.stop + (self.transcript.norm(detail.stop) == "no")
        if (cue := self.cue_at.get(at)) and cue.label == "correction":
            return following.first - cue.stop <= 1
        return detail.stop < at == following.first

    def _numbered_lines(self) -> None:
        """A ward list may give the bed only as the "4." or "B4" that opens an introduction."""
        transcript, details = self.transcript, list(self.details)
        for number, detail in enumerate(details):
            at = self._past_glue(detail.first - 1, -1)
            first = at - (transcript.norm(at - 1) == "b")
            digits = transcript.norm(at)
            if not digits.isdecimal() or len(digits) > 2 or at in self.taken or detail.kind not in (NAME, ROOM):
                continue
            nearby = [other for other in details[number : number + 5] if other.first < at + _INTRODUCTION_WORDS]
            if transcript.opens_line(first) and not any(other.kind == BED for other in nearby):
                self._keep(Detail(BED, first, at + 1, str(int(digits)), doubt="taken from the number before the name"))

    def _keep(self, detail: Detail | None, cue_start: int | None = None) -> None:
        if detail is None:
            return
        first = detail.first if cue_start is None else cue_start
        while corrected := self._correction(detail):
            detail = corrected
        self.taken.update(range(first, detail.stop))
        self.details.append(detail)
        self.reach.append((first, detail.stop))

    def _correction(self, detail: Detail) -> Detail | None:
        """Read "bed four, sorry, bed five" as bed five."""
        transcript, at, is_sure, is_hinted = self.transcript, detail.stop, False, False
        while at < detail.stop + 8:
            if (cue := self.cue_at.get(at)) and cue.label == "correction":
                at, is_sure = cue.stop, True
            elif transcript.norm(at) in self.words["in_corrections"] or transcript.norm(at) in self.words["fillers"]:
                is_hinted |= transcript.norms[at] in ("no", "or") or transcript.norms[at] in self.words["fillers"]
                at += 1
            else:
                break
        if not (is_sure or is_hinted) or at >= len(transcript) or detail.kind == CLINICIAN:
            return None
        between = transcript.norms[detail.stop : at]
        doubt = "" if is_sure or "no" in between else "two values were given"
        cue, new = self.cue_at.get(at), None
        if detail.kind in (NAME, DOCTOR):
            start = cue.stop if cue and cue.label == "under" and detail.kind == DOCTOR else at
            is_doctor = transcript.norm(start) in self.words["doctor_titles"]
            if (not doubt or is_doctor) and (detail.kind == DOCTOR or not is_doctor):
                new = self._person(detail.kind, start, anchored=False)
                if new and detail.kind == NAME and new.stop - new.body < detail.stop - detail.body:
                    doubt = "part of the name was corrected"
        elif cue and _PLACES.get(cue.label) == detail.kind:
            new = self._place(cue)
        elif not doubt or "or" in between:
            new = self._bare_number(detail.kind, at)
        return new and replace(new, doubt=doubt if new.value != detail.value else new.doubt)

    def _place(self, cue: TokenSpan) -> Detail | None:
        transcript, kind, at = self.transcript, _PLACES[cue.label], self._past_fillers(cue.stop)
        if at >= len(transcript) or (transcript.marks[at] == STOP and transcript.norms[at - 1] != "no"):
            return None
        if (
            at == cue.stop
            and not transcript.runs_on(at)
            and transcript.marks[at] != COLON
            and cue.stop - cue.first == 1
        ):
            return None
        prefix = (
            transcript.norms[at].upper() if len(transcript.norms[at]) == 1 and transcript.norms[at].isalpha() else ""
        )
        if prefix and transcript.marks[at + 1 : at + 2] != [JOINED]:
            is_lettered = prefix in "ABCDEFGH" and transcript.marks[at] != JOINED and self._is_letter(at)
            place = Detail(kind, at, at + 1, "") if is_lettered else None
        else:
            place = self._bare_number(kind, at + bool(prefix))
        if place is None:
            return None
        names_follow = self.names.is_name(place.stop) and transcript.marks[place.stop] != STOP
        if self._is_elsewhere(cue.first) and not (names_follow and transcript.cased and transcript.marks[place.stop]):
            self.taken.update(range(cue.first, place.stop))
            return None
        return replace(place, first=cue.first, value=prefix + place.value)

    def _is_elsewhere(self, at: int) -> bool:
        """ "Will move to bed 6" and "from bed 2" do not say where the patient is, but "was moved to bed 6" does."""
        transcript = self.transcript
        lead = transcript.norms[transcript.sentence_start(at, 4) : at]
        if lead[-2:] == ["was", "in"] or (
            len(lead) == 4 and lead[1::2] == ["the", "in"] and lead[0] in self.words["neighbouring"]
        ):
            return True
        if transcript.norm(at - 1) not in self.words["elsewhere"] or not transcript.runs_on(at):
            return False
        if any((cue := self.cue_at.get(at - size)) and cue.stop == at and cue.label == "onward" for size in (2, 3, 4)):
            verb = transcript.norm(at - 3) if transcript.norm(at - 2) == "back" else ""
            has_subject = transcript.runs_on(at - 3) and transcript.norm(at - 4) in ("is", "s", "be", "was")
            return verb in self.words["before_back"] and (verb != "going" or has_subject)
        before = transcript.norms[transcript.sentence_start(at, 8) : at]
        if before[-1] in ("to", "into") and not self.words["moved"].isdisjoint(before):
            return not self.words["not_yet"].isdisjoint(before)
        return not (before[-1] == "for" and (len(before) == 1 or before[-2] in ("handover", "report")))

    def _bare_number(self, kind: str, at: int) -> Detail | None:
        transcript, names = self.transcript, self.vocabulary.numbers
        number = number_at(transcript, at, names)
        if number is None or at in self.taken:
            return None
        value, stop, doubt = str(number.value), number.stop, ""
        cue = self.cue_at.get(stop) if transcript.runs_on(stop) else None
        following = transcript.norms[stop] if transcript.runs_on(stop) else ""
        if kind == AGE:
            if cue and cue.label in ("years", "years_old") and transcript.norm(cue.stop) not in ("ago", "history"):
                stop = cue.stop
            elif following in self.words["units"] or following in ("over", "out", "of", "point"):
                return None
            elif following in ("m", "f"):
                stop += 1
            elif following and transcript.marks[stop] == JOINED:
                return None
            return Detail(AGE, at, stop, value) if number.value <= MAX_AGE else None
        if cue and cue.label in ("years", "years_old"):  # "bed twenty four years old"
            return None
        if following in self.words["units"]:
            return None
        if len(following) == 1 and following in "abcdef" and self._is_letter(stop):
            value, stop = value + following.upper(), stop + 1
        elif following == "oh" and (last := number_at(transcript, stop + 1, names)) and last.value < 10:
            value, stop = f"{value}0{last.value}", last.stop
        elif following and (rest := number_at(transcript, stop, names)):
            unit = self.cue_at.get(rest.stop)
            if not (unit and unit.label in ("years", "years_old")) and (rest.value < 16 or kind == ROOM):
                value, stop, doubt = f"{value}{rest.value}", rest.stop, "two numbers were run together"
        return Detail(kind, at, stop, value, doubt=doubt)

    def _is_letter(self, at: int) -> bool:
        """Whether this is the "B" of "bed 4 B" and not an article or an initial."""
        transcript = self.transcript
        if transcript.marks[at] == JOINED or not transcript.runs_on(at + 1):
            return True
        if transcript.norms[at] != "a":
            return transcript.marks[at + 1] == SPACE
        return transcript.norms[at + 1] in ("is", "we") or transcript.norms[at + 1] in self.vocabulary.titles

    def _number_before(self, stop: int) -> tuple[int, int] | None:
        """Return the first word and the value of the longest number that ends here."""
        for first in range(max(stop - _NUMBER_WORDS, 0), stop):
            number = None if first in self.taken else number_at(self.transcript, first, self.vocabulary.numbers, stop)
            if number and number.stop == stop:
                return first, number.value
        return None

    def _stated_age(self, cue: TokenSpan) -> Detail | None:
        transcript = self.transcript
        if cue.label == "aged":
            age = self._bare_number(AGE, cue.stop)
        elif (found := self._number_before(cue.first)) is None:
            return None
        elif cue.label == "infant_age":
            if transcript.concepts[cue.stop : cue.stop + 1] in (["skin"], ["device"]) or not self._is_opening(found[0]):
                return None
            years = found[1] // 12 if transcript.norms[cue.first].startswith("month") else 0
            age = Detail(AGE, found[0], cue.stop, str(years), doubt="not given in years")
        else:
            age = Detail(AGE, found[0], cue.stop, str(found[1])) if found[1] <= MAX_AGE else None
        if age is None:
            return None
        first = min(age.first, cue.first)
        owner = transcript.norms[age.stop] if transcript.runs_on(age.stop) else ""
        before = transcript.norms[transcript.sentence_start(first, 4) : first]
        was_then = not self.words["past_age"].isdisjoint(before[-2:]) or "when" in before or before[-1:] == ["was"]
        is_others = owner in self.vocabulary.relatives and owner not in ("mother", "father")
        if (was_then and not self._is_opening(first)) or is_others or self._is_others(first, 7):
            self.taken.update(range(age.first, age.stop))
            return None
        return age

    def _is_opening(self, at: int) -> bool:
        return at <= 4 or not self.taken.isdisjoint(range(at - 4, at))

    def _is_others(self, at: int, reach: int) -> bool:
        """Whether a relative or a member of staff was named just before, with no new introduction since."""
        transcript = self.transcript
        for back in reversed(range(transcript.sentence_start(at, reach), at)):
            norm, cue = transcript.norms[back], self.cue_at.get(back)
            if cue and (cue.label in ("new_patient", "onward") or (cue.label in _PLACES and back in self.taken)):
                return False
            if norm in self.vocabulary.relatives:
                return True
            if norm in self.words["staff"] and back not in self.taken:
                return at - back <= 3 or "who" in transcript.norms[back:at]
        return False

    def _person(self, kind: str, at: int, *, anchored: bool) -> Detail | None:
        body = self._past_fillers(at + (self.transcript.norm(at) in self.vocabulary.titles))
        stop = self.names.run_from(body, anchored=anchored or body > at, titled=body > at)
        if stop == body:
            return None
        if kind != NAME:
            stop = self.names.doctor_stop(body, stop)
        return Detail(kind, at, stop, self.names.value(body, stop), body)

    def _doctor(self, cue: TokenSpan) -> Detail | None:
        transcript, at = self.transcript, self._past_fillers(cue.stop)
        if transcript.norm(cue.first) in ("consultant", "attending", "hospitalist") and cue.stop - cue.first == 1:
            is_heading = transcript.marks[at : at + 1] == [COLON]
            is_heading = is_heading or (
                transcript.norms[cue.first] == "hospitalist" and transcript.marks[cue.first] == STOP
            )
            if not is_heading and not self._is_opening(cue.first):
                return None
        for skipped in range(at, at + 4):  # "under cardiology, Dr Lee"
            if transcript.norm(skipped) in self.words["doctor_titles"]:
                at = skipped
                break
            if skipped >= len(transcript) or (
                transcript.concepts[skipped] != "medic" and transcript.norms[skipped] not in self.words["teams"]
            ):
                break
        doctor = self._person(DOCTOR, at, anchored=False)
        before = transcript.norms[transcript.sentence_start(cue.first, 2) : cue.first]
        if doctor and not {"was", "previously", "formerly", "be"}.isdisjoint(before) and "admitted" not in before:
            return replace(doctor, doubt="may not be the doctor now")
        return doctor

    def _titled(self, at: int) -> Detail | None:
        transcript = self.transcript
        if transcript.norms[at] not in self.words["doctor_titles"]:
            if transcript.norms[at] in ("ms", "miss", "master") and not self.names.is_name(at + 1):
                return None
            person = self._person(NAME, at, anchored=True)
            if person and self._is_others(at, 3):
                self.taken.update(range(at, person.stop))
                return None
            if person is None or transcript.norm(at - 1) not in ("by", "see") or not transcript.runs_on(at):
                return person
        is_noun = transcript.norms[at] == "doctor" and not self.names.is_name(at + 1)
        person = None if is_noun else self._person(CLINICIAN, at, anchored=True)
        if person is None:
            return None
        after = transcript.norms[person.stop : person.stop + 3]
        if (
            after[:2] in (["s", "patient"], ["s", "pt"])
            or after[:1] == ["patient"]
            or after == ["is", "looking", "after"]
            or (after[:1] == ["is"] and after[-1] in ("doctor", "consultant"))
        ):
            return replace(person, kind=DOCTOR)
        if transcript.norm(at - 1) in self.words["clinician_leads"] and transcript.runs_on(at):
            return person
        if transcript.marks[at] == COLON and transcript.norm(at - 1) in self.words["doctor_titles"]:
            return replace(person, kind=DOCTOR)
        if self._is_opening(at) and at:
            return replace(person, kind=DOCTOR, doubt="not said to be the treating doctor")
        nearby = transcript.concepts[transcript.sentence_start(at, 6) : person.stop + 6]
        if not _APPOINTMENT_CONCEPTS.isdisjoint(nearby):
            return replace(person, doubt="may not be the clinician of an appointment")
        self.taken.update(range(at, person.stop))
        return None

    def _introductions(self) -> None:
        """Names and bare ages stand next to other details, after an opening phrase or at the start of a sentence."""
        transcript = self.transcript
        anchors = [span for span, found in zip(self.reach, self.details, strict=True) if found.kind != CLINICIAN]
        for cue in transcript.cues:
            is_called = cue.label == "nickname" and self._is_glue(transcript.norm(cue.first - 1))
            if is_called or cue.label in ("naming", "new_patient", "onward"):
                self._grow(self._past_glue(cue.stop), anchored=cue.label == "new_patient")
        for first, stop in sorted(anchors):
            self._grow(self._past_glue(stop), anchored=True)
            self._grow_back(first)
        self._grow(self._past_glue(int(transcript.norm(0).isdecimal())), anchored=False)
        for at in [at for at, norm in enumerate(transcript.norms) if norm == "b" and transcript.opens_line(at)]:
            if transcript.norm(at + 1).isdecimal():  # "B7 Tom Baker"
                self._grow(at + 2, anchored=False)
        for at in self.names.full_name_starts():
            if at not in self.taken and not self._is_others(at, 3):
                self._grow(at, anchored=False)

    def _past_fillers(self, at: int) -> int:
        while self.transcript.norm(at) in self.words["fillers"]:
            at += 1
        return at

    def _past_glue(self, at: int, step: int = 1) -> int:
        skipped = 0
        while skipped < 5 and at not in self.taken and self._is_glue(self.transcript.norm(at)):
            at, skipped = at + step, skipped + 1
        return at

    def _is_glue(self, norm: str) -> bool:
        return any(norm in self.words[name] for name in ("glue", "fillers", "male_nouns", "female_nouns"))

    def _grow(self, at: int, *, anchored: bool) -> None:
        """Take a name, a bare age, or both, from here on."""
        for _ in range(2):
            if at >= len(self.transcript) or at in self.taken:
                return
            age = self._bare_number(AGE, at) if anchored and self._may_be_age(at) else None
            found = age or self._person(
                NAME, at, anchored=anchored and self.transcript.norm(at - 1) not in ("with", "of", "on")
            )
            if found is None or (found.kind == NAME and self._is_others(at, 3)):
                return
            self._keep(found)
            at, anchored = self._past_glue(self.details[-1].stop), True

    def _may_be_age(self, at: int) -> bool:
        number = number_at(self.transcript, at, self.vocabulary.numbers)
        if number is None or self.transcript.norm(at - 1) in ("at", "on", "in", "with", "of", "got", "have"):
            return False
        following = self.transcript.concepts[number.stop] if self.transcript.runs_on(number.stop) else ""
        return following not in ("drug", "amount", "time", "help", "frequency") and (
            number.value > 12 or self.transcript.norm(number.stop).startswith("y")
        )

    def _grow_back(self, first: int) -> None:
        transcript = self.transcript
        for _ in range(2):
            last = self._past_glue(first - 1, -1)
            if last < 0 or last in self.taken:
                return
            unit = self.cue_at.get(last)
            age = self._number_before(
                last if unit and unit.label == "years" else last + 1 - (transcript.norms[last] in ("m", "f"))
            )
            if age:
                # A number before "bed 5" may be the last patient's pulse, unless a name stands before it.
                name_last = self._past_glue(age[0] - 1, -1)
                is_named = name_last >= 0 and self.names.run_to(name_last + 1) <= name_last
                is_named = is_named or transcript.norms[first] == "under"
                is_list_number = transcript.opens_line(age[0]) and self.names.is_name(first)
                if is_list_number or not ((is_named or age[0] <= 1) and self._may_be_age(age[0])):
                    return
                first, found = age[0], self._bare_number(AGE, age[0])
            else:
                first = self.names.run_to(last + 1)
                lead = next(
                    (at for at in (first - 1, first - 2) if (cue := self.cue_at.get(at)) and cue.label == "nickname"),
                    None,
                )
                if lead is not None and not self._is_glue(transcript.norm(lead - 1)):  # "known as Bob, bed 4"
                    return
                if first > last or self._is_others(first, 3):
                    return
                found = Detail(NAME, first, last + 1, self.names.value(first, last + 1), first)
            self._keep(found)
