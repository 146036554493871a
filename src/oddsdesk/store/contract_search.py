"""The full-text index of contracts, in SQLite's FTS5. No other module speaks its SQL.

A row's position in the index is its contract's rank by activity, followed by the contract's id.
Matches therefore come out busiest first, and a common word costs no more than a rare one: nothing
has to score every match to find the best ten.
"""

import math
import zlib
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, column, delete, select, text

from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import VENUES, Contract, ContractFilters, Series, Sort, VenueEvent
from oddsdesk.model.names import fold
from oddsdesk.model.words import FILLER, Wanted, is_correctable, spelled
from oddsdesk.store.market_schema import contracts, search_entries, search_words
from oddsdesk.store.rows import END_OF_TIME, in_chunks
from oddsdesk.store.sight import SeenQueries

_ID_BITS = 32
_ID_MASK = (1 << _ID_BITS) - 1
_RANKS_A_DOUBLING = 4
_LAST_RANK = 255
_WEIGHT_OF_TODAY = 10
# A match in the title counts as 2^8 times the volume, and the words in a row as 2^4 times more.
_IN_TITLE, _IN_A_ROW = 8 * _RANKS_A_DOUBLING, 12 * _RANKS_A_DOUBLING
_COMPLETIONS = 8

_MATCHES = "SELECT rowid FROM contract_search WHERE contract_search MATCH ? AND rowid < ?"
_CLOSING = (
    f" AND (SELECT closes_at FROM contracts WHERE id = contract_search.rowid & {_ID_MASK})"
    " BETWEEN ? AND ?"
)


class Entry(NamedTuple):
    position: int
    title: str
    around: str
    facets: str

    @property
    def digest(self) -> int:
        return zlib.crc32(repr(self).encode())


def entry_of(
    row_id: int, contract: Contract, event: VenueEvent | None, series: Series | None
) -> Entry:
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
    return Entry(
        rank << _ID_BITS | row_id,
        " ".join(word for word in words if word not in FILLER),
        " ".join([spelled(" ".join(filter(None, [*around, *topics]))), *sorted(FILLER & {*words})]),
        " ".join(facets),
    )


