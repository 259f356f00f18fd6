"""Reviewing handover forms. Each patient gives a finding for the form as a whole, and one for each thing on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clinsift.core import Document, InputError, Mention, Span
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import measures
from clinsift.jobs.handover.exports.medicines import with_alerts
from clinsift.jobs.handover.records import FieldValue, Handover, HandoverForm, Observation, Statement, Task
from clinsift.jobs.handover.review import allergies
from clinsift.jobs.handover.review.completing import completed
from clinsift.jobs.handover.review.echoes import echoed, medicine_of
from clinsift.jobs.handover.review.patients import handed_over, sentence_of, stretch_of_new_patient
from clinsift.jobs.handover.review.rows import Item, Row, assembled, rows_of
from clinsift.jobs.handover.review.typist import Typist, editors, unit_text
from clinsift.jobs.handover.views.wording import patient_title, questions
from clinsift.jobs.medications.review.drug_names import search_names
from clinsift.jobs.medications.review.editing import STATUSES, accepted
from clinsift.jobs.medications.views.doubts import ACKNOWLEDGED
from clinsift.jobs.medications.views.history import remarks_on
from clinsift.jobs.medications.views.wording import regimen_text
from clinsift.review.findings import (
    REVIEWER,
    Addition,
    Choice,
    Extractors,
    Finding,
    Group,
    Input,
    Layout,
    Values,
    confirmed,
    marked,
    overlap,
)
from clinsift.review.presentation import Download, Presentation

_NEW_PATIENT, _RESUSCITATION, _PATIENT_ID = "new", "resuscitation", "patient id"
_EMPTY_FORM = HandoverForm({}, "not_mentioned", (), (), False, (), (), resuscitation_words=())
# What can be typed in, each as it is before the typing.
_BLANKS: dict[str, tuple[str, Item]] = {
    "value": ("A value of a field", FieldValue("", "", 0, 0, 1.0, ())),
    "observation": ("An observation", Observation("spo2", 0, None, None, "", 0, 0)),
    "task": ("A task", Task("", None, None, "", 0, 0)),
    _RESUSCITATION: ("The resuscitation status", Statement(None, "", 0, 0)),
}
_ALLERGY_BADGES = {"listed": ("allergen", "no"), "none_known": ("none known", "yes"), "unknown": ("to be asked", "")}
_RESUSCITATION_WORDS = {"full": "for CPR", "dnr": "not for CPR (DNR)", "limited": "limited", None: "not stated"}


class HandoverSheet:
    presentation = Presentation(
        "Handover",
        "handovers",
        place=2,
        label_prompt="Field",
        owner_prompt="Patient",
        downloads={"isbar": Download("ISBAR sheet (HTML)", "html")},
    )

    def __init__(self, result: Handover, extractors: Extractors) -> None:
        self._result, self._extractors, self._form = result, extractors, result.form
        self._text, self._typist, self._rows = result.document.text, Typist(result, extractors), list(rows_of(result))
        self._headings = {field.tag: field.heading for field in self._form.fields}
        alerted = replace(result, records=tuple(map(with_alerts, result.records)))
        # Each is a patient's position, for the form as a whole, or a row with the doubts that the exports give it.
        self._findings: list[int | tuple[Row, tuple[str, ...]]] = []
        rows = [(row, seen.doubts) for row, seen in zip(self._rows, rows_of(alerted), strict=True)]
        rows.sort(key=lambda pair: not isinstance(pair[0].item, Statement))
        for patient in range(len(result.records)):
            self._findings += [patient, *(pair for pair in rows if pair[0].patient == patient)]

    def findings(self) -> list[Finding]:
        return [self._of_form(own) if isinstance(own, int) else self._of_row(*own) for own in self._findings]

    def layout(self) -> Layout:
        groups = tuple(
            Group(patient_title(self._form, record), tuple(("Not on the form", said.text) for said in record.unplaced))
            for record in self._result.records
        )
        patients = (Choice(str(at), group.title) for at, group in enumerate(groups))
        owners = (*patients, Choice(_NEW_PATIENT, "A new patient"))
        sections = list(dict.fromkeys(field.section for field in self._form.fields))
        labels = tuple(Choice(own.tag, own.heading, sections.index(own.section) % 6 + 2) for own in self._form.fields)
        choices = {"label": labels, "owner": owners, "status": STATUSES}
        additions = tuple(self._additions(Input("patient", "Patient", "owner", owners[0].value)))
        return Layout(("Field", "", "Value"), groups, choices, additions=additions, group_noun="patient")

    def accept(self, finding: int) -> Handover:
        return self.edit(finding, {})

    def edit(self, finding: int, changed: Values) -> Handover:
        found = self._findings[finding]
        if isinstance(found, int):
            return self._answered(found, changed)
        old, row = found[0], _accepted(*found)
        patient = self._patient(changed.get("patient", str(old.patient)))
        if isinstance(old.item, Statement) and "value" in changed:
            return self._resuscitation([own for own in self._rows if own is not old], patient, changed["value"])
        if patient == old.patient and self._is_rival(old):
            return self._resuscitation(self._rows, patient, str(old.item.value))
        edited = [own._replace(patient=patient) for own in (self._typist.edited(row, changed) if changed else [row])]
        rows = self._replacing(old, edited, changed)
        return self._filled(rows, self._handed(old.span, patient, rows) if patient != old.patient else None)

    def delete(self, finding: int) -> Handover:
        found = self._findings[finding]
        if not isinstance(found, int):
            return self._filled(self._replacing(found[0], [], {}))
        rows = [row._replace(patient=row.patient - (row.patient > found)) for row in self._rows if row.patient != found]
        return self._filled(rows, [own for at, own in enumerate(self._result.records) if at != found])

    def add(self, kind: str, values: Values) -> Handover:
        patient = self._patient(values["patient"])
        if kind == _RESUSCITATION:
            return self._resuscitation(self._rows, patient, values["value"])
        if kind == "value":
            return self._filled([*self._rows, *self._typed(patient, values["field"], values["value"])])
        return self._filled([*self._rows, *self._typist.edited(Row(patient, _BLANKS[kind][1]), values)])

    def mark(self, span: Span, label: str, owner: str | None) -> Handover:
        """The words replace any value of the same field that they overlap, and leave any other patient's form."""
        if owner is None:
            raise InputError("Choose the patient whom these words are about.")
        mention, patient = marked(self._result.document, span, label), self._patient(owner)
        row = Row(patient, FieldValue(mention.text, "", *span, 1.0, ()), label, (mention,))
        new = self._typist.read(self._typist.placed(row, label, mention.text), is_typed=False)
        rows = [own for row in self._rows for own in _without_words(row, span, patient, label)] + new
        stretch = self._stretch(span, patient, rows)
        moved = [_moved(own, patient, stretch) for own in rows]
        result = self._filled(moved, handed_over(self._records(moved), stretch, patient, self._text))
        return _last_form_in_turn(result) if owner == _NEW_PATIENT else result

    def unmark(self, finding: int, mention: int) -> Handover:
        found = self._findings[finding]
        assert not isinstance(found, int)  # the form as a whole has no mentions
        row = found[0]
        if not (kept := tuple(own for own in row.mentions if own != self._result.mentions[mention])):
            return self.delete(finding)
        return self._filled([_with_mentions(own, kept) if own is row else own for own in self._rows])

    def search(self, query: str) -> Sequence[Choice]:
        return search_names(query, self._extractors("medications", self._result.document, False).knowledge.lexicon)

    def guess(self, span: Span) -> tuple[str, str | None]:
        """The field is the one that the words fill when read alone, and the patient the one who was being spoken of."""
        words = Document("", self._text[span.start : span.end])
        (result,) = self._extractors("handover", self._result.document, False).extract([words])
        found = [row for row in rows_of(result) if row.tag in self._headings]
        longest = max(found, key=lambda row: len(row.item.text), default=None)
        role = tags.GIVEN_NAMES if words.text.istitle() else tags.OBSERVATION
        usual = self._form.by_role.get(role, self._form.fields[0])
        return longest.tag if longest else usual.tag, str(self._result.patient_at(span) or 0)

    def _of_form(self, patient: int) -> Finding:
        record = self._result.records[patient]
        missing = ", ".join(questions(self._form, record))
        inputs = [Input(tag, self._headings[tag], "text", "") for tag in record.missing]
        if record.patient or len(self._result.records) > 1:  # otherwise the document's id serves
            inputs.append(Input(_PATIENT_ID, "Patient id", "text", record.patient or ""))
        (status,) = editors()[Statement].inputs(Statement(record.resuscitation, "", 0, 0))
        return Finding(
            heading="Whole form",
            value=f"Ask about: {missing}" if missing else "Every required field is filled",
            detail=f"patient {record.patient} · " * bool(record.patient) + f"resuscitation: {_status_words(record)}",
            group=patient,
            doubts=record.review,
            inputs=(*inputs, replace(status, name=_RESUSCITATION)),
        )

    def _of_row(self, row: Row, doubts: tuple[str, ...]) -> Finding:
        item, said = row.item, f"“{row.item.text}”" if row.item.end else "typed in"
        heading, value, detail, badge = self._heading(row), str(item.value), said, ("", "")
        if isinstance(item, Statement) and self._is_rival(row):
            value, detail = _RESUSCITATION_WORDS[item.value], f"{said} · accepting this drops the other statuses"
        elif isinstance(item, Statement):  # "for CPR" and "not for ICU" make one status, which is the form's
            record = self._result.records[row.patient]
            row, value = row.but(value=record.resuscitation), _status_words(record)
        elif isinstance(item, Observation):
            value, badge = f"{item.value:g} {unit_text(item.unit)}".removesuffix(" score"), (item.abnormal or "", "no")
        else:
            detail = " · ".join(filter(None, self._details(row)))
        if row.value and self._form.roles[row.tag] == tags.ALLERGY:
            badge = _ALLERGY_BADGES[allergies.status_of(value, self._typist.vocabulary)]
        nearby = [at for at, own in enumerate(self._result.mentions) if not row.value and overlap(own, row.span)]
        return Finding(
            heading=heading,
            value=value,
            detail=detail,
            badge=badge[0],
            tone=badge[1],
            group=row.patient,
            mentions=row.value.mentions if row.value else tuple(nearby[:1]),
            words=row.span if item.end and not row.value and not nearby else None,
            doubts=doubts,
            checked=not doubts and (not item.end or any(own.source == REVIEWER for own in row.mentions)),
            inputs=(*self._typist.inputs(row), Input("patient", "Patient", "owner", str(row.patient))),
        )

    def _is_rival(self, row: Row) -> bool:
        """Whether the row gives one of several resuscitation statuses that cannot all stand."""
        record = self._result.records[row.patient]
        stated = {own.value for own in record.resuscitation_words or () if own.value}
        is_open = {"full", "dnr"} <= stated or (len(stated) > 1 and not record.resuscitation)
        return is_open and isinstance(row.item, Statement) and bool(row.item.value)

    def _heading(self, row: Row) -> str:
        if isinstance(row.item, Observation):
            return measures()[row.item.name][0].heading
        return self._headings.get(row.tag) or ("Task" if isinstance(row.item, Task) else "Resuscitation")

    def _details(self, row: Row) -> Iterator[str | None]:
        if row.value and (medicine := row.value.medication):
            yield from (regimen_text(medicine.dosage), *remarks_on(medicine))
        if row.value:
            yield from (row.value.about and f"about {row.value.about}", row.value.reaction, "task" if row.task else "")
        if task := row.item if isinstance(row.item, Task) else row.task:
            yield from (task.when and f"when: {task.when}", task.condition and f"condition: {task.condition}")
        yield from (why for why in row.item.review if why.startswith(ACKNOWLEDGED))
        yield None if row.item.end else "typed in"

    def _additions(self, patient: Input) -> Iterator[Addition]:
        for name, (label, blank) in _BLANKS.items():
            inputs = [own if own.choices else replace(own, value="") for own in editors()[type(blank)].inputs(blank)]
            if isinstance(blank, FieldValue):
                inputs = [Input("field", "Field", "label", self._form.fields[0].tag), inputs[0]]
            yield Addition(name, label, (*inputs, patient))

    def _typed(self, patient: int, tag: str, words: str) -> list[Row]:
        if not words.strip():
            raise InputError("Type the value.")
        row = self._typist.placed(Row(patient, _BLANKS["value"][1]), tag, words.strip())
        return self._typist.read(row, is_typed=True)

    def _answered(self, patient: int, changed: Values) -> Handover:
        """Take the answers to what had to be asked, and accept the form as a whole."""
        answers = {tag: words for tag, words in changed.items() if tag in self._headings and words.strip()}
        typed = [row for tag, words in answers.items() for row in self._typed(patient, tag, words)]
        records = list(self._result.records)
        id = changed.get(_PATIENT_ID, records[patient].patient or "").strip() or None
        if id and any(own.patient == id for at, own in enumerate(records) if at != patient):
            raise InputError("Another form of this handover has that patient id.")
        records[patient] = replace(records[patient], review=(), patient=id)
        result = self._filled([*self._rows, *typed], records)
        if _RESUSCITATION not in changed:
            return result
        sheet = HandoverSheet(result, self._extractors)
        return sheet._resuscitation(sheet._rows, patient, changed[_RESUSCITATION])

    def _resuscitation(self, rows: Sequence[Row], patient: int, status: str) -> Handover:
        """A status that a person gives leaves no words on the form that say otherwise."""
        stated = editors()[Statement].edited(Statement(None, "", 0, 0), {"value": status})
        own = [row for row in rows if row.patient == patient and isinstance(row.item, Statement)]
        agreeing = [_accepted(row, ()) for row in own if row.item.value == stated.value] or [Row(patient, stated)]
        rows = [row for row in rows if row not in own] + agreeing * bool(stated.value)
        records = self._records(rows)
        if patient < len(records):
            records[patient] = replace(records[patient], resuscitation=stated.value)
        return self._filled(rows, records)

    def _replacing(self, old: Row, new: Sequence[Row], changed: Values) -> list[Row]:
        """The rows with one replaced, and with those that repeat it brought into line."""
        edited, medicine = (new[0] if new else None), medicine_of(old, self._rows, self._form, self._text)
        doses = [row for row in self._rows if medicine_of(row, self._rows, self._form, self._text) is (medicine or old)]
        others = [row for row in self._rows if row is not old and row is not medicine and row not in doses]
        places = [old.span, *(row.span for row in doses if not medicine)]
        others = echoed(others, old, edited, places, self._heading(old).lower(), self._form)
        if not medicine:
            place = sum(row not in doses for row in self._rows[: self._rows.index(old)])
            return [*others[:place], *new, *others[place:], *_doses_following(doses, edited, changed)]
        doses = [own for row in doses for own in (new if row is old else [row])]
        if edited and changed.keys().isdisjoint({"value", "field", "patient", "about"}):
            return [*others, medicine, *doses]
        return [*others, self._dosed_again(medicine, doses), *doses]

    def _dosed_again(self, medicine: Row, doses: Sequence[Row]) -> Row:
        still = (row for row in doses if medicine_of(row, [medicine], self._form, self._text))
        medicine = self._typist.dosed(medicine, " ".join(str(row.item.value) for row in still))
        return medicine.doubted("its dose was changed in another field: check the whole of it")

    def _stretch(self, span: Span, patient: int, rows: Sequence[Row]) -> Span:
        """The words that go with marked ones to their patient: a new one's whole turn, or else their sentence if that
        holds nothing more."""
        holder = self._result.patient_at(span)
        if holder is None or holder == patient:
            return Span(span.start, span.start) if holder == patient else span
        theirs = [row for row in rows if row.patient == holder and row.item.end]
        if patient == len(self._result.records):
            identity = [row.span for row in theirs if self._form.roles.get(row.tag) in tags.IDENTITY]
            return stretch_of_new_patient(self._text, span, self._result.records[holder], identity)
        sentence = sentence_of(self._text, span)
        return span if any(overlap(row.span, sentence) for row in theirs) else sentence

    def _handed(self, span: Span, patient: int, rows: Sequence[Row]) -> Sequence[HandoverForm]:
        """The forms once a moved row's words have followed it."""
        sentence = sentence_of(self._text, span)
        is_shared = any(row.patient != patient and overlap(row.span, sentence) for row in rows)
        return handed_over(self._records(rows), span if is_shared or not span.end else sentence, patient, self._text)

    def _patient(self, owner: str) -> int:
        return len(self._result.records) if owner == _NEW_PATIENT else int(owner)

    def _records(self, rows: Sequence[Row], records: Sequence[HandoverForm] | None = None) -> list[HandoverForm]:
        """The forms, with a new one if a row is for a new patient."""
        records = self._result.records if records is None else records
        return [*records, *[_EMPTY_FORM] * any(row.patient == len(records) for row in rows)]

    def _filled(self, rows: Sequence[Row], records: Sequence[HandoverForm] | None = None) -> Handover:
        records = self._records(rows, records)
        result, vocabulary = assembled(self._result, records, rows), self._typist.vocabulary
        forms = (completed(new, old, self._form, vocabulary) for new, old in zip(result.records, records, strict=True))
        return replace(result, records=tuple(forms))


