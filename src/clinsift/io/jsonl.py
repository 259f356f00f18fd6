"""The JSON form of results."""

import json
import re
from typing import Any

from clinsift.core import Annotated, Failure, Mention, to_plain

DETAILS = ("patient", "date")  # the keys of `Document.meta` that a result line holds
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# Legal in JSON, but terminals obey them and some readers take them for line ends.
_UNSAFE = re.compile("[\x80-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def result_to_json(result: Annotated[Any] | Failure) -> dict[str, Any]:
    if isinstance(result, Failure):
        return {"id": result.id, "error": result.error}
    meta = result.document.meta
    return {
        "id": result.document.id,
        **{key: meta[key] for key in DETAILS if key in meta},
        "mentions": [_mention_to_json(mention) for mention in result.mentions],
        "links": [
            {"label": link.label, "head": link.head, "tail": link.tail, "score": link.score} for link in result.links
        ],
        "records": to_plain(result.records),
        "reconciled": to_plain(result.reconciled),
    }


def json_line(item: dict[str, Any]) -> str:
    line = _encode(item) + "\n"
    return line if line.isascii() else _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def _mention_to_json(mention: Mention) -> dict[str, Any]:
    spans = mention.spans
    plain = {
        "label": mention.label,
        "start": spans[0][0],
        "end": spans[-1][1],
        "text": mention.text,
        "score": mention.score,
        "source": mention.source,
    }
    if len(spans) > 1:
        plain["spans"] = [list(span) for span in spans]
    return plain
