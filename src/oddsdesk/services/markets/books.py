"""`get_order_book` returns any venue's book in one form, and the cost of a size in it."""

from decimal import Decimal
from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.amounts import ONE, Micros, exact, float_micros
from oddsdesk.model.contracts import ContractStatus, FeeSchedule
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE, rfc3339, seconds_since
from oddsdesk.model.trading import Level, OrderBook
from oddsdesk.pricing.books import is_crossed, other_outcome, walk
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.services.answers import Answer, AnyCase, Read, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import check_as_of
from oddsdesk.services.markets.fees import fee_of
from oddsdesk.services.markets.finding import ContractOutcome, MarketId, find_market, find_outcome
from oddsdesk.services.markets.seen_books import from_recorder, read_book
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of

_STALE_AFTER = MINUTE
_LISTING_AGE = 10 * MINUTE
_AVERAGE_PLACES = 8


class BookQuery(Read):
    market_id: MarketId
    outcome: ContractOutcome = None
    depth: int = Field(10, ge=1, le=1000, description="Levels shown a side.")
    size: float | None = Field(None, ge=0.01, le=10**9, description="Contracts to cost.")
    side: Annotated[Literal["buy", "sell"], AnyCase] = "buy"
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


class OrderBookAnswer(TypedDict):
    market_id: str
    outcome: str
    status: ContractStatus | None
    age_seconds: int
    stale: bool
    bids: list[LevelRow]
    asks: list[LevelRow]
    cost: NotRequired[Cost]


def get_order_book(context: Context, query: BookQuery) -> Answer[OrderBookAnswer]:
    check_as_of(query.as_of, context.clock())
    session = VenueSession(context)
    listed = find_market(session, query.market_id, _LISTING_AGE if query.as_of is None else None)
    contract = listed.contract
    outcome = find_outcome(contract, query.outcome)
    recorded = from_recorder(session, contract) if query.as_of is None else None
    seen = recorded or read_book(session, contract, query.as_of)
    name = contract.outcomes[outcome]
    if not adapter_of(contract.venue).has_book(contract):
        if query.outcome:
            raise Refusal(
                "not_found",
                "Which outcome the held book is for is not known. Import the market's listing.",
            )
        name = f"asset {seen.asset}"
    book = other_outcome(seen.book) if outcome else seen.book
    moment = context.clock() if query.as_of is None else query.as_of
    is_status_known = listed.evidence.at <= moment
    data = OrderBookAnswer(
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
        session.note("a tradable price", f"The market is {contract.status}.")
    if is_crossed(book):
        session.note("a cost", "The book is crossed, so its prices cannot all be real. Ask again.")
    elif query.size is not None:
        with context.store.read() as db:
            terms = db.contracts.terms(contract.market_id)
        fee, size = fee_of(session, listed, terms, query.as_of), float_micros(query.size)
        data["cost"] = cost_of(
            book,
            size,
            fee.schedule,
            context.settings.kalshi_whole_cents,
            is_sale=query.side == "sell",
        )
        evidence += fee.evidence
        if (filled := data["cost"]["filled"]) < size / ONE:
            session.note(
                "the rest of the size",
                f"The book takes only {filled:.10g}. The cost is for those.",
            )
        if size < (terms.min_size or 0):
            session.note("an order this small", f"The least is {exact(terms.min_size or 0)}.")
    meta: dict[str, object] = {"bid_levels": len(book.bids), "ask_levels": len(book.asks)}
    if recorded:
        at = rfc3339(recorded.evidence.at)
        meta["recorder"] = f"This is the running recorder's book. as_of={at} cites its tape file."
    return Answer(data, moment, session.missing, evidence, meta)


def cost_of(
    book: OrderBook,
    size: Micros,
    schedule: FeeSchedule | None,
    whole_cents: bool = False,
    *,
    is_sale: bool = False,
) -> Cost:
    """Return what `size` costs, or brings in a sale, on the whole book whatever depth is shown."""
    fill = walk(book.bids if is_sale else book.asks, size)
    fee = None if schedule is None else taker_fee(schedule, fill, whole_cents=whole_cents)
    total = None if fee is None else fill.amount + (-fee if is_sale else fee)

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
