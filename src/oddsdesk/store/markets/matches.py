"""Keeps what matching has found, and the queue of contracts that it has yet to read."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, and_, delete, func, or_, select, tuple_

from oddsdesk.model.contracts import Contract, Terms
from oddsdesk.model.ladders import Dependencies
from oddsdesk.model.pairs import KeptPair
from oddsdesk.store.core.grants import GrantedQueries, of_granted_venues
from oddsdesk.store.core.rows import as_json, in_chunks
from oddsdesk.store.markets.contracts import decode_contract
from oddsdesk.store.markets.tables import contracts, event_structures, match_pairs, match_queue

_decode_dependencies = msgspec.json.Decoder(Dependencies).decode


def wording_checksum(contract: Contract, terms: Terms) -> int:
    """Return a number that changes with a contract's question, and not with its prices."""
    said = contract.title, contract.label, contract.outcomes, contract.event_id, terms.rules
    return zlib.crc32(repr(said).encode())


class Matches(GrantedQueries):
    def queue(self, by_id: Mapping[int, Contract]) -> None:
        rows = [{"id": n, "volume": it.volume or 0} for n, it in by_id.items() if not it.is_combo]
        self._insert_new(match_queue, rows)

    def queue_all(self) -> None:
        held = select(contracts.c.id, func.coalesce(contracts.c.volume, 0))
        self.connection.execute(delete(match_queue))
        every = held.where(~contracts.c.is_combo)
        self.connection.execute(match_queue.insert().from_select(["id", "volume"], every))

    def waiting(self) -> int:
        """Count the open markets that have yet to be matched."""
        queued = select(func.count()).select_from(match_queue)
        its = queued.join(contracts, contracts.c.id == match_queue.c.id)
        return self.connection.scalar(its.where(*self._is_open(contracts))) or 0

    def next_queued(self, count: int, event_id: str | None) -> dict[int, tuple[str, int]]:
        """Return one event's queued contracts, or the busiest with the others of their events.

        Each has its market id and the checksum of its wording.
        """
        held = contracts.c
        queued = select(held.id, held.market_id, held.wording, held.event_id).join(
            match_queue, match_queue.c.id == held.id
        )
        busiest = select(match_queue.c.id).order_by(match_queue.c.volume.desc()).limit(count)
        chosen = held.event_id == event_id if event_id else held.id.in_(busiest)
        first = self.connection.execute(queued.where(chosen)).all()
        beside = queued.where(held.event_id.in_({row.event_id for row in first}))
        rows = (*first, *self.connection.execute(beside))
        return {row.id: (row.market_id, row.wording) for row in rows}

    def unqueue(self, read: Mapping[int, tuple[str, int]]) -> None:
        """Take contracts off the queue, unless they were reworded since they were read."""
        for chunk in in_chunks(read):
            held = select(contracts.c.id, contracts.c.wording).where(contracts.c.id.in_(chunk))
            done = [n for n, wording in self.connection.execute(held) if wording == read[n][1]]
            self.connection.execute(delete(match_queue).where(match_queue.c.id.in_(done)))

    def queue_length(self) -> int:
        return self.connection.scalar(select(func.count()).select_from(match_queue)) or 0

    def partners(self, market_ids: Collection[str]) -> dict[str, set[str]]:
        """Return the markets with which each of these, and each of those, is kept as a pair."""
        found: dict[str, set[str]] = {}
        for chunk in in_chunks(market_ids):
            kept = select(match_pairs).where(_of_any(chunk))
            for one, other, *_ in self.connection.execute(kept):
                found.setdefault(one, set()).add(other)
                found.setdefault(other, set()).add(one)
        return found

    def replace_pairs(self, market_ids: Collection[str], pairs: Collection[KeptPair]) -> None:
        """Keep these as the markets' only pairs. A likely pair that they beat is dropped."""
        for chunk in in_chunks(market_ids):
            self.connection.execute(delete(match_pairs).where(_of_any(chunk)))
        taken = {claim for pair in pairs for claim in pair.claims}
        for chunk in in_chunks({market_id for market_id, _, _ in taken}):
            likely = select(match_pairs).where(match_pairs.c.is_likely, _of_any(chunk))
            held = map(KeptPair._make, self.connection.execute(likely).all())
            beaten = [pair[:2] for pair in held if not taken.isdisjoint(pair.claims)]
            key = tuple_(match_pairs.c.one, match_pairs.c.other)
            self.connection.execute(delete(match_pairs).where(key.in_(beaten)))
        self._upsert(match_pairs, list({pair[:2]: pair._asdict() for pair in pairs}.values()))

    def put_dependencies(self, by_event: Mapping[str, Dependencies]) -> None:
        for chunk in in_chunks(by_event):
            theirs = event_structures.c.event_id.in_(chunk)
            self.connection.execute(delete(event_structures).where(theirs))
        kept = ((key, each) for key, each in by_event.items() if each.ladders or each.is_exclusive)
        self._insert(event_structures, [{"event_id": k, "body": as_json(it)} for k, it in kept])

    def forget(self, events_by_id: Mapping[int, str | None]) -> None:
        """Drop all that is kept of contracts that are about to be deleted."""
        theirs = select(contracts.c.market_id).where(contracts.c.id.in_(events_by_id))
        self.connection.execute(delete(match_pairs).where(_of_any(theirs)))
        self.connection.execute(delete(match_queue).where(match_queue.c.id.in_(events_by_id)))
        stays = select(contracts.c.id).where(
            contracts.c.event_id == event_structures.c.event_id, contracts.c.id.not_in(events_by_id)
        )
        its = event_structures.c.event_id.in_(set(events_by_id.values()))
        self.connection.execute(delete(event_structures).where(its, ~stays.exists()))

    def any(self) -> bool:
        """Whether this desk has matched before."""
        kept = (select(table).exists() for table in (match_pairs, event_structures))
        return bool(self.connection.scalar(select(or_(*kept))))

    def open_pairs(self) -> Iterator[tuple[KeptPair, Contract, Contract]]:
        one, other = contracts.alias(), contracts.alias()
        found = (
            select(match_pairs, one.c.body, other.c.body)
            .join(one, and_(one.c.market_id == match_pairs.c.one, *self._is_open(one)))
            .join(other, and_(other.c.market_id == match_pairs.c.other, *self._is_open(other)))
        )
        for *pair, ours, theirs in self.connection.execute(found):
            yield KeptPair._make(pair), decode_contract(ours), decode_contract(theirs)

    def open_events(
        self, among: Collection[str | None] | None
    ) -> Iterator[tuple[Dependencies, list[Contract]]]:
        """Yield each event whose markets depend on each other, with those that are open."""
        ids = self.connection.scalars(select(event_structures.c.event_id)).all()
        for chunk in in_chunks(key for key in ids if among is None or key in among):
            held = select(contracts.c.body).where(contracts.c.event_id.in_(chunk))
            by_event: dict[str | None, list[Contract]] = {}
            for contract in map(decode_contract, self.connection.scalars(held)):
                if contract.status == "open" and self.grants.has_venue(contract.venue):
                    by_event.setdefault(contract.event_id, []).append(contract)
            kept = select(event_structures).where(event_structures.c.event_id.in_(by_event))
            for event_id, body in self.connection.execute(kept).all():
                yield _decode_dependencies(body), by_event[event_id]

    def _is_open(self, table: Any) -> Iterable[ColumnElement[bool]]:
        # The concatenation keeps the planner from walking every open market.
        return table.c.status.concat("") == "open", *of_granted_venues(table.c.venue, self.grants)


def _of_any(market_ids: Any) -> ColumnElement[bool]:
    return or_(match_pairs.c.one.in_(market_ids), match_pairs.c.other.in_(market_ids))
