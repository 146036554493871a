"""Parses Kalshi's responses, whether they are live or saved."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

import msgspec
from msgspec import Raw

from oddsdesk.feeds.formats.documents import Document, instant_of
from oddsdesk.model.amounts import (
    ONE,
    Micros,
    micros,
    optional_micros,
    optional_price,
    price_micros,
    quoted,
)
from oddsdesk.model.contracts import (
    Contract,
    ContractStatus,
    Series,
    Terms,
    TickRange,
    VenueEvent,
)
from oddsdesk.model.names import event_id_of, tidy
from oddsdesk.model.responses import Changed, ResponseSubject, VenueFacts
from oddsdesk.model.sports import known_sport, sport_names
from oddsdesk.model.time import DAY, HOUR, MINUTE, from_epoch, parse_instant
from oddsdesk.model.trading import (
    BookSnapshot,
    ContractTrade,
    History,
    Level,
    Point,
    ResponseKind,
    Trades,
)
from oddsdesk.pricing.books import book_of, mirrored
from oddsdesk.venues.kalshi import wire
from oddsdesk.venues.kalshi.fees import changes_in
from oddsdesk.venues.kalshi.ids import KALSHI, reference
from oddsdesk.venues.requests import (
    Fields,
    RowReader,
    decode,
    factor,
    first_row,
    rows_in,
    subject_of,
    time_of,
)

_STATUSES: dict[str, ContractStatus] = {
    "initialized": "unopened",
    "active": "open",
    "inactive": "paused",
    **dict.fromkeys(("closed", "determined", "disputed", "amended"), "closed"),
    "finalized": "settled",
}
_PAYOUTS = {"yes": ONE, "no": 0}
_LISTS = ("series", "event", "events", "market", "markets")
_GAME_SERIES = re.compile(r"KX(\w+?)(?:GAME|FIGHT|SPREAD|TOTAL)?")
_SHORTEST_DAY = 23 * HOUR


def recognise(body: bytes) -> ResponseKind | None:
    top = first_row(body)
    row = next((first_row(top[name]) for name in (*_LISTS, "trades") if name in top), {})
    if any(name.startswith("orderbook") for name in top):
        return "book"
    if "candlesticks" in top or "candlesticks" in row:
        return "history"
    if "trades" in top:
        return "trades"
    is_kalshis = "event_ticker" in top | row or "fee_type" in top or "frequency" in row
    return "catalogue" if is_kalshis or "fee_type" in row or "cursor" in top else None


def parse(kind: ResponseKind, document: Document, subject: ResponseSubject | None) -> VenueFacts:
    rows, body = RowReader(document), document.body
    paging = decode(body, wire.Paging) if body.lstrip().startswith(b"{") else wire.Paging()
    rows.facts.cursor = paging.cursor or None
    if kind == "catalogue":
        _catalogue(rows, body, paging)
    elif kind == "ranking":
        _ranking(rows.facts, decode(body, wire.Ranking))
    elif kind == "book":
        for row in rows_in(body, "orderbooks"):
            rows.facts.records.append(_snapshot(decode(row, wire.Book), subject))
    elif kind == "history":
        for row in rows_in(body, "markets"):
            _history(rows, decode(row, wire.Candles), subject)
    elif kind == "trades":
        _trades(rows, rows_in(body, "trades"))
    elif kind == "fee_changes":
        rows.facts.fee_changes += changes_in(decode(body, wire.FeeChanges))
    else:
        cutoff = decode(body, wire.Cutoff)
        rows.facts.cutoffs = (
            instant_of(cutoff.market_settled_ts),
            instant_of(cutoff.trades_created_ts),
        )
    return rows.done()


def _catalogue(rows: RowReader, body: bytes, paging: wire.Paging) -> None:
    milestones: dict[str, wire.Milestone] = {}
    for raw in paging.milestones or ():
        try:
            milestone = decode(raw, wire.Milestone)
            time_of(milestone.start_date)
        except ValueError:
            continue  # It only dates an event, whose start is then unknown.
        milestones |= dict.fromkeys(milestone.related_event_tickers or (), milestone)

    def take_event(event: wire.Event) -> None:
        rows.stamp(event.last_updated_ts)
        rows.facts.events.append(_event(event, milestones.get(event.event_ticker)))
        rows.each("market", event.markets, wire.Market, lambda market: _market(rows, market))

    for name, listed in _lists(body):
        if name == "series":
            rows.each("series", listed, wire.Series, lambda series: _series(rows, series))
        elif name.startswith("event"):
            rows.each("event", listed, wire.Event, take_event)
        else:
            rows.each("market", listed, wire.Market, lambda market: _market(rows, market))


def _ranking(facts: VenueFacts, ranking: wire.Ranking) -> None:
    """Name the events of the site's search in its order, or those of trades by their number."""
    if ranking.trades is not msgspec.UNSET:
        traded = Counter(trade.ticker.rpartition("-")[0] for trade in ranking.trades or ())
        keys = [key for key, _ in traded.most_common()]
    elif ranking.current_page is not msgspec.UNSET:
        keys = [found.event_ticker for found in ranking.current_page or ()]
        facts.cursor = (keys and ranking.next_cursor) or None
    else:
        raise Changed("it lists no events or trades")
    facts.ranked_events = [key for key in keys if key and not key.startswith("KXMVE")]


