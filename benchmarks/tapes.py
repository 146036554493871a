"""A generated Kalshi stream. It needs only the standard library, so that any Python can use it."""

import json
import random
from collections.abc import Iterator

TICKERS = [f"KXBENCH-25-M{number}" for number in range(10)]
FIRST_MS = 1_735_689_600_000
_DEPTH = 30

Change = tuple[int, int, bool, int, int]
"""The time, the market, whether it is a bid, the price in cents and the new size in hundredths."""


def opening() -> dict[tuple[int, bool, int], int]:
    return {
        (market, is_bid, 49 - depth if is_bid else 51 + depth): 100_000
        for market in range(len(TICKERS))
        for is_bid in (True, False)
        for depth in range(_DEPTH)
    }


def changes(count: int) -> Iterator[Change]:
    """Most are near the top. A fifth empty a level, and the others have a size seldom repeated."""
    noise, sizes, at = random.Random(8), opening(), FIRST_MS
    for _ in range(count):
        at += int(noise.expovariate(0.05))
        market, is_bid = int(noise.random() * len(TICKERS)), noise.random() < 0.5
        depth = min(int(noise.expovariate(0.25)), _DEPTH - 1)
        level = market, is_bid, 49 - depth if is_bid else 51 + depth
        size = 0 if sizes[level] and noise.random() < 0.2 else 1 + int(noise.lognormvariate(10, 2))
        sizes[level] = size + (size == sizes[level])
        yield at, *level, sizes[level]


def snapshots() -> Iterator[str]:
    for market, ticker in enumerate(TICKERS):
        sides: dict[str, list[list[str]]] = {"yes_dollars_fp": [], "no_dollars_fp": []}
        for (its, is_bid, cents), size in opening().items():
            if its == market:
                sides[f"{'yes' if is_bid else 'no'}_dollars_fp"].append(
                    [f"0.{cents:02}", f"{size / 100}"]
                )
        head = {"type": "orderbook_snapshot", "sid": 1, "seq": market + 1}
        yield json.dumps(head | {"msg": {"market_ticker": ticker, **sides}})


def deltas(count: int) -> Iterator[str]:
    sizes = opening()
    for seq, (at, market, is_bid, cents, size) in enumerate(changes(count), len(TICKERS) + 1):
        change, sizes[market, is_bid, cents] = size - sizes[market, is_bid, cents], size
        yield (
            f'{{"type":"orderbook_delta","sid":1,"seq":{seq},"msg":{{'
            f'"market_ticker":"{TICKERS[market]}","side":"{"yes" if is_bid else "no"}",'
            f'"price_dollars":"0.{cents:02}00",'
            f'"delta_fp":"{change / 100:.2f}","ts_ms":{at}}}}}'
        )
