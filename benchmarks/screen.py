"""The odds screen of a real slate of 69 college football games, against its `find_edges`.

Both are asked over HTTP. Each is the first of its slate in its server, which has warmed up on
another sport, so neither uses what the other computed. The slate's games are still to come.
"""

import gzip
import json
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import Figure, in_fresh_process, seconds_of
from benchmarks.real_lines import COLLEGE, COLLEGE_SLATE, NFL, NFL_WEEK, SPORTSBOOKS
from oddsdesk import Desk
from oddsdesk.model.time import parse_instant
from oddsdesk.services.context import Context
from tests.support.pages import log_in
from tests.support.served import serving

ROUNDS = 5
_MARKET_TYPES = ("h2h", "spreads", "totals")
_FILES = SPORTSBOOKS / "the_odds_api"


def run(scratch: Path) -> Iterator[Figure]:
    slate = gzip.decompress((_FILES / COLLEGE_SLATE).read_bytes())
    games = json.loads(slate)
    seen = max(book["last_update"] for game in games for book in game["bookmakers"])
    home, saved = scratch / "home", scratch / "slate.jsonl"
    others = _warm_up(seen, games[0]["commence_time"])
    saved.write_text(json.dumps({"captured_at": seen, "response": games + others}) + "\n")
    with Desk(home) as desk:
        desk.call("set_profile", odds_format="american", timezone="America/New_York")
        if not desk.import_file(saved)["ok"]:
            raise RuntimeError("the slate was not imported")
    asked = ("find_edges", *_MARKET_TYPES)
    rounds = [
        [in_fresh_process(__name__, "first_seconds", home, seen, each) for each in asked]
        for _ in range(ROUNDS)
    ]
    scan, *screens = map(median, zip(*rounds, strict=True))
    for market_type, screen in zip(_MARKET_TYPES, screens, strict=True):
        detail = f"{len(games)} games, {screen * 1000:.0f} ms against {scan * 1000:.0f} ms"
        name = f"The screen of {market_type}, times find_edges"
        yield Figure(name, screen / scan, detail, at_most=3)


def first_seconds(home: str, seen: str, asked: str) -> float:
    """Return how long a new server takes over the scan, or over the screen of one market type."""
    now = parse_instant(seen)
    with closing(Context(Path(home), lambda: now)) as context, serving(context) as served:
        log_in(served)
        key = served.key()

        def ask(sport: str) -> None:
            if asked == "find_edges":
                served.rest(key, "find_edges", sport=sport).raise_for_status()
                return
            page = served.http.get("/", params={"sport": sport, "market_type": asked})
            if 'class="price"' not in page.text:
                raise RuntimeError("the screen has no price")

        for _ in range(3):
            ask(NFL)
        return seconds_of(lambda: ask(COLLEGE))


def _warm_up(seen: str, starts: str) -> list[dict[str, Any]]:
    """Return a few real NFL games, moved to the slate's day."""
    with gzip.open(_FILES / NFL_WEEK) as file:
        games = json.dumps(json.loads(file.readline())["response"][-4:])
    games = re.sub(r'(?<="last_update": ")[^"]+', seen, games)
    return [game | {"commence_time": starts} for game in json.loads(games)]
