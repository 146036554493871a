"""Fills paper orders against a market's current book. Nothing here sends an order."""

from collections.abc import Sequence

from oddsdesk.model.amounts import ONE, Micros, exact, micros
from oddsdesk.model.bets import Trade
from oddsdesk.model.contracts import Listed
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE, in_words
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import BookFill, is_crossed, other_outcome, walk
from oddsdesk.pricing.fees import taker_fee
from oddsdesk.services.bets.grading import GradedBet
from oddsdesk.services.markets.fees import fee_of
from oddsdesk.services.markets.seen_books import from_recorder, read_book
from oddsdesk.services.markets.session import VenueSession

OPENING_CASH = 10_000 * ONE
_OLDEST_BOOK = MINUTE


def paper_cash(bets: Sequence[GradedBet]) -> Micros:
    return OPENING_CASH + sum((it.profit or 0) - it.at_risk for it in bets if it.bet.is_paper)


def current_levels(
    session: VenueSession, listed: Listed, outcome: int, side: str
) -> Sequence[Level]:
    """Return the levels that an order would take now, or refuse a book that is not current."""
    contract = listed.contract
    if contract.status not in ("open", "unknown"):
        raise Refusal("invalid_argument", f"The market is {contract.status}, so nothing trades.")
    seen = from_recorder(session, contract) or read_book(session, contract)
    if (age := session.context.clock() - seen.evidence.at) > _OLDEST_BOOK:
        message = f"The latest book is {in_words(age)} old, and nothing fills on it."
        raise Refusal("stale_reference", message, missing=session.missing)
    if is_crossed(book := other_outcome(seen.book) if outcome else seen.book):
        raise Refusal("upstream_unavailable", "The book is crossed, so nothing fills. Ask again.")
    return book.asks if side == "buy" else book.bids


def fee_on(session: VenueSession, listed: Listed, fill: BookFill) -> Micros | None:
    with session.context.store.read() as db:
        terms = db.contracts.terms(listed.contract.market_id)
    if (schedule := fee_of(session, listed, terms).schedule) is None:
        return None
    return micros(
        taker_fee(schedule, fill, whole_cents=session.context.settings.kalshi_whole_cents)
    )


def paper_fill(
    session: VenueSession, listed: Listed, outcome: int, order: Trade, limit: Micros | None
) -> BookFill:
    levels, sign = (
        current_levels(session, listed, outcome, order.side),
        1 if order.side == "buy" else -1,
    )
    fill = walk(
        [it for it in levels if limit is None or sign * (limit - it.price) >= 0], order.size
    )
    if not fill.size:
        best = f"The best price is {exact(levels[0].price)}." if levels else "That side is empty."
        raise Refusal(
            "invalid_argument", f"Nothing filled, and a paper order does not rest. {best}"
        )
    if fill.size < order.size:
        session.note(
            "the rest of the order", f"Only {exact(fill.size)} filled. The rest was cancelled."
        )
    return fill
