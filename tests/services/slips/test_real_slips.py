"""`price_bet` on recorded odds, through a real client."""

import gzip
import json
from math import prod

import pytest

from tests.support.paths import SPORTSBOOKS
from tests.support.programs import ask, connect_in_process

pytestmark = [pytest.mark.private_data, pytest.mark.anyio]

NFL_WEEK = SPORTSBOOKS / "the_odds_api" / "series_nfl_2025-11-24_to_12-02.jsonl.gz"


async def test_a_parlay_in_team_names_takes_one_call_and_10_kb(save, clock):
    with gzip.open(NFL_WEEK) as file:
        snapshot = [each for each in map(json.loads, file) if each["captured_at"] < "2025-11-26"][
            -1
        ]
    clock.set(snapshot["captured_at"])
    assert save(snapshot["response"], captured_at=snapshot["captured_at"])["ok"]
    legs = [
        {"outcome": "Lions"},
        {"outcome": "Chiefs"},
        {"outcome": "Ravens"},
        {"outcome": "Eagles"},
    ]

    async with connect_in_process() as client:
        answer = await ask(
            client, "price_bet", legs=legs, odds="+450", as_of=snapshot["captured_at"]
        )

    assert answer["ok"], answer
    parlay = answer["data"]
    assert len(json.dumps(answer)) < 10_000
    assert all(leg["starts_at"] < "2025-11-29" for leg in parlay["legs"])
    assert parlay["probability"] == pytest.approx(
        prod(leg["probability"] for leg in parlay["legs"])
    )
    in_file = [
        outcome["price"]
        for leg in parlay["legs"]
        for game in snapshot["response"]
        for book in game["bookmakers"]
        for market in book["markets"]
        for outcome in market["outcomes"]
        if (game["commence_time"], book["key"], market["key"], outcome["name"])
        == (leg["starts_at"], parlay["best_offer"]["source"], "h2h", leg["outcome"])
    ]
    decimal = [n if abs(n) < 100 else 1 + max(n / 100, -100 / n) for n in in_file]
    assert parlay["best_offer"]["odds"] == pytest.approx(prod(decimal), abs=1e-4)
