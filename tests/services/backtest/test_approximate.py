"""Simulations on candles and trades, on whole events and series, and with parameters."""

import pytest

from oddsdesk import Strategy
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.programs import connect
from tests.support.venues import SLUG, TICKER, notes

WINDOW = {"start": at(-600), "interval": "1h", "data": "candles", "latency_ms": 0}


def candles(*quotes, volume=100):
    """One an hour, from nine hours ago. Each is a bid in cents, with the ask two above it."""
    return [
        k.candle(at(60 * hour), *(f"{(bid + up) / 100:.4f}" for up in (1, 0, 2)), volume=volume)
        for hour, bid in enumerate(quotes, -9)
    ]


def run(desk, **arguments):
    answer = desk.call("run_simulation", **WINDOW | arguments)
    assert answer["ok"], answer
    return answer["data"]


def fills(data):
    return [(fill["at"], fill["price"], fill["size"]) for fill in data["fills"]]


def rule(**fields):
    return {"market_id": TICKER, "size": 10} | fields


@pytest.mark.anyio
async def test_a_new_desk_replays_candles_that_it_fetches_and_says_that_fills_are_approximate(
    kalshi,
):
    kalshi.add(k.event(), k.market(**k.settled(-200)))
    kalshi.candles[TICKER, 60] = candles(50, 38, 38, 60)

    async with connect() as client:
        called = await client.call_tool(
            "run_simulation", WINDOW | {"rules": [rule(price_below=0.4)]}
        )

    data = called.structured_content["data"]
    assert fills(data) == [(at(-420), 0.4, 10)]
    assert (data["scorecard"]["approximate"], data["scorecard"]["profit"]) == (True, 5.832)
    assert "pproximate" in data["scorecard"]["assumptions"][0]


@pytest.mark.parametrize(
    ("bids", "expected"),
    [
        ((50, 38, 50), []),  # The price that was seen is gone by the next candle.
        ((50, 38, 20), [0.4]),  # A fall after the order is no gain.
        ((50, 38), []),
    ],
)
def test_an_order_never_fills_on_the_candle_that_prompted_it(desk, kalshi, bids, expected):
    kalshi.candles[TICKER, 60] = candles(*bids)

    data = run(desk, rules=[rule(price_below=0.45)])

    assert [fill["price"] for fill in data["fills"]] == expected


def test_orders_share_half_of_a_periods_volume(desk, kalshi):
    kalshi.candles[TICKER, 60] = candles(38, 38, volume=30)

    data = run(desk, rules=[rule(price_below=0.4), rule(price_below=0.4)])

    assert [fill["size"] for fill in data["fills"]] == [10, 5]


@pytest.mark.parametrize(("lowest", "expected"), [(29, []), (28, [(at(-360), 0.3, 10)])])
def test_a_resting_order_fills_only_when_a_trade_goes_through_its_price(
    desk, kalshi, lowest, expected
):
    kalshi.candles[TICKER, 60] = candles(50, 50, 50, lowest)
    order = rule(at=at(-530), price=0.3, time_in_force="gtc")

    assert fills(run(desk, orders=[order])) == expected


def test_on_trades_a_buyer_pays_what_the_next_buyer_paid(desk, kalshi):
    kalshi.trades = [
        k.trade(1, at(-300), "0.4000"),
        k.trade(2, at(-299), "0.4200", "8.00"),
        k.trade(3, at(-298), "0.3000"),
    ]

    data = run(desk, data="trades", interval=None, rules=[rule(price_below=0.4, price=0.45)])

    assert fills(data) == [(at(-299), 0.42, 4)]


def test_a_history_of_bare_prices_is_given_a_spread(desk, polymarket):
    polymarket.prices[SLUG, 1800] = [(at(-300), 0.3), (at(-240), 0.3)]

    data = run(desk, fee_rate=0, rules=[rule(market_id=SLUG, price_below=0.35)])

    assert fills(data) == [(at(-240), 0.31, 10)]


