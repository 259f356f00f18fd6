"""Telling formatted documents by their content, wherever they are stored. Each reader is loaded when first needed."""

import base64
import codecs
import html
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Document, InputError
from clinsift.io.files.pages.page import Page, Unreadable, finished, struck
from clinsift.io.files.text import (
    BINARY,
    DEFAULT_ENCODING,
    KEEP_BAD_BYTES,
    MAX_LINE_CHARACTERS,
    TOO_LONG,
    UNDECODABLE,
    has_surrogates,
)

MAX_PACKED_BYTES = 200_000_000
MAX_MARKUP_CHARACTERS = MAX_LINE_CHARACTERS

_PROLOGUE = r"(?:(?:<\?[^>]*+>|<!--.*?-->)\s*+)*+"
_SIGNATURE = re.compile(
    r"[\s\ufeff]*+(?:(?P<pdf>%PDF-)|(?P<docx>PK\x03\x04.*?(?:word/|Content_Types))|(?P<rtf>\{\\rtf)"
    r"|(?P<hl7>(?:MSH|FHS|BHS)[^\w\s]{5})"
    rf"|(?P<html>{_PROLOGUE}<(?i:!doctype html|html|head|body)[\s>])"
    rf"|(?P<cda><\?xml\s|{_PROLOGUE}<(?:!DOCTYPE |\w+:)?ClinicalDocument\b))",
    re.DOTALL,
)
_STORED_FILE = re.compile(r"\s*(?:(?P<base64>JVBERi0|e1xydGY|UEsDBBQ)|(?:0x|\\x)(?i:25504446|7b5c727466|504b0304))")
_TAG = re.compile(
    r"</(?:p|div|span|li|[uo]l|t[dhr]|table|h[1-6]|[bisu]|em|strong|strike|del|ins|font|pre|su[bp]|a|body|html)\s*>"
    r"|<(?:br\s*/?|p|li)>|<(?:p|div|span|br) (?:style|class)=",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8}\d{0,2});")
_MESSAGE = re.compile(r"MSH\|\^~\\&#?\|.{0,2000}?PID\|", re.DOTALL)
# MySQL and PostgreSQL write a line break so. In "pain\nausea" it is a slash.
_ESCAPED_BREAK = re.compile(r"(?:\\r|[.:])\\n|\\n(?![a-z])")
_MAIL = re.compile(r"^Content-Transfer-Encoding: *(?:quoted-printable|base64)", re.IGNORECASE | re.MULTILINE)
_MARKDOWN_STRIKE = re.compile(r"(?<![~\w])~~\w[^~\n]{0,500}(?<! )~~(?![~\w])")
_CHARSET = re.compile(r"""(?:<meta[^>]{0,200}charset|<\?xml[^>]{0,40}encoding)\s*=\s*["']?([\w-]{1,30})""", re.I)
_HL7_CHARSET = re.compile(r"MSH(?:\|[^|\r\n]*){16}\|8859/(\d\d?)")
# Python has codecs by these names, but they are not character sets.
_NOT_CHARSETS = frozenset({"idna", "punycode", "unicode-escape", "raw-unicode-escape"})


def signed_format(opening: str) -> str | None:
    found = _SIGNATURE.match(opening[:8192])
    return found.lastgroup if found else None


def is_stored_file(text: str) -> bool:
    return _STORED_FILE.match(text) is not None


def opening_of(content: bytes, encoding: str) -> str:
    return content[:8192].decode(encoding, "replace")


def own_encoding(opening: str, encoding: str) -> str:
    """What HTML, XML or HL7 declares, unless the user has named an encoding."""
    if encoding != DEFAULT_ENCODING or not signed_format(opening):
        return encoding
    if part := _HL7_CHARSET.search(opening):
        declared = f"iso8859-{part[1]}"
    else:
        declared = found[1] if (found := _CHARSET.search(opening)) else encoding
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return declared if is_charset(declared) and not declared.lower().startswith("utf") else encoding


def is_charset(name: str) -> bool:
    try:
        return "".encode(name) is not None and codecs.lookup(name).name not in _NOT_CHARSETS
    except (LookupError, ValueError):
        return False


