"""Tracks cash, positions and their value in exact integers."""

from dataclasses import dataclass, field

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.time import Instant
from oddsdesk.replay.market import Market
from oddsdesk.replay.orders import Money, Order

_MOST_POINTS = 100


@dataclass(slots=True)
class Position:
    """The holding in one market. Each list has one entry for each outcome."""

    sizes: list[Micros] = field(default_factory=lambda: [0, 0])
    costs: list[Money] = field(default_factory=lambda: [0, 0])
    marks: tuple[Micros, Micros] = (0, 0)
    """Each outcome's last known best bid, at which the position is valued."""
    value: Money = 0


class Account:
    def __init__(self, cash: Money) -> None:
        self.opening_cash = self.cash = self.equity = self._peak = cash
        self.fees = self.realised = self.drawdown = self._value = 0
        self.holdings: dict[Market, Position] = {}
        self.curve: list[tuple[Instant, Money]] = []
        """The last equity of each period. Periods double in length as the run goes on."""
        self._period = 1

    def held(self, market: Market, outcome: int) -> Micros:
        return self.holdings[market].sizes[outcome] if market in self.holdings else 0

    def trade(self, order: Order, price: Micros, size: Micros, fee: Money) -> None:
        holding, outcome = self.holdings.setdefault(order.market, Position()), order.outcome
        amount = price * size
        if order.side == "buy":
            self.cash -= amount
            holding.costs[outcome] += amount
            holding.sizes[outcome] += size
        else:
            cost = holding.costs[outcome] * size // holding.sizes[outcome]
            self.cash += amount
            self.realised += amount - cost
            holding.costs[outcome] -= cost
            holding.sizes[outcome] -= size
        self.cash -= fee
        self.fees += fee

    def settle(self, market: Market, payout: Micros, at: Instant) -> Money:
        if (holding := self.holdings.pop(market, None)) is None:
            return 0
        amount = holding.sizes[0] * payout + holding.sizes[1] * (ONE - payout)
        self.cash += amount
        self.realised += amount - sum(holding.costs)
        self._value -= holding.value
        self._note(at)
        return amount

    def mark(self, market: Market, at: Instant) -> None:
        if (holding := self.holdings.get(market)) is None:
            return
        if market.is_known and market.best_bid < market.best_ask:
            holding.marks = market.best_bid, ONE - market.best_ask
        value = holding.sizes[0] * holding.marks[0] + holding.sizes[1] * holding.marks[1]
        self._value += value - holding.value
        holding.value = value
        if self.cash + self._value != self.equity:
            self._note(at)

    def _note(self, at: Instant) -> None:
        self.equity = self.cash + self._value
        self._peak = max(self._peak, self.equity)
        self.drawdown = max(self.drawdown, self._peak - self.equity)
        if self.curve and self.curve[-1][0] // self._period == at // self._period:
            self.curve.pop()
        self.curve.append((at, self.equity))
        while len(self.curve) > _MOST_POINTS:
            self._period *= 2
            self.curve = list({point[0] // self._period: point for point in self.curve}.values())
