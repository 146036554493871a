"""Implements the SQLite database, a file in the home. Every write holds the write lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine, event, exc

from oddsdesk.disk import DiskFull, require_room
from oddsdesk.model.refusal import Refusal
from oddsdesk.store.core.database import LOCK_WAIT_SECONDS, Damaged, Database, LossCheck

DATABASE_FILE = "oddsdesk.db"

_HOW_TO_MEND = (
    f"Restore a backup, or move {DATABASE_FILE} out of the home and run `oddsdesk recover` to "
    "rebuild what the stored files hold. `oddsdesk doctor` checks the result."
)
_ARGUMENTS: dict[str, Any] = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
_NO_SHARED_MEMORY = (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE)
_PRIMARY_CODE = 0xFF


class Sqlite(Database):
    is_on_disk = True

    def __init__(self, path: Path, find_loss: LossCheck | None = None) -> None:
        self.path = path
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args=_ARGUMENTS,
            max_overflow=-1,
            # A write empties the page cache of every connection but its own.
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(engine, "connect", _configure)
        super().__init__(engine, str(path), find_loss)

    def copy_to(self, path: Path) -> None:
        """Copy one consistent state of the database while others read and write."""
        with self.transaction(write=False) as source:
            try:
                with closing(sqlite3.connect(path)) as copy:
                    source.connection.backup(copy)
            except sqlite3.DatabaseError as error:
                size = self.path.stat().st_size
                raise _explained(error, path.parent, holds="the copy", file_bytes=size) from None

    @contextmanager
    def only_user(self) -> Iterator[Connection]:
        """Lock out every other process, or refuse if one has the file open, even idly."""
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
            raise _damaged(" ".join(found[0].split())[:200])
        return "Sound"

    def adopt_rows(self, connection: Connection) -> None:
        """Do nothing, since SQLite numbers a new row after the highest by itself."""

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
        return self._explained(error.orig or error)

    def _explained(self, error: BaseException) -> Refusal:
        size = max(map(_size_of, files_of(self.path)))
        return _explained(error, self.path.parent, holds="the desk's database", file_bytes=size)

    def _connect(self, *, write: bool) -> Connection:
        """Connect, falling back to a private index of the log for a read on a full disk."""
        try:
            return self._engine.connect()
        except exc.OperationalError as error:
            if write or _code_of(error.orig) not in _NO_SHARED_MEMORY:
                raise
        address = f"{self.path.absolute().as_uri()}?mode=ro&readonly_shm=1"
        reader = partial(sqlite3.connect, address, uri=True, **_ARGUMENTS)
        engine = create_engine(
            "sqlite://", creator=reader, poolclass=NullPool, hide_parameters=True
        )
        return engine.connect()

    def _revision(self) -> str | None:
        """Return the schema's revision, without connecting if the file is missing or empty.

        Connecting would make a missing file, and discard the log beside an empty one.
        """
        return super()._revision() if _size_of(self.path) else None

    def _upgrade(self) -> None:
        try:
            _enable_write_ahead_log(self.path)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None
        super()._upgrade()


def files_of(path: Path) -> list[Path]:
    """Return a database file and those that SQLite keeps beside it."""
    return [path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm", "-journal")]


def _size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _code_of(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0)


def _damaged(cause: object) -> Damaged:
    return Damaged(f"The database is damaged ({cause}). {_HOW_TO_MEND}")


def _explained(error: BaseException, folder: Path, *, holds: str, file_bytes: int) -> Refusal:
    """Name the cause of an error. SQLite calls most failed writes only "disk I/O error"."""
    code = _code_of(error) & _PRIMARY_CODE
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return _damaged(error)
    if code == sqlite3.SQLITE_FULL:
        return DiskFull(holds)
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        try:
            require_room(folder, holds, file_bytes=file_bytes)
        except DiskFull as full:
            return full
    return Refusal("internal", f"The database failed: {error}. Run `oddsdesk doctor`.")


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")
    connection.execute("PRAGMA schema_version")  # It opens the log, so a full disk shows here.


def _enable_write_ahead_log(path: Path) -> None:
    """Turn on WAL mode, retrying because SQLite does not wait for the lock that this needs."""
    import stamina

    for attempt in stamina.retry_context(on=sqlite3.OperationalError, attempts=20, wait_max=0.5):
        with attempt, closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
