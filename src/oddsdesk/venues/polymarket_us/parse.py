"""Parses Polymarket US's responses, whether they are live or saved.

A market is one instrument. Its first outcome is the long side, which the book and the quotes price.
"""

import re
from itertools import pairwise
from statistics import median_low

from oddsdesk.feeds.formats.documents import Document
from oddsdesk.model.amounts import (
    ONE,
    Micros,
    complement,
    micros,
    optional_micros,
    optional_price,
    price_micros,
    quoted,
)
from oddsdesk.model.contracts import (
    Contract,
    ContractStatus,
    FeeSchedule,
    Terms,
    TickRange,
    VenueEvent,
)
from oddsdesk.model.markets import SPREADS
from oddsdesk.model.names import event_id_of, fold, tidy
from oddsdesk.model.responses import Changed, ResponseSubject, VenueFacts
from oddsdesk.model.sports import known_sport
from oddsdesk.model.time import MINUTE, from_epoch
from oddsdesk.model.trading import BookSnapshot, History, Level, Point, Resolution, ResponseKind
from oddsdesk.pricing.books import book_of
from oddsdesk.pricing.points import resampled
from oddsdesk.venues.polymarket_us import wire
from oddsdesk.venues.polymarket_us.client import COARSE_STEP
from oddsdesk.venues.polymarket_us.ids import POLYMARKET_US, game_types
from oddsdesk.venues.requests import (
    RowReader,
    decode,
    factor,
    first_row,
    game_end,
    rows_in,
    subject_of,
    time_of,
)

_RESOLVED = "MARKET_STATUS_RESOLVED"
_STATUSES: dict[str, ContractStatus] = {
    "MARKET_STATUS_UNSPECIFIED": "unopened",
    "MARKET_STATUS_OPEN": "open",
    "MARKET_STATUS_HALTED": "paused",
    "MARKET_STATUS_CLOSED": "closed",
    "MARKET_STATUS_RESOLVING": "closed",
    _RESOLVED: "closed",
}
_HANDICAP = re.compile(r"[+-]\d{1,4}(?:\.\d{1,4})?")
_LONGEST_NICKNAME = 2  # In words, as in "Fighting Irish".


def recognise(body: bytes) -> ResponseKind | None:
    top = first_row(body)
    if "offers" in first_row(top.get("marketData", b"")):
        return "book"
    if "longPrice" in first_row(top.get("history", b"")):
        return "history"
    if top.keys() >= {"slug", "settlement"}:
        return "resolution"
    event = first_row(top.get("events") or top.get("event") or b"") or top
    market = first_row(event.get("markets") or top.get("market") or b"")
    return "catalogue" if "marketSides" in market and "slug" not in top else None


def parse(kind: ResponseKind, document: Document, subject: ResponseSubject | None) -> VenueFacts:
    rows, body = RowReader(document), document.body
    if kind == "catalogue":
        _catalogue(rows, body)
    elif kind == "book":
        _snapshot(rows, decode(body, wire.BookAnswer).market_data)
    elif kind == "history":
        _history(rows, decode(body, wire.History), subject_of(subject, POLYMARKET_US))
    else:
        result = decode(body, wire.Settlement)
        payout = price_micros(result.settlement)
        rows.facts.records.append(Resolution(_market_id(result.slug), payout))
    return rows.done()


def _catalogue(rows: RowReader, body: bytes) -> None:
    top = first_row(body)
    name = next((each for each in ("events", "markets", "event", "market") if each in top), None)
    if name is None:
        raise Changed("it lists no events or markets")
    listed = rows_in(body, name) if name.endswith("s") else [top[name]]
    rows.facts.row_count = len(listed)
    if name.startswith("event"):
        rows.each("event", listed, wire.Event, lambda event: _event(rows, event))
    else:
        rows.each("market", listed, wire.Market, lambda market: _market(rows, market, None))


def _event(rows: RowReader, event: wire.Event) -> None:
    slug, teams = event.slug.lower(), [_team_name(team) for team in event.teams or ()]
    tags = tuple(tidy(tag.label) for tag in event.tags or () if tag.label)
    made = VenueEvent(
        event_id=event_id_of(POLYMARKET_US, slug),
        venue=POLYMARKET_US,
        key=slug,
        slug=slug,
        title=tidy(event.title),
        # The title may have only nicknames, which several colleges share.
        subtitle=" vs ".join(teams) if len(teams) == 2 else None,
        series=event.series_slug or None,
        category=event.category or None,
        tags=tags,
        sport=next(filter(None, map(known_sport, tags)), None),
        starts_at=time_of(event.start_time),
        markets_listed=len(event.markets or ()) or None,
    )
    rows.stamp(event.updated_at)
    rows.facts.events.append(made)
    rows.each("market", event.markets, wire.Market, lambda each: _market(rows, each, made.event_id))


