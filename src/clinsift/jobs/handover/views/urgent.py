"""How resuscitation, allergies, observations and tasks read, in every layout."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinsift.io.writing.doubts import doubts_of
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.clinical.measures import OXYGEN, SCORE, measures
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import LISTED, NONE_KNOWN, HandoverForm, Observation
from clinsift.jobs.handover.views.wording import allergens, value_text, values_of

STATUS_NAMES = {"full": "For CPR", "dnr": "NOT FOR CPR", "limited": "LIMITED"}

_UNITS = {
    "%": "%", "Cel": " °C", "[degF]": " °F", "[lb_av]": " lb", "/min": "", "mm[Hg]": "", "1": "", SCORE: "", None: "",
}  # fmt: skip


class Line(NamedTuple):
    """`is_alarming` lines stand out."""

    text: str
    doubts: Sequence[str] = ()
    is_alarming: bool = False

    def without_heading(self) -> "Line":
        return self._replace(text=self.text.split(": ", 1)[-1])


class Urgent(NamedTuple):
    resuscitation: Line
    allergies: Line | None
    observations: list[Line]
    tasks: list[Line]

    @property
    def abnormal(self) -> list[Line]:
        """A reading in doubt may be abnormal too."""
        return [line for line in self.observations if line.is_alarming or line.doubts]


def urgent(form: Form, record: HandoverForm) -> Urgent:
    tasks = [Line(task.value, doubts_of(task)) for task in sorted(record.tasks, key=lambda task: not task.when)]
    observations = sorted(_observations(record), key=lambda line: not line.is_alarming)
    return Urgent(_resuscitation(record), _allergies(form, record), observations, tasks)


def resuscitation_name(record: HandoverForm) -> str:
    if record.resuscitation:
        return STATUS_NAMES[record.resuscitation]
    if record.resuscitation_words is None:
        return "not read: see the words as said"
    return "unclear" if record.resuscitation_words else "not stated"


def _resuscitation(record: HandoverForm) -> Line:
    """Any status but a plain one comes with its words."""
    statements = record.resuscitation_words or ()
    doubts = list(dict.fromkeys(why for statement in statements for why in doubts_of(statement)))
    words = " … ".join(" ".join(statement.text.split()) for statement in statements if statement.text)
    is_plain = not doubts and record.resuscitation != "limited" and len(statements) < 2 and "/" not in words
    text = resuscitation_name(record) + f" (“{words}”)" * (bool(words) and not is_plain)
    return Line(text, doubts, record.resuscitation in ("dnr", "limited"))


def _allergies(form: Form, record: HandoverForm) -> Line | None:
    if tags.ALLERGY not in form.by_role:
        return None
    values = values_of(form, record, tags.ALLERGY)
    named = allergens(form, record)
    ordered = sorted(values, key=lambda value: value not in named)  # nothing that reassures comes before an allergen
    said = ", ".join(value_text(value) + "?" * value.needs_review for value in ordered)
    if record.allergy_status == LISTED:
        return Line(f"Allergy: {said}", is_alarming=True)
    is_plain = record.allergy_status == NONE_KNOWN and said.startswith("no ")
    return Line(said if is_plain else f"Allergies: {said or 'not mentioned'}")


def pressure_pair(record: HandoverForm) -> list[Observation]:
    """The systolic and diastolic readings, if there is one of each."""
    pair = [one for name in ("systolic", "diastolic") for one in record.observations if one.name == name]
    return pair if [one.name for one in pair] == ["systolic", "diastolic"] else []


def _observations(record: HandoverForm) -> Iterator[Line]:
    pair = pressure_pair(record)
    for one in record.observations:
        parts = pair if one in pair else [one]
        if one is parts[0]:
            heading = "BP" if one in pair else heading_of(one)
            values = "/".join(f"{part.value:g}" for part in parts) + _UNITS.get(one.unit, f" {one.unit}")
            side = next((part.abnormal for part in parts if part.abnormal), None)
            mark = f" {side}" if side and one.name not in OXYGEN else ""
            doubts = list(dict.fromkeys(why for part in parts for why in doubts_of(part)))
            yield Line(f"{heading} {values}{mark}", doubts, bool(side))


def heading_of(observation: Observation) -> str:
    return measures()[observation.name][0].heading if observation.name in measures() else observation.name
