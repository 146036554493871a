"""Finds a table among rows of cells, under any titles, and reads delimited text as such rows."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import charset_normalizer

from oddsdesk.feeds.formats import limits
from oddsdesk.model.responses import Unreadable

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252"


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    """The cells, stripped and padded to the header's width. Extra cells stay if any has text."""
    share: float = 0
    """About how much of the file has been read."""
    is_ended: bool = True
    cells_in_quotes: int = 0
    """How many cells there seem to be inside a quoted value of several lines."""


Sheet = Callable[[], Iterator[TableRow]]
"""Reads some rows from the first, each time that it is called."""
HeaderTest = Callable[[list[str]], int]
"""Says how surely a row is a header. At 0 it is none."""


class Table(NamedTuple):
    header: list[str]
    rows: Sheet


def find_table(sheets: Iterable[Sheet], is_header: HeaderTest) -> Table | None:
    """Return the table under the surest header among the first rows of these sheets."""
    heads = ((row, sheet) for sheet in sheets for row in islice(sheet(), _ROWS_ABOVE_HEADER))
    rated = [(is_header(row.cells), row, sheet) for row, sheet in heads if any(row.cells)]
    rating, row, sheet = max(rated, key=lambda each: each[0], default=(0, None, None))
    if not (rating and row and sheet):
        return None
    header = row.cells[: max(at for at, name in enumerate(row.cells, 1) if name)]
    return Table(header, partial(_body, sheet, header, row.line))


def text_table(text: str, is_header: HeaderTest) -> Table | None:
    return find_table(_delimited(lambda: io.StringIO(text, newline=""), len(text)), is_header)


def text_sheets(path: Path) -> list[Sheet]:
    """Return a text file's rows by each of the common separators."""
    with path.open("rb") as file:
        # Only bytes beyond ASCII tell encodings apart. UTF-16 cannot be cut at a line's end.
        if b"\0" not in (sample := file.read(limits.MIB)):
            file.seek(0)
            blocks = iter(lambda: file.read(limits.MIB) + file.readline(limits.MIB), b"")
            sample = next((block for block in blocks if not block.isascii()), b"")
    encoding = _match(sample).encoding
    named = "utf_8_sig" if encoding in ("ascii", "utf_8") else encoding
    return _delimited(lambda: path.open(encoding=named, newline=""), path.stat().st_size)


def decode(raw: bytes) -> str:
    return str(_match(raw))


def _match(raw: bytes) -> charset_normalizer.CharsetMatch:
    # Left to choose among every code page, the detector misreads files with few accents.
    matches = charset_normalizer.from_bytes(
        raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    )
    # It may still rank Windows-1252 above valid UTF-8, as it does for a typographic minus sign.
    utf_8 = (each for each in matches if each.encoding == "utf_8" and b"\0" not in raw)
    if (match := next(utf_8, matches.best())) is None:
        raise Unreadable(_NOT_TEXT)
    return match


def _delimited(opened: Callable[[], TextIO], size: int) -> list[Sheet]:
    return [partial(_rows, opened, size, separator) for separator in _SEPARATORS]


def _rows(opened: Callable[[], TextIO], size: int, separator: str) -> Iterator[TableRow]:
    read, last, number = 0, "", 1

    def lines(file: TextIO) -> Iterator[str]:
        nonlocal read, last
        while line := file.readline(limits.MAX_CAPTURE_BYTES):
            read, last = read + len(line), line
            yield line

    try:
        with opened() as file:
            reader = csv.reader(lines(file), delimiter=separator, skipinitialspace=True)
            for cells in reader:
                quoted = 0
                if reader.line_num > number or last.count('"') % 2:
                    quoted = max((it.count(separator) + 1 for it in cells if "\n" in it), default=0)
                stripped = list(map(str.strip, cells))
                yield TableRow(number, stripped, read / size, last[-1] in "\r\n", quoted)
                number = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"cannot be read at line {number}: {error}") from None
    except UnicodeError:
        raise Unreadable(_NOT_TEXT) from None


def _body(sheet: Sheet, header: list[str], header_line: int) -> Iterator[TableRow]:
    width, last_filled = len(header), header_line
    for row in sheet():
        cells = row.cells
        if row.line - last_filled > limits.MAX_EMPTY_ROWS:
            raise Unreadable(f"is over the limit of {limits.MAX_EMPTY_ROWS:,} empty rows in a row")
        if row.line <= header_line or not any(cells):
            continue
        last_filled = row.line
        # Some writers drop a row's empty last cells, but they end the row all the same.
        if len(cells) < width and not row.is_ended:
            raise Unreadable(f"is cut off in its last line ({row.line})")
        if row.cells_in_quotes >= width:
            raise Unreadable(f"has a quotation mark in line {row.line} that is never closed")
        if len(cells) != width and not any(cells[width:]):
            cells[:] = (cells + [""] * width)[:width]
        if cells != header and cells[0][:2] != "# ":
            yield row
