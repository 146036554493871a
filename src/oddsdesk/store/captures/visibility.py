"""Shows and hides captures, and updates what is derived from them."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, exists, func, select, update

from oddsdesk.model.imports import TABLE_FEEDS, Amounts, no_amounts
from oddsdesk.model.time import Instant
from oddsdesk.store.captures.shared_facts import SharedFacts
from oddsdesk.store.core.import_tables import shared_facts
from oddsdesk.store.core.rows import Queries, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.catalogue import Catalogue
from oddsdesk.store.markets.tables import contract_records
from oddsdesk.store.odds.events import Events
from oddsdesk.store.odds.tables import events, listings, tallies


class _Pairing(NamedTuple):
    name: str
    starts_at: Instant


class Switched(NamedTuple):
    amounts: Amounts
    events: dict[str, _Pairing]
    """The captures' events that exist after the change."""
    lost_events: dict[str, _Pairing]
    unpriced_markets: int = 0


class Visibility(Queries):
    def switch(self, ids: Collection[int], *, visible: bool) -> Switched:
        """Show hidden captures or hide visible ones, and count the difference that it makes."""
        amounts = no_amounts()
        amounts["captures"] = len(ids)
        amounts["quotes"] = self._total(func.sum(tallies.c.quotes), tallies.c.capture_id, ids)
        amounts["prices"] = self._total(func.sum(tallies.c.prices), tallies.c.capture_id, ids)
        amounts["venue_records"] = self._total(func.count(), contract_records.c.capture_id, ids)
        touched = {
            event_id
            for table in (listings, shared_facts)
            for (event_id,) in self._rows(
                select(table.c.event_id).distinct(), table.c.capture_id, ids
            )
        }
        before = self._matchups(touched)
        for chunk in in_chunks(ids):
            switched = update(captures).where(captures.c.id.in_(chunk)).values(visible=visible)
            self.connection.execute(switched)
        tables = select(captures.c.id).where(captures.c.feed.in_(TABLE_FEEDS))
        if changed := [row.id for row in self._rows(tables, captures.c.id, ids)]:
            repeated = SharedFacts(self.connection).settle(changed, are_shown=visible)
            amounts["quotes"] -= repeated.quotes
            amounts["prices"] -= repeated.prices
        Events(self.connection).derive(touched)
        after = self._matchups(touched)
        amounts["events"] = len(before.keys() ^ after.keys())
        lost = {key: before[key] for key in before.keys() - after.keys()}
        return Switched(amounts, after, lost, 0 if visible else self._unprice_markets(ids))

    def _unprice_markets(self, ids: Collection[int]) -> int:
        other = captures.alias("other")
        has_a_copy = exists().where(other.c.sha256 == captures.c.sha256, other.c.visible)
        gone = select(captures.c.sha256, captures.c.id).where(~has_a_copy)
        by_hash = {row.sha256: row.id for row in self._rows(gone, captures.c.id, ids)}
        return Catalogue(self.connection).withdraw_listed_in(by_hash)

    def _matchups(self, event_ids: Collection[str]) -> dict[str, _Pairing]:
        found = select(events.c.event_id, events.c.name, events.c.starts_at)
        rows = self._rows(found, events.c.event_id, event_ids)
        return {row.event_id: _Pairing(row.name, row.starts_at) for row in rows}

    def _total(
        self, total: ColumnElement[Any], key: ColumnElement[int], ids: Collection[int]
    ) -> int:
        return sum(int(part or 0) for (part,) in self._rows(select(total), key, ids))

    def _rows(
        self, found: Select[*tuple[Any, ...]], key: ColumnElement[Any], values: Collection[Any]
    ) -> Iterator[Row[*tuple[Any, ...]]]:
        for chunk in in_chunks(values):
            yield from self.connection.execute(found.where(key.in_(chunk))).all()
