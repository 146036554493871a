"""Looking at what a book recorder has."""

from tests.support.sockets import eventually
from tests.support.streams import GULLS, levels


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
