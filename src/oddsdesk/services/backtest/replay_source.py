"""Merges some markets' tapes into one stream of rows, across any number of recordings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from oddsdesk.model import tape
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.tape import MarketResult, Part, TapeMarket, TapeRow, venue_of
from oddsdesk.model.time import Instant
from oddsdesk.replay.coverage import CoveredSpan
from oddsdesk.replay.rows import AT, MARKET, TapeRows, as_array, merged, mirror
from oddsdesk.replay.tape_writer import whole_book
from oddsdesk.services.context import Context
from oddsdesk.services.markets.past_books import state_at


@dataclass
class MarketSlice:
    """Describes the part of one market's tape that is to be replayed."""

    market_id: str
    pieces: Sequence[CoveredSpan]
    about: Mapping[str, TapeMarket]
    """The market's description in each recording."""
    asset: str | None
    """The asset whose prices are wanted."""
    result: MarketResult | None

    def is_mirrored(self, recording: str) -> bool:
        return self.about[recording].asset != self.asset


@dataclass
class ReplaySource:
    """Yields the rows to replay, any number of times, with about one file in memory."""

    context: Context
    slices: Sequence[MarketSlice]
    end: Instant
    row_count: int = 0
    trade_count: int = 0
    evidence: dict[str, Evidence] = field(default_factory=dict)
    _files: dict[str, dict[int, list[Part]]] = field(default_factory=dict)
    _added: list[TapeRow] = field(default_factory=list)

    def __post_init__(self) -> None:
        for index, market_slice in enumerate(self.slices):
            self._find_files(market_slice)
            self._added += self._joins(index, market_slice)
        self._added.sort(key=lambda row: row[AT])

    def __iter__(self) -> Iterator[TapeRows]:
        sources = [
            (min(part.first_at for part in files[min(files)]), self._read(recording))
            for recording, files in sorted(self._files.items())
        ]
        return merged([*sources, (0, iter([as_array(self._added)]))])

    def _find_files(self, market_slice: MarketSlice) -> None:
        spans: dict[str, tuple[Instant, Instant]] = {}
        for run, start, end in market_slice.pieces:
            spans[run.recording] = spans.get(run.recording, (start, end))[0], end
        for recording, span in spans.items():
            with self.context.store.read() as db:
                parts = db.tapes.parts(market_slice.market_id, recording, *span)
            for part in parts:
                self._files.setdefault(recording, defaultdict(list))[part.number].append(part)
                self.row_count += part.row_count
                self.trade_count += part.trade_count
                self._cite(part)

    def _cite(self, part: Part) -> None:
        self.evidence[part.sha256] = Evidence(part.sha256, venue_of(part.market_id), part.last_at)

    def _joins(self, index: int, market_slice: MarketSlice) -> Iterator[TapeRow]:
        """Yield rows that no file has: a book on joining a run, a gap on leaving it, the result."""
        for number, piece in enumerate(market_slice.pieces):
            if piece.joins_late:
                yield from self._opening(index, market_slice, piece)
            following = market_slice.pieces[number + 1 : number + 2]
            if piece.end < self.end and not (following and following[0].start <= piece.end + 1):
                reason = tape.REASONS.index(piece.run.ended_by or "stopped")
                yield piece.end + 1, index, tape.GAP, reason, piece.end
        if market_slice.result:
            yield market_slice.result.at, index, tape.SETTLED, market_slice.result.payout, 0

    def _opening(
        self, index: int, market_slice: MarketSlice, piece: CoveredSpan
    ) -> Iterator[TapeRow]:
        state, parts = state_at(self.context, piece.run, piece.start)
        for part in parts:
            self._cite(part)
        if state:
            book = state.terms, state.sides, tape.SNAPSHOT, state.sampled_at
            rows = as_array(whole_book(piece.start, index, *book))
            if market_slice.is_mirrored(piece.run.recording):
                mirror(rows, index)
            yield from map(tuple, rows.tolist())

    def _read(self, recording: str) -> Iterator[TapeRows]:
        ids = [market_slice.market_id for market_slice in self.slices]
        places = {market_id: index for index, market_id in enumerate(ids)}
        for number, parts in sorted(self._files[recording].items()):
            wanted = {part.market_id for part in parts}
            names = [each if each in wanted else "" for each in ids]
            rows = self.context.store.tape_files.get(recording, number, parts[0].sha256, names)
            for part in parts:
                rows = self._within_pieces(rows, places[part.market_id], part)
            yield rows

    def _within_pieces(self, rows: TapeRows, index: int, part: Part) -> TapeRows:
        market_slice = self.slices[index]
        if market_slice.is_mirrored(part.recording):
            mirror(rows, index)
        windows = [
            (piece.start + piece.joins_late, piece.end)
            for piece in market_slice.pieces
            if piece.run.recording == part.recording
            and piece.start <= part.last_at
            and piece.end >= part.first_at
        ]
        if any(start <= part.first_at and part.last_at <= end for start, end in windows):
            return rows
        kept = rows[:, MARKET] != index
        for start, end in windows:
            kept |= (rows[:, AT] >= start) & (rows[:, AT] <= end)
        within: TapeRows = rows[kept]
        return within
