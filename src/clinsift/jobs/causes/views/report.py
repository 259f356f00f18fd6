"""A certificate beside its codes and the rules that selected the underlying cause."""

from clinsift.io.report.highlights import Mark, highlighted_stretches
from clinsift.io.report.page import Card, plain_card
from clinsift.jobs.causes.certificate import lines_of
from clinsift.jobs.causes.records import Cause, Coded
from clinsift.jobs.causes.views.table import certificate_table

KEY = {"cause": "cause", "cause chosen": "underlying cause", "doubt": "needs review"}


def certificate_card(result: Coded) -> Card:
    if not result.records:
        return plain_card(result, certificate_table)
    record, marks = result.records[0], []
    causes = [(line.line, cause) for line in record.lines for cause in line.causes]
    for number, (_, cause) in enumerate(causes, 1):
        is_chosen = cause.code is not None and cause.code == record.underlying.code
        style = "cause" + " chosen" * is_chosen + " doubt" * cause.needs_review
        spans = () if cause.mention is None else result.mentions[cause.mention].spans
        marks += [Mark(*span, style, f"{cause.code or 'not coded'} ({cause.score:.2f})", number) for span in spans]
    written = lines_of(result.document)
    stretches = ((line.start, line.start + len(line.text)) for line in written)
    lines = zip(written, highlighted_stretches(result.document.text, marks, stretches), strict=True)
    context = {"lines": lines, "causes": causes, "others": other_codes}
    return Card("jobs/causes/views/card.html", int(record.needs_review), context)


def other_codes(cause: Cause) -> str:
    """What else a doubtful cause may be."""
    return ", ".join(f"{other.code} ({other.score:.2f})" for other in cause.alternatives if cause.needs_review)
