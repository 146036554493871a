"""The demo's made-up markets. A venue's own `demo` module states them as its responses would."""

from collections.abc import Iterator
from typing import Protocol, cast

from oddsdesk.model.time import Instant
from oddsdesk.model.venues import Venue
from oddsdesk.venues.registry import modules_named

LEAGUE_CODE = "demo"
BRIDGE_QUESTION = "Will the Harbour City bridge reopen within 30 days?"
BRIDGE_RULES = "Made up. It resolves to Yes if the bridge is open to traffic by the close."
OVERTIME_RULE = "Made up. The final score counts, including overtime."


class VenueDemo(Protocol):
    def bridge(self, now: Instant, closes_at: str) -> Iterator[object]:
        """Yield the responses about the question that every venue lists."""

    def game(self, starts_at: Instant) -> object:
        """Return a listing of the Ridgeway Foxes' game at the Harbour City Gulls."""


class TapeDemo(Protocol):
    """A settled market and a recording of its last hour, which one venue's demo supplies."""

    FOG_TICKER: str

    def fog_listing(self, start: Instant) -> object: ...
    def fog_frames(self) -> Iterator[tuple[int, object]]: ...


def demos() -> dict[Venue, VenueDemo]:
    return cast(dict[Venue, VenueDemo], modules_named("demo"))


def tape_demo() -> TapeDemo:
    return next(cast(TapeDemo, demo) for demo in demos().values() if hasattr(demo, "fog_frames"))
