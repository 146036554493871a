"""`get_market_history` returns a contract's past prices at a chosen interval."""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, Self

import msgspec
from pydantic import Field, model_validator
from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE, number
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, HOUR, MINUTE, SECOND, Instant, rfc3339, seconds
from oddsdesk.model.trading import Point
from oddsdesk.pricing.points import for_other_outcome, resampled
from oddsdesk.services.answers import Answer, AnyCase, Paged, Pager, Time
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import ContractOutcome, MarketId, find_market, find_outcome
from oddsdesk.services.markets.series import MOST_POINTS, PriceSeries, SeriesReader
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of

IntervalArgument = Annotated[
    Literal["1m", "5m", "15m", "30m", "1h", "4h", "6h", "1d", "1w"], AnyCase
]

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_LADDER = ("5m", "15m", "30m", "1h", "2h", "4h", "6h", "12h", "1d", "2d", "1w", "4w", "52w")
_DEFAULT_BYTES = 7500


class SpanQuery(Paged):
    market_id: MarketId
    outcome: ContractOutcome = None
    start: Time | None = None
    end: Time | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start is not None and self.end is not None and self.start > self.end:
            raise ValueError("start is after end")
        return self

    def last(self, now: Instant) -> Instant:
        if self.start is not None and self.start > now:
            raise Refusal("invalid_argument", f"start is in the future. It is {rfc3339(now)}.")
        return now if self.end is None else min(self.end, now)


class HistoryQuery(SpanQuery):
    interval: IntervalArgument | None = Field(None, description="Default: what fits one page.")
    limit: int = Field(MOST_POINTS, ge=1, le=MOST_POINTS)


class PointRow(TypedDict):
    at: str
    price: float | None
    bid: NotRequired[float]
    ask: NotRequired[float]
    volume: NotRequired[float]


class Summary(TypedDict):
    first: float | None
    last: float | None
    change: float | None
    high: float | None
    low: float | None
    volume: float | None


class MarketHistory(TypedDict):
    market_id: str
    outcome: str
    interval: str
    resolution_seconds: int
    price_is: str
    summary: Summary
    points: list[PointRow]


def step_of(interval: str) -> int:
    return int(interval[:-1]) * _UNITS[interval[-1]]


def interval_of(step: int) -> str:
    return next(f"{step // unit}{name}" for name, unit in _UNITS.items() if step % unit == 0)


def get_market_history(context: Context, query: HistoryQuery) -> Answer[MarketHistory]:
    pager, session = Pager(query, context.clock()), VenueSession(context)
    listed = find_market(session, query.market_id)
    contract, end = listed.contract, query.last(pager.now)
    outcome = find_outcome(contract, query.outcome)
    with context.store.read() as db:
        terms = db.contracts.terms(contract.market_id)
    asked = step_of(query.interval) if query.interval else None
    # A cursor holds where the next page begins, and the seconds of the interval being served.
    reader = SeriesReader(
        session, listed, terms, query.start if pager.mark is None else pager.mark, end
    )
    series = reader.read(
        min(pager.offset * SECOND, 365 * DAY) // MINUTE * MINUTE or asked,
        or_coarser=pager.mark is None,
    )
    if outcome:
        series = series._replace(points=[for_other_outcome(point) for point in series.points])
    if asked is None:
        points, step = _fitted(series, query.limit)
        covered = series.points
    else:
        points, step = series.points[: query.limit], series.step
        covered = points
    read_to = points[-1].at if asked and len(series.points) > len(points) else series.read_to
    page = {} if read_to is None else {"next_cursor": pager.cursor_at(seconds(step), read_to + 1)}
    if asked and step != asked and points:
        why = f"There are none at that interval here, so these are {interval_of(step)} apart."
        session.note(f"points {query.interval} apart", why)
    if not points:
        session.note(
            "price points",
            "There are none in this part of the span." if page else "There are none in this span.",
        )
    data = MarketHistory(
        market_id=contract.market_id,
        outcome=contract.outcomes[outcome],
        interval=interval_of(step),
        resolution_seconds=seconds(step),
        price_is=adapter_of(contract.venue).history_price,
        summary=_summary(covered),
        points=[_row(point) for point in points],
    )
    return Answer(data, end, session.missing, series.evidence, page=page)


def _fitted(series: PriceSeries, limit: int) -> tuple[list[Point], int]:
    """Return the points and step of the finest interval that fits the series on a small page."""
    points, step = series.points, series.step
    for coarser in (each for each in map(step_of, _LADDER) if each >= 2 * series.step):
        if (
            len(points) <= limit
            and len(msgspec.json.encode([*map(_row, points)])) <= _DEFAULT_BYTES
        ):
            break
        points, step = resampled(series.points, coarser), coarser
    return points, step


def _row(point: Point) -> PointRow:
    row = PointRow(at=rfc3339(point.at), price=number(point.price))
    if point.bid is not None:
        row["bid"] = point.bid / ONE
    if point.ask is not None:
        row["ask"] = point.ask / ONE
    if point.volume is not None:
        row["volume"] = point.volume / ONE
    return row


def _summary(points: Sequence[Point]) -> Summary:
    prices = [p for point in points for p in (point.open, point.price) if p is not None]
    extremes = prices + [p for point in points for p in (point.high, point.low) if p is not None]
    volumes = [point.volume for point in points if point.volume is not None]
    return Summary(
        first=prices[0] / ONE if prices else None,
        last=prices[-1] / ONE if prices else None,
        change=(prices[-1] - prices[0]) / ONE if prices else None,
        high=number(max(extremes, default=None)),
        low=number(min(extremes, default=None)),
        volume=sum(volumes) / ONE if volumes else None,
    )
