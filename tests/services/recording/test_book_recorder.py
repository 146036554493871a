"""The book recorder against the venues' stand-ins, by the real clock."""

import resource
import signal
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from oddsdesk.model.time import parse_instant, rfc3339, system_clock
from oddsdesk.services.markets.live_books import price_stamps
from oddsdesk.services.recording import connections, following, selection
from oddsdesk.services.recording.recorder import record_books
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import from_now
from tests.support.kalshi_keys import KEY_ID, write_key
from tests.support.programs import ask, connect, run_json, running
from tests.support.recording import book_at, row, shows
from tests.support.sockets import eventually, in_a_thread
from tests.support.streams import GULLS, LIGHTHOUSE, levels, lifecycle, news, trade
from tests.support.venues import SLUG, TICKER, notes

OPENING = [[(0.40, 20)], [(0.45, 10), (0.47, 30)]]


def test_a_kalshi_stream_is_recorded_with_its_terms_trades_and_result(
    kalshi_socket, desk, recording, context
):
    with recording(market_id=TICKER):
        opened = shows(desk, GULLS, 0, (0.40, 20))
        assert levels(book_at(desk, opened)) == OPENING
        first = price_stamps(context, [GULLS, LIGHTHOUSE])
        kalshi_socket.set_level("yes", "0.10", "1")
        shows(desk, GULLS, 0, (0.10, 1))
        assert price_stamps(context, [GULLS]) == first
        kalshi_socket.announce(trade("0.45", "10", "yes"))
        kalshi_socket.set_level("no", "0.55", "0")
        kalshi_socket.set_level("no", "0.53", "7")
        changed = shows(desk, GULLS, 1, (0.47, 7))
        assert price_stamps(context, [GULLS])[GULLS] > first[GULLS]
        kalshi_socket.announce(lifecycle("determined", result="yes"))
        kalshi_socket.announce(lifecycle("settled"))
        held = eventually(lambda: row(desk)["result"] and row(desk))
    order = {"at": opened, "market_id": GULLS, "price": 0.45, "size": 10}

    card = desk.call("run_simulation", orders=[order], latency_ms=0)["data"]["scorecard"]

    assert levels(book_at(desk, changed))[1] == [(0.47, 7)]
    assert (held["trades"], held["sampled"], held["gaps"]) == (1, False, [])
    assert card["profit"] == 5.3267
    assert not any("fee rate" in each for each in card["assumptions"])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda s: s.set_level("yes", "0.41", "5", is_lost=True), "missed_frames"),
        (lambda s: (s.drop(), s.set_level("yes", "0.41", "5")), "disconnected"),
        (
            lambda s: (s.freeze(), s.set_level("yes", "0.41", "5"), s.drop(cleanly=True)),
            "disconnected",
        ),
    ],
)
def test_a_lost_frame_or_connection_is_a_gap_and_then_heals(
    kalshi_socket, desk, recording, fault, reason
):
    with recording(market_id=TICKER):
        shows(desk, GULLS, 0, (0.40, 20))
        lost_at = rfc3339(system_clock())
        fault(kalshi_socket)
        kalshi_socket.set_level("yes", "0.42", "1")
        healed = shows(desk, GULLS, 0, (0.42, 1))

    assert [gap["reason"] for gap in row(desk)["gaps"]] == [reason]
    assert book_at(desk, lost_at)["meta"]["gap_reason"] == reason
    assert levels(book_at(desk, healed))[0] == [(0.42, 1), (0.41, 5), (0.40, 20)]


def test_a_socket_that_answers_pings_and_sends_no_data_is_checked_against_rest(
    polymarket_socket, polymarket, desk, recording, monkeypatch
):
    monkeypatch.setenv("ODDSDESK_TAPE_CHECK_SECONDS", "0.2")
    monkeypatch.setattr(connections, "_PING_EVERY", 100)
    with recording(market_id=SLUG):
        eventually(lambda: len(polymarket.asked("/clob/book")) >= 2)
        assert (polymarket_socket.connections, "PING" in polymarket_socket.heard) == (1, True)
        polymarket_socket.freeze()
        polymarket_socket.set_level("BUY", "0.49", "3")
        unseen_at = rfc3339(system_clock() + 1)
        shows(desk, LIGHTHOUSE, 0, (0.49, 3))

    assert book_at(desk, unseen_at, SLUG)["meta"]["gap_reason"] == "frozen"


def test_books_that_never_come_do_not_keep_the_others_from_being_checked(
    polymarket_socket, polymarket, desk, recording, monkeypatch
):
    monkeypatch.setenv("ODDSDESK_TAPE_CHECK_SECONDS", "0.1")
    monkeypatch.setattr(connections, "_BOOKS_A_CHECK", 1)
    polymarket.add(p.event(), p.market("bookless", "Bookless?"))
    assert desk.call("set_recording", enabled=True, market_id="bookless")["ok"]
    del polymarket.markets["bookless"]
    with recording(market_id=SLUG):
        shows(desk, LIGHTHOUSE, 0, (0.48, 10))
        eventually(lambda: len(polymarket.asked("/clob/book")) >= 3)
        polymarket_socket.freeze()
        polymarket_socket.set_level("BUY", "0.49", "3")
        shows(desk, LIGHTHOUSE, 0, (0.49, 3))

    assert [gap["reason"] for gap in row(desk, LIGHTHOUSE)["gaps"]] == ["frozen"]


