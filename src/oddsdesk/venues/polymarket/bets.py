"""Reads a user's trades at Polymarket, from its export or from a wallet's public activity."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

import msgspec

from oddsdesk.feeds.bets.rows import Layout, Row, having
from oddsdesk.model.amounts import micros
from oddsdesk.model.bets import MAX_TEXT, Bet, Trade
from oddsdesk.model.names import tidy
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import from_epoch
from oddsdesk.venues.accounts import Get, account_pages
from oddsdesk.venues.polymarket.ids import POLYMARKET
from oddsdesk.venues.requests import VenueRequest

_WALLET = re.compile(r"0x[0-9a-f]{40}", re.IGNORECASE)
_SIDES: dict[str, Literal["buy", "sell", "redeem"]] = {
    "buy": "buy",
    "sell": "sell",
    "redeem": "redeem",
}


def _entry(origin: str, at: int, trade: Trade) -> Bet:
    """No row has an id, and a spreadsheet may spoil a transaction's hash."""
    if trade.side != "redeem" and not (trade.outcome and trade.size and trade.amount <= trade.size):
        raise ValueError("it lacks an outcome, a size, or a price of up to a dollar")
    said = at, trade.market_id or trade.title, trade.side, trade.outcome, trade.size, trade.amount
    return Bet(repr(said).lower(), origin, at, POLYMARKET, trade=trade)


def _exported(row: Row) -> Bet | None:
    if (side := _SIDES.get(row["action"].lower())) is None:
        return None
    size, amount = row.amount("token_amount"), row.amount("usdc_amount")
    title, outcome = row.needed("market_name"), row.text("token_name") or ""
    trade = Trade(side, size, amount, title=title, outcome=outcome)
    return _entry("polymarket_history", row.time("timestamp"), trade)


LAYOUTS = (
    Layout(
        "polymarket_history",
        having("marketName", "action", "usdcAmount", "tokenAmount", "timestamp"),
        _exported,
        ("timestamp",),
    ),
)


class _Activity(msgspec.Struct):
    """The fields that are kept. A row also has the trader's name and picture."""

    type: str
    timestamp: float
    size: Decimal | None = None
    usdc_size: Decimal | None = None
    side: str | None = None
    condition_id: str | None = None
    title: str | None = None
    outcome: str | None = None


class _Pagination(msgspec.Struct):
    next_cursor: str | None = None


class _Activities(msgspec.Struct):
    data: list[_Activity]
    pagination: _Pagination


def account_pages_of(get: Get, wallet: str) -> Iterator[list[Bet]]:
    if not _WALLET.fullmatch(wallet):
        raise Refusal("not_configured", "In bet_accounts, write polymarket:0x and 40 hex digits.")
    query: dict[str, str | int] = {"user": wallet.lower(), "start": 1, "limit": 500}
    request = VenueRequest("trades", "polymarket_data_url", "/v2/activity", query)
    for page in account_pages(get, request, _Activities, lambda it: it.pagination.next_cursor):
        yield list(filter(None, map(_active, page.data)))


def _active(row: _Activity) -> Bet | None:
    side = _SIDES.get(((row.side or "") if row.type == "TRADE" else row.type).lower())
    if side is None or not row.condition_id:
        return None
    trade = Trade(
        side,
        micros(row.size or Decimal()),
        micros(row.usdc_size or Decimal()),
        market_id=f"{POLYMARKET}:{tidy(row.condition_id).lower()[:100]}",
        title=tidy(row.title or "")[:MAX_TEXT] or None,
        outcome=tidy(row.outcome or "")[:MAX_TEXT],
    )
    return _entry("polymarket_account", from_epoch(row.timestamp), trade)
