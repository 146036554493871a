"""Declares the fields of Kalshi's payloads that are used. A removed field fails to decode."""

from decimal import Decimal
from typing import Literal

from msgspec import UNSET, Raw, Struct, UnsetType

from oddsdesk.venues.requests import Prose, WireKey, WireTitle


class PriceRange(Struct, gc=False):
    start: Decimal
    end: Decimal
    step: Decimal


class Leg(Struct, gc=False):
    market_ticker: WireKey
    side: WireKey


class Market(Struct, gc=False):
    ticker: WireKey
    event_ticker: WireKey
    status: WireKey
    yes_bid_dollars: Decimal | None
    yes_ask_dollars: Decimal | None
    yes_bid_size_fp: Decimal | None = None
    yes_ask_size_fp: Decimal | None = None
    last_price_dollars: Decimal | None = None
    previous_price_dollars: Decimal | None = None
    volume_fp: Decimal | None = None
    volume_24h_fp: Decimal | None = None
    open_interest_fp: Decimal | None = None
    title: WireTitle | None = None
    yes_sub_title: WireTitle | None = None
    rules_primary: Prose | None = None
    rules_secondary: Prose | None = None
    early_close_condition: Prose | None = None
    open_time: str | None = None
    close_time: str | None = None
    expected_expiration_time: str | None = None
    updated_time: str | None = None
    result: str | None = None
    settlement_value_dollars: Decimal | None = None
    settlement_ts: str | None = None
    fee_waiver_expiration_time: str | None = None
    price_ranges: list[PriceRange] | None = None
    strike_type: WireTitle | None = None
    floor_strike: Decimal | None = None
    cap_strike: Decimal | None = None
    custom_strike: dict[str, object] | None = None
    mve_collection_ticker: str | None = None
    mve_selected_legs: list[Leg] | None = None


class Event(Struct, gc=False):
    event_ticker: WireKey
    series_ticker: WireKey
    title: WireTitle
    sub_title: WireTitle | None = None
    category: WireTitle | None = None
    mutually_exclusive: bool | None = None
    fee_type_override: WireTitle | None = None
    fee_multiplier_override: Decimal | None = None
    last_updated_ts: str | None = None
    markets: list[Raw] | None = None


class SettlementSource(Struct, gc=False):
    name: WireTitle | None = None


class Series(Struct, gc=False):
    ticker: WireKey
    title: WireTitle
    category: WireTitle | None = None
    tags: list[WireTitle] | None = None
    fee_type: WireTitle | None = None
    fee_multiplier: Decimal | None = None
    contract_terms_url: WireTitle | None = None
    settlement_sources: list[SettlementSource] | None = None
    last_updated_ts: str | None = None


class SeriesFeeChange(Struct, gc=False):
    series_ticker: WireKey
    scheduled_ts: str
    fee_type: WireTitle
    fee_multiplier: Decimal


class EventFeeChange(Struct, gc=False):
    """An event's new override. With nulls, the event goes back to its series' fee."""

    event_ticker: WireKey
    scheduled_ts: str
    fee_type_override: WireTitle | None
    fee_multiplier_override: Decimal | None


class FeeChanges(Struct):
    series_fee_change_arr: list[SeriesFeeChange] | UnsetType | None = UNSET
    event_fee_changes: list[EventFeeChange] | UnsetType | None = UNSET


class Milestone(Struct, gc=False):
    id: WireKey
    start_date: str | None = None
    related_event_tickers: list[str] | None = None


class Book(Struct):
    ticker: WireKey | None = None
    orderbook_fp: dict[str, Raw] | None = None
    orderbook: dict[str, Raw] | None = None
    """The book was under this name until March 2026."""


Prices = dict[str, str | int | None]
"""Holds a candle's prices, such as `close_dollars`. The historical routes drop the suffix."""


class Candle(Struct, gc=False):
    end_period_ts: int
    price: Prices
    yes_bid: Prices
    yes_ask: Prices
    volume_fp: Decimal | None = None
    volume: Decimal | None = None


class Candles(Struct):
    candlesticks: list[Raw] | None
    ticker: WireKey | None = None
    market_ticker: WireKey | None = None


class Trade(Struct, gc=False):
    trade_id: WireKey
    ticker: WireKey
    count_fp: Decimal
    yes_price_dollars: Decimal
    created_time: str
    taker_outcome_side: Literal["yes", "no"] | None = None
    taker_side: Literal["yes", "no", ""] | None = None
    is_block_trade: bool = False


class Cutoff(Struct):
    market_settled_ts: str | float
    trades_created_ts: str | float


class FoundEvent(Struct, gc=False):
    event_ticker: WireKey


class TradedMarket(Struct, gc=False):
    ticker: WireKey


class Ranking(Struct):
    """A page of the site's search, or of the latest trades, read only for the events it names."""

    current_page: list[FoundEvent] | UnsetType | None = UNSET
    next_cursor: str | None = None
    trades: list[TradedMarket] | UnsetType | None = UNSET


class Paging(Struct):
    cursor: str | None = None
    milestones: list[Raw] | None = None
