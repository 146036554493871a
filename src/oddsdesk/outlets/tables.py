"""Writes rows as CSV or Parquet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from oddsdesk.disk import library_failure, refusing_unwritable, replacing, scratch_folder
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.research import SQL_TYPES, Column, sql_text

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")

ExportRows = Iterable[Sequence[object]]


def write_table(path: Path, columns: Sequence[Column], rows: ExportRows) -> int:
    """Write rows in the format of the path's suffix, atomically, and return their count."""
    suffix = require_table_name(path)
    with refusing_unwritable(path), replacing(path) as partial:
        if suffix == ".parquet":
            return _write_parquet(partial, columns, rows)
        return _write_csv(partial, columns, ([_as_text(cell) for cell in row] for row in rows))


def require_table_name(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in (".csv", ".parquet"):
        raise Refusal("invalid_argument", "The file's name must end in .csv or .parquet.")
    return suffix


def convert_table(parquet: Path, path: Path) -> int:
    """Copy a Parquet file in the format of the path's suffix, and return its count of rows."""
    import duckdb

    is_csv, source = require_table_name(path) == ".csv", f"read_parquet({sql_text(parquet)})"
    with refusing_unwritable(path), replacing(path) as partial, duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'")
        columns = database.execute(f"DESCRIBE FROM {source}").fetchall()
        cells = ", ".join(_for_a_spreadsheet(*each[:2]) for each in columns) if is_csv else "*"
        kind = "csv, HEADER" if is_csv else "parquet, COMPRESSION zstd"
        copy = f"TO {sql_text(partial)} (FORMAT {kind}, USE_TMP_FILE false)"
        try:
            ((count,),) = database.execute(f"COPY (SELECT {cells} FROM {source}) {copy}").fetchall()
        except duckdb.IOException as error:
            raise library_failure(error) from None
    return int(count)


def _for_a_spreadsheet(name: str, kind: str) -> str:
    column, title = ('"{}"'.format(str(it).replace('"', '""')) for it in (name, _as_text(name)))
    if kind == "VARCHAR":
        starts = ", ".join(map(sql_text, _STARTS_A_FORMULA))
        return f"if(left({column}, 1) IN ({starts}), '''' || {column}, {column}) AS {title}"
    if kind == "TIMESTAMP WITH TIME ZONE":
        text = f"strftime(make_timestamp(epoch_us({column})), '%Y-%m-%dT%H:%M:%S.%gZ')"
        return f"replace({text}, '.000Z', 'Z') AS {title}"
    return f"{column} AS {title}"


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

    types = {column.name: SQL_TYPES[column.kind] for column in columns}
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
