"""`get_order_book`: a book in one form for both venues, and what a size costs in it."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import starmap
from typing import NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.feeds.venues import FEEDS
from oddsdesk.model.amounts import ONE, Micros, exact, float_micros
from oddsdesk.model.contracts import POLYMARKET, Contract, ContractStatus, FeeSchedule
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import TapeMarket
from oddsdesk.model.time import MINUTE, SECOND, Instant, rfc3339, seconds_since
from oddsdesk.model.trading import Book, Cited, Level, Snapshot
from oddsdesk.pricing.books import book_of, is_crossed, other_outcome, walk
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.replay.market import Levels
from oddsdesk.services.answers import Answer, Read, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import check_as_of
from oddsdesk.services.markets.fees import fee_of
from oddsdesk.services.markets.finding import MarketId, Outcome, find_market, find_outcome
from oddsdesk.services.markets.visit import Visit
from oddsdesk.services.tape.current import live_book
from oddsdesk.services.tape.past import PastBook, Unknown, book_at

_CACHED_FOR = 2 * SECOND
_STALE_AFTER = MINUTE
_LISTING_AGE = 10 * MINUTE
_AVERAGE_PLACES = 8


class BookQuery(Read):
    market_id: MarketId
    outcome: Outcome = None
    depth: int = Field(10, ge=1, le=1000, description="Levels shown a side.")
    size: float | None = Field(None, ge=0.01, le=10**9, description="Contracts to cost a buy of.")
    as_of: Time | None = Field(None, description="The book as recorded or stored by then.")


class LevelRow(TypedDict):
    price: float
    size: float


class Cost(TypedDict):
    size: float
    filled: float
    average_price: float | None
    worst_price: float | None
    amount: float
    fee: float | None
    total: float | None
    average_price_with_fee: float | None


class OrderBook(TypedDict):
    market_id: str
    outcome: str
    status: ContractStatus | None
    age_seconds: int
    stale: bool
    bids: list[LevelRow]
    asks: list[LevelRow]
    cost: NotRequired[Cost]


class SeenBook(NamedTuple):
    book: Book
    """The first outcome's."""
    evidence: Evidence
    asset: str | None
    cited: Sequence[Evidence] | None = None
    """In place of `evidence`, where the book is a tape's or a running recorder's."""


def get_order_book(context: Context, query: BookQuery) -> Answer[OrderBook]:
    check_as_of(query.as_of, context.clock())
    visit = Visit(context)
    listed = find_market(visit, query.market_id, _LISTING_AGE if query.as_of is None else None)
    contract = listed.contract
    outcome = find_outcome(contract, query.outcome)
    recorded = _from_recorder(visit, contract) if query.as_of is None else None
    seen = recorded or read_book(visit, contract, query.as_of)
    name = contract.outcomes[outcome]
    if contract.venue == POLYMARKET and not contract.assets:
        if query.outcome:
            raise Refusal(
                "not_found",
                "Which outcome the held book is for is not known. Import the market's listing.",
            )
        name = f"asset {seen.asset}"
    book = other_outcome(seen.book) if outcome else seen.book
    moment = context.clock() if query.as_of is None else query.as_of
    is_status_known = listed.evidence.at <= moment
    data = OrderBook(
        market_id=contract.market_id,
        outcome=name,
        status=contract.status if is_status_known else None,
        age_seconds=seconds_since(seen.evidence.at, moment),
        stale=moment - seen.evidence.at > _STALE_AFTER,
        bids=[level_row(level) for level in book.bids[: query.depth]],
        asks=[level_row(level) for level in book.asks[: query.depth]],
    )
    evidence = [seen.evidence] if seen.cited is None else list(seen.cited)
    if is_status_known and contract.status not in ("open", "unknown"):
        visit.note("a tradable price", f"The market is {contract.status}.")
    if is_crossed(book):
        visit.note("a cost", "The book is crossed, so its prices cannot all be real. Ask again.")
    elif query.size is not None:
        with context.store.read() as db:
            terms = db.contracts.terms(contract.market_id)
        fee, size = fee_of(visit, listed, terms, query.as_of), float_micros(query.size)
        data["cost"] = cost_of(book, size, fee.schedule, context.settings.kalshi_whole_cents)
        evidence += fee.evidence
        if (filled := data["cost"]["filled"]) < size / ONE:
            visit.note(
                "the rest of the size", f"Only {filled:.10g} are offered. The cost is for those."
            )
        if size < (terms.min_size or 0):
            visit.note("an order this small", f"The least is {exact(terms.min_size or 0)}.")
    meta: dict[str, object] = {"bid_levels": len(book.bids), "ask_levels": len(book.asks)}
    if recorded:
        at = rfc3339(recorded.evidence.at)
        meta["recorder"] = f"This is the running recorder's book. as_of={at} cites its tape file."
    return Answer(data, moment, visit.missing, evidence, meta)


