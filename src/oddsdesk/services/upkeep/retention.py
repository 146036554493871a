"""`prune` lists what has aged or was left over, then deletes that and nothing else.

The hashes of raw captures, and every price read from them, stay.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.disk import DiskFull, refusing_unwritable
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, Instant, system_clock
from oddsdesk.services.context import Context
from oddsdesk.services.downloads import download_key
from oddsdesk.services.ingest.batches import QUIET_FOR, sweep_killed
from oddsdesk.services.upkeep.inventory import (
    UnknownCounts,
    UnknownFiles,
    find_unknown,
    half_written,
    unindexed,
)
from oddsdesk.store.tape.journal_files import journal_folders, remove_journal, unknown_journals

if TYPE_CHECKING:
    from oddsdesk.store.tape.files import TapeFileKey

_PRUNED_AT_ONCE = 500


class Pruned(TypedDict):
    older_than_days: int
    dry_run: bool
    captures: int
    raw_bytes: int
    recordings: int
    tape_files: int
    downloads: int
    staged_captures: int
    leftover_files: int
    unknown: UnknownCounts
    unknown_removed: bool
    unknown_files: list[str]
    files: list[str]
    """Every file that was removed, or that would be."""


@dataclass(frozen=True)
class _Plan:
    now: Instant
    days: int
    captures: dict[str, int]
    """The size of each capture to prune, by hash."""
    recordings: dict[str, list["TapeFileKey"]]
    downloads: list[str]
    staged_captures: dict[str, int]
    """The number of captures that each killed import has left."""
    half_written: list[Path]
    unknown: UnknownFiles
    unknown_files: list[str]
    removes_unknown: bool

    @property
    def tape_files(self) -> list["TapeFileKey"]:
        return [file for files in self.recordings.values() for file in sorted(files)]


def prune(
    context: Context,
    older_than_days: int | None,
    *,
    dry_run: bool,
    tape_days: int | None = None,
    remove_unknown: bool = False,
) -> Pruned:
    """Delete old data, sparing what came into use since it was listed. A dry run writes nothing."""
    days = context.settings.capture_retention_days if older_than_days is None else older_than_days
    plan = _plan(context, days, tape_days, remove_unknown=remove_unknown)
    if not dry_run:
        try:
            plan = _carry_out(context, plan)
        except DiskFull:
            _carry_out_on_a_full_disk(context, plan)
    return _report(context, plan, dry_run=dry_run)


def _report(context: Context, plan: _Plan, *, dry_run: bool) -> Pruned:
    store = context.store
    return Pruned(
        older_than_days=plan.days,
        dry_run=dry_run,
        captures=len(plan.captures),
        raw_bytes=sum(plan.captures.values()),
        recordings=len(plan.recordings),
        tape_files=len(plan.tape_files),
        downloads=len(plan.downloads),
        staged_captures=sum(plan.staged_captures.values()),
        leftover_files=len(plan.half_written),
        unknown=plan.unknown.counts(),
        unknown_removed=plan.removes_unknown,
        unknown_files=plan.unknown_files,
        files=[
            *map(store.files.address, sorted(plan.captures)),
            *map(store.tape_files.address, plan.tape_files),
            *(store.objects.address(download_key(name)) for name in plan.downloads),
            *map(str, plan.half_written),
            *(plan.unknown_files if plan.removes_unknown else ()),
        ],
    )


def _plan(context: Context, days: int, tape_days: int | None, *, remove_unknown: bool) -> _Plan:
    """List what to delete. Recordings go only on request, since no venue keeps past books."""
    now, unknown = context.clock(), find_unknown(context)
    old = set[str]()
    with context.store.read() as db:
        if tape_days is not None:
            old = set(db.recordings.ended_before(now - tape_days * DAY, system_clock() - DAY))
        # The index does not show how recent a recording is if more of it lies beside the index.
        old -= {folder.name for folder in journal_folders(context.home)}
        old -= {file.recording for file in unknown.tape_files}
        return _Plan(
            now=now,
            days=days,
            captures=db.captures.prunable(now - days * DAY),
            recordings={key: db.recordings.files(key) for key in sorted(old)},
            downloads=sorted(db.downloads.expired(now)),
            staged_captures=db.leftovers.abandoned(now - QUIET_FOR),
            half_written=half_written(context),
            unknown=unknown,
            unknown_files=unknown.addresses(context),
            removes_unknown=remove_unknown,
        )


def _carry_out_on_a_full_disk(context: Context, plan: _Plan) -> None:
    """Delete the files first, since the database needs room to note that they are gone."""
    store, unknown = context.store, plan.unknown
    store.files.remove(*plan.captures)
    store.tape_files.remove(plan.tape_files)
    store.objects.delete(*map(download_key, plan.downloads))
    if plan.removes_unknown:
        store.files.remove(*unknown.captures)
        store.tape_files.remove(unknown.tape_files)
        store.objects.delete(*unknown.download_keys)
    try:
        _carry_out(context, plan)
    except DiskFull as full:
        report = _report(context, plan, dry_run=False)
        raise Refusal(
            "internal",
            f"Removed {len(report['files']):,} file(s), but the database has no room to note it. "
            f"{full.message} The same command then finishes the work.",
            meta=report,
        ) from None


def _carry_out(context: Context, plan: _Plan) -> _Plan:
    """Carry out the plan, and return the part that was done.

    Each file goes under the write lock, so that an import of the same bytes cannot lose it.
    """
    for path in plan.half_written:
        with refusing_unwritable(path):
            path.unlink(missing_ok=True)
    if plan.removes_unknown:
        _remove_unknown(context, plan.unknown)
    store, captures = context.store, _remove_captures(context, plan)
    recordings = {}
    for key, files in plan.recordings.items():
        with store.write() as db:
            if set(db.recordings.files(key)) == set(files):
                db.recordings.remove(key)
                store.tape_files.remove(files)
                recordings[key] = files
    with store.write() as db:
        downloads = sorted(db.downloads.expire(plan.now) & set(plan.downloads))
        store.objects.delete(*map(download_key, downloads))
    if plan.staged_captures:
        sweep_killed(context, plan.staged_captures, plan.now - QUIET_FOR)
    return replace(plan, captures=captures, recordings=recordings, downloads=downloads)


def _remove_captures(context: Context, plan: _Plan) -> dict[str, int]:
    from oddsdesk.store.core.rows import in_chunks

    removed: dict[str, int] = {}
    for chunk in in_chunks(plan.captures, _PRUNED_AT_ONCE):
        with context.store.write() as db:
            batch = db.captures.prunable(plan.now - plan.days * DAY, among_hashes=chunk)
            db.captures.mark_pruned(batch, context.clock())
            context.store.files.remove(*batch)
        removed |= batch
    return removed


def _remove_unknown(context: Context, unknown: UnknownFiles) -> None:
    store = context.store
    for folder in unknown_journals(store, context.home):
        if folder in unknown.journals:
            remove_journal(folder)
    with store.write() as db:
        wanted = db.leftovers.wanted_captures(context.clock() - QUIET_FOR)
        store.files.remove(*set(unknown.captures) - wanted)
        store.tape_files.remove(unindexed(db, set(unknown.tape_files)))
        offered = set(map(download_key, db.downloads.names()))
        store.objects.delete(*set(unknown.download_keys) - offered)
