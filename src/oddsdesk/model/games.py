"""Games as the venues list them, and what the operator has said about links."""

from typing import Literal, NamedTuple

from oddsdesk.model.amounts import Micros
from oddsdesk.model.contracts import Listed, Venue
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import Instant

Sides = tuple[str, str]
Verdict = Literal["same", "inverse", "different"]
"""Between events, `inverse` means that one's home side is the other's away side."""


class Matchup(NamedTuple):
    """The game that a venue's event is about, in the venue's own words."""

    event_id: str
    venue: Venue
    code: str
    """The venue's name for the league."""
    game_key: str
    """Shared by the venue's events on this game."""
    first: str
    second: str
    starts_at: Instant
    start_is_date_only: bool
    scheduled_at: Instant | None
    """The start as it was first listed, where that is known apart."""
    has_winner: bool
    has_draw: bool

    @property
    def sides(self) -> Sides:
        return self.first, self.second


class BestBidOffer(NamedTuple):
    """The best prices of a contract's first outcome at one snapshot."""

    bid: Micros | None
    ask: Micros | None
    bid_size: Micros | None
    ask_size: Micros | None
    evidence: Evidence


def best_prices_of(listed: Listed) -> BestBidOffer:
    contract = listed.contract
    return BestBidOffer(
        contract.bid, contract.ask, contract.bid_size, contract.ask_size, listed.evidence
    )


class ManualOverride(NamedTuple):
    kind: str
    one: str
    other: str
    verdict: Verdict
    at: Instant
