"""Stores tape files, which are immutable Parquet files with their SHA-256 in their names."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from oddsdesk.disk import library_failure, refusing_full_disk, scratch_folder
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import KINDS, TapeHeader
from oddsdesk.store.core.objects import Objects, side_by_side

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from oddsdesk.replay.rows import TapeRows

TAPE_FOLDER = "tape"

_FOLDER = f"{TAPE_FOLDER}/recording="
_KEY = re.compile(rf"{_FOLDER}(\w+)/(\d{{8}})-([0-9a-f]{{64}})\.parquet")
_OPEN_FILES = Path("/proc/self/fd")
_WRITE = """
COPY (
    SELECT c0 AS received_ms, $markets[c1 + 1] AS market_id, $kinds[c2 + 1] AS kind,
        c3 AS price_micros, c4 AS size_micros
    FROM taped
) TO $path (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2, USE_TMP_FILE false%s)
"""
_WITH_HEADER = ", KV_METADATA {oddsdesk: $header}"
_HEADER = "SELECT value FROM parquet_kv_metadata($path) WHERE key = 'oddsdesk'"
_MARKETS = "SELECT DISTINCT market_id FROM read_parquet($path, hive_partitioning = false)"
_READ = """
SELECT * FROM (
    SELECT received_ms::BIGINT AS c0, list_position($markets, market_id) - 1 AS c1,
        coalesce(list_position($kinds, kind), 0) - 1 AS c2, price_micros::BIGINT AS c3,
        size_micros::BIGINT AS c4
    FROM read_parquet($path, hive_partitioning = false)
) WHERE c1 >= 0 LIMIT $most
"""
MOST_ROWS = 5_000_000


class TapeFileKey(NamedTuple):
    recording: str
    number: int
    sha256: str


def tape_key(recording: str, number: int, sha256: str) -> str:
    return f"{_FOLDER}{recording}/{number:08}-{sha256}.parquet"


@dataclass(frozen=True)
class TapeFiles:
    objects: Objects

    def put(self, recording: str, number: int, content: bytes) -> TapeFileKey:
        file = TapeFileKey(recording, number, hashlib.sha256(content).hexdigest())
        self.objects.put(tape_key(*file), content)
        return file

    def get(self, recording: str, number: int, sha256: str, markets: Sequence[str]) -> "TapeRows":
        if (content := self.read(recording, number, sha256)) is None:
            raise Refusal(
                "internal",
                f"The tape file {tape_key(recording, number, sha256)} is missing or no longer "
                "matches its hash. Restore it from a backup.",
            )
        return decode(content, markets)

    def read(self, recording: str, number: int, sha256: str) -> bytes | None:
        """Return a tape file's bytes, or None if it is absent or altered."""
        content = self.objects.get(tape_key(recording, number, sha256))
        return content if content and hashlib.sha256(content).hexdigest() == sha256 else None

    def address(self, file: TapeFileKey) -> str:
        return self.objects.address(tape_key(*file))

    def broken(self, files: Iterable[TapeFileKey]) -> list[TapeFileKey]:
        """Return the files that are absent or no longer match their hashes."""

        def unless_sound(file: TapeFileKey) -> TapeFileKey | None:
            return None if self.read(*file) else file

        return list(filter(None, side_by_side(unless_sound, files)))

    def absent(self, files: Sequence[TapeFileKey]) -> set[TapeFileKey]:
        return set(files) - self.stored()

    def stored(self, recording: str | None = None) -> set[TapeFileKey]:
        """Return every tape file, or one recording's, whether the index knows it or not."""
        keys = self.objects.list(_FOLDER + recording if recording else TAPE_FOLDER)
        named = filter(None, map(_KEY.fullmatch, keys))
        return {TapeFileKey(match[1], int(match[2]), match[3]) for match in named}

    def remove(self, files: Iterable[TapeFileKey]) -> None:
        self.objects.delete(*(tape_key(*file) for file in files))


def encode(rows: "TapeRows", markets: Sequence[str], header: TapeHeader | None = None) -> bytes:
    with _workspace() as (database, path):
        database.register("taped", {f"c{n}": column.copy() for n, column in enumerate(rows.T)})
        given: dict[str, object] = {"markets": list(markets), "kinds": KINDS, "path": str(path)}
        if header:
            given["header"] = msgspec.json.encode(header)
        database.execute(_WRITE % (_WITH_HEADER if header else ""), given)
        return path.read_bytes()


def decode(content: bytes, markets: Sequence[str]) -> "TapeRows":
    """Return the rows of these markets, each market numbered by its place in `markets`."""
    import numpy as np

    with _workspace() as (database, path):
        path.write_bytes(content)
        given = {"markets": list(markets), "kinds": KINDS, "path": str(path), "most": MOST_ROWS}
        columns = database.execute(_READ, given).fetchnumpy().values()
        return np.array([np.ma.filled(column, -1) for column in columns], dtype=np.int64).T


def describe(content: bytes) -> tuple[list[str], TapeHeader | None]:
    """Return the ids of a file's markets, and its header. Version 0.1.0 wrote no header."""
    with _workspace() as (database, path):
        path.write_bytes(content)
        markets = database.execute(_MARKETS, {"path": str(path)}).fetchall()
        stated = database.execute(_HEADER, {"path": str(path)}).fetchone()
    header = msgspec.json.decode(stated[0], type=TapeHeader) if stated else None
    return sorted(market_id for (market_id,) in markets), header


@contextmanager
def _workspace() -> Iterator[tuple["DuckDBPyConnection", Path]]:
    import duckdb

    try:
        with (
            refusing_full_disk("temporary files"),
            _scratch_file() as path,
            _database().cursor() as database,
        ):
            try:
                yield database, path
            except duckdb.IOException as error:
                raise library_failure(error) from None
    except OSError as error:
        raise Refusal("internal", f"The folder for temporary files failed: {error}") from None
    except duckdb.Error:
        raise Refusal("invalid_argument", "A tape file is not Parquet with its columns.") from None


@contextmanager
def _scratch_file() -> Iterator[Path]:
    """Yield a temporary file, in memory on Linux so that a book can be read on a full disk."""
    if hasattr(os, "memfd_create") and _OPEN_FILES.is_dir():
        with os.fdopen(os.memfd_create("tape"), "rb") as file:
            yield _OPEN_FILES / str(file.fileno())
    else:
        with scratch_folder() as folder:
            yield folder / "tape.parquet"


@cache
def _database() -> "DuckDBPyConnection":
    """Connect to DuckDB with one thread, which keeps a file's bytes the same on every machine."""
    import duckdb

    off = ("enable_external_file_cache", "autoinstall_known_extensions")
    return duckdb.connect(config={"threads": 1, **dict.fromkeys(off, False)})
