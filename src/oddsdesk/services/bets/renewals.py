"""Reads the user's own accounts, and the listings of markets in which something is open."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from oddsdesk.model.access import LOCAL
from oddsdesk.model.bets import Bet, numbered
from oddsdesk.model.contracts import Contract
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import MINUTE
from oddsdesk.model.venues import VENUES
from oddsdesk.services.bets.ledger import GradedLedger, graded_ledger
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.bets import take_bets
from oddsdesk.services.markets.finding import held_market, look_up
from oddsdesk.services.markets.pacing import send
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.odds.refresh import refresh_listings
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import VenueRequest

_LISTING_AGE = MINUTE
_MOST_LISTINGS, _MOST_LOOKED_UP = 500, 10


def current_ledger(session: VenueSession, reference: list[str] | None) -> GradedLedger:
    """Return the graded ledger, after asking the venues for what may be new."""
    context = session.context
    if context.namespace == LOCAL and not context.settings.read_only:
        for account in context.settings.bet_accounts:
            if _is_first_in_a_while(context, account):
                with session.or_from_store(f"new trades at {account.partition(':')[0][:30]}"):
                    read_account(context, account)
    ledger = graded_ledger(context, reference)
    return graded_ledger(context, reference) if _renew_listings(session, ledger) else ledger


def read_accounts(context: Context) -> int:
    if not context.settings.bet_accounts:
        raise Refusal("not_configured", "No account is set. See the setting bet_accounts.")
    return sum(read_account(context, each) for each in context.settings.bet_accounts)


def read_account(context: Context, account: str) -> int:
    """Add an account's new trades to the ledger, and return how many there were. It only reads."""
    venue, _, name = account.partition(":")
    if (venue := venue.lower()) not in VENUES:
        raise Refusal(
            "not_configured", f"Each of bet_accounts begins with one of {', '.join(VENUES)}."
        )
    if why := why_not_called(context, venue):
        raise Refusal("not_configured", why)
    adapter = adapter_of(venue)

    def get(request: VenueRequest) -> bytes:
        response = send(context, venue, request, attempts=3)
        if response.status in (401, 403):
            raise Refusal("not_configured", f"{adapter.title} refused the key. It needs `read`.")
        if response.status != 200:
            raise Refusal("upstream_unavailable", f"{adapter.title} answered {response.status}.")
        return response.body

    try:
        bets = list(_until_known(context, adapter.account(get, name, context.settings)))
    except ValueError as error:
        message = f"{adapter.title}'s trades cannot be read ({str(error)[:200]}). None was added."
        raise Refusal("upstream_changed", message) from None
    return take_bets(context, bets)["added"]


def _until_known(context: Context, pages: Iterator[list[Bet]]) -> Iterator[Bet]:
    """Number the pages' trades as one list, and stop at a page that has nothing new."""
    seen = Counter[str]()
    for page in pages:
        bets = numbered(page, seen)
        with context.store.read() as db:
            if bets and len(db.ledger.named([bet.bet_id for bet in bets])) == len(bets):
                return
        yield from bets


def _renew_listings(session: VenueSession, ledger: GradedLedger) -> bool:
    context, due, unheld = session.context, dict[str, Contract](), list[Contract]()
    for lot in (each.lot for each in ledger.bets if each.lot and each.lot.left):
        venue = lot.bet.source or ""
        if venue not in VENUES or why_not_called(context, venue) or len(due) >= _MOST_LISTINGS:
            continue
        if lot.listed and context.clock() - lot.listed.evidence.at > _LISTING_AGE:
            due[lot.listed.contract.market_id] = lot.listed.contract
        elif (
            not lot.listed
            and (key := lot.trade.market_id)
            and key not in due
            and not context.recall(("asked for", key))
        ):
            unheld.append(due.setdefault(key, Contract(key, venue, "unknown")))
    refresh_listings(session, list(due.values()))
    # A market that settled long ago is in no list of current ones, and takes a request of its own.
    lacking = (it for it in unheld if not held_market(VenueSession(context), it.market_id))
    for contract in islice(lacking, _MOST_LOOKED_UP):
        _is_first_in_a_while(context, contract.market_id)
        look_up(session, [MarketReference(contract.venue, contract.key)])
    return bool(due)


def _is_first_in_a_while(context: Context, name: str) -> bool:
    if is_first := not context.recall(("asked for", name)):
        context.remember(("asked for", name), True, size=100)
    return is_first
