"""Imports a made-up table of 1 GB, a row a price, in a process of its own."""

import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, product
from pathlib import Path

from benchmarks.harness import Figure, in_fresh_process, peak_megabytes
from oddsdesk import Desk

BYTES = 10**9
_BOOKS = ("Pinnacle", "DraftKings", "FanDuel", "BetMGM", "Caesars", "Bovada", "Bet365", "Unibet")
_MARKETS = {"h2h": ("home,", "away,"), "spreads": ("home,-3.5", "away,3.5")}


def run(scratch: Path) -> Iterator[Figure]:
    write(scratch / "prices.csv", BYTES)
    found = in_fresh_process(__name__, "take", scratch / "home", scratch / "prices.csv")
    detail = f"{found['prices']:,} prices of {found['events']:,} games in {found['seconds']:.0f} s"
    yield Figure("Peak memory for a table of 1 GB, MB", found["megabytes"], detail, at_most=300)


def write(path: Path, size: int) -> None:
    """Each game is seen ten times, and the rows of ten games are interleaved."""
    noise, first = random.Random(1), datetime(2015, 1, 1, tzinfo=UTC)
    with path.open("w") as file:
        file.write(
            "fetched_at,league,commence_time,home_team,away_team,book,market,side,point,price\n"
        )
        for day in count():
            start = first + timedelta(days=day, hours=20)
            for hours, game in product(range(10, 0, -1), range(10)):
                seen, teams = (
                    start - timedelta(hours=hours),
                    f"Harbour Gulls {game},Valley Foxes {game}",
                )
                head = f"{seen:%Y-%m-%dT%H:%M:%SZ},NBA,{start:%Y-%m-%dT%H:%M:%SZ},{teams}"
                for book, (market, sides) in product(_BOOKS, _MARKETS.items()):
                    lean = noise.randint(-5, 5) / 100
                    for side, odds in zip(sides, (1.9 + lean, 1.9 - lean), strict=True):
                        file.write(f"{head},{book},{market},{side},{odds:.2f}\n")
            if file.tell() >= size:
                return


def take(home: str, path: str) -> dict[str, float]:
    began = time.perf_counter()
    with Desk(home) as desk:
        report = desk.import_file(path)["data"]
    measured = {"seconds": time.perf_counter() - began, "megabytes": peak_megabytes()}
    return measured | {name: report[name] for name in ("prices", "events")}
