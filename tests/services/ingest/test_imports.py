"""Listing, removing, restoring and purging imports, and dry runs. All data is made up."""

import shutil
from contextlib import closing

import pytest

from oddsdesk import Desk
from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.responses import ReadOptions
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.batches import import_batch
from oddsdesk.services.ingest.captures import capture_of
from oddsdesk.services.upkeep.recovery import recover
from oddsdesk.services.upkeep.retention import prune
from tests.feeds import samples
from tests.feeds.samples import every_answer, pair, row, series_line, sheet
from tests.support import kalshi as k
from tests.support.clock import at
from tests.support.games import GAME, at_books, at_kalshi
from tests.support.gate import Gate
from tests.support.payloads import game, h2h
from tests.support.programs import run, run_json
from tests.support.speech import import_text
from tests.support.stores import raw_captures
from tests.support.streams import GULLS, delta, levels, lines, past, snapshot
from tests.support.venues import TICKER

STREAM = [(0, snapshot()), (1000, delta("no", "0.55", "-10.00"))]
FILES = {
    "a sheet": sheet(*pair(1.8, 2.05), row("home", "soon")),
    "a series": series_line(at(-60), game({"pinnacle": h2h(1.8, 2.05)})) + "502\n",
    "a venue's listing": {"market": k.market()},
    "a stream": "\n".join(lines(STREAM)),
}


def bid(desk):
    (market,) = desk.call("search_markets", query=TICKER)["data"]
    return market["outcomes"][0]["bid"]


def test_the_list_gives_each_file_its_time_counts_and_state(importer, desk, tmp_path):
    reports = [importer.take(FILES["a sheet"], "mine.csv") for _ in "12"]

    assert [report["import_id"] for report in reports] == [1, 1]
    assert desk.imports()["data"] == [
        {
            "id": 1,
            "file": str(tmp_path / "mine.csv"),
            "kind": "table",
            "feed": "csv",
            "imported_at": at(-30),
            "state": "active",
            "changed_at": None,
            "replaced_by": None,
            "captures": 1,
            "events": 1,
            "prices": 2,
            "other_rows": 0,
            "refused_rows": 1,
        }
    ]


@pytest.mark.parametrize("kind", FILES)
def test_a_dry_run_stores_nothing_and_reports_what_the_import_then_does(importer, desk, home, kind):
    importer.take(sheet(*pair(1.8, 2.05)), "other")
    before = importer.held(), desk.imports(), sorted(home.rglob("*.parquet"))

    rehearsed = importer.take(FILES[kind], dry_run=True)

    assert (importer.held(), desk.imports(), sorted(home.rglob("*.parquet"))) == before
    assert not desk.call("search_markets")["data"]
    assert importer.take(FILES[kind]) == rehearsed | {"dry_run": False, "import_id": 2}


def test_a_dry_run_of_a_replacement_or_a_removal_counts_what_would_go(importer, desk):
    importer.take(sheet(*pair(1.7, 2.05)))
    before = every_answer(desk)

    replacing = importer.take(sheet(*pair(1.8, 2.05)), replace=True, dry_run=True)
    removing = desk.remove_import(1, dry_run=True)["data"]

    assert (replacing["removed"]["prices"], replacing["removed"]["events"]) == (2, 0)
    assert (removing["removed"]["prices"], removing["removed"]["events"]) == (2, 1)
    assert every_answer(desk) == before


@pytest.mark.parametrize("kind", ["a sheet", "a series"])
def test_a_removed_import_is_in_no_answer_outlasts_prune_and_comes_back_whole(
    importer, desk, context, home, kind
):
    importer.take(FILES[kind])
    before, event_id = (every_answer(desk), importer.held()), importer.event()["event_id"]

    desk.remove_import(1)
    prune(context, 0, dry_run=False)

    assert not desk.call("get_odds", event_id=event_id, as_of=at(-60))["ok"]
    assert importer.health()["counts"]["unfinished_imports"] == 0
    assert prune(context, 0, dry_run=True)["staged_captures"] == 0
    desk.restore_import(1)
    assert (every_answer(desk), importer.held()) == before


