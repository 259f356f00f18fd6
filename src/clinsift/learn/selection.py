"""Choosing feature groups by leaving one out at a time, and splitting documents into folds."""

import random
from collections.abc import Callable, Iterator, Sequence

from clinsift.core import ModelError
from clinsift.learn.gold import Gold


def ablate(groups: Sequence[str], score: Callable[[Sequence[str]], float]) -> tuple[list[str], dict[str, float]]:
    """Return the groups whose removal lowers the score, and the scores with all groups and without each."""
    scores = {"all": score(groups)}
    for group in groups if len(groups) > 1 else ():
        scores[f"without {group}"] = score([other for other in groups if other != group])
    kept = [group for group in groups if scores.get(f"without {group}", 0.0) < scores["all"]]
    # Groups can stand in for one another, so that each is dispensable alone but not all together.
    if kept and kept != list(groups):
        scores["kept"] = score(kept)
    return (kept if scores.get("kept", -1.0) >= scores["all"] else list(groups)), scores


def folds(gold: Gold, count: int, seed: int, owners: Sequence[str] = ()) -> Iterator[tuple[Gold, Gold]]:
    """Yield (training, held-out) pairs. A patient's documents stay on one side, or those of equal `owners`."""
    owners = owners or [own.document.meta.get("patient") or f"document {number}" for number, own in enumerate(gold)]
    distinct = list(dict.fromkeys(owners))
    if not 2 <= count <= len(distinct):
        raise ModelError(f"Cannot make {count} folds from {len(distinct)} patients or documents.")
    random.Random(seed).shuffle(distinct)
    fold_of = {whose: number % count for number, whose in enumerate(distinct)}
    for fold in range(count):
        yield (
            [annotated for annotated, whose in zip(gold, owners, strict=True) if fold_of[whose] != fold],
            [annotated for annotated, whose in zip(gold, owners, strict=True) if fold_of[whose] == fold],
        )
