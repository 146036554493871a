"""Keeps the catalogue in step with the venues. A pass saves its place after every page.

The usual pass reads what is new, ended or busy. A broad one, which comes first and then twice a
day, reads further down the busy lists. Only a full pass reads every open market.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace
from typing_extensions import TypedDict

from oddsdesk.model.contracts import CataloguePass, SyncState, Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import DAY, HOUR, MINUTE, SECOND, Instant
from oddsdesk.services.context import Context
from oddsdesk.services.markets.catalogue_upkeep import prune_pages, tidy
from oddsdesk.services.markets.completeness import full_pass_size, is_complete
from oddsdesk.services.markets.lists import check_ends_here, is_usable, with_followers
from oddsdesk.services.markets.session import fetch_and_keep, why_not_called
from oddsdesk.services.worker import BackgroundJob, Lease, run_until_stopped
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import VenueRequest, next_cursor, pages

_CHANGES_EVERY, _BROAD_EVERY = 15 * MINUTE, 12 * HOUR
_OVERLAP = 2 * MINUTE
"""Syncs overlap by this much, since venues cache listings and their clocks differ from ours."""
_RETRY_AFTER = MINUTE
_RESUMED_WITHIN, _FULL_RESUMED_WITHIN = 6 * HOUR, DAY
_LEASE = 8 * SECOND
_PAGES_BETWEEN_PRUNINGS = 200
_MOST_PAGES, _MOST_PAGES_A_DAY_IN_FULL = 300, 2000
"""No real list is this long. In a full pass, the bound grows with the days of ended markets."""

log = logging.getLogger(__name__)


class Synced(TypedDict):
    venue: Venue
    full: bool
    complete: bool
    pages: int
    markets: int
    refused_rows: int


@dataclass(frozen=True)
class Watcher:
    """Receives a sync's news: each page as it is stored, and sentences for a person."""

    progress: Callable[[CataloguePass], None] = lambda walk: None
    say: Callable[[str], None] = log.info


_UNWATCHED = Watcher()


def sync_venue(
    context: Context, venue: Venue, *, full: bool = False, watcher: Watcher = _UNWATCHED
) -> Synced | None:
    """Resume or start a sync. Return None if it is stopped or another process is running it."""
    if why := why_not_called(context, venue):
        raise Refusal("not_configured", why)
    lease = Lease(f"sync of {venue}", _LEASE)
    with lease.kept(context) as is_ours:
        return _Sync(context.in_background(), venue, lease, watcher).run(full) if is_ours else None


def sync_to_the_end(
    context: Context, venue: Venue, *, full: bool, watcher: Watcher
) -> Synced | None:
    """Sync the venue, waiting for any other process that is syncing it. Return None if stopped."""
    synced, has_waited = None, False

    def step() -> None:
        nonlocal synced, has_waited
        synced = sync_venue(context, venue, full=full, watcher=watcher)
        if not (synced or has_waited or context.jobs.stopping.is_set()):
            has_waited = True
            watcher.say(
                f"Waiting for another process that is syncing {adapter_of(venue).title}. If it "
                f"was killed, this one takes over within {_LEASE // SECOND} seconds."
            )

    job = BackgroundJob(
        f"sync of {venue}", step, rest_seconds=0.5, retry_seconds=None, is_done=lambda: bool(synced)
    )
    run_until_stopped(context, job, context.jobs.stopping)
    return synced


def is_due(state: SyncState, now: Instant) -> bool:
    if state.failed_at is not None and now - state.failed_at < _RETRY_AFTER:
        return False
    return bool(state.current) or not state.last or now - state.last.began_at >= _CHANGES_EVERY


def next_pass(context: Context, state: SyncState) -> CataloguePass:
    """Return the pass that a sync would now resume or begin, a full one aside."""
    now, begun = context.clock(), state.current
    if begun and not begun.is_full and now - begun.began_at < _RESUMED_WITHIN:
        return begun
    if state.last is None:
        return CataloguePass(now, _earliest(context), False, is_broad=True, is_first=True)
    is_broad = now - max(state.broad_at or 0, state.full_at or 0) >= _BROAD_EVERY
    return CataloguePass(now, state.last.began_at - _OVERLAP, False, is_broad=is_broad)


def _earliest(context: Context) -> Instant:
    return context.clock() - context.settings.catalogue_closed_days * DAY


