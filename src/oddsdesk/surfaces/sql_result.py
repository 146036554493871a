"""Holds the answer of `Desk.sql`, and turns it into a data frame."""

import importlib
from collections.abc import Mapping
from typing import Any

from oddsdesk.disk import scratch_folder


class SqlResult(dict[str, Any]):
    """The answer of `run_sql`, whose `rows` may be truncated. The methods give every row.

    Each needs its own library to be installed, and raises `ValueError` if the query was refused.
    """

    def __init__(self, envelope: Mapping[str, Any], parquet: bytes | None = None) -> None:
        super().__init__(envelope)
        self._parquet = parquet

    def to_pandas(self) -> Any:
        return self._converted("df")

    def to_polars(self) -> Any:

        return importlib.import_module("polars").read_parquet(self._whole())

    def to_arrow(self) -> Any:
        return self._converted("to_arrow_table")

    df, pl, arrow = to_pandas, to_polars, to_arrow

    def _whole(self) -> bytes:
        if self._parquet is None:
            raise ValueError(self.get("message", "Give a query."))
        return self._parquet

    def _converted(self, method: str) -> Any:
        import duckdb

        with scratch_folder() as folder, duckdb.connect() as database:
            (path := folder / "result.parquet").write_bytes(self._whole())
            database.execute("SET TimeZone = 'UTC'")
            return getattr(database.read_parquet(str(path)), method)()
