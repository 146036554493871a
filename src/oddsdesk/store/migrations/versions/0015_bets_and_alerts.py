"""Adds the ledger, the alerts and their firings."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    if sa.inspect(op.get_bind()).has_table("firings"):
        return
    op.create_table(
        "bets",
        sa.Column("namespace", sa.Text(), primary_key=True),
        sa.Column("bet_id", sa.Text(), primary_key=True),
        sa.Column("batch", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("is_removed", sa.Boolean(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_index("ix_bets_version", "bets", ["namespace", "version"])
    op.create_table(
        "alerts",
        sa.Column("alert_id", sa.Text(), primary_key=True),
        sa.Column("namespace", sa.Text(), nullable=False, index=True),
        sa.Column("version", sa.BigInteger(), nullable=False, index=True),
        sa.Column("is_watching", sa.Boolean(), nullable=False),
        sa.Column("market_id", sa.Text()),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "firings",
        sa.Column("position", ROW_ID, primary_key=True),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_index("ix_firings_namespace", "firings", ["namespace", "position"])
