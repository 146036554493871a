"""Prices across lines, against books and scores that were not used to fit the models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks import real_lines
from benchmarks.harness import Figure, seconds_of
from benchmarks.real_lines import RealGame, held_out
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER
from oddsdesk.pricing.curves import (
    GameCurves,
    JointPrice,
    LineBet,
    LinePrice,
    LineQuote,
    joint_price,
)
from oddsdesk.pricing.curves.parameters import checked_model

TARGET_POINTS = 0.85
MOST_STANDARD_ERRORS = 3
"""For the worst of some dozens of rates, each of which is off by one standard error by chance."""


class PriceMiss(NamedTuple):
    """How far a derived price is from the quoted one, in points of probability."""

    distance: float
    modelled: float
    ignoring_the_line: float


class Tally:
    """Predicted and observed counts of one event."""

    def __init__(self) -> None:
        self.games, self.predicted, self.observed, self.variance = 0, 0.0, 0, 0.0

    def add(self, probability: float, happened: bool) -> None:
        self.games += 1
        self.predicted += probability
        self.observed += happened
        self.variance += probability * (1 - probability)

    @property
    def standard_errors(self) -> float:
        return abs(self.observed - self.predicted) / sqrt(self.variance)

    def __str__(self) -> str:
        predicted, observed = self.predicted / self.games, self.observed / self.games
        return f"{predicted:.1%} predicted and {observed:.1%} seen in {self.games:,}"


def run(_scratch: Path) -> Iterator[Figure]:
    if real_lines.SPORTSBOOKS.is_dir():
        yield from against_books()
        yield from against_scores()
        yield from speed()


def against_books() -> Iterator[Figure]:
    def games(*names: str) -> list[RealGame]:
        return held_out(game for name in names for game in real_lines.snapshots(name))

    baseball = games(real_lines.MLB_DAY, real_lines.MLB_EUROPE)
    ladders = held_out(real_lines.baseball_ladders())
    checks = {
        "NFL spreads": from_other_lines(games(real_lines.NFL_WEEK), SPREADS),
        "NFL spreads, with the games that the method was chosen on": from_other_lines(
            real_lines.snapshots(real_lines.NFL_WEEK), SPREADS
        ),
        "College spreads": from_other_lines(games(real_lines.COLLEGE_SLATE), SPREADS),
        "MLB run lines": from_other_lines(baseball, SPREADS),
        "MLB totals": from_other_lines(baseball, TOTALS),
        "MLB run line ladders": from_main_lines(ladders, SPREADS),
        "MLB total ladders": from_main_lines(ladders, TOTALS),
        "World Cup totals": from_other_lines(games(real_lines.WORLD_CUP), TOTALS),
        "Soccer handicaps, Pinnacle": handicaps(held_out(real_lines.soccer_seasons("pinnacle"))),
        "Soccer handicaps, Bet365": handicaps(held_out(real_lines.soccer_seasons("bet365"))),
    }
    for name, found in checks.items():
        misses = [miss for miss in found if miss]
        furthest = max(miss.distance for miss in misses)
        at_furthest = [miss.modelled for miss in misses if miss.distance == furthest]
        detail = (
            f"{len(misses):,} priced and {len(found) - len(misses):,} refused; "
            f"{fmean(at_furthest):.2f} on the {len(at_furthest):,} at a distance of {furthest:g}; "
            f"ignoring the line, {fmean(miss.ignoring_the_line for miss in misses):.2f}"
        )
        error = fmean(miss.modelled for miss in misses)
        yield Figure(f"{name}, mean error in points", error, detail, at_most=TARGET_POINTS)


def from_other_lines(games: Iterable[RealGame], market_type: str) -> list[PriceMiss | None]:
    """Price each line from the books on the other lines, and the winner market."""
    return [
        _miss(game, market_type, hidden, [quote for quote in quotes if quote != hidden])
        for game in games
        if len(quotes := getattr(game, market_type)) > 1
        for hidden in quotes
    ]


def from_main_lines(games: Iterable[RealGame], market_type: str) -> list[PriceMiss | None]:
    """Price a ladder's rungs from those that books deal: the most even total, or 1.5 runs."""
    misses = []
    for game in games:
        rungs = getattr(game, market_type)
        main = [rung for rung in rungs if abs(rung.line) == 1.5]
        if market_type == TOTALS:
            main = [min(rungs, key=lambda rung: abs(rung.probability - 0.5))]
        misses += [_miss(game, market_type, rung, main) for rung in rungs if rung not in main]
    return misses


def handicaps(games: Iterable[RealGame]) -> list[PriceMiss | None]:
    """Price a book's handicap from its own three-way market and total."""
    misses = []
    for game in games:
        (hidden,), winner = game.spreads, game.winner
        halves = [LineQuote(-0.5, winner.home), LineQuote(0.5, 1 - winner.away)]
        price = _fit(game._replace(spreads=())).price(LineBet(SPREADS, HOME, hidden.line))
        misses.append(_compared(price, hidden, halves) if isinstance(price, LinePrice) else None)
    return misses


