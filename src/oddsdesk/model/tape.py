"""Defines the tape: rows of order book updates and trades, in the order of receipt.

A row is five integers: when, which market, its kind, a price and a size. Prices are those of the
contract's first outcome.
"""

from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from msgspec import Struct
from msgspec.structs import replace

from oddsdesk.model.amounts import ONE, Micros, exact, micros
from oddsdesk.model.contracts import FeeSchedule, Venue
from oddsdesk.model.time import Instant

TapeRow = tuple[Instant, int, int, Micros, Micros]

JOURNALS_FOLDER = "journals"
RECOVERED = "recovered"
"""The origin of data that was recovered from files after the database had lost it."""

KINDS = (
    "bid", "ask", "bid_part", "ask_part", "buy", "sell", "snapshot_bid", "snapshot_ask",
    "snapshot", "checkpoint", "gap", "settled",
    "tick", "min_size", "fee", "maker_fee", "closes",
)  # fmt: skip
# The first eight are pairs: the lowest bit is the side, so flipping it gives the other outcome.
BID, ASK = 0, 1
"""A bid or ask row gives the new total size at one price level."""
BID_PART, ASK_PART = 2, 3
"""A part row is a bid or ask row with more of its frame to follow."""
BUY, SELL = 4, 5
"""A trade row is a buy or a sell by what its taker did."""
SNAPSHOT_BID, SNAPSHOT_ASK = 6, 7
SNAPSHOT, CHECKPOINT = 8, 9
"""A snapshot row ends the levels of a whole book. A checkpoint repeats a book already known.

If the book is only a sample, with its changes unseen, the row's size is when that was taken.
"""
GAP = 10
"""A gap row's price numbers its reason, and its size is when the book was last valid."""
SETTLED = 11
TICK, MIN_SIZE, FEE, MAKER_FEE, CLOSES = range(12, 17)

GapReason = Literal[
    "stopped",
    "interrupted",
    "disconnected",
    "missed_frames",
    "frozen",
    "unreadable_frame",
    "paused",
    "closed",
    "silence",
]
REASONS: tuple[GapReason, ...] = get_args(GapReason)
"""Tape files store a gap's reason by its position here, so a new one goes last."""
FAULTS = frozenset(REASONS) - {"stopped", "paused", "closed"}


class TradingTerms(Struct, frozen=True, omit_defaults=True):
    """A market's tick sizes, minimum size, fees and close. An empty field is unknown."""

    ticks: tuple[tuple[Micros, Micros], ...] = ()
    """Pairs of a price and the tick size that applies from that price up."""
    min_size: Micros | None = None
    fee: FeeSchedule | None = None
    closes_at: Instant | None = None

    def rows(self, at: Instant, market: int) -> list[TapeRow]:
        stated = [(TICK, start, step) for start, step in self.ticks]
        stated += [(MIN_SIZE, 0, self.min_size)] if self.min_size else []
        stated += [(CLOSES, 0, self.closes_at)] if self.closes_at else []
        if fee := self.fee:
            stated.append((FEE, micros(fee.rate), micros(fee.exponent)))
            stated.append((MAKER_FEE, micros(fee.maker_share), 0))
        return [(at, market, *each) for each in stated]

    def after(self, venue: Venue, kind: int, price: Micros, size: Micros) -> "TradingTerms":
        if kind == TICK:
            lower = (each for each in self.ticks if each[0] < price)
            return replace(self, ticks=(*lower, (price, size)))
        if kind == FEE:
            return replace(self, fee=FeeSchedule(venue, exact(price), exact(size)))
        if kind == MAKER_FEE:
            return replace(self, fee=self.fee and replace(self.fee, maker_share=exact(price)))
        return replace(self, min_size=size) if kind == MIN_SIZE else replace(self, closes_at=size)


class PhraseHeard(Struct, frozen=True, omit_defaults=True):
    """One mention of a phrase. `at` is when it was received, which is when one could act."""

    at: Instant
    phrase: str
    count: int = 1
    """How often the phrase has been said so far, this time included."""
    met: bool = True
    """Whether the required count is reached. Never true for a market on what is said first."""
    market_id: str | None = None
    """The mention market on this phrase, if there is one."""


class MarketResult(NamedTuple):
    at: Instant
    payout: Micros


class TapeMarket(Struct, omit_defaults=True):
    """A recording's description of a market, for a desk that lacks the market's listing."""

    market_id: str
    asset: str | None = None
    """The asset whose prices the rows have, where each outcome has one."""
    is_sampled: bool = False
    has_venue_times: bool = False
    """Whether times are the venue's stamps, because the times of receipt were not saved."""
    event_id: str | None = None
    outcomes: tuple[str, str] | None = None
    terms: TradingTerms = TradingTerms()


class TapeHeader(Struct):
    """A tape file's metadata, from which its recording can be rebuilt with no database."""

    follows: str | None
    """The hash of the recording's previous file. None for the first."""
    markets: list[TapeMarket]
    """The markets that have rows in the file."""


class Run(NamedTuple):
    """A span of time in which one recording knew a market's book, both ends included."""

    recording: str
    market_id: str
    start: Instant
    end: Instant
    ended_by: GapReason | None
    """Why the run ended, or None while it goes on."""


class Part(NamedTuple):
    """One market's rows in one tape file."""

    recording: str
    market_id: str
    number: int
    sha256: str
    first_at: Instant
    last_at: Instant
    row_count: int
    trade_count: int
    whole_at: Instant | None
    """The time of the market's first snapshot or checkpoint in the file."""
    settled_at: Instant | None
    payout: Micros | None


def venue_of(market_id: str) -> Venue:
    """Return a market id's venue prefix. An unknown prefix has no profile and is never granted."""
    return market_id.partition(":")[0]


def supplied_fee(market_id: str, rate: float) -> FeeSchedule:
    """Build a fee schedule from a user's rate, assuming that makers pay as much as takers."""
    return FeeSchedule(venue_of(market_id), Decimal(str(rate)), maker_share=exact(ONE))


class Recording(NamedTuple):
    id: str
    origin: str
    file_count: int = 0
    sealed_until: Instant = 0
    heard_until: Instant = 0
    alive_at: Instant | None = None
    """The recorder's last heartbeat, by the real clock. None once ended, and for an import."""
    seals_wanted: int = 0
    seals_served: int = 0
    """A reader raises `seals_wanted` to have the journal sealed, and waits for this to match."""
    imported_at: Instant | None = None


class Sealed(NamedTuple):
    """What one tape file adds to the index."""

    parts: list[Part]
    runs: list[Run]
    """A run that ends before it starts marks a gap that reaches back into earlier runs."""


class LiveBook(Struct):
    at: Instant
    """The latest time at which the book is known to have been current."""
    bids: dict[Micros, Micros]
    asks: dict[Micros, Micros]
    about: TapeMarket


FollowKind = Literal["market", "event", "series", "search"]


class TapeFollow(NamedTuple):
    kind: FollowKind
    value: str
