import subprocess
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event

from oddsdesk import Desk
from oddsdesk.services.odds.fair_price import FairPriceQuery, get_fair_price
from oddsdesk.store.core.sqlite import Sqlite
from oddsdesk.store.core.tables import REVISION, metadata
from tests.support.clock import at
from tests.support.payloads import game, h2h, load
from tests.support.programs import COMMAND
from tests.support.stores import run_sql


def test_the_migrations_build_exactly_the_declared_schema(context):
    config = Config()
    config.set_main_option("script_location", "oddsdesk.store:migrations")

    with context.store.database.transaction(write=False) as connection:
        # A virtual table, and those that FTS5 keeps for it, cannot be declared.
        options = {"include_name": lambda name, *_: not (name or "").startswith("contract_search")}
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        )
    assert ScriptDirectory.from_config(config).get_current_head() == REVISION


def test_readers_of_a_sqlite_file_do_not_wait_for_its_writer(tmp_path):
    with closing(Sqlite(tmp_path / "new.db")) as new, new.transaction(write=False) as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


@pytest.mark.slow
def test_several_processes_can_open_a_new_home_at_once():
    started = [
        subprocess.Popen([*COMMAND, "call", "list_events"], stdout=subprocess.DEVNULL)
        for _ in range(4)
    ]

    assert [process.wait() for process in started] == [0] * 4


def test_a_home_from_a_newer_release_is_refused(desk, home):
    run_sql(home, "UPDATE alembic_version SET version_num = '9999'")

    assert "newer oddsdesk" in desk.call("list_events")["message"]


@pytest.mark.one_machine
def test_a_damaged_database_is_named_and_left_as_it_is(home):
    home.mkdir()
    (home / "oddsdesk.db").write_bytes(b"not a database" * 100)

    with Desk() as desk:
        assert "oddsdesk doctor" in desk.call("list_events")["message"]
    assert (home / "oddsdesk.db").read_bytes() == b"not a database" * 100


@pytest.mark.one_machine
def test_a_fair_price_reads_no_more_of_a_long_history_than_of_a_short_one(desk, context, tmp_path):
    def steps_of_sqlite(polls):
        books = {"alpha": h2h(1.9, 1.9), "bravo": h2h(2.0, 1.8)}
        listed = game(books, key=f"polled-{polls}", starts=at(polls * 24 * 60))
        event_id = load(desk, tmp_path, {at(-61 - n): listed for n in range(polls)})
        steps.clear()
        get_fair_price(context, FairPriceQuery(event_id=event_id))
        return len(steps)

    steps = []

    @event.listens_for(context.store.database._engine, "checkout")
    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(None), 1)

    short = steps_of_sqlite(5)

    assert 0 < steps_of_sqlite(100) < 1.5 * short
