"""`get_market_context` returns the rules, fees, prices and event of one market."""

from msgspec.structs import replace
from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE, number
from oddsdesk.model.contracts import (
    FeeSchedule,
    Listed,
    ListedEvent,
    Series,
    Terms,
)
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, optional_time, rfc3339, seconds_since
from oddsdesk.model.trading import Resolution
from oddsdesk.pricing.books import is_crossed
from oddsdesk.services.answers import Answer, Read
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import EventHeader, header_of, outcome_name
from oddsdesk.services.markets.books import LevelRow, level_row
from oddsdesk.services.markets.fees import fee_of
from oddsdesk.services.markets.finding import NO_LISTING, MarketId, find_market, has_listing, reread
from oddsdesk.services.markets.rows import MarketRow, market_row
from oddsdesk.services.markets.seen_books import SeenBook, read_book
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of

_CACHED_FOR = 10 * SECOND


class ContextQuery(Read):
    market_id: MarketId


class FeeRow(TypedDict):
    formula: str
    taker_rate: float
    maker_rate: float
    exponent: float


class TopOfBook(TypedDict):
    outcome: str
    bid: LevelRow | None
    ask: LevelRow | None
    age_seconds: int


class EventPart(TypedDict):
    event_id: str
    title: str
    subtitle: str | None
    series: str | None
    category: str | None
    tags: list[str]
    sport: str | None
    starts_at: str | None
    exclusive: bool | None
    market_count: int


class HeldRecordsRow(TypedDict):
    kind: str
    captures: int
    first_at: str
    last_at: str


class LinkPart(EventHeader):
    """The game, and the outcome in it on which the first outcome (Yes) pays."""

    market_type: str
    outcome: str
    line: float | None


class MarketContext(MarketRow):
    rules: str | None
    terms_url: str | None
    settlement_sources: list[str]
    venue_status: str | None
    opens_at: str | None
    last_price: float | None
    open_interest: float | None
    ticks: list[dict[str, float]]
    min_size: float | None
    strike: dict[str, str]
    asset_ids: list[str]
    legs: list[dict[str, str]]
    fee: FeeRow | None
    top_of_book: TopOfBook | None
    event: EventPart | None
    link: LinkPart | None
    recordings: list[HeldRecordsRow]


def get_market_context(context: Context, query: ContextQuery) -> Answer[MarketContext]:
    session = VenueSession(context)
    listed = _with_result(session, find_market(session, query.market_id, _CACHED_FOR))
    contract, seen = listed.contract, _book(session, listed)
    with context.store.read() as db:
        terms = db.contracts.terms(contract.market_id)
    fee, now = fee_of(session, listed, terms), context.clock()
    with context.store.read() as db:
        event = db.contracts.event(contract.event_id or "", now)
        held = event and db.contracts.series(event.event)
        link = _link(db, listed, now)
        holdings = db.records.holdings(contract.market_id)
        result = db.records.latest(Resolution, contract.market_id, now)
    series = held[0] if held else Series("", "")
    if not terms.rules:
        is_listed = has_listing(context, contract)
        session.note("the rules", "The listing held has none." if is_listed else NO_LISTING)
    data = MarketContext(
        **market_row(_quoted_from(listed, seen), now),
        rules=terms.rules or None,
        terms_url=series.terms_url,
        settlement_sources=[*series.settlement_sources, *filter(None, [terms.settlement_source])],
        venue_status=terms.venue_status,
        opens_at=optional_time(terms.opens_at),
        last_price=number(contract.last_price),
        open_interest=number(contract.open_interest),
        ticks=[{name: at / ONE for name, at in each._asdict().items()} for each in terms.ticks],
        min_size=number(terms.min_size),
        strike=terms.strike,
        asset_ids=list(contract.assets),
        legs=[{"market_id": market_id, "side": side} for market_id, side in terms.legs],
        fee=_fee_row(fee.schedule) if fee.schedule else None,
        top_of_book=_top_of_book(listed, seen, now) if seen else None,
        event=_event_part(event, series, terms) if event else None,
        link=link,
        recordings=[
            HeldRecordsRow(
                kind=kind, captures=count, first_at=rfc3339(first), last_at=rfc3339(last)
            )
            for kind, count, first, last in holdings
        ],
    )
    evidence = [each.evidence for each in (listed, event, seen, result) if each]
    return Answer(data, now, session.missing, evidence + fee.evidence)


def _link(db: Transaction, listed: Listed, now: int) -> LinkPart | None:
    linker = Linker(db, now)
    game = linker.find(listed.contract.event_id or "")
    for each in linker.contracts.of([game])[0] if game else ():
        if game and each.listed.contract.market_id == listed.contract.market_id:
            side = each.selection.pays_on[0]
            return LinkPart(
                **header_of(game),
                market_type=each.selection.market_type,
                outcome=outcome_name(game, side),
                line=own_line(side, each.selection.line),
            )
    return None


def _with_result(session: VenueSession, listed: Listed) -> Listed:
    """Ask for the result, since a listing can show a market as closed long after it has paid."""
    contract = listed.contract
    if contract.status != "closed" or not (
        request := adapter_of(contract.venue).resolution(contract)
    ):
        return listed
    with session.or_from_store("the result"):
        session.asker(contract.venue)(request)
    return reread(session.context, listed)


def _book(session: VenueSession, listed: Listed) -> SeenBook | None:
    contract = listed.contract
    if contract.has_ended or not adapter_of(contract.venue).has_book(contract):
        return None
    try:
        return read_book(session, contract)
    except Refusal as refusal:
        session.missing = [
            entry for entry in session.missing if entry["what"] != "the current book"
        ]
        session.note("the top of the book", refusal.message)
        return None


def _quoted_from(listed: Listed, seen: SeenBook | None) -> Listed:
    """Return the listing with the book's best prices, unless the book is older or crossed."""
    if seen is None or seen.evidence.at < listed.evidence.at or is_crossed(seen.book):
        return listed
    bid, ask = (side[0].price if side else None for side in seen.book)
    return listed._replace(
        contract=replace(listed.contract, bid=bid, ask=ask), evidence=seen.evidence
    )


def _top_of_book(listed: Listed, seen: SeenBook, now: int) -> TopOfBook:
    bid, ask = (level_row(side[0]) if side else None for side in seen.book)
    age = seconds_since(seen.evidence.at, now)
    return TopOfBook(outcome=listed.contract.outcomes[0], bid=bid, ask=ask, age_seconds=age)


def _fee_row(schedule: FeeSchedule) -> FeeRow:
    rounding = adapter_of(schedule.venue).profile.fees.in_words
    return FeeRow(
        formula=f"size x rate x (price x (1 - price)) ^ exponent, {rounding}",
        taker_rate=float(schedule.rate),
        maker_rate=float(schedule.rate * schedule.maker_share),
        exponent=float(schedule.exponent),
    )


def _event_part(held: ListedEvent, series: Series, terms: Terms) -> EventPart:
    event = held.event
    return EventPart(
        event_id=event.event_id,
        title=event.title,
        subtitle=event.subtitle,
        series=event.series,
        category=series.category or event.category,
        tags=list(dict.fromkeys((*event.tags, *series.tags))),
        sport=event.sport,
        starts_at=optional_time(terms.starts_at or event.starts_at),
        exclusive=event.exclusive,
        market_count=held.market_count,
    )
