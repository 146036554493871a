"""The database of one machine: a file in the home. Every write is alone."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, exc

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.database import LOCK_WAIT_SECONDS, Database

DATABASE_FILE = "oddsdesk.db"


class Sqlite(Database):
    is_on_disk = True

    def __init__(self, path: Path) -> None:
        self.path = path
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            # A write empties the page cache of every connection but its own.
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(engine, "connect", _configure)
        super().__init__(engine, str(path))

    def copy_to(self, path: Path) -> None:
        """One consistent state, taken while others read and write."""
        with closing(sqlite3.connect(self.path)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)

    @contextmanager
    def only_user(self) -> Iterator[Connection]:
        """Refuses while another process has the file open, even idly, and then keeps all out."""
        self.close()
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
                connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
                try:
                    connection.exec_driver_sql("BEGIN EXCLUSIVE")
                except exc.OperationalError:
                    raise Refusal(
                        "invalid_argument",
                        f"{self.path} is in use. Stop every server, recorder and MCP host on "
                        "this home, and run this again.",
                    ) from None
                yield connection
        finally:
            self.close()

    def check(self) -> str:
        with self.transaction(write=False) as connection:
            found = connection.exec_driver_sql("PRAGMA integrity_check").scalars().all()
        if found != ["ok"]:
            raise Refusal("internal", f"Damaged ({found[0]}). Restore a backup.")
        return "Sound"

    def adopt_rows(self, connection: Connection) -> None:
        """SQLite numbers a new row after the highest by itself."""

    def _begin(self, connection: Connection, *, write: bool, alone: bool) -> None:
        if write and connection.info.get("flushes") is not alone:
            connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if alone else 'NORMAL'}")
            connection.info["flushes"] = alone
        if write:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:  # It takes no lock and cannot fail, so the driver is told directly, which is quicker.
            connection.connection.execute("BEGIN")

    def _refusal(self, error: exc.DatabaseError) -> Refusal | None:
        if isinstance(error, exc.IntegrityError | exc.ProgrammingError):
            return None
        return Refusal("internal", f"The database failed: {error.orig}. Run `oddsdesk doctor`.")

    def _upgrade(self) -> None:
        _enable_write_ahead_log(self.path)
        super()._upgrade()


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")


def _enable_write_ahead_log(path: Path) -> None:
    """SQLite does not wait for the lock that this needs, and servers often start together."""
    import stamina

    for attempt in stamina.retry_context(on=sqlite3.OperationalError, attempts=20, wait_max=0.5):
        with attempt, closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
