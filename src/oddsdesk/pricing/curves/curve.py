"""Prices every line of one market from the lines that a reference quotes."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from math import copysign, floor
from typing import NamedTuple

from oddsdesk.model.quotes import AWAY, HOME, OVER, UNDER
from oddsdesk.pricing.curves.parameters import curve_limits
from oddsdesk.pricing.curves.pooling import CurvePoint, pooled_points
from oddsdesk.pricing.curves.prices import (
    LineBasis,
    LinePrice,
    LineQuote,
    NoPrice,
    NoPriceReason,
    ScoreKind,
    is_line,
    threshold_of,
)
from oddsdesk.pricing.curves.scores import (
    ScoreDistribution,
    chances_from,
    logistic,
    logit,
    probability_from,
)

_SIDES = {"margin": (HOME, AWAY), "total": (OVER, UNDER)}
_BUFFER_POINTS = 1


class FittedScores(NamedTuple):
    """A score model fitted to one game, and how far from the quotes it may be used."""

    distribution: ScoreDistribution
    distance: float
    counts_from_winner: bool = False


class LineCurve:
    """A falling curve through a reference's quotes. This class uses no score model.

    It prices a line between two quotes where they fix the price, or are so close that a key
    number between them could not matter much. `beyond` is its reason for refusing other lines.
    """

    def __init__(
        self,
        *,
        kind: ScoreKind,
        points: Sequence[CurvePoint],
        winner_points: Sequence[CurvePoint] = (),
        beyond: NoPriceReason = "no_model",
    ) -> None:
        self.kind = kind
        self._quoted = {point.threshold: point for point in points}
        self._points = sorted([*points, *(p for p in winner_points if _fits_among(p, points))])
        self._thresholds = [point.threshold for point in self._points]
        self._beyond = NoPrice(beyond if self._points else "no_reference")
        self._prices: dict[float, LinePrice | NoPrice] = {}

    def price(self, outcome: str, line: float) -> LinePrice | NoPrice:
        """Price one side. `line` is the home side's handicap, for either side, or the total."""
        first, second = _SIDES[self.kind]
        if outcome not in (first, second) or not is_line(line):
            return NoPrice("invalid_bet")
        price = self._price(threshold_of(self.kind, line))
        return price.opposite() if outcome == second and isinstance(price, LinePrice) else price

    def chance_of(self, score: int) -> float | NoPrice:
        """Return the probability that the margin or the total is exactly this score."""
        price = self._price(score)
        if isinstance(price, NoPrice):
            return price
        return self._beyond if price.results is None else price.results.push

    def _price(self, threshold: float) -> LinePrice | NoPrice:
        if threshold not in self._prices:
            self._prices[threshold] = self._new_price(threshold)
        return self._prices[threshold]

    def _new_price(self, threshold: float) -> LinePrice | NoPrice:
        point = self._quoted.get(threshold)
        if point and _is_contradicted(point):
            return NoPrice("prices_disagree")
        probability = point.probability if point else self._estimate(threshold)
        if isinstance(probability, NoPrice):
            return probability
        landing = 0.0 if threshold % 1 == 0.5 else self._landing(threshold)
        results = None
        if landing is not None:
            results = chances_from(threshold, probability=probability, landing=landing)
        basis = "quoted" if point else self._basis(threshold)
        return LinePrice(probability, basis, results, is_pooled=bool(point and point.moved))

    def _basis(self, threshold: float) -> LineBasis:
        return "interpolated"

    def _estimate(self, threshold: float) -> float | NoPrice:
        """Return the probability at a line that is not quoted."""
        index = bisect_left(self._thresholds, threshold)
        if threshold in self._thresholds:
            return self._points[index].probability
        if not 0 < index < len(self._points):
            return self._beyond
        easier, harder = self._points[index - 1], self._points[index]
        if _is_contradicted(easier) or _is_contradicted(harder):
            return NoPrice("prices_disagree")
        gap, width = easier.probability - harder.probability, harder.threshold - easier.threshold
        if width == 1 and easier.threshold % 1 == 0.5:
            return probability_from(threshold, at_least=easier.probability, landing=gap)
        if not self._are_close(easier, harder):
            return self._beyond
        share = (threshold - easier.threshold) / width
        return logistic((1 - share) * logit(easier.probability) + share * logit(harder.probability))

    def _are_close(self, easier: CurvePoint, harder: CurvePoint) -> bool:
        limits = curve_limits()
        widest = limits.widest_margin_gap if self.kind == "margin" else limits.widest_total_gap
        heaviest = limits.heaviest_score * max(harder.threshold - easier.threshold, 1)
        return easier.probability - harder.probability <= min(widest, heaviest)

    def _landing(self, threshold: float) -> float | None:
        """Return the chance of the whole score nearest to the threshold, if it is known."""
        score = floor(threshold + 0.5)
        easier, harder = self._price(score - 0.5), self._price(score + 0.5)
        if isinstance(easier, NoPrice) or isinstance(harder, NoPrice):
            return None
        # Equal prices on both sides of a score show that books disagree, not that it never occurs.
        gap = easier.probability - harder.probability
        return gap if gap > 1e-9 else None


