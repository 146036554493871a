"""Says what is kept of Polymarket US's pages of listings, and which fields they must not lose."""

from oddsdesk.venues.polymarket_us import wire
from oddsdesk.venues.requests import Fields
from oddsdesk.venues.trimming import MANY, Expected, PageShape, RowShape, states


def _is_open(market: Fields) -> bool:
    return states(market, "status", "MARKET_STATUS_OPEN")


def _is_open_winner(market: Fields) -> bool:
    """A whole page of props can lack a bid, but a page of games' winners cannot."""
    return _is_open(market) and b"full_game_winner" in bytes(market.get("sportsMarketType", b""))


_MARKET = RowShape(
    "market",
    wire.Market,
    [
        *(Expected(name, _is_open, MANY) for name in ("description", "feeCoefficient")),
        *(Expected(name, _is_open_winner, MANY) for name in ("bestBidQuote", "bestAskQuote")),
    ],
    {"marketSides": RowShape("side", wire.Side)},
)
_NESTED = {
    "markets": _MARKET,
    "tags": RowShape("tag", wire.Tag),
    "teams": RowShape("team", wire.Team),
}

LISTS = PageShape({"events": RowShape("event", wire.Event, nested=_NESTED), "markets": _MARKET})
