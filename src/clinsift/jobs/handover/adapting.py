"""Adding a ward's corrections to a trained handover tagger."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from clinsift.core import Annotated, Mention
from clinsift.jobs.handover.evaluation import on_form, task_tokens
from clinsift.jobs.handover.extractor import Extractor
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.identity.reading import labels_at
from clinsift.jobs.handover.tagging import meaning
from clinsift.jobs.handover.tagging.default import DefaultLabeller, tag_name
from clinsift.jobs.handover.tagging.training import tagged_examples, tagged_words
from clinsift.learn.chain import Floats
from clinsift.learn.continuing import Restraint, continue_tagger, with_tags
from clinsift.learn.emissions import Sequences
from clinsift.learn.encoder import vocabulary as shared_features
from clinsift.learn.gold import Gold, owner
from clinsift.learn.tagger import OUTSIDE

TAGGER = Restraint(penalty=10.0, narrow_penalty=1.0, rehearsal=0.5)

_UNCHANGED = "left alone"  # no field has a space in its name


def corrected_words(base: Extractor, review: Annotated[Any]) -> Annotated[Any]:
    """Label only the words that the reviewer changed. Rules add words to the form and leave some out, so the rest
    say little of the tagger."""
    (result,), tokens = base.extract([review.document]), task_tokens(review.document)
    wanted, shown = (labels_at(own, [token.start for token in tokens]) for own in (review.mentions, on_form(result)))
    words = zip(tokens, wanted, shown, strict=True)
    mentions = (Mention(_UNCHANGED if label == seen else label, (token,), "") for token, label, seen in words)
    return replace(review, mentions=tuple(mentions))


def adapt_labeller(base: DefaultLabeller, gold: Gold, form: Form) -> DefaultLabeller:
    """Continue the CRF on the gold, as written and as spoken. The opinion from word vectors stays as it is."""
    versions = [tagged_words(annotated, base.vocabulary, spoken) for annotated in gold for spoken in (False, True)]
    texts = [text for text, _ in versions]
    tags = [[None if tag == tag_name(_UNCHANGED) else tag for tag in own] for _, own in versions]
    owners = [owner(annotated) for annotated in gold for _ in range(2)]
    widened, sources = with_tags(base.tagger, {tag for own in tags for tag in own if tag})
    weights = base.weights[:, :, sources]

    def by_meaning(texts: Sequence[Sequences]) -> Floats:
        return meaning.scores(base.encoder.encode_texts(texts), weights)

    rehearsed = [text for text, _ in tagged_examples(gold, base.vocabulary, form)]
    features = shared_features(widened.groups, texts, [[tag or OUTSIDE for tag in own] for own in tags], owners)
    tagger = continue_tagger(widened, texts, tags, rehearsed, features, TAGGER, by_meaning)
    return DefaultLabeller(base.vocabulary, tagger, base.encoder, weights, base.boosts[sources])
