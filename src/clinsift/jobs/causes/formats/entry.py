"""A certificate as it stands in a file, whatever the layout."""

from dataclasses import dataclass
from typing import NamedTuple

from clinsift.core import Annotated, Document, Failure
from clinsift.jobs.causes.certificate import certificate, interval_key
from clinsift.jobs.causes.records import Cause, Coded, CodedCertificate, Line, Underlying


class EntryLine(NamedTuple):
    label: str
    text: str
    codes: list[tuple[str, str]]  # the coder's standard wording, which may be empty, and the code
    interval: str = ""  # from onset to death, as "10 years"


@dataclass(slots=True)
class Entry:
    id: str
    place: str
    lines: list[EntryLine]
    meta: dict[str, str]
    underlying: str | None
    has_codes: bool

    def finished(self, as_gold: bool) -> Document | Coded | Failure:
        intervals = {interval_key(at): line.interval for at, line in enumerate(self.lines) if line.interval}
        document = certificate(self.id, [(line.label, line.text) for line in self.lines], self.meta | intervals)
        if not as_gold:
            return document
        if not self.has_codes:
            return Failure(self.id, f'{self.place}: has no codes for its lines. Gold needs "codes", or a column ICD10.')
        lines = tuple(Line(line.label, tuple(Cause(*coded) for coded in line.codes)) for line in self.lines)
        record = CodedCertificate(lines, Underlying((self.underlying or "").strip() or None))
        return Annotated(document, records=(record,), job="causes")


Item = Entry | Failure
