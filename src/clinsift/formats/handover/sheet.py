"""The printable sheet: one HTML file with no scripts and no links."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from typing import TextIO

from clinsift.core import Failure
from clinsift.formats.handover.table import Results
from clinsift.formats.handover.wording import CHECK, Row, patient_title, questions, sections, value_text
from clinsift.formats.output import printable
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.records import LISTED, FieldValue, Handover, HandoverForm

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Handover</title><style>
{style}</style></head><body>
"""
_NOTICE = "Filled in automatically. Check it against what was said and the chart before acting on it."


def write_sheet(results: Results, stream: TextIO, *, isbar: bool) -> None:
    stream.write(_HEAD.format(style=(files(__package__) / "sheet.css").read_text(encoding="utf-8")))
    for result in results:
        if isinstance(result, Failure):
            stream.write(f'<p class="note">{_text(result.id)} could not be read: {_text(result.error)}</p>\n')
            continue
        name = " · ".join(filter(None, (result.document.id, result.document.meta.get("date"))))
        stream.write(f"<h1>{_text(result.form.title)} <small>{_text(name)}</small></h1>\n")
        stream.write(f'<p class="quiet">{_NOTICE if result.records else "Nothing was said."}</p>\n')
        for record in result.records:
            stream.writelines(_patient(result, record, isbar))
    stream.write("</body></html>\n")


def _patient(result: Handover, record: HandoverForm, isbar: bool) -> Iterator[str]:
    form = result.form
    yield f"<article><header><h2>{_text(patient_title(form, record))}</h2>{_allergy_badge(result, record)}</header>\n"
    notes = [f"<b>Check:</b> {_text(why)}." for why in record.review]
    if asks := questions(form, record):
        notes.append(f"<b>Ask about:</b> {_text(', '.join(asks))}.")
    yield f'<p class="note">{" ".join(notes)}</p>\n' if notes else ""
    yield '<div class="sections">'
    for name, rows in sections(form, record, isbar=isbar):
        body = f"<dl>{''.join(map(_row, rows))}</dl>" if rows else '<p class="quiet">Nothing found</p>'
        yield f"<section><h3>{_text(name)}</h3>{body}</section>\n"
    yield "</div><footer>"
    if record.unplaced:
        yield f"<p><b>Also said:</b> {' … '.join(_text(passage.text) for passage in record.unplaced)}</p>"
    said = " … ".join(_text(result.document.text[start:end]) for start, end in record.spans)
    yield f'<p class="quiet"><b>As said:</b> {said}</p></footer></article>\n'


def _allergy_badge(result: Handover, record: HandoverForm) -> str:
    field = result.form.by_role.get(tags.ALLERGY)
    if field is None:
        return ""
    said = ", ".join(value.value + "?" * value.needs_review for value in record.fields.get(field.tag, ()))
    text = (
        f"Allergy: {said}"
        if record.allergy_status == LISTED
        else said
        if said.startswith("no known")
        else f"Allergies: {said or 'not mentioned'}"
    )
    return f'<span class="badge {record.allergy_status}">{_text(text)}</span>'


def _row(row: Row) -> str:
    values = "".join(map(_value, row.values)) or '<dd class="quiet">not found</dd>'
    size = "short" if row.field.role in tags.IDENTITY or row.field.role == tags.GENDER else "long"
    return f'<div class="{size}"><dt>{_text(row.field.heading)}</dt>{values}</div>'


def _value(value: FieldValue) -> str:
    flag = f" <mark>{CHECK}: {_text('; '.join(value.review))}</mark>" if value.needs_review else ""
    return f'<dd title="{_text(value.text)}">{_text(value_text(value))}{flag}</dd>'


def _text(text: str) -> str:
    return escape(printable(text))
