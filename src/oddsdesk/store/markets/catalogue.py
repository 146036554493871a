"""Writes the catalogue of prediction markets and keeps its search index up to date.

The latest snapshot of a thing stands, and the hash settles ties, so the order in which captures
arrive does not decide a price.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import (
    Column,
    ColumnElement,
    Row,
    bindparam,
    delete,
    exists,
    func,
    select,
    text,
    update,
)

from oddsdesk.matching.team_aliases import shipped_team_aliases
from oddsdesk.model.amounts import Micros
from oddsdesk.model.contracts import Contract, Listings, Series, Terms, Venue, VenueEvent
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import Queries, as_json, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.contract_records import ContractRecords
from oddsdesk.store.markets.contract_search import ContractSearch
from oddsdesk.store.markets.contracts import (
    decode_contract,
    decode_event,
    decode_series,
    decode_terms,
)
from oddsdesk.store.markets.games import Games
from oddsdesk.store.markets.index_entries import entries_of
from oddsdesk.store.markets.matches import Matches, wording_checksum
from oddsdesk.store.markets.mention_markets import MentionMarkets, is_on_record
from oddsdesk.store.markets.tables import (
    catalogue_queue,
    contract_records,
    contract_terms,
    contracts,
    search_entries,
    venue_events,
    venue_series,
)
from oddsdesk.store.tape.tables import tape_markets
from oddsdesk.venues.registry import adapter_of

_AT_ONCE = 500
# Not every route states these, so their absence says nothing.
_SOMETIMES_STATED = (
    "tags",
    "category",
    "sport",
    "series",
    "starts_at",
    "game_key",
    "markets_listed",
)
_UNQUOTED = dict.fromkeys(("bid", "ask", "bid_size", "ask_size"))
_WITHDRAWN = _UNQUOTED | {"status": "unknown", "last_price": None, "payout": None}
_LACKS_ITS_INDEX = select(exists().select_from(contracts) & ~exists().select_from(search_entries))

Stored = Row[*tuple[Any, ...]]


class Catalogue(Queries):
    def put(
        self, part: Listings, seen: Evidence, *, imported: bool = False, anew: bool = False
    ) -> None:
        """Store a batch of listings.

        With `anew`, it replaces what was read from the same bytes before, whatever its time.
        """
        event_ids = self._put_series(part.series, seen, anew) + self._put_events(
            part.events, seen, anew
        )
        self._put_contracts(part.contracts, seen, imported, anew)
        for row in self._rows(contracts.c.market_id, part.resolved):
            self._rewrite({row.id: self._with_results([decode_contract(row.body)])[0]})
        theirs = self._rows(contracts.c.event_id, event_ids)
        self._index(reworded := {row.id: decode_contract(row.body) for row in theirs})
        Matches(self.connection).queue(reworded)
        games, listed = Games(self.connection), [contract for contract, _ in part.contracts]
        matchups_found = games.derive([*event_ids, *(contract.event_id for contract in listed)])
        games.keep_best_prices(listed, matchups_found, seen, imported=imported, anew=anew)

    def put_queued(self, *, anew: bool) -> bool:
        """Store one queued batch of a completed import. Return False when none is left."""
        queued = select(catalogue_queue, captures.c.sha256, captures.c.feed, captures.c.captured_at)
        oldest = queued.join(captures).where(captures.c.visible).order_by(catalogue_queue.c.id)
        if (row := self.connection.execute(oldest.limit(1)).first()) is None:
            return False
        seen = Evidence(row.sha256, row.feed, row.captured_at)
        self.put(msgspec.json.decode(row.body, type=Listings), seen, imported=True, anew=anew)
        self.connection.execute(delete(catalogue_queue).where(catalogue_queue.c.id == row.id))
        return True

    def withdraw_listed_in(self, capture_ids: Mapping[str, int]) -> int:
        """Take the prices off the markets last listed in these hidden captures, given by hash.

        Their listings go back into the queue, where they wait for the capture to be restored.
        """
        listed = select(contracts, contract_terms.c.body.label("terms")).join(
            contract_terms, contract_terms.c.id == contracts.c.id
        )
        count = 0
        for hashes in in_chunks(capture_ids):
            rows = self.connection.execute(listed.where(contracts.c.sha256.in_(hashes))).all()
            for chunk in in_chunks(rows):
                self._withdraw(chunk, capture_ids)
            count += len(rows)
        return count

    def _withdraw(self, rows: Sequence[Stored], capture_ids: Mapping[str, int]) -> None:
        queued: defaultdict[int, list[tuple[Contract, Terms]]] = defaultdict(list)
        for row in rows:
            terms = decode_terms(row.terms)
            queued[capture_ids[row.sha256]].append((decode_contract(row.body), terms))
        self._insert(
            catalogue_queue,
            [{"capture_id": n, "body": as_json(Listings(contracts=c))} for n, c in queued.items()],
        )
        self._rewrite({r.id: replace(decode_contract(r.body), **_WITHDRAWN) for r in rows})

    def _withdrawn(self, rows: Iterable[Stored]) -> set[str]:
        """Return the hashes that these markets cite although no such capture is visible."""
        cited = {row.sha256 for row in rows if row.status == "unknown"}
        shown = self._rows(captures.c.sha256, cited)
        return cited - {capture.sha256 for capture in shown if capture.visible}

    def withdraw_unseen(
        self, venue: Venue, since: Instant, *, unless_imported: bool = False
    ) -> int:
        """Mark as unknown a batch of open markets not seen since a time. Return how many."""
        held = contracts.c
        unseen = [held.venue == venue, held.status == "open", held.seen_at < since, ~held.is_combo]
        unseen += [~held.is_imported] if unless_imported else []
        rows = self.connection.execute(select(contracts).where(*unseen).limit(_AT_ONCE)).all()
        self._rewrite(
            {r.id: replace(decode_contract(r.body), status="unknown", **_UNQUOTED) for r in rows}
        )
        return len(rows)

    def forget_closed(self, venue: Venue, seen_before: Instant) -> int:
        """Delete a batch of ended markets that are unused and not imported. Return how many."""
        held = contracts.c
        old = select(held.id, held.event_id).where(
            held.venue == venue,
            held.status.in_(("closed", "settled", "unknown")),
            held.seen_at < seen_before,
            ~held.is_imported,
            ~exists().where(contract_records.c.market_id == held.market_id),
            ~exists().where(tape_markets.c.market_id == held.market_id),
            ~is_on_record(),
        )
        events: dict[int, str | None] = dict(self.connection.execute(old.limit(_AT_ONCE)).all())
        MentionMarkets(self.connection).remove(events)
        games = Games(self.connection)
        games.forget_best_prices(events)
        Matches(self.connection).forget(events)
        for table in (contracts, contract_terms):
            self.connection.execute(delete(table).where(table.c.id.in_(events)))
        ContractSearch(self.connection).remove(events)
        games.derive(events.values())
        is_empty = ~exists().where(held.event_id == venue_events.c.event_id)
        theirs = venue_events.c.event_id.in_(set(events.values()))
        self.connection.execute(delete(venue_events).where(theirs, is_empty))
        self._count(events.values())
        return len(events)

    def lacks_its_index(self) -> bool:
        return bool(self.connection.scalar(_LACKS_ITS_INDEX))

    def index_again(self) -> None:
        """Derive the index, sorting columns and mention markets again, after a copy or upgrade."""
        self.connection.execute(delete(search_entries))
        self.connection.execute(text("DELETE FROM contract_search"))
        listed = select(contracts.c.id, contracts.c.body, contract_terms.c.body).join(
            contract_terms, contract_terms.c.id == contracts.c.id
        )
        for ids in in_chunks(self.connection.scalars(select(contracts.c.id)).all()):
            rows = self.connection.execute(listed.where(contracts.c.id.in_(ids)))
            held = {n: (decode_contract(body), decode_terms(terms)) for n, body, terms in rows}
            self.connection.execute(
                update(contracts).where(contracts.c.id == bindparam("key")),
                [_columns(c) | _of_terms(c, terms) | {"key": n} for n, (c, terms) in held.items()],
            )
            self._index({n: contract for n, (contract, _) in held.items()})
            MentionMarkets(self.connection).put(held.values())
        ContractSearch(self.connection).compact()

    def _put_series(self, listed: Sequence[Series], seen: Evidence, anew: bool) -> list[str]:
        """Store the series, and return the events whose markets must be indexed again."""
        held = {row.key: row for row in self._rows(venue_series.c.key, [s.key for s in listed])}
        newer = {s.key: as_json(s) for s in listed if _gives_way(held.get(s.key), seen, anew)}
        self._upsert(venue_series, [_cited(seen) | {"key": k, "body": b} for k, b in newer.items()])
        changed = [key for key, body in newer.items() if key not in held or held[key].body != body]
        return [row.event_id for row in self._rows(venue_events.c.series, changed)]

    def _put_events(self, listed: Sequence[VenueEvent], seen: Evidence, anew: bool) -> list[str]:
        """Store the events, and return the ids of those that changed."""
        ids = {event.event_id for event in listed}
        held = {row.event_id: row for row in self._rows(venue_events.c.event_id, ids)}
        rows = {}
        for event in sorted(listed, key=lambda event: not event.is_implied):
            cited = _cited(seen)
            if row := held.get(event.event_id):
                earlier = decode_event(row.body)
                is_alike = earlier.is_implied == event.is_implied
                if not (_gives_way(row, seen, anew) if is_alike else earlier.is_implied):
                    event, earlier = earlier, event
                    cited = {"seen_at": row.seen_at, "sha256": row.sha256}
                gaps = [name for name in _SOMETIMES_STATED if not getattr(event, name)]
                event = replace(event, **{name: getattr(earlier, name) for name in gaps})
            rows[event.event_id] = cited | _event_columns(event)
        self._upsert(venue_events, list(rows.values()))
        return [key for key, row in rows.items() if key in held and held[key].body != row["body"]]

    def _put_contracts(
        self, listed: Sequence[tuple[Contract, Terms]], seen: Evidence, imported: bool, anew: bool
    ) -> None:
        terms = {contract.market_id: its_terms for contract, its_terms in listed}
        held = {row.market_id: row for row in self._rows(contracts.c.market_id, terms)}
        new, known, adopted, withdrawn = {}, {}, {}, self._withdrawn(held.values())
        for contract in self._with_results([contract for contract, _ in listed]):
            row = held.get(contract.market_id)
            if row is None:
                new[contract.market_id] = contract
            elif _gives_way(row, seen, anew) or row.sha256 in withdrawn:
                known[row.id] = replace(contract, event_id=contract.event_id or row.event_id)
            elif contract.event_id and not row.event_id:
                adopted[row.id] = replace(decode_contract(row.body), event_id=contract.event_id)
        marks = _cited(seen) | {"is_imported": imported}
        rows = {
            each.market_id: _columns(each) | _of_terms(each, terms[each.market_id]) | marks
            for each in (*new.values(), *known.values())
        }
        self._insert(contracts, [rows[market_id] for market_id in new])
        added = {row.id: new[row.market_id] for row in self._rows(contracts.c.market_id, new)}
        kept = {row.id: imported or row.is_imported for row in held.values()}
        self._upsert(
            contracts,
            [rows[c.market_id] | {"id": n, "is_imported": kept[n]} for n, c in known.items()],
        )
        written = added | known
        read = {row.id: (row.wording, row.status) for row in held.values()}
        reworded = {
            n: each
            for n, each in written.items()
            if read.get(n) != (rows[each.market_id]["wording"], each.status)
        }
        Matches(self.connection).queue(reworded | adopted)
        bodies = [{"id": n, "body": as_json(terms[c.market_id])} for n, c in written.items()]
        self._upsert(contract_terms, bodies)
        MentionMarkets(self.connection).put((c, terms[c.market_id]) for c in written.values())
        self._index(written)
        self._count(contract.event_id for contract in written.values())
        self._rewrite(adopted)
        MentionMarkets(self.connection).adopt(adopted.values())

    def _with_results(self, listed: Sequence[Contract]) -> list[Contract]:
        """Apply the results that a venue has stated apart from a listing, which may lag them."""
        ids = [
            contract.market_id
            for contract in listed
            if adapter_of(contract.venue).resolution(contract)
        ]
        payouts: dict[str, Micros] = ContractRecords(self.connection).payouts(ids)
        return [
            replace(each, status="settled", payout=payouts[each.market_id], **_UNQUOTED)
            if each.market_id in payouts
            else each
            for each in listed
        ]

    def _rewrite(self, changed: dict[int, Contract]) -> None:
        for key, contract in changed.items():
            self.connection.execute(
                update(contracts).where(contracts.c.id == key), _columns(contract)
            )
        self._index(changed)
        self._count(contract.event_id for contract in changed.values())

    def _index(self, by_id: dict[int, Contract]) -> None:
        rows = self._rows(venue_events.c.event_id, {each.event_id for each in by_id.values()})
        events = {row.event_id: decode_event(row.body) for row in rows}
        keys = {event.series for event in events.values() if adapter_of(event.venue).series_client}
        series = {row.key: decode_series(row.body) for row in self._rows(venue_series.c.key, keys)}
        by_event: defaultdict[str | None, list[tuple[int, Contract]]] = defaultdict(list)
        for key, contract in by_id.items():
            by_event[contract.event_id].append((key, contract))
        ContractSearch(self.connection).put(
            entry
            for event_id, its in by_event.items()
            for event in [events.get(event_id)]
            for entry in entries_of(its, event, series.get(event and event.series))
        )

    def _count(self, event_ids: Iterable[str | None]) -> None:
        held = contracts.c

        def over_its_markets(total: ColumnElement[Any]) -> ColumnElement[Any]:
            theirs = (held.event_id == venue_events.c.event_id, ~held.is_combo)
            return select(total).where(*theirs).scalar_subquery()

        is_to_come = held.status.in_(("open", "paused", "unopened"))
        counted = update(venue_events).values(
            closes_at=over_its_markets(func.max(held.closes_at)),
            market_count=over_its_markets(func.count()),
            open_count=over_its_markets(func.count().filter(is_to_come)),
        )
        for chunk in in_chunks(set(event_ids)):
            self.connection.execute(counted.where(venue_events.c.event_id.in_(chunk)))

    def _rows(self, key: Column[Any], values: Collection[str | None]) -> Iterator[Stored]:
        for chunk in in_chunks(values):
            yield from self.connection.execute(select(key.table).where(key.in_(chunk))).all()


def _gives_way(row: Stored | None, seen: Evidence, anew: bool) -> bool:
    if row is None or (anew and row.sha256 == seen.sha256):
        return True
    return (row.seen_at, row.sha256) <= (seen.at, seen.sha256)


def _cited(seen: Evidence) -> dict[str, Any]:
    return {"seen_at": seen.at, "sha256": seen.sha256}


def _columns(contract: Contract) -> dict[str, Any]:
    names = ("market_id", "venue", "event_id", "slug", "status", "closes_at", "volume", "is_combo")
    change = contract.change_24h
    return {name: getattr(contract, name) for name in (*names, "ends_at", "volume_24h")} | {
        "move_24h": change and abs(change),
        "body": as_json(contract),
    }


def _of_terms(contract: Contract, terms: Terms) -> dict[str, Any]:
    return {"opens_at": terms.opens_at, "wording": wording_checksum(contract, terms)}


def _event_columns(event: VenueEvent) -> dict[str, Any]:
    names = ("event_id", "venue", "slug", "series", "starts_at")
    league, teams = adapter_of(event.venue).listings.known_as(shipped_team_aliases(), event)
    sport = event.sport or league
    words = (event.title, event.subtitle, event.slug, event.category, sport, *event.tags, *teams)
    described = {"search_text": fold(" ".join(filter(None, words))), "body": as_json(event)}
    return {name: getattr(event, name) for name in names} | described | {"sport": sport}