def _last_form_in_turn(result: Handover) -> Handover:
    """Put a patient who was missed among the others, in the order in which they were spoken of."""
    *others, new = result.records
    place = next((at for at, own in enumerate(others) if new.spans and own.spans > new.spans), len(others))
    return replace(result, records=(*others[:place], new, *others[place:]))


def _moved(row: Row, patient: int, stretch: Span) -> Row:
    if row.patient == patient or not row.item.end or not stretch.start <= row.item.start < stretch.end:
        return row
    return row._replace(patient=patient).doubted("it moved here with its words: check whose it is")


def _status_words(record: HandoverForm) -> str:
    is_unclear = record.resuscitation_words and not record.resuscitation
    return "unclear" if is_unclear else _RESUSCITATION_WORDS[record.resuscitation]


def _accepted(row: Row, doubts: Sequence[str]) -> Row:
    """An alert that arises over several rows, such as conflicting doses, stays in the record as acknowledged."""
    seen = [why for why in row.item.review if why.startswith(ACKNOWLEDGED)]
    seen += [ACKNOWLEDGED + why for why in doubts if why not in (*row.doubts, *row.item.review)]
    task = row.task and replace(row.task, needs_review=False, review=())
    row = row.but(needs_review=False, review=tuple(dict.fromkeys(seen)))._replace(task=task)
    if row.value:
        medicine = row.value.medication and accepted(row.value.medication)
        mentions = (*map(confirmed, row.mentions[:1]), *row.mentions[1:])
        row = row.but(score=1.0, medication=medicine)._replace(mentions=mentions)
    return row


