"""Defines the columns of flat tables, as they are exported and queried."""

from typing import Literal, NamedTuple

ColumnKind = Literal["text", "time", "number", "count", "flag"]

RESEARCH_FOLDER = "research"
SQL_TYPES: dict[ColumnKind, str] = {
    "text": "VARCHAR",
    "time": "TIMESTAMPTZ",
    "number": "DOUBLE",
    "count": "BIGINT",
    "flag": "BOOLEAN",
}


class Column(NamedTuple):
    name: str
    kind: ColumnKind
    meaning: str = ""


def sql_text(value: object) -> str:
    """Return a value as an SQL string. Binding it instead would make DuckDB import pandas."""
    return "'{}'".format(str(value).replace("'", "''"))
