"""`get_positions`, and the paper account."""

import pytest

from tests.support import games
from tests.support import kalshi as k
from tests.support.bets import bets, log, priced, some
from tests.support.clock import at
from tests.support.payloads import load, market
from tests.support.programs import run
from tests.support.venues import TICKER, notes

LAKERS = f"{games.GAME}-LAL"


def positions(desk, **arguments):
    answer = desk.call("get_positions", **arguments)
    assert answer["ok"], answer
    return answer["data"]


def ends(row):
    return some(row, "best_profit", "worst_profit", "is_exact")


def test_a_hedge_across_a_book_and_a_venue_is_one_event(desk, kalshi, save, tmp_path):
    even = market("h2h", (games.HOME, 1.9), (games.AWAY, 1.9))
    event_id = load(desk, tmp_path, {at(-30): games.at_books(even)})
    save(listed := games.at_kalshi(), captured_at=at(-30))
    kalshi.add(listed["events"][0], *listed["events"][0].pop("markets"))
    kalshi.books[LAKERS] = k.book(yes=[("0.5000", "60"), ("0.4000", "100")])
    log(desk, event_id=event_id, outcome="Celtics", odds=2.5, stake=40, source="north")
    log(desk, market_id=LAKERS, size=100, price=0.45, fee=1)

    (row,) = positions(desk)

    assert (row["event_id"], row["cost"], row["value"], ends(row)) == (
        event_id,
        86,
        100,
        (14, 14, True),
    )
    assert row["exit_value"] == pytest.approx(46 - 1.05 - 0.672)
    sale = desk.call("get_order_book", market_id=LAKERS, size=100, side="sell")["data"]["cost"]
    assert sale["total"] == row["exit_value"]


def test_a_middle_has_its_best_result_between_the_lines(desk, tmp_path):
    usual = {"event_id": load(desk, tmp_path, {at(-30): priced()}), "odds": -110, "stake": 110}
    log(desk, outcome="Gulls -2.5", **usual), log(desk, outcome="Foxes +3.5", **usual)

    (row,) = positions(desk)

    assert (ends(row), row["best_if"]) == ((200, -10, True), "Harbour Gulls win by 3")
    log(desk, outcome="Gulls", market_type="h2h_h1", **usual)
    assert ends(positions(desk)[0]) == (300, -120, False)
    assert "Harbour Gulls -2.5" in run("positions").stdout


def test_a_stale_price_gives_no_value(desk, clock, tmp_path):
    log(
        desk,
        event_id=load(desk, tmp_path, {at(-30): priced()}),
        outcome="Gulls -3.5",
        odds=2.2,
        stake=10,
    )
    fresh = positions(desk)[0]["value"]

    clock.set(at(-10))

    assert (fresh, positions(desk)[0]["value"]) == (11, None)
    assert "no current fair price" in notes(desk.call("get_positions"))


def test_exclusive_markets_cannot_all_win(desk, kalshi):
    kalshi.add(k.event(), k.market("KXGULLS-25-TER", "Terns"))
    for ticker in (TICKER, "KXGULLS-25-TER"):
        log(desk, market_id=ticker, size=10, price=0.3, fee=0)

    (row,) = positions(desk)

    assert (ends(row), row["worst_if"], row["value"]) == (
        (4, -6, True),
        "another outcome wins",
        8.5,
    )


@pytest.fixture
def book(kalshi):
    kalshi.books[TICKER] = k.book(yes=[("0.4000", "50")], no=[("0.5500", "10"), ("0.5300", "30")])


def test_a_paper_order_walks_the_book_with_its_fee_and_lasts_to_settlement(
    desk, kalshi, book, clock
):
    bought = desk.call("log_bet", market_id=TICKER, size=100, price=0.47, paper=True)

    assert some(bought["data"], "size", "price", "fee") == (40, 0.465, 0.6964)
    assert "Only 40 filled" in notes(bought)
    assert (bets(desk), positions(desk, paper=True)[0]["cost"]) == ([], 19.2964)
    log(desk, market_id=TICKER, size=10, side="sell", paper=True)
    kalshi.add(k.event(), k.market(**k.settled(-20)))
    clock.set(at(0))
    assert desk.call("get_bets", paper=True)["meta"]["paper_cash"] == pytest.approx(
        10_000 - 19.2964 + 3.832 + 30
    )
    assert {request.method for request in kalshi.requests} == {"GET"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"price": 0.44}, "The best price is 0.45"),
        ({"side": "sell"}, "Only 0 of this outcome"),
        ({"placed_at": at(-60)}, "fills now"),
    ],
)
def test_a_paper_order_that_could_not_fill_is_refused(desk, book, given, message):
    assert message in desk.call("log_bet", market_id=TICKER, size=5, paper=True, **given)["message"]


def test_nothing_fills_on_paper_beyond_the_cash_or_on_an_old_book(desk, kalshi, clock):
    kalshi.books[TICKER] = k.book(no=[("0.5000", "100000")])
    order = {"market_id": TICKER, "paper": True}

    assert "only $10,000.00" in desk.call("log_bet", size=20_000, **order)["message"]
    kalshi.fail(".*orderbook", status=404)
    clock.set(at(-20))
    assert desk.call("log_bet", size=5, **order)["error"] == "stale_reference"
