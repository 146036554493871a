"""Plans the month's credits: a poll before every start, then results, then the rest evenly."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal, NamedTuple

from oddsdesk.model.time import DAY, MINUTE, Instant

Poll = Literal["closing", "routine"]

PAST_WEEK = 7 * DAY
SHARING_WINDOWS = tuple(minutes * MINUTE for minutes in (0, 10, 30, 60, 120, 240))
"""Starts this close together share one closing poll. The tightest affordable window is used."""

_ALLOWANCE = 1.2  # For starts that move, and for weeks that are busier than this one.


@dataclass(frozen=True)
class Demand:
    sport: str
    starts: Sequence[Instant]
    """The start times of the past week and all known future ones, in order."""
    open_ended: bool
    """The whole sport is followed, so games that are not yet listed will need polls too."""
    is_active: bool
    credits_a_poll: int
    score_credits: int = 0
    """The most that its results will cost until the month ends."""


@dataclass(frozen=True)
class PollingPlan:
    window: int
    closing_polls: int
    full_closes: bool
    """Closing polls take every configured market and region; otherwise one of each."""
    reserve: int
    interval: int | None
    """The time between routine polls, or None if no credit is spare for them."""
    routine_credits: int
    score_credits: int


class LastPolls(NamedTuple):
    closing: Instant | None
    of_any_kind: Instant | None


def make_plan(
    demands: Sequence[Demand], now: Instant, month_ends: Instant, left: int, shortest_interval: int
) -> PollingPlan:
    for window in SHARING_WINDOWS:
        polls = [_closing_polls(demand, window, now, month_ends) for demand in demands]
        if sum(polls) <= left:
            break
    full_cost = sum(count * d.credits_a_poll for count, d in zip(polls, demands, strict=True))
    full_closes = full_cost <= left
    reserve = full_cost if full_closes else min(sum(polls), left)
    round_cost = sum(demand.credits_a_poll for demand in demands if demand.is_active)
    scores = min(sum(demand.score_credits for demand in demands), left - reserve)
    rounds = (left - reserve - scores) // round_cost if round_cost else 0
    if rounds == 0:
        return PollingPlan(window, sum(polls), full_closes, reserve, None, 0, scores)
    interval = max(ceil((month_ends - now) / rounds), shortest_interval)
    routine_credits = min(ceil((month_ends - now) / interval), rounds) * round_cost
    return PollingPlan(window, sum(polls), full_closes, reserve, interval, routine_credits, scores)


def next_polls(
    demand: Demand, plan: PollingPlan, last: LastPolls, now: Instant, lead: int
) -> dict[Poll, Instant]:
    """Return when each kind of poll is next due, leaving out any that will not be made."""
    due: dict[Poll, Instant] = {}
    closing_at = _next_closing_poll(demand.starts, last.closing, now, lead, plan.window)
    if closing_at is not None:
        due["closing"] = closing_at
    if plan.interval and demand.is_active:
        due["routine"] = now if last.of_any_kind is None else last.of_any_kind + plan.interval
    return due


def _next_closing_poll(
    starts: Sequence[Instant], last_poll: Instant | None, now: Instant, lead: int, window: int
) -> Instant | None:
    """Return when the next closing poll is due. A start delayed after its poll gets another."""
    due = (start - lead for start in starts if start > now)
    return next((at for at in due if last_poll is None or last_poll < at - window), None)


def _closing_polls(demand: Demand, window: int, now: Instant, month_ends: Instant) -> int:
    """Estimate the month's remaining closing polls. The feed lists games only days ahead."""
    ahead = [start for start in demand.starts if now < start < month_ends]
    known = _slots(ahead, window)
    if not demand.open_ended:
        return known
    horizon = max([now, *demand.starts])
    listed = [start for start in demand.starts if start > now]
    pace = max(
        _slots(listed, window) / max(horizon - now, DAY),
        _slots([start for start in demand.starts if start <= now], window) / PAST_WEEK,
    )
    return ceil((known + pace * max(month_ends - horizon, 0)) * _ALLOWANCE)


def _slots(starts: Sequence[Instant], window: int) -> int:
    count, covered_until = 0, None
    for start in starts:
        if covered_until is None or start > covered_until:
            count, covered_until = count + 1, start + window
    return count
