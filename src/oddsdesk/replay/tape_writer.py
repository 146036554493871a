"""Turns a feed's updates into tape rows. It keeps each book, so that a repeat adds nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from oddsdesk.model import tape
from oddsdesk.model.amounts import Micros
from oddsdesk.model.tape import GapReason, TapeMarket, TapeRow, TradingTerms
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import OrderBook
from oddsdesk.replay.market import Levels

LevelChange = tuple[int, Micros, Micros]
"""A side, a price and the new total there."""


@dataclass(slots=True)
class Pulse:
    """The time of the last in-sequence frame, which confirms every book in that sequence."""

    at: Instant = 0


@dataclass(slots=True, eq=False)
class BookState:
    """One market's current book while a tape is being written."""

    index: int
    about: TapeMarket
    terms: TradingTerms = field(default_factory=TradingTerms)
    sides: tuple[Levels, Levels] = field(default_factory=lambda: ({}, {}))
    is_known: bool = False
    gap: GapReason | None = None
    is_settled: bool = False
    confirmed_at: Instant = 0
    """When the feed last confirmed that this book is current."""
    pulse: Pulse = field(default_factory=Pulse)

    @property
    def known_until(self) -> Instant:
        """Return when the book was last known to be current.

        Silence proves nothing: a socket may be frozen, or its latest frame lost.
        """
        return max(self.confirmed_at, self.pulse.at)

    def matches(self, book: OrderBook) -> bool:
        return self.sides == (dict(book.bids), dict(book.asks))


class TapeWriter:
    def __init__(self) -> None:
        self.rows: list[TapeRow] = []
        self.book_states: list[BookState] = []
        self.now: Instant = 0
        self._by_id: dict[str, BookState] = {}

    def advance(self, at: Instant) -> Instant:
        """Move the tape's time forward and return it. A clock that steps back is ignored."""
        if at > self.now:
            self.now = at
        return self.now

    def book_state(self, about: TapeMarket) -> BookState:
        if about.market_id not in self._by_id:
            self.book_states.append(BookState(len(self.book_states), about))
            self._by_id[about.market_id] = self.book_states[-1]
        return self._by_id[about.market_id]

    def take_rows(self) -> list[TapeRow]:
        rows, self.rows = self.rows, []
        return rows

    def snapshot(self, book_state: BookState, book: OrderBook) -> None:
        """Write a whole book, or only its differences if the book was already known."""
        sides = dict(book.bids), dict(book.asks)
        if book_state.is_known:
            changes = [
                (side, price, new.get(price, 0))
                for side, new in enumerate(sides)
                for price in sorted({*book_state.sides[side], *new})
            ]
            self.change(book_state, changes)
        elif not book_state.is_settled:
            book_state.sides, book_state.is_known, book_state.gap = sides, True, None
            book_state.confirmed_at = self.now
            self._whole(book_state, tape.SNAPSHOT)

    def change(self, book_state: BookState, changes: Sequence[LevelChange]) -> None:
        """Write all of one frame's changes together, so that no reader sees half of them."""
        if not book_state.is_known:
            return
        now, rows, last = self.now, self.rows, None
        book_state.confirmed_at = now
        for side, price, total in changes:
            levels = book_state.sides[side]
            if levels.get(price, 0) == total:
                continue
            if total:
                levels[price] = total
            else:
                del levels[price]
            if last:
                rows.append((now, book_state.index, tape.BID_PART + last[0], last[1], last[2]))
            last = side, price, total
        if last:
            rows.append((now, book_state.index, *last))

    def trade(self, book_state: BookState, taker_bought: bool, price: Micros, size: Micros) -> None:
        if book_state.is_known:
            kind = tape.BUY if taker_bought else tape.SELL
            self.rows.append((self.now, book_state.index, kind, price, size))

    def gap(
        self, book_states: Iterable[BookState], reason: GapReason, since: Instant | None = None
    ) -> None:
        """Write a gap from when each book was last known to be current, or else from `since`."""
        for book_state in book_states:
            if book_state.is_known:
                last = book_state.known_until if since is None else since
                self.rows.append(self._gap_row(book_state, reason, min(last, self.now)))
                book_state.is_known, book_state.gap, book_state.sides = False, reason, ({}, {})

    def hiccup(self, book_states: Iterable[BookState], reason: GapReason) -> None:
        """Write a gap of no length, to show that trades were lost.

        It confirms no book, so a later gap may begin before it.
        """
        for book_state in book_states:
            if book_state.is_known:
                self.rows.append(self._gap_row(book_state, reason, self.now))
                self._whole(book_state, tape.SNAPSHOT)

    def settle(self, book_state: BookState, payout: Micros) -> None:
        if not book_state.is_settled:
            self.gap([book_state], "closed", self.now)
            self.rows.append((self.now, book_state.index, tape.SETTLED, payout, 0))
            book_state.is_settled = True

    def set_terms(self, book_state: BookState, terms: TradingTerms) -> None:
        if terms != book_state.terms:
            book_state.terms = terms
            self.rows += terms.rows(self.now, book_state.index) if book_state.is_known else []

    def checkpoint(self, book_state: BookState) -> None:
        if book_state.is_known:
            self._whole(book_state, tape.CHECKPOINT)

    def _gap_row(self, book_state: BookState, reason: GapReason, since: Instant) -> TapeRow:
        return self.now, book_state.index, tape.GAP, tape.REASONS.index(reason), since

    def _whole(self, book_state: BookState, kind: int) -> None:
        self.rows += whole_book(
            self.now, book_state.index, book_state.terms, book_state.sides, kind
        )


def whole_book(
    at: Instant,
    index: int,
    terms: TradingTerms,
    sides: Sequence[Levels],
    kind: int,
    sampled_at: Instant = 0,
) -> list[TapeRow]:
    """Return the rows of a whole book and its terms, from which a reader can begin."""
    levels = [
        (at, index, tape.SNAPSHOT_BID + side, price, size)
        for side, its in enumerate(sides)
        for price, size in sorted(its.items())
    ]
    return [*terms.rows(at, index), *levels, (at, index, kind, 0, sampled_at)]
