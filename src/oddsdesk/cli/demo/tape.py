"""A made-up recording of a contract's last hour and its result, and a simulation on it."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from oddsdesk.model.time import DAY, MINUTE, Instant, rfc3339
from oddsdesk.services.backtest.simulations import SimulationRequest, run_simulation
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.files import ImportOptions, import_file

_SERIES, _EVENT, _TICKER = "KXDEMOFOG", "KXDEMOFOG-HARBOUR", "KXDEMOFOG-HARBOUR-CLEAR"
_MINUTES, _DEPTH = 60, (40, 90, 250)

RULE = {"market_id": _TICKER, "price_below": 0.45, "price": 0.47, "size": 200}

DemoFrame = dict[str, Any]


def add_tape(context: Context, home: Path) -> None:
    start = context.clock() - DAY
    listing, stream = home / "made-up-fog-market.json", home / "made-up-stream.jsonl"
    listing.write_text(json.dumps(_listing(start)), encoding="utf-8")
    import_file(context, listing, ImportOptions())
    lines = ({"received_ms": start + ms, "frame": frame} for ms, frame in _frames())
    stream.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    import_file(context, stream, ImportOptions())
    run_simulation(context, SimulationRequest.of({"rules": [RULE]}))


def _listing(start: Instant) -> object:
    market = {
        "ticker": _TICKER,
        "event_ticker": _EVENT,
        "status": "finalized",
        "result": "yes",
        "yes_bid_dollars": "0.0000",
        "yes_ask_dollars": "1.0000",
        "rules_primary": "Made up. It resolves to Yes if the fog has lifted by the close.",
        "close_time": rfc3339(start + _MINUTES * MINUTE),
        "price_ranges": [{"start": "0.0000", "end": "1.0000", "step": "0.0100"}],
    }
    event = {"event_ticker": _EVENT, "series_ticker": _SERIES, "title": "Will the fog lift?"}
    series = {"ticker": _SERIES, "title": "Demo fog", "fee_type": "quadratic", "fee_multiplier": 1}
    return {"series": [series], "events": [event | {"markets": [market]}]}


def _frames() -> Iterator[tuple[int, DemoFrame]]:
    """The price sinks for a third of the hour, and then climbs."""
    noise, bid, about = random.Random(11), 52, {"market_ticker": _TICKER}
    for minute in range(_MINUTES):
        bid += noise.choice((-2, -1, -1, 1) if minute < _MINUTES / 3 else (-1, 0, 2, 3))
        book = {"yes_dollars_fp": _bids(bid), "no_dollars_fp": _bids(100 - bid - 2)}
        snapshot = {"type": "orderbook_snapshot", "sid": 1, "seq": minute + 1, "msg": about | book}
        yield minute * MINUTE, snapshot
    for result in ({"event_type": "determined", "result": "yes"}, {"event_type": "settled"}):
        yield _MINUTES * MINUTE, {"type": "market_lifecycle_v2", "sid": 2, "msg": about | result}


def _bids(best: int) -> list[tuple[str, str]]:
    return sorted((f"{(best - n) / 100:.4f}", str(size)) for n, size in enumerate(_DEPTH))
