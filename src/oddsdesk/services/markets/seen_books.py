"""Finds a market's book at its venue, in stored responses, on a tape or with a recorder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import NamedTuple

from oddsdesk.model.contracts import Contract
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import TapeMarket
from oddsdesk.model.time import SECOND, Instant, rfc3339
from oddsdesk.model.trading import BookSnapshot, Cited, Level, OrderBook
from oddsdesk.pricing.books import book_of, first_outcomes, other_outcome
from oddsdesk.replay.market import Levels
from oddsdesk.services.markets.live_books import live_book
from oddsdesk.services.markets.past_books import PastBook, UnknownBook, book_at
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of

_CACHED_FOR = 2 * SECOND


class SeenBook(NamedTuple):
    book: OrderBook
    """The first outcome's book."""
    evidence: Evidence
    asset: str | None
    cited: Sequence[Evidence] | None = None
    """The evidence to cite instead of `evidence`, for a book from a tape or a running recorder."""


def read_book(session: VenueSession, contract: Contract, as_of: Instant | None = None) -> SeenBook:
    """Return the venue's book now or, failing that or with `as_of`, the last one held."""
    context = session.context
    found = fetched = None if as_of is not None else fetch_book(session, contract)
    if fetched is None:
        with context.store.read() as db:
            by = context.clock() if as_of is None else as_of
            found = db.records.latest(BookSnapshot, contract.market_id, by)
    if seen := held_book(session, contract, found, as_of, may_be_taped=fetched is None):
        return seen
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
    raise session.nothing_held("book of this market")


def fetch_book(session: VenueSession, contract: Contract) -> Cited[BookSnapshot] | None:
    """Ask the venue for its book and store it. Return None if that cannot be had."""
    if not contract.has_ended:
        with session.or_from_store("the current book", unless_changed=True):
            request = adapter_of(contract.venue).client.book(contract)
            since = session.context.clock() - _CACHED_FOR
            answers = session.records(
                BookSnapshot, contract.market_id, contract.venue, request, since
            )
            if not answers:
                raise Refusal("upstream_changed", "The venue answered with another market's book.")
            return answers[0]
    return None


def held_book(
    session: VenueSession,
    contract: Contract,
    stored: Cited[BookSnapshot] | None,
    as_of: Instant | None,
    *,
    may_be_taped: bool,
) -> SeenBook | None:
    """Return the later of a stored book and the tape's, without calling the venue."""
    taped = None
    if may_be_taped and as_of is not None:
        taped = _from_tape(session, contract, as_of, stored)
    elif may_be_taped and not contract.has_ended:
        taped = _last_taped(session, contract, stored)
    if taped or stored is None:
        return taped
    if (book := first_outcomes(contract, stored.record)) is None:
        raise Refusal("upstream_changed", "The book is for an asset that the market does not list.")
    return SeenBook(book, stored.evidence, stored.record.asset)


@contextmanager
def noting_bad_book(session: VenueSession, contract: Contract) -> Iterator[None]:
    """Let an answer go on without a book that is unknown, and note one that cannot be read."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code == "internal":
            raise
        if refusal.code == "upstream_changed":
            session.note(f"the book of {contract.market_id}", refusal.message)


def _from_tape(
    session: VenueSession, contract: Contract, as_of: Instant, stored: Cited[BookSnapshot] | None
) -> SeenBook | None:
    """Return the tape's book unless a stored one is better. Refuse a moment in a gap."""
    past = book_at(session.context, contract.market_id, as_of)
    if past is None:
        return None
    stored_at = stored.evidence.at if stored else 0
    if isinstance(past, UnknownBook):
        is_later = stored_at > past.last.end
        if stored_at == as_of or (is_later and not past.is_gap):
            return None
        raise past.refusal(stored_at if is_later else None)
    if stored_at > past.at:
        return None
    if past.at < as_of:
        session.note(
            "later changes", f"The tape ends at {rfc3339(past.at)}. This is its last book."
        )
    return _taped(session, contract, past)


def _last_taped(
    session: VenueSession, contract: Contract, stored: Cited[BookSnapshot] | None
) -> SeenBook | None:
    """Return the tape's last book, or None if there is no tape or a stored book is later."""
    context, stored_at = session.context, stored.evidence.at if stored else 0
    with context.store.read() as db:
        part = db.tapes.last_part(contract.market_id)
    if part is None or part.last_at <= stored_at:
        return None
    past = book_at(context, contract.market_id, min(part.last_at, context.clock()))
    if isinstance(past, UnknownBook) and past.before:
        past = book_at(context, contract.market_id, past.before)
    if isinstance(past, PastBook) and past.at > stored_at:
        return _taped(session, contract, past)
    return None


def _taped(session: VenueSession, contract: Contract, past: PastBook) -> SeenBook:
    seen = _recorded(session, contract, past.state.sides, past.about, past.evidence[-1])
    return seen._replace(cited=past.evidence)


def from_recorder(session: VenueSession, contract: Contract) -> SeenBook | None:
    if (live := live_book(session.context, contract.market_id)) is None:
        return None
    seen = Evidence("", contract.venue, live.at)
    return _recorded(session, contract, (live.bids, live.asks), live.about, seen)._replace(cited=())


def _recorded(
    session: VenueSession,
    contract: Contract,
    sides: Sequence[Levels],
    about: TapeMarket,
    seen: Evidence,
) -> SeenBook:
    if about.is_sampled:
        session.note("changes between polls", "This book was polled, not streamed.")
    if about.asset and len(contract.assets) == 2 and about.asset not in contract.assets:
        raise Refusal("upstream_changed", "The tape is of an asset that the market does not list.")
    bids, asks = (starmap(Level, side.items()) for side in sides)
    book, is_seconds = (
        book_of(bids, asks),
        bool(contract.assets) and about.asset != contract.assets[0],
    )
    return SeenBook(other_outcome(book) if is_seconds else book, seen, about.asset)
