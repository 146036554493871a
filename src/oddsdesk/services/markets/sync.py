"""Keeps the catalogue in step with the venues. A pass saves its place after every page."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace
from typing_extensions import TypedDict

from oddsdesk.model.contracts import CataloguePass, SyncState, Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant, in_words, rfc3339
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import expected_venues, fetch_and_keep, why_not_called
from oddsdesk.services.worker import BackgroundJob, Lease, run_until_stopped
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import next_cursor, pages

FIRST_WAIT_SECONDS = 3.0
"""An answer waits this long for the background requests that it started."""

_CHANGES_EVERY, _EVERYTHING_EVERY = 15 * MINUTE, DAY
_OVERLAP = 5 * MINUTE
"""Syncs overlap by this much, since venues cache listings and their clocks differ from ours."""
_RETRY_AFTER = MINUTE
_LEASE = 2 * MINUTE
_OUT_OF_DATE = HOUR
_PAGES_BETWEEN_PRUNINGS = 200
_PRUNED_AT_ONCE = 200


class Synced(TypedDict):
    venue: Venue
    full: bool
    pages: int
    markets: int
    refused_rows: int


def sync_venue(
    context: Context,
    venue: Venue,
    *,
    full: bool = False,
    progress: Callable[[int], None] = lambda markets: None,
) -> Synced | None:
    """Resume or start a sync. Return None if it is stopped or another process is running it."""
    if why := why_not_called(context, venue):
        raise Refusal("not_configured", why)
    sync = _Sync(context.in_background(), venue, progress)
    if not sync.begin(full):
        return None
    try:
        return sync.walk()
    except Refusal as refusal:
        sync.fail(refusal)
        raise
    finally:
        sync.lease.release(context)


def sync_to_the_end(
    context: Context, venue: Venue, *, full: bool, progress: Callable[[int], None]
) -> Synced | None:
    """Sync the venue, waiting for any other process that is syncing it. Return None if stopped."""
    synced = None

    def step() -> None:
        nonlocal synced
        synced = sync_venue(context, venue, full=full, progress=progress)

    job = BackgroundJob(
        f"sync of {venue}", step, rest_seconds=0.5, retry_seconds=None, is_done=lambda: bool(synced)
    )
    run_until_stopped(context, job, context.jobs.stopping)
    return synced


def start_due_syncs(context: Context, states: Mapping[Venue, SyncState]) -> list[threading.Thread]:
    """Start the due syncs in the background, and return those that are a venue's first."""
    now, operator, first = context.clock(), context.as_operator(), []
    for venue, state in states.items():
        if _is_due(state, now) and not why_not_called(context, venue):
            job = context.jobs.start(f"sync of {venue}", partial(_sync_quietly, operator, venue))
            first += [job] if job and state.full_at is None else []
    return first


def unsearched(
    context: Context, states: Mapping[Venue, SyncState], venues: Sequence[Venue]
) -> list[Missing]:
    """Return what the catalogue lacks, which is nothing if it is complete and recent."""
    now, missing = context.clock(), []
    if not (shown := context.store.venues_shown(venues)):
        why = "This key is granted no such source. See get_coverage."
        names = " and ".join(adapter_of(venue).title for venue in venues)
        return [Missing(what=f"{names} markets", why=why)]
    for venue in expected_venues(context, shown):
        state, name = states[venue], adapter_of(venue).title
        not_called = why_not_called(context, venue)
        cause = not_called or (state.error and f"The sync stopped: {state.error[1]}")
        if state.last is None:
            how_far = _how_far(venue, state.current, not_called)
            step = cause or "A server carries on; `oddsdesk sync` finishes it."
            entry = Missing(what=f"{name} markets not yet searched", why=f"{how_far} {step}")
        elif state.error or now - state.last.began_at > _OUT_OF_DATE:
            age = in_words(now - state.last.began_at)
            entry = Missing(
                what=f"{name} markets listed or changed since {rfc3339(state.last.began_at)}",
                why=f"The last whole sync began {age} ago. {cause or 'A server makes a new one.'}",
            )
        else:
            continue
        if state.error and not not_called:
            entry["reason"] = state.error[0]
        missing.append(entry)
    return missing


def _how_far(venue: Venue, walk: CataloguePass | None, not_called: str | None) -> str:
    if walk is None and not_called:
        return "Only what `oddsdesk import` or a look-up brought is held."
    if walk is None:
        return "The first sync has read nothing yet."
    count = len(adapter_of(venue).client.catalogue_requests(walk))
    return (
        f"The first sync has read {walk.markets:,} markets and is in list "
        f"{min(walk.leg + 1, count)} of {count}; the venue does not state its total."
    )


