"""Declares the tables for matching games. The links are worked out when they are read."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from oddsdesk.store.core.tables import metadata

venue_games = Table(
    "venue_games",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("venue", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("game_key", Text, nullable=False, index=True),
    Column("first", Text, nullable=False),
    Column("second", Text, nullable=False),
    Column("starts_at", BigInteger, nullable=False),
    Column("start_is_date_only", Boolean, nullable=False),
    Column("scheduled_at", BigInteger),
    Column("has_winner", Boolean, nullable=False),
    Column("has_draw", Boolean, nullable=False),
    Index("ix_venue_games_start", "code", "starts_at"),
)
"""Each row is a `Matchup`, derived again whenever an event or one of its markets changes."""

game_tops = Table(
    "game_tops",
    metadata,
    Column("market_id", Text, primary_key=True),
    Column("slot", BigInteger, primary_key=True),
    Column("seen_at", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("bid", BigInteger),
    Column("ask", BigInteger),
    Column("bid_size", BigInteger),
    Column("ask_size", BigInteger),
)
"""Earlier prices of contracts on games, which the catalogue itself would overwrite."""

overrides = Table(
    "overrules",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("one", Text, primary_key=True),
    Column("other", Text, primary_key=True),
    Column("verdict", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
)