class ContractSearch(SeenQueries):
    def put(self, entries: Iterable[Entry]) -> None:
        by_id = {entry.position & _ID_MASK: entry for entry in entries}
        held = self._held(by_id)
        changed = sorted(e for key, e in by_id.items() if held.get(key, (0, -1))[1] != e.digest)
        if not changed:
            return
        ids = [entry.position & _ID_MASK for entry in changed]
        self._delete([held[key][0] for key in ids if key in held])
        # FTS5 writes a new segment whenever positions go down, so they are sorted.
        self.connection.exec_driver_sql(
            "INSERT INTO contract_search (rowid, title, around, facets) VALUES (?, ?, ?, ?)",
            [tuple(entry) for entry in changed],
        )
        rows = zip(ids, changed, strict=True)
        self._upsert(
            search_entries, [{"id": n, "position": e.position, "digest": e.digest} for n, e in rows]
        )
        words = {word for entry in changed for word in f"{entry.title} {entry.around}".split()}
        self._insert_new(search_words, [{"word": word} for word in filter(is_correctable, words)])

    def remove(self, ids: Collection[int]) -> None:
        self._delete([position for position, _ in self._held(ids).values()])
        self.connection.execute(delete(search_entries).where(search_entries.c.id.in_(ids)))

    def knows(self, word: str) -> bool:
        filters = self._in_sight(ContractFilters(combos=True))
        query = filters and _query(Wanted(((word,),)), filters)
        return bool(query and self._matches(query, ContractFilters(), END_OF_TIME, 1))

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

    def find(self, wanted: Wanted, filters: ContractFilters, sort: Sort, count: int) -> list[int]:
        """The ids of the first `count` contracts."""
        if (narrowed := self._in_sight(filters)) is None:
            return []
        filters = narrowed
        if filters.market_id:
            named = select(contracts.c.id).where(contracts.c.market_id == filters.market_id)
            return list(self.connection.scalars(named))
        if sort != "relevance":
            return self._sorted(wanted, filters, sort, count)
        found = self._matches(_query(wanted, filters), filters, END_OF_TIME, count)
        scores = {position: position for position in found}
        words, facets = _words(wanted), _facets(filters)
        closer = [(_IN_TITLE, words)] if words and found else []
        if closer and len(wanted.spellings) > 1:
            closer.append((_IN_A_ROW, _phrase(" ".join(each[0] for each in wanted.spellings))))
        for bonus, part in closer:
            # A match that is further down than this cannot make the list even with its bonus.
            lead = bonus << _ID_BITS
            below = sorted(scores.values())[:count][-1] + lead + 1
            query = " AND ".join([f"title: ({part})", *facets])
            scores |= {at: at - lead for at in self._matches(query, filters, below, count)}
        return [at & _ID_MASK for at in sorted(scores, key=scores.__getitem__)[:count]]

    def _in_sight(self, filters: ContractFilters) -> ContractFilters | None:
        """None where nothing that they could match is in sight."""
        seen = [v for v in VENUES if filters.venue in (None, v) and self.sight.has_venue(v)]
        if len(seen) == 1:
            return filters._replace(venue=seen[0])
        return filters if seen else None

    def _known(self, words: Iterable[str]) -> Iterable[str]:
        """The list of words is of both venues, and a correction must not give a hidden one away."""
        return words if self.sight.venues is None else filter(self.knows, words)

    def _matches(self, query: str, filters: ContractFilters, below: int, count: int) -> list[int]:
        after, before = filters.closes_after, filters.closes_before
        bounds = (
            -END_OF_TIME if after is None else after,
            END_OF_TIME if before is None else before,
        )
        closing, span = ("", ()) if after is None and before is None else (_CLOSING, bounds)
        statement = f"{_MATCHES}{closing} ORDER BY rowid LIMIT ?"
        rows = self.connection.exec_driver_sql(statement, (query, below, *span, count))
        return list(rows.scalars().all())

    def _sorted(
        self, wanted: Wanted, filters: ContractFilters, sort: Sort, count: int
    ) -> list[int]:
        held = contracts.c
        conditions: list[ColumnElement[bool]]
        if wanted.spellings or filters.category or filters.event_id:
            matches = text(
                f"SELECT rowid & {_ID_MASK} AS id FROM contract_search "
                "WHERE contract_search MATCH :query"
            ).bindparams(query=_query(wanted, filters))
            conditions = [held.id.in_(matches.columns(column("id")))]
        else:
            equal = {"venue": filters.venue, "status": filters.status}
            conditions = [held[name] == value for name, value in equal.items() if value]
            conditions += [] if filters.combos else [~held.is_combo]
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
            self.connection.exec_driver_sql(
                "DELETE FROM contract_search WHERE rowid = ?", [(at,) for at in sorted(positions)]
            )


def _facet(name: str, value: str) -> str:
    """One token that no title has. The digit at its end keeps the stemmer off it."""
    return f"{name}0{fold(value).replace(' ', '')}0"


def _phrase(words: str) -> str:
    """Quoted, so that `AND` or `NEAR` is a word. Spelling has taken out all punctuation."""
    return f'"{words}"'


def _anywhere(words: str) -> str:
    return f"{{title around}}: ({words})"


def _words(wanted: Wanted) -> str:
    choices = [f"({' OR '.join(map(_phrase, each))})" for each in wanted.spellings]
    subsets = combinations(choices, len(choices) - wanted.may_lack) if choices else ()
    return " OR ".join(f"({' AND '.join(subset)})" for subset in subsets)


def _facets(filters: ContractFilters) -> list[str]:
    stated = {
        "event": filters.event_id,
        "topic": filters.category,
        "venue": filters.venue,
        "status": filters.status,
        "kind": None if filters.combos else "single",
    }
    return [_phrase(_facet(name, value)) for name, value in stated.items() if value]


def _query(wanted: Wanted, filters: ContractFilters) -> str:
    parts = [_anywhere(_words(wanted))] if wanted.spellings else []
    everything = " OR ".join(_phrase(_facet("kind", kind)) for kind in ("single", "combo"))
    return " AND ".join(parts + _facets(filters)) or everything
