"""Declares the tables of the tape's index and of simulations. A `body` is a model's JSON."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Table, Text

from oddsdesk.store.core.tables import metadata


def _of_a_recording() -> tuple[Column[str], Column[str]]:
    return (
        Column("market_id", Text, primary_key=True),
        Column("recording", Text, ForeignKey("recordings.id"), primary_key=True, index=True),
    )


recordings = Table(
    "recordings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("origin", Text, nullable=False),
    Column("file_count", BigInteger, nullable=False),
    Column("sealed_until", BigInteger, nullable=False),
    Column("heard_until", BigInteger, nullable=False),
    Column("alive_at", BigInteger, index=True),
    Column("seals_wanted", BigInteger, nullable=False),
    Column("seals_served", BigInteger, nullable=False),
    Column("imported_at", BigInteger),
)
"""Each row is one import or one recorder's session. `alive_at` is null once it has ended."""

tape_markets = Table(
    "tape_markets",
    metadata,
    *_of_a_recording(),
    Column("venue", Text, nullable=False),
    Column("event_id", Text, index=True),
    Column("body", Text, nullable=False),
)

tape_speech = Table(
    "tape_speech",
    metadata,
    Column("recording", Text, ForeignKey("recordings.id"), primary_key=True),
    Column("body", Text, nullable=False),
)
"""Each row holds a bundle's transcripts. They come from another desk, so only replays use them."""

tape_runs = Table(
    "tape_runs",
    metadata,
    *_of_a_recording(),
    Column("start_at", BigInteger, primary_key=True),
    Column("end_at", BigInteger),
    Column("ended_by", Text),
)
"""Each row is a `Run`. One with no end reaches as far as its recording is sealed."""

tape_parts = Table(
    "tape_parts",
    metadata,
    *_of_a_recording(),
    Column("first_at", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("last_at", BigInteger, nullable=False),
    Column("row_count", BigInteger, nullable=False),
    Column("trade_count", BigInteger, nullable=False),
    Column("whole_at", BigInteger),
    Column("settled_at", BigInteger),
    Column("payout", BigInteger),
)

live_books = Table(
    "live_books",
    metadata,
    *_of_a_recording(),
    Column("moved_at", BigInteger, nullable=False),
    Column("body", Text),
)
"""Each row is a running recorder's current book. The body is null inside a gap."""

tape_follows = Table(
    "tape_follows",
    metadata,
    Column("recorder", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
)

simulations = Table(
    "simulations",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("saved_at", BigInteger, nullable=False),
    Column("is_running", Boolean, nullable=False),
    Column("stop_wanted", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

strategy_files = Table(
    "strategy_files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("sha256", Text, nullable=False),
)
