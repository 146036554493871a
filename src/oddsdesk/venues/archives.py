"""Reads the chosen markets out of a public archive's file, a few thousand rows at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from oddsdesk.disk import scratch_folder
from oddsdesk.feeds.formats.documents import Document
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import Contract, Venue
from oddsdesk.model.research import sql_text
from oddsdesk.model.responses import BadRow, ParsedResponse, Unreadable, VenueFacts
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import ContractTrade, Trades

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_MARKETS_UNASKED = 200
_ROWS_AT_ONCE = 5000
_MEMORY = "128MB"

Row = dict[str, Any]


class Choice(NamedTuple):
    """The markets that the user asked for. With no keys, all of a small file's are read."""

    path: Path
    keys: Sequence[str]
    contracts: Sequence[Contract]
    """The listings that are held of them."""
    constants: Mapping[str, str]

    def beside(self, name: str, *patterns: str) -> str:
        """Return SQL that reads another of the archive's tables, named by --set or found nearby."""
        stated = Path(self.constants[name]).expanduser() if name in self.constants else None
        if stated:
            found = sorted(stated.glob("*.parquet")) if stated.is_dir() else [stated]
        else:
            folders = self.path.resolve().parents[:2]
            nearby = (sorted(folder.glob(it)) for folder in folders for it in patterns)
            found = next(filter(None, nearby), [])
        if not found or not all(map(Path.is_file, found)):
            raise Unreadable(f"needs its archive's table of {name}. Add --set {name}=PATH")
        return reading(found)

    def among(self, column: str) -> str:
        return f"{column} IN ({', '.join(map(sql_text, self.keys))})" if self.keys else "true"


class Archive(NamedTuple):
    """One kind of file. Its query reads the view `saved`, and gives `key` and `at` among the rest.

    Without `response` or `frames`, the rows are trades in `ContractTrade`'s fields.
    """

    title: str
    venue: Venue
    columns: set[str]
    query: Callable[[Choice], str]
    response: Callable[[list[Row]], object] | None = None
    """Rewrites listings as the venue would send them."""
    frames: Callable[[Iterator[Row]], Iterator[tuple[Instant, object]]] | None = None
    """Rewrites events as the frames of the venue's stream."""


def reading(paths: Sequence[Path]) -> str:
    with paths[0].open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
    listed = ", ".join(map(sql_text, paths))
    if is_parquet:
        return f"read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
    return f"read_csv([{listed}], all_varchar = true, hive_partitioning = false)"


def instant(column: str) -> str:
    return f"epoch_ms(CAST({column} AS TIMESTAMPTZ))"


def archive_in(path: Path, head: bytes, archives: Sequence[Archive]) -> Archive | None:
    """Return the archive whose columns a Parquet or CSV file has."""
    if head.startswith(b"PAR1"):
        with _opened(path) as database:
            names = {name.lower() for name, *_ in database.execute("DESCRIBE saved").fetchall()}
    else:
        header = head.partition(b"\n")[0].decode("utf-8-sig", "replace").lower()
        names = {name.strip('"\r ') for name in header.replace(";", ",").split(",")}
    return next((each for each in archives if each.columns <= names), None)


def rows_in(archive: Archive, choice: Choice) -> Iterator[list[Row]]:
    """Yield the chosen rows in batches: events by their time, and the rest market by market."""
    with _opened(choice.path) as database:
        query = archive.query(choice)
        if not (choice.keys or archive.response):
            _require_few_markets(database, query)
        order = '"at", place' if archive.frames else 'key, "at"'
        found = database.execute(f"FROM ({query}) ORDER BY {order}")
        names, count = [each[0] for each in found.description], 0
        while rows := found.fetchmany(_ROWS_AT_ONCE):
            count += len(rows)
            yield [dict(zip(names, row, strict=True)) for row in rows]
    if not count:
        raise Unreadable(
            f"is of {archive.title}, and has no rows of the markets that were asked for"
        )


def document_of(archive: Archive, rows: list[Row], now: Instant) -> Document:
    """Return listings as a saved response, which counts from when the last of them was fetched."""
    at = max(row["at"] or now for row in rows)
    body = msgspec.json.encode(archive.response and archive.response(rows))
    return Document(b'{"captured_at":%d,"response":%b}' % (at, body), body, 1, at)


def trades_of(archive: Archive, rows: list[Row], line: int) -> ParsedResponse:
    """Return trades as a capture of the rows that were kept, which name no trader."""
    by_market: dict[str, list[ContractTrade]] = {}
    facts = VenueFacts()
    for number, row in enumerate(rows, line):
        fields = [row[name] for name in ("at", "price", "size", "taker_bought")]
        if None in (row["key"], *fields) or not (0 <= row["price"] <= ONE and row["size"] > 0):
            facts.bad_rows.append(BadRow(number, "it lacks a market, time, price, size or side"))
        else:
            trade = ContractTrade(*fields, row["trade_id"])  # type: ignore[call-arg]
            by_market.setdefault(f"{archive.venue}:{row['key']}", []).append(trade)
    facts.records += (Trades(key, trades) for key, trades in by_market.items())
    last = max((trade.at for trade in chain(*by_market.values())), default=0)
    raw = msgspec.json.encode({"archive": archive.title, "rows": rows})
    return ParsedResponse(raw, archive.venue, last, line, venue=facts, bad_rows=facts.bad_rows)


def _require_few_markets(database: "DuckDBPyConnection", query: str) -> None:
    counted = f"SELECT key, count(*) OVER () FROM ({query}) GROUP BY key ORDER BY count(*) DESC"
    busiest = database.execute(f"{counted} LIMIT 3").fetchall()
    if busiest and busiest[0][1] > MOST_MARKETS_UNASKED:
        raise Unreadable(
            f"has {busiest[0][1]:,} markets. Choose some with --market-id, which may be repeated. "
            f"The busiest are {', '.join(str(key) for key, _ in busiest)}"
        )


@contextmanager
def _opened(path: Path) -> Iterator["DuckDBPyConnection"]:
    import duckdb

    off = dict.fromkeys(("enable_external_file_cache", "autoinstall_known_extensions"), False)
    settings: dict[str, Any] = {"threads": 1, "memory_limit": _MEMORY, **off}
    try:
        with (
            scratch_folder() as folder,
            duckdb.connect(config=settings | {"temp_directory": str(folder)}) as database,
        ):
            database.execute(f"SET TimeZone = 'UTC'; CREATE VIEW saved AS FROM {reading([path])}")
            yield database
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0][:200]
        raise Unreadable(f"is damaged or cut off, and cannot be read ({cause})") from None
