"""The book recorder runs whenever something is followed and no other process is recording it."""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

from oddsdesk.model.time import system_clock
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.markets.live_books import ALIVE_FOR, recover_journals
from oddsdesk.services.recording.selection import FollowedMarkets
from oddsdesk.services.worker import BackgroundJob, run_jobs

DEFAULT_RECORDER = "default"


def lease_of(recorder: str) -> str:
    return f"recorder {recorder}"


def is_recording_books(db: Transaction, recorder: str) -> bool:
    """Whether the recorder is running now. A lease alone outlasts a process that was killed."""
    name, now = lease_of(recorder), system_clock()
    reports = (each.alive_at for each in db.recordings.unended() if each.origin == name)
    return db.leases.is_held(name, now) and any(at and at >= now - ALIVE_FOR for at in reports)


def book_recorder_job(
    context: Context, recorder: str, stop: threading.Event, tell: Callable[[str], None]
) -> BackgroundJob:
    """Return the recorder as a job. One step is a whole recording, which holds the lease."""
    name = lease_of(recorder)

    def step() -> None:
        recover_journals(context)
        with context.store.read() as db:
            is_free = db.tape_follows.of(recorder) and not db.leases.is_held(name, system_clock())
        if is_free:
            from oddsdesk.services.recording.session import Session

            Session(context, name, FollowedMarkets(context, recorder, tell), tell).run(stop)

    return BackgroundJob(name, step, retry_seconds=60, refusal_level=logging.ERROR)


def record_books(
    context: Context,
    recorder: str,
    stop: threading.Event,
    tell: Callable[[str], None],
    beside: Iterable[BackgroundJob] = (),
) -> None:
    """Record until `stop` is set. Raise if recording cannot go on, as on a full disk."""
    job = book_recorder_job(context, recorder, stop, tell)
    run_jobs(context, replace(job, retry_seconds=None), beside, stop)
