"""Widen the handover word lists with the CC0 word vectors of spaCy's en_core_web_lg.

    micromamba create -p VECTORS --no-deps -c conda-forge spacy-model-en_core_web_lg=3.8.0
    python scripts/build_handover_words.py VECTORS

Writes `similar.tsv`: the words nearest to each concept's own, and the words that look like personal names.
"""

import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import numpy as np
from build_word_classes import read_vectors
from sklearn.linear_model import LogisticRegression

from clinsift.lang import Language, get_language
from clinsift.lang.word_classes import WordClasses

MIN_COSINE = 0.55
MIN_NAME_PROBABILITY = 0.45
CANDIDATE_NAMES = 100_000  # a word that is rarer still counts as a name anyway
GRAMMATICAL = {"subject", "possessive", "speaker", "turn", "copula", "negation", "filler"}


def near_concepts(words: list[str], vectors: np.ndarray, language: Language) -> dict[str, list[str]]:
    rows = {word: row for row, word in enumerate(words)}
    listed = {word: name for name, line in language.rows("handover/concepts.tsv") for word in line.split("|")}
    seeds = [word for word in listed if word in rows and len(word) > 3]
    known = [word for word in WordClasses.of_language(language).rows if word not in listed and len(word) > 3]
    cosines = vectors[[rows[word] for word in known]] @ vectors[[rows[word] for word in seeds]].T
    near = defaultdict(list)
    for word, best, cosine in zip(known, cosines.argmax(axis=1), cosines.max(axis=1), strict=True):
        if cosine >= MIN_COSINE and listed[seeds[best]] not in GRAMMATICAL:
            near[listed[seeds[best]]].append(word)
    return near


def personal_names(words: list[str], vectors: np.ndarray, language: Language) -> list[str]:
    listed = {name for _, line in language.rows("handover/names.tsv") for name in line.split()}
    is_name = np.array([word in listed for word in words])
    sample = is_name | (np.arange(len(words)) < 3000) | (np.arange(len(words)) % 40 == 0)
    probe = LogisticRegression(C=3, class_weight="balanced", max_iter=500).fit(vectors[sample], is_name[sample])
    chosen = probe.predict_proba(vectors[:CANDIDATE_NAMES])[:, 1] > MIN_NAME_PROBABILITY
    return [words[row] for row in np.flatnonzero(chosen) if len(words[row]) > 2]


def main(folder: Path) -> None:
    language = get_language("en")
    known = read_vectors(folder)
    lists = {**near_concepts(*known, language), "name": personal_names(*known, language)}
    lines = ["list\twords", "# Written by scripts/build_handover_words.py."]
    for name, words in sorted(lists.items()):
        lines += [f"{name}\t{line}" for line in textwrap.wrap(" ".join(sorted(words)), 1000)]
    target = Path(__file__).parents[1] / "src/clinsift/lang/en/handover/similar.tsv"
    target.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{target.name}: {sum(map(len, lists.values()))} words, of which {len(lists['name'])} names")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
