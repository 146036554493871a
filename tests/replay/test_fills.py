"""Each rule of the fill model, with figures worked out from the rule."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from oddsdesk import Strategy
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import PhraseHeard, TradingTerms
from oddsdesk.replay.scorecard import score
from tests.support.replaying import FEE, MARKET, TERMS, order, replay

BOOK = (100, "book", {40: 20, 39: 50}, {45: 10, 47: 30})


def got(run):
    return [(fill.at, fill.price, fill.size) for fill in run.fills]


def reasons(run):
    return [each.unfilled for each in run.orders]


def test_a_second_order_does_not_get_the_same_ten():
    run = replay([BOOK, (300, *BOOK[1:])], [order(200, 45, 100), order(400, 45, 100)])

    assert got(run) == [(200, 0.45, 10)]
    assert score(run)["fill_rate"] == 0.05


def test_only_a_rise_renews_a_level():
    events = [BOOK, (300, "level", "ask", 45, 4), (500, "level", "ask", 45, 11)]

    run = replay(events, [order(at, 45, 100) for at in (200, 400, 600)])

    assert got(run) == [(200, 0.45, 10), (600, 0.45, 7)]


def test_an_order_meets_the_book_after_the_latency():
    run = replay([BOOK, (250, "level", "ask", 45, 0)], [order(200, 47, 10)], latency=50)

    assert got(run) == [(250, 0.47, 10)]
    assert score(run)["slippage"] == 0.2


def test_buying_no_takes_the_bids():
    assert got(replay([BOOK], [order(200, 61, 30, outcome="no")])) == [
        (200, 0.60, 20),
        (200, 0.61, 10),
    ]


def test_no_fill_without_a_book_and_the_scorecard_says_why():
    events = [BOOK, (200, "gap"), (400, *BOOK[1:]), (500, "gap", "closed")]

    run = replay(events, [order(at, 45, 1) for at in (50, 300, 600, 995)], latency=10, end=1000)

    assert not run.fills
    assert [each["reason"] for each in score(run)["unfilled"]] == [
        "before_first_snapshot",
        "in_gap",
        "after_close",
        "after_end",
    ]


def test_a_scheduled_close_stops_new_and_resting_orders():
    orders = [order(200, 41, 5, time_in_force="gtc"), order(300, 45, 1)]

    run = replay([BOOK, (400, "trade", "bid", 40, 9)], orders, terms=replace(TERMS, closes_at=300))

    assert reasons(run) == ["after_close", "after_close"]


def test_a_resting_order_waits_for_its_queue():
    trades = [(300, "trade", "bid", 40, 15), (400, "trade", "bid", 40, 8)]
    through = (500, "trade", "bid", 39, 4)

    run = replay([BOOK, *trades, through], [order(200, 40, 10, time_in_force="gtc")])

    assert got(run) == [(400, 0.40, 3), (500, 0.40, 4)]
    assert run.fills[0].fee == 0.0126


@pytest.mark.parametrize(("traded_at", "expected"), [(301, []), (1300, [(1300, 0.40, 10)])])
def test_a_fall_and_its_own_trade_move_the_queue_once(traded_at, expected):
    events = [BOOK, (300, "level", "bid", 40, 0), (traded_at, "trade", "bid", 40, 20)]

    assert got(replay(events, [order(200, 40, 10, time_in_force="gtc")])) == expected


def test_an_order_that_answers_a_sweep_is_not_filled_by_that_sweeps_trades():
    class Joiner(Strategy):
        def on_book(self, book):
            if book.bid == 0.39:
                self.buy(book.market_id, size=5, price=0.40, time_in_force="gtc")

    sweep = [(300, "level", "bid", 40, 0), (305, "trade", "bid", 40, 20)]

    assert reasons(replay([BOOK, *sweep], Joiner())) == ["still_resting"]


def test_a_price_that_rounds_to_nothing_or_a_dollar_is_off_the_grid():
    orders = [order(200, price, 1, time_in_force="gtc") for price in (1e-7, 100 - 1e-7)]

    assert reasons(replay([BOOK], orders)) == ["off_tick", "off_tick"]


def test_a_quote_that_crosses_a_resting_order_is_no_trade():
    run = replay([BOOK, (300, "level", "ask", 41, 99)], [order(200, 42, 5, time_in_force="gtc")])

    assert reasons(run) == ["still_resting"]


def test_ticks_follow_the_tape_and_sizes_have_a_minimum():
    finer = TradingTerms(ticks=((0, 1000),), min_size=5 * ONE)
    orders = [order(200, 45.5, 5), order(400, 45.5, 5), order(400, 47, 4), order(400, 47, 5.001)]

    assert reasons(replay([BOOK, (300, "terms", finer)], orders)) == [
        "off_tick",
        None,
        "bad_size",
        "bad_size",
    ]


def test_a_size_that_rounds_to_nothing_is_explained():
    assert reasons(replay([BOOK], [order(200, 47, 1e-7)])) == ["bad_size"]


@pytest.mark.parametrize(("cash", "reason"), [(51.75, None), (51.7499, "insufficient_cash")])
def test_cash_must_cover_the_fee(cash, reason):
    run = replay([(100, "book", {}, {50: 100})], [order(200, 50, 100)], cash=cash)

    assert reasons(run) == [reason]


def test_polymarkets_fee_is_rounded_down():
    terms = TradingTerms(fee=FeeSchedule("polymarket", Decimal("0.05")))

    run = replay([(100, "book", {}, {13: 25})], [order(200, 13, 25)], terms=terms)

    assert run.fills[0].fee == 0.14137


def test_an_unknown_fee_is_refused():
    with pytest.raises(Refusal, match="Pass fee_rate"):
        replay([BOOK], [order(200, 45, 1)], terms=TradingTerms())


def test_the_scorecard_keeps_unsettled_positions_apart():
    free = TradingTerms(fee=replace(FEE, rate=Decimal(0)))
    dip = [(300, "book", {30: 5}, {45: 10}), (400, "book", {60: 4}, {65: 10})]
    orders = [order(200, 45, 10), order(500, 60, 3, "sell")]

    card = score(replay([BOOK, *dip], orders, terms=free))
    settled = score(replay([BOOK, *dip, (900, "settle", 100)], orders, terms=free))

    assert (card["profit"], card["profit_with_unsettled"], card["max_drawdown"]) == (0.45, 1.5, 1.5)
    assert card["unsettled"] == [
        {"market_id": MARKET, "outcome": "Yes", "size": 7, "cost": 3.15, "value_at_bid": 4.2}
    ]
    assert (settled["profit"], settled["cash"], settled["unsettled"]) == (4.3, 1004.3, [])


def test_a_rule_fires_once_when_its_trigger_is_met():
    events = [BOOK, (600, "level", "ask", 44, 9), (700, "level", "ask", 43, 9)]
    said = [
        PhraseHeard(200, "gull", 1, False),
        PhraseHeard(300, "gull", 2),
        PhraseHeard(400, "gull", 3),
    ]
    rules = [order(None, 45, 1, phrase="gull"), order(None, 45, 2, price_below=0.44)]

    assert got(replay(events, rules, phrases=said)) == [(300, 0.45, 1), (600, 0.44, 2)]


def test_an_order_can_fill_while_its_cancel_is_on_the_way():
    class Fickle(Strategy):
        def on_book(self, book):
            sent = self.buy(book.market_id, size=9, price=book.bid + 0.01, time_in_force="gtc")
            self.call_at(300, lambda: self.cancel(sent))

    trades = [(at, "trade", "bid", 41, 2) for at in (340, 360)]

    run = replay([BOOK, *trades], Fickle(), latency=50)

    assert (got(run), reasons(run)) == ([(340, 0.41, 2)], ["cancelled"])


def test_a_strategy_sees_the_book_less_what_it_took():
    seen = []

    class Watcher(Strategy):
        def on_book(self, book):
            self.buy(book.market_id, size=12, price=0.47)

        def on_fill(self, fill):
            book = self.book("kxgulls-25-gul")
            seen.append((book.asks, book.of("No").bid, self.position(fill.market_id)))

    replay([BOOK], Watcher())

    assert seen[-1] == ([(0.47, 28)], 0.53, 12)
