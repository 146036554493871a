"""Reads a venue's lists of markets for a sync or a search, and checks that they are whole."""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import islice

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.venues import Venue, profile_of
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import fetch
from oddsdesk.venues.requests import Ask, VenueRequest, pages

_MOST_PAGES_FOLLOWED = 5


def is_usable(context: Context, venue: Venue, request: VenueRequest) -> bool:
    """Whether an optional request may be sent.

    Once the venue's main address is set to a demo or a proxy, its other defaults are not called.
    """
    settings, (main, address) = context.settings, next(iter(profile_of(venue).addresses.items()))
    is_moved = getattr(settings, f"{venue}_{main}") != address.default
    return not (request.is_optional and is_moved) or request.base in settings.model_fields_set


def with_followers(
    ask: Ask, request: VenueRequest, facts: VenueFacts, events_read: Container[str] = ()
) -> Iterator[VenueFacts]:
    """Yield a page's facts, and then those of the requests that the page leads to.

    A ranking does not lead again to the events whose keys are in `events_read`.
    """
    if request.covers == "open" and {each.status for each, _ in facts.contracts} == {"unknown"}:
        raise _changed(f"No market in {request.path} has a status that this version knows.")
    yield facts
    unread = [key for key in facts.ranked_events if key not in events_read]
    for follower in request.then(replace(facts, ranked_events=unread)):
        try:
            yield from (page.facts for page in islice(pages(ask, follower), _MOST_PAGES_FOLLOWED))
        except Refusal as refusal:
            if not follower.is_optional or refusal.code == "internal":
                raise


def check_ends_here(
    context: Context, venue: Venue, request: VenueRequest, facts: VenueFacts
) -> None:
    """Refuse a list that ends on its first page if a shorter page has no cursor either.

    A missing cursor is also how a list ends, so nothing else can show that it has gone.
    """
    if "limit" not in request.query or len({each.event_id for each, _ in facts.contracts}) < 2:
        return
    shorter = fetch(context, venue, replace(request, query={**request.query, "limit": 1})).venue
    if shorter and not shorter.cursor and len(shorter.contracts) < len(facts.contracts):
        raise _changed(
            f"{profile_of(venue).title} gives no cursor for {request.path} where there are more "
            "rows, so only its first page can be read."
        )


def _changed(what: str) -> Refusal:
    return Refusal("upstream_changed", f"{what} Upgrade oddsdesk.")
