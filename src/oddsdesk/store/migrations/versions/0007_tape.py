"""The tape's index, simulations and registered strategy files."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def _of_a_recording() -> tuple[sa.Column[str], sa.Column[str]]:
    return (
        sa.Column("market_id", sa.Text(), primary_key=True),
        sa.Column(
            "recording", sa.Text(), sa.ForeignKey("recordings.id"), primary_key=True, index=True
        ),
    )


def upgrade() -> None:
    op.create_table(
        "recordings",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("file_count", sa.BigInteger(), nullable=False),
        sa.Column("sealed_until", sa.BigInteger(), nullable=False),
        sa.Column("heard_until", sa.BigInteger(), nullable=False),
        sa.Column("alive_at", sa.BigInteger(), index=True),
        sa.Column("seals_wanted", sa.BigInteger(), nullable=False),
        sa.Column("seals_served", sa.BigInteger(), nullable=False),
        sa.Column("imported_at", sa.BigInteger()),
    )
    op.create_table(
        "tape_markets",
        *_of_a_recording(),
        sa.Column("venue", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), index=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "tape_speech",
        sa.Column("recording", sa.Text(), sa.ForeignKey("recordings.id"), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "tape_runs",
        *_of_a_recording(),
        sa.Column("start_at", sa.BigInteger(), primary_key=True),
        sa.Column("end_at", sa.BigInteger()),
        sa.Column("ended_by", sa.Text()),
    )
    op.create_table(
        "tape_parts",
        *_of_a_recording(),
        sa.Column("first_at", sa.BigInteger(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.Column("row_count", sa.BigInteger(), nullable=False),
        sa.Column("trade_count", sa.BigInteger(), nullable=False),
        sa.Column("whole_at", sa.BigInteger()),
        sa.Column("settled_at", sa.BigInteger()),
        sa.Column("payout", sa.BigInteger()),
    )
    op.create_table(
        "live_books",
        *_of_a_recording(),
        sa.Column("moved_at", sa.BigInteger(), nullable=False),
        sa.Column("body", sa.Text()),
    )
    op.create_table(
        "tape_follows",
        sa.Column("recorder", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), primary_key=True),
    )
    op.create_table(
        "simulations",
        sa.Column("namespace", sa.Text(), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("saved_at", sa.BigInteger(), nullable=False),
        sa.Column("is_running", sa.Boolean(), nullable=False),
        sa.Column("stop_wanted", sa.Boolean(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
    )
    op.create_table(
        "strategy_files",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
    )
