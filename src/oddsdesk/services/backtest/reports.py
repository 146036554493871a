"""Builds a run's report, as it is stored and as it is answered."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NotRequired

import msgspec
from typing_extensions import TypedDict

from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing
from oddsdesk.model.speech import TRANSCRIPT
from oddsdesk.model.tape import venue_of
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.replay.coverage import Gap
from oddsdesk.replay.exchange import Exchange
from oddsdesk.replay.orders import Fill
from oddsdesk.replay.scorecard import RunScore, dollars, score

SimulationMode = Literal["replay", "paper", "live"]

GAPS_SHOWN = 10


class FillRow(TypedDict):
    at: str
    order_id: int
    market_id: str
    outcome: str
    side: str
    price: float
    size: float
    fee: float
    liquidity: str


class GapRow(TypedDict):
    market_id: NotRequired[str]
    start: str
    end: str | None
    reason: str


class LatencyRow(TypedDict):
    latency_ms: int
    profit: float
    profit_with_unsettled: float
    fill_rate: float | None
    slippage: float


class SweepRow(TypedDict):
    params: dict[str, Any]
    profit: float
    profit_with_unsettled: float
    fills: int
    fill_rate: float | None
    max_drawdown: float


class Scorecard(RunScore):
    approximate: NotRequired[bool]
    """True where fills come from candles or trades."""
    sweep: NotRequired[list[SweepRow]]
    latency_ms: int | None
    by_latency: list[LatencyRow]
    gap_count: int
    gaps: list[GapRow]
    assumptions: list[str]


class SimulationReport(msgspec.Struct):
    mode: SimulationMode
    start: Instant
    end: Instant
    fills: list[Fill]
    scorecard: Scorecard
    curve: list[tuple[Instant, float]]
    missing: list[Missing] = []
    evidence: list[Evidence] = []
    recording: str | None = None
    """The id of the recording made during a paper or live run."""
    failure: str | None = None

    def add_sweep(self, rows: Iterable[SweepRow]) -> None:
        self.scorecard["sweep"] = list(rows)
        said = "The best row of a sweep is partly luck. Test it again on other markets or dates."
        self.scorecard["assumptions"].append(said)

    @property
    def venues(self) -> set[str]:
        """Return the venues that it rests on. A fill counts, since it may cite no file yet."""
        cited = {seen.feed for seen in self.evidence} - {TRANSCRIPT}
        return cited | {venue_of(fill.market_id) for fill in self.fills}

    @property
    def is_private(self) -> bool:
        """Whether it is a paper or live run, which only the operator's namespaces may read."""
        return self.mode != "replay"


def report_of(
    mode: SimulationMode,
    exchange: Exchange,
    span: tuple[Instant, Instant],
    latency: int | None,
    gaps: Iterable[tuple[str, Gap]],
    assumptions: Sequence[str],
) -> SimulationReport:
    longest = sorted(gaps, key=lambda each: each[1].start - each[1].end)
    scorecard = Scorecard(
        **score(exchange),  # type: ignore[typeddict-item]
        latency_ms=latency,
        by_latency=[],
        gap_count=len(longest),
        gaps=[gap_row(gap) | {"market_id": market} for market, gap in longest[:GAPS_SHOWN]],
        assumptions=list(assumptions),
    )
    account = exchange.account
    curve = [(span[0], account.opening_cash), *account.curve]
    points = [(at, dollars(equity)) for at, equity in curve]
    return SimulationReport(mode, *span, list(exchange.fills), scorecard, points)


def latency_row(latency: int, its: RunScore) -> LatencyRow:
    return LatencyRow(
        latency_ms=latency,
        profit=its["profit"],
        profit_with_unsettled=its["profit_with_unsettled"],
        fill_rate=its["fill_rate"],
        slippage=its["slippage"],
    )


def gap_row(gap: Gap) -> GapRow:
    return GapRow(start=rfc3339(gap.start), end=rfc3339(gap.end), reason=gap.reason)


def fill_row(fill: Fill) -> FillRow:
    return FillRow(
        at=rfc3339(fill.at),
        order_id=fill.order_id,
        market_id=fill.market_id,
        outcome=fill.outcome,
        side=fill.side,
        price=fill.price,
        size=fill.size,
        fee=fill.fee,
        liquidity=fill.liquidity,
    )
