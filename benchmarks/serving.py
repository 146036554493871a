"""Start-up, one call as a command, and `get_fair_price` over stdio with 5 million stored prices."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from operator import truediv
from pathlib import Path
from statistics import median

from benchmarks.harness import BARE_SERVER, DESK_SERVER, Figure, Session, peak_megabytes, seconds_of
from oddsdesk import Desk

PRICES = 5_000_000
CALLS = 1000
_BOOKS, _LISTED, _SNAPSHOTS_A_GAME = 11, 20, 10
_FIRST = datetime(2024, 1, 1, tzinfo=UTC)


def run(scratch: Path) -> Iterator[Figure]:
    yield from _starts(scratch)

    all_ids, tenth_ids = fill(scratch / "all", PRICES), fill(scratch / "tenth", PRICES // 10)
    choose = random.Random(1).choice
    with (
        Session(BARE_SERVER, scratch) as bare,
        Session(DESK_SERVER, scratch / "all") as full,
        Session(DESK_SERVER, scratch / "tenth") as tenth,
    ):
        rounds = [
            (
                [bare.time_call("empty") for _ in range(50)],
                [full.time_call("get_fair_price", event_id=choose(all_ids)) for _ in range(50)],
                [tenth.time_call("get_fair_price", event_id=choose(tenth_ids)) for _ in range(50)],
            )
            for _ in range(CALLS // 50)
        ]
        memory = peak_megabytes(full.process.pid)
    empty, large, small = (
        1000 * median(time for batch in column for time in batch)
        for column in zip(*rounds, strict=True)
    )
    name = "get_fair_price p50, times"
    yield Figure(
        f"{name} an empty tool", large / empty, f"{large:.2f} ms against {empty:.2f} ms", 2.5
    )
    yield Figure(f"{name} a tenth of the data", large / small, f"against {small:.2f} ms", 1.5)
    yield Figure("Peak memory while serving, MB", memory, f"{PRICES:,} prices", at_most=150)


def _starts(scratch: Path) -> Iterator[Figure]:
    home = scratch / "empty"
    command = [sys.executable, "-m", "oddsdesk", "call", "list_sports"]
    environment = os.environ | {"ODDSDESK_HOME": str(home), "ODDSDESK_OFFLINE": "1"}
    call = partial(subprocess.run, command, env=environment, capture_output=True, check=True)
    bare, served, called = [], [], []
    for _ in range(45):
        for server, times in ((BARE_SERVER, bare), (DESK_SERVER, served)):
            with Session(server, home) as session:
                times.append(session.seconds_to_tool_list)
        called.append(seconds_of(call))
    for name, times, target in (("Start to tool list", served, 1.25), ("One call", called, 1)):
        detail = f"{median(times) * 1000:.0f} ms against {median(bare) * 1000:.0f} ms"
        ratio = median(map(truediv, times, bare))  # Neighbours in time share the load.
        yield Figure(f"{name}, times the bare SDK's start", ratio, detail, at_most=target)


def fill(home: Path, prices: int) -> list[str]:
    """Made-up games, each polled 200 times and through its start. Returns those that have begun.

    A game that has begun is the dearest to answer for: its last quotes and its close are read.
    """
    series, noise = home.with_suffix(".jsonl"), random.Random(2)
    with series.open("w") as file:
        for snapshot in range(-(-prices // (_LISTED * _BOOKS * 6))):
            first = snapshot // _SNAPSHOTS_A_GAME
            games = [
                _game(number, _time(snapshot), noise) for number in range(first, first + _LISTED)
            ]
            print(json.dumps({"captured_at": _time(snapshot), "response": games}), file=file)
    with Desk(home) as desk:
        if desk.import_file(series)["data"]["prices"] < prices:
            raise RuntimeError("too few prices were stored")
        found = (desk.call("get_odds", event_id=f"game-{number}") for number in range(first))
        return [answer["meta"]["event"]["event_id"] for answer in found]


def _time(snapshot: float) -> str:
    return (_FIRST + timedelta(minutes=15 * snapshot)).isoformat()


def _game(number: int, seen: str, noise: random.Random) -> dict[str, object]:
    home, away = f"Home {number}", f"Away {number}"
    sides = {
        "h2h": ({"name": home}, {"name": away}),
        "spreads": ({"name": home, "point": -3.5}, {"name": away, "point": 3.5}),
        "totals": ({"name": "Over", "point": 44.5}, {"name": "Under", "point": 44.5}),
    }

    def market(key: str) -> dict[str, object]:
        chance = 0.3 + number % 40 / 100 + noise.uniform(-0.01, 0.01)
        prices = (round(0.955 / chance, 2), round(0.955 / (1 - chance), 2))
        outcomes = [side | {"price": price} for side, price in zip(sides[key], prices, strict=True)]
        return {"key": key, "last_update": seen, "outcomes": outcomes}

    return {
        "id": f"game-{number}",
        "sport_key": "made_up_league",
        "commence_time": _time(_SNAPSHOTS_A_GAME * number + 4.5),
        "home_team": home,
        "away_team": away,
        "bookmakers": [
            {"key": f"book{n}", "markets": [*map(market, sides)]} for n in range(_BOOKS)
        ],
    }
