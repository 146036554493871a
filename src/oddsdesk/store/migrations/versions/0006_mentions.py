"""Transcripts, mention markets and the log of detections."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "detections",
        sa.Column("position", _ROW_ID, autoincrement=False, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("market_event_id", sa.Text(), nullable=True),
        sa.Column("venue", sa.Text(), nullable=True),
        sa.Column("is_live", sa.Boolean(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position"),
    )
    op.create_index("ix_detections_event", "detections", ["event_id", "position"])
    op.create_index("ix_detections_market_event", "detections", ["market_event_id", "position"])
    op.create_table(
        "mention_markets",
        sa.Column("market_id", sa.Text(), nullable=False),
        sa.Column("venue", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=True),
        sa.Column("day", sa.Text(), nullable=True),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("market_id"),
    )
    op.create_index("ix_mention_markets_day", "mention_markets", ["day"])
    op.create_index("ix_mention_markets_event_id", "mention_markets", ["event_id"])
    op.create_table(
        "transcript_links",
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("linked", sa.Boolean(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("event_id", "target"),
    )
    op.create_index("ix_transcript_links_target", "transcript_links", ["target"])
    op.create_table(
        "transcripts",
        sa.Column("id", _ROW_ID, nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.Column("series", sa.Text(), nullable=True),
        sa.Column("day", sa.Text(), nullable=True),
        sa.Column("rights", sa.Text(), nullable=False),
        sa.Column("is_complete", sa.Boolean(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("completed_at", sa.BigInteger(), nullable=True),
        sa.Column("corrected_at", sa.BigInteger(), nullable=True),
        sa.Column("last_hash", sa.Text(), nullable=False),
        sa.Column("capture", sa.Text(), nullable=True),
        sa.Column("index_version", sa.Text(), nullable=True),
        sa.Column("words", sa.BigInteger(), nullable=True),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_transcripts_day", "transcripts", ["day"])
    op.create_index("ix_transcripts_event_id", "transcripts", ["event_id"], unique=True)
    op.create_index("ix_transcripts_speaker", "transcripts", ["speaker"])
    op.create_table(
        "announced",
        sa.Column("transcript_id", _ROW_ID, nullable=False),
        sa.Column("watch", sa.Text(), nullable=False),
        sa.Column("slot", sa.BigInteger(), nullable=False),
        sa.Column("nth", sa.BigInteger(), nullable=False),
        sa.Column("attribution", sa.Text(), nullable=False),
        sa.Column("last_slot", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["transcript_id"], ["transcripts.id"]),
        sa.PrimaryKeyConstraint("transcript_id", "watch", "slot", "nth"),
    )
    op.create_index("ix_announced_position", "announced", ["position"])
    op.create_index("ix_announced_slot", "announced", ["transcript_id", "last_slot"])
    op.create_table(
        "segments",
        sa.Column("transcript_id", _ROW_ID, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.BigInteger(), nullable=False),
        sa.Column("sender_id", sa.Text(), nullable=True),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["transcript_id"], ["transcripts.id"]),
        sa.PrimaryKeyConstraint("transcript_id", "seq"),
    )
    op.create_index("ix_segments_hash", "segments", ["hash"])
    op.create_index("ix_segments_sender", "segments", ["transcript_id", "sender_id"], unique=True)
    op.create_index("ix_segments_slot", "segments", ["transcript_id", "slot"])
    op.create_table(
        "spoken_words",
        sa.Column("word", sa.Text(), nullable=False),
        sa.Column("transcript_id", _ROW_ID, nullable=False),
        sa.Column("places", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["transcript_id"], ["transcripts.id"]),
        sa.PrimaryKeyConstraint("word", "transcript_id"),
        sqlite_with_rowid=False,
    )
