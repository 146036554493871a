"""Simulates an exchange, filling orders only as far as the tape shows that they would fill."""

from functools import partial

from oddsdesk.model.amounts import Micros
from oddsdesk.model.tape import BID
from oddsdesk.model.time import SECOND
from oddsdesk.model.trading import Level
from oddsdesk.replay.exchange import Exchange, touch_of
from oddsdesk.replay.market import Market
from oddsdesk.replay.orders import Fill, Liquidity, Money, Order
from oddsdesk.replay.timeline import Timeline

MAX_BOOK_AGE = 60 * SECOND
TRADE_LAG = SECOND
"""How old a fall in a level's size must be before it moves an order up the queue.

A fall can arrive before the trade that caused it, and counting both would move the order twice.
"""
OWN_CAUSE_LAG = 100
"""How long a new order gets no maker fill, since it may be reacting to that very trade."""


class Simulated(Exchange):
    def __init__(
        self,
        timeline: Timeline,
        cash: Money,
        latency: int,
        *,
        whole_cents: bool = False,
        max_book_age: int = MAX_BOOK_AGE,
    ) -> None:
        super().__init__(timeline, cash, whole_cents=whole_cents)
        self.latency, self.max_book_age = latency, max_book_age

    def fault_of(self, order: Order) -> str | None:
        sampled_at = order.market.sampled_at
        is_stale = sampled_at and self.timeline.now - sampled_at > self.max_book_age
        return "stale_book" if is_stale and order.market.is_known else super().fault_of(order)

    def submit(self, order: Order) -> None:
        self.timeline.call_at(order.sent_at + self.latency, partial(self._arrive, order))

    def cancel(self, order: Order) -> None:
        arrives_at = self.timeline.now + self.latency
        self.timeline.call_at(arrives_at, partial(self.close, order, "cancelled"))

    def changed(self, market: Market) -> None:
        now = self.timeline.now
        for order in self.resting[market]:
            size = market.sides[order.book_side].get(order.book_price, 0)
            if size < (order.lows[-1][1] if order.lows else order.ahead):
                order.lows.append((now, size))
        if not (self.resting[market] or any(market.taken)):
            market.touched.clear()
        self.account.mark(market, now)

    def traded(self, market: Market, side: int, price: Micros, size: Micros) -> None:
        if not self.resting[market]:
            return
        if market.terms.closes_at is not None and self.timeline.now >= market.terms.closes_at:
            self._close_all(market)
        sent_by = self.timeline.now - OWN_CAUSE_LAG
        ours = (o for o in self.resting[market] if o.book_side == side and o.sent_at <= sent_by)
        reached = [order for order in ours if order.reaches(price)]
        fills = []
        for order in sorted(reached, key=lambda o: -o.book_price if side == BID else o.book_price):
            while order.lows and order.lows[0][0] <= self.timeline.now - TRADE_LAG:
                order.ahead = min(order.ahead, order.lows.popleft()[1])
            ahead = order.ahead if price == order.book_price else 0
            order.ahead = max(ahead - size, 0)
            if (got := min(size - ahead, order.left)) > 0:
                size -= got
                fills.append(self._fill(order, Level(order.price, got), "maker"))
        self._report(market, fills)

    def lost_book(self, market: Market) -> None:
        if market.gap == "closed":
            self._close_all(market)

    def _arrive(self, order: Order) -> None:
        if fault := self.fault_of(order):
            self.close(order, fault)
            return
        market, against, fills = order.market, order.book_side ^ 1, []
        order.touch = order.touch or touch_of(order)
        for price, size in market.best_first(against):
            if not order.left or not order.reaches(price):
                break
            got = min(size, order.left)
            market.take(against, price, got)
            fills.append(self._fill(order, Level(order.converted(price), got), "taker"))
        if order.left and order.time_in_force == "gtc":
            order.ahead = market.sides[order.book_side].get(order.book_price, 0)
            self.rest(order)
        else:
            self.close(order, "no_liquidity")
        self._report(market, fills)

    def _fill(self, order: Order, level: Level, liquidity: Liquidity) -> Fill:
        return self.book_fill(order, level, self.scheduled_fee(order, level, liquidity), liquidity)

    def _report(self, market: Market, fills: list[Fill]) -> None:
        """Report fills once the matching is done, since the strategy may answer with orders."""
        self.account.mark(market, self.timeline.now)
        for fill in fills:
            self.on_fill(fill)

    def _close_all(self, market: Market) -> None:
        for order in list(self.resting[market]):
            self.close(order, "after_close")
