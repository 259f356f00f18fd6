"""Text files and folders, with errors that name the cause."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from clinsift.core import MAX_DOCUMENT_CHARACTERS, InputError
from clinsift.core.packed import Gunzipped

DEFAULT_ENCODING = "utf-8-sig"
# JSON may spend six characters on one.
MAX_LINE_CHARACTERS = 7 * MAX_DOCUMENT_CHARACTERS
_PIECE_CHARACTERS, _BUFFER_BYTES = 1 << 20, 1 << 14

# Undecodable bytes become lone surrogates, so that they fail their own row and not the whole file.
KEEP_BAD_BYTES = "surrogateescape"
UNDECODABLE = (
    "holds bytes that are not valid in this encoding. Name the right one, as in --encoding cp1252 (cp1251 for Russian)."
)
BINARY = "holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8 text, or pass --encoding utf-16."
TOO_LONG = f"is longer than {MAX_DOCUMENT_CHARACTERS:,} characters. Split it into several documents."
_LINE_TOO_LONG = f"is longer than {MAX_LINE_CHARACTERS:,} characters. Split it. The rest of the file was not read."
_MOST_OPENING_LINES = 10_000

_REPLACED = "holds the sign U+FFFD, which stands where a wrong encoding has lost a character. Export it again as UTF-8."
_MISREAD_AS = (
    "is UTF-8 that was read in the encoding {}, which garbles its letters and signs. "
    "If you passed --encoding, leave it out; otherwise export the text again as UTF-8."
)
# The bytes of common signs and letters in UTF-8, as other encodings show them. Each is checked by encoding it back.
_MISREAD = re.compile(
    r"â[€†‡ˆ‰„˜œ–\x80-\x9f][^\0-\x7f]|[ÂÃ][\x80-\xbf‰€]|Î[¼±²]|(?:[ÐÑ][^\0-\x7f]){2}|ï¿½"  # cp1252, Latin-1
    r"|вЂ[^\0-\x7f]|Вµ|Ој|(?:[РС][^\0-\x7fА-я]){3}|пїЅ"  # cp1251
    r"|‚Ä[^\0-\x7f]|¬[µ∞Ω]|√[©®]"  # Mac Roman
    r"|[ΓÔт][ÇА][^\0-\x7f]|┬[╡Á░╜¢]|├[⌐®]|(?:[╨╤][^\0-\x7f]){2}"  # a Windows console: cp437, cp850, cp866
)
_MISREAD_CODECS = ("cp1252", "latin-1", "cp1251", "cp437", "cp850", "cp866", "mac-roman")
# A lost sign does no harm where it can only have been a degree or the apostrophe before an s.
_LOST_SIGN = re.compile(r"(?!(?<=[\d ])\ufffd ?[CF]\b|(?<=[a-z]{2})\ufffds\b)\ufffd")
_TWO_NON_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]")  # how all of `_MISREAD` starts, and far quicker to find
# An apostrophe or a dash, as a control code. A pattern that opens with a class of characters is searched for quickly.
_WINDOWS_SIGN = re.compile(r"[\x92\x96\x97](?:(?<=[^\W\d_]\x92)t|(?<=[\d ][\x96\x97]) ?\d)")
_WINDOWS_AS_LATIN = "is cp1252 that was read as Latin-1, which loses apostrophes and dashes. Read it as cp1252."
_SURROGATE = re.compile("[\ud800-\udfff]")
_SYSTEM_FILES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})

is_folder = os.path.isdir  # unlike `Path.is_dir`, it leaves a forbidden path to fail where it is opened


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16.") from None


@contextmanager
def reading(name: str | Path) -> Iterator[None]:
    """Turn the faults of opening and decoding a file into an InputError."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file or folder.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{name}: {UNDECODABLE}") from None


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def unpacked(path: Path) -> Path:
    """Return the name that the file has without gzip."""
    return path.parent / path.stem if is_gzip(path) else path


