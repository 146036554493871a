"""Declares the tables that record which imported file brought what."""

from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    LargeBinary,
    Table,
    Text,
    exists,
    or_,
    select,
)

from oddsdesk.model.imports import TAPE_KINDS
from oddsdesk.store.core.tables import RowId, captures, metadata

_NUMBERS = (
    "size",
    "imported_at",
    "first_at",
    "last_at",
    "captures",
    "events",
    "prices",
    "other_rows",
    "refused_rows",
    "family",
    "turn",
)


def _capture_id() -> Column[int]:
    return Column("capture_id", RowId, ForeignKey("captures.id"), primary_key=True, index=True)


file_imports = Table(
    "file_imports",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("feed", Text, nullable=False),
    Column("name", Text, nullable=False, index=True),
    Column("path", Text),
    Column("digest", Text, nullable=False, index=True),
    Column("read_as", Text, nullable=False),
    Column("row_times", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("stated_at", BigInteger),
    Column("changed_at", BigInteger),
    Column("replaced_by", BigInteger),
    *(Column(name, BigInteger, nullable=False) for name in _NUMBERS),
)
"""Each row is a `FileImport`. No row is deleted, so no id is used twice."""

import_captures = Table(
    "import_captures",
    metadata,
    Column("import_id", RowId, ForeignKey("file_imports.id"), primary_key=True),
    _capture_id(),
    sqlite_with_rowid=False,
)
"""Every capture in each file, including those that an earlier import had stored."""

shared_facts = Table(
    "shared_facts",
    metadata,
    Column("event_id", Text, primary_key=True),
    _capture_id(),
    Column("facts", LargeBinary, nullable=False),
)
"""The hashes of the facts that a table holds, and that are stored under another table's capture."""

IS_OF_AN_IMPORT = exists().where(import_captures.c.capture_id == captures.c.id).correlate(captures)
"""Whether a capture belongs to an import, so that it can be restored if it is hidden."""

IS_KEPT = or_(captures.c.visible, IS_OF_AN_IMPORT)

REMOVED_RECORDINGS = select(file_imports.c.key).where(
    file_imports.c.kind.in_(TAPE_KINDS), file_imports.c.state.in_(("removed", "replaced"))
)
