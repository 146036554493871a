"""Stores each fact once, however many imported tables hold it.

A table is one capture, so each version of a growing log repeats the rows of the one before. A
fact is stored under the visible capture that would win a tie for it, whatever the order of
imports. The other captures list its hash. A hidden capture stores all of its facts itself, so it
can be restored or deleted without regard to the rest.

A hash covers a row's columns, so a migration that changes these tables must renew the hashes.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import product
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Table, bindparam, delete, literal, select, update

from oddsdesk.model.quotes import Quote
from oddsdesk.store.core.import_tables import shared_facts
from oddsdesk.store.core.rows import Queries, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.odds.tables import kept_out, listings, snapshots, tallies

_EVENTS_AT_ONCE = 100
_TABLES = (listings, snapshots, kept_out)
_COLUMNS = {
    table: [
        column.name for column in table.c if column.name not in ("id", "capture_id", "file_line")
    ]
    for table in _TABLES
}
_pack = msgspec.msgpack.Encoder().encode
_decode_quotes = msgspec.json.Decoder(list[Quote]).decode

Holdings = dict[bytes, list[int]]
"""A capture's facts about one event: each hash, with a file line (or 0) for each copy."""

_unpack = msgspec.msgpack.Decoder(Holdings).decode


class HeldFact(NamedTuple):
    """One row of a table's capture, wherever it is stored."""

    capture_id: int
    digest: bytes
    table: Table
    columns: dict[str, Any]
    lines: list[int]
    sport: str
    quotes: list[Quote]


@dataclass
class _Event:
    """Each capture's facts about one event."""

    sport: str = ""
    facts: dict[bytes, tuple[Table, tuple[Any, ...]]] = field(default_factory=dict)
    quotes: dict[bytes, list[Quote]] = field(default_factory=dict)
    stored: defaultdict[int, Holdings] = field(default_factory=lambda: defaultdict(dict))
    listed: defaultdict[int, Holdings] = field(default_factory=lambda: defaultdict(dict))


@dataclass
class Repeated:
    """Counts the quotes and prices in some captures that other captures hold too."""

    quotes: int = 0
    prices: int = 0

    def add(self, event: _Event, held: dict[int, Holdings], changed: set[int]) -> None:
        others = set().union(*(holdings for n, holdings in held.items() if n not in changed))
        copies: Counter[bytes] = Counter()
        only_theirs: dict[bytes, int] = {}
        for n in changed & held.keys():
            copies.update({fact: len(lines) for fact, lines in event.stored[n].items()})
            only_theirs |= {f: len(lines) for f, lines in held[n].items() if f not in others}
        copies.subtract(only_theirs)
        for fact in copies.keys() & event.quotes.keys():
            self.quotes += copies[fact] * len(event.quotes[fact])
            self.prices += copies[fact] * sum(len(quote.odds) for quote in event.quotes[fact])


