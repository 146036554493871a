"""Writes rows as CSV or Parquet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from oddsdesk.disk import library_failure, refusing_unwritable, replacing, scratch_folder
from oddsdesk.model.refusal import Refusal

_SQL_TYPES = {"text": "VARCHAR", "time": "TIMESTAMPTZ", "number": "DOUBLE", "count": "BIGINT"}
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")

ExportRows = Iterable[Sequence[object]]


class Column(NamedTuple):
    name: str
    kind: Literal["text", "time", "number", "count"]


def write_table(path: Path, columns: Sequence[Column], rows: ExportRows) -> int:
    """Write rows in the format of the path's suffix, atomically, and return their count."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise Refusal("invalid_argument", "The file's name must end in .csv or .parquet.")
    with refusing_unwritable(path), replacing(path) as partial:
        if suffix == ".parquet":
            return _write_parquet(partial, columns, rows)
        return _write_csv(partial, columns, ([_as_text(cell) for cell in row] for row in rows))


def _as_text(cell: object) -> object:
    """Escape text that a spreadsheet would run, such as a team named `=HYPERLINK(...)`."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell


def _write_csv(path: Path, columns: Sequence[Column], rows: ExportRows) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(column.name for column in columns)
        for row in rows:
            writer.writerow(row)
            count += 1
    return count


def _write_parquet(path: Path, columns: Sequence[Column], rows: ExportRows) -> int:
    """Write Parquet by way of a CSV file, which DuckDB reads without pyarrow or pandas."""
    import duckdb

    types = {column.name: _SQL_TYPES[column.kind] for column in columns}
    with scratch_folder() as folder, duckdb.connect() as database:
        spool = folder / "rows.csv"
        with refusing_unwritable(folder.parent):
            count = _write_csv(spool, columns, rows)
        table = database.read_csv(
            str(spool), header=True, columns=types, auto_detect=False, quotechar='"', escapechar='"'
        )
        try:
            table.write_parquet(str(path), compression="zstd", use_tmp_file=False)
        except duckdb.IOException as error:
            raise library_failure(error) from None
    return count
