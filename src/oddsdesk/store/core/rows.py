"""Provides the base classes and insert functions that every group of queries uses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, Executable, Table, and_, func, literal, or_
from sqlalchemy.dialects import sqlite

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

END_OF_TIME = 2**62
_INSIDE_A_WORD = 5
"""A shorter word is found only at the start of one, since KC is inside OKC."""
_VARIABLES_A_STATEMENT = 500

T = TypeVar("T")


@dataclass(slots=True)
class Queries:
    connection: Connection

    def _text(self, found: Executable) -> str | None:
        text: str | None = self.connection.scalar(found)
        return text

    def _insert(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(table.insert(), rows)

    def _insert_new(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Insert rows, skipping any whose key already exists."""
        if rows:
            self.connection.execute(
                insert_for(self.connection, table).on_conflict_do_nothing(), rows
            )

    def _upsert(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Insert rows, updating the given columns of any whose key already exists."""
        if rows:
            self.connection.execute(_upsert(self.connection.dialect.name, table, *rows[0]), rows)


@dataclass(slots=True)
class OwnQueries(Queries):
    """Queries that see and change the rows of one namespace alone."""

    namespace: str


def insert_for(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    return _insert(connection.dialect.name, table)


def _insert(dialect: str, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """Return an insert with ON CONFLICT, which SQLAlchemy offers separately for each dialect."""
    if dialect == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


@cache  # Building it takes longer than running it.
def _upsert(dialect: str, table: Table, *columns: str) -> Executable:
    insert = _insert(dialect, table)
    named = {name: insert.excluded[name] for name in columns if not table.c[name].primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key.columns, set_=named)


def has_each(text: ColumnElement[str], terms: Iterable[Iterable[str]]) -> list[ColumnElement[bool]]:
    """Return the conditions that a text has every word of some spelling of each term."""
    spaced = literal(" ").concat(func.replace(text, "_", " "))

    def has(spelling: str) -> ColumnElement[bool]:
        starts = (f" {word}" if len(word) < _INSIDE_A_WORD else word for word in spelling.split())
        return and_(*(spaced.contains(start, autoescape=True) for start in starts))

    return [or_(*map(has, spellings)) for spellings in terms]


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def in_chunks(items: Iterable[T], size: int = _VARIABLES_A_STATEMENT) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
