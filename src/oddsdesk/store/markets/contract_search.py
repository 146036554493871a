"""Keeps and queries the full-text index of contracts."""

import zlib
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, starmap
from typing import Any

from sqlalchemy import ColumnElement, Row, column, delete, func, select, text

from oddsdesk.model.contracts import VENUES, ContractFilters, Sort
from oddsdesk.model.words import Indexed, SearchWords, is_correctable
from oddsdesk.store.core.grants import GrantedQueries
from oddsdesk.store.core.rows import in_chunks
from oddsdesk.store.markets.index_entries import ID_BITS, ID_MASK, facet, indexed, position_below
from oddsdesk.store.markets.tables import contracts, search_entries, search_words
from oddsdesk.store.markets.text_index import IndexEntry, Match, index_of

_COMPLETIONS = 8
_TEXTS = "rowid, title, around, facets"
_EVERYTHING = ContractFilters(combos=True)
_LAST_ID = select(func.max(contracts.c.id))
_BOUNDS = {
    "closes_after": "closes_at >=",
    "closes_before": "closes_at <=",
    "ends_after": "ends_at >=",
    "ends_before": "ends_at <=",
    "min_volume": "volume >=",
}
"""The filters that the index cannot answer, each with its condition on the contract's row."""
_ORDERS: dict[Sort, Sequence[ColumnElement[Any]]] = {
    "volume": [contracts.c.volume.desc().nulls_last()],
    "closes_at": [contracts.c.closes_at.asc().nulls_last()],
    "volume_24h": [contracts.c.volume_24h.desc().nulls_last()],
    "change_24h": [contracts.c.move_24h.desc().nulls_last()],
    "newest": [contracts.c.opens_at.desc().nulls_last(), contracts.c.volume.desc().nulls_last()],
    "ends_at": [contracts.c.ends_at.asc().nulls_last(), contracts.c.volume.desc().nulls_last()],
}


