"""A task's time and condition are parts of its wording, so a change to one is a change to the other."""

from clinsift.jobs.handover.filling.findings import timing_of
from clinsift.jobs.handover.records import Task
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.review.findings import Values


def kept_in_step(task: Task, changed: Values, vocabulary: Vocabulary) -> Values:
    """Add to the reviewer's changes those that follow from them."""
    old, wording = {"when": task.when or "", "condition": task.condition or ""}, changed.get("value", task.value)
    typed = {name: changed[name].strip() for name in old if changed.get(name, old[name]) != old[name]}
    for name, part in typed.items():
        if part and old[name] and part not in wording:
            wording = wording.replace(old[name], _with_lead(part, old[name]))
    if wording == task.value:
        return changed
    before, after = _parts(task.value, vocabulary), _parts(wording, vocabulary)
    stale = [
        name
        for name, part in old.items()
        if name not in typed and (before[name] != after[name] or (part in task.value and part not in wording))
    ]
    return {**changed, "value": wording, **{name: after[name] for name in stale}}


def _with_lead(part: str, old: str) -> str:
    """ "4 pm" in place of "at 2 pm" keeps the "at"."""
    lead, _, rest = old.partition(" ")
    return f"{lead} {part}" if part[0].isdigit() and lead.isalpha() and rest[:1].isdigit() else part


def _parts(wording: str, vocabulary: Vocabulary) -> dict[str, str]:
    said = vocabulary.read(wording)
    when, condition = timing_of(said, 0, len(said))
    return {"when": when or "", "condition": condition or ""}
