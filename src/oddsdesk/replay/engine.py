"""Plays a tape's rows to a strategy. A replay, a paper run and a live run all go through here."""

from collections.abc import Iterable, Sequence
from functools import partial

from oddsdesk.model import tape
from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.references import ReferenceReader
from oddsdesk.model.tape import PhraseHeard, TapeRow
from oddsdesk.model.time import Instant
from oddsdesk.replay.exchange import Exchange
from oddsdesk.replay.market import EVERY_PRICE, NO_ASK, NO_BID, Market
from oddsdesk.replay.orders import DOLLAR
from oddsdesk.replay.strategy import Settlement, Strategy, Trade


class Engine:
    def __init__(
        self,
        markets: Sequence[Market],
        strategy: Strategy,
        exchange: Exchange,
        phrases: Iterable[PhraseHeard] = (),
        *,
        references_in: ReferenceReader,
    ) -> None:
        """Start the strategy. A tape row names its market by its place in `markets`."""
        self.markets, self.strategy, self.exchange = markets, strategy, exchange
        self.timeline = exchange.timeline
        strategy._attach(exchange, {market.market_id: market for market in markets}, references_in)
        exchange.on_fill = strategy.on_fill
        strategy.on_start()
        self.hear(phrases)
        self.timeline.has_begun = True

    def hear(self, phrases: Iterable[PhraseHeard]) -> None:
        for phrase in phrases:
            self.timeline.call_at(phrase.at, partial(self.strategy.on_phrase, phrase))

    def play(self, rows: Iterable[TapeRow]) -> None:
        """Play rows to the strategy. The usual case of `Market.set_level` is inlined for speed."""
        markets, timeline, on_book = self.markets, self.timeline, self.strategy.on_book
        for at, index, kind, price, size in rows:
            if at > timeline.due:
                timeline.run_before(at)
            timeline.now = at
            market = markets[index]
            if kind > 1 or price in market.needs_care:
                self._take(market, kind, price, size)
                continue
            if size:
                market.sides[kind][price] = size
                if price < market.best_ask if kind else price > market.best_bid:
                    self._new_best(market, kind, price)
            elif market.sides[kind].pop(price, 0):
                if kind and price == market.best_ask:
                    self._new_best(market, kind, min(market.asks, default=NO_ASK))
                elif not kind and price == market.best_bid:
                    self._new_best(market, kind, max(market.bids, default=NO_BID))
            on_book(market.book)

    def advance(self, to: Instant) -> None:
        """Move the clock to `to`, once every earlier row has been played."""
        self.timeline.run_before(to)
        self.timeline.now = max(self.timeline.now, to)

    def finish(self, end: Instant) -> None:
        self.timeline.run_before(end + 1)
        exchange = self.exchange
        for order in list(exchange.open_orders.values()):
            has_arrived = order in exchange.resting[order.market]
            exchange.close(order, "still_resting" if has_arrived else "after_end")

    def _take(self, market: Market, kind: int, price: Micros, size: Micros) -> None:
        if market.payout is not None:
            return
        if kind <= tape.ASK_PART:
            self._level(market, kind, price, size)
        elif kind <= tape.SELL:
            self._trade(market, kind, price, size)
        elif kind <= tape.SNAPSHOT_ASK:
            market.staged[kind & 1][price] = size
        elif kind <= tape.CHECKPOINT:
            market.sampled_at = size
            self._snapshot(market, is_news=kind == tape.SNAPSHOT or not market.is_known)
        elif kind == tape.GAP:
            market.lose_book(tape.REASONS[price])
            self.exchange.lost_book(market)
        elif kind == tape.SETTLED:
            self._settle(market, price)
        else:
            market.terms = market.terms.after(market.venue, kind, price, size)

    def _level(self, market: Market, kind: int, price: Micros, size: Micros) -> None:
        if not market.is_known:
            return
        market.set_level(kind & 1, price, size)
        if kind > tape.ASK:
            market.needs_care = EVERY_PRICE
            return
        market.end_frame()
        self.exchange.changed(market)
        self.strategy.on_book(market.book)

    def _new_best(self, market: Market, side: int, price: Micros) -> None:
        if side:
            market.best_ask = price
        else:
            market.best_bid = price
        market.quote()
        if market.is_traded:
            self.exchange.account.mark(market, self.timeline.now)

    def _snapshot(self, market: Market, *, is_news: bool) -> None:
        market.end_snapshot()
        if is_news:
            self.exchange.changed(market)
            self.strategy.on_book(market.book)

    def _trade(self, market: Market, kind: int, price: Micros, size: Micros) -> None:
        if not market.is_known:
            return
        is_buy = kind == tape.BUY
        self.exchange.traded(market, tape.ASK if is_buy else tape.BID, price, size)
        self.strategy.on_trade(
            Trade(
                at=self.timeline.now,
                market_id=market.market_id,
                price=price / ONE,
                size=size / ONE,
                taker_side="buy" if is_buy else "sell",
            )
        )

    def _settle(self, market: Market, payout: Micros) -> None:
        market.lose_book("closed")
        self.exchange.lost_book(market)
        market.payout, at = payout, self.timeline.now
        received = self.exchange.account.settle(market, payout, at) / DOLLAR
        self.strategy.on_settlement(Settlement(at, market.market_id, payout / ONE, received))
