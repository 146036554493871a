"""Starts the syncs that are due on behalf of an answer, and waits for their first lists."""

from collections.abc import Mapping, Sequence
from functools import partial
from threading import Thread

from oddsdesk.model.contracts import VENUES, SyncState, Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.services.context import Context
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.completeness import unsearched
from oddsdesk.services.markets.session import FIRST_WAIT_SECONDS, why_not_called
from oddsdesk.services.markets.sync import is_due, next_pass, sync_venue
from oddsdesk.venues.registry import adapter_of

_GAMES_WAIT_SECONDS = 10.0
_LOOK_EVERY_SECONDS = 0.2


def sync_if_due(
    context: Context, feed: str | None, *, for_games: bool = False
) -> Sequence[Missing]:
    """Start any sync that is due, and return what the catalogue lacks.

    With `for_games`, wait for the lists of the coming games. A venue that is neither called nor
    held is not mentioned: the user has no use for it.
    """
    venues = [venue for venue in VENUES if feed in (None, venue)]
    if not venues or not (feed or context.store.venues_shown(venues)):
        return []
    with context.store.read() as db:
        states, is_held, has_odds = db.venues.syncs(), db.contracts.any(), db.events.any()
    broad = start_due_syncs(context, states)
    if for_games:
        states = _wait_for_games(context, broad, states)
    elif broad and (feed or not has_odds):
        wait_for(broad.values(), FIRST_WAIT_SECONDS)
        states = _states(context)
    in_use = [v for v in venues if feed or is_held or not why_not_called(context, v)]
    return unsearched(context, states, in_use) if in_use else []


def start_due_syncs(context: Context, states: Mapping[Venue, SyncState]) -> dict[Venue, Thread]:
    """Start the due syncs in the background, and return those that make a broad pass."""
    now, operator, broad = context.clock(), context.as_operator(), {}
    for venue, state in states.items():
        if is_due(state, now) and not why_not_called(context, venue):
            job = context.jobs.start(f"sync of {venue}", partial(_sync_quietly, operator, venue))
            if job and next_pass(context, state).is_broad:
                broad[venue] = job
    return broad


def _wait_for_games(
    context: Context, started: Mapping[Venue, Thread], states: dict[Venue, SyncState]
) -> dict[Venue, SyncState]:
    """Wait a while for the awaited lists of the broad passes, whoever started them."""
    deadline = monotonic_seconds() + _GAMES_WAIT_SECONDS
    while monotonic_seconds() < deadline:
        due = [
            venue
            for venue, state in states.items()
            if (venue in started or state.current) and _has_awaited_lists(context, venue, state)
        ]
        if not (running := [t for v in due if (t := context.jobs.running(f"sync of {v}"))]):
            return _states(context) if due else states
        running[0].join(_LOOK_EVERY_SECONDS)
        states = _states(context)
    return states


def _has_awaited_lists(context: Context, venue: Venue, state: SyncState) -> bool:
    walk = next_pass(context, state)
    left = adapter_of(venue).client.catalogue_requests(walk)[walk.list_index :]
    return walk.is_broad and (walk.list_index == 0 or any(each.is_awaited for each in left))


def _states(context: Context) -> dict[Venue, SyncState]:
    with context.store.read() as db:
        return db.venues.syncs()


def _sync_quietly(context: Context, venue: Venue) -> None:
    try:
        sync_venue(context, venue)
    except Refusal as refusal:
        if refusal.code == "internal":  # Any other is in the venue's state, which answers show.
            raise
