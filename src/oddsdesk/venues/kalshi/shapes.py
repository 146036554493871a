"""Says what is kept of Kalshi's pages of listings, and which fields they must not lose."""

from dataclasses import replace

from oddsdesk.venues.kalshi import wire
from oddsdesk.venues.requests import Fields
from oddsdesk.venues.trimming import MANY, Expected, PageShape, RowShape, states


def _is_open(market: Fields) -> bool:
    return states(market, "status", "active")


def _lacks_a_payout(market: Fields) -> bool:
    return states(market, "status", "finalized") and "settlement_value_dollars" not in market


_MARKET = RowShape(
    "market",
    wire.Market,
    [
        *(Expected(name, _is_open) for name in ("close_time", "rules_primary", "yes_sub_title")),
        *(Expected(name, _is_open, MANY) for name in ("volume_fp", "volume_24h_fp")),
        Expected("result", _lacks_a_payout),
    ],
)
_EVENT = RowShape("event", wire.Event, [Expected("markets", fewest=MANY)], {"markets": _MARKET})
# An event whose markets are all archived may leave the field out, but an open one has a market.
_OPEN_EVENT = replace(_EVENT, expected=[Expected("markets")])
_MILESTONE = RowShape(
    "milestone", wire.Milestone, [Expected("start_date"), Expected("related_event_tickers")]
)

EVENTS = PageShape({"events": _EVENT, "milestones": _MILESTONE}, "cursor", states_cursor=True)
OPEN_EVENTS = replace(EVENTS, lists={**EVENTS.lists, "events": _OPEN_EVENT})
NAMED_EVENTS = replace(EVENTS, states_cursor=False)
MARKETS = PageShape({"markets": _MARKET}, "cursor")
SERIES = PageShape({"series": RowShape("series", wire.Series, [Expected("category", fewest=MANY)])})
