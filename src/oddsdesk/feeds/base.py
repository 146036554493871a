"""Defines the interface that every live odds feed implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.model.feeds import ODDS_FEEDS, OddsFeed
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import ParsedResponse, ReadOptions
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import Instant

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

DocumentParser = Callable[[Document], ParsedResponse | None]


@dataclass(frozen=True)
class FeedRequest:
    feed: "LiveFeed"
    kind: Literal["sports", "events", "odds", "scores"]
    sport: str | None = None
    market_types: Sequence[str] = ()
    regions: Sequence[str] = ()
    event_key: str | None = None

    @property
    def credits(self) -> int:
        """Return the most that the request can cost."""
        cost = self.feed.about.cost
        if self.kind == "scores":
            return cost.per_scores_request
        return cost.per_market_and_region * len(self.market_types) * max(len(self.regions), 1)


class FeedReply(NamedTuple):
    body: bytes
    credits: int = 0
    quota_remaining: int | None = None
    quota_used: int | None = None
    refusal: Refusal | None = None


class FeedOptions(NamedTuple):
    """How the operator has set a feed up."""

    is_configured: bool
    market_types: Sequence[str]
    poll_seconds: int
    closing_lead_seconds: int
    regions: Sequence[str] = ()
    """The regions to fetch by default, or none if the feed has no regions."""
    monthly_credits: int = 0


class LiveFeed(ABC):
    key: str
    how_to_enable: str
    """The refusal that a caller reads while the feed is not configured."""
    why_skipped: str
    """A short form of `how_to_enable`, for `doctor`."""
    budget_setting = ""

    @property
    def about(self) -> OddsFeed:
        return ODDS_FEEDS[self.key]

    def covers(self, sport: str) -> bool:
        return True

    def check(self, request: FeedRequest) -> None:  # noqa: B027
        """Refuse a request for odds that the feed cannot answer, before anything is spent."""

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
