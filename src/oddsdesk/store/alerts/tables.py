"""Declares the tables of alerts."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from oddsdesk.store.core.tables import RowId, metadata

alerts = Table(
    "alerts",
    metadata,
    Column("alert_id", Text, primary_key=True),
    Column("namespace", Text, nullable=False, index=True),
    Column("version", BigInteger, nullable=False, index=True),
    Column("is_watching", Boolean, nullable=False),
    Column("market_id", Text),
    Column("body", Text, nullable=False),
)
"""`version` counts the changes of the whole table, so that a watcher reads only what is new."""

firings = Table(
    "firings",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
    Index("ix_firings_namespace", "namespace", "position"),
)