def test_a_connection_that_answers_nothing_is_given_up(
    polymarket_socket, desk, recording, monkeypatch
):
    monkeypatch.setattr(connections, "_DEAD_AFTER", 300)
    with recording(market_id=SLUG) as told:
        eventually(lambda: told)

    assert "silent" in told[0]


def test_markets_are_added_and_dropped_without_a_gap_in_the_others(
    polymarket_socket, polymarket, desk, recording
):
    polymarket.add(p.event(), p.market("other"))
    polymarket.books["other"] = [("0.1", "1")], []
    with recording(market_id=SLUG):
        shows(desk, LIGHTHOUSE, 0, (0.48, 10))
        desk.call("set_recording", enabled=True, market_id="other")
        shows(desk, p.market_id("other"), 0, (0.1, 1))
        desk.call("set_recording", enabled=False, market_id="other")
        eventually(lambda: not row(desk, "other")["recording_now"])
        polymarket_socket.announce(news("tick_size_change", new_tick_size="0.001"))
        polymarket_socket.announce(news("last_trade_price", 1, price="0.52", size="2", side="BUY"))
        polymarket_socket.set_level("SELL", "0.519", "8")
        at = shows(desk, LIGHTHOUSE, 1, (0.519, 8))
    order = {"at": at, "market_id": SLUG, "price": 0.519, "size": 5}

    assert desk.call("run_simulation", orders=[order], latency_ms=0)["data"]["fills"]
    assert (row(desk, SLUG)["gaps"], row(desk, SLUG)["trades"]) == ([], 1)
    assert polymarket_socket.connections == 1


def test_without_a_key_a_series_is_polled_and_marked_as_sampled(
    open_kalshi, desk, recording, monkeypatch
):
    monkeypatch.setenv("ODDSDESK_TAPE_POLL_SECONDS", "0.05")
    open_kalshi.add(k.event("KXGULLS-26"), k.market("KXGULLS-26-FOX", close_time=from_now(60)))
    open_kalshi.add(k.event("KXOTHER-26"), k.market("KXOTHER-26-FOX", close_time=from_now(60)))
    assert "polled" in notes(desk.call("set_recording", enabled=True, series="kxgulls"))
    with recording(series="kxgulls") as told:
        shows(desk, GULLS, 0, (0.40, 20))
        open_kalshi.fail("orderbooks")
        eventually(lambda: told)
        open_kalshi.books[TICKER] = k.book([("0.41", "1")])
        open_kalshi.recover()
        at = shows(desk, GULLS, 0, (0.41, 1))

    rows = desk.call("list_recordings")["data"]
    assert [(r["market_id"], r["sampled"], r["gap_count"]) for r in rows] == [
        (GULLS, True, 1),
        ("kalshi:KXGULLS-26-FOX", True, 1),
    ]
    assert "polled" in notes(book_at(desk, at))


@pytest.mark.parametrize(("times", "is_told"), [(1, False), (6, True)])
def test_a_429_puts_no_gap_in_a_polled_tape(
    open_kalshi, desk, recording, monkeypatch, times, is_told
):
    monkeypatch.setenv("ODDSDESK_TAPE_POLL_SECONDS", "0.05")
    with recording(market_id=TICKER) as told:
        shows(desk, GULLS, 0, (0.40, 20))
        open_kalshi.fail("orderbooks", 429, times=times)
        polls = len(open_kalshi.asked("orderbooks"))
        eventually(lambda: len(open_kalshi.asked("orderbooks")) > polls + times)
        open_kalshi.books[TICKER] = k.book([("0.41", "1")])
        shows(desk, GULLS, 0, (0.41, 1))

    assert (row(desk)["gaps"], any("429" in each for each in told)) == ([], is_told)


def test_an_rsa_key_signs_too_and_a_wrong_key_is_named_as_the_cause(
    kalshi_socket, desk, recording, tmp_path
):
    right = write_key(tmp_path / "key.pem", rsa.generate_private_key(65537, 2048))
    kalshi_socket.public_key = ed25519.Ed25519PrivateKey.generate().public_key()
    with recording(query="harbour regatta") as told:
        eventually(lambda: told)
        kalshi_socket.public_key = right
        shows(desk, GULLS, 0, (0.40, 20))

    assert "401. Check its key" in told[0]
    assert KEY_ID not in told[0]


