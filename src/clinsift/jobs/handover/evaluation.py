"""Scoring as the CLEF eHealth task did, word by word, and checking the identity values."""

from collections.abc import Iterator, Sequence
from typing import Any

from clinsift.core import Annotated, Document, Mention, Span
from clinsift.core.scoring import Check, Comparison, Item
from clinsift.jobs.handover import tags
from clinsift.jobs.handover.extractor import Extractor
from clinsift.jobs.handover.identity.reading import labels_at
from clinsift.jobs.handover.records import FORM_SOURCE, Handover
from clinsift.jobs.handover.words.numbers import number_at
from clinsift.jobs.handover.words.vocabulary import Vocabulary
from clinsift.learn.gold import Gold, is_review
from clinsift.text.tokens import tokenize

# The key in `Document.meta` under which gold that came as tokens keeps them, as "0-3 4-9".
TOKENS = "tokens"

_CHECKED = {
    "given names": tags.GIVEN_NAMES, "last name": tags.LAST_NAME, "age": tags.AGE, "gender": tags.GENDER,
    "bed": tags.BED, "room": tags.ROOM, "doctor": tags.DOCTOR,
}  # fmt: skip


def task_tokens(document: Document) -> list[Span]:
    """Return the tokens that the gold came in, or else our own."""
    pairs = [token.partition("-")[::2] for token in document.meta.get(TOKENS, "").split()]
    if pairs and all(start.isdecimal() and end.isdecimal() for start, end in pairs):
        return [Span(int(start), int(end)) for start, end in pairs]
    tokens = tokenize(document.text)
    return list(map(Span, tokens.starts, tokens.ends))


def token_tags(annotated: Annotated[Any], tokens: Sequence[Span]) -> list[str]:
    """Return each token's tag. A mention that was added for the form may lie over others, and does not count."""
    mentions = [mention for mention in annotated.mentions if mention.source != FORM_SOURCE]
    return labels_at(mentions, [token.start for token in tokens])


def on_form(result: Handover) -> list[Mention]:
    values = (value for record in result.records for own in record.fields.values() for value in own)
    return [result.mentions[at] for at in sorted({at for value in values for at in value.mentions})]


def compare(extractor: Extractor, gold: Gold, whole: Gold) -> Iterator[Comparison]:
    for wanted, result in zip(gold, extractor.extract([annotated.document for annotated in gold]), strict=True):
        tokens = task_tokens(wanted.document)
        if is_review(wanted):  # the reviewer saw the form, and nothing else
            tagged = [labels_at(own, [token.start for token in tokens]) for own in (wanted.mentions, on_form(result))]
        else:
            tagged = [token_tags(side, tokens) for side in (wanted, result)]
        right, given = ([Item(tag, ((token,),)) for token, tag in zip(tokens, own, strict=True)] for own in tagged)
        fields = [item for item in right if item.label != tags.NA], [item for item in given if item.label != tags.NA]
        outside = [item for item in right if item.label == tags.NA], [item for item in given if item.label == tags.NA]
        checks = list(_checks(extractor.vocabulary, wanted, result))
        yield Comparison(wanted.document, {"fields": fields, tags.NA: outside}, checks)


def _checks(vocabulary: Vocabulary, gold: Annotated[Any], result: Handover) -> Iterator[Check]:
    """Compare each identity value that the gold has with the first one on the form of the patient it is said of."""
    for name, role in _CHECKED.items():
        if role not in result.form.by_role:
            continue
        tag, seen = result.form.by_role[role].tag, set()
        for mention in (mention for mention in gold.mentions if mention.label == tag):
            owner = result.patient_at(Span(mention.start, mention.start + 1))
            if owner not in seen and (wanted := _gold_value(vocabulary, role, mention.text)):
                seen.add(owner)
                values = result.records[owner].fields.get(tag, ()) if owner is not None else ()
                given = " ".join(vocabulary.read(values[0].value).norms) if values else ""
                yield Check(name, mention.spans[0], wanted, given)


def _gold_value(vocabulary: Vocabulary, role: str, text: str) -> str:
    said = vocabulary.read(text)
    if role == tags.GENDER:
        words = filter(None, map(vocabulary.gendered.get, said.norms))
        return next((gender for kind, gender in words if kind != "relatives"), "")
    if role not in (tags.AGE, tags.BED, tags.ROOM):
        leads = vocabulary.words["titles"] | vocabulary.words["under"]
        return " ".join(norm for norm in said.norms if norm not in leads)
    if not (number := next(filter(None, (number_at(said, at) for at in range(len(said)))), None)):
        return ""
    letters = [norm for norm in said.norms[number.stop :] if len(norm) == 1 and role != tags.AGE]
    return " ".join([str(number.value), *letters])