def against_scores() -> Iterator[Figure]:
    nfl, soccer = (
        held_out(real_lines.nfl_seasons()),
        held_out(real_lines.soccer_seasons("pinnacle")),
    )
    checks = {
        "NFL spread": line_tallies(nfl, SPREADS, step=0.5),
        "NFL total": line_tallies(nfl, TOTALS, step=0.5),
        "Soccer handicap": line_tallies(soccer, SPREADS, step=0.25),
        "Soccer total": line_tallies(soccer, TOTALS, step=0.25),
    }
    for name, (covers, pushes) in checks.items():
        yield _calibration(f"{name} covers", covers)
        yield _calibration(f"{name} pushes", pushes)
    yield _calibration("Soccer result with total", joint_tallies(soccer))


def line_tallies(
    games: Iterable[RealGame], market_type: str, *, step: float
) -> tuple[dict[str, Tally], dict[str, Tally]]:
    """Tally the favourite's or the over's wins by distance from the close, and pushes by score."""
    covers, pushes = defaultdict(Tally), defaultdict(Tally)
    for game in games:
        curves, (close,), (home, away) = _fit(game), getattr(game, market_type), game.score
        outcome = OVER if market_type == TOTALS else HOME if close.line <= 0 else AWAY
        score = home + away if market_type == TOTALS else home - away
        steps = int(checked_model(game.sport, LineBet(market_type, outcome).kind).distance / step)
        for offset in (step * count for count in range(-steps, steps + 1)):
            bet = LineBet(
                market_type, outcome, close.line + (-offset if outcome == AWAY else offset)
            )
            if isinstance(price := curves.price(bet), LinePrice) and price.results:
                result = bet.result(score)
                covers[f"{offset:+g} from the close"].add(price.results.win, result == "win")
                if bet.line % 1 == 0:
                    pushes[f"on {abs(bet.line):g}"].add(price.results.push, result == "push")
    return covers, pushes


def joint_tallies(games: Iterable[RealGame]) -> dict[str, Tally]:
    tallies = defaultdict(Tally)
    for game in games:
        curves, (home, away) = _fit(game), game.score
        for side in (HOME, DRAW, AWAY):
            for total in (OVER, UNDER):
                legs = LineBet(H2H, side, three_way=True), LineBet(TOTALS, total, 2.5)
                if isinstance(price := joint_price(curves, legs), JointPrice):
                    won = legs[0].result(home - away) == legs[1].result(home + away) == "win"
                    tallies[f"{side} and {total} 2.5"].add(price.all_win, won)
    return tallies


def speed() -> Iterator[Figure]:
    slates = {
        "college": real_lines.snapshots(real_lines.COLLEGE_SLATE),
        "NFL": real_lines.snapshots(real_lines.NFL_WEEK)[::10],
        "soccer": real_lines.soccer_seasons("pinnacle")[::10],
    }
    for name, games in slates.items():

        def fit_all(games: Sequence[RealGame] = games) -> list[object]:
            return [(curves.spreads, curves.totals) for curves in map(_fit, games)]

        best = min(seconds_of(fit_all) for _ in range(7))
        detail = f"{len(games)} games, none cached; best of seven"
        each = 1000 * best / len(games)
        yield Figure(f"Fitting both curves of a {name} game, ms", each, detail, at_most=0.3)


def _fit(game: RealGame) -> GameCurves:
    return GameCurves(
        sport=game.sport,
        spreads=game.spreads,
        totals=game.totals,
        winner=game.winner,
        in_play=False,
    )


def _miss(
    game: RealGame, market_type: str, hidden: LineQuote, known: Sequence[LineQuote]
) -> PriceMiss | None:
    bet = LineBet(market_type, HOME if market_type == SPREADS else OVER, hidden.line)
    price = _fit(game._replace(**{market_type: known})).price(bet)
    return _compared(price, hidden, known) if isinstance(price, LinePrice) else None


def _compared(price: LinePrice, hidden: LineQuote, known: Sequence[LineQuote]) -> PriceMiss:
    nearest = min(known, key=lambda quote: abs(quote.line - hidden.line))
    return PriceMiss(
        distance=abs(nearest.line - hidden.line),
        modelled=100 * abs(price.probability - hidden.probability),
        ignoring_the_line=100 * abs(nearest.probability - hidden.probability),
    )


def _calibration(name: str, tallies: dict[str, Tally]) -> Figure:
    """Report the worst rate among those with enough expected cases for a normal approximation."""
    usable = {label: tally for label, tally in tallies.items() if tally.variance >= 5}
    label, worst = max(usable.items(), key=lambda item: item[1].standard_errors)
    gap = sum(abs(tally.observed - tally.predicted) for tally in usable.values())
    gap *= 100 / sum(tally.games for tally in usable.values())
    detail = f"{label}: {worst}; mean gap {gap:.2f} points over {len(usable)} rates"
    name = f"{name}, worst rate in standard errors"
    return Figure(name, worst.standard_errors, detail, at_most=MOST_STANDARD_ERRORS)
