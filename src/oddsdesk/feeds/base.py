"""Defines the interface that every live odds feed implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Literal, NamedTuple

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.model.events import Event
from oddsdesk.model.feeds import ODDS_FEEDS, OddsFeed
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ParsedResponse, ReadOptions, Unreadable
from oddsdesk.model.scopes import bookmakers_scope, regions_scope
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import DAY, Instant

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

DocumentParser = Callable[[Document], ParsedResponse | None]


RESULTS_REACH = 3 * DAY
"""How far back a request for scores reaches."""


@dataclass(frozen=True)
class FeedRequest:
    feed: "LiveFeed"
    kind: Literal["sports", "events", "odds", "scores", "close"]
    sport: str | None = None
    market_types: Sequence[str] = ()
    regions: Sequence[str] = ()
    event: Event | None = None
    """One event as this feed lists it, in place of the whole sport."""
    bookmakers: Sequence[str] = ()
    """Books that are asked for by name, in place of regions."""
    span: tuple[Instant, Instant] | None = None
    """The first and last start that are of interest, for a feed that lists games by date."""

    @property
    def event_key(self) -> str | None:
        return self.event.feed_key if self.event else None

    @property
    def scope(self) -> str:
        return bookmakers_scope(self.bookmakers) if self.bookmakers else regions_scope(self.regions)

    @property
    def credits(self) -> int:
        """Return the most that the request can cost."""
        cost = self.feed.about.cost
        if self.kind == "scores":
            return cost.per_scores_request
        regions = ceil(len(self.bookmakers) / cost.books_per_region) or len(self.regions) or 1
        return cost.per_market_and_region * len(self.market_types) * regions


class FeedReply(NamedTuple):
    body: bytes
    credits: int = 0
    quota_remaining: int | None = None
    quota_used: int | None = None
    refusal: Refusal | None = None
    stated_credits: int | None = None
    """What the feed says that it charged. `credits` is that, unless it cannot be true."""


class FeedOptions(NamedTuple):
    """How the operator has set a feed up."""

    is_configured: bool
    market_types: Sequence[str]
    poll_seconds: int
    closing_lead_seconds: int
    regions: Sequence[str] = ()
    """The regions to fetch by default, or none if the feed has no regions."""
    monthly_credits: int = 0
    bookmakers: Sequence[str] = ()
    """The books to fetch by default, in place of the regions."""
    scores_seconds: int | None = None
    """The shortest time between the recorder's requests for a sport's results, if it makes any."""
    on_demand_seconds: int | None = None
    """How old a sport's prices may be before a read fetches them itself, if reads may."""


class LiveFeed(ABC):
    key: str
    how_to_enable: str
    """The refusal that a caller reads while the feed is not configured."""
    why_skipped: str
    """A short form of `how_to_enable`, for `doctor`."""
    budget_setting = ""
    has_fixed_sports = False
    """Whether its sports are known beforehand, so that only `doctor` asks for them."""
    keeps_closes = False
    """Whether a finished game's closing prices can be fetched afterwards."""

    @property
    def about(self) -> OddsFeed:
        return ODDS_FEEDS[self.key]

    def covers(self, sport: str) -> bool:
        return True

    def check(self, request: FeedRequest) -> None:  # noqa: B027
        """Refuse a request for odds that the feed cannot answer, before anything is spent."""

    def pages(self, request: FeedRequest, now: Instant) -> list[FeedRequest]:
        """Return the requests that are sent for this one. Together they cost no more than it."""
        return [request]

    def changed(self, error: Exception) -> Refusal:
        """Return the refusal for a live response that cannot be read."""
        cause = f"it {error}" if isinstance(error, Unreadable) else str(error)
        return Refusal(
            "upstream_changed",
            f"{self.about.title} answered in a form that this version cannot read ({cause}). "
            "Nothing was stored. Upgrade oddsdesk.",
        )

    def wire_type(self, request: FeedRequest) -> object:
        """Return the type of a response, where the parser does not use `wire_survey.decode`."""
        return None

    @abstractmethod
    def options(self, settings: Settings) -> FeedOptions: ...

    @abstractmethod
    def address(self, request: FeedRequest) -> str:
        """Return the path and query, with no secret. They are stored as the capture's origin."""

    @abstractmethod
    def send(self, http: "Http", settings: Settings, request: FeedRequest) -> FeedReply: ...

    @abstractmethod
    def read(self, request: FeedRequest, body: bytes, received_at: Instant) -> ParsedResponse:
        """Parse a live response, or refuse it with `upstream_changed`."""

    @abstractmethod
    def saved_parser(self, options: ReadOptions) -> DocumentParser:
        """Return a parser of saved responses, which gives None for another feed's document."""
