"""Implements `oddsdesk arbs`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_answer, say, show
from oddsdesk.cli.render import table

if TYPE_CHECKING:
    from oddsdesk.services.display import Display

Row = Mapping[str, Any]


def arbs(
    kind: Annotated[str | None, typer.Option(help="arbitrage or middle. Default: both.")] = None,
    sport: Annotated[str | None, typer.Option(help="Such as NFL.")] = None,
    event_id: Annotated[str | None, typer.Option(help="From: call list_events")] = None,
    market_type: Annotated[str | None, typer.Option(help="Default: all.")] = None,
    sources: Annotated[str | None, typer.Option(help="Where you can bet.")] = None,
    stake: Annotated[str | None, typer.Option(help="Dollars over all legs. Default: 100.")] = None,
    min_return_pct: Annotated[str | None, typer.Option(help="At worst. Default: -5.")] = None,
    starts_before: Annotated[str | None, typer.Option(help="A time, or +6h or today.")] = None,
    max_age_seconds: Annotated[str | None, typer.Option(help="Default: 900.")] = None,
    odds_format: Annotated[str | None, typer.Option(help="american or fractional.")] = None,
    as_of: Annotated[str | None, typer.Option(help="A time, or -2h.")] = None,
    limit: Annotated[str | None, typer.Option(help="How many to show.")] = None,
    cursor: Annotated[str | None, typer.Option(help="From the last page.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Arbitrages and middles, with their stakes. Short for: call find_arbitrage"""
    given = {name: value for name, value in locals().items() if value and name != "as_json"}
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of
    from oddsdesk.services.display import display_for

    with open_context(as_json) as context:
        answer = (remote_of(context) or Pipeline(context)).call("find_arbitrage", given)
        if as_json or not answer["ok"]:
            show(answer, as_json)
        else:
            print_arbs(answer, display_for(context, given.get("odds_format")))


def print_arbs(answer: Row, display: "Display") -> None:
    """Print each find as a heading, a table of its legs, its results and its caveats."""
    from oddsdesk.services.display import game_title

    for row in answer["data"]:
        say(f"{game_title(row)}, {display.time(row['starts_at'])}\n{_summary(row)}")
        legs = [_leg(row, leg, display) for leg in row["legs"]]
        caveats = [f"! {caveat['text']}" for caveat in row["caveats"]]
        lines = [*table(legs), _results(row), *caveats]
        say("".join(f"  {line}\n" for line in lines))
    found = "{arbitrages} arbitrage(s) and {middles} middle(s) in {events_searched} game(s)."
    print_answer({**answer, "data": found.format(**answer["meta"])}, "--cursor ")


def _summary(row: Row) -> str:
    worst, best = row.get("decided_return_pct", row["return_pct"]), row["best_return_pct"]
    text = f"{row['kind'].capitalize()}: {worst:+.2f}% on ${row['stake']:,.2f}"
    text += " unless it pushes" if "decided_return_pct" in row else " at worst"
    if row["probability"] is not None:
        landed = f"{best:+.2f}% at best. It lands {row['probability']:.1%} of the time"
        return f"{text}, {landed} ({row['basis']}), so expect {row['expected_return_pct']:+.2f}%."
    return f"{text}, {best:+.2f}% at best."


def _leg(row: Row, leg: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.services.display import bet_title, source_title

    order = ""
    if "contracts" in leg:
        order = f"{leg['contracts']} {leg['buy']} up to {leg['limit_price']:g}, {leg['market_id']}"
    elif "backer_stake" in leg:
        order = f"lay ${leg['backer_stake']:,.2f} at {display.odds(leg['quoted_odds'])}"
    return {
        "source": source_title(leg["source"]),
        "bet": "Against " * (leg["side"] == "lay") + bet_title({**row, **leg}),
        "odds": display.odds(leg["odds"]),
        "stake": f"${leg['stake']:,.2f}",
        "age": "" if leg["age_seconds"] is None else f"{leg['age_seconds']}s",
        "order": order,
    }


def _results(row: Row) -> str:
    def each() -> Iterator[str]:
        for result in row["results"]:
            low, high = result.get("lowest"), result.get("highest")
            if low is None or high is None:
                scores = f"up to {high}" if low is None else f"{low} or more"
            else:
                scores = str(low) if low == high else f"{low} to {high}"
            yield f"{scores}: {result['profit']:+.2f}"

    score = "the home side's margin" if row["score"] == "margin" else "the total"
    return f"Profit by {score}, {'; '.join(each())}"
