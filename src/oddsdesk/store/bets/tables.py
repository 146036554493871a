"""Declares the ledger's table. It is the user's own record, which nothing prunes."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from oddsdesk.store.core.tables import metadata

bets = Table(
    "bets",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("bet_id", Text, primary_key=True),
    Column("batch", Text, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("is_removed", Boolean, nullable=False),
    Column("body", Text, nullable=False),
    Index("ix_bets_version", "namespace", "version"),
)
"""`batch` names the import that added a bet. `version` counts the namespace's changes."""
