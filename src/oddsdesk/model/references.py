"""A name that a person gave for a venue's market or event."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from oddsdesk.model.venues import Venue


class MarketReference(NamedTuple):
    venue: Venue
    key: str
    is_event: bool = False
    """It is known to name an event. Otherwise it may name either."""

    @property
    def market_id(self) -> str:
        return f"{self.venue}:{self.key}"


ReferenceReader = Callable[[str], Sequence[MarketReference]]
"""Returns what a typed id, ticker, slug or address may name."""


class KeyFit(IntEnum):
    """How well a key that was typed without its venue fits one. A sure fit excludes the rest."""

    POSSIBLE = 0
    LIKELY = 1
    SURE = 2
    UNMISTAKABLE = 3
    """It could not be a word to search for, either."""


class PageAddress(NamedTuple):
    """The parts of a pasted address. The names in `query` are in lower case."""

    path: Sequence[str]
    query: Mapping[str, str]
    fragment: str
