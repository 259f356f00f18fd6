"""The dosage grammar: patterns over a string that has one letter per token.

A language's `dosage.tsv` gives each phrase a kind, and each kind has a letter. The first token of a phrase gets that
letter and the rest get `_`, so positions in the string are token positions and the patterns serve every language.
"""

import re

LETTERS = {
    "digits": "n", "number": "N", "tens": "J", "scale": "K", "point": "Y", "fraction": "h", "vague": "V",
    "unit": "u", "basis": "k", "lab_unit": "b", "form": "f", "route": "r",
    "frequency": "F", "unclear_frequency": "U", "times": "t", "count_times": "T", "every": "e", "other": "O",
    "period": "p", "cycle": "y", "daily": "P", "periodic": "H", "when": "w", "clock": "A", "colon": "C",
    "meals": "W", "weekday": "d", "short_weekday": "q", "other_days": "Q",
    "as_needed": "z", "single": "S", "divided": "v", "open_ended": "L",
    "article": "a", "per": "E", "slash": "s", "range": "g", "or": "o", "and": "j", "lead": "i", "for": "x", "of": "I",
    "number_ending": "X", "number_sign": "G", "except": "R",
    "open": "B", "close": "Z", "medicine": "M", "drug": "D", "condition": "c",
}  # fmt: skip
PLAIN, CONTINUED = ".", "_"

_PARTS = {
    "spelt": "(?:(?:[Na]K(?:j?(?:J(?:g?N)?|N))?|N?J(?:g?N)?|N)K?(?:YNN?N?)?)",
    "number": "(?:(?:nYn|nX?|{spelt})(?:j?a?h|j?g?nsn(?=g?[fuD]))?K?(?:B[nN]Z)?|a?h)",
    "range": "(?:{number}(?:[go]{number})?)",
    "amount": "(?:{number}(?:u?s{number}(?:u?s{number})?(?:u?s{number})?|u?[go]{number}(?:g{number})?)?g?u)",
    "basis": "(?:[sE](?:n?u|k)|sp)",
    "interval": "(?:eO?(?:{number}(?:p?[go]e?{number})?g?|V)?[pPH]|eOw)",
    "per_period": "(?:[aE]p|s{range}?p|i(?:a|{range})?p|{interval}|a?[PH])",
    "times": "(?:T(?:[go](?:T|{number}t))?|(?:{range}|V)g?t(?!{range}g?[puyft])|t{range}(?=[Es]p|[PH]))",
    "days": "(?:R?i?e?O?d(?:[jsgo]*i?d)*|i?Q)",
    "slot": "(?:nsn|n|h)",
    "clock": "(?:n(?:Cn)?A|(?<=[ij])nCn)",
    "time_of_day": "(?:i?e?(?:{clock}|[wWA]))",
}
# The parts of a frequency, which may follow one another: "twice daily", "with meals", "as needed".
FREQUENCY_PARTS = {
    "scheme": "{slot}g{slot}g{slot}(?:g{slot})?(?![gu])",
    "counted": "{times}(?:{per_period})?",
    "days_per_period": "(?:{range}|V)[pw](?:[aEs]p|H)",
    "interval": "{interval}",
    "uk_interval": "ensn",
    "hourly": "{range}g?H",
    "bare_interval": "en(?:gn)?(?![upyfDcs])",
    "named": "[FPHU]",
    "per_period": "[aEs][pw]",
    "days": "{days}",
    "time_of_day": "{time_of_day}",
    "as_needed": "z",
    "single": "S",
    "doses": "tn(?!X?g?[upyfsDnt]|gnt)",
    "divided": "i?{range}?v",
}


def _expand(pattern: str) -> str:
    while "{" in pattern:
        pattern = pattern.format_map(_PARTS)
    return pattern


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which a letter, or a set of letters, stands for a whole phrase of one or more tokens."""

    def whole_phrase(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith("(?") else f"(?:{found[0]}_*+)"

    return re.compile(re.sub(r"\(\?P<\w+>|\(\?<[=!][^)]*\)|\[\w+\]|[A-Za-z]", whole_phrase, _expand(pattern)))


_FREQUENCY = "(?:" + "|".join(FREQUENCY_PARTS.values()) + ")"
_HITS = {
    "lab": "{amount}s(?:b|n?b)",
    "dose": "{amount}(?:{basis})*|{range}f?sp",
    "count": "(?:nsn(?:[go]n)?|{range})(?=I?a?g?r?[fk]|t{amount}|(?:Ia?|a){amount}|{amount}[Dr]?f)",
    "frequency": _FREQUENCY + "(?:[jsgoC]?" + _FREQUENCY + ")*",
    "duration": "(?:{range}|V)g?[py]|L|Gn",
    "number": "{range}(?:sn|Cn(?![_u]))*",
}
NUMBER = compile_pattern("{number}")
FREQUENCY_PART = compile_pattern("|".join(f"(?P<{name}>{part})" for name, part in FREQUENCY_PARTS.items()))
ESSENTIAL = re.compile("[nNJKhVFUtTePHAwWdQzSvLp]")  # every hit has one of these
HIT = re.compile(
    "(?=[RGnNJhVFUtTePHAwWdQzSvLaEsix])(?:"
    + compile_pattern("x(?P<lasting>a?p)|" + "|".join(f"(?P<{name}>{hit})" for name, hit in _HITS.items())).pattern
    + ")"
)
