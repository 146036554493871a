"""Defines a contract's order books, price history, trades and result."""

from typing import Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

from oddsdesk.model.amounts import Micros
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import Instant


class Level(NamedTuple):
    price: Micros
    size: Micros


class OrderBook(NamedTuple):
    """One outcome's orders, best first on both sides."""

    bids: tuple[Level, ...]
    asks: tuple[Level, ...]


class Point(NamedTuple):
    """The first outcome's price at the end of a period. Only Kalshi gives the other fields."""

    at: Instant
    price: Micros | None
    open: Micros | None = None
    high: Micros | None = None
    low: Micros | None = None
    bid: Micros | None = None
    ask: Micros | None = None
    volume: Micros | None = None


class ContractTrade(NamedTuple):
    """A trade in terms of the first outcome, so a purchase of the second is a sale."""

    at: Instant
    price: Micros
    size: Micros
    taker_bought: bool
    trade_id: str | None = None
    is_block: bool = False
    asset: str | None = None
    """If set, the venue named no outcome, and the trade is in this asset's terms."""


class BookSnapshot(Struct, tag="book", gc=False):
    market_id: str
    book: OrderBook
    asset: str | None = None
    """The outcome's asset at Polymarket. A Kalshi book is always the first outcome's."""


class History(Struct, tag="history", gc=False):
    market_id: str
    step: int
    points: list[Point]


class Trades(Struct, tag="trades", gc=False):
    market_id: str
    trades: list[ContractTrade]


class Resolution(Struct, tag="resolution", gc=False):
    market_id: str
    payout: Micros


Record = BookSnapshot | History | Trades | Resolution
"""What one capture says of one contract, beside its listing."""

ResponseKind = Literal[
    "catalogue", "book", "history", "trades", "resolution", "fee_changes", "cutoff", "ranking"
]

R = TypeVar("R", bound=Record)


class HeldRecords(NamedTuple):
    """How much of one kind of record is held for a contract."""

    kind: str
    captures: int
    first_at: Instant
    last_at: Instant


class Cited(NamedTuple, Generic[R]):
    record: R
    evidence: Evidence
