"""Links on recorded responses, each checked by teams and times that the test reads for itself."""

import gzip
import json
import re
from datetime import datetime, timedelta
from statistics import median

import pytest

from tests.support import pairs
from tests.support.paths import PRIVATE_DATA, SPORTSBOOKS
from tests.support.venues import every_page

pytestmark = pytest.mark.private_data

ODDS = SPORTSBOOKS / "the_odds_api"
SCHEDULED = re.compile(
    r".*the (.+) vs (.+) professional .*scheduled for (\w+ \d+, \d+)(?: at (.+M) EDT)?"
)


def unpacked(path):
    return gzip.decompress(path.read_bytes()).decode()


def is_team(label, name):
    """Kalshi writes a city, with initials where it has two teams."""
    city, _, initials = label.removeprefix("Reg Time: ").rpartition(" ")
    if initials.isupper():
        return name.startswith(city) and initials == "".join(
            w[0] for w in name[len(city) :].split()
        )
    return name.startswith(
        {"A's": "Athletics", "Tie": "Draw"}.get(initials, f"{city} {initials}".strip())
    )


def true_games(market, games):
    """By the sentence of the rules, which the desk does not use for the time."""
    first, second, day, clock = SCHEDULED.search(market["rules_primary"]).groups()
    start = datetime.strptime(f"{day} {clock or '6:00 PM'} -0400", "%b %d, %Y %I:%M %p %z")
    return {
        key
        for key, game in games.items()
        if all(
            any(is_team(side, game[f"{at}_team"]) for at in ("home", "away"))
            for side in (first, second)
        )
        and abs(datetime.fromisoformat(game["commence_time"]) - start)
        < timedelta(minutes=20 if clock else 6 * 60)
    }


@pytest.mark.slow
def test_julys_kalshi_contracts_are_linked_to_the_right_game_and_side(desk, clock, tmp_path):
    clock.set("2026-07-13T00:00:00Z")
    games, markets, captures = {}, {}, {}
    for name in ("series_mlb_2026-07-10", "series_worldcup_2026-07-08_to_12"):
        assert desk.import_file(ODDS / f"{name}.jsonl.gz")["ok"]
        for line in unpacked(ODDS / f"{name}.jsonl.gz").splitlines():
            games = {game["id"]: game for game in json.loads(line)["response"]} | games
    recorded = unpacked(SPORTSBOOKS / "same_games" / "kalshi_mlb_worldcup_2026-07-10.jsonl.gz")
    for row in map(json.loads, recorded.splitlines()):
        captures.setdefault(row["captured_at"], []).extend(row["markets"].values())
        markets |= row["markets"]
    lines = (
        json.dumps({"captured_at": at, "response": {"markets": its}})
        for at, its in captures.items()
    )
    (tmp_path / "kalshi.jsonl").write_text("\n".join(lines))
    assert desk.import_file(tmp_path / "kalshi.jsonl")["ok"]

    linked, gaps = {}, []
    for key in games:
        board = desk.call("get_board", event_id=key)
        for contract in board["data"]["contracts"] if board["ok"] else ():
            ticker = contract["market_id"].removeprefix("kalshi:")
            assert linked.setdefault(ticker, key) == key
            assert {key} == true_games(markets[ticker], games)
            assert is_team(markets[ticker]["yes_sub_title"], contract["outcome"])
        then = desk.call("get_board", event_id=key, as_of="2026-07-10T19:25:00Z")
        if then["ok"] and then["data"]["phase"] == "pre_game":
            gaps += [
                abs(1 / offer["quoted_odds"] - outcome["probability"])
                for outcome in then["data"]["outcomes"]
                for offer in outcome["offers"]
                if offer["market_id"] and outcome["probability"]
            ]

    in_series = {ticker for ticker, market in markets.items() if true_games(market, games)}
    assert len(in_series) > 70
    assert len(linked) >= 0.95 * len(in_series)
    assert len(gaps) > 40
    assert median(gaps) < 0.02


@pytest.mark.slow
def test_five_ids_of_a_postponed_game_and_a_doubleheader_are_never_joined(desk, clock):
    clock.set("2026-07-13T00:00:00Z")
    assert desk.import_file(ODDS / "series_mlb_2026-07-10.jsonl.gz")["ok"]

    rows = desk.call("list_events", query="pirates brewers")["data"]

    assert [row["linked_ids"] for row in rows] == [[]] * 5
    for row in rows:
        for moment in ("2026-07-10T23:50:00Z", "2026-07-11T00:20:00Z", "2026-07-11T05:50:00Z"):
            then = desk.call("get_board", event_id=row["event_id"], as_of=moment)
            assert not then["ok"] or then["data"]["event_id"] == row["event_id"]


