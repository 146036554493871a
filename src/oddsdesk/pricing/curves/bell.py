"""Models a high-scoring sport's score as a bell curve, reweighted at key numbers."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import exp, sqrt

from oddsdesk.pricing.curves.pooling import CurvePoint
from oddsdesk.pricing.curves.prices import ScoreKind
from oddsdesk.pricing.curves.scores import ScoreDistribution

_STEPS_IN_A_DEVIATION = 16
_DEVIATIONS_KEPT = 4.5


class BellModel:
    """A family of distributions that differ only in where they are centred.

    A margin is normal. A total is normal in its square root, so that it leans to the right and
    spreads as it grows. Each score's probability is then multiplied by its weight, or by 1.
    """

    def __init__(
        self,
        *,
        kind: ScoreKind,
        deviation: float,
        weights: Mapping[int, float],
        centres: tuple[float, float],
    ) -> None:
        scale = float if kind == "margin" else sqrt
        first, last = scale(centres[0]), scale(centres[1])
        low, high = first - _DEVIATIONS_KEPT * deviation, last + _DEVIATIONS_KEPT * deviation
        scores = range(int(low), int(high) + 1) if kind == "margin" else range(int(high**2) + 1)
        steps = int((last - first) / deviation * _STEPS_IN_A_DEVIATION) + 1
        self.can_tie = kind == "total" or weights.get(0, 1.0) > 0
        self._lowest = scores[0]
        self._terms = [(scale(score) / deviation, weights.get(score, 1.0)) for score in scores]
        self._centres = [(first + (last - first) * i / steps) / deviation for i in range(steps + 1)]
        self._table: dict[int, ScoreDistribution] = {}

    def fit(self, points: Sequence[CurvePoint]) -> ScoreDistribution | None:
        """Centre the model on the points. Return None where that is outside its range."""
        position = sum(self._position(point) * point.weight for point in points)
        position /= sum(point.weight for point in points)
        if not 0 <= position < len(self._centres) - 1:
            return None
        index, share = int(position), position % 1
        pairs = zip(self._row(index).masses, self._row(index + 1).masses, strict=True)
        return ScoreDistribution(
            self._lowest, [one + share * (next_ - one) for one, next_ in pairs]
        )

    def _position(self, point: CurvePoint) -> float:
        """Return the fractional row of the table that gives the point its probability."""

        def probability(index: int) -> float:
            return self._row(index).probability(point.threshold)

        last = len(self._centres) - 1
        index = bisect_left(range(last), point.probability, lo=1, key=probability)
        below, above = probability(index - 1), probability(index)
        return index - 1 + (point.probability - below) / max(above - below, 1e-12)

    def _row(self, index: int) -> ScoreDistribution:
        if index not in self._table:
            centre = self._centres[index]
            heights = [weight * exp(-((at - centre) ** 2) / 2) for at, weight in self._terms]
            total = sum(heights)
            self._table[index] = ScoreDistribution(self._lowest, [each / total for each in heights])
        return self._table[index]
