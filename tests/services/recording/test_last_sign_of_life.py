"""However a book's recording ends, the tape claims it only as far as it was shown to be right."""

import pytest

from oddsdesk.model.time import SECOND, rfc3339, system_clock
from oddsdesk.services.recording import connections, selection, session
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.clock import from_now
from tests.support.recording import book_at, row, shows
from tests.support.sockets import eventually
from tests.support.streams import GULLS, LIGHTHOUSE, levels
from tests.support.venues import SLUG, TICKER


class SkippingClock:
    """The real one, less the waiting."""

    skipped = 0

    def __call__(self):
        return system_clock() + self.skipped


@pytest.fixture
def clock():
    return SkippingClock()


def test_a_quiet_book_that_rest_confirms_is_covered_up_to_the_stop(kalshi_socket, desk, recording):
    with recording(market_id=TICKER):
        shows(desk, GULLS, 0, (0.40, 20))
        quiet_at = rfc3339(system_clock())

    assert levels(book_at(desk, quiet_at))[0] == [(0.40, 20)]
    assert row(desk)["gaps"] == []


@pytest.mark.parametrize(
    ("ending", "reason"),
    [("stop", "frozen"), ("unfollow", "frozen"), ("stop without REST", "stopped")],
)
def test_a_freeze_just_before_the_end_is_not_covered(
    kalshi_socket, polymarket_socket, desk, recording, ending, reason
):
    if ending == "unfollow":  # The recorder goes on with this one.
        desk.call("set_recording", enabled=True, market_id=SLUG)
    with recording(market_id=TICKER):
        shows(desk, GULLS, 0, (0.40, 20))
        kalshi_socket.freeze()
        kalshi_socket.set_level("yes", "0.41", "5")
        unseen_at = rfc3339(system_clock())
        if ending == "unfollow":
            desk.call("set_recording", enabled=False, market_id=TICKER)
            eventually(lambda: not row(desk)["recording_now"])
        elif ending == "stop without REST":
            kalshi_socket.rest.fail("orderbooks")

    refusal = book_at(desk, unseen_at)

    assert refusal["meta"]["gap_reason"] == reason
    assert levels(book_at(desk, **refusal["alternatives"][0]))[0] == [(0.40, 20)]


def test_a_stop_does_not_wait_for_a_check_that_hangs(kalshi_socket, desk, recording, monkeypatch):
    def once_it_has_stopped(usual):
        eventually(lambda: row(desk)["spans"][-1]["ended_by"])
        return usual()

    monkeypatch.setattr(connections, "_LAST_CHECK_SECONDS", 0.1)
    with recording(market_id=TICKER):
        shows(desk, GULLS, 0, (0.40, 20))
        unchecked_at = rfc3339(system_clock())
        kalshi_socket.rest.override("orderbooks", once_it_has_stopped)

    assert book_at(desk, unchecked_at)["meta"]["gap_reason"] == "stopped"


def test_a_freeze_just_before_the_market_closes_is_not_covered(
    kalshi_socket, desk, recording, monkeypatch
):
    monkeypatch.setattr(session, "_LIST_AGAIN_SECONDS", 0)
    monkeypatch.setattr(selection, "_FRESH_FOR", 0)
    with recording(market_id=TICKER):
        shows(desk, GULLS, 0, (0.40, 20))
        kalshi_socket.freeze()
        unseen_at = rfc3339(system_clock())
        kalshi_socket.rest.add(k.event(), k.market(status="closed", close_time=from_now(1)))
        eventually(lambda: not row(desk)["recording_now"])

    assert book_at(desk, unseen_at)["meta"]["gap_reason"] == "closed"


@pytest.mark.parametrize("fault", ["drop", "garbage"])
def test_another_markets_frames_do_not_vouch_for_a_polymarket_book(
    polymarket_socket, polymarket, desk, recording, fault
):
    polymarket.add(p.event(), p.market("other"))
    desk.call("set_recording", enabled=True, market_id="other")
    with recording(market_id=SLUG) as told:
        shows(desk, LIGHTHOUSE, 0, (0.48, 10))
        polymarket.books[SLUG] = [("0.49", "3")], []  # Its frame is lost.
        lost_at = rfc3339(system_clock())
        polymarket_socket.set_level("BUY", "0.1", "1", "other")
        shows(desk, p.market_id("other"), 0, (0.1, 1))
        if fault == "drop":
            polymarket_socket.drop()
        else:
            polymarket_socket.peers[0].send({"event_type": "price_change"})
        eventually(lambda: told)

    reason = {"drop": "disconnected", "garbage": "unreadable_frame"}[fault]
    assert book_at(desk, lost_at, SLUG)["meta"]["gap_reason"] == reason


def test_pauses_do_not_grow_between_connections_that_worked(
    polymarket_socket, desk, recording, clock, monkeypatch
):
    monkeypatch.setattr(connections, "_STALLED_AFTER", 60 * SECOND)
    with recording(market_id=SLUG) as told:
        for size in range(1, 4):
            polymarket_socket.set_level("BUY", "0.49", str(size))
            shows(desk, LIGHTHOUSE, 0, (0.49, size))
            clock.skipped += 6 * SECOND
            polymarket_socket.drop()
            eventually(lambda size=size: len(told) == size)

    assert {each.rpartition(" in ")[2] for each in told} <= {"0.1 s.", "0.2 s."}


def test_the_time_that_a_recorder_stood_still_is_a_gap(polymarket_socket, desk, recording, clock):
    with recording(market_id=SLUG) as told:
        shows(desk, LIGHTHOUSE, 0, (0.48, 10))
        clock.skipped = 10 * SECOND
        polymarket_socket.set_level("BUY", "0.49", "3")
        shows(desk, LIGHTHOUSE, 0, (0.49, 3))

    assert "held up" in told[0]
    assert [gap["reason"] for gap in row(desk, SLUG)["gaps"]] == ["interrupted"]
