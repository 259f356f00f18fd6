"""HTML, and the narrative of a CDA document, which is much like it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree, html

from clinsift.io.files.pages.page import LIST_MARKER, OBJECTS, PICTURES, RAISED, Page, drawn, finished, struck
from clinsift.io.files.pages.rows import LONGEST_REPEATED_CELL, row_lines
from clinsift.io.files.pages.styles import Style, Styles

_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_BLOCKS = _HEADINGS | frozenset(
    "p div li ul ol dl dt dd pre blockquote section article header footer main aside nav address center form fieldset "
    "legend figure figcaption details summary hr caption table tr textarea".split()
)
_UNSEEN = frozenset("head title script style template xml annotation".split())
_LEFT_OUT = {"img": PICTURES, "svg": PICTURES, **dict.fromkeys(("object", "embed", "iframe", "frame"), OBJECTS)}
# The style sheet of such a class is seldom saved with the note.
_STRUCK_CLASS = re.compile(r"strike|struck|line-?through|crossed-?out", re.IGNORECASE)
_BLOCK_TAG = re.compile(r"<(?:p|div|li|tr|h[1-6]|body)[\s>]", re.IGNORECASE)
# In a fragment, "<" may be the writer's own, as in "hold if SBP <ninety" or "<name>".
_NO_TAG = re.compile(
    rf"<(?![!?]|/?(?:{'|'.join(_BLOCKS | _UNSEEN | set(_LEFT_OUT))}|[abisuq]|br|t[dh]|t(?:head|body|foot)|col(?:group)?"
    r"|span|font|em|strong|strike|del|ins|su[bp]|mark|small|big|tt|code|label|input|select|option|meta|link|body|html"
    r"|wbr|abbr|time|\w+:\w+)(?:\s*/?>|\s+[\w:-]+\s*=|\s+(?:hidden|checked|selected|nowrap)\b))",
    re.IGNORECASE,
)
_END, _SPACE = "\ufdd1", "\ufdd2"  # of a block, and a space that may collapse
_ENDS = re.compile(rf"{_SPACE}*+(?:(\n)|{_END})[{_END}{_SPACE}]*+|{_SPACE}++")
_MARKED = re.compile(rf"{LIST_MARKER}\s")


class _Look(NamedTuple):
    """What an element passes on to its content."""

    is_struck: bool = False
    is_raised: bool = False
    keeps_lines: bool = False
    font: str = ""


def read_html(source: str) -> Page:
    if is_fragment := not re.search(r"<(?:html|body)\b", source, re.IGNORECASE):
        source = _NO_TAG.sub("&lt;", source)
    # Plain text with a few tags in it keeps its own lines.
    keeps_lines = not _BLOCK_TAG.search(source)
    source = re.sub(r"(?i)(<br\s*/?>)[ \t]*\r?\n" if keeps_lines else r"(?i)()</(?:body|html)\s*>", r"\1", source)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True)
    if (root := etree.fromstring(source.encode(), parser)) is None:
        return Page("")
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise RecursionError  # the parser has dropped what lay too deep
    if is_fragment and not keeps_lines and (body := root.find("body")) is not None:
        _break_loose_lines(body)
    reader = TreeReader(root)
    reader.left_out["outside style sheets"] = len(root.xpath("//link[contains(@rel, 'stylesheet')]"))
    return finished(reader.text(root, _Look(keeps_lines=keeps_lines)), reader.left_out)


def _break_loose_lines(body: Any) -> None:
    """Plain text between the blocks of a fragment, such as an addendum, keeps its own lines."""
    for element, part in ((body, "text"), *((child, "tail") for child in body)):
        if (text := getattr(element, part) or "").strip():
            setattr(element, part, re.sub(r"[\0-\x08\n-\x1f\ufffe\uffff]", _END, text))


class TreeReader:
    def __init__(self, root: Any) -> None:
        self.left_out: Counter[str] = Counter()
        self._styles = Styles(root)

    def text(self, element: Any, look: _Look = _Look()) -> str:  # noqa: B008
        return _laid_out("".join(self._element(element, look)))

    def _element(self, element: Any, look: _Look) -> Iterator[str]:
        tag, style = element.tag, self._styles.of(element)
        if tag in _LEFT_OUT:
            self.left_out[_LEFT_OUT[tag]] += 1
        if tag in _UNSEEN or tag == "svg":
            return
        look = _look_of(element, style, look)
        edge = _END * (tag in _BLOCKS or style.get("display", "").startswith(("block", "list-item")))
        yield edge + "\n" * (tag in _HEADINGS)
        if tag == "table":
            yield _END.join(self._table(element, look))
        elif tag in ("ol", "ul"):
            yield from self._list(element, look, "none" not in style.get("list-style", ""))
        elif tag in ("input", "select"):
            yield _shown(f" {_entry(element)} ", look)
        else:
            yield from self._content(element, look)
        yield "\n" if tag == "br" else _SPACE if tag in ("td", "th") else edge

    def _content(self, element: Any, look: _Look) -> Iterator[str]:
        yield _shown(element.text, look)
        for child in element:
            yield from self._element(child, look)
            yield _shown(child.tail, look)

    def _list(self, element: Any, look: _Look, has_markers: bool) -> Iterator[str]:
        yield _shown(element.text, look)
        for number, child in enumerate(element, _number(element.get("start"))):
            text = self.text(child, look)
            is_marked = has_markers and child.tag == "li" and text and not _MARKED.match(text)
            yield _END + (f"{number}. " if element.tag == "ol" else "• ") * bool(is_marked) + text + _END
            yield _shown(child.tail, look)

    def _table(self, element: Any, look: _Look) -> Iterator[str]:
        """A cell that spans rows is repeated in each. A row with a nested table only lays out the page."""
        spanning: dict[int, tuple[int, list[str]]] = {}
        for child in element:
            if child.tag != "tr":
                own = _look_of(child, self._styles.of(child), look)
                yield from self._table(child, own) if child.find("tr") is not None else [self.text(child, look)]
            else:
                cells = self._cells(child, _look_of(child, self._styles.of(child), look), spanning)
                is_layout = child.find(".//table") is not None
                lines = [line for cell in cells for line in cell] if is_layout else row_lines(cells)
                yield from (line or "\n" for line in lines)
            yield _shown(child.tail, look).strip()

    def _cells(self, row: Any, look: _Look, spanning: dict[int, tuple[int, list[str]]]) -> list[list[str]]:
        cells = {column: lines for column, (_, lines) in spanning.items()}
        above = {column: (rows - 1, lines) for column, (rows, lines) in spanning.items() if rows > 1}
        spanning.clear()
        spanning |= above
        column = 0
        for cell in row:
            while column in cells:
                column += 1
            cells[column] = [line for line in self.text(cell, look).split("\n") if line.strip()]
            is_short = sum(map(len, cells[column])) <= LONGEST_REPEATED_CELL
            if (rows := _number(cell.get("rowspan"))) > 1 and is_short and column < 50:
                spanning[column] = rows - 1, cells[column]
            column += _number(cell.get("colspan"))
        return [cells[column] for column in sorted(cells)]


def _look_of(element: Any, style: Style, above: _Look) -> _Look:
    tag = element.tag
    is_hidden = style.get("display", "").startswith("none") or "hidden" in (*element.attrib, style.get("visibility"))
    line = style.get("text-decoration")
    is_struck = "line-through" in line if line else tag in ("s", "strike", "del")
    is_named_struck = not line and _STRUCK_CLASS.search(element.get("class", "")) is not None
    font = style.get("font-family") or element.get("face")
    return _Look(
        above.is_struck or is_hidden or is_struck or is_named_struck,
        above.is_raised or tag == "sup" or style.get("vertical-align") == "super",
        above.keeps_lines or tag in ("pre", "textarea") or style.get("white-space", "").startswith(("pre", "break")),
        font.partition(",")[0].strip("'\" !") if font else above.font,
    )


def _shown(text: str | None, look: _Look) -> str:
    if not text:
        return ""
    text = re.sub(r"\r\n?", "\n", text) if look.keeps_lines else re.sub(r"[ \t\r\n\f]+", _SPACE, text)
    text = drawn(text.replace("\xa0", " "), look.font)
    return struck(text) if look.is_struck else text.translate(RAISED) if look.is_raised else text


def _laid_out(text: str) -> str:
    """Blocks that meet make one line break, and spaces that meet make one space."""
    text = _ENDS.sub(lambda found: "\n" if found[0].strip(_SPACE) else " ", text.strip(_END + _SPACE))
    return text.rstrip("\n")


def _entry(field: Any) -> str:
    """What is filled in on a form."""
    kind = field.get("type", "text").lower()
    if field.tag == "select":
        return " ".join(field.xpath("(.//option[@selected])/text()") or field.xpath("(.//option)[1]/text()"))
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in field.attrib else "☐"
    return "" if kind in ("hidden", "submit", "button", "reset", "password") else str(field.get("value", ""))


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and re.fullmatch("[0-9]{1,4}", attribute) else 1
