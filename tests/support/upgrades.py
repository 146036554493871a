"""Killing a desk while it upgrades a home, and telling whether any stored row has changed."""

import os
import signal
import sys
from itertools import count
from zlib import crc32

import sqlalchemy as sa

from oddsdesk import Desk
from tests.support.programs import finish

REWRITTEN = {"outbox": {"proposal_id", "to_webhook"}, "venue_states": {"next_request_at"}}
"""The columns of 0.1.0 that a migration replaces with others."""
_DERIVED = ("alembic_version", "search_", "contract_search", "mention_markets")
"""How the names begin of the tables that an upgrade derives again from the others."""


def open_and_die(home, statement, environment=None):
    """Open a home in a process that is killed after so many writes. Returns whether it was."""
    command = [sys.executable, "-m", __name__, str(home), str(statement)]
    finished = finish(*command, env=os.environ | (environment or {}))
    assert finished.returncode in (0, -signal.SIGKILL), finished.stderr
    return finished.returncode != 0


def columns_in(url):
    """The tables and columns that an upgrade must keep as they are."""
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        schema = sa.inspect(connection)
        return {
            table: sorted(
                {c["name"] for c in schema.get_columns(table)} - REWRITTEN.get(table, set())
            )
            for table in schema.get_table_names()
            if not table.startswith(_DERIVED)
        }


def checksums(url, columns):
    """Each table's count of rows, and a sum over them that does not depend on their order."""
    found = {}
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        for table, names in columns.items():
            query = sa.select(*map(sa.column, names)).select_from(sa.table(table))
            rows = connection.execution_options(yield_per=1000).execute(query)
            sums = [crc32(repr(tuple(row)).encode()) for row in rows]
            found[table] = len(sums), sum(sums)
    return found


def _open(home, last):
    writes = count(1)

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def die(_connection, _cursor, statement, *_):
        is_write = not statement.lstrip().startswith(("SELECT", "PRAGMA", "BEGIN", "SET", "show"))
        if is_write and next(writes) == int(last):
            os.kill(os.getpid(), signal.SIGKILL)

    with Desk(home) as desk:
        assert desk.call("list_events")["ok"]


if __name__ == "__main__":
    _open(*sys.argv[1:])
