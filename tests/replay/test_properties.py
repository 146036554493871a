"""The engine against the reference simulator, on generated tapes."""

import random
from collections import Counter
from fractions import Fraction

import pytest

from oddsdesk.replay.market import Market
from oddsdesk.replay.orders import DOLLAR
from oddsdesk.replay.scorecard import score
from tests.replay.reference import Reference
from tests.support.replaying import order, replay

SEEDS = range(250)
PRICES = {"bid": range(47, 51), "ask": range(50, 54)}


def events_from(noise, at, count):
    def levels(side):
        return {price: noise.randint(1, 12) for price in PRICES[side] if noise.random() < 0.6}

    for number in range(count):
        at += noise.choice([0, 0, 1, 100, 500, 1000])
        side, luck = noise.choice(["bid", "ask"]), noise.random()
        if luck < 0.08 or number == 0:
            yield at, "book", levels("bid"), levels("ask")
        elif luck < 0.1:
            yield at, "gap"
        elif luck < 0.105:
            yield at, "settle", noise.choice([0, 50, 100])
        elif luck < 0.5:
            yield at, "trade", side, noise.choice(PRICES[side]), noise.randint(1, 12)
        else:
            yield at, "level", side, noise.choice(PRICES[side]), max(noise.randint(-4, 12), 0)


def case(seed):
    noise = random.Random(seed)
    events = list(events_from(noise, 200, 60))
    orders = [
        order(
            max(noise.choice(events)[0] - noise.choice([0, 0, 100, 300]), 0),
            noise.randint(47, 53),
            noise.randint(1, 15),
            noise.choice(["buy", "buy", "sell"]),
            noise.choice(["Yes", "No"]),
            noise.choice(["ioc", "gtc"]),
        )
        for _ in range(14)
    ]
    return events, orders, noise.choice([0, 100, 700]), noise.choice([12, 30, 1000])


@pytest.fixture(scope="module")
def runs():
    return [(seed, replay(*case(seed))) for seed in SEEDS]


def test_the_generated_cases_reach_every_kind_of_outcome(runs):
    fills = Counter(fill.liquidity for _, run in runs for fill in run.fills)
    reasons = {order.unfilled for _, run in runs for order in run.orders}

    assert min(fills["maker"], fills["taker"]) > 300
    assert reasons >= {
        None,
        "before_first_snapshot",
        "in_gap",
        "after_close",
        "crossed_book",
        "self_trade",
        "insufficient_cash",
        "insufficient_position",
        "no_liquidity",
        "still_resting",
    }


def test_fills_and_cash_are_the_references(runs):
    for seed, run in runs:
        expected = Reference(*case(seed))

        assert [(f.at, f.order_id, f.price, f.size, f.fee) for f in run.fills] == expected.fills
        assert Fraction(run.account.cash, DOLLAR) == expected.cash, seed


def test_cash_is_conserved_and_never_overdrawn(runs):
    for seed, run in runs:
        card, balance = score(run), case(seed)[3]
        tied_up = sum(position["cost"] for position in card["unsettled"])
        for fill in run.fills:
            balance -= fill.price * fill.size * (1 if fill.side == "buy" else -1) + fill.fee
            assert balance > -1e-9, seed

        assert card["cash"] + tied_up == pytest.approx(card["opening_cash"] + card["profit"])
        assert card["fees"] == pytest.approx(sum(fill.fee for fill in run.fills))
        assert run.reserved == 0


def test_the_drawdown_is_that_of_marking_at_every_change(runs, monkeypatch):
    monkeypatch.setattr(Market, "end_frame", Market.quote)  # No row takes the short path.

    for seed, run in runs:
        assert score(replay(*case(seed))) == score(run)


def test_another_future_changes_no_past_fill(runs):
    for seed, run in runs:
        events, orders, latency, cash = case(seed)
        cut = events[30][0]
        other = [e for e in events if e[0] <= cut] + [*events_from(random.Random(0), cut + 1, 30)]

        changed = replay(other, orders, latency, cash)

        assert [f for f in changed.fills if f.at <= cut] == [f for f in run.fills if f.at <= cut]
