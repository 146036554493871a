"""Implements what both databases share: read and write transactions, and schema upgrades."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, exc, inspect, text

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.core.tables import REVISION

LOCK_WAIT_SECONDS = 30


class Damaged(Refusal):
    """The database is corrupt, or is missing or empty beside the files that it listed."""

    def __init__(self, message: str) -> None:
        super().__init__("internal", message)


LossCheck = Callable[[], Damaged | None]
"""Says why an absent schema means a lost database rather than a new desk, if it does."""


class Database(ABC):
    is_on_disk = False

    def __init__(self, engine: Engine, address: str, find_loss: LossCheck | None) -> None:
        self.address = address
        """The database's address without its password, for showing to the operator."""
        self._engine = engine
        try:
            revision = self._revision()
            loss = find_loss() if revision is None and find_loss else None
            # Another process may have made the database, and stored files, since the first look.
            if loss and self._revision() is None:
                raise loss
            if revision != REVISION:
                self._upgrade()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, write: bool, alone: bool = True) -> Iterator[Connection]:
        """Open a transaction, and turn database errors into refusals.

        A read sees one state throughout. A write that is `alone` holds the one write lock.
        """
        may_be_written = False
        try:
            with self._connect(write=write) as connection:
                self._begin(connection, write=write, alone=alone)
                yield connection
                if may_be_written := write:
                    connection.commit()
        except exc.TimeoutError as error:
            raise Refusal("upstream_unavailable", "The database is busy. Try again.") from error
        except exc.DatabaseError as error:
            if may_be_written and error.connection_invalidated:
                raise Refusal(
                    "outcome_uncertain",
                    "The database went away while saving, so this may or may not have been done.",
                ) from error
            if refusal := self._refusal(error):
                raise refusal from error
            raise

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def check(self) -> str:
        """Check the database and return one word for its state, or refuse."""

    @abstractmethod
    def adopt_rows(self, connection: Connection) -> None:
        """Prepare a database for use after rows were copied into it with their ids."""

    @abstractmethod
    def _begin(self, connection: Connection, *, write: bool, alone: bool) -> None:
        """Begin a transaction, which the drivers are set not to do by themselves."""

    @abstractmethod
    def _refusal(self, error: exc.DatabaseError) -> Refusal | None:
        """Return the refusal for a database error, or None if the error is a bug."""

    def _connect(self, *, write: bool) -> Connection:
        return self._engine.connect()

    def _revision(self) -> str | None:
        with self.transaction(write=False) as connection:
            return _revision_of(connection)

    def _upgrade(self) -> None:
        with self.transaction(write=True) as connection:
            self._run_migrations(connection)

    def _run_migrations(self, connection: Connection) -> None:
        from alembic import command, config

        if (found := _revision_of(connection)) and found > REVISION:
            raise Refusal(
                "not_configured",
                f"This database was written by a newer oddsdesk (schema {found}). Upgrade.",
            )
        settings = config.Config()
        settings.set_main_option("script_location", "oddsdesk.store:migrations")
        settings.attributes["connection"] = connection
        command.upgrade(settings, REVISION)


def _revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
