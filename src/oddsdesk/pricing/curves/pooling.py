"""Puts a reference's quotes in order, so that a harder line is never the likelier one."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from oddsdesk.pricing.curves.prices import LineQuote, ScoreKind, is_line, threshold_of
from oddsdesk.pricing.isotonic import falling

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

    Where a game cannot be tied, the handicaps from -0.5 to 0.5 are one bet and take theirs.
    """
    points = _mean_at_each_line(kind, quotes)
    lines = [point.threshold for point in points]
    tied = (
        ()
        if can_tie
        else [n for n in range(1, len(lines)) if -0.5 <= lines[n - 1] < lines[n] <= 0.5]
    )
    chances = [point.probability for point in points]
    if (means := falling(chances, [point.weight for point in points], tied=tied)) == chances:
        return points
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
