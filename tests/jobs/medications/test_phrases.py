"""The network's chances for single tokens become whole phrases."""

import pytest

from clinsift import Document
from clinsift.jobs.medications.phrases import TAGS, phrases


@pytest.fixture
def read(model):
    """Take a text and some words' chances of each tag, and return the phrases."""

    def found(text, chances):
        note = model.trained().extractor.knowledge.reader.read(Document("1", text))
        tags = {note.tokens.words.index(word): [own.get(tag, 0.0) for tag in TAGS] for word, own in chances.items()}
        return [(span.label, note.tokens.text_of(span.first, span.stop), span.score) for span in phrases(note, tags)]

    return found


def test_a_doubt_between_start_and_stop_lowers_the_score_and_splits_nothing(read):
    chances = {"a": {"B-stop": 0.5, "B-start": 0.4}, "month": {"I-start": 0.5, "I-stop": 0.3}, "ago": {"I-stop": 0.7}}
    assert read("Cortisone a month ago", chances) == [("stop", "a month ago", 0.5)]


def test_edges_are_judged_against_the_likeliest_word(read):
    chances = {"for": {"B-reason": 0.1}, "back": {"B-reason": 0.25}, "pain": {"I-reason": 0.5}}
    assert read("Aleve for back pain", chances) == [("reason", "back pain", 0.5)]


def test_a_reason_does_not_end_in_a_preposition(read):
    chances = {"psoriasis": {"B-reason": 0.7}, "of": {"I-reason": 0.4}}
    assert read("Humira for psoriasis of ten years", chances) == [("reason", "psoriasis", 0.7)]


def test_a_range_is_two_phrases(read):
    chances = {"from": {"B-start": 0.9}, "May": {"I-start": 0.9}, "to": {"B-stop": 0.8}, "June": {"I-stop": 0.8}}
    assert read("Taken from May to June", chances) == [("start", "from May", 0.9), ("stop", "to June", 0.8)]


def test_faint_words_make_no_phrase(read):
    assert read("Aleve for pain", {"pain": {"B-reason": 0.2, "B-reaction": 0.2}}) == []
