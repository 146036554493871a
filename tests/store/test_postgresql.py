import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import BigInteger, cast, func, select, text

from oddsdesk import Desk
from oddsdesk.model.records import Follow
from oddsdesk.model.refusal import Refusal
from oddsdesk.store.odds.tables import follows
from tests.support.programs import run
from tests.support.stores import DATABASE_URL, run_sql

pytestmark = pytest.mark.many_machines


def follow(store, *sports):
    with store.write() as db:
        for sport in sports:
            db.follows.add(Follow(sport, None))


def test_servers_that_start_together_build_the_schema_once(database_server, monkeypatch):
    monkeypatch.setenv(DATABASE_URL, database_server.url(database_server.create()))

    with ThreadPoolExecutor(3) as pool:
        finished = list(pool.map(lambda _: run("call", "list_events", apart=True), range(3)))

    assert [(each.returncode, each.stderr) for each in finished] == [(0, "")] * 3


def test_a_read_sees_one_state_throughout(context):
    with context.store.read() as db:
        before = db.follows.all()
        follow(context.store, "nba")
        assert db.follows.all() == before == []
    with context.store.read() as db:
        assert len(db.follows.all()) == 1


def test_writes_that_are_alone_each_see_the_last(context):
    def add_one(_):
        with context.store.write() as db:
            db.follows.add(Follow(f"sport {len(db.follows.all())}", None))

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(add_one, range(96)))

    assert run_sql(context.home, "SELECT count(*) FROM follows") == [(96,)]


def test_a_write_that_is_not_alone_does_not_wait_for_one_that_is(context):
    with context.store.write(), context.store.write(alone=False) as db:
        db.follows.add(Follow("nba", None))

    assert run_sql(context.home, "SELECT sport FROM follows") == [("nba",)]


def test_text_sorts_by_code_point_in_a_database_that_sorts_by_locale(context):
    names = ["b", "a_z", "B", "ab", "é", "z"]
    follow(context.store, *names)

    assert run_sql(context.home, "SELECT 'a' < 'B'") == [(True,)]
    with context.store.read() as db:
        assert [each.sport for each in db.follows.all()] == sorted(names)


def test_sums_and_averages_are_plain_numbers(context):
    follow(context.store, "a", "bb")
    length = cast(func.length(follows.c.sport), BigInteger)

    with context.store.database.transaction(write=False) as connection:
        totals = connection.execute(select(func.sum(length), func.avg(length))).one()

    assert repr(tuple(totals)) == "(3, 1.5)"


def test_a_connection_that_is_lost_while_saving_is_said_to_be_uncertain(context):
    def lose():
        with context.store.database.transaction(write=True) as connection:
            backend = connection.scalar(text("SELECT pg_backend_pid()"))
            run_sql(context.home, f"SELECT pg_terminate_backend({backend}, 30000)")

    with pytest.raises(Refusal) as refused:
        lose()

    assert refused.value.code == "outcome_uncertain"
    follow(context.store, "nba")


@pytest.mark.parametrize(
    ("password", "said"),
    [
        ("hunter2", "password authentication failed"),
        ("x@hunter2", "percent-encoded"),
        ("hunter2/x", "percent-encoded"),
        ("hunter2%zz", "percent-encode"),
    ],
)
def test_a_wrong_or_badly_written_password_is_never_shown(monkeypatch, password, said):
    place = os.environ[DATABASE_URL].partition("@")[2]
    monkeypatch.setenv(DATABASE_URL, f"postgresql://desk:{password}@{place}")

    finished = run("doctor", apart=True)

    assert finished.returncode == 1
    assert said in " ".join((finished.stdout + finished.stderr).split())
    assert "hunter2" not in finished.stdout + finished.stderr


def test_a_database_that_is_not_in_utf8_is_refused(database_server, monkeypatch):
    name = database_server.create("TEMPLATE template0 ENCODING LATIN1")
    monkeypatch.setenv(DATABASE_URL, database_server.url(name))

    with Desk() as desk:
        assert "is in LATIN1" in desk.call("list_events")["message"]
