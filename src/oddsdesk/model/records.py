"""Defines the records of captures and feed calls that the store and services exchange."""

from dataclasses import dataclass
from typing import NamedTuple

from oddsdesk.model.quotes import ExclusionReason
from oddsdesk.model.responses import ParsedResponse
from oddsdesk.model.time import Instant


class KeptOut(NamedTuple):
    """A quote that is left out of fair prices, or a row that could not be read."""

    reason: ExclusionReason
    known_at: Instant
    file_line: int
    event_id: str | None = None
    market_type: str | None = None
    source: str | None = None
    subject: str | None = None
    line: float | None = None
    detail: str | None = None


class Tally(NamedTuple):
    sport: str
    source: str
    quotes: int
    prices: int
    first_seen_at: Instant
    last_seen_at: Instant


@dataclass
class Capture:
    """A parsed response that is ready to be stored."""

    sha256: str
    origin: str
    """The file's name, or the request without its key."""
    read_as: str
    """The options that decided what the bytes mean."""
    parsed: ParsedResponse
    tallies: list[Tally]
    kept_out: list[KeptOut]
    is_continued: bool = False
    """Whether these are more facts of a table whose capture has been staged."""


class KnownCapture(NamedTuple):
    id: int
    captured_at: Instant
    read_as: str
    pruned: bool


class CaptureRecord(NamedTuple):
    sha256: str
    feed: str
    origin: str | None
    captured_at: Instant
    time_is_guessed: bool
    stored_at: Instant
    size: int | None
    pruned_at: Instant | None


class FeedTotals(NamedTuple):
    feed: str
    captures: int
    last_captured_at: Instant


class SourceTotals(NamedTuple):
    source: str
    feed: str
    quotes: int
    prices: int
    first_seen_at: Instant
    last_seen_at: Instant


class SportTotals(NamedTuple):
    sport: str
    feed: str
    events: int
    upcoming: int


class FeedCall(NamedTuple):
    at: Instant
    purpose: str
    sport: str | None
    """The sport that was asked for or, for a past close, the event's id."""
    credits: int
    answered: bool
    quota_remaining: int | None
    quota_used: int | None
    error: str | None


class Follow(NamedTuple):
    sport: str
    event_id: str | None = None
