"""The venues' games, their contracts' earlier prices, and the operator's links."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "venue_games",
        sa.Column("event_id", sa.Text(), primary_key=True),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("venue", "code", "game_key", "first", "second")
        ),
        sa.Column("starts_at", sa.BigInteger(), nullable=False),
        sa.Column("start_is_date_only", sa.Boolean(), nullable=False),
        sa.Column("scheduled_at", sa.BigInteger()),
        sa.Column("has_winner", sa.Boolean(), nullable=False),
        sa.Column("has_draw", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_venue_games_game_key", "venue_games", ["game_key"])
    op.create_index("ix_venue_games_start", "venue_games", ["code", "starts_at"])
    op.create_table(
        "game_tops",
        sa.Column("market_id", sa.Text(), primary_key=True),
        sa.Column("slot", sa.BigInteger(), primary_key=True),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        *(sa.Column(name, sa.BigInteger()) for name in ("bid", "ask", "bid_size", "ask_size")),
    )
    op.create_table(
        "overrules",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("kind", "one", "other")),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
    )
