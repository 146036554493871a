"""Storing captures so that all of an import appears at once, or none of it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from oddsdesk.model.records import Capture, KeptOut
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE
from oddsdesk.services.context import Context

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

QUIET_FOR = 10 * MINUTE
"""An import that has written nothing for this long is taken to have been killed."""

_BATCH_BYTES = 2 * 1024 * 1024
_BATCH_CAPTURES = 200


class Intake:
    def __init__(self, context: Context) -> None:
        self.id = secrets.token_hex(8)
        self.supersedes: list[int] = []
        self.noted: dict[str, list[KeptOut]] = {}
        self._context = context
        self._batch: list[Capture] = []

    def add(self, capture: Capture) -> None:
        self._batch.append(capture)
        size = sum(len(waiting.reading.raw) for waiting in self._batch)
        if size > _BATCH_BYTES or len(self._batch) >= _BATCH_CAPTURES:
            self.flush()

    def note(self, sha256: str, entries: list[KeptOut]) -> None:
        """For a capture of this import or of an earlier one."""
        self.noted.setdefault(sha256, []).extend(entries)

    def flush(self) -> None:
        """A row goes in before its file, so that a sweep never takes the file for an orphan."""
        batch, self._batch = self._batch, []
        with self.step() as db:
            writes = db.staging.add(self.id, batch, self._context.clock())
        for capture in batch:
            self._context.store.files.put(capture.sha256, capture.reading.raw)
        for write in writes:
            with self.step() as db:
                db.staging.write(write)

    @contextmanager
    def step(self) -> Iterator["Transaction"]:
        with self._context.store.write() as db:
            if not db.staging.touch(self.id, self._context.clock()):
                raise Refusal("internal", "The import stalled and was given up. Run it again.")
            yield db


@contextmanager
def intake(context: Context, *, replace: bool = False) -> Iterator[Intake]:
    taking = Intake(context)
    with context.store.write() as db:
        db.staging.begin(taking.id, context.clock())
    try:
        yield taking
        taking.flush()
        with taking.step() as db:
            db.staging.publish(taking.id, replace=replace, supersedes=taking.supersedes)
            for sha256, entries in taking.noted.items():
                db.staging.note(sha256, entries)
    except BaseException:
        # If the store itself is what failed, a later sweep does this.
        with suppress(Refusal):
            with context.store.write() as db:
                db.staging.give_up(taking.id)
            sweep(context)
        raise
    _list_queued(context, anew=replace)
    sweep(context)


def _list_queued(context: Context, *, anew: bool) -> None:
    """What a kill leaves of this stays queued, and the next import finishes it."""
    while True:
        with context.store.write() as db:
            if not db.catalogue.put_queued(anew=anew):
                return


def sweep(context: Context) -> None:
    """Removes what refused, replaced and killed imports left hidden."""
    while True:
        with context.store.write() as db:
            db.staging.give_up_quiet(context.clock() - QUIET_FOR)
            unneeded = db.staging.sweep()
            context.store.files.remove(*unneeded or ())
        if unneeded is None:
            return
