"""Defines API keys and the grants that say what their holders may see."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.sources import feed_rights
from oddsdesk.model.time import Instant

LOCAL = "local"
"""The namespace of anyone with direct access to the home folder."""

ALL = "all"
LISTEN, METRICS = "listen", "metrics"
"""`listen` and `metrics` are HTTP routes, granted to a key in the same way as toolsets."""


@dataclass(frozen=True)
class Grants:
    """The sources and feeds that a reader may see. The store applies them to every read."""

    sources: frozenset[str] | None = None
    feeds: frozenset[str] | None = None
    """For both `sources` and `feeds`, None grants every one."""

    @property
    def is_whole(self) -> bool:
        return self.sources is None and self.feeds is None

    @property
    def is_own(self) -> bool:
        """Whether the reader is in one of the operator's own namespaces, which get every feed."""
        return self.feeds is None

    def has_sources(self, sources: Iterable[str]) -> bool:
        return self.sources is None or self.sources.issuperset(sources)

    def has_feed(self, feed: str) -> bool:
        return self.feeds is None or feed in self.feeds

    def has_source(self, source: str) -> bool:
        return self.sources is None or source in self.sources

    @property
    def venues(self) -> frozenset[str] | None:
        """Return the venues granted both as a feed and as a source, or None if all are."""
        seen = frozenset(each for each in VENUES if self.has_feed(each) and self.has_source(each))
        return None if len(seen) == len(VENUES) else seen

    def has_venue(self, venue: str) -> bool:
        return venue in VENUES and self.has_feed(venue) and self.has_source(venue)


EVERYTHING = Grants()


class Key(NamedTuple):
    id: str
    namespace: str
    toolsets: frozenset[str]
    sources: frozenset[str]
    credits: int | None
    """The credits that the key has left. None means no limit."""
    created_at: Instant
    expires_at: Instant | None = None
    revoked_at: Instant | None = None
    is_own: bool = False
    """Whether the key's namespace is the operator's own, so serving it is not redistribution."""

    @property
    def grants(self) -> Grants:
        may_pass_on = frozenset(key for key, each in feed_rights().items() if each.redistributable)
        return Grants(
            None if ALL in self.sources else self.sources, None if self.is_own else may_pass_on
        )

    def status(self, now: Instant) -> str:
        if self.revoked_at is not None:
            return "revoked"
        return "expired" if self.expires_at is not None and now >= self.expires_at else "active"

    def still_covers(self, earlier: "Key", now: Instant) -> bool:
        has_sources = ALL in self.sources or earlier.sources <= self.sources
        has_grants = (
            has_sources and earlier.toolsets <= self.toolsets and earlier.is_own <= self.is_own
        )
        return has_grants and self.status(now) == "active"


class Usage(NamedTuple):
    tool: str
    calls: int
    credits: int
    paid_micro_usd: int


class Login(NamedTuple):
    """A browser's login. It ends early if its passphrase changes or its key stops working."""

    namespace: str
    approver: str | None
    proof: str
    """A digest of the approver's stored passphrase or, with no approver, the id of a key."""
    expires_at: Instant
