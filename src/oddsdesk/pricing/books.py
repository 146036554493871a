"""Order books: one form for every venue, and what a size costs in one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from oddsdesk.model.amounts import ONE, Micros, exact
from oddsdesk.model.contracts import Contract
from oddsdesk.model.trading import BookSnapshot, Level, OrderBook


class BookFill(NamedTuple):
    """The part of each level that an order takes."""

    levels: tuple[Level, ...]

    @property
    def size(self) -> Micros:
        return sum(level.size for level in self.levels)

    @property
    def amount(self) -> Decimal:
        return sum((exact(price) * exact(size) for price, size in self.levels), Decimal(0))


def book_of(bids: Iterable[Level], asks: Iterable[Level]) -> OrderBook:
    """Build a sorted book. The venues' documents disagree on order, so none is trusted."""
    return OrderBook(_ascending(bids)[::-1], _ascending(asks))


def mirrored(levels: Iterable[Level]) -> tuple[Level, ...]:
    """Return the other outcome's side: a bid at p is an offer of the other at 1 - p."""
    return tuple(Level(ONE - price, size) for price, size in levels)


def other_outcome(book: OrderBook) -> OrderBook:
    return OrderBook(mirrored(book.asks), mirrored(book.bids))


def is_crossed(book: OrderBook) -> bool:
    return bool(book.bids and book.asks) and book.bids[0].price >= book.asks[0].price


def walk(levels: Sequence[Level], size: Micros) -> BookFill:
    """Take the best levels until the size is filled or the side is used up."""
    taken = []
    for level in levels:
        if size <= 0:
            break
        taken.append(Level(level.price, min(size, level.size)))
        size -= level.size
    return BookFill(tuple(taken))


def _ascending(levels: Iterable[Level]) -> tuple[Level, ...]:
    sizes: Counter[Micros] = Counter()
    for price, size in levels:
        sizes[price] += size
    return tuple(Level(price, size) for price, size in sorted(sizes.items()) if size)


def first_outcomes(contract: Contract, snapshot: BookSnapshot) -> OrderBook | None:
    """Return the first outcome's book, or None if the snapshot's asset is not listed."""
    if snapshot.asset and contract.assets and snapshot.asset not in contract.assets:
        return None
    return other_outcome(snapshot.book) if snapshot.asset in contract.assets[1:] else snapshot.book
