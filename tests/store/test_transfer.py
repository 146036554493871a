"""`migrate`, and `backup` from many machines, which is the same copy in the other direction."""

import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from oddsdesk import Desk
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.account.keys import create_key
from oddsdesk.services.context import Context
from oddsdesk.services.gate.verification import verify_log
from oddsdesk.services.upkeep.doctor import diagnose
from oddsdesk.services.upkeep.migration import migrate
from oddsdesk.services.upkeep.retention import prune
from tests.feeds.samples import save
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.gate import Gate
from tests.support.payloads import h2h
from tests.support.programs import run, run_json
from tests.support.stores import (
    DATABASE_URL,
    OBJECT_STORE_URL,
    on_one_machine,
    raw_captures,
    run_sql,
)
from tests.support.streams import lines, past, snapshot

pytestmark = pytest.mark.many_machines

TITLES = [
    "Gulls winning in the US",
    "Terns win",
    "Technology 東京 1e5",
    "Who wins? Gulls, possibly",
]
QUERIES = [
    "gulls",
    "win",
    "gulls win",
    "us",
    "u",
    "technologies",
    "東京",
    "1e5",
    "possible",
    "gulsl",
]


def answers(home, clock):
    with Desk(home, clock=clock) as desk:
        tools = ("list_events", "list_sources", "list_proposals", "get_audit_trail")
        found = [desk.call(tool, limit=100) for tool in (*tools, "get_pipeline_health")]
        found += [desk.call(tool, event_id="game-1") for tool in ("get_ticks", "get_fair_price")]
        found += [
            desk.call("search_markets", query=query, sort=sort)
            for query in QUERIES
            for sort in ("relevance", "volume")
        ]
    assert all(answer["ok"] for answer in found)
    return found


@pytest.fixture
def old(home, clock, tmp_path):
    """A home of one machine that has been used, and is now closed."""
    markets = [k.market(f"KXGULLS-25-A{n}", title=t, volume=9**n) for n, t in enumerate(TITLES)]
    with on_one_machine(), Desk(home, clock=clock) as desk, closing(Context(home, clock)) as own:
        gate = Gate(desk, own, tmp_path)
        gate.price({"a": h2h(1.9, 1.9), "b": h2h(1.95, 1.95), "c": h2h(0.5, 2)})
        assert desk.import_file(save(tmp_path, {"markets": markets}), captured_at=at(-90))["ok"]
        spent, waiting = gate.approved(), gate.approved()
        assert gate.publish(spent)["ok"]
        create_key(own, "local", ["odds"], ["all"], credits=5)
        own.store.objects.put("tape/one.parquet", b"a tape")
        held = answers(home, clock), raw_captures(home)
    return SimpleNamespace(spent=spent, waiting=waiting, held=held)


@pytest.fixture
def new(home, clock):
    with closing(Context(home, clock)) as context:
        yield context


def test_a_moved_desk_gives_the_same_answers_and_carries_on(old, new, home, clock, tmp_path):
    report = run_json("migrate")["data"]

    assert (report["objects"], report["captures_lost"], report["rows"]["api_keys"]) == (3, 0, 1)
    assert (answers(home, clock), raw_captures(home)) == old.held
    assert new.store.objects.get("tape/one.parquet") == b"a tape"
    with Desk(home, clock=clock) as desk:
        gate = Gate(desk, new, tmp_path)
        assert gate.publish(old.spent)["error"] == "token_used"
        assert gate.publish(old.waiting)["ok"]
        clock.now += 1000
        gate.price()  # New rows take ids after the copied ones.
        assert gate.propose()["ok"]
    assert verify_log(new)["entries"] > report["rows"]["audit_entries"]
    assert {c["status"] for c in diagnose(new)} == {"ok", "skipped"}
    with on_one_machine():
        assert (answers(home, clock)[5]["data"], raw_captures(home)) == (
            old.held[0][5]["data"],
            old.held[1],
        )


