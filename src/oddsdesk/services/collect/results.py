"""Finds the games whose results, or whose closing prices, are still to be fetched."""

from collections.abc import Sequence

from oddsdesk.feeds.base import RESULTS_REACH, FeedRequest, LiveFeed
from oddsdesk.model.events import Event
from oddsdesk.model.time import HOUR, Instant
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker

GAME_LASTS = 4 * HOUR
"""How long after its start a game's result is first asked for."""

_RETRY_CLOSE_AFTER = 6 * HOUR


def first_without_result(db: Transaction, events: Sequence[Event], now: Instant) -> Instant | None:
    """Return the earliest start within reach of a game for which no feed has given a result."""
    linker = Linker(db, now)
    unfinished = (
        event
        for event in sorted(events, key=lambda event: event.starts_at)
        if event.home and not event.completed and event.starts_at > now - RESULTS_REACH
    )
    return next((e.starts_at for e in unfinished if not linker.linked(e).completed), None)


def closes_to_fetch(
    db: Transaction, feed: LiveFeed, events: Sequence[Event], now: Instant
) -> list[FeedRequest]:
    """Return a request for each recently finished game whose close the feed has yet to give."""
    recent = [e for e in events if e.completed and e.starts_at > now - RESULTS_REACH]
    if not feed.keeps_closes or not recent:
        return []
    asked = {
        call.sport
        for call in db.calls.made_for(feed.key, "past_close", now - RESULTS_REACH)
        if (call.answered and call.error is None) or call.at > now - _RETRY_CLOSE_AFTER
    }
    return [FeedRequest(feed, "close", e.sport, event=e) for e in recent if e.event_id not in asked]
