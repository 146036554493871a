"""Simulates fills from candles or trades, where no book was recorded. A doubt costs the order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from oddsdesk.model import tape
from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.tape import BID, TapeRow
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.model.trading import ContractTrade, Level, Point
from oddsdesk.replay.market import Market
from oddsdesk.replay.matching import Simulated
from oddsdesk.replay.orders import Fill, Liquidity, Money, Order
from oddsdesk.replay.timeline import Timeline

SPREAD = ONE // 100
"""How far a price that is not stated lies from one that is."""
SHARE_OF_VOLUME = 0.5
SIZE_WITH_NO_VOLUME = 500 * ONE
PERIODS_WAITED, WAIT_FOR_A_TRADE = 3, 15 * MINUTE
_LOT = ONE // 100


class Observed(NamedTuple):
    """What one period or one trade shows of the first outcome."""

    since: Instant
    at: Instant
    bid: Micros
    ask: Micros
    low: Micros | None
    high: Micros | None
    size: Micros
    """How much the run's orders may take in all."""
    trade: ContractTrade | None = None

    def rows(self, market: int) -> Iterator[TapeRow]:
        for kind, price in ((tape.SNAPSHOT_BID, self.bid), (tape.SNAPSHOT_ASK, self.ask)):
            if 0 < price < ONE:
                yield self.at, market, kind, price, self.size or _LOT
        yield self.at, market, tape.SNAPSHOT, 0, 0
        if trade := self.trade:
            yield self.at, market, tape.BUY if trade.taker_bought else tape.SELL, *trade[1:3]


def from_points(points: Sequence[Point], step: int) -> Iterator[Observed]:
    for at, price, _, high, low, bid, ask, volume in points:
        if bid is None and ask is None and price is not None and volume is None:
            bid, ask = price - SPREAD, price + SPREAD
        size = SIZE_WITH_NO_VOLUME if volume is None else _share(volume)
        if (bid or 0) < (ask or ONE):
            yield Observed(at - step, at, bid or 0, ask or ONE, low or price, high or price, size)


def from_trades(trades: Sequence[ContractTrade]) -> Iterator[Observed]:
    for trade in (each for each in trades if not each.is_block):
        at, price = trade.at, trade.price
        bid, ask = (price - SPREAD, price) if trade.taker_bought else (price, price + SPREAD)
        yield Observed(at, at, bid, ask, price, price, _share(trade.size), trade)


def _share(volume: Micros) -> Micros:
    return int(volume * SHARE_OF_VOLUME) // _LOT * _LOT


class Approximate(Simulated):
    """Fills an order only on a later observation than the one that the strategy had seen."""

    def __init__(
        self,
        timeline: Timeline,
        cash: Money,
        latency: int,
        observed: Mapping[str, Sequence[Observed]],
        *,
        whole_cents: bool,
    ) -> None:
        super().__init__(timeline, cash, latency, whole_cents=whole_cents)
        self._coming = {market_id: iter(its) for market_id, its in observed.items()}
        self._patience = defaultdict(lambda: WAIT_FOR_A_TRADE) | {
            market_id: max(PERIODS_WAITED * (its[0].at - its[0].since), WAIT_FOR_A_TRADE)
            for market_id, its in observed.items()
            if its
        }
        self._arrived_at: dict[Order, Instant] = {}
        self._is_queued: set[Order] = set()

    def traded(self, market: Market, side: int, price: Micros, size: Micros) -> None:
        """A trade is handled as the observation that comes just before it."""

    def changed(self, market: Market) -> None:
        seen, fills = next(self._coming[market.market_id]), list[Fill]()
        left, closes_at = seen.size, market.terms.closes_at
        if closes_at is not None and seen.since >= closes_at:
            self._close_all(market)
        for order in list(self.resting[market]) if left else ():
            if (offer := self._offer(order, seen)) and (size := min(left, order.left)):
                left -= size
                fills.append(self._fill(order, Level(offer[0], size), offer[1]))
            if order.time_in_force == "gtc":
                self._is_queued.add(order)
            else:
                self.close(order, "no_liquidity")
        self._report(market, fills)

    def _offer(self, order: Order, seen: Observed) -> tuple[Micros, Liquidity] | None:
        is_bid = order.book_side == BID
        if order not in self._is_queued:
            quoted = seen.ask if is_bid else seen.bid
            if 0 < quoted < ONE and order.reaches(quoted):
                # An order gains nothing from a price that has improved since it was sent.
                prices = order.converted(quoted), order.touch or order.converted(quoted)
                if order.side == "buy":
                    return min(max(prices), order.price), "taker"
                return max(min(prices), order.price), "taker"
        furthest = seen.low if is_bid else seen.high
        is_resting = order.time_in_force == "gtc" and self._arrived_at[order] <= seen.since
        if is_resting and furthest and order.reaches(furthest) and furthest != order.book_price:
            return order.price, "maker"
        return None

    def _arrive(self, order: Order) -> None:
        if fault := self.fault_of(order):
            self.close(order, fault)
            return
        self._arrived_at[order] = self.timeline.now
        self.rest(order)
        if order.time_in_force == "ioc":
            gives_up_at = self.timeline.now + self._patience[order.market.market_id]
            self.timeline.call_at(gives_up_at, lambda: self.close(order, "nothing_traded"))