class _Sync:
    def __init__(self, context: Context, venue: Venue, lease: Lease, watcher: Watcher) -> None:
        self._context, self._venue, self._lease, self._watcher = context, venue, lease, watcher
        self._ask = partial(fetch_and_keep, context, venue)
        self._counted: set[str] = set()
        self._events_read: set[str] = set()
        with context.store.read() as db:
            self._state = db.venues.syncs()[venue]

    def run(self, full: bool) -> Synced | None:
        """Make the passes that are due. A long full pass does not hold up the busiest markets."""
        usual = next_pass(self._context, self._state)
        if not (full or self._full_is_scheduled()):
            return self._walk(usual)
        begun = self._state.unfinished_full
        if begun and self._context.clock() - begun.began_at >= _FULL_RESUMED_WITHIN:
            begun = None
        resuming = f" Resuming after {begun.markets:,} markets." if begun else ""
        self._watcher.say(full_pass_size(self._context, self._venue) + resuming)
        if (usual.is_first or not full) and not self._walk(usual):
            return None
        self._counted.clear()
        anew = CataloguePass(self._context.clock(), _earliest(self._context), is_full=True)
        return self._walk(begun or anew)

    def _full_is_scheduled(self) -> bool:
        every, last = self._context.settings.catalogue_full_hours * HOUR, self._state.full_at
        return bool(every) and (last is None or self._context.clock() - last >= every)

    def _walk(self, walk: CataloguePass) -> Synced | None:
        try:
            if not self._save_place(walk, error=None, failed_at=None):
                return None
            for _ in self._pages(walk):
                self._watcher.progress(walk)
                if not self._save_place(walk) or self._context.jobs.stopping.is_set():
                    return None
                if walk.pages % _PAGES_BETWEEN_PRUNINGS == 0:
                    prune_pages(self._context)
        except Refusal as refusal:
            self._fail(walk, refusal)
            raise
        return self._finish(walk)

    def _pages(self, walk: CataloguePass) -> Iterator[None]:
        """Read the pass's remaining lists, and yield after each page with `walk` moved past it."""
        requests = adapter_of(self._venue).client.catalogue_requests(walk)
        walk.has_gaps |= not any(request.covers == "new" for request in requests)
        for request in requests[walk.list_index :]:
            is_needless = request.is_sample and walk.has_every_open
            try:
                if not is_needless and is_usable(self._context, self._venue, request):
                    yield from self._list(walk, request)
                    continue
            except Refusal as refusal:
                is_closing = self._context.jobs.stopping.is_set()
                if not request.is_optional or refusal.code == "internal" or is_closing:
                    raise
                log.info("A sync goes on without %s: %s", request.path, refusal.message)
            walk.begin_next_list()

    def _list(self, walk: CataloguePass, request: VenueRequest) -> Iterator[None]:
        for facts, _ in pages(self._ask, request, walk.next_cursor):
            for each in with_followers(self._ask, request, facts, self._events_read):
                self._count(walk, each)
            walk.list_pages += 1
            walk.next_cursor = next_cursor(request, facts)
            if walk.next_cursor is None and request.covers == "open":
                if walk.list_pages == 1:
                    check_ends_here(self._context, self._venue, request, facts)
                walk.has_every_open = True
            is_cut = request.most_markets is not None and walk.list_markets >= request.most_markets
            if walk.next_cursor is None or is_cut:
                walk.has_gaps |= bool(walk.next_cursor) and request.covers == "new"
                walk.begin_next_list()
                yield
                return
            self._refuse_an_endless_list(walk, request)
            yield

    def _count(self, walk: CataloguePass, facts: VenueFacts) -> None:
        """Add a page to the totals. Only the lists of a pass that is not full can overlap."""
        new = {contract.market_id for contract, _ in facts.contracts} - self._counted
        if not walk.is_full:
            self._counted |= new
            self._events_read |= {each.key for each in facts.events if not each.is_implied}
        walk.pages += 1
        walk.markets += len(new)
        walk.events += len({event.event_id for event in facts.events})
        walk.list_markets += len(facts.contracts)
        walk.refused += len(facts.bad_rows)

    def _refuse_an_endless_list(self, walk: CataloguePass, request: VenueRequest) -> None:
        days = max(self._context.settings.catalogue_closed_days, 1)
        most = _MOST_PAGES if request.most_markets is not None else _MOST_PAGES_A_DAY_IN_FULL * days
        if walk.list_pages >= most:
            raise Refusal(
                "upstream_changed",
                f"{adapter_of(self._venue).title} gave {most:,} pages of {request.path} with no "
                "end. Try again later; if it lasts, upgrade oddsdesk.",
            )

    def _finish(self, walk: CataloguePass) -> Synced:
        state, has_all = self._state, walk.is_full or walk.has_every_open
        if has_all:
            state = replace(state, full_at=walk.began_at)
        elif walk.has_gaps:
            state = replace(state, gap_at=walk.began_at)
        complete = is_complete(state, self._context.clock())
        if has_all or walk.is_broad:
            tidy(self._context, self._venue, walk.began_at, has_all=has_all, complete=complete)
        prune_pages(self._context)
        self._state = replace(state, broad_at=walk.began_at) if walk.is_broad else state
        # Other passes may have been made while a full one was paused.
        last = state.last if state.last and state.last.began_at > walk.began_at else walk
        self._save(current=None, last=last, **({"unfinished_full": None} if walk.is_full else {}))
        return Synced(
            venue=self._venue,
            full=has_all,
            complete=complete,
            pages=walk.pages,
            markets=walk.markets,
            refused_rows=walk.refused,
        )

    def _fail(self, walk: CataloguePass, refusal: Refusal) -> None:
        if self._context.jobs.stopping.is_set():
            return  # Closing the desk cut the request short; the venue is not at fault.
        if refusal.code == "upstream_changed":
            walk.restart_list()  # The cursor may be what the venue rejects, or part of a loop.
        failure = refusal.code, refusal.message
        self._save_place(walk, error=failure, failed_at=self._context.clock())

    def _save_place(self, walk: CataloguePass, **changes: object) -> bool:
        return self._save(**{"unfinished_full" if walk.is_full else "current": walk}, **changes)

    def _save(self, **changes: object) -> bool:
        """Save the sync's state. Return False if another process has taken over."""
        with self._context.store.write() as db:
            held = db.venues.open_events(self._venue)
            self._state = replace(self._state, open_events=held, **changes)
            if is_ours := self._lease.take(db):
                db.venues.save_sync(self._venue, self._state)
        return is_ours
