"""Conditions that lie in the past: "stroke 3 years ago" is a sequela, and "history of MI" an old infarction."""

import re
from collections.abc import Sequence

from clinsift.jobs.causes.coding.findings import BARE_SUBSTANCE, WRITTEN, Finding
from clinsift.jobs.causes.coding.wording import TIME, Wording
from clinsift.jobs.causes.fields import Interval
from clinsift.jobs.causes.relations import Relations
from clinsift.text.characters import folded, one_line, visible

_REACH = 80  # characters
_FOUR_WEEKS = 29 / 365
_YEAR = re.compile(r"[\s(\[,:]*(?:\w{1,2}\s+)?(?:19|20)\d\d(?!\d)")  # "stroke (2019)": of death, or long before?


class Past:
    def __init__(self, wording: Wording, relations: Relations) -> None:
        self._relations, self._history, self._past = relations, wording.pattern("history"), wording.pattern("past")
        years, time = ("|".join(map(re.escape, wording.lists[name])) or "(?!)" for name in ("years", TIME))
        # Only words of time may surround it, so "78 years old" and "20 years of smoking" do not count.
        lead = rf"[\s,:(~>-]*(?:(?:{time}|for)\s+)*"
        self._years = re.compile(rf"{lead}(?:[1-9]\d?\s*)?(?:{years})(?:\s*(?:[,;.)]|$)|\s+(?:{time})\b)", re.I)

    def dated(self, text: str, findings: Sequence[Finding]) -> list[Finding]:
        """By the line's own words."""
        return [self._dated(text, finding) for finding in findings]

    def timed(self, findings: Sequence[Finding], interval: Interval) -> list[Finding]:
        """By the interval beside the line, which is that of its first cause and may be that of the others."""
        relation = "past" if interval.shortest >= 1 else "late" if interval.shortest >= _FOUR_WEEKS else ""
        return [self._as(relation, own, is_sure=own.spans == findings[0].spans or own.level > 0) for own in findings]

    def _dated(self, text: str, finding: Finding) -> Finding:
        rules = self._relations.rules(finding.code) if finding.code else {}
        if not finding.spans or finding.source == WRITTEN or ("past" not in rules and "history" not in rules):
            return finding
        start, end = finding.spans[0].start, finding.spans[-1].end
        is_past = self._past.search(one_line(text[start:end]))
        if "past" in rules and (is_past or self._years.match(one_line(text[end : end + _REACH]))):
            return self._as("past", finding)
        lead = folded(visible(text[max(start - _REACH, 0) : start]))[-len(" h/o ") :]
        if is_past or self._history.search(one_line(lead + text[start:end]), len(lead.lstrip()) > len("h/o ")):
            return self._as("history" if "history" in rules else "past", finding)
        return self._as("past", finding, is_sure=False) if _YEAR.match(text, end) else finding

    def _as(self, relation: str, finding: Finding, *, is_sure: bool = True) -> Finding:
        result = finding.code and self._relations.result(relation, finding.code)
        if not result or BARE_SUBSTANCE in finding.review:
            return finding
        if result == "?" or not is_sure:
            return finding.doubted(f"{finding.code} may be past, or a sequela")
        return finding._replace(code=result, alternatives=())
