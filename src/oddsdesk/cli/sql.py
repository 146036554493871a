"""Implements `oddsdesk sql` and `oddsdesk export quotes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag, checked
from oddsdesk.cli.output import open_context, print_done, print_missing, progress_bar, say
from oddsdesk.cli.render import table

if TYPE_CHECKING:
    from oddsdesk.services.display import Display

_A_TABLE = "A name that ends in .csv or .parquet."


def sql(
    query: Annotated[str | None, typer.Argument(help="With none, the tables are listed.")] = None,
    out: Annotated[Path | None, typer.Option(help=f"Write every row. {_A_TABLE}")] = None,
    limit: Annotated[int, typer.Option(help="How many rows to show.")] = 100,
    as_json: JsonFlag = False,
) -> None:
    """Run a SELECT over the research tables. Short for: call run_sql"""
    if out is None:
        short.run_tool("run_sql", {"sql": query, "limit": limit, "as_json": as_json}, _print_rows)
        return
    if not query:
        raise typer.BadParameter("needs a query", param_hint="--out")
    from oddsdesk.services.research.export import export_query

    with open_context(as_json) as context, progress_bar(out.name) as progress:
        written = export_query(context.reporting_to(progress), query, out)
    print_done(written, as_json, f"Wrote {written['rows']:,} rows to {out}.")


def _print_rows(answer: short.Row, display: "Display") -> None:
    names, rows = answer["data"]["columns"], answer["data"]["rows"]
    apart = [name + " " * names[:at].count(name) for at, name in enumerate(names)]
    cells = [["NULL" if cell is None else cell for cell in row] for row in rows]
    shown = cells if "table_rows" in answer["meta"] else rows
    say(
        "\n".join(table([dict(zip(apart, row, strict=True)) for row in shown]))
        if rows
        else "No rows."
    )
    print_missing(answer, stderr=False)


def export_quotes(
    out: Annotated[Path, typer.Option(help=_A_TABLE)],
    sport: short.Sport = None,
    event_id: short.EventId = None,
    market_type: short.EveryType = None,
    sources: Annotated[str | None, typer.Option(help="Separated by commas.")] = None,
    start: Annotated[str | None, typer.Option(help="Games that start from then.")] = None,
    end: Annotated[str | None, typer.Option(help="Games that start by then.")] = None,
    closes: Annotated[bool, typer.Option("--closes", help="Only closing prices.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """A row a book's price, with its time, whether it is the close, and its result."""
    given = {name: value for name, value in locals().items() if name not in ("out", "as_json")}
    from oddsdesk.services.research import export

    filters = checked(export.QuoteFilters, given)
    with open_context(as_json) as context, progress_bar(out.name) as progress:
        written = export.export_quotes(context.reporting_to(progress), out, filters)
    print_done(written, as_json, f"Wrote {written['rows']:,} prices to {out}.")
