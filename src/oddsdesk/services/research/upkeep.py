"""Brings a research table up to date, at a cost in proportion to what has changed."""

import hashlib
import time
from concurrent.futures import Future
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.disk import scratch_folder
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.model.version import VERSION
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.research.derivation import Derivation, Update, Work
from oddsdesk.services.worker import Lease

if TYPE_CHECKING:
    from oddsdesk.store.research.files import Manifest, ResearchFiles
    from oddsdesk.store.research.parquet import ParquetWriter

ROWS_A_FILE = 500_000
_SMALL_FILE, _MOST_SMALL_FILES = 50_000, 12
_LEASE = 8 * SECOND
_LOOK_SECONDS = 0.2


class CurrentTable(NamedTuple):
    paths: list[Path]
    rows: int


def current_table(context: Context, table: Derivation) -> CurrentTable:
    """Return local files that hold everything that was stored before this call.

    An update runs in the background, so that a cancelled call does not throw a long one away.
    """
    files = context.store.research_files(table.name)
    jobs, shown = context.jobs, [0, 0]

    def note(done: int, total: int) -> None:
        if jobs.stopping.is_set():
            raise Refusal("internal", "The desk is closing.")
        shown[:] = done, total

    def update(outcome: Future[CurrentTable]) -> None:
        try:
            outcome.set_result(_updated(context.reporting_to(note), table, files))
        except Exception as error:
            outcome.set_exception(error)

    while not (found := _if_current(context, table, files, context.clock())):
        note(0, 0)
        own = jobs.start(files.name, partial(update, outcome := Future[CurrentTable]()))
        thread = own or jobs.running(files.name)
        while thread and thread.is_alive():
            thread.join(_LOOK_SECONDS)
            context.progress(*shown)
        if own:
            return outcome.result()
    return found


def _basis(context: Context, db: Transaction, table: Derivation) -> str:
    said = VERSION, table.columns, table.basis(context, db)
    return hashlib.sha256(repr(said).encode()).hexdigest()


def _if_current(
    context: Context, table: Derivation, files: "ResearchFiles", now: Instant
) -> CurrentTable | None:
    manifest = files.manifest()
    with context.store.read() as db:
        is_same = (manifest.basis, manifest.stamp) == (_basis(context, db, table), table.stamp(db))
        if not is_same or table.is_due(db, manifest.updated_at, now):
            return None
    files.drop_old_copies(manifest)
    paths = files.local(manifest.parts)
    return None if paths is None else CurrentTable(paths, sum(manifest.parts.values()))


def _updated(context: Context, table: Derivation, files: "ResearchFiles") -> CurrentTable:
    while True:
        with Lease(files.name, _LEASE).kept(context) as is_ours:
            if found := _if_current(context, table, files, context.clock()):
                return found
            if is_ours:
                manifest = _update(context, table, files)
                paths = files.local(manifest.parts) or []
                return CurrentTable(paths, sum(manifest.parts.values()))
        context.progress(0, 0)
        time.sleep(_LOOK_SECONDS)


def _update(context: Context, table: Derivation, files: "ResearchFiles") -> "Manifest":
    from oddsdesk.store.research.files import Manifest, State
    from oddsdesk.store.research.parquet import parquet_writer

    last, now = files.manifest(), context.clock()
    state = files.state(last) if files.local(last.parts) is not None else None
    with context.store.read() as db:
        manifest = Manifest(_basis(context, db, table), table.stamp(db), now)
        versions, before = table.versions(db), state.versions if state else {}
        removed = before.keys() - versions.keys()
        changed = {key for key, version in versions.items() if before.get(key) != version}
        is_anew = last.basis != manifest.basis or now < last.updated_at
        is_anew = is_anew or not table.can_follow(db, removed)
        is_anew = is_anew or bool(table.feeds and changed & before.keys())
    if state is None or is_anew:
        update = Update(None, set(), 0, now, State(versions))
    else:
        state.versions, manifest.parts = versions, dict(last.parts)
        update = Update(changed, removed, last.updated_at, now, state)
    with scratch_folder() as folder, parquet_writer(folder) as writer:
        _write(writer, files, manifest.parts, table, table.work(context, update))
    files.publish(manifest, update.state)
    return manifest


def _write(
    writer: "ParquetWriter",
    files: "ResearchFiles",
    parts: dict[str, int],
    table: Derivation,
    work: Work,
) -> None:
    def keep(path: Path, count: int, *replaced: Path) -> None:
        for each in replaced:
            del parts[each.name]
        if count or not parts:  # One file always stays, so that the columns are known.
            parts[files.add(path)] = count
        path.unlink()

    for path in writer.holding(files.local(parts) or [], table.key, work.stale):
        keep(*writer.without(path, table.key), path)
    while first := next(work.rows, None):
        keep(*writer.written(table.columns, chain([first], islice(work.rows, ROWS_A_FILE - 1))))
    if not parts:
        keep(*writer.written(table.columns, []))
    small = files.local([name for name, count in parts.items() if count < _SMALL_FILE]) or []
    if len(small) > _MOST_SMALL_FILES:
        keep(*writer.joined(small), *small)
