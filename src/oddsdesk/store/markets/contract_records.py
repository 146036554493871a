"""Books, price points, trades and results, as each capture stated them."""

from collections.abc import Collection, Iterator, Set
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Select, func, select

from oddsdesk.model.access import Grants
from oddsdesk.model.amounts import Micros
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import Cited, HeldRecords, History, R, Record, Resolution, Trades
from oddsdesk.store.core.given import given, given_table, is_given
from oddsdesk.store.core.grants import GrantedQueries, SqlConditions, of_granted_venues
from oddsdesk.store.core.rows import as_json, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.tables import contract_records

_held = contract_records.c


def record_rows(facts: VenueFacts, known_at: Instant) -> Iterator[dict[str, Any]]:
    for record in facts.records:
        times = [known_at]
        if isinstance(record, History | Trades):
            times = [
                e.at for e in (record.points if isinstance(record, History) else record.trades)
            ]
        yield {
            "market_id": record.market_id,
            "kind": _kind(type(record)),
            "known_at": known_at,
            "first_at": min(times, default=None),
            "last_at": max(times, default=None),
            "body": as_json(record),
        }


class ContractRecords(GrantedQueries):
    def latest(self, kind: type[R], market_id: str, by: Instant) -> Cited[R] | None:
        return self.latest_of(kind, {(market_id, by)}).get((market_id, by))

    def latest_of(
        self, kind: type[R], markets: Set[tuple[str, Instant]]
    ) -> dict[tuple[str, Instant], Cited[R]]:
        """Return each market's last record of this kind by a moment."""
        rows = self.connection.execute(_latest(_kind(kind), self.grants), given(markets))
        return {
            (market_id, until): Cited(msgspec.json.decode(body, type=kind), Evidence(*cited))
            for market_id, until, body, *cited in rows
        }

    def within(self, kind: type[R], market_id: str, start: Instant, end: Instant) -> list[Cited[R]]:
        """Return the records that overlap the span, the latest capture first."""
        overlaps = (_held.first_at <= end, _held.last_at >= start)
        return self._find(kind, _held.market_id == market_id, *overlaps)

    def answers_to(
        self, kind: type[R], market_id: str, origin: str, since: Instant
    ) -> list[Cited[R]]:
        """Return the latest answer to the same request, if it came in one page."""
        its = (_held.market_id == market_id, _held.known_at >= since)
        if self._find(
            kind, *its, captures.c.origin.startswith(f"{origin}&", autoescape=True), limit=1
        ):
            return []
        return self._find(kind, *its, captures.c.origin == origin, limit=1)

    def last_evidence(self, market_id: str) -> Evidence | None:
        found = select(captures.c.sha256, captures.c.feed, _held.known_at).join_from(
            contract_records, captures
        )
        its = found.where(_held.market_id == market_id, *self._shown)
        row = self.connection.execute(its.order_by(_held.known_at.desc()).limit(1)).first()
        return Evidence(*row) if row else None

    def markets_with(self, kind: type[Record]) -> list[str]:
        found = select(_held.market_id).join(captures).where(*self._shown)
        its = found.where(_held.kind == _kind(kind)).distinct().order_by(_held.market_id)
        return list(self.connection.scalars(its))

    def times(self, kind: type[Record], market_ids: Collection[str]) -> dict[str, set[Instant]]:
        """Return the times at which a record of this kind became known for each market."""
        times: dict[str, set[Instant]] = {market_id: set() for market_id in market_ids}
        held = select(_held.market_id, _held.known_at).join(captures).where(*self._shown)
        its = held.where(_held.kind == _kind(kind), is_given(_held.market_id))
        for market_id, at in self.connection.execute(its, given(times)):
            times[market_id].add(at)
        return times

    def payouts(self, market_ids: Collection[str]) -> dict[str, Micros]:
        return {
            record.market_id: record.payout
            for chunk in in_chunks(market_ids)
            for record, _ in reversed(self._find(Resolution, _held.market_id.in_(chunk)))
        }

    def holdings(self, market_id: str) -> list[HeldRecords]:
        totals = select(_held.kind, func.count(), func.min(_held.first_at), func.max(_held.last_at))
        its = (_held.market_id == market_id, *self._shown, _held.first_at.is_not(None))
        grouped = totals.join(captures).where(*its).group_by("kind").order_by("kind")
        return [HeldRecords(*row) for row in self.connection.execute(grouped)]

    @property
    def _shown(self) -> SqlConditions:
        return [captures.c.visible, *of_granted_venues(captures.c.feed, self.grants)]

    def _find(
        self, kind: type[R], *conditions: ColumnElement[bool], limit: int | None = None
    ) -> list[Cited[R]]:
        found = (
            select(_held.body, captures.c.sha256, captures.c.feed, _held.known_at)
            .join(captures)
            .where(_held.kind == _kind(kind), *self._shown, *conditions)
            .order_by(_held.known_at.desc(), captures.c.sha256.desc())
            .limit(limit)
        )
        return [
            Cited(msgspec.json.decode(body, type=kind), Evidence(*cited))
            for body, *cited in self.connection.execute(found)
        ]


@lru_cache(maxsize=256)
def _latest(kind: str, grants: Grants) -> Select[*tuple[Any, ...]]:
    """Select the last records by each moment. Of those that tie, the one that counts is last."""
    asked = given_table(market_id=str, until=int)
    shown = _held.kind == kind, captures.c.visible, *of_granted_venues(captures.c.feed, grants)
    earlier = select(_held.known_at).join(captures).where(*shown).correlate(asked)
    its = earlier.where(_held.market_id == asked.c.market_id, _held.known_at <= asked.c.until)
    last = its.order_by(_held.known_at.desc()).limit(1).scalar_subquery()
    # Left to itself, SQLite reads each market's whole history.
    latest = select(asked, last.label("at")).cte("latest").prefix_with("MATERIALIZED").c
    return (
        select(
            latest.market_id,
            latest.until,
            _held.body,
            captures.c.sha256,
            captures.c.feed,
            latest.at,
        )
        .join_from(contract_records, captures)
        .where(_held.market_id == latest.market_id, _held.known_at == latest.at, *shown)
        .order_by(captures.c.sha256)
    )


def _kind(kind: type[msgspec.Struct]) -> str:
    return str(kind.__struct_config__.tag)
