"""Answers the searches for candidates, and remembers the answers. Related markets share most."""

from itertools import islice
from typing import TYPE_CHECKING, Any

from oddsdesk.model.contracts import ContractFilters
from oddsdesk.model.words import Indexed, SearchWords
from oddsdesk.services.context import Transaction

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Spellings = tuple[tuple[str, ...], ...]
_Search = tuple[Spellings, ContractFilters]
_Matches = tuple["NDArray[np.uint32]", "NDArray[np.uint8]"]
"""The ids of some contracts in rising order, and each one's rank by activity."""

_COUNTS_KEPT, _ROWS_KEPT, _LISTS_KEPT, _MATCHES_KEPT = 100_000, 8000, 60_000, 8_000_000


class Searches:
    """Asks the index each time, which is quickest for the few searches of one market."""

    def __init__(self) -> None:
        self._counts: dict[_Search, int] = {}
        self._rows: dict[_Search, list[Indexed]] = {}

    def count(self, db: Transaction, search: _Search, most: int) -> int:
        if search not in self._counts:
            self._counts[search] = self._counted(db, search, most)
        return self._counts[search]

    def rows(self, db: Transaction, search: _Search, most: int) -> list[Indexed]:
        if search not in self._rows:
            self._rows[search] = self._busiest(db, search, most)
        return self._rows[search]

    def trim(self) -> None:
        _halve_if(len(self._counts) > _COUNTS_KEPT, self._counts)
        _halve_if(len(self._rows) > _ROWS_KEPT, self._rows)

    def _counted(self, db: Transaction, search: _Search, most: int) -> int:
        return db.search.count(SearchWords(search[0]), search[1], most)

    def _busiest(self, db: Transaction, search: _Search, most: int) -> list[Indexed]:
        return db.search.rows(SearchWords(search[0]), search[1], most)


class CatalogueSearches(Searches):
    """Reads each term's matches once, and intersects them in memory.

    The index walks a common word's whole list for each search that has the word. Over a whole
    catalogue, that would take time in proportion to the square of its size.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lists: dict[_Search, _Matches] = {}

    def trim(self) -> None:
        super().trim()
        held = sum(len(ids) for ids, _ in self._lists.values())
        _halve_if(held > _MATCHES_KEPT or len(self._lists) > _LISTS_KEPT, self._lists)

    def _counted(self, db: Transaction, search: _Search, most: int) -> int:
        if len(search[0]) < 2:
            return super()._counted(db, search, most)
        return min(len(self._matches(db, search)[0]), most)

    def _busiest(self, db: Transaction, search: _Search, most: int) -> list[Indexed]:
        if len(search[0]) < 2:
            return super()._busiest(db, search, most)
        ids, ranks = self._matches(db, search)
        first = ids[ranks.argsort(kind="stable")[:most]].tolist()
        by_id = {row.id: row for row in db.search.rows_of(first)}
        return [by_id[key] for key in first if key in by_id]

    def _matches(self, db: Transaction, search: _Search) -> _Matches:
        wanted, filters = search
        lists = sorted((self._list(db, ((term,), filters)) for term in wanted), key=_length)
        ids, ranks = lists[0]
        for others, _ in lists[1:]:
            is_shared = others.take(others.searchsorted(ids), mode="clip") == ids
            ids, ranks = ids[is_shared], ranks[is_shared]
        return ids, ranks

    def _list(self, db: Transaction, search: _Search) -> _Matches:
        import numpy as np

        if (found := self._lists.pop(search, None)) is None:
            ranked = db.search.ranks(SearchWords(search[0]), search[1])
            ids = np.fromiter(ranked, np.uint32)
            order = ids.argsort()
            found = ids[order], np.fromiter(ranked.values(), np.uint8)[order]
        self._lists[search] = found  # The lists in use stay at the end, where `trim` spares them.
        return found


def _length(matches: _Matches) -> int:
    return len(matches[0])


def _halve_if(is_too_large: bool, held: dict[_Search, Any]) -> None:
    for key in list(islice(held, len(held) // 2 if is_too_large else 0)):
        del held[key]
