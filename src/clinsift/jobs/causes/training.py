"""Training on coded certificates, the dictionary, and any further coded phrases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from clinsift.core import ModelError, TrainingOptions
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.certificate import lines_of
from clinsift.jobs.causes.coding.coder import Coder
from clinsift.jobs.causes.coding.dictionary import Dictionary, dictionary_phrases
from clinsift.jobs.causes.coding.naive_bayes import NaiveBayes, stems
from clinsift.jobs.causes.coding.poisons import Poisons
from clinsift.jobs.causes.coding.splitting import Splitter
from clinsift.jobs.causes.coding.taught import Taught
from clinsift.jobs.causes.coding.wording import Terms, Wording, word_lists
from clinsift.jobs.causes.extractor import Extractor, LineCoder
from clinsift.jobs.causes.ranking.evidence import Example
from clinsift.jobs.causes.ranking.training import train_ranker
from clinsift.learn.gold import Gold
from clinsift.terms.term import TermList
from clinsift.text.language import Language

Phrase = tuple[str, str]  # text and code
CodedLine = tuple[str, tuple[str, ...]]


class Corpus(NamedTuple):
    """What a method learns from. `phrases` go by kind: reference, observed, borrowed and dictionary."""

    lines: Counter[CodedLine]
    phrases: dict[str, list[Phrase]]
    wording: Wording
    language: Language
    terms: Sequence[TermList]


def train(
    gold: Gold, language: Language, terms: Sequence[TermList], options: TrainingOptions
) -> tuple[Extractor, dict[str, Any]]:
    """The settings `reference` (an index), `observed` (others' coding) and `borrowed` (translated) add (text, code)."""
    settings = dict(options.settings)
    lines = Counter(_coded_lines(gold))
    phrases = {kind: list(_assignable(settings.pop(kind, ()))) for kind in ("reference", "observed", "borrowed")}
    if not lines and not any(phrases.values()):
        raise ModelError("The gold holds no line with both text and a WHO ICD-10 code.")
    phrases["dictionary"] = [(text, entry.code) for text, entry in dictionary_phrases(language, terms)]
    corpus = Corpus(lines, phrases, Wording(word_lists(language)), language, terms)
    coder, facts = _METHODS[options.method](corpus, replace(options, settings=settings))
    sizes = {"lines": lines.total(), "phrases": {kind: len(own) for kind, own in phrases.items()}}
    return Extractor(coder, language, terms), sizes | facts


def _train_ranker(corpus: Corpus, options: TrainingOptions) -> tuple[LineCoder, dict[str, Any]]:
    lines, phrases, wording, language, terms = corpus
    examples = Counter(Example(wording.terms(text), code, kind) for kind, own in phrases.items() for text, code in own)
    dictionary = Dictionary(wording, language, terms)
    splitter, unaligned = Splitter(wording, dictionary, Poisons(wording, language), lambda terms: False), 0
    for (text, codes), count in lines.items():
        aligned = _aligned(text, codes, wording, splitter)
        unaligned += count * (len(aligned) < len(codes))
        for phrase, code in aligned:
            examples[Example(phrase, code, "observed")] += count
    examples = Counter({example: count for example, count in examples.items() if example.terms})
    ranker = train_ranker(examples, follows_gold=bool(lines), seed=options.seed, progress=options.progress)
    facts = {"codes": len(ranker.candidates.codes), "lines_not_fully_aligned": unaligned}
    return Coder(wording, ranker, language, terms, Taught({}, {}, {})), facts


def _train_naive_bayes(corpus: Corpus, options: TrainingOptions) -> tuple[LineCoder, dict[str, Any]]:
    listed = corpus.phrases["dictionary"] + corpus.phrases["reference"] + corpus.phrases["borrowed"]
    coded = [(text, code) for text, codes in corpus.lines.elements() for code in codes] + corpus.phrases["observed"]
    known = {stem for text, _ in listed for stem in stems(corpus.wording, text)}
    return NaiveBayes.train(corpus.wording, coded + listed, known, **options.settings), dict(options.settings)


_METHODS = {"default": _train_ranker, "naive-bayes": _train_naive_bayes}


def _assignable(phrases: Iterable[Phrase]) -> Iterator[Phrase]:
    return ((text, icd.completed(code)) for text, written in phrases if (code := icd.who_code(written)))


def _coded_lines(gold: Gold) -> Iterator[CodedLine]:
    for annotated in gold:
        for text, line in zip(lines_of(annotated.document), annotated.records[0].lines, strict=False):
            coded = list(_assignable((cause.text, cause.code) for cause in line.causes if cause.code))
            if coded and text.text.strip():
                yield text.text, tuple(code for _, code in coded)
            # CépiDC's coders wrote down the standard wording of each cause.
            yield from ((standard, (code,)) for standard, code in coded if standard and standard != text.text)


def _aligned(text: str, codes: Sequence[str], wording: Wording, splitter: Splitter) -> list[tuple[Terms, str]]:
    """Give each code its words: by the dictionary where it agrees, and the rest in order if the numbers match."""
    pieces = splitter.split(wording.units(text))
    if len(codes) == 1 and sum(piece.entry is not None for piece in pieces) < 2:
        return [(pieces[0].terms if len(pieces) == 1 else wording.terms(text), codes[0])]
    aligned, open_codes, open_pieces = [], list(codes), []
    for piece in pieces:
        if code := next((code for code in open_codes if piece.entry and code[:3] == piece.entry.code[:3]), None):
            aligned.append((piece.terms, code))
            open_codes.remove(code)
        else:
            open_pieces.append(piece.terms)
    return aligned + (list(zip(open_pieces, open_codes, strict=True)) if len(open_pieces) == len(open_codes) else [])
