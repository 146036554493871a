"""Stores captures so that all of an import appears at once, or none of it."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from oddsdesk.model.records import Capture, KeptOut
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.ingest.changes import writing

QUIET_FOR = 10 * MINUTE
"""An import that has written nothing for this long is taken to have been killed."""

_BATCH_BYTES = 2 * 1024 * 1024
_BATCH_CAPTURES = 200


class ImportBatch:
    def __init__(self, context: Context, *, dry_run: bool) -> None:
        self.id = secrets.token_hex(8)
        self.is_published = False
        self._dry_run, self._has_spared = dry_run, False
        self._noted: dict[str, list[KeptOut]] = {}
        self._context = context
        self._batch: list[Capture] = []

    def add(self, capture: Capture) -> None:
        self._batch.append(capture)
        size = sum(waiting.parsed.size for waiting in self._batch)
        if (
            capture.parsed.file
            or capture.is_continued
            or size > _BATCH_BYTES
            or len(self._batch) >= _BATCH_CAPTURES
        ):
            self.flush()

    def note(self, sha256: str, entries: list[KeptOut]) -> None:
        """Add kept-out entries to a capture of this import or of an earlier one."""
        self._noted.setdefault(sha256, []).extend(entries)

    def flush(self) -> None:
        """Stage the batch, rows before files so that a sweep never takes a file for an orphan."""
        batch, self._batch = self._batch, []
        files = {each.sha256: each.parsed.content for each in batch if not each.is_continued}
        found = set(filter(self._context.store.files.has, files))
        with self._step() as db:
            writes = db.staging.add(self.id, batch, self._context.clock())
            self._has_spared |= db.leftovers.spare_unknown(self.id, found, self._context.clock())
        if not self._dry_run:
            self._context.store.files.put_each(files)
        for write in writes:
            with self._step() as db:
                db.staging.write(write)

    @contextmanager
    def publishing(self) -> Iterator[Transaction]:
        """Open the last transaction, in which the caller makes the captures visible."""
        self.flush()
        with self._step(roll_back=self._dry_run) as db:
            if self._has_spared:
                db.leftovers.claim_spared(self.id)
            yield db
            for sha256, entries in self._noted.items():
                db.staging.note(sha256, entries)
            db.staging.give_up(self.id)
        self.is_published = True

    def discard(self) -> None:
        """Delete what was staged. A dry run wrote no file, so it deletes none."""
        with self._context.store.write() as db:
            db.staging.give_up(self.id)
        sweep(self._context, self.id, with_files=not self._dry_run)

    @contextmanager
    def _step(self, *, roll_back: bool = False) -> Iterator[Transaction]:
        with writing(self._context.store, dry_run=roll_back) as db:
            if not db.staging.touch(self.id, self._context.clock()):
                raise Refusal("internal", "The import stalled and was given up. Run it again.")
            yield db


@contextmanager
def import_batch(
    context: Context, *, dry_run: bool = False, anew: bool = False
) -> Iterator[ImportBatch]:
    """Stage captures, and show them at the end unless the caller has published them itself."""
    batch = ImportBatch(context, dry_run=dry_run)
    with context.store.write() as db:
        db.staging.begin(batch.id, context.clock())
    try:
        yield batch
        if not batch.is_published:
            with batch.publishing() as db:
                db.staging.publish(batch.id)
    except BaseException:
        # If the store itself is what failed, `prune` does this later.
        with suppress(Refusal):
            batch.discard()
        raise
    if dry_run:
        batch.discard()
    else:
        list_queued(context, anew=anew)
        sweep(context, batch.id)


def list_queued(context: Context, *, anew: bool) -> None:
    """Put imported listings into the catalogue. After a kill, the next import finishes this."""
    while True:
        with context.store.write() as db:
            if not db.catalogue.put_queued(anew=anew):
                return


def sweep(context: Context, import_id: str | None = None, *, with_files: bool = True) -> None:
    """Delete the captures that this import, or any finished one, has left hidden and unheld."""
    while True:
        with context.store.write() as db:
            unneeded = db.staging.sweep(import_id, of_finished=with_files)
            if unneeded and with_files:
                context.store.files.remove(*unneeded)
        if unneeded is None:
            return


def sweep_killed(context: Context, import_ids: Iterable[str], quiet_before: Instant) -> None:
    """Delete the hidden rows of killed imports, and leave their files.

    In a database that was copied in mid-import, an import that did finish looks the same.
    """
    with context.store.write() as db:
        db.staging.give_up_quiet(quiet_before)
    for import_id in import_ids:
        sweep(context, import_id, with_files=False)
