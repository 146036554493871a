"""Declares the tables that every subject uses. A change to any table needs a migration.

Times are milliseconds since the Unix epoch. A fact counts only while its capture is `visible`.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

REVISION = "0016"

metadata = MetaData()

# SQLite numbers rows by itself only for a column that is declared INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")


imports = Table(
    "imports",
    metadata,
    Column("id", Text, primary_key=True),
    Column("touched_at", BigInteger, nullable=False),
)
"""Imports under way. A hidden capture is swept unless its import is here or can be restored."""

captures = Table(
    "captures",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("sha256", Text, nullable=False, index=True),
    Column("feed", Text, nullable=False),
    Column("captured_at", BigInteger, nullable=False),
    Column("time_is_guessed", Boolean, nullable=False),
    Column("stored_at", BigInteger, nullable=False),
    Column("origin", Text, nullable=False),
    Column("read_as", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("roster_of", Text),
    Column("roster_is_whole", Boolean, nullable=False),
    Column("import_id", Text, nullable=False, index=True),
    Column("visible", Boolean, nullable=False),
    Column("pruned_at", BigInteger),
    Index("ix_captures_roster", "roster_of", "captured_at"),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)
