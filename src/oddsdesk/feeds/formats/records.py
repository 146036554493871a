"""Reads JSON and Parquet records as rows of text, under a first row of their names."""

import codecs
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import ijson
import msgspec

from oddsdesk.feeds.formats.documents import check_nesting
from oddsdesk.feeds.formats.tables import HeaderTest, Sheet, TableRow
from oddsdesk.model.responses import Unreadable

PARQUET = b"PAR1"
_FETCHED_AT_ONCE = 2048
_MOST_NAMES = 2000
# Without `use_float`, an integer of thousands of digits crashes the parser's process.
_PARSING = {"multiple_values": True, "use_float": True}


def json_place(head: bytes, is_header: HeaderTest) -> str | None:
    """Return where the JSON that begins so has a table's records.

    They may be an array's items, a line each, or the items of an array under some key.
    """
    text = head.decode(json.detect_encoding(head), "ignore").encode()
    try:
        check_nesting(text)
    except Unreadable:
        return None
    places = {"item": None, "": None}
    with suppress(ijson.JSONError):
        for place, event, _ in ijson.parse(io.BytesIO(text), **_PARSING):
            if event == "start_array" and place and "." not in place:
                places[f"{place}.item"] = None
    for place in places:
        with suppress(ijson.JSONError):
            first = next(_items(io.BytesIO(text), place), None)
            if isinstance(first, dict) and is_header(list(flattened(first))):
                return place
    return None


def json_sheet(path: Path, place: str) -> Sheet:
    """Return the records as rows. A record's number stands for its line."""
    names: dict[str, None] = {}
    for record, _ in _json_records(path, place):  # Any record may be the first to have a name.
        names |= dict.fromkeys(record)
        if len(names) > _MOST_NAMES:
            raise Unreadable(f"has over {_MOST_NAMES:,} names of columns")

    def rows() -> Iterator[TableRow]:
        yield TableRow(0, list(names))
        for number, (record, share) in enumerate(_json_records(path, place), 1):
            yield TableRow(number, [record.get(name, "") for name in names], share)

    return rows


def parquet_sheet(path: Path) -> Sheet:
    return partial(_parquet_rows, path)


def flattened(record: Mapping[Any, Any], within: str = "") -> dict[str, str]:
    """Return a record's values as text, with `odds.home` for the `home` inside its `odds`."""
    cells: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells |= flattened(value, f"{within}{name}.")
        elif isinstance(value, list):
            cells[f"{within}{name}"] = msgspec.json.encode(value, enc_hook=str).decode()
        else:
            cells[f"{within}{name}"] = "" if value is None else str(value).strip()
    return cells


def _items(file: Any, place: str) -> Iterator[object]:
    yield from ijson.items(file, place, **_PARSING)


def _json_records(path: Path, place: str) -> Iterator[tuple[dict[str, str], float]]:
    size, number = path.stat().st_size, 0
    try:
        with path.open("rb") as file:
            for number, item in enumerate(_items(_as_utf_8(file), place), 1):
                if not isinstance(item, dict):
                    raise Unreadable(f"has something other than an object as record {number}")
                yield flattened(item), file.tell() / size
    except ijson.IncompleteJSONError as error:
        if "premature" in str(error):
            raise Unreadable("is cut off: its JSON does not end") from None
        cause = str(error).partition("\n")[0]
        raise Unreadable(f"cannot be read after record {number}: {cause}") from None
    except (ijson.JSONError, UnicodeError, RecursionError, ArithmeticError):
        raise Unreadable(f"cannot be read as JSON after record {number}") from None


def _as_utf_8(file: BinaryIO) -> object:
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    read = codecs.getreader(encoding)(file).read
    return file if encoding == "utf-8" else SimpleNamespace(read=lambda n: read(n, n).encode())


def _parquet_rows(path: Path) -> Iterator[TableRow]:
    import duckdb

    settings: dict[str, Any] = {"threads": 1, "enable_external_file_cache": False}
    try:
        with duckdb.connect(config=settings | {"autoinstall_known_extensions": False}) as database:
            database.execute("SET TimeZone = 'UTC'")
            database.read_parquet(str(path)).create_view("saved")
            (length,) = database.execute("SELECT count(*) FROM saved").fetchone() or (0,)
            columns = database.execute("DESCRIBE saved").fetchall()
            yield TableRow(0, [name for name, *_ in columns])
            texts = (_as_text(at, kind) for at, (_, kind, *_) in enumerate(columns, 1))
            found = database.execute(f"SELECT {', '.join(texts)} FROM saved")
            batches = iter(lambda: found.fetchmany(_FETCHED_AT_ONCE), [])
            for number, cells in enumerate(chain.from_iterable(batches), 1):
                yield TableRow(number, list(cells), number / length)
    except duckdb.Error:
        raise Unreadable("is a Parquet file that is damaged or cut off") from None


def _as_text(position: int, kind: str) -> str:
    value = f"to_json(#{position})" if kind.endswith("]") else f"#{position}"
    return f"coalesce(trim(CAST({value} AS VARCHAR)), '')"
