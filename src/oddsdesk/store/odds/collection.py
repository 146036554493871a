"""Records the calls made to live feeds and their cost, and what the recorder follows."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, func, select, update

from oddsdesk.model.names import tidy
from oddsdesk.model.records import FeedCall, Follow
from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import Queries
from oddsdesk.store.odds.tables import feed_calls, follows


class FeedCalls(Queries):
    def open(self, feed: str, at: Instant, purpose: str, sport: str | None, credits: int) -> int:
        row = {"feed": feed, "at": at, "purpose": purpose, "sport": sport, "credits": credits}
        added = feed_calls.insert().values(answered=False, **row).returning(feed_calls.c.id)
        return int(self.connection.execute(added).scalar_one())

    def settle(
        self, call_id: int, credits: int, remaining: int | None, used: int | None, error: str | None
    ) -> None:
        self.connection.execute(
            update(feed_calls)
            .where(feed_calls.c.id == call_id)
            .values(
                answered=True,
                credits=credits,
                quota_remaining=remaining,
                quota_used=used,
                error=error and tidy(error),
            )
        )

    def spent(self, feed: str, since: Instant) -> int:
        return self._sum(feed_calls.c.feed == feed, feed_calls.c.at >= since)

    def last(
        self,
        feed: str,
        *,
        sport: str | None = None,
        purposes: Collection[str] = (),
        succeeded: bool = False,
        with_quota: bool = False,
    ) -> FeedCall | None:
        conditions = [feed_calls.c.feed == feed]
        if sport:
            conditions.append(feed_calls.c.sport == sport)
        if purposes:
            conditions.append(feed_calls.c.purpose.in_(purposes))
        if succeeded:
            conditions += [feed_calls.c.answered, feed_calls.c.error.is_(None)]
        if with_quota:
            conditions.append(feed_calls.c.quota_remaining.is_not(None))
        calls = select(*(feed_calls.c[name] for name in FeedCall._fields)).where(*conditions)
        newest = calls.order_by(feed_calls.c.at.desc(), feed_calls.c.id.desc()).limit(1)
        row = self.connection.execute(newest).first()
        return FeedCall(*row) if row else None

    def made_for(self, feed: str, purpose: str, since: Instant) -> list[FeedCall]:
        calls = select(*(feed_calls.c[name] for name in FeedCall._fields)).where(
            feed_calls.c.feed == feed, feed_calls.c.at >= since, feed_calls.c.purpose == purpose
        )
        return [FeedCall(*row) for row in self.connection.execute(calls)]

    def unreported(self, feed: str, since: Instant) -> int:
        """Sum the credits of calls with no quota header, which are in flight or have failed."""
        unheard = feed_calls.c.quota_remaining.is_(None)
        return self._sum(feed_calls.c.feed == feed, feed_calls.c.at >= since, unheard)

    def _sum(self, *conditions: ColumnElement[bool]) -> int:
        return (
            self.connection.scalar(select(func.sum(feed_calls.c.credits)).where(*conditions)) or 0
        )


class Follows(Queries):
    def all(self) -> list[Follow]:
        followed = select(follows.c.sport, follows.c.event_id).order_by("sport", "target")
        return [Follow(*row) for row in self.connection.execute(followed)]

    def add(self, follow: Follow) -> None:
        self._insert_new(follows, [{"target": follow.event_id or follow.sport, **follow._asdict()}])

    def remove(self, follow: Follow) -> None:
        target = follow.event_id or follow.sport
        self.connection.execute(delete(follows).where(follows.c.target == target))