def _doses_following(doses: Sequence[Row], medicine: Row | None, changed: Values) -> list[Row]:
    """A medicine's dose goes where it goes, and once it is typed the Dosage field says that alone."""
    event = medicine and medicine.value and medicine.value.medication
    if not (medicine and event):
        return []
    if doses and "dosage" in changed:
        merged = doses[0]._replace(mentions=tuple(own for row in doses for own in row.mentions), task=None)
        doses = [_accepted(merged.but(value=regimen_text(event.dosage)), ())] if event.dosage else []
    is_renamed = not changed.keys().isdisjoint({"dosage", "value"})
    return [(row.but(about=event.drug) if is_renamed else row)._replace(patient=medicine.patient) for row in doses]


def _without_words(row: Row, span: Span, patient: int, tag: str) -> list[Row]:
    """What is left of a row once these words are a value of this patient's field."""
    if not row.value or (row.patient == patient and row.tag != tag):
        return [row]
    kept = tuple(own for own in row.mentions if not overlap(own, span))
    if len(kept) == len(row.mentions):
        return [row]
    if kept:
        return [_with_mentions(row, kept)]
    is_wider = row.patient != patient and (row.item.start < span.start or span.end < row.item.end) and row.tag != tag
    return [row.doubted("some of its words were given to another patient")] if is_wider else []


def _with_mentions(row: Row, kept: tuple[Mention, ...]) -> Row:
    place = {"text": kept[0].text, "start": kept[0].start, "end": kept[0].end}
    return row.but(**place)._replace(mentions=kept, task=row.task and replace(row.task, **place))  # type: ignore[arg-type]
