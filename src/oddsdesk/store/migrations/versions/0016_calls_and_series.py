"""Marks earnings calls, and notes when a series was read.

Opening the home rebuilds the emptied index, and with it dates the mention markets.
"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    if sa.inspect(op.get_bind()).has_table("series_reads"):
        return
    op.add_column("transcripts", sa.Column("is_call", sa.Boolean()))
    op.create_table(
        "series_reads",
        sa.Column("venue", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("read_at", sa.BigInteger(), nullable=False),
    )
    op.execute("DELETE FROM search_entries")