def _is_due(state: SyncState, now: Instant) -> bool:
    if state.failed_at is not None and now - state.failed_at < _RETRY_AFTER:
        return False
    return bool(state.current) or not state.last or now - state.last.began_at >= _CHANGES_EVERY


def _sync_quietly(context: Context, venue: Venue) -> None:
    try:
        sync_venue(context, venue)
    except Refusal as refusal:
        if refusal.code == "internal":  # Any other is in the venue's state, which answers show.
            raise


class _Sync:
    def __init__(self, context: Context, venue: Venue, progress: Callable[[int], None]) -> None:
        self._context, self._venue, self._progress = context, venue, progress
        self._store, self._stopping = context.store, context.jobs.stopping
        self.lease = Lease(f"sync of {venue}", _LEASE)
        self._state = SyncState()
        self._pass = CataloguePass(0, 0, is_full=True)

    def begin(self, full: bool) -> bool:
        now = self._context.clock()
        with self._store.write() as db:
            if not self.lease.take(db):
                return False
            self._state = state = db.venues.syncs()[self._venue]
        begun = state.current
        earliest = now - self._context.settings.catalogue_closed_days * DAY
        if begun and now - begun.began_at < _EVERYTHING_EVERY and (begun.is_full or not full):
            self._pass = begun
        elif full or not state.last or now - (state.full_at or 0) >= _EVERYTHING_EVERY:
            self._pass = CataloguePass(now, earliest, is_full=True)
        else:
            self._pass = CataloguePass(now, state.last.began_at - _OVERLAP, is_full=False)
        return self._save(current=self._pass, error=None, failed_at=None)

    def walk(self) -> Synced | None:
        walk, ask = self._pass, partial(fetch_and_keep, self._context, self._venue)
        for request in adapter_of(self._venue).client.catalogue_requests(walk)[walk.leg :]:
            for facts, _ in pages(ask, request, walk.cursor):
                walk.cursor = next_cursor(request, facts)
                walk.leg += walk.cursor is None
                walk.pages += 1
                walk.markets += len(facts.contracts)
                walk.refused += len(facts.bad_rows)
                self._progress(walk.markets)
                if not self._save(current=walk) or self._stopping.is_set():
                    return None
                if walk.pages % _PAGES_BETWEEN_PRUNINGS == 0:
                    self._prune_pages()
        if walk.is_full:
            self._tidy()
        self._prune_pages()
        full_at = walk.began_at if walk.is_full else self._state.full_at
        self._save(current=None, last=walk, full_at=full_at)
        return Synced(
            venue=self._venue,
            full=walk.is_full,
            pages=walk.pages,
            markets=walk.markets,
            refused_rows=walk.refused,
        )

    def fail(self, refusal: Refusal) -> None:
        if self._stopping.is_set():
            return  # Closing the desk cut the request short; the venue is not at fault.
        if refusal.code == "upstream_changed":
            self._pass.cursor = None  # It may be what the venue rejects, or part of a loop.
        failure = refusal.code, refusal.message
        self._save(current=self._pass, error=failure, failed_at=self._context.clock())

    def _save(self, **changes: object) -> bool:
        """Save the sync's state. Return False if another process has taken over."""
        self._state = replace(self._state, **changes)
        with self._store.write() as db:
            if is_ours := self.lease.take(db):
                db.venues.save_sync(self._venue, self._state)
        return is_ours

    def _tidy(self) -> None:
        began_at, days = self._pass.began_at, self._context.settings.catalogue_keep_days
        more = True
        while more and self._save():
            with self._store.write() as db:
                withdrawn = db.catalogue.withdraw_unseen(self._venue, began_at)
                more = bool(
                    withdrawn or db.catalogue.forget_closed(self._venue, began_at - days * DAY)
                )

    def _prune_pages(self) -> None:
        """Prune excess pages under the write lock, so a refetched page cannot lose its file."""
        kept_bytes = self._context.settings.catalogue_capture_megabytes * 10**6
        while True:
            with self._store.write() as db:
                hashes = db.venues.pages_beyond(kept_bytes, _PRUNED_AT_ONCE)
                db.captures.mark_pruned(hashes, self._context.clock())
                self._store.files.remove(*hashes)
            if not hashes:
                return
