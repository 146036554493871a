"""Made-up WebSocket frames in the venues' shapes, and saved streams of them."""

import json
from decimal import Decimal
from itertools import count

import pytest

from oddsdesk.model.time import parse_instant, rfc3339
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.venues import SLUG, TICKER

GULLS, LIGHTHOUSE = f"kalshi:{TICKER}", p.market_id(SLUG)
T0 = parse_instant(at(-60))


def t(ms):
    """The time this long after a saved stream begins."""
    return rfc3339(T0 + ms)


def snapshot(yes=(("0.40", "20"),), no=(("0.53", "30"), ("0.55", "10")), ticker=TICKER):
    """An empty side's key is left out."""
    sides = {"yes_dollars_fp": yes, "no_dollars_fp": no}
    levels = {name: sorted(map(list, side)) for name, side in sides.items() if side}
    return {"type": "orderbook_snapshot", "sid": 1, "msg": {"market_ticker": ticker} | levels}


def delta(side, price, change, ticker=TICKER, **fields):
    facts = {"market_ticker": ticker, "side": side, "price_dollars": price, "delta_fp": change}
    return {"type": "orderbook_delta", "sid": 1, "msg": facts | fields}


def trade(price, size, taker="no", ticker=TICKER, **fields):
    facts = {"yes_price_dollars": price, "count_fp": size, "taker_outcome_side": taker}
    return {"type": "trade", "sid": 2, "msg": {"market_ticker": ticker} | facts | fields}


def lifecycle(event_type, ticker=TICKER, **fields):
    facts = {"market_ticker": ticker, "event_type": event_type} | fields
    return {"type": "market_lifecycle_v2", "sid": 3, "msg": facts}


def book(bids=(("0.48", "10"),), asks=(("0.52", "10"),), outcome=0, **fields):
    return p.book(SLUG, bids, asks, outcome) | {"event_type": "book"} | fields


def change(*levels, outcomes=(0, 1), slug=SLUG, **fields):
    """Each level is the first outcome's side, price and new size."""
    entries = [
        {
            "asset_id": p.assets(slug)[outcome],
            "price": str(1 - Decimal(price)) if outcome else price,
            "side": "BUY" if (side == "BUY") != outcome else "SELL",
            "size": size,
        }
        | fields
        for side, price, size in levels
        for outcome in outcomes
    ]
    return {"event_type": "price_change", "market": p.condition(slug), "price_changes": entries}


def in_sequence(last):
    """Enough changes to show that `seq` goes up by one, up to `last`. They leave `book()` as is."""
    first = last - 50
    same = [
        change(("BUY", "0.48", "10"), outcomes=[0], epoch="e", seq=first + n) for n in range(51)
    ]
    return [(0, frame) for frame in (book(epoch="e", seq=first), *same[1:])]


def news(event_type, outcome=0, **fields):
    about = {"market": p.condition(SLUG), "asset_id": p.assets(SLUG)[outcome]}
    return {"event_type": event_type} | about | fields


def lines(timed):
    """From pairs of a time and a frame. Kalshi's are numbered, and None uses up a number."""
    numbers = count(1)
    for ms, frame in timed:
        if frame is None:
            next(numbers)
            continue
        numbered = frame | {"seq": next(numbers)} if "sid" in frame and frame["sid"] == 1 else frame
        yield json.dumps({"received_ms": T0 + ms, "frame": numbered})


@pytest.fixture
def stream(desk, tmp_path):
    """Imports frames as a saved stream."""

    def stream(*timed, **options):
        path = tmp_path / "stream.jsonl"
        path.write_text("\n".join(lines(timed)) + "\n")
        return desk.import_file(path, **options)

    return stream


def levels(answer):
    assert answer["ok"], answer
    return [[(x["price"], x["size"]) for x in answer["data"][side]] for side in ("bids", "asks")]


def past(desk, ms, market_id=GULLS, **arguments):
    return desk.call("get_order_book", market_id=market_id, as_of=t(ms), **arguments)
