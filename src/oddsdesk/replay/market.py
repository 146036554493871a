"""Holds one market's terms and order book during a replay, less what our own orders took."""

from collections.abc import Container

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.contracts import YES_NO
from oddsdesk.model.names import fold
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import ASK, BID, GapReason, TradingTerms, venue_of

Levels = dict[Micros, Micros]

NO_BID, NO_ASK = 0, ONE
EVERY_PRICE = range(ONE + 1)


class Market:
    __slots__ = (
        "asks",
        "best_ask",
        "best_bid",
        "bids",
        "book",
        "books",
        "gap",
        "is_known",
        "is_traded",
        "market_id",
        "needs_care",
        "outcomes",
        "payout",
        "sampled_at",
        "sides",
        "slug",
        "staged",
        "taken",
        "terms",
        "touched",
        "venue",
    )

    def __init__(
        self,
        market_id: str,
        outcomes: tuple[str, str] = YES_NO,
        terms: TradingTerms | None = None,
        slug: str | None = None,
    ) -> None:
        self.market_id, self.venue, self.outcomes = market_id, venue_of(market_id), outcomes
        self.terms, self.slug = terms or TradingTerms(), slug
        self.bids: Levels = {}
        self.asks: Levels = {}
        self.sides = self.bids, self.asks
        self.taken: tuple[Levels, Levels] = {}, {}
        self.staged: tuple[Levels, Levels] = {}, {}
        """The levels of a snapshot that has not ended yet."""
        self.best_bid, self.best_ask = NO_BID, NO_ASK
        self.is_known = self.is_traded = False
        self.touched: set[Micros] = set()
        """Prices at which our orders have taken or may be resting."""
        self.needs_care: Container[Micros] = EVERY_PRICE
        """The prices whose changes take the slow path.

        They are those in `touched`, or all while the book is unknown or in mid-frame.
        """
        self.sampled_at = 0
        """When the book was taken, if it is only a sample."""
        self.gap: GapReason | None = None
        self.payout: Micros | None = None
        self.books = Book(self, 0), Book(self, 1)
        self.book = self.books[0]

    def outcome_named(self, name: str | None) -> int:
        names = [fold(each) for each in self.outcomes]
        if name is None or fold(name) in names:
            return 0 if name is None else names.index(fold(name))
        raise Refusal(
            "invalid_argument",
            f"{self.market_id} has no such outcome. Name one of these.",
            alternatives=[{"outcome": each} for each in self.outcomes],
        )

    def set_level(self, side: int, price: Micros, total: Micros) -> None:
        """Set a level's size, less what we took from it. Only a rise is new liquidity."""
        if price in (taken := self.taken[side]):
            taken[price] = min(taken[price], total)
            total -= taken[price]
            if not taken[price]:
                del taken[price]
        self._store(side, price, total)

    def take(self, side: int, price: Micros, size: Micros) -> None:
        self.touched.add(price)
        self.taken[side][price] = self.taken[side].get(price, 0) + size
        self._store(side, price, self.sides[side][price] - size)
        self.quote()

    def end_snapshot(self) -> None:
        for side in (BID, ASK):
            staged = self.staged[side]
            for price in {*self.sides[side], *self.taken[side], *staged}:
                self.set_level(side, price, staged.get(price, 0))
            staged.clear()
        self.is_known, self.gap = True, None
        self.end_frame()

    def end_frame(self) -> None:
        self.needs_care = self.touched
        self.quote()

    def lose_book(self, reason: GapReason) -> None:
        self.is_known, self.needs_care, self.gap = False, EVERY_PRICE, reason
        self.quote()

    def quote(self) -> None:
        """Update both outcomes' best bid and ask, which are read more often than they change."""
        first, second = self.books
        if self.is_known and self.best_bid != NO_BID:
            first.bid, second.ask = self.best_bid / ONE, (ONE - self.best_bid) / ONE
        else:
            first.bid = second.ask = None
        if self.is_known and self.best_ask != NO_ASK:
            first.ask, second.bid = self.best_ask / ONE, (ONE - self.best_ask) / ONE
        else:
            first.ask = second.bid = None

    def best_first(self, side: int) -> list[tuple[Micros, Micros]]:
        return sorted(self.sides[side].items(), reverse=side == BID)

    def _store(self, side: int, price: Micros, size: Micros) -> None:
        if size:
            self.sides[side][price] = size
            if side == BID and price > self.best_bid:
                self.best_bid = price
            elif side == ASK and price < self.best_ask:
                self.best_ask = price
        elif self.sides[side].pop(price, 0):
            if side == BID and price == self.best_bid:
                self.best_bid = max(self.bids, default=NO_BID)
            elif side == ASK and price == self.best_ask:
                self.best_ask = min(self.asks, default=NO_ASK)


class Book:
    """One outcome's book as a strategy sees it, in dollars and contracts. It changes in place."""

    __slots__ = ("_is_second", "_market", "ask", "bid", "market_id")

    def __init__(self, market: Market, outcome: int) -> None:
        self._market, self._is_second, self.market_id = market, outcome, market.market_id
        self.bid: float | None = None
        """The best bid, or None if nobody bids or the tape has a gap."""
        self.ask: float | None = None

    @property
    def outcome(self) -> str:
        return self._market.outcomes[self._is_second]

    def of(self, outcome: str | None) -> "Book":
        """Return the same market's book for the named outcome."""
        return self._market.books[self._market.outcome_named(outcome)]

    @property
    def bids(self) -> list[tuple[float, float]]:
        """Return the bids as pairs of price and size, best first."""
        return self._levels(BID)

    @property
    def asks(self) -> list[tuple[float, float]]:
        return self._levels(ASK)

    def _levels(self, side: int) -> list[tuple[float, float]]:
        levels = self._market.best_first(side ^ self._is_second) if self._market.is_known else []
        return [((ONE - at if self._is_second else at) / ONE, size / ONE) for at, size in levels]
