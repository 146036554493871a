"""Declares the fields of Polymarket's payloads that are used. A removed one fails to decode."""

from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from oddsdesk.venues.requests import Prose, Slug, WireKey, WireTitle

Texts = str | list[str] | None
"""Gamma writes most lists as JSON inside a string."""


class Tag(Struct, gc=False):
    label: WireTitle | None = None


class Event(Struct, rename="camel", gc=False):
    id: WireKey | int
    slug: WireKey
    title: WireTitle
    category: WireTitle | None = None
    tags: list[Tag] | None = None
    series_slug: Slug | None = None
    start_time: str | None = None
    game_id: WireTitle | int | None = None
    neg_risk: bool | None = None
    updated_at: str | None = None
    markets: list[Raw] | None = None


class FeeSchedule(Struct, rename="camel", gc=False):
    rate: Decimal | None = None
    exponent: Decimal | None = None
    taker_only: bool = True


class Market(Struct, rename="camel", gc=False):
    condition_id: str | None
    question: WireTitle
    closed: bool
    outcomes: Texts = None
    slug: Slug | None = None
    version: WireTitle | None = None
    clob_token_ids: Texts = None
    position_ids: Texts = None
    outcome_prices: str | list[Decimal] | None = None
    active: bool | None = None
    archived: bool | None = None
    accepting_orders: bool | None = None
    enable_order_book: bool | None = None
    uma_resolution_status: WireTitle | None = None
    resolution_status: WireTitle | None = None
    group_item_title: WireTitle | None = None
    description: Prose | None = None
    resolution_source: WireTitle | None = None
    start_date: str | None = None
    end_date: str | None = None
    closed_time: str | None = None
    game_start_time: str | None = None
    updated_at: str | None = None
    created_at: str | None = None
    best_bid: Decimal | None = None
    best_ask: Decimal | None = None
    spread: Raw = Raw()
    """It is kept only to tell a market with no bid from a lost `bestBid`."""
    last_trade_price: Decimal | None = None
    one_day_price_change: Decimal | None = None
    volume_num: Decimal | None = None
    volume24hr: Decimal | None = None
    order_price_min_tick_size: Decimal | None = None
    order_min_size: Decimal | None = None
    fees_enabled: bool | None = None
    fee_schedule: FeeSchedule | None = None
    sports_market_type: WireTitle | None = None
    line: Decimal | None = None
    events: list[Raw] | None = None
    tags: list[Tag] | None = None
    """With `include_tag`. They are its event's, which has none of its own within a market."""


class Token(Struct, gc=False):
    token_id: str
    outcome: WireTitle
    winner: bool = False


class ClobMarket(Struct, gc=False):
    """A row of the CLOB's own listing, which has no events, quotes or fee schedule."""

    condition_id: str
    question: WireTitle
    closed: bool
    tokens: list[Token]
    market_slug: Slug | None = None
    description: Prose | None = None
    active: bool | None = None
    accepting_orders: bool | None = None
    enable_order_book: bool | None = None
    end_date_iso: str | None = None
    game_start_time: str | None = None
    minimum_order_size: Decimal | None = None
    minimum_tick_size: Decimal | None = None


class Level(Struct, gc=False):
    price: Decimal
    size: Decimal


class Book(Struct):
    market: WireKey
    asset_id: WireKey
    bids: list[Level] | None
    asks: list[Level] | None
    timestamp: str | int | None = None


class Point(Struct, gc=False):
    timestamp: int
    price: Decimal
    resolution_seconds: Annotated[int, Meta(ge=0, le=10**8)] = 0


class ClobPoint(Struct, gc=False):
    t: int
    p: Decimal


class Trade(Struct, gc=False):
    condition_id: WireKey
    side: Literal["BUY", "SELL"]
    size: Decimal
    price: Decimal
    timestamp: int
    outcome_index: int
    """It is 999 where the venue has not worked it out."""
    token_id: Slug | None = None


class Resolution(Struct):
    condition_id: WireKey
    status: str
    payouts: list[Decimal] | None = None
    price: Decimal | None = None
    """What the oracle says that the first outcome pays, with 18 decimals. 69 means unset."""


class Pagination(Struct):
    next_cursor: str | None = None


class Paging(Struct):
    next_cursor: str | None = None
    pagination: Pagination | None = None
