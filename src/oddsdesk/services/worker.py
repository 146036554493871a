"""Runs background jobs in one loop, with a lease that keeps each job to one process."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant, system_clock
from oddsdesk.services.context import Context, Transaction

_RENEWALS_A_TERM = 4

log = logging.getLogger(__name__)


@dataclass
class Lease:
    """A lease is one process's right to do some work. It expires by the real clock."""

    name: str
    lasts: int
    holder: str = field(default_factory=lambda: secrets.token_hex(8))
    _is_held: bool = False

    def take(self, db: Transaction) -> bool:
        """Take or renew the lease. Return False if another process holds it."""
        now = system_clock()
        self._is_held = db.leases.take(self.name, self.holder, now, now + self.lasts)
        return self._is_held

    def release(self, context: Context) -> None:
        """Let another process take over at once."""
        if self._is_held:
            with context.store.write() as db:
                db.leases.release(self.name, self.holder)
            self._is_held = False

    @contextmanager
    def kept(self, context: Context) -> Iterator[bool]:
        """Take the lease, and renew it in the background until the block ends or the desk closes.

        A kept lease can be short, so that a killed process is soon replaced. Yield whether it
        was taken.
        """
        done, renewed_at = threading.Event(), system_clock()

        def renew() -> None:
            nonlocal renewed_at
            if context.jobs.stopping.is_set():
                done.set()
            elif system_clock() - renewed_at > self.lasts / _RENEWALS_A_TERM:
                with context.store.write() as db:
                    self.take(db)
                renewed_at = system_clock()

        with context.store.write() as db:
            is_taken = self.take(db)
        job = BackgroundJob(f"lease {self.holder}", renew, 0.25, 0.25, lease=self)
        threads = start_jobs(context, [job] if is_taken else [], done)
        try:
            yield is_taken
        finally:
            done.set()
            for thread in threads:
                thread.join()
            self.release(context)


@dataclass(frozen=True)
class BackgroundJob:
    """A background job runs one step at a time. `context.jobs.wake(name)` starts the next now."""

    name: str
    step: Callable[[], Instant | None]
    """Do what is due. It may return when more is due, which shortens the rest that follows."""
    rest_seconds: float = 1.0
    retry_seconds: float | None = 5.0
    """The pause after a failed step. With None, a failure is raised and ends the job."""
    lease: Lease | None = None
    """The lease that a step takes inside the write it guards. It is released when the job ends."""
    refusal_level: int = logging.WARNING
    is_done: Callable[[], bool] = lambda: False


def run_until_stopped(context: Context, job: BackgroundJob, stop: threading.Event) -> None:
    """Run the job's steps until it is done or `stop` is set. A lasting failure is logged once."""
    reported = None
    try:
        with context.jobs.standing_by(job.name, stop) as pause:
            while not stop.is_set():
                try:
                    due_at, rest, reported = job.step(), job.rest_seconds, None
                except Exception as error:
                    if job.retry_seconds is None:
                        raise
                    if repr(error) != reported:
                        _log_failure(job, error)
                    due_at, rest, reported = None, job.retry_seconds, repr(error)
                if job.is_done():
                    return
                pause(rest if due_at is None else min((due_at - context.clock()) / SECOND, rest))
    finally:
        if job.lease:
            job.lease.release(context)


def start_jobs(
    context: Context, jobs: Iterable[BackgroundJob], stop: threading.Event
) -> list[threading.Thread]:
    """Run each job in a thread of its own, so that a slow one holds up no other."""
    run = partial(run_until_stopped, context, stop=stop)
    return [thread for job in jobs if (thread := context.jobs.start(job.name, partial(run, job)))]


def run_jobs(
    context: Context, main: BackgroundJob, others: Iterable[BackgroundJob], stop: threading.Event
) -> None:
    """Run `main` in this thread and the others beside it. When it ends, stop them and wait."""
    threads = start_jobs(context, others, stop)
    try:
        run_until_stopped(context, main, stop)
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _log_failure(job: BackgroundJob, error: Exception) -> None:
    if isinstance(error, Refusal):
        log.log(job.refusal_level, "The job %r will try again: %s", job.name, error.message)
    else:
        log.error("The job %r failed and will try again", job.name, exc_info=error)
