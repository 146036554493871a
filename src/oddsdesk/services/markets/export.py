"""Implements `export markets`, `export history` and `export trades`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.amounts import number
from oddsdesk.model.contracts import Listed
from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.model.research import Column
from oddsdesk.model.time import Instant, optional_time, rfc3339, seconds
from oddsdesk.model.trading import History, Record, Trades
from oddsdesk.outlets.tables import write_table
from oddsdesk.services.answers import Arguments, Time
from oddsdesk.services.context import Context
from oddsdesk.services.markets.completeness import unsearched
from oddsdesk.services.markets.finding import MarketId, find_market, held_market
from oddsdesk.services.markets.history import IntervalArgument, step_of
from oddsdesk.services.markets.market_ids import EVERY_ROW, Filters, find_ids
from oddsdesk.services.markets.series import PriceSeries, SeriesReader
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.markets.trades import read_trades, stored_trades, trade_row
from oddsdesk.venues.registry import url_of

_MARKETS = (
    *(
        Column(name, "text")
        for name in (
            "market_id",
            "event_id",
            "venue",
            "title",
            "label",
            "url",
            "status",
            "outcome",
            "other_outcome",
        )
    ),
    Column("closes_at", "time"),
    *(Column(name, "number") for name in ("bid", "ask", "last_price", "payout", "volume")),
    Column("seen_at", "time"),
)
_LEADING = (Column("market_id", "text"), Column("at", "time"), Column("outcome", "text"))
_OF_A_POINT = ("price", "open", "high", "low", "bid", "ask", "volume")
_HISTORY = (
    *_LEADING,
    Column("resolution_seconds", "count"),
    *(Column(name, "number") for name in _OF_A_POINT),
)
_TRADES = (
    *_LEADING,
    Column("price", "number"),
    Column("size", "number"),
    Column("taker_side", "text"),
    Column("is_block", "count"),
    Column("trade_id", "text"),
)

RowIterator = Iterator[Sequence[object]]


class SpanOptions(Arguments):
    market_ids: list[MarketId] = Field([], max_length=1000)
    """The markets to export. If empty, all with stored records are, and no venue is called."""
    start: Time | None = None
    end: Time | None = None
    interval: IntervalArgument | None = None


class Exported(TypedDict):
    file: str
    rows: int
    missing: list[Missing]


def export_markets(context: Context, out: Path, query: Filters) -> Exported:
    """Write the stored markets that a search finds. Prices are the first outcome's."""
    context.require_output_path(out)
    with context.store.read() as db:
        if not db.contracts.any():
            raise Refusal("not_found", "No market is held yet. Run `oddsdesk sync`.")
        found, states = find_ids(db, query, EVERY_ROW, context.clock()), db.venues.syncs()
        count = write_table(out, _MARKETS, map(_market_cells, db.contracts.by_ids(found.ids)))
    missing = unsearched(context, states, query.venues) + found.missing
    return Exported(file=str(out), rows=count, missing=missing)


def export_history(context: Context, out: Path, options: SpanOptions) -> Exported:
    def rows(session: VenueSession, listed: Listed, end: Instant) -> RowIterator:
        contract = listed.contract
        for series in _all_series(session, listed, options, end):
            for point in series.points:
                leading = contract.market_id, rfc3339(point.at), contract.outcomes[0]
                yield (
                    *leading,
                    seconds(series.step),
                    *(number(getattr(point, n)) for n in _OF_A_POINT),
                )

    return _export(context, out, options, History, _HISTORY, rows)


def export_trades(context: Context, out: Path, options: SpanOptions) -> Exported:
    def rows(session: VenueSession, listed: Listed, end: Instant) -> RowIterator:
        contract, start = listed.contract, options.start
        found = (
            read_trades(session, contract, start, end, None)
            if options.market_ids
            else stored_trades(session, contract, start, end)
        )
        for trade, _ in reversed(found):
            *cells, is_block = trade_row(contract, 0, trade).values()
            yield contract.market_id, *cells, int(bool(is_block)), trade.trade_id

    return _export(context, out, options, Trades, _TRADES, rows)


def _export(
    context: Context,
    out: Path,
    options: SpanOptions,
    kind: type[Record],
    columns: Sequence[Column],
    rows: Callable[[VenueSession, Listed, Instant], RowIterator],
) -> Exported:
    context.require_output_path(out)
    session, now = VenueSession(context), context.clock()
    end = now if options.end is None else min(options.end, now)
    if (options.start or 0) > end:
        raise Refusal("invalid_argument", "The start is after the end, or in the future.")
    if options.market_ids:
        markets = [find_market(session, typed) for typed in options.market_ids]
    else:
        with context.store.read() as db:
            held = db.records.markets_with(kind)
        markets = list(filter(None, (held_market(session, market_id) for market_id in held)))
    if not markets:
        raise Refusal("not_found", "None is held yet. Pass --market-id to fetch a market's.")
    distinct = {listed.contract.market_id: listed for listed in markets}.values()
    count = write_table(
        out, columns, (row for each in distinct for row in rows(session, each, end))
    )
    return Exported(file=str(out), rows=count, missing=each_once(session.missing))


def _all_series(
    session: VenueSession, listed: Listed, options: SpanOptions, end: Instant
) -> Iterator[PriceSeries]:
    with session.context.store.read() as db:
        terms = db.contracts.terms(listed.contract.market_id)
    reader = SeriesReader(session, listed, terms, options.start, end)
    step = step_of(options.interval) if options.interval else None
    series = reader.read(step) if options.market_ids else reader.stored(step)
    if step and series.points and series.step != step:
        session.note(f"points {options.interval} apart", "There are none; see resolution_seconds.")
    yield series
    while series.read_to is not None:
        reader.start = series.read_to + 1
        yield (series := reader.read(series.step, or_coarser=False))


def _market_cells(listed: Listed) -> Sequence[object]:
    each = listed.contract
    amounts = each.bid, each.ask, each.last_price, each.payout, each.volume
    names = each.market_id, each.event_id, each.venue, listed.title, each.label, url_of(listed)
    closes_at, seen_at = optional_time(each.closes_at), rfc3339(listed.evidence.at)
    return *names, each.status, *each.outcomes, closes_at, *map(number, amounts), seen_at
