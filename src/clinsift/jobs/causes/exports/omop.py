"""A certificate as a DEATH row, and each of its causes as a NOTE_NLP row."""

from collections.abc import Iterator

from clinsift.core import Span
from clinsift.io.exports.omop.athena import UNMAPPED, Concepts
from clinsift.io.exports.omop.cdm import DEATH, Row
from clinsift.io.exports.omop.folder import Omop
from clinsift.io.exports.omop.note_nlp import doubt, terms
from clinsift.jobs.causes.records import Coded

_DEATH_CERTIFICATE = ("Type Concept", "OMOP4976888")


def cause_rows(result: Coded, concepts: Concepts) -> Iterator[Row]:
    record = result.records[0]
    for line in record.lines:
        for cause in line.causes:
            mention = None if cause.mention is None else result.mentions[cause.mention]
            yield from terms(
                result.document.text,
                Span(mention.start, mention.end) if mention else None,
                cause.text,
                concepts.find("ICD10", cause.code or ""),
                doubt(cause.needs_review, cause.review) | {"line": line.line, "icd10": cause.code},
                term_exists="Y" if cause.code and not cause.needs_review else None,
            )
    code = record.underlying.code
    found = concepts.find("ICD10", code) if code and not record.needs_review else [UNMAPPED]
    cells = {
        "death_type_concept_id": concepts.find(*_DEATH_CERTIFICATE)[0].standard,
        # A death has one cause, so a code that maps to several standard concepts keeps only its source concept.
        "cause_concept_id": found[0].standard if len(found) == 1 else 0,
        "cause_source_value": f"needs review: {code or 'no code'}" if record.needs_review else code,
        "cause_source_concept_id": found[0].source,
    }
    yield Row(DEATH, cells)


OMOP = Omop(cause_rows, [_DEATH_CERTIFICATE])
