"""Finds quotes that are grossly at odds with the others, as swapped sides or a typing slip are.

Two quotes contradict each other when no honest difference of opinion explains them. A quote is
suspect unless more operators agree with it than contradict it, so a tie makes both suspect.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from math import inf, log1p
from operator import attrgetter
from statistics import NormalDist
from typing import NamedTuple

from oddsdesk.model.markets import SPREADS
from oddsdesk.model.quotes import AWAY, HOME, OVER, UNDER, Quote
from oddsdesk.model.sources import source_of
from oddsdesk.model.tables import shipped_table
from oddsdesk.pricing.assembly import booksum


class Tolerance(NamedTuple):
    """Sets how far apart two honest quotes can be. A gap is a difference of probability."""

    gaps: tuple[tuple[float, float], ...]
    """Pairs of a gap and a ratio. Two chances that reach both of any pair are too far apart."""
    swap_gap: float
    """A smaller gap is enough where exchanging two outcomes would all but close it."""
    line_gap: float
    """The most by which quotes at two lines may differ, in standard deviations of the score."""
    swap_line_gap: float
    """A smaller gap is enough where one source alone has the others' handicap the wrong way."""

    def is_exceeded(self, one: float, other: float) -> bool:
        """Whether two chances of one outcome are too far apart."""
        low, high = (one, other) if one < other else (other, one)
        return any(high - low >= gap and high >= low * ratio for gap, ratio in self.gaps)


BEFORE_START = Tolerance(
    gaps=((0.20, 1), (0.08, 3), (0.02, 7)), swap_gap=0.10, line_gap=0.8, swap_line_gap=0.35
)
IN_PLAY = Tolerance(gaps=((0.50, 1), (0.15, 7)), swap_gap=0.35, line_gap=1.25, swap_line_gap=0.9)
"""Books react to a score seconds apart, so true prices differ far more than before the start."""

_GAP_LEFT_BY_A_SWAP = 1 / 3
_LINE_GAP_LEFT_BY_A_SWAP = 1 / 4
_LEAST_CHANCE_ACROSS_LINES = 0.10  # Further out, the margin hides how the chance follows the line.
_UNKNOWN_MARGIN_DEVIATION = 60
_LOG_TOTAL_DEVIATION = 1.5
_WHOLE_GAME_HANDICAPS = (SPREADS, f"alternate_{SPREADS}")
_z_score = NormalDist().inv_cdf

Suspects = dict[int, list[int]]
"""The position of each suspect quote, with the positions of the quotes that contradict it."""


QuotedPrices = tuple[tuple[str, ...], tuple[float, ...], float | None, str | None]
"""A quote's outcomes, odds, line and subject, without who quoted it or when."""
prices_of: Callable[[Quote], QuotedPrices] = attrgetter("outcomes", "odds", "line", "subject")


class _LinePoint(NamedTuple):
    """A quote placed so that it can be compared with quotes at other lines."""

    ease: float
    """How much the line favours the first outcome, in standard deviations of the score."""
    strength: float
    """The z-score of the first outcome's chance, less `ease`. It never falls as `ease` rises."""


@lru_cache(maxsize=512)  # Along a series, most snapshots repeat the prices of the one before.
def all_agree(
    prices: frozenset[QuotedPrices], tolerance: Tolerance, sport: str, market_type: str
) -> bool:
    """Whether these are prices of one bet, none of which can be suspect whoever quoted it."""
    if len({(outcomes, subject) for outcomes, _, _, subject in prices}) > 1:
        return False
    deviation = _margin_deviation(sport, market_type)
    by_line: dict[float | None, list[tuple[float, ...]]] = {}
    points = []
    for outcomes, odds, line, _ in prices:
        by_line.setdefault(line, []).append(odds)
        points.append(_line_point(outcomes, odds, line, deviation))
    fall = _widest_fall_in_strength(filter(None, points))
    return fall <= tolerance.swap_line_gap and all(
        _are_close(at_line, tolerance) for at_line in by_line.values() if len(at_line) > 1
    )


def suspects_at_one_line(quotes: Sequence[Quote], tolerance: Tolerance) -> Suspects:
    """Return the suspect quotes of one market."""
    is_one_shape = len({quote.outcomes for quote in quotes}) <= 1
    if is_one_shape and _are_close([quote.odds for quote in quotes], tolerance):
        return {}
    chances = [implied_chances(quote) for quote in quotes]
    return _in_minority(quotes, lambda a, b: _contradict(chances[a], chances[b], tolerance))


def suspects_across_lines(
    quotes: Sequence[Quote], tolerance: Tolerance, *, sport: str, market_type: str
) -> Suspects:
    """Return the quotes of one subject whose line and price cannot be squared with other lines.

    Home -7 and home +7 cannot both be even money, and neither can totals of 4.5 and 45.
    """
    deviation = _margin_deviation(sport, market_type)
    placed = [
        (index, point)
        for index, quote in enumerate(quotes)
        if (point := _line_point(quote.outcomes, quote.odds, quote.line, deviation))
    ]
    points = [point for _, point in placed]
    if _widest_fall_in_strength(points) <= tolerance.swap_line_gap:
        return {}
    at_ease = Counter(point.ease for point in points)

    def contradict(a: int, b: int) -> bool:
        harder, easier = sorted((points[a], points[b]))
        gap = harder.strength - easier.strength
        is_alone = min(at_ease[harder.ease], at_ease[easier.ease]) == 1
        if is_alone and _has_wrong_sign(harder, easier):
            return gap > tolerance.swap_line_gap
        return gap > tolerance.line_gap

    found = _in_minority([quotes[index] for index, _ in placed], contradict)
    return {placed[at][0]: [placed[rival][0] for rival in rivals] for at, rivals in found.items()}


