"""Reads the sheets of Excel workbooks as rows of text."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from oddsdesk.feeds.formats import limits
from oddsdesk.feeds.formats.tables import Sheet, TableRow
from oddsdesk.model.responses import Unreadable

XLSX, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_DAMAGED = (
    "is a workbook or a zip archive that cannot be read. Save it as .xlsx or CSV, or unpack it"
)
_FAULTS: tuple[type[Exception], ...] = (
    *(BadZipFile, zlib.error, EOFError, OSError, struct.error),
    *(SyntaxError, LookupError, TypeError, ValueError, ArithmeticError, RuntimeError),
)
"""The libraries let these escape from a damaged file."""
_MOST_TEXT = 256 * limits.MIB
"""The library holds a workbook's distinct texts in memory."""


def xlsx_sheets(path: Path) -> dict[str, Sheet]:
    with _refusing(), ZipFile(path) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    if sum(sizes.values()) > limits.MAX_TABLE_BYTES:
        raise Unreadable(limits.TABLE_TOO_LARGE)
    if any(size > _MOST_TEXT for name, size in sizes.items() if "/worksheets/" not in name):
        raise Unreadable(f"has over {_MOST_TEXT // limits.MIB} MiB of text. Save it as CSV")
    with _xlsx(path) as book:
        return {sheet.title: partial(_xlsx_rows, path, sheet.title) for sheet in book.worksheets}


def xls_sheets(path: Path) -> dict[str, Sheet]:
    import xlrd

    if path.stat().st_size > limits.MAX_CAPTURE_BYTES:
        raise Unreadable("is over the limit of 64 MiB for an .xls workbook. Save it as .xlsx")
    with _refusing(xlrd.XLRDError, xlrd.compdoc.CompDocError):
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(), logfile=StringIO(), formatting_info=True
        )

    def text_of(cell: Any) -> str:
        if cell.ctype != xlrd.XL_CELL_DATE:
            return "" if cell.ctype == xlrd.XL_CELL_ERROR else _text(cell.value, has_clock=False)
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        shown_as = book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
        return _text(moment if cell.value >= 1 else moment.time(), has_clock="h" in shown_as)

    def rows(sheet: Any) -> Iterator[TableRow]:
        with _refusing():
            for number, cells in enumerate(sheet.get_rows(), 1):
                yield TableRow(number, list(map(text_of, cells)), number / sheet.nrows)

    return {sheet.name: partial(rows, sheet) for sheet in book.sheets()}


def _xlsx_rows(path: Path, title: str) -> Iterator[TableRow]:
    with _xlsx(path) as book:
        sheet = book[title]
        length = sheet.max_row or 1
        sheet.reset_dimensions()  # Some writers state a size that leaves out most of the sheet.
        for number, cells in enumerate(sheet.iter_rows(), 1):
            texts = [_text(it.value, has_clock=_shows_clock(it)) for it in cells]
            yield TableRow(number, texts, min(number / length, 1))


def _shows_clock(cell: Any) -> bool:
    return isinstance(cell.value, datetime) and "h" in cell.number_format.lower()


def _text(value: object, *, has_clock: bool) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ") if has_clock or value.time() != time() else str(value.date())
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value).strip()


@contextmanager
def _xlsx(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    # The library warns of every feature that it does not keep, though nothing is saved here.
    warnings.filterwarnings("ignore", module="openpyxl")
    with (
        _refusing(),
        path.open("rb") as file,
        closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        yield book


@contextmanager
def _refusing(*more: type[Exception]) -> Iterator[None]:
    faults: tuple[type[Exception], ...] = (*_FAULTS, *more)
    try:
        yield
    except faults:
        raise Unreadable(_DAMAGED) from None
