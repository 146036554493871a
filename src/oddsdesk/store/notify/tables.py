"""Declares the outbox's table. Every row belongs to a namespace."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from oddsdesk.store.core.tables import RowId, metadata

outbox = Table(
    "outbox",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("namespace", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", BigInteger, nullable=False),
    Column("delivered_at", BigInteger),
    Column("last_error", Text),
    Column("destination", Text, nullable=False),
    Index("ix_outbox_waiting", "delivered_at", "namespace"),
)
