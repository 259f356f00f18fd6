"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any

from clinsift.core import InputError
from clinsift.files.tables import HEADER_ROWS, Columns, Record, Row, cell_text, is_blank, to_records
from clinsift.files.text import reading

# A workbook's strings are held in memory while it is read.
MAX_WORKBOOK_BYTES = 500_000_000


def read_workbook(path: Path, columns: Columns) -> Iterator[Record]:
    """Yield the rows of every sheet that has the header, and warn of other sheets that hold something."""
    skipped, found_any = [], False
    with ExitStack() as stack:
        book = _open(path, stack, computed=False)
        computed_book = cache(lambda: _open(path, stack, computed=True))
        for sheet in book.worksheets:
            rows = filterfalse(is_blank, _rows(path, sheet, computed_book))
            head = list(islice(rows, HEADER_ROWS))
            if found := columns.find_header(head):
                yield from to_records(head[found[1]], chain(head[found[1] + 1 :], rows), columns)
            elif columns.headerless and len(book.worksheets) == 1:
                yield from to_records(None, chain(head, rows), columns)
            else:
                skipped += [sheet.title] if head else []
                continue
            found_any = True
    if not found_any:
        raise columns.missing(str(path))
    if skipped:
        warnings.warn(f"{path}: skipped sheets without the header: {', '.join(map(repr, skipped))}.", stacklevel=2)


def _open(path: Path, stack: ExitStack, *, computed: bool) -> Any:
    import openpyxl

    with reading(path):
        file = stack.enter_context(path.open("rb"))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) <= MAX_WORKBOOK_BYTES:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not used
                return openpyxl.load_workbook(file, read_only=True, data_only=computed, keep_links=False)
    except Exception:  # openpyxl passes on whatever its ZIP and XML parsers raise
        raise _damaged(path) from None
    raise InputError(f"{path}: expands to more than {MAX_WORKBOOK_BYTES // 10**6} MB. Save it as CSV or Parquet.")


def _rows(path: Path, sheet: Any, computed_book: Callable[[], Any]) -> Iterator[Row]:
    """Only the view with formulas tells one that was never computed from an empty cell; the other has their values."""
    computed_rows = cache(lambda: _numbered_rows(computed_book()[sheet.title]))
    width = 0
    try:
        for number, cells in _numbered_rows(sheet):
            texts = [_text(cell) for cell in cells]
            if formulas := [column for column, cell in enumerate(cells) if cell.data_type == "f"]:
                values = next(row for at, row in computed_rows() if at == number)
                for column in formulas:
                    was_computed = values[column].value is not None or values[column].data_type == "str"
                    texts[column] = _text(values[column]) if was_computed else None
            width = max(width, len(texts))  # empty cells at the end of a row are not stored
            yield Row(f"{path}, sheet {sheet.title!r}, row {number}", texts + [""] * (width - len(texts)))
    except Exception:
        raise _damaged(path) from None


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    return enumerate(sheet.iter_rows(), 1)


def _text(cell: Any) -> str | None:
    from openpyxl.utils.escape import unescape

    if cell.value is None:
        return ""
    if cell.data_type == "e":  # such as #NAME?, which Excel makes of a note that begins with "-"
        return None
    if isinstance(cell.value, str):
        return unescape(cell.value)
    text = cell_text(cell.value)
    # The format 000000 shows an id with its leading zeros.
    return text.zfill(len(cell.number_format)) if text and set(cell.number_format) == {"0"} else text


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: is damaged, password-protected or not an XLSX workbook. Save it again as XLSX or CSV.")
