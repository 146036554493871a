"""Passing a whole snapshot at once must never hide a stale or suspect quote."""

import random

from oddsdesk.model.quotes import AWAY, HOME, Quote
from oddsdesk.model.time import HOUR, MINUTE
from oddsdesk.pricing.screening import screen

# A quote with a fault takes no part in the comparison, but has every other quote looked at.
FAULTY = Quote("broken", 0, (HOME,), (1.9,), -3.5, None, "impossible_price")


def quote(noise, source):
    chance = noise.gauss(0.5, noise.choice([0.01, 0.01, 0.06]))
    odds = round(0.95 / chance, 2), round(0.95 / (1 - chance), 2)
    line = noise.choices([-3.5, -3, 3.5, -17], [20, 8, 1, 1])[0]
    age = noise.choices([0, 2 * MINUTE, 20 * MINUTE], [30, 2, 1])[0]
    return Quote(source, 2 * HOUR - age, (HOME, AWAY), odds, line)


def test_a_snapshot_gets_the_verdicts_that_a_look_at_each_quote_gives():
    noise, seen = random.Random(1), set()
    for _ in range(2000):
        quotes = [quote(noise, f"book{n}") for n in range(noise.randint(2, 6))]
        starts_at = noise.choice([HOUR, 3 * HOUR])
        market = {"starts_at": starts_at, "sport": "americanfootball_nfl", "market_type": "spreads"}

        reasons = screen(quotes, **market).reasons

        assert reasons == screen([*quotes, FAULTY], **market).reasons[:-1]
        seen.update(reasons)
    assert seen == {None, "stale", "suspect"}
