"""What both databases do: two kinds of transaction, and bringing the schema up to date."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, exc, inspect, text

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.schema import REVISION

LOCK_WAIT_SECONDS = 30


class Database(ABC):
    is_on_disk = False

    def __init__(self, engine: Engine, address: str) -> None:
        self.address = address
        """For the operator. It holds no password."""
        self._engine = engine
        try:
            with self.transaction(write=False) as connection:
                is_current = _revision_of(connection) == REVISION
            if not is_current:
                self._upgrade()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, *, write: bool, alone: bool = True) -> Iterator[Connection]:
        """A read sees one state throughout. A write that is `alone` holds the one write lock."""
        may_be_written = False
        try:
            with self._engine.connect() as connection:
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
        """One word for its state, or a refusal."""

    @abstractmethod
    def adopt_rows(self, connection: Connection) -> None:
        """Makes ready for use a database whose rows were copied in, ids and all."""

    @abstractmethod
    def _begin(self, connection: Connection, *, write: bool, alone: bool) -> None:
        """The drivers begin nothing by themselves."""

    @abstractmethod
    def _refusal(self, error: exc.DatabaseError) -> Refusal | None:
        """None for a fault of the program."""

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
