"""Reads a user's trades at Kalshi, from its two exports or with the user's key."""

from collections.abc import Iterator
from decimal import Decimal

import msgspec

from oddsdesk.feeds.bets.rows import Layout, Row, having
from oddsdesk.model.amounts import ONE, Micros, micros, price_micros
from oddsdesk.model.bets import Bet, Trade
from oddsdesk.model.contracts import YES_NO
from oddsdesk.model.time import parse_instant
from oddsdesk.venues.accounts import Get, account_pages
from oddsdesk.venues.kalshi.ids import KALSHI
from oddsdesk.venues.requests import VenueRequest, WireKey


def _purchase(ticker: str, side: str, size: Micros, price: Micros, fee: Micros) -> Trade:
    if side.capitalize() not in YES_NO:
        raise ValueError(f"its side is {side[:40]!r}, and not Yes or No")
    if not (size and 0 <= price <= ONE):
        raise ValueError("it lacks a size, or a price of up to a dollar")
    market_id, amount = f"{KALSHI}:{ticker.upper()}", size * price // ONE
    return Trade("buy", size, amount, fee, market_id, outcome=side.capitalize())


def _identity(trade: Trade, *times: int) -> str:
    return f"{trade.market_id} {trade.outcome} {trade.size} {trade.amount} {times}"


def _closed_lot(row: Row) -> Bet | None:
    def dollars(name: str) -> Micros:
        is_newer = row[f"{name}_dollars"]
        return row.amount(f"{name}_dollars") if is_newer else row.amount(f"{name}_cents") // 100

    if not row["market_ticker"]:
        return None
    size = row.amount("quantity_fp" if row["quantity_fp"] else "quantity")
    price, fee = dollars("entry_price"), dollars("open_fees")
    trade = _purchase(row.needed("market_ticker"), row["side"], size, price, fee)
    exit_price, times = dollars("exit_price"), list(map(row.time, _LOT_TIMES))
    proceeds = size * exit_price // ONE - dollars("close_fees")
    return Bet(
        _identity(trade, *times),
        "kalshi_transactions",
        times[0],
        KALSHI,
        trade=msgspec.structs.replace(trade, title=row.text("market_title"), proceeds=proceeds),
        status="win" if exit_price == ONE else "cashed_out" if exit_price else "loss",
        settled_at=times[1],
    )


def _activity(row: Row) -> Bet | None:
    """A trade's amount is a count of contracts, and its price is Yes's on either side."""
    if row["type"].lower() != "trade":
        return None
    price, side = row.amount("price_in_cents") // 100, row["direction"]
    price = ONE - price if side.lower() == "no" else price
    size, fee = row.amount("amount_in_dollars"), row.optional_amount("fee_in_dollars") or 0
    trade, at = (
        _purchase(row.needed("market_ticker"), side, size, price, fee),
        row.time("original_date"),
    )
    return Bet(_identity(trade, at), "kalshi_activity", at, KALSHI, trade=trade)


_LOT_TIMES = "open_timestamp", "close_timestamp"
LAYOUTS = (
    Layout(
        "kalshi_transactions", having("market_ticker", "side", *_LOT_TIMES), _closed_lot, _LOT_TIMES
    ),
    Layout(
        "kalshi_activity",
        having("type", "Amount_In_Dollars", "Original_Date", "Market_Ticker", "Price_In_Cents"),
        _activity,
        ("original_date",),
    ),
)


class _Fill(msgspec.Struct):
    fill_id: WireKey
    ticker: WireKey
    outcome_side: str
    count_fp: Decimal
    yes_price_dollars: Decimal
    fee_cost: Decimal
    created_time: str


class _Fills(msgspec.Struct):
    fills: list[_Fill]
    cursor: str | None = None


def account_pages_of(get: Get) -> Iterator[list[Bet]]:
    """Yield the fills, newest first. A sale is stated as a purchase of the other side."""
    for route in ("/portfolio/fills", "/historical/fills"):
        request = VenueRequest("trades", "kalshi_url", route, {"limit": 1000})
        for page in account_pages(get, request, _Fills, lambda page: page.cursor):
            yield list(map(_filled, page.fills))


def _filled(fill: _Fill) -> Bet:
    price, side = price_micros(fill.yes_price_dollars), fill.outcome_side
    price = ONE - price if side == "no" else price
    trade = _purchase(fill.ticker, side, micros(fill.count_fp), price, micros(fill.fee_cost))
    return Bet(
        fill.fill_id, "kalshi_account", parse_instant(fill.created_time), KALSHI, trade=trade
    )
