"""The book recorder: records its selection whenever that is not empty and no other process does."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import system_clock
from oddsdesk.services.context import Context
from oddsdesk.services.markets.live_books import ALIVE_FOR, recover_journals
from oddsdesk.services.recording.selection import FollowedMarkets

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

DEFAULT_RECORDER = "default"

_LOOK_SECONDS, _AFTER_FAILURE_SECONDS = 1.0, 60.0

log = logging.getLogger(__name__)


def lease_of(recorder: str) -> str:
    return f"recorder {recorder}"


def is_recording_books(db: "Transaction", recorder: str) -> bool:
    """Whether it is at work now. A lease alone outlasts a process that was killed."""
    name, now = lease_of(recorder), system_clock()
    reports = (each.alive_at for each in db.recordings.unended() if each.origin == name)
    return db.leases.is_held(name, now) and any(at and at >= now - ALIVE_FOR for at in reports)


def record_books(
    context: Context, recorder: str, stop: threading.Event, tell: Callable[[str], None]
) -> None:
    """Until `stop` is set. Raises where recording cannot go on, as on a full disk."""
    name = lease_of(recorder)
    with context.jobs.standing_by(name, stop) as pause:
        while not stop.is_set():
            recover_journals(context)
            with context.store.read() as db:
                is_free = db.tape_follows.of(recorder) and not db.leases.is_held(
                    name, system_clock()
                )
            if is_free:
                from oddsdesk.services.recording.session import Session

                Session(context, name, FollowedMarkets(context, recorder, tell), tell).run(stop)
            pause(_LOOK_SECONDS)


def record_while_serving(context: Context, stop: threading.Event) -> None:
    """A server outlives any failure of its recorder."""
    while not stop.is_set():
        try:
            record_books(context, DEFAULT_RECORDER, stop, log.warning)
        except Refusal as refusal:
            log.error("Order books are not being recorded: %s", refusal.message)
        except Exception:
            log.exception("The book recorder failed and will try again")
        with context.jobs.standing_by(lease_of(DEFAULT_RECORDER), stop) as pause:
            pause(_AFTER_FAILURE_SECONDS)
