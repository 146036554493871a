"""A tape: what was received about contracts, as rows in the order of receipt.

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
"""The origin of what was taken back in after the database had lost it."""

KINDS = (
    "bid", "ask", "bid_part", "ask_part", "buy", "sell", "snapshot_bid", "snapshot_ask",
    "snapshot", "checkpoint", "gap", "settled",
    "tick", "min_size", "fee", "maker_fee", "closes",
)  # fmt: skip
# The first eight are pairs: the lowest bit is the side, so flipping it gives the other outcome.
BID, ASK = 0, 1
"""A level's new total."""
BID_PART, ASK_PART = 2, 3
"""The same, with more of its frame to follow."""
BUY, SELL = 4, 5
"""A trade, by what its taker did."""
SNAPSHOT_BID, SNAPSHOT_ASK = 6, 7
SNAPSHOT, CHECKPOINT = 8, 9
"""The levels just listed are the whole book. A checkpoint repeats one that was known already."""
GAP = 10
"""The price is the number of a reason, and the size the last instant at which the book held."""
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
"""Tape files hold these by position, so a new one goes last."""
FAULTS = frozenset(REASONS) - {"stopped", "paused", "closed"}


class TradingTerms(Struct, frozen=True, omit_defaults=True):
    """What an order must obey. Whatever is empty is unknown."""

    ticks: tuple[tuple[Micros, Micros], ...] = ()
    """Each step, after the price from which it applies."""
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
    """A phrase was said. `at` is when its words were received, which is when one could act."""

    at: Instant
    phrase: str
    count: int = 1
    """How often so far, this time included."""
    met: bool = True
    """It has now been said as often as it requires. Never for a market on which comes first."""
    market_id: str | None = None
    """The mention market that is about it, if one is."""


class MarketResult(NamedTuple):
    at: Instant
    payout: Micros


class TapeMarket(Struct, omit_defaults=True):
    """What a recording knows of a market beside its rows, for a desk that lacks its listing."""

    market_id: str
    asset: str | None = None
    """The asset whose prices the rows have, where each outcome has one."""
    is_sampled: bool = False
    has_venue_times: bool = False
    """Its times are the venue's stamps, because the times of receipt were not saved."""
    event_id: str | None = None
    outcomes: tuple[str, str] | None = None
    terms: TradingTerms = TradingTerms()


class TapeHeader(Struct):
    """What a tape file says of itself, so that its recording can be rebuilt with no database."""

    follows: str | None
    """The hash of the recording's previous file. None for the first."""
    markets: list[TapeMarket]
    """Those that have rows in the file."""


class Run(NamedTuple):
    """A stretch in which one recording knew a market's book, both ends included."""

    recording: str
    market_id: str
    start: Instant
    end: Instant
    ended_by: GapReason | None
    """None while it goes on."""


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
    """When its first snapshot or checkpoint is."""
    settled_at: Instant | None
    payout: Micros | None


def venue_of(market_id: str) -> Venue:
    """Return the prefix of an id. One that is no venue's has no profile, and no grant shows it."""
    return market_id.partition(":")[0]


def supplied_fee(market_id: str, rate: float) -> FeeSchedule:
    """What a maker pays is unknown too, so it is taken to be no less."""
    return FeeSchedule(venue_of(market_id), Decimal(str(rate)), maker_share=exact(ONE))


class Recording(NamedTuple):
    id: str
    origin: str
    file_count: int = 0
    sealed_until: Instant = 0
    heard_until: Instant = 0
    alive_at: Instant | None = None
    """By the machine's clock. None once it has ended, and for an import."""
    seals_wanted: int = 0
    seals_served: int = 0
    """Readers count the first up to have what is in the journal, and wait for the second."""
    imported_at: Instant | None = None


class Sealed(NamedTuple):
    """What one tape file adds to the index."""

    parts: list[Part]
    runs: list[Run]
    """One that ends before it starts was ended by a gap that reaches into earlier runs."""


class LiveBook(Struct):
    at: Instant
    """When it is known to have held."""
    bids: dict[Micros, Micros]
    asks: dict[Micros, Micros]
    about: TapeMarket


FollowKind = Literal["market", "event", "series", "search"]


class TapeFollow(NamedTuple):
    kind: FollowKind
    value: str
