"""Declares the tables of transcripts. Segments and detections are only ever appended."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, LargeBinary, Table, Text

from oddsdesk.store.core.tables import RowId, metadata


def _transcript_id() -> Column[int]:
    return Column("transcript_id", RowId, ForeignKey("transcripts.id"), primary_key=True)


transcripts = Table(
    "transcripts",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("event_id", Text, nullable=False, index=True, unique=True),
    Column("speaker", Text, index=True),
    Column("series", Text),
    Column("day", Text, index=True),
    Column("rights", Text, nullable=False),
    Column("is_complete", Boolean, nullable=False),
    Column("ended_at", BigInteger),
    Column("completed_at", BigInteger),
    Column("corrected_at", BigInteger),
    Column("last_hash", Text, nullable=False),
    Column("capture", Text),
    Column("index_version", Text),
    Column("words", BigInteger),
    Column("body", Text, nullable=False),
    Column("is_call", Boolean),
)
"""Each row is a transcript. `index_version` is null while `spoken_words` is behind the segments."""

segments = Table(
    "segments",
    metadata,
    _transcript_id(),
    Column("seq", BigInteger, primary_key=True),
    Column("slot", BigInteger, nullable=False),
    Column("sender_id", Text),
    Column("hash", Text, nullable=False, index=True),
    Column("body", Text, nullable=False),
    Index("ix_segments_slot", "transcript_id", "slot"),
    Index("ix_segments_sender", "transcript_id", "sender_id", unique=True),
)

spoken_words = Table(
    "spoken_words",
    metadata,
    Column("word", Text, primary_key=True),
    _transcript_id(),
    Column("places", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

mention_markets = Table(
    "mention_markets",
    metadata,
    Column("market_id", Text, primary_key=True),
    Column("venue", Text, nullable=False),
    Column("event_id", Text, index=True),
    Column("day", Text, index=True),
    Column("terms", Text, nullable=False),
    Column("body", Text, nullable=False),
)
"""Each row is a mention market. `terms` is the phrase's alternatives, each between bars."""

transcript_links = Table(
    "transcript_links",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("target", Text, primary_key=True, index=True),
    Column("linked", Boolean, nullable=False),
    Column("at", BigInteger, nullable=False),
)

detections = Table(
    "detections",
    metadata,
    Column("position", RowId, primary_key=True, autoincrement=False),
    Column("type", Text, nullable=False),
    Column("event_id", Text, nullable=False),
    Column("market_event_id", Text),
    Column("venue", Text),
    Column("is_live", Boolean, nullable=False),
    Column("body", Text, nullable=False),
    Index("ix_detections_event", "event_id", "position"),
    Index("ix_detections_market_event", "market_event_id", "position"),
)

announced = Table(
    "announced",
    metadata,
    _transcript_id(),
    Column("watch", Text, primary_key=True),
    Column("slot", BigInteger, primary_key=True),
    Column("nth", BigInteger, primary_key=True),
    Column("attribution", Text, nullable=False),
    Column("last_slot", BigInteger, nullable=False),
    Column("position", BigInteger, nullable=False, index=True),
    Index("ix_announced_slot", "transcript_id", "last_slot"),
)
