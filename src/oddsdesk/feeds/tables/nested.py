"""Gives each record in a cell a row of its own, as where one cell lists every book's odds."""

import ast
from collections.abc import Iterator
from itertools import islice

import msgspec

from oddsdesk.feeds.formats.documents import check_nesting
from oddsdesk.feeds.formats.records import flattened
from oddsdesk.feeds.formats.tables import Table, TableRow
from oddsdesk.feeds.tables.names import fields_named, price_name
from oddsdesk.model.responses import Unreadable

_OF_ANY_LEVEL = ("key", "title", "name", "id")
_ROWS_SAMPLED = 200
_LONGEST_LITERAL = 131_072


def unnested(table: Table) -> Table:
    """Return the table with its lists of prices spread out. Other lists stay as they are."""
    names: dict[int, dict[str, None]] = {}
    for row in islice(table.rows(), _ROWS_SAMPLED):
        for at, cell in enumerate(row.cells[: len(table.header)]):
            for record in (
                _records(cell, row.line, table.header[at]) if cell.startswith("[{") else ()
            ):
                names.setdefault(at, {}).update(dict.fromkeys(record))
    nested = [at for at, its in names.items() if any(map(price_name, its))]
    if not nested:
        return table
    outer = [at for at in range(len(table.header)) if at not in nested]
    inner = list(dict.fromkeys(name for at in nested for name in names[at]))
    # Where nothing else names the market, the column that holds the list does.
    named = [name for name in (*inner, *table.header) if "market_type" in fields_named(name)]
    market = named[0] if named else "market"
    inner += [] if named else [market]

    def rows() -> Iterator[TableRow]:
        for row in table.rows():
            if len(row.cells) > len(table.header):
                yield row._replace(cells=[*row.cells, *inner])
                continue
            shared = [row.cells[at] for at in outer]
            records = [
                {market: table.header[at].removesuffix("_market")} | record
                for at in nested
                for record in _records(row.cells[at], row.line, table.header[at])
            ]
            for record in records or [{}]:
                yield row._replace(cells=[*shared, *(record.get(name, "") for name in inner)])

    return Table([*(table.header[at] for at in outer), *inner], rows)


def _records(cell: str, line: int, name: str) -> list[dict[str, str]]:
    """Read a list that is written as JSON, or as Python prints one."""
    if not cell.startswith("["):
        return []
    check_nesting(cell.encode())
    try:
        is_python = cell.startswith("[{'") and len(cell) <= _LONGEST_LITERAL
        items = ast.literal_eval(cell) if is_python else msgspec.json.decode(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise Unreadable(f"has a list in line {line} that is neither JSON nor Python's") from None
    return list(_spread(items, name, is_inner=False))


def _spread(items: list[object], name: str, *, is_inner: bool) -> Iterator[dict[str, str]]:
    """Yield a record for each innermost item, as for books that list markets that list outcomes.

    A `key` or a `name` then says whose it is.
    """
    for item in (each for each in items if isinstance(each, dict)):
        lists = {
            k: v for k, v in item.items() if v and isinstance(v, list) and isinstance(v[0], dict)
        }
        own = flattened({key: value for key, value in item.items() if key not in lists})
        if lists or is_inner:
            own = {f"{name}.{k}" if k in _OF_ANY_LEVEL else k: v for k, v in own.items()}
        inner = [it for key, its in lists.items() for it in _spread(its, str(key), is_inner=True)]
        yield from (own | record for record in inner or [{}])
