"""Real responses from ESPN, checked against their own summary fields and another feed."""

import gzip
import json

import pytest

from oddsdesk.model.time import MINUTE, parse_instant, rfc3339
from oddsdesk.pricing.formats import to_american
from tests.support.clock import at
from tests.support.espn import Game
from tests.support.loopback import Reply
from tests.support.paths import SPORTSBOOKS

pytestmark = pytest.mark.private_data

CORE = SPORTSBOOKS / "espn" / "core_odds_nfl_2026-11-16.json"


def recording(name):
    (path,) = (SPORTSBOOKS / "espn").glob(f"scoreboard_{name}_*")
    raw = path.read_bytes()
    return path, json.loads(gzip.decompress(raw) if path.suffix == ".gz" else raw)["events"]


@pytest.mark.parametrize(
    ("name", "book"),
    [
        ("mlb", "draftkings"),
        ("epl", "espnbet"),
        ("nfl", "espnbet"),
        ("wnba", "draftkings"),
        ("worldcup", None),
    ],
)
def test_every_game_of_a_real_scoreboard_has_its_result_or_its_lines(desk, clock, name, book):
    path, events = recording(name)
    ahead = [e for e in events if e["status"]["type"]["state"] == "pre"]
    starts = [parse_instant(event["date"]) for event in ahead or events]
    clock.now = min(starts) - MINUTE if ahead else max(starts) + 300 * MINUTE

    report = desk.import_file(path, captured_at=rfc3339(clock.now))["data"]

    assert (report["feed"], report["events"]) == ("espn", len(events))
    assert report["quotes_kept_out"] == {}
    listed = {row["name"]: row for row in desk.call("list_events", limit=50)["data"]}
    for event in events:
        (game,) = event["competitions"]
        home, away = sorted(game["competitors"], key=lambda side: side["homeAway"], reverse=True)
        row = listed[f"{home['team']['displayName']} vs {away['team']['displayName']}"]
        final = [int(home["score"]), int(away["score"])]
        expected = final if event["status"]["type"]["completed"] else [None, None]
        assert [row["home_score"], row["away_score"]] == expected
        if event in ahead:
            _check_lines(desk, row["event_id"], game["odds"][-1], book)


def _check_lines(desk, event_id, odds, book):
    """`spread` and `overUnder` are fields that the parser does not read."""
    rows = {}
    for market_type in ("h2h", "spreads", "totals"):
        (rows[market_type],) = desk.call("get_odds", event_id=event_id, market_type=market_type)[
            "data"
        ]
    assert {row["source"] for row in rows.values()} == {book}
    assert rows["totals"]["line"] == odds["overUnder"]
    assert rows["spreads"]["line"] == odds.get("spread", -1.5)
    written = odds["moneyline"]["home"]["close"]["odds"].replace("EVEN", "100")
    assert to_american(rows["h2h"]["outcomes"][0]["odds"]) == int(written)


def test_real_games_link_with_the_odds_apis_and_draftkings_counts_once(desk, clock):
    clock.set("2026-08-09T16:00:00Z")
    desk.import_file(SPORTSBOOKS / "the_odds_api" / "odds_mlb_2026-08-09.json.gz")
    desk.import_file(recording("mlb")[0], captured_at="2026-08-09T15:00:00Z")

    events = desk.call("list_events", limit=50)["data"]

    assert [len(event["linked_ids"]) for event in events] == [1] * 15
    for event in events:
        rows = desk.call("get_odds", event_id=event["event_id"])["data"]
        assert [row["source"] for row in rows].count("draftkings") == 1


def test_a_real_games_odds_give_its_opening_line_and_no_close(desk, espn, clock):
    espn.games = [Game(league="football/nfl")]
    desk.call("refresh_odds", sport="NFL")
    clock.set(at(300))
    usual = espn.reply
    espn.reply = lambda r: Reply(CORE.read_bytes()) if r.path.endswith("/odds") else usual(r)

    answer = desk.call("refresh_odds", event_id="401")

    moves = desk.call("get_opening_closing", event_id="401", market_type="spreads")["data"]
    opening = moves["sources"][0]["opening"]
    assert (opening["line"], round(opening["outcomes"][0]["odds"], 3)) == (-2.5, 1.909)
    assert "no closing prices" in json.dumps(answer["missing"])


def test_a_saved_games_odds_are_refused_because_they_name_no_game(desk):
    assert "name neither its teams nor its start" in desk.import_file(CORE)["message"]