def test_a_removed_import_can_be_restored_from_a_backup(importer, desk, tmp_path, monkeypatch):
    importer.take(FILES["a sheet"])
    desk.remove_import(1)

    assert run_json("backup", tmp_path / "copy")["ok"]

    monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "copy"))
    assert run_json("imports", "restore", 1)["data"]["added"]["prices"] == 2
    assert len(raw_captures(tmp_path / "copy")) == 1


def test_purge_deletes_only_a_removed_import_and_is_final(importer, desk, home):
    importer.take(FILES["a sheet"])
    assert "is active" in desk.purge_import(1)["message"]
    desk.remove_import(1)
    assert desk.purge_import(1, dry_run=True)["data"]["captures"] == len(raw_captures(home)) == 1

    desk.purge_import(1)

    assert not raw_captures(home)
    assert "purged" in desk.restore_import(1)["message"]
    assert importer.take(FILES["a sheet"])["import_id"] == 2


def test_a_file_that_was_imported_again_after_its_removal_is_not_doubled_by_restore(importer, desk):
    importer.take(FILES["a series"])
    desk.remove_import(1)
    importer.take(FILES["a series"])

    assert desk.restore_import(1)["data"]["added"]["prices"] == 0
    assert desk.remove_import(2)["data"]["removed"]["prices"] == 0
    assert importer.health()["counts"]["prices"] == 2


def test_restore_does_not_pretend_to_bring_back_another_reading_of_an_active_file(importer, desk):
    content = sheet(*pair(1.8, 2.05, starts_at="2025-03-09 14:00"))
    importer.take(content)
    desk.remove_import(1)
    importer.take(content, timezone="America/New_York")

    assert "Import 2 holds the same file" in desk.restore_import(1)["message"]


def test_a_capture_that_a_proposal_cites_stays_traceable_and_cannot_be_purged(
    desk, context, home, tmp_path
):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    assert gate.publish(gate.approved())["ok"]
    ((sha256,),) = gate.sql("SELECT sha256 FROM citations")

    assert "1 proposal(s) rest" in desk.remove_import(1)["data"]["notes"][0]

    assert "cannot be purged" in desk.purge_import(1)["message"]
    traced = desk.call("get_provenance", capture=f"sha256:{sha256}")["data"]["captures"]
    assert [each["raw_is_kept"] for each in traced] == [True]
    assert context.store.files.get(sha256)
    assert run_json("audit", "verify")["ok"]


def test_removing_a_saved_copy_leaves_the_response_that_the_desk_fetched(importer, desk, context):
    path = samples.save(importer.folder, [game({"pinnacle": h2h(1.8, 2.05)})])
    with path.open("rb") as file, import_batch(context) as taking:
        (reading,) = read_saved(file, ReadOptions(context.clock()))
        taking.add(capture_of(reading, "/v4/sports/basketball_nba/odds"))
    desk.import_file(path)

    assert desk.remove_import(1)["data"]["removed"]["prices"] == 0
    assert importer.odds() == {"pinnacle": [1.8, 2.05]}


def test_a_removed_venue_file_gives_no_price_until_it_is_restored(desk, save):
    save({"market": k.market(bid="0.2000")}, captured_at=at(-60))
    save(k.book(), market_id=TICKER)

    assert "1 market(s)" in desk.remove_import(1)["data"]["notes"][0]
    assert desk.remove_import(2)["data"]["removed"]["venue_records"] == 1
    assert (bid(desk), desk.call("get_order_book", market_id=TICKER)["ok"]) == (None, False)

    assert all(desk.restore_import(n)["ok"] for n in (1, 2))
    assert (bid(desk), desk.call("get_order_book", market_id=TICKER)["ok"]) == (0.2, True)


def test_a_removed_listing_is_no_price_for_a_game_at_an_earlier_moment(importer, desk, save):
    def sources():
        answer = desk.call("get_odds", event_id="game-1", as_of=at(-55))
        return {quote["source"] for quote in answer["data"]}

    importer.take(series_line(at(-60), at_books()))
    save(at_kalshi(), captured_at=at(-60))
    save(at_kalshi(GAME, "Boston at Los Angeles L "), captured_at=at(-40))
    assert "kalshi" in sources()

    desk.remove_import(2)
    assert sources() == {"north", "south"}

    desk.restore_import(2)
    assert "kalshi" in sources()