class ContractSearch(GrantedQueries):
    def put(self, entries: Iterable[IndexEntry]) -> None:
        by_id = {entry.position & ID_MASK: entry for entry in entries}
        held = self._held(by_id)
        changed = sorted(e for key, e in by_id.items() if held.get(key, (0, -1))[1] != _digest(e))
        if not changed:
            return
        ids = [entry.position & ID_MASK for entry in changed]
        self._delete([held[key][0] for key in ids if key in held])
        # FTS5 writes a new segment whenever positions go down, so they are sorted.
        index_of(self.connection).insert(self.connection, changed)
        rows = zip(ids, changed, strict=True)
        self._upsert(
            search_entries,
            [{"id": n, "position": e.position, "digest": _digest(e)} for n, e in rows],
        )
        words = {word for entry in changed for word in f"{entry.title} {entry.around}".split()}
        self._insert_new(search_words, [{"word": word} for word in filter(is_correctable, words)])

    def remove(self, ids: Collection[int]) -> None:
        self._delete([position for position, _ in self._held(ids).values()])
        self.connection.execute(delete(search_entries).where(search_entries.c.id.in_(ids)))

    def compact(self) -> None:
        self.connection.execute(text(index_of(self.connection).compacting))

    def size(self) -> int:
        """Return about how many contracts are held, without counting them."""
        return self.connection.scalar(_LAST_ID) or 0

    def has(self, wanted: SearchWords, filters: ContractFilters = _EVERYTHING) -> bool:
        return bool(self.ids(wanted, filters, 1))

    def count(self, wanted: SearchWords, filters: ContractFilters, most: int) -> int:
        """Count the matches, but no further than `most`."""
        rows = self._matches("rowid", wanted, filters, most, "SELECT count(*) FROM ({}) AS found")
        return rows[0][0] if rows else 0

    def ids(self, wanted: SearchWords, filters: ContractFilters, count: int) -> list[int]:
        """Return the ids of the busiest matches."""
        return [row[0] & ID_MASK for row in self._matches("rowid", wanted, filters, count)]

    def ranks(self, wanted: SearchWords, filters: ContractFilters) -> dict[int, int]:
        """Return the id of every match, with its rank by activity."""
        found = self._matches("rowid", wanted, filters, ID_MASK)
        return {position & ID_MASK: position >> ID_BITS for (position,) in found}

    def rows(self, wanted: SearchWords, filters: ContractFilters, count: int) -> list[Indexed]:
        """Return what the index holds of the busiest matches."""
        found = self._matches(_TEXTS, wanted, filters, count)
        return list(starmap(indexed, found))

    def rows_of(self, ids: Collection[int]) -> list[Indexed]:
        listed = ", ".join(str(position) for position, _ in self._held(ids).values())
        found = f"SELECT {_TEXTS} FROM contract_search WHERE rowid IN ({listed})"
        return list(starmap(indexed, self.connection.execute(text(found)))) if listed else []

    def spelled_so(self, words: Collection[str]) -> list[str]:
        word = search_words.c.word
        found = (select(word).where(word.in_(chunk)) for chunk in in_chunks(words))
        return sorted(
            self._known(each for query in found for each in self.connection.scalars(query))
        )

    def beginning_with(self, start: str) -> list[str]:
        word = search_words.c.word
        found = select(word).where(word > start, word < f"{start}\U0010ffff").order_by(word)
        with self.connection.scalars(found) as words:
            return list(islice(self._known(words), _COMPLETIONS))

    def in_order(
        self, wanted: SearchWords, filters: ContractFilters, sort: Sort, count: int
    ) -> list[tuple[int, str | None]]:
        """Return the ids of the first `count` matches by a column, each with its event's."""
        if (granted := self._granted(filters)) is None:
            return []
        held, filters = contracts.c, granted
        conditions: list[Any]
        if wanted.spellings or filters.category or filters.event_id or filters.within_events:
            index = index_of(self.connection)
            matches = text(
                f"SELECT rowid & {ID_MASK} AS id FROM contract_search WHERE {index.condition}"
            ).bindparams(query=index.query(_match(wanted, filters)))
            conditions = [held.id.in_(matches.columns(column("id")))]
        else:
            conditions = [held.venue.in_(filters.within_venues)] if filters.within_venues else []
            conditions += [held.status == filters.status] if filters.status else []
            conditions += [] if filters.combos else [~held.is_combo]
        conditions += [held.market_id == filters.market_id] if filters.market_id else []
        conditions += map(text, _bounds(filters))
        found = select(held.id, held.event_id).where(*conditions)
        ordered = found.order_by(*_ORDERS.get(sort, ()), held.id).limit(count)
        return [(key, event_id) for key, event_id in self.connection.execute(ordered)]

    def _granted(self, filters: ContractFilters) -> ContractFilters | None:
        """Narrow the filters to the granted venues, or return None if they could match none."""
        seen = tuple(v for v in VENUES if filters.venue in (None, v) and self.grants.has_venue(v))
        return filters._replace(within_venues=() if seen == VENUES else seen) if seen else None

    def _known(self, words: Iterable[str]) -> Iterable[str]:
        """Drop the words of hidden venues, which a correction must not give away."""
        if self.grants.venues is None:
            return words
        return (word for word in words if self.has(SearchWords(((word,),))))

    def _matches(
        self,
        columns: str,
        wanted: SearchWords,
        filters: ContractFilters,
        count: int,
        around: str = "{}",
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        if (granted := self._granted(filters)) is None:
            return []
        index = index_of(self.connection)
        conditions = index.condition
        if wanted.least_doublings > 0:
            conditions += f" AND rowid < {position_below(wanted.least_doublings)}"
        if bounds := " AND ".join(_bounds(filters)):
            its_row = f"id = contract_search.rowid & {ID_MASK}"
            conditions += f" AND EXISTS (SELECT 1 FROM contracts WHERE {its_row} AND {bounds})"
        found = f"SELECT {columns} FROM contract_search WHERE {conditions} ORDER BY rowid LIMIT :n"
        values = {"query": index.query(_match(wanted, granted)), "n": count}
        return index.run(self.connection, around.format(found), values)

    def _held(self, ids: Collection[int]) -> dict[int, tuple[int, int]]:
        found = (select(search_entries).where(search_entries.c.id.in_(c)) for c in in_chunks(ids))
        rows = (row for query in found for row in self.connection.execute(query))
        return {key: (position, digest) for key, position, digest in rows}

    def _delete(self, positions: Sequence[int]) -> None:
        if positions:
            self.connection.execute(
                text("DELETE FROM contract_search WHERE rowid = :at"),
                [{"at": at} for at in sorted(positions)],
            )


def _digest(entry: IndexEntry) -> int:
    return zlib.crc32(repr(entry).encode())


def _bounds(filters: ContractFilters) -> list[str]:
    stated = ((condition, getattr(filters, name)) for name, condition in _BOUNDS.items())
    return [f"{condition} {bound:d}" for condition, bound in stated if bound is not None]


def _match(wanted: SearchWords, filters: ContractFilters) -> Match:
    # A token that most rows have is slow to intersect, so one stands for a venue and a status.
    venues = [facet("venue", f"{venue} {filters.status or ''}") for venue in filters.within_venues]
    status = None if venues else filters.status
    stated = {"event": filters.event_id, "topic": filters.category, "status": status}
    groups = [
        [facet("event", event_id) for event_id in filters.within_events],
        *([facet(name, value)] for name, value in stated.items() if value),
        venues,
    ]
    groups = list(filter(None, groups))
    if not (groups or wanted.spellings):
        groups = [[facet("kind", "single"), facet("kind", "combo")]]
    combos = () if filters.combos else (facet("kind", "combo"),)
    return Match(wanted, groups, (*combos, *wanted.except_groups))
