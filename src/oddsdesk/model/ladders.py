"""Defines a ladder: the markets that ask one question at different strikes or dates."""

from decimal import Decimal
from itertools import pairwise, starmap
from typing import Literal, NamedTuple

LadderKind = Literal["ranges", "above", "below", "by_date"]


class Rung(NamedTuple):
    """A market with the values on which it pays. An open end is None, and a day is its ordinal."""

    market_id: str
    low: Decimal | None
    high: Decimal | None
    is_strict: bool = False
    """Whether its one stated end does not pay."""


class Ladder(NamedTuple):
    kind: LadderKind
    unit: str
    rungs: list[Rung]
    """In the order of their strikes or dates."""
    is_count: bool = False

    @property
    def hardest_first(self) -> list[str]:
        """Return the markets so that each implies all later ones. Ranges imply nothing."""
        ids = [rung.market_id for rung in self.rungs]
        return [] if self.kind == "ranges" else ids[::-1] if self.kind == "above" else ids

    @property
    def covers_every_value(self) -> bool:
        """Whether these are ranges that leave no value out, to the places that they state."""
        first, last = self.rungs[0], self.rungs[-1]
        is_open_ended = first.low is None or (first.low == 0 and not self.unit)
        adjacent = all(starmap(_touch, pairwise(self.rungs)))
        return self.kind == "ranges" and is_open_ended and last.high is None and adjacent


def _touch(one: Rung, other: Rung) -> bool:
    high, low = one.high, other.low
    if high is None or low is None or (one.is_strict and other.is_strict):
        return False
    places = min(int(each.as_tuple().exponent) for each in (high, low))
    return low - high <= Decimal(10) ** min(places, 0)


class Dependencies(NamedTuple):
    """How the results of an event's markets are tied to each other."""

    ladders: list[list[str]]
    """Lists of markets in which each implies all later ones."""
    is_exclusive: bool
    is_exhaustive: bool
