"""Reports what is followed, what it will cost, and how the live feeds are doing."""

from dataclasses import replace
from itertools import groupby

from typing_extensions import TypedDict

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.feeds.registry import LIVE_FEEDS, feeds_to_ask
from oddsdesk.model.markets import FEATURED, H2H, OUTRIGHTS
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import SECOND, Instant, rfc3339, seconds, system_clock
from oddsdesk.services.collect.budget import Budget, budget_of
from oddsdesk.services.collect.plan import PAST_WEEK, Demand, PollingPlan, make_plan
from oddsdesk.services.context import Transaction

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
    types, regions = usual_types(feed, settings, sport), feed.options(settings).regions
    return FeedRequest(feed, "odds", sport, market_types=types, regions=regions)


def demands_of(db: Transaction, feed: LiveFeed, settings: Settings, now: Instant) -> list[Demand]:
    demands = []
    for sport, group in groupby(db.follows.all(), key=lambda follow: follow.sport):
        if not feed.covers(sport):
            continue
        ids = {follow.event_id for follow in group}
        listed = db.events.search(now, sport=sport, feed=feed.key, starts_after=now - PAST_WEEK)
        events = [
            e for e in listed if e.status != "vanished" and (None in ids or e.event_id in ids)
        ]
        demands.append(
            Demand(
                sport=sport,
                starts=sorted(event.starts_at for event in events),
                open_ended=None in ids and not sport.endswith("_winner"),
                is_active=any(event.status in ("upcoming", "live") for event in events),
                credits_a_poll=max(usual_poll(feed, settings, sport).credits, 1),
            )
        )
    return demands


def plan_of(
    feed: LiveFeed, demands: list[Demand], budget: Budget, settings: Settings, now: Instant
) -> PollingPlan:
    """Share out the feed's credits. A free feed is polled as often as its options allow."""
    shortest = feed.options(settings).poll_seconds * SECOND
    left = _UNLIMITED_POLLS if feed.about.is_free else budget.left
    plan = make_plan(demands, now, budget.resets_at, left, shortest)
    return replace(plan, reserve=0, routine_credits=0) if feed.about.is_free else plan


def live_status(
    db: Transaction, settings: Settings, now: Instant, among: list[LiveFeed] = LIVE_FEEDS
) -> LiveStatus:
    feeds = feeds_to_ask(settings, among)
    first, rows = feeds[0], [_feed_status(db, feed) for feed in feeds]
    budget, is_configured = (
        budget_of(db, first, settings, now),
        first.options(settings).is_configured,
    )
    plan = plan_of(first, demands_of(db, first, settings, now), budget, settings, now)
    return LiveStatus(
        configured=is_configured,
        offline=settings.offline,
        quota=Quota(
            monthly_budget=budget.limit,
            spent=budget.spent,
            left=budget.left,
            plan_remaining=budget.plan_remaining,
            reserved_for_closes=plan.reserve,
            forecast_spend=budget.spent + plan.reserve + plan.routine_credits,
            resets_at=rfc3339(budget.resets_at),
        ),
        following=[
            Followed(sport=sport, event_id=event_id) for sport, event_id in db.follows.all()
        ],
        recorder_running=db.leases.is_held(RECORDER_LEASE, system_clock()),
        closing_polls_ahead=plan.closing_polls,
        closing_window_seconds=seconds(plan.window),
        poll_interval_seconds=plan.interval and seconds(plan.interval),
        last_call_at=rows[0]["last_call_at"],
        last_error=rows[0]["last_error"],
        feeds=rows if is_configured else [],
    )


def _feed_status(db: Transaction, feed: LiveFeed) -> FeedStatus:
    call = db.calls.last(feed.key)
    return FeedStatus(
        feed=feed.key,
        is_free=feed.about.is_free,
        last_call_at=rfc3339(call.at) if call else None,
        last_error=call.error if call else None,
    )
