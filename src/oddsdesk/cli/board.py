"""Implements `oddsdesk board`, `link` and `unlink`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_answer, print_done, show
from oddsdesk.model.time import rfc3339

if TYPE_CHECKING:
    from oddsdesk.services.board.overrides import Wish

Id = Annotated[
    str, typer.Argument(help="An event, a transcript or a market: its id, ticker or URL.")
]

_OUTCOMES = {
    "same": "Linked",
    "inverse": "Linked, with their sides the other way round",
    "different": "Kept apart",
    None: "Left to the desk's own judgement",
}
_COLUMNS = ("source", "quoted_odds", "odds", "edge_pct", "age_seconds")


def board(
    event_id: Annotated[str, typer.Argument(help="From: call list_events")],
    stake: Annotated[str | None, typer.Option(help="Dollars, fees included. Default: 100.")] = None,
    market_type: Annotated[
        str | None, typer.Option(help="h2h (default), spreads, totals or outrights.")
    ] = None,
    outcome: Annotated[
        str | None, typer.Option(help="A name, or home, away, draw, over...")
    ] = None,
    line: Annotated[str | None, typer.Option(help="The total, or the outcome's handicap.")] = None,
    main_line: Annotated[bool, typer.Option("--main-line", help="The most quoted line.")] = False,
    sources: Annotated[str | None, typer.Option(help="Whose prices to show.")] = None,
    reference: Annotated[
        str | None, typer.Option(help="Who votes: names, books or contracts.")
    ] = None,
    devig: Annotated[str | None, typer.Option(help="Default: power.")] = None,
    odds_format: Annotated[str | None, typer.Option(help="Adds american or fractional.")] = None,
    as_of: Annotated[str | None, typer.Option(help="An RFC 3339 time.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """One game across books and venues. Short for: call get_board"""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of

    given = {
        "event_id": event_id,
        "stake": stake,
        "market_type": market_type,
        "outcome": outcome,
        "line": line,
        "main_line": main_line,
        "sources": sources,
        "reference": reference,
        "devig": devig,
        "odds_format": odds_format,
        "as_of": as_of,
    }
    with open_context(as_json) as context:
        runner = remote_of(context) or Pipeline(context)
        answer = runner.call("get_board", {name: value for name, value in given.items() if value})
        if as_json or not answer["ok"]:
            show(answer, as_json)
        else:
            print_board(answer)


def print_board(answer: Mapping[str, Any]) -> None:
    """Print a table for each outcome, and then each difference and caveat once."""
    data = answer["data"]
    shown = {name: data[name] for name in ("market_type", "phase", "stale", "stake", "reference")}
    differences: dict[str, dict[str, None]] = {}
    for outcome in data["outcomes"]:
        line = "" if outcome["line"] is None else f" {outcome['line']:g}"
        fair = f", fair {outcome['fair_odds']:.4f}" if outcome["fair_odds"] else ""
        shown[f"{outcome['name']}{line}{fair}"] = [_row(offer) for offer in outcome["offers"]]
        for offer in outcome["offers"]:
            notes = [*offer["differences"], *(each["text"] for each in offer.get("caveats", ()))]
            differences.setdefault(offer["source"], {}).update(dict.fromkeys(notes))
    shown |= {f"at {source}": list(its) for source, its in differences.items()}
    print_answer({**answer, "data": shown, "meta": {**answer["meta"], "event": data}})


def _row(offer: Mapping[str, Any]) -> dict[str, Any]:
    notations = {name: value for name, value in offer.items() if name.startswith("odds_")}
    buy = f"{offer['buy']} on {offer['market_id']}" if offer["market_id"] else None
    at_venue = {"filled_stake": offer.get("filled_stake"), "buy": buy}
    return {name: offer[name] for name in _COLUMNS} | notations | at_venue


def link(
    one: Annotated[
        str | None,
        typer.Argument(
            help="An event, a transcript or a market. Leave both out to list your rulings."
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
    from oddsdesk.services.board.overrides import overrides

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
        bool, typer.Option("--forget", help="Drop your ruling, and let the desk judge again.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Reject a match: of two events, of two contracts, or of a transcript and its markets."""
    _override(one, other, "forget" if forget else "different", as_json)


def _override(one: str, other: str, wish: "Wish", as_json: bool) -> None:
    from oddsdesk.services.board.overrides import override

    with open_context(as_json) as context:
        result = override(context, one, other, wish)
    named = zip((result["one"], result["other"]), result["titles"], strict=True)
    lines = "".join(f"\n  {key}  {title}" for key, title in named)
    lines += "".join(f"\n{note}" for note in result["notes"])
    print_done(result, as_json, f"{_OUTCOMES[result['verdict']]}:{lines}")