class ModelledCurve(LineCurve):
    """A curve that takes its shape from a score model, and still passes through every quote.

    The model's log odds are mapped to the quotes' by straight lines between quotes, and by the
    nearest quote's offset beyond them. The map never falls, so the curve stays monotone.
    """

    def __init__(
        self,
        *,
        kind: ScoreKind,
        points: Sequence[CurvePoint],
        winner_points: Sequence[CurvePoint] = (),
        fitted: FittedScores,
    ) -> None:
        if not fitted.counts_from_winner:
            winner_points = _with_buffer(winner_points, points, fitted.distribution)
        # Only contradictory quotes leave a modelled curve without the chance of a score.
        super().__init__(
            kind=kind, points=points, winner_points=winner_points, beyond="prices_disagree"
        )
        self.distribution = fitted.distribution
        self._distance = fitted.distance
        self._anchors = self._thresholds if fitted.counts_from_winner else list(self._quoted)
        self._model_logits = [logit(self.distribution.probability(at)) for at in self._thresholds]
        self._quote_logits = [logit(point.probability) for point in self._points]
        most = curve_limits().most_disagreement
        self.fits_quotes = all(
            abs(point.probability - self.distribution.probability(point.threshold)) <= most
            and not _is_contradicted(point)
            for point in (*points, *winner_points)
        )

    def _basis(self, threshold: float) -> LineBasis:
        is_between = self._anchors[0] <= threshold <= self._anchors[-1]
        return "interpolated" if is_between else "modelled"

    def _estimate(self, threshold: float) -> float | NoPrice:
        if not self.fits_quotes:
            return NoPrice("prices_disagree")
        if not self._is_within_reach(threshold):
            return NoPrice("too_far")
        model, quote = self._model_logits, self._quote_logits
        at = logit(self.distribution.probability(threshold))
        harder = bisect_left(self._thresholds, threshold)
        easier = harder - 1
        if not 0 < harder < len(model):
            nearest = max(easier, 0)
            probability = logistic(at + quote[nearest] - model[nearest])
        else:
            span = model[easier] - model[harder]
            share = (model[easier] - at) / span if span > 0 else 0.0
            probability = logistic(quote[easier] + share * (quote[harder] - quote[easier]))
        least = curve_limits().least_probability
        return probability if least <= probability <= 1 - least else NoPrice("too_far")

    def _is_within_reach(self, threshold: float) -> bool:
        if min(abs(threshold - anchor) for anchor in self._anchors) <= self._distance:
            return True
        index = bisect_left(self._thresholds, threshold)
        return self._basis(threshold) == "interpolated" and self._are_close(
            self._points[index - 1], self._points[index]
        )

    def _landing(self, threshold: float) -> float | None:
        # The gap between two books' lines says more about the books than about the score, so
        # pushes come from the model.
        return self.distribution.mass(floor(threshold + 0.5)) if self.fits_quotes else None


def line_curve(quotes: Iterable[LineQuote], *, kind: ScoreKind = "total") -> LineCurve:
    """Return the curve of a market with no score model, such as a prop, a period or a team total.

    Raise ValueError for a quote whose line, probability or weight is impossible.
    """
    return LineCurve(kind=kind, points=pooled_points(kind, quotes))


def _with_buffer(
    winner_points: Sequence[CurvePoint], points: Sequence[CurvePoint], scores: ScoreDistribution
) -> Sequence[CurvePoint]:
    """Add a point that keeps the winner market from bending the curve right beside the spreads.

    Moneylines rate a favourite a little above its spread. That is right for lines near 0, but it
    would overstate what the first half points from the spread are worth.
    """
    if len(winner_points) != 1 or not points:
        return winner_points
    nearest = points[0] if points[0].threshold > 0 else points[-1]
    threshold = nearest.threshold - copysign(_BUFFER_POINTS, nearest.threshold)
    offset = logit(nearest.probability) - logit(scores.probability(nearest.threshold))
    buffer = CurvePoint(threshold, logistic(logit(scores.probability(threshold)) + offset))
    has_room = abs(nearest.threshold) > _BUFFER_POINTS + 0.5
    if (
        has_room
        and points[0].threshold * points[-1].threshold > 0
        and _fits_among(buffer, winner_points)
    ):
        return [*winner_points, buffer]
    return winner_points


def _is_contradicted(point: CurvePoint) -> bool:
    return point.moved > curve_limits().most_disagreement


def _fits_among(extra: CurvePoint, points: Sequence[CurvePoint]) -> bool:
    """Whether a point adds a line and keeps the order. A winner market never moves a spread."""
    return all(
        (extra.threshold - point.threshold) * (extra.probability - point.probability) < 0
        for point in points
    )
