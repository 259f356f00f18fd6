"""The headings of a table of certificates, and the keys of its JSON form."""

import re
from collections.abc import Iterable, Sequence

from clinsift.core import InputError
from clinsift.io.files.tables import OTHER, Columns, heading_key
from clinsift.jobs.causes.labels import LINE_OF_LETTER, PART_I, PART_II

FIRST_LINE = PART_I[0]
PERSON_ROLES = ("age", "sex", "patient", "date")
BOX_ROLES = ("manner", "injury", "pregnancy")
PART_II_ROLES = tuple(f"{PART_II}.{number}" for number in range(12))
# These begin a role, which ends in a line's role or in a heading.
INTERVAL, UNREAD = "interval of ", "unread "

_HEADINGS: dict[str, tuple[str, ...]] = {
    FIRST_LINE: ("Ia", "part1", "part I", "partie 1", "partie I", "RawText", "text", "texte", "текст", "cause",
                 "cause of death", "immediate cause", "primary cause", "primary cause of death",
                 "cause immédiate", "cause directe", "непосредственная причина", "note_text"),
    "id": ("id", "DocID", "certificate_id", "certificate", "cert_id", "record_id", "identifiant", "номер", "note_id",
           "case_id", "case_no", "case_number", "case #", "cert_no", "cert #", "certificate_no", "certificate_number",
           "certificate #", "n° certificat", "n° de certificat", "номер свидетельства"),
    "patient": ("patient", "patient_id", "person_id", "subject_id", "decedent_id", "pat_id", "mrn"),
    "date": ("date_of_death", "death_date", "dod", "death_datetime", "date de décès", "date_décès", "date_deces",
             "date de deces", "дата смерти", "date"),
    "age": ("age", "âge", "age_years", "age_at_death", "возраст"),
    "age_unit": ("age_unit", "age_units", "age_type", "unité âge", "единица возраста"),
    "sex": ("sex", "gender", "sexe", "пол"),
    "manner": ("manner", "manner of death", "death manner", "mode", "mode of death", "intent", "MOD",
               "circonstances",
               "circonstances du décès", "circonstances apparentes du décès", "circonstance", "mode de décès",
               "type de décès", "type de mort", "nature du décès", "род смерти", "род причины смерти",
               "смерть произошла", "смерть произошла от", "характер смерти"),
    "injury": ("injury", "how injury occurred", "how the injury occurred", "describe how injury occurred",
               "how injury occured", "injury description", "description of injury", "how injured",
               "circumstances of injury", "injury circumstances", "circumstances", "mechanism of injury",
               "circonstances du traumatisme", "circonstances de l'accident", "description des circonstances",
               "description du traumatisme", "mécanisme", "traumatisme", "обстоятельства",
               "обстоятельства травмы", "место и обстоятельства травмы", "обстоятельства смерти", "травма"),
    "pregnancy": ("pregnancy", "pregnant", "pregnancy status", "if female", "grossesse", "enceinte", "беременность"),
    "intervals": ("intervals",),
    "lang": ("lang", "language"),
    "code": ("ICD10", "code", "codes", "код"),
    "underlying": ("underlying", "PrimCauseCode", "CAUSABAS", "underlying_cause"),
    # The CépiDC layouts.
    "line_id": ("LineID",),
    "standard": ("StandardText",),
    **{heading: (heading,) for heading in ("YearCoded", "LocationOfDeath", "IntType", "IntValue")},
}  # fmt: skip
for _role in ("age", "sex", "manner"):
    _HEADINGS[_role] += tuple(
        f"{whose}{ending} {heading}"
        for whose in ("decedent", "deceased", "patient")
        for ending in ("", "'s")
        for heading in _HEADINGS[_role]
        if heading.isascii()
    )
_PREFIX = r"(?:(?:primary)?cause(?:ofdeath)?|cod|line|linha|ligne|part|partie|dueto|строка|часть|причина)"
_PART_I_LINE = re.compile(rf"{_PREFIX}*(?:i|1)?{_PREFIX}?([a-eабвг])|(?:cause|cod|line|ligne|строка|причина)([1-4])")
_PART_II_LINE = re.compile(
    rf"{_PREFIX}*(?:ii|(?:(?<=part)|(?<=partie)|(?<=часть)|^)2|(?:line|ligne|cause)[56]){_PREFIX}?[a-f\d]?"
    r"|other(?:significant)?conditions|contribut(?:ing|ory)(?:causes?|conditions?|factors?)?"
    r"|causes?other|othercauses?|secondarycauses?|autres[ée]tatsmorbides|autrescauses|causesassoci[ée]es|прочиеважныесостояния"
)
_NUMBERED_I, _NUMBERED_II = re.compile(rf"{_PREFIX}*1[a-e]"), re.compile(rf"{_PREFIX}*2[a-f]?")
_INTERVAL = re.compile("(?:approx(?:imate)?)?(?:interval+e?|duration|durée|onset|délai|интервал|период|длительность)")
_CAUSE_LIKE = re.compile(r"cause|^cod\d|condition|antecedent|dueto|причин")
_NOT_A_CAUSE = re.compile("code|icd|cim|title|rule|chapter|group|categ|count|код|мкб")
_SMALL_L = re.compile(r"\s*((?i:partie|part|line|ligne)[ _]?)?(ll|lI|Il|l)([ ._(]*[a-eA-E]?[).:\s]*)")
_LINE_OF = LINE_OF_LETTER | dict(zip("1234", PART_I, strict=False))


