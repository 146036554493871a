"""What is followed, what it will cost, and how the live feed is doing."""

from itertools import groupby
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.model.markets import FEATURED, H2H, OUTRIGHTS
from oddsdesk.model.settings import Settings
from oddsdesk.model.sources import ODDS_API
from oddsdesk.model.time import SECOND, Instant, rfc3339, seconds, system_clock
from oddsdesk.services.collect.budget import Budget, budget_of
from oddsdesk.services.collect.plan import PAST_WEEK, Demand, PollingPlan, make_plan

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

RECORDER_LEASE = "odds-recorder"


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


def usual_types(settings: Settings, sport: str) -> list[str]:
    """The configured types that a sport-wide request may ask for. Futures have only one."""
    if sport.endswith("_winner"):
        return [OUTRIGHTS]
    types = [key for key in settings.odds_api_market_types if key in FEATURED and key != OUTRIGHTS]
    return types or [H2H]


def demands_of(db: "Transaction", settings: Settings, now: Instant) -> list[Demand]:
    demands = []
    for sport, group in groupby(db.follows.all(), key=lambda follow: follow.sport):
        ids = {follow.event_id for follow in group}
        listed = db.events.search(now, sport=sport, feed=ODDS_API, starts_after=now - PAST_WEEK)
        events = [
            e for e in listed if e.status != "vanished" and (None in ids or e.event_id in ids)
        ]
        demands.append(
            Demand(
                sport=sport,
                starts=sorted(event.starts_at for event in events),
                open_ended=None in ids and not sport.endswith("_winner"),
                is_active=any(event.status in ("upcoming", "live") for event in events),
                credits_a_poll=len(usual_types(settings, sport)) * len(settings.odds_api_regions),
            )
        )
    return demands


def plan_of(demands: list[Demand], budget: Budget, settings: Settings, now: Instant) -> PollingPlan:
    shortest = settings.odds_api_poll_seconds * SECOND
    return make_plan(demands, now, budget.resets_at, budget.left, shortest)


def live_status(db: "Transaction", settings: Settings, now: Instant) -> LiveStatus:
    budget, call = budget_of(db, settings, now), db.calls.last(ODDS_API)
    plan = plan_of(demands_of(db, settings, now), budget, settings, now)
    return LiveStatus(
        configured=settings.odds_api_key is not None,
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
        last_call_at=rfc3339(call.at) if call else None,
        last_error=call.error if call else None,
    )
