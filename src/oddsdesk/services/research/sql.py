"""`run_sql` answers one SELECT over the research tables."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.disk import scratch_folder
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.services.answers import Answer, Arguments
from oddsdesk.services.context import Context
from oddsdesk.services.research.derivation import Derivation
from oddsdesk.services.research.game_tables import EventsTable, FairPricesTable, QuotesTable
from oddsdesk.services.research.mention_table import MentionsTable
from oddsdesk.services.research.own_bets import BETS, declared, write_bets
from oddsdesk.services.research.sandbox import Bounds, QueryTable, run_query
from oddsdesk.services.research.upkeep import CurrentTable, current_table
from oddsdesk.services.research.venue_tables import ContractPricesTable, ContractsTable, TradesTable
from oddsdesk.services.worker import BackgroundJob

MAX_ROWS = 1000
_USUAL_ROWS, _USUAL_BYTES, _MOST_BYTES = 200, 8500, 110_000
_KEEP_CURRENT_SECONDS = 60

TABLES: Mapping[str, Derivation] = {
    table.name: table
    for table in (
        EventsTable(),
        QuotesTable(),
        FairPricesTable(),
        ContractsTable(),
        ContractPricesTable(),
        TradesTable(),
        MentionsTable(),
    )
}


class SqlQuery(Arguments):
    sql: str | None = Field(None, max_length=20_000, description="One DuckDB SELECT.")
    limit: int | None = Field(None, ge=1, le=MAX_ROWS, description="Default: what fits in 9 KB.")


class SqlRows(TypedDict):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


class WholeResult(NamedTuple):
    """Asks for every row, in a Parquet file."""

    out: Path
    is_timed: bool = True


def run_sql(context: Context, query: SqlQuery) -> Answer[SqlRows]:
    return answer_sql(context, query, None)


def answer_sql(context: Context, query: SqlQuery, whole: WholeResult | None) -> Answer[SqlRows]:
    if query.sql is None:
        return Answer(described_tables(), context.clock())
    words = set(re.findall(r"\w+", query.sql.lower()))
    held = {name: current_table(context, TABLES[name]) for name in TABLES if name in words}
    tables = {
        name: QueryTable(table.columns, held[name].paths if name in held else ())
        for name, table in TABLES.items()
    }
    bounds = Bounds(
        rows=query.limit or _USUAL_ROWS,
        answer_bytes=_MOST_BYTES if query.limit else _USUAL_BYTES,
        seconds=inf if whole and not whole.is_timed else context.settings.sql_seconds,
        out=whole.out if whole else None,
    )
    with scratch_folder() if BETS in words else nullcontext() as folder:
        if folder:
            held[BETS] = CurrentTable([path := folder / "bets.parquet"], write_bets(context, path))
        tables[BETS] = QueryTable(declared()[1], held[BETS].paths if folder else ())
        result = run_query(context, query.sql, tables, bounds)
    if result.truncated and not result.rows and not whole:
        raise Refusal("output_too_large", "The first row alone is too large. Select less of it.")
    missing = [
        Missing(what=name, why="This table is empty: nothing of its kind is held that you may see.")
        for name, table in held.items()
        if not table.rows
    ]
    if result.truncated:
        why = f"Aggregate, raise limit as far as {MAX_ROWS:,}, or use ORDER BY with OFFSET."
        missing.append(Missing(what="further rows", why=why))
    data = SqlRows(columns=result.columns, rows=result.rows, truncated=result.truncated)
    meta = {"table_rows": {name: table.rows for name, table in held.items()}}
    return Answer(data, context.clock(), missing, meta=meta)


def research_job(context: Context) -> BackgroundJob:
    """Return a server's job that keeps each table current, once it has first been queried."""

    def step() -> None:
        for table in TABLES.values():
            if context.store.research_files(table.name).manifest().basis:
                current_table(context, table)

    return BackgroundJob("research tables", step, rest_seconds=_KEEP_CURRENT_SECONDS)


def described_tables() -> SqlRows:
    rows: list[list[Any]] = []
    for name, table in TABLES.items():
        rows.append([name, None, None, table.declared["about"]])
        rows += ([name, *column] for column in table.columns)
    about, columns = declared()
    rows += [[BETS, None, None, about], *([BETS, *column] for column in columns)]
    return SqlRows(columns=["table", "column", "kind", "meaning"], rows=rows, truncated=False)
