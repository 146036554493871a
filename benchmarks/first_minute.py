"""A new desk's first minute and a later hour, against stand-ins of the venues' real size.

The stand-ins share a link of 20 Mbit/s and send no compressed body. Kalshi's allows 4 calls a
second. The hour is driven by a test clock, with the link's limit lifted.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec

from benchmarks.harness import DESK_SERVER, Figure, Session, peak_megabytes
from oddsdesk.model.time import HOUR, MINUTE, system_clock
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.context import Context
from oddsdesk.services.jobs import wait_for
from tests.support.loopback import Link
from tests.support.real_size import TURNOVER, RealKalshi, RealPolymarket

_MEGABITS = 20
_BUSIEST = 1000
_GIVE_UP_SECONDS = 240
_SEARCH_EVERY = 2 * MINUTE
_BROAD_PASSES_AN_HOUR = 1 / 12
_COMMON_WORDS = ("election", "bitcoin", "inflation", "fed")


class Venues(NamedTuple):
    servers: dict[str, RealKalshi | RealPolymarket]
    link: Link
    settings: dict[str, str]


class _Clock:
    def __init__(self) -> None:
        self.now = system_clock()

    def __call__(self) -> int:
        return self.now


def run(scratch: Path) -> Iterator[Figure]:
    clock = _Clock()
    with _venues(clock) as venues:
        yield _first_search(scratch / "command", venues)
        yield from _first_minute(scratch / "server", venues)
        yield _steady_hour(scratch / "server", venues, clock)


@contextmanager
def _venues(clock: _Clock) -> Iterator[Venues]:
    with RealKalshi(clock) as kalshi, RealPolymarket(clock) as polymarket:
        servers = {"kalshi": kalshi, "polymarket": polymarket}
        kalshi.link = polymarket.link = link = Link(_MEGABITS)
        online = {"ODDSDESK_OFFLINE": "0", "ODDSDESK_VENUES": ",".join(servers)}
        yield Venues(servers, link, kalshi.environment | polymarket.environment | online)


def _first_search(home: Path, venues: Venues) -> Figure:
    """Search for a word that both venues have only on a quiet event, which no sync brings."""
    kalshi, polymarket = (each.outlines for each in venues.servers.values())
    both = {each.number for each in kalshi.open()[:-2000]} & {e.number for e in polymarket.open()}
    quiet = min(both, key=lambda n: kalshi.all[n].volume_24h + polymarket.all[n].volume_24h)
    command = [sys.executable, "-m", "oddsdesk", "search", kalshi.all[quiet].name]
    environment = os.environ | venues.settings | {"ODDSDESK_HOME": str(home)}
    began = time.perf_counter()
    printed = subprocess.run(
        [*command, "--limit", "50", "--json"], env=environment, stdout=subprocess.PIPE, check=True
    )
    took, rows = time.perf_counter() - began, json.loads(printed.stdout)["data"]
    if {row["venue"] for row in rows} != venues.servers.keys():
        raise RuntimeError(f"the first search lacks a venue: {printed.stdout[-2000:]!r}")
    return Figure(
        "A first `oddsdesk search`, seconds", took, f"{len(rows)} rows of both venues", 10
    )


def _first_minute(home: Path, venues: Venues) -> Iterator[Figure]:
    wanted = {
        server.market_id(*at)
        for server in venues.servers.values()
        for at in server.outlines.busiest(_BUSIEST)
    }
    began, held_after, before = time.perf_counter(), float("inf"), venues.link.bytes_sent
    with Session(DESK_SERVER, home, venues.settings) as desk, closing(Context(home)) as context:
        desk.time_call("search_markets", query=_COMMON_WORDS[0])
        is_over = False
        while not is_over and time.perf_counter() - began < _GIVE_UP_SECONDS:
            time.sleep(2)
            with context.store.read() as db:
                is_over = all(db.venues.syncs()[venue].last for venue in venues.servers)
                wanted -= db.contracts.terms_of(wanted).keys()
            if not wanted:
                held_after = min(held_after, time.perf_counter() - began)
        took, memory = time.perf_counter() - began, peak_megabytes(desk.process.pid)
    first_pass = f"the first pass took {took:.0f} s and {_mb(venues.link.bytes_sent - before)}"
    detail = f"{len(wanted)} never came; {first_pass}"
    yield Figure(f"Each venue's busiest {_BUSIEST:,} markets held, seconds", held_after, detail, 60)
    yield Figure("Peak memory of the server meanwhile, MB", memory, "through a first pass", 300)


def _steady_hour(home: Path, venues: Venues, clock: _Clock) -> Figure:
    """Search every two minutes, by turns for a common word and for an event at random.

    The first hour lets the held prices grow old, and the second is counted. The broad pass that
    comes twice a day is then measured, and its share is added.
    """
    link, noise = venues.link, random.Random(7)
    link.megabits_per_second, clock.now = None, system_clock()
    names = [each.name for each in venues.servers["kalshi"].outlines.open()]
    with patch.dict(os.environ, venues.settings), closing(Context(home, clock=clock)) as context:

        def bytes_of_search(after: int, words: str) -> int:
            before, clock.now = link.bytes_sent, clock.now + after
            answer = Pipeline(context).call("search_markets", {"query": words})
            running = (context.jobs.running(f"sync of {venue}") for venue in venues.servers)
            wait_for(filter(None, running), _GIVE_UP_SECONDS)
            with context.store.read() as db:
                errors = [state.error for state in db.venues.syncs().values() if state.error]
            if errors or not answer["ok"]:
                raise RuntimeError(f"a search or a sync failed: {errors or answer}")
            return link.bytes_sent - before

        searches = HOUR // _SEARCH_EVERY
        sent = [
            bytes_of_search(_SEARCH_EVERY, noise.choice(names if n % 2 else _COMMON_WORDS))
            for n in range(2 * searches)
        ]
        with context.store.write() as db:
            for venue, state in db.venues.syncs().items():
                db.venues.save_sync(venue, msgspec.structs.replace(state, broad_at=None))
        broad = bytes_of_search(15 * MINUTE, _COMMON_WORDS[0])
    hour = sum(sent[searches:]) + broad * _BROAD_PASSES_AN_HOUR
    full = sum(server.bytes_of_open_lists() for server in venues.servers.values())
    detail = (
        f"{_mb(hour)} against {_mb(full)}, with {searches} searches, a twelfth of a broad pass of "
        f"{_mb(broad)}, and {TURNOVER:.1%} of events replaced"
    )
    return Figure("An hour's download, percent of a full pass", 100 * hour / full, detail, 3)


def _mb(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
