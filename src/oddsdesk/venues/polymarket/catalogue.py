"""Chooses the lists that a sync reads at Polymarket, and builds the request for its own search.

Gamma touches `updatedAt` on everything that is open every few minutes, so that field cannot find
what has changed. New markets are found by `createdAt`. For ended ones `updatedAt` does work.
"""

from dataclasses import replace

from oddsdesk.model.contracts import CataloguePass
from oddsdesk.model.time import HOUR, rfc3339
from oddsdesk.venues.polymarket import shapes
from oddsdesk.venues.requests import MOST_CHANGES, MOST_ENDED_AT_FIRST, VenueRequest

GAMMA = "polymarket_gamma_url"

_BUSY_MARKETS_RENEWED = 100
_EVENTS_A_PAGE = 25  # At 90 KB an event, the limit of 100 would hold up a user's own request.
_GAMES_FROM, _GAMES_UNTIL = -4 * HOUR, 36 * HOUR


def keyset(rows: str, closed: bool, **query: str | int | list[str]) -> VenueRequest:
    """Build a listing request. Gamma omits protocol V2 unless asked, and ignores `cursor`."""
    always: dict[str, str | int | list[str]] = {"limit": 100, "version": ["v1", "v2"]}
    stated = always | {"closed": str(closed).lower()} | query
    return VenueRequest(
        "catalogue",
        GAMMA,
        f"/{rows}/keyset",
        stated,
        cursor_name="after_cursor",
        trim=shapes.LISTS[rows],
    )


def catalogue_requests(walk: CataloguePass) -> list[VenueRequest]:
    ended = replace(_markets_by("updatedAt", closed=True), until=walk.since)
    if walk.is_full:
        return [replace(keyset("events", False), covers="open"), ended]
    busy = _broad(walk) if walk.is_broad else [_busiest_markets(_BUSY_MARKETS_RENEWED)]
    if walk.is_first:
        return [*busy, replace(ended, most_markets=MOST_ENDED_AT_FIRST)]
    new = replace(_markets_by("createdAt"), until=walk.since, by_creation=True, covers="new")
    return [*busy, *(replace(each, most_markets=MOST_CHANGES) for each in (new, ended))]


def search(query: str, *, open_only: bool) -> VenueRequest:
    which = {"events_status": "active"} if open_only else {"keep_closed_markets": "1"}
    asked = {"q": query, "limit_per_type": "10", "search_profiles": "false", "search_tags": "false"}
    return VenueRequest(
        "catalogue", GAMMA, "/public-search", asked | which, trim=shapes.LISTS["events"]
    )


def _broad(walk: CataloguePass) -> list[VenueRequest]:
    """Return the lists that reach the coming games, the busiest markets and the mention markets."""
    first, last = (rfc3339(walk.began_at + offset) for offset in (_GAMES_FROM, _GAMES_UNTIL))
    games = {"tag_slug": "games", "start_time_min": first, "start_time_max": last}
    samples = [
        replace(_busiest_events(1000, **games), is_awaited=True),
        _busiest_markets(1000),
        _busiest_events(5000, **games),
        replace(_busiest_events(5000), covers="open"),
        _busiest_events(1000, tag_slug="mention-markets"),
    ]
    return [
        # These few give rows at once, and show whether there are any more.
        replace(_busiest_events(100, limit=5), covers="open"),
        *(replace(each, is_sample=True) for each in samples),
    ]


def _busiest_events(most_markets: int, **query: str | int) -> VenueRequest:
    stated: dict[str, str | int] = {"limit": _EVENTS_A_PAGE, **query}
    request = keyset("events", False, order="volume24hr", ascending="false", **stated)
    return replace(request, most_markets=most_markets)


def _busiest_markets(most_markets: int) -> VenueRequest:
    return replace(_markets_by("volume24hr"), most_markets=most_markets)


def _markets_by(order: str, *, closed: bool = False) -> VenueRequest:
    return keyset("markets", closed, order=order, ascending="false", include_tag="true")
