"""The few CSS properties that change what a page says."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect
import tinycss2
from lxml import etree

from clinsift.io.files.pages.page import Unreadable

Style = dict[str, str]

_PROPERTIES = {
    **{name: name for name in ("text-decoration", "display", "visibility", "white-space", "vertical-align")},
    "text-decoration-line": "text-decoration",
    "font-family": "font-family",
    "list-style-type": "list-style",
    "list-style": "list-style",
}
_MOST_STEPS = 100_000_000


class Styles:
    """Only the page's own style sheets count: none is ever fetched."""

    def __init__(self, root: Any) -> None:
        self._matched: dict[Any, Style] = defaultdict(dict)
        sheets = [sheet.text or "" for sheet in root.iter("style") if sheet.get("media", "all") != "print"]
        rules = [rule for sheet in sheets for rule in _rules(tinycss2.parse_stylesheet(sheet, True, True))]
        classes = set(" ".join(root.xpath("//@class")).split()) if rules else set()
        rules.sort(key=lambda rule: rule[0].specificity())
        paths = [(_path(selector, classes), style) for selector, style in rules]
        sizes = [len(element) for element in root.iter()] if rules else []
        widest = max(sizes, default=0)  # each step to a sibling may look at them all
        if sum(len(sizes) * widest ** path.count("-sibling") for path, _ in paths if path) > _MOST_STEPS:
            raise Unreadable("has too many style rules for its size. Save it as plain text or PDF.")
        for path, style in paths:
            with suppress(etree.XPathError, ValueError):
                for element in root.xpath(path) if path else ():
                    _cascade(self._matched[element], style)

    def of(self, element: Any) -> Style:
        return _cascade(dict(self._matched.get(element, ())), _declared(element.get("style", "")))


def _path(selector: cssselect.Selector, classes: set[str]) -> str | None:
    """None if the selector cannot match, as most in a site's whole style sheet cannot."""
    if not classes.issuperset(re.findall(r"\.([\w-]+)(?![\w\\-])", re.split(r"[(\[]", selector.canonical())[0])):
        return None
    try:
        return cssselect.HTMLTranslator().selector_to_xpath(selector)
    except cssselect.SelectorError:
        return None


def _cascade(style: Style, later: Style) -> Style:
    style |= {name: value for name, value in later.items() if "!" in value or "!" not in style.get(name, "")}
    return style


def _rules(nodes: list[Any]) -> Iterator[tuple[cssselect.Selector, Style]]:
    for node in nodes:
        if node.type == "qualified-rule" and (style := _declared(tinycss2.serialize(node.content))):
            with suppress(cssselect.SelectorError):
                selectors = cssselect.parse(tinycss2.serialize(node.prelude))
                yield from ((selector, style) for selector in selectors if not selector.pseudo_element)
        elif node.type == "at-rule" and node.content and _is_for_screens(node):
            yield from _rules(tinycss2.parse_rule_list(node.content, True, True))


def _is_for_screens(rule: Any) -> bool:
    media = set(re.split(r"\s*,\s*", tinycss2.serialize(rule.prelude).strip().lower()))
    return rule.lower_at_keyword == "layer" or not media.isdisjoint(("screen", "only screen", "all"))


@lru_cache(maxsize=1024)
def _declared(declarations: str) -> Style:
    """An important value ends in "!"."""
    return {
        _PROPERTIES[node.lower_name]: tinycss2.serialize(node.value).strip().lower() + " !" * node.important
        for node in tinycss2.parse_declaration_list(declarations, True, True)
        if node.type == "declaration" and node.lower_name in _PROPERTIES
    }
