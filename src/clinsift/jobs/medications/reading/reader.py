"""The steps of reading a note."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from clinsift.core import Document
from clinsift.jobs.medications.note import Note
from clinsift.jobs.medications.reading.hits import HitFinder
from clinsift.jobs.medications.reading.kinds import Kind, Scan, pattern
from clinsift.jobs.medications.reading.layout import continues_order, recase, restore_breaks, runs_on
from clinsift.jobs.medications.reading.products import find_products
from clinsift.jobs.medications.reading.scan import Scanner
from clinsift.jobs.medications.reading.sections import SectionFinder
from clinsift.jobs.medications.reading.titles import titled_lines
from clinsift.terms.lexicon import Lexicon
from clinsift.text.characters import is_in_capitals
from clinsift.text.language import Language
from clinsift.text.sentences import MAX_SENTENCE_TOKENS, line_breaks, split_sentences
from clinsift.text.tokens import Tokens
from clinsift.text.wrapping import unwrap

# The tokens that carry on from the one before, whatever stands between: "folic / acid", "5 / mg", "twice / daily".
_CONTINUING = pattern(
    '[CONTINUED UNIT] | after([COUNT_TIMES "times" "every"]) [DAILY PERIODIC PERIOD "a" "per"]'
    '| after([DIGITS NUMBER]) "times"'
)
# Capitals after an abbreviation open no sentence in "p.o. AM" and "q.8h. PRN", but do in "PRN Ativan was given".
_TIMING = pattern(
    '([CLOCK FREQUENCY AS_NEEDED WEEKDAY WHEN MEALS] | "at" [WHEN CLOCK WEEKDAY]) not_before(ROUTE? [DRUG MEDICINE])'
)


def _is_joined(tokens: Tokens, kinds: str, token: int) -> bool:
    if kinds[token] == Kind.PLAIN:
        return False
    if _TIMING.match(kinds, token) and not (tokens.words[token].istitle() or line_breaks(tokens.gaps[token])):
        return token > 1 and len(tokens.norms[token - 2]) == 1 and kinds[token - 2] in (Kind.CONTINUED, Kind.PERIOD)
    return _CONTINUING.match(kinds, token) is not None


def _names_the_form(tokens: Tokens, kinds: str, opening: int, token: int) -> bool:
    """Whether this drug goes on from a short form that has no drug yet: "Отменить таб. Конкор"."""
    if token < 2 or line_breaks(tokens.gaps[token]):
        return False
    is_short = len(tokens.words[token - 2]) <= 4 and tokens.norms[token - 1] == "."
    return is_short and kinds[token - 2] == Kind.FORM and Kind.DRUG not in kinds[opening:token]


class NoteReader:
    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        self._language, self._lexicon = language, lexicon
        self._scanner, self._hits = Scanner(language, lexicon), HitFinder(language, lexicon)
        self._sections = SectionFinder(language)

    def read(self, document: Document) -> Note:
        return self.read_all([document])[0]

    def read_all(self, documents: Sequence[Document]) -> list[Note]:
        """Each step takes all the notes in turn, while the processor has its tables cached."""
        tokenized = [self._language.tokenize(document.text) for document in documents]
        scans = list(map(self._scan, tokenized))
        return list(map(self._note, documents, tokenized, scans))

    def _scan(self, tokens: Tokens) -> Scan:
        scan = self._scanner.scan(tokens)
        is_wrapped = unwrap(tokens, self._language, partial(runs_on, self._language, tokens, scan.kinds))
        return self._scanner.scan(tokens) if is_wrapped else scan

    def _note(self, document: Document, tokens: Tokens, scan: Scan) -> Note:
        kinds, values = scan
        restore_breaks(tokens, kinds)
        bounds = split_sentences(
            tokens,
            self._language,
            is_joined=partial(_is_joined, tokens, kinds),
            is_opener=partial(kinds.startswith, Kind.DRUG),
            goes_on=partial(continues_order, self._language, tokens, kinds),
        )
        bounds = self._with_sigs_joined(tokens, kinds, bounds)
        if is_in_capitals(document.text):
            recase(tokens, kinds, values, bounds)
        sections = self._sections.find(tokens, bounds, kinds, document.section)
        hits, products = self._hits.find(tokens, scan, bounds), find_products(tokens, scan, self._lexicon)
        note = Note(document, self._language, tokens, kinds, values, bounds, sections, hits, products)
        return replace(note, titled=tuple(titled_lines(note))) if Kind.DRUG in kinds else note

    def _with_sigs_joined(self, tokens: Tokens, kinds: str, bounds: list[int]) -> list[int]:
        """Join "Sig: two tablets daily" to the line that names the drug."""
        openers, kept = self._language.words["sig_openers"], bounds[:1]
        for first, stop in pairwise(bounds[1:]):
            if kinds[first] == Kind.DRUG:
                continues = _names_the_form(tokens, kinds, kept[-1], first)
            else:
                is_sig = tokens.norms[first] in openers and Kind.DRUG not in kinds[first:stop]
                continues = is_sig and Kind.DRUG in kinds[kept[-1] : first]
            if not continues or line_breaks(tokens.gaps[first]) > 1 or stop - kept[-1] > MAX_SENTENCE_TOKENS:
                kept.append(first)
        return kept + bounds[1:][-1:]
