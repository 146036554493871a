"""What a feed's parser makes of one piece of raw input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal, NamedTuple

from oddsdesk.model.contracts import Contract, Listings, Series, Terms, VenueEvent
from oddsdesk.model.events import Listing
from oddsdesk.model.quotes import OddsSnapshot
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import Record, Resolution

OddsFormat = Literal["decimal", "american", "fractional"]
DateOrder = Literal["dmy", "mdy"]

_LISTED_AT_ONCE = 1000


class ResponseSubject(NamedTuple):
    """What a venue's response is about, where it does not say so itself."""

    market_id: str
    outcome: int = 0
    step: int | None = None


class FirstSeen(NamedTuple):
    """When a row without a time was first imported, or the capture time that was given then."""

    at: Instant
    is_stated: bool


class Version(NamedTuple):
    """An earlier import of a table without times, whose rows the file being read may repeat."""

    raw: bytes
    row_times: dict[int, FirstSeen]
    """Each time holds from its line until the next one that is listed."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user can say about a file that the file does not say itself."""

    now: Instant
    captured_at: Instant | None = None
    odds_format: OddsFormat | None = None
    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    subject: ResponseSubject | None = None
    versions_of: Callable[[bytes], Sequence[Version]] | None = None
    """Finds a table's earlier imports, newest first."""
    is_correction: bool = False

    @property
    def zone_or_utc(self) -> tzinfo:
        return self.zone or UTC


class BadRow(NamedTuple):
    line: int
    why: str


class SportListing(NamedTuple):
    sport: str
    title: str


@dataclass
class VenueFacts:
    """What one response of a prediction venue says."""

    series: list[Series] = field(default_factory=list)
    events: list[VenueEvent] = field(default_factory=list)
    contracts: list[tuple[Contract, Terms]] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    cursor: str | None = None
    stamps: list[Instant] = field(default_factory=list)
    """Every time in it at which something was updated or traded."""
    row_stamps: list[Instant] = field(default_factory=list)
    """Those of the rows that are paged, in their order."""
    cutoffs: tuple[Instant, Instant] = (0, 0)
    """Markets settled, and trades made, before these are on Kalshi's historical routes."""

    def listings(self) -> Iterator[Listings]:
        """Series come before events, and events before their markets."""
        for at in range(0, len(self.series), _LISTED_AT_ONCE):
            yield Listings(series=self.series[at : at + _LISTED_AT_ONCE])
        for at in range(0, len(self.events), _LISTED_AT_ONCE):
            yield Listings(events=self.events[at : at + _LISTED_AT_ONCE])
        for at in range(0, len(self.contracts), _LISTED_AT_ONCE):
            yield Listings(contracts=self.contracts[at : at + _LISTED_AT_ONCE])
        if resolved := [each.market_id for each in self.records if isinstance(each, Resolution)]:
            yield Listings(resolved=resolved)


@dataclass
class ParsedResponse:
    """One capture and the facts in it."""

    raw: bytes
    feed: str
    captured_at: Instant
    line: int = 1
    """Where the capture begins in its file."""
    time_is_guessed: bool = False
    """Nothing said when it was captured, so the same bytes again are the same capture."""
    roster_of: str | None = None
    """The sport of which this may list every open event."""
    roster_is_whole: bool = False
    """The request is known, or repeated along a series, so an absent event is really gone."""
    sports: list[SportListing] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    snapshots: list[OddsSnapshot] = field(default_factory=list)
    venue: VenueFacts | None = None
    lines: dict[tuple[str, str, Instant], int] = field(default_factory=dict)
    """In a table, the line of each event, scope and time, so that faults can be traced."""
    row_times: dict[int, FirstSeen] = field(default_factory=dict)
    """For a table without times, as in `Version`."""
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Unreadable(Exception):
    """The input as a whole cannot be used. The message completes "The file ..."."""


class Changed(Unreadable):
    """It is a feed's response, but not in the form that this version knows."""

    OPENING = "is in a form that this version cannot read"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{self.OPENING} ({cause[:300]})")