def test_a_backup_is_a_home_of_its_own_that_can_move_back(old, new, clock, tmp_path, new_store):
    migrate(new, objects_only=False)
    settings = {"database_url": DATABASE_URL, "object_store_url": OBJECT_STORE_URL}
    lines = (f'{name} = "{os.environ[variable]}"\n' for name, variable in settings.items())
    (new.home / "config.toml").write_text("".join(lines))
    copy = tmp_path / "copy"

    assert run_json("backup", copy)["data"]["captures"] == 2

    assert not (copy / "config.toml").exists()
    with on_one_machine():
        assert (answers(copy, clock), raw_captures(copy)) == old.held
    new_store()
    with closing(Context(copy, clock)) as restored:
        assert migrate(restored, objects_only=False)["objects"] == 3
    assert (answers(copy, clock), raw_captures(copy)) == old.held


def test_a_moved_desk_keeps_its_tapes(home, clock, tmp_path):
    (tmp_path / "stream.jsonl").write_text("\n".join(lines([(0, snapshot()), (9, snapshot())])))
    with on_one_machine(), Desk(home, clock=clock) as desk:
        desk.import_file(tmp_path / "stream.jsonl")
        expected = past(desk, 5)

    assert run_json("migrate")["data"]["tape_files_lost"] == 0

    with Desk(home, clock=clock) as desk:
        assert (expected["ok"], past(desk, 5)) == (True, expected)


def test_a_database_with_rows_is_refused(old, new):
    assert "Copied and verified 3 objects" in run("migrate").stdout

    with pytest.raises(Refusal, match="is not empty"):
        migrate(new, objects_only=False)
    assert migrate(new, objects_only=True)["objects"] == 3


@pytest.mark.parametrize(
    ("key", "said"), [("theirs", "not empty"), ("tape/one.parquet", "differs")]
)
def test_a_bucket_with_other_objects_is_refused_and_keeps_them(old, new, key, said):
    new.store.objects.put(key, b"another desk's")

    with pytest.raises(Refusal, match=said):
        migrate(new, objects_only=False)

    assert new.store.objects.get(key) == b"another desk's"
    assert run_sql(new.home, "SELECT count(*) FROM captures") == [(0,)]


def test_a_home_that_a_server_has_open_is_refused(old, home):
    with Desk(home) as desk:
        with on_one_machine():
            desk.call("list_events")

        assert "is in use" in run_json("migrate")["message"]


def test_a_copy_that_differs_keeps_no_row_and_can_be_run_again(old, new):
    run_sql(
        new.home,
        "CREATE FUNCTION alter_it() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN NEW.prices := NEW.prices + 1; RETURN NEW; END $$; "
        "CREATE TRIGGER bad BEFORE INSERT ON tallies FOR EACH ROW EXECUTE FUNCTION alter_it()",
    )

    with pytest.raises(Refusal, match="copy of tallies differs"):
        migrate(new, objects_only=False)

    run_sql(new.home, "DROP TRIGGER bad ON tallies")
    assert migrate(new, objects_only=False)["rows"]["tallies"] == 3


def test_a_nul_character_is_named_by_its_column(old, new):
    with on_one_machine():
        run_sql(new.home, "UPDATE captures SET origin = 'a' || char(0)")

    with pytest.raises(Refusal, match=r"captures\.origin holds a NUL"):
        migrate(new, objects_only=False)


def test_doctor_and_prune_work_on_the_bucket(old, new):
    def check(name):
        return next(each for each in diagnose(new) if each["check"] == name)

    assert "oddsdesk migrate" in check("database")["detail"]
    migrate(new, objects_only=False)

    assert prune(new, 0, dry_run=False)["captures"] == 1
    (cited,) = raw_captures(new.home)
    assert check("captures")["status"] == "ok"
    new.store.files.remove(cited)
    assert new.store.files.address(cited) in check("captures")["detail"]
