"""What recorders hold and have not sealed: bringing it to the tape, and reading it live."""

import time
from collections.abc import Collection

from oddsdesk.model.tape import LiveBook
from oddsdesk.model.time import SECOND, Instant, system_clock
from oddsdesk.services.context import Context

JOURNALS_FOLDER = "journals"
ALIVE_FOR = 5 * SECOND
"""A recorder that has not reported for this long vouches for nothing."""

_WAIT_SECONDS, _LOOK_SECONDS = 4.0, 0.05


def catch_up(context: Context, through: Instant | None = None) -> None:
    """Seals dead recorders' journals, and has the running ones seal what they have by now."""
    store = context.as_operator().store
    with store.read() as db:
        unended = db.recordings.unended()
    if not (behind := [r.id for r in unended if through is None or r.sealed_until < through]):
        return
    recover_journals(context)
    with store.write() as db:
        for key in behind:
            db.recordings.change(key, seal_wanted=True)
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        with store.read() as db:
            unended, since = db.recordings.unended(), system_clock() - ALIVE_FOR
        if not any(each.seal_wanted and (each.alive_at or 0) >= since for each in unended):
            return
        time.sleep(_LOOK_SECONDS)


def recover_journals(context: Context) -> None:
    for lock in (context.home / JOURNALS_FOLDER).glob("*.lock"):
        from oddsdesk.services.tape.journal import recover

        recover(context.as_operator().store, lock.with_suffix(""))


def live_book(context: Context, market_id: str) -> LiveBook | None:
    """None where no running recorder knows the book."""
    with context.store.read() as db:
        return db.tapes.live_book(market_id, system_clock() - ALIVE_FOR)


def price_stamps(context: Context, market_ids: Collection[str]) -> dict[str, Instant]:
    """One indexed read. A stamp changes when the market's best bid or ask does, or is lost.

    A market that no recorder has is left out.
    """
    with context.store.read() as db:
        return db.tapes.moved_at(market_ids)
