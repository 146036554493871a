"""Defines `Strategy`. Prices are in dollars, sizes in contracts, times in Unix milliseconds."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from oddsdesk.model.amounts import ONE, float_micros
from oddsdesk.model.references import ReferenceReader
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import PhraseHeard
from oddsdesk.model.time import Instant, parse_instant
from oddsdesk.model.trading import Level
from oddsdesk.replay.exchange import Exchange
from oddsdesk.replay.market import Book, Market
from oddsdesk.replay.orders import DOLLAR, Fill, Side, TimeInForce

MAX_SIZE = 10**9


class Trade(NamedTuple):
    """A trade by other people, in terms of the market's first outcome."""

    at: Instant
    market_id: str
    price: float
    size: float
    taker_side: Side


class Settlement(NamedTuple):
    at: Instant
    market_id: str
    payout: float
    """The dollars paid for one contract of the first outcome."""
    received: float


class Strategy:
    """The base class of a trading strategy.

    Override the `on_` methods that you need. An `outcome` left out is the market's first.
    """

    markets: Sequence[str] = ()
    """The markets to run on, where the command names none."""
    phrases: Sequence[str] = ()
    """Phrases to hear of, beside those that the markets themselves are about."""

    __exchange: Exchange
    __markets: Mapping[str, Market]

    def on_start(self) -> None:
        """Called once, before the first event."""

    def on_book(self, book: Book) -> None:
        """Called after each change of a book."""

    def on_trade(self, trade: Trade) -> None:
        """Called when other people trade."""

    def on_phrase(self, phrase: PhraseHeard) -> None:
        """Called each time that a phrase is said."""

    def on_fill(self, fill: Fill) -> None:
        """Called when one of this strategy's orders trades."""

    def on_settlement(self, settlement: Settlement) -> None:
        """Called when a market pays out."""

    def buy(
        self,
        market_id: str,
        *,
        size: float,
        price: float,
        outcome: str | None = None,
        time_in_force: TimeInForce = "ioc",
    ) -> int:
        """Send an order to buy at `price` or better, and return its id."""
        return self.__send("buy", market_id, size, price, outcome, time_in_force)

    def sell(
        self,
        market_id: str,
        *,
        size: float,
        price: float,
        outcome: str | None = None,
        time_in_force: TimeInForce = "ioc",
    ) -> int:
        """Send an order to sell what is held, and return its id.

        To bet against an outcome, buy the other.
        """
        return self.__send("sell", market_id, size, price, outcome, time_in_force)

    def cancel(self, order_id: int) -> None:
        """Cancel an order. That has the same latency as sending one, and it can fill meanwhile."""
        if order := self.__exchange.open_orders.get(order_id):
            self.__exchange.cancel(order)

    def call_at(self, time: Instant | str, action: Callable[[], object]) -> None:
        at = parse_instant(time) if isinstance(time, str) else round(time)
        self.__exchange.timeline.call_at(at, action)

    @cached_property  # A subclass may have an attribute of this name.
    def market_ids(self) -> list[str]:
        """Return the ids of this run's markets, as for a whole event or series."""
        return list(self.__markets)

    @property
    def now(self) -> Instant:
        return self.__exchange.timeline.now

    @property
    def cash(self) -> float:
        """Return the cash in dollars, less what resting orders have set aside."""
        return (self.__exchange.account.cash - self.__exchange.reserved) / DOLLAR

    def book(self, market_id: str) -> Book:
        return self.__market(market_id).book

    def position(self, market_id: str, outcome: str | None = None) -> float:
        market = self.__market(market_id)
        return self.__exchange.account.held(market, market.outcome_named(outcome)) / ONE

    def open_orders(self, market_id: str | None = None) -> list[int]:
        """Return the ids of the orders that are resting or on their way."""
        market = None if market_id is None else self.__market(market_id)
        orders = self.__exchange.open_orders.values()
        return [order.order_id for order in orders if market in (None, order.market)]

    def _listens(self) -> bool:
        return type(self).on_phrase is not Strategy.on_phrase

    def _attach(
        self, exchange: Exchange, markets: Mapping[str, Market], references_in: ReferenceReader
    ) -> None:
        self.__exchange, self.__markets, self.__references_in = exchange, markets, references_in

    def __market(self, market_id: str) -> Market:
        if market := self.__markets.get(market_id):
            return market
        keys = {named.key for named in self.__references_in(market_id)}
        for market in self.__markets.values():
            if market.slug in keys or market.market_id.partition(":")[2] in keys:
                return market
        raise Refusal(
            "invalid_argument",
            f"{market_id[:100]} is not among the markets of this run.",
            alternatives=[{"market_id": each} for each in self.__markets],
        )

    def __send(
        self,
        side: Side,
        market_id: str,
        size: float,
        price: float,
        outcome: str | None,
        time_in_force: TimeInForce,
    ) -> int:
        if not (0 < price < 1 and 0 < size <= MAX_SIZE):
            raise ValueError("a price is in dollars between 0 and 1, and a size is above 0")
        if time_in_force not in get_args(TimeInForce):
            raise ValueError("time_in_force is 'ioc' or 'gtc'")
        # A size that rounded to nothing would count as filled, and so go unexplained.
        market, level = (
            self.__market(market_id),
            Level(float_micros(price), float_micros(size) or 1),
        )
        index = market.outcome_named(outcome)
        return self.__exchange.send(market, index, side, level, time_in_force).order_id
