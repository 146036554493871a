"""How many of a real NFL week's spread and total bets get a closing line value.

A bet is one side of one book's line in any snapshot before the start. Its game must have a close.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure
from benchmarks.real_lines import NFL_WEEK, SPORTSBOOKS, coming_games
from oddsdesk import Desk
from oddsdesk.model.markets import SPREADS, TOTALS
from oddsdesk.model.quotes import own_line


def run(scratch: Path) -> Iterator[Figure]:
    bets = Counter(
        (listing.event_id, each.market_type, outcome, own_line(outcome, quote.line))
        for listing, snapshots in coming_games(NFL_WEEK)
        for each in snapshots
        if each.market_type in (SPREADS, TOTALS)
        for quote in each.quotes
        for outcome in quote.outcomes
    )
    values: Counter[str] = Counter()
    with Desk(scratch) as desk:
        desk.import_file(SPORTSBOOKS / "the_odds_api" / NFL_WEEK)
        for (event_id, market_type, outcome, line), count in bets.items():
            bet = {"market_type": market_type, "outcome": outcome, "line": line, "odds": 1.91}
            data = desk.call("get_opening_closing", event_id=event_id, **bet)["data"]
            if data["fair"]["closing"]:
                held = (name for name in ("clv_pct", "modelled_clv_pct") if data[name] is not None)
                values[next(held, "none")] += count
    total = values.total()
    detail = (
        f"{total} bets, of which {1 - values['clv_pct'] / total:.1%} have no close at their line"
    )
    yield Figure("Bets with no CLV, in percent", 100 * values["none"] / total, detail, at_most=3)
