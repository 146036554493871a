"""Opening the database, bringing its schema up to date, and its two kinds of transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError, IntegrityError, ProgrammingError

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.schema import REVISION

DATABASE_FILE = "oddsdesk.db"

_LOCK_WAIT_SECONDS = 30


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver's own implicit transactions are off: `transaction` says when one begins.
            connect_args={"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        except Refusal:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, write: bool, alone: bool = True) -> Iterator[Connection]:
        """A read sees one state throughout. A write holds the only write lock from its start."""
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.commit()
        except (IntegrityError, ProgrammingError):
            raise
        except DatabaseError as error:
            raise Refusal(
                "internal", f"The database failed: {error.orig}. Run `oddsdesk doctor`."
            ) from error

    def copy_to(self, path: Path) -> None:
        """One consistent state, taken while others read and write."""
        with closing(sqlite3.connect(self.path)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)

    def damage(self) -> list[str]:
        with self.transaction(write=False) as connection:
            found = connection.exec_driver_sql("PRAGMA integrity_check").scalars()
            return [line for line in found if line != "ok"]

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.transaction(write=False) as connection:
            if _revision_of(connection) == REVISION:
                return
        from alembic import command, config

        _enable_write_ahead_log(self.path)
        settings = config.Config()
        settings.set_main_option("script_location", "oddsdesk.store:migrations")
        with self.transaction(write=True) as connection:
            if (found := _revision_of(connection)) and found > REVISION:
                raise Refusal(
                    "not_configured",
                    f"This home was written by a newer oddsdesk (schema {found}). Upgrade.",
                )
            settings.attributes["connection"] = connection
            command.upgrade(settings, REVISION)


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")


def _revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _enable_write_ahead_log(path: Path) -> None:
    """SQLite does not wait for the lock that this needs, and servers often start together."""
    import stamina

    for attempt in stamina.retry_context(on=sqlite3.OperationalError, attempts=20, wait_max=0.5):
        with attempt, closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