def suffix_of(path: Path) -> str:
    """Return ".csv" for both `a.CSV` and `a.csv.gz`."""
    return unpacked(path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """A file whose name ends in .gz is unpacked as it is read."""
    with reading(path), path.open("rb", _BUFFER_BYTES) as file:
        yield cast(io.BufferedReader, io.BufferedReader(Gunzipped(file, path)) if is_gzip(path) else file)


@contextmanager
def decoded(file: BinaryIO, encoding: str) -> Iterator[TextIO]:
    stream = io.TextIOWrapper(file, encoding, KEEP_BAD_BYTES, newline="")
    try:
        yield stream
    finally:
        if not stream.closed:
            stream.detach()  # the file is its opener's to close


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with open_bytes(path) as file, decoded(file, encoding) as stream:
        yield stream


def has_surrogates(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def garbled(text: str) -> str | None:
    """Return the cause if the text was decoded wrongly on its way here, which can turn "doesn't" into no word."""
    if text.isascii():
        return None
    if "\ufffd" in text and _LOST_SIGN.search(text):
        return _REPLACED
    suspect = _TWO_NON_ASCII.search(text)
    for found in _MISREAD.finditer(text, suspect.start()) if suspect else ():
        for codec in _MISREAD_CODECS:
            with suppress(UnicodeError):
                found[0].encode(codec).decode()
                return _MISREAD_AS.format(codec)
    return _WINDOWS_AS_LATIN if _WINDOWS_SIGN.search(text) else None


def checked_text(text: str, name: str | Path) -> str:
    if "\0" in text:
        raise InputError(f"{name}: {BINARY}")
    if not text.isascii() and (bad := _SURROGATE.search(text)):
        line = text.count("\n", 0, bad.start()) + 1
        raise InputError(f"{name}:{line}: {UNDECODABLE}")
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(f"{name}: {TOO_LONG}")
    return text


def read_text(path: Path, encoding: str) -> str:
    """Return one document's text with its line endings untouched."""
    with open_text(path, encoding) as stream:
        return checked_text(stream.read(MAX_DOCUMENT_CHARACTERS + 1), path)


def line_pieces(stream: TextIO, name: str | Path) -> Iterator[str]:
    """Yield lines with their endings, and a very long one in pieces. A binary file is refused."""
    if "\0" in (first := stream.readline(_PIECE_CHARACTERS)):
        raise InputError(f"{name}: {BINARY}")
    if first:
        yield first
        yield from iter(lambda: stream.readline(_PIECE_CHARACTERS), "")


def whole_lines(pieces: Iterator[str], name: str | Path) -> Iterator[str]:
    """Join `line_pieces` again, refusing a line that would fill the memory."""
    for number, piece in enumerate(pieces, 1):
        if len(piece) < _PIECE_CHARACTERS:
            yield piece
            continue
        held = [piece]
        while len(held[-1]) == _PIECE_CHARACTERS and not held[-1].endswith("\n"):
            held.append(next(pieces, ""))
            if sum(map(len, held)) > MAX_LINE_CHARACTERS:
                raise InputError(f"{name}:{number}: {_LINE_TOO_LONG}")
        yield "".join(held)


def bounded_lines(stream: TextIO, name: str | Path) -> Iterator[str]:
    return whole_lines(line_pieces(stream, name), name)


def opening_lines(lines: Iterator[str], count: int, blank: str | None = None) -> list[str]:
    """Take lines until `count` of them hold more than `blank` characters, or they are too many to hold."""
    opening, size = [], 0
    for line in lines:
        opening.append(line)
        count, size = count - bool(line.strip(blank)), size + len(line)
        if not count or len(opening) == _MOST_OPENING_LINES or size > MAX_DOCUMENT_CHARACTERS:
            break
    return opening


def read_lines(path: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Yield the place (`file:line`) and the trimmed text of each line of a file that must be sound throughout."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(bounded_lines(stream, path), 1):
            if has_surrogates(line):
                raise InputError(f"{path}:{number}: {UNDECODABLE}")
            yield f"{path}:{number}", line.lstrip("\ufeff").strip()


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield all but hidden files, in order. A subfolder that cannot be listed is yielded itself, to be reported."""
    if (real := folder.resolve()) in above:  # a link back to a folder that is being read
        return
    try:
        names = sorted(child.name for child in folder.iterdir())
    except OSError:
        yield folder
        return
    for name in names:
        if not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES:
            yield from walk(folder / name, (*above, real)) if is_folder(folder / name) else [folder / name]


def child_named(folder: Path, name: str) -> Path | None:
    """The folder's file of this name, in any letter case, and perhaps in gzip."""
    return next((child for child in sorted(folder.iterdir()) if unpacked(child).name.lower() == name.lower()), None)


def encodable(text: str) -> str:
    """File names may hold undecodable bytes, which no writer could write."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
