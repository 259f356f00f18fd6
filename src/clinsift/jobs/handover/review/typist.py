"""The inputs of each kind of row, and what typing into them does to it."""

from dataclasses import replace
from functools import cache, cached_property

from clinsift.core import Document, InputError, Span
from clinsift.io.writing.doubts import doubted
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import SCORE, abnormality, measures
from clinsift.jobs.handover.identity.reading import read
from clinsift.jobs.handover.records import FieldValue, Handover, Observation, Statement, Task
from clinsift.jobs.handover.review import allergies
from clinsift.jobs.handover.review.patients import sentence_of
from clinsift.jobs.handover.review.rows import Row
from clinsift.jobs.handover.review.timing import kept_in_step
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.jobs.medications.records import DRUG, Cue, MedicationEvent
from clinsift.jobs.medications.review import editing
from clinsift.jobs.medications.review.drug_names import named
from clinsift.jobs.medications.review.sheet import MedicationSheet
from clinsift.review.fields import Codec, Editor, optional
from clinsift.review.findings import CHOICE, Choice, Extractors, Input, Values, overlap

_SOURCE = ("text", "start", "end", "needs_review", "review")
_UNIT_WORDS = {"mm[Hg]": "mmHg", "Cel": "°C", "[degF]": "°F", "[lb_av]": "lb", SCORE: "score", "1": "fraction"}


@cache
def editors() -> dict[type, Editor]:
    names = tuple(Choice(name, own[0].heading) for name, own in measures().items())
    known_units = dict.fromkeys(one.unit for own in measures().values() for one in own)
    units = tuple(Choice(unit, unit_text(unit)) for unit in known_units)
    codecs = {"name": Codec(str, str, CHOICE, names), "unit": optional(Codec(str, str, CHOICE, units))}
    of_value, of_observation = (*_SOURCE, "score", "mentions", "medication"), (*_SOURCE, "loinc", "abnormal")
    return {
        FieldValue: Editor(FieldValue, of_value, ("value", "about", "reaction"), {"about": "What it is about"}),
        Observation: Editor(Observation, of_observation, ("name", "value", "unit"), {"name": "Measure"}, codecs),
        Statement: Editor(Statement, _SOURCE, ("value",), {"value": "Resuscitation"}),
        Task: Editor(Task, _SOURCE, ("value", "when", "condition"), {"value": "Task"}),
    }


def unit_text(unit: str | None) -> str:
    return _UNIT_WORDS.get(unit or "", unit or "")


