"""Says what is kept of Gamma's pages of listings, and which fields they must not lose."""

from dataclasses import replace

from oddsdesk.venues.polymarket import wire
from oddsdesk.venues.requests import Fields, decode
from oddsdesk.venues.trimming import MANY, Expected, PageShape, RowShape, is_filled, states


def _is_trading(market: Fields) -> bool:
    is_halted = any(states(market, flag, False) for flag in ("active", "acceptingOrders"))
    return is_filled(market, "conditionId") and states(market, "closed", False) and not is_halted


def _implies_a_bid(market: Fields) -> bool:
    """Gamma leaves out `bestBid` where nobody bids, and then gives the ask as the spread."""
    if not (_is_trading(market) and is_filled(market, "bestAsk")):
        return False
    ask, spread = (decode(market.get(name, b"0"), object) for name in ("bestAsk", "spread"))
    return spread != ask


def _implies_an_ask(market: Fields) -> bool:
    return _is_trading(market) and (is_filled(market, "bestBid") or is_filled(market, "spread"))


def _trades_on(version: str, market: Fields) -> bool:
    is_that = states(market, "version", version) or ("version" not in market and version == "v1")
    return is_that and _is_trading(market)


def _is_resolved(market: Fields) -> bool:
    return any(states(market, name, "resolved") for name in _RESOLUTION_FIELDS)


def _is_busy(market: Fields) -> bool:
    return _is_trading(market) and is_filled(market, "volume24hr")


_RESOLUTION_FIELDS = ("umaResolutionStatus", "resolutionStatus")
_TAGS = {"tags": RowShape("tag", wire.Tag, [Expected("label")])}
_MARKET = RowShape(
    "market",
    wire.Market,
    [
        Expected("bestBid", _implies_a_bid),
        Expected("bestAsk", _implies_an_ask),
        Expected("clobTokenIds", lambda market: _trades_on("v1", market)),
        Expected("positionIds", lambda market: _trades_on("v2", market)),
        Expected("outcomePrices", _is_resolved),
        *(Expected(name, _is_trading) for name in ("outcomes", "slug", "description")),
        *(Expected(name, _is_busy, MANY) for name in ("bestAsk", "volumeNum", "endDate")),
    ],
    _TAGS | {"events": RowShape("event", wire.Event, nested=_TAGS)},
)
_EVENT = RowShape(
    "event",
    wire.Event,
    [Expected("markets"), Expected("tags", fewest=MANY)],
    _TAGS | {"markets": _MARKET},
)
_LOOSE_MARKET = replace(_MARKET, expected=[*_MARKET.expected, Expected("events", fewest=MANY)])

LISTS = {
    "events": PageShape({"events": _EVENT}, "next_cursor"),
    "markets": PageShape({"markets": _LOOSE_MARKET}, "next_cursor"),
}
