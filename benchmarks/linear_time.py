"""The cost per character of awkward texts at ten times the size, by CPU time. Linear time gives 1.

python benchmarks/linear_time.py [--size CHARACTERS] [--only WORD] [JOB...]
"""

import argparse
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import clinsift

EXAMPLES = Path(__file__).parents[1] / "examples"


def repeated(piece: str, lead: str = "") -> Callable[[int], str]:
    """`{}` in the piece becomes a running number."""

    def text(size: int) -> str:
        pieces = (piece.replace("{}", str(number)) for number in count(1))
        return (lead + "".join(next(pieces) for _ in range(size // len(piece) + 1)))[:size]

    return text


def on_one_line(name: str) -> Callable[[int], str]:
    return repeated(" ".join((EXAMPLES / name).read_text(encoding="utf-8").split()) + " ")


RUNS = {
    "digits": "7",
    "numbers": "7 ",
    "digit groups": "000 ",
    "decimals": "1.",
    "ranges": "1-",
    "brackets": "(",
    "bracket pairs": "(a) ",
    "spaces": " ",
    "line breaks": "\n",
    "letters": "a",
    "accents": "e\u0301",
    "soft hyphens": "a\xad",
    "zero widths": "\u200b",
    "spelt breaks": "a<br> \\n",
    "number words": "twenty one hundred and ",
    "wrapped lines": "and then she was seen again in the clinic by one of the nurses who\n",
}
TEXTS = {
    "medications": {
        "a note on one line": on_one_line("notes/discharge.txt"),
        "table rows": repeated("☒ aspirin\t{} mg\tstop in 5 days\n", "Drug\tDose\tStop\n"),
        "tick boxes": repeated("☐ aspirin [ ] "),
        "a Russian note on one line": on_one_line("notes/vypiska.txt"),
        "drugs in a sentence": repeated("aspirin {} mg, ", "Stop "),
        "bare drugs": repeated("aspirin "),
        "unknown drugs": repeated("Zorbatrex. Takes Qixolamab {} mg. "),
        "doses of one drug": repeated("{} mg then ", "prednisone "),
        "frequencies": repeated("daily ", "aspirin "),
        "salts": repeated("sodium ", "naproxen "),
        "modifiers": repeated("left ", "aspirin for "),
        "problems": repeated("1. Pain\naspirin for pain\n", "Plan:\n"),
        "list items": repeated("Discharge medications:\n- aspirin {} mg daily\n"),
        **{name: repeated(piece, "aspirin 5 ") for name, piece in RUNS.items()},
    },
    "handover": {
        "a ward on one line": on_one_line("handover/ward.txt"),
        "bed numbers": repeated("bed {} "),
        "one bed": repeated("bed 4 Ann Moore is on aspirin. "),
        "corrections": repeated("bed 4 sorry "),
        "two patients in turn": repeated("Bed 1 Ann Moore has pain. Bed 2 Tom Baker is on aspirin. "),
        "relatives": repeated("her son rang and he is well ", "Bed 4 "),
        "names": repeated("Ann Moore "),
        "fillers": repeated("um ", "Bed "),
        "allergies": repeated("allergic to penicillin and ", "Bed 4 "),
        "drugs in a sentence": repeated("aspirin {} mg, ", "Bed 4 is on "),
        **{name: repeated(piece, "Bed 4 is on ") for name, piece in RUNS.items()},
    },
    "causes": {
        "causes on one line": repeated("pneumonia due to stroke, lung cancer and "),
        "no separators": repeated("pneumonia sepsis "),
        "misspellings": repeated("pnuemonia, "),
        "sites": repeated("liver, ", "metastases to "),
        "labelled lines": repeated("Ia) sepsis {}\n"),
        "past causes": repeated("stroke 3 years ago, "),
        **{name: repeated(piece, "sepsis ") for name, piece in RUNS.items()},
    },
}


def seconds(model: clinsift.Model, text: str) -> float:
    start = time.process_time()
    clinsift.to_json(model.extract(text))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(TEXTS))
    parser.add_argument("--size", type=int, default=200_000, help="characters in the larger text")
    parser.add_argument("--only", default="", help="run the texts whose name holds this")
    arguments = parser.parse_args()
    for job in arguments.jobs:
        model = clinsift.load(job)
        for name, text in TEXTS[job].items():
            if arguments.only in name:
                # The first run loads what the text needs. The second differs from it, so as not to be cached.
                small = min(seconds(model, text(arguments.size // 10 + extra)) for extra in (2, 0))
                large = seconds(model, text(arguments.size))
                print(f"{job}, {name}: {large / small / 10:.2f} ({large:.2f} s)", flush=True)


if __name__ == "__main__":
    main()