def test_an_older_listing_prices_a_market_whose_newer_one_was_removed(desk, save):
    save({"market": k.market(bid="0.2000")}, captured_at=at(-60))
    desk.remove_import(1)

    save({"market": k.market(bid="0.1000")}, captured_at=at(-90))

    assert bid(desk) == 0.1


def test_a_removed_stream_gives_no_book_outlasts_prune_and_comes_back(desk, context, home, stream):
    stream(*STREAM)
    before = levels(past(desk, 500))

    assert desk.remove_import(1)["data"]["removed"]["recordings"] == 1
    prune(context, 0, dry_run=False, tape_days=0)
    assert not past(desk, 500)["ok"]
    assert not desk.call("list_recordings")["data"]

    desk.restore_import(1)
    assert levels(past(desk, 500)) == before

    desk.remove_import(1)
    assert desk.purge_import(1)["data"]["tape_files"] == 1
    assert not list(home.rglob("*.parquet"))


def test_a_corrected_stream_replaces_its_earlier_recording(desk, stream):
    stream((0, snapshot(yes=[("0.04", "20")])), STREAM[1])

    assert stream(*STREAM, replace=True)["data"]["replaced_imports"] == [1]

    assert levels(past(desk, 500))[0] == [(0.40, 20)]
    assert desk.call("list_recordings", market_id=GULLS)["data"][0]["span_count"] == 1


def test_a_transcript_is_listed_and_is_corrected_rather_than_removed(desk, context, tmp_path):
    import_text(context, tmp_path, "Chair: The tide is high.")
    import_text(context, tmp_path, "Chair: The tide is low.", anew=True)

    listed = [(each["kind"], each["state"]) for each in desk.imports()["data"]]
    assert listed == [("transcript", "replaced"), ("transcript", "active")]
    assert "--replace" in desk.remove_import(2)["message"]


def test_a_dry_run_of_a_transcript_stores_nothing(desk, home, tmp_path):
    path = samples.save(tmp_path, "Chair: The tide is high.")

    said = run("import", path, "--event-id", "briefing", "--speaker", "Chair", "--dry-run").stdout

    assert "1 segments" in said
    assert (desk.imports()["data"], list(raw_captures(home))) == ([], [])
    assert not desk.call("get_transcript", event_id="briefing")["ok"]


def test_the_commands_say_what_they_remove_and_how_to_undo_it(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("imports").stdout == "Nothing has been imported.\n"
    run("import", samples.save(tmp_path, sheet(*pair(1.7, 2.05)), "mine.csv").name)
    samples.save(tmp_path, sheet(*pair(1.8, 2.05)), "mine.csv")

    assert run("import", "mine.csv", "--replace").stdout.splitlines()[1:] == [
        "  It replaces import 1, which removes 2 prices, 1 capture(s).",
        "  `oddsdesk imports restore 1` undoes this.",
    ]
    assert "replaced by 2" in run("imports").stdout
    assert run("imports", "remove", 2).stdout.splitlines() == [
        "Removed import 2: 1 events, 2 prices, 1 capture(s).",
        "  It had replaced import 1. `oddsdesk imports restore 1` brings that back.",
        "  `oddsdesk imports restore 2` undoes this.",
    ]
    assert run_json("imports", "remove", 2)["message"] == "Import 2 is removed already."
    assert run_json("imports", "remove", 9)["error"] == "not_found"
    assert run("import", "mine.csv", "--force").returncode == 2


@pytest.mark.one_machine
def test_versions_of_a_log_that_are_recovered_count_once_and_are_listed(importer, home, clock):
    first = pair(1.8, 2.05)
    importer.take(sheet(*first))
    importer.take(sheet(*first, *pair(1.9, 1.9, observed_at=at(-40))))
    lost = home.parent / "lost"
    shutil.copytree(home / "objects", lost / "objects")

    with closing(Context(lost, clock)) as context:
        recover(context)

    with Desk(lost, clock=clock) as desk:
        assert desk.call("get_pipeline_health")["data"]["counts"]["prices"] == 4
        assert sorted(each["prices"] for each in desk.imports()["data"]) == [2, 4]
