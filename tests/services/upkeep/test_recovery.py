"""A database that is lost or older than the files beside it."""

import io
from contextlib import suppress

import pytest

from oddsdesk import Desk
from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.responses import ReadOptions
from oddsdesk.model.tape import JOURNALS_FOLDER, Recording, TapeMarket
from oddsdesk.model.trading import Level, OrderBook
from oddsdesk.replay.rows import as_array
from oddsdesk.replay.tape_writer import TapeWriter
from oddsdesk.services.ingest.batches import import_batch
from oddsdesk.services.ingest.captures import capture_of
from oddsdesk.services.upkeep.doctor import diagnose
from oddsdesk.services.upkeep.recovery import recover
from oddsdesk.services.upkeep.retention import prune
from oddsdesk.store.tape.files import decode, describe, encode, tape_key
from oddsdesk.store.tape.journal import Journal, JournalEntry
from oddsdesk.store.tape.sealing import importing
from tests.feeds.samples import pair, save, sheet
from tests.support import polymarket as p
from tests.support.clock import at
from tests.support.payloads import game, h2h, load
from tests.support.programs import ask, connect, run, run_json
from tests.support.stores import raw_captures, run_sql
from tests.support.streams import GULLS, LIGHTHOUSE, T0, book, change, levels, past, t
from tests.support.venues import SLUG

one_machine = pytest.mark.one_machine


def check(context, name):
    return next(each for each in diagnose(context) if each["check"] == name)


def forget_tapes(context):
    with context.store.write() as db:
        for key in {file.recording for file in db.recordings.files()}:
            db.recordings.remove(key)


def as_the_first_release_wrote_them(context):
    tape_files = context.store.tape_files
    for file in tape_files.stored():
        content = tape_files.read(*file)
        ids, _ = describe(content)
        tape_files.put(file.recording, file.number, encode(decode(content, ids), ids))
        tape_files.remove([file])


@one_machine
@pytest.mark.parametrize("loss", ["removed", "emptied", "older"])
def test_prune_keeps_what_the_database_lost_and_recover_takes_it_back(
    desk, context, database, import_tape, stored, tmp_path, loss
):
    def answers():
        fair = desk.call("get_fair_price", event_id="game-1")
        return past(desk, 7500), desk.call("list_recordings")["data"][0]["spans"], fair

    database.keep_copy()
    import_tape()
    load(desk, tmp_path, {at(-n): game(dict.fromkeys("ab", h2h(1.6, 2.4))) for n in (36, 35)})
    expected, files = answers(), stored()
    tape_count = len(files) - 2

    {"removed": database.remove, "emptied": lambda: database.cut(0)}.get(
        loss, database.put_copy_back
    )()

    pruned = run_json("prune", "--older-than", "0", "--tapes-older-than", "0")
    if loss == "older":
        assert (pruned["data"]["files"], set(pruned["data"]["unknown_files"])) == ([], files)
        assert f"2 capture(s), {tape_count} tape file(s)" in run("prune").stdout
        assert check(context, "unknown files")["status"] == "warning"
    else:
        assert f"2 capture(s), {tape_count} tape file(s)" in pruned["message"]
        assert "`oddsdesk recover`" in desk.call("list_events")["message"]
        assert not run_json("doctor")["ok"]
        assert not database.path.exists() or database.path.read_bytes() == b""
    report = run_json("recover")["data"]

    assert (report["captures"], report["tape_files"], report["left_out"]) == (2, tape_count, [])
    assert levels(expected[0])[0][0] == (0.41, 7)
    assert (answers(), stored()) == (expected, files)
    assert check(context, "unknown files")["status"] == "ok"
    assert run_json("recover")["data"]["recordings"] == 0


@one_machine
@pytest.mark.slow
@pytest.mark.anyio
async def test_a_server_names_the_way_out_and_answers_once_it_is_taken(database, import_tape):
    import_tape()
    database.cut(0)
    question = {"market_id": GULLS, "as_of": t(7500)}

    async with connect() as client:
        assert "`oddsdesk recover`" in (await ask(client, "get_order_book", **question))["message"]
        assert run_json("recover")["ok"]
        assert levels(await ask(client, "get_order_book", **question))[0][0] == (0.41, 7)


@pytest.mark.parametrize("fault", ["missing", "altered"])
@pytest.mark.parametrize("has_headers", [True, False])
def test_a_lost_file_leaves_a_gap_and_never_a_wrong_book(
    desk, context, import_tape, fault, has_headers
):
    import_tape()
    forget_tapes(context)
    if not has_headers:
        as_the_first_release_wrote_them(context)
    key, objects = tape_key(*sorted(context.store.tape_files.stored())[1]), context.store.objects
    objects.delete(key) if fault == "missing" else objects.put(key, b"other bytes")

    report = recover(context)

    answers = {n: past(desk, n * 1000) for n in range(1, 16)}
    known = {n: levels(answer)[0][0][1] for n, answer in answers.items() if answer["ok"]}
    assert known == {n: n for n in known}
    assert (2 in known, 15 in known) == (False, True)
    assert [each["file"] for each in report["left_out"]] == (
        [objects.address(key)] if fault == "altered" else []
    )
    assert "has gaps" in report["notes"][0]