class CertificateColumns(Columns):
    """Finds the lines under headings such as Ia, "I (b)", line_c, "Part 2" and IIa."""

    def matches(self, header: Sequence[str | None]) -> dict[str, list[int]]:
        header = list(map(_with_roman_i, header))
        found = super().matches(header)
        part2, named_first, lines = iter(PART_II_ROLES), set(found.get(FIRST_LINE, ())), set()
        # "Id" is line d right after line c, or where the identifier is spelt otherwise.
        is_spelt_apart = "Ic" in header and not {"id", "ID"}.isdisjoint(header)
        keys = [re.sub(r"[()\[\]]", "", heading_key(heading)) for heading in header]
        numbers_parts = any(map(_NUMBERED_I.fullmatch, keys))  # beside COD_1A, COD_2 is part II and not line b
        for position, (heading, key) in enumerate(zip(header, keys, strict=True)):
            is_part2 = numbers_parts and _NUMBERED_II.fullmatch(key)
            is_word = key.endswith(("code", "partie"))  # neither is line e
            line = None if is_part2 or is_word else _PART_I_LINE.fullmatch(key)
            if key == "id" and found.get(PART_I[2]) != [position - 1] and not (heading == "Id" and is_spelt_apart):
                continue
            if line and position not in named_first:
                found.setdefault(_LINE_OF[line[1] or line[2]], []).append(position)
                lines.add(position)
            elif is_part2 or _PART_II_LINE.fullmatch(key):
                found.setdefault(next(part2, PART_II_ROLES[-1]), []).append(position)
        found["id"] = [position for position in found.get("id", ()) if position not in lines]
        return {role: positions for role, positions in found.items() if positions} | _side_columns(header, keys, found)

    def locate(self, header: Sequence[str | None], place: str) -> dict[str, int]:
        found = self.matches(header)
        if doubled := [role for role in (*PART_I[1:], *PART_II_ROLES) if len(found.get(role, ())) > 1]:
            line = doubled[0].partition(".")[0]
            names = ", ".join(str(header[position]) for position in found[doubled[0]])
            advice = "Join them, or rename all but one."
            raise InputError(f"{place}: has too many columns for line {line} ({names}). {advice}")
        positions = super().locate(header, place)
        return positions if "line_id" in positions else positions | other_columns(header, positions.values())


def other_columns(header: Sequence[str | None], read: Iterable[int]) -> dict[str, int]:
    """Give each column that is not read a role, so that what it holds can be looked at."""
    known = set(read)
    return {
        OTHER + ((heading or "").strip()[:60] or f"column {at + 1}"): at
        for at, heading in enumerate(header)
        if at not in known
    }


def _side_columns(header: Sequence[str | None], keys: list[str], found: dict[str, list[int]]) -> dict[str, list[int]]:
    """Find the lines' intervals, and the columns that may hold a cause but are no line."""
    roles = {position: role for role, positions in found.items() for position in positions}
    lines = {at: role for at, role in roles.items() if role in (*PART_I, *PART_II_ROLES)}
    by_key, side = {keys[at]: role for at, role in lines.items()}, {}
    for position, key in enumerate(keys if lines else ()):
        if position in roles and (roles[position] != FIRST_LINE or position == found[FIRST_LINE][0]):
            continue
        if _INTERVAL.search(key):
            rest = _INTERVAL.sub("", key)
            letter = _PART_I_LINE.fullmatch(rest)
            line = by_key.get(rest) or (letter and _LINE_OF[letter[1] or letter[2]]) or lines.get(position - 1)
            if line:
                side[INTERVAL + line] = [position]
        elif _CAUSE_LIKE.search(key) and not _NOT_A_CAUSE.search(key):
            side[UNREAD + str(header[position]).strip()[:60]] = [position]
    return side


def _with_roman_i(heading: str | None) -> str | None:
    """A small L looks like the numeral: "lb" is Ib and "ll" is II."""
    found = _SMALL_L.fullmatch((heading or "")[:40])
    return f"{found[1] or ''}{'1' if found[2] == 'l' else 'II'}{found[3]}" if found else heading


CERTIFICATE_COLUMNS = CertificateColumns(
    _HEADINGS, (FIRST_LINE,), "Head the lines Ia, Ib, Ic, Id and II, or choose the first with --text-column."
)
