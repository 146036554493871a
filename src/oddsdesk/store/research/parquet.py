"""Writes, filters and joins local Parquet files."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path

import duckdb
import msgspec

from oddsdesk.disk import library_failure, refusing_full_disk
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.research import SQL_TYPES, Column, sql_text
from oddsdesk.store.core.rows import in_chunks

_ENCODED_AT_ONCE = 5000


class ParquetWriter:
    """Works in a scratch folder. Each method returns a new file there, with its count of rows."""

    def __init__(self, database: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self._database, self._folder, self._count = database, folder, 0

    def written(
        self, columns: Sequence[Column], rows: Iterable[Sequence[object]]
    ) -> tuple[Path, int]:
        """Write rows whose times are instants. JSON is DuckDB's quickest way in from Python."""
        named = msgspec.defstruct("Row", [each.name for each in columns], gc=False)
        spool, encode = self._folder / "rows.json", msgspec.json.Encoder().encode_lines
        with spool.open("wb") as file:
            for some in in_chunks(starmap(named, rows), _ENCODED_AT_ONCE):
                file.write(encode(some))
        kinds = (SQL_TYPES["count" if each.kind == "time" else each.kind] for each in columns)
        types = ", ".join(
            f'"{it.name}": {sql_text(k)}' for it, k in zip(columns, kinds, strict=True)
        )
        cells = ", ".join(
            f'make_timestamptz(1000 * "{name}") AS "{name}"' if kind == "time" else f'"{name}"'
            for name, kind, _ in columns
        )
        read = f"read_json({sql_text(spool)}, format = 'newline_delimited', columns = {{{types}}})"
        return self._copied(f"SELECT {cells} FROM {read}")

    def holding(self, paths: Sequence[Path], column: str, keys: Collection[str]) -> set[Path]:
        """Return the files that have one of these keys, which `without` then leaves out."""
        if not (paths and keys):
            return set()
        listed, _ = self.written([Column("key", "text")], ([key] for key in keys))
        self._database.execute(f"CREATE OR REPLACE TABLE stale AS FROM {_read([listed])}")
        found = f'SELECT DISTINCT filename FROM {_read(paths)} WHERE "{column}" IN (FROM stale)'
        return {Path(name) for (name,) in self._database.execute(found).fetchall()}

    def without(self, path: Path, column: str) -> tuple[Path, int]:
        return self._copied(f'FROM {_read([path])} WHERE "{column}" NOT IN (FROM stale)')

    def joined(self, paths: Sequence[Path]) -> tuple[Path, int]:
        return self._copied(f"FROM {_read(paths)}")

    def _copied(self, query: str) -> tuple[Path, int]:
        self._count += 1
        path = self._folder / f"{self._count}.parquet"
        copy = f"COPY ({query}) TO {sql_text(path)} (FORMAT parquet)"
        ((count,),) = self._database.execute(copy).fetchall()
        return path, count


@contextmanager
def parquet_writer(folder: Path) -> Iterator[ParquetWriter]:
    off = dict.fromkeys(("enable_external_file_cache", "autoinstall_known_extensions"), False)
    try:
        with (
            refusing_full_disk("temporary files"),
            duckdb.connect(config={"threads": 1, "temp_directory": str(folder), **off}) as database,
        ):
            try:
                database.execute("SET TimeZone = 'UTC'")
                yield ParquetWriter(database, folder)
            except duckdb.IOException as error:
                raise library_failure(error) from None
    except OSError as error:
        raise Refusal("internal", f"A research table was not written: {error.strerror}.") from None


def _read(paths: Sequence[Path]) -> str:
    return f"read_parquet([{', '.join(map(sql_text, paths))}], hive_partitioning = false)"
