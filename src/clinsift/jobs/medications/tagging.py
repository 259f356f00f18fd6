"""The tagger's columns and feature groups for medication mentions."""

from collections.abc import Callable, Hashable

from clinsift.features.pairs import TokenSpan
from clinsift.features.tokens import WORD_FORM, WORDS, TokenGroup, almazov_groups, stem_groups, word_class_group
from clinsift.jobs.medications.note import DRUG_HITS, Note
from clinsift.lang import Language
from clinsift.lang.word_classes import WordClasses
from clinsift.learn.tagger import Sequences
from clinsift.terms.lexicon import Lexicon

# For each entity type: the hits and the grammar letters that point to it.
_EVIDENCE = {
    "drug@1": (DRUG_HITS, "M"),
    "dose@1": ({"dose", "count", "number", "lab", "form"}, "nNJKhukbs"),
    "route@1": ({"route"}, ""),
    "frequency@1": ({"frequency"}, "FUtTePHwAWdzS"),
    "duration@1": ({"duration"}, "pyxVL"),
    "reason@1": ({"condition"}, ""),
}


def token_groups(language: Language, lexicon: Lexicon, word_classes: WordClasses) -> list[TokenGroup]:
    def misspelling(word: str) -> list[str]:
        norm = language.norm(word)
        suspect = len(norm) > 4 and norm.isalpha() and not word_classes.is_ordinary(norm)
        return ["misspelt"] if suspect and (norm,) not in lexicon.terms and lexicon.fuzzy((norm,)) else []

    groups = [
        WORDS,
        *WORD_FORM,
        word_class_group(language, word_classes),
        *stem_groups(language),
        TokenGroup("drug@1", "word", 1, misspelling),
    ]
    for name, (hits, letters) in _EVIDENCE.items():
        groups.append(TokenGroup(name, "hit", 2, _among("hit=", {f"{p}-{hit}" for hit in hits for p in "BI"})))
        groups.append(TokenGroup(name, "letter", 1, _among("letter=", set(letters))))
    return [*groups, *almazov_groups(language), TokenGroup("context@1", "context", 0, _context_features)]


def to_sequences(note: Note) -> Sequences:
    count = len(note.tokens)
    hit_column = [""] * count
    context: list[Hashable] = [()] * count
    by_sentence: dict[int, list[TokenSpan]] = {}
    for hit in note.hits:
        hit_column[hit.first : hit.stop] = ["B-" + hit.label] + ["I-" + hit.label] * (hit.stop - hit.first - 1)
        by_sentence.setdefault(note.sentence_of(hit.first), []).append(hit)
    drugs = {
        number: found for number, hits in by_sentence.items() if (found := [h for h in hits if h.label in DRUG_HITS])
    }
    for number, (first, stop) in enumerate(zip(note.bounds, note.bounds[1:], strict=False)):
        section, hits = note.sections[number].kind, by_sentence.get(number, [])
        nearby = "here" if number in drugs else "before" if number - 1 in drugs else "none"
        dosed = any(hit.label == "dose" for hit in hits)
        shared = ("plain", section, nearby, dosed, stop - first <= 6)
        context[first:stop] = [shared] * (stop - first)
        if nearby == "none":
            continue
        for position, hit in enumerate(hits):
            if hit.label in DRUG_HITS:
                symbol = _drug_context(note, hit, hits[position + 1 : position + 2], section)
            else:
                symbol = _attribute_context(note, hit, drugs.get(number, []))
            context[hit.first : hit.stop] = [symbol] * (hit.stop - hit.first)
    tokens = note.tokens
    columns = {"word": tokens.words, "gap": tokens.gaps, "letter": note.letters, "hit": hit_column, "context": context}
    return Sequences(columns, note.bounds)


def _among(prefix: str, symbols: set[str]) -> Callable[[str], list[str]]:
    return lambda symbol: [prefix + symbol] if symbol in symbols else []


def _drug_context(note: Note, hit: TokenSpan, following: list[TokenSpan], section: str) -> tuple[object, ...]:
    after = note.tokens.norms[hit.stop : hit.stop + 2]
    next_word = after[-1] if after[:1] == ["-"] else "".join(after[:1])
    next_hit = following[0].label if following and following[0].first - hit.stop <= 2 else "none"
    return (hit.label, f"then {next_hit}", f"in {section}", f"other={next_word in note.language.words['not_medicine']}")


def _attribute_context(note: Note, hit: TokenSpan, drugs: list[TokenSpan]) -> tuple[object, ...]:
    if not drugs:
        return (hit.label, "drug in the sentence before")
    nearest = min(drugs, key=lambda drug: abs(drug.first - hit.first))
    distance = hit.first - nearest.stop if nearest.first < hit.first else nearest.first - hit.stop
    place = f"{'after' if nearest.first < hit.first else 'before'} {min(distance.bit_length(), 5)}"
    if hit.label == "condition":
        treated = any(note.values[drug.first].treats & note.values[hit.first] for drug in drugs)
        return (hit.label, place, f"treated={treated}")
    return (hit.label, place, "by " + nearest.label)


def _context_features(symbol: tuple[object, ...]) -> list[str]:
    """Pair the kind of token, which comes first, with each fact about its surroundings."""
    return [f"{symbol[0]}|{position}={fact}" for position, fact in enumerate(symbol[1:])]
