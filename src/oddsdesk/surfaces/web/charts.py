"""Computes the geometry of step charts, in percentages so that they fit any width."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

ChartPoint = tuple[float, float | None]
"""An x and a value, which holds until the next point. A value of None is a gap."""

_GRID_LINES = 4


class AxisMark(NamedTuple):
    at: float
    text: str


class Chart(NamedTuple):
    paths: dict[str, str]
    across: list[AxisMark]
    up: list[AxisMark]


def seconds_of(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def over_time(
    series: Mapping[str, Sequence[ChartPoint]], zone: tzinfo, until: float | None = None
) -> Chart | None:
    times = [x for points in series.values() for x, _ in points]
    length = max([*times, until or 0]) - min(times, default=0)
    form = "%H:%M:%S" if length < 900 else "%d %b %H:%M" if length < 30 * 86400 else "%d %b %Y"
    return step_chart(series, lambda x: format(datetime.fromtimestamp(x, zone), form), until)


def of_contract(history: Mapping[str, Any] | None, zone: tzinfo) -> Chart | None:
    """Chart a contract's price, bid and ask from the data of `get_market_history`."""
    points = history["points"] if history else []
    return over_time(
        {
            name: [(seconds_of(point["at"]), point.get(name)) for point in points]
            for name in ("price", "bid", "ask")
            if any(point.get(name) is not None for point in points)
        },
        zone,
    )


def step_chart(
    series: Mapping[str, Sequence[ChartPoint]],
    name_x: Callable[[float], str],
    until: float | None = None,
) -> Chart | None:
    """Build a step chart, or None if it is empty. With `until`, last values are held that far."""
    xs = [x for points in series.values() for x, _ in points]
    ys = [y for points in series.values() for _, y in points if y is not None]
    if not ys:
        return None
    left, right, grid = min(xs), max([*xs, until or -math.inf]), _grid(min(ys), max(ys))

    def across(x: float) -> float:
        return round(100 * (x - left) / (right - left), 2) if right > left else 50

    def up(y: float) -> float:
        return round(100 * (grid[-1] - y) / (grid[-1] - grid[0]), 2)

    def path(points: Sequence[ChartPoint]) -> str:
        moves, is_drawing = [], False
        for x, y in [*points, *([(right, None)] if until else [])]:
            moves += [f"H{across(x)}"] if is_drawing else []
            if y is not None:
                moves.append(f"V{up(y)}" if is_drawing else f"M{across(x)} {up(y)}h0")
            is_drawing = y is not None
        return "".join(moves)

    return Chart(
        {name: path(points) for name, points in series.items()},
        [AxisMark(across(x), name_x(x)) for x in dict.fromkeys((left, (left + right) / 2, right))],
        [AxisMark(up(y), f"{y:,.10g}") for y in grid],
    )


def _grid(low: float, high: float) -> list[float]:
    """Return round values for grid lines that span `low` to `high`."""
    if low == high:
        low, high = low - (abs(low) / 20 or 1), high + (abs(high) / 20 or 1)
    least = (high - low) / _GRID_LINES
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(n * step, 10) + 0.0 for n in range(first, last + 1)]
