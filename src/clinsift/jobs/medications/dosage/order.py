"""One drug's order in a note."""

from dataclasses import dataclass, field

from clinsift.jobs.medications.dosage.phrase import Phrase
from clinsift.jobs.medications.dosage.vocabulary import Vocabulary, Words
from clinsift.jobs.medications.note import Note
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.built_in import english_names

NEAR = 4  # words that still bear on a piece

_JOINING = frozenset({"order_words", "glue", "next_step", "salts", "suffixes", "total", "each", "adding"})


@dataclass(slots=True)
class Order:
    """`doubts` gathers the reasons for review, as each stage finds them. An order that names no drug has (0, 0)."""

    note: Note
    drug: TokenSpan
    ingredients: tuple[str, ...]
    status: str
    vocabulary: Vocabulary
    is_sig: bool = False
    doubts: list[str] = field(default_factory=list)
    settled: set[int] = field(default_factory=set)  # tokens that it reaches without a break, or sets aside

    def words(self, first: int, stop: int) -> Words:
        return self.vocabulary.words(self.note.tokens.norms[max(first, 0) : stop])

    def says(self, meaning: str, token: int) -> bool:
        """Whether there is such a token, and it is on this list."""
        norms = self.note.tokens.norms
        return 0 <= token < len(norms) and meaning in self.vocabulary.lists_of.get(norms[token], ())

    def spells(self, meaning: str, token: int) -> bool:
        """Like `says`, for a list whose words count only with the ending that it gives."""
        return token >= 0 and self.note.tokens.words[token].lower() in self.vocabulary.as_written[meaning]

    def joins(self, token: int) -> bool:
        """Whether this plain word leaves an order running on, as "take" and "food" do."""
        return not _JOINING.isdisjoint(self.vocabulary.lists_of.get(self.note.tokens.norms[token], ()))

    def is_same_drug(self, token: int) -> bool:
        ingredients = getattr(self.note.values.get(token), "ingredients", ())
        return bool(ingredients) and ingredients == self.ingredients

    def english_ingredients(self) -> list[str]:
        return [english_names(self.note.language).get(name, name) for name in self.ingredients]

    def lead(self, first: int, stop: int) -> Words:
        """These words, less the drug's name."""
        norms, drug = self.note.tokens.norms, self.drug
        return self.vocabulary.words(norms[first : min(stop, drug.first)] + norms[max(first, drug.stop) : stop])

    def kind(self, token: int) -> str:
        return self.note.kinds[token : token + 1] if token >= 0 else ""

    def phrase(self, piece: TokenSpan) -> Phrase:
        return Phrase.of(self.note, piece.first, piece.stop)