def test_an_event_is_followed_and_listed_by_its_ticker_before_any_sync(
    kalshi_socket, desk, recording
):
    ticker = TICKER.rpartition("-")[0]

    with recording(event_id=ticker.lower()):
        shows(desk, GULLS, 0, (0.40, 20))

    assert desk.call("list_recordings", event_id=ticker)["data"] == [row(desk)]


def test_what_cannot_be_recorded_is_refused_at_once(kalshi_socket, open_kalshi, desk, tmp_path):
    open_kalshi.add(k.event(), k.market("KXGULLS-25-OLD", **k.settled(-5)))
    follow = {"enabled": True, "market_id": TICKER}

    assert (
        "is settled"
        in desk.call("set_recording", **follow | {"market_id": "KXGULLS-25-OLD"})["message"]
    )
    event_id = desk.call("get_market_context", market_id=TICKER)["data"]["event_id"]
    assert desk.call("set_recording", enabled=True, event_id=event_id)["data"]["order_books"]
    assert desk.call("set_recording", **follow | {"enabled": False})["alternatives"] == [
        {"event_id": event_id}
    ]
    assert desk.call("set_recording", enabled=False)["data"]["order_books"] == []
    (tmp_path / "key.pem").write_text("not a key")
    assert "RSA or Ed25519" in desk.call("set_recording", **follow)["message"]


def test_more_markets_than_a_recorder_takes_are_refused_or_named_as_left_out(
    open_kalshi, desk, context, monkeypatch
):
    open_kalshi.add(k.event("KXGULLS-26"), k.market("KXGULLS-26-FOX", close_time=from_now(60)))
    follow, told = {"enabled": True, "series": "KXGULLS"}, []
    with monkeypatch.context() as patch:
        patch.setattr(following, "MAX_MARKETS", 1)
        refusal = desk.call("set_recording", **follow)
    assert refusal["message"] == "A recorder takes 2,000 markets at most. Follow less."
    assert following.followed_books(context, "default") == []
    assert desk.call("set_recording", **follow)["ok"]
    monkeypatch.setattr(selection, "MAX_MARKETS", 1)

    assert len(selection.FollowedMarkets(context, "default", told.append).wanted()) == 1
    assert told == ["A recorder takes 2,000 markets at most, so 1 are not being recorded."]


@pytest.mark.slow
def test_after_kill_9_at_most_the_last_second_is_lost_and_shows_as_a_gap(
    kalshi_socket, desk, recording
):
    sent = {}
    with running("record", "--market-id", TICKER) as process:
        kalshi_socket.wait_for(TICKER)
        for size in range(1, 40):
            kalshi_socket.set_level("yes", "0.41", str(size))
            sent[size] = system_clock()
            time.sleep(0.04)
        process.send_signal(signal.SIGKILL)
        process.wait()
    with recording(market_id=TICKER):
        kalshi_socket.set_level("yes", "0.42", "1")
        shows(desk, GULLS, 0, (0.42, 1))

    (gap,) = row(desk)["gaps"]
    kept = levels(book_at(desk, gap["start"]))[0][0][1]
    assert gap["reason"] == "interrupted"
    assert sent[39] - sent[kept] < 1000
    assert book_at(desk, rfc3339(parse_instant(gap["start"]) + 1))["error"] == "not_found"


@pytest.mark.slow
def test_on_a_full_disk_it_stops_with_the_cause_and_damages_nothing(kalshi_socket, desk):
    with running("record", "--market-id", TICKER) as process:
        at = shows(desk, GULLS, 0, (0.40, 20))
        assert book_at(desk, at)["ok"]  # The recorder's own book runs ahead of its disk.
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
        for size in range(1, 200):
            kalshi_socket.set_level("yes", "0.41", str(size))
        assert process.wait(30) == 1
        assert "journal cannot be written" in process.stderr.read()

    assert levels(book_at(desk, at)) == OPENING
    assert row(desk)["gaps"][-1]["reason"] == "interrupted"
    checks = {check["check"]: check["detail"] for check in run_json("doctor")["data"]}
    assert "files match their hashes. Nothing is recording" in checks["tapes"]


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_server_and_a_named_recorder_each_take_their_own_selection(
    kalshi_socket, polymarket_socket, desk, context
):
    with running("record", "--name", "far", "--market-id", SLUG) as far:
        async with connect() as client:
            await ask(client, "set_recording", enabled=True, market_id=TICKER)
            shows(desk, LIGHTHOUSE, 0, (0.48, 10))
            with in_a_thread(lambda stop: record_books(context, "far", stop, print)):
                kalshi_socket.wait_for(TICKER)
                kalshi_socket.set_level("yes", "0.41", "2")
                shows(desk, GULLS, 0, (0.41, 2))
                price = await client.read_resource(f"oddsdesk://markets/{GULLS}/price")
            far.terminate()
        assert far.wait(30) == 0

    assert '"bids":[{"price":0.41,"size":2.0}]' in price.contents[0].text
    assert (kalshi_socket.connections, polymarket_socket.connections) == (1, 1)
    assert row(desk)["spans"][0]["ended_by"] == "stopped"