class Typist:
    def __init__(self, result: Handover, extractors: Extractors) -> None:
        self._document, self._form, self._extractors = result.document, result.form, extractors
        self._drugs = editing.Typist(result.document, extractors)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        vocabulary: Vocabulary = self._extractors("handover", self._document, False).vocabulary
        return vocabulary

    def inputs(self, row: Row) -> list[Input]:
        own = editors()[type(row.item)].inputs(row.item)
        if not row.value:
            return sorted(own, key=lambda one: one.name != "value")
        if medicine := row.value.medication:
            dosage, status, *others = editing.inputs_of(medicine)
            others = [replace(one, folded=True) for one in others if one.name != "drug"]
            own = [dosage, status, Input("value", "Name", "text", medicine.drug), *others]
        role = self._form.roles[row.tag]
        unfit = {"about": role not in tags.PARENTS, "reaction": role != tags.ALLERGY}
        timing = [one for one in editors()[Task].inputs(row.task) if one.name != "value"] if row.task else []
        return [*(one for one in own if not unfit.get(one.name)), *timing, Input("field", "Field", "label", row.tag)]

    def edited(self, row: Row, changed: Values) -> list[Row]:
        """Words about allergies may become several rows."""
        if task := row.item if isinstance(row.item, Task) else row.task:
            changed = kept_in_step(task, changed, self.vocabulary)
        if not row.value:
            item = editors()[type(row.item)].edited(row.item, changed)
            return [self._judged(row, item, changed) if isinstance(item, Observation) else row._replace(item=item)]
        tag, allergy = changed.get("field", row.tag), self._form.by_role.get(tags.ALLERGY)
        if row.value.medication and changed.get("status") == "allergy" and allergy:
            tag = allergy.tag
        if row.value.medication and tag == row.tag:
            return [self._medicine(row, row.value.medication, changed)]
        if tag != row.tag:
            row = self.placed(row, tag, row.value.medication.drug if row.value.medication else row.value.value)
        row = row._replace(item=editors()[FieldValue].edited(row.item, changed))
        row = row._replace(task=row.task and editors()[Task].edited(row.task, changed))
        return self.read(row, is_typed="value" in changed) if changed.keys() & {"value", "field", "status"} else [row]

    def placed(self, row: Row, tag: str, words: str) -> Row:
        """A row in another field, which keeps only what that field can hold."""
        value = self._clean(words, tag, is_said=bool(row.item.end))
        row = row.but(value=value, about=None, reaction=None, medication=None)
        task = row.task and replace(row.task, value=value)
        return row._replace(tag=tag, mentions=tuple(replace(own, label=tag) for own in row.mentions), task=task)

    def read(self, row: Row, *, is_typed: bool) -> list[Row]:
        """Read a value as its field needs: a medicine with its dosage, and allergies for what they say."""
        assert row.value
        role = self._form.roles[row.tag]
        if role == tags.MEDICINE and not row.task:
            event = self._typed_event(row.value.value) if is_typed or not row.item.end else self._said_event(row.span)
            return [row.but(value=shown(event), medication=event).doubted(*event.review)]
        if role != tags.ALLERGY:
            return [row]
        parts = allergies.read_typed(row.value.value, self.vocabulary)
        unknown = ["not a known allergen: check the word"]
        return [row.but(value=part.value)._replace(task=None).doubted(*unknown * (not part.is_known)) for part in parts]

    def dosed(self, row: Row, typed: str) -> Row:
        assert row.value and row.value.medication
        return self._medicine(row, row.value.medication, {"dosage": typed})

    def _medicine(self, row: Row, event: MedicationEvent, changed: Values) -> Row:
        if "value" in changed:
            if not (name := " ".join(changed["value"].split())):
                raise InputError("The name is empty. Delete the medicine instead.")
            lexicon = self._drugs.knowledge.lexicon
            event = named(replace(event, drug=name), name if lexicon.exact(lexicon.key(name)) else "", lexicon)
        event = self._drugs.event(editing.accepted(event), changed, Cue(row.item.text, *row.span))
        value = shown(event) if changed.keys() & {"value", "status"} else row.item.value
        return row.but(value=value, medication=editing.accepted(event)).doubted(*event.review)

    def _typed_event(self, words: str) -> MedicationEvent:
        typed = Document("", words)
        (result,) = self._extractors("medications", typed, False).extract([typed])
        if len(result.records) != 1:
            return doubted(editing.blank_event(words), "this was not read as one medicine")
        event: MedicationEvent = replace(result.records[0], status_cues=(), mentions=())
        return event

    def _said_event(self, span: Span) -> MedicationEvent:
        """Read the status and dosage from the sentence, so that the medicine can be edited and exported as one."""
        start, end = sentence_of(self._document.text, span)
        sentence, name = Document("", self._document.text[start:end]), Span(span.start - start, span.end - start)
        (result,) = self._extractors("medications", sentence, False).extract([sentence])
        result = MedicationSheet(result, self._extractors).mark(name, DRUG, None)
        event: MedicationEvent = next(own for own in result.records if overlap(result.mentions[own.mentions[0]], name))
        cues = tuple(replace(cue, start=cue.start + start, end=cue.end + start) for cue in event.status_cues)
        return replace(event, status_cues=cues, mentions=())

    def _judged(self, row: Row, item: Observation, changed: Values) -> Row:
        """The code and the mark follow the measure, its unit and its value."""
        kinds = measures()[item.name]
        measure = next((own for own in kinds if own.unit == item.unit), None)
        if not item.unit and len(fitting := [own for own in kinds if own.is_plausible(item.value)]) == 1:
            measure = fitting[0]
        if measure is None and (len(kinds) > 1 or (item.unit and "unit" in changed)):
            raise InputError(f"Choose the unit from: {', '.join(unit_text(own.unit) for own in kinds)}.")
        measure = measure or kinds[0]
        abnormal = abnormality(item.name, item.value, measure.unit, self._form.ranges)
        row = row._replace(item=replace(item, unit=measure.unit, loinc=measure.loinc, abnormal=abnormal))
        return row if measure.is_plausible(item.value) else row.doubted("this value is hardly possible")

    def _clean(self, words: str, tag: str, *, is_said: bool) -> str:
        """Give "bed eight" as 8 and "she" as female, as the form does."""
        role, vocabulary = self._form.roles[tag], self.vocabulary
        if role == tags.GENDER:
            norms = vocabulary.read(words).norms if is_said else [words.lower()]
            genders = {vocabulary.gendered[norm][1] for norm in norms if norm in vocabulary.gendered}
            return (genders.pop() if len(genders) == 1 else "") or words
        if role in (tags.AGE, tags.BED, tags.ROOM):
            for detail in read(words, vocabulary).found.values():
                if detail.kind == role:
                    return detail.value
        return " ".join(words.split())


def shown(event: MedicationEvent) -> str:
    return event.drug if event.taking else f"{event.drug} ({event.status.replace('_', ' ')})"
