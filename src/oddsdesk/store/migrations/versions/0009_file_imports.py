"""A record of each imported file, with one for every file that was imported before."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_NUMBERS = (
    *("size", "imported_at", "first_at", "last_at", "captures", "events", "prices"),
    *("other_rows", "refused_rows", "family", "turn"),
)

# A fetched capture's origin is a request's path. A file's name has no slash.
# A CSV's capture time is guessed unless --captured-at gave it.
_FILES = """
    SELECT import_id AS key, min(origin) AS name, min(feed) AS feed, min(read_as) AS read_as,
        sum(size) AS size, min(stored_at) AS imported_at, min(captured_at) AS first_at,
        max(captured_at) AS last_at, count(*) AS captures,
        max(CASE WHEN feed = 'csv' AND NOT time_is_guessed THEN captured_at END) AS stated_at
    FROM captures
    WHERE visible AND feed <> 'transcript' AND origin NOT LIKE '%/%'
    GROUP BY import_id
"""
_OF_FILE = "JOIN captures ON captures.id = capture_id WHERE visible AND import_id = :key"
_COUNTS = f"""
    SELECT (SELECT count(DISTINCT event_id) FROM listings {_OF_FILE}) AS events,
        (SELECT coalesce(sum(prices), 0) FROM tallies {_OF_FILE}) AS prices,
        (SELECT min(first_seen_at) FROM tallies {_OF_FILE}) AS first_at,
        (SELECT count(*) FROM kept_out {_OF_FILE} AND reason = 'bad_row') AS refused_rows,
        (SELECT count(*) FROM contract_records {_OF_FILE}) + (
            SELECT count(*) FROM contracts
            WHERE sha256 IN (SELECT sha256 FROM captures WHERE import_id = :key)
        ) AS other_rows
"""
_HASHES = "SELECT DISTINCT sha256 FROM captures WHERE visible AND import_id = :key"
_TAPES = """
    SELECT id AS key, id AS digest, origin AS name, imported_at, sealed_until AS last_at,
        1 AS captures,
        CASE WHEN lower(origin) LIKE '%.zip' THEN 'bundle' ELSE 'stream' END AS kind,
        (SELECT coalesce(min(venue), '') FROM tape_markets WHERE recording = id) AS feed,
        (SELECT coalesce(min(first_at), 0) FROM tape_parts WHERE recording = id) AS first_at,
        (SELECT coalesce(sum(row_count), 0) FROM tape_parts WHERE recording = id) AS other_rows
    FROM recordings WHERE imported_at IS NOT NULL
"""
_TRANSCRIPTS = """
    SELECT event_id AS key, capture AS digest, min(origin) AS name, min(stored_at) AS imported_at,
        'transcript' AS kind, 'transcript' AS feed, 1 AS captures, 1 AS events,
        (SELECT count(DISTINCT slot) FROM segments WHERE transcript_id = transcripts.id)
            AS other_rows
    FROM transcripts JOIN captures ON sha256 = capture
    GROUP BY transcripts.id, event_id, capture
"""
_MEMBERS = """
    INSERT INTO import_captures (import_id, capture_id)
    SELECT file_imports.id, captures.id
    FROM file_imports JOIN captures ON captures.import_id = file_imports.key
    WHERE visible AND kind IN ('table', 'responses')
"""


def upgrade() -> None:
    file_imports = op.create_table(
        "file_imports",
        sa.Column("id", _ROW_ID, primary_key=True),
        sa.Column("key", sa.Text(), nullable=False, index=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False, index=True),
        sa.Column("path", sa.Text()),
        sa.Column("digest", sa.Text(), nullable=False, index=True),
        sa.Column("read_as", sa.Text(), nullable=False),
        sa.Column("row_times", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("stated_at", sa.BigInteger()),
        sa.Column("changed_at", sa.BigInteger()),
        sa.Column("replaced_by", sa.BigInteger()),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in _NUMBERS),
    )
    op.create_table(
        "import_captures",
        sa.Column("import_id", _ROW_ID, sa.ForeignKey("file_imports.id"), primary_key=True),
        sa.Column(
            "capture_id", _ROW_ID, sa.ForeignKey("captures.id"), primary_key=True, index=True
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "shared_facts",
        sa.Column("event_id", sa.Text(), primary_key=True),
        sa.Column(
            "capture_id", _ROW_ID, sa.ForeignKey("captures.id"), primary_key=True, index=True
        ),
        sa.Column("facts", sa.LargeBinary(), nullable=False),
    )
    connection = op.get_bind()
    defaults = dict.fromkeys(_NUMBERS, 0) | {"read_as": "", "row_times": "", "state": "active"}
    rows = [defaults | row for row in _earlier_imports(connection)]
    for row in sorted(rows, key=lambda row: (row["imported_at"], row["name"], row["key"])):
        connection.execute(file_imports.insert(), row)
    connection.execute(sa.text(_MEMBERS))


def _earlier_imports(connection: sa.Connection) -> Iterator[dict[str, Any]]:
    for file in connection.execute(sa.text(_FILES)).all():
        key = {"key": file.key}
        counts = connection.execute(sa.text(_COUNTS), key).one()._asdict()
        hashes = sorted(connection.scalars(sa.text(_HASHES), key))
        digest = hashes[0] if len(hashes) == 1 else sha256("".join(hashes).encode()).hexdigest()
        is_table = file.feed in ("csv", "football-data")
        row = file._asdict() | counts | {"digest": digest}
        row["kind"] = "table" if is_table else "responses"
        row["first_at"] = (is_table and counts["first_at"]) or file.first_at
        yield row
    for query in (_TAPES, _TRANSCRIPTS):
        yield from (row._asdict() for row in connection.execute(sa.text(query)).all())
