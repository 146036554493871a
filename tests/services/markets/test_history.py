import json
from datetime import datetime

import pytest

from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.stores import everything_stored
from tests.support.venues import SLUG, TICKER, every_page, notes

DAY = 1440


def prices(answer):
    return [point["price"] for point in answer["data"]["points"]]


def test_the_other_outcomes_history_is_the_mirror_and_a_quiet_period_has_no_price(desk, kalshi):
    kalshi.candles[TICKER, 60] = [
        k.candle(at(-180), "0.3000"),
        k.candle(at(-120), bid="0.0000"),
        k.candle(at(-60), "0.4400"),
    ]

    answer = desk.call("get_market_history", market_id=TICKER, outcome="no")

    assert answer["data"]["points"][1] == {"at": at(-120), "price": None, "bid": 0.55, "volume": 0}
    assert answer["data"]["summary"] == {
        "first": 0.7,
        "last": 0.56,
        "change": -0.14,
        "high": 0.7,
        "low": 0.56,
        "volume": 10,
    }
    assert answer["data"]["interval"] == "1h"


def test_a_market_settled_before_the_cut_off_is_read_from_the_historical_routes(desk, kalshi):
    old, then = "KXGULLS-24-OLD", -100 * DAY
    kalshi.add(
        k.event("KXGULLS-24"), k.market(old, open_time=at(then - 3 * DAY), **k.settled(then))
    )
    kalshi.candles[old, 60] = [k.candle(at(then - 60), "0.9100")]
    kalshi.trades = [k.trade(1, at(then - 70), "0.9100", ticker=old)]

    assert desk.call("get_market_context", market_id=old)["data"]["outcomes"][0]["payout"] == 1
    assert prices(desk.call("get_market_history", market_id=old)) == [0.91]
    assert [trade["price"] for trade in desk.call("get_trades", market_id=old)["data"]] == [0.91]


def test_an_empty_interval_gives_a_coarser_one_and_says_so(desk, polymarket):
    polymarket.prices[SLUG, 1800] = [(at(-120), 0.4), (at(-60), 0.5)]

    answer = desk.call("get_market_history", market_id=SLUG, interval="1m", start=at(-200))

    assert (prices(answer), answer["data"]["interval"]) == ([0.4, 0.5], "30m")
    assert "points 1m apart: There are none" in notes(answer)


def test_the_resolution_that_the_venue_served_is_the_one_reported(desk, polymarket):
    point = {"timestamp": k.unix(at(-60)), "price": 0.5, "resolution_seconds": 1800}
    polymarket.override("prices-history", lambda usual: usual() | {"data": [point]})

    answer = desk.call("get_market_history", market_id=SLUG, interval="5m", start=at(-200))

    assert answer["data"]["resolution_seconds"] == 1800


def test_a_daily_candle_that_had_not_ended_is_left_out(desk, kalshi):
    days = [k.candle("2025-03-07T05:00:00Z", "0.3000"), k.candle("2025-03-08T05:00:00Z", "0.9000")]
    kalshi.override("candlesticks", lambda _: {"ticker": TICKER, "candlesticks": days})

    answer = desk.call(
        "get_market_history", market_id=TICKER, interval="1d", end="2025-03-08T00:00:00Z"
    )

    assert (prices(answer), answer["data"]["summary"]["high"]) == ([0.3], 0.3)


@pytest.mark.parametrize("market_id", [TICKER, SLUG])
def test_a_fine_interval_is_paged_with_no_point_lost_or_repeated(
    desk, kalshi, polymarket, market_id
):
    minutes = [*range(-9000, -8700), *range(-400, -150)]
    kalshi.candles[TICKER, 1] = [k.candle(at(minute), "0.5000") for minute in minutes]
    polymarket.prices[SLUG, 60] = [(at(minute), 0.5) for minute in minutes]
    polymarket.page_size = 120

    pages = [
        a["data"]["points"]
        for a in every_page(desk, "get_market_history", market_id=market_id, interval="1m")
    ]

    assert [point["at"] for page in pages for point in page] == [*map(at, minutes)]
    assert max(map(len, pages)) == 200


def test_an_interval_that_the_venue_lacks_is_summed_from_a_finer_one(desk, kalshi):
    kalshi.candles[TICKER, 1] = [k.candle(at(m), f"0.{-m}00") for m in range(-59, -49)]

    answers = every_page(
        desk, "get_market_history", market_id=TICKER, interval="5m", start=at(-60), limit=1
    )

    points = [point for answer in answers for point in answer["data"]["points"]]
    assert [(e["at"], e["price"], e["volume"]) for e in points] == [
        (at(-55), 0.55, 25),
        (at(-50), 0.5, 25),
    ]


@pytest.mark.parametrize("days", [1, 30, 100, 400])
def test_by_default_a_markets_whole_life_is_one_small_page(desk, polymarket, days):
    polymarket.markets[SLUG]["startDate"] = at(-days * DAY)
    for step in (5, 30, 180, 720):
        minutes = range(-days * DAY, -30, step)[-2000:]
        polymarket.prices[SLUG, step * 60] = [(at(minute), 0.512) for minute in minutes]

    answer = desk.call("get_market_history", market_id=SLUG)

    first, *_, last = (datetime.fromisoformat(point["at"]) for point in answer["data"]["points"])
    assert (last - first).total_seconds() > 0.95 * days * 86400
    assert (answer["page"], answer["missing"]) == ({}, [])
    assert len(json.dumps(answer, separators=(",", ":"))) < 10_000


