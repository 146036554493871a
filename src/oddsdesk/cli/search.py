"""Implements `oddsdesk search`."""

from typing import TYPE_CHECKING, Annotated, get_args

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.markets import Category, Combos, EventFilter, StatusOption, TimeOption, VenueName
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_footer, say
from oddsdesk.cli.render import table
from oddsdesk.cli.short_forms import Row
from oddsdesk.model.contracts import Sort

if TYPE_CHECKING:
    from oddsdesk.services.display import Display


def search(
    words: Annotated[list[str] | None, typer.Argument(help="Words, a ticker or a URL.")] = None,
    venue: VenueName = None,
    status: StatusOption = None,
    category: Category = None,
    event_id: EventFilter = None,
    closes_after: TimeOption = None,
    closes_before: TimeOption = None,
    ends_before: Annotated[
        str | None, typer.Option(help="By the expected result: a time, +6h or today.")
    ] = None,
    min_volume: Annotated[str | None, typer.Option(help="Traded since it opened.")] = None,
    sort: Annotated[str | None, typer.Option(help=f"{', '.join(get_args(Sort))}.")] = None,
    combos: Combos = False,
    limit: short.Limit = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """Search Kalshi and Polymarket. Short for: call search_markets"""
    options = dict(locals())
    options["query"] = " ".join(options.pop("words") or ())
    short.run_tool("search_markets", options, _print_markets)


def _print_markets(answer: Row, display: "Display") -> None:
    """Print a row of prices for each market, with its id under its title."""
    lines: list[dict[str, str]] = []
    for row in answer["data"]:
        lines += [_cells(row, display), {"market": f"  {row['market_id']}"}]
    say("\n".join(table(lines)) if lines else "No rows.")
    print_footer(answer, "--cursor ")


def _cells(row: Row, display: "Display") -> dict[str, str]:
    first, change = row["outcomes"][0], row.get("change_24h")
    notes = [
        "" if row["status"] == "open" else row["status"],
        "stale" * row["stale"],
        f"lacks {', '.join(row['lacks'])}" if row.get("lacks") else "",
    ]
    return {
        "market": " | ".join(dict.fromkeys(filter(None, (row["title"], row.get("label"))))),
        "side": first["name"],
        "bid": _price(first["bid"]),
        "ask": _price(first["ask"]),
        "paid": _price(first.get("payout")),
        "24h": _price(change, "+"),
        "volume": "" if row.get("volume") is None else f"{row['volume']:,.0f}",
        "ends": display.time(row.get("ends_at"), "%d %b %Y"),
        "age": short.age_cell(row),
        "notes": ", ".join(filter(None, notes)),
    }


def _price(dollars: float | None, sign: str = "") -> str:
    from oddsdesk.services.display import contract_price

    return "" if dollars is None else contract_price(dollars, f"{sign}.6f")
