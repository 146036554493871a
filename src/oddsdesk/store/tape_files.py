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
from oddsdesk.store.objects import Objects, side_by_side

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from oddsdesk.replay.rows import Rows

TAPE_FOLDER = "tape"

File = tuple[str, int, str]
"""Its recording, number and hash."""

_FOLDER = f"{TAPE_FOLDER}/recording="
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
    return f"{_FOLDER}{recording}/{number:08}-{sha256}.parquet"


@dataclass(frozen=True)
class TapeFiles:
    objects: Objects

    def put(self, recording: str, number: int, rows: "Rows", markets: Sequence[str]) -> str:
        content = encode(rows, markets)
        sha256 = hashlib.sha256(content).hexdigest()
        self.objects.put(tape_key(recording, number, sha256), content)
        return sha256

    def get(self, recording: str, number: int, sha256: str, markets: Sequence[str]) -> "Rows":
        if (content := self.read(recording, number, sha256)) is None:
            raise Refusal(
                "internal",
                f"The tape file {tape_key(recording, number, sha256)} is missing or no longer "
                "matches its hash. Restore it from a backup.",
            )
        return decode(content, markets)

    def read(self, recording: str, number: int, sha256: str) -> bytes | None:
        """None for one that is absent or altered."""
        content = self.objects.get(tape_key(recording, number, sha256))
        return content if content and hashlib.sha256(content).hexdigest() == sha256 else None

    def broken(self, files: Sequence[File]) -> list[str]:
        def unless_sound(file: File) -> str | None:
            return None if self.read(*file) else tape_key(*file)

        return list(filter(None, side_by_side(unless_sound, files)))

    def absent(self, files: Sequence[File]) -> set[str]:
        return {tape_key(*file) for file in files} - set(self.objects.list(TAPE_FOLDER))

    def recordings(self) -> set[str]:
        """Every one that has a folder, whether the index knows it or not."""
        folders = (key.rpartition("/")[0] for key in self.objects.list(TAPE_FOLDER))
        return {each.removeprefix(_FOLDER) for each in folders if each.startswith(_FOLDER)}

    def remove_others(self, recording: str, kept: Sequence[File]) -> None:
        held = set(self.objects.list(_FOLDER + recording))
        self.objects.delete(*held - {tape_key(*file) for file in kept})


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
