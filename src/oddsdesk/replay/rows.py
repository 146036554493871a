"""Processes a tape's rows in bulk, as a numpy array."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsdesk.model import tape
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import Venue
from oddsdesk.model.tape import Part, Run, Sealed, TapeRow, TradingTerms
from oddsdesk.model.time import Instant
from oddsdesk.replay.market import Levels

TapeRows = NDArray[np.int64]
AT, MARKET, KIND, PRICE, SIZE = range(5)


class ReplayedBook(NamedTuple):
    sides: tuple[Levels, Levels]
    terms: TradingTerms
    changed_at: Instant
    sampled_at: Instant
    """When the book was taken, if it is only a sample, and else 0."""


def as_array(rows: Sequence[TapeRow]) -> TapeRows:
    return np.array(rows, dtype=np.int64).reshape(-1, 5)


def one_by_one(rows: TapeRows) -> Iterable[TapeRow]:
    """Iterate over rows as tuples. An `array` makes Python integers lazily and beats a view."""
    at, market, kind, price, size = (array("q", column.tobytes()) for column in rows.T)
    return zip(at, market, kind, price, size, strict=True)


def mirror(rows: TapeRows, market: int) -> None:
    """Convert one market's rows, in place, into those of its other outcome."""
    its, kinds = rows[:, MARKET] == market, rows[:, KIND]
    has_side = its & (kinds < tape.SNAPSHOT)
    has_price = has_side | (its & (kinds == tape.SETTLED))
    rows[has_price, PRICE] = ONE - rows[has_price, PRICE]
    rows[has_side, KIND] ^= 1


def state_after(rows: TapeRows, venue: Venue) -> ReplayedBook | None:
    """Rebuild the book from one market's rows, or return None if it is unknown at their end."""
    kinds = rows[:, KIND]
    wholes = np.flatnonzero((kinds == tape.SNAPSHOT) | (kinds == tape.CHECKPOINT))
    if not len(wholes) or (kinds[wholes[-1] :] == tape.GAP).any():
        return None
    since = rows[wholes[-2] + 1 if len(wholes) > 1 else 0 :]
    is_level = (since[:, KIND] == tape.SNAPSHOT_BID) | (since[:, KIND] == tape.SNAPSHOT_ASK)
    later = rows[wholes[-1] :]
    levels = np.concatenate([since[is_level], later[later[:, KIND] <= tape.ASK_PART]])
    bids, asks = (_last_totals(levels[levels[:, KIND] & 1 == side]) for side in (0, 1))
    terms = TradingTerms()
    for kind, price, size in since[since[:, KIND] >= tape.TICK, KIND:].tolist():
        terms = terms.after(venue, kind, price, size)
    return ReplayedBook((bids, asks), terms, int(rows[-1, AT]), int(rows[wholes[-1], SIZE]))


def _last_totals(levels: TapeRows) -> Levels:
    totals = dict(zip(levels[:, PRICE].tolist(), levels[:, SIZE].tolist(), strict=True))
    return {price: size for price, size in totals.items() if size}


def fault_of(rows: TapeRows, after: Instant) -> str | None:
    """Return why rows from an untrusted file are invalid, or None."""
    at, _, kind, price, size = rows.T
    if (rows < 0).any() or (price[kind != tape.FEE] > ONE).any():
        return "a value is out of range"
    if (np.diff(at, prepend=after) < 0).any():
        return "its rows are out of order"
    is_bad_gap = (kind == tape.GAP) & (price >= len(tape.REASONS))
    is_bad_fee = (kind == tape.FEE) & (np.maximum(price, size) > 100 * ONE)
    is_bad = is_bad_gap | is_bad_fee | ((kind == tape.TICK) & (size == 0))
    return "a row makes no sense" if is_bad.any() else None


@dataclass
class Indexer:
    """Indexes one recording's files in order, carrying its open runs from file to file."""

    recording: str
    open_runs: dict[str, Run]

    def index(self, rows: TapeRows, markets: Sequence[str], number: int, sha256: str) -> Sealed:
        by_market = rows[np.argsort(rows[:, MARKET], kind="stable")]
        groups = np.split(by_market, np.flatnonzero(np.diff(by_market[:, MARKET])) + 1)
        parts = [self._part(its, markets[its[0, MARKET]], number, sha256) for its in groups]
        marks = rows[(rows[:, KIND] >= tape.SNAPSHOT) & (rows[:, KIND] <= tape.GAP)]
        return Sealed(parts, list(self._runs(marks.tolist(), markets)))

    def _part(self, rows: TapeRows, market_id: str, number: int, sha256: str) -> Part:
        def first(*kinds: int) -> Mapping[int, int]:
            return dict(enumerate(rows[np.isin(rows[:, KIND], kinds)][:1].ravel().tolist()))

        span, result = rows[[0, -1], AT].tolist(), first(tape.SETTLED)
        trades = int(np.isin(rows[:, KIND], (tape.BUY, tape.SELL)).sum())
        whole_at = first(tape.SNAPSHOT, tape.CHECKPOINT).get(AT)
        return Part(
            recording=self.recording,
            market_id=market_id,
            number=number,
            sha256=sha256,
            first_at=span[0],
            last_at=span[1],
            row_count=len(rows),
            trade_count=trades,
            whole_at=whole_at,
            settled_at=result.get(AT),
            payout=result.get(PRICE),
        )

    def _runs(self, marks: list[list[int]], markets: Sequence[str]) -> Iterator[Run]:
        for at, index, kind, reason, since in marks:
            market_id = markets[index]
            if kind != tape.GAP and market_id not in self.open_runs:
                self.open_runs[market_id] = Run(self.recording, market_id, at, at, None)
                yield self.open_runs[market_id]
            elif kind == tape.GAP and (run := self.open_runs.pop(market_id, None)):
                yield run._replace(end=since, ended_by=tape.REASONS[reason])


def merged(sources: Sequence[tuple[Instant, Iterator[TapeRows]]]) -> Iterator[TapeRows]:
    """Merge several sources of rows by time, and within a millisecond by source.

    Each source comes with its first instant, and is not opened before that. One millisecond's rows
    always stay together.
    """
    nothing = as_array([])
    held = dict.fromkeys(range(len(sources)), nothing)
    known_until = {number: first_at for number, (first_at, _) in enumerate(sources)}
    while known_until:
        number = min(known_until, key=known_until.__getitem__)
        more = next(sources[number][1], None)
        if more is None:
            del known_until[number]
        elif len(more):
            held[number] = np.concatenate([held[number], more]) if len(held[number]) else more
            known_until[number] = int(more[-1, AT])
        horizon, ready = min(known_until.values(), default=2**62), []
        for each, rows in held.items():
            if len(rows) and rows[0, AT] < horizon:
                cut = int(np.searchsorted(rows[:, AT], horizon))
                ready.append(rows[:cut])
                held[each] = rows[cut:].copy()
        if len(ready) == 1:
            yield ready[0]
        elif ready:
            together = np.concatenate(ready)
            yield together[np.argsort(together[:, AT], kind="stable")]
