"""The full-text index of contracts: what goes into it, and the order in which matches come out.

A row's position in the index is its contract's rank by activity, followed by the contract's id.
Matches therefore come out busiest first, and a common word costs no more than a rare one: nothing
has to score every match to find the best ten.
"""

import math
import zlib
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from sqlalchemy import ColumnElement, column, delete, select, text

from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import VENUES, Contract, ContractFilters, Series, Sort, VenueEvent
from oddsdesk.model.names import fold
from oddsdesk.model.words import FILLER, SearchWords, is_correctable, spelled
from oddsdesk.store.core.grants import GrantedQueries
from oddsdesk.store.core.rows import END_OF_TIME, in_chunks
from oddsdesk.store.markets.tables import contracts, search_entries, search_words
from oddsdesk.store.markets.text_index import IndexEntry, Match, index_of

_ID_BITS = 32
_ID_MASK = (1 << _ID_BITS) - 1
_RANKS_A_DOUBLING = 4
_LAST_RANK = 255
_WEIGHT_OF_TODAY = 10
# A match in the title counts as 2^8 times the volume, and the words in a row as 2^4 times more.
_IN_TITLE, _IN_A_ROW = 8 * _RANKS_A_DOUBLING, 12 * _RANKS_A_DOUBLING
_COMPLETIONS = 8

_CLOSING = (
    f" AND (SELECT closes_at FROM contracts WHERE id = contract_search.rowid & {_ID_MASK})"
    " BETWEEN :after AND :before"
)


def entry_of(
    row_id: int, contract: Contract, event: VenueEvent | None, series: Series | None
) -> IndexEntry:
    """Filler is kept out of the title, so that the words of a query stand in a row there."""
    outcomes = [name for name in contract.outcomes if name not in ("Yes", "No")]
    heading = [contract.title, contract.label, *outcomes, event.title if event else None]
    words = spelled(" ".join(dict.fromkeys(filter(None, heading)))).split()
    groups = [each for each in (event, series) if each]
    topics = dict.fromkeys(name for each in groups for name in (each.category, *each.tags) if name)
    around = [
        contract.slug or contract.key,
        event.subtitle if event else None,
        series.title if series else None,
    ]
    facets = [
        _facet("venue", contract.venue),
        _facet("status", contract.status),
        _facet("event", contract.event_id or ""),
        *(_facet("topic", name) for name in topics),
        _facet("kind", "combo" if contract.is_combo else "single"),
    ]
    traded = ((contract.volume or 0) + _WEIGHT_OF_TODAY * (contract.volume_24h or 0)) / ONE
    rank = _LAST_RANK - int(_RANKS_A_DOUBLING * math.log2(1 + traded))
    return IndexEntry(
        rank << _ID_BITS | row_id,
        " ".join(word for word in words if word not in FILLER),
        " ".join([spelled(" ".join(filter(None, [*around, *topics]))), *sorted(FILLER & {*words})]),
        " ".join(facets),
    )


