"""`oddsdesk import` in processes of its own. Every price here is made up."""

import json
import os
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import pytest

from oddsdesk.services.context import Context
from oddsdesk.services.ingest.files import ImportOptions, import_file
from oddsdesk.services.upkeep.retention import prune
from tests.feeds.samples import pair, row, save, series_line, sheet
from tests.support.clock import at
from tests.support.payloads import game, h2h
from tests.support.programs import COMMAND, run, run_json

LINES, GAMES = 700, 10
PRICES = LINES * GAMES * 4


@pytest.fixture(scope="module")
def long_series(tmp_path_factory):
    books = {"pinnacle": h2h(1.8, 2.05), "fanduel": h2h(1.87, 1.95)}
    games = [game(books, key=f"long-{number}") for number in range(GAMES)]
    lines = (series_line(at(-60, seconds=second), *games) for second in range(LINES))
    return save(tmp_path_factory.mktemp("long"), "".join(lines), "long.jsonl")


def counts(desk):
    return desk.call("get_pipeline_health")["data"]["counts"]


@contextmanager
def importing(path, *options):
    command = [*COMMAND, "import", str(path), "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_part_is_written(desk, process):
    while not counts(desk)["unfinished_imports"]:
        assert process.poll() is None


def test_the_summary_says_what_was_taken_and_refused(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [*pair(1.8, 2.05), row("home", "soon"), row("home", 1.9, source="FanDuel")]
    save(tmp_path, sheet(*rows), "mine.csv")
    save(tmp_path, "<html>", "E0.csv")

    finished = run("import", "E0.csv", "mine.csv", "mine.csv", "absent.json")

    assert finished.returncode == 1
    assert finished.stdout.splitlines() == [
        "mine.csv: csv, 1 events, 2 quotes, 3 prices from 1 capture(s).",
        "  Kept out of the consensus: 1 incomplete.",
        "  Refused mine.csv, line 4: odds: 'soon' is not a price in decimal odds",
        "mine.csv: already imported; nothing changed.",
        "  Refused mine.csv, line 4: odds: 'soon' is not a price in decimal odds",
        "2 files taken, with 3 new prices. Refused: 2 files, 2 rows.",
    ]
    assert finished.stderr.splitlines() == [
        "Refused: E0.csv is a web page or XML, not data. Download it again. "
        "Nothing of it was stored.",
        "Refused: absent.json does not exist.",
    ]


def test_bad_rows_past_the_first_20_are_counted_and_do_not_fail_the_command(desk, tmp_path):
    finished = run("import", save(tmp_path, sheet(*pair(1.8, 2.05), *[row("home", "x")] * 25)))

    assert (finished.returncode, finished.stdout.count("  Refused ")) == (0, 20)
    assert "And 5 more" in finished.stdout


def test_the_options_reach_the_parser(desk, tmp_path):
    path = save(tmp_path, sheet(*pair(100, 100, starts_at="3/9/2025 14:00", observed_at="")))
    options = {
        "--odds-format": "American",
        "--date-order": "mdy",
        "--timezone": "America/New_York",
        "--captured-at": at(-45),
    }

    run_json("import", path, *(word for option in options.items() for word in option), "--replace")

    (event,) = desk.call("list_events")["data"]
    (quote,) = desk.call("get_odds", event_id=event["event_id"])["data"]
    assert (event["starts_at"], quote["seen_at"]) == (at(0), at(-45))
    assert [outcome["odds"] for outcome in quote["outcomes"]] == [2, 2]


@pytest.mark.slow
def test_a_terminal_is_shown_a_progress_bar_that_reaches_the_end(desk, tmp_path):
    pty = pytest.importorskip("pty")
    path = save(tmp_path, series_line(at(-60), game({})) * 2, "week[1].jsonl")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "import", str(path), "--json"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert json.load(process.stdout)["ok"]

    assert b"week[1].jsonl" in shown
    assert b"100%" in shown


@pytest.mark.slow
def test_a_killed_import_leaves_the_store_whole_and_a_rerun_completes(
    desk, context, clock, tmp_path, long_series
):
    desk.import_file(save(tmp_path, sheet(*pair(1.8, 2.05))))
    before = counts(desk)
    with importing(long_series) as process:
        wait_until_part_is_written(desk, process)

    assert counts(desk) == before | {"unfinished_imports": 1}
    assert run_json("doctor")["ok"]

    clock.now = round(time.time() + 11 * 60) * 1000
    assert desk.import_file(long_series)["data"]["prices"] == PRICES
    assert (counts(desk)["prices"], counts(desk)["unfinished_imports"]) == (PRICES + 2, 1)
    assert prune(context, None, dry_run=False)["staged_captures"] > 0
    assert (counts(desk)["prices"], counts(desk)["unfinished_imports"]) == (PRICES + 2, 0)
    assert run_json("doctor")["ok"]


def import_with_a_pause(home, path, meanwhile):
    """Calls `meanwhile` once, when most of the file has been read, and returns its result."""
    results = []

    def progress(done, total):
        if done > 0.7 * total and not results:
            results.append(meanwhile())

    with closing(Context(home)) as context:
        import_file(context, path, ImportOptions(), progress)
    return results[0]


@pytest.mark.slow
def test_other_processes_read_and_write_while_a_long_import_is_hidden(
    desk, home, tmp_path, long_series
):
    def write_and_read():
        run_json("import", save(tmp_path, sheet(*pair(1.8, 2.05))))
        return run_json("call", "get_pipeline_health")["data"]["counts"]

    during = import_with_a_pause(home, long_series, write_and_read)

    assert (during["prices"], during["events"], during["unfinished_imports"]) == (2, 1, 1)
    assert counts(desk)["prices"] == PRICES + 2


@pytest.mark.slow
def test_an_import_that_another_process_overtakes_adds_no_second_copy(desk, home, long_series):
    overtaking = import_with_a_pause(home, long_series, lambda: run_json("import", long_series))

    assert overtaking["data"]["files"][0]["prices"] == counts(desk)["prices"] == PRICES
    assert len(list(home.glob("objects/captures/*/*.gz"))) == LINES


@pytest.mark.slow
def test_the_same_file_imported_by_two_processes_at_once_is_held_once(desk, home, long_series):
    with importing(long_series) as one, importing(long_series) as other:
        assert (one.wait(), other.wait()) == (0, 0)

    held = counts(desk)
    assert (held["captures"], held["prices"], held["unfinished_imports"]) == (LINES, PRICES, 0)
    assert len(list(home.glob("objects/captures/*/*.gz"))) == LINES


@pytest.mark.slow
def test_lines_whose_first_import_is_removed_meanwhile_stay_with_the_second(
    desk, home, tmp_path, long_series
):
    beginning = "".join(long_series.read_text().splitlines(keepends=True)[:100])
    desk.import_file(save(tmp_path, beginning))

    removal = import_with_a_pause(home, long_series, lambda: run_json("imports", "remove", 1))

    assert removal["data"]["removed"]["captures"] == 100
    assert counts(desk)["prices"] == PRICES


@pytest.mark.slow
def test_two_versions_of_a_log_imported_at_once_hold_each_row_once(desk, tmp_path):
    rows = [r for n in range(600) for r in pair(1.8, 2.05, observed_at=at(-60 - 2 * n))]
    short, long = save(tmp_path, sheet(*rows[:800]), "short"), save(tmp_path, sheet(*rows), "long")

    with importing(short) as one, importing(long) as other:
        added = [json.load(each.stdout)["data"]["files"][0]["prices"] for each in (one, other)]

    assert sum(added) == counts(desk)["prices"] == 1200


@pytest.mark.slow
def test_a_killed_replacement_leaves_the_earlier_import_as_it_was(desk, long_series):
    desk.import_file(long_series)
    before = counts(desk), desk.imports()

    with importing(long_series, "--replace") as process:
        wait_until_part_is_written(desk, process)

    assert (counts(desk) | {"unfinished_imports": 0}, desk.imports()) == before
