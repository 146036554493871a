"""What the groups of queries share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection, Table
from sqlalchemy.dialects import sqlite

END_OF_TIME = 2**62
_VARIABLES_A_STATEMENT = 500

T = TypeVar("T")


@dataclass(slots=True)
class Queries:
    connection: Connection

    def _insert(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(table.insert(), rows)

    def _insert_new(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Rows whose key is there already are passed over."""
        if rows:
            self.connection.execute(sqlite.insert(table).on_conflict_do_nothing(), rows)

    def _upsert(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """A row whose key is there already replaces the columns that it names."""
        if rows:
            insert = sqlite.insert(table)
            named = {n: insert.excluded[n] for n in rows[0] if not table.c[n].primary_key}
            self.connection.execute(
                insert.on_conflict_do_update(table.primary_key.columns, set_=named), rows
            )


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def in_chunks(items: Iterable[T], size: int = _VARIABLES_A_STATEMENT) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