@pytest.mark.slow
def test_augusts_spreads_and_totals_have_the_right_signs(desk, clock, save):
    sweep = json.loads(
        unpacked(
            SPORTSBOOKS / "same_games" / "mlb_odds_and_kalshi_spreads_totals_2026-08-20.json.gz"
        )
    )
    clock.set("2026-08-20T21:27:00Z")
    events = [event for its in sweep["kalshi"].values() for event in its]
    for response in (sweep["odds"], {"events": events}):
        assert save(response, captured_at=sweep["taken_at"])["ok"]
    games = {game["id"]: game for game in sweep["odds"]}
    gaps = []

    for market in (market for event in events for market in event["markets"]):
        link = desk.call("get_market_context", market_id=market["ticker"])["data"]["link"]
        if not (keys := true_games(market, games)):
            continue
        is_spread = "SPREAD" in market["ticker"]
        assert link["line"] == market["floor_strike"] * (-1 if is_spread else 1)
        assert is_team(
            market["yes_sub_title"].split(" wins ")[0] if is_spread else "Over", link["outcome"]
        )
        asked = {name: link[name] for name in ("market_type", "outcome", "line")}
        board = desk.call("get_board", event_id=keys.pop(), **asked)["data"]
        assert board["event_id"] == link["event_id"]
        assert f"kalshi:{market['ticker']}" in [each["market_id"] for each in board["contracts"]]
        if len(board["reference"]) > 2 and board["phase"] == "pre_game":
            middle = (float(market["yes_bid_dollars"]) + float(market["yes_ask_dollars"])) / 2
            gaps.append(abs(middle - board["outcomes"][0]["probability"]))

    assert len(gaps) > 15
    assert max(gaps) < 0.04


@pytest.mark.slow
def test_the_nba_listing_gives_each_whole_game_market_its_outcome_and_line(desk, clock):
    path = PRIVATE_DATA / "polymarket" / "gamma" / "events_nba_50.json.gz"
    clock.set("2026-01-09T20:00:00Z")
    assert desk.import_file(path, captured_at="2026-01-09T20:00:00Z")["ok"]
    kinds = {"moneyline": "h2h", "spreads": "spreads", "totals": "totals"}
    seen = set()

    for event in json.loads(unpacked(path)):
        for market in event["markets"]:
            link = desk.call("get_market_context", market_id=market["conditionId"])["data"]["link"]
            seen.add(kind := market["sportsMarketType"])
            if kind not in kinds:
                assert link is None
                continue
            assert (link["market_type"], link["line"]) == (kinds[kind], market.get("line"))
            assert link["outcome"].endswith(json.loads(market["outcomes"])[0])
            assert link["home"].endswith(event["title"].split(" vs. ")[1])

    assert seen > {*kinds, "first_half_spreads", "first_half_moneyline", "points"}


@pytest.mark.parametrize("step", [1, -1])
def test_octobers_premier_league_odds_land_on_the_seasons_events(desk, clock, step, tmp_path):
    clock.set("2025-07-01T00:00:00Z")
    season = (SPORTSBOOKS / "football_data" / "2425_E0.csv").read_bytes().splitlines()
    (tmp_path / "E0.csv").write_bytes(b"\n".join([season[0], *season[61:101]]))
    for path in (ODDS / "odds_epl_eu_2024-10-13.json.gz", tmp_path / "E0.csv")[::step]:
        assert desk.import_file(path)["ok"]

    span = {"starts_after": "2024-10-14", "starts_before": "2024-10-29"}
    rows = [row for page in every_page(desk, "list_events", **span) for row in page["data"]]

    assert len(rows) == 20
    for row in rows:
        (other,) = row["linked_ids"]
        assert (row["feed"], row["home_score"] is not None) == ("the-odds-api", True)
        close = desk.call("get_fair_price", event_id=other)["data"]
        assert (close["event_id"], close["phase"]) == (row["event_id"], "closing")
        early = desk.call("get_fair_price", event_id=other, as_of="2024-10-14")["data"]
        assert abs(early["outcomes"][0]["probability"] - close["outcomes"][0]["probability"]) < 0.15


@pytest.mark.slow
def test_the_model_labelled_pairs_that_are_not_held_out_meet_the_targets(desk, clock, tmp_path):
    clock.set(pairs.SEEN_AT)
    rows = pairs.pairs(held_out=False)

    pairs.hold(desk, tmp_path, rows)

    found = pairs.score(rows, [row["relation"] for row in pairs.compared(desk, rows)])

    assert (found.precision >= 0.98, found.recall >= 0.8, found.reversed) == (True, True, 0)
