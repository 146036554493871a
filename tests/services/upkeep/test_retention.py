"""`prune` deletes what it lists and counts, and a dry run lists the same."""

import os

import pytest

from oddsdesk.model.tape import BID, TapeMarket
from oddsdesk.model.time import DAY
from oddsdesk.replay.rows import as_array
from oddsdesk.services.upkeep.retention import prune
from oddsdesk.store.tape import sealing
from tests.support.clock import at
from tests.support.payloads import game, h2h, load
from tests.support.programs import run
from tests.support.stores import run_sql
from tests.support.streams import GULLS

UNKNOWN = {
    f"captures/ab/{'ab' * 32}.gz",
    f"tape/recording=rec_2/00000000-{'cd' * 32}.parquet",
    "downloads/lost.zip",
}


@pytest.fixture
def cluttered(desk, context, home, clock, import_tape, monkeypatch, tmp_path):
    """A desk with something of every kind that `prune` deals with."""
    import_tape()
    load(desk, tmp_path, {at(-n): game({"a": h2h(1.6, 2.4)}) for n in (37, 36, 35)})
    assert desk.call("get_replay_bundle", market_id=GULLS)["ok"]
    first = "(SELECT min(id) FROM captures)"
    run_sql(home, f"DELETE FROM import_captures WHERE capture_id = {first}")
    run_sql(home, f"UPDATE captures SET visible = false, import_id = 'killed' WHERE id = {first}")
    monkeypatch.setattr(sealing, "_IMPORT_QUIET_FOR", 0)
    sealing.Import(context.store, "rec_1").add(as_array([(1, 0, BID, 1, 1)]), [TapeMarket(GULLS)])
    for key in (*UNKNOWN, "tape/notes.txt"):
        context.store.objects.put(key, b"kept")
    clock.now += 8 * DAY


@pytest.mark.parametrize("remove_unknown", [False, True])
def test_a_dry_run_lists_exactly_what_a_real_one_deletes(
    cluttered, context, home, stored, remove_unknown
):
    options = {"tape_days": 1, "remove_unknown": remove_unknown}
    before, objects = stored(), context.store.objects
    tape_count = len(context.store.tape_files.stored()) - 2

    dry = prune(context, 1, dry_run=True, **options)
    assert (stored(), run_sql(home, "SELECT count(*) FROM captures")) == (before, [(3,)])
    real = prune(context, 1, dry_run=False, **options)

    assert dry | {"dry_run": False} == real
    assert sorted(real["files"]) == sorted(before - stored())
    counted = ("captures", "tape_files", "downloads", "staged_captures", "leftover_files")
    assert [real[name] for name in counted] == [2, tape_count, 1, 1, 0]
    assert real["unknown"] == {"captures": 2, "tape_files": 2, "journals": 0, "downloads": 1}
    assert set(map(objects.address, UNKNOWN)) < set(real["unknown_files"])
    kept = {objects.address("tape/notes.txt"), *(() if remove_unknown else real["unknown_files"])}
    assert stored() == kept
    assert run_sql(home, "SELECT count(*) FROM captures") == [(2,)]


def test_the_commands_dry_run_names_each_file(cluttered, context):
    listed = prune(context, 0, dry_run=True, remove_unknown=True)["files"]

    said = run("prune", "--older-than", "0", "--unknown", "--dry-run").stdout

    assert set(listed) <= set(said.splitlines())
    assert "Would remove 2 capture(s), 2 tape file(s), 1 download(s) that the database" in said


@pytest.mark.one_machine
def test_a_half_written_file_goes_once_no_write_can_still_be_making_it(context, home):
    (home / "objects").mkdir(exist_ok=True)
    old, new = (home / "objects" / name for name in (".old.partial", ".new.partial"))
    for path in (old, new):
        path.touch()
    os.utime(old, (0, 0))

    assert prune(context, None, dry_run=False)["files"] == [str(old)]

    assert (old.exists(), new.exists()) == (False, True)
