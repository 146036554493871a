"""Lays out the data of step charts, which `static/charts.js` draws."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.time import SECOND, parse_instant
from oddsdesk.model.titles import bet_title
from oddsdesk.surfaces.web.wording import source_name

FAIR = "Fair"

ChartPoint = tuple[float, float | None]
"""An x and a value, which holds until the next point. A value of None is a gap."""
Unit = Literal["odds", "number"]


class Series(TypedDict):
    name: str
    values: list[float | None]
    is_fair: bool
    holds_leftwards: NotRequired[bool]
    """Whether each value holds back to the point before it, as the depth of bids does."""


class Chart(TypedDict):
    x: list[float]
    series: list[Series]
    unit: Unit
    is_over_time: bool


def seconds_of(time: str) -> float:
    return parse_instant(time) / SECOND


def step_chart(
    series: Mapping[str, Sequence[ChartPoint]], unit: Unit = "number", *, is_over_time: bool = True
) -> Chart | None:
    """Put every series on one axis, or return None if all are empty. None runs past its end."""
    drawn = {name: dict(its) for name, its in series.items() if any(y is not None for _, y in its)}
    xs = sorted({x for points in drawn.values() for x in points})

    def values(points: Mapping[float, float | None]) -> list[float | None]:
        held, last, found = None, max(points), []
        for x in xs:
            held = points.get(x, held) if x <= last else None
            found.append(held)
        return found

    rows = [Series(name=k, values=values(v), is_fair=k == FAIR) for k, v in drawn.items()]
    return Chart(x=xs, series=rows, unit=unit, is_over_time=is_over_time) if rows else None


def of_rows(rows: Sequence[Mapping[str, Any]], **fields: str) -> Chart | None:
    """Chart some fields of rows that have a time in `at`. Each keyword is a series' name."""
    times = [seconds_of(row["at"]) for row in rows]
    return step_chart(
        {
            name: [(x, row.get(field)) for x, row in zip(times, rows, strict=True)]
            for name, field in fields.items()
        }
    )


def of_contract(history: Mapping[str, Any] | None) -> Chart | None:
    """Chart a contract's price, bid and ask from the data of `get_market_history`."""
    return of_rows(history["points"] if history else [], Price="price", Bid="bid", Ask="ask")


def of_ticks(ticks: Sequence[Mapping[str, Any]]) -> dict[str, Chart]:
    """Chart each bet in the data of `get_ticks`, by its title, with the most changed first.

    A price holds until its next change. One that was withdrawn or kept out leaves a gap.
    """
    bets = defaultdict[str, dict[str, list[ChartPoint]]](dict)
    for tick in ticks:
        odds = None if tick["kept_out"] else tick["odds"]
        points = bets[bet_title(tick)].setdefault(tick["source"], [])
        points.append((seconds_of(tick["at"]), odds))
    end, charts = max((seconds_of(tick["at"]) for tick in ticks), default=0), {}
    for title in sorted(bets, key=lambda it: -sum(map(len, bets[it].values()))):
        held = {source: [*its, (end, its[-1][1])] for source, its in bets[title].items()}
        if chart := step_chart(by_title(held), "odds"):
            charts[title] = chart
    return charts


def by_title(series: Mapping[str, list[ChartPoint]]) -> dict[str, list[ChartPoint]]:
    """Name each source's series by its title, and by its key too where two would be alike."""
    named = dict[str, list[ChartPoint]]()
    for source, points in series.items():
        title = source_name(source)
        named[f"{title} ({source})" if title in (*named, FAIR) else title] = points
    return named