def _market(rows: RowReader, market: wire.Market, event_id: str | None) -> None:
    if sorted(side.long for side in market.market_sides) != [False, True]:
        raise ValueError("it does not have one long side and one short side")
    long, short = sorted(market.market_sides, key=lambda side: not side.long)
    rows.stamp(market.updated_at)
    payout, outcomes = _payout(market, long, short), (_outcome(long), _outcome(short))
    status = "settled" if payout is not None else _status(market)
    title, label = tidy(market.question), tidy(market.title or "")
    if game_types().get(market.sports_market_type or "") == SPREADS and long.team and short.team:
        # The venue's own wording may be about the short side, although the prices are not.
        title, label = f"Spread: {' vs '.join(outcomes)}", outcomes[0]
    is_on_a_game = market.sports_market_type in game_types()
    contract = Contract(
        market_id=_market_id(market.slug),
        venue=POLYMARKET_US,
        status=status,
        event_id=event_id,
        slug=market.slug.lower(),
        title=title,
        label=label if label and label != title else None,
        outcomes=outcomes,
        closes_at=time_of(market.end_date),
        bid=_quote(market.best_bid_quote) if status == "open" else None,
        ask=_quote(market.best_ask_quote) if status == "open" else None,
        payout=payout,
        volume=optional_micros(market.volume),
        volume_24h=optional_micros(market.volume24hr),
        expected_at=game_end(market.game_start_time) if is_on_a_game else None,
    )
    tick, rate = optional_price(market.order_price_min_tick_size), factor(market.fee_coefficient)
    strike = {
        "type": market.sports_market_type or None,
        "line": market.line,
        "long_side": tidy(long.description),
        "long_team": long.team and _team_name(long.team),
        "short_team": short.team and _team_name(short.team),
    }
    terms = Terms(
        rules=market.description or "",
        venue_status=market.status,
        opens_at=time_of(market.start_date),
        starts_at=time_of(market.game_start_time),
        ticks=(TickRange(0, ONE, tick),) if tick else (),
        min_size=optional_micros(market.minimum_trade_qty),
        strike={name: str(value) for name, value in strike.items() if value is not None},
        fee=None if rate is None else FeeSchedule(POLYMARKET_US, rate),
    )
    rows.facts.contracts.append((contract, terms))


def _market_id(slug: str) -> str:
    return f"{POLYMARKET_US}:{slug.lower()}"


def _team_name(team: wire.Team) -> str:
    """Return the whole name. `name` may be a nickname, with the place or college in `safeName`."""
    name, other = tidy(team.name), tidy(team.safe_name or "")
    words, other_words = set(fold(name).split()), set(fold(other).split())
    if words < other_words:
        return other
    is_nickname = words.isdisjoint(other_words) and len(words) <= _LONGEST_NICKNAME
    return f"{other} {name}".strip() if is_nickname else name


def _outcome(side: wire.Side) -> str:
    """Return a side's name. A spread's side is described only by its handicap, as `-3.50`."""
    name = tidy(side.description)
    if side.team and _HANDICAP.fullmatch(name):
        name = f"{_team_name(side.team)} {float(name):+g}"
    return name[:200]


def _quote(amount: wire.Amount | None) -> Micros | None:
    return quoted(amount.value) if amount else None


def _status(market: wire.Market) -> ContractStatus:
    """Return the status. `active` stays true after the close, so it can only rule trading out."""
    status = "closed" if market.closed else _STATUSES.get(market.status, "unknown")
    return "paused" if status == "open" and market.active is False else status


def _payout(market: wire.Market, long: wire.Side, short: wire.Side) -> Micros | None:
    """Return a win's or a loss's payout. Any other comes from the settlement route."""
    prices = [optional_price(side.price) for side in (long, short)]
    return prices[0] if market.status == _RESOLVED and prices in ([ONE, 0], [0, ONE]) else None


def _snapshot(rows: RowReader, book: wire.Book) -> None:
    """Record the orders that can be taken, which are none unless the market is trading."""
    rows.stamp(book.transact_time)
    is_trading = book.state == "MARKET_STATE_OPEN"
    bids, asks = (
        [Level(price_micros(level.px.value), micros(level.qty)) for level in side if is_trading]
        for side in (book.bids, book.offers)
    )
    rows.facts.records.append(BookSnapshot(_market_id(book.market_slug), book_of(bids, asks)))


def _history(rows: RowReader, answer: wire.History, subject: ResponseSubject) -> None:
    points: list[Point] = []
    rows.each("point", answer.history, wire.Point, lambda each: points.append(_point(each)))
    points.sort(key=lambda point: point.at)
    rows.facts.stamps += [point.at for point in points[-1:]]
    # A range has every observation, and a long life has daily points whatever was asked for.
    gap = median_low([b.at - a.at for a, b in pairwise(points)] or [0])
    step = subject.step or MINUTE
    if subject.step is None or subject.step >= COARSE_STEP:
        step *= max(round(gap / step), 1)
    rows.facts.records.append(History(subject.market_id, step, resampled(points, step)))


def _point(point: wire.Point) -> Point:
    bid, ask = complement(quoted(point.short_price)), quoted(point.long_price)
    middle = (bid + ask) // 2 if bid and ask and bid <= ask else None
    return Point(from_epoch(point.timestamp), middle, bid=bid, ask=ask)
