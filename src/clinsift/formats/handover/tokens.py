"""Gold with a tag on every token: the CLEF eHealth task's CRF++ columns, and tokens in JSON lines."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from clinsift.core import MAX_DOCUMENT_CHARACTERS, Annotated, Document, InputError, Span
from clinsift.files.json_lines import parse_object
from clinsift.files.text import TOO_LONG, read_lines
from clinsift.formats.annotations import mention_at, same_words
from clinsift.formats.output import printable, text_output
from clinsift.jobs.handover.evaluation import TOKENS, task_tokens, token_tags
from clinsift.jobs.handover.tags import NA

Tagged = tuple[Span, str]

_TASK_COLUMNS = 19  # the word, 16 features, the reference tag and a system's tag
_SENTENCE_ENDS = frozenset(".!?")


def read_crfpp(path: Path, encoding: str) -> Iterator[Annotated[Any]]:
    """One blank line ends a sentence, and two end a document. The tag is the 18th of 19 columns, or else the last."""
    documents: list[list[tuple[str, str, str]]] = []
    blanks, width = 2, 0
    for place, line in read_lines(path, encoding):
        if not line:
            blanks += 1
            continue
        columns = [column.strip() for column in line.split("\t")] if "\t" in line else line.split()
        width = width or len(columns)
        if len(columns) != width or width < 2:
            expected = f"{width} like the first line" if width > 1 else "a word first and a tag last"
            raise InputError(f"{place}: has {len(columns)} columns, and needs {expected}.")
        if blanks > 1:
            documents.append([])
        gap = ("\n" if blanks else " ") if documents[-1] else ""
        documents[-1].append((gap, columns[0], columns[-2 if width == _TASK_COLUMNS else -1]))
        blanks = 0
    for number, rows in enumerate(documents, 1):
        tagged, end = [], 0
        for gap, word, tag in rows:
            end += len(gap) + len(word)
            tagged.append((Span(end - len(word), end), tag))
        if end > MAX_DOCUMENT_CHARACTERS:
            raise InputError(f"{path}: document {number} {TOO_LONG}")
        name = path.stem if len(documents) == 1 else f"{path.stem}:{number}"
        yield _annotated(name, "".join(gap + word for gap, word, _ in rows), tagged)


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
    first = next((line for _, line in read_lines(path, encoding) if line), "")
    try:
        keys = parse_object(first).keys()
    except ValueError:
        return False
    return "tokens" in keys and "mentions" not in keys


def read_token_lines(path: Path, encoding: str) -> Iterator[Annotated[Any]]:
    lines = ((place, line) for place, line in read_lines(path, encoding) if line)
    for number, (place, line) in enumerate(lines, 1):
        try:
            item = parse_object(line)
            yield _annotated(str(item.get("id", f"{path.stem}:{number}")), item.get("text", ""), _checked_tokens(item))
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
        if not (tagged[-1][0].end if tagged else 0) <= start < end <= len(text) or not same_words(
            word, text[start:end]
        ):
            raise ValueError(
                f"token {number} is out of order or not at its offsets. Count code points, and CRLF as two."
            )
        tagged.append((Span(start, end), tag))
    return tagged


def _annotated(id: str, text: str, tagged: Sequence[Tagged]) -> Annotated[Any]:
    """The task has no begin marks, so a run of one tag is one mention."""
    runs = ((tag, [span for span, _ in run]) for tag, run in groupby(tagged, key=lambda token: token[1]))
    mentions = tuple(
        mention_at(tag, [Span(spans[0].start, spans[-1].end)], text) for tag, spans in runs if tag not in (NA, "O")
    )
    meta = {TOKENS: " ".join(f"{start}-{end}" for (start, end), _ in tagged)}
    return Annotated(Document(id, text, meta=meta), mentions, job="handover")
