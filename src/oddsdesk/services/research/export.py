"""Writes the whole result of a query to a file, as `export quotes` and `sql --out` do."""

from pathlib import Path

from typing_extensions import TypedDict

from oddsdesk.disk import scratch_folder
from oddsdesk.model.markets import market_key
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.research import sql_text
from oddsdesk.model.sources import source_key
from oddsdesk.model.time import rfc3339
from oddsdesk.outlets.tables import convert_table, require_table_name
from oddsdesk.services.answers import Arguments, Names, Text, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import HOW_TO_FILL, find_event, find_sport
from oddsdesk.services.research.sql import SqlQuery, WholeResult, answer_sql


class QuoteFilters(Arguments):
    sport: Text | None = None
    event_id: Text | None = None
    market_type: Text | None = None
    sources: Names | None = None
    start: Time | None = None
    end: Time | None = None
    closes: bool = False


class Written(TypedDict):
    file: str
    rows: int


def export_query(context: Context, sql: str, out: Path) -> Written:
    context.require_output_path(out)
    require_table_name(out)
    with scratch_folder() as folder:
        whole = WholeResult(folder / "result.parquet", is_timed=False)
        answer_sql(context, SqlQuery.of({"sql": sql, "limit": 1}), whole)
        return Written(file=str(out), rows=convert_table(whole.out, out))


def export_quotes(context: Context, out: Path, filters: QuoteFilters) -> Written:
    now = context.clock()
    with context.store.read() as db:
        if not db.events.any():
            raise Refusal("not_found", HOW_TO_FILL)
        equal = {
            "sport": filters.sport and find_sport(db, filters.sport, now),
            "event_id": filters.event_id and find_event(db, filters.event_id, now).event_id,
            "market_type": filters.market_type and market_key(filters.market_type),
        }
    conditions = [f"{name} = {sql_text(value)}" for name, value in equal.items() if value]
    if filters.sources:
        keys = (sql_text(source_key(each)) for each in filters.sources)
        conditions.append(f"source IN ({', '.join(keys)})")
    for sign, bound in ((">=", filters.start), ("<=", filters.end)):
        conditions += [] if bound is None else [f"starts_at {sign} {sql_text(rfc3339(bound))}"]
    conditions.append("is_close" if filters.closes else "true")
    return export_query(context, f"FROM quotes WHERE {' AND '.join(conditions)}", out)
