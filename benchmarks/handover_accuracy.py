"""Score the handover methods on NICTA set 1: 4-fold cross-validation in blocks of ids, predictions pooled.

    python benchmarks/handover_accuracy.py DATA [METHOD...]

Prints Markdown tables. The ECNU methods need the `ecnu` extra.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from handover_data import labelled_synur, nicta

from clinsift.core import Annotated, TrainingOptions
from clinsift.core.scoring import Comparison, Report, report
from clinsift.jobs.handover import learning, tags
from clinsift.jobs.handover.evaluation import TOKENS, compare, task_tokens
from clinsift.jobs.handover.extractor import Extractor
from clinsift.jobs.handover.identity.reading import as_spoken, labels_at, read
from clinsift.jobs.handover.tagging import ecnu
from clinsift.jobs.handover.tagging.methods import METHODS
from clinsift.lang import get_language

BLOCK_EDGES = (0, 26, 51, 76, 101)
ALONE = "-alone"  # the default method without the dictations of SYNUR


def spoken(annotated: Annotated[Any]) -> Annotated[Any]:
    """Remove capitals and punctuation. The punctuation tokens are then no longer scored."""
    text = as_spoken(annotated.document.text)
    words = [token for token in task_tokens(annotated.document) if any(map(str.isalnum, text[slice(*token)]))]
    meta = {TOKENS: " ".join(f"{start}-{end}" for start, end in words)}
    return replace(annotated, document=replace(annotated.document, text=text, meta=meta))


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    print("", *("| " + " | ".join(row) + " |" for row in (headings, ["---"] * len(headings), *rows)), sep="\n")


def summary(scores: Report) -> list[str]:
    fields, outside = scores.tables["fields"]["exact"], scores.tables[tags.NA]["exact"].micro
    labels, micro = fields.labels.values(), fields.micro
    macro = [sum(getattr(score, name) for score in labels) / 35 for name in ("precision", "recall", "f1")]
    triples = (macro, (micro.precision, micro.recall, micro.f1), (outside.precision, outside.recall, outside.f1))
    return [f"{precision:.3f} / {recall:.3f} / **{f1:.3f}**" for precision, recall, f1 in triples]


def agreement(extractor: Extractor, gold: list[Annotated[Any]]) -> Iterator[tuple[str, bool, bool]]:
    """For each free-text value: its kind, and whether any, and most, of its labelled words have that field."""
    for wanted in gold:
        for record in extractor.extract([wanted.document])[0].records:
            for tag in record.fields.keys() - tags.IDENTITY - {tags.GENDER}:
                for value in record.fields[tag]:
                    labels = Counter(labels_at(wanted.mentions, range(value.start, value.end)))
                    del labels[tags.NA], labels[tags.GENDER]
                    kind = "flagged" if value.needs_review else "not flagged"
                    yield kind, tag in labels, 2 * labels[tag] > labels.total()


def voting(extractor: Extractor, gold: list[Annotated[Any]]) -> tuple[list[str], Extractor]:
    """Describe method B's vote. Also return it with one vote for each CRF, in place of one for each tag."""
    labeller, words, disputed = extractor.labeller, 0, 0
    for wanted in gold:
        _, sequences = labeller.describer.sequences(read(wanted.document.text, extractor.vocabulary))
        opinions = [tagger.unconstrained_tags([sequences]) for _, _, tagger in labeller.voters]
        words, disputed = (
            words + len(opinions[0]),
            disputed + sum(len({*cast}) > 1 for cast in zip(*opinions, strict=True)),
        )
    votes = [count for _, count, _ in labeller.voters]
    equal = ecnu.VotingLabeller(extractor.vocabulary, [(kept, 1, crf) for kept, _, crf in labeller.voters])
    return [f"{votes[0]} of {sum(votes)}", str(len(votes)), f"{disputed} of {words}"], replace(
        extractor, labeller=equal
    )


def print_scores(compared: dict[str, list[Comparison]], methods: list[str]) -> None:
    reports = {name: report(comparisons) for name, comparisons in compared.items()}
    print_table(
        ["method", "macro P / R / F1", "micro P / R / F1", "NA P / R / F1"],
        [[name, *summary(scores)] for name, scores in reports.items()],
    )
    fields = [reports[method].tables["fields"]["exact"].labels for method in methods]
    print_table(
        ["field", "words", *methods],
        [[tag, str(score.gold), *(f"{own[tag].f1:.2f}" for own in fields)] for tag, score in fields[0].items()],
    )
    checks = [reports[name].checks for name in (methods[0], f"{methods[0]}, spoken")]
    print_table(
        ["value", "right as written", "right as spoken"],
        [[name, *(f"{own[name].right} of {own[name].total}" for own in checks)] for name in checks[0]],
    )


def main(data: Path, methods: list[str]) -> None:
    gold, dictations, language = nicta(data), labelled_synur(data), get_language("en")
    compared, values, votes = defaultdict(list), defaultdict(list), []
    for first, stop in pairwise(BLOCK_EDGES):
        held_out = gold[first:stop]
        for method in methods:
            training = gold[:first] + gold[stop:] + (dictations if method == "default" else [])
            extractor, _ = learning.train(training, language, (), TrainingOptions(method.removesuffix(ALONE)))
            compared[method] += compare(extractor, held_out, gold)
            compared[f"{method}, spoken"] += compare(extractor, list(map(spoken, held_out)), gold)
            for kind, *right in agreement(extractor, held_out) if method == "default" else ():
                values[kind].append(right)
            if method == "ecnu-b":
                row, equal = voting(extractor, held_out)
                votes.append([f"{first}-{stop - 1}", *row])
                compared["ecnu-b, one vote for each CRF"] += compare(equal, held_out, gold)
    print_scores(compared, methods)
    shares = {
        kind: [f"{sum(column) / len(own):.0%}" for column in zip(*own, strict=True)] for kind, own in values.items()
    }
    print_table(
        ["free-text values", "count", "any word in the reference's field", "most words"],
        [[kind, str(len(own)), *shares[kind]] for kind, own in values.items()],
    )
    print_table(["fold", "tags that keep every feature", "CRFs", "words on which any two differ"], votes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["default" + ALONE, *METHODS])
