"""Certificates to records: code the lines, check the codes against the person, and select the underlying cause."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from clinsift.core import Annotated, Document, Mention, ModelError, Span
from clinsift.core.store import Parts, checked_strings
from clinsift.jobs.causes import icd
from clinsift.jobs.causes.certificate import TextLine, interval_of, lines_of, manner_of, pregnancy_of
from clinsift.jobs.causes.coding.accounts import AccountReader
from clinsift.jobs.causes.coding.coder import Coder
from clinsift.jobs.causes.coding.falls import Falls
from clinsift.jobs.causes.coding.findings import MOST_CAUSES, Finding
from clinsift.jobs.causes.coding.naive_bayes import NaiveBayes
from clinsift.jobs.causes.coding.past import Past
from clinsift.jobs.causes.coding.run_ons import RunOns
from clinsift.jobs.causes.coding.substances import AS_WRITTEN
from clinsift.jobs.causes.coding.taught import Taught
from clinsift.jobs.causes.coding.wording import MODEL_LISTS, Wording, word_lists
from clinsift.jobs.causes.coding.written import with_icd9_numbers, with_words, written_codes
from clinsift.jobs.causes.context import conflicts, in_context
from clinsift.jobs.causes.external import ACCIDENT, intent_of
from clinsift.jobs.causes.fields import Interval, closing_interval, is_answered
from clinsift.jobs.causes.labels import PART_II
from clinsift.jobs.causes.ranking.ranker import Ranker
from clinsift.jobs.causes.records import Cause, Coded, CodedCertificate, Line, Underlying
from clinsift.jobs.causes.relations import Relations
from clinsift.jobs.causes.underlying import Facts, select_underlying
from clinsift.jobs.causes.unread import unread_boxes, unread_columns
from clinsift.jobs.causes.violence import NO_INTENT, Account
from clinsift.terms.term import TermList
from clinsift.text.language import Language

# Raise it when stored weights would mean something else.
_VERSION = 1
_TAUGHT_VERSION = 2  # the same, with a site's wordings, which a release that cannot read them must not ignore
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 10_000, 60  # lines, and characters
_NO_ACCOUNT = Account()

LineCoder = Coder | NaiveBayes
Row = tuple[int, int, str]  # a cause's line by position, its level within the line, and its code


class Extractor:
    def __init__(self, coder: LineCoder, language: Language, terms: Sequence[TermList]) -> None:
        self.coder, self.relations, self._language = coder, Relations(terms), language
        self._known: dict[str, list[Finding]] = {}
        self.past = Past(coder.wording, self.relations)
        self._falls, self._run_ons = Falls(coder.wording), RunOns(coder.wording, self.code_lines)

    def extract(self, documents: Sequence[Document]) -> list[Coded]:
        lines = [lines_of(document) for document in documents]
        found = self._dated({line.text for own in lines for line in own})
        placed = list(map(self.in_context, documents, ([found[line.text] for line in own] for own in lines)))
        selected = list(map(self.select, documents, lines, map(_rows, placed)))
        return list(map(self._certificate, documents, lines, placed, selected))

    def _dated(self, texts: set[str]) -> dict[str, list[Finding]]:
        """Short lines recur. A full cache is replaced, not emptied, since another thread may be reading it."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        known = self._known
        new = sorted(text for text in texts if text not in known)
        found = dict(zip(new, map(self.past.dated, new, self.code_lines(new)), strict=True))
        known.update((text, own) for text, own in found.items() if len(text) <= _LONGEST_REMEMBERED)
        return {text: found[text] if text in found else known[text] for text in texts}

    def knows_words(self, text: str) -> bool:
        """Whether the model has nearly every word. A medical term alone is easily taken for another language."""
        stems = [stem for stem in self.coder.wording.stems(text[:1000]) if len(stem) > 3]
        return bool(stems) and sum(map(self.coder.knows, stems)) > 0.75 * len(stems)

    def code_lines(self, texts: Sequence[str]) -> list[list[Finding]]:
        """The causes in each line, written as words or as codes, before the rest of the certificate bears on them."""
        written = [written_codes(text) for text in texts]
        worded = self.coder.code_lines([rest for _, rest in written])
        return [self._line(text, *codes, words) for text, codes, words in zip(texts, written, worded, strict=True)]

    def _line(self, text: str, codes: list[Finding], rest: str, words: list[Finding]) -> list[Finding]:
        """`words` are the causes in the `rest` of the text, which is without its written `codes`."""
        wording, words = self.coder.wording, [self._falls.on_line(text, own) for own in words]
        causes = with_words(text, codes, words, wording) if codes and any(map(str.isalpha, rest)) else codes or words
        return with_icd9_numbers(rest, causes, wording)

    def in_context(self, document: Document, found: Sequence[Sequence[Finding]]) -> list[list[Finding]]:
        """The causes as the certificate's boxes and its other lines make them."""
        if sum(map(len, found)) > MOST_CAUSES:
            return [list(findings) for findings in found]
        timed = [
            self.past.timed(findings, interval) if (interval := interval_of(document, at)) else findings
            for at, findings in enumerate(found)
        ]
        _, told = self._account(document, [own.code for line in timed for own in line if own.code])
        return in_context(timed, document, told, self.relations)

    def to_parts(self) -> dict[str, Any]:
        lists = {f"wording/{name}.json": list(self.coder.wording.lists[name]) for name in MODEL_LISTS}
        parts = self.coder.to_parts()
        return {"version.json": _TAUGHT_VERSION if Taught.is_in(parts) else _VERSION, **lists, **parts}

    @classmethod
    def from_parts(cls, parts: Parts, language: Language, terms: Sequence[TermList]) -> "Extractor":
        if parts["version.json"] not in (_VERSION, _TAUGHT_VERSION):
            raise ModelError("it was trained by a release that reads phrases differently. Train it again.")
        stored = {name: checked_strings(parts, f"wording/{name}.json") for name in MODEL_LISTS}
        wording = Wording(word_lists(language) | stored)
        if NaiveBayes.is_in(parts):
            return cls(NaiveBayes.from_parts(parts, wording), language, terms)
        return cls(Coder(wording, Ranker.from_parts(parts), language, terms, Taught.from_parts(parts)), language, terms)

    def _certificate(
        self,
        document: Document,
        lines: Sequence[TextLine],
        found: Sequence[Sequence[Finding]],
        selected: tuple[Underlying, list[str]],
    ) -> Coded:
        (underlying, doubts_of_rules), titles = selected, icd.titles()
        mentions: list[Mention] = []
        coded, review = [], []
        for line, findings in zip(lines, found, strict=True):
            causes = []
            for own_spans, _, source, code, score, alternatives, doubts, drug, _ in findings:
                text = " ".join([line.text[start:end] for start, end in own_spans])
                spans = tuple([Span(line.start + start, line.start + end) for start, end in own_spans])
                title, drug = titles[code] if code else None, text.lower() if drug == AS_WRITTEN else drug
                causes.append(Cause(text, code, score, alternatives, title, len(mentions), bool(doubts), doubts, drug))
                mentions.append(Mention("cause", spans, text, score, source))
                review += [f"{line.label}: {doubt}" for doubt in doubts]
            coded.append(Line(line.label, tuple(causes)))
        reasons = tuple(dict.fromkeys(review + doubts_of_rules))
        drugs = self.drugs(document, coded)
        record = CodedCertificate(tuple(coded), underlying, bool(reasons), reasons, manner_of(document), drugs)
        return Annotated(document, tuple(mentions), records=(record,), job="causes")

    def drugs(self, document: Document, lines: Sequence[Line]) -> tuple[str, ...]:
        """The substances that poisoned, from the lines and from how the injury occurred."""
        causes = [cause for line in lines for cause in line.causes if cause.code]
        account, _ = self._account(document, [cause.code for cause in causes if cause.code])
        named = [cause.drug for cause in causes if (cause.code or "")[0] == "T"]
        return tuple(dict.fromkeys(filter(None, named + [substance.name for substance in account.substances])))

    @cached_property
    def _accounts(self) -> AccountReader:
        return AccountReader(self.coder.wording, self._language)

    def _account(self, document: Document, codes: Sequence[str]) -> tuple[Account, str | None]:
        """How the injury occurred, and the external cause that this gives."""
        text = document.meta.get("injury")
        if not text:
            return _NO_ACCOUNT, None
        given = (own.code for own in written_codes(text)[0] if own.code)
        if code := next((code for code in given if code in self.relations.sets["external"]), None):
            return _NO_ACCOUNT, code
        is_poisoning = not self.relations.sets["poisoning"].isdisjoint(codes)
        account = self._accounts.read(text, is_poisoning=is_poisoning)
        return account, account.cause(codes, manner_of(document), self.relations)

    def select(
        self, document: Document, lines: Sequence[TextLine], causes: Sequence[Row]
    ) -> tuple[Underlying, list[str]]:
        """Return the underlying cause, and every doubt that is not about a single cause."""
        if len(causes) > MOST_CAUSES:
            return Underlying(None), [f"more than {MOST_CAUSES} causes: this does not look like one certificate"]
        rows: dict[tuple[str, int], list[str]] = defaultdict(list)
        part2: list[str] = []
        for at, level, code in causes:  # a "due to" within a line of part I counts as a new line
            (part2 if lines[at].label == PART_II else rows[lines[at].label, level]).append(code)
        codes = [code for _, _, code in causes]
        account, told = self._account(document, codes)
        part2 += [substance.code for substance in account.substances]
        pregnancy, intervals = pregnancy_of(document), _intervals(document, lines, causes)
        is_possible = not pregnancy or not conflicts("O95", document, self.relations)
        facts = Facts(manner_of(document), told, pregnancy if is_possible else None, intervals)
        underlying, doubts = select_underlying([rows[key] for key in sorted(rows)], part2, self.relations, facts)
        if not is_possible and pregnancy != "no":
            doubts.append("a pregnancy does not fit the sex or age")
        doubts += self._of_account(document, account, told, codes, underlying.code)
        doubts += unread_boxes(document, lines)
        doubts += [*account.further_poisons(codes, self.relations), *self._run_ons.doubts(lines)]
        return underlying, [*doubts, *unread_columns(document, codes, underlying.code, self.relations)]

    def _of_account(
        self, document: Document, account: Account, told: str | None, codes: Sequence[str], code: str | None
    ) -> list[str]:
        sets = self.relations.sets
        if account.doubt:
            return [f"how the injury occurred: {account.doubt}"]
        if not (manner_of(document) or account.stated) and self._may_be_intended(document, told, code):
            return [NO_INTENT]
        text = document.meta.get("injury")
        if text and (not told or told in sets["no_mechanism"]) and is_answered(written_codes(text)[1]):
            # An injury alone implies only a default, as asphyxia does W84. A poison is its own mechanism.
            is_named = any(own in sets["external"] or own in sets["poisoning"] for own in codes)
            is_settled = is_named and code in sets["external"] and code not in sets["no_mechanism"]
            return [] if is_settled else ["how the injury occurred was not understood"]
        return []

    def _may_be_intended(self, document: Document, told: str | None, code: str | None) -> bool:
        """The code of a fall, a collision or a sequela does not show a jump or an old shooting, but the words do."""
        often_intended = self.relations.sets["often_intended"]
        if told in often_intended:
            return True
        if not code or code in often_intended or intent_of(code, self.relations) != ACCIDENT:
            return False
        return self._accounts.leaves_intent_open(f"{document.text}; {document.meta.get('injury', '')}")


def _rows(found: Sequence[Sequence[Finding]]) -> list[Row]:
    return [(at, own.level, own.code) for at, line in enumerate(found) for own in line if own.code]


def _intervals(document: Document, lines: Sequence[TextLine], causes: Sequence[Row]) -> dict[str, Interval]:
    """The interval of each line of part I goes to its first cause. One in the line's own words needs a lone cause."""
    part1, intervals = [at for at, line in enumerate(lines) if line.label != PART_II], {}
    for at in part1 if len(part1) > 1 else ():
        codes = [code for own, _, code in causes if own == at]
        if codes and (found := interval_of(document, at) or (len(codes) == 1 and closing_interval(lines[at].text))):
            intervals[codes[0]] = found
    return intervals
