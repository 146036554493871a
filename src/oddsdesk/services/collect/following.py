"""Chooses the sports and events whose odds are recorded."""

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS, feeds_to_ask
from oddsdesk.model.events import Event
from oddsdesk.model.records import Follow
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import in_words
from oddsdesk.services.collect.fetch import ask_each, fetch
from oddsdesk.services.collect.refresh import RefreshTarget, find_target, learn_sports
from oddsdesk.services.collect.status import FeedStatus, LiveStatus, live_status
from oddsdesk.services.context import Context

_A_GOOD_CLOSE_SECONDS = 600


def follow(context: Context, target: RefreshTarget) -> None:
    learn_sports(context, LIVE_FEEDS)
    with context.store.read() as db:
        sport, events = find_target(db, target, context.clock())
    # The schedule is free, and the forecast needs the starts.
    feeds = feeds_to_ask(context.settings, events)
    ask_each(feeds, lambda feed: fetch(context, FeedRequest(feed, "events", sport), "schedule"))
    with context.store.write() as db:
        if set(own := _follows_of(sport, events)).isdisjoint(db.follows.all()):
            db.follows.add(own[0] if own else Follow(sport))


def _follows_of(sport: str, events: dict[LiveFeed, Event | None]) -> list[Follow]:
    """Return a follow for each live feed's id of a game. Any one of them follows it at all."""
    return [Follow(sport, event.event_id) for event in events.values() if event]


def unfollow(context: Context, target: RefreshTarget) -> None:
    with context.store.write() as db:
        stopped = db.follows.all()
        if target.sport or target.event_id:
            sport, events = find_target(db, target, context.clock())
            own = _follows_of(sport, events)
            if own and Follow(sport) in stopped and set(own).isdisjoint(stopped):
                raise Refusal(
                    "invalid_argument",
                    "This event is recorded with its whole sport. Stop the sport instead.",
                    alternatives=[{"sport": sport}],
                )
            stopped = [f for f in stopped if f.sport == sport and (not own or f in own)]
        for follow in stopped:
            db.follows.remove(follow)


def followed_sports(context: Context) -> list[str]:
    with context.store.read() as db:
        return list(dict.fromkeys(follow.sport for follow in db.follows.all()))


def current_status(context: Context, among: list[LiveFeed] = LIVE_FEEDS) -> LiveStatus:
    with context.store.read() as db:
        return live_status(db, context.settings, context.clock(), among)


def shortfalls(status: LiveStatus) -> list[Missing]:
    return [note for feed in status["feeds"] for note in _shortfalls_of(feed)]


def _shortfalls_of(status: FeedStatus) -> list[Missing]:
    if status["quota"] is None:
        return []
    left, polls = status["quota"]["left"], status["closing_polls_ahead"]
    window = status["closing_window_seconds"]
    if polls > left:
        why = f"about {polls} polls are needed this month and {left} credits are left; follow less"
        return [Missing(what="some closing prices", why=why)]
    if window > _A_GOOD_CLOSE_SECONDS:
        why = f"to fit the budget, starts up to {in_words(window * 1000)} apart share one poll"
        return [Missing(what="a poll before every start", why=why)]
    return []
