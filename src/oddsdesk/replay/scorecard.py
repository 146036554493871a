"""Scores a run: its profit, fees, slippage and unfilled orders."""

from collections import defaultdict

from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE
from oddsdesk.replay.exchange import Exchange
from oddsdesk.replay.orders import DOLLAR, UNFILLED, Money, Order

_IDS_SHOWN = 10


class Unsettled(TypedDict):
    market_id: str
    outcome: str
    size: float
    cost: float
    value_at_bid: float


class Unfilled(TypedDict):
    reason: str
    why: str
    orders: int
    size: float
    order_ids: list[int]


class RunScore(TypedDict):
    profit: float
    """The profit on what was sold or settled, after every fee. It omits unsettled positions."""
    profit_with_unsettled: float
    fees: float
    slippage: float
    fill_rate: float | None
    max_drawdown: float
    opening_cash: float
    cash: float
    orders: int
    fills: int
    unfilled: list[Unfilled]
    unsettled: list[Unsettled]


def dollars(amount: Money) -> float:
    return round(amount / DOLLAR, 8)


def score(exchange: Exchange) -> RunScore:
    account, orders = exchange.account, exchange.orders
    ordered = sum(order.size for order in orders)
    return RunScore(
        profit=dollars(account.realised - account.fees),
        profit_with_unsettled=dollars(account.equity - account.opening_cash),
        fees=dollars(account.fees),
        slippage=dollars(exchange.slippage),
        fill_rate=round(sum(order.filled for order in orders) / ordered, 6) if ordered else None,
        max_drawdown=dollars(account.drawdown),
        opening_cash=dollars(account.opening_cash),
        cash=dollars(account.cash),
        orders=len(orders),
        fills=len(exchange.fills),
        unfilled=_unfilled(orders),
        unsettled=[
            Unsettled(
                market_id=market.market_id,
                outcome=name,
                size=size / ONE,
                cost=dollars(cost),
                value_at_bid=dollars(size * mark),
            )
            for market, its in account.holdings.items()
            for name, size, cost, mark in zip(
                market.outcomes, its.sizes, its.costs, its.marks, strict=True
            )
            if size
        ],
    )


def _unfilled(orders: list[Order]) -> list[Unfilled]:
    by_reason = defaultdict(list)
    for order in orders:
        if order.unfilled:
            by_reason[order.unfilled].append(order)
    return [
        Unfilled(
            reason=reason,
            why=UNFILLED[reason],
            orders=len(its),
            size=sum(order.left for order in its) / ONE,
            order_ids=[order.order_id for order in its[:_IDS_SHOWN]],
        )
        for reason, its in by_reason.items()
    ]
