"""The rule for suspect quotes on real prices. `pytest -s` prints the figures in the manual.

The tolerances were chosen on baseball, college football and the soccer seasons up to 2020/21.
"""

from collections import Counter
from functools import cache
from random import Random

import pytest
from msgspec.structs import replace

from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.quotes import SIDES
from oddsdesk.model.responses import ReadOptions
from oddsdesk.model.time import parse_instant
from oddsdesk.pricing.assembly import MIN_BOOKSUM, booksum
from oddsdesk.pricing.screening import screen
from oddsdesk.pricing.suspects import implied_chances
from tests.support.paths import SPORTSBOOKS

pytestmark = [pytest.mark.private_data, pytest.mark.slow]

OPTIONS = ReadOptions(now=parse_instant("2027-01-01T00:00:00Z"))
FLAGGED = {"tuning": {("pre_game", "0405_E1.csv", "totals"): 32}, "held_out": {}}


def sightings_of(part):
    """Yield each snapshot's file, phase and quotes, and the other arguments of `screen`."""
    paths = [*SPORTSBOOKS.glob("the_odds_api/*"), *SPORTSBOOKS.glob("football_data/*.csv")]
    for path in sorted(paths):
        is_tuning = "mlb" in path.name or "ncaaf" in path.name or path.name < "21"
        if is_tuning != (part == "tuning"):
            continue
        with path.open("rb") as file:
            for reading in read_saved(file, OPTIONS):
                listings = {listing.event_id: listing for listing in reading.listings}
                for snapshot in reading.snapshots:
                    listing = listings[snapshot.event_id]
                    phase = "in_play" if snapshot.known_at > listing.starts_at else "pre_game"
                    market = {
                        "starts_at": listing.starts_at,
                        "sport": listing.sport,
                        "market_type": snapshot.market_type,
                    }
                    yield path.name, phase, snapshot.quotes, market


def errors_in(quote):
    """Yield each kind of error that could be made in a quote, and the quote with that error."""
    if quote.outcomes[0] in SIDES:
        chances = list(implied_chances(quote).values())
        lead = abs(chances[0] - chances[-1])
        size = "over 40" if lead > 0.4 else "15 to 40" if lead > 0.15 else "under 15"
        yield f"prices swapped, {size} points apart", replace(quote, odds=quote.odds[::-1])
    if quote.line and quote.outcomes[0] == "home":
        yield "teams of a spread swapped", replace(quote, odds=quote.odds[::-1], line=-quote.line)
    if quote.line:
        yield "line times ten", replace(quote, line=quote.line * 10)
    slipped = tuple(odds * 10 if odds == max(quote.odds) else odds for odds in quote.odds)
    if booksum(slipped) >= MIN_BOOKSUM:
        yield "longest price times ten", replace(quote, odds=slipped)


@cache
def measured(part):
    """Count the real quotes that are flagged, and the errors caught when one a market is put in."""
    counts, flagged, choose = Counter(), Counter(), Random(0).choice
    for name, phase, quotes, market in sightings_of(part):
        reasons = screen(quotes, **market).reasons
        usable = [quote for quote, reason in zip(quotes, reasons, strict=True) if reason is None]
        counts[phase, "quotes"] += len(usable) + reasons.count("suspect")
        flagged += Counter({(phase, name, market["market_type"]): reasons.count("suspect")})
        if not usable:
            continue
        victim = choose(usable)
        others = [quote for quote in usable if quote is not victim]
        if any((each.subject, each.line) == (victim.subject, victim.line) for each in others):
            for kind, wrong in errors_in(victim):
                counts[phase, kind] += 1
                counts[phase, kind, "caught"] += 0 in screen([wrong, *others], **market).rivals
    print(part, *sorted(counts.items()), *sorted(flagged.items()), sep="\n")
    return counts, flagged


@pytest.mark.parametrize("part", ["tuning", "held_out"])
def test_true_long_shots_and_live_moves_survive(part):
    counts, flagged = measured(part)

    assert counts["pre_game", "quotes"] > 100_000
    assert counts["in_play", "quotes"] > 1000
    assert flagged == FLAGGED[part]


@pytest.mark.parametrize("part", ["tuning", "held_out"])
@pytest.mark.parametrize(
    ("phase", "kind", "least_share"),
    [
        ("pre_game", "prices swapped, over 40 points apart", 0.999),
        ("pre_game", "prices swapped, 15 to 40 points apart", 0.97),
        ("in_play", "prices swapped, over 40 points apart", 0.9),
    ],
)
def test_swapped_sides_are_caught(part, phase, kind, least_share):
    counts, _ = measured(part)

    assert counts[phase, kind, "caught"] / counts[phase, kind] >= least_share