@pytest.mark.parametrize("has_headers", [True, False])
def test_a_tape_of_the_second_outcome_comes_back_the_right_way_up_or_not_at_all(
    desk, context, stream, tmp_path, has_headers
):
    stream((0, book(outcome=1, bids=[("0.2", "5")], asks=[("0.3", "5")])), (9, change()))
    assert desk.import_file(save(tmp_path, [p.market(SLUG)]))["ok"]
    forget_tapes(context)
    if not has_headers:
        as_the_first_release_wrote_them(context)

    report = recover(context)

    if has_headers:
        assert levels(past(desk, 0, LIGHTHOUSE)) == [[(0.2, 5)], [(0.3, 5)]]
    else:
        assert "which outcome" in report["left_out"][0]["why"]
        assert desk.call("list_recordings")["data"] == []
        assert len(context.store.tape_files.stored()) == 1


@one_machine
@pytest.mark.parametrize("loss", ["removed", "older"])
def test_a_dead_recorders_journal_outlives_the_database(
    desk, context, database, stored, tmp_path, loss
):
    folder, tape_writer = context.home / JOURNALS_FOLDER / "rec_1", TapeWriter()
    folder.parent.mkdir()
    with context.store.write() as db:
        db.recordings.add(Recording("rec_1", "recorder default", alive_at=1))
    database.keep_copy()
    journal, book_state = Journal(context.store, folder), tape_writer.book_state(TapeMarket(GULLS))
    for n in (1, 2, 3):
        tape_writer.advance(now := T0 + n * 1000)
        tape_writer.snapshot(book_state, OrderBook((Level(400_000, n * 10**6),), ()))
        entry = JournalEntry(
            as_array(tape_writer.take_rows()), [book_state.about], now + 500, {0: now + 500}
        )
        journal.append(entry, cut=n < 3)
    journal.seal(served=0)
    journal.store.database.close()
    folder.with_suffix(".lock").touch()
    files = stored()

    database.remove() if loss == "removed" else database.put_copy_back()
    for command in (["doctor"], ["prune"], ["call", "list_recordings"]):
        run(*command)

    left = {path for path in context.home.rglob("*") if path.suffix in (".parquet", ".journal")}
    assert (len(files), set(map(str, left))) == (3, files)
    run("backup", tmp_path / "copy")
    assert [path.name for path in tmp_path.glob("copy*/journals/rec_1/*")] == ["2.journal"]
    report = recover(context)
    assert (report["tape_files"], report["journals"], folder.exists()) == (2, 1, False)
    assert [levels(past(desk, ms))[0] for ms in (1900, 2900, 3500)] == [
        [(0.4, size)] for size in (1, 2, 3)
    ]
    assert desk.call("list_recordings")["data"][0]["gaps"][0]["start"] == t(3500)


def test_a_refused_import_leaves_the_unknown_files_of_the_same_stream(context, import_tape, stored):
    import_tape()
    files, (key,) = stored(), {file.recording for file in context.store.tape_files.stored()}
    forget_tapes(context)

    with pytest.raises(KeyboardInterrupt), importing(context.store, key):
        raise KeyboardInterrupt

    assert stored() == files


def test_a_killed_import_does_not_make_leftovers_of_unknown_tape_files(
    context, home, import_tape, stored
):
    import_tape()
    files, (key,) = stored(), {file.recording for file in context.store.tape_files.stored()}
    forget_tapes(context)

    with importing(context.store, key) as taking:
        taking.add(as_array([]), [])
        run_sql(home, "UPDATE leases SET expires_at = 0")
        report = prune(context, None, dry_run=False)

    assert (report["files"], set(report["unknown_files"]), stored()) == ([], files, files)


@one_machine
def test_an_unfinished_import_leaves_the_unknown_files_of_the_same_captures(
    desk, context, database, stored, tmp_path
):
    series = {at(-35): game({"a": h2h(1.6, 2.4)})}
    database.keep_copy()
    load(desk, tmp_path, series)
    files, (raw,) = stored(), raw_captures(context.home).values()
    database.put_copy_back()
    (reading,) = read_saved(io.BytesIO(raw), ReadOptions(context.clock()))

    with suppress(KeyboardInterrupt), import_batch(context) as taking:
        taking.add(capture_of(reading, "again"))
        taking.flush()
        raise KeyboardInterrupt

    assert stored() == files
    load(desk, tmp_path, series)
    assert check(context, "captures")["detail"] == "All 1 match their hashes."
    assert check(context, "unknown files")["status"] == "ok"


