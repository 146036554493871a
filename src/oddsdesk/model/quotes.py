"""Defines quotes, odds snapshots and the reasons for excluding a quote."""

from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.scopes import CONTRACTS
from oddsdesk.model.time import Instant

HOME, AWAY, DRAW, OVER, UNDER, YES, NO = SIDES = (
    "home",
    "away",
    "draw",
    "over",
    "under",
    "yes",
    "no",
)
"""Outcomes that mean the same at every source. Any other outcome is stored by its name."""

ExclusionReason = Literal[
    "incomplete",
    "one_sided",
    "several_winners",
    "impossible_price",
    "impossible_margin",
    "impossible_line",
    "conflicting_prices",
    "unknown_outcome",
    "future_stamp",
    "lay_price",
    "not_a_book",
    "stale_feed",
    "stale",
    "different_outcomes",
    "suspect",
    "same_sign",
    "wide_spread",
    "bad_row",
]

WHY: dict[ExclusionReason, str] = {
    "incomplete": "an outcome has no price",
    "one_sided": "only one side is offered, so there is no margin to remove",
    "several_winners": "more than one of these outcomes may win, so the margin cannot be told",
    "impossible_price": "a price is not valid odds",
    "impossible_margin": "the prices add up to a margin that no working market has",
    "impossible_line": "the line is missing, or is not one that this market can have",
    "conflicting_prices": "one outcome has two different prices",
    "unknown_outcome": "an outcome is not one that this market can have",
    "future_stamp": "it is stamped later than it was captured",
    "lay_price": "these are an exchange's lay prices, not offers to back",
    "not_a_book": "this is an average, a maximum or an indicative price, not a book's offer",
    "stale_feed": "the feed is known to carry out-of-date prices for this book",
    "stale": "it was last seen too long before the market's newest quote",
    "different_outcomes": "it prices other outcomes than most sources do",
    "suspect": "it is grossly at odds with other sources, as swapped sides or a mistyped price are",
    "same_sign": "both sides have the same handicap, though one must be plus and the other minus",
    "wide_spread": "a contract has no bid, or over 5 cents between its bid and its ask",
    "bad_row": "the row cannot be read",
}

Timing = Literal["timed", "opening", "pre_closing", "closing"]
"""Whether a snapshot's time is from a stamp, or by rule for a kind of untimed price."""


class Quote(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One source's decimal prices for one market. Stored as a JSON array in this field order.

    `line` is the home side's handicap, or the total. `fault` is what is wrong with the quote taken
    alone; such a quote is shown but never counts towards a fair price.
    """

    source: str
    seen_at: Instant
    outcomes: tuple[str, ...]
    odds: tuple[float, ...]
    line: float | None = None
    subject: str | None = None
    fault: ExclusionReason | None = None


class OddsSnapshot(Struct, gc=False):
    """Every quote that one capture holds for one market type of one event."""

    event_id: str
    market_type: str
    scope: str
    known_at: Instant
    timing: Timing
    home: str | None
    quotes: list[Quote]


class Evidence(NamedTuple):
    sha256: str
    feed: str
    at: Instant


class StoredSnapshot(NamedTuple):
    scope: str
    timing: Timing
    home: str | None
    quotes: list[Quote]
    evidence: Evidence
    earlier_evidence: tuple[Evidence, ...] = ()
    """The earlier captures used, since a venue's contracts on one market may come in several."""
    fetched_at: Instant | None = None
    """When a close was fetched from a live feed. It is stored at the start, which is earlier."""

    def was_held(self, as_of: Instant | None) -> bool:
        return as_of is None or self.fetched_at is None or self.fetched_at <= as_of

    @property
    def captures(self) -> tuple[Evidence, ...]:
        return self.evidence, *self.earlier_evidence

    @property
    def known_at(self) -> Instant:
        return self.evidence.at


class CurrentQuote(NamedTuple):
    """A quote that had been neither replaced nor withdrawn at some moment."""

    quote: Quote
    snapshot: StoredSnapshot
    reason: ExclusionReason | None = None
    """Why the quote is left out of the fair price, once validated against the others."""
    disagreement: str | None = None
    """For a suspect quote, its price beside the prices that contradict it."""

    @property
    def is_contract(self) -> bool:
        return self.snapshot.scope == CONTRACTS


def own_line(outcome: str, line: float | None) -> float | None:
    """Convert the home side's handicap to `outcome`'s own, or back. A total is unchanged."""
    return 0.0 - line if line is not None and outcome == AWAY else line
