"""The deepest current view of a contract that can be had: its book, or else its listing's top."""

from typing import Literal, NamedTuple

from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.contracts import FeeSchedule, Listed, Terms
from oddsdesk.model.games import BestBidOffer
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.model.trading import Level, OrderBook
from oddsdesk.pricing.books import is_crossed, other_outcome
from oddsdesk.services.markets.fees import fee_of
from oddsdesk.services.markets.seen_books import SeenBook, read_book
from oddsdesk.services.markets.session import VenueSession

Extent = Literal["book", "top"]

_UNSTATED_SIZE: Micros = 10**12 * ONE
_STILL_THE_BOOK = MINUTE


class Depth(NamedTuple):
    book: OrderBook
    """The first outcome's."""
    extent: Extent
    seen: Evidence
    fee: FeeSchedule | None
    evidence: list[Evidence]

    def asks(self, outcome: int) -> tuple[Level, ...]:
        return (other_outcome(self.book) if outcome else self.book).asks

    def is_sized(self, outcome: int) -> bool:
        """Polymarket's listing states prices without sizes."""
        return all(level.size != _UNSTATED_SIZE for level in self.asks(outcome))


def depth_of(
    session: VenueSession, listed: Listed, terms: Terms, top: BestBidOffer, as_of: Instant | None
) -> Depth | None:
    """None where nothing can be bought, and the visit's `missing` then says why."""
    contract = listed.contract
    is_status_known = as_of is None or listed.evidence.at <= as_of
    if is_status_known and contract.status != "open":
        session.note(contract.market_id, f"The market is {contract.status}.")
        return None
    book = OrderBook(_level(top.bid, top.bid_size), _level(top.ask, top.ask_size))
    depth = Depth(book, "top", top.evidence, None, [])
    whole = _whole_book(session, listed, as_of)
    if whole and _is_current(whole, top):
        depth = Depth(whole.book, "book", whole.evidence, None, [])
    if is_crossed(depth.book):
        session.note(contract.market_id, "Its book is crossed, so its prices cannot all be real.")
        return None
    if not any(depth.book):
        why = "Its book is empty. If its venue is in `reference`, it voted by its listing's prices."
        session.note(contract.market_id, why)
        return None
    fee = fee_of(session, listed, terms, as_of)
    return depth._replace(fee=fee.schedule, evidence=[depth.seen, *fee.evidence])


def notes_of(session: VenueSession) -> list[Missing]:
    """Each once. That a desk calls no venue is not worth saying for each contract."""
    return each_once(note for note in session.missing if note.get("reason") != "not_configured")


def _whole_book(session: VenueSession, listed: Listed, as_of: Instant | None) -> SeenBook | None:
    try:
        return read_book(session, listed.contract, as_of)
    except Refusal as refusal:
        if refusal.code == "internal":
            raise
        if refusal.code == "upstream_changed":
            session.note(f"the book of {listed.contract.market_id}", refusal.message)
        return None


def _is_current(whole: SeenBook, top: BestBidOffer) -> bool:
    """A book stands against a slightly later listing that shows the same best prices."""
    best = tuple(side[0].price if side else None for side in whole.book)
    behind = top.evidence.at - whole.evidence.at
    return behind <= 0 or (behind <= _STILL_THE_BOOK and best == (top.bid, top.ask))


def _level(price: Micros | None, size: Micros | None) -> tuple[Level, ...]:
    return (Level(price, size or _UNSTATED_SIZE),) if price else ()
