"""Prediction markets: the catalogue, its search index, records and the state of each venue."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _as_last_seen() -> list[sa.Column[Any]]:
    return _required(sa.BigInteger, "seen_at") + _required(sa.Text, "sha256", "body")


def _capture_id() -> sa.Column[int]:
    return sa.Column("capture_id", ROW_ID, sa.ForeignKey("captures.id"), nullable=False, index=True)


def upgrade() -> None:
    op.create_table("venue_series", sa.Column("key", sa.Text, primary_key=True), *_as_last_seen())
    op.create_table(
        "venue_events",
        sa.Column("event_id", sa.Text, primary_key=True),
        *_required(sa.Text, "venue", "slug"),
        *_optional(sa.Text, "series", "sport"),
        *_required(sa.Text, "search_text"),
        *_optional(sa.BigInteger, "starts_at", "closes_at", "market_count", "open_count"),
        *_as_last_seen(),
        sa.Index("ix_venue_events_slug", "slug"),
        sa.Index("ix_venue_events_series", "series"),
    )
    op.create_table(
        "contracts",
        sa.Column("id", ROW_ID, primary_key=True),
        *_required(sa.Text, "market_id", "venue"),
        *_optional(sa.Text, "event_id", "slug"),
        *_required(sa.Text, "status"),
        *_optional(sa.BigInteger, "closes_at", "volume"),
        *_required(sa.Boolean, "is_combo", "is_imported"),
        *_as_last_seen(),
        sa.Index("ix_contracts_market_id", "market_id", unique=True),
        sa.Index("ix_contracts_event_id", "event_id"),
        sa.Index("ix_contracts_slug", "slug"),
        sa.Index("ix_contracts_closing", "status", "closes_at"),
        sa.Index("ix_contracts_volume", "status", "volume"),
    )
    op.create_table(
        "contract_terms", sa.Column("id", ROW_ID, primary_key=True), *_required(sa.Text, "body")
    )
    op.create_table(
        "search_entries",
        sa.Column("id", ROW_ID, primary_key=True),
        *_required(sa.BigInteger, "position", "digest"),
    )
    op.create_table(
        "search_words", sa.Column("word", sa.Text, primary_key=True), sqlite_with_rowid=False
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE contract_search USING fts5"
            "(title, around, facets, tokenize = 'porter ascii', columnsize = 0)"
        )
    else:
        op.execute("CREATE TABLE contract_search (rowid bigint PRIMARY KEY, words tsvector)")
        op.execute("CREATE INDEX contract_search_words ON contract_search USING gin (words)")
    op.create_table(
        "catalogue_queue",
        sa.Column("id", ROW_ID, primary_key=True),
        _capture_id(),
        *_required(sa.Text, "body"),
    )
    op.create_table(
        "contract_records",
        _capture_id(),
        *_required(sa.Text, "market_id", "kind"),
        *_required(sa.BigInteger, "known_at"),
        *_optional(sa.BigInteger, "first_at", "last_at"),
        *_required(sa.Text, "body"),
        sa.Index("ix_contract_records_market", "market_id", "kind", "known_at"),
    )
    op.create_table(
        "venue_states",
        sa.Column("venue", sa.Text, primary_key=True),
        *_optional(sa.BigInteger, "next_request_at"),
        *_optional(sa.Text, "sync"),
    )
