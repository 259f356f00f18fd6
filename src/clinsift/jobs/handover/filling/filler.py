"""Filling in one form for each patient of a handover."""

from collections import defaultdict
from collections.abc import Sequence

from clinsift.core import Document, Mention, Span
from clinsift.io.writing.doubts import doubted
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.entries import SOMEONE_ELSE, UNTICKED, Entry
from clinsift.jobs.handover.exports.medicines import with_alerts
from clinsift.jobs.handover.filling import findings
from clinsift.jobs.handover.filling.patient import Sorted
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.identity.gender import read_gender
from clinsift.jobs.handover.identity.patients import Patient
from clinsift.jobs.handover.identity.reading import Reading
from clinsift.jobs.handover.records import FORM_SOURCE, SOURCE, SPEECH, FieldValue, Handover, HandoverForm, Passage
from clinsift.jobs.medications.dosage.types import Dosage
from clinsift.learn.features.pairs import TokenSpan
from clinsift.text.characters import EMPTY_BOX

_HEARD = "transcribed from speech, so names, numbers and medicines may be misheard"


def fill_forms(
    form: Form, document: Document, reading: Reading, spans: Sequence[TokenSpan], medicines: Sequence[list[Entry]]
) -> Handover:
    sheet = _Sheet(form, reading, [span for span in spans if span.label in form.by_role])
    records = tuple(map(sheet.record, reading.patients, medicines))
    if document.meta.get(SOURCE) == SPEECH:
        records = tuple(doubted(record, _HEARD) for record in records)
    return Handover(document, tuple(sheet.mentions), records=records, form=form)


class _Sheet:
    """The forms of one handover, and the mentions that they point to."""

    def __init__(self, form: Form, reading: Reading, spans: list[TokenSpan]) -> None:
        self.form, self.reading, self.said = form, reading, reading.transcript
        self.has_boxes = EMPTY_BOX.search(self.said.text) is not None
        self.votes = [(tags.NA, 0.0)] * len(self.said)
        self.mentions: list[Mention] = []
        self.mention_at: dict[tuple[str, int, int], int] = {}
        for span in spans:
            self._mention(span)
            if span not in reading.found:
                self.votes[span.first : span.stop] = [(span.label, span.score)] * (span.stop - span.first)

    def record(self, patient: Patient, medicines: list[Entry]) -> HandoverForm:
        said, own = self.said, Sorted(self.said, self.form, patient, self.votes, medicines)
        by_role = defaultdict(list)
        for entry in sorted(read_gender(said, patient, own.others) + own.entries, key=lambda entry: entry.first):
            self._add_doubts(entry, own.others)
            by_role[entry.role].append(entry)
        fields = {field.tag: self._values(by_role[field.role]) for field in self.form.fields if field.role in by_role}
        tasks = tuple(findings.tasks(own))
        shown = {(one.start, one.end) for values in fields.values() for one in values}
        shown |= {(task.start, task.end) for task in tasks}
        # A repeated medicine is merged into one value, which does not quote the words around the repeat.
        around = (Passage(*said.quoted(*entry.extent)) for entry in own.entries if entry.extent)
        unplaced = [Passage(*said.quoted(clause.first, clause.stop)) for clause in own.unplaced]
        unplaced += [one for one in around if (one.start, one.end) not in shown]
        missing = self.form.missing(fields, own.allergy_status)
        review = (*dict.fromkeys(patient.review), *["nothing says who the patient is"] * (not patient.known))
        record = HandoverForm(
            fields,
            own.allergy_status,
            missing,
            tuple(sorted(unplaced, key=lambda passage: passage.start)),
            bool(review),
            review,
            tuple(Span(*said.quoted(first, stop)[1:]) for first, stop in patient.stretches),
            tuple(findings.observations(own)),
            own.resuscitation,
            tuple(findings.statements(own)),
            tasks,
        )
        return with_alerts(record)

    def _add_doubts(self, entry: Entry, others: set[int]) -> None:
        if entry.first in others and entry.role in tags.PERSONAL and not entry.review:
            entry.review.append(SOMEONE_ELSE)
        if self.has_boxes and self.said.has_empty_box(entry.first, entry.stop):
            entry.review.append(UNTICKED)

    def _values(self, entries: list[Entry]) -> tuple[FieldValue, ...]:
        """Merge a field's repeats. A medicine that is repeated with no news is a repeat too."""
        repeats: dict[tuple[str, str | None, tuple[Dosage, ...] | None], list[Entry]] = {}
        for entry in entries:
            news = entry.medication.dosage or None if entry.medication else None
            repeats.setdefault((entry.value.casefold(), entry.about, news), []).append(entry)
        for value, about, news in [key for key in repeats if key[2]]:
            repeats[value, about, news] += repeats.pop((value, about, None), [])
        groups = list(repeats.values())
        if entries[0].role in tags.IDENTITY and len(groups) > 1:
            for group in groups:
                group[0].review.append("more than one was given")
        return tuple(map(self._value, groups))

    def _value(self, repeats: list[Entry]) -> FieldValue:
        entry = repeats[0]
        # Saying a thing clearly once settles it, but a doubt about identity stands.
        surest = entry if entry.role in tags.IDENTITY else min(repeats, key=lambda repeat: len(repeat.review))
        review, (text, start, end) = tuple(surest.review), self.said.quoted(*entry.extent or (entry.first, entry.stop))
        spans = (TokenSpan(one.first, one.stop, one.role, one.score, FORM_SOURCE) for one in repeats)
        mentions = tuple(dict.fromkeys(map(self._mention, spans)))
        score = round(max(repeat.score for repeat in repeats), 3)
        reaction = next((repeat.reaction for repeat in repeats if repeat.reaction), None)
        details = (entry.about, entry.medication, reaction)
        return FieldValue(text, entry.value, start, end, score, mentions, bool(review), review, *details)

    def _mention(self, span: TokenSpan) -> int:
        """Return the number of the mention of just these words, which is added if the tagger gave none."""
        number = self.mention_at.setdefault((span.label, span.first, span.stop), len(self.mentions))
        if number == len(self.mentions):
            place = Span(self.said.starts[span.first], self.said.ends[span.stop - 1])
            text, tag = self.said.text[place.start : place.end], self.form.by_role[span.label].tag
            self.mentions.append(Mention(tag, (place,), text, round(span.score, 3), span.source))
        return number
