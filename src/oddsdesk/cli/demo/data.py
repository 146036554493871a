"""Fills a temporary home with the made-up data, and keeps its prices current."""

import csv
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from oddsdesk.cli.demo.briefing import add_briefing
from oddsdesk.cli.demo.folder import demo_folder
from oddsdesk.cli.demo.slate import GAMES, PriceRow, price_rows, start_of
from oddsdesk.cli.demo.tape import add_tape
from oddsdesk.model.settings import ENV_PREFIX
from oddsdesk.model.time import DAY, MINUTE, SECOND, Instant, rfc3339
from oddsdesk.services.context import Context
from oddsdesk.services.gate.approvers import Credentials, add_approver
from oddsdesk.services.ingest.files import ImportOptions, import_file
from oddsdesk.services.worker import BackgroundJob
from oddsdesk.venues.demo import LEAGUE_CODE, demos

LABEL = "Demo data: the league, teams, books, markets and prices are made up."
APPROVER, PASSPHRASE = "demo", "demo-passphrase"

_PRICES = "made-up-prices.csv"
_RENEWED_AFTER = 5 * MINUTE
_TEAMS = """\
[teams.demo_league]
"Harbour City Gulls" = ["HAR"]
"Ridgeway Foxes" = ["RID"]

[leagues.demo_league]
"""


@contextmanager
def demo_home(within: Path | None = None) -> Iterator[Path]:
    """Yield a temporary offline home, made anew each time so that its games are still to come."""
    for name in [name for name in os.environ if name.upper().startswith(ENV_PREFIX)]:
        del os.environ[name]
    with demo_folder(within) as home:
        # Made-up prices are renewed only every few minutes, so the gate takes older ones.
        settings = {"OFFLINE": "1", "HOME": str(home), "GATE_REFERENCE_SECONDS": "86400"}
        os.environ.update({ENV_PREFIX + name: value for name, value in settings.items()})
        with closing(Context(home)) as context:
            now = context.clock()
            _import_prices(context, home / _PRICES, price_rows(now))
            import_file(context, _saved_responses(home, context.clock()), ImportOptions())
            add_briefing(context, home)
            add_tape(context, home)
            codes = "".join(f'{venue} = ["{LEAGUE_CODE}"]\n' for venue in demos())
            (home / "teams.toml").write_text(_TEAMS + codes, encoding="utf-8")
            for venue, demo in demos().items():
                response = json.dumps(demo.game(start_of(GAMES[0], now)))
                _listing(home, venue).write_text(response, encoding="utf-8")
            _import_listings(context, now)
            add_approver(context, APPROVER, None, Credentials(None, str), lambda: PASSPHRASE)
        yield home


def renewal_job(context: Context) -> BackgroundJob:
    """Return the job that quotes the last prices again, since a scan leaves out old ones."""
    renewed_at = context.clock()

    def step() -> Instant:
        nonlocal renewed_at
        if (now := context.clock()) - renewed_at >= _RENEWED_AFTER:
            _import_prices(context, context.home / "made-up-renewal.csv", _repeated(context, now))
            _import_listings(context, now)
            renewed_at = now
        return renewed_at + _RENEWED_AFTER

    return BackgroundJob("demo prices", step, rest_seconds=60)


def _repeated(context: Context, now: Instant) -> list[PriceRow]:
    with (context.home / _PRICES).open(encoding="utf-8", newline="") as file:
        rows = [PriceRow(**row) for row in csv.DictReader(file)]
    last, seen = max(row.observed_at for row in rows), rfc3339(now - now % SECOND)
    return [
        row._replace(observed_at=seen)
        for row in rows
        if row.observed_at == last and row.starts_at > seen
    ]


def _import_prices(context: Context, table: Path, rows: Iterable[PriceRow]) -> None:
    if rows := list(rows):
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([PriceRow._fields, *rows])
        import_file(context, table, ImportOptions())


def _listing(home: Path, venue: str) -> Path:
    return home / f"made-up-{venue}.json"


def _import_listings(context: Context, now: Instant) -> None:
    options = ImportOptions.of({"captured_at": rfc3339(now)})
    for venue in demos():
        import_file(context, _listing(context.home, venue), options)


def _saved_responses(home: Path, now: Instant) -> Path:
    closes_at = rfc3339(now - now % DAY + 30 * DAY)
    responses = (each for demo in demos().values() for each in demo.bridge(now, closes_at))
    lines = ({"captured_at": rfc3339(now), "response": each} for each in responses)
    path = home / "made-up-markets.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path
