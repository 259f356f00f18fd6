"""A certificate as a `Document`: a line of text for each of its lines, with their labels, age and sex in `meta`."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clinsift.core import Document

PART_II = "II"
PART_I = tuple(f"I{letter}" for letter in "abcdefgh")

_SEXES = {
    **dict.fromkeys(
        ("1", "m", "male", "man", "boy", "h", "homme", "masculin", "м", "муж", "мужской", "мужчина"), "male"
    ),
    **dict.fromkeys(("2", "f", "female", "woman", "girl", "femme", "féminin", "feminin"), "female"),
    **dict.fromkeys(("ж", "жен", "женский", "женщина"), "female"),
}
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*([^\W\d_]*)\.?(?: old)?")
_UNITS_A_YEAR = {
    **dict.fromkeys(("", "y", "yo", "yr", "yrs", "year", "years", "a", "an", "ans", "г", "год", "года", "лет"), 1),
    **dict.fromkeys(("mo", "mos", "month", "months", "mois", "мес", "месяц", "месяца", "месяцев"), 12),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks", "sem", "semaine", "semaines", "нед", "недели", "недель"), 52),
    **dict.fromkeys(("d", "day", "days", "j", "jour", "jours", "дн", "день", "дня", "дней", "сут", "суток"), 365),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "heure", "heures", "ч", "час", "часа", "часов"), 8760),
}
_UNKNOWN = frozenset({"", "0", "9", "u", "x", "?", "na", "n/a", "null", "unknown", "inconnu", "неизвестно"})
_OLDEST = 130
# "Ia)", "I (b)", "c)" or "II:" before a line that was pasted from the form.
_LABEL = re.compile(
    r"[ \t]*(?:(?:part(?:ie)? )?(II|2(?=[.):]))\b[.):]?"
    r"|(?:[I1][ .]?\(?|\(?(?=.[.):]))([a-eабвг])\b[.):]?)[ \t]",
    re.I,
)
_LETTERS = dict(zip("abcdeабвг", PART_I[:5] + PART_I[:4], strict=True))


class TextLine(NamedTuple):
    label: str
    start: int
    text: str


def certificate(id: str, lines: Sequence[tuple[str, str]], meta: Mapping[str, str] | None = None) -> Document:
    """Build a certificate from (label, text) pairs. `meta` may hold `age`, `sex` and `lang`."""
    text = "\n".join(text.replace("\r\n", "\n").replace("\n", ";") for _, text in lines)
    return Document(id, text, meta={**(meta or {}), "lines": " ".join(label for label, _ in lines)})


def lines_of(document: Document) -> list[TextLine]:
    """A plain text is one line, unless each of its lines begins with a label."""
    text, labels = document.text, document.meta.get("lines")
    lines, start = [], 0
    for number, line in enumerate(text.split("\n")):
        if labels is not None:
            lines += [TextLine(label, start, line) for label in labels.split()[number : number + 1]]
        elif found := _LABEL.match(line):
            label = PART_II if found[1] else _LETTERS[found[2].lower()]
            lines.append(TextLine(label, start + found.end(), line[found.end() :]))
        elif line.strip():
            return [TextLine(PART_I[0], 0, text)]
        start += len(line) + 1
    # A lone "C. diff colitis" has no label.
    return [TextLine(PART_I[0], 0, text)] if labels is None and len(lines) == 1 and text.lstrip()[1] == "." else lines


def sex_of(document: Document) -> str | None:
    return _SEXES.get(str(document.meta.get("sex", "")).removesuffix(".0").strip(" .").lower())


def age_of(document: Document) -> float | None:
    """In years. A bare number is years; "3 days" and "2 mois" are read too."""
    found = _AGE.fullmatch(str(document.meta.get("age", "")).strip().lower())
    if not found or found[2] not in _UNITS_A_YEAR:
        return None
    years = float(found[1].replace(",", ".")) / _UNITS_A_YEAR[found[2]]
    # "0 days" is a newborn, whereas 0 alone is anywhere in the first year.
    return None if years > _OLDEST else years or (1e-4 if _UNITS_A_YEAR[found[2]] > 12 else 0.0)


def is_stated(document: Document, key: str) -> bool:
    return str(document.meta.get(key, "")).strip().lower() not in _UNKNOWN | {"999"}