@pytest.mark.parametrize(
    ("move", "hours", "expected"), [(0.1, 2, [at(-360)]), (0.1, 1, []), (-0.1, 2, [])]
)
def test_a_move_counts_only_within_its_window(desk, kalshi, move, hours, expected):
    kalshi.candles[TICKER, 60] = candles(30, 36, 42, 42, 42)

    data = run(desk, rules=[rule(move=move, within_seconds=3600 * hours, price=0.9)])

    assert [fill["at"] for fill in data["fills"]] == expected


@pytest.fixture
def regattas(kalshi):
    """Two events of a series. The older one is past the cut-off, and has no candles."""
    kalshi.add(k.event(), k.market(**k.settled(-200)))
    kalshi.add(k.event(), k.market("KXGULLS-25-TER", "Terns", **k.settled(-200, "no")))
    kalshi.add(k.event("KXGULLS-24"), k.market("KXGULLS-24-OLD", **k.settled(-200 * 1440)))
    kalshi.add(k.event("KXSEALS-25"), k.market("KXSEALS-25-SEA"))
    kalshi.candles[TICKER, 60] = candles(38, 38)
    kalshi.candles["KXGULLS-25-TER", 60] = candles(18, 18)
    kalshi.candles["KXSEALS-25-SEA", 60] = candles(8, 8)


@pytest.mark.parametrize("where", [{"event_id": "KXGULLS-25"}, {"series": "kxgulls"}])
def test_a_rule_runs_on_each_market_of_an_event_or_series(desk, regattas, where):
    answer = desk.call("run_simulation", **WINDOW, rules=[{"size": 10, "price_below": 0.5} | where])

    assert [(fill["market_id"], fill["price"]) for fill in answer["data"]["fills"]] == [
        ("kalshi:KXGULLS-25-GUL", 0.4),
        ("kalshi:KXGULLS-25-TER", 0.2),
    ]
    assert ("KXGULLS-24-OLD: It has no candles" in notes(answer)) == ("series" in where)


def test_a_sweep_scores_each_combination(desk, regattas):
    rules = [{"event_id": "KXGULLS-25", "size": 10, "price_below": 0.5}]

    data = run(desk, rules=rules, sweep={"price_below": [0.1, 0.3, 0.5], "size": [10]})

    assert [
        (row["params"]["price_below"], row["fills"], row["profit"])
        for row in data["scorecard"]["sweep"]
    ] == [(0.1, 0, 0), (0.3, 1, -2.112), (0.5, 2, 3.72)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sweep": ["move=0.1"]}, "No rule has move"),
        ({"sweep": ["size"]}, "is not NAME=VALUE"),
        ({"sweep": ["size=1,2,3,4,5,6,7", "price=.1,.2,.3,.4,.5,.6"]}, "42 runs"),
        ({"rules": [rule(move=0.1)]}, "give the limit"),
        ({"rules": [rule(price_below=0.5, series="KXGULLS")]}, "exactly one of market_id"),
        ({"rules": [{"series": "KXNONE", "size": 1, "price_below": 0.5}]}, "No market of this"),
        ({"data": "tape", "interval": None}, "candles"),
    ],
)
def test_what_cannot_be_run_is_refused_with_its_cause(desk, regattas, arguments, message):
    asked = WINDOW | {"rules": [rule(price_below=0.5)]} | arguments

    assert message in desk.call("run_simulation", **asked)["message"]


class BuyCheap(Strategy):
    below = 0.1

    def on_book(self, book):
        if book.ask <= self.below and not (self.open_orders() or self.position(book.market_id)):
            self.buy(book.market_id, price=self.below, size=10)


def test_a_class_runs_from_python_with_parameters(desk, regattas):
    asked = WINDOW | {"market_id": "KXGULLS-25-TER"}

    data = desk.simulate(BuyCheap, params={"below": 0.3}, sweep={"below": [0.1, 0.2]}, **asked)[
        "data"
    ]

    assert fills(data) == [(at(-480), 0.2, 10)]
    assert [row["fills"] for row in data["scorecard"]["sweep"]] == [0, 1]
    assert BuyCheap.below == 0.1
    refused = desk.simulate(BuyCheap, params={"above": 1}, **asked)
    assert refused["alternatives"] == [{"name": "below", "default": 0.1}]
    assert "like its default" in desk.simulate(BuyCheap, params={"below": "x"}, **asked)["message"]
