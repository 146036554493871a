"""Where a gap begins, and what is answered inside one."""

import pytest

from oddsdesk.model.tape import JOURNALS_FOLDER, Recording, TapeMarket
from oddsdesk.model.time import parse_instant
from oddsdesk.model.trading import OrderBook
from oddsdesk.replay.rows import as_array
from oddsdesk.replay.tape_writer import TapeWriter
from oddsdesk.store.tape import sealing
from oddsdesk.store.tape.journal import Journal, JournalEntry
from tests.support import kalshi as k
from tests.support.streams import (
    GULLS,
    LIGHTHOUSE,
    T0,
    book,
    change,
    delta,
    in_sequence,
    levels,
    past,
    snapshot,
    t,
    trade,
)
from tests.support.venues import TICKER

OPENING = (0, snapshot()), (1000, delta("yes", "0.41", "1"))
LOST, NEXT = (0, None), (5000, delta("yes", "0.42", "1"))


def gaps(desk, market_id=GULLS):
    (held,) = desk.call("list_recordings", market_id=market_id)["data"]
    return [tuple(gap.values()) for gap in held["gaps"]]


@pytest.fixture
def fetched(kalshi, desk, clock):
    """A book that was read over REST six seconds after the tapes begin."""
    kalshi.add(k.event(), k.market())
    kalshi.books[TICKER] = k.book([("0.33", "3")])
    now, clock.now = clock.now, parse_instant(t(6000))
    assert desk.call("get_order_book", market_id=GULLS)["ok"]
    clock.now = now
    return [[(0.33, 3)], []]


@pytest.mark.parametrize(
    ("later", "moments"), [([(9000, snapshot())], [1000, 6000, 9000]), ([], [1000, 6000])]
)
def test_a_book_fetched_in_a_gap_stands_for_its_own_moment_alone(
    fetched, desk, stream, later, moments
):
    stream(*OPENING, LOST, NEXT, *later)

    refusal = past(desk, 6001)

    assert refusal["meta"]["gap_reason"] == "missed_frames"
    assert f"gap from {t(1000)}" in refusal["message"]
    assert refusal["alternatives"] == [{"as_of": t(ms)} for ms in moments]
    assert all(past(desk, ms)["ok"] for ms in moments)
    assert levels(past(desk, 6000)) == fetched


def test_a_fetched_book_is_served_after_a_tapes_end_but_not_between_two_tapes(
    fetched, desk, stream
):
    stream(*OPENING)
    assert past(desk, 5999)["meta"]["gap_reason"] == "stopped"
    assert levels(past(desk, 7000)) == fetched

    stream((9000, snapshot()), (9001, NEXT[1]))
    assert past(desk, 7000)["meta"]["gap_reason"] == "stopped"


def test_the_moments_offered_pass_over_books_that_were_lost_as_they_came(desk, stream):
    def fleeting(ms):
        return (ms, snapshot()), LOST, (ms, NEXT[1])

    stream(*OPENING, LOST, NEXT, *fleeting(6000), *fleeting(8000), (9000, snapshot()))

    assert past(desk, 7000)["alternatives"] == [{"as_of": t(1000)}, {"as_of": t(9000)}]


def test_an_error_from_kalshi_may_follow_a_lost_frame(desk, stream):
    stream(*OPENING, LOST, (4000, {"type": "error", "msg": {"code": 25}}))

    assert gaps(desk) == [(t(1000), None, "disconnected")]


@pytest.mark.parametrize("rows_a_file", [1, 1000])
def test_lost_trades_do_not_vouch_for_a_book(desk, stream, monkeypatch, rows_a_file):
    monkeypatch.setattr(sealing, "ROWS_A_FILE", rows_a_file)
    trades = [(1000 * seq, trade("0.40", "1") | {"seq": 2 * seq}) for seq in (2, 3, 4)]

    stream(*OPENING, LOST, *trades, NEXT, (5000, snapshot()), (6000, NEXT[1]))

    assert gaps(desk) == [(t(1000), t(5000), "missed_frames")]
    assert [past(desk, ms)["ok"] for ms in (1000, 2500, 3000, 4000, 6000)] == [1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("seq", "size", "expected"),
    [(107, "9", [(t(10), t(50), "missed_frames")]), (107, "6", []), (106, "9", [])],
)
def test_a_polymarket_book_that_skips_numbers_and_differs_shows_a_lost_frame(
    desk, stream, seq, size, expected
):
    changed = change(("BUY", "0.48", "6"), outcomes=[0], epoch="e", seq=105)
    again = book([("0.48", size)], epoch="e", seq=seq)

    stream(*in_sequence(104), (10, changed), (50, again))

    assert gaps(desk, LIGHTHOUSE) == expected


@pytest.mark.parametrize("is_sealed", [False, True])
def test_a_dead_recorders_tape_ends_at_the_books_last_sign_of_life(desk, context, is_sealed):
    (context.home / JOURNALS_FOLDER).mkdir()
    journal, tape_writer = (
        Journal(context.store, context.home / JOURNALS_FOLDER / "rec_1"),
        TapeWriter(),
    )
    with context.store.write() as db:
        db.recordings.add(Recording("rec_1", "recorder default", alive_at=1))
    tape_writer.advance(T0)
    tape_writer.snapshot(book_state := tape_writer.book_state(TapeMarket(GULLS)), OrderBook((), ()))
    for until, known_until in ((200, 0), (400, 300), (9000, 300)):
        entry = JournalEntry(
            as_array(tape_writer.take_rows()), [book_state.about], T0 + until, {0: T0 + known_until}
        )
        journal.append(entry, cut=is_sealed)
    journal.seal(served=0)
    journal.folder.with_suffix(".lock").touch()

    assert gaps(desk) == [(t(300), None, "interrupted")]
