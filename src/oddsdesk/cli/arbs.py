"""Implements `oddsdesk arbs`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli import short_forms as short
from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import print_answer, say
from oddsdesk.cli.render import table
from oddsdesk.cli.short_forms import Row
from oddsdesk.model.quotes import NO, YES

if TYPE_CHECKING:
    from oddsdesk.services.display import Display


def arbs(
    kind: Annotated[str | None, typer.Option(help="arbitrage, middle or gap.")] = None,
    category: Annotated[str | None, typer.Option(help="A tag, such as Politics.")] = None,
    include_likely: Annotated[
        bool, typer.Option("--include-likely", help="Add pairs that are only likely to match.")
    ] = False,
    sport: short.Sport = None,
    event_id: short.EventId = None,
    market_type: short.EveryType = None,
    sources: short.Sources = None,
    stake: Annotated[str | None, typer.Option(help="Dollars over all legs. Default: 100.")] = None,
    min_return_pct: Annotated[str | None, typer.Option(help="At worst. Default: -5.")] = None,
    starts_before: short.StartsBefore = None,
    max_age_seconds: short.MaxAge = None,
    odds_format: short.Notation = None,
    as_of: short.AsOf = None,
    limit: short.Limit = None,
    cursor: short.Cursor = None,
    as_json: JsonFlag = False,
) -> None:
    """Arbitrages and middles, with their stakes. Short for: call find_arbitrage"""
    short.run_tool("find_arbitrage", locals(), print_arbs)


def print_arbs(answer: Row, display: "Display") -> None:
    """Print each find as a heading, a table of its legs, its results and its caveats."""
    from oddsdesk.services.display import game_title

    for row in answer["data"]:
        is_a_game = row["structure"] == "game"
        heading = f"{game_title(row)}, {display.time(row['starts_at'])}" if is_a_game else _ask(row)
        say(f"{heading}\n{_summary(row)}")
        legs = [_leg(row, leg, display) for leg in row["legs"]]
        caveats = [f"! {caveat['text']}" for caveat in row["caveats"]]
        lines = [*table(legs), *([_results(row)] if is_a_game else []), *caveats]
        say("".join(f"  {line}\n" for line in lines))
    meta, found = answer["meta"], "{arbitrages} arbitrage(s) and {middles} middle(s) in "
    found += "{events_searched} game(s)"
    if meta.get("pairs_searched") or meta.get("sets_searched"):
        found += ", {pairs_searched} matched pair(s) and {sets_searched} ladder(s) or set(s)"
    print_answer({**answer, "data": f"{found.format(**meta)}."}, "--cursor ")


def _ask(row: Row) -> str:
    days, gap = row["days_to_settle"], row.get("gap")
    about = [
        f"{'likely ' * row.get('likely', False)}{row['structure']}",
        f"mids {gap:g} points apart" if gap else "",
        "" if days is None else f"settles in {days:g} days",
    ]
    return f"{row['event']} ({', '.join(filter(None, about))})"


def _summary(row: Row) -> str:
    worst, best = row.get("decided_return_pct", row["return_pct"]), row["best_return_pct"]
    text = f"{row['kind'].capitalize()}: {worst:+.2f}% on ${row['stake']:,.2f}"
    text += " unless it pushes" if "decided_return_pct" in row else " at worst"
    if row["probability"] is not None:
        landed = f"{best:+.2f}% at best. It lands {row['probability']:.1%} of the time"
        return f"{text}, {landed} ({row['basis']}), so expect {row['expected_return_pct']:+.2f}%."
    return f"{text}, {best:+.2f}% at best."


def _leg(row: Row, leg: Row, display: "Display") -> dict[str, str]:
    from oddsdesk.model.sources import source_title
    from oddsdesk.model.titles import bet_title

    order = ""
    if "contracts" in leg:
        order = f"{leg['contracts']} {leg['buy']} up to {leg['limit_price']:g}, {leg['market_id']}"
    elif "backer_stake" in leg:
        order = f"lay ${leg['backer_stake']:,.2f} at {display.odds(leg['quoted_odds'])}"
    return {
        "source": source_title(leg["source"]),
        "bet": leg.get("title") or "Against " * (leg["side"] == "lay") + bet_title({**row, **leg}),
        "odds": display.odds(leg["odds"]),
        "stake": f"${leg['stake']:,.2f}",
        "age": short.age_cell(leg),
        "order": order,
    }


def _results(row: Row) -> str:
    if all(leg["outcome"].lower() in (YES, NO) for leg in row["legs"]):
        no, yes = (result["profit"] for result in row["results"])
        return f"Profit on No: {no:+.2f}; on Yes: {yes:+.2f}"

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
