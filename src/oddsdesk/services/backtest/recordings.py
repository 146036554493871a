"""`list_recordings` reports which books were recorded when, and where the gaps are."""

from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing
from oddsdesk.model.tape import FAULTS, venue_of
from oddsdesk.model.time import rfc3339
from oddsdesk.replay.coverage import gaps_between, pieces_of
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text
from oddsdesk.services.backtest.inputs import BacktestScope, known_result, recorded_markets
from oddsdesk.services.backtest.reports import GapRow, gap_row
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import MarketId, find_market, held_market
from oddsdesk.services.markets.live_books import catch_up, live_book
from oddsdesk.services.markets.session import VenueSession

if TYPE_CHECKING:
    from oddsdesk.replay.coverage import CoveredSpan

_SHOWN, _SHOWN_FOR_ONE = 3, 100


class RecordingsQuery(Paged):
    market_id: MarketId | None = None
    event_id: Text | None = None


class SpanRow(TypedDict):
    recording_id: str
    start: str
    end: str
    sampled: bool
    ended_by: str | None


class ResultRow(TypedDict):
    outcome: str
    payout: float


class RecordingRow(TypedDict):
    market_id: str
    event_id: str | None
    title: str | None
    start: str
    end: str
    recording_now: bool
    sampled: bool
    rows: int
    trades: int
    span_count: int
    spans: list[SpanRow]
    gap_count: int
    gaps: list[GapRow]
    result: ResultRow | None


def list_recordings(context: Context, query: RecordingsQuery) -> Answer[list[RecordingRow]]:
    catch_up(context)
    pager, session = Pager(query, context.clock()), VenueSession(context)
    with context.store.read() as db:
        ids = db.tapes.market_ids()
    if query.event_id:
        ids = recorded_markets(context, BacktestScope(event_id=query.event_id))
    if query.market_id:
        named = find_market(session, query.market_id, None).contract.market_id
        ids = [each for each in ids if each == named]
    shown = _SHOWN_FOR_ONE if query.market_id else _SHOWN
    items = (_item(session, market_id, shown) for market_id in ids[pager.offset :])
    why = "None is held. set_recording starts one; `oddsdesk import` takes a saved stream."
    missing = [] if ids else [Missing(what="recordings", why=why)]
    meta = {"note": f"Each row has its latest {shown} spans and gaps."}
    return pager.answer(items, context.clock(), missing, meta, already_offset=True)


def _item(session: VenueSession, market_id: str, shown: int) -> Item[RecordingRow]:
    context, listed = session.context, held_market(session, market_id)
    with context.store.read() as db:
        pieces, about = pieces_of(db.tapes.runs(market_id)), db.tapes.about(market_id)
        (_, rows, trades), last = db.tapes.totals(market_id), db.tapes.last_part(market_id)
    spans = [_span_row(piece, about[piece.run.recording].is_sampled) for piece in pieces]
    gaps, ending = [gap_row(gap) for gap in gaps_between(pieces)], pieces[-1].run.ended_by
    is_recording = live_book(context, market_id) is not None
    if ending is None and not is_recording:  # Its journal is on a machine that has gone quiet.
        ending = "interrupted"
    if ending in FAULTS:
        gaps.append(GapRow(start=spans[-1]["end"], end=None, reason=ending or ""))
    result = listed and known_result(session, listed, about)
    row = RecordingRow(
        market_id=market_id,
        event_id=(listed and listed.contract.event_id) or None,
        title=listed.title if listed and (listed.event or listed.contract.title) else None,
        start=spans[0]["start"],
        end=spans[-1]["end"],
        recording_now=is_recording,
        sampled=any(span["sampled"] for span in spans),
        rows=rows,
        trades=trades,
        span_count=len(spans),
        spans=spans[-shown:],
        gap_count=len(gaps),
        gaps=gaps[-shown:],
        result=None,
    )
    if listed and result:
        row["result"] = ResultRow(outcome=listed.contract.outcomes[0], payout=result.payout / ONE)
    return Item(row, [Evidence(last.sha256, venue_of(market_id), last.last_at)] if last else [])


def _span_row(piece: "CoveredSpan", is_sampled: bool) -> SpanRow:
    return SpanRow(
        recording_id=piece.run.recording,
        start=rfc3339(piece.start),
        end=rfc3339(piece.end),
        sampled=is_sampled,
        ended_by=piece.run.ended_by,
    )
