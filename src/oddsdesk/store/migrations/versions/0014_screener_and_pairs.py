"""Adds the screener's columns and the kept pairs. The emptied index is rebuilt on opening."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    bind = op.get_bind()
    if sa.inspect(bind).has_table("match_queue"):
        return
    for name in ("ends_at", "opens_at", "volume_24h", "move_24h", "wording"):
        op.add_column("contracts", sa.Column(name, sa.BigInteger()))
    op.create_index("ix_contracts_ending", "contracts", ["status", "ends_at"])
    if bind.dialect.name != "sqlite":
        for name in ("title", "around", "facets"):
            op.add_column("contract_search", sa.Column(name, sa.Text()))
    op.execute("DELETE FROM search_entries")
    op.create_table(
        "match_queue",
        sa.Column("id", ROW_ID, primary_key=True),
        sa.Column("volume", sa.BigInteger(), nullable=False, index=True),
    )
    op.create_table(
        "match_pairs",
        sa.Column("one", sa.Text(), primary_key=True),
        sa.Column("other", sa.Text(), primary_key=True, index=True),
        sa.Column("is_inverse", sa.Boolean(), nullable=False),
        sa.Column("is_likely", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "event_structures",
        sa.Column("event_id", sa.Text(), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
