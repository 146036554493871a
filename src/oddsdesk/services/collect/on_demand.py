"""Lets a read fetch a sport from the free feeds, so that it needs no refresh first."""

import threading
from collections.abc import Callable

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import configured_feeds
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND
from oddsdesk.services.collect.fetch import Purpose, fetch
from oddsdesk.services.collect.status import usual_poll
from oddsdesk.services.context import Context, Transaction

_ONE_AT_A_TIME = threading.Lock()
"""Makes reads that arrive together wait for one fetch, and then share it."""


def fetch_if_old(
    context: Context, sport_of: Callable[[Transaction], str | None], *, results: bool = False
) -> list[Missing]:
    """Fetch a sport's prices or results unless that was tried lately. Return what failed.

    `sport_of` is called only if a feed may be asked, and gives None if there is nothing to fetch.
    """
    settings = context.settings
    if settings.offline or not context.is_own:
        return []
    ages = {feed: feed.options(settings).on_demand_seconds for feed in configured_feeds(settings)}
    if not any(ages.values()):
        return []
    with context.store.read() as db:
        sport = sport_of(db)
    errors = {
        feed.key: _fetch_unless_tried(context, feed, sport, age * SECOND, results)
        for feed, age in ages.items()
        if age and sport and feed.covers(sport)
    }
    return [Missing(what=key, why=error) for key, error in errors.items() if error]


def _fetch_unless_tried(
    context: Context, feed: LiveFeed, sport: str, age: int, results: bool
) -> str | None:
    """Return the error of the last attempt, whether or not this call made it."""
    request = usual_poll(feed, context.settings, sport)
    purposes: list[Purpose] = ["read", "routine", "closing", "manual"]
    if results:
        request, purposes = FeedRequest(feed, "scores", sport), ["scores"]
    with _ONE_AT_A_TIME:
        with context.store.read() as db:
            call = db.calls.last(feed.key, sport=sport, purposes=purposes)
        if call and context.clock() - call.at < age:
            return call.error
        try:
            fetch(context.as_operator(), request, purposes[0])
        except Refusal as refusal:
            return refusal.message
    return None
