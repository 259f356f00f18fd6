"""The narrative of HL7 v2 MDM and ORU messages. A laboratory's results are not narrative."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

import hl7

from clinsift.io.files.pages.page import Page, Unreadable, iso_time
from clinsift.io.files.text import MAX_LINE_CHARACTERS, UNDECODABLE, has_surrogates

_FRAMING = "\x0b\x1c\ufeff\r\n"
_HEADER = re.compile(r"MSH([^\w\s])[^\w\s]{4,5}?\1")
_ENVELOPE = re.compile(r"(?:FHS|BHS|BTS|FTS)(?:[^\w\s]|$)")
# The library drops the rest of a field after a stray backslash, and logs what it cannot read, so it gets only these.
_ESCAPES = r"{0}(?:[FRSTEHN]|\.(?:br|fi|nf|ce|(?:sp|sk|in|ti) ?[+-]?\d{{0,2}})|X([0-9A-Fa-f]{{2,}})){0}"
_CODE_POINT = re.compile(r"...?|(?:0[1-4].|20[12]|2[126][689a-f]).", re.IGNORECASE)
_LAYOUT = {"H": "", "N": "", ".in": "", ".ti": ""}
_LABORATORIES = frozenset("LAB CH HM MB MCB MYC TX SR VR BG BLB IMM".split())  # table 0074
_WITHDRAWN = ("D", "W", "X")  # table 0085
_STATUSES = frozenset("CDFPRSUWX")
# A number, or a finding of table 0078.
_VALUE = re.compile(r"[<>=\s]*[\d.,]+\s*\S*|(?i:pos(?:itive)?|neg(?:ative)?|(?:not |none )?detected)\.?")
_DATES = (("TXA", 4), ("TXA", 6), ("OBR", 7), ("OBX", 14), ("TXA", 7), ("EVN", 2), ("MSH", 7))
_LAB_RESULTS = "laboratory results and coded values"


def messages_in(lines: Iterable[str]) -> Iterator[tuple[int, "Message"]]:
    """Yield each message with the number of its first line."""
    segments: list[str] = []
    first = size = 0
    for number, line in enumerate(lines, 1):
        line = line.strip(_FRAMING)
        if _HEADER.match(line.lstrip()) and segments:
            yield first, Message(segments)
            segments, size = [], 0
        if line.strip() and not _ENVELOPE.match(line):
            first, size = first if segments else number, size + len(line) + 20
            if size > MAX_LINE_CHARACTERS:
                raise Unreadable(f"holds a message of more than {MAX_LINE_CHARACTERS:,} characters. Split it.")
            segments.append(line if segments else line.lstrip())
    if segments:
        yield first, Message(segments)


class Message:
    def __init__(self, lines: list[str]) -> None:
        if not (header := _HEADER.match(lines[0])):
            raise Unreadable("is not HL7 v2, which begins with MSH.")
        opens = re.compile(rf"[A-Z][A-Z\d]{{2}}{re.escape(header[1])}")
        # Some senders leave line breaks in the text, and ADD continues the segment above.
        joined = (
            line[4:] if line.startswith(f"ADD{header[1]}") else ("\r" if opens.match(line) else "\n") + line
            for line in lines
        )
        try:
            self._message = hl7.parse("".join(joined))
        except (AssertionError, IndexError):
            raise Unreadable("holds an HL7 message whose header is damaged.") from None
        self._escapes = re.compile(_ESCAPES.format(re.escape(self._message.esc)))
        self._segments = [(str(segment[0]), segment) for segment in self._message]
        self.id = self._first("TXA", 12) or self._first("TXA", 12, 3) or self._first("MSH", 10)

    def page(self, read_text: Callable[[str], Page], read_base64: Callable[[str], Page]) -> Page:
        self._check()
        left_out: Counter[str] = Counter()
        parts = [(key, [text for _, text in own]) for key, own in groupby(self._parts(left_out), lambda part: part[0])]
        names = {name for (name, _), _ in parts if name}
        texts = []
        for (name, is_data), pieces in parts:
            pages = map(read_base64, _files(pieces)) if is_data else [read_text("\n".join(pieces))]
            for page in pages:
                texts.append(f"{name.rstrip(':')}:\n{page.text}" if name and len(names) > 1 else page.text)
                left_out.update(page.left_out)
        if not texts and left_out["links"]:
            raise Unreadable("gives its document by a link, which is never fetched. Export it with the data inline.")
        date = next(filter(None, (self._first(*field) for field in _DATES)), "")
        meta = {key: value for key, value in (("patient", self._patient()), ("date", iso_time(date))) if value}
        return Page("\n\n".join(texts), +left_out, meta, names.pop() if len(names) == 1 else None)

    def _check(self) -> None:
        if has_surrogates(str(self._message)):
            raise Unreadable(UNDECODABLE)
        if (kind := self._first("MSH", 9)) not in ("MDM", "ORU"):
            shown = kind if re.fullmatch("[A-Z]{3}", kind) else "unknown"
            raise Unreadable(f"is an HL7 message of type {shown}. Only MDM and ORU carry notes.")
        if self._first("MSH", 9, 2) == "T11" or self._first("TXA", 19) in ("CA", "OB", "DE"):
            raise Unreadable("is marked cancelled or obsolete, so it was not read.")
        if len({self._field(segment, 3) for name, segment in self._segments if name == "PID"}) > 1:
            raise Unreadable("is about several patients. Send a message for each.")

    def _parts(self, left_out: Counter[str]) -> Iterator[tuple[tuple[str, bool], str]]:
        """Yield each line of narrative or piece of a file, after its name and whether it is a file's."""
        codes = Counter(self._field(segment, 3) for name, segment in self._segments if name == "OBX")
        is_report, is_lab_order, is_read = self._first("MSH", 9) == "ORU", False, True
        for name, segment in self._segments:
            if name == "OBR":
                is_lab_order, is_read = self._field(segment, 24) in _LABORATORIES, True
            elif name == "NTE" and is_read:  # that of a result is the laboratory's advice, and not about the patient
                yield ("", False), self._text(segment, 3)
            elif name == "OBX":
                kind, is_alone = self._field(segment, 2), is_report and codes[self._field(segment, 3)] == 1
                if self._is_shifted(segment, kind, is_report):
                    raise Unreadable("has a field separator inside the text of an OBX. Send it escaped, as \\F\\.")
                if self._field(segment, 11) in _WITHDRAWN:
                    cause = "withdrawn observations"
                elif is_lab_order or self._is_result(segment, kind, is_alone):
                    cause = "links" if kind == "RP" else _LAB_RESULTS
                else:
                    cause = ""
                    yield (self._field(segment, 3, 2), kind == "ED"), self._content(segment, kind)
                left_out[cause] += bool(cause)
                is_read = not cause

    def _is_shifted(self, segment: Any, kind: str, is_report: bool) -> bool:
        """Whether text has run over into the fields after it, which pushes the status out of its own."""
        if kind not in ("TX", "FT", "ST", "") or self._field(segment, 11) in _STATUSES:
            return False
        has_late_status = any(self._field(segment, field) in _STATUSES for field in range(12, len(segment)))
        has_overflow = any(self._field(segment, field) for field in range(6, 11))
        return has_overflow and (has_late_status or (not is_report and kind in ("TX", "FT")))

    def _is_result(self, segment: Any, kind: str, is_alone: bool) -> bool:
        """A value under its own name, and above all one with a unit or a range."""
        if kind not in ("TX", "FT", "ST", "ED", "") or self._field(segment, 6) or self._field(segment, 7):
            return True
        value = self._field(segment, 5)[:200]
        return is_alone and kind != "ED" and (len(value.split()) < 4 if kind == "ST" else bool(_VALUE.fullmatch(value)))

    def _content(self, segment: Any, kind: str) -> str:
        if kind != "ED":
            return self._text(segment, 5)
        if self._field(segment, 5, 4).lower() != "base64":
            raise Unreadable("carries a document that is not in Base64. Send it in Base64, or as text.")
        return self._field(segment, 5, 5)

    def _patient(self) -> str:
        """The medical record number, where the list of ids marks one."""
        for name, segment in self._segments:
            if name == "PID" and len(segment) > 3:
                ids = [str(own).split(self._message.separators[3]) for own in segment[3]]
                ids = sorted((own for own in ids if own[4:5] != ["SS"]), key=lambda own: own[4:5] != ["MR"])
                return self._unescaped(ids[0][0] if ids else "") or self._field(segment, 2)
        return ""

    def _first(self, wanted: str, field: int, component: int = 1) -> str:
        return next((self._field(segment, field, component) for name, segment in self._segments if name == wanted), "")

    def _field(self, segment: Any, field: int, component: int = 1) -> str:
        parts = str(segment[field][0]).split(self._message.separators[3]) if field < len(segment) else []
        return self._unescaped("".join(parts[component - 1 : component])).strip().replace('""', "")

    def _text(self, segment: Any, field: int) -> str:
        """Each repetition is a line. Senders seldom escape RTF."""
        written = str(segment[field]) if field < len(segment) else ""
        if written.startswith("{\\rtf"):
            return written
        return "" if written == '""' else self._unescaped(written.replace(self._message.separators[2], "\n"))

    def _unescaped(self, text: str) -> str:
        def meaning(found: re.Match[str]) -> str:
            if found[1]:
                return _from_hex(found[1])
            return str(self._message.unescape(re.sub(r"[ +-]", "", found[0]), _LAYOUT))

        return re.sub(r"\r\n?", "\n", self._escapes.sub(meaning, text))


def _from_hex(digits: str) -> str:
    """These should be bytes, but some senders write a code point, such as 2019 for an apostrophe."""
    if _CODE_POINT.fullmatch(digits):
        return chr(int(digits, 16))
    return bytes.fromhex(digits.zfill(len(digits) + len(digits) % 2)).decode(errors="replace")


def _files(pieces: list[str]) -> list[str]:
    """A long file is cut over several observations. These are how PDF, RTF and DOCX begin in Base64."""
    files: list[list[str]] = []
    for piece in pieces:
        if not files or piece.startswith(("JVBER", "e1xydG", "UEsDB")):
            files.append([])
        files[-1].append(piece)
    return list(map("".join, files))
