"""One made-up question at both venues, as their saved responses would have it."""

import random
from collections.abc import Iterator
from itertools import accumulate

from oddsdesk.model.time import DAY, HOUR, SECOND, Instant, rfc3339

_QUESTION = "Will the Harbour City bridge reopen within 30 days?"
_RULES = "Made up. It resolves to Yes if the bridge is open to traffic by the close."
_SERIES, _EVENT, _TICKER = "KXDEMOBRIDGE", "KXDEMOBRIDGE-CITY", "KXDEMOBRIDGE-CITY-OPEN"
_CONDITION, _ASSETS = "0x" + "de" * 32, ["1" * 77, "2" * 77]
_HOURS_OF_HISTORY = 72


def venue_responses(now: Instant) -> Iterator[object]:
    closes_at = rfc3339(now - now % DAY + 30 * DAY)
    yield from _kalshi(closes_at)
    yield {"ticker": _TICKER, "candlesticks": list(_candles(now - now % HOUR))}
    yield from _polymarket(closes_at)


def _kalshi(closes_at: str) -> Iterator[object]:
    fees = {"fee_type": "quadratic", "fee_multiplier": 1}
    yield {"series": {"ticker": _SERIES, "title": "Demo bridge", **fees}}
    market = {
        "ticker": _TICKER,
        "event_ticker": _EVENT,
        "status": "active",
        "rules_primary": _RULES,
        "close_time": closes_at,
        "yes_bid_dollars": "0.6000",
        "yes_ask_dollars": "0.6200",
        "volume_fp": "48200.00",
    }
    event = {"event_ticker": _EVENT, "series_ticker": _SERIES, "title": _QUESTION}
    yield {"event": event, "markets": [market]}
    bids = {
        "yes_dollars": [["0.5700", "900.00"], ["0.6000", "250.00"]],
        "no_dollars": [["0.3300", "2000.00"], ["0.3600", "300.00"], ["0.3800", "120.00"]],
    }
    yield {"orderbooks": [{"ticker": _TICKER, "orderbook_fp": bids}]}


def _candles(last: Instant) -> Iterator[object]:
    """Hourly, in a walk that is drawn backwards from today's bid."""
    noise = random.Random(3)
    steps = (noise.choice((-2, -1, -1, 0, 0, 0, 1, 1)) for _ in range(_HOURS_OF_HISTORY))
    for hours_ago, bid in enumerate(accumulate(steps, initial=60)):
        prices = {"yes_bid": bid, "price": bid + 1, "yes_ask": bid + 2}
        yield {
            "end_period_ts": (last - hours_ago * HOUR) // SECOND,
            "volume_fp": noise.randrange(200, 1200),
            **{name: {"close_dollars": f"{cents / 100:.4f}"} for name, cents in prices.items()},
        }


def _polymarket(closes_at: str) -> Iterator[object]:
    yield {
        "conditionId": _CONDITION,
        "slug": "demo-bridge-reopens",
        "question": _QUESTION,
        "description": _RULES,
        "outcomes": ["Yes", "No"],
        "clobTokenIds": _ASSETS,
        "closed": False,
        "endDate": closes_at,
        "bestBid": 0.61,
        "bestAsk": 0.63,
        "volumeNum": 31500,
        "feeSchedule": {"rate": 0.05, "exponent": 1},
    }
    yield {
        "market": _CONDITION,
        "asset_id": _ASSETS[0],
        "bids": [{"price": "0.59", "size": "700"}, {"price": "0.61", "size": "400"}],
        "asks": [{"price": "0.66", "size": "1500"}, {"price": "0.63", "size": "800"}],
    }
