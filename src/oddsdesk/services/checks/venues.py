"""Checks a venue by running its own client on a few markets, and inspecting every answer."""

import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import islice

from oddsdesk.feeds.formats.wire_survey import watching
from oddsdesk.model.amounts import ONE
from oddsdesk.model.contracts import CataloguePass, Contract, Listed, Terms, Venue, VenueEvent
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import DAY, HOUR
from oddsdesk.model.trading import BookSnapshot, History, R, Resolution, Trades
from oddsdesk.pricing.books import is_crossed
from oddsdesk.services.checks.results import Problem, RouteCheck, checking
from oddsdesk.services.checks.streams import check_stream
from oddsdesk.services.context import Context
from oddsdesk.services.markets.lists import is_usable
from oddsdesk.services.markets.pacing import send
from oddsdesk.services.markets.session import why_not_called
from oddsdesk.venues.checks import checks_of
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import Ask, Page, VenueRequest, if_found, pages
from oddsdesk.venues.responses import read_live

_ROWS_A_PAGE = 2
_LARGEST_DRIFT = ONE // 5
_ROUTE_WORD = re.compile(r"[a-z]+(?:-[a-z]+)?|v\d|")


def check_venue(context: Context, venue: Venue, checks: list[RouteCheck]) -> None:
    run = _VenueCheck(context, venue, checks)
    if why := why_not_called(context, venue):
        with run.checking("all") as check:
            check.skip(why)
        return
    run.probes(None)
    if sample := run.busiest_market():
        run.probes(sample)
        run.market(sample)
    else:
        with run.checking("markets") as check:
            check.skip("No open market was listed, so books and history were not asked for.")
    run.lists()
    run.fields()