def read_file(file: BinaryIO, encoding: str, format: str) -> Page:
    """In blocks, since one `read` up to the limit would reserve that much memory for any file."""
    blocks = islice(iter(lambda: file.read(10**6), b""), MAX_PACKED_BYTES // 10**6 + 1)
    return read_content(b"".join(blocks), encoding, format)


def read_content(content: bytes, encoding: str = DEFAULT_ENCODING, format: str | None = None) -> Page:
    """Read a whole file. Its signature outranks `format`."""
    opening = opening_of(content, encoding)
    format = signed_format(opening) or format
    if len(content) > MAX_PACKED_BYTES:
        raise Unreadable(f"is larger than {MAX_PACKED_BYTES // 10**6} MB. Split it.")
    if format == "pdf":
        from clinsift.io.files.pages.pdf import read_pdf

        return read_pdf(content)
    if format == "docx":
        from clinsift.io.files.pages.word import read_word

        return read_word(io.BytesIO(content))
    try:
        text = content.decode(own_encoding(opening, encoding), KEEP_BAD_BYTES)
    except UnicodeError:
        raise Unreadable(UNDECODABLE) from None
    if "\0" in text and format != "rtf":
        raise Unreadable(BINARY)
    return read_markup(text.removeprefix("\ufeff"), format)


def read_markup(text: str, format: str | None = None) -> Page:
    """Read a text that may be markup or a stored file. Plain text comes back untouched."""
    format = format or signed_format(text)
    if len(text) > MAX_MARKUP_CHARACTERS:
        raise Unreadable(f"is longer than {MAX_MARKUP_CHARACTERS:,} characters with its markup. Split it.")
    if format != "rtf" and has_surrogates(text):
        raise Unreadable(UNDECODABLE)
    try:
        page = _formatted(text.lstrip("\ufeff"), format) if format else _unsigned(text)
    except RecursionError:
        raise Unreadable("is nested too deeply. Save it as plain text.") from None
    if len(page.text) > MAX_DOCUMENT_CHARACTERS:
        raise Unreadable(TOO_LONG)
    return page


def _unsigned(text: str) -> Page:
    if stored := _STORED_FILE.match(text):
        return read_base64(text) if stored["base64"] else read_content(_from_hex(text.strip()[2:]))
    if _MESSAGE.search(text):
        raise Unreadable("holds HL7 messages among other text, as a log does. Save only the messages, as a .hl7 file.")
    if "Content-T" in text and _MAIL.search(text):
        raise Unreadable("is an e-mail or a web archive, whose text is encoded. Save it as text, HTML or PDF.")
    if "{\\rtf1" in text:
        return _formatted(text, "rtf")
    if "<" in (text := _unescaped(text)) and _TAG.search(text):
        return _formatted(text, "html")
    if "~~" in text and _MARKDOWN_STRIKE.search(text):
        return finished(_MARKDOWN_STRIKE.sub(lambda found: struck(found[0]), text), Counter())
    return Page(text)


def _unescaped(text: str) -> str:
    if "\\n" in text and "\n" not in text.rstrip() and _ESCAPED_BREAK.search(text):
        text = re.sub(r"(?:\\r)?\\n", "\n", text).replace("\\t", "\t")
    text = text.replace("_x000D_\n", "\n")  # Excel's carriage return, as pandas leaves it
    for _ in range(2):  # some exports escape twice
        if "&" in text and not _TAG.search(text):
            text = _ENTITY.sub(_character, text)  # which may bring out tags
    return text


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0]).replace("\xa0", " ")
    return character if len(character) == 1 else entity[0]


def _formatted(text: str, format: str) -> Page:
    match format:
        case "html":
            from clinsift.io.files.pages.html import read_html

            return read_html(text)
        case "rtf" if "{\\rtf" in text:
            from clinsift.io.files.pages.rtf import read_rtf

            return read_rtf(text)
        case "cda":
            from clinsift.io.files.pages.cda import read_cda

            return read_cda(text, read_base64)
        case "hl7":
            from clinsift.io.files.pages.hl7 import messages_in

            messages = [message for _, message in messages_in(re.split("[\r\n]", text))]
            if len(messages) != 1:
                raise Unreadable(f"holds {len(messages)} HL7 messages where one belongs. Save them as a .hl7 file.")
            return messages[0].page(read_markup, read_base64)
        case "rtf":
            raise Unreadable("is not RTF. If it is plain text, pass --input-format text.")
    raise Unreadable(f"holds a {format.upper()} file as text, which damages it. Export it in Base64, or as a file.")


def read_base64(data: str, encoding: str = DEFAULT_ENCODING, format: str | None = None) -> Page:
    try:
        content = base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise Unreadable("its data is cut short or not base64.") from None
    return read_content(content, encoding, format)


def _from_hex(digits: str) -> bytes:
    try:
        return bytes.fromhex(digits)
    except ValueError:
        raise Unreadable("its data is cut short or not hexadecimal.") from None


def stored_text(content: bytes, encoding: str) -> str:
    """The text of a binary cell. A file in it goes on in Base64, as in a text cell."""
    is_file = content.startswith((b"%PDF-", b"{\\rtf", b"PK\x03\x04\x14"))
    return base64.b64encode(content).decode() if is_file else content.decode(encoding, KEEP_BAD_BYTES)


def plain_text(text: str) -> str:
    """Return a cell as a person would see it, or raise ValueError with the cause."""
    return as_document("", read_markup(text)).text


def as_document(id: str, page: Page, name: str | Path | None = None) -> Document:
    warn_of_left_out(page, name)
    return Document(id, page.text, page.section, dict(page.meta))


def warn_of_left_out(page: Page, name: str | Path | None = None) -> None:
    """Warn of a file by its `name`, and of the rows of a table just once."""
    if page.left_out and name:
        counts = ", ".join(f"{what} ({count})" for what, count in page.left_out.items())
        warnings.warn(f"{name}: left out {counts}.", stacklevel=2)
    for what in () if name else page.left_out:
        warnings.warn(f"Left out {what} in one or more documents.", stacklevel=1)


@contextmanager
def placed(place: str | Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise InputError(f"{place}: {error}") from None