def _lists(body: bytes) -> Iterator[tuple[str, list[Raw]]]:
    """Yield a body's lists of rows by name. A saved file may have the rows with no envelope."""
    top: Fields = first_row(body)
    if "event_ticker" in top:
        yield "market" if "ticker" in top else "event", rows_in(body)
    elif "ticker" in top:
        yield "series", rows_in(body)
    elif not top.keys() & _LISTS:
        raise Changed("it lists no series, events or markets")
    else:
        named = (name for name in _LISTS if name in top and bytes(top[name]) != b"null")
        yield from ((name, rows_in(top[name])) for name in named)


def _series(rows: RowReader, series: wire.Series) -> None:
    rows.stamp(series.last_updated_ts)
    rows.facts.series.append(
        Series(
            key=series.ticker,
            title=tidy(series.title),
            category=series.category or None,
            tags=tuple(series.tags or ()),
            fee_type=series.fee_type,
            fee_multiplier=factor(series.fee_multiplier),
            terms_url=series.contract_terms_url or None,
            settlement_sources=tuple(s.name for s in series.settlement_sources or () if s.name),
        )
    )


def _event(event: wire.Event, milestone: wire.Milestone | None = None) -> VenueEvent:
    key, league = event.event_ticker.upper(), _GAME_SERIES.fullmatch(event.series_ticker)
    sport = known_sport(league[1]) if league else None
    return VenueEvent(
        event_id=event_id_of(KALSHI, key),
        venue=KALSHI,
        key=key,
        slug=key,
        title=tidy(event.title) or key,
        subtitle=tidy(event.sub_title or "") or None,
        series=event.series_ticker,
        category=event.category or None,
        # Kalshi writes "Pro Football" where people say NFL, which only its tickers have.
        tags=tuple(sport_names()[sport][:1]) if sport else (),
        sport=sport,
        # No market field is the start: `occurrence_datetime` is hours later.
        starts_at=time_of(milestone.start_date) if milestone else None,
        game_key=milestone.id if milestone else None,
        exclusive=event.mutually_exclusive,
        markets_listed=len(event.markets or ()) or None,
        fee_type=event.fee_type_override or None,
        fee_multiplier=factor(event.fee_multiplier_override),
    )


def _market(rows: RowReader, market: wire.Market) -> None:
    rows.stamp(market.updated_time)
    status = _STATUSES.get(market.status, "unknown")
    bid, ask = (
        quoted(price) if status == "open" else None
        for price in (market.yes_bid_dollars, market.yes_ask_dollars)
    )
    last, earlier = map(optional_price, (market.last_price_dollars, market.previous_price_dollars))
    is_to_come = status not in ("closed", "settled")
    contract = Contract(
        market_id=reference(market.ticker).market_id,
        venue=KALSHI,
        status=status,
        event_id=event_id_of(KALSHI, market.event_ticker.upper()),
        title=tidy(market.title or "") or None,
        label=tidy(market.yes_sub_title or "") or None,
        closes_at=time_of(market.close_time),
        bid=bid,
        ask=ask,
        bid_size=bid and optional_micros(market.yes_bid_size_fp),
        ask_size=ask and optional_micros(market.yes_ask_size_fp),
        last_price=last or None,
        payout=_payout(market) if status == "settled" else None,
        volume=optional_micros(market.volume_fp),
        volume_24h=optional_micros(market.volume_24h_fp),
        open_interest=optional_micros(market.open_interest_fp),
        is_combo=bool(market.mve_collection_ticker) or market.ticker.startswith("KXMVE"),
        expected_at=time_of(market.expected_expiration_time) if is_to_come else None,
        change_24h=last - earlier if last and earlier else None,
    )
    rows.facts.contracts.append((contract, _terms(market)))
    if not rows.facts.events or rows.facts.events[-1].event_id != contract.event_id:
        series = market.event_ticker.partition("-")[0]
        implied = _event(wire.Event(market.event_ticker, series, market.title or ""))
        rows.facts.events.append(msgspec.structs.replace(implied, is_implied=True))


def _payout(market: wire.Market) -> Micros | None:
    """Return the payout. The stated value comes first, since a tie or a scalar pays a fraction."""
    value = optional_price(market.settlement_value_dollars)
    return _PAYOUTS.get(market.result or "") if value is None else value


