"""Resamples price series, and converts them to the other outcome."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from oddsdesk.model.amounts import complement
from oddsdesk.model.trading import Point


def resampled(points: Iterable[Point], step: int) -> list[Point]:
    """Merge points into periods of `step`, each dated by its last point to avoid look-ahead."""
    periods = groupby(points, key=lambda point: (point.at - 1) // step)
    return [summed_up(list(period)) for _, period in periods]


def summed_up(points: Sequence[Point]) -> Point:
    volumes = [point.volume for point in points if point.volume is not None]
    return points[-1]._replace(
        price=next((point.price for point in reversed(points) if point.price is not None), None),
        open=next((point.open for point in points if point.open is not None), None),
        high=max((point.high for point in points if point.high is not None), default=None),
        low=min((point.low for point in points if point.low is not None), default=None),
        volume=sum(volumes) if volumes else None,
    )


def for_other_outcome(point: Point) -> Point:
    return point._replace(
        price=complement(point.price),
        open=complement(point.open),
        high=complement(point.low),
        low=complement(point.high),
        bid=complement(point.ask),
        ask=complement(point.bid),
    )