@pytest.fixture
def long_life(polymarket):
    """A market of 100 days, priced at every width for as long as the venue keeps that."""
    polymarket.markets[SLUG]["startDate"] = at(-100 * DAY)
    for step in (30, 180, 720):
        minutes = range(-100 * DAY + step, -30, step)
        polymarket.prices[SLUG, step * 60] = [(at(minute), 0.5) for minute in minutes]


@pytest.mark.parametrize("interval", ["4h", "6h", "1d", "1w"])
def test_a_coarse_interval_reaches_back_to_the_markets_first_week(desk, long_life, interval):
    answer = desk.call("get_market_history", market_id=SLUG, interval=interval)

    assert (answer["data"]["interval"], answer["missing"]) == (interval, [])
    assert answer["data"]["points"][0]["at"] < at(-93 * DAY)


def test_a_fine_interval_says_that_the_venue_has_dropped_its_early_points(desk, long_life):
    answer = desk.call("get_market_history", market_id=SLUG, interval="1h")

    assert at(-91 * DAY) < answer["data"]["points"][0]["at"] < at(-89 * DAY)
    assert "keeps points this fine for about 90 days" in notes(answer)


def test_by_default_a_span_is_read_at_a_width_that_is_kept_for_all_of_it(desk, long_life):
    answer = desk.call("get_market_history", market_id=SLUG, start=at(-95 * DAY), end=at(-85 * DAY))

    assert (answer["data"]["points"][0]["at"], answer["missing"]) == (at(-95 * DAY), [])


def test_with_the_venue_down_stored_history_and_trades_are_served(desk, clock, kalshi):
    kalshi.candles[TICKER, 60] = [k.candle(at(-60), "0.4400")]
    kalshi.trades = [k.trade(1, at(-70))]
    tools = ("get_market_history", "get_trades")
    before = [desk.call(tool, market_id=TICKER) for tool in tools * 2]
    kalshi.fail(status=403)
    clock.set(at(0))

    after = [desk.call(tool, market_id=TICKER) for tool in tools]

    assert [answer["data"] for answer in after] == [answer["data"] for answer in before[:2]]
    assert all("answered 403" in notes(answer) for answer in after)
    assert (
        desk.call("get_trades", market_id=TICKER, start=at(-5))["error"] == "upstream_unavailable"
    )


def test_trades_are_paged_across_the_cut_off_and_within_one_second(desk, kalshi):
    times = [at(-40)] * 5 + [at(-50), at(-91 * DAY)]
    kalshi.trades = [k.trade(n, time, size=f"{n + 1}.00") for n, time in enumerate(times)][::-1]
    kalshi.page_size = 3

    pages = every_page(desk, "get_trades", market_id=TICKER, limit=2)

    assert [trade["size"] for page in pages for trade in page["data"]] == [1, 2, 3, 4, 5, 6, 7]


def test_polymarkets_trades_are_filtered_here_and_shown_for_one_outcome(desk, polymarket):
    polymarket.ignored = {"condition_id"}
    polymarket.trades = [
        p.trade(at(-35)),
        p.trade(at(-40), slug="another"),
        p.trade(at(-41), 0.3, side="BUY", outcome=1),
        *[p.trade(at(-42), 0.69)] * 2,
        p.trade(at(-60)),
    ]

    yes, no = (
        desk.call("get_trades", market_id=SLUG, outcome=o, start=at(-50), end=at(-39))
        for o in ("Yes", "No")
    )

    assert [(t["price"], t["taker_side"]) for t in yes["data"]] == [
        (0.7, "sell"),
        (0.69, "buy"),
        (0.69, "buy"),
    ]
    assert (no["data"][0]["price"], no["data"][0]["taker_side"]) == (0.3, "buy")


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_trade_with_no_outcome_index_is_placed_by_its_asset(desk, polymarket, save, is_saved):
    unplaced = {"outcome_index": 999}
    trades = [
        p.trade(at(-35), 0.7, outcome=0) | unplaced,
        p.trade(at(-36), 0.2, outcome=1) | unplaced,
        p.trade(at(-37), 0.1) | unplaced | {"token_id": "123"},
    ]
    if is_saved:
        assert save({"data": trades})["ok"]
        polymarket.fail("trades", 403)
    polymarket.trades = trades

    answer = desk.call("get_trades", market_id=SLUG)

    assert [(t["price"], t["taker_side"]) for t in answer["data"]] == [(0.7, "buy"), (0.8, "sell")]
    assert "1 trade(s): Their outcome is not known" in notes(answer)


def test_trades_too_far_back_to_reach_are_not_reported_as_none(desk, polymarket):
    polymarket.page_size = 1
    polymarket.trades = [p.trade(at(-31 - n)) for n in range(30)]

    answer = desk.call("get_trades", market_id=SLUG, end=at(-58))

    assert (answer["data"], "export trades" in notes(answer)) == ([], True)


def test_no_personal_field_is_stored_from_a_call_or_a_file(desk, home, polymarket, save):
    polymarket.markets[SLUG]["submitted_by"] = p.WALLET
    polymarket.trades = [p.trade(at(-35)) | {"new_field": "private-email"}]
    assert desk.call("get_trades", market_id=SLUG)["data"]
    for response in ({"data": [p.trade(at(-36))]}, [p.trade(at(-37))], p.trade(at(-38))):
        assert save(response)["ok"]
        assert save({"captured_at": at(-31), "response": response})["ok"]

    stored = everything_stored(home)
    assert b"private-" not in stored
    assert p.WALLET.encode() not in stored


@pytest.mark.parametrize("tool", ["get_market_history", "get_trades"])
def test_a_start_in_the_future_is_refused_and_not_called_empty(desk, kalshi, tool):
    answer = desk.call(tool, market_id=TICKER, start=at(60))

    assert (answer["error"], "in the future" in answer["message"]) == ("invalid_argument", True)
