"""Looking into a desk's store, whichever kind the tests are running on."""

import gzip
import os
import sqlite3
from contextlib import closing, contextmanager

import psycopg
import pytest

from oddsdesk.services.context import Context
from oddsdesk.store.core.tables import metadata

DATABASE_URL, OBJECT_STORE_URL = "ODDSDESK_DATABASE_URL", "ODDSDESK_OBJECT_STORE_URL"
CONSTRAINT_ERRORS = (sqlite3.IntegrityError, psycopg.IntegrityError)


@contextmanager
def on_one_machine():
    """Homes that are opened meanwhile use their own database and objects."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(DATABASE_URL, raising=False)
        patch.delenv(OBJECT_STORE_URL, raising=False)
        yield


def in_dialect(*, sqlite, postgresql):
    return postgresql if DATABASE_URL in os.environ else sqlite


def run_sql(home, statement):
    """As someone who can open the database without the desk."""
    if url := os.environ.get(DATABASE_URL):
        with psycopg.connect(url) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(home / "oddsdesk.db")) as database, database:
        return database.execute(statement).fetchall()


def drop_trigger(home, name):
    run_sql(home, f"DROP TRIGGER {name}" + in_dialect(sqlite="", postgresql=" ON audit_entries"))


def raw_captures(home):
    """The bytes of every capture's file, by the hash in its name."""
    with closing(Context(home)) as context:
        objects = context.store.objects
        return {
            key.split("/")[-1].removesuffix(".gz"): gzip.decompress(objects.get(key))
            for key in objects.list("captures")
        }


def everything_stored(home):
    """The bytes of every file in a home, and of every row and capture wherever they are."""
    parts = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    parts += raw_captures(home).values()
    parts += [repr(run_sql(home, f"SELECT * FROM {name}")).encode() for name in metadata.tables]
    return b"".join(parts)
