"""The main job on real input: import every saved odds file, then ask as an agent would."""

import csv
import gzip
import json
import math
from pathlib import Path
from statistics import median

import pytest

from oddsdesk import Desk
from tests.support.paths import SPORTSBOOKS
from tests.support.programs import ask, connect_in_process, run_json

pytestmark = [pytest.mark.private_data, pytest.mark.slow, pytest.mark.anyio]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    files = [*SPORTSBOOKS.glob("the_odds_api/*"), *SPORTSBOOKS.glob("football_data/*")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ODDSDESK_HOME", str(folder))
        return folder, files, run_json("import", *files)["data"]


@pytest.fixture
def real_desk(imported, monkeypatch):
    monkeypatch.setenv("ODDSDESK_HOME", str(imported[0]))
    with Desk() as desk:
        yield desk


def only_event(desk, **arguments):
    (event,) = desk.call("list_events", **arguments)["data"]
    return event["event_id"]


def test_every_odds_file_imports_and_the_saved_error_page_does_not(imported):
    _, files, report = imported
    prices = {Path(file["file"]).name: file["prices"] for file in report["files"]}

    assert [file["file"].endswith(".html") for file in report["refused_files"]] == [True]
    assert len(prices) == len(files) - 1
    assert prices["series_nfl_2025-11-24_to_12-02.jsonl.gz"] == 200_960
    assert prices["series_mlb_2026-07-10.jsonl.gz"] == 132_008
    assert sum(file["refused_row_count"] for file in report["files"]) == 1


async def test_a_client_gets_the_fair_price_outliers_ticks_and_close_of_a_real_game(real_desk):
    async with connect_in_process() as client:
        (event,) = (await ask(client, "list_events", query="Spain Belgium", sport="World Cup"))[
            "data"
        ]
        named = {"event_id": event["event_id"]}
        fair = await ask(client, "get_fair_price", devig="multiplicative", **named)
        outliers = await ask(client, "find_outliers", min_deviation_pct=2, **named)
        ticks = await ask(client, "get_ticks", outcome="Spain", **named)
        close = await ask(
            client,
            "get_opening_closing",
            outcome="Spain",
            odds=1.7,
            devig="multiplicative",
            **named,
        )

    lines = gzip.decompress(
        (SPORTSBOOKS / "the_odds_api/series_worldcup_2026-07-08_to_12.jsonl.gz").read_bytes()
    )
    *_, last = (
        s for s in map(json.loads, lines.splitlines()) if s["captured_at"] <= event["starts_at"]
    )
    (game,) = (each for each in last["response"] if each["away_team"] == "Belgium")
    (silent_twin,) = {"betonlineag", "lowvig"} - {*fair["data"]["reference"]}
    implied = [
        {
            o["name"]: 100 / (o["price"] + 100)
            if o["price"] > 0
            else o["price"] / (o["price"] - 100)
            for o in m["outcomes"]
        }
        for book in game["bookmakers"]
        for m in book["markets"]
        if m["key"] == "h2h" and book["key"] != silent_twin
    ]
    medians = {
        name: median(book[name] / sum(book.values()) for book in implied) for name in implied[0]
    }
    expected = {name: value / sum(medians.values()) for name, value in medians.items()}

    assert fair["data"]["phase"] == "closing"
    assert {o["name"]: o["probability"] for o in fair["data"]["outcomes"]} == pytest.approx(
        expected, abs=1e-9
    )
    assert fair["evidence"][0]["captured_at"] == last["captured_at"]
    assert abs(outliers["data"][0]["deviation_pct"]) >= 2
    assert (len(ticks["data"]), "next_cursor" in ticks["page"]) == (10, True)
    assert close["data"]["clv_pct"] == pytest.approx(100 * (1.7 * expected["Spain"] - 1), abs=1e-3)


def test_the_rained_off_game_and_its_two_false_starts_have_vanished(real_desk):
    vanished = real_desk.call("list_events", status="vanished")["data"]

    assert [event["name"] for event in vanished] == ["Pittsburgh Pirates vs Milwaukee Brewers"] * 3


def test_two_feeds_agree_on_a_start_in_summer_time(real_desk):
    day = {"starts_after": "2024-10-19", "starts_before": "2024-10-20"}

    ours, theirs = (
        real_desk.call("list_events", query="Tottenham West Ham", feed=feed, **day)["data"][0]
        for feed in ("the-odds-api", "football-data")
    )

    assert ours["starts_at"] == theirs["starts_at"] == "2024-10-19T11:30:00Z"
    assert ours["linked_ids"] == [theirs["event_id"]]


@pytest.mark.parametrize(
    "event",
    [
        {"query": "Masters"},
        {"query": "Cowboys Chiefs"},
        {"query": "Pirates Mets", "starts_after": "2026-08-07", "starts_before": "2026-08-08"},
        {"query": "Arsenal Chelsea", "starts_after": "2025-01-01", "starts_before": "2025-06-01"},
        {"query": "Monchengladbach Leipzig"},
    ],
)
def test_default_pages_of_real_events_stay_under_10_kb(real_desk, event):
    event_id = only_event(real_desk, **event)
    tools = (
        "list_markets",
        "get_odds",
        "get_consensus",
        "get_fair_price",
        "find_outliers",
        "get_ticks",
        "get_opening_closing",
        "get_pipeline_health",
    )

    for tool in tools:
        answer = real_desk.call(tool, event_id=event_id)
        assert answer["ok"], answer
        assert len(json.dumps(answer, separators=(",", ":"))) < 10_000, tool


def test_exported_closes_predict_results_better_than_the_base_rates(real_desk, tmp_path):
    real_desk.export_fair_prices(tmp_path / "fair.csv", sport="Serie A")
    with (tmp_path / "fair.csv").open() as file:
        winners = [
            float(row["probability"]) for row in csv.DictReader(file) if row["result"] == "win"
        ]

    assert len(winners) == 380
    assert -sum(map(math.log, winners)) / 380 < 1.0  # Guessing a third each gives 1.099.
