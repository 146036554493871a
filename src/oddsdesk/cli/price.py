"""Implements `oddsdesk price`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_footer, say
from oddsdesk.cli.short_forms import Row

if TYPE_CHECKING:
    from oddsdesk.services.display import Display


def price(
    bets: Annotated[
        list[str],
        typer.Argument(
            metavar="BET...",
            help='"Chiefs", "Chiefs -3" or "Chiefs: over 47.5". Several make a parlay.',
        ),
    ],
    odds: Annotated[str | None, typer.Option(help="What you are offered: 2.5 or +150.")] = None,
    source: Annotated[str | None, typer.Option(help="Who offers that.")] = None,
    promo: Annotated[str | None, typer.Option(help="free_bet, boost=25, or boost.")] = None,
    event_id: short.EventId = None,
    market_type: Annotated[str | None, typer.Option(help="For a prop or a period.")] = None,
    subject: Annotated[str | None, typer.Option(help="A prop's player.")] = None,
    reference: Annotated[str | None, typer.Option(help="Default: sharp.")] = None,
    sources: short.Sources = None,
    stake: short.Stake = None,
    odds_format: short.Notation = None,
    as_of: short.AsOf = None,
    as_json: JsonFlag = False,
) -> None:
    """The fair price of a bet or a parlay. Short for: call price_bet"""
    options = dict(locals())
    shared = {name: options.pop(name) for name in ("market_type", "subject")}
    legs = [_leg(text) | shared for text in options.pop("bets")]
    short.run_tool("price_bet", options | {"legs": legs}, print_price)


def _leg(text: str) -> dict[str, str | None]:
    game, _, outcome = text.rpartition(":")
    if ":" in game or not outcome.strip():
        raise typer.BadParameter('write a bet as "Chiefs", "Chiefs -3" or "Chiefs: over 47.5"')
    return {"game": game.strip() or None, "outcome": outcome.strip()}


def print_price(answer: Row, display: "Display") -> None:
    slip = answer["data"]
    short.print_noted_rows(
        [(_cells(leg, display), short.game_line(leg, display), []) for leg in slip["legs"]]
    )
    say("\n".join(_sentences(slip, display)))
    print_footer(answer)


def _cells(leg: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.model.sources import source_title
    from oddsdesk.model.titles import bet_title

    best = leg["best_odds"]
    return {
        "bet": bet_title(leg),
        "chance": f"{leg['probability']:.1%}",
        "fair": display.odds(leg["fair_odds"]),
        "basis": leg["basis"],
        "best": f"{display.odds(best)} at {source_title(leg['best_source'])}" if best else "",
    }


def _sentences(slip: Row, display: "Display") -> Iterator[str]:
    from oddsdesk.model.sources import source_title

    push = f" A push has a chance of {chance:.1%}." if (chance := slip["push_probability"]) else ""
    yield f"Fair odds are {display.odds(slip['fair_odds'])}, or {slip['probability']:.1%}.{push}"
    yield f"Reference: {', '.join(map(source_title, slip['reference']))}."
    if "odds_reading" in slip:
        yield f"You are offered {display.odds(slip['odds'])}{_edge(slip)}."
    if (best := slip["best_offer"]) and best["odds"]:
        at = f"{display.odds(best['odds'])} at {source_title(best['source'])}"
        yield f"The best offer is {at}{_edge(best)}."
    if promo := slip["promo"]:
        kind, stake = promo["kind"].replace("_", " "), f"${slip['stake']:,.2f}"
        worth = f"{'-' * (promo['worth'] < 0)}${abs(promo['worth']):,.2f}"
        yield f"With the {kind}, {stake} at {display.odds(promo['odds'])} is worth {worth}."
    offered = best["caveats"] if best else []
    yield from dict.fromkeys(f"! {caveat['text']}" for caveat in (*slip["caveats"], *offered))


def _edge(row: Row) -> str:
    return "" if row["edge_pct"] is None else f", an edge of {row['edge_pct']:+.1f}%"
