"""Settles a bet on a game from the score that is held, where that score is enough."""

from collections.abc import Collection

from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H
from oddsdesk.model.quotes import DRAW
from oddsdesk.model.sports import always_three_way
from oddsdesk.pricing.settlement import BetResult, settle

_SCORED_IN_SETS = ("tennis", "tabletennis", "volleyball", "mma", "boxing")
"""Their handicaps and totals are not of the score that names the winner."""


def result_of(
    event: Event, market_type: str, outcomes: Collection[str], outcome: str, line: float | None
) -> BetResult | None:
    """Return a bet's result. `outcomes` are its market's, and `line` is the home side's."""
    if event.home_score is None or event.away_score is None:
        return None
    if always_three_way(event.sport):
        outcomes = (*outcomes, DRAW) if market_type == H2H else outcomes
    elif DRAW in outcomes:
        return None  # Such a market is on regulation time, which a final score does not give.
    if market_type != H2H and event.sport.startswith(_SCORED_IN_SETS):
        return None
    return settle(market_type, outcomes, outcome, line, (event.home_score, event.away_score))