@one_machine
def test_a_table_that_needed_options_is_left_out_until_it_is_imported_with_them(
    desk, context, database, tmp_path
):
    local = {"observed_at": at(-400).removesuffix("Z"), "source": "Betano"}
    assert desk.import_file(save(tmp_path, sheet(*pair(1.8, 2.05))))["ok"]
    zoneless = save(tmp_path, sheet(*pair(1.7, 2.1, **local)), "local.csv")
    assert desk.import_file(zoneless, timezone="America/New_York")["ok"]
    (event,) = desk.call("list_events")["data"]
    expected = desk.call("get_ticks", event_id=event["event_id"])["data"]
    database.remove()

    report = recover(context)

    (left_out,) = report["left_out"]
    assert (report["captures"], "--timezone" in left_out["why"]) == (1, True)
    assert desk.import_file(left_out["file"], timezone="America/New_York")["ok"]
    assert desk.call("get_ticks", event_id=event["event_id"])["data"] == expected
    assert check(context, "unknown files")["status"] == "ok"


@one_machine
def test_an_interrupted_recovery_loses_no_capture(desk, context, database, stored, tmp_path):
    def interrupt(done, total):
        if done == total - 1:
            raise KeyboardInterrupt

    load(desk, tmp_path, {at(-40 - n): game({"a": h2h(1.6, 2.4)}) for n in range(3)})
    files = stored()
    database.remove()

    with pytest.raises(KeyboardInterrupt):
        recover(context, progress=interrupt)

    prune(context, None, dry_run=False)
    assert stored() == files
    recover(context)
    assert check(context, "captures")["detail"] == "All 3 match their hashes."


def test_a_file_that_the_database_took_for_pruned_is_held_again(desk, context, home, tmp_path):
    load(desk, tmp_path, {at(-35): game({"a": h2h(1.6, 2.4)})})
    run_sql(home, "UPDATE captures SET pruned_at = 1")

    assert recover(context)["captures"] == 1

    assert run_sql(home, "SELECT pruned_at FROM captures") == [(None,)]


def test_forgetting_damage_makes_the_desk_whole_again(desk, context, import_tape, tmp_path):
    import_tape()
    load(desk, tmp_path, {at(-35): game(dict.fromkeys("ab", h2h(1.6, 2.4)))})
    store, fair = context.store, desk.call("get_fair_price", event_id="game-1")
    store.files.remove(*store.files.stored())
    store.tape_files.remove([max(store.tape_files.stored())])

    assert len(run_json("recover", "--forget-damaged")["data"]["forgotten"]) == 2

    assert run_json("backup", tmp_path / "copy")["ok"]
    assert levels(past(desk, 3000))[0][0] == (0.41, 3)
    assert desk.call("get_fair_price", event_id="game-1") == fair


@pytest.mark.many_machines
def test_an_empty_postgresql_database_beside_a_full_bucket_is_refused(
    desk, import_tape, database_server, monkeypatch, tmp_path, clock
):
    import_tape()
    expected = past(desk, 7500)
    monkeypatch.setenv("ODDSDESK_DATABASE_URL", database_server.url(database_server.create()))
    monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "other"))

    assert "`oddsdesk recover`" in run_json("prune")["message"]
    assert run_json("recover")["data"]["recordings"] == 1

    with Desk(clock=clock) as other:
        assert past(other, 7500) == expected


@one_machine
def test_a_recovered_stream_and_response_are_imports_that_can_be_removed(
    desk, context, database, import_tape, tmp_path
):
    database.keep_copy()
    import_tape()
    load(desk, tmp_path, {at(-35): game({"a": h2h(1.6, 2.4)})})
    expected = [
        (each["kind"], each["prices"], each["other_rows"]) for each in desk.imports()["data"]
    ]
    database.put_copy_back()

    recover(context)
    recover(context)

    listed = desk.imports()["data"]
    assert [(each["kind"], each["prices"], each["other_rows"]) for each in listed] == expected
    assert all(desk.remove_import(each["id"])["ok"] for each in listed)
    assert [desk.call(tool)["data"] for tool in ("list_recordings", "list_events")] == [[], []]


@one_machine
def test_an_import_that_a_copied_database_shows_as_killed_loses_no_file(
    desk, context, database, clock, stored, tmp_path
):
    path = save(tmp_path, sheet(*pair(1.8, 2.05)))
    (parsed,) = read_saved(io.BytesIO(path.read_bytes()), ReadOptions(context.clock()))
    with import_batch(context) as taking:
        taking.add(capture_of(parsed, path.name))
        taking.flush()
        database.keep_copy()
    files = stored()
    database.put_copy_back()
    clock.set(at(-10))

    load(desk, tmp_path, {at(-35): game({"a": h2h(1.6, 2.4)})})
    report = prune(context, None, dry_run=False)

    assert (report["staged_captures"], report["files"]) == (1, [])
    assert set(report["unknown_files"]) == files
    assert recover(context)["captures"] == 1
    assert desk.call("get_pipeline_health")["data"]["counts"]["prices"] == 4
