"""Implements `oddsdesk edges`."""

from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_answer
from oddsdesk.cli.short_forms import Row

if TYPE_CHECKING:
    from oddsdesk.services.display import Display


def edges(
    sport: short.Sport = None,
    event_id: short.EventId = None,
    market_type: short.EveryType = None,
    sources: short.Sources = None,
    reference: Annotated[str | None, typer.Option(help="Default: sharp.")] = None,
    stake: short.Stake = None,
    min_edge_pct: Annotated[str | None, typer.Option(help="Default: 1. May be below 0.")] = None,
    min_odds: Annotated[str | None, typer.Option(help="Such as 1.5 or -200.")] = None,
    max_odds: Annotated[str | None, typer.Option(help="Such as 4 or +300.")] = None,
    starts_after: Annotated[str | None, typer.Option(help="A time, or +1h or tomorrow.")] = None,
    starts_before: short.StartsBefore = None,
    max_age_seconds: short.MaxAge = None,
    include_started: Annotated[bool, typer.Option("--include-started")] = False,
    include_suspect: Annotated[bool, typer.Option("--include-suspect")] = False,
    odds_format: short.Notation = None,
    as_of: short.AsOf = None,
    limit: short.Limit = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """Prices that beat the fair one, after fees. Short for: call find_edges"""
    short.run_tool("find_edges", locals(), print_edges)


def print_edges(answer: Row, display: "Display") -> None:
    short.print_noted_rows(
        [(_cells(r, display), short.game_line(r, display), _notes(r)) for r in answer["data"]]
    )
    found = "{total} price(s) found in {events_searched} game(s).".format(**answer["meta"])
    print_answer({**answer, "data": found}, "--cursor ")


def _cells(row: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.model.sources import source_title
    from oddsdesk.model.titles import bet_title

    reference = row["reference"]
    against = source_title(reference[0]) if len(reference) == 1 else f"{len(reference)} sources"
    return {
        "edge": f"{row['edge_pct']:+.1f}%",
        "bet": bet_title(row),
        "at": source_title(row["source"]),
        "odds": display.odds(row["odds"]),
        "fair": display.odds(row["fair_odds"]),
        "against": against,
        "age": short.age_cell(row),
    }


def _notes(row: Row) -> list[str]:
    notes = [caveat["text"] for caveat in row["caveats"]]
    if row["market_id"]:
        filled = f", where ${row['filled_stake']:,.2f} fills" if row["filled_stake"] else ""
        notes.insert(0, f"Buy {row['buy']} on {row['market_id']}{filled}.")
    return notes