def implied_chances(quote: Quote) -> dict[str, float]:
    """Return each outcome's share of the booksum, which needs no choice of de-vig method."""
    return dict(zip(quote.outcomes, _shares(quote.odds), strict=True))


def most_disputed_outcome(quote: Quote, rival: Quote) -> str:
    """Return the outcome on which two quotes differ most, weighing both the gap and the ratio."""
    ours, theirs = implied_chances(quote), implied_chances(rival)
    shared = [name for name in ours if name in theirs]
    return max(shared, key=lambda n: (ours[n] - theirs[n]) ** 2 / (ours[n] + theirs[n]))


@lru_cache(maxsize=4096)  # Books choose from few prices, so most recur from game to game.
def _shares(odds: tuple[float, ...]) -> tuple[float, ...]:
    total = booksum(odds)
    return tuple([1 / price / total for price in odds])


def _are_close(odds: Iterable[tuple[float, ...]], tolerance: Tolerance) -> bool:
    """Whether the extremes alone rule out a contradiction, as they do in nearly every market."""
    for chances in zip(*map(_shares, odds), strict=True):
        low, high = min(chances), max(chances)
        if high - low >= tolerance.swap_gap or tolerance.is_exceeded(low, high):
            return False
    return True


def _contradict(
    ours: Mapping[str, float], theirs: Mapping[str, float], tolerance: Tolerance
) -> bool:
    gaps = {name: ours[name] - theirs[name] for name in ours if name in theirs}
    if any(tolerance.is_exceeded(ours[name], theirs[name]) for name in gaps):
        return True
    widest = max(map(abs, gaps.values()), default=0)
    if widest < tolerance.swap_gap:
        return False
    over, under = max(gaps, key=gaps.__getitem__), min(gaps, key=gaps.__getitem__)
    gaps |= {over: ours[under] - theirs[over], under: ours[over] - theirs[under]}
    return max(map(abs, gaps.values())) <= widest * _GAP_LEFT_BY_A_SWAP


def _in_minority(quotes: Sequence[Quote], contradict: Callable[[int, int], bool]) -> Suspects:
    """Return quotes that at least half of the operators contradict. An operator counts once."""
    operators = [source_of(quote.source).operator for quote in quotes]
    rivals: Suspects = {}
    for a, b in combinations(range(len(quotes)), 2):
        if quotes[a].source != quotes[b].source and contradict(a, b):
            rivals.setdefault(a, []).append(b)
            rivals.setdefault(b, []).append(a)
    suspects = {}
    for index, its_rivals in rivals.items():
        against = {operators[rival] for rival in its_rivals}
        agreeing = set(operators) - against | {operators[index]}
        if len(agreeing) <= len(against):
            suspects[index] = its_rivals
    return suspects


@lru_cache(maxsize=1024)
def _margin_deviation(sport: str, market_type: str) -> float:
    """Return the score margin's standard deviation, which is known for whole games only."""
    if market_type not in _WHOLE_GAME_HANDICAPS:
        return _UNKNOWN_MARGIN_DEVIATION
    table: dict[str, float] = shipped_table("oddsdesk.model", "data/score_margins.toml")
    return table.get(sport) or table.get(sport.partition("_")[0], _UNKNOWN_MARGIN_DEVIATION)


@lru_cache(maxsize=4096)
def _line_point(
    outcomes: tuple[str, ...], odds: tuple[float, ...], line: float | None, margin_deviation: float
) -> _LinePoint | None:
    if line is not None and outcomes == (HOME, AWAY):
        ease = line / margin_deviation
    elif line is not None and line >= 0 and outcomes == (OVER, UNDER):
        ease = -log1p(line) / _LOG_TOTAL_DEVIATION
    else:
        return None
    chance, _ = _shares(odds)
    if not _LEAST_CHANCE_ACROSS_LINES <= chance <= 1 - _LEAST_CHANCE_ACROSS_LINES:
        return None
    return _LinePoint(ease=ease, strength=_z_score(chance) - ease)


def _has_wrong_sign(harder: _LinePoint, easier: _LinePoint) -> bool:
    """Whether swapping one quote's teams, or only the sign of its handicap, makes the two agree."""
    if not harder.ease < 0 < easier.ease:
        return False
    gap = harder.strength - easier.strength
    after_swap = abs(harder.strength + easier.strength)
    after_new_sign = abs(gap - 2 * easier.ease)
    return min(after_swap, after_new_sign) <= gap * _LINE_GAP_LEFT_BY_A_SWAP


def _widest_fall_in_strength(points: Iterable[_LinePoint]) -> float:
    """Return the most by which any point is below the strongest one at a harder line."""
    strongest, widest = -inf, 0.0
    for _, strength in sorted(set(points)):
        if strength > strongest:
            strongest = strength
        elif strongest - strength > widest:
            widest = strongest - strength
    return widest
