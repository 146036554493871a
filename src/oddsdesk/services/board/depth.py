"""Reads contracts' books and fees in a batch, and chooses the deepest current view of each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oddsdesk.model.contracts import Listed, Terms
from oddsdesk.model.games import BestBidOffer
from oddsdesk.model.refusal import Missing, each_once
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import BookSnapshot, Cited
from oddsdesk.pricing.books import is_crossed
from oddsdesk.pricing.depth import Depth, is_current, top_of_book
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.fees import Fee, StoredFees
from oddsdesk.services.markets.seen_books import held_book, noting_bad_book
from oddsdesk.services.markets.session import VenueSession


class StoredContract(NamedTuple):
    """A contract at one moment. `with_books` adds its book and its fee."""

    listed: Listed
    terms: Terms
    best: BestBidOffer
    as_of: Instant | None
    """The past moment to read the contract at, or None for the present."""
    pays_on: tuple[str | None, ...] = ()
    book: Cited[BookSnapshot] | None = None
    fee: Fee = Fee(None, [])
    may_be_taped: bool = False


def with_books(linker: Linker, contracts: Sequence[StoredContract]) -> list[StoredContract]:
    """Add each contract's stored book and fee, in a fixed number of statements."""
    if not contracts:
        return []
    db, now, books = linker.db, linker.now, linker.contracts.books
    keys = [(c.listed.contract.market_id, now if c.as_of is None else c.as_of) for c in contracts]
    books.expect(keys)
    fees = StoredFees(db, [each.listed for each in contracts], now)
    taped = db.tapes.taped({market_id for market_id, _ in keys})
    # A running recorder may hold a past book that it has not yet put on a tape.
    is_recording = any(each.as_of is not None for each in contracts) and db.recordings.unended()
    return [
        each._replace(
            book=books.get(key),
            fee=fees.of(each.listed, each.terms, each.as_of),
            may_be_taped=key[0] in taped or bool(is_recording),
        )
        for each, key in zip(contracts, keys, strict=True)
    ]


def depth_of(session: VenueSession, stored: StoredContract) -> Depth | None:
    """Return what can be bought. Where that is nothing, the session's `missing` says why.

    It calls no venue. It may read a tape's files, so it is used after the transaction has ended.
    """
    contract, as_of, whole = stored.listed.contract, stored.as_of, None
    is_status_known = as_of is None or stored.listed.evidence.at <= as_of
    if is_status_known and contract.status != "open":
        session.note(contract.market_id, f"The market is {contract.status}.")
        return None
    with noting_bad_book(session, contract):
        whole = held_book(session, contract, stored.book, as_of, may_be_taped=stored.may_be_taped)
    if whole and not is_current(whole.book, whole.evidence.at, stored.best):
        whole = None
    book, seen = whole[:2] if whole else (top_of_book(stored.best), stored.best.evidence)
    if is_crossed(book):
        session.note(contract.market_id, "Its book is crossed, so its prices cannot all be real.")
        return None
    if not any(book):
        why = "Its book is empty. If its venue is in `reference`, it voted by its listing's prices."
        session.note(contract.market_id, why)
        return None
    session.missing += stored.fee.missing
    return Depth(
        contract=contract,
        terms=stored.terms,
        pays_on=stored.pays_on,
        book=book,
        extent="book" if whole else "top",
        seen=seen,
        fee=stored.fee.schedule,
        evidence=[seen, *stored.fee.evidence],
    )


def worth_saying(notes: Iterable[Missing]) -> list[Missing]:
    """Return each note once, without those that say only that the desk calls no venue."""
    return each_once(note for note in notes if note.get("reason") != "not_configured")
