"""The built-in medication models on real notes: status, flags, doses, reasons and history.

python benchmarks/medications_notes.py DATA_FOLDER [PART...] [--split dev] [--typed] [--results FILE.jsonl]

The parts are: scores curve designs labels agreement.
`--typed` takes the held-out invented charts, which have no labels of dosage.
`--results` scores saved records, such as those of an earlier release.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

import build_medication_models as building
import corpora
from corpora import Gold

import clinsift
from clinsift.jobs.medications.evaluation import checks
from clinsift.jobs.medications.extractor import Extractor
from clinsift.jobs.medications.job import JOB
from clinsift.jobs.medications.records import DRUG, TAKING
from clinsift.jobs.medications.status.reader import ContextReader
from clinsift.jobs.medications.training import prepare, train_reader

Pairs = Sequence[tuple[Gold, Gold]]

SPANS = {
    "drug": {"drug"},
    "dose": {"dose"},
    "frequency": {"frequency"},
    "reason": {"reason"},
    "dates": {"start", "stop"},
    "stop reasons and reactions": {"stop_reason", "reaction"},
}
THRESHOLDS = (0.0, 0.6, 0.7, 0.8, 0.85, 0.9, 0.92, 0.95, 0.98)


def f1(pairs: Iterable[tuple[set[Any], set[Any]]]) -> str:
    counts = Counter[str]()
    for wanted, given in pairs:
        counts.update(both=len(wanted & given), wanted=len(wanted), given=len(given))
    return f"{200 * counts['both'] / max(counts['wanted'] + counts['given'], 1):.1f} of {counts['wanted']}"


def tallies(pairs: Pairs) -> tuple[Counter[str], Counter[str]]:
    """For each check, how often it was made and how often it failed."""
    made = [(name, wanted != given) for pair in pairs for name, _, wanted, given in checks(*pair)]
    return Counter(name for name, _ in made), Counter(name for name, is_wrong in made if is_wrong)


def headline(pairs: Pairs) -> str:
    made, wrong = tallies(pairs)
    found, unflagged, missed = made["taking"], made["unflagged taking"], wrong["unflagged taking"]
    return (
        f"taking right {1 - wrong['taking'] / found:.1%} of {found}, unflagged {unflagged / found:.1%}, "
        f"wrong among those {missed / unflagged:.1%} ({missed})"
    )


def spans(annotated: Gold, labels: set[str]) -> set[Any]:
    """A stop reason counts as a reaction too."""
    return {
        (own.label.replace("stop_reason", "reaction"), own.spans) for own in annotated.mentions if own.label in labels
    }


def overlapping(wanted: set[Any], given: set[Any]) -> tuple[set[Any], set[Any]]:
    """Replace each given span by the wanted one that it overlaps."""

    def match(label: str, own: Any) -> Any:
        near = (
            one for one in wanted if one[0] == label and one[1][0].start < own[-1].end and own[0].start < one[1][-1].end
        )
        return min(near, default=(label, own))

    return wanted, {match(*span) for span in given}


def taken_at_the_end(gold: Gold, result: Gold, extractor: Extractor) -> tuple[set[str], set[str]]:
    """By ingredient. The labels' names are resolved as the product resolves its own."""
    (example,) = prepare([gold], extractor.knowledge)
    names = extractor.knowledge.scene(example.note, example.spans).names
    taken = (name for span, name in names.items() if span.label == DRUG and TAKING[example.statuses[span]])
    return {own for name in taken for own in name.term.ingredients}, {
        own for row in result.reconciled if row.taking for own in row.ingredients
    }


def scores(run: "Run") -> None:
    pairs = run.pairs(run.extractor)
    made, wrong = tallies(pairs)
    print(headline(pairs))
    for name in ("status", "phase", *("doses", "unflagged doses") * bool(made["doses"])):
        print(f"{name}: {wrong[name]} of {made[name]} wrong, {100 - 100 * wrong[name] / made[name]:.1f}% right")
    for title, labels in SPANS.items():
        found = [(spans(gold, labels), spans(result, labels)) for gold, result in pairs]
        if any(wanted for wanted, _ in found):
            print(f"{title}: F1 {f1(found)}; by overlap {f1(overlapping(*pair) for pair in found)}")
    if summaries := [pair for pair in pairs if pair[0].document.id in run.discharge_summaries]:
        lists = (taken_at_the_end(*pair, run.extractor) for pair in summaries)
        print(f"discharge list, {len(summaries)} notes: F1 {f1(lists)}")


