"""Checks the lists that a sync reads, on a few rows of each."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from oddsdesk.model.contracts import CataloguePass
from oddsdesk.model.games import Matchup
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import DAY
from oddsdesk.services.checks.results import RouteCheck
from oddsdesk.services.checks.samples import VenueSample
from oddsdesk.services.markets.lists import is_usable
from oddsdesk.venues.requests import VenueRequest, pages

_ROWS_A_PAGE, _GAMES_READ = 2, 5
_RANKED_ROWS, _RANKED_EVENTS_READ = 100, 3


def kinds_of_list(sample: VenueSample) -> dict[str, VenueRequest]:
    """Return one list for each order and set of filters that a sync uses, under a name."""
    kinds: dict[str, VenueRequest] = {}
    for request in _sync_requests(sample):
        # A list with no parameter is a whole table, which can take minutes to arrive.
        if request.query:
            order = f" by {request.query['order']}" if "order" in request.query else ""
            filters = sorted(request.query.keys() - {"limit", "order"})
            kinds.setdefault(f"sync{order} with {', '.join(filters) or 'limit'}", request)
    return kinds


def check_list(sample: VenueSample, request: VenueRequest, check: RouteCheck) -> None:
    """Read two short pages of a list, or one if a sync never reads further."""
    check.is_optional, count = request.is_optional, 1 if request.most_markets == 0 else 2
    short = _shortened(request, _ROWS_A_PAGE)
    read = [page.facts for page in islice(pages(sample.asker(check), short), count)]
    if request.covers == "open" and "limit" in request.query:
        has_more = any(facts.events for facts in read[1:])
        check.expect(has_more, "The list of open events has a second page.")
    if request.until is not None:
        stamps = [at for facts in read for at in request.stamps_in(facts)]
        is_ordered = stamps == sorted(stamps, reverse=True)
        check.expect(is_ordered, "The latest rows come first.", surely=False)
    _follow(sample, request, read[0], check)


def check_games(sample: VenueSample, check: RouteCheck) -> None:
    """Read the lists that a scan waits for, until one has a game.

    They also bring busy markets into the sample. A venue's newest ones often have no bid.
    """
    awaited = [request for request in _sync_requests(sample) if request.is_awaited]
    if not awaited:
        check.skip("The venue has no list of games.")
        return
    games: list[Matchup] = []
    for request in awaited:
        facts = sample.ask(check, _shortened(request, _GAMES_READ)).facts
        _follow(sample, request, facts, check)
        if games := list(_games_in(sample, facts)):
            break
    check.expect(games, "A coming game states its league, sides and start.", surely=False)
    has_times = not games or any(not game.start_is_date_only for game in games)
    check.expect(has_times, "A game's start has a time of day.", surely=False)


def _sync_requests(sample: VenueSample) -> list[VenueRequest]:
    walk = partial(CataloguePass, sample.began_at, sample.began_at - DAY)
    passes = walk(True), walk(False, is_broad=True, is_first=True), walk(False)
    return [
        request
        for each in passes
        for request in sample.adapter.client.catalogue_requests(each)
        if is_usable(sample.context, sample.adapter.name, request)
    ]


def _shortened(request: VenueRequest, rows: int) -> VenueRequest:
    limit = _RANKED_ROWS if request.kind == "ranking" else rows
    query = {**request.query, "limit": limit} if "limit" in request.query else request.query
    return replace(request, query=query)


def _follow(
    sample: VenueSample, request: VenueRequest, facts: VenueFacts, check: RouteCheck
) -> None:
    few = replace(facts, ranked_events=facts.ranked_events[:_RANKED_EVENTS_READ])
    for follower in request.then(few)[:1]:
        found = sample.ask(check, follower).facts.events
        if few.ranked_events:
            is_asked = {event.key for event in found} <= set(few.ranked_events)
            check.expect(is_asked, "Asking for some events lists no others.")


def _games_in(sample: VenueSample, facts: VenueFacts) -> Iterator[Matchup]:
    for event in facts.events:
        markets = [each for each in facts.contracts if each[0].event_id == event.event_id]
        if game := sample.adapter.listings.matchup_of(event, markets):
            yield game
