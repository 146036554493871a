"""Defines what a feed's parser takes and what it returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Literal, NamedTuple

from oddsdesk.model.bets import Bet
from oddsdesk.model.contracts import Contract, FeeChange, Listings, Series, Terms, VenueEvent
from oddsdesk.model.events import Listing
from oddsdesk.model.quotes import OddsSnapshot
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import Record, Resolution

OddsFormat = Literal["decimal", "american", "fractional"]
DateOrder = Literal["dmy", "mdy"]

MAX_BAD_ROWS_KEPT = 10_000

_LISTED_AT_ONCE = 1000


class ResponseSubject(NamedTuple):
    """The market that a venue's response is about, for responses that do not name it."""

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
    """First-seen times by place in the file. Each applies until the next place listed."""


class RawFile(NamedTuple):
    """A temporary copy of a table, which may be too large to hold in memory."""

    path: Path
    sha256: str
    size: int


@dataclass(frozen=True)
class ReadOptions:
    """What the user can say about a file that the file does not say itself."""

    now: Instant
    captured_at: Instant | None = None
    odds_format: OddsFormat | None = None
    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    subject: ResponseSubject | None = None
    versions_of: Callable[[RawFile], Sequence[Version]] | None = None
    """Finds a table's earlier imports, newest first."""
    is_correction: bool = False
    constants: Mapping[str, str] = field(default_factory=dict)
    mappings: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    is_streamed: bool = False
    """Whether the caller takes a table's `file` and `facts` before it asks for more."""
    progress: Callable[[float], None] = lambda share: None

    @property
    def zone_or_utc(self) -> tzinfo:
        return self.zone or UTC


class BadRow(NamedTuple):
    line: int
    why: str


class ColumnMeaning(NamedTuple):
    column: str
    read_as: str | None


class SamplePrice(NamedTuple):
    """One of a table's first prices, by which the user can check how it was read."""

    file_line: int
    game: Listing
    source: str
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    odds: float | None
    timing: str
    at: Instant


class TableFact(NamedTuple):
    """One snapshot of a table, or one game that has none."""

    listing: Listing
    is_new_listing: bool
    snapshot: OddsSnapshot | None
    file_line: int


class SportListing(NamedTuple):
    sport: str
    title: str


@dataclass
class VenueFacts:
    """The listings and trading records parsed from one response of a prediction venue."""

    series: list[Series] = field(default_factory=list)
    events: list[VenueEvent] = field(default_factory=list)
    contracts: list[tuple[Contract, Terms]] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    fee_changes: list[FeeChange] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    cursor: str | None = None
    row_count: int = 0
    """How many paged rows the response has, readable or not, at a venue that pages by offset."""
    stamps: list[Instant] = field(default_factory=list)
    """Every update time and trade time in the response."""
    row_stamps: list[Instant] = field(default_factory=list)
    """The times of the paged rows, in the response's order."""
    creation_stamps: list[Instant] = field(default_factory=list)
    """When the paged rows were created, in the same order."""
    ranked_events: list[str] = field(default_factory=list)
    """The keys of the events that a ranking names, best first."""
    cutoffs: tuple[Instant, Instant] = (0, 0)
    """The times before which settled markets and trades are on Kalshi's historical routes."""

    def listings(self) -> Iterator[Listings]:
        """Yield the listings in batches: series, then events, then markets, then results."""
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
    """One raw response or file, and the facts parsed from it."""

    raw: bytes
    feed: str
    captured_at: Instant
    line: int = 1
    """Where the capture begins in its file."""
    time_is_guessed: bool = False
    """Whether the capture time is a guess, so that the same bytes again are the same capture."""
    event_list_of: str | None = None
    """The sport whose open events this response may list in full."""
    event_list_is_whole: bool = False
    """Whether that list is surely complete, so that an absent event is really gone.

    It is when the request is known, or is repeated along a series.
    """
    sports: list[SportListing] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    snapshots: list[OddsSnapshot] = field(default_factory=list)
    venue: VenueFacts | None = None
    lines: dict[tuple[str, str, Instant], int] = field(default_factory=dict)
    """In a table, the line of each event, scope and time, so that faults can be traced."""
    row_times: dict[int, FirstSeen] = field(default_factory=dict)
    """For a table without times, when its rows were first seen, as in `Version`."""
    bad_rows: list[BadRow] = field(default_factory=list)
    more_bad_rows: int = 0
    notes: list[str] = field(default_factory=list)
    columns: list[ColumnMeaning] = field(default_factory=list)
    sample: list[SamplePrice] = field(default_factory=list)
    bets: list[Bet] = field(default_factory=list)
    """A bet history's entries. They go to the ledger, and the file is no capture."""
    file: RawFile | None = None
    """A streamed table's bytes, in place of `raw`."""
    facts: Iterator[TableFact] = field(default_factory=lambda: iter(()))
    """A streamed table's listings and snapshots, which can be read once."""

    @property
    def size(self) -> int:
        return self.file.size if self.file else len(self.raw)

    @property
    def content(self) -> bytes | Path:
        return self.file.path if self.file else self.raw

    def refuse(self, row: BadRow) -> None:
        if len(self.bad_rows) >= MAX_BAD_ROWS_KEPT:
            self.more_bad_rows += 1
        elif [row] != self.bad_rows[-1:]:  # Several prices of a row may have one fault.
            self.bad_rows.append(row)

    def add(self, fact: TableFact) -> None:
        if fact.is_new_listing:
            self.listings.append(fact.listing)
        if snapshot := fact.snapshot:
            self.snapshots.append(snapshot)
            self.lines[snapshot.event_id, snapshot.scope, snapshot.known_at] = fact.file_line


class Unreadable(Exception):
    """The input as a whole cannot be used. The message completes "The file ..."."""


class Changed(Unreadable):
    """A feed's response is in a form that this version does not know."""

    OPENING = "is in a form that this version cannot read"

    def __init__(self, cause: str) -> None:
        super().__init__(f"{self.OPENING} ({cause[:300]})")
