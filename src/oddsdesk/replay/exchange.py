"""Checks and accounts for a strategy's orders, in both simulated and live trading."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable

from oddsdesk.model.amounts import ONE, Micros, exact
from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import BID
from oddsdesk.model.trading import Level
from oddsdesk.pricing.fees import fill_fee, order_fee
from oddsdesk.replay.account import Account
from oddsdesk.replay.market import NO_ASK, NO_BID, Market
from oddsdesk.replay.orders import DOLLAR, Fill, Liquidity, Money, Order, Side, TimeInForce, money
from oddsdesk.replay.timeline import Timeline

MAX_ORDERS = 200_000

_CENT = _SMALLEST_SIZE = ONE // 100


class Exchange(ABC):
    def __init__(self, timeline: Timeline, cash: Money, *, whole_cents: bool = False) -> None:
        self.timeline, self.account, self.whole_cents = timeline, Account(cash), whole_cents
        self.orders: list[Order] = []
        self.open_orders: dict[int, Order] = {}
        self.resting: defaultdict[Market, list[Order]] = defaultdict(list)
        self.fills: list[Fill] = []
        self.slippage: Money = 0
        self.reserved: Money = 0
        self.on_fill: Callable[[Fill], object] = lambda fill: None

    @abstractmethod
    def submit(self, order: Order) -> None: ...

    @abstractmethod
    def cancel(self, order: Order) -> None: ...

    @abstractmethod
    def traded(self, market: Market, side: int, price: Micros, size: Micros) -> None:
        """Handle a trade on the tape against this side of the book."""

    @abstractmethod
    def lost_book(self, market: Market) -> None: ...

    def changed(self, market: Market) -> None:
        self.account.mark(market, self.timeline.now)

    def send(
        self,
        market: Market,
        outcome: int,
        side: Side,
        level: Level,
        time_in_force: TimeInForce,
    ) -> Order:
        if len(self.orders) == MAX_ORDERS:
            raise Refusal("invalid_argument", f"A run may send {MAX_ORDERS:,} orders at most.")
        number, now = len(self.orders) + 1, self.timeline.now
        order = Order(number, now, market, outcome, side, *level, time_in_force)
        order.touch = touch_of(order)
        market.is_traded = True
        self.orders.append(order)
        self.open_orders[number] = order
        self.submit(order)
        return order

    def fault_of(self, order: Order) -> str | None:
        """Return why a venue would reject the order now or its fate is unknown, or else None."""
        market, terms = order.market, order.market.terms
        has_closed = terms.closes_at is not None and self.timeline.now >= terms.closes_at
        if has_closed or market.gap == "closed":
            return "after_close"
        if not market.is_known:
            return "in_gap" if market.gap else "before_first_snapshot"
        if market.best_bid >= market.best_ask:
            return "crossed_book"
        if not _is_on_grid(market, order.book_price):
            return "off_tick"
        if order.size % _SMALLEST_SIZE or order.size < (terms.min_size or _SMALLEST_SIZE):
            return "bad_size"
        return self._conflict_of(order)

    def rest(self, order: Order) -> None:
        self.resting[order.market].append(order)
        order.market.touched.add(order.book_price)
        self._reserve(order)

    def close(self, order: Order, why: str) -> None:
        if not order.is_open:
            return
        order.is_open, order.unfilled = False, why if order.left else None
        del self.open_orders[order.order_id]
        if order in self.resting[order.market]:
            self.resting[order.market].remove(order)
        self._reserve(order)

    def book_fill(self, order: Order, level: Level, fee: Money, liquidity: Liquidity) -> Fill:
        """Record a fill. `level` has the price of the order's own outcome."""
        market, (price, size) = order.market, level
        order.filled += size
        order.charged += fee
        self.account.trade(order, price, size, fee)
        if liquidity == "taker" and order.touch is not None:
            self.slippage += (price - order.touch) * size * (1 if order.side == "buy" else -1)
        if order in self.resting[market]:
            self._reserve(order)
        if not order.left:
            self.close(order, "")
        fill = Fill(
            at=self.timeline.now,
            order_id=order.order_id,
            market_id=market.market_id,
            outcome=market.outcomes[order.outcome],
            side=order.side,
            price=price / ONE,
            size=size / ONE,
            fee=fee / DOLLAR,
            liquidity=liquidity,
        )
        self.fills.append(fill)
        return fill

    def scheduled_fee(self, order: Order, level: Level, liquidity: Liquidity) -> Money:
        """Add a fill to its order's totals, and return what that adds to the order's fee."""
        schedule, amount = fee_schedule(order.market), exact(level.price) * exact(level.size)
        order.paid += amount if order.side == "buy" else -amount
        order.fill_fees += fill_fee(schedule, level, is_maker=liquidity == "maker")
        so_far = order_fee(schedule, order.paid, order.fill_fees, whole_cents=self.whole_cents)
        return money(so_far) - order.charged

    def most_cost(self, order: Order) -> Money:
        """Return the most that buying the rest of an order can cost. Fees peak at even odds."""
        schedule, amount = fee_schedule(order.market), exact(order.price) * exact(order.left)
        fee = fill_fee(schedule, Level(min(order.price, ONE // 2), order.left))
        return money(amount + order_fee(schedule, amount, fee, whole_cents=self.whole_cents))

    def _conflict_of(self, order: Order) -> str | None:
        ours = self.resting[order.market]
        if any(o.book_side != order.book_side and order.reaches(o.book_price) for o in ours):
            return "self_trade"
        if order.side == "buy":
            is_covered = self.most_cost(order) <= self.account.cash - self.reserved
            return None if is_covered else "insufficient_cash"
        offered = sum(o.left for o in ours if o.side == "sell" and o.outcome == order.outcome)
        is_held = order.size + offered <= self.account.held(order.market, order.outcome)
        return None if is_held else "insufficient_position"

    def _reserve(self, order: Order) -> None:
        needed = self.most_cost(order) if order.is_open and order.side == "buy" else 0
        self.reserved += needed - order.reserved
        order.reserved = needed


def fee_schedule(market: Market) -> FeeSchedule:
    if market.terms.fee is None:
        raise Refusal(
            "invalid_argument",
            f"The fee of {market.market_id} is unknown, and is not assumed. Pass fee_rate: the "
            "rate in size x rate x price x (1 - price). Or sync or import the market's listing.",
        )
    return market.terms.fee


def touch_of(order: Order) -> Micros | None:
    market = order.market
    best = market.best_ask if order.book_side == BID else market.best_bid
    return order.converted(best) if market.is_known and best not in (NO_BID, NO_ASK) else None


def _is_on_grid(market: Market, price: Micros) -> bool:
    """Whether a price is a valid tick.

    With no grid known, whole cents pass, and so does a price that others are quoting.
    """
    if not 0 < price < ONE:
        return False
    ranges = [(start, step) for start, step in market.terms.ticks if start <= price]
    if not ranges:
        return price % _CENT == 0 or price in market.bids or price in market.asks
    start, step = ranges[-1]
    return (price - start) % step == 0
