"""Gold with a tag on every token: the CLEF eHealth task's CRF++ columns, and tokens in JSON lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Annotated, Document, InputError, Span
from clinsift.io.files.json_lines import LONE_SURROGATE, read_sound_objects
from clinsift.io.files.saving import text_output
from clinsift.io.files.tables import label_text
from clinsift.io.files.text import TOO_LONG, has_surrogates, read_lines, unpacked
from clinsift.io.gold.annotations import mention_at, same_words
from clinsift.io.writing.text import printable
from clinsift.jobs.handover.evaluation import TOKENS, task_tokens, token_tags
from clinsift.jobs.handover.tags import NA

Tagged = tuple[Span, str]

_TASK_COLUMNS = 19  # the word, 16 features, the reference tag and a system's tag
# The shape of the task's tags, and the commoner parts of speech.
_NOT_A_WORD = re.compile(
    r"NA|O|[A-Z][\w/]{0,40}_[A-Z][\w/]+|CC|CD|DT|IN|JJ|MD|NNP?S?|PRP\$?|RB|TO|VB[DGNPZ]?|AD[JPV]|DET|NOUN|PROPN|VERB"
)
_SENTENCE_ENDS = frozenset(".!?")


def read_crfpp(path: Path, encoding: str) -> Iterator[Annotated[Any]]:
    """One blank line ends a sentence, and two end a document. The tag is the 18th of 19 columns, or else the last."""
    documents = _read_columns(path, encoding)
    if _lacks_words([(word, tag) for rows in documents for _, word, tag in rows]):
        raise InputError(f"{path}: its first column holds tags, numbers or placeholders. Put the words there.")
    for number, rows in enumerate(documents, 1):
        tagged, end = [], 0
        for gap, word, tag in rows:
            end += len(gap) + len(word)
            tagged.append((Span(end - len(word), end), tag))
        if end > MAX_DOCUMENT_CHARACTERS:
            raise InputError(f"{path}: document {number} {TOO_LONG}")
        name = unpacked(path).stem + (f":{number}" if len(documents) > 1 else "")
        yield _annotated(name, "".join(gap + word for gap, word, _ in rows), tagged)


def _read_columns(path: Path, encoding: str) -> list[list[tuple[str, str, str]]]:
    """Each document's words, each with the gap before it and its tag."""
    documents: list[list[tuple[str, str, str]]] = []
    blanks, width, doubled = 2, 0, []
    for place, line in read_lines(path, encoding):
        if not line:
            blanks += 1
            continue
        columns = [column.strip() for column in line.split("\t")] if "\t" in line else line.split()
        width = width or len(columns)
        if len(columns) != width or width < 2:
            expected = f"{width} like the first line" if width > 1 else "a word first and a tag last"
            raise InputError(f"{place}: has {len(columns)} columns, and needs {expected}.")
        if width == _TASK_COLUMNS - 1:
            doubled.append(columns[-2:])
        if blanks > 1:
            documents.append([])
        gap = ("\n" if blanks else " ") if documents[-1] else ""
        documents[-1].append((gap, columns[0], columns[-2 if width == _TASK_COLUMNS else -1]))
        blanks = 0
    # The task's last feature may be NA throughout, so only a tag of the form tells.
    if any(before == tag != NA for before, tag in doubled):
        raise InputError(f"{path}: has both of the task's tags in 18 columns, not 19. Put the words first.")
    return documents


def _lacks_words(rows: Sequence[tuple[str, str]]) -> bool:
    tags = {tag for _, tag in rows}
    if len(rows) > 2 and not any(character.isalpha() for word, _ in rows for character in word):
        return True
    return sum(word in tags or bool(_NOT_A_WORD.fullmatch(word)) for word, _ in rows) > len(rows) / 2


def write_crfpp(
    annotated: Iterable[Annotated[Any]], target: Path, system: Iterable[Annotated[Any]] | None = None
) -> None:
    """Write the task's 19 columns, with "_" for its features. The last holds `system`'s tags, or the same again."""
    pairs = ((item, item) for item in annotated) if system is None else zip(annotated, system, strict=True)
    with text_output(target) as stream:
        for reference, predicted in pairs:
            text, tokens = reference.document.text, task_tokens(reference.document)
            rows = zip(tokens, token_tags(reference, tokens), token_tags(predicted, tokens), strict=True)
            previous = None
            for token, *tags in rows:
                if previous and (text[slice(*previous)] in _SENTENCE_ENDS or "\n" in text[previous.end : token.start]):
                    stream.write("\n")
                columns = (text[slice(*token)], *"_" * (_TASK_COLUMNS - 3), *tags)
                stream.write("\t".join(map(printable, columns)) + "\n")
                previous = token
            stream.write("\n\n")


def holds_tokens(path: Path, encoding: str) -> bool:
    """Whether the first JSON line has `tokens` and no `mentions`."""
    try:
        _, keys = next(read_sound_objects(path, encoding), ("", {}))
    except InputError:
        return False
    return "tokens" in keys and "mentions" not in keys


def read_token_lines(path: Path, encoding: str) -> Iterator[Annotated[Any]]:
    for number, (place, item) in enumerate(read_sound_objects(path, encoding), 1):
        try:
            id = label_text(item.get("id")) or f"{unpacked(path).stem}:{number}"
            if any(isinstance(text, str) and has_surrogates(text) for text in (id, item.get("text"))):
                raise ValueError(LONE_SURROGATE)
            yield _annotated(id, item.get("text", ""), _checked_tokens(item))
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None


def _checked_tokens(item: dict[str, Any]) -> list[Tagged]:
    text, tokens = item.get("text"), item.get("tokens")
    if not isinstance(text, str) or not isinstance(tokens, list):
        raise ValueError('needs a "text" and a list of "tokens".')
    tagged: list[Tagged] = []
    for number, token in enumerate(tokens, 1):
        if not isinstance(token, list) or list(map(type, token)) != [str, int, int, str]:
            raise ValueError(f"token {number} is not [word, start, end, tag].")
        word, start, end, tag = token
        is_in_order = (tagged[-1][0].end if tagged else 0) <= start < end <= len(text)
        if not is_in_order or not same_words(word, text[start:end]):
            advice = "Count code points, and CRLF as two."
            raise ValueError(f"token {number} is out of order or not at its offsets. {advice}")
        tagged.append((Span(start, end), tag.strip()))
    return tagged


def _annotated(id: str, text: str, tagged: Sequence[Tagged]) -> Annotated[Any]:
    """The task has no begin marks, so a run of one tag is one mention."""
    runs = ((tag, [span for span, _ in run]) for tag, run in groupby(tagged, key=lambda token: token[1]))
    mentions = tuple(
        mention_at(tag, [Span(spans[0].start, spans[-1].end)], text) for tag, spans in runs if tag not in (NA, "O")
    )
    meta = {TOKENS: " ".join(f"{start}-{end}" for (start, end), _ in tagged)}
    return Annotated(Document(id, text, meta=meta), mentions, job="handover")
