"""Gold annotations as JSON lines: those of results, with the text."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Annotated, Document, InputError, Link, Mention, Span
from clinsift.io.files.json_lines import LONE_SURROGATE, read_sound_objects
from clinsift.io.files.saving import text_output
from clinsift.io.files.tables import cell_text, heading_key
from clinsift.io.files.text import TOO_LONG, unpacked
from clinsift.io.gold.annotations import Losses, mention_at, same_words
from clinsift.io.jsonl import DETAILS, json_line, result_to_json


class _Mention(msgspec.Struct):
    label: str
    start: int | None = None
    end: int | None = None
    spans: list[Span] = []
    text: str | None = None
    score: float = 1.0
    source: str = "gold"
    attributes: dict[str, str] = {}


class _Line(msgspec.Struct):
    text: str
    mentions: list[_Mention]
    links: list[Link] = []
    meta: dict[str, str] = {}


def write_jsonl(annotated: Iterable[Annotated[Any]], target: Path, losses: Losses) -> None:
    with text_output(target) as stream:
        for item in annotated:
            document, plain = item.document, result_to_json(item)
            for mention, plain_mention in zip(item.mentions, plain["mentions"], strict=True):
                if mention.attributes:
                    plain_mention["attributes"] = dict(mention.attributes)
            if document.section is not None:
                plain["section"] = document.section
            if other := {key: value for key, value in document.meta.items() if key not in DETAILS}:
                plain["meta"] = other
            stream.write(json_line({"id": document.id, "text": document.text, **plain}))


def read_jsonl(path: Path, name: str, encoding: str) -> Iterator[Annotated[Any]]:
    for number, (place, content) in enumerate(read_sound_objects(path, encoding), 1):
        try:
            yield _annotated(content, f"{name}{unpacked(path).suffix}:{number}")
        except UnicodeError:
            raise InputError(f"{place}: {LONE_SURROGATE}") from None
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{place}: {error}") from None


def _annotated(content: dict[str, Any], default_id: str) -> Annotated[Any]:
    content = {heading_key(key): value for key, value in _without_nulls(content).items()}
    for key in ("mentions", "links"):
        if isinstance(content.get(key), list):
            content[key] = list(map(_without_nulls, content[key]))
    if "text" not in content:
        raise ValueError('has no "text". Gold annotations need the note, which extraction results leave out.')
    line = msgspec.convert(content, _Line, strict=False)  # data frames write 6 as 6.0
    labels = {key: value for key in ("id", "section", *DETAILS) if (value := cell_text(content.get(key))) is not None}
    msgspec.json.encode((line, labels))  # which refuses half of a surrogate pair
    if len(line.text) > MAX_DOCUMENT_CHARACTERS:
        raise ValueError(TOO_LONG)
    mentions = tuple(_mention(given, line.text, at) for at, given in enumerate(line.mentions))
    for link in line.links:
        if not (0 <= link.head < len(mentions) and 0 <= link.tail < len(mentions)):
            raise ValueError(f"a link joins mentions {link.head} and {link.tail} of {len(mentions)}, counted from 0.")
    meta = line.meta | {key: labels[key] for key in DETAILS if key in labels}
    document = Document(labels.get("id", default_id), line.text, labels.get("section"), meta)
    return Annotated(document, mentions, tuple(line.links))


def _mention(given: _Mention, text: str, position: int) -> Mention:
    if not given.spans and (given.start is None or given.end is None):
        raise ValueError(f'mention {position} needs "start" and "end", or "spans".')
    spans = sorted(given.spans) or [Span(given.start or 0, given.end or 0)]
    if not all(0 <= start < end <= len(text) for start, end in spans):
        raise ValueError(f"mention {position} is empty or lies outside the text's {len(text)} characters.")
    found = mention_at(given.label, spans, text).text
    if given.text is not None and not same_words(given.text, found):
        raise ValueError(f"the text of mention {position} is not at its offsets. Count code points, and CRLF as two.")
    return Mention(given.label, tuple(spans), given.text or found, given.score, given.source, given.attributes)


def _without_nulls(item: Any) -> Any:
    """A data frame writes null for a key that a line, a mention or a link lacks."""
    return {key: value for key, value in item.items() if value is not None} if isinstance(item, dict) else item
