"""Derive the English word classes from the CC0 word vectors of spaCy's en_core_web_lg.

    micromamba create -p VECTORS --no-deps -c conda-forge spacy-model-en_core_web_lg=3.8.0
    python scripts/build_word_classes.py VECTORS

Needs spaCy for the vectors' keys and spacy-lookups-data for word frequencies.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LogisticRegression
from spacy.lookups import load_lookups
from spacy.vocab import Vocab

from clinsift.lang import get_language
from clinsift.lang.word_classes import FILE_NAME, WordClasses
from clinsift.store import pack_model
from clinsift.terms.lexicon import Lexicon

COMMON_WORDS = 70_000  # rarer words are kept only if they look medical
FINE_CLUSTERS, COARSE_CLUSTERS = 800, 100


def read_vectors(folder: Path) -> tuple[list[str], np.ndarray]:
    """Return lower-case words, commonest first, with their unit vectors."""
    vocab = Vocab().from_disk(next(folder.rglob("key2row")).parent)
    by_word = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    frequency = load_lookups("en", ["lexeme_prob"]).get_table("lexeme_prob")
    words = [word for word in by_word if word.isascii() and word.isalpha() and word.islower() and len(word) <= 24]
    words.sort(key=lambda word: (-max(frequency.get(word, -99), frequency.get(word.title(), -99)), word))
    rows = {word: by_word[word] for word in words}
    vectors = vocab.vectors.data[list(rows.values())]
    return list(rows), vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def likeness(words: list[str], vectors: np.ndarray, examples: set[str]) -> np.ndarray:
    """Score each word from 0 to 9 by how much its vector resembles those of the examples."""
    is_example = np.array([word in examples for word in words])
    sample = is_example | (np.arange(len(words)) % 8 == 0) | (np.arange(len(words)) < 5000)
    probe = LogisticRegression(C=10, max_iter=500).fit(vectors[sample], is_example[sample])
    return (probe.predict_proba(vectors)[:, 1] * 10).astype(int).clip(0, 9)


def main(folder: Path) -> None:
    language = get_language("en")
    words, vectors = read_vectors(folder)
    drugs = {key[0] for key, term in Lexicon(language).terms.items() if len(key) == 1 and not term.ambiguous}
    conditions = {name for _, names in language.rows("conditions.tsv") for name in names.split("|")}
    drug_like, condition_like = likeness(words, vectors, drugs), likeness(words, vectors, conditions)
    kept = np.flatnonzero((np.arange(len(words)) < COMMON_WORDS) | (drug_like > 0) | (condition_like > 0))
    fine = MiniBatchKMeans(FINE_CLUSTERS, random_state=0, batch_size=8192, n_init=1).fit(vectors[kept])
    coarse = MiniBatchKMeans(COARSE_CLUSTERS, random_state=0, batch_size=8192, n_init=1).fit(vectors[kept])
    rarity = np.log2(1 + kept / 200).astype(int).clip(0, 9)
    table = np.column_stack([coarse.labels_, fine.labels_, drug_like[kept], condition_like[kept], rarity])
    classes = WordClasses({words[row]: position for position, row in enumerate(kept)}, table.astype(np.uint16))
    target = Path(__file__).parents[1] / "src/clinsift/lang/en" / FILE_NAME
    target.write_bytes(pack_model({"vectors": "en_core_web_lg 3.8.0"}, classes.to_parts()))
    print(f"{target.name}: {len(kept)} words")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