def read_book(visit: Visit, contract: Contract, as_of: Instant | None = None) -> SeenBook:
    """The venue's book now; where that cannot be had, or with `as_of`, the last one stored."""
    context, found = visit.context, None
    if as_of is None and not contract.has_ended:
        with visit.or_from_store("the current book", unless_changed=True):
            request = FEEDS[contract.venue].client.book(contract)
            since = context.clock() - _CACHED_FOR
            answers = visit.records(Snapshot, contract.market_id, contract.venue, request, since)
            if not answers:
                raise Refusal("upstream_changed", "The venue answered with another market's book.")
            found = answers[0]
    if found is None:
        with context.store.read() as db:
            found = db.records.latest(
                Snapshot, contract.market_id, context.clock() if as_of is None else as_of
            )
        if (
            as_of is None
            and not contract.has_ended
            and (taped := _last_taped(visit, contract, found))
        ):
            return taped
    if as_of is not None and (taped := _from_tape(visit, contract, as_of, found)):
        return taped
    if found is None:
        if as_of is not None:
            raise Refusal(
                "not_found",
                f"No book of this market was stored by {rfc3339(as_of)}, and venues keep none. "
                "get_market_history has past prices.",
            )
        if contract.has_ended:
            raise Refusal(
                "not_found",
                f"The market is {contract.status}, so it has no book. See get_market_history.",
            )
        raise visit.nothing_held("book of this market")
    snapshot, evidence = found
    if (book := first_outcomes(contract, snapshot)) is None:
        raise Refusal("upstream_changed", "The book is for an asset that the market does not list.")
    return SeenBook(book, evidence, snapshot.asset)


def first_outcomes(contract: Contract, snapshot: Snapshot) -> Book | None:
    """The first outcome's book. None where the snapshot is of an asset that is not listed."""
    if snapshot.asset and contract.assets and snapshot.asset not in contract.assets:
        return None
    return other_outcome(snapshot.book) if snapshot.asset in contract.assets[1:] else snapshot.book


def _from_tape(
    visit: Visit, contract: Contract, as_of: Instant, stored: Cited[Snapshot] | None
) -> SeenBook | None:
    """None where there is no tape, or a book was stored after its last word. Refuses in a gap."""
    past, stored_at = (
        book_at(visit.context, contract.market_id, as_of),
        stored and stored.evidence.at,
    )
    if past is None or (stored_at or 0) > past.at:
        return None
    if isinstance(past, Unknown):
        raise past.refusal
    if past.at < as_of:
        visit.note("later changes", f"The tape ends at {rfc3339(past.at)}. This is its last book.")
    return _taped(visit, contract, past)


def _last_taped(
    visit: Visit, contract: Contract, stored: Cited[Snapshot] | None
) -> SeenBook | None:
    """None where there is no tape, or a book was stored after its last one."""
    context, stored_at = visit.context, stored.evidence.at if stored else 0
    with context.store.read() as db:
        part = db.tapes.last_part(contract.market_id)
    if part is None or part.last_at <= stored_at:
        return None
    past = book_at(context, contract.market_id, min(part.last_at, context.clock()))
    if isinstance(past, Unknown):  # It ends in a gap, so its last book is from just before.
        past = book_at(context, contract.market_id, past.at - 1)
    if isinstance(past, PastBook) and past.at > stored_at:
        return _taped(visit, contract, past)
    return None


def _taped(visit: Visit, contract: Contract, past: PastBook) -> SeenBook:
    seen = _recorded(visit, contract, past.state.sides, past.about, past.evidence[-1])
    return seen._replace(cited=past.evidence)


def _from_recorder(visit: Visit, contract: Contract) -> SeenBook | None:
    if (live := live_book(visit.context, contract.market_id)) is None:
        return None
    seen = Evidence("", contract.venue, live.at)
    return _recorded(visit, contract, (live.bids, live.asks), live.about, seen)._replace(cited=())


def _recorded(
    visit: Visit, contract: Contract, sides: Sequence[Levels], about: TapeMarket, seen: Evidence
) -> SeenBook:
    if about.is_sampled:
        visit.note("changes between polls", "This book was polled, not streamed.")
    if about.asset and len(contract.assets) == 2 and about.asset not in contract.assets:
        raise Refusal("upstream_changed", "The tape is of an asset that the market does not list.")
    bids, asks = (starmap(Level, side.items()) for side in sides)
    book, is_seconds = (
        book_of(bids, asks),
        bool(contract.assets) and about.asset != contract.assets[0],
    )
    return SeenBook(other_outcome(book) if is_seconds else book, seen, about.asset)


def cost_of(
    book: Book, size: Micros, schedule: FeeSchedule | None, whole_cents: bool = False
) -> Cost:
    """Of buying at once from the whole book, whatever depth is shown."""
    fill = walk(book.asks, size)
    fee = None if schedule is None else taker_fee(schedule, fill, whole_cents=whole_cents)
    total = None if fee is None else fill.amount + fee

    def average(dollars: Decimal | None) -> float | None:
        if dollars is None or not fill.size:
            return None
        return float(round(dollars / exact(fill.size), _AVERAGE_PLACES))

    return Cost(
        size=size / ONE,
        filled=fill.size / ONE,
        average_price=average(fill.amount),
        worst_price=fill.levels[-1].price / ONE if fill.levels else None,
        amount=float(fill.amount),
        fee=None if fee is None else float(fee),
        total=None if total is None else float(total),
        average_price_with_fee=average(total),
    )


def level_row(level: Level) -> LevelRow:
    return LevelRow(price=level.price / ONE, size=level.size / ONE)
