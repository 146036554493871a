"""Tapes in `doctor`, `backup`, `prune` and `get_provenance`."""

import pytest

from oddsdesk import Desk
from oddsdesk.model.tape import BID, TapeMarket
from oddsdesk.model.time import DAY, rfc3339
from oddsdesk.replay.rows import as_array
from oddsdesk.services.upkeep.backup import back_up
from oddsdesk.services.upkeep.doctor import diagnose
from oddsdesk.services.upkeep.retention import prune
from oddsdesk.store.tape import sealing
from tests.support import kalshi as k
from tests.support.stores import on_one_machine
from tests.support.streams import GULLS, delta, past, snapshot, t


@pytest.fixture
def key(stream, context):
    """Of the one file of a short tape."""
    stream((0, snapshot()), (900, delta("yes", "0.01", "1")))
    (key,) = context.store.objects.list("tape")
    return key


def verdict(context):
    return next(check["status"] for check in diagnose(context) if check["check"] == "tapes")


def test_doctor_finds_an_altered_file(key, context):
    assert verdict(context) == "ok"
    context.store.objects.put(key, context.store.objects.get(key) + b"0")
    assert verdict(context) == "failed"


def test_a_backup_gives_the_same_past_book(key, desk, context, clock, tmp_path):
    expected = past(desk, 900)

    assert back_up(context, tmp_path / "copy")["tape_files"] == 1

    with on_one_machine(), Desk(tmp_path / "copy", clock=clock) as copy:
        assert (expected["ok"], past(copy, 900)) == (True, expected)


def test_prune_removes_a_recording_only_when_asked(key, desk, context, clock):
    objects = context.store.objects
    desk.call("get_replay_bundle", market_id=GULLS)
    clock.now += 8 * DAY
    assert list(objects.list("downloads"))

    kept = [
        prune(context, 0, dry_run=is_dry, tape_days=days)["recordings"]
        for is_dry, days in ((False, None), (False, 9), (True, 7))
    ]

    assert (kept, past(desk, 900)["ok"], list(objects.list("downloads"))) == ([0, 0, 1], True, [])
    assert prune(context, 0, dry_run=False, tape_days=7)["recordings"] == 1
    assert (desk.call("list_recordings")["data"], objects.has(key)) == ([], False)


@pytest.mark.parametrize(("quiet_for", "left"), [(DAY, 1), (0, 0)])
def test_a_killed_imports_files_go_only_as_unknown_ones_and_a_running_ones_stay(
    context, monkeypatch, quiet_for, left
):
    monkeypatch.setattr(sealing, "_IMPORT_QUIET_FOR", quiet_for)
    sealing.Import(context.store, "rec_1").add(as_array([(1, 0, BID, 1, 1)]), [TapeMarket(GULLS)])

    report = prune(context, None, dry_run=False)
    assert (report["files"], report["unknown"]["tape_files"]) == ([], 1 - left)
    assert len(prune(context, None, dry_run=False, remove_unknown=True)["files"]) == 1 - left

    assert len(list(context.store.objects.list("tape"))) == left


def test_the_catalogue_does_not_forget_a_market_that_has_a_tape(kalshi, key, desk, context, clock):
    kalshi.add(k.event(), k.market(**k.settled(-40)), k.market("KXGULLS-25-FOX", **k.settled(-40)))
    for market_id in (GULLS, "KXGULLS-25-FOX"):
        assert desk.call("get_market_context", market_id=market_id)["ok"]

    with context.store.write() as db:
        assert db.catalogue.forget_closed("kalshi", clock() + DAY) == 1

    assert desk.call("list_recordings")["data"][0]["result"]["payout"] == 1


def test_a_past_books_evidence_leads_to_its_file(key, desk, context, served):
    cited = past(desk, 900)["evidence"][0]["capture"]

    (row,) = desk.call("get_provenance", capture=cited)["data"]["captures"]

    assert (row["feed"], row["bytes"]) == ("kalshi", len(context.store.objects.get(key)))
    assert (row["captured_at"], row["stored_at"]) == (t(901), rfc3339(context.clock()))
    blind = served.key(sources=["polymarket"])
    assert served.ask(blind, "get_provenance", capture=cited)["error"] == "not_found"


def test_a_recorder_that_went_quiet_on_another_machine_shows_as_a_gap(desk, context, key):
    with context.store.database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE recordings SET alive_at = 1")
        connection.exec_driver_sql("UPDATE tape_runs SET end_at = NULL, ended_by = NULL")

    (gap,) = desk.call("list_recordings")["data"][0]["gaps"]

    assert (gap["reason"], gap["end"]) == ("interrupted", None)
