"""Asks the venues' own searches for markets that the catalogue may lack, and stores them."""

from collections.abc import Iterable
from functools import partial
from threading import Thread

from oddsdesk.model.venues import Venue
from oddsdesk.services.markets.lists import is_usable, with_followers
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.venues.registry import adapter_of
from oddsdesk.venues.requests import VenueRequest

OWN_SEARCH_SECONDS = 6.0
"""An answer waits this long for them."""


def start_own_searches(
    session: VenueSession, words: str, venues: Iterable[Venue], *, open_only: bool
) -> list[Thread]:
    """Start the searches in parallel. One that was answered a few minutes ago is not repeated."""
    context, jobs = session.context, []
    for venue in venues:
        request = adapter_of(venue).search(words, open_only=open_only)
        if not request or why_not_called(context, venue) or not is_usable(context, venue, request):
            continue
        if not context.recall((venue, str(request))):
            search = partial(_search, session, venue, request)
            jobs.append(context.jobs.start(f"search {venue} {id(session)}", search))
    return list(filter(None, jobs))


def _search(session: VenueSession, venue: Venue, request: VenueRequest) -> None:
    ask = session.asker(venue)
    with session.or_from_store(f"{adapter_of(venue).title}'s own search"):
        list(with_followers(ask, request, ask(request).facts))
        session.context.remember((venue, str(request)), True, size=len(str(request)))
