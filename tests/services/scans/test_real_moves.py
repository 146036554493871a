"""`find_moves` on a recorded day, checked against the file itself."""

import gzip
import json
from statistics import median

import pytest

from tests.support.paths import SPORTSBOOKS
from tests.support.programs import ask, connect_in_process

pytestmark = [pytest.mark.private_data, pytest.mark.anyio]

MLB_DAY = SPORTSBOOKS / "the_odds_api" / "series_mlb_2026-07-10.jsonl.gz"


def implied(price):
    return 1 / price if abs(price) < 100 else 1 / (1 + max(price / 100, -100 / price))


def chance_in(snapshot, row):
    """The median over the row's sources, with the margin taken off in proportion."""
    return median(
        sum(implied(each["price"]) for each in market["outcomes"] if each["name"] == row["outcome"])
        / sum(implied(each["price"]) for each in market["outcomes"])
        for game in snapshot["response"]
        if f"{game['home_team']} vs {game['away_team']}" == row["event"]
        and game["commence_time"] == row["starts_at"]
        for book in game["bookmakers"]
        for market in book["markets"]
        if market["key"] == "h2h" and book["key"] in row["reference"]
    )


async def test_what_moved_in_the_last_hour_takes_one_call_and_10_kb(save, clock):
    with gzip.open(MLB_DAY) as file:
        day = [each for each in map(json.loads, file) if each["captured_at"] < "2026-07-10T19"]
    clock.set(now := day[-1]["captured_at"])
    for snapshot in day[-8:]:
        assert save(snapshot["response"], captured_at=snapshot["captured_at"])["ok"]

    async with connect_in_process() as client:
        answer = await ask(client, "find_moves", as_of=now, min_move=0.3)

    assert len(json.dumps(answer)) < 10_000
    winners = [row for row in answer["data"] if row["market_type"] == "h2h"]
    assert winners
    for row in winners:
        then = next(each for each in day if each["captured_at"] >= row["since"][:19])
        assert row["move"] == pytest.approx(
            100 * (chance_in(day[-1], row) - chance_in(then, row)), abs=0.15
        )
