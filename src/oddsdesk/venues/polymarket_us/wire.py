"""Declares the fields of Polymarket US's payloads that are used. A removed one fails to decode."""

from decimal import Decimal
from typing import Literal

from msgspec import Raw, Struct

from oddsdesk.venues.requests import Prose, Slug, WireKey, WireTitle


class Amount(Struct, gc=False):
    value: Decimal
    currency: Literal["USD"]


class Team(Struct, rename="camel", gc=False):
    name: WireTitle
    safe_name: WireTitle | None = None


class Side(Struct, gc=False):
    description: WireTitle
    long: bool
    price: Decimal | None = None
    """The side's payout once the market is resolved. Until then it is not this side's price."""
    team: Team | None = None


class Market(Struct, rename="camel", gc=False):
    slug: WireKey
    question: WireTitle
    status: WireKey
    market_sides: list[Side]
    title: WireTitle | None = None
    description: Prose | None = None
    active: bool | None = None
    closed: bool | None = None
    start_date: str | None = None
    end_date: str | None = None
    game_start_time: str | None = None
    updated_at: str | None = None
    best_bid_quote: Amount | None = None
    best_ask_quote: Amount | None = None
    volume: Decimal | None = None
    volume24hr: Decimal | None = None
    order_price_min_tick_size: Decimal | None = None
    minimum_trade_qty: Decimal | None = None
    fee_coefficient: Decimal | None = None
    sports_market_type: WireTitle | None = None
    line: Decimal | None = None


class Tag(Struct, gc=False):
    label: WireTitle | None = None


class Event(Struct, rename="camel", gc=False):
    slug: WireKey
    title: WireTitle
    markets: list[Raw]
    category: WireTitle | None = None
    tags: list[Tag] | None = None
    teams: list[Team] | None = None
    series_slug: Slug | None = None
    start_time: str | None = None
    updated_at: str | None = None


class Level(Struct, gc=False):
    px: Amount
    qty: Decimal


class Book(Struct, rename="camel"):
    market_slug: WireKey
    bids: list[Level]
    offers: list[Level]
    state: Literal[
        "MARKET_STATE_OPEN",
        "MARKET_STATE_PREOPEN",
        "MARKET_STATE_SUSPENDED",
        "MARKET_STATE_HALTED",
        "MARKET_STATE_CLOSED",
        "MARKET_STATE_EXPIRED",
        "MARKET_STATE_TERMINATED",
        "MARKET_STATE_MATCH_AND_CLOSE_AUCTION",
    ]
    transact_time: str | None = None


class BookAnswer(Struct, rename="camel"):
    market_data: Book


class Point(Struct, rename="camel", gc=False):
    timestamp: int
    long_price: Decimal
    """The best ask."""
    short_price: Decimal
    """One dollar less the best bid."""


class History(Struct):
    history: list[Raw]


class Settlement(Struct):
    slug: WireKey
    settlement: Decimal
