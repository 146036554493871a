"""Defines orders and their fills."""

from collections import deque
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.tape import ASK, BID
from oddsdesk.model.time import Instant
from oddsdesk.replay.market import Market

Side = Literal["buy", "sell"]
TimeInForce = Literal["ioc", "gtc"]
Liquidity = Literal["taker", "maker"]

Money = int
"""An amount in millionths of a millionth of a dollar, the unit of a price times a size."""
DOLLAR: Money = ONE * ONE

UNFILLED = {
    "before_first_snapshot": "No book had been recorded yet.",
    "in_gap": "The tape has a gap there or has ended, so the book is unknown.",
    "after_close": "The market had closed.",
    "after_end": "It would have arrived after the end of the run.",
    "crossed_book": "The book was crossed, so its prices were not all real.",
    "stale_book": "The book was a sample older than max_book_age_seconds.",
    "nothing_traded": "Nothing traded soon after it was sent, so no fill can be shown.",
    "off_tick": "The price is not on the market's tick grid, as far as that is known.",
    "bad_size": "The size is under the market's minimum, or not a multiple of 0.01.",
    "insufficient_cash": "The free cash did not cover it at its limit, with the fee.",
    "insufficient_position": "It sells more than was held and not already on offer.",
    "self_trade": "It would have traded with a resting order of the same run.",
    "no_liquidity": "No more was on offer within its limit.",
    "cancelled": "It was cancelled.",
    "still_resting": "Not enough traded through its place in the queue.",
    "over_cap": "It would have broken a cap on live trading.",
    "stale": "The run had fallen too far behind the feed to send it.",
    "rejected": "The venue rejected it, or could not be reached.",
}


@dataclass(slots=True, eq=False)
class Order:
    order_id: int
    sent_at: Instant
    market: Market
    outcome: int
    side: Side
    price: Micros
    """The limit price, for the order's own outcome."""
    size: Micros
    time_in_force: TimeInForce
    touch: Micros | None = None
    """The best opposing price when the order was sent, from which slippage is measured."""
    filled: Micros = 0
    is_open: bool = True
    unfilled: str | None = None
    """Why the order was not filled in full, as a key of `UNFILLED`."""
    reserved: Money = 0
    paid: Decimal = Decimal(0)
    fill_fees: Decimal = Decimal(0)
    charged: Money = 0
    ahead: Micros = 0
    """The size of other people's orders ahead of this one in the queue."""
    lows: deque[tuple[Instant, Micros]] = field(default_factory=deque)
    """Recent falls in the size at the order's price, which may yet turn out to be trades."""

    @property
    def left(self) -> Micros:
        return self.size - self.filled

    @property
    def book_side(self) -> int:
        """Return the order's side of the book. Buying the second outcome is offering the first."""
        return BID if (self.side == "buy") != bool(self.outcome) else ASK

    @property
    def book_price(self) -> Micros:
        return self.converted(self.price)

    def converted(self, price: Micros) -> Micros:
        """Convert a price between the book's outcome and the order's, in either direction."""
        return ONE - price if self.outcome else price

    def reaches(self, book_price: Micros) -> bool:
        if self.book_side == BID:
            return book_price <= self.book_price
        return book_price >= self.book_price


class Fill(NamedTuple):
    at: Instant
    order_id: int
    market_id: str
    outcome: str
    side: Side
    price: float
    size: float
    fee: float
    liquidity: Liquidity


def money(dollars: Decimal) -> Money:
    return round(dollars * DOLLAR)
