"""Writes the demo's made-up markets as Kalshi's responses and stream frames."""

import random
from collections.abc import Iterator
from itertools import accumulate

from oddsdesk.matching.matchups import NEW_YORK
from oddsdesk.matching.periods import MONTHS
from oddsdesk.model.time import HOUR, MINUTE, SECOND, Instant, rfc3339, to_datetime
from oddsdesk.venues.demo import BRIDGE_QUESTION, BRIDGE_RULES, OVERTIME_RULE

_SERIES, _EVENT, _TICKER = "KXDEMOBRIDGE", "KXDEMOBRIDGE-CITY", "KXDEMOBRIDGE-CITY-OPEN"
_FOG_SERIES, _FOG_EVENT, FOG_TICKER = "KXDEMOFOG", "KXDEMOFOG-HARBOUR", "KXDEMOFOG-HARBOUR-CLEAR"
_HOURS_OF_HISTORY, _MINUTES, _DEPTH = 72, 60, (40, 90, 250)


def bridge(now: Instant, closes_at: str) -> Iterator[object]:
    fees = {"fee_type": "quadratic", "fee_multiplier": 1}
    yield {"series": {"ticker": _SERIES, "title": "Demo bridge", **fees}}
    market = {
        "ticker": _TICKER,
        "event_ticker": _EVENT,
        "status": "active",
        "rules_primary": BRIDGE_RULES,
        "close_time": closes_at,
        "yes_bid_dollars": "0.6000",
        "yes_ask_dollars": "0.6200",
        "volume_fp": "48200.00",
    }
    event = {"event_ticker": _EVENT, "series_ticker": _SERIES, "title": BRIDGE_QUESTION}
    yield {"event": event, "markets": [market]}
    bids = {
        "yes_dollars": [["0.5700", "900.00"], ["0.6000", "250.00"]],
        "no_dollars": [["0.3300", "2000.00"], ["0.3600", "300.00"], ["0.3800", "120.00"]],
    }
    yield {"orderbooks": [{"ticker": _TICKER, "orderbook_fp": bids}]}
    yield {"ticker": _TICKER, "candlesticks": list(_candles(now - now % HOUR))}


def _candles(last: Instant) -> Iterator[object]:
    """Yield hourly candles from a random walk that runs backwards from today's bid."""
    noise = random.Random(3)
    steps = (noise.choice((-2, -1, -1, 0, 0, 0, 1, 1)) for _ in range(_HOURS_OF_HISTORY))
    for hours_ago, bid in enumerate(accumulate(steps, initial=60)):
        prices = {"yes_bid": bid, "price": bid + 1, "yes_ask": bid + 2}
        yield {
            "end_period_ts": (last - hours_ago * HOUR) // SECOND,
            "volume_fp": noise.randrange(200, 1200),
            **{name: {"close_dollars": f"{cents / 100:.4f}"} for name, cents in prices.items()},
        }


def game(starts_at: Instant) -> object:
    local = to_datetime(starts_at).astimezone(NEW_YORK)
    key = f"KXDEMOGAME-{local:%y}{MONTHS[local.month - 1].upper()}{local:%d%H%M}RIDHAR"
    markets = [
        {
            "ticker": f"{key}-{code}",
            "event_ticker": key,
            "status": "active",
            "yes_sub_title": town,
            "yes_bid_dollars": bid,
            "yes_ask_dollars": ask,
            "yes_bid_size_fp": "900",
            "yes_ask_size_fp": "900",
            "rules_primary": f"{OVERTIME_RULE} If it is canceled or postponed for over two days, "
            "the market resolves to a fair price.",
        }
        for code, town, bid, ask in (
            ("HAR", "Harbour City", "0.60", "0.61"),
            ("RID", "Ridgeway", "0.38", "0.41"),
        )
    ]
    series = {"ticker": "KXDEMOGAME", "title": "Demo", "fee_type": "quadratic", "fee_multiplier": 1}
    event = {
        "event_ticker": key,
        "series_ticker": "KXDEMOGAME",
        "title": "Ridgeway at Harbour City",
    }
    return {"series": [series], "events": [event | {"markets": markets}]}


def fog_listing(start: Instant) -> object:
    market = {
        "ticker": FOG_TICKER,
        "event_ticker": _FOG_EVENT,
        "status": "finalized",
        "result": "yes",
        "yes_bid_dollars": "0.0000",
        "yes_ask_dollars": "1.0000",
        "rules_primary": "Made up. It resolves to Yes if the fog has lifted by the close.",
        "close_time": rfc3339(start + _MINUTES * MINUTE),
        "price_ranges": [{"start": "0.0000", "end": "1.0000", "step": "0.0100"}],
    }
    event = {
        "event_ticker": _FOG_EVENT,
        "series_ticker": _FOG_SERIES,
        "title": "Will the fog lift?",
    }
    series = {
        "ticker": _FOG_SERIES,
        "title": "Demo fog",
        "fee_type": "quadratic",
        "fee_multiplier": 1,
    }
    return {"series": [series], "events": [event | {"markets": [market]}]}


def fog_frames() -> Iterator[tuple[int, object]]:
    """Yield an hour of frames in which the price sinks for 20 minutes and then climbs."""
    noise, bid, about = random.Random(11), 52, {"market_ticker": FOG_TICKER}
    for minute in range(_MINUTES):
        bid += noise.choice((-2, -1, -1, 1) if minute < _MINUTES / 3 else (-1, 0, 2, 3))
        book = {"yes_dollars_fp": _bids(bid), "no_dollars_fp": _bids(100 - bid - 2)}
        snapshot = {"type": "orderbook_snapshot", "sid": 1, "seq": minute + 1, "msg": about | book}
        yield minute * MINUTE, snapshot
    for result in ({"event_type": "determined", "result": "yes"}, {"event_type": "settled"}):
        yield _MINUTES * MINUTE, {"type": "market_lifecycle_v2", "sid": 2, "msg": about | result}


def _bids(best: int) -> list[tuple[str, str]]:
    return sorted((f"{(best - n) / 100:.4f}", str(size)) for n, size in enumerate(_DEPTH))
