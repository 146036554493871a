"""The odds recorder polls the followed sports and events when the plan says."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from oddsdesk.feeds.base import FeedRequest, LiveFeed
from oddsdesk.model.markets import H2H
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import HOUR, MINUTE, SECOND, Instant
from oddsdesk.services.collect.budget import Budget, budget_of
from oddsdesk.services.collect.fetch import Fetched, Purpose, fetch, require_feeds
from oddsdesk.services.collect.plan import Demand, LastPolls, PollingPlan, next_polls
from oddsdesk.services.collect.results import GAME_LASTS, closes_to_fetch, first_without_result
from oddsdesk.services.collect.status import (
    RECORDER_LEASE,
    FollowedSport,
    demand_of,
    followed_at,
    plan_of,
    usual_poll,
)
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.worker import BackgroundJob, Lease

LEASE = 90 * SECOND
SCHEDULE_EVERY = HOUR
RETRY_AFTER: dict[Purpose, int] = {
    "catalogue": 5 * MINUTE,
    "schedule": 5 * MINUTE,
    "closing": 30 * SECOND,
    "routine": 5 * MINUTE,
    "scores": HOUR,
    "past_close": 5 * MINUTE,
}


class Task(NamedTuple):
    due_at: Instant
    purpose: Purpose
    request: FeedRequest

    @property
    def key(self) -> tuple[str, Purpose, str | None]:
        return self.request.feed.key, self.purpose, self.request.sport


PollReporter = Callable[[Task, Fetched | Refusal], None]


@dataclass
class Recorder:
    context: Context
    report: PollReporter = lambda task, outcome: None
    _lease: Lease = field(default_factory=lambda: Lease(RECORDER_LEASE, LEASE))
    _not_before: dict[tuple[str, Purpose, str | None], Instant] = field(default_factory=dict)

    def job(self) -> BackgroundJob:
        """Return the recorder as a job. Having no key is usual, so refusals are logged quietly."""
        return BackgroundJob(
            RECORDER_LEASE,
            self.step,
            rest_seconds=5,
            lease=self._lease,
            refusal_level=logging.DEBUG,
        )

    def step(self) -> Instant | None:
        """Run the most urgent task that is due. Return when to step again, or None if idle."""
        settings, now = self.context.settings, self.context.clock()
        feeds = require_feeds(settings)
        with self.context.store.read() as db:
            is_idle = not db.follows.all()
        if is_idle:
            self._lease.release(self.context)
            return None
        with self.context.store.write() as db:
            if not self._lease.take(db):
                return None
            _forget_past_events(db, feeds, settings, now)
        with self.context.store.read() as db:
            tasks = [
                self._postponed(task) for feed in feeds for task in _tasks(db, feed, settings, now)
            ]
        due = [task for task in tasks if task.due_at <= now]
        if not due:
            return min((task.due_at for task in tasks), default=None)
        task = min(due, key=lambda task: task.purpose != "closing")
        self._not_before[task.key] = now + RETRY_AFTER[task.purpose]
        try:
            self.report(task, fetch(self.context, task.request, task.purpose))
            del self._not_before[task.key]
        except Refusal as refusal:
            self.report(task, refusal)
        return now

    def _postponed(self, task: Task) -> Task:
        not_before = self._not_before.get(task.key, task.due_at)
        return task._replace(due_at=max(task.due_at, not_before))


def _forget_past_events(
    db: Transaction, feeds: list[LiveFeed], settings: Settings, now: Instant
) -> None:
    """Stop following a game that is over, once its result and close are in or out of reach."""
    wants_results = any(feed.options(settings).scores_seconds for feed in feeds)
    for follow in db.follows.all():
        game = Linker(db, now).find(follow.event_id) if follow.event_id else None
        if not game or game.status not in ("finished", "vanished") or game.starts_at >= now:
            continue
        listed = db.events.named(set(game.ids), now).values()
        lacks_result = wants_results and first_without_result(db, [game], now)
        lacks_close = any(
            closes_to_fetch(db, feed, [e for e in listed if e.feed == feed.key], now)
            for feed in feeds
        )
        if game.status == "vanished" or not (lacks_result or lacks_close):
            db.follows.remove(follow)


def _tasks(db: Transaction, feed: LiveFeed, settings: Settings, now: Instant) -> list[Task]:
    budget, followed = budget_of(db, feed, settings, now), followed_at(db, feed, now)
    demands = [demand_of(feed, each, settings, now) for each in followed]
    plan = plan_of(feed, demands, budget, settings, now)
    tasks = [] if feed.has_fixed_sports else [_catalogue(db, feed, budget, now)]
    for demand, each in zip(demands, followed, strict=True):
        listed_at = _last_at(db, feed, demand.sport, "schedule", "closing", "routine")
        due_at = _after(listed_at, SCHEDULE_EVERY, now)
        tasks.append(Task(due_at, "schedule", FeedRequest(feed, "events", demand.sport)))
        if budget.left or feed.about.is_free:
            tasks += _polls(db, feed, demand, plan, settings, now)
        if FeedRequest(feed, "scores").credits <= budget.left - plan.reserve:
            tasks += _results(db, feed, each, settings, now)
    return tasks


def _catalogue(db: Transaction, feed: LiveFeed, budget: Budget, now: Instant) -> Task:
    """Return the free request that reads the quota. A plan said to be spent is checked at once."""
    request, last = FeedRequest(feed, "sports"), db.calls.last(feed.key)
    read_at = _latest(budget.plan_read_at, _last_at(db, feed, None, "catalogue"))
    if last and last.quota_remaining == 0 and last.purpose in ("closing", "routine", "scores"):
        return Task(now, "catalogue", request)
    return Task(_after(read_at, 2 * SCHEDULE_EVERY, now), "catalogue", request)


def _results(
    db: Transaction, feed: LiveFeed, followed: FollowedSport, settings: Settings, now: Instant
) -> list[Task]:
    closes = closes_to_fetch(db, feed, followed.events, now)
    tasks = [Task(now, "past_close", request) for request in closes[:1]]
    every = feed.options(settings).scores_seconds
    if every and (first := first_without_result(db, followed.events, now)):
        # A request that failed may have been charged, and then it counts as made.
        call = db.calls.last(feed.key, sport=followed.sport, purposes=("scores",))
        made_at = call.at if call and (call.credits or call.error is None) else None
        due_at = max(first + GAME_LASTS, _after(made_at, every * SECOND, now))
        request = FeedRequest(feed, "scores", followed.sport, span=(first, max(first, now)))
        tasks.append(Task(due_at, "scores", request))
    return tasks


def _polls(
    db: Transaction,
    feed: LiveFeed,
    demand: Demand,
    plan: PollingPlan,
    settings: Settings,
    now: Instant,
) -> list[Task]:
    sport, full = demand.sport, usual_poll(feed, settings, demand.sport)
    one_type = [H2H] if H2H in full.market_types else full.market_types[:1]
    books = full.bookmakers[: feed.about.cost.books_per_region]
    cheapest = replace(full, market_types=one_type, regions=full.regions[:1], bookmakers=books)
    lead = feed.options(settings).closing_lead_seconds * SECOND
    # A routine poll that failed may have been charged, so it counts as made.
    call = db.calls.last(feed.key, sport=sport, purposes=("routine",))
    charged_at = call.at if call and call.credits else None
    last = LastPolls(
        _last_at(db, feed, sport, "closing"),
        _latest(charged_at, _last_at(db, feed, sport, "closing", "routine")),
    )
    return [
        Task(due_at, poll, full if poll == "routine" or plan.full_closes else cheapest)
        for poll, due_at in next_polls(demand, plan, last, now, lead).items()
    ]


def _last_at(
    db: Transaction, feed: LiveFeed, sport: str | None, *purposes: Purpose
) -> Instant | None:
    call = db.calls.last(feed.key, sport=sport, purposes=purposes, succeeded=True)
    return call.at if call else None


def _latest(*times: Instant | None) -> Instant | None:
    return max(filter(None, times), default=None)


def _after(last: Instant | None, interval: int, now: Instant) -> Instant:
    return now if last is None else last + interval
