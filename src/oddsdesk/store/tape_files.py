"""Tape files: Parquet with plain columns, never changed, each with its SHA-256 in its name."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import KINDS
from oddsdesk.store.objects import Objects

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from oddsdesk.replay.rows import Rows

TAPE_FOLDER = "tape"

_WRITE = """
COPY (
    SELECT c0 AS received_ms, $markets[c1 + 1] AS market_id, $kinds[c2 + 1] AS kind,
        c3 AS price_micros, c4 AS size_micros
    FROM taped
) TO $path (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2)
"""
_READ = """
SELECT received_ms::BIGINT AS c0, list_position($markets, market_id) - 1 AS c1,
    coalesce(list_position($kinds, kind), 0) - 1 AS c2, price_micros::BIGINT AS c3,
    size_micros::BIGINT AS c4
FROM read_parquet($path, hive_partitioning = false)
WHERE list_contains($markets, market_id) LIMIT $most
"""
MOST_ROWS = 5_000_000


def tape_key(recording: str, number: int, sha256: str) -> str:
    return f"{TAPE_FOLDER}/recording={recording}/{number:08}-{sha256}.parquet"


@dataclass(frozen=True)
class TapeFiles:
    objects: Objects

    def put(self, recording: str, number: int, rows: "Rows", markets: Sequence[str]) -> str:
        content = encode(rows, markets)
        sha256 = hashlib.sha256(content).hexdigest()
        self.objects.put(tape_key(recording, number, sha256), content)
        return sha256

    def get(self, recording: str, number: int, sha256: str, markets: Sequence[str]) -> "Rows":
        content = self.objects.get(tape_key(recording, number, sha256))
        if content is None or hashlib.sha256(content).hexdigest() != sha256:
            fault = "is missing" if content is None else "no longer matches its hash"
            raise Refusal(
                "internal",
                f"The tape file {tape_key(recording, number, sha256)} {fault}. Restore it from "
                "a backup.",
            )
        return decode(content, markets)


def encode(rows: "Rows", markets: Sequence[str]) -> bytes:
    with _workspace() as (database, path):
        database.register("taped", {f"c{n}": column.copy() for n, column in enumerate(rows.T)})
        database.execute(_WRITE, {"markets": list(markets), "kinds": KINDS, "path": str(path)})
        return path.read_bytes()


def decode(content: bytes, markets: Sequence[str]) -> "Rows":
    """The rows of these markets, each numbered by its place among them."""
    import numpy as np

    with _workspace() as (database, path):
        path.write_bytes(content)
        given = {"markets": list(markets), "kinds": KINDS, "path": str(path), "most": MOST_ROWS}
        columns = database.execute(_READ, given).fetchnumpy().values()
        return np.array([np.ma.filled(column, -1) for column in columns], dtype=np.int64).T


@contextmanager
def _workspace() -> Iterator[tuple["DuckDBPyConnection", Path]]:
    import duckdb

    try:
        with tempfile.TemporaryDirectory() as folder, _database().cursor() as database:
            yield database, Path(folder) / "tape.parquet"
    except (OSError, duckdb.IOException) as error:
        raise Refusal("internal", f"The folder for temporary files failed: {error}") from None
    except duckdb.Error:
        raise Refusal("invalid_argument", "A tape file is not Parquet with its columns.") from None


@cache
def _database() -> "DuckDBPyConnection":
    """One thread keeps a file's bytes the same on every machine."""
    import duckdb

    off = ("enable_external_file_cache", "autoinstall_known_extensions")
    return duckdb.connect(config={"threads": 1, **dict.fromkeys(off, False)})
