"""A made-up catalogue of any size, for the stand-ins of Kalshi and Polymarket."""

import random
from itertools import accumulate, product

from oddsdesk.model.names import as_key
from tests.support import kalshi as k
from tests.support import polymarket as p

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


def fill(kalshi: k.Kalshi, polymarket: p.Polymarket, count: int) -> None:
    """Half at each venue, ten an event. Names follow Zipf's law, and a third never traded.

    One event in ten asks what the one before it asks at the other venue.
    """
    noise = random.Random(4)
    syllables = [a + b for a, b in product("bdgklmnprstvz", "aeiou")]
    names = ["".join(noise.choices(syllables, k=4)).title() for _ in range(40_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
    shares = [share for share, _, _ in _TOPICS.values()]
    for number in range(count // 10):
        if number % 10 != 9:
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
