"""Declares the tables of prediction markets. A `body` is the JSON of the model's value.

The catalogue holds each thing as it was last seen, with the hash and the time of that capture.
Books, price points and trades are records, which are never updated.
"""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Table, Text

from oddsdesk.store.core.tables import RowId, metadata


def _as_last_seen() -> tuple[Column[int], Column[str], Column[str]]:
    return (
        Column("seen_at", BigInteger, nullable=False),
        Column("sha256", Text, nullable=False),
        Column("body", Text, nullable=False),
    )


venue_series = Table(
    "venue_series", metadata, Column("key", Text, primary_key=True), *_as_last_seen()
)

venue_events = Table(
    "venue_events",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("venue", Text, nullable=False),
    Column("slug", Text, nullable=False, index=True),
    Column("series", Text, index=True),
    Column("sport", Text),
    Column("search_text", Text, nullable=False),
    Column("starts_at", BigInteger),
    Column("closes_at", BigInteger),
    Column("market_count", BigInteger),
    Column("open_count", BigInteger),
    *_as_last_seen(),
)
"""Each row is a venue's event.

`closes_at` and the counts are derived from the event's contracts, combos aside.
"""

contracts = Table(
    "contracts",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("market_id", Text, nullable=False, index=True, unique=True),
    Column("venue", Text, nullable=False),
    Column("event_id", Text, index=True),
    Column("slug", Text, index=True),
    Column("status", Text, nullable=False),
    Column("closes_at", BigInteger),
    Column("volume", BigInteger),
    Column("is_combo", Boolean, nullable=False),
    Column("is_imported", Boolean, nullable=False),
    *_as_last_seen(),
    Column("ends_at", BigInteger),
    Column("opens_at", BigInteger),
    Column("volume_24h", BigInteger),
    Column("move_24h", BigInteger),
    Column("wording", BigInteger),
    Index("ix_contracts_closing", "status", "closes_at"),
    Index("ix_contracts_ending", "status", "ends_at"),
    Index("ix_contracts_volume", "status", "volume"),
)
"""`move_24h` is the size of the day's change. `wording` is a checksum of what matching reads."""

contract_terms = Table(
    "contract_terms",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("body", Text, nullable=False),
)

search_entries = Table(
    "search_entries",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("digest", BigInteger, nullable=False),
)
"""Where each contract is in the index, and a checksum that spares rewriting the same text."""

search_words = Table(
    "search_words", metadata, Column("word", Text, primary_key=True), sqlite_with_rowid=False
)
"""Words as they are spelled, for correcting typos. The index holds only their stems."""

match_queue = Table(
    "match_queue",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("volume", BigInteger, nullable=False, index=True),
)
"""The contracts that are new or reworded, and so have yet to be matched."""

match_pairs = Table(
    "match_pairs",
    metadata,
    Column("one", Text, primary_key=True),
    Column("other", Text, primary_key=True, index=True),
    Column("is_inverse", Boolean, nullable=False),
    Column("is_likely", Boolean, nullable=False),
)
"""Each row is two markets that ask one question, with their ids in order."""

event_structures = Table(
    "event_structures",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
"""How an event's markets depend on each other, for each event where they do."""

catalogue_queue = Table(
    "catalogue_queue",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("capture_id", RowId, ForeignKey("captures.id"), nullable=False, index=True),
    Column("body", Text, nullable=False),
)
"""An import's listings, which enter the catalogue only once all of the import was readable."""

contract_records = Table(
    "contract_records",
    metadata,
    Column("capture_id", RowId, ForeignKey("captures.id"), nullable=False, index=True),
    Column("market_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("known_at", BigInteger, nullable=False),
    Column("first_at", BigInteger),
    Column("last_at", BigInteger),
    Column("body", Text, nullable=False),
    Index("ix_contract_records_market", "market_id", "kind", "known_at"),
)

series_reads = Table(
    "series_reads",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("read_at", BigInteger, nullable=False),
)
"""When each series' markets, open and settled, were last read from its venue."""

venue_states = Table(
    "venue_states",
    metadata,
    Column("venue", Text, primary_key=True),
    Column("sync", Text),
    Column("pace", Text),
    Column("announced_fees", Text),
)