class _VenueCheck:
    def __init__(self, context: Context, venue: Venue, checks: list[RouteCheck]) -> None:
        self._context, self._venue, self._checks = context, venue, checks
        self._adapter, self._own, self._now = adapter_of(venue), checks_of(venue), context.clock()
        self._markets: dict[str, tuple[Contract, Terms]] = {}
        self._events: dict[str | None, VenueEvent] = {}
        self._ids: set[str] = set()

    def checking(self, name: str) -> AbstractContextManager[RouteCheck]:
        return checking(self._checks, self._venue, name)

    def probes(self, sample: Contract | None) -> None:
        for name, request in self._adapter.client.probes(sample, self._now).items():
            if request.kind == "resolution":
                continue  # An open market has no result, so `market` asks about a settled one.
            with self.checking(name) as check:
                facts = self._ask(check, request).facts
                for assumption in self._own.assumptions.get(name, ()):
                    check.expect(assumption.holds(facts), assumption.text)

    def busiest_market(self) -> Contract | None:
        return max(
            self._open_markets(),
            key=lambda each: (bool(each.bid and each.ask), each.volume_24h or 0),
            default=None,
        )

    def market(self, sample: Contract) -> None:
        steps: dict[str, Callable[[Contract, RouteCheck], None]] = {
            "listing": self._listing,
            "look-up": self._look_up,
            "refresh": self._refresh,
            "current books": self._books,
            "history at each interval": self._history,
            "latest trades": self._trades,
            "result": self._result,
            "stream": partial(check_stream, self._context),
        }
        for name, step in steps.items():
            with self.checking(name) as check:
                step(sample, check)

    def lists(self) -> None:
        """Read two short pages of each kind of list that a sync reads."""
        walk = partial(CataloguePass, self._now, self._now - DAY)
        passes = walk(True), walk(False), walk(False, is_broad=True, is_first=True)
        kinds: dict[str, VenueRequest] = {}
        for each in passes:
            for request in self._adapter.client.catalogue_requests(each):
                # A list with no parameter is a whole table, which can take minutes to arrive.
                if request.query and is_usable(self._context, self._venue, request):
                    order = f" by {request.query['order']}" if "order" in request.query else ""
                    filters = sorted(request.query.keys() - {"limit", "order"})
                    kinds.setdefault(f"sync{order} with {', '.join(filters) or 'limit'}", request)
        for name, request in kinds.items():
            with self.checking(name) as check:
                check.is_optional = request.is_optional
                self._list(request, check)

    def fields(self) -> None:
        """Warn of each declared field that no answer had, at the route that should have had it."""
        surveys = [check.survey for check in self._checks]
        declared = {name for survey in surveys for name in survey.declared}
        came = {name for survey in surveys for name in survey.types}
        for name in sorted(declared - came - set(self._own.rare_fields)):
            check = next(each for each in self._checks if name in each.survey.declared)
            if name not in check.survey.faults:
                owner, _, field = name.partition(".")
                unread = {
                    each.partition(".")[2]
                    for each in came - declared
                    if each.startswith(f"{owner}.")
                }
                like = "".join(f" It may now be {n}." for n in get_close_matches(field, unread, 1))
                check.expect(False, f"{name} comes in some row.{like}", surely=False)

    def _list(self, request: VenueRequest, check: RouteCheck) -> None:
        if "limit" in request.query:
            request = replace(request, query={**request.query, "limit": _ROWS_A_PAGE})
        read = [page.facts for page in islice(pages(self._asker(check), request), 2)]
        if request.covers == "open" and "limit" in request.query:
            has_more = any(facts.contracts for facts in read[1:])
            check.expect(has_more, "The list of open events has a second page.")
        if request.until is not None:
            stamps = [
                at
                for facts in read
                for at in (facts.creation_stamps if request.by_creation else facts.row_stamps)
            ]
            is_ordered = stamps == sorted(stamps, reverse=True)
            check.expect(is_ordered, "The latest rows come first.", surely=False)
        for follower in request.then(read[0])[:1]:
            self._ask(check, follower)

    def _listing(self, sample: Contract, check: RouteCheck) -> None:
        listed = [self._markets[each.market_id] for each in self._open_markets()]
        check.expect(any(each.bid for each, _ in listed), "Some open market has a best bid.")
        check.expect(any(each.ask for each, _ in listed), "Some open market has a best ask.")
        check.expect(any(terms.rules for _, terms in listed), "Open markets state their rules.")
        if client := self._adapter.series_client:
            event = self._events.get(sample.event_id)
            found = event and self._ask(check, client.event(event.key)).facts.events
            check.expect(found, "A market's event can be read alone.")
        else:
            check.expect(any(terms.fee for _, terms in listed), "Open markets state their fee.")

    def _look_up(self, sample: Contract, check: RouteCheck) -> None:
        ask, look_up = self._asker(check), self._adapter.client.look_up
        page = look_up(ask, MarketReference(self._venue, sample.key))
        check.expect(page and sample.key in _keys(page.facts), "A market is found by its id.")
        if event := self._events.get(sample.event_id):
            page = look_up(ask, self._adapter.reference(event.slug)._replace(is_event=True))
            check.expect(page and sample.key in _keys(page.facts), "An event nests its markets.")

    def _refresh(self, sample: Contract, check: RouteCheck) -> None:
        asked, listed = self._pair_with(sample), set[str]()

        def ask(request: VenueRequest) -> Page:
            page = self._ask(check, request)
            listed.update(_keys(page.facts))
            return page

        self._adapter.client.refresh(ask, asked)
        is_exact = listed == {each.key for each in asked}
        check.expect(is_exact, "Asking for some markets lists those and no others.")

    def _books(self, sample: Contract, check: RouteCheck) -> None:
        read = (self._ask(check, each) for each in self._adapter.books(self._pair_with(sample)))
        books = [each.book for each in _records(read, BookSnapshot, sample)]
        check.expect(books, "The answer has the book that was asked for.")
        for book in books:
            check.expect(not is_crossed(book), "The best bid is under the best ask.")
            agrees = all(
                side and abs(side[0].price - listed) < _LARGEST_DRIFT
                for side, listed in zip(book, (sample.bid, sample.ask), strict=True)
                if listed
            )
            check.expect(agrees, "The book is near the listing's bid and ask.", surely=False)

    def _history(self, sample: Contract, check: RouteCheck) -> None:
        ask, client = self._asker(check), self._adapter.client
        seen = Evidence("", self._venue, self._now)
        listed = Listed(sample, self._events.get(sample.event_id), seen)
        terms, points = self._markets[sample.market_id][1], 0
        for step in client.HISTORY_STEPS:
            requests = client.history(ask, listed, terms, self._now - 100 * step, self._now, step)
            histories = _records(map(ask, requests[-1:]), History, sample)
            points += sum(len(history.points) for history in histories)
        check.expect(points, "A busy market has a price history.", surely=False)

    def _trades(self, sample: Contract, check: RouteCheck) -> None:
        if not self._adapter.has_trades:
            check.skip("The venue has no public route for trades.")
            return
        read = [
            *islice(self._adapter.client.trades(self._asker(check), sample, None, self._now, 5), 2)
        ]
        named = {record.market_id for page in read for record in page.facts.records}
        check.expect(named <= {sample.market_id}, "Only this market's trades are listed.")
        times = [trade.at for each in _records(read, Trades, sample) for trade in each.trades]
        check.expect(times, "A busy market has trades.", surely=False)
        check.expect(times == sorted(times, reverse=True), "The latest trades come first.")

    def _result(self, sample: Contract, check: RouteCheck) -> None:
        settled = next(
            (each for each, _ in self._markets.values() if each.payout is not None), None
        )
        if settled is None:
            check.skip("No settled market was listed.")
        elif request := self._adapter.resolution(settled):
            page = if_found(self._asker(check), request)
            payouts = {each.payout for each in _records(filter(None, [page]), Resolution, settled)}
            check.expect(payouts, "A settled market has a result.", surely=False)
            check.expect(payouts <= {settled.payout}, "A result agrees with the listing's payout.")

    def _open_markets(self) -> list[Contract]:
        listed = (each for each, _ in self._markets.values() if not each.is_combo)
        return [each for each in listed if each.status == "open" and self._adapter.has_book(each)]

    def _pair_with(self, sample: Contract) -> list[Contract]:
        return [sample, *[each for each in self._open_markets() if each.key != sample.key][:1]]

    def _asker(self, check: RouteCheck) -> Ask:
        return partial(self._ask, check)

    def _ask(self, check: RouteCheck, request: VenueRequest) -> Page:
        """Send a request and compare its answer with the wire types, before any trimming."""
        check.routes.append(self._route(request))
        response = send(self._context, self._venue, request, attempts=2)
        now = self._context.clock()
        read = partial(read_live, self._venue, status=response.status, body=response.body, at=now)
        if response.status == 200:
            check.survey.note_envelope(response.body)
        with watching(check.survey):
            facts = read(replace(request, trim=None)).venue or VenueFacts()
        self._remember(facts)
        for bad in facts.bad_rows[:1]:
            check.problems.append(Problem("warning", "Every row can be read.", bad.why))
        is_past = (
            max(facts.stamps, default=0) <= now + DAY + HOUR
        )  # A daily candle is dated by its end.
        check.expect(is_past, "Times are in the past by this machine's clock.")
        if request.trim:
            try:
                read(request)
            except Refusal as refusal:
                text = "A page has every field that a sync needs."
                check.problems.append(Problem("failed", text, refusal.message))
        return Page(facts, Evidence("", self._venue, now))

    def _remember(self, facts: VenueFacts) -> None:
        for contract, terms in facts.contracts:
            self._markets.setdefault(contract.market_id, (contract, terms))
            self._ids |= {contract.key, contract.slug or contract.key}
        for event in facts.events:
            self._events.setdefault(event.event_id, event)
            self._ids |= {event.key, event.slug}

    def _route(self, request: VenueRequest) -> str:
        parts = request.path.split("/")
        return "/".join(
            p if _ROUTE_WORD.fullmatch(p) and p not in self._ids else "ID" for p in parts
        )


def _keys(facts: VenueFacts) -> set[str]:
    return {contract.key for contract, _ in facts.contracts}


def _records(read: Iterable[Page], kind: type[R], contract: Contract) -> list[R]:
    records = (record for page in read for record in page.facts.records)
    return [r for r in records if isinstance(r, kind) and r.market_id == contract.market_id]
