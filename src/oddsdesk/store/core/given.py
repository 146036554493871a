"""Passes rows to a statement as one parameter, so that it serves any number of keys."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    FunctionElement,
    Subquery,
    Text,
    bindparam,
    cast,
    literal_column,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from oddsdesk.store.core.rows import as_json


class _Rows(FunctionElement[Any]):
    inherit_cache = True


class _Cell(FunctionElement[Any]):
    inherit_cache = True


_SQL = {
    "sqlite": {_Rows: "json_each({})", _Cell: "json_extract(value, '$[{}]')"},
    "postgresql": {_Rows: "json_array_elements(CAST({} AS json))", _Cell: "value ->> {}"},
}


@compiles(_Rows)
@compiles(_Cell)
def _compile(element: _Rows | _Cell, compiler: SQLCompiler, **options: Any) -> str:
    argument = compiler.process(element.clauses, **options)
    return _SQL.get(compiler.dialect.name, _SQL["sqlite"])[type(element)].format(argument)


def given_table(**columns: type[str | int]) -> Subquery:
    """Return a table with these columns, whose rows `given` supplies at each execution."""
    cells = (
        cast(_Cell(literal_column(str(at))), Text if kind is str else BigInteger).label(name)
        for at, (name, kind) in enumerate(columns.items())
    )
    return select(*cells).select_from(_Rows(bindparam("given")).alias("element")).subquery("given")


def is_given(column: ColumnElement[str]) -> ColumnElement[bool]:
    """Return the condition that a column holds one of the keys that `given` supplies."""
    return column.in_(select(given_table(key=str)))


def given(rows: Iterable[str | tuple[str | int, ...]]) -> dict[str, str]:
    """Return the parameter that fills a statement's given table. A key is a row of one cell."""
    return {"given": as_json([[row] if isinstance(row, str) else row for row in rows])}
