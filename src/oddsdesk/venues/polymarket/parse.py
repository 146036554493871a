"""Parses Polymarket's responses, whether they are live or saved."""

from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from statistics import median_low

from msgspec import Raw

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.model.amounts import (
    ONE,
    Micros,
    micros,
    optional_change,
    optional_micros,
    optional_price,
    price_micros,
    quoted,
)
from oddsdesk.model.contracts import (
    Contract,
    ContractStatus,
    Terms,
    TickRange,
    VenueEvent,
)
from oddsdesk.model.names import event_id_of, tidy
from oddsdesk.model.responses import Changed, ResponseSubject, VenueFacts
from oddsdesk.model.sports import known_sport
from oddsdesk.model.time import MINUTE, SECOND, from_epoch
from oddsdesk.model.trading import (
    BookSnapshot,
    ContractTrade,
    History,
    Level,
    OrderBook,
    Point,
    Resolution,
    ResponseKind,
    Trades,
)
from oddsdesk.pricing.books import book_of
from oddsdesk.venues.polymarket import wire
from oddsdesk.venues.polymarket.fees import schedule_of
from oddsdesk.venues.polymarket.ids import POLYMARKET, is_condition, reference
from oddsdesk.venues.requests import (
    RowReader,
    decode,
    first_row,
    game_end,
    rows_in,
    subject_of,
    time_of,
)

