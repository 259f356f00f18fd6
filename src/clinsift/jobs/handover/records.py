"""The records of the handover job. Field names are the JSON names."""

from dataclasses import dataclass, field
from typing import Final, Literal

from clinsift.core import OPTIONAL, Annotated, Span
from clinsift.jobs.handover.form import Form
from clinsift.jobs.medications.records import MedicationEvent

AllergyStatus = Literal["listed", "none_known", "unknown", "not_mentioned"]
LISTED: Final = "listed"
NONE_KNOWN: Final = "none_known"
UNKNOWN: Final = "unknown"
NOT_MENTIONED: Final = "not_mentioned"

Resuscitation = Literal["full", "dnr", "limited"]

# The source of a mention that the tagger did not give, but that a value on the form points to.
FORM_SOURCE = "form"

# `Document.meta[SOURCE]` is SPEECH where a recogniser wrote the text.
SOURCE, SPEECH = "source", "speech"


def overall_status(statuses: set[str]) -> AllergyStatus:
    """A patient's allergy status, from those of the single values."""
    return next((status for status in (LISTED, UNKNOWN, NONE_KNOWN) if status in statuses), NOT_MENTIONED)


@dataclass(frozen=True, slots=True)
class FieldValue:
    """One entry of a field. `text` is at `start`:`end`, and `mentions` also points to its repeats.

    `about` names the medicine or procedure that a dose, time or status describes.
    `medication` is the medication job's record of a medicine; its `mentions` are left empty.
    `reaction` is an allergy's.
    """

    text: str
    value: str
    start: int
    end: int
    score: float
    mentions: tuple[int, ...]
    needs_review: bool = False
    review: tuple[str, ...] = field(default=(), metadata=OPTIONAL)
    about: str | None = field(default=None, metadata=OPTIONAL)
    medication: MedicationEvent | None = field(default=None, metadata=OPTIONAL)
    reaction: str | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Observation:
    """A current vital sign or score. `unit` is UCUM, and None where it is in doubt."""

    name: str
    value: float
    unit: str | None
    loinc: str | None
    text: str
    start: int
    end: int
    abnormal: Literal["low", "high"] | None = None
    needs_review: bool = False
    review: tuple[str, ...] = field(default=(), metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class Statement:
    """Words about resuscitation, with the status that they establish, if any."""

    value: Resuscitation | None
    text: str
    start: int
    end: int
    needs_review: bool = False
    review: tuple[str, ...] = field(default=(), metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class Task:
    """`value` is the whole instruction, of which `when` and `condition` are parts."""

    value: str
    when: str | None
    condition: str | None
    text: str
    start: int
    end: int
    needs_review: bool = False
    review: tuple[str, ...] = field(default=(), metadata=OPTIONAL)


@dataclass(frozen=True, slots=True)
class HandoverForm:
    """One patient's form. `missing` holds the required tags to ask about, and `unplaced` what fitted no field.

    `spans` are the stretches of the handover that are about this patient. `resuscitation_words` is None in a record
    from a release that did not look for them. `patient` is the id that a reviewer gave this form.
    """

    fields: dict[str, tuple[FieldValue, ...]]
    allergy_status: AllergyStatus
    missing: tuple[str, ...]
    unplaced: tuple[Passage, ...]
    needs_review: bool
    review: tuple[str, ...]
    spans: tuple[Span, ...]
    observations: tuple[Observation, ...] = ()
    resuscitation: Resuscitation | None = None
    resuscitation_words: tuple[Statement, ...] | None = None
    tasks: tuple[Task, ...] = ()
    patient: str | None = field(default=None, metadata=OPTIONAL)

    @property
    def findings(self) -> list[FieldValue | Observation | Statement | Task]:
        """Everything on the form that may be in doubt."""
        values = (value for own in self.fields.values() for value in own)
        return [*values, *self.observations, *(self.resuscitation_words or ()), *self.tasks]


@dataclass(frozen=True, slots=True)
class Handover(Annotated[HandoverForm]):
    """A result, with the form that it was filled in on."""

    job: str = "handover"
    form: Form = field(default=Form("", ()), repr=False)

    def patient_at(self, span: Span) -> int | None:
        """The position of the patient whom these words are about."""
        for at, record in enumerate(self.records):
            if any(own.start < span.end and span.start < own.end for own in record.spans):
                return at
        return None
