"""Works out how many of a feed's credits may still be spent this month."""

from dataclasses import dataclass
from datetime import UTC, datetime

from oddsdesk.feeds.base import LiveFeed
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import MINUTE, Instant, to_datetime, to_instant
from oddsdesk.services.context import Transaction

_LONGEST_CALL = MINUTE


@dataclass(frozen=True)
class Budget:
    limit: int
    spent: int
    plan_remaining: int | None
    """The credits left by the provider's last header, which counts the key's other users too."""
    plan_read_at: Instant | None
    resets_at: Instant

    @property
    def left(self) -> int:
        own = self.limit - self.spent
        return max(own if self.plan_remaining is None else min(own, self.plan_remaining), 0)


def month_of(now: Instant) -> tuple[Instant, Instant]:
    """Return the start of this month and of the next, in UTC. Credits reset on the 1st."""
    today = to_datetime(now)
    first = datetime(today.year, today.month, 1, tzinfo=UTC)
    following = datetime(today.year + today.month // 12, today.month % 12 + 1, 1, tzinfo=UTC)
    return to_instant(first), to_instant(following)


def budget_of(db: Transaction, feed: LiveFeed, settings: Settings, now: Instant) -> Budget:
    began, resets_at = month_of(now)
    remaining = read_at = None
    call = db.calls.last(feed.key, with_quota=True)
    if call and call.quota_remaining is not None and call.at >= began:
        read_at = call.at
        remaining = max(
            call.quota_remaining - db.calls.unreported(feed.key, read_at - _LONGEST_CALL), 0
        )
    spent = db.calls.spent(feed.key, began)
    return Budget(feed.options(settings).monthly_credits, spent, remaining, read_at, resets_at)
