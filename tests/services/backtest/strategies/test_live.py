"""Live mode against the stand-in. It has not been run against the venue."""

import json
from contextlib import contextmanager

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import system_clock
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.strategies import live_orders
from oddsdesk.services.backtest.strategies.files import read_source
from oddsdesk.services.backtest.strategies.live import Live, environment
from oddsdesk.services.backtest.strategies.live_orders import Caps
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions
from tests.support.kalshi import BASE
from tests.support.kalshi_trading import KalshiTrading, error
from tests.support.loopback import HANG_UP
from tests.support.programs import run, run_json, running
from tests.support.sockets import KEY_ID, eventually, in_a_thread
from tests.support.streams import GULLS
from tests.support.venues import SLUG, TICKER

RESTING = "size=5, price=0.41, time_in_force='gtc'"


@pytest.fixture
def clock():
    return system_clock


@pytest.fixture
def venue(kalshi_socket, monkeypatch):
    with KalshiTrading(kalshi_socket) as server:
        monkeypatch.setenv("ODDSDESK_KALSHI_URL", server.url + BASE)
        monkeypatch.setenv("ODDSDESK_I_UNDERSTAND_LIVE", "1")
        monkeypatch.setattr(live_orders, "_PAUSES_BEFORE_READS", (0, 0.01, 0.02))
        yield server


def once(*orders):
    """The body of a strategy that buys these on its first book."""
    sent = "".join(f"        self.buy(book.market_id, {order})\n" for order in orders)
    opening = "done = False\ndef on_book(self, book):\n    if not self.done:\n"
    return f"{opening}        self.done = True\n{sent}"


@pytest.fixture
def live(venue, context, write):
    @contextmanager
    def live(body, market=TICKER, **caps):
        caps = Caps(**{"max_order_size": 10, "max_position": 50, "max_loss": 25} | caps)
        source, scope = read_source(write(body)), BacktestScope([market])
        with environment(context, production=True) as feed:
            run = Live(
                context, source, scope, StrategyConditions(), tell=print, feed=feed, caps=caps
            )
            with in_a_thread(run.run) as run.stop:
                yield run

    return live


def trail(desk):
    entries = sorted(desk.call("get_audit_trail", limit=100)["data"], key=lambda e: e["seq"])
    return [(entry["action"], entry["outcome"]) for entry in entries]


def test_orders_are_at_yes_prices_audited_and_cancelled_on_exit(live, venue, desk):
    with live(once("size=3, price=0.62, outcome='No'", RESTING)) as run:
        eventually(lambda: len(venue.orders) == 2)
        venue.orders["order-2"]["fill_count_fp"] = "2.00"
        eventually(lambda: len(run.exchange.fills) == 2)

    taking, resting = venue.placed
    assert (taking["side"], taking["price"], taking["count"]) == ("ask", "0.3800", "3.00")
    assert (resting["side"], resting["time_in_force"]) == ("bid", "good_till_canceled")
    assert resting["expiration_time"] * 1000 > system_clock()
    assert venue.statuses() == ["executed", "canceled"]
    fills = desk.call("get_simulation", simulation_id=run.id)["data"]["fills"]
    assert [(f["outcome"], f["price"], f["size"], f["fee"]) for f in fills] == [
        ("No", 0.60, 3, 0.051),
        ("Yes", 0.41, 2, 0),
    ]
    assert [action for action, _ in trail(desk)] == [
        "live_start",
        "live_order",
        "live_fill",
        "live_order",
        "live_fill",
        "live_cancel",
        "live_stop",
    ]
    assert KEY_ID not in json.dumps(desk.call("get_audit_trail", limit=100))


def test_no_order_past_a_cap_is_sent(live, venue, desk):
    orders = [
        "size=11, price=0.45",
        "size=10, price=0.45",
        RESTING,
        "size=2, price=0.01",
        "size=1, price=0.90",
        "size=1, price=0.01",
    ]
    with live(once(*orders), max_position=16, max_loss=7.5) as run:
        eventually(lambda: len(venue.orders) == 3)

    assert [order.unfilled == "over_cap" for order in run.exchange.orders] == [1, 0, 0, 1, 1, 0]
    assert ("live_order", "refused") in trail(desk)


def test_the_loss_cap_reckons_with_each_order_being_rounded_up_to_a_cent(live, venue):
    with live(once(*["size=0.01, price=0.1, time_in_force='gtc'"] * 5), max_loss=0.03) as run:
        eventually(lambda: len(run.exchange.orders) == 5 and len(run.exchange.open_orders) == 3)

    assert len(venue.placed) == 3


@pytest.mark.parametrize("reply", [HANG_UP, error(504, "timeout")])
def test_after_an_uncertain_reply_the_order_is_read_back_and_not_sent_again(live, venue, reply):
    venue.after_placing, venue.reads_behind = [reply], 2

    with live(once("size=4, price=0.45")) as run:
        eventually(lambda: run.exchange.fills)

    assert (len(venue.placed), [fill.size for fill in run.exchange.fills]) == (1, [4])


def test_an_order_that_cannot_be_found_stops_the_run_and_a_rejected_one_does_not(live, venue, desk):
    venue.instead_of_placing = [error(400, "invalid_price"), HANG_UP]

    with pytest.raises(Refusal, match="Check your orders"), live(once(*[RESTING] * 3)) as run:
        run.stop.wait(30)

    assert len(venue.placed) == 2
    assert run.exchange.orders[0].unfilled == "rejected"
    assert desk.call("get_simulation", simulation_id=run.id)["data"]["status"] == "failed"


def test_a_lost_feed_cancels_what_rests(live, venue, kalshi_socket):
    with live(once(RESTING)) as run:
        eventually(lambda: venue.orders)
        kalshi_socket.drop()
        eventually(lambda: venue.statuses() == ["canceled"])
        assert not run.stop.is_set()


def test_a_fault_in_the_strategy_cancels_what_rests(live, venue):
    body = once(RESTING, "size=1, price=0.45") + "def on_fill(self, fill):\n    1 / 0"

    with pytest.raises(Refusal, match="ZeroDivisionError"), live(body) as run:
        run.stop.wait(30)

    assert venue.statuses() == ["canceled", "executed"]


def test_polymarket_is_refused(polymarket, live):
    with pytest.raises(Refusal, match="Kalshi only"), live(once(RESTING), SLUG):
        pass


@pytest.mark.slow
def test_the_command_needs_both_opt_ins_and_trades_at_the_demo(
    venue, kalshi_socket, desk, write, monkeypatch
):
    monkeypatch.setenv("ODDSDESK_KALSHI_DEMO_URL", venue.url + BASE)
    monkeypatch.setenv("ODDSDESK_KALSHI_DEMO_WS_URL", kalshi_socket.url)
    monkeypatch.setenv("ODDSDESK_KALSHI_URL", kalshi_socket.rest.url + BASE)
    command = "run", write(once(RESTING)), "--market-id", GULLS

    assert run_json(*command, "--seconds", 0)["data"]["mode"] == "paper"
    papers_tape = desk.call("list_recordings")["data"]
    with running(*command, "--mode", "live") as process:
        eventually(lambda: venue.orders)
        process.terminate()
        assert process.wait(30) == 0
    monkeypatch.delenv("ODDSDESK_I_UNDERSTAND_LIVE")

    assert "I_UNDERSTAND_LIVE" in run_json(*command, "--mode", "live")["message"]
    assert venue.statuses() == ["canceled"]
    assert not kalshi_socket.rest.asked("portfolio")
    assert desk.call("list_recordings")["data"] == papers_tape
    assert run("audit", "verify").returncode == 0
