"""The simulated exchange: what an order would have got, as far as the tape shows."""

from functools import partial
from typing import Literal

from oddsdesk.model.amounts import Micros, exact
from oddsdesk.model.tape import BID
from oddsdesk.model.time import SECOND
from oddsdesk.model.trading import Level
from oddsdesk.pricing.fees import fill_fee, order_fee
from oddsdesk.replay.exchange import Exchange, fee_schedule, touch_of
from oddsdesk.replay.market import Market
from oddsdesk.replay.orders import Fill, Money, Order, money
from oddsdesk.replay.timeline import Timeline

TRADE_LAG = SECOND
"""A level's fall can arrive before the trade that caused it. Counting both would move an order up
its queue twice, so a fall counts only once it is this old."""


class Simulated(Exchange):
    def __init__(
        self, timeline: Timeline, cash: Money, latency: int, *, whole_cents: bool = False
    ) -> None:
        super().__init__(timeline, cash, whole_cents=whole_cents)
        self.latency = latency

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
        reached = [o for o in self.resting[market] if o.book_side == side and o.reaches(price)]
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

    def _fill(self, order: Order, level: Level, liquidity: Literal["taker", "maker"]) -> Fill:
        schedule, amount = fee_schedule(order.market), exact(level.price) * exact(level.size)
        order.paid += amount if order.side == "buy" else -amount
        order.fill_fees += fill_fee(schedule, level, is_maker=liquidity == "maker")
        so_far = order_fee(schedule, order.paid, order.fill_fees, whole_cents=self.whole_cents)
        return self.book_fill(order, level, money(so_far) - order.charged, liquidity)

    def _report(self, market: Market, fills: list[Fill]) -> None:
        """Only when the matching is done, since the strategy may answer with orders."""
        self.account.mark(market, self.timeline.now)
        for fill in fills:
            self.on_fill(fill)

    def _close_all(self, market: Market) -> None:
        for order in list(self.resting[market]):
            self.close(order, "after_close")
