"""Reports what is followed, what it will cost, and how the live feeds are doing."""

from dataclasses import replace
from itertools import groupby
from math import ceil
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS, feeds_to_ask
from oddsdesk.model.events import Event
from oddsdesk.model.markets import FEATURED, H2H, OUTRIGHTS
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import SECOND, Instant, rfc3339, seconds, system_clock
from oddsdesk.services.collect.budget import Budget, budget_of, month_of
from oddsdesk.services.collect.plan import PAST_WEEK, Demand, PollingPlan, make_plan
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker

RECORDER_LEASE = "odds-recorder"

_UNLIMITED_POLLS = 10**9


class Quota(TypedDict):
    monthly_budget: int
    spent: int
    left: int
    plan_remaining: int | None
    reserved_for_closes: int
    forecast_spend: int
    resets_at: str


class Followed(TypedDict):
    sport: str
    event_id: str | None


class FeedStatus(TypedDict):
    feed: str
    is_free: bool
    last_call_at: str | None
    last_error: str | None
    quota: Quota | None
    """It is None for a free feed."""
    closing_polls_ahead: int
    closing_window_seconds: int
    poll_interval_seconds: int | None


class LiveStatus(TypedDict):
    configured: bool
    offline: bool
    quota: Quota
    following: list[Followed]
    recorder_running: bool
    closing_polls_ahead: int
    closing_window_seconds: int
    poll_interval_seconds: int | None
    last_call_at: str | None
    last_error: str | None
    feeds: list[FeedStatus]
    """The configured live feeds, by priority. The fields above describe the first."""


def usual_types(feed: LiveFeed, settings: Settings, sport: str) -> list[str]:
    """Return the configured types for a sport-wide request. Futures have only one."""
    if sport.endswith("_winner"):
        return [OUTRIGHTS]
    configured = feed.options(settings).market_types
    return [key for key in configured if key in FEATURED and key != OUTRIGHTS] or [H2H]


def usual_poll(feed: LiveFeed, settings: Settings, sport: str) -> FeedRequest:
    options = feed.options(settings)
    return FeedRequest(
        feed,
        "odds",
        sport,
        market_types=usual_types(feed, settings, sport),
        regions=() if options.bookmakers else options.regions,
        bookmakers=options.bookmakers,
    )


class FollowedSport(NamedTuple):
    sport: str
    is_whole: bool
    events: list[Event]
    """The followed games of the past week and of the future, as one feed lists them."""


def followed_at(db: Transaction, feed: LiveFeed, now: Instant) -> list[FollowedSport]:
    """Return what is followed at a feed. A game is followed at every feed that lists it."""
    followed = []
    for sport, group in groupby(db.follows.all(), key=lambda follow: follow.sport):
        if not feed.covers(sport):
            continue
        named = [follow.event_id for follow in group]
        events = db.events.search(now, sport=sport, feed=feed.key, starts_after=now - PAST_WEEK)
        if None not in named:
            games = Linker(db, now).find_all([key for key in named if key])
            ids = {key for game in games for key in game.ids}
            events = [event for event in events if event.event_id in ids]
        standing = [event for event in events if event.status != "vanished"]
        followed.append(FollowedSport(sport, None in named, standing))
    return followed


def demands_of(db: Transaction, feed: LiveFeed, settings: Settings, now: Instant) -> list[Demand]:
    return [demand_of(feed, each, settings, now) for each in followed_at(db, feed, now)]


def demand_of(feed: LiveFeed, followed: FollowedSport, settings: Settings, now: Instant) -> Demand:
    sport, is_whole, events = followed
    score_requests = 0
    if (every := feed.options(settings).scores_seconds) and not sport.endswith("_winner"):
        score_requests = ceil((month_of(now)[1] - now) / (every * SECOND))
        if not is_whole:
            score_requests = min(score_requests, sum(not event.completed for event in events))
    return Demand(
        sport=sport,
        starts=sorted(event.starts_at for event in events),
        open_ended=is_whole and not sport.endswith("_winner"),
        is_active=any(event.status in ("upcoming", "live") for event in events),
        credits_a_poll=max(usual_poll(feed, settings, sport).credits, 1),
        score_credits=score_requests * FeedRequest(feed, "scores").credits,
    )


def plan_of(
    feed: LiveFeed, demands: list[Demand], budget: Budget, settings: Settings, now: Instant
) -> PollingPlan:
    """Share out the feed's credits. A free feed is polled as often as its options allow."""
    shortest = feed.options(settings).poll_seconds * SECOND
    left = _UNLIMITED_POLLS if feed.about.is_free else budget.left
    plan = make_plan(demands, now, budget.resets_at, left, shortest)
    return (
        replace(plan, reserve=0, routine_credits=0, score_credits=0) if feed.about.is_free else plan
    )


def live_status(
    db: Transaction, settings: Settings, now: Instant, among: list[LiveFeed] = LIVE_FEEDS
) -> LiveStatus:
    feeds = feeds_to_ask(settings, among)
    rows = [feed_status(db, feed, settings, now) for feed in feeds]
    first, is_configured = rows[0], feeds[0].options(settings).is_configured
    return LiveStatus(
        configured=is_configured,
        offline=settings.offline,
        quota=first["quota"] or _no_quota(now),
        following=[
            Followed(sport=sport, event_id=event_id) for sport, event_id in db.follows.all()
        ],
        recorder_running=db.leases.is_held(RECORDER_LEASE, system_clock()),
        closing_polls_ahead=first["closing_polls_ahead"],
        closing_window_seconds=first["closing_window_seconds"],
        poll_interval_seconds=first["poll_interval_seconds"],
        last_call_at=first["last_call_at"],
        last_error=first["last_error"],
        feeds=rows if is_configured else [],
    )


def feed_status(db: Transaction, feed: LiveFeed, settings: Settings, now: Instant) -> FeedStatus:
    call, budget = db.calls.last(feed.key), budget_of(db, feed, settings, now)
    plan = plan_of(feed, demands_of(db, feed, settings, now), budget, settings, now)
    quota = Quota(
        monthly_budget=budget.limit,
        spent=budget.spent,
        left=budget.left,
        plan_remaining=budget.plan_remaining,
        reserved_for_closes=plan.reserve,
        forecast_spend=budget.spent + plan.reserve + plan.score_credits + plan.routine_credits,
        resets_at=rfc3339(budget.resets_at),
    )
    return FeedStatus(
        feed=feed.key,
        is_free=feed.about.is_free,
        last_call_at=rfc3339(call.at) if call else None,
        last_error=call.error if call else None,
        quota=None if feed.about.is_free else quota,
        closing_polls_ahead=plan.closing_polls,
        closing_window_seconds=seconds(plan.window),
        poll_interval_seconds=plan.interval and seconds(plan.interval),
    )


def _no_quota(now: Instant) -> Quota:
    return Quota(
        monthly_budget=0,
        spent=0,
        left=0,
        plan_remaining=None,
        reserved_for_closes=0,
        forecast_spend=0,
        resets_at=rfc3339(month_of(now)[1]),
    )