@dataclass
class _FactChanges:
    """The writes that move a group of events' facts to the right captures."""

    cleared: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    rows: defaultdict[Table, list[dict[str, Any]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    quotes: Counter[tuple[int, str, str]] = field(default_factory=Counter)
    prices: Counter[tuple[int, str, str]] = field(default_factory=Counter)

    def store(self, event: _Event, event_id: str, capture_id: int, holdings: Holdings) -> None:
        before = event.stored[capture_id]
        self.cleared[capture_id].append(event_id)
        for fact, lines in holdings.items():
            table, values = event.facts[fact]
            row = dict(zip(_COLUMNS[table], values, strict=True))
            for line in lines:
                place = {"file_line": line} if table is kept_out else {}
                self.rows[table].append(row | place | {"capture_id": capture_id})
        for fact in (before.keys() ^ holdings.keys()) & event.quotes.keys():
            copies = len(holdings[fact]) if fact in holdings else -len(before[fact])
            for quote in event.quotes[fact]:
                self.quotes[capture_id, event.sport, quote.source] += copies
                self.prices[capture_id, event.sport, quote.source] += copies * len(quote.odds)


class SharedFacts(Queries):
    def settle(self, changed: Collection[int], *, are_shown: bool) -> Repeated:
        """Move facts to where they belong, after these tables' captures were shown or hidden."""
        repeated = Repeated()
        for event_ids in in_chunks(self._contested(changed), _EVENTS_AT_ONCE):
            events = self._load(event_ids, changed)
            # A capture that stores nothing of an event gains a fact only when another is hidden.
            storing = {capture_id for event in events.values() for capture_id in event.stored}
            self._load_lists(events, only_of=storing if are_shown else None)
            self._settle(events, set(changed), repeated)
        return repeated

    def held_by(self, ids: Collection[int]) -> Iterator[HeldFact]:
        """Yield every fact of these tables' captures, including those stored under another."""
        event_ids = {
            event_id
            for table in (listings, shared_facts)
            for event_id in self.connection.scalars(
                select(table.c.event_id).where(table.c.capture_id.in_(ids)).distinct()
            )
        }
        for chunk in in_chunks(sorted(event_ids), _EVENTS_AT_ONCE):
            events = self._load(chunk, ids)
            self._load_lists(events, only_of=ids)
            for event, n in product(events.values(), ids):
                for fact, lines in (event.listed[n] | event.stored[n]).items():
                    table, values = event.facts[fact]
                    columns = dict(zip(_COLUMNS[table], values, strict=True))
                    quotes = event.quotes.get(fact, [])
                    yield HeldFact(n, fact, table, columns, lines, event.sport, quotes)

    def _contested(self, changed: Collection[int]) -> list[str]:
        """Return the events of these captures that another capture also has facts about."""
        other = listings.alias("other")
        rival = (
            select(other.c.id)
            .join(captures, captures.c.id == other.c.capture_id)
            .where(other.c.event_id == listings.c.event_id)
            .where(other.c.capture_id != listings.c.capture_id)
            .where(captures.c.visible | captures.c.id.in_(changed))
        )
        is_shared = select(shared_facts).where(shared_facts.c.event_id == listings.c.event_id)
        own = (
            select(listings.c.event_id, listings.c.capture_id)
            .where(listings.c.capture_id.in_(changed))
            .group_by(listings.c.event_id, listings.c.capture_id)
        )
        events = set(self.connection.scalars(own.having(rival.exists() | is_shared.exists())))
        listed = select(shared_facts.c.event_id).where(shared_facts.c.capture_id.in_(changed))
        return sorted(events.union(self.connection.scalars(listed)))

    def _settle(self, events: dict[str, _Event], changed: set[int], repeated: Repeated) -> None:
        changes = _FactChanges()
        ids = {n for event in events.values() for n in (*event.stored, *event.listed)}
        ranked = self._visible_by_rank(ids)
        for event_id, event in events.items():
            held = {n: event.listed[n] | event.stored[n] for n in {*event.stored, *event.listed}}
            repeated.add(event, held, changed)
            owners = {fact: n for n in ranked if n in held for fact in held[n]}
            for n, holdings in held.items():
                own = {f: at for f, at in holdings.items() if n not in ranked or owners[f] == n}
                if own.keys() != event.stored[n].keys():
                    changes.store(event, event_id, n, own)
                if listed := {f: at for f, at in holdings.items() if f not in own}:
                    row = {"event_id": event_id, "capture_id": n, "facts": _pack(listed)}
                    if listed.keys() != event.listed[n].keys():
                        changes.rows[shared_facts].append(row)
                elif event.listed[n]:
                    its_row = delete(shared_facts).filter_by(event_id=event_id, capture_id=n)
                    self.connection.execute(its_row)
        self._write(changes)

    def _load(self, event_ids: list[str], changed: Collection[int]) -> dict[str, _Event]:
        events = {event_id: _Event() for event_id in event_ids}
        for table, names in _COLUMNS.items():
            # Adding 0.0 drops a zero's sign, as SQLite does, so that a hash outlasts a copy.
            columns = (table.c[name] + 0.0 if name == "line" else table.c[name] for name in names)
            line = kept_out.c.file_line if table is kept_out else literal(0)
            found = select(table.c.event_id, table.c.capture_id, line, *columns).join(captures)
            wanted = (
                table.c.event_id.in_(event_ids),
                captures.c.visible | captures.c.id.in_(changed),
            )
            for row in self.connection.execute(found.where(*wanted)).all():
                event, values = events[row[0]], row[3:]
                fact = blake2b(_pack(values), digest_size=12).digest()
                event.stored[row[1]].setdefault(fact, []).append(row[2])
                if fact in event.facts:
                    continue
                event.facts[fact] = table, values
                if table is snapshots:
                    event.quotes[fact] = _decode_quotes(row.quotes)
                elif table is listings:
                    event.sport = row.sport
        return events

    def _load_lists(self, events: dict[str, _Event], only_of: Collection[int] | None) -> None:
        found = select(shared_facts).where(shared_facts.c.event_id.in_(events))
        if only_of is not None:
            found = found.where(shared_facts.c.capture_id.in_(only_of))
        for event_id, capture_id, facts in self.connection.execute(found):
            events[event_id].listed[capture_id] = _unpack(facts)

    def _visible_by_rank(self, ids: Collection[int]) -> dict[int, None]:
        """Return the ids of the visible captures, with the one that wins a tie last."""
        found = select(captures.c.captured_at, captures.c.sha256, captures.c.id)
        ranks = (
            tuple(row)
            for chunk in in_chunks(ids)
            for row in self.connection.execute(
                found.where(captures.c.id.in_(chunk), captures.c.visible)
            )
        )
        return dict.fromkeys(rank[-1] for rank in sorted(ranks))

    def _write(self, changes: _FactChanges) -> None:
        for table in _TABLES:
            for capture_id, event_ids in changes.cleared.items():
                # The sum keeps the planner from reading all of the capture for each group.
                theirs = table.c.capture_id + 0 == capture_id, table.c.event_id.in_(event_ids)
                self.connection.execute(delete(table).where(*theirs))
            self._insert(table, changes.rows[table])
        self._upsert(shared_facts, changes.rows[shared_facts])
        counted = (
            update(tallies)
            .where(tallies.c.capture_id == bindparam("capture"))
            .where(tallies.c.sport == bindparam("of"), tallies.c.source == bindparam("by"))
            .values(
                quotes=tallies.c.quotes + bindparam("more_quotes"),
                prices=tallies.c.prices + bindparam("more_prices"),
            )
        )
        amounts = [
            dict(zip(("capture", "of", "by"), key, strict=True))
            | {"more_quotes": quotes, "more_prices": changes.prices[key]}
            for key, quotes in changes.quotes.items()
        ]
        if amounts:
            self.connection.execute(counted, amounts)
