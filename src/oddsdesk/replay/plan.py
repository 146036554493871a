"""Runs a list of orders and rules as a strategy."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from oddsdesk.model.tape import PhraseHeard
from oddsdesk.model.time import HOUR, Instant
from oddsdesk.replay.market import Book
from oddsdesk.replay.orders import Side, TimeInForce
from oddsdesk.replay.strategy import Strategy


class PlannedOrder(NamedTuple):
    """An order with one trigger. It is sent once."""

    market_id: str
    outcome: str | None
    side: Side
    price: float
    size: float
    time_in_force: TimeInForce
    at: Instant | None = None
    phrase: str | None = None
    price_below: float | None = None
    price_above: float | None = None
    """Both price triggers are inclusive. A buy is compared with the ask, and a sale with the bid.
    """
    move: float | None = None
    """A rise of the midpoint, or a fall if negative, from its extreme in the last `within`."""
    within: int = HOUR


class OrderPlan(Strategy):
    def __init__(self, steps: Sequence[PlannedOrder]) -> None:
        self.steps, self.unsent = steps, dict(enumerate(steps))
        self.phrases = list(dict.fromkeys(step.phrase for step in steps if step.phrase))
        self._watching: dict[str, dict[int, Book]] = {}
        self._extremes: defaultdict[int, deque[tuple[float, Instant]]] = defaultdict(deque)

    def on_start(self) -> None:
        for number, step in enumerate(self.steps):
            book = self.book(step.market_id).of(step.outcome)
            if step.at is not None:
                self.call_at(step.at, partial(self._send, number))
            elif step.phrase is None:
                self._watching.setdefault(book.market_id, {})[number] = book

    def on_book(self, book: Book) -> None:
        if not (watching := self._watching.get(book.market_id)):
            return
        for number in [n for n, its in watching.items() if self._is_due(n, its)]:
            del watching[number]
            self._send(number)

    def on_phrase(self, phrase: PhraseHeard) -> None:
        for number, step in list(self.unsent.items()):
            if phrase.met and phrase.market_id is None and step.phrase == phrase.phrase:
                self._send(number)

    def _is_due(self, number: int, book: Book) -> bool:
        step = self.steps[number]
        if step.move is None:
            return _is_reached(step, book)
        if book.bid is None or book.ask is None:
            return False
        # Each entry is a midpoint and when it was seen. A fall is a rise of their negatives.
        middle, lows = (book.bid + book.ask) / (2 if step.move > 0 else -2), self._extremes[number]
        while lows and lows[0][1] < self.now - step.within:
            lows.popleft()
        while lows and lows[-1][0] >= middle:
            lows.pop()
        lows.append((middle, self.now))
        return middle - lows[0][0] >= abs(step.move) - 1e-9

    def _listens(self) -> bool:
        return bool(self.phrases)

    def _send(self, number: int) -> None:
        step = self.unsent.pop(number)
        (self.buy if step.side == "buy" else self.sell)(
            step.market_id,
            size=step.size,
            price=step.price,
            outcome=step.outcome,
            time_in_force=step.time_in_force,
        )


def _is_reached(step: PlannedOrder, book: Book) -> bool:
    if (price := book.ask if step.side == "buy" else book.bid) is None:
        return False
    if step.price_below is not None:
        return price <= step.price_below
    return step.price_above is not None and price >= step.price_above
