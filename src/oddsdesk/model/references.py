"""Defines references to a venue's markets and events, as people type or paste them."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from oddsdesk.model.venues import Venue


class MarketReference(NamedTuple):
    venue: Venue
    key: str
    is_event: bool = False
    """Whether the key is known to name an event. If not, it may name an event or a market."""

    @property
    def market_id(self) -> str:
        return f"{self.venue}:{self.key}"


ReferenceReader = Callable[[str], Sequence[MarketReference]]
"""Returns what a typed id, ticker, slug or address may name."""


class KeyFit(IntEnum):
    """How likely a key typed without a venue is to be one venue's. `SURE` excludes the rest."""

    POSSIBLE = 0
    LIKELY = 1
    SURE = 2
    UNMISTAKABLE = 3
    """The key is surely this venue's, and could not be a search word either."""


class PageAddress(NamedTuple):
    """The parts of a pasted address. The names in `query` are in lower case."""

    path: Sequence[str]
    query: Mapping[str, str]
    fragment: str
