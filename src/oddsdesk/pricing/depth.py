"""Holds what can be bought of one contract: its book, or else its best bid and offer."""

from typing import Literal, NamedTuple

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.contracts import Contract, FeeSchedule, Terms
from oddsdesk.model.games import BestBidOffer
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.model.trading import Level, OrderBook
from oddsdesk.pricing.books import other_outcome

Extent = Literal["book", "top"]

_UNSTATED_SIZE: Micros = 10**12 * ONE
_STILL_THE_BOOK = MINUTE


class Depth(NamedTuple):
    contract: Contract
    terms: Terms
    pays_on: tuple[str | None, ...]
    """The game's outcome on which each of the contract's outcomes pays, if it is linked."""
    book: OrderBook
    """The first outcome's book."""
    extent: Extent
    seen: Evidence
    fee: FeeSchedule | None
    evidence: list[Evidence]

    def asks(self, outcome: int) -> tuple[Level, ...]:
        return (other_outcome(self.book) if outcome else self.book).asks

    def is_sized(self, outcome: int) -> bool:
        """Whether the asks have sizes. Some venues' listings state prices alone."""
        return all(level.size != _UNSTATED_SIZE for level in self.asks(outcome))


def top_of_book(best: BestBidOffer) -> OrderBook:
    return OrderBook(_level(best.bid, best.bid_size), _level(best.ask, best.ask_size))


def is_current(book: OrderBook, seen_at: Instant, best: BestBidOffer) -> bool:
    """Whether a book is the later, or a slightly later listing shows the same best prices."""
    prices = tuple(side[0].price if side else None for side in book)
    behind = best.evidence.at - seen_at
    return behind <= 0 or (behind <= _STILL_THE_BOOK and prices == (best.bid, best.ask))


def _level(price: Micros | None, size: Micros | None) -> tuple[Level, ...]:
    return (Level(price, size or _UNSTATED_SIZE),) if price else ()
