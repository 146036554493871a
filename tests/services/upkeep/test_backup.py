"""A backup is verified before it is called one."""

import os
import time

import pytest

from oddsdesk import Desk
from oddsdesk.services.upkeep.doctor import judge_sqlite
from oddsdesk.services.upkeep.drafts import draft_of
from tests.support.gate import Gate
from tests.support.programs import run, run_json, running
from tests.support.stores import drop_trigger, on_one_machine, run_sql
from tests.support.streams import levels, past


@pytest.fixture
def used(desk, context, import_tape, tmp_path):
    import_tape()
    gate = Gate(desk, context, tmp_path)
    gate.price()
    gate.pending()


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "backups" / "monday"


def names_beside(copy):
    return sorted(path.name for path in copy.parent.iterdir())


def bid_in(home, clock):
    with on_one_machine(), Desk(home, clock=clock) as desk:
        return levels(past(desk, 1000))[0][0]


def test_a_sound_desk_is_copied_and_counted(used, context, home, copy):
    report = run_json("backup", copy)["data"]

    assert (report["captures"], report["tape_files"], report["audit_entries"]) == (
        1,
        len(context.store.tape_files.stored()),
        run_sql(home, "SELECT count(*) FROM audit_entries")[0][0],
    )
    assert names_beside(copy) == ["monday"]


@pytest.mark.parametrize("folder", ["captures", "tape"])
@pytest.mark.parametrize("fault", ["cut", "absent"])
def test_a_broken_file_is_named_and_the_rest_is_kept_under_another_name(
    used, context, clock, copy, folder, fault
):
    objects = context.store.objects
    key = max(objects.list(folder))
    objects.put(key, objects.get(key)[:-9]) if fault == "cut" else objects.delete(key)

    answer = run_json("backup", copy)

    assert [each["what"] for each in answer["missing"]] == [objects.address(key)]
    kept = copy.with_name("monday.damaged")
    assert (kept / "DAMAGE.txt").read_text().startswith(objects.address(key))
    assert bid_in(kept, clock) == (0.41, 1)
    assert run("backup", copy).returncode == 1
    assert names_beside(copy) == ["monday.damaged", "monday.damaged-2"]


@pytest.mark.parametrize("fault", ["entry", "head", "key"])
def test_an_audit_log_that_does_not_hold_is_named(used, home, copy, fault):
    if fault == "entry":
        drop_trigger(home, "audit_entries_no_update")
        run_sql(home, "UPDATE audit_entries SET entry = replace(entry, 'agent', 'other')")
    elif fault == "head":
        run_sql(home, "DELETE FROM audit_heads")
    else:
        (home / "signing-key.pem").unlink()

    answer = run_json("backup", copy)

    assert [each["what"] for each in answer["missing"]] == ["the audit log of local"]
    assert not copy.exists()
    assert [c["check"] for c in run_json("doctor")["data"] if c["status"] == "failed"] == ["gate"]


@pytest.mark.one_machine
@pytest.mark.parametrize("fault", ["page", "cut", "emptied"])
def test_a_damaged_database_is_named_and_its_files_are_rescued(
    used, home, database, clock, copy, monkeypatch, fault
):
    if fault == "page":
        ((page,),) = run_sql(home, "SELECT rootpage FROM sqlite_master WHERE name = 'sightings'")
        database.close()
        with database.path.open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    else:
        database.cut(20_000 if fault == "cut" else 0)

    answer = run_json("backup", copy)

    assert [each["what"] for each in answer["missing"]] == ["the database"]
    assert names_beside(copy) == ["monday.damaged"]
    kept = copy.with_name("monday.damaged")
    (kept / "oddsdesk.db").unlink()
    monkeypatch.setenv("ODDSDESK_HOME", str(kept))
    assert run_json("recover")["data"]["captures"] == 1
    assert bid_in(kept, clock) == (0.41, 1)


@pytest.mark.slow
def test_a_killed_backup_leaves_a_visible_draft_that_the_next_one_removes(used, home, copy):
    os.mkfifo(home / "boosts-stalls.jsonl")  # Reading it holds the backup at its last step.
    with running("backup", copy) as process:
        while not list(copy.parent.glob("*/home/signing-key.pem")):
            assert process.poll() is None
            time.sleep(0.01)
    (home / "boosts-stalls.jsonl").unlink()
    (draft,) = names_beside(copy)

    report = run_json("backup", copy.with_name("tuesday"))["data"]

    assert draft.startswith("monday.incomplete-")
    assert report["drafts_removed"] == [str(copy.with_name(draft))]
    assert names_beside(copy) == ["tuesday"]


def test_only_dead_drafts_are_removed(desk, copy):
    hidden, users = copy.with_name(".ab12cd34.partial"), copy.with_name("x.incomplete-notes")
    for folder in (hidden, users):
        (folder / "home").mkdir(parents=True)
        os.utime(folder, (0, 0))

    with draft_of(copy.with_name("running")) as draft:
        assert run_json("backup", copy)["data"]["drafts_removed"] == [str(hidden)]
        assert (draft.exists(), users.exists(), hidden.exists()) == (True, True, False)


@pytest.mark.parametrize(
    ("version", "status"),
    [((3, 9, 9), "warning"), ((3, 51, 2), "warning"), ((3, 51, 3), "ok"), ((3, 100, 0), "ok")],
)
def test_doctor_warns_of_a_sqlite_that_can_corrupt(version, status):
    assert judge_sqlite(version)[0] == status
