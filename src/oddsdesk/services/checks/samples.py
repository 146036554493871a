"""Sends a check's requests to a venue, inspects each answer, and remembers the markets in it."""

import re
from dataclasses import replace
from functools import partial

from oddsdesk.feeds.formats.wire_survey import watching
from oddsdesk.model.contracts import Contract, Listed, Terms, Venue, VenueEvent
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import DAY, HOUR
from oddsdesk.services.checks.results import RouteCheck
from oddsdesk.services.context import Context
from oddsdesk.services.markets.pacing import send
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import Ask, Page, VenueRequest
from oddsdesk.venues.responses import read_live

_LONGEST_CANDLE = DAY + HOUR
"""A candle is dated by its end, so today's is dated in the future."""
_ROUTE_WORD = re.compile(r"[a-z]+(?:[-_][a-z]+)?|v\d|")


class VenueSample:
    """The markets and events that a venue has listed during the checks."""

    def __init__(self, context: Context, venue: Venue) -> None:
        self.context, self.adapter, self.began_at = context, adapter_of(venue), context.clock()
        self._markets: dict[str, tuple[Contract, Terms]] = {}
        self._events: dict[str | None, VenueEvent] = {}
        self._ids: set[str] = set()

    def asker(self, check: RouteCheck) -> Ask:
        return partial(self.ask, check)

    def ask(self, check: RouteCheck, request: VenueRequest) -> Page:
        """Send a request and compare its answer with the wire types, before any trimming."""
        check.routes.append(self._route(request))
        response = send(self.context, self.adapter.name, request, attempts=2)
        now = self.context.clock()
        read = partial(
            read_live, self.adapter.name, status=response.status, body=response.body, at=now
        )
        if response.status == 200:
            check.survey.note_envelope(response.body)
        with watching(check.survey):
            facts = read(replace(request, trim=None)).venue or VenueFacts()
        self._remember(facts)
        check.expect_readable(facts.bad_rows)
        is_past = max(facts.stamps, default=0) <= now + _LONGEST_CANDLE
        check.expect(is_past, "Times are in the past by this machine's clock.")
        if request.trim:
            try:
                read(request)
            except Refusal as refusal:
                check.fail("A page has every field that a sync needs.", refusal.message)
        return Page(facts, Evidence("", self.adapter.name, now))

    def open_markets(self) -> list[Contract]:
        """Return the open markets, with those first that best show a book, history and trades."""

        def promise(market: Contract) -> tuple[bool, bool, int]:
            outlasts_the_checks = not 0 <= (market.closes_at or 0) - self.began_at < HOUR
            return bool(market.bid and market.ask), outlasts_the_checks, market.volume_24h or 0

        found = (each for each in self._with_books() if each.status == "open" and not each.is_combo)
        return sorted(found, key=promise, reverse=True)

    def settled_market(self) -> Contract | None:
        """Return the market that was settled longest ago, which a venue may have archived."""
        settled = (each for each in self._with_books() if each.payout is not None)
        return min(settled, key=lambda each: each.closes_at or self.began_at, default=None)

    def listed(self, market: Contract) -> Listed:
        seen = Evidence("", self.adapter.name, self.began_at)
        return Listed(market, self._events.get(market.event_id), seen)

    def terms(self, market: Contract) -> Terms:
        return self._markets[market.market_id][1]

    def _with_books(self) -> list[Contract]:
        return [each for each, _ in self._markets.values() if self.adapter.has_book(each)]

    def _remember(self, facts: VenueFacts) -> None:
        for contract, terms in facts.contracts:
            self._markets[contract.market_id] = contract, terms
            self._ids |= {contract.key, contract.slug or contract.key}
        for event in facts.events:
            self._events.setdefault(event.event_id, event)
            self._ids |= {event.key, event.slug}

    def _route(self, request: VenueRequest) -> str:
        parts = request.path.split("/")
        return "/".join(
            p if _ROUTE_WORD.fullmatch(p) and p not in self._ids else "ID" for p in parts
        )
