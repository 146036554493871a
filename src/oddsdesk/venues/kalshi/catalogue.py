"""Chooses the lists that a sync reads at Kalshi, and builds the request for its own search.

The documented API cannot order events by volume. Busy ones are found by the latest trades, and by
the undocumented search of Kalshi's site. Both only name events: prices come from `/events`.
Every list leaves out combos, which are nearly all of Kalshi's markets.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from oddsdesk.model.contracts import CataloguePass
from oddsdesk.model.responses import VenueFacts
from oddsdesk.model.time import Instant, seconds
from oddsdesk.model.venues import profile_of
from oddsdesk.venues.kalshi import shapes
from oddsdesk.venues.kalshi.ids import KALSHI
from oddsdesk.venues.requests import MOST_CHANGES, MOST_ENDED_AT_FIRST, VenueRequest

_URL, _SEARCH_URL = "kalshi_url", "kalshi_search_url"
_EVENTS_A_PAGE = 100  # Half the limit: an event can nest hundreds of markets.
_NESTED = {"with_nested_markets": "true", "with_milestones": "true"}
_BUSY_EVENTS_RENEWED = 15
_MAIN_LEAGUES = ("NFL", "NBA", "MLB", "NHL", "NCAAF", "NCAAMB", "WNBA", "EPL")
_WINNER_SERIES = {"ATP": "MATCH", "WTA": "MATCH", "UFC": "FIGHT", "BOXING": ""}
"""The ending of a league's series of winners, where it is not GAME."""


def catalogue_requests(walk: CataloguePass) -> list[VenueRequest]:
    """Return a pass's lists. The unpaged `/series` is last, so that no event waits for it."""
    since = seconds(walk.since)
    if walk.is_full:
        return [replace(_open_events(), covers="open"), *_ended(walk.since, None), _series()]
    busy = _broad() if walk.is_broad else [_traded(200, _BUSY_EVENTS_RENEWED)]
    if walk.is_first:
        return [*busy, *_ended(walk.since, MOST_ENDED_AT_FIRST), _series()]
    changed = {"min_updated_ts": since}
    markets = VenueRequest(
        "catalogue",
        _URL,
        "/markets",
        {**changed, "mve_filter": "exclude", "limit": 1000},
        trim=shapes.MARKETS,
    )
    new = (_events(min_updated_ts=since), markets)
    return [
        *busy,
        *(replace(each, covers="new", most_markets=MOST_CHANGES) for each in new),
        _series(**changed),
    ]


def search(query: str, *, open_only: bool) -> VenueRequest:
    which = {"status": "open"} if open_only else {}
    return _site_search(query=query, order_by="querymatch", page_size=20, **which)


def _broad() -> list[VenueRequest]:
    """Return the lists that reach the busiest events, the games and the mention markets."""
    codes = chain.from_iterable(profile_of(KALSHI).league_codes().values())
    winners = {code: f"KX{code}{_WINNER_SERIES.get(code, 'GAME')}" for code in codes}
    early = [_traded(1000, 40), *(_games(winners.pop(code)) for code in _MAIN_LEAGUES)]
    later = [
        _busiest(1000, order_by="trending"),
        *(_games(f"KX{code}{kind}") for code in _MAIN_LEAGUES for kind in ("SPREAD", "TOTAL")),
        # "Trending" only comes near to the order of volume, so it is read far down.
        _busiest(11_000, order_by="trending"),
        _busiest(1000, order_by="event-volume"),
        _busiest(1000, order_by="trending", category="Mentions"),
        replace(_open_events(), covers="open", most_markets=2000),
        *map(_games, winners.values()),
    ]
    return [
        # These few give rows at once, and show whether there are any more.
        replace(_open_events(limit=20), covers="open", most_markets=100),
        *(replace(each, is_sample=True, is_awaited=True) for each in early),
        *(replace(each, is_sample=True) for each in later),
    ]


def _events(**query: str | int) -> VenueRequest:
    stated: dict[str, str | int] = {"limit": _EVENTS_A_PAGE, **_NESTED, **query}
    return VenueRequest("catalogue", _URL, "/events", stated, trim=shapes.EVENTS)


def _open_events(**query: str | int) -> VenueRequest:
    return replace(_events(status="open", **query), trim=shapes.OPEN_EVENTS)


def _ended(since: Instant, most_markets: int | None) -> list[VenueRequest]:
    lists = (_events(status=each, min_close_ts=seconds(since)) for each in ("closed", "settled"))
    return [replace(each, most_markets=most_markets) for each in lists]


def _series(**query: int) -> VenueRequest:
    return VenueRequest("catalogue", _URL, "/series", query, trim=shapes.SERIES)


def _games(series_key: str) -> VenueRequest:
    """List a series' open games, and then read the series, which states their fee."""
    fee = VenueRequest("catalogue", _URL, f"/series/{series_key}", is_optional=True)
    return replace(
        _open_events(series_ticker=series_key),
        most_markets=1500,
        then=lambda facts: [fee] if facts.contracts else [],
    )


def _traded(trades: int, events: int) -> VenueRequest:
    """Name the events with the most of the latest trades."""
    return VenueRequest(
        "ranking",
        _URL,
        "/markets/trades",
        {"limit": trades},
        most_markets=0,
        is_optional=True,
        then=partial(_events_named, most=events),
    )


def _busiest(most_markets: int, **query: str) -> VenueRequest:
    return replace(_site_search(status="open", page_size=50, **query), most_markets=most_markets)


def _site_search(**query: str | int) -> VenueRequest:
    return VenueRequest(
        "ranking", _SEARCH_URL, "/search/series", query, is_optional=True, then=_events_named
    )


def _events_named(facts: VenueFacts, most: int = _EVENTS_A_PAGE) -> Sequence[VenueRequest]:
    keys = facts.ranked_events[:most]
    return [replace(_events(tickers=",".join(keys)), trim=shapes.NAMED_EVENTS)] if keys else []
