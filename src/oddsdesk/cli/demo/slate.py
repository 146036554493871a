"""Makes up a league's games, priced by made-up books around a view of each that drifts."""

import random
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

from oddsdesk.model.time import HOUR, MINUTE, Instant, rfc3339


class PriceRow(NamedTuple):
    """A row of a table in the standard layout."""

    sport: str
    home: str
    away: str
    starts_at: str
    source: str
    market_type: str
    outcome: str
    line: str
    odds: str
    observed_at: str
    subject: str


class DemoGame(NamedTuple):
    home: str
    away: str
    hours_to_start: int
    opening_margin: float
    """By how many points the home side is first expected to win."""
    drift: float
    total: float
    news: float = 0
    """By how many points news of the last hour changes the margin."""
    total_dispute: float = 0
    """How far below and above the others' total two of the books hang theirs."""
    players: tuple[tuple[str, float], ...] = ()
    """Each player with a market, and the points expected of them."""


GAMES = (
    DemoGame(
        "Harbour City Gulls",
        "Ridgeway Foxes",
        5,
        2.0,
        1.3,
        221.5,
        players=(("Gulls Guard", 24.5), ("Foxes Centre", 17.5)),
    ),
    DemoGame("Saltmarsh Herons", "Copperfield Miners", 29, -4.0, -0.5, 214.5),
    DemoGame("Ridgeway Foxes", "Saltmarsh Herons", -20, 1.0, 2.0, 218.5),
    DemoGame("Eastgate Otters", "Millbrook Stags", 6, 5.5, 0.1, 228.5, news=-1.5),
    DemoGame("Kingsferry Pilots", "Ashdown Badgers", 7, -1.5, 0.2, 209.5, total_dispute=1),
)
_SHARP, _NORTH, _SOUTH, _EAST = "demo_sharp", "demo_north", "demo_south", "demo_east"
_SLOW, _SILENT = "demo_slow", "demo_silent"
_CUTS = {_SHARP: 0.025, _NORTH: 0.045, _SOUTH: 0.05, _EAST: 0.06, _SLOW: 0.04, _SILENT: 0.05}
_HEARS_NEWS = {_SHARP: 40, _NORTH: 25, _SOUTH: 25, _EAST: 10}
"""How many minutes before the last look each book moves. The others never do."""
_DISPUTES = {_SOUTH: 1, _SLOW: -1}
_LADDERS = {_SHARP: range(-2, 3), _NORTH: range(-2, 3)}
_MARGIN, _TOTAL, _PLAYER = NormalDist(0, 12), NormalDist(0, 16), NormalDist(0, 7)
_HOURS = 12


class _Bet(NamedTuple):
    """A two-way market. The line and the chance are the home side's or the over's."""

    market_type: str
    line: float | None
    chance: float
    subject: str = ""


def start_of(game: DemoGame, now: Instant) -> Instant:
    return now - now % HOUR + game.hours_to_start * HOUR


def price_rows(now: Instant) -> Iterator[PriceRow]:
    """Yield every book's prices for the last twelve hours of each game."""
    margin_noise, other_noise = random.Random(7), random.Random(8)
    for game in GAMES:
        starts_at = start_of(game, now)
        last_look = min(now - now % MINUTE, starts_at - 2 * MINUTE)
        looks = {60 * hours for hours in range(_HOURS + 1)}
        for ago in sorted(looks.union(_HEARS_NEWS.values() if game.news else ()), reverse=True):
            seen = last_look - ago * MINUTE
            for book, margin in _margins(game, ago, margin_noise).items():
                for bet in (*_sides(margin), *_totals(game, book, ago, other_noise)):
                    yield from _rows(game, starts_at, seen, book, bet)


def _margins(game: DemoGame, minutes_ago: int, noise: random.Random) -> dict[str, float]:
    """Return the margin that each book expects. One has stopped quoting, and one never moves."""
    expected = game.opening_margin + game.drift * (1 - minutes_ago / 60 / _HOURS)
    margins = {
        book: expected + noise.gauss(0, 0.15) + game.news * (minutes_ago <= hears)
        for book, hears in _HEARS_NEWS.items()
    }
    margins[_SLOW] = game.opening_margin - game.drift
    return margins | ({_SILENT: expected} if minutes_ago > 60 else {})


def _sides(margin: float) -> Iterator[_Bet]:
    handicap = -round(margin * 2) / 2
    yield _Bet("h2h", None, _MARGIN.cdf(margin))
    yield _Bet("spreads", handicap, _MARGIN.cdf(margin + handicap))


def _totals(game: DemoGame, book: str, minutes_ago: int, noise: random.Random) -> Iterator[_Bet]:
    """Yield the total. Its ladder and the players' markets go up in the last two hours."""
    line = game.total + game.total_dispute * _DISPUTES.get(book, 0)
    yield _Bet("totals", line, _TOTAL.cdf(noise.gauss(0, 0.2)))
    if minutes_ago <= 120:
        for step in filter(None, _LADDERS.get(book, ())):
            yield _Bet("alternate_totals", line + step, _TOTAL.cdf(-step))
        for player, points in game.players:
            yield _Bet("player_points", points, _PLAYER.cdf(noise.gauss(0, 0.2)), player)


def _rows(
    game: DemoGame, starts_at: Instant, seen: Instant, book: str, bet: _Bet
) -> Iterator[PriceRow]:
    is_on_a_side = bet.market_type in ("h2h", "spreads")
    outcomes = ("home", "away") if is_on_a_side else ("over", "under")
    lines = bet.line, bet.line and (-bet.line if is_on_a_side else bet.line)
    for outcome, line, chance in zip(outcomes, lines, (bet.chance, 1 - bet.chance), strict=True):
        yield PriceRow(
            sport="Demo League",
            home=game.home,
            away=game.away,
            starts_at=rfc3339(starts_at),
            source=book,
            market_type=bet.market_type,
            outcome=outcome,
            line="" if line is None else str(line),
            odds=f"{1 / chance / (1 + _CUTS[book]):.2f}",
            observed_at=rfc3339(seen),
            subject=bet.subject,
        )
