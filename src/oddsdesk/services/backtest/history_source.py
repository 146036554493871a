"""Loads a market's candles or trades as the stand-in for a tape, from its venue or the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from oddsdesk.model import tape
from oddsdesk.model.contracts import Listed
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import MarketResult
from oddsdesk.model.time import Instant
from oddsdesk.replay import approximate
from oddsdesk.replay.approximate import Observed
from oddsdesk.services.markets.series import SeriesReader
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.markets.trades import read_trades, stored_trades

if TYPE_CHECKING:
    from oddsdesk.replay.rows import TapeRows

ReplayData = Literal["tape", "candles", "trades"]

MAX_OBSERVED = 1_000_000
_TRADES_FETCHED = 20_000


def observed_in(
    session: VenueSession,
    listed: Listed,
    data: ReplayData,
    span: tuple[Instant | None, Instant],
    step: int | None,
) -> tuple[list[Observed], list[Evidence]]:
    """Return what was seen of a market, oldest first. One with no history gives nothing."""
    try:
        return (
            _candles(session, listed, span, step)
            if data == "candles"
            else _trades(session, listed, span)
        )
    except Refusal as refusal:
        if refusal.code not in ("not_found", "not_configured"):
            raise
        return [], []


def _candles(
    session: VenueSession, listed: Listed, span: tuple[Instant | None, Instant], step: int | None
) -> tuple[list[Observed], list[Evidence]]:
    with session.context.store.read() as db:
        terms = db.contracts.terms(listed.contract.market_id)
    reader = SeriesReader(session, listed, terms, *span)
    series = reader.read(step)
    parts = [series if series.points else reader.stored(step)]
    while parts[-1].read_to is not None and sum(len(it.points) for it in parts) <= MAX_OBSERVED:
        reader.start = parts[-1].read_to + 1
        parts.append(reader.read(series.step, or_coarser=False))
    observed = [it for part in parts for it in approximate.from_points(part.points, part.step)]
    return observed, [seen for part in parts for seen in part.evidence]


def _trades(
    session: VenueSession, listed: Listed, span: tuple[Instant | None, Instant]
) -> tuple[list[Observed], list[Evidence]]:
    fetched = read_trades(session, listed.contract, *span, _TRADES_FETCHED)
    # An imported archive may reach further back than one call to the venue does.
    held = max(fetched, stored_trades(session, listed.contract, *span), key=len)
    observed = list(approximate.from_trades([trade for trade, _ in reversed(held)]))
    return observed, list({seen for _, seen in held})


@dataclass
class HistorySource:
    """Yields the rows to replay, as `ReplaySource` does for tapes."""

    markets: Sequence[tuple[Sequence[Observed], MarketResult | None]]

    def __post_init__(self) -> None:
        import numpy as np

        from oddsdesk.replay.rows import AT, as_array

        arrays = [
            as_array(
                [row for each in observed for row in each.rows(index)]
                + ([(result.at, index, tape.SETTLED, result.payout, 0)] if result else [])
            )
            for index, (observed, result) in enumerate(self.markets)
        ]
        rows = np.concatenate(arrays)
        self._rows = rows[np.argsort(rows[:, AT], kind="stable")]
        self.row_count, self.trade_count, self.evidence = len(rows), 0, dict[str, Evidence]()

    def __iter__(self) -> Iterator["TapeRows"]:
        return (self._rows[at : at + 100_000] for at in range(0, self.row_count, 100_000))
