"""Opens the table in a file, which may be delimited text, JSON, Parquet or a workbook."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from oddsdesk.disk import scratch_folder
from oddsdesk.feeds.formats import limits
from oddsdesk.feeds.formats.documents import is_json
from oddsdesk.feeds.formats.records import PARQUET, json_place, json_sheet, parquet_sheet
from oddsdesk.feeds.formats.tables import HeaderTest, Sheet, Table, find_table, text_sheets
from oddsdesk.feeds.formats.workbooks import XLS, XLSX, xls_sheets, xlsx_sheets
from oddsdesk.model.names import fold
from oddsdesk.model.responses import RawFile, Unreadable

_JSON_HEAD = 256 * 1024


@contextmanager
def opened_table(
    stream: BinaryIO, is_header: HeaderTest, sheet: str | None = None
) -> Iterator[tuple[Table, RawFile] | None]:
    """Yield a file's table, or None if it has no such header.

    The table is read from a copy, since it is read more than once and a log may grow meanwhile.
    """
    head = stream.read(limits.MIB)
    stream.seek(0)
    if sheet and not head.startswith((XLSX, XLS)):
        raise Unreadable("is no workbook, so --sheet does not apply")
    place = json_place(head[:_JSON_HEAD], is_header) if is_json(head) else None
    if is_json(head) and place is None:
        yield None
        return
    with scratch_folder() as folder:
        is_text = place is None and not head.startswith((XLSX, XLS, PARQUET))
        if is_text and len(head) == limits.MIB and not _begins_a_table(head, folder, is_header):
            yield None
            return
        raw = _copied(stream, folder / "table")
        if place is not None:
            table = find_table([json_sheet(raw.path, place)], is_header)
        elif head.startswith((XLSX, XLS)):
            sheets = (xlsx_sheets if head.startswith(XLSX) else xls_sheets)(raw.path)
            table = _in_workbook(sheets, is_header, sheet)
        else:
            found = text_sheets(raw.path) if is_text else [parquet_sheet(raw.path)]
            table = find_table(found, is_header)
        yield table and (table, raw)


def _begins_a_table(head: bytes, folder: Path, is_header: HeaderTest) -> bool:
    whole_lines = head if b"\0" in head else head[: head.rfind(b"\n") + 1]
    copy = _copied(io.BytesIO(whole_lines), folder / "head")
    return find_table(text_sheets(copy.path), is_header) is not None


def _copied(stream: BinaryIO, path: Path) -> RawFile:
    digest, size = hashlib.sha256(), 0
    if isinstance(stream, io.BufferedReader):
        if stream.seek(0, io.SEEK_END) > limits.MAX_TABLE_BYTES:
            raise Unreadable(limits.TABLE_TOO_LARGE)
        stream.seek(0)
    with path.open("wb") as copy:
        while block := stream.read(limits.MIB):
            if (size := size + len(block)) > limits.MAX_TABLE_BYTES:
                raise Unreadable(limits.TABLE_TOO_LARGE)
            digest.update(block)
            copy.write(block)
    return RawFile(path, digest.hexdigest(), size)


def _in_workbook(
    sheets: Mapping[str, Sheet], is_header: HeaderTest, wanted: str | None
) -> Table | None:
    if wanted:
        by_name = {str(at): name for at, name in enumerate(sheets, 1)}
        by_name |= {fold(name): name for name in sheets}
        if fold(wanted) not in by_name:
            raise Unreadable(f"has no sheet {wanted!r}. Its sheets are {', '.join(sheets)}")
        return find_table([sheets[by_name[fold(wanted)]]], is_header)
    tables = {name: it for name, rows in sheets.items() if (it := find_table([rows], is_header))}
    if len(tables) > 1:
        names = ", ".join(map(repr, tables))
        raise Unreadable(f"has a table on each of the sheets {names}. Choose one with --sheet")
    return next(iter(tables.values()), None)
