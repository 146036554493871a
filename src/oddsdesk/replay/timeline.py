"""Keeps a replay's clock and the actions that are scheduled on it."""

import heapq
from collections.abc import Callable
from itertools import count

from oddsdesk.model.time import Instant

NEVER: Instant = 2**62


class Timeline:
    __slots__ = ("_numbers", "_waiting", "due", "has_begun", "now")

    def __init__(self, now: Instant) -> None:
        self.now, self.due = now, NEVER
        self.has_begun = False
        """Whether the run has begun. Before that, an order for a past time meets no book."""
        self._waiting: list[tuple[Instant, int, Callable[[], object]]] = []
        self._numbers = count()

    def call_at(self, at: Instant, action: Callable[[], object]) -> None:
        """Schedule an action, to run after that millisecond's rows and earlier actions for it."""
        at = max(at, self.now) if self.has_begun else at
        heapq.heappush(self._waiting, (at, next(self._numbers), action))
        self.due = self._waiting[0][0]

    def run_before(self, at: Instant) -> None:
        while self.due < at:
            self.now, _, action = heapq.heappop(self._waiting)
            self.due = self._waiting[0][0] if self._waiting else NEVER
            action()
