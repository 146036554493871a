"""Copies a whole store into another of either kind, and verifies the copy."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, Table, exists, select

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.research import RESEARCH_FOLDER
from oddsdesk.store.core.database import Database
from oddsdesk.store.core.objects import FolderObjects, Objects, side_by_side
from oddsdesk.store.core.sqlite import Sqlite
from oddsdesk.store.core.tables import metadata
from oddsdesk.store.markets.catalogue import Catalogue

_ROWS_AT_ONCE = 1000

RowBatch = Sequence[Row[*tuple[Any, ...]]]


def require_empty(database: Database) -> None:
    with database.transaction(write=False) as connection:
        _require_empty(connection, database)


def copy_rows(source: Connection, database: Database) -> dict[str, int]:
    """Copy every table in one transaction, and return how many rows each had."""
    with database.transaction(write=True) as target:
        _require_empty(target, database)
        counts = {t.name: _copy_table(t, source, target) for t in metadata.sorted_tables}
        database.adopt_rows(target)
        Catalogue(target).index_again()
    return counts


def copy_to_file(database: Database, path: Path) -> None:
    """Copy one consistent state to a SQLite file while others read and write."""
    if isinstance(database, Sqlite):
        database.copy_to(path)
        return
    with closing(Sqlite(path)) as copy, database.transaction(write=False) as source:
        copy_rows(source, copy)


def copy_objects(source: Objects, target: Objects, *, skip_unreadable: bool = False) -> int:
    """Copy every object, read it back, and return the count. Existing ones are only compared.

    `skip_unreadable` passes over a file that the disk cannot read, so that the rest is saved.
    """
    copy = partial(_copy_object, source, target, skip_unreadable=skip_unreadable)
    # The research tables are derived, and are made again when they are next queried.
    keys = (key for key in source.list() if not key.startswith(f"{RESEARCH_FOLDER}/"))
    return sum(side_by_side(copy, keys))


def _require_empty(connection: Connection, database: Database) -> None:
    for table in metadata.sorted_tables:
        if connection.scalar(select(exists().select_from(table))):
            raise Refusal(
                "invalid_argument",
                f"{database.address} is not empty: {table.name} has rows. Name a new database, or "
                "pass --objects-only if the rows have moved already.",
            )


def _copy_table(table: Table, source: Connection, target: Connection) -> int:
    count = digest = 0
    for rows in _read(table, source):
        _refuse_nul(table, rows)
        target.execute(table.insert(), [row._asdict() for row in rows])
        count, digest = count + len(rows), digest + _digest(rows)
    if sum(map(_digest, _read(table, target))) != digest:
        raise Refusal("internal", f"The copy of {table.name} differs, so no row was kept.")
    return count


def _read(table: Table, connection: Connection) -> Iterator[RowBatch]:
    """Yield a table's rows in key order, the only order in which the audit log takes them."""
    ordered = select(table).order_by(*table.primary_key)
    with connection.execute(ordered.execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        yield from result.partitions()


def _digest(rows: RowBatch) -> int:
    """Hash rows regardless of their order. Adding 0.0 drops a zero's sign, as SQLite does."""
    plain = ([value + 0.0 if isinstance(value, float) else value for value in row] for row in rows)
    return sum(int.from_bytes(hashlib.sha256(msgspec.msgpack.encode(r)).digest()) for r in plain)


def _refuse_nul(table: Table, rows: RowBatch) -> None:
    for row in rows:
        for name, value in zip(row._fields, row, strict=True):
            if isinstance(value, str) and "\0" in value:
                raise Refusal(
                    "invalid_argument",
                    f"{table.name}.{name} holds a NUL character, which PostgreSQL cannot store, "
                    "so no row was copied. Take it out with `sqlite3`, and run this again.",
                )


def _copy_object(source: Objects, target: Objects, key: str, *, skip_unreadable: bool) -> bool:
    try:
        content = source.get(key)
    except Refusal:
        if skip_unreadable and isinstance(source, FolderObjects):
            return False
        raise
    if content is None:
        return False  # It was pruned since it was listed.
    if not target.has(key):
        target.put(key, content)
    if target.get(key) != content:
        raise Refusal(
            "invalid_argument",
            f"{target.address(key)} differs from {source.address(key)}. Remove the wrong one.",
        )
    return True
