"""Only the small words tell a fall from a tree from a tree that fell, or from a fall beside one."""

from clinsift.jobs.causes.coding.findings import TAUGHT, Finding
from clinsift.jobs.causes.coding.injuries import Composed
from clinsift.jobs.causes.coding.wording import Wording
from clinsift.text.characters import one_line

_FALLS_OFF = ("W05", "W06", "W07", "W08", "W11", "W12", "W13", "W14", "W15")
_TOPPLING = ("W12", "W14")  # scaffolding and trees may themselves fall
_FALLING_OBJECT = "W20"
_WHAT_FELL = "it is not clear whether the deceased fell from what is named, or it fell on the deceased"


class Falls:
    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._off, self._down_from, self._beside, self._onto = map(
            wording.pattern, ("off", "down_from", "beside", "onto")
        )

    def on_line(self, line: str, finding: Finding) -> Finding:
        if finding.code not in _TOPPLING or finding.source == TAUGHT:
            return finding
        words = one_line(line[finding.spans[0].start : finding.spans[-1].end])
        return (
            finding if self._down_from.search(words) and not self._onto.search(words) else finding.doubted(_WHAT_FELL)
        )

    def in_account(self, text: str, fall: Composed) -> Composed:
        words = one_line(text)
        if self._onto.search(words):
            return Composed(_FALLING_OBJECT, "something is assumed to have fallen on the deceased")
        is_vague = len(self._wording.terms(text)) > 2 and not self._off.search(words)
        if fall.code in _FALLS_OFF and (is_vague or self._beside.search(words)):
            return Composed(fall.code, "it is not clear that the deceased fell from what is named")
        if fall.code in _TOPPLING and not self._down_from.search(words):
            return Composed(fall.code, _WHAT_FELL)
        return fall
