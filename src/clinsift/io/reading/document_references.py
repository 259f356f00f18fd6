"""Notes from FHIR DocumentReference resources. Nothing is ever fetched."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Document, Failure, InputError
from clinsift.io.files.json_lines import LONE_SURROGATE, JsonObject
from clinsift.io.files.markup import as_document, is_charset, placed, read_base64
from clinsift.io.files.pages.page import Page, Unreadable
from clinsift.io.files.tables import Record
from clinsift.io.files.text import BINARY, DEFAULT_ENCODING, TOO_LONG, UNDECODABLE, has_surrogates
from clinsift.io.reading import DOUBT
from clinsift.io.reading.grouping import Spool

# Best first. None is told from the content.
_FORMAT_OF_TYPE = {
    **dict.fromkeys(("text/plain", "text/markdown")),
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    **dict.fromkeys(("text/html", "application/xhtml+xml"), "html"),
    **dict.fromkeys(("text/rtf", "application/rtf", "text/richtext", "application/x-rtf"), "rtf"),
    **dict.fromkeys(("application/xml", "text/xml", "application/cda+xml", "application/hl7-cda+xml"), "cda"),
    **dict.fromkeys(("application/hl7-v3+xml", "application/hl7-sda+xml", "text/x-hl7-text+xml"), "cda"),
    **dict.fromkeys(("x-application/hl7-v2+er7", "application/hl7-v2", "application/hl7-v2+er7"), "hl7"),
    "application/pdf": "pdf",
    "application/octet-stream": None,
}
_SUPERSEDED = "the note is marked superseded"
_ID = r"([\w.-]{1,200})"
_PATIENT = re.compile(rf"(?:(?:\S*/)?Patient/|urn:uuid:)?{_ID}(?:/_history/[\w.-]+)?")
_TOKEN = re.compile(r"[\w.+/-]{1,100}", re.ASCII)

Resource = Mapping[str, Any]


class NoNotes(InputError):
    """A file of FHIR resources holds no DocumentReference."""


def with_notes(objects: Iterable[JsonObject], name: str, file: str) -> Iterator[JsonObject | Document | Failure]:
    """Put notes in the place of FHIR resources, and pass other objects on. `name` begins the ids that are missing."""
    with _Versions() as versions:
        try:
            yield from _notes(objects, name, file, versions)
        except InputError:
            yield from versions.held(file)
            raise
        yield from versions.held(file)


def _notes(
    objects: Iterable[JsonObject], name: str, file: str, versions: "_Versions"
) -> Iterator[JsonObject | Document | Failure]:
    count, has_others, has_resources = 0, False, False
    for item in objects:
        # A resource's own `text` is an object.
        if "resourceType" not in item.content or isinstance(item.content.get("text"), str):
            has_others = True
            yield item
            continue
        has_resources = True
        for place, resource, bundled in _references(item.content, item.place, {}):
            count += 1
            id = (_text(resource, "id") or f"{name}:{count}").encode(errors="replace").decode()
            try:
                yield from versions.passing(_note(id, resource, bundled, place), resource, place)
            except InputError as error:
                yield Failure(id, str(error))
    if has_resources and not (count or has_others):
        raise NoNotes(f"{file}: holds FHIR resources, but no DocumentReference, which is where notes are read from.")


class _Versions(Spool):
    """Some systems call every note but the latest superseded, so one is refused only if another replaces it."""

    def __init__(self) -> None:
        super().__init__()
        self._is_holding = False

    def passing(self, note: Document, resource: Resource, place: str) -> Iterator[Document]:
        """From the first superseded note on, all wait for the end of the file, which keeps their order."""
        for relation in _objects(resource, "relatesTo"):
            if _text(relation, "code") == "replaces":
                self.add(re.split("[/:]", _text(relation, "target", "reference"))[-1], Record(place, {}))
        if _text(resource, "status").lower() == "superseded":
            self._is_holding, note = True, replace(note, meta={**note.meta, DOUBT: _SUPERSEDED})
        if self._is_holding:
            self.add(None, Record(place, {**note.meta, "id": note.id, "text": note.text}))
        else:
            yield note

    def held(self, file: str) -> Iterator[Document | Failure]:
        count = 0
        for place, values, _ in self.under(None) if self._is_holding else ():
            meta = {key: value or "" for key, value in values.items()}
            id, text = meta.pop("id"), meta.pop("text")
            if DOUBT in meta and any(self.under(id)):
                yield Failure(id, f"{place}: is superseded by another note in the file, so it was not read.")
            else:
                count += DOUBT in meta
                yield Document(id, text, meta=meta)
        if count:
            warnings.warn(f"{file}: read {count:,} superseded notes, since nothing in it replaces them.", stacklevel=2)


def _references(
    resource: Resource, place: str, bundled: Mapping[str, Resource]
) -> Iterator[tuple[str, Resource, Mapping[str, Resource]]]:
    """Yield each DocumentReference with its place and, by their addresses, the resources in its Bundle."""
    if resource.get("resourceType") == "DocumentReference":
        yield place, resource, bundled
    elif resource.get("resourceType") == "Bundle":
        entries = [(entry, own) for entry in _objects(resource, "entry") for own in _objects(entry, "resource")]
        bundled = {
            address: own
            for entry, own in entries
            for address in (_text(entry, "fullUrl"), f"{_text(own, 'resourceType')}/{_text(own, 'id')}")
            if address
        }
        for number, (_, own) in enumerate(entries, 1):
            yield from _references(own, f"{place}, entry {number}", bundled)


def _note(id: str, resource: Resource, bundled: Mapping[str, Resource], place: str) -> Document:
    if "entered-in-error" in (_text(resource, "status").lower(), _text(resource, "docStatus").lower()):
        raise InputError(f"{place}: is marked entered-in-error, so it was not read.")
    attachments = [own for content in _objects(resource, "content") for own in _objects(content, "attachment")]
    contained = {f"#{_text(own, 'id')}": own for own in _objects(resource, "contained")}
    # A URL may name a Binary that came in the same file.
    linked = {_text(own, "url"): own for own in attachments if not _text(own, "data")}
    binaries = [contained.get(url) or bundled.get(url) or own for url, own in linked.items()]
    inline = [own for own in attachments if _text(own, "data")]
    with placed(place):
        parts = [as_document(id, page) for page in _pages(inline + binaries)]
    if len(text := "\n\n".join(dict.fromkeys(part.text for part in parts))) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(f"{place}: {TOO_LONG}")
    # The period is that of the care. `date` only says when the reference was made, perhaps years later.
    period = [_text(resource, "context", "period", end) for end in ("start", "end")]
    dates = (*period, _text(resource, "date"), *(_text(own, "creation") for own in attachments))
    meta = {
        "patient": _patient(_text(resource, "subject", "reference"), bundled),
        "date": next(filter(None, dates), ""),
    }
    if any(map(has_surrogates, (text, *meta.values()))):
        raise InputError(f"{place}: {LONE_SURROGATE}")
    return Document(id, text, meta={**parts[0].meta, **{key: value for key, value in meta.items() if value}})


def _pages(attachments: list[Resource]) -> list[Page]:
    """Attachments of different types are forms of one document, and several of one type are its parts."""
    typed = [(_media_type(own), own) for own in attachments]
    for wanted, format in _FORMAT_OF_TYPE.items():
        parts = [(charset, _text(own, "data")) for (kind, charset), own in typed if kind == wanted]
        if parts and all(data for _, data in parts):
            return [_page(data, charset, format) for charset, data in parts]
    if any(_text(own, "url") and not _text(own, "data") for own in attachments):
        raise Unreadable("gives its content by URL, which is never fetched. Export it with the data inline.")
    if not attachments or not all(_text(own, "data") for own in attachments):
        raise Unreadable("lacks the data of its attachment. Export it with the data inline.")
    raise Unreadable(f"its attachment is {_shown(typed[0][0][0])}. Export it as text, RTF, HTML, PDF, CDA or DOCX.")


def _media_type(attachment: Resource) -> tuple[str, str]:
    from email.message import Message

    header = Message()
    written = _text(attachment, "contentType")[:200].encode("ascii", "replace").decode() or "text/plain"
    header["Content-Type"] = " ".join(written.split())
    return written.partition(";")[0].strip().lower(), str(header.get_param("charset") or "")


def _page(data: str, charset: str, format: str | None) -> Page:
    try:
        if not charset or is_charset(charset):
            return read_base64(data, charset or DEFAULT_ENCODING, format)
    except Unreadable as error:
        if str(error) not in (UNDECODABLE, BINARY):
            raise
    raise Unreadable(
        f"its attachment is not text in the charset {_shown(charset or 'utf-8')}. "
        "Name the right one in contentType, as in text/plain; charset=windows-1252."
    )


def _patient(reference: str, bundled: Mapping[str, Resource]) -> str:
    subject = bundled.get(reference, {})
    if subject and subject.get("resourceType") != "Patient":
        return ""
    found = _PATIENT.fullmatch(reference[:2000])
    return _text(subject, "id") or (found[1] if found else "")


def _objects(resource: Resource, key: str) -> list[Resource]:
    value = resource.get(key)
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _text(value: Any, *path: str) -> str:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return str(value).strip() if type(value) in (str, int) else ""


def _shown(word: str) -> str:
    """A field that is not the single word it should be may hold anything, so it is not quoted."""
    return word if _TOKEN.fullmatch(word) else "unknown"
