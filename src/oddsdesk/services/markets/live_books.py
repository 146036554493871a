"""Reads the running recorders' live books, and gets their unsealed rows onto the tape."""

import time
from collections.abc import Collection
from contextlib import suppress

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import LiveBook, Recording
from oddsdesk.model.time import SECOND, Instant, monotonic_seconds, system_clock
from oddsdesk.services.context import Context, Transaction
from oddsdesk.store.tape.journal_files import journal_folders

ALIVE_FOR = 5 * SECOND
"""A recorder that has not reported for this long is treated as stopped."""

_WAIT_SECONDS, _LOOK_SECONDS = 4.0, 0.05


def catch_up(context: Context, through: Instant | None = None) -> None:
    """Seal dead recorders' journals, and have the running ones seal what they have so far."""
    store = context.as_operator().store
    with store.read() as db:
        unended = db.recordings.unended()
    if not (behind := {r.id for r in unended if through is None or r.sealed_until < through}):
        return
    with suppress(Refusal):  # On a full disk, what is sealed can still be read.
        recover_journals(context)
        with store.write() as db:
            asked = {r.id: r.seals_wanted + 1 for r in running_recordings(db) if r.id in behind}
            for key, count in asked.items():
                db.recordings.change(key, seals_wanted=count)
        deadline = monotonic_seconds() + _WAIT_SECONDS
        while asked and monotonic_seconds() < deadline:
            time.sleep(_LOOK_SECONDS)
            with store.read() as db:
                if all(
                    each.seals_served >= asked.get(each.id, 0) for each in running_recordings(db)
                ):
                    return


def running_recordings(db: Transaction) -> list[Recording]:
    since = system_clock() - ALIVE_FOR
    return [each for each in db.recordings.unended() if (each.alive_at or 0) >= since]


def recover_journals(context: Context) -> None:
    for folder in journal_folders(context.home):
        from oddsdesk.store.tape.journal import recover

        recover(context.as_operator().store, folder)


def live_book(context: Context, market_id: str) -> LiveBook | None:
    """Return the market's live book, or None if no running recorder has it."""
    with context.store.read() as db:
        return db.tapes.live_book(market_id, system_clock() - ALIVE_FOR)


def price_stamps(context: Context, market_ids: Collection[str]) -> dict[str, Instant]:
    """Return when each market's best bid or ask last changed or was lost, in one indexed read.

    A market that no recorder has is left out.
    """
    with context.store.read() as db:
        return db.tapes.moved_at(market_ids)