_RESOLVED = ("resolved", "settled")
_PAYOUTS = ([1, 0], [0, 1], [Decimal("0.5")] * 2)
_ORACLE = {Decimal(payout * 10**12): payout for payout in (0, ONE // 2, ONE)}


def recognise(body: bytes) -> ResponseKind | None:
    top = first_row(body)
    inner = next((top[name] for name in ("data", "events", "markets") if name in top), b"")
    row = top | first_row(inner)
    if "asset_id" in top and "market" in top and "event_type" not in top:
        return "book"
    if "side" in row and ("condition_id" in row or "conditionId" in row):
        return "trades"
    if "payouts" in row or row.keys() >= {"condition_id", "status", "price"}:
        return "resolution"
    if "history" in top or ("pagination" in top and "price" in row):
        return "history"
    is_gammas = "slug" in row and ("title" in row or "question" in row)
    return (
        "catalogue" if is_gammas or row.keys() & {"conditionId", "tokens", "next_cursor"} else None
    )


def parse(kind: ResponseKind, document: Document, subject: ResponseSubject | None) -> VenueFacts:
    rows, body = RowReader(document), document.body
    paging = decode(body, wire.Paging) if body.lstrip().startswith(b"{") else wire.Paging()
    rows.facts.cursor = (paging.pagination or paging).next_cursor or None
    if kind == "catalogue":
        _catalogue(rows, body)
    elif kind == "book":
        for row in rows_in(body):
            _snapshot(rows, decode(row, wire.Book))
    elif kind == "history":
        _history(rows, body, subject_of(subject, POLYMARKET))
    elif kind == "trades":
        _trades(rows, rows_in(body, "data"))
    else:
        rows.each("result", rows_in(body, "data"), wire.Resolution, lambda r: _resolution(rows, r))
    return rows.done()


def _catalogue(rows: RowReader, body: bytes) -> None:
    top = first_row(body)
    if "question" in top:
        rows.each("market", rows_in(body), wire.Market, lambda each: _loose_market(rows, each))
    elif "slug" in top:
        rows.each("event", rows_in(body), wire.Event, lambda each: _whole_event(rows, each))
    elif "markets" in top:
        listed = rows_in(body, "markets")
        rows.each("market", listed, wire.Market, lambda each: _loose_market(rows, each))
    elif "events" in top:
        rows.each("event", rows_in(body, "events"), wire.Event, lambda e: _whole_event(rows, e))
    elif "data" in top:
        listed = rows_in(body, "data")
        rows.each("market", listed, wire.ClobMarket, lambda m: _market(rows, _as_gamma(m), None))
    # A search that finds nothing leaves its list out, and a saved list may be empty.
    elif top.keys() - {"pagination"}:
        raise Changed("it lists no events or markets")


def _whole_event(rows: RowReader, event: wire.Event) -> None:
    event_id = _event(rows, event)
    rows.facts.row_stamps += filter(None, [rows.stamp(event.updated_at)])
    rows.each("market", event.markets, wire.Market, lambda each: _market(rows, each, event_id))


def _loose_market(rows: RowReader, market: wire.Market) -> None:
    event_id = None
    if market.events:
        event = decode(market.events[0], wire.Event)
        event.tags = event.tags or market.tags
        event_id = _event(rows, event)
    rows.facts.creation_stamps += filter(None, [time_of(market.created_at)])
    rows.facts.row_stamps += filter(None, [time_of(market.updated_at)])
    _market(rows, market, event_id)


def _event(rows: RowReader, event: wire.Event) -> str:
    tags = tuple(tidy(tag.label) for tag in event.tags or () if tag.label)
    made = VenueEvent(
        event_id=event_id_of(POLYMARKET, str(event.id)),
        venue=POLYMARKET,
        key=str(event.id),
        slug=event.slug.lower(),
        title=tidy(event.title),
        series=event.series_slug,
        category=event.category or None,
        tags=tags,
        sport=next(filter(None, map(known_sport, tags)), None),
        starts_at=time_of(event.start_time),  # `startDate` is only when it was listed.
        game_key=str(event.game_id) if event.game_id else None,
        exclusive=event.neg_risk,
        markets_listed=len(event.markets or ()) or None,
    )
    rows.facts.events.append(made)
    return made.event_id


def _market(rows: RowReader, market: wire.Market, event_id: str | None) -> None:
    rows.stamp(market.updated_at)
    if not market.condition_id:
        return  # A placeholder in an event, which is not deployed and has no id to be found by.
    outcomes = [tidy(name)[:200] for name in _texts(market.outcomes)]
    if len(outcomes) != 2:
        raise ValueError(f"it has {len(outcomes)} outcomes, not two")
    payout = _payout(market)
    status = "settled" if payout is not None else _status(market)
    contract = Contract(
        market_id=_market_id(market.condition_id),
        venue=POLYMARKET,
        status=status,
        event_id=event_id,
        slug=market.slug.lower() if market.slug else None,
        title=tidy(market.question),
        label=tidy(market.group_item_title or "") or None,
        outcomes=(outcomes[0], outcomes[1]),
        assets=_assets(market),
        closes_at=time_of(market.closed_time if market.closed else None)
        or time_of(market.end_date),
        bid=quoted(market.best_bid) if status == "open" else None,
        ask=quoted(market.best_ask) if status == "open" else None,
        last_price=optional_price(market.last_trade_price) or None,
        payout=payout,
        volume=optional_micros(market.volume_num),
        volume_24h=optional_micros(market.volume24hr),
        expected_at=game_end(market.game_start_time) if market.sports_market_type else None,
        change_24h=optional_change(market.one_day_price_change),
    )
    tick = optional_price(market.order_price_min_tick_size)
    strike = {"type": market.sports_market_type, "line": market.line}
    terms = Terms(
        rules=market.description or "",
        venue_status=_resolution_status(market),
        opens_at=time_of(market.start_date),
        starts_at=time_of(market.game_start_time),
        settled_at=time_of(market.closed_time) if market.closed else None,
        ticks=(TickRange(0, ONE, tick),) if tick else (),
        min_size=optional_micros(market.order_min_size),
        strike={name: str(value) for name, value in strike.items() if value is not None},
        fee=schedule_of(market),
        settlement_source=market.resolution_source or None,
    )
    rows.facts.contracts.append((contract, terms))


def _as_gamma(market: wire.ClobMarket) -> wire.Market:
    return wire.Market(
        condition_id=market.condition_id,
        question=market.question,
        closed=market.closed,
        outcomes=[token.outcome for token in market.tokens],
        slug=market.market_slug,
        clob_token_ids=[token.token_id for token in market.tokens if token.token_id],
        outcome_prices=[Decimal(token.winner) for token in market.tokens],
        uma_resolution_status="resolved" if any(t.winner for t in market.tokens) else None,
        active=market.active,
        accepting_orders=market.accepting_orders,
        enable_order_book=market.enable_order_book,
        description=market.description,
        end_date=market.end_date_iso,
        game_start_time=market.game_start_time,
        order_min_size=market.minimum_order_size,
        order_price_min_tick_size=market.minimum_tick_size,
    )


def _market_id(condition: str) -> str:
    if not is_condition(condition):
        raise ValueError("its condition id is not 0x and 64 hex digits")
    return reference(condition).market_id


def _texts(listed: wire.Texts) -> list[str]:
    return (
        (decode(listed.encode(), list[str]) if isinstance(listed, str) else listed)
        if listed
        else []
    )


def _assets(market: wire.Market) -> tuple[str, ...]:
    """Return the asset ids that trade. Both lists can be filled, so the version decides."""
    by_version = {"v1": market.clob_token_ids, "v2": market.position_ids}
    assets = tuple(_texts(by_version.get(market.version or "v1")))
    if len(assets) not in (0, 2) or not all(map(str.isdigit, assets)):
        raise ValueError("its asset ids are not one string of digits for each outcome")
    return assets


def _status(market: wire.Market) -> ContractStatus:
    """Return the market's status. The flags can disagree, and `closed` outranks the rest."""
    if market.closed or market.archived:
        return "closed"
    if market.active is False:
        return "unopened"
    return "paused" if False in (market.accepting_orders, market.enable_order_book) else "open"


def _resolution_status(market: wire.Market) -> str | None:
    return market.resolution_status if market.version == "v2" else market.uma_resolution_status


def _payout(market: wire.Market) -> Micros | None:
    """Return a resolved market's payout. Old closed markets show 0 and 0, or their last prices."""
    prices = market.outcome_prices
    if not prices or _resolution_status(market) not in _RESOLVED:
        return None
    prices = decode(prices.encode(), list[Decimal]) if isinstance(prices, str) else prices
    return (
        price_micros(prices[0])
        if all(p.is_finite() for p in prices) and prices in _PAYOUTS
        else None
    )


def _snapshot(rows: RowReader, book: wire.Book) -> None:
    rows.facts.stamps += [from_epoch(int(book.timestamp))] if book.timestamp else []
    rows.facts.records.append(BookSnapshot(_market_id(book.market), book_in(book), book.asset_id))


def book_in(its: wire.Book) -> OrderBook:
    bids, asks = (
        [Level(price_micros(level.price), micros(level.size)) for level in side or ()]
        for side in (its.bids, its.asks)
    )
    return book_of(bids, asks)


def _history(rows: RowReader, body: bytes, subject: ResponseSubject) -> None:
    points: list[Point] = []
    served = {subject.step or 0}

    def take(at: int, dollars: Decimal, resolution_seconds: int = 0) -> None:
        price = price_micros(dollars)
        served.add(resolution_seconds * SECOND)
        points.append(Point(from_epoch(at), ONE - price if subject.outcome else price))

    if "history" in first_row(body):
        rows.each("point", rows_in(body, "history"), wire.ClobPoint, lambda p: take(p.t, p.p))
    else:
        rows.each(
            "point",
            rows_in(body, "data"),
            wire.Point,
            lambda p: take(p.timestamp, p.price, p.resolution_seconds),
        )
    points.sort()
    rows.facts.stamps += [point.at for point in points[-1:]]
    gap = median_low([b.at - a.at for a, b in pairwise(points)] or [0])
    step = max(served) or max(round(gap / MINUTE), 1) * MINUTE
    rows.facts.records.append(History(subject.market_id, step, points))


def _trades(rows: RowReader, listed: list[Raw]) -> None:
    by_market: dict[str, list[ContractTrade]] = defaultdict(list)

    def take(trade: wire.Trade) -> None:
        is_placed, is_second = trade.outcome_index in (0, 1), trade.outcome_index == 1
        if not (is_placed or trade.token_id):
            raise ValueError("it names neither its outcome nor its asset")
        at, price = from_epoch(trade.timestamp), price_micros(trade.price)
        made = ContractTrade(
            at,
            ONE - price if is_second else price,
            micros(trade.size),
            (trade.side == "BUY") != is_second,
            asset=None if is_placed else trade.token_id,
        )
        by_market[_market_id(trade.condition_id)].append(made)
        rows.facts.stamps.append(at)

    rows.each("trade", listed, wire.Trade, take)
    rows.facts.row_stamps = rows.facts.stamps
    rows.facts.records += [Trades(*each) for each in by_market.items()]


def _resolution(rows: RowReader, result: wire.Resolution) -> None:
    """Record a result, which means nothing until the status is `resolved`."""
    if result.status == "resolved":
        rows.facts.records.append(Resolution(_market_id(result.condition_id), _paid(result)))


def _paid(result: wire.Resolution) -> Micros:
    """Return the first outcome's payout. Most markets state a price, and the rest millionths."""
    if not result.payouts:
        if result.price is None or not result.price.is_finite() or result.price not in _ORACLE:
            raise ValueError("it states no payouts, and no price of 0, 0.5 or 1")
        return _ORACLE[result.price]
    payouts = [micros(payout) // ONE for payout in result.payouts]
    if len(payouts) != 2 or sum(payouts) != ONE:
        raise ValueError("its payouts do not add up to a dollar")
    return payouts[0]