class ContractSearch(GrantedQueries):
    def put(self, entries: Iterable[IndexEntry]) -> None:
        by_id = {entry.position & _ID_MASK: entry for entry in entries}
        held = self._held(by_id)
        changed = sorted(e for key, e in by_id.items() if held.get(key, (0, -1))[1] != _digest(e))
        if not changed:
            return
        ids = [entry.position & _ID_MASK for entry in changed]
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

    def knows(self, word: str) -> bool:
        filters = self._is_granted(ContractFilters(combos=True))
        match = filters and Match(SearchWords(((word,),)), _facets(filters))
        return bool(match and self._matches(match, ContractFilters(), END_OF_TIME, 1))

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

    def find(
        self, wanted: SearchWords, filters: ContractFilters, sort: Sort, count: int
    ) -> list[int]:
        """Return the ids of the first `count` contracts."""
        if (narrowed := self._is_granted(filters)) is None:
            return []
        filters = narrowed
        if sort != "relevance" or filters.market_id:
            return self._sorted(wanted, filters, sort, count)
        facets = _facets(filters)
        found = self._matches(_anywhere(wanted, filters), filters, END_OF_TIME, count)
        scores = {position: position for position in found}
        closer = [(_IN_TITLE, wanted)] if wanted.spellings and found else []
        if closer and len(wanted.spellings) > 1:
            in_a_row = " ".join(each[0] for each in wanted.spellings)
            closer.append((_IN_A_ROW, SearchWords(((in_a_row,),))))
        for bonus, part in closer:
            # A match that is further down than this cannot make the list even with its bonus.
            lead = bonus << _ID_BITS
            below = sorted(scores.values())[:count][-1] + lead + 1
            match = Match(part, facets, title_only=True)
            scores |= {at: at - lead for at in self._matches(match, filters, below, count)}
        return [at & _ID_MASK for at in sorted(scores, key=scores.__getitem__)[:count]]

    def _is_granted(self, filters: ContractFilters) -> ContractFilters | None:
        """Narrow the filters to the granted venues, or return None if they could match none."""
        seen = tuple(v for v in VENUES if filters.venue in (None, v) and self.grants.has_venue(v))
        return filters._replace(within_venues=() if seen == VENUES else seen) if seen else None

    def _known(self, words: Iterable[str]) -> Iterable[str]:
        """Drop the words of hidden venues, which a correction must not give away."""
        return words if self.grants.venues is None else filter(self.knows, words)

    def _matches(self, match: Match, filters: ContractFilters, below: int, count: int) -> list[int]:
        index, after, before = (
            index_of(self.connection),
            filters.closes_after,
            filters.closes_before,
        )
        closing = "" if after is None and before is None else _CLOSING
        statement = text(
            f"SELECT rowid FROM contract_search WHERE {index.condition} AND rowid < :below"
            f"{closing} ORDER BY rowid LIMIT :count"
        )
        values = {
            "query": index.query(match),
            "below": below,
            "after": -END_OF_TIME if after is None else after,
            "before": END_OF_TIME if before is None else before,
            "count": count,
        }
        return list(self.connection.scalars(statement, values))

    def _sorted(
        self, wanted: SearchWords, filters: ContractFilters, sort: Sort, count: int
    ) -> list[int]:
        held = contracts.c
        conditions: list[ColumnElement[bool]]
        if wanted.spellings or filters.category or filters.event_id or filters.within_events:
            index = index_of(self.connection)
            matches = text(
                f"SELECT rowid & {_ID_MASK} AS id FROM contract_search WHERE {index.condition}"
            ).bindparams(query=index.query(_anywhere(wanted, filters)))
            conditions = [held.id.in_(matches.columns(column("id")))]
        else:
            conditions = [held.venue.in_(filters.within_venues)] if filters.within_venues else []
            conditions += [held.status == filters.status] if filters.status else []
            conditions += [] if filters.combos else [~held.is_combo]
        if filters.market_id:
            conditions.append(held.market_id == filters.market_id)
        if filters.closes_after is not None:
            conditions.append(held.closes_at >= filters.closes_after)
        if filters.closes_before is not None:
            conditions.append(held.closes_at <= filters.closes_before)
        key = held.volume.desc() if sort == "volume" else held.closes_at.asc()
        found = select(held.id).where(*conditions).order_by(key.nulls_last(), held.id).limit(count)
        return list(self.connection.scalars(found))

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


def _facet(name: str, value: str) -> str:
    """Return a token that no title has. The digit at its end keeps the stemmer off it."""
    return f"{name}0{fold(value).replace(' ', '')}0"


def _facets(filters: ContractFilters) -> list[list[str]]:
    stated = {
        "event": filters.event_id,
        "topic": filters.category,
        "status": filters.status,
        "kind": None if filters.combos else "single",
    }
    groups = [[_facet(name, value)] for name, value in stated.items() if value]
    events = [_facet("event", event_id) for event_id in filters.within_events]
    venues = [_facet("venue", venue) for venue in filters.within_venues]
    return list(filter(None, [events, *groups, venues]))


def _anywhere(wanted: SearchWords, filters: ContractFilters) -> Match:
    everything = [] if wanted.spellings else [[_facet("kind", "single"), _facet("kind", "combo")]]
    return Match(wanted, _facets(filters) or everything)
