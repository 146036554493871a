"""`find_edges` over stdio on a real slate of 69 college football games, with all its markets.

Each timed scan is the first of its slate in its server, which has warmed up on another sport. So
no fitted curve, de-vigged price or answer of that slate is in memory.
"""

import gzip
import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.harness import BARE_SERVER, DESK_SERVER, Figure, Session, peak_megabytes
from benchmarks.real_lines import COLLEGE, COLLEGE_SLATE, NFL, NFL_WEEK, SPORTSBOOKS
from oddsdesk import Desk

ROUNDS = 7
_FILES = SPORTSBOOKS / "the_odds_api"

Game = dict[str, Any]


class Timings(NamedTuple):
    empty: float
    scan: float
    later_page: float
    games: int
    megabytes: float


def run(scratch: Path) -> Iterator[Figure]:
    games = json.loads(gzip.decompress((_FILES / COLLEGE_SLATE).read_bytes()))
    seen = max(book["last_update"] for game in games for book in game["bookmakers"])
    noise = random.Random(1)
    tenfold = games + [_copy(game, number, noise) for number in range(1, 10) for game in games]
    homes = [fill(scratch / name, its, seen) for name, its in (("one", games), ("ten", tenfold))]
    with Session(BARE_SERVER, scratch) as bare:
        rounds = [[_time(bare, home, seen) for home in homes] for _ in range(ROUNDS)]
    one, ten = (Timings(*map(median, zip(*its, strict=True))) for its in zip(*rounds, strict=True))
    detail = f"{one.games} games, {one.scan * 1000:.0f} ms against {one.empty * 1000:.2f} ms"
    yield Figure("find_edges, times an empty tool", one.scan / one.empty, detail, at_most=100)
    detail = f"{ten.games} games, {ten.scan * 1000:.0f} ms"
    yield Figure("Ten times the games, times as long", ten.scan / one.scan, detail, at_most=11)
    detail = f"{ten.later_page * 1000:.1f} ms with {ten.games} games"
    yield Figure("A later page, as a share of its scan", ten.later_page / ten.scan, detail, 0.1)
    yield Figure("Peak memory of the server, MB", ten.megabytes, f"{ten.games} games", at_most=200)


def fill(home: Path, games: list[Game], seen: str) -> Path:
    """Store the slate, and one snapshot of the NFL week for warming up."""
    series = home.with_suffix(".jsonl")
    series.write_text(json.dumps({"captured_at": seen, "response": games}) + "\n")
    with series.open("a") as file:
        print(json.dumps(_nfl_snapshot()), file=file)
    with Desk(home) as desk:
        if not desk.import_file(series)["ok"]:
            raise RuntimeError("the slate was not imported")
    return home


def _time(bare: Session, home: Path, seen: str) -> Timings:
    slate = {"sport": COLLEGE, "as_of": seen, "include_started": True, "limit": 2}
    with Session(DESK_SERVER, home) as desk:
        for _ in range(3):
            desk.time_call("find_edges", sport=NFL, as_of=_nfl_snapshot()["captured_at"])
        empty = median(bare.time_call("empty") for _ in range(200))
        scan = desk.time_call("find_edges", **slate)
        first = desk.request("tools/call", name="find_edges", arguments=slate)["structuredContent"]
        later = desk.time_call("find_edges", **slate, cursor=first["page"]["next_cursor"])
        games = first["meta"]["events_searched"]
        return Timings(empty, scan, later, games, peak_megabytes(desk.process.pid))


def _nfl_snapshot() -> dict[str, Any]:
    with gzip.open(_FILES / NFL_WEEK) as file:
        return json.loads(file.readline())


def _copy(game: Game, number: int, noise: random.Random) -> Game:
    """Return the game on the same day between other teams, at prices that no cache has seen."""
    text = json.dumps(game)
    for side in ("home_team", "away_team"):
        text = text.replace(json.dumps(game[side]), json.dumps(f"Copy{number} {game[side]}"))
    copy = json.loads(text)
    starts = datetime.fromisoformat(game["commence_time"]) + timedelta(minutes=number)
    for market in (market for book in copy["bookmakers"] for market in book["markets"]):
        for outcome in market["outcomes"]:
            outcome["price"] = _nudged(outcome["price"], noise)
    return copy | {"id": f"{game['id']}-{number}", "commence_time": starts.isoformat()}


def _nudged(price: float, noise: random.Random) -> float:
    is_american = abs(price) >= 100 and isinstance(price, int)
    if is_american:
        return price + noise.randrange(3) * (1 if price > 0 else -1)
    return round(1 + (price - 1) * noise.uniform(0.99, 1.01), 3)
