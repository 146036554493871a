"""What version 0.1.0 imported is listed, and can be taken back."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from oddsdesk import Desk
from oddsdesk.model.time import parse_instant
from tests.feeds.samples import Importer, pair, row, save, series_line, sheet
from tests.support.clock import at
from tests.support.payloads import game, h2h
from tests.support.stores import run_sql

RELEASE = Path(__file__).parent / "0.1.0"


@pytest.fixture
def old_desk(home, clock):
    shutil.copytree(RELEASE / "home", home)
    clock.now = parse_instant(json.loads((RELEASE / "kept.json").read_text())["now"])
    with Desk(home, clock=clock) as desk:
        yield desk


def counts(desk):
    return desk.call("get_pipeline_health")["data"]["counts"]


def forget_imports(home):
    """Leave the database as it was before imports had records."""
    for table in ("shared_facts", "import_captures", "file_imports"):
        run_sql(home, f"DROP TABLE {table}")
    run_sql(home, "UPDATE alembic_version SET version_num = '0008'")


def test_every_file_is_listed_with_its_counts(old_desk):
    listed = old_desk.imports()["data"]

    kinds = Counter(each["kind"] for each in listed)
    assert kinds == {"table": 1, "responses": 5, "stream": 1, "transcript": 12}
    assert sum(each["prices"] for each in listed) == counts(old_desk)["prices"]


def test_its_files_can_be_removed_and_restored(old_desk):
    def held():
        tools = ("list_events", "list_recordings", "search_markets")
        return counts(old_desk), [old_desk.call(tool)["data"] for tool in tools]

    before = held()
    ids = [each["id"] for each in old_desk.imports()["data"] if each["kind"] != "transcript"]

    assert all(old_desk.remove_import(n)["ok"] for n in ids)
    assert (counts(old_desk)["prices"], old_desk.call("list_recordings")["data"]) == (0, [])

    assert all(old_desk.restore_import(n)["ok"] for n in ids)
    assert held() == before


def test_the_migration_gives_an_import_the_record_that_it_would_have_had(
    desk, home, clock, tmp_path
):
    lines = (series_line(at(m), game({"pinnacle": h2h(1.8, 2.05)})) for m in (-60, -50))
    desk.import_file(save(tmp_path, sheet(*pair(1.8, 2.05), row("home", "soon")), "a.csv"))
    desk.import_file(save(tmp_path, "".join(lines), "b.jsonl"))
    expected = [each | {"file": Path(each["file"]).name} for each in desk.imports()["data"]]
    forget_imports(home)

    with Desk(home, clock=clock) as upgraded:
        assert upgraded.imports()["data"] == expected
        assert upgraded.import_file(tmp_path / "b.jsonl", replace=True)["data"][
            "replaced_imports"
        ] == [2]


def test_replace_finds_the_version_with_its_rows_and_spares_a_namesake(desk, home, clock, tmp_path):
    def january(*teams):
        return [each for team in teams for each in pair(1.8, 2.05, home=team)]

    importer, shared = Importer(desk, tmp_path), january("Cats")
    importer.take(sheet(*january("Ants"), *shared))
    desk.remove_import(1)  # A hidden import stores all of its rows, as each one used to.
    clock.set(at(-20))
    importer.take(sheet(*shared, *pair(1.7, 2.05, home="Dogs", observed_at=at(-50))))
    run_sql(home, "UPDATE captures SET visible = true")
    forget_imports(home)

    with Desk(home, clock=clock) as upgraded:
        corrected = sheet(*shared, *pair(1.8, 2.05, home="Dogs", observed_at=at(-50)))
        report = Importer(upgraded, tmp_path).take(corrected, replace=True)

        assert report["replaced_imports"] == [2]
        assert (report["removed"]["prices"], counts(upgraded)["prices"]) == (2, 6)


def test_the_rows_of_a_log_keep_the_capture_time_that_was_given(desk, home, clock, tmp_path):
    first = pair(1.5, 2.7, observed_at="")
    Importer(desk, tmp_path).take(sheet(*first), captured_at=at(-3000))
    forget_imports(home)

    with Desk(home, clock=clock) as upgraded:
        importer = Importer(upgraded, tmp_path)
        importer.take(sheet(*first, *pair(1.8, 2.1, source="FanDuel", observed_at="")))

        seen = {quote["source"]: quote["seen_at"] for quote in importer.quotes()}
        assert seen == {"pinnacle": at(-3000), "fanduel": at(-30)}
