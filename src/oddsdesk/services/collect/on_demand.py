"""Lets a read fetch a sport from the free feeds, so that it needs no refresh first."""

import threading
from collections.abc import Callable, Sequence

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import configured_feeds
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND
from oddsdesk.services.collect.fetch import Purpose, fetch
from oddsdesk.services.collect.status import usual_poll
from oddsdesk.services.context import Context, Transaction

_MOST_SPORTS = 4
_ONE_AT_A_TIME = threading.Lock()
"""Makes reads that arrive together wait for one fetch, and then share it."""


def fetch_if_old(
    context: Context, sports_of: Callable[[Transaction], Sequence[str]], *, results: bool = False
) -> list[Missing]:
    """Fetch some sports' prices or results unless that was tried lately. Return what failed.

    `sports_of` is called only if a feed may be asked, and gives the most wanted sport first.
    """
    settings = context.settings
    if settings.offline or context.is_stored_only or not context.is_own:
        return []
    ages = {feed: feed.options(settings).on_demand_seconds for feed in configured_feeds(settings)}
    if not any(ages.values()):
        return []
    with context.store.read() as db:
        sports = sports_of(db)
    missing = []
    for feed, age in ages.items():
        covered = [sport for sport in sports if age and feed.covers(sport)]
        for sport in covered[:_MOST_SPORTS]:
            if error := _fetch_unless_tried(context, feed, sport, (age or 0) * SECOND, results):
                missing.append(Missing(what=feed.key, why=error))
                break
        if later := covered[_MOST_SPORTS:]:
            why = f"One call fetches {_MOST_SPORTS} sports from {feed.about.title}. Name a sport."
            missing.append(Missing(what=f"new prices for {', '.join(later)}", why=why))
    return missing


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
