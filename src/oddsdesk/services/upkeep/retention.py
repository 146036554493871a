"""`prune`: raw captures go after a time. Their hashes, and every price read from them, stay."""

from typing_extensions import TypedDict

from oddsdesk.model.time import DAY, system_clock
from oddsdesk.services.context import Context
from oddsdesk.services.downloads import expire_downloads
from oddsdesk.services.ingest.intake import sweep
from oddsdesk.services.tape.current import recover_journals

_PRUNED_AT_ONCE = 500


class Pruned(TypedDict):
    older_than_days: int
    dry_run: bool
    captures: int
    raw_bytes: int
    recordings: int


def prune(
    context: Context, older_than_days: int | None, *, dry_run: bool, tape_days: int | None = None
) -> Pruned:
    days = context.settings.capture_retention_days if older_than_days is None else older_than_days
    now, store = context.clock(), context.store
    pruned: dict[str, int] = {}
    if dry_run:
        with store.read() as db:
            pruned = db.captures.prunable(now - days * DAY)
    else:
        sweep(context)
        while batch := _prune_some(context, now - days * DAY):
            pruned |= batch
    return Pruned(
        older_than_days=days,
        dry_run=dry_run,
        captures=len(pruned),
        raw_bytes=sum(pruned.values()),
        recordings=_prune_tapes(context, tape_days, dry_run),
    )


def _prune_tapes(context: Context, days: int | None, dry_run: bool) -> int:
    """No venue can give a past book again, so a recording goes only when that is asked for."""
    from oddsdesk.services.tape.sealing import remove_unknown

    old = []
    recover_journals(context)
    with context.store.write() as db:
        if days is not None:
            old = db.recordings.ended_before(context.clock() - days * DAY, system_clock() - DAY)
        for key in () if dry_run else old:
            db.recordings.remove(key)
    if not dry_run:
        remove_unknown(context.store)
        expire_downloads(context)
    return len(old)


def _prune_some(context: Context, stored_before: int) -> dict[str, int]:
    """Under the write lock, so that an import of the same bytes cannot lose its file."""
    with context.store.write() as db:
        batch = db.captures.prunable(stored_before, _PRUNED_AT_ONCE)
        db.captures.mark_pruned(batch, context.clock())
        context.store.files.remove(*batch)
    return batch
