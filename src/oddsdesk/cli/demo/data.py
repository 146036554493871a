"""Makes up a league, priced by made-up books around a probability that drifts."""

import csv
import json
import os
import random
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

from oddsdesk.cli.demo.briefing import add_briefing
from oddsdesk.cli.demo.tape import add_tape
from oddsdesk.disk import scratch_folder
from oddsdesk.feeds.own_csv.wire import PriceRow
from oddsdesk.model.settings import ENV_PREFIX
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant, rfc3339
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approvers import Credentials, add_approver
from oddsdesk.services.ingest.files import ImportOptions, import_file
from oddsdesk.venues.demo import LEAGUE_CODE, demos

LABEL = "Demo data: the league, teams, books, markets and prices are made up."
APPROVER, PASSPHRASE = "demo", "demo-passphrase"


class DemoGame(NamedTuple):
    home: str
    away: str
    hours_to_start: int
    opening_margin: float
    """By how many points the home side is first expected to win."""
    drift: float


GAMES = (
    DemoGame("Harbour City Gulls", "Ridgeway Foxes", 5, 2.0, 1.3),
    DemoGame("Saltmarsh Herons", "Copperfield Miners", 29, -4.0, -0.5),
    DemoGame("Ridgeway Foxes", "Saltmarsh Herons", -20, 1.0, 2.0),
)
_MARGINS = {"demo_sharp": 0.025, "demo_north": 0.045, "demo_south": 0.05, "demo_east": 0.06}
_SLOW_BOOK, _SILENT_BOOK = "demo_slow", "demo_silent"
_POINTS = NormalDist(0, 12)
_LOOKS = 12
_TEAMS = """\
[teams.demo_league]
"Harbour City Gulls" = ["HAR"]
"Ridgeway Foxes" = ["RID"]

[leagues.demo_league]
"""


@contextmanager
def demo_home() -> Iterator[Path]:
    """Yield a temporary offline home, made anew each time so that its games are still to come."""
    for name in [name for name in os.environ if name.upper().startswith(ENV_PREFIX)]:
        del os.environ[name]
    with scratch_folder("oddsdesk-demo-") as home:
        # Nothing renews made-up prices, so the gate here takes them for a day.
        settings = {"OFFLINE": "1", "HOME": str(home), "GATE_REFERENCE_SECONDS": "86400"}
        os.environ.update({ENV_PREFIX + name: value for name, value in settings.items()})
        with closing(Context(home)) as context:
            now = context.clock()
            table = home / "made-up-prices.csv"
            with table.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([PriceRow._fields, *_rows(now)])
            import_file(context, table, ImportOptions())
            import_file(context, _saved_responses(home, context.clock()), ImportOptions())
            add_briefing(context, home)
            add_tape(context, home)
            codes = "".join(f'{venue} = ["{LEAGUE_CODE}"]\n' for venue in demos())
            (home / "teams.toml").write_text(_TEAMS + codes, encoding="utf-8")
            for venue, demo in demos().items():
                name, response = f"made-up-{venue}.json", demo.game(_start(GAMES[0], now))
                (home / name).write_text(json.dumps(response), encoding="utf-8")
                import_file(context, home / name, ImportOptions.of({"captured_at": rfc3339(now)}))
            add_approver(context, APPROVER, None, Credentials(None, str), lambda: PASSPHRASE)
        yield home


def _saved_responses(home: Path, now: Instant) -> Path:
    closes_at = rfc3339(now - now % DAY + 30 * DAY)
    responses = (each for demo in demos().values() for each in demo.bridge(now, closes_at))
    lines = ({"captured_at": rfc3339(now), "response": each} for each in responses)
    path = home / "made-up-markets.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def _rows(now: Instant) -> Iterator[PriceRow]:
    noise = random.Random(7)
    this_minute = now - now % MINUTE
    for game in GAMES:
        starts_at = _start(game, now)
        last_look = min(this_minute, starts_at - 2 * MINUTE)
        for look in range(_LOOKS + 1):
            expected = game.opening_margin + game.drift * look / _LOOKS
            views = {book: (expected + noise.gauss(0, 0.15), cut) for book, cut in _MARGINS.items()}
            views[_SLOW_BOOK] = (game.opening_margin - game.drift, 0.04)
            if look < _LOOKS - 1:
                views[_SILENT_BOOK] = (expected, 0.05)
            seen = rfc3339(last_look - (_LOOKS - look) * HOUR)
            for book, (margin, cut) in views.items():
                for market_type, outcome, line, chance in _chances(margin):
                    yield PriceRow(
                        sport="Demo League",
                        home=game.home,
                        away=game.away,
                        starts_at=rfc3339(starts_at),
                        source=book,
                        market_type=market_type,
                        outcome=outcome,
                        line=line,
                        odds=f"{1 / chance / (1 + cut):.2f}",
                        observed_at=seen,
                        subject="",
                    )


def _start(game: DemoGame, now: Instant) -> Instant:
    return now - now % HOUR + game.hours_to_start * HOUR


def _chances(margin: float) -> Iterator[tuple[str, str, str, float]]:
    handicap = -round(margin * 2) / 2
    wins, covers = _POINTS.cdf(margin), _POINTS.cdf(margin + handicap)
    yield "h2h", "home", "", wins
    yield "h2h", "away", "", 1 - wins
    yield "spreads", "home", str(handicap), covers
    yield "spreads", "away", str(-handicap), 1 - covers
