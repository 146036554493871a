"""Running a book recorder in a test, and looking at what it has."""

from oddsdesk.services.recording import connections, session
from tests.support.sockets import eventually
from tests.support.streams import GULLS, levels


def hurry(monkeypatch):
    """Shortens a recorder's idle waits, and lets a busy machine finish its last check."""
    for name in ("_FLUSH_SECONDS", "_SELECT_SECONDS"):
        monkeypatch.setattr(session, name, 0.05)
    monkeypatch.setattr(connections, "_FIRST_PAUSE_SECONDS", 0.02)
    monkeypatch.setattr(connections, "_IN_FLIGHT_SECONDS", 0.2)
    monkeypatch.setattr(connections, "_LAST_CHECK_SECONDS", 30)


def shows(desk, market_id, side, level):
    """Waits until the recorder's own book has the level, and returns when that was."""

    def seen():
        with desk._context.store.read() as db:
            if not db.tapes.live_book(market_id, 0):
                return None
        answer = desk.call("get_order_book", market_id=market_id)
        return "recorder" in answer["meta"] and level in levels(answer)[side] and answer["as_of"]

    return eventually(seen)


def row(desk, market_id=GULLS):
    return next(iter(desk.call("list_recordings", market_id=market_id)["data"]), None)


def book_at(desk, as_of, market_id=GULLS):
    return desk.call("get_order_book", market_id=market_id, as_of=as_of)
