"""A full sync of 300,000 made-up markets from the stand-ins, and then searches and comparisons."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

from benchmarks.catalogue import fill
from benchmarks.harness import BARE_SERVER, DESK_SERVER, Figure, Session, peak_megabytes
from oddsdesk.services.context import Context
from tests.support import kalshi as k
from tests.support import polymarket as p

MARKETS = 300_000
_ROUNDS = 10
_SYNC_LIMIT_SECONDS = 1800
_SETTINGS = {
    "ODDSDESK_OFFLINE": "0",
    "ODDSDESK_VENUES": "kalshi,polymarket",
    "ODDSDESK_CATALOGUE_FULL_HOURS": "24",
}

QUERIES = [
    "will",
    "win",
    "the",
    "game",
    "price",
    "above",
    "2026",
    "vs",
    "points",
    "total",
    "over",
    "spread",
    "election",
    "bitcoin",
    "trump",
    "fed",
    "rate",
    "temperature",
    "sports",
    "crypto",
    "lakers",
    "celtics",
    "yankees",
    "dodgers",
    "chiefs",
    "arsenal",
    "ethereum",
    "solana",
    "senate",
    "inflation",
    "rain",
    "december",
    "new york",
    "los angeles",
    "real madrid",
    "atletico",
    "sao paulo",
    "bitcoin price",
    "bitcoin above 100k",
    "bitcoin $100,000",
    "ethereum up or down",
    "solana price march",
    "will bitcoin reach 150k in 2026",
    "dogecoin december 31",
    "bitcoin up",
    "price above",
    "win the game",
    "win 2026",
    "total points",
    "points over",
    "game winner",
    "who will win the championship",
    "2026 championship",
    "lakers vs celtics",
    "Lakers vs. Celtics spread",
    "yankees dodgers total",
    "chiefs eagles game",
    "will arsenal win",
    "boston miami",
    "denver game",
    "chicago points",
    "eagles spread",
    "presidential election",
    "senate election 2026",
    "house race",
    "which party wins the senate",
    "governor races",
    "mayoral elections",
    "trump say",
    "What will Trump say in March?",
    "politics 2026",
    "fed rate cut",
    "fed decision december",
    "rate cuts",
    "interest rates",
    "inflation above 3%",
    "unemployment june",
    "gdp growth",
    "highest temperature",
    "temperature new york",
    "rain london",
    "miami weather",
    "temperatures in chicago",
    "bitcion",
    "etherium price",
    "lakrs",
    "presidental election",
    "temprature london",
    "champoinship",
    "elections",
    "games",
    "prices",
    '"bitcoin" (price)',
    "U.S. election",
    "zebra",
    "bitcoin lakers",
    "fed zebra rate cut",
    "win game total points",
    "october 15",
    "economics",
]


def run(scratch: Path) -> Iterator[Figure]:
    if len(set(QUERIES)) != 100:
        raise RuntimeError(f"there are {len(set(QUERIES))} queries")
    with k.Kalshi() as kalshi, p.Polymarket() as polymarket:
        fill(kalshi, polymarket, MARKETS)
        online = kalshi.environment | polymarket.environment | _SETTINGS
        with Session(DESK_SERVER, scratch, online) as desk, Session(BARE_SERVER, scratch) as bare:
            began, meanwhile = time.perf_counter(), _search_until_synced(desk)
            took, memory = time.perf_counter() - began, peak_megabytes(desk.process.pid)
            _check_all_are_held(scratch)
            empty, searches = [], []
            for _ in range(_ROUNDS):
                empty += [bare.time_call("empty") for _ in QUERIES]
                searches += [desk.time_call("search_markets", query=query) for query in QUERIES]
            asked = [f"kalshi:{ticker}" for ticker in kalshi.markets]
            asked += [f"polymarket:{slug}" for slug in polymarket.markets]
            comparisons = _comparisons(scratch, bare, random.Random(5).sample(asked, 500))
    yield comparisons
    detail = f"{MARKETS:,} markets in {took:.0f} s"
    yield Figure("Peak memory of a server through a full sync, MB", memory, detail, at_most=300)
    detail = f"{len(meanwhile)} searches, p50 {median(meanwhile) * 1000:.0f} ms"
    yield Figure("Slowest search during that sync, seconds", max(meanwhile), detail, at_most=5)
    baseline = median(empty)
    for name, seconds, target in (
        ("p50", median(searches), 6),
        ("p95", quantiles(searches, n=20)[-1], 30),
    ):
        detail = f"{seconds * 1000:.2f} ms against {baseline * 1000:.2f} ms"
        yield Figure(
            f"search_markets {name}, times an empty tool", seconds / baseline, detail, target
        )


def _comparisons(home: Path, bare: Session, market_ids: list[str]) -> Figure:
    """Offline, so that no stand-in's time is counted."""
    with Session(DESK_SERVER, home) as desk:
        calls, empties = [], []
        for at in range(0, len(market_ids), 100):
            batch = market_ids[at : at + 100]
            empties += [bare.time_call("empty") for _ in batch]
            calls += [desk.time_call("compare_venues", market_id=each) for each in batch]
    empty, compared = median(empties), median(calls)
    detail = f"{compared * 1000:.2f} ms against {empty * 1000:.2f} ms"
    return Figure("compare_venues p50, times an empty tool", compared / empty, detail, 50)


def _search_until_synced(desk: Session) -> list[float]:
    waits: list[float] = []
    while len(waits) < _SYNC_LIMIT_SECONDS:
        began, arguments = time.perf_counter(), {"query": QUERIES[len(waits) % len(QUERIES)]}
        answer = desk.request("tools/call", name="search_markets", arguments=arguments)
        waits.append(time.perf_counter() - began)
        if answer["structuredContent"]["meta"]["complete"]:
            return waits
        time.sleep(1)
    raise RuntimeError("the sync did not end")


def _check_all_are_held(home: Path) -> None:
    with closing(Context(home)) as context, context.store.read() as db:
        if (held := sum(db.contracts.counts().values())) != MARKETS:
            raise RuntimeError(f"{held:,} markets were stored")
