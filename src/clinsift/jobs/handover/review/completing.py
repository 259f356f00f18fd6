"""What follows from a corrected form's values: its allergy and resuscitation status, and what is still to ask."""

import re
from dataclasses import replace
from typing import TypeVar

from clinsift.jobs.handover import tags
from clinsift.jobs.handover.filling.allergies import NO_DRUG_ALLERGIES
from clinsift.jobs.handover.filling.findings import ADULT_AGE, ADULT_RANGES, BY_AGE
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.records import (
    LISTED,
    NONE_KNOWN,
    UNKNOWN,
    HandoverForm,
    Observation,
    Statement,
    overall_status,
)
from clinsift.jobs.handover.review.allergies import read_typed
from clinsift.jobs.handover.views.wording import values_of
from clinsift.jobs.handover.words.vocabulary import Vocabulary

_MIXED_ALLERGIES = "the form both names an allergy and says that there is none"
_MIXED_STATUSES = "the form gives more than one resuscitation status"
_INFANT_AGE = re.compile(r"\d\s*(?:h|d|w|mo|mth|/12|/52)", re.IGNORECASE)

T = TypeVar("T", Observation, Statement)


def completed(record: HandoverForm, old: HandoverForm, form: Form, vocabulary: Vocabulary) -> HandoverForm:
    record = _with_resuscitation(_with_allergies(record, old, form, vocabulary), old)
    record = _with_age(record, old, form)
    missing = form.missing(record.fields, record.allergy_status)
    found = record.findings
    unplaced = tuple(
        said for said in record.unplaced if not any(own.start <= said.start and said.end <= own.end for own in found)
    )
    needs_review = bool(record.review) or any(own.needs_review for own in found)
    return replace(record, missing=missing, unplaced=unplaced, needs_review=needs_review)


def _with_allergies(record: HandoverForm, old: HandoverForm, form: Form, vocabulary: Vocabulary) -> HandoverForm:
    before, after = (values_of(form, own, tags.ALLERGY) for own in (old, record))
    parts = [part for value in after for part in read_typed(value.value, vocabulary)]
    status = overall_status({part.status for part in parts})
    if [value.value for value in before] == [value.value for value in after]:
        is_accepted = after and not any(value.needs_review for value in after)
        return replace(record, allergy_status=status) if is_accepted and old.allergy_status == UNKNOWN else record
    # "No known drug allergies" does not deny an allergy to latex.
    is_mixed = any(
        denial.value != NO_DRUG_ALLERGIES or named.is_drug
        for denial in parts
        for named in parts
        if (denial.status, named.status) == (NONE_KNOWN, LISTED)
    )
    return replace(record, allergy_status=status, review=_saying(record, _MIXED_ALLERGIES, is_mixed))


def _with_resuscitation(record: HandoverForm, old: HandoverForm) -> HandoverForm:
    before, after = ([said.value for said in own.resuscitation_words or () if said.value] for own in (old, record))
    if before == after:
        return record
    is_mixed = len(set(after)) > 1  # then none stands until the reviewer chooses
    words = tuple(
        _doubted(said, _MIXED_STATUSES, is_mixed and bool(said.value)) for said in record.resuscitation_words or ()
    )
    return replace(record, resuscitation=after[0] if after and not is_mixed else None, resuscitation_words=words)


def _with_age(record: HandoverForm, old: HandoverForm, form: Form) -> HandoverForm:
    """Readings are in doubt once the patient turns out to be a child, and no longer once she does not."""
    if (is_child := _is_child(record, form)) == _is_child(old, form):
        return record
    by_age = BY_AGE - form.ranges.keys()
    readings = (_doubted(own, ADULT_RANGES, is_child and own.name in by_age) for own in record.observations)
    return replace(record, observations=tuple(readings))


def _is_child(record: HandoverForm, form: Form) -> bool:
    ages = [own.value for own in values_of(form, record, tags.AGE)]
    return any(
        _INFANT_AGE.search(age) or ((years := re.match(r"\d{1,3}", age)) and int(years[0]) < ADULT_AGE) for age in ages
    )


def _doubted(item: T, doubt: str, holds: bool) -> T:
    review = _saying(item, doubt, holds)
    return item if review == item.review else replace(item, needs_review=bool(review), review=review)


def _saying(record: HandoverForm | Observation | Statement, doubt: str, holds: bool) -> tuple[str, ...]:
    return (*(why for why in record.review if why != doubt), *[doubt] * holds)
