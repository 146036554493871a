"""Upgrading a large home that release 0.1.0 filled, on SQLite and on PostgreSQL, with kills.

It needs the release's commit in the clone's history, and PostgreSQL's programs.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import catalogue
from benchmarks.harness import Figure
from benchmarks.serving import PRICES
from tests.compatibility.test_releases import CORRECTED, as_far_as, without
from tests.support import kalshi as k
from tests.support import polymarket as p
from tests.support.paths import ROOT
from tests.support.servers import postgresql
from tests.support.stores import DATABASE_URL
from tests.support.upgrades import checksums, columns_in, open_and_die

RELEASE, COMMIT = "0.1.0", "f90b2a4"
MARKETS = 30_000
KILLED_AFTER = (3, 12, 25, 40, 55, 120)
"""Counts of writes. The last falls in the rebuilding of the search index."""

_FILL = (
    "import json, pathlib, sys, benchmarks.serving as s; "
    f"print(json.dumps(s.fill(pathlib.Path(sys.argv[1]), {PRICES})))"
)
_ANSWER = """
import json, sys, oddsdesk
with oddsdesk.Desk(sys.argv[1], clock=lambda: int(sys.argv[2])) as desk:
    print(json.dumps([desk.call(tool, **given)["data"] for tool, given in json.load(sys.stdin)]))
"""
_GAME_TOOLS = ("get_fair_price", "get_odds", "get_opening_closing", "get_ticks")


def run(scratch: Path) -> Iterator[Figure]:
    release, home = scratch / RELEASE, scratch / "sqlite"
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(release, filter="data")
    calls = _fill(release, home)
    shutil.copytree(home, other := scratch / "postgresql")
    yield _upgraded("SQLite", release, home, f"sqlite:///{home / 'oddsdesk.db'}", {}, calls)
    with postgresql() as server:
        settings = {DATABASE_URL: (url := server.url(server.create()))}
        _python(release, "-m", "oddsdesk", "migrate", settings=settings | _in(other))
        url = url.replace("postgresql:", "postgresql+psycopg:")
        yield _upgraded("PostgreSQL", release, other, url, settings, calls)


def _fill(release: Path, home: Path) -> list[tuple[str, dict[str, str]]]:
    """Add prices and markets to the release's kept home. Returns calls that read them."""
    shutil.copytree(ROOT / "tests" / "compatibility" / RELEASE / "home", home)
    games = json.loads(_python(release, "-c", _FILL, home))
    with k.Kalshi() as kalshi, p.Polymarket() as polymarket:
        catalogue.fill(kalshi, polymarket, MARKETS)
        online = kalshi.environment | polymarket.environment | {"ODDSDESK_OFFLINE": "0"}
        _python(release, "-m", "oddsdesk", "sync", "--full", settings=online | _in(home))
    return [(tool, {"event_id": game}) for game in games[::10] for tool in _GAME_TOOLS]


def _upgraded(
    name: str, release: Path, home: Path, url: str, settings: dict[str, str], calls: list[Any]
) -> Figure:
    asking = ("-c", _ANSWER, home, round(time.time() * 1000))
    old = json.loads(_python(release, *asking, settings=settings, given=json.dumps(calls)))
    before, changed = checksums(url, columns := columns_in(url)), set()
    for writes in (*KILLED_AFTER, None):
        began = time.perf_counter()
        if open_and_die(home, writes or 0, settings) != bool(writes):
            raise RuntimeError(f"the upgrade ended before its write number {writes}")
        seconds = time.perf_counter() - began
        changed |= {table for table, _ in checksums(url, columns).items() - before.items()}
    new = json.loads(_python(ROOT, *asking, settings=settings, given=json.dumps(calls)))
    for (tool, _), was, now in zip(calls, old, new, strict=True):
        if as_far_as(kept := without(CORRECTED.get(tool, ()), was), now) != kept:
            changed.add(tool)
    detail = (
        f"{sum(rows for rows, _ in before.values()):,} rows and {len(calls)} answers after "
        f"{len(KILLED_AFTER)} kills; the last start took {seconds:.0f} s; {sorted(changed)}"
    )
    return Figure(f"Tables and tools that an upgrade changed, {name}", len(changed), detail, 0)


def _in(home: Path) -> dict[str, str]:
    return {"ODDSDESK_HOME": str(home)}


def _python(
    tree: Path, *arguments: object, settings: dict[str, str] | None = None, given: str = ""
) -> str:
    """Run Python on the source in a tree, and return what it printed."""
    environment = os.environ | {"PYTHONPATH": str(tree / "src"), "ODDSDESK_OFFLINE": "1"}
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=tree,
        env=environment | (settings or {}),
        input=given,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
