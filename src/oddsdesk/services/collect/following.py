"""Choosing the sports and events whose odds are recorded."""

from oddsdesk.feeds.odds_api import requests
from oddsdesk.model.records import Follow
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import in_words
from oddsdesk.services.collect.fetch import fetch
from oddsdesk.services.collect.refresh import RefreshTarget, find_target, refresh_catalogue
from oddsdesk.services.collect.status import LiveStatus, live_status
from oddsdesk.services.context import Context

_A_GOOD_CLOSE_SECONDS = 600


def follow(context: Context, target: RefreshTarget) -> None:
    refresh_catalogue(context)
    with context.store.read() as db:
        sport, event_id, _ = find_target(db, target, context.clock())
    fetch(context, requests.events(sport), "schedule")  # Free, and the forecast needs the starts.
    with context.store.write() as db:
        db.follows.add(Follow(sport, event_id))


def unfollow(context: Context, target: RefreshTarget) -> None:
    with context.store.write() as db:
        stopped = db.follows.all()
        if target.sport or target.event_id:
            sport, event_id, _ = find_target(db, target, context.clock())
            if event_id and Follow(sport) in stopped and Follow(sport, event_id) not in stopped:
                raise Refusal(
                    "invalid_argument",
                    "This event is recorded with its whole sport. Stop the sport instead.",
                    alternatives=[{"sport": sport}],
                )
            stopped = [f for f in stopped if f.sport == sport and event_id in (None, f.event_id)]
        for follow in stopped:
            db.follows.remove(follow)


def followed_sports(context: Context) -> list[str]:
    with context.store.read() as db:
        return list(dict.fromkeys(follow.sport for follow in db.follows.all()))


def current_status(context: Context) -> LiveStatus:
    with context.store.read() as db:
        return live_status(db, context.settings, context.clock())


def shortfalls(status: LiveStatus) -> list[Missing]:
    left, polls, window = (
        status["quota"]["left"],
        status["closing_polls_ahead"],
        status["closing_window_seconds"],
    )
    if polls > left:
        why = f"about {polls} polls are needed this month and {left} credits are left; follow less"
        return [Missing(what="some closing prices", why=why)]
    if window > _A_GOOD_CLOSE_SECONDS:
        why = f"to fit the budget, starts up to {in_words(window * 1000)} apart share one poll"
        return [Missing(what="a poll before every start", why=why)]
    return []
