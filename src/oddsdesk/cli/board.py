"""Implements `oddsdesk board`, `link` and `unlink`."""

from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_done, print_footer, say
from oddsdesk.cli.render import table
from oddsdesk.cli.short_forms import Row
from oddsdesk.model.time import rfc3339

if TYPE_CHECKING:
    from oddsdesk.services.display import Display
    from oddsdesk.services.matches.overrides import Wish

Id = Annotated[
    str, typer.Argument(help="An event, a transcript or a market: its id, ticker or URL.")
]

_OUTCOMES = {
    "same": "Linked",
    "inverse": "Linked, with their sides the other way round",
    "different": "Kept apart",
    None: "Left to the desk's own judgement",
}


def board(
    event_id: Annotated[
        str, typer.Argument(metavar="GAME", help="A team, for its next game, or an event_id.")
    ],
    stake: short.Stake = None,
    market_type: Annotated[
        str | None, typer.Option(help="h2h (default), spreads, totals, a prop, or all.")
    ] = None,
    outcome: Annotated[
        str | None, typer.Option(help="A name, or home, away, draw, over...")
    ] = None,
    subject: Annotated[str | None, typer.Option(help="A prop's player.")] = None,
    line: Annotated[str | None, typer.Option(help="The total, or the outcome's handicap.")] = None,
    main_line: Annotated[bool, typer.Option("--main-line", help="The most quoted line.")] = False,
    sources: short.Sources = None,
    reference: Annotated[str | None, typer.Option(help="sharp, names, books or contracts.")] = None,
    devig: Annotated[str | None, typer.Option(help="Default: power.")] = None,
    odds_format: short.Notation = None,
    as_of: short.AsOf = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """One game across books and venues. Short for: call get_board"""
    options = dict(locals())
    from oddsdesk.operations.remote import remote_of
    from oddsdesk.services.slips.loading import event_id_named

    with open_context(as_json) as context:
        if not remote_of(context):
            options["event_id"] = event_id_named(context, event_id, as_of)
    short.run_tool("get_board", options, print_board)


def print_board(answer: Row, display: "Display") -> None:
    """Print a table for each outcome, and then each difference and caveat once."""
    from oddsdesk.model.sources import source_title
    from oddsdesk.model.titles import bet_title
    from oddsdesk.services.display import game_title

    data = answer["data"]
    state = data["phase"].replace("_", " ") + ", stale" * data["stale"]
    say(f"{game_title(data)}, {display.time(data['starts_at'])} ({state})")
    reference = ", ".join(map(source_title, data["reference"]))
    say(f"Odds are after fees on ${data['stake']:,.2f}. Reference: {reference or 'none'}.")
    notes: dict[str, dict[str, None]] = {}
    for market in data.get("markets", [data]):
        for outcome in market["outcomes"]:
            bet = bet_title({**data, **market, **outcome, "outcome": outcome["name"]})
            say(f"\n{bet}{_fair(outcome, display)}")
            if rows := [_cells(offer, display) for offer in outcome["offers"]]:
                say("\n".join(f"  {line}" for line in table(rows)))
            for offer in outcome["offers"]:
                texts = [*offer["differences"], *(c["text"] for c in offer.get("caveats", ()))]
                notes.setdefault(source_title(offer["source"]), {}).update(dict.fromkeys(texts))
    lines = (f"At {source}: {text}" for source, texts in notes.items() for text in texts)
    say("\n".join(["", *lines]))
    print_footer(answer, "--cursor ")


def _fair(outcome: Row, display: "Display") -> str:
    if not outcome["fair_odds"]:
        return ""
    basis: str = outcome.get("basis", "quoted")
    return f", fair {display.odds(outcome['fair_odds'])}" + f" ({basis})" * (basis != "quoted")


def _cells(offer: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.model.sources import source_title

    filled = offer.get("filled_stake")
    return {
        "source": source_title(offer["source"]),
        "odds": display.odds(offer["odds"]),
        "quoted": ""
        if offer["odds"] == offer["quoted_odds"]
        else display.odds(offer["quoted_odds"]),
        "edge": "" if offer["edge_pct"] is None else f"{offer['edge_pct']:+.1f}%",
        "age": short.age_cell(offer),
        "fills": "" if filled is None else f"${filled:,.2f}",
        "buy": f"{offer['buy']} on {offer['market_id']}" if offer["market_id"] else "",
    }


def link(
    one: Annotated[
        str | None,
        typer.Argument(
            help="An event, a transcript or a market. Leave both out to list your overrides."
        ),
    ] = None,
    other: Annotated[
        str | None, typer.Argument(help="An event or a market: its id, ticker or URL.")
    ] = None,
    same: Annotated[
        bool, typer.Option("--same", help="The home sides, or the first outcomes, are one.")
    ] = False,
    inverse: Annotated[bool, typer.Option("--inverse", help="They are opposite.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Confirm a match: of two events, of two contracts, or of a transcript and its markets."""
    from oddsdesk.services.matches.overrides import overrides

    if same and inverse:
        raise typer.BadParameter("give --same or --inverse, not both")
    if one is not None and other is not None:
        _override(one, other, "same" if same else "inverse" if inverse else "link", as_json)
        return
    if one is not None or same or inverse:
        raise typer.BadParameter("name two ids")
    with open_context(as_json) as context:
        rows = [each._asdict() | {"at": rfc3339(each.at)} for each in overrides(context)]
    print_done(rows, as_json, None if rows else "You have linked and unlinked nothing.")


def unlink(
    one: Id,
    other: Id,
    forget: Annotated[
        bool, typer.Option("--forget", help="Drop your override, and let the desk judge again.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Reject a match: of two events, of two contracts, or of a transcript and its markets."""
    _override(one, other, "forget" if forget else "different", as_json)


def _override(one: str, other: str, wish: "Wish", as_json: bool) -> None:
    from oddsdesk.services.matches.overrides import override

    with open_context(as_json) as context:
        result = override(context, one, other, wish)
    named = zip((result["one"], result["other"]), result["titles"], strict=True)
    lines = "".join(f"\n  {key}  {title}" for key, title in named)
    lines += "".join(f"\n{note}" for note in result["notes"])
    print_done(result, as_json, f"{_OUTCOMES[result['verdict']]}:{lines}")
