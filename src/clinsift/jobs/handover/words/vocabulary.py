"""The word lists of a language, and the reading of a text with them."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product

from clinsift.jobs.handover.clinical.measures import measures
from clinsift.jobs.handover.words import word_lists as known
from clinsift.jobs.handover.words.hesitation import Row, without_hesitation
from clinsift.jobs.handover.words.transcript import COLON, COMMA, JOINED, SPACE, STOP, Transcript
from clinsift.learn.features.pairs import TokenSpan
from clinsift.terms.lexicon import Lexicon
from clinsift.terms.term import TermList
from clinsift.text.context import Context
from clinsift.text.language import Language
from clinsift.text.numbers import NumberWords
from clinsift.text.phrases import PhraseTable
from clinsift.text.tokens import Tokens
from clinsift.text.word_classes import RARITY, WordClasses
from clinsift.text.wrapping import unwrap, unwrapped

GENDERS = ("male", "female")

_COMMON = 3  # a word up to this rarity is a name only if it is listed as one
_SHORT_TITLE = 4
_MARKS = {**dict.fromkeys(",()[]|-", COMMA), **dict.fromkeys(".!?;•*…", STOP), ":": COLON, "=": COLON}


class Vocabulary:
    """`words` holds the lists of words.tsv and names.tsv, their UNIONS, and "names" and "only_names"."""

    def __init__(self, language: Language, word_classes: WordClasses, terms: Sequence[TermList] = ()) -> None:
        self.language, self.word_classes, self.lexicon = language, word_classes, Lexicon(language, terms)
        self.context = Context(language, spoken=True)
        rows = language.resources.rows
        self.numbers = NumberWords(language)
        similar = language.word_lists("handover/similar.tsv", (*known.CONCEPTS, "name"))
        rare = (name for name in similar.pop("name") if not (seen := word_classes.of(name)) or seen[RARITY] > _COMMON)
        self.words = words = language.word_lists("handover/words.tsv", known.WORD_LISTS)
        words |= language.word_lists("handover/names.tsv", ("given", "last"))
        words["numbers"], words["names"] = frozenset(self.numbers.values), words["given"].union(words["last"], rare)
        for name, parts in known.UNIONS.items():
            words[name] = frozenset().union(*(words[part] for part in parts))
        words["only_names"] = words["names"] - words["never_names"]
        self.first_words = {name: {phrase.partition("_")[0] for phrase in own} for name, own in words.items()}
        # Each word that bears on gender, with its kind and its gender, which is empty for "carer" or "nurse".
        self.gendered = dict.fromkeys(words["relatives"] | words["staff"], ("relatives", ""))
        for gender, kind in product(GENDERS, ("titles", "nouns", "pronouns", "relatives")):
            self.gendered |= dict.fromkeys(words[f"{gender}_{kind}"], (kind, gender))
        self.near_concept = {word: concept for concept, near in similar.items() for word in near}
        self._concepts, self._cues = PhraseTable[str](), PhraseTable[str]()
        self._add(self._concepts, (("condition", names) for _, names in rows("conditions.tsv")))
        for key, term in self.lexicon.terms.items():
            if not term.ambiguous:
                self._concepts.add(_words_of(key), "drug")
        self._add(self._concepts, rows("handover/concepts.tsv", known.CONCEPTS))
        self._add(self._cues, rows("handover/cues.tsv", known.CUES))
        self.resuscitation, self.measures = PhraseTable[str](), PhraseTable[tuple[str, list[str]]]()
        self._add(self.resuscitation, rows("handover/resuscitation.tsv", known.RESUSCITATION))
        self._read_hints()
        for role, meaning, phrases in rows("handover/measures.tsv", known.MEASURE_ROLES, _check_meanings):
            for phrase in phrases.split("|"):
                self.measures.add(_words_of(language.key(phrase)), (role, meaning.split()))

    def read(self, text: str) -> Transcript:
        tokens = self.language.tokenize(text)
        is_wrapped = unwrap(tokens, self.language, partial(self._runs_on, tokens))
        (kept, marks, line_starts), gaps = without_hesitation(tokens, self._row(tokens), self.words)
        words, norms = [tokens.words[at] for at in kept], [tokens.norms[at] for at in kept]
        starts, ends = [tokens.starts[at] for at in kept], [tokens.ends[at] for at in kept]
        concepts = [""] * len(kept)
        for first, stop, concept in self._concepts.find(norms, 0, len(norms)):
            concepts[first:stop] = [concept] * (stop - first)
        cues = {cue[0]: TokenSpan(*cue) for cue in self._cues.find(norms, 0, len(norms))}
        cased, flat = not text.islower() and not text.isupper(), unwrapped(tokens) if is_wrapped else text
        flat = _with_gaps(flat, {(ends[at - 1], starts[at]): gap for at, gap in gaps.items() if at})
        numbers = {at for at, norm in enumerate(norms) if norm[-1].isdigit() or norm in self.numbers.values}
        columns = (words, norms, marks, starts, ends, concepts, numbers)
        return Transcript(self, text, *columns, [*cues.values()], cues, cased, line_starts, gaps, flat)

    def _read_hints(self) -> None:
        """Each role has its own table, since their phrases overlap."""
        hints = list(self.language.resources.rows("handover/resuscitation_hints.tsv", known.HINTS))
        self.hints = {role: PhraseTable[str]() for role in known.HINTS}
        for row in hints:
            self._add(self.hints[row[0]], [row])
        self.hint_stems = tuple(stem for role, stems in hints if role == "stem" for stem in stems.split("|"))

    def _add(self, table: PhraseTable[str], rows: Iterable[Sequence[str]]) -> None:
        for label, phrases in rows:
            for phrase in phrases.split("|"):
                table.add(_words_of(self.language.key(phrase)), label)

    def _row(self, tokens: Tokens) -> Row:
        norms, gaps = tokens.norms, tokens.gaps
        kept, marks, mark, line_starts = list[int](), [], STOP, set()
        for at, (norm, gap) in enumerate(zip(norms, gaps, strict=True)):
            if gap != " " and ("\n" in gap or "\r" in gap):
                mark = STOP
                line_starts.add(len(kept))
            if norm[0].isalnum() or norm[-1].isdigit():
                kept.append(at)
                marks.append(mark or (SPACE if gap else JOINED))
                mark = SPACE
            elif mark != STOP and norm in _MARKS:
                tight = not gap and at + 1 < len(gaps) and not gaps[at + 1] and tokens.text[tokens.starts[at]] != "—"
                in_word = tight and (norm == "-" or (norm == ":" and norms[at - 1].isdigit()))
                if not in_word and not (norm == "." and self._is_abbreviation(norms, at - 1)):
                    mark = _MARKS[norm]
        return Row(kept, marks, line_starts)

    def _runs_on(self, tokens: Tokens, line: int, first: int) -> bool | None:
        """A ward list keeps one patient to a line, however long its lines are."""
        norms, places = tokens.norms, self.words["introducing"]
        titles, names = self.words["titles"], self.words["only_names"]
        if norms[first - 1] in titles or norms[first - 1] in self.language.words["connectors"]:
            return True
        is_name = norms[first] in names or norms[first] in titles
        opens_alike = (
            (norms[line] in places and norms[first] in places)
            or (is_name and (norms[line] in names or norms[line] in titles))
            or (norms[line].isdecimal() and norms[first].isdecimal())
            or (norms[line] == norms[first] and norms[line] in self.words["bed_letter"])
        )
        is_one_name = is_name and norms[first - 1] in names and norms[first - 2] not in titles
        if is_one_name or (norms[first].isdecimal() and norms[first - 1] in places):
            return True
        return False if opens_alike else None

    def _is_abbreviation(self, norms: Sequence[str], at: int) -> bool:
        """A title or an initial, but not the end of "1 g." or of "vitamin D. Bed 4"."""
        norm, following, words = norms[at], norms[min(at + 2, len(norms) - 1)], self.words
        is_unit = norm in words["units"] and at > 0 and norms[at - 1][-1].isdigit()
        is_last = is_unit or following in words["titles"] or following in words["introducing"]
        is_initial = len(norm) == 1 and norm.isalpha() and not is_last
        return is_initial or (norm in words["titles"] and len(norm) <= _SHORT_TITLE)


def _with_gaps(text: str, gaps: dict[tuple[int, int], str]) -> str:
    """Write each gap over its stretch of the text, at the same length."""
    pieces, last = [], 0
    for (start, end), gap in gaps.items():
        if "\n" not in text[start:end]:
            pieces += [text[last:start], gap.ljust(end - start)]
            last = end
    return "".join(pieces) + text[last:]


def _check_meanings(cell: str) -> None:
    units = {measure.unit for own in measures().values() for measure in own}
    if set(cell.split()) - measures().keys() - units - {"degrees"}:
        raise ValueError


def _words_of(key: Sequence[str]) -> list[str]:
    return [norm for norm in key if norm[-1].isalnum()]
