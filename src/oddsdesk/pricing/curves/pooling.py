"""Puts a reference's quotes in order, so that a harder line is never the likelier one."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from oddsdesk.pricing.curves.prices import LineQuote, ScoreKind, is_line, threshold_of

_ROUNDING = 1e-12


class CurvePoint(NamedTuple):
    """The probability that the score beats a threshold, with a push left out."""

    threshold: float
    probability: float
    weight: float = 1.0
    moved: float = 0.0
    """How far pooling took the probability from its quote."""


def pooled_points(
    kind: ScoreKind, quotes: Iterable[LineQuote], *, can_tie: bool = True
) -> list[CurvePoint]:
    """Return one point for each quoted line, by rising threshold and falling probability.

    This is weighted isotonic regression: neighbours that are out of order take their mean.
    Where a game cannot be tied, the handicaps from -0.5 to 0.5 are one bet and take theirs.
    """
    points = _mean_at_each_line(kind, quotes)
    runs: list[tuple[float, float, int]] = []  # Mean probability, weight and number of points.
    for index, point in enumerate(points):
        mean, weight, count = point.probability, point.weight, 1
        follows_level_line = index > 0 and points[index - 1].threshold >= -0.5
        is_same_bet = not can_tie and follows_level_line and point.threshold <= 0.5
        while runs and (is_same_bet or runs[-1][0] < mean):
            earlier_mean, earlier_weight, earlier_count = runs.pop()
            mean += (earlier_mean - mean) * earlier_weight / (earlier_weight + weight)
            weight += earlier_weight
            count += earlier_count
            is_same_bet = False
        runs.append((mean, weight, count))
    if len(runs) == len(points):
        return points
    means = [mean for mean, _, count in runs for _ in range(count)]
    return [_moved_to(mean, point) for mean, point in zip(means, points, strict=True)]


def _moved_to(probability: float, point: CurvePoint) -> CurvePoint:
    moved = abs(probability - point.probability)
    return point._replace(probability=probability, moved=moved if moved > _ROUNDING else 0.0)


def _mean_at_each_line(kind: ScoreKind, quotes: Iterable[LineQuote]) -> list[CurvePoint]:
    points: dict[float, CurvePoint] = {}
    for line, probability, weight in quotes:
        if not (is_line(line) and 0 < probability < 1 and 0 < weight < inf):
            raise ValueError(
                "a quote needs a whole, half or quarter line, a probability between 0 and 1, "
                f"and a positive weight; got {line}, {probability} and {weight}"
            )
        threshold = threshold_of(kind, line)
        if earlier := points.get(threshold):
            weight += earlier.weight
            probability += (earlier.probability - probability) * earlier.weight / weight
        points[threshold] = CurvePoint(threshold, probability, weight)
    return sorted(points.values())
