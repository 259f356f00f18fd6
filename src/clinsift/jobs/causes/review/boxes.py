"""The boxes in which a certificate is typed, pasted and corrected."""

from collections import Counter

from clinsift.core import Document, InputError
from clinsift.jobs.causes.certificate import certificate, interval_key, lines_of
from clinsift.jobs.causes.external import INTENTS
from clinsift.jobs.causes.labels import PART_I, PART_II, is_title, labels_of
from clinsift.review.fields import choices_of
from clinsift.review.findings import Input, Values
from clinsift.review.presentation import Box

BOXES = (
    *(Box(line, f"{line}, {'due to' if at else 'the direct cause'}", "part1") for at, line in enumerate(PART_I[:4])),
    Box(PART_II, "II, other conditions", "part2"),
)
PERSON = (
    Input("age", "Age", "text", ""),
    Input("sex", "Sex", "text", "", choices_of(("female", "male"))),
    Input("manner", "Manner of death", "text", "", choices_of(("natural", *INTENTS, "pending"))),
    Input("injury", "How the injury occurred", "text", "", folded=True),
    Input("pregnancy", "Pregnancy", "text", "", choices_of(("no", "within 42 days", "43 days to 1 year")), folded=True),
)


def spread(text: str, box: str) -> dict[str, str]:
    """Each line goes to the box that it names, or to the next. Only a label leads into part II."""
    names = [own.name for own in BOXES]
    filled: dict[str, list[str]] = {}
    following = box
    rows = [row for row in text.splitlines() if not is_title(row)]
    for row, label in zip(rows, labels_of(rows), strict=True):
        following, words = (label.line, row[label.end :].strip()) if label else (following, row.strip())
        if words:
            box = following if following in names else names[-2]
            filled.setdefault(box, []).append(words)
            following = box if box in names[-2:] else names[names.index(box) + 1]
    return {name: (", " if name == PART_II else " due to ").join(own) for name, own in filled.items()}


def line_inputs(document: Document) -> list[Input]:
    """One for each line and each empty box, and then one for the interval of each."""
    met, labels = Counter[str](), {box.name: box.label for box in BOXES}
    lines = dict.fromkeys(labels, ("", ""))
    for at, line in enumerate(lines_of(document)):
        met[line.label] += 1
        name = line.label + f" {met[line.label]}" * (met[line.label] > 1)
        lines[name] = line.text, document.meta.get(interval_key(at), "")
    names = sorted(lines, key=lambda name: (name.startswith(PART_II), name))
    return [
        *(Input(name, labels.get(name, name), "text", lines[name][0]) for name in names),
        *(Input(_interval(name), f"Interval of {name}", "text", lines[name][1], folded=True) for name in names),
    ]


def with_lines(document: Document, changed: Values) -> Document:
    """The certificate with the lines and intervals that are among the values."""
    inputs = line_inputs(document)
    values = {own.name: changed.get(own.name, own.value).strip() for own in inputs}
    if changed.keys().isdisjoint(values):
        return document
    if not (names := [own.name for own in inputs if not own.folded and values[own.name]]):
        raise InputError("A certificate needs at least one line.")
    meta = {key: value for key, value in document.meta.items() if key not in map(interval_key, range(len(inputs)))}
    meta |= {interval_key(at): interval for at, name in enumerate(names) if (interval := values[_interval(name)])}
    return certificate(document.id, [(name.split()[0], values[name]) for name in names], meta)


def _interval(name: str) -> str:
    return f"interval of {name}"
