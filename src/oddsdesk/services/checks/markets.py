"""Checks the routes that are about one market, by running the venue's own client on it."""

from collections.abc import Callable, Iterable
from itertools import islice

from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import Contract
from oddsdesk.model.references import MarketReference
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import in_words
from oddsdesk.model.trading import BookSnapshot, History, R, Resolution, Trades
from oddsdesk.pricing.books import is_crossed
from oddsdesk.services.checks.results import RouteCheck
from oddsdesk.services.checks.samples import VenueSample
from oddsdesk.venues.requests import Page, VenueRequest, if_found

_LARGEST_DRIFT = ONE // 5
_POINTS_ASKED, _TRADES_A_PAGE = 100, 5

MarketCheck = Callable[[VenueSample, Contract, RouteCheck], None]


def _listing(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    listed = sample.open_markets()
    terms = [sample.terms(each) for each in listed]
    check.expect(any(each.bid for each in listed), "Some open market has a best bid.")
    check.expect(any(each.ask for each in listed), "Some open market has a best ask.")
    check.expect(any(each.rules for each in terms), "Open markets state their rules.")
    if client := sample.adapter.series_client:
        event = sample.listed(market).event
        found = event and sample.ask(check, client.event(event.key)).facts.events
        check.expect(found, "A market's event can be read alone.")
    else:
        check.expect(any(each.fee for each in terms), "Open markets state their fee.")


def _look_up(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    _find_by_id(sample, market, check)
    if event := sample.listed(market).event:
        named = sample.adapter.reference(event.slug)._replace(is_event=True)
        page = sample.adapter.client.look_up(sample.asker(check), named)
        check.expect(page and market.key in _keys(page.facts), "An event nests its markets.")


def _refresh(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    asked, listed = _with_another(sample, market), set[str]()

    def ask(request: VenueRequest) -> Page:
        page = sample.ask(check, request)
        listed.update(_keys(page.facts))
        return page

    sample.adapter.client.refresh(ask, asked)
    is_exact = listed == {each.key for each in asked}
    check.expect(is_exact, "Asking for some markets lists those and no others.")


def _books(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    read = map(sample.asker(check), sample.adapter.books(_with_another(sample, market)))
    books = [each.book for each in _records(read, BookSnapshot, market)]
    check.expect(books, "The answer has the book that was asked for.")
    for book in books:
        check.expect(not is_crossed(book), "The best bid is under the best ask.")
        agrees = all(
            side and abs(side[0].price - listed) < _LARGEST_DRIFT
            for side, listed in zip(book, (market.bid, market.ask), strict=True)
            if listed
        )
        check.expect(agrees, "The book is near the listing's bid and ask.", surely=False)


def _history(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    """Ask at each interval, since a venue may answer one that it does not keep with no points."""
    ask, client, now = sample.asker(check), sample.adapter.client, sample.began_at
    listed, terms = sample.listed(market), sample.terms(market)
    for step in client.HISTORY_STEPS:
        requests = client.history(ask, listed, terms, now - _POINTS_ASKED * step, now, step)
        histories = _records(map(ask, requests[-1:]), History, market)
        is_too_new = now - (terms.opens_at or 0) < 2 * step
        has_points = is_too_new or any(history.points for history in histories)
        check.expect(has_points, f"A busy market has prices {in_words(step)} apart.", surely=False)


def _trades(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    if not sample.adapter.has_trades:
        check.skip("The venue has no public route for trades.")
        return
    ask, client = sample.asker(check), sample.adapter.client
    read = [*islice(client.trades(ask, market, None, sample.began_at, _TRADES_A_PAGE), 2)]
    named = {record.market_id for page in read for record in page.facts.records}
    check.expect(named <= {market.market_id}, "Only this market's trades are listed.")
    check.expect(named, "A busy market has trades.", surely=False)
    for page in _records(read, Trades, market):  # New trades can shift one page against the next.
        times = [trade.at for trade in page.trades]
        check.expect(times == sorted(times, reverse=True), "The latest trades come first.")


OPEN_MARKET_CHECKS: dict[str, MarketCheck] = {
    "listing": _listing,
    "look-up": _look_up,
    "refresh": _refresh,
    "current books": _books,
    "history at each interval": _history,
    "latest trades": _trades,
}


def check_settled(sample: VenueSample, check: RouteCheck) -> None:
    """Read a settled market's listing, history and result, which may have routes of their own."""
    if (market := sample.settled_market()) is None:
        check.expect(False, "Some market that has ended states its payout.", surely=False)
        return
    ask, client = sample.asker(check), sample.adapter.client
    _find_by_id(sample, market, check)
    end, step = min(market.closes_at or sample.began_at, sample.began_at), client.HISTORY_STEPS[-1]
    listed, terms = sample.listed(market), sample.terms(market)
    for request in client.history(ask, listed, terms, end - _POINTS_ASKED * step, end, step)[-1:]:
        check.expect(if_found(ask, request), "A settled market keeps its history.", surely=False)
    if result := sample.adapter.resolution(market):
        read = filter(None, [if_found(ask, result)])
        payouts = {each.payout for each in _records(read, Resolution, market)}
        check.expect(payouts, "A settled market has a result.", surely=False)
        check.expect(payouts <= {market.payout}, "A result agrees with the listing's payout.")


def _find_by_id(sample: VenueSample, market: Contract, check: RouteCheck) -> None:
    named = MarketReference(market.venue, market.key)
    page = sample.adapter.client.look_up(sample.asker(check), named)
    check.expect(page and market.key in _keys(page.facts), "A market is found by its id.")


def _with_another(sample: VenueSample, market: Contract) -> list[Contract]:
    return [market, *[each for each in sample.open_markets() if each.key != market.key][:1]]


def _keys(facts: VenueFacts) -> set[str]:
    return {contract.key for contract, _ in facts.contracts}


def _records(read: Iterable[Page], kind: type[R], contract: Contract) -> list[R]:
    records = (record for page in read for record in page.facts.records)
    return [r for r in records if isinstance(r, kind) and r.market_id == contract.market_id]
