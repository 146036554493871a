"""Defines games as the venues list them, and the operator's manual overrides of links."""

from typing import Literal, NamedTuple

from oddsdesk.model.amounts import Micros
from oddsdesk.model.contracts import Listed, Venue
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.time import Instant

Sides = tuple[str, str]
Verdict = Literal["same", "inverse", "different"]
"""A manual override's decision on how two events or markets relate.

Between events, `inverse` means that one's home side is the other's away side.
"""


class Matchup(NamedTuple):
    """The teams and start of the game that a venue's event is about, as the venue names them."""

    event_id: str
    venue: Venue
    code: str
    """The venue's name for the league."""
    game_key: str
    """A key shared by all of the venue's events on this game."""
    first: str
    second: str
    starts_at: Instant
    start_is_date_only: bool
    scheduled_at: Instant | None
    """The originally scheduled start, if the venue states it separately."""
    has_winner: bool
    has_draw: bool

    @property
    def sides(self) -> Sides:
        return self.first, self.second


class BestBidOffer(NamedTuple):
    """The best bid and offer for a contract's first outcome in one snapshot."""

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
