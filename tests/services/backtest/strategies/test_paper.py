"""A paper run, and a replay of what was recorded meanwhile."""

import random
import time

import pytest

from oddsdesk.model.time import HOUR, system_clock
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.strategies.files import read_source, register
from oddsdesk.services.backtest.strategies.forward import Forward
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions, backtest
from tests.support import polymarket as p
from tests.support.programs import ask, connect, run_json
from tests.support.recording import shows
from tests.support.sockets import eventually, in_a_thread
from tests.support.speech import BRIEFING, say
from tests.support.streams import GULLS, trade
from tests.support.venues import SLUG, TICKER, every_page, notes

BUSY = f"""
markets = [{GULLS!r}, {SLUG!r}]
phrases = ["ferry"]
def on_start(self):
    self.call_at(self.now + 500, lambda: self.buy({GULLS!r}, size=1, price=0.9, outcome="No"))
def on_book(self, book):
    if book.bid and len(self.open_orders(book.market_id)) < 2:
        sent = self.buy(book.market_id, size=5, price=book.bid, time_in_force="gtc")
        self.call_at(self.now + 150, lambda: self.cancel(sent))
    if book.ask and book.asks[0][1] > 20:
        self.buy(book.market_id, size=5, price=book.ask)
def on_phrase(self, phrase):
    self.buy({GULLS!r}, size=2.5, price=0.9)
"""


@pytest.fixture
def clock():
    return system_clock


def fills_of(desk, key):
    pages = every_page(desk, "get_simulation", simulation_id=key, limit=100)
    return [fill for page in pages for fill in page["data"]["fills"]]


def test_paper_and_a_replay_of_its_recording_give_the_same_fills(
    kalshi_socket, polymarket_socket, desk, context, write
):
    source, conditions = read_source(write(BUSY)), StrategyConditions(latency_ms=20)
    paper = Forward(context, source, BacktestScope(event_id=BRIEFING), conditions, print)
    noise = random.Random(1)
    with in_a_thread(paper.run):
        kalshi_socket.wait_for(TICKER)
        polymarket_socket.wait_for(p.condition(SLUG))
        for step in range(120):
            kalshi_socket.set_level("no", "0.55", str(noise.randint(0, 40)))
            kalshi_socket.announce(trade("0.40", str(noise.randint(1, 15))))
            polymarket_socket.set_level("SELL", "0.52", str(noise.randint(0, 40)))
            if step % 40 == 20:
                say(context, f"Ferry number {step}.")
                desk.call("list_recordings")
            time.sleep(0.01)

    scope = BacktestScope(event_id=BRIEFING, recording=paper.session.id, market_ids=[GULLS, SLUG])
    fills = fills_of(desk, paper.id)

    assert fills == fills_of(desk, backtest(context, source, scope, conditions))
    assert {(f["market_id"][:4], f["liquidity"]) for f in fills} >= {
        ("kals", "maker"),
        ("kals", "taker"),
        ("poly", "taker"),
    }
    assert 2.5 in [fill["size"] for fill in fills]


def test_a_fill_on_a_book_that_proves_to_have_frozen_is_pointed_out(
    polymarket_socket, desk, context, write, monkeypatch
):
    monkeypatch.setenv("ODDSDESK_TAPE_CHECK_SECONDS", "0.6")
    later = f"lambda: self.buy({SLUG!r}, size=5, price=0.52)"
    source = read_source(write(f"def on_start(self):\n    self.call_at(self.now + 50, {later})"))
    paper = Forward(context, source, BacktestScope([SLUG]), StrategyConditions(latency_ms=0), print)
    paper.lag = 0  # The freeze is to be found after the fill has been played.
    polymarket_socket.on_subscribing = lambda: (
        polymarket_socket.freeze(),
        polymarket_socket.set_level("SELL", "0.52", "1"),
    )

    with in_a_thread(paper.run) as stop:
        eventually(lambda: polymarket_socket.connections > 1 or stop.is_set())

    answer = desk.call("get_simulation", simulation_id=paper.id)
    assert "a known book for 1 fill" in notes(answer)
    assert answer["data"]["scorecard"]["gaps"][0]["reason"] == "frozen"


def test_paper_does_not_fill_between_a_lost_frame_and_the_frame_that_shows_the_loss(
    kalshi_socket, desk, context, write
):
    body = "def on_book(self, book):\n    self.buy(book.market_id, size=1, price=0.45)"
    source, conditions = read_source(write(body)), StrategyConditions(latency_ms=1)
    paper = Forward(context, source, BacktestScope([GULLS]), conditions, print)
    paper.lag = HOUR  # However slow the machine, the loss is noticed before it is played.
    with in_a_thread(paper.run):
        shows(desk, GULLS, 0, (0.40, 20))
        kalshi_socket.set_level("no", "0.55", "0", is_lost=True)
        kalshi_socket.set_level("no", "0.55", "9")
        shows(desk, GULLS, 1, (0.45, 9))

    replayed = backtest(context, source, BacktestScope(recording=paper.session.id), conditions)

    assert [order.unfilled for order in paper.exchange.orders] == ["in_gap", None]
    assert fills_of(desk, paper.id) == fills_of(desk, replayed)
    approval_messages = (
        desk.call("get_simulation", simulation_id=key) for key in (paper.id, replayed)
    )
    assert [card["data"]["scorecard"]["gap_count"] for card in approval_messages] == [1, 1]


def test_a_running_paper_runs_fills_are_hidden_from_a_key_without_their_venue(
    kalshi_socket, served, desk, context, write
):
    source = read_source(write(f"def on_start(self):\n    self.buy({GULLS!r}, size=1, price=0.5)"))
    paper = Forward(
        context, source, BacktestScope([GULLS]), StrategyConditions(latency_ms=0), print
    )
    paper.lag = 0
    paper.save()
    keys = served.key(), served.key(sources=["polymarket"])

    with in_a_thread(paper.run):
        eventually(lambda: fills_of(desk, paper.id))
        asked = [served.ask(key, "get_simulation", simulation_id=paper.id) for key in keys]

    assert [answer["ok"] for answer in asked] == [True, False]


@pytest.mark.slow
@pytest.mark.anyio
async def test_run_paper_starts_reports_and_stops(kalshi_socket, desk, context, write, monkeypatch):
    monkeypatch.setenv("ODDSDESK_STRATEGY_TOOLS", "1")
    monkeypatch.setenv("ODDSDESK_I_UNDERSTAND_LIVE", "1")
    path = write("def on_book(self, book):\n    self.buy(book.market_id, size=2, price=0.45)")
    register(context, path, None)

    async with connect() as client:
        started = await ask(client, "run_paper", action="start", strategy="mine", market_id=TICKER)
        key = started["data"]["simulation_id"]
        eventually(lambda: fills_of(desk, key))
        status = await ask(client, "run_paper", action="status")
        stopped = await ask(client, "run_paper", action="stop")
        second = await ask(client, "run_paper", action="start", strategy="mine", market_id=TICKER)

    assert [a["data"]["status"] for a in (status, stopped)] == ["running", "finished"]
    assert not kalshi_socket.rest.asked("portfolio")
    replayed = run_json("sim", path, "--recording", stopped["data"]["recording_id"])
    assert replayed["data"]["fills"] == stopped["data"]["fills"] != []
    left = {"simulation_id": second["data"]["simulation_id"]}
    eventually(lambda: desk.call("get_simulation", **left)["data"]["status"] == "finished")
