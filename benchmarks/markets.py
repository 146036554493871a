"""A full sync of 300,000 made-up markets from the stand-ins, and then searches and comparisons."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, product
from pathlib import Path
from statistics import median, quantiles

from benchmarks.harness import BARE_SERVER, DESK_SERVER, Figure, Session, peak_megabytes
from oddsdesk.model.names import as_key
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
_FAR_OFF = "2099-01-01T00:00:00Z"
_RULES = "Made up. The market resolves by the named source, as it stands at the close. " * 10

# A topic's share of the events, its questions, and what it asks them about.
_TOPICS = {
    "Sports": (
        45,
        "Will {a} win the game against {b}?|{a} vs {b}: total points over {n}|"
        "{a} vs {b}: spread|Will {a} win the 2026 championship?|{name} scores {n} points for {a}",
        "Lakers,Celtics,Yankees,Dodgers,Chiefs,Eagles,Arsenal,Real Madrid,New York,Los Angeles,"
        "Boston,Chicago,Atlético,São Paulo,Miami,Denver",
    ),
    "Crypto": (
        25,
        "{a} price above ${n},000 on {month} {day}?|{a} up or down on {month} {day}?|"
        "Will {a} reach ${n},000 in 2026?",
        "Bitcoin,Ethereum,Solana,Dogecoin",
    ),
    "Politics": (
        12,
        "Will {name} win the {a} election in 2026?|Will Trump say {name} in {month}?|"
        "Which party wins the {a} race?",
        "Senate,House,presidential,governor,mayoral",
    ),
    "Weather": (
        10,
        "Highest temperature in {a} on {month} {day}?|Rain in {a} in {month}?",
        "New York,Chicago,Miami,London,Denver",
    ),
    "Economics": (
        8,
        "Will {a} be above {day}% in {month}?|Fed decision in {month}: rate cut?",
        "inflation,unemployment,GDP growth,the interest rate",
    ),
}
_MONTHS = "January February March April May June July August September October November December"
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
        _fill(kalshi, polymarket)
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
        ("p50", median(searches), 10),
        ("p95", quantiles(searches, n=20)[-1], 60),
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


def _fill(kalshi: k.Kalshi, polymarket: p.Polymarket) -> None:
    """Half at each venue, ten an event. Names follow Zipf's law, and a third never traded."""
    noise = random.Random(4)
    syllables = [a + b for a, b in product("bdgklmnprstvz", "aeiou")]
    names = ["".join(noise.choices(syllables, k=4)).title() for _ in range(40_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
    shares = [share for share, _, _ in _TOPICS.values()]
    for number in range(MARKETS // 10):
        (topic,) = noise.choices(list(_TOPICS), shares)
        _, questions, subjects = _TOPICS[topic]
        a, b = noise.sample(subjects.split(","), 2)
        name, *labels = noise.choices(names, cum_weights=zipf, k=11)
        blanks = {"n": noise.randint(1, 200), "day": noise.randint(1, 31), "name": name}
        title = noise.choice(questions.split("|")).format(
            a=a, b=b, month=noise.choice(_MONTHS.split()), **blanks
        )
        volumes = [
            0 if noise.random() < 1 / 3 else round(noise.lognormvariate(7, 3)) for _ in labels
        ]
        rows = enumerate(zip(labels, volumes, strict=True))
        if number % 2:
            ticker, fixed = (
                f"KX{topic.upper()}{number % 400}-{number}",
                {"rules_primary": _RULES, "close_time": _FAR_OFF},
            )
            markets = (
                k.market(f"{ticker}-{n}", label, volume=v, **fixed) for n, (label, v) in rows
            )
            kalshi.add(k.event(ticker, title), *markets)
            kalshi.series[ticker.partition("-")[0]] |= {
                "category": topic,
                "title": topic,
                "tags": [],
            }
        else:
            slug, fixed = (
                f"{as_key(title).replace('_', '-')}-{number}",
                {"description": _RULES, "endDate": _FAR_OFF},
            )
            markets = (
                p.market(
                    f"{slug}-{n}", f"{label}: {title}", groupItemTitle=label, volumeNum=v, **fixed
                )
                for n, (label, v) in rows
            )
            polymarket.add(p.event(slug, title, [topic]), *markets)
