"""Implements the PostgreSQL database, which is set up to give the same answers as SQLite."""

import logging
from typing import Any

import psycopg
from psycopg import errors
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine, event, exc, func, select, text

from oddsdesk.disk import DiskFull
from oddsdesk.model.refusal import Refusal
from oddsdesk.store.core.database import LOCK_WAIT_SECONDS, Database, LossCheck
from oddsdesk.store.core.tables import metadata

WRITE_LOCK = int.from_bytes(b"oddsdesk")

_CONNECTIONS = 16
_UNLESS_STATED = {
    "application_name": "oddsdesk",
    "connect_timeout": 5,
    # A database that vanishes without closing its sockets is given up after about 20 seconds.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}

# JIT compiling takes longer than any query here.
_SETTINGS = f"SET LOCAL jit = off; SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'"
_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}"
# A snapshot would be taken before the lock is won, and would miss the last holder's work.
# And a server that freezes or is cut off must not keep its locks for ever.
_WRITE = (
    f"BEGIN ISOLATION LEVEL READ COMMITTED; {_SETTINGS}; "
    "SET LOCAL idle_in_transaction_session_timeout = '60s'"
)
_WRITE_ALONE = f"{_WRITE}; SELECT pg_advisory_xact_lock({WRITE_LOCK})"

_SORTED_BY_LOCALE = text(
    "SELECT table_name, column_name FROM information_schema.columns "
    "WHERE table_schema = current_schema() AND data_type = 'text' AND collation_name IS NULL"
)

log = logging.getLogger(__name__)


class PostgreSql(Database):
    def __init__(self, url: str, find_loss: LossCheck | None = None) -> None:
        try:
            stated = conninfo_to_dict(url.replace("+psycopg://", "://", 1))
        except (psycopg.Error, ValueError):  # Its message would quote the password.
            raise Refusal(
                "not_configured",
                "database_url cannot be read. Check its options, and percent-encode the password.",
            ) from None
        # A prepared plan, made while a table was empty, would outlive an import's growth.
        fixed = {"autocommit": True, "client_encoding": "utf8", "prepare_threshold": None}
        engine = create_engine(
            "postgresql+psycopg://",
            connect_args=_UNLESS_STATED | stated | fixed,
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=LOCK_WAIT_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        event.listen(engine, "connect", _configure)
        place = ":".join(str(stated[part]) for part in ("host", "port") if part in stated)
        super().__init__(engine, f"postgresql://{place}/{stated.get('dbname', '')}", find_loss)

    def check(self) -> str:
        with self.transaction(write=True, alone=False) as connection:
            if connection.scalar(text("SHOW transaction_read_only")) == "on":
                raise Refusal("not_configured", "It is read-only. Name the primary server.")
        return "Writable"

    def adopt_rows(self, connection: Connection) -> None:
        for table in metadata.sorted_tables:
            name = connection.dialect.identifier_preparer.format_table(table)
            if (key := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(name, key.name)
                connection.execute(select(func.setval(sequence, func.max(key))))
            connection.exec_driver_sql(f"ANALYZE {name}")

    def _begin(self, connection: Connection, *, write: bool, alone: bool) -> None:
        connection.exec_driver_sql((_WRITE_ALONE if alone else _WRITE) if write else _READ)

    def _refusal(self, error: exc.DatabaseError) -> Refusal | None:
        """Return the refusal for an error. Its cause names hosts and users, so is only logged."""
        cause = error.orig
        if isinstance(cause, errors.DataError | errors.ProgramLimitExceeded):
            return Refusal(
                "invalid_argument",
                "PostgreSQL cannot hold a value: it has a NUL character, or is too long or large.",
            )
        is_refused = isinstance(cause, errors.InsufficientPrivilege | errors.InvalidSchemaName)
        if isinstance(error, exc.IntegrityError | exc.ProgrammingError) and not is_refused:
            return None
        log.warning("PostgreSQL: %s", str(cause).partition("\n")[0])  # Later lines quote rows.
        if isinstance(cause, errors.DiskFull):
            return DiskFull("the PostgreSQL database")
        if isinstance(error, exc.OperationalError) or error.connection_invalidated:
            return Refusal(
                "upstream_unavailable", "The database is not available; the log says why."
            )
        return Refusal("internal", "The database refused; the log says why.")

    def _run_migrations(self, connection: Connection) -> None:
        if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise Refusal(
                "not_configured",
                f"The database is in {encoding}. Make one with `createdb -E UTF8 -T template0`.",
            )
        super()._run_migrations(connection)
        _sort_text_by_code_point(connection)


def _sort_text_by_code_point(connection: Connection) -> None:
    """Make text columns sort as in SQLite and Python, since ties and paging depend on it."""
    quote = connection.dialect.identifier_preparer.quote
    for table, column in connection.execute(_SORTED_BY_LOCALE).all():
        if table in metadata.tables:
            connection.exec_driver_sql(
                f'ALTER TABLE {quote(table)} ALTER {quote(column)} TYPE text COLLATE "C"'
            )


class _PlainNumber(Loader):
    """Loads `numeric` as an int or a float, since PostgreSQL sums integers as decimals."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return float(digits) if b"." in digits else int(digits)


def _configure(connection: psycopg.Connection, _: Any) -> None:
    connection.adapters.register_loader("numeric", _PlainNumber)
