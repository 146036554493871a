"""Declares the tables of sportsbook events, their odds, and the calls made to odds feeds."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from oddsdesk.store.core.tables import RowId, metadata


def _capture_id() -> Column[int]:
    return Column("capture_id", RowId, ForeignKey("captures.id"), nullable=False, index=True)


sport_titles = Table(
    "sport_titles",
    metadata,
    _capture_id(),
    Column("sport", Text, nullable=False),
    Column("title", Text, nullable=False),
)

listings = Table(
    "listings",
    metadata,
    Column("id", RowId, primary_key=True),
    _capture_id(),
    Column("event_id", Text, nullable=False),
    Column("feed_key", Text, nullable=False),
    Column("known_at", BigInteger, nullable=False),
    Column("sport", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("search_text", Text, nullable=False),
    Column("home", Text),
    Column("away", Text),
    Column("starts_at", BigInteger, nullable=False),
    Column("start_is_date_only", Boolean, nullable=False),
    Column("completed", Boolean, nullable=False),
    Column("home_score", Integer),
    Column("away_score", Integer),
    Index("ix_listings_event", "event_id", "known_at"),
    Index(
        "ix_listings_result",
        "event_id",
        "completed",
        "known_at",
        sqlite_where=text("completed = 1"),
        postgresql_where=text("completed"),
    ),
)

events = Table(
    "events",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("feed_key", Text, nullable=False, index=True),
    Column("sport", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("search_text", Text, nullable=False),
    Column("home", Text),
    Column("away", Text),
    Column("starts_at", BigInteger, nullable=False, index=True),
    Column("start_is_date_only", Boolean, nullable=False),
    Column("first_starts_at", BigInteger, nullable=False),
    Column("first_listed_at", BigInteger, nullable=False),
    Column("last_listed_at", BigInteger, nullable=False),
    Column("completed", Boolean, nullable=False),
    Column("home_score", Integer),
    Column("away_score", Integer),
    Index("ix_events_sport", "sport", "starts_at"),
)
"""Each event's latest listing and result. Derived from `listings` whenever an import completes."""

scopes = Table(
    "scopes",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("market_type", Text, primary_key=True),
    Column("scope", Text, primary_key=True),
    sqlite_with_rowid=False,
)
"""The distinct keys of `snapshots`, so that the latest of each is one index probe away."""

snapshots = Table(
    "sightings",
    metadata,
    _capture_id(),
    Column("event_id", Text, nullable=False),
    Column("market_type", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("known_at", BigInteger, nullable=False),
    Column("timing", Text, nullable=False),
    Column("home", Text),
    Column("quotes", Text, nullable=False),
    Index("ix_sightings_market", "event_id", "market_type", "scope", "known_at", "capture_id"),
)
"""Each row is an odds snapshot. `quotes` is a JSON array of `Quote`, always read together."""

tallies = Table(
    "tallies",
    metadata,
    _capture_id(),
    Column("sport", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("quotes", Integer, nullable=False),
    Column("prices", Integer, nullable=False),
    Column("first_seen_at", BigInteger, nullable=False),
    Column("last_seen_at", BigInteger, nullable=False),
)

kept_out = Table(
    "kept_out",
    metadata,
    _capture_id(),
    Column("reason", Text, nullable=False),
    Column("known_at", BigInteger, nullable=False),
    Column("event_id", Text, index=True),
    Column("market_type", Text),
    Column("source", Text),
    Column("subject", Text),
    Column("line", Double),
    Column("file_line", Integer, nullable=False),
    Column("detail", Text),
)

feed_calls = Table(
    "feed_calls",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("sport", Text),
    Column("credits", Integer, nullable=False),
    Column("answered", Boolean, nullable=False),
    Column("quota_remaining", BigInteger),
    Column("quota_used", BigInteger),
    Column("error", Text),
    Index("ix_feed_calls_at", "feed", "at"),
)
"""Each row is a feed call, written first at its highest cost and corrected by the response."""

follows = Table(
    "follows",
    metadata,
    Column("target", Text, primary_key=True),
    Column("sport", Text, nullable=False),
    Column("event_id", Text),
)
