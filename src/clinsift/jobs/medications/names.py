"""From the words of a drug mention to its ingredients and codes."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.kinds import Kind
from clinsift.jobs.medications.reading.name_words import name_words
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.term import Key, Term
from clinsift.text.characters import one_line
from clinsift.text.language import Language
from clinsift.text.word_classes import WordClasses


@dataclass(frozen=True)
class Name:
    """`match` is exact, fuzzy, partial (only some of the words are known), class or unknown."""

    term: Term
    match: str
    classes: tuple[str, ...] = ()

    @cached_property
    def identity(self) -> frozenset[str] | str:
        """Equal for two mentions of one drug."""
        return (
            frozenset(self.term.ingredients)
            or (self.match == "class" and self.term.drug_class)
            or self.term.name.lower()
        )


class NameResolver:
    def __init__(self, language: Language, lexicon: Lexicon, word_classes: WordClasses) -> None:
        self._lexicon, self._word_classes = lexicon, word_classes
        self._with_classes = lru_cache(maxsize=4096)(self._add_classes)
        conditions = language.resources.rows("conditions.tsv") if language.normalise else ()
        self._conditions = {language.norm(name) for _, names in conditions for name in names.split("|")}
        self._orders = language.words["order_words"] | language.words["other_activities"]
        self._orders |= language.words["change"] | language.words["limit"] | language.words["suffixes"]
        self._orders |= language.words["not_doses"]  # treatments that are no drug, such as CPAP
        self._neutral = language.words["salts"] | language.words["suffixes"] | language.words["name_filler"]

    def resolve(self, note: Note, span: TokenSpan) -> Name | None:
        """Return what the mention names, or None if it is no name or the site has removed it."""
        name = self._named(note, span)
        if name and name.match == "exact" and (self._has_unread_half(note, span) or self._is_variant(note, span)):
            name = Name(name.term, "partial")
        return name and self._with_classes(name.term, name.match)

    def _is_variant(self, note: Note, span: TokenSpan) -> bool:
        """Whether the name has a word such as "Plus" or "Co-", and is listed only without it."""
        norms, marks = note.tokens.norms, name_words(note.language)["product_words"]
        if (first := note.kinds.find(Kind.DRUG, span.first, span.stop)) < 0:
            return False
        stop = first + 1
        while note.kinds.startswith(Kind.CONTINUED, stop):
            stop += 1
        if "_".join(norms[max(first - 2, 0) : first]) in marks and not note.tokens.gaps[first]:
            return True
        key = tuple(norm for norm in norms[first:stop] if norm != "-")
        return key[-1] in marks and key not in self._lexicon.terms and key not in self._lexicon.variants

    def _has_unread_half(self, note: Note, span: TokenSpan) -> bool:
        """Whether a slash ties the name to a word that is neither listed nor ordinary, and so may be another drug."""
        tokens = note.tokens
        return any(
            0 <= at < len(tokens)
            and tokens.norms[slash] == "/"
            and not (tokens.gaps[slash] or tokens.gaps[slash + 1])
            and note.kinds[at] == Kind.PLAIN
            and len(word := tokens.norms[at]) > 2
            and word.isalpha()
            and not (word in self._neutral or self._word_classes.is_ordinary(word))
            for at, slash in ((span.first - 2, span.first - 1), (span.stop + 1, span.stop))
        )

    def _add_classes(self, term: Term, match: str) -> Name:
        return Name(term, match, self._lexicon.classes(term))

    def _named(self, note: Note, span: TokenSpan) -> Name | None:
        key = tuple(norm for norm in note.tokens.norms[span.first : span.stop] if norm != "-")
        if self._is_condition(note.tokens.words[span.first], key):
            return None
        if not self._lexicon.removed.isdisjoint((key, key[:1])) and key not in self._lexicon.terms:
            return None
        term = note.products.get(span.first) or self._lexicon.exact(key)
        if term and not (term.ingredients and note.kinds[span.first : span.stop] == Kind.FORM):  # "1 amp"
            return _named(term, "exact")
        return self._by_parts(note, span, key) or self._unlisted(note, span, key)

    def _is_condition(self, word: str, key: Key) -> bool:
        """An inflected condition can lose one letter too many and meet a name: "диарее" is not "Диара"."""
        stem = word.lower()[:-1]
        return len(key) == 1 and len(stem) > len(key[0]) and stem in self._conditions

    def _by_parts(self, note: Note, span: TokenSpan, key: Key) -> Name | None:
        """Resolve a misspelt name, or one that holds listed names among other words."""
        tokens = range(span.first, span.stop)
        parts = [term for at in tokens if isinstance(term := note.values.get(at), Term)]
        plain = (note.tokens.norms[at] for at in tokens if note.kinds[at] == Kind.PLAIN)
        strangers = [norm for norm in plain if norm.isalpha() and norm not in self._neutral]
        if strangers and (term := self._lexicon.fuzzy(self._repairable(key))):
            return _named(term, "fuzzy")
        repaired = [term for word in strangers if (term := self._lexicon.fuzzy(self._repairable((word,))))]
        if specific := [term for term in parts + repaired if term.ingredients]:
            is_partial = len(strangers) > len(repaired) or any(_is_vague_brand(term) for term in parts)
            match = "partial" if is_partial else "fuzzy" if repaired else "exact"
            return Name(_joined(specific), match)
        return _named(parts[0], "exact") if parts else None

    def _unlisted(self, note: Note, span: TokenSpan, key: Key) -> Name | None:
        if span.source == "crf" and self._orders.issuperset(key):
            return None  # the tagger took "except" or "inject" for a name
        text = one_line(note.tokens.text_of(span.first, span.stop))
        if term := self._lexicon.transliterated(text):
            return Name(term, "fuzzy")  # without a Latin ending, it may be a foreign brand that sounds the same
        if note.kinds[span.stop - 1] in (Kind.MEDICINE, Kind.FORM):  # "stomach medication", "her cream"
            return Name(Term(text, "class", ()), "class")
        return Name(Term(text, "generic", ()), "unknown")

    def _repairable(self, key: Key) -> Key:
        """An ordinary word is never the misspelling of a one-word name."""
        return () if len(key) == 1 and self._word_classes.is_ordinary(key[0]) else key


def _named(term: Term, match: str) -> Name:
    return Name(term, "class" if term.kind == "class" else match)


def _is_vague_brand(term: Term) -> bool:
    return term.kind == "brand" and not term.ingredients


def _joined(terms: list[Term]) -> Term:
    """Merge the names inside one mention. One that only restates another ("Lantus insulin") adds nothing."""
    kept = [
        term
        for term in terms
        if not any(
            other.ingredients != term.ingredients
            and all(name in " ".join(other.ingredients) for name in term.ingredients)
            for other in terms
        )
    ] or terms
    if len({term.ingredients for term in kept}) == 1:
        return kept[0]
    ingredients = tuple(dict.fromkeys(name for term in kept for name in term.ingredients))
    codes = tuple(dict.fromkeys(code for term in kept for code in term.codes))
    return Term(kept[0].name, "generic", ingredients, codes, None, frozenset().union(*(term.treats for term in kept)))
