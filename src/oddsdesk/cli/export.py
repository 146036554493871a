"""Implements `oddsdesk export`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsdesk.cli import bets, markets, sql
from oddsdesk.cli.options import JsonFlag, checked
from oddsdesk.cli.output import open_context, print_done, progress_bar

app = typer.Typer(help="Write stored data as CSV or Parquet.", no_args_is_help=True)
app.command("quotes", short_help="A row a price at a book.")(sql.export_quotes)
app.command("bets")(bets.export_bets)
app.command("markets")(markets.export_markets)
app.command("history")(markets.export_history)
app.command("trades", short_help="A row a trade in a prediction market.")(markets.export_trades)


@app.command("fair-prices", short_help="A row an outcome, with its fair probability and result.")
def fair_prices(
    out: Annotated[Path, typer.Option(help="A name that ends in .csv or .parquet.")],
    market_type: Annotated[
        str | None, typer.Option(help="h2h (default), another type, or all.")
    ] = None,
    devig: Annotated[
        str | None,
        typer.Option(help="power (default), multiplicative, additive, shin or odds_ratio."),
    ] = None,
    sport: Annotated[str | None, typer.Option(help="Only this sport.")] = None,
    reference: Annotated[str | None, typer.Option(help="Who votes, separated by commas.")] = None,
    main_line: Annotated[
        bool, typer.Option("--main-line", help="Only the most quoted line.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """A row an outcome: its closing (or latest) fair probability, and how it came out."""
    from oddsdesk.services.odds.export import ExportOptions, export_fair_prices

    given = {
        "market_type": market_type,
        "devig": devig,
        "sport": sport,
        "reference": reference,
        "main_line": main_line,
    }
    options = checked(ExportOptions, given)
    with open_context(as_json) as context, progress_bar(out.name) as progress:
        report = export_fair_prices(context, out, options, progress)
    text = f"Wrote {report['rows']:,} rows for {report['events']:,} events to {out}."
    if lacking := report["events_without_fair_price"]:
        text += f" {lacking:,} other events have no fair price for this market."
    if report["suspect_count"]:
        text += f" Kept out as suspect: {report['suspect_count']:,}. --json names the quotes."
    print_done(report, as_json, text)
