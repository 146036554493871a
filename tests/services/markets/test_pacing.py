"""The pace of calls to a venue, against a stand-in that enforces its limit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519

from oddsdesk import Desk
from oddsdesk.model.pace import Pace
from oddsdesk.model.time import DAY, MINUTE, SECOND, system_clock
from oddsdesk.services.markets import pacing
from oddsdesk.services.markets.session import fetch
from oddsdesk.venues.kalshi import client
from tests.support import kalshi as k
from tests.support.clock import Clock, at, from_now
from tests.support.kalshi_keys import KEY_ID, write_key
from tests.support.venues import QUICK, TICKER, notes

NOON = 20_000 * DAY
SETTING = "ODDSDESK_KALSHI_REQUESTS_PER_SECOND"


@pytest.fixture
def key(kalshi, monkeypatch, tmp_path):
    kalshi.public_key = write_key(tmp_path / "key.pem", ed25519.Ed25519PrivateKey.generate())
    monkeypatch.setenv("ODDSDESK_KALSHI_KEY_ID", KEY_ID)
    monkeypatch.setenv("ODDSDESK_KALSHI_KEY_FILE", str(tmp_path / "key.pem"))
    return tmp_path / "key.pem"


def signed(kalshi):
    return ["kalshi-access-key" in each.headers for each in kalshi.requests]


def pace_of(context):
    with context.store.read() as db:
        return db.venues.pace("kalshi", system_clock())


def rate_of_a_call(context):
    """Return the calls a second that its turn leaves room for. The clock must stand still."""
    with context.store.write() as db:
        db.venues.save_pace("kalshi", Pace())
    fetch(context, "kalshi", client.series("KXGULLS"))
    return SECOND / (pace_of(context).next_at - pacing.system_clock())


def queue_until(context, seconds):
    with context.store.write() as db:
        db.venues.save_pace("kalshi", Pace(next_at=system_clock() + int(seconds * SECOND)))


def test_a_429_halves_the_rate_once_and_it_climbs_back_gently():
    pace = Pace()
    turns = [pace.reserve(4, NOON) - NOON for _ in range(3)]
    for late in (10, 20, 30):
        pace.slow_down(4, NOON, NOON + late, hold=0)

    rates = [pace.rate(4, NOON + 10 + after) for after in (0, 30 * SECOND, MINUTE, DAY)]

    assert (turns, pace.next_at - NOON, rates) == ([0, 250, 500], 510, [2, 3, 4, 4])


def test_no_run_of_429s_stops_the_calls_for_good():
    pace = Pace()
    for step in range(50):
        pace.slow_down(4, NOON + 2 * step, NOON + 2 * step + 1, hold=DAY)

    assert (pace.slowed_to, pace.next_at) == (1, NOON + 99 + MINUTE)


def test_the_usual_pace_is_within_the_limit_with_a_key_and_without(
    context, kalshi, key, monkeypatch
):
    monkeypatch.delenv(SETTING)
    monkeypatch.setattr(pacing, "system_clock", Clock(from_now(0)))
    with_key = rate_of_a_call(context)
    key.unlink()

    assert rate_of_a_call(context) == kalshi.REQUESTS_PER_SECOND < with_key
    assert with_key <= kalshi.REQUESTS_PER_SECOND * kalshi.SIGNED_REQUESTS_FOR_ONE


@pytest.mark.parametrize(("pace", "most_refused"), [(18, 9), (80, 65)])
def test_65_calls_at_once_all_finish_against_a_limit_of_20_a_second(
    clock, kalshi, save, monkeypatch, pace, most_refused
):
    tickers = [f"KXGULLS-25-N{number}" for number in range(65)]
    save([k.event(markets=[*map(k.market, tickers)])], captured_at=at(-30))
    monkeypatch.setenv(SETTING, str(pace))
    kalshi.requests_per_second = 20

    with Desk(clock=clock) as first, Desk(clock=clock) as second, ThreadPoolExecutor(65) as pool:
        calls = [
            pool.submit((first, second)[n % 2].call, "get_order_book", market_id=t)
            for n, t in enumerate(tickers)
        ]
        answers = [call.result() for call in calls]

    assert [answer.get("missing") for answer in answers] == [[]] * 65
    assert len(kalshi.asked("orderbook")) - kalshi.rate_limited == 65
    assert kalshi.rate_limited <= most_refused


def test_one_process_slows_down_for_a_429_that_another_met(desk, context, kalshi):
    kalshi.fail("orderbook", 429, times=3)

    assert desk.call("get_order_book", market_id=TICKER)["missing"] == []
    assert pace_of(context).rate(QUICK, system_clock()) < QUICK / 2


def test_a_long_pause_that_the_venue_asks_for_is_kept_and_told_at_once(desk, kalshi):
    kalshi.fail(status=429, headers={"retry-after": "9" * 400})

    answers = [desk.call("get_order_book", market_id=TICKER) for _ in range(2)]

    assert [answer["error"] for answer in answers] == ["rate_limited"] * 2
    assert "Kalshi asked for a pause" in answers[1]["message"]
    assert len(kalshi.requests) == 1


def test_a_full_queue_is_refused_and_one_from_a_clock_since_set_back_is_dropped(
    desk, context, kalshi
):
    queue_until(context, 80)
    assert desk.call("get_order_book", market_id=TICKER)["error"] == "rate_limited"
    queue_until(context, 3600)
    assert desk.call("get_order_book", market_id=TICKER)["missing"] == []


def test_a_users_call_goes_ahead_of_waiting_background_requests(context, kalshi, monkeypatch):
    monkeypatch.setenv(SETTING, "10")
    kalshi.series |= {name: k.series(name) for name in ("user", "sync")}
    with ThreadPoolExecutor(12) as pool:
        for _ in range(12):
            pool.submit(fetch, context.in_background(), "kalshi", client.series("sync"))
        kalshi.wait_for(lambda: len(kalshi.requests) >= 2)
        fetch(context, "kalshi", client.series("user"))

    names = [each.path.rpartition("/")[2] for each in kalshi.requests]
    assert (len(names), names[-1]) == (13, "sync")


def test_a_background_request_gets_its_turn_though_users_fill_the_queue(
    context, kalshi, monkeypatch
):
    monkeypatch.setenv(SETTING, "20")
    monkeypatch.setattr(pacing, "_GIVES_WAY_FOR", SECOND // 5)
    request = client.series("KXGULLS")
    with ThreadPoolExecutor(8) as users:
        calls = [users.submit(fetch, context, "kalshi", request) for _ in range(400)]
        kalshi.wait_for(lambda: len(kalshi.requests) >= 2)
        fetch(context.in_background(), "kalshi", request)
        unsent = sum(call.cancel() for call in calls)

    assert unsent > 0


def test_with_a_key_every_read_is_signed(desk, kalshi, key):
    assert desk.call("get_order_book", market_id=TICKER)["missing"] == []
    assert set(signed(kalshi)) == {True}


def test_a_key_that_the_venue_refuses_is_tried_once_and_reads_go_on_without_it(desk, kalshi, key):
    kalshi.public_key = ed25519.Ed25519PrivateKey.generate().public_key()

    assert notes(desk.call("get_order_book", market_id=TICKER)) == ""
    assert (signed(kalshi)[0], set(signed(kalshi)[1:])) == (True, {False})
