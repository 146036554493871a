"""Implements `oddsdesk edges`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_answer, say, show
from oddsdesk.cli.render import table

if TYPE_CHECKING:
    from oddsdesk.services.display import Display

Row = Mapping[str, Any]


def edges(
    sport: Annotated[str | None, typer.Option(help="Such as NFL.")] = None,
    event_id: Annotated[str | None, typer.Option(help="From: call list_events")] = None,
    market_type: Annotated[str | None, typer.Option(help="Default: all.")] = None,
    sources: Annotated[str | None, typer.Option(help="Where you can bet, or all.")] = None,
    reference: Annotated[str | None, typer.Option(help="Default: sharp.")] = None,
    stake: Annotated[str | None, typer.Option(help="Dollars, fees included. Default: 100.")] = None,
    min_edge_pct: Annotated[str | None, typer.Option(help="Default: 1. May be below 0.")] = None,
    min_odds: Annotated[str | None, typer.Option(help="Such as 1.5 or -200.")] = None,
    max_odds: Annotated[str | None, typer.Option(help="Such as 4 or +300.")] = None,
    starts_after: Annotated[str | None, typer.Option(help="A time, or +1h or tomorrow.")] = None,
    starts_before: Annotated[str | None, typer.Option(help="A time, or +6h or today.")] = None,
    max_age_seconds: Annotated[str | None, typer.Option(help="Default: 900.")] = None,
    include_started: Annotated[bool, typer.Option("--include-started")] = False,
    include_suspect: Annotated[bool, typer.Option("--include-suspect")] = False,
    odds_format: Annotated[str | None, typer.Option(help="american or fractional.")] = None,
    as_of: Annotated[str | None, typer.Option(help="A time, or -2h.")] = None,
    limit: Annotated[str | None, typer.Option(help="How many to show.")] = None,
    cursor: Annotated[str | None, typer.Option(help="From the last page.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Prices that beat the fair one, after fees. Short for: call find_edges"""
    given = {name: value for name, value in locals().items() if value and name != "as_json"}
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of
    from oddsdesk.services.display import display_for

    with open_context(as_json) as context:
        answer = (remote_of(context) or Pipeline(context)).call("find_edges", given)
        if as_json or not answer["ok"]:
            show(answer, as_json)
        else:
            notation = given.get("odds_format", "").strip().lower()
            print_edges(answer, display_for(context, notation or None))


def print_edges(answer: Row, display: "Display") -> None:
    """Print the edges as a table, and under it each note once, by its number."""
    from oddsdesk.services.display import game_title

    notes: dict[str, int] = {}
    rows = []
    for row in answer["data"]:
        numbers = [notes.setdefault(text, len(notes) + 1) for text in _notes(row)]
        rows.append(_cells(row, display) | {"notes": ",".join(map(str, numbers))})
        rows.append(
            {"bet": f"  {game_title(row)}, {display.time(row['starts_at'], '%a %H:%M %Z')}"}
        )
    if rows:
        say("\n".join([*table(rows), *(f"[{number}] {text}" for text, number in notes.items())]))
    found = "{total} price(s) found in {events_searched} game(s).".format(**answer["meta"])
    print_answer({**answer, "data": found}, "--cursor ")


def _cells(row: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.services.display import bet_title, source_title

    reference = row["reference"]
    against = source_title(reference[0]) if len(reference) == 1 else f"{len(reference)} sources"
    return {
        "edge": f"{row['edge_pct']:+.1f}%",
        "bet": bet_title(row),
        "at": source_title(row["source"]),
        "odds": display.odds(row["odds"]),
        "fair": display.odds(row["fair_odds"]),
        "against": against,
        "age": "" if row["age_seconds"] is None else f"{row['age_seconds']}s",
    }


def _notes(row: Row) -> list[str]:
    notes = [caveat["text"] for caveat in row["caveats"]]
    if row["market_id"]:
        filled = f", where ${row['filled_stake']:,.2f} fills" if row["filled_stake"] else ""
        notes.insert(0, f"Buy {row['buy']} on {row['market_id']}{filled}.")
    return notes
