"""Ten thousand bets in Pikkit's layout, on a thousand made-up games with closes and scores."""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import (
    BARE_SERVER,
    DESK_SERVER,
    Figure,
    Session,
    in_fresh_process,
    peak_megabytes,
)
from oddsdesk import Desk
from oddsdesk.model.time import HOUR, parse_instant, rfc3339, to_datetime

GAMES, BETS_A_GAME, BOOKS = 1000, 10, 8
_TOWNS = [
    f"{a}{b}"
    for a in ("Har", "Val", "Moor", "Quay")
    for b in ("ton", "by", "wick", "ford", "dale", "mouth", "field", "ham")
]
_FIRST = parse_instant("2024-01-01T18:00:00Z")


def run(scratch: Path) -> Iterator[Figure]:
    home = scratch / "home"
    _write(scratch)
    with Desk(home) as desk:
        desk.import_file(scratch / "odds.csv")
    seconds, megabytes, summary = in_fresh_process(__name__, "import_and_grade", scratch)
    with Session(BARE_SERVER, home) as bare, Session(DESK_SERVER, home) as desk:
        first = desk.time_call("get_bets")
        pairs = [
            (median(bare.time_call("empty") for _ in range(100)), desk.time_call("get_bets"))
            for _ in range(15)
        ]
    empty, again = map(median, zip(*pairs, strict=True))
    detail = (
        f"{seconds:.1f} s; {summary['count'] - summary['open']:,} graded, {summary['clv_count']:,} "
        "with CLV"
    )
    yield Figure("Import and grade, in empty calls", seconds / empty, detail, at_most=10_000)
    yield Figure("Peak memory, MB", megabytes, "a fresh process", at_most=200)
    detail = (
        f"{again * 1000:.0f} ms against {empty * 1000:.2f} ms; a new server's first takes "
        f"{first:.1f} s"
    )
    yield Figure("The summary, in empty calls", again / empty, detail, at_most=100)


def import_and_grade(scratch: str) -> tuple[float, float, object]:
    with Desk(Path(scratch) / "home") as desk:
        desk.call("list_sports")
        began = time.perf_counter()
        desk.import_file(Path(scratch) / "bets.csv")
        summary = desk.call("get_bets")["meta"]["summary"]
        return time.perf_counter() - began, peak_megabytes(), summary


def _write(scratch: Path) -> None:
    noise = random.Random(1)
    odds = [
        "sport,home,away,starts_at,home_score,away_score,source,market_type,outcome,line,odds,observed_at"
    ]
    bets = ["bet_id,sportsbook,status,odds,amount,profit,time_placed,time_settled,bet_info,leagues"]
    for number in range(GAMES):
        home, away = (f"{town} {town[:3]}ers" for town in noise.sample(_TOWNS, 2))
        start, spread, total = (
            _FIRST + number * 6 * HOUR,
            noise.randrange(-7, 7) + 0.5,
            noise.randrange(38, 50) + 0.5,
        )
        game = f"NFL,{home},{away},{rfc3339(start)},{noise.randrange(40)},{noise.randrange(40)}"
        winner = 1 / (0.52 - spread / 33), 1 / (0.52 + spread / 33)
        prices = [
            f"h2h,home,,{winner[0]:.2f}",
            f"h2h,away,,{winner[1]:.2f}",
            f"spreads,home,{spread},1.91",
            f"spreads,away,{-spread},1.91",
            f"totals,over,{total},1.91",
            f"totals,under,{total},1.91",
        ]
        odds += (
            f"{game},book{book},{it},{rfc3339(start - HOUR // 10)}"
            for book in range(BOOKS)
            for it in prices
        )
        for each in range(BETS_A_GAME):
            moved = noise.choice((0, 0, -1, 1, 0.5))
            texts = (
                f"{home} Moneyline",
                f"{away} {moved - spread:+g} Spread",
                f"Over {total + moved:g} Total Points",
            )
            placed = f"{to_datetime(start - HOUR - each * 60_000):%m/%d/%Y %H:%M:%S} GMT"
            bets.append(
                f"{number}-{each},FanDuel,PLACED,1.95,25,,{placed},,{noise.choice(texts)} "
                f"{away} @ {home},NFL"
            )
    (scratch / "odds.csv").write_text("\n".join(odds))
    (scratch / "bets.csv").write_text("\n".join(bets))
