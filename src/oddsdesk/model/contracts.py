"""What prediction venues list: series, events and their binary contracts.

Prices and payouts are those of a contract's first outcome. The second's are their complements.
"""

from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.amounts import Micros
from oddsdesk.model.events import EventStatus
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Code
from oddsdesk.model.time import Instant
from oddsdesk.model.venues import VENUES as VENUES
from oddsdesk.model.venues import Venue as Venue

ContractStatus = Literal["open", "paused", "unopened", "unknown", "closed", "settled"]
YES_NO = ("Yes", "No")


class FeeSchedule(Struct, frozen=True):
    """A taker pays size x rate x (price x (1 - price)) ^ exponent, rounded as the venue does."""

    venue: Venue
    rate: Decimal
    exponent: Decimal = Decimal(1)
    maker_share: Decimal = Decimal(0)


class FeeChange(NamedTuple):
    """A change that a venue has announced to the fee of a series, or to an event's override."""

    of: Literal["series", "event"]
    key: str
    at: Instant
    fee_type: str | None
    fee_multiplier: Decimal | None


class AnnouncedFees(Struct, omit_defaults=True):
    """A venue's fee changes as they were last read, each with the first capture that had it."""

    asked_at: Instant = 0
    changes: list[tuple[FeeChange, Evidence]] = []
    failure: tuple[Code, str] | None = None
    """Why the last reading failed, in which case the changes are from an earlier one."""


class Series(Struct, omit_defaults=True, gc=False):
    """A template for a venue's events, which sets their fees."""

    key: str
    title: str
    category: str | None = None
    tags: tuple[str, ...] = ()
    fee_type: str | None = None
    fee_multiplier: Decimal | None = None
    terms_url: str | None = None
    settlement_sources: tuple[str, ...] = ()


class VenueEvent(Struct, omit_defaults=True, gc=False):
    event_id: str
    venue: Venue
    key: str
    slug: str
    title: str
    subtitle: str | None = None
    series: str | None = None
    category: str | None = None
    tags: tuple[str, ...] = ()
    sport: str | None = None
    starts_at: Instant | None = None
    game_key: str | None = None
    """Shared by the venue's events on one game."""
    exclusive: bool | None = None
    fee_type: str | None = None
    fee_multiplier: Decimal | None = None
    is_implied: bool = False
    """Known only from a market that names it."""
    markets_listed: int | None = None
    """How many markets the event's last listing nested, if it had them."""


class TickRange(NamedTuple):
    start: Micros
    end: Micros
    step: Micros


class Terms(Struct, omit_defaults=True, gc=False):
    """The bulky part of a listing, which a search does not read."""

    rules: str = ""
    venue_status: str | None = None
    opens_at: Instant | None = None
    starts_at: Instant | None = None
    settled_at: Instant | None = None
    ticks: tuple[TickRange, ...] = ()
    min_size: Micros | None = None
    strike: dict[str, str] = {}
    """What the venue states in fields, in its own words: a threshold, a line, a phrase, a team."""
    legs: tuple[tuple[str, str], ...] = ()
    """A combo's markets, each with its side."""
    fee: FeeSchedule | None = None
    fee_waived_until: Instant | None = None
    settlement_source: str | None = None


class Contract(Struct, omit_defaults=True, gc=False):
    market_id: str
    venue: Venue
    status: ContractStatus
    event_id: str | None = None
    slug: str | None = None
    title: str | None = None
    label: str | None = None
    outcomes: tuple[str, str] = YES_NO
    assets: tuple[str, ...] = ()
    """The id of each outcome, at a venue where each has a book of its own."""
    closes_at: Instant | None = None
    bid: Micros | None = None
    ask: Micros | None = None
    bid_size: Micros | None = None
    ask_size: Micros | None = None
    last_price: Micros | None = None
    payout: Micros | None = None
    volume: Micros | None = None
    volume_24h: Micros | None = None
    open_interest: Micros | None = None
    is_combo: bool = False
    expected_at: Instant | None = None
    """When a result is expected, where that is known apart from the close."""
    change_24h: Micros | None = None

    @property
    def ends_at(self) -> Instant | None:
        return self.expected_at or self.closes_at

    @property
    def key(self) -> str:
        return self.market_id.partition(":")[2]

    @property
    def has_ended(self) -> bool:
        return self.status in ("closed", "settled")


class Listed(NamedTuple):
    """A contract as it was last seen."""

    contract: Contract
    event: VenueEvent | None
    evidence: Evidence

    @property
    def title(self) -> str:
        return self.contract.title or (self.event.title if self.event else self.contract.key)


class Listings(Struct, omit_defaults=True, gc=False):
    """A part of one capture's catalogue, small enough for one transaction."""

    series: list[Series] = []
    events: list[VenueEvent] = []
    contracts: list[tuple[Contract, Terms]] = []
    resolved: list[str] = []
    """Markets whose result the capture states apart from their listing."""


class ListedEvent(NamedTuple):
    event: VenueEvent
    evidence: Evidence
    status: EventStatus
    closes_at: Instant | None
    market_count: int


class ContractFilters(NamedTuple):
    venue: Venue | None = None
    status: ContractStatus | None = None
    category: str | None = None
    event_id: str | None = None
    closes_after: Instant | None = None
    closes_before: Instant | None = None
    ends_after: Instant | None = None
    ends_before: Instant | None = None
    min_volume: Micros | None = None
    combos: bool = False
    market_id: str | None = None
    within_events: tuple[str, ...] = ()
    """Where any are given, a market must belong to one of them."""
    within_venues: tuple[Venue, ...] = ()
    """The same for venues. The search sets it from `venue` and the caller's grants."""


Sort = Literal["relevance", "volume", "closes_at", "change_24h", "volume_24h", "newest", "ends_at"]


class CataloguePass(Struct, omit_defaults=True):
    """One walk over a venue's lists, which any process can take up where it stopped."""

    began_at: Instant
    since: Instant
    """What ended or changed before this is not asked for."""
    is_full: bool
    is_broad: bool = False
    """Whether it reads far down the lists of busy markets and games, though not to their end."""
    is_first: bool = False
    list_index: int = 0
    next_cursor: str | None = None
    list_pages: int = 0
    list_markets: int = 0
    has_every_open: bool = False
    """Whether a list of all open markets was read to its end."""
    has_gaps: bool = False
    """Whether new markets may be missed: their list was too long, or the venue has none."""
    pages: int = 0
    events: int = 0
    markets: int = 0
    refused: int = 0

    def restart_list(self) -> None:
        self.next_cursor, self.list_pages, self.list_markets = None, 0, 0

    def begin_next_list(self) -> None:
        self.list_index += 1
        self.restart_list()


class SyncState(Struct, omit_defaults=True):
    current: CataloguePass | None = None
    unfinished_full: CataloguePass | None = None
    """A full pass, which only another full sync resumes. The usual passes go on meanwhile."""
    last: CataloguePass | None = None
    full_at: Instant | None = None
    """When the last pass that listed every open market began."""
    broad_at: Instant | None = None
    gap_at: Instant | None = None
    """When the last pass that missed some new markets began."""
    open_events: int = 0
    error: tuple[Code, str] | None = None
    failed_at: Instant | None = None
