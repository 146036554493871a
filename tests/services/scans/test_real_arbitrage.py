"""`find_arbitrage` on recorded odds, checked against the files themselves."""

import gzip
import json
from datetime import datetime

import pytest

from tests.support.paths import SPORTSBOOKS
from tests.support.programs import ask, connect_in_process
from tests.support.settling import check_every_score
from tests.support.venues import every_page

pytestmark = pytest.mark.private_data

ODDS = SPORTSBOOKS / "the_odds_api"
COMMISSIONS = {"betfair_ex_eu": 5, "matchbook": 2}


def check_against_the_file(row, games, captured_at):
    """Each leg is a price of the file, on a game that had not begun."""
    (game,) = (
        game
        for game in games
        if (f"{game['home_team']} vs {game['away_team']}", game["commence_time"])
        == (row["event"], row["starts_at"])
    )
    assert datetime.fromisoformat(game["commence_time"]) > datetime.fromisoformat(captured_at)
    prices = {
        (book["key"], market["key"], each["name"], each.get("point")): each["price"]
        for book in game["bookmakers"]
        for market in book["markets"]
        for each in market["outcomes"]
    }
    for leg in row["legs"]:
        key = leg["market_type"] + "_lay" * (leg["side"] == "lay")
        price = prices[leg["source"], key, leg["outcome"], leg["line"]]
        if abs(price) >= 100:
            price = 1 + (price / 100 if price > 0 else -100 / price)
        assert leg["quoted_odds"] == pytest.approx(price, abs=1e-6)
    has_draw = row["sport"].startswith("soccer")
    can_tie = has_draw or row["sport"].endswith("nfl")
    check_every_score(row, commissions=COMMISSIONS, has_draw=has_draw, can_tie=can_tie, most=50)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("name", "captured_at", "kinds"),
    [
        ("odds_mlb_us_eu_2026-08-07", "2026-08-07T13:49:22Z", {"arbitrage", "middle"}),
        ("odds_ncaaf_2025-11-15", "2025-11-15T14:58:30Z", {"middle"}),
    ],
)
async def test_any_arbs_or_middles_takes_one_call_and_10_kb(save, clock, name, captured_at, kinds):
    clock.set(captured_at)
    games = json.loads(gzip.decompress((ODDS / f"{name}.json.gz").read_bytes()))
    assert save(games, captured_at=captured_at)["ok"]

    async with connect_in_process() as client:
        answer = await ask(client, "find_arbitrage", as_of=captured_at, odds_format="american")

    assert len(json.dumps(answer)) < 10_000
    assert {kind for kind in ("arbitrage", "middle") if answer["meta"][f"{kind}s"]} == kinds
    assert len(answer["data"]) >= 5
    for row in answer["data"]:
        check_against_the_file(row, games, captured_at)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("series_nfl_2025-11-24_to_12-02", 28),
        ("series_mlb_2026-07-10", 20),
        ("series_mlb_us_eu_2026-08-11", 4),
    ],
)
def test_every_find_in_a_series_is_in_its_file_and_settles_as_it_says(
    desk, clock, save, name, step
):
    desk.call("set_profile", commissions=",".join(f"{k}={v}" for k, v in COMMISSIONS.items()))
    with gzip.open(ODDS / f"{name}.jsonl.gz") as file:
        snapshots = [json.loads(line) for line in file][::step]
    count = 0
    for snapshot in snapshots:
        clock.set(snapshot["captured_at"])
        assert save(snapshot["response"], captured_at=snapshot["captured_at"])["ok"]
        for page in every_page(desk, "find_arbitrage", limit=100):
            for row in page["data"]:
                check_against_the_file(row, snapshot["response"], snapshot["captured_at"])
                count += 1

    assert count
