"""Adding a ward's corrections to a trained handover tagger."""

from collections.abc import Sequence

import numpy as np

from clinsift.jobs.handover import meaning
from clinsift.jobs.handover.form import Form
from clinsift.jobs.handover.tagging import DefaultLabeller
from clinsift.jobs.handover.training import tagged_examples, tagged_words
from clinsift.learn.chain import Floats
from clinsift.learn.continuing import Restraint, continue_tagger, with_tags
from clinsift.learn.emissions import Sequences
from clinsift.learn.encoder import vocabulary as shared_features
from clinsift.learn.gold import Gold, owner

TAGGER = Restraint(penalty=10.0, narrow_penalty=1.0, rehearsal=1.0)


def adapt_labeller(base: DefaultLabeller, gold: Gold, form: Form) -> DefaultLabeller:
    """Continue the CRF on the gold, as written and as spoken. The opinion from word vectors stays as it is."""
    versions = [tagged_words(annotated, base.vocabulary, spoken) for annotated in gold for spoken in (False, True)]
    texts, tags = zip(*versions, strict=True)
    owners = [owner(annotated) for annotated in gold for _ in range(2)]
    widened, sources = with_tags(base.tagger, {tag for own in tags for tag in own})
    weights = base.weights[:, :, sources]

    def by_meaning(texts: Sequence[Sequences]) -> Floats:
        lengths = np.concatenate([np.diff(text.bounds) for text in texts]).astype(np.intp)
        return meaning.scores(base.encoder.encode(meaning.joined(texts), lengths), weights)

    rehearsed = [text for text, _ in tagged_examples(gold, base.vocabulary, form)]
    features = shared_features(widened.groups, texts, tags, owners)
    tagger = continue_tagger(widened, texts, tags, rehearsed, features, TAGGER, by_meaning)
    return DefaultLabeller(base.vocabulary, tagger, base.encoder, weights, base.boosts[sources])
