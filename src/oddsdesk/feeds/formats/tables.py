"""Reads tables as spreadsheets save them: any common separator, with titles above the header."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import charset_normalizer

from oddsdesk.model.responses import Unreadable

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    """The cells, stripped and padded to the header's width. Extra cells stay if any has text."""


class Table(NamedTuple):
    raw: bytes
    header: list[str]
    rows: list[TableRow]


def decode(raw: bytes) -> str:
    # Left to choose among every code page, the detector misreads files with few accents.
    matches = charset_normalizer.from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    )
    # It may still rank Windows-1252 above valid UTF-8, as it does for a typographic minus sign.
    utf_8 = (each for each in matches if each.encoding == "utf_8" and b"\0" not in raw)
    match = next(utf_8, matches.best())
    if match is None:
        raise Unreadable("is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)


def find_table(raw: bytes, text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """Return the table under the first row that `is_header` accepts, trying each separator."""
    for separator in _SEPARATORS:
        rows = _rows(text, separator)
        header = next((r for r in islice(rows, _ROWS_ABOVE_HEADER) if is_header(r.cells)), None)
        if header:
            names = header.cells[: max(i for i, name in enumerate(header.cells, 1) if name)]
            return Table(raw, names, _body(text, separator, names, rows))
    return None


def _rows(text: str, separator: str) -> Iterator[TableRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield TableRow(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"cannot be read at line {line}: {error}") from None


def _body(text: str, separator: str, header: list[str], rows: Iterator[TableRow]) -> list[TableRow]:
    width = len(header)
    body = [row for row in rows if any(row.cells)]
    # Some writers drop a row's empty last cells, but they end the row all the same.
    if body and len(body[-1].cells) < width and not text.endswith(("\n", "\r")):
        raise Unreadable(f"is cut off in its last line ({body[-1].line})")
    for row in body:
        if any("\n" in cell and cell.count(separator) >= width - 1 for cell in row.cells):
            raise Unreadable(f"has a quotation mark in line {row.line} that is never closed")
        if not any(row.cells[width:]):
            row.cells[:] = (row.cells + [""] * width)[:width]
    return [row for row in body if row.cells != header and row.cells[0][:2] != "# "]