def curve(run: "Run") -> None:
    for threshold in THRESHOLDS:
        reader = run.extractor.reader._replace(sure=threshold)
        print(f"sure from {threshold}: {headline(run.pairs(run.extractor._replace(reader=reader)))}")


def designs(run: "Run") -> None:
    both, sure = run.extractor, run.extractor.reader.sure
    for title, extractor in {
        "rules": both._replace(reader=ContextReader(), network=None),
        "linear reader": both._replace(network=None),
        "network": both._replace(reader=ContextReader(sure=sure)),
        "both": both,
    }.items():
        print(f"{title}: {headline(run.pairs(extractor))}")


def labels(run: "Run") -> None:
    """The linear reader alone, since it retrains in seconds. train_network.py has `--share` for the network."""
    knowledge = run.extractor.knowledge
    real, invented = (prepare(own, knowledge) for own in building.reader_gold(run.data, run.lang))
    for every in (len(real) + 1, 8, 4, 2, 1):
        own = real[every - 1 :: every]
        reader = train_reader(own * building.REAL_WEIGHT + invented, knowledge, 0)
        count = sum(len(example.statuses) for example in own)
        print(f"{count} real labels: {headline(run.pairs(run.extractor._replace(reader=reader, network=None)))}")


def agreement(run: "Run") -> None:
    """The development notes against a second labelling, which was given the drugs' places and nothing else."""
    first = {gold.document.id: gold for gold in corpora.labelled_notes(run.data, "dev", run.lang)}
    again = corpora.labelled_file(run.data, run.lang, f"{corpora.REAL[run.lang]}-dev-again")
    pairs, same = [(first[gold.document.id], gold) for gold in again], Counter[str]()
    for pair in pairs:
        one, other = ({own.start: own.attributes for own in gold.mentions if own.label == DRUG} for gold in pair)
        for a, b in ((one[at], other[at]) for at in one.keys() & other.keys()):
            same.update(
                drugs=1, taking=TAKING[a["status"]] == TAKING[b["status"]], phase=a.get("phase") == b.get("phase")
            )
    print(*(f"{name}: {same[name] / same['drugs']:.1%} of {same['drugs']}" for name in ("taking", "phase")), sep="\n")
    for title in ("reason", "dates", "stop reasons and reactions"):
        print(f"{title}: F1 {f1((spans(one, SPANS[title]), spans(other, SPANS[title])) for one, other in pairs)}")


class Run:
    def __init__(self, options: argparse.Namespace, lang: str) -> None:
        self.data, self.lang = options.data, lang
        if options.typed:
            typed = corpora.written_notes(lang, "held-out")
            self.gold = [gold for gold in typed if gold.document.id.startswith(options.split)]
        else:
            self.gold = corpora.labelled_notes(self.data, options.split, lang)
        self.extractor: Any = clinsift.load("medications", lang=lang).trained().extractor
        lines = options.results.read_text(encoding="utf-8").splitlines() if options.results else []
        self.saved = {plain["id"]: plain for plain in map(json.loads, lines)}
        self.discharge_summaries = corpora.discharge_summaries(self.data)

    def pairs(self, extractor: Extractor) -> Pairs:
        documents = [gold.document for gold in self.gold]
        saved = (JOB.results.from_json(self.saved[own.id], own) for own in documents)
        results = saved if self.saved else extractor.extract(documents)
        return list(zip(self.gold, results, strict=True))


PARTS: dict[str, Callable[[Run], None]] = {part.__name__: part for part in (scores, curve, designs, labels, agreement)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    parser.add_argument("--typed", action="store_true")
    parser.add_argument("--results", type=Path)
    arguments = parser.parse_args()
    for code in corpora.REAL:
        for part in arguments.parts or PARTS:
            print(f"\n## {code}: {part}", flush=True)
            PARTS[part](Run(arguments, code))