def _terms(market: wire.Market) -> Terms:
    rules = (market.rules_primary, market.rules_secondary, market.early_close_condition)
    strike = {"type": market.strike_type, "floor": market.floor_strike, "cap": market.cap_strike}
    custom = {} if market.mve_selected_legs else market.custom_strike or {}
    return Terms(
        rules="\n\n".join(filter(None, rules)),
        venue_status=market.status,
        opens_at=time_of(market.open_time),
        settled_at=time_of(market.settlement_ts),
        ticks=tuple(
            TickRange(*map(price_micros, (each.start, each.end, each.step)))
            for each in market.price_ranges or ()
        ),
        min_size=ONE // 100,
        strike={name: str(value) for name, value in (strike | custom).items() if value is not None},
        legs=tuple(
            (reference(leg.market_ticker).market_id, leg.side)
            for leg in market.mve_selected_legs or ()
        ),
        fee_waived_until=time_of(market.fee_waiver_expiration_time),
    )


def _market_id(ticker: str | None, subject: ResponseSubject | None) -> str:
    return reference(ticker).market_id if ticker else subject_of(subject, KALSHI).market_id


def _snapshot(book: wire.Book, subject: ResponseSubject | None) -> BookSnapshot:
    sides = book.orderbook if book.orderbook_fp is None else book.orderbook_fp
    in_cents = book.orderbook_fp is None and not any(
        name.endswith("_dollars") for name in sides or ()
    )
    names = ("yes", "no") if in_cents else ("yes_dollars", "no_dollars")
    # An empty side may be left out, but not beside a key that might be its new name.
    if sides is None or (names - sides.keys() and sides.keys() - {*names, "yes", "no"}):
        raise Changed("the book has no yes_dollars and no_dollars under orderbook_fp")
    if sides and not names & sides.keys():
        raise Changed("the book's sides are not in dollars")
    yes, no = (_levels(sides.get(name), 100 if in_cents else 1) for name in names)
    # Both lists are bids.
    return BookSnapshot(_market_id(book.ticker, subject), book_of(yes, mirrored(no)))


def _levels(side: Raw | None, per_dollar: int) -> list[Level]:
    pairs = msgspec.json.decode(side or b"null", type=list[tuple[Decimal, Decimal]] | None) or ()
    return [Level(price_micros(price / per_dollar), micros(size)) for price, size in pairs]


def _history(rows: RowReader, candles: wire.Candles, subject: ResponseSubject | None) -> None:
    market_id, points = _market_id(candles.ticker or candles.market_ticker, subject), list[Point]()
    rows.each("candle", candles.candlesticks, wire.Candle, lambda each: points.append(_point(each)))
    points.sort(key=lambda point: point.at)
    rows.facts.stamps += [point.at for point in points[-1:]]
    step = (subject and subject.step) or _period_of(points)
    rows.facts.records.append(History(market_id, step, points))


def _point(candle: wire.Candle) -> Point:
    if not any(name.startswith("close") for name in candle.yes_bid):
        raise msgspec.ValidationError("yes_bid has no close")
    prices = (optional_price(_dollars(candle.price, n)) for n in ("close", "open", "high", "low"))
    close, opening, high, low = prices
    bid, ask = (quoted(_dollars(side, "close")) for side in (candle.yes_bid, candle.yes_ask))
    volume = optional_micros(candle.volume if candle.volume_fp is None else candle.volume_fp)
    return Point(from_epoch(candle.end_period_ts), close, opening, high, low, bid, ask, volume)


def _dollars(prices: wire.Prices, name: str) -> Decimal | None:
    value = prices.get(f"{name}_dollars", prices.get(name))
    if isinstance(value, int):  # The bare names once held cents, and 1 would read as a dollar.
        raise msgspec.ValidationError(f"{name} is not a dollar string")
    return None if value is None else msgspec.convert(value, Decimal)


def _period_of(points: list[Point]) -> int:
    """Infer the period, which a saved response omits. New York's days vary in length."""
    if any(point.at % HOUR for point in points):
        return MINUTE
    gaps = [later.at - earlier.at for earlier, later in pairwise(points)]
    return DAY if gaps and min(gaps) >= _SHORTEST_DAY else HOUR


def _trades(rows: RowReader, listed: list[Raw]) -> None:
    by_market: dict[str, list[ContractTrade]] = defaultdict(list)

    def take(trade: wire.Trade) -> None:
        if not (side := trade.taker_outcome_side or trade.taker_side):
            raise msgspec.ValidationError("it has no taker_outcome_side")
        at, price = parse_instant(trade.created_time), price_micros(trade.yes_price_dollars)
        made = ContractTrade(
            at, price, micros(trade.count_fp), side == "yes", trade.trade_id, trade.is_block_trade
        )
        by_market[_market_id(trade.ticker, None)].append(made)
        rows.facts.stamps.append(at)

    rows.each("trade", listed, wire.Trade, take)
    rows.facts.records += [Trades(*each) for each in by_market.items()]
